/* Scatter. The variant's mode is as a gather's.
 *
 * Where indices may repeat, GPU_STATE has a uint32_t for each element of the destination. One
 * launch clears those that are named, the next raises each to the highest position that names it,
 * and in the last only that position writes. Positions count from 1 in each launch. If much of the
 * destination is named, a memset clears, and a gather by the positions writes. */
#include "indexed.h"

GPU_KERNEL
{
    GPU_LOAD_INDICES(tile);
    const gpu_lookup_options options = arguments.options.lookup;
    GPU_GLOBAL uint32_t *winners = (GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_STATE);
    const uint32_t first = GPU_BLOCK * GPU_TILE + 1;
    if (options.phase == GPU_SCATTER_CLEAR || options.phase == GPU_SCATTER_CLAIM) {
        GPU_FOR_LIVE (i, tile) {
            if (options.phase == GPU_SCATTER_CLEAR)
                GPU_ATOMIC_EXCHANGE(&winners[tile.indices[i]], 0u);
            else
                GPU_ATOMIC_MAX(&winners[tile.indices[i]], first + GPU_PLACE(i));
        }
        return;
    }
    if (options.phase == GPU_SCATTER_WINNERS) {
        uint32_t won[GPU_ITEMS] = {0};
        GPU_FOR_LIVE (i, tile)
            won[i] = winners[tile.indices[i]];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            tile.live &= ~((uint32_t)(won[i] != first + GPU_PLACE(i)) << i);
    }
    gpu_move_elements(&storage, &tile, GPU_VIEW(GPU_SOURCE), GPU_VIEW(GPU_DESTINATION),
                      (uint32_t)options.words, false);
}
