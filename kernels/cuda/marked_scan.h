/* The segmented sum of fold.h, for a source of the destination's type, tuned as scan.h is.
 * GPU_SPARE has a bit for each element that starts a segment. A thread keeps those in one word, and
 * only its total carries a tag. */
#include "across.h"
#include "marked.h"

typedef gpu_element gpu_item;
#define gpu_load_item(view, index, type) GPU_ELEMENT(gpu_item, view, index)

#include "tile.h"

struct gpu_scan_storage {
    gpu_tile tile;
    gpu_block_storage block;
    gpu_across_storage across;
};

/* Adds `left` to the total of the items from `start` up to `end`, unless a segment starts there. */
GPU_FUNCTION void gpu_add_left(gpu_item *items, uint32_t heads, gpu_item left, uint32_t start,
                               uint32_t end)
{
    if (!(heads & ~0u >> (32 - (end - start)) << start))
        items[end - 1] = left + items[end - 1];
}

/* As gpu_thread_sweep_up and gpu_thread_sweep_down. */
GPU_FUNCTION gpu_value gpu_marked_sweep_up(gpu_item *items, uint32_t heads)
{
    GPU_UNROLL
    for (uint32_t half = 1; half < GPU_ITEMS; half *= 2) {
        GPU_UNROLL
        for (uint32_t m = 2 * half; m <= GPU_ITEMS; m += 2 * half)
            gpu_add_left(items, heads, items[m - half - 1], m - half, m);
    }
    gpu_value total = {};
    gpu_own_set(&total, items[GPU_ITEMS - 1]);
    GPU_TAGS(total) = heads ? GPU_TAG_HEAD : 0;
    return total;
}

GPU_FUNCTION void gpu_marked_sweep_down(gpu_item *items, uint32_t heads, gpu_bounds thread)
{
    GPU_UNROLL
    for (uint32_t m = 1; m < GPU_ITEMS; m++) {
        const uint32_t start = m - GPU_LOWEST_BIT(m);
        gpu_add_left(items, heads, start ? items[start - 1] : gpu_own_get(&thread.before), start,
                     m);
    }
    items[GPU_ITEMS - 1] = gpu_own_get(&thread.after);
}

GPU_KERNEL
{
    GPU_SHARED gpu_scan_storage storage;

    const gpu_combine_options options = arguments.options.combine;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&storage.across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = (uint64_t)index * GPU_TILE, own = first + GPU_THREAD * GPU_ITEMS;
    if (first >= count)
        return;
    const uint32_t length = gpu_tile_length(first, count);
    const uint32_t heads = gpu_run_marks(GPU_ADDRESS(GPU_SPARE), own, count) | (own == 0);

    const uint64_t later = first + gpu_reach(sizeof(gpu_item));
    if (later + GPU_TILE <= count)
        gpu_prefetch(GPU_ADDRESS(GPU_SPARE) + later / 8, GPU_TILE / 8);
    gpu_fetch_ahead(GPU_VIEW(GPU_SOURCE), sizeof(gpu_item), first, count);
    gpu_item items[GPU_ITEMS];
    gpu_tile_load(&storage.tile, GPU_VIEW(GPU_SOURCE), GPU_SOURCE_TYPE, first, length, 0);
    GPU_WARP_BARRIER();
    gpu_tile_take(&storage.tile, items);
    /* At most once, here and below, for the reason in scan.h. */
    const gpu_item given = gpu_unpack_value(arguments.value);
    GPU_NO_UNROLL
    for (uint32_t seeds = (uint32_t)options.seeded; seeds; seeds--) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            gpu_add_left(items, ~heads, given, i, i + 1);
    }

    const gpu_sweep sweep = gpu_block_sweep_up(&storage.block, gpu_marked_sweep_up(items, heads));
    const gpu_bounds ends =
        gpu_across(&storage.across, GPU_ADDRESS(GPU_STATE), index, sweep.total, gpu_identity());
    const gpu_bounds thread = gpu_block_sweep_down(&storage.block, sweep, ends);
    gpu_marked_sweep_down(items, heads, thread);

    GPU_NO_UNROLL
    for (uint32_t shifts = (uint32_t)options.exclusive; shifts; shifts--) {
        GPU_UNROLL
        for (uint32_t i = GPU_ITEMS - 1; i > 0; i--)
            items[i] = heads >> i & 1 ? given : items[i - 1];
        items[0] = heads & 1 ? given : gpu_own_get(&thread.before);
    }
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        items[i] = gpu_canonical(items[i]);
    gpu_tile_put(&storage.tile, items);
    GPU_WARP_BARRIER();
    gpu_tile_store(&storage.tile, GPU_VIEW(GPU_DESTINATION), first, length);
}
