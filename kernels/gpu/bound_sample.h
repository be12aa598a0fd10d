/* A thread makes a node of samples.h, if a search can reach it. */
#include "samples.h"

GPU_KERNEL
{
    const gpu_lookup_options options = arguments.options.lookup;
    const uint64_t keys = GPU_TABLE_COUNT();
    const uint32_t node = GPU_BLOCK * GPU_THREADS + GPU_THREAD;
    uint32_t level_start = 0, span = (uint32_t)options.span;
    GPU_NO_UNROLL
    for (; node >= GPU_FIRST_CHILD(level_start) && span > GPU_LEAF; span /= GPU_WAYS)
        level_start = GPU_FIRST_CHILD(level_start);
    const uint64_t first = (uint64_t)(node - level_start) * GPU_WAYS * span;
    if (first > keys)
        return;
    gpu_samples samples;
    GPU_UNROLL
    for (uint32_t way = 0; way < GPU_WAYS - 1; way++) {
        const uint64_t last = first + (uint64_t)(way + 1) * span - 1;
        samples.at[way] =
            last < keys
                ? gpu_image_of(options.order, GPU_ELEMENT(gpu_source, GPU_VIEW(GPU_TABLE), last))
                : GPU_HIGHEST_IMAGE;
    }
    GPU_SAMPLES()[node] = samples;
}
