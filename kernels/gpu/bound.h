/* Lower and upper bound. Each thread searches for all of its queries at once. */
#include "order.h"

GPU_KERNEL
{
    const gpu_lookup_options options = arguments.options.lookup;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint64_t first = (uint64_t)GPU_BLOCK * GPU_TILE + GPU_THREAD;
    if (first >= count)
        return;

    gpu_source queries[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint64_t index = first + i * GPU_THREADS;
        queries[i] = index < count ? GPU_ELEMENT(gpu_source, GPU_VIEW(GPU_SOURCE), index) : 0;
    }
    gpu_image images[GPU_ITEMS];
    uint64_t found[GPU_ITEMS];
    gpu_images_of(options.order, queries, images, GPU_ITEMS);
    gpu_search(options.order, GPU_VIEW(GPU_TABLE), GPU_TABLE_COUNT(),
               options.phase == GPU_BOUND_UPPER, images, found, GPU_ITEMS);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        if (first + i * GPU_THREADS < count)
            gpu_store_bits(GPU_VIEW(GPU_DESTINATION), first + i * GPU_THREADS,
                           (uint32_t)options.index_size, found[i]);
}
