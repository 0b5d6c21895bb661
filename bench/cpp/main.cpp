// Times each kernel on one thread.
#include <benchmark/benchmark.h>

#include "texgeo/runtime.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  texgeo::set_num_threads(1);
  benchmark::AddCustomContext("instruction set", texgeo::config().instruction_set);
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
