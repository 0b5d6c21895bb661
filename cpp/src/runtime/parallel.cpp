#include "runtime/parallel.hpp"

#ifdef _OPENMP
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "runtime/check.hpp"
#include "texgeo/runtime.hpp"

namespace texgeo {
namespace {

constexpr double least_nanoseconds_a_thread = 20e3;
constexpr double chunk_nanoseconds = 200e3;
constexpr double long_nanoseconds = 100e6;

std::atomic<int> chosen_threads{0};
std::atomic<void (*)()> interrupt_check{nullptr};

// The threads of one loop.
struct Team {
  std::atomic<Index> next{0};
  std::atomic<int> finished{0};
  std::atomic<bool> stopped{false};
  std::exception_ptr error;
};

// Unwinds a thread whose team has stopped.
struct Stopped : std::exception {};

thread_local Team* own_team = nullptr;
thread_local bool is_worker = false;
thread_local int thread_limit = max_threads;

#ifdef _OPENMP
bool has_lost_pool = false;

// Returns omp_pause_resource_all of the runtime that serves this library, or null. That may be an
// old one which another package loaded first, so linking to the function would stop us loading.
void* find_pause() {
  void* pause = dlsym(RTLD_DEFAULT, "omp_pause_resource_all");
  Dl_info owner, runtime;
  const bool found = dladdr(pause, &owner) != 0 &&
                     dladdr(dlsym(RTLD_DEFAULT, "omp_get_max_threads"), &runtime) != 0;
  return found && owner.dli_fbase == runtime.dli_fbase ? pause : nullptr;
}

// A child of fork inherits libgomp's pool without its threads, and would wait for them for ever.
// So the pool is ended before a fork or, failing that, the child keeps to one thread.
int handle_forks() noexcept {
  static const auto pause = reinterpret_cast<int (*)(int)>(find_pause());
  constexpr int soft = 1;  // omp_pause_soft; a hard pause would hang with libomp
  if (pause != nullptr) return pthread_atfork([] { pause(soft); }, nullptr, nullptr);
  return pthread_atfork(nullptr, nullptr, [] { has_lost_pool = true; });
}

const int fork_handler = handle_forks();

template <class Work>
void run_team(int threads, bool long_items, const Work& work) {
  Team team;
#pragma omp parallel num_threads(threads)
  {
    own_team = &team;
    is_worker = omp_get_thread_num() != 0;
    try {
      work(team.next);
      ++team.finished;
      // Only the calling thread can see an interrupt, so it must not wait long at the barrier.
      while (long_items && !is_worker && team.finished < omp_get_num_threads()) {
        poll_interrupt();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    } catch (...) {
      if (!team.stopped.exchange(true)) team.error = std::current_exception();
    }
    own_team = nullptr;
    is_worker = false;
  }
  if (team.error) std::rethrow_exception(team.error);
}
#endif

}  // namespace

void set_num_threads(int count) {
  require(count >= 0 && count <= max_threads, "the number of threads is ", count, "; use 1 to ",
          max_threads, ", or 0 for the default");
  chosen_threads = count;
}

int num_threads() {
#ifdef _OPENMP
  const int chosen = has_lost_pool ? 1 : chosen_threads.load();
  return std::min(chosen > 0 ? chosen : omp_get_max_threads(), thread_limit);
#else
  return 1;
#endif
}

int limit_threads(int count) {
  require(count >= 1, "the limit on threads is ", count, "; use at least 1");
  return std::exchange(thread_limit, count);
}

bool set_serial(bool serial) { return limit_threads(serial ? 1 : max_threads) == 1; }

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void poll_interrupt() {
  if (own_team != nullptr && own_team->stopped.load(std::memory_order_relaxed)) throw Stopped{};
  const auto check = interrupt_check.load(std::memory_order_relaxed);
  if (check == nullptr || is_worker) return;
  thread_local std::chrono::steady_clock::time_point due;
  if (const auto now = std::chrono::steady_clock::now(); now >= due) {
    due = now + std::chrono::milliseconds(50);
    check();
  }
}

void detail::parallel_ranges(Index count, double nanoseconds, const void* body,
                             void (*run)(const void*, Index, Index)) {
  const auto items = static_cast<double>(count);
  const double useful = std::min(items, items * nanoseconds / least_nanoseconds_a_thread);
  if (useful < 1) {
    run(body, 0, count);
    return;
  }
  const int threads =
      own_team != nullptr ? 1 : static_cast<int>(std::min<double>(useful, num_threads()));
  const auto chunk = static_cast<Index>(
      std::max(1.0, std::min(chunk_nanoseconds / nanoseconds, items / (8.0 * threads))));
  const auto work = [&](std::atomic<Index>& next) {
    for (Index begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk)) {
      poll_interrupt();
      run(body, begin, std::min(count, begin + chunk));
    }
  };
#ifdef _OPENMP
  if (threads > 1) {
    run_team(threads, nanoseconds > long_nanoseconds, work);
    return;
  }
#endif
  std::atomic<Index> next{0};
  work(next);
}

}  // namespace texgeo
