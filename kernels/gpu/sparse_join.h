/* Finishes the long rows of an SpMV (cuts.h). A thread has a tile, and the row that starts there.
 * For a hub, which has GPU_RADIX pieces or more, the whole block first makes the higher levels. */
#include "cuts.h"
#include "semiring.h"

typedef GPU_GLOBAL gpu_value *gpu_levels;
#define GPU_LEVELS_AT(levels, index) ((levels)[index])

#include "digits.h"

/* At most one hub starts in each GPU_RADIX tiles. */
#define GPU_HUBS (GPU_THREADS / GPU_RADIX)

GPU_KERNEL
{
    GPU_SHARED uint32_t hub_tiles[GPU_HUBS], hub_pieces[GPU_HUBS];

    const gpu_spmv_options options = arguments.options.spmv;
    const gpu_levels levels = (gpu_levels)GPU_ADDRESS(GPU_PIECES);
    const uint32_t tiles = (uint32_t)options.tiles, tile = GPU_BLOCK * GPU_THREADS + GPU_THREAD;
    gpu_cut cut = {0, 0, 0, 0};
    if (tile < tiles && !*GPU_BAD_OFFSETS_WORD)
        cut = GPU_CUT(tile);

    if (GPU_THREAD < GPU_HUBS)
        hub_pieces[GPU_THREAD] = 0;
    GPU_BARRIER();
    if (cut.tiles && cut.pieces >= GPU_RADIX) {
        hub_tiles[GPU_THREAD / GPU_RADIX] = tile;
        hub_pieces[GPU_THREAD / GPU_RADIX] = cut.pieces;
    }
    GPU_BARRIER();

    GPU_NO_UNROLL
    for (uint32_t level = 1; tiles >> GPU_RADIX_BITS * level; level++) {
        GPU_NO_UNROLL
        for (uint32_t hub = 0; hub < GPU_HUBS; hub++) {
            /* Each hub starts at its own threads, so that small ones go side by side. */
            GPU_NO_UNROLL
            for (uint32_t piece = (GPU_THREAD - hub * GPU_RADIX) % GPU_THREADS;
                 piece < hub_pieces[hub] >> GPU_RADIX_BITS * level; piece += GPU_THREADS)
                gpu_make_piece(levels, tiles, level, hub_tiles[hub], piece);
        }
        GPU_BARRIER();
    }

    if (cut.tiles) {
        const gpu_value rest = ((gpu_levels)GPU_ADDRESS(GPU_RESTS))[tile + cut.tiles - 1];
        gpu_store_row(options, GPU_VIEW(GPU_DESTINATION), cut.row,
                      gpu_row_total(levels, tiles, tile, cut.pieces, rest), false);
    }
}
