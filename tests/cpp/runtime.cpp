#include "texgeo/runtime.hpp"

#include <future>

#include "samples.hpp"
#include "texgeo/signatures.hpp"

namespace texgeo::tests {
namespace {

class Runtime : public testing::Test {
 protected:
  void TearDown() override {
    set_num_threads(0);
    set_interrupt_check(nullptr);
  }

  [[nodiscard]] std::vector<double> describe() const { return sirv_signatures(images_).values; }

 private:
  std::vector<float> pixels_ = noise<float>(Index{210} * 30);
  std::vector<Image> images_{5, view(pixels_.data(), 210, 30)};
};

TEST_F(Runtime, ResultsDoNotDependOnTheThreads) {
  set_num_threads(1);
  const auto expected = describe();
  set_num_threads(3);
  auto other = std::async(std::launch::async, [&] { return describe(); });
  EXPECT_EQ(describe(), expected);
  EXPECT_EQ(other.get(), expected);
}

TEST_F(Runtime, AnInterruptReachesTheCaller) {
  set_num_threads(2);
  set_interrupt_check([] { throw std::runtime_error("stop"); });
  // The check runs at most 20 times a second, and only when this thread takes an image.
  const auto describe_often = [&] {
    for (int i = 0; i < 10'000; ++i) static_cast<void>(describe());
  };
  EXPECT_THROW(describe_often(), std::runtime_error);
  set_interrupt_check(nullptr);
  EXPECT_TRUE(all_finite(describe()));
}

TEST_F(Runtime, RefusesImpossibleThreadCounts) {
  EXPECT_TRUE(refuses("threads", [] { set_num_threads(-1); }));
  EXPECT_TRUE(refuses("threads", [] { set_num_threads(max_threads + 1); }));
}

}  // namespace
}  // namespace texgeo::tests
