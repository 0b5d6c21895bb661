// What one core of this machine can do at best, and benchmarks as shares of it.
#pragma once

#include <benchmark/benchmark.h>

namespace texgeo::bench {

/// Single-precision multiply-adds a second, in the widest vectors of the instruction set in use.
/// Double precision has half as many.
double peak_multiply_adds();

/// Scalar stores a second, to the first-level cache.
double peak_stores();

/// Adds a column with the share of `peak` that `operations` in each iteration reach. Call it after
/// the loop.
void report_share(benchmark::State& state, double operations, double peak);

}  // namespace texgeo::bench
