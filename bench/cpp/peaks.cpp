#include "peaks.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include "runtime/isa.hpp"

namespace texgeo::bench {
namespace {

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

constexpr int rounds = 10'000;

// The best rate of `run`, which returns how many operations it did. Short tries escape other load.
double best_rate(double (*run)()) {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (int attempt = 0; attempt < 2000; ++attempt) {
    const auto start = Clock::now();
    const double operations = run();
    best = std::max(best, operations / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

template <class Vector>
[[gnu::always_inline]] inline double multiply_adds() {
  constexpr int chains = 12;  // enough to hide the latency, and few enough for the registers
  const volatile float unknown = 0.5F;
  const Vector factor = Vector{} + unknown;
  Vector sums[chains];
  for (Vector& sum : sums) sum = Vector{} + unknown;
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  benchmark::DoNotOptimize(total);
  return double{rounds} * chains * sizeof(Vector) / sizeof(float);
}

double baseline_multiply_adds() { return multiply_adds<Floats4>(); }
#ifdef __x86_64__
[[gnu::target("avx2,fma")]] double avx2_multiply_adds() { return multiply_adds<Floats8>(); }
[[gnu::target("avx512f")]] double avx512_multiply_adds() { return multiply_adds<Floats16>(); }
constexpr std::array by_isa{baseline_multiply_adds, avx2_multiply_adds, avx512_multiply_adds};
#else
constexpr std::array by_isa{baseline_multiply_adds};
#endif

double stores() {
  constexpr int count = 16, spacing = 17;  // no two in one cache line, as in a histogram
  static volatile std::uint32_t cells[count * spacing];
  for (std::uint32_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
    for (int i = 0; i < count * spacing; i += spacing) cells[i] = round;
  }
  benchmark::DoNotOptimize(+cells[0]);
  return double{rounds} * count;
}

void peaks(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) {
    state.counters["multiply-adds a second"] = peak_multiply_adds();
    state.counters["stores a second"] = peak_stores();
  }
}
BENCHMARK(peaks)->Iterations(1);

}  // namespace

double peak_multiply_adds() {
  static const double peak = best_rate(by_isa.at(static_cast<std::size_t>(active_isa())));
  return peak;
}

double peak_stores() {
  static const double peak = best_rate(stores);
  return peak;
}

void report_share(benchmark::State& state, double operations, double peak) {
  // Seconds at the peak, as a rate, are the share. The library prints "/s" after any rate.
  state.counters["% of peak"] = {100 * operations / peak,
                                 benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace texgeo::bench
