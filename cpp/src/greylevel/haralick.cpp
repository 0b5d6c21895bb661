#include "texgeo/haralick.hpp"

#include "greylevel/averages.hpp"
#include "greylevel/counts.hpp"
#include "greylevel/folded.hpp"
#include "images/pixels.hpp"
#include "runtime/check.hpp"

namespace texgeo {
namespace {

constexpr double nanoseconds_a_cell = 1;

bool tally_matrix(const Image& matrix, const Needs& needs, Tallies out) {
  const Buffer<double> scratch(tally_scratch(matrix.rows));
  return tallying_kernels().tally_dense(matrix, needs, scratch.data(), out);
}

// Tallies the symmetric matrix of each offset.
void tally_image(const Image& image, const Pairing& pairing, const Needs& needs,
                 const TallyTable& tallies) {
  const Index levels = pairing.levels;
  if (pixel_count(image) < std::min(2 * levels * levels, Index{1} << 20)) {
    const std::vector<Run> lines = whole_lines(image);
    const Buffer<Level> values = read_levels(image, Quantizer(pairing.quantization(), image));
    FoldedTallier tallier(levels, needs);
    for (Index k = 0; k < std::ssize(pairing.offsets); ++k) {
      tallier.tally(image, values.data(), lines, pairing.offsets[k], tallies.from(k));
      if (levels > 256) poll_interrupt();
    }
    return;
  }
  const bool foldable = counts_fit_32_bits({&image, 1}, true);
  for_each_matrix(image, pairing, !foldable, [&]<class Count>(Index k, const Count* counts) {
    if constexpr (std::is_same_v<Count, std::uint32_t>) {
      FoldedTallier(levels, needs).tally(counts, tallies.from(k));
    } else {
      tally_matrix(view(counts, levels, levels), needs, tallies.from(k));
    }
  });
}

}  // namespace

void haralick(Images matrices, Features features, std::span<double> records) {
  const Index count = std::ssize(matrices);
  check_records(records, count, features);
  Index most_cells = 1;
  for (const Image& matrix : matrices) {
    require(matrix.rows == matrix.cols && matrix.slices == 1 && matrix.channels == 1,
            "a matrix is ", matrix.rows, "×", matrix.cols, "; give square matrices of one channel");
    require(matrix.rows >= 1 && matrix.rows <= max_levels, "a matrix has ", matrix.rows,
            " levels, and the limit is 1 to ", max_levels);
    most_cells = std::max(most_cells, matrix.rows * matrix.cols);
  }
  check_images(matrices);
  const FeatureSet set(features);
  const Needs& needs = set.needs;
  const Index group = most_cells <= 128 * 128 ? 8 : 1;  // one matrix to a lane
  const double cost = static_cast<double>(group * (most_cells + 200)) * nanoseconds_a_cell;
  parallel_for(ceil_div(count, group), cost, [&](Index g) {
    const Index first = g * group, size = std::min(group, count - first);
    const TallyTable tallies(size);
    for (Index i = 0; i < size; ++i) {
      require(tally_matrix(matrices[first + i], needs, tallies.from(i)), "matrix ", first + i,
              " holds a negative or non-finite value; give counts or frequencies");
    }
    const Averages averages(set, size);
    averages.add(tallies.from(0));
    averages.write(0, size, &records[first * std::ssize(features)], std::ssize(features));
  });
}

void haralick_images(Images images, const Pairing& pairing, Features features, bool average,
                     std::span<double> records) {
  check_pairing(pairing);
  check_images(images);
  const Index offsets = std::ssize(pairing.offsets), rows = average ? 1 : offsets;
  check_records(records, std::ssize(images) * rows, features);
  const FeatureSet set(features);
  const Needs& needs = set.needs;
  for_each_image(images, counting_cost(images, pairing, nanoseconds_a_cell), [&](Index i) {
    const TallyTable tallies(offsets);
    tally_image(images[i], pairing, needs, tallies);
    const Averages averages(set, rows);
    for (Index k = 0; k < offsets; k += rows) averages.add(tallies.from(k));
    averages.write(0, rows, &records[i * rows * std::ssize(features)], std::ssize(features));
  });
}

}  // namespace texgeo
