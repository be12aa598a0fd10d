/* ---- Threads and waiting ---- */
#pragma once

#include "error.h"

#include <pthread.h>

#define gpuc__load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define gpuc__store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* The thread blocks the signals that are sent to the process, which are the program's business. */
GPUC__SHARED gpuc_status gpuc__thread_start(pthread_t *thread, void *(*run)(void *),
                                            void *argument);

/* One turn of a spin loop. `turns` starts at 0. After a few, each gives the processor away, so that
 * spinning still ends when threads outnumber cores. */
GPUC__SHARED void gpuc__spin(uint32_t *turns);

/* About 100 microseconds of turns: what it costs to sleep and be woken. */
enum { GPUC__SPIN_TURNS = 400 };
