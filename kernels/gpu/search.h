/* Binary search of a sorted table. All searches take steps of the same sizes, so the keys that
 * their first steps meet form a tree, which a block keeps in its own memory. */
#pragma once

#include "order.h"

/* Node 1 is the root, and the children of node n are 2n and 2n + 1. */
typedef struct gpu_tree {
    gpu_image nodes[GPU_THREADS];
} gpu_tree;

/* With so many keys left, the next step meets the last of this many. */
#define GPU_STEP(length) ((length) - (length) / 2)

/* A search counts the keys whose images are at most this. */
#define GPU_LIMIT_OF(image, upper) ((image) - !(upper))

/* The whole block calls it, and passes a barrier before it searches. */
GPU_FUNCTION void gpu_plant_tree(GPU_LOCAL gpu_tree *tree, gpu_order order, gpu_view table,
                                 uint64_t length)
{
    uint64_t passed = 0;
    GPU_NO_UNROLL
    for (uint32_t turns = 63 - gpu_leading_zeros(GPU_THREAD | 1); turns; turns--, length /= 2)
        passed += GPU_THREAD >> (turns - 1) & 1 ? GPU_STEP(length) : 0;
    if (length)
        tree->nodes[GPU_THREAD] =
            gpu_image_of(order, GPU_ELEMENT(gpu_source, table, passed + GPU_STEP(length) - 1));
}

/* The same steps for all `count` searches, so that their loads are in flight together. */
GPU_FUNCTION void gpu_descend_table(gpu_order order, gpu_view table, uint64_t length,
                                    const gpu_image *limits, uint64_t *found, uint32_t count)
{
    GPU_NO_UNROLL
    for (; length; length /= 2) {
        const gpu_view met = gpu_view_from(table, GPU_STEP(length) - 1, GPU_SOURCE_SIZE);
        GPU_UNROLL
        for (uint32_t i = 0; i < count; i++)
            if (gpu_image_of(order, GPU_ELEMENT(gpu_source, met, found[i])) <= limits[i])
                found[i] += GPU_STEP(length);
    }
}

/* Ends `count` searches, at most GPU_ITEMS, each in the `length` keys from its `found` on. */
GPU_FUNCTION void gpu_finish_search(gpu_order order, gpu_view table, uint64_t length, bool upper,
                                    const gpu_image *images, uint64_t *found, uint32_t count)
{
    gpu_image limits[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i++)
        limits[i] = GPU_LIMIT_OF(images[i], upper);
    const gpu_order of_integers = {0, order.flip};
    if (!order.infinity && table.stride == 1)
        gpu_descend_table(of_integers, gpu_make_view(table.start, 1), length, limits, found, count);
    else
        gpu_descend_table(order, table, length, limits, found, count);
    /* Nothing is below the lowest image, whose limit has wrapped round. */
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i++)
        found[i] = upper || images[i] ? found[i] : 0;
}

/* For each of `count` images, how many of the table's keys come before it, with its ties if
 * `upper`. */
GPU_FUNCTION void gpu_search(GPU_LOCAL const gpu_tree *tree, gpu_order order, gpu_view table,
                             uint64_t length, bool upper, const gpu_image *images, uint64_t *found,
                             uint32_t count)
{
    uint32_t nodes[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < count; i++) {
        found[i] = 0;
        nodes[i] = 1;
    }
    GPU_NO_UNROLL
    for (uint32_t row = 1; row < GPU_THREADS && length; row *= 2, length /= 2) {
        GPU_UNROLL
        for (uint32_t i = 0; i < count; i++) {
            const bool passes = tree->nodes[nodes[i]] <= GPU_LIMIT_OF(images[i], upper);
            found[i] += passes ? GPU_STEP(length) : 0;
            nodes[i] = 2 * nodes[i] + passes;
        }
    }
    gpu_finish_search(order, table, length, upper, images, found, count);
}
