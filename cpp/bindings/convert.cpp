#include "convert.hpp"

namespace texgeo::bindings {
namespace {

PixelType type_of(const py::dtype& dtype) {
  const char given_kind = dtype.kind();
  const py::ssize_t given_size = dtype.itemsize();
  for (int i = 0; i <= static_cast<int>(PixelType::float64); ++i) {
    const auto type = static_cast<PixelType>(i);
    const bool matches = visit(type, [&](auto zero) {
      using T = decltype(zero);
      const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
      return given_kind == kind && given_size == sizeof(T);
    });
    if (matches) return type;
  }
  throw py::type_error("pixels must be integers, float32 or float64");
}

// A plain array declares nothing, and is quick to tell by its type.
bool is_spectral(const py::array& stack) {
  return Py_TYPE(stack.ptr())->tp_base != &PyBaseObject_Type &&
         py::getattr(stack, "roles", py::none()).equal(py::str("spectral"));
}

}  // namespace

void translate_image_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const ImageError& error) {
      const py::object type = py::module_::import("texgeo.images.errors").attr("ImageError");
      py::set_error(type, type(error.index(), error.reason()));
    }
  });
}

Views::Views(const py::handle& batch) {
  static const py::handle stacks_name = interned("stacks"), masks_name = interned("masks"),
                          volumes_name = interned("volumes");
  const auto stacks = batch.attr(stacks_name).cast<py::list>();
  const auto masks = batch.attr(masks_name).cast<py::list>();
  const int axes = batch.attr(volumes_name).cast<bool>() ? 5 : 4;
  for (std::size_t s = 0; s < stacks.size(); ++s) {
    const auto stack = stacks[s].cast<py::array>();
    owners.push_back(stack);
    if (stack.ndim() != axes) throw py::value_error("a stack has the wrong number of axes");
    const auto stride = [&, item = stack.itemsize()](int axis) {
      return stack.strides(axis) / item;
    };
    Image image{.data = stack.data(),
                .type = type_of(stack.dtype()),
                .slices = axes == 5 ? stack.shape(1) : 1,
                .rows = stack.shape(axes - 3),
                .cols = stack.shape(axes - 2),
                .channels = stack.shape(axes - 1),
                .slice_stride = axes == 5 ? stride(1) : 0,
                .row_stride = stride(axes - 3),
                .col_stride = stride(axes - 2),
                .channel_stride = stride(axes - 1)};
    if (image.channels > 1 && is_spectral(stack)) {
      image.bands = Bands::spectral;
    }
    last = image;
    Index mask_step = 0;
    if (!masks[s].is_none()) {
      const auto mask = masks[s].cast<Array<bool>>();
      owners.push_back(mask);
      const Index pixels = image.slices * image.rows * image.cols;
      if (mask.size() != pixels) mask_step = pixels;  // otherwise the images share it
      if (mask_step != 0 && mask.size() != pixels * stack.shape(0)) {
        throw py::value_error("a mask has the wrong size");
      }
      image.mask = reinterpret_cast<const std::uint8_t*>(mask.data());
    }
    for (Index i = 0; i < stack.shape(0); ++i) {
      Image& added = images.emplace_back(image);
      added.data = static_cast<const char*>(image.data) + i * stack.strides(0);
      if (image.mask != nullptr) added.mask = image.mask + i * mask_step;
    }
  }
}

}  // namespace texgeo::bindings
