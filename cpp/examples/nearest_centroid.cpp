// Describes images by SIRV signatures, and gives each new one the class of the nearest centroid.
#include <algorithm>
#include <iostream>
#include <random>
#include <texgeo/geometry.hpp>
#include <texgeo/runtime.hpp>
#include <vector>

namespace {

using texgeo::Index;

constexpr Index side = 64, classes = 3;

struct Samples {
  texgeo::Signatures signatures;
  std::vector<Index> labels;
};

// Stands in for photographs: noise that is smeared along the rows, the columns or a diagonal.
std::vector<float> make_texture(Index label, std::mt19937& random) {
  const Index step = label == 0 ? 1 : side + label - 1;
  std::normal_distribution<float> noise;
  std::vector<float> pixels(side * side);
  for (Index i = 0; i < side * side; ++i) {
    pixels[i] = noise(random) + (i >= step ? 0.6F * pixels[i - step] : 0);
  }
  return pixels;
}

Samples make_samples(Index count, std::mt19937& random) {
  std::vector<std::vector<float>> pixels(count);
  std::vector<texgeo::Image> images(count);
  std::vector<Index> labels(count);
  for (Index i = 0; i < count; ++i) {
    labels[i] = i % classes;
    pixels[i] = make_texture(labels[i], random);
    images[i] = texgeo::view(pixels[i].data(), side, side);
  }
  return {texgeo::sirv_signatures(images), labels};
}

}  // namespace

int main() {
  std::mt19937 random(1);
  const Samples train = make_samples(4 * classes, random);
  const Samples test = make_samples(10 * classes, random);

  const texgeo::Centroids centroids = texgeo::centroids(train.signatures, train.labels);
  std::vector<double> divergences(test.labels.size() * classes);
  texgeo::jeffrey(test.signatures, centroids.signatures, divergences);

  std::size_t right = 0;
  for (std::size_t i = 0; i < test.labels.size(); ++i) {
    const double* row = &divergences[i * classes];
    if (std::min_element(row, row + classes) - row == test.labels[i]) ++right;
  }
  std::cout << right << " of " << test.labels.size() << " images are classified right, with "
            << texgeo::config().instruction_set << " kernels\n";
  return right == test.labels.size() ? 0 : 1;
}
