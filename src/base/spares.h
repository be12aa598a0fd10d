/* ---- Mappings that are kept for a while after they are freed ----
 *
 * The system zeroes each fresh page, which takes longer than a pass over it, and an algorithm asks
 * for the same temporaries at each call. All the spares go when none fits, so they never raise the
 * peak. */
#pragma once

#include "thread.h"

enum { GPUC__SPARES = 8, GPUC__SPARE_BYTES = 64 << 20 }; /* the most, in all */

/* Starts zeroed but for its mutex. */
typedef struct gpuc__spares {
    pthread_mutex_t mutex;
    struct {
        void *memory;
        uint64_t bytes;
    } at[GPUC__SPARES];
    size_t count;
    uint64_t bytes;
} gpuc__spares;

/* As gpuc__map and gpuc__unmap. */
GPUC__SHARED void *gpuc__spares_map(gpuc__spares *spares, uint64_t bytes, bool zeroed);
GPUC__SHARED void gpuc__spares_unmap(gpuc__spares *spares, void *memory, uint64_t bytes);

/* Needs the mutex, or no other user. */
GPUC__SHARED void gpuc__spares_clear(gpuc__spares *spares);
