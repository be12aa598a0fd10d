/* Lower and upper bound. Each thread searches for all of its queries at once. */
#include "order.h"
#include "runs.h"

GPU_RUN_OF(gpu_query_run, gpu_source, gpu_source)

GPU_KERNEL
{
    const gpu_lookup_options options = arguments.options.lookup;
    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, GPU_ELEMENT_COUNT());
    if (length == 0)
        return;

    gpu_source queries[GPU_ITEMS] = {0};
    gpu_image images[GPU_ITEMS];
    uint64_t found[GPU_ITEMS];
    gpu_query_run_load(queries, GPU_VIEW(GPU_SOURCE), first, length);
    gpu_images_of(options.order, queries, images, GPU_ITEMS);
    gpu_search(options.order, GPU_VIEW(GPU_TABLE), GPU_TABLE_COUNT(),
               options.phase == GPU_BOUND_UPPER, images, found, GPU_ITEMS);
    gpu_store_run(found, GPU_VIEW(GPU_DESTINATION), options.index_size == 8 ? 8 : 4, 8, first,
                  length);
}
