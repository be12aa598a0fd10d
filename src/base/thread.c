#include "thread.h"

#include "system.h"

#include <sched.h>
#include <signal.h>

GPUC__EXTERN int gpuc__sigmask(int, const void *, void *) GPUC__LIBC(pthread_sigmask);

GPUC__SHARED gpuc_status gpuc__thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    enum { SET_MASK = 2, BUS_ERROR = 7 };
    /* A fault in a user's function must still reach the program's handler. */
    const uint64_t faults =
        1U << (SIGSEGV - 1) | 1U << (SIGFPE - 1) | 1U << (SIGILL - 1) | 1U << (BUS_ERROR - 1);
    const uint64_t blocked[16] = {~faults};
    uint64_t before[16];
    gpuc__sigmask(SET_MASK, blocked, before);
    const int error = pthread_create(thread, NULL, run, argument);
    gpuc__sigmask(SET_MASK, before, NULL);
    if (error)
        return gpuc__fail(GPUC_ERROR_SYSTEM, "cannot start a thread: %s", strerror(error));
    return GPUC_OK;
}

GPUC__SHARED void gpuc__spin(uint32_t *turns)
{
    if (++*turns > 200) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}
