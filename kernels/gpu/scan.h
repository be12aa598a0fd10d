/* Scan, a tile to a block, in the Brent-Kung order: sweep up through the thread and the block,
 * learn the prefixes at the tile's two ends, and sweep down again. */
#include "widen.h"

#include "block.h"

#include "across.h"

typedef gpu_value gpu_item;
#define gpu_load_item gpu_load_value

#include "tile.h"

GPU_KERNEL
{
    GPU_SHARED gpu_tile tile;
    GPU_SHARED gpu_block_storage block;
    GPU_SHARED gpu_across_storage across;

    const gpu_combine_options options = arguments.options.combine;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = (uint64_t)index * GPU_TILE;
    if (first >= count)
        return;
    const uint32_t length = gpu_tile_length(first, count);

    gpu_value items[GPU_ITEMS];
    gpu_tile_load(&tile, GPU_VIEW(GPU_SOURCE), (uint32_t)options.source_type, first, length,
                  gpu_identity());
    GPU_WARP_BARRIER();
    gpu_tile_take(&tile, items);

    const gpu_value value = gpu_unpack_value(arguments.value);
    const gpu_sweep sweep = gpu_block_sweep_up(&block, gpu_thread_sweep_up(items, GPU_ITEMS));
    const gpu_bounds ends = gpu_across(&across, GPU_ADDRESS(GPU_STATE), index, sweep.total,
                                       options.seeded ? value : gpu_identity(), false);
    const gpu_bounds thread = gpu_block_sweep_down(&block, sweep, ends);
    gpu_thread_sweep_down(items, thread);

    /* At most once. For an `if`, every scan would step through the moves with a false condition. */
    GPU_NO_UNROLL
    for (uint32_t shifts = (uint32_t)options.exclusive; shifts; shifts--) {
        GPU_UNROLL
        for (uint32_t i = GPU_ITEMS - 1; i > 0; i--)
            items[i] = items[i - 1];
        items[0] = index == 0 && GPU_THREAD == 0 ? value : thread.before;
    }
#if GPU_VALUE_IS_FLOAT
    /* One comparison looks at two items. */
    bool has_nan = false;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i += 2)
        has_nan |= !(items[i] <= items[i + 1] || items[i] > items[i + 1]);
    if (has_nan) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            items[i] = gpu_canonical(items[i]);
    }
#endif

    gpu_tile_put(&tile, items);
    GPU_WARP_BARRIER();
    gpu_tile_store(&tile, GPU_VIEW(GPU_DESTINATION), first, length);
}
