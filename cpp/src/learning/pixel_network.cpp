// Training of the segmenter's network: cross-entropy, minimised by Adam on small batches.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>

#include "runtime/check.hpp"
#include "runtime/parallel.hpp"
#include "texgeo/labels.hpp"
#include "texgeo/learning.hpp"

namespace texgeo {
namespace {

using Matrix = Eigen::MatrixXf;

constexpr Index units = 32, batch = 64;
constexpr Index least_steps = 160, steps_per_class = 10;
constexpr float first_rate = 0.02F, weight_decay = 0.1F;
// The share of each target that is spread over all classes, which keeps the logits bounded.
constexpr float label_smoothing = 0.02F;

// The generator's numbers are the same everywhere; those of the standard distributions are not.
float uniform(std::mt19937& random) { return static_cast<float>(random() % 1001) / 1000; }

// a · b by the vector kernel, which reads the columns of these matrices as rows.
Matrix product(const Matrix& a, const Matrix& b) {
  const auto turned = [](const Matrix& m) {
    return MatrixView{{m.data(), static_cast<std::size_t>(m.size())}, m.cols(), m.rows()};
  };
  Matrix result(a.rows(), b.cols());
  multiply(turned(b), turned(a), {result.data(), static_cast<std::size_t>(result.size())});
  return result;
}

// The weights of a layer, one unit a row with its bias last, and Adam's moments of their gradient.
struct Layer {
  Matrix weights, mean, square;

  Layer(Index outputs, Index inputs, float gain, std::mt19937& random)
      : weights(Matrix::Zero(outputs, inputs + 1)), mean(weights), square(weights) {
    const float bound = gain * std::sqrt(3 / static_cast<float>(inputs));
    for (Index i = 0; i < outputs * inputs; ++i) weights(i) = bound * (2 * uniform(random) - 1);
  }

  void descend(const Matrix& gradient, float rate, Index step) {
    constexpr float fast = 0.9F, slow = 0.99F;
    mean = fast * mean + (1 - fast) * gradient;
    square = slow * square + (1 - slow) * gradient.cwiseAbs2();
    const auto unbias = [&](float decay) {
      return 1 / (1 - std::pow(decay, static_cast<float>(step + 1)));
    };
    weights.leftCols(weights.cols() - 1) *= 1 - rate * weight_decay;
    weights.array() -=
        rate * unbias(fast) * mean.array() / ((unbias(slow) * square.array()).sqrt() + 1e-4F);
  }

  [[nodiscard]] std::vector<float> by_rows() const {
    const Matrix turned = weights.transpose();
    return {turned.data(), turned.data() + turned.size()};
  }
};

// `samples` has one a column, and `members` the samples to use of each class.
PixelNetwork train(const Eigen::Map<const Matrix>& samples,
                   const std::vector<std::vector<Index>>& members,
                   const Eigen::Map<const Eigen::VectorXf>& mixing, Index seed) {
  const Index size = samples.rows(), classes = std::ssize(members);
  const Index steps = least_steps + steps_per_class * classes;
  std::mt19937 random(seed);
  Layer hidden(units, size, 1, random), output(classes, units, 0.1F, random);
  Matrix inputs = Matrix::Ones(size + 1, batch), active = Matrix::Ones(units + 1, batch);
  Matrix targets(classes, batch), errors, back;
  const auto draw = [&](Index k) { return samples.col(members[k][random() % members[k].size()]); };
  for (Index step = 0; step < steps; ++step) {
    targets.setConstant(label_smoothing / static_cast<float>(classes));
    for (Index i = 0; i < batch; ++i) {
      const Index k = (step * batch + i) % classes;
      const auto own = draw(k), other = draw(static_cast<Index>(random() % classes));
      inputs.col(i).head(size) = own + uniform(random) * mixing.cwiseProduct(other - own);
      targets(k, i) += 1 - label_smoothing;
    }
    active.topRows(units) = product(hidden.weights, inputs).cwiseMax(0);
    errors.noalias() = output.weights * active;
    errors = (errors.rowwise() - errors.colwise().maxCoeff()).cwiseMax(-30).eval().array().exp();
    errors.array().rowwise() /= errors.colwise().sum().eval().array();
    errors = (errors - targets) / static_cast<float>(batch);
    back = product(output.weights.leftCols(units).transpose(), errors);
    // The rectifier's slope, 0 or 1. Eigen's select would branch at each value.
    back.array() *= (active.topRows(units).array() * 1e20F).min(1.F);

    const float rate = first_rate * (1 - static_cast<float>(step) / static_cast<float>(steps));
    output.descend(product(active, errors.transpose()).transpose(), rate, step);
    hidden.descend(product(back, inputs.transpose()), rate, step);
  }
  return {units, hidden.by_rows(), output.by_rows()};
}

}  // namespace

std::vector<PixelNetwork> train_pixel_networks(std::span<const float> features,
                                               std::span<const Index> classes,
                                               std::span<const Index> folds, Index fold_count,
                                               std::span<const float> mixing) {
  const Index count = std::ssize(classes);
  const Index size = std::ssize(mixing);
  require(
      count > 0 && size > 0 && std::ssize(folds) == count && std::ssize(features) == count * size,
      "give ", size, " features and one fold for each of the ", count, " samples");
  require(std::ranges::all_of(features, [](float value) { return std::isfinite(value); }),
          "the features must be finite");
  const auto [least, largest] = std::ranges::minmax(classes);
  require(least >= 0 && largest < count, "classes count from 0, and each needs a sample");
  require(fold_count >= 1 && fold_count <= 100, "give 1 to 100 folds");

  std::vector members(fold_count, std::vector<std::vector<Index>>(largest + 1));
  for (Index fold = 0; fold < fold_count; ++fold) {
    for (Index i = 0; i < count; ++i) {
      if (folds[i] != fold) members[fold][classes[i]].push_back(i);
    }
    require(std::ranges::none_of(members[fold], [](const auto& each) { return each.empty(); }),
            "each class needs a sample outside fold ", fold);
  }
  const Eigen::Map<const Matrix> samples(features.data(), size, count);
  const Eigen::Map<const Eigen::VectorXf> shares(mixing.data(), size);
  std::vector<PixelNetwork> networks(fold_count);
  parallel_for(fold_count, 3e6,
               [&](Index fold) { networks[fold] = train(samples, members[fold], shares, fold); });
  return networks;
}

}  // namespace texgeo
