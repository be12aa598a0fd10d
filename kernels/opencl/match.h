/* Finds the lanes of a warp that have the same digit, as kernels/gpu/ranks.h describes. With no
 * sub-groups, each lane sets its bit in a word for its digit, and takes it back afterwards. */
#pragma once

#include "common.h"

typedef struct gpu_match_storage {
    uint32_t lanes[GPU_THREADS / 32][GPU_DIGITS];
} gpu_match_storage;

GPU_FUNCTION void gpu_match_start(GPU_LOCAL gpu_match_storage *storage)
{
    for (uint32_t digit = GPU_THREAD % 32; digit < GPU_DIGITS; digit += 32)
        storage->lanes[GPU_THREAD / 32][digit] = 0;
    GPU_BARRIER();
}

GPU_FUNCTION uint32_t gpu_match(GPU_LOCAL gpu_match_storage *storage, uint32_t digit)
{
    GPU_ATOMIC_OR(&storage->lanes[GPU_THREAD / 32][digit], 1u << GPU_THREAD % 32);
    GPU_BARRIER();
    return storage->lanes[GPU_THREAD / 32][digit];
}

GPU_FUNCTION void gpu_match_end(GPU_LOCAL gpu_match_storage *storage, uint32_t digit)
{
    GPU_BARRIER();
    GPU_ATOMIC_AND(&storage->lanes[GPU_THREAD / 32][digit], ~(1u << GPU_THREAD % 32));
}
