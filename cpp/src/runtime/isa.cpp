#include "runtime/isa.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/check.hpp"
#include "texgeo/runtime.hpp"

namespace texgeo {
namespace {

// The names of what this processor can run, in the order of Isa.
std::vector<std::string> supported() {
  std::vector<std::string> names{"baseline"};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
    names.emplace_back("avx2");
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      names.emplace_back("avx512");
    }
  }
#endif
  return names;
}

Isa choose() {
  const auto names = supported();
  const char* variable = std::getenv("TEXGEO_ISA");
  const std::string wanted = variable != nullptr && *variable != '\0' ? variable : names.back();
  const auto found = std::find(names.begin(), names.end(), wanted);
  require(found != names.end(), "TEXGEO_ISA is '", wanted,
          "', which this processor cannot run; unset it, or use '", names.back(), "'");
  return static_cast<Isa>(found - names.begin());
}

}  // namespace

Isa active_isa() {
  static const Isa isa = choose();
  return isa;
}

Config config() {
  const auto names = supported();
  return {.version = TEXGEO_VERSION,
#ifdef __clang__
          .compiler = "Clang " __clang_version__,
#else
          .compiler = "GCC " __VERSION__,
#endif
#ifdef _OPENMP
          .openmp = true,
#else
          .openmp = false,
#endif
          .instruction_set = names[static_cast<std::size_t>(active_isa())],
          .instruction_sets = names};
}

}  // namespace texgeo
