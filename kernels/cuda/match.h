/* Finds the lanes of a warp that have the same digit, as kernels/gpu/ranks.h describes. */
#pragma once

#include "common.h"

struct gpu_match_storage {
    uint8_t unused;
};

GPU_FUNCTION void gpu_match_start(gpu_match_storage *)
{
    __syncwarp();
}

/* A ballot for each bit takes the same time for any digits, while match.any takes a step for each
 * distinct one. */
GPU_FUNCTION uint32_t gpu_match(gpu_match_storage *, uint32_t digit)
{
    uint32_t peers = ~0u;
    GPU_UNROLL
    for (uint32_t bit = 1; bit < GPU_DIGITS; bit *= 2) {
        uint32_t alike;
        asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(alike)
                     : "r"(digit & bit));
        peers &= alike;
    }
    __syncwarp();
    return peers;
}

GPU_FUNCTION void gpu_match_end(gpu_match_storage *, uint32_t)
{
    __syncwarp();
}
