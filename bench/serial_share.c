// Samples processor time, and counts the ticks that no second core could have taken over: those
// under Python's lock, and those of the main thread outside a parallel loop.
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>

int PyGILState_Check(void);

_Atomic long ticks, locked, alone;
static pthread_t main_thread;

static void count(int number) {
  (void)number;
  ++ticks;
  if (PyGILState_Check()) {
    ++locked;
  } else if (pthread_equal(pthread_self(), main_thread) && !omp_in_parallel()) {
    ++alone;
  }
}

void sample_every(long microseconds) {
  main_thread = pthread_self();
  const struct sigaction action = {.sa_handler = count, .sa_flags = SA_RESTART};
  const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  sigaction(SIGPROF, &action, 0);
  setitimer(ITIMER_PROF, &timer, 0);
}
