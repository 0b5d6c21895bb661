// Logarithm and exponential of vectors, to a few units in the last place.
#pragma once

#include "kernels/simd.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

constexpr double ln2 = 0.693147180559945309417;

template <class T>
constexpr int mantissa_bits = sizeof(T) == sizeof(float) ? 23 : 52;

template <class V>
using Unsigned = Vec<std::make_unsigned_t<Lane<Bits<V>>>, lanes_of<V>>;

/// Adding this to a small number rounds it to an integer, which the low bits then hold.
template <class T>
constexpr T rounder = T{3} * static_cast<T>(Index{1} << (mantissa_bits<T> - 1));

/// The natural logarithm of positive, normal numbers. Zero gives a large, finite, negative number.
template <class V>
[[gnu::always_inline]] inline V log(V x) {
  using T = Lane<V>;
  // x = 2^e · m with m in [√½, √2), and ln m = 2 atanh((m − 1)/(m + 1)).
  const auto one = (Unsigned<V>)(V{} + T{1});
  const auto root_half = (Unsigned<V>)(V{} + T(0.707106781186547524));
  const auto biased = ((Unsigned<V>)x + (one - root_half)) >> mantissa_bits<T>;
  const V m = (V)((Unsigned<V>)x + one - (biased << mantissa_bits<T>));
  const V s = (m - T{1}) / (m + T{1});
  const V square = s * s;
  constexpr int terms = sizeof(T) == sizeof(float) ? 4 : 10;
  V series = V{} + T(2.0 / (2 * terms - 1));
#pragma GCC unroll 16
  for (int k = terms - 2; k >= 0; --k) series = series * square + T(2.0 / (2 * k + 1));
  constexpr T bias = sizeof(T) == sizeof(float) ? 127 : 1023;
  const V exponent = (V)(biased + (Unsigned<V>)(V{} + rounder<T>)) - (rounder<T> + bias);
  return exponent * T(ln2) + s * series;
}

/// The exponential of an argument whose result is normal and finite.
template <class V>
[[gnu::always_inline]] inline V bounded_exp(V x) {
  using T = Lane<V>;
  constexpr bool single = sizeof(T) == sizeof(float);
  const V shifted = x * T(1 / ln2) + rounder<T>;
  const V n = shifted - rounder<T>;
  // ln 2 in two parts, the first short enough for its product with n to be exact.
  const V r = (x - n * T(0.693359375)) + n * T(2.12194440054690582768e-4);
  constexpr int degree = single ? 6 : 12;
  double coefficient = 1;
#pragma GCC unroll 16
  for (int k = 2; k <= degree; ++k) coefficient /= k;
  V series = V{} + T(coefficient);
#pragma GCC unroll 16
  for (int k = degree; k >= 1; --k) {
    coefficient *= k;
    series = series * r + T(coefficient);
  }
  return (V)((Unsigned<V>)series + ((Unsigned<V>)shifted << mantissa_bits<T>));
}

/// The exponential. The argument is clamped so that the result stays normal and finite.
template <class V>
inline V exp(V x) {
  constexpr Lane<V> bound = sizeof(Lane<V>) == sizeof(float) ? 80 : 700;
  return bounded_exp(min(max(x, V{} - bound), V{} + bound));
}

}  // namespace
}  // namespace texgeo::TEXGEO_ISA
