/* Prefetching for kernels that look back. Every tile waits for the slowest load before it, and a
 * load from the cache is never very slow. */
#pragma once

#include "common.h"

/* How many elements of `size` bytes to reach ahead. It goes by the multiprocessors, as the size of
 * the cache roughly does. */
GPU_FUNCTION uint32_t gpu_reach(uint32_t size)
{
    enum { bytes_for_multiprocessor = 24 << 10 };
    uint32_t multiprocessors;
    asm("mov.u32 %0, %%nsmid;" : "=r"(multiprocessors));
    return multiprocessors * bytes_for_multiprocessor >> (31 - __clz(size));
}

GPU_FUNCTION void gpu_prefetch(gpu_address start, uint32_t bytes)
{
    enum { line = 128 };
    GPU_NO_UNROLL
    for (uint32_t at = GPU_THREAD * line; at < bytes; at += GPU_THREADS * line)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(start + at));
}

/* Asks the cache for a tile that a later block will take. This one's is from `first` on. */
GPU_FUNCTION void gpu_fetch_ahead(gpu_view source, uint32_t size, uint64_t first, uint64_t count)
{
    const uint64_t later = first + gpu_reach(size);
    if (source.stride == 1 && later + GPU_TILE <= count)
        gpu_prefetch(source.start + later * size, GPU_TILE * size);
}
