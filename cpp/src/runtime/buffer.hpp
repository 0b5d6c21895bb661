// Scratch memory.
#pragma once

#include <cstddef>
#include <memory>

#include "texgeo/image.hpp"

namespace texgeo {

namespace detail {
struct Release {
  std::size_t bytes = 0;
  void operator()(void* block) const noexcept;
};
std::unique_ptr<void, Release> acquire(std::size_t bytes);
}  // namespace detail

/// An uninitialised array, aligned for the widest vector. Each thread keeps a few megabytes of
/// released blocks, since fresh pages cost more than describing a small image.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size)
      : block_(detail::acquire(static_cast<std::size_t>(size) * sizeof(T))) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.get()); }
  T& operator[](Index i) const { return data()[i]; }

 private:
  std::unique_ptr<void, detail::Release> block_;
};

}  // namespace texgeo
