/* A sequence's k = (i / batch) % period. A thread divides once, and counts on from there. */
#pragma once

#include "common.h"

typedef struct gpu_steps {
    uint64_t k, repeats;
} gpu_steps;

GPU_FUNCTION gpu_steps gpu_steps_at(gpu_sequence_options options, uint64_t index)
{
    const uint64_t k = options.batch == 1 ? index : index / options.batch;
    const gpu_steps steps = {k < options.period ? k : k % options.period,
                             index - k * options.batch};
    return steps;
}

/* Goes on to the next element, in integers of any width. `of` has the batch and the period. */
#define GPU_NEXT_STEP(of, k, repeats)                   \
    do {                                                \
        if (++(repeats) == (of).batch) {                \
            (repeats) = 0;                              \
            (k) = (k) + 1 == (of).period ? 0 : (k) + 1; \
        }                                               \
    } while (0)
