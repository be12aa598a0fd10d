/* Lower and upper bound. Each thread searches for all of its queries at once. */
#include "runs.h"
#include "search.h"

GPU_RUN_OF(gpu_query_run, gpu_source, gpu_source)

GPU_KERNEL
{
    GPU_SHARED gpu_tree tree;

    const gpu_lookup_options options = arguments.options.lookup;
    const gpu_view table = GPU_VIEW(GPU_TABLE);
    const uint64_t count = GPU_ELEMENT_COUNT(), first = gpu_run_start(GPU_BLOCK);
    const uint64_t keys = (uint64_t)GPU_BLOCK * GPU_TILE < count ? GPU_TABLE_COUNT() : 0;
    const uint32_t length = gpu_own_length(GPU_BLOCK, count);

    gpu_source queries[GPU_ITEMS] = {0};
    gpu_image images[GPU_ITEMS];
    uint64_t found[GPU_ITEMS];
    gpu_query_run_load(queries, GPU_VIEW(GPU_SOURCE), first, length);
    gpu_plant_tree(&tree, options.order, table, keys);
    GPU_BARRIER();
    gpu_images_of(options.order, queries, images, GPU_ITEMS);
    gpu_search(&tree, options.order, table, keys, options.phase == GPU_BOUND_UPPER, images, found,
               GPU_ITEMS);
    gpu_store_run(found, GPU_VIEW(GPU_DESTINATION), options.index_size == 8 ? 8 : 4, 8, first,
                  length);
}
