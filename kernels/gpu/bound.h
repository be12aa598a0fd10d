/* Lower and upper bound. Each thread searches for all of its queries at once. */
#include "runs.h"
#include "samples.h"
#include "search.h"

GPU_RUN_OF(gpu_query_run, gpu_source, gpu_source)

/* As gpu_search, by a tree whose root's children each stand for `span` keys. */
GPU_FUNCTION void gpu_search_samples(GPU_GLOBAL const gpu_samples *tree, uint32_t span,
                                     gpu_order order, gpu_view table, uint32_t length, bool upper,
                                     const gpu_image *images, uint64_t *found)
{
    uint32_t nodes[GPU_ITEMS] = {0}, level_start = 0;
    GPU_NO_UNROLL
    for (; span >= GPU_LEAF; span /= GPU_WAYS) {
        GPU_FOR_RUN (i) {
            const gpu_samples samples = tree[nodes[i]];
            nodes[i] = GPU_FIRST_CHILD(nodes[i]);
            /* The highest limit wraps round, and so passes no sample that is past the table. */
            GPU_UNROLL
            for (uint32_t way = 0; way < GPU_WAYS - 1; way++)
                nodes[i] += samples.at[way] < GPU_LIMIT_OF(images[i], upper) + 1;
        }
        level_start = GPU_FIRST_CHILD(level_start);
    }
    const uint32_t left = GPU_MIN(length, (uint32_t)GPU_LEAF - 1);
    GPU_FOR_RUN (i)
        found[i] = GPU_LIMIT_OF(images[i], upper) == GPU_HIGHEST_IMAGE
                       ? length - left
                       : GPU_MIN((nodes[i] - level_start) * GPU_LEAF, length - left);
    gpu_finish_search(order, table, left, upper, images, found, GPU_ITEMS);
}

GPU_KERNEL
{
    const gpu_lookup_options options = arguments.options.lookup;
    const gpu_view table = GPU_VIEW(GPU_TABLE);
    const uint64_t count = GPU_ELEMENT_COUNT(), first = gpu_run_start(GPU_BLOCK);
    const uint64_t keys = (uint64_t)GPU_BLOCK * GPU_TILE < count ? GPU_TABLE_COUNT() : 0;
    const uint32_t length = gpu_own_length(GPU_BLOCK, count);
    const bool upper = options.phase == GPU_BOUND_UPPER;

    gpu_source queries[GPU_ITEMS] = {0};
    gpu_image images[GPU_ITEMS];
    uint64_t found[GPU_ITEMS] = {0};
    gpu_query_run_load(queries, GPU_VIEW(GPU_SOURCE), first, length);
#ifdef GPU_MODE_SAMPLED
    gpu_images_of(options.order, queries, images, GPU_ITEMS);
    if (length)
        gpu_search_samples(GPU_SAMPLES(), (uint32_t)options.span, options.order, table,
                           (uint32_t)keys, upper, images, found);
#else
    GPU_SHARED gpu_tree tree;
    gpu_plant_tree(&tree, options.order, table, keys);
    GPU_BARRIER();
    gpu_images_of(options.order, queries, images, GPU_ITEMS);
    gpu_search(&tree, options.order, table, keys, upper, images, found, GPU_ITEMS);
#endif
    gpu_store_run(found, GPU_VIEW(GPU_DESTINATION), options.index_size == 8 ? 8 : 4, 8, first,
                  length);
}
