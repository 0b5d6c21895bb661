// The choice between the builds of a kernel.
#pragma once

#include <cstdint>

namespace texgeo {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

Isa active_isa();

}  // namespace texgeo

// Declares the function table `name` of each instruction set, which src/kernels/name.cpp defines,
// and name_kernels(), which gives the active one.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TEXGEO_DECLARE_TABLE(isa, Table, name) \
  namespace isa {                              \
  extern const Table name;                     \
  }
#ifdef __x86_64__
#define TEXGEO_KERNELS(Table, name)                                                            \
  TEXGEO_DECLARE_TABLE(baseline, Table, name)                                                  \
  TEXGEO_DECLARE_TABLE(avx2, Table, name)                                                      \
  TEXGEO_DECLARE_TABLE(avx512, Table, name)                                                    \
  inline const Table& name##_kernels() {                                                       \
    const Isa isa = active_isa();                                                              \
    return isa == Isa::avx512 ? avx512::name : isa == Isa::avx2 ? avx2::name : baseline::name; \
  }
#else
#define TEXGEO_KERNELS(Table, name)           \
  TEXGEO_DECLARE_TABLE(baseline, Table, name) \
  inline const Table& name##_kernels() { return baseline::name; }
#endif
// NOLINTEND(bugprone-macro-parentheses)
