/* A thread finds a cut (cuts.h). Whatever the offsets hold, the cuts' rows never fall, and run from
 * the first to past the last, so that the tiles check every offset between them. */
#include "cuts.h"

#define GPU_OFFSET(row) GPU_ELEMENT(uint32_t, GPU_VIEW(GPU_TABLE), row)

GPU_KERNEL
{
    const gpu_spmv_options options = arguments.options.spmv;
    const uint32_t rows = (uint32_t)arguments.count, bits = (uint32_t)options.tile_bits;
    const uint32_t tile = GPU_BLOCK * GPU_THREADS + GPU_THREAD;
    if (tile > options.tiles)
        return;
    if (tile == 0)
        *GPU_BAD_OFFSETS_WORD = 0;

    const uint64_t item = (uint64_t)tile << bits;
    uint32_t row = tile == options.tiles ? rows : 0;
    GPU_NO_UNROLL
    for (uint32_t past = rows + 1; past - row > 1;) {
        const uint32_t middle = row + (past - row) / 2;
        if ((uint64_t)GPU_OFFSET(middle) + middle <= item)
            row = middle;
        else
            past = middle;
    }

    gpu_cut cut = {row, GPU_OFFSET(row), 0, 0};
    const uint64_t row_start = (uint64_t)cut.edge + row;
    if (row < rows) {
        const uint32_t end = GPU_OFFSET(row + 1);
        cut.pieces = (end - cut.edge) >> bits;
        if (item >= row_start) {
            const uint32_t piece = (uint32_t)((item - row_start) >> bits);
            cut.edge += piece << bits;
            cut.tiles = cut.pieces && piece == 0 ? ((end + row) >> bits) - tile + 1 : 0;
        }
    }
    GPU_CUT(tile) = cut;
}
