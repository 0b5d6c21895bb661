// Features of co-occurrence matrices, after Haralick, Shanmugam and Dinstein, "Textural Features
// for Image Classification".
//
// Results hold one record after another, each with one value for every feature asked for. Entropies
// are in bits. Where there is no pair, every feature is NaN.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "texgeo/cooccurrence.hpp"

namespace texgeo {

/// Haralick's 13 in his order, then the other properties of scikit-image.
enum class Feature : std::uint8_t {
  angular_second_moment,
  contrast,
  correlation,
  variance,
  homogeneity,
  sum_average,
  sum_variance,
  sum_entropy,
  entropy,
  difference_variance,
  difference_entropy,
  information_correlation_1,
  information_correlation_2,
  dissimilarity,
  energy,
  mean,
  standard_deviation
};

inline constexpr Index feature_count = static_cast<Index>(Feature::standard_deviation) + 1;
/// The most pixels in a window: 1023 a side in an image, 101 in a volume.
inline constexpr Index max_window_pixels = Index{1} << 20;

using Features = std::span<const Feature>;

/// One record for each square matrix of counts or frequencies, given as a view of any type.
void haralick(Images matrices, Features features, std::span<double> records);

// The functions below count each pair in both orders, and average each feature over the offsets
// that have pairs.

/// One record an image or, without `average`, one for each offset of each image.
void haralick_images(Images images, const Pairing& pairing, Features features, bool average,
                     std::span<double> records);

/// Odd sides.
struct Window {
  Index slices = 1, rows = 7, cols = 7;
};

/// Checks the arguments, and returns the size of the result: pixels × features.
Index haralick_map_size(const Image& image, const Pairing& pairing, Window window,
                        Features features);

/// One record a pixel, from the pairs that lie wholly in the image and in the window around it.
/// A record depends on those pairs alone, to the last bit.
void haralick_map(const Image& image, const Pairing& pairing, Window window, Features features,
                  std::span<double> records);

struct Regions {
  std::vector<std::uint64_t> labels;  ///< rising
  std::vector<double> records;
};

/// One record for each positive value of `labels`, from the pairs whose pixels both have it.
/// `labels` has the image's size and one channel of integers, with 0 for the background.
Regions haralick_regions(const Image& image, const Image& labels, const Pairing& pairing,
                         Features features);

}  // namespace texgeo
