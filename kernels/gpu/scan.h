/* Scan, a tile to a block, in the Brent-Kung order: sweep up through the thread and the block,
 * learn the prefixes at the tile's two ends, and sweep down again. */
#include "widen.h"

#include "block.h"

#include "across.h"

typedef gpu_value gpu_item;
#define gpu_load_item gpu_load_value

#include "tile.h"

/* In one variable, so that the kernel works out one address. */
typedef struct gpu_scan_storage {
    gpu_tile tile;
    gpu_block_storage block;
    gpu_across_storage across;
} gpu_scan_storage;

GPU_KERNEL
{
    GPU_SHARED gpu_scan_storage storage;

    const gpu_combine_options options = arguments.options.combine;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&storage.across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = (uint64_t)index * GPU_TILE;
    if (first >= count)
        return;
    const uint32_t length = gpu_tile_length(first, count);

#if GPU_LOOK_BACK
    gpu_fetch_ahead(GPU_VIEW(GPU_SOURCE), GPU_SIZE_OF((uint32_t)options.source_type), first, count);
#endif
    gpu_value items[GPU_ITEMS];
    gpu_tile_load(&storage.tile, GPU_VIEW(GPU_SOURCE), (uint32_t)options.source_type, first, length,
                  gpu_identity());
    GPU_WARP_BARRIER();
    gpu_tile_take(&storage.tile, items);

    const gpu_value value = gpu_unpack_value(arguments.value);
    const gpu_value total = gpu_thread_sweep_up(items, GPU_ITEMS);
    const gpu_sweep sweep = gpu_block_sweep_up(&storage.block, total);
    const gpu_bounds ends = gpu_across(&storage.across, GPU_ADDRESS(GPU_STATE), index, sweep.total,
                                       (uint32_t)options.seeded ? value : gpu_identity());
    const gpu_bounds thread = gpu_block_sweep_down(&storage.block, sweep, ends);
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
    /* A finite total has only finite parts, and they make no NaN of a prefix that is not one. So
     * a NaN could only have come in at an end. */
    const gpu_value front = items[0] + 0 * total, back = items[GPU_ITEMS - 1];
    if (!(front <= back || front > back)) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            items[i] = gpu_canonical(items[i]);
    }
#endif

    gpu_tile_put(&storage.tile, items);
    GPU_WARP_BARRIER();
    gpu_tile_store(&storage.tile, GPU_VIEW(GPU_DESTINATION), first, length);
    GPU_LEAVE_TOGETHER();
}
