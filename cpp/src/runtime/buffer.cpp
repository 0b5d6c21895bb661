#include "runtime/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <array>
#include <bit>
#include <new>

namespace texgeo::detail {
namespace {

constexpr std::size_t least_block = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t pool_bytes = 0;  // exact blocks let the sanitizer see every overrun
#else
constexpr std::size_t pool_bytes = std::size_t{16} << 20;
#endif

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= huge_page ? huge_page : least_block};
}

// Released blocks, in one linked list for each power of two.
struct Pool {
  std::array<void*, 64> heads{};
  std::size_t held = 0;

  void* pop(std::size_t bytes) {
    void*& head = heads[std::countr_zero(bytes)];
    void* block = head;
    if (block != nullptr) {
      head = *static_cast<void**>(block);
      held -= bytes;
    }
    return block;
  }

  void push(void* block, std::size_t bytes) {
    void*& head = heads[std::countr_zero(bytes)];
    *static_cast<void**>(block) = head;
    head = block;
    held += bytes;
  }

  void clear() {
    for (std::size_t bytes = least_block; held > 0; bytes *= 2) {
      while (void* block = pop(bytes)) ::operator delete(block, alignment(bytes));
    }
  }

  ~Pool() { clear(); }
};

thread_local Pool pool;

bool is_pooled(std::size_t bytes) { return pool_bytes > 0 && bytes <= pool_bytes / 4; }

}  // namespace

void Release::operator()(void* block) const noexcept {
  if (!is_pooled(bytes)) {
    ::operator delete(block, alignment(bytes));
    return;
  }
  if (pool.held + bytes > pool_bytes) pool.clear();  // makes room for the sizes now in use
  pool.push(block, bytes);
}

std::unique_ptr<void, Release> acquire(std::size_t bytes) {
  if (is_pooled(bytes)) {
    bytes = std::bit_ceil(bytes < least_block ? least_block : bytes);
    if (void* block = pool.pop(bytes)) return {block, Release{bytes}};
  }
  void* block = ::operator new(bytes, alignment(bytes));
#ifdef __linux__
  if (bytes >= huge_page) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return {block, Release{bytes}};
}

}  // namespace texgeo::detail
