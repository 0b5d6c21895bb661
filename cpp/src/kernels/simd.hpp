// Vectors of the width of the instruction set being compiled.
//
// Only kernel sources include this. All that they define must have internal linkage, and they may
// call no inline function or template from elsewhere: the linker keeps one copy of such code, and
// it could be one that the processor cannot run.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "texgeo/image.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int vector_registers = 32;
#else
constexpr int vector_registers = 16;
#endif

template <class T>
constexpr int lanes = vector_bytes / sizeof(T);

template <class T, int Lanes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using)
};

template <class T, int Lanes = lanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

/// The type of one lane of V, and the integer vector that a comparison of two V gives.
template <class V>
using Lane = std::remove_cvref_t<decltype(V{}[0])>;
template <class V>
using Bits = decltype(V{} < V{});
template <class V>
constexpr int lanes_of = sizeof(V) / sizeof(Lane<V>);

template <class T, int Lanes = lanes<T>>
inline Vec<T, Lanes> load(const T* from) {
  Vec<T, Lanes> value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
inline void store(Lane<V>* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// Loads `count` values, fewer than a vector holds, and gives the other lanes `fill`.
template <class T, int Lanes = lanes<T>>
inline Vec<T, Lanes> load_part(const T* from, Index count, T fill) {
  T padded[Lanes];
  for (int i = 0; i < Lanes; ++i) padded[i] = i < count ? from[i] : fill;
  return load<T, Lanes>(padded);
}

/// Stops the compiler from loading `value` again for each instruction that uses it.
template <class V>
inline V in_register(V value) {
#ifdef __AVX2__
  if constexpr (sizeof(V) >= 16) asm("" : "+v"(value));
#endif
  return value;
}

/// Stops the compiler from moving loads through `pointer` out of a loop, into too few registers.
template <class T>
inline T* opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

/// The vector of value(0), value(1) and so on.
template <class V, class Value>
inline V make_vector(const Value& value) {
  return [&]<int... Each>(std::integer_sequence<int, Each...>) {
    return V{value(Each)...};
  }(std::make_integer_sequence<int, lanes_of<V>>{});
}

/// Value `index` of each lane's own array.
template <class T>
inline Vec<T> gather(const T* const* arrays, Index index) {
  return make_vector<Vec<T>>([&](int lane) { return arrays[lane][index]; });
}

template <class T>
inline Vec<T> splat(T value) {
  return value - Vec<T>{};
}

template <class T>
inline T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
inline T max(T a, T b) {
  return a > b ? a : b;
}

template <class V>
inline V abs(V value) {
  return (V)((Bits<V>)value & ~(Bits<V>)(-V{}));
}

template <class V>
inline V sqrt(V value) {
  Lane<V> roots[lanes_of<V>];
  store(roots, value);
  for (auto& root : roots) {
    if constexpr (sizeof root == sizeof(float)) {
      root = __builtin_sqrtf(root);
    } else {
      root = __builtin_sqrt(root);
    }
  }
  return load<Lane<V>, lanes_of<V>>(roots);
}

/// Stores the sum of each run of `Length` lanes, which is 2 or 4.
template <int Length, class V>
[[gnu::always_inline]] inline void store_run_sums(Lane<V>* to, V value) {
  value += make_vector<V>([&](int lane) { return value[lane ^ 1]; });
  if constexpr (Length == 4) value += make_vector<V>([&](int lane) { return value[lane ^ 2]; });
  const V packed = make_vector<V>([&](int lane) { return value[Length * lane % lanes_of<V>]; });
  __builtin_memcpy(to, &packed, sizeof packed / Length);
}

/// Folds the lanes by halves with `combine`.
template <class V, class Combine>
inline Lane<V> reduce(V value, Combine combine) {
  if constexpr (lanes_of<V> == 2) {
    return combine(value[0], value[1]);
  } else {
    Vec<Lane<V>, lanes_of<V> / 2> halves[2];
    __builtin_memcpy(halves, &value, sizeof value);
    return reduce(combine(halves[0], halves[1]), combine);
  }
}

template <class V>
inline Lane<V> sum(V value) {
  return reduce(value, [](auto a, auto b) { return a + b; });
}

template <class V>
inline Lane<V> smallest(V value) {
  return reduce(value, [](auto a, auto b) { return min(a, b); });
}

template <class V>
inline Lane<V> largest(V value) {
  return reduce(value, [](auto a, auto b) { return max(a, b); });
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
