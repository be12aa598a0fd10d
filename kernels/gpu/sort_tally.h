/* Counts one digit over a stretch of keys. */
#pragma once

#include "chunks.h"
#include "order.h"

#define GPU_TALLY_LENGTH GPU_PER_VECTOR(GPU_SOURCE_SIZE)
GPU_RUN(gpu_key_run, gpu_source, GPU_TALLY_LENGTH);

/* The whole block calls it, and it ends with a barrier. */
GPU_FUNCTION void gpu_tally(GPU_LOCAL uint32_t *counts, gpu_sort_options options, gpu_view keys,
                            uint64_t start, uint64_t end)
{
    for (uint32_t digit = GPU_THREAD; digit < GPU_DIGITS; digit += GPU_THREADS)
        counts[digit] = 0;
    GPU_BARRIER();
    GPU_NO_UNROLL
    for (uint64_t first = start - start % GPU_TALLY_LENGTH; first < end;
         first += 2 * GPU_THREADS * GPU_TALLY_LENGTH) {
        gpu_key_run runs[2];
        GPU_UNROLL
        for (uint32_t round = 0; round < 2; round++) {
            const uint64_t index = GPU_RUN_START(first, round, GPU_TALLY_LENGTH);
            runs[round] = gpu_key_run_load(keys, index, end);
        }
        GPU_UNROLL
        for (uint32_t i = 0; i < 2 * GPU_TALLY_LENGTH; i++) {
            const uint32_t round = i / GPU_TALLY_LENGTH, place = i % GPU_TALLY_LENGTH;
            const uint64_t index = GPU_RUN_START(first, round, GPU_TALLY_LENGTH) + place;
            if (index < start || index >= end)
                continue;
            const gpu_image image = gpu_image_of(options.order, runs[round].at[place]);
            GPU_ATOMIC_ADD(&counts[gpu_digit(image, (uint32_t)options.pass)], 1u);
        }
    }
    GPU_BARRIER();
}
