// Threads, interruption and facts about the build.
//
// Every function of the library may be called from several threads at once, and throws
// std::invalid_argument for a bad argument.
#pragma once

#include <string>
#include <vector>

namespace texgeo {

inline constexpr int max_threads = 1024;

/// Sets the number of threads for the whole process. 0 restores OpenMP's default.
void set_num_threads(int count);
int num_threads();

/// Lets calls from this thread use `count` threads at most, for callers that run a pool of their
/// own. Returns the previous limit, which is max_threads at first.
int limit_threads(int count);

/// Sets that limit to 1, or lifts it. Returns whether it was 1.
bool set_serial(bool serial);

/// Sets a function that long calls run on their calling thread about 20 times a second. It stops
/// the call by throwing, and the caller receives that exception. Null removes it.
void set_interrupt_check(void (*check)());

struct Config {
  std::string version;
  std::string compiler;
  bool openmp;
  /// The instruction set in use: the widest one, unless the variable TEXGEO_ISA names another.
  std::string instruction_set;
  /// Those that this processor can run, narrowest first.
  std::vector<std::string> instruction_sets;
};

Config config();

}  // namespace texgeo
