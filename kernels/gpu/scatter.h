/* Scatter. The variant's mode is "words" if an element has several.
 *
 * Where indices may repeat, GPU_STATE has a uint32_t for each element of the destination. One
 * launch clears those that are named, the next raises each to the highest position that names it,
 * and in the last only that position writes. Positions count from the launch's first. */
#include "indexed.h"

GPU_KERNEL
{
    const gpu_lookup_options options = arguments.options.lookup;
    gpu_indexed tile;
    if (gpu_load_indices(&tile, options, GPU_VIEW(GPU_SECOND), GPU_ELEMENT_COUNT(),
                         GPU_TABLE_COUNT()))
        GPU_RAISE_FAULT();

    GPU_GLOBAL uint32_t *winners = (GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_STATE);
    const uint32_t first = GPU_BLOCK * GPU_TILE;
    if (options.phase == GPU_SCATTER_CLEAR || options.phase == GPU_SCATTER_CLAIM) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++) {
            if (tile.live[i] && options.phase == GPU_SCATTER_CLEAR)
                GPU_ATOMIC_EXCHANGE(&winners[tile.indices[i]], 0u);
            else if (tile.live[i])
                GPU_ATOMIC_MAX(&winners[tile.indices[i]], first + GPU_PLACE(i));
        }
        return;
    }
    if (options.phase == GPU_SCATTER_WINNERS) {
        uint32_t won[GPU_ITEMS];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            won[i] = tile.live[i] ? winners[tile.indices[i]] : 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            tile.live[i] &= won[i] == first + GPU_PLACE(i);
    }
    GPU_MOVE_ELEMENTS(&tile, GPU_VIEW(GPU_SOURCE), GPU_VIEW(GPU_DESTINATION), false);
}
