#include "kernels/wavelets/samples.hpp"

#include "kernels/simd_math.hpp"

namespace texgeo::TEXGEO_ISA {
namespace {

using V = Vec<float>;
constexpr Index width = lanes<float>;
// So far below any logarithm that the least power gives it no weight.
constexpr float no_log = -1000;

struct LaneSums {
  void add(V value, Bits<V> kept) {
    count -= kept;
    first += value;
    second += value * value;
  }

  Bits<V> count{};
  V first{}, second{};
};

template <int Count>
MomentSums total(const LaneSums (&sums)[Count]) {
  MomentSums result{};
  for (const auto& part : sums) {
    result.count += sum(part.count);
    result.first += sum(part.first);
    result.second += sum(part.second);
  }
  return result;
}

SampleRange narrow(const double* values, Index count, double unit, double least, float* out) {
  using Wide = Vec<double>;
  constexpr double infinity = __builtin_inf();
  const double gain = 1 / unit;
  Wide lowest[2] = {}, small[2] = {splat(infinity), splat(infinity)}, large[2] = {};
  for (Index i = 0; i < count;) {
#pragma GCC unroll 2
    for (int chain = 0; chain < 2; ++chain, i += lanes<double>) {
      const Wide given = load(values + i), value = abs(given) < infinity ? given : Wide{};
      const Wide size = abs(value), scaled = min(size * gain, splat(1e30));
      lowest[chain] = min(value, lowest[chain]);
      small[chain] = min(size > 0 ? size : splat(infinity), small[chain]);
      large[chain] = max(size, large[chain]);
      store(out + i,
            __builtin_convertvector(scaled > least ? scaled : Wide{}, Vec<float, lanes<double>>));
    }
  }
  return {smallest(min(lowest[0], lowest[1])), smallest(min(small[0], small[1])),
          largest(max(large[0], large[1]))};
}

MomentSums moments(const float* values, Index count) {
  LaneSums sums[4];
  for (Index i = 0; i < count; i += 4 * width) {
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      const V value = abs(load(values + i + part * width));
      sums[part].add(value, (Bits<V>)value > 0);
    }
  }
  return total(sums);
}

LogMoments take_logs(float* values, Index count) {
  LaneSums sums[1];
  V top = splat(no_log);
#pragma GCC unroll 2
  for (Index i = 0; i < count; i += width) {
    const V value = abs(load(values + i));
    const auto kept = value > 1e-36F;
    const V logarithm = log(value);
    sums[0].add(kept ? logarithm : V{}, kept);
    const V stored = kept ? logarithm : splat(no_log);
    top = max(top, stored);
    store(values + i, stored);
  }
  return {total(sums), largest(top)};
}

PowerSums power_sums(const float* logs, Index count, float power, float shift) {
  V sums[4] = {};
#pragma GCC unroll 2
  for (Index i = 0; i < count; i += width) {
    const V z = load(logs + i) - shift;
    const V weight = bounded_exp(max(z * power, splat(-80.F)));  // z is at most 0
    const V weighted = weight * z, square = z * z;
    sums[0] += weight;
    sums[1] += weighted;
    sums[2] += weight * square;
    sums[3] += weighted * square;
  }
  return {{sum(sums[0]), sum(sums[1]), sum(sums[2]), sum(sums[3])}};
}

}  // namespace

const SampleKernels sample{narrow, moments, take_logs, power_sums};

}  // namespace texgeo::TEXGEO_ISA
