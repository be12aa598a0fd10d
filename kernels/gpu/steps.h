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

GPU_FUNCTION void gpu_step(gpu_sequence_options options, gpu_steps *steps)
{
    if (++steps->repeats == options.batch) {
        steps->repeats = 0;
        steps->k = steps->k + 1 == options.period ? 0 : steps->k + 1;
    }
}
