/* ---- Threads that work on a file's pieces at once, and finish them in order ---- */
#pragma once

#include "../../base/pool.h"
#include "../chain.h"

/* A new reference to a stream of the CPU device: `stream` itself if it is one. It first waits for
 * `stream`. */
GPUC__SHARED gpuc_status gpuc__host_stream(gpuc_stream *stream, gpuc_stream **host_stream);

/* Does a team's work with the threads of such a stream's device. */
GPUC__SHARED void gpuc__host_run(gpuc_stream *host_stream, gpuc__team *team);

/* Only the thread whose turn it is may use the chain, so the failure that stays in it is the first
 * in the file. */
typedef struct gpuc__relay {
    gpuc__team team;
    gpuc__chain *chain;
    pthread_t caller;
    pthread_mutex_t mutex;
    pthread_cond_t passed;
    uint64_t turn;
    bool failed; /* may be read out of turn */
    char message[GPUC__MESSAGE_SIZE];
} gpuc__relay;

/* Runs `work` on the chain's device. A failure's message comes back to this thread. */
GPUC__SHARED void gpuc__relay_run(gpuc__relay *relay, gpuc__chain *chain, uint64_t helpers,
                                  void (*work)(gpuc__team *team, void *unused));

/* Every ticket that is taken must have its turn, and pass it on. */
GPUC__SHARED void gpuc__relay_await(gpuc__relay *relay, uint64_t ticket);
GPUC__SHARED void gpuc__relay_pass(gpuc__relay *relay);

static inline bool gpuc__relay_is_caller(const gpuc__relay *relay)
{
    return pthread_equal(pthread_self(), relay->caller);
}
