/* How an SpMV or a segmented reduce is shared out. The latter's segments are rows here, and its
 * elements edges. Edges and the ends of rows, in their order, are the items of one path, and a tile
 * takes as many of either as any other. Each cut in the path then moves back to a multiple of the
 * tile's size from its row's start, which keeps the order of a reduce of that row alone. So a tile
 * has fewer than twice its size in edges, and only its first row can be long: have a tile's size of
 * edges or more.
 *
 * One launch finds the cuts, in GPU_CUTS. The next finishes the short rows (parts.h). Of a long
 * one, it leaves the total of each whole piece in GPU_PIECES and that of the rest in GPU_RESTS,
 * both by tile, and the last launch combines those (hubs.h). GPU_BAD_OFFSETS is a word that says
 * that some may be missing. */
#pragma once

#include "common.h"

/* An SpMV's offsets have 32 bits. A kernel that takes any `type` first includes offsets.h. */
#ifdef GPU_ANY_OFFSETS
typedef uint64_t gpu_position;
#define gpu_row_start gpu_offset
#else
typedef uint32_t gpu_position;
#define gpu_row_start(offsets, type, row) GPU_ELEMENT(uint32_t, offsets, row)
#define GPU_OFFSET_SIZE(type) 4
#define GPU_SHORT_OFFSET(bits, type) (bits)
#endif

typedef struct GPU_ALIGNED(16) gpu_cut {
    gpu_position row, edge;
    uint32_t pieces; /* the whole ones that the row has */
    uint32_t tiles;  /* that a long row lies in, at its first cut; else 0 */
} gpu_cut;

#define GPU_CUT(tile) (((GPU_GLOBAL gpu_cut *)GPU_ADDRESS(GPU_CUTS))[tile])
#define GPU_TOTALS(operand) ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(operand))
#define GPU_BAD_OFFSETS_WORD ((GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_BAD_OFFSETS))

/* The cut before a tile of 2^`bits` items, or after the `last`. Whatever the offsets hold, the
 * cuts' rows never fall, and run from the first to past the last, so that the tiles check every
 * offset between them. */
GPU_FUNCTION gpu_cut gpu_find_cut(gpu_view offsets, uint32_t type, gpu_position rows, uint32_t tile,
                                  uint32_t bits, bool last)
{
#define GPU_OFFSET(row) gpu_row_start(offsets, type, row)
    const uint64_t item = (uint64_t)tile << bits;
    gpu_position row = last ? rows : 0, start = GPU_OFFSET(row), end = 0;
    GPU_NO_UNROLL
    for (gpu_position past = rows + 1; past - row > 1;) {
        const gpu_position middle = row + (past - row) / 2, offset = GPU_OFFSET(middle);
        if ((uint64_t)offset + middle <= item) {
            row = middle;
            start = offset;
        } else {
            past = middle;
            end = offset;
        }
    }

    gpu_cut cut = {row, start, 0, 0};
    const uint64_t row_start = (uint64_t)start + row;
    if (row < rows) {
        cut.pieces = (uint32_t)((end - cut.edge) >> bits);
        if (item >= row_start) {
            const gpu_position piece = (gpu_position)((item - row_start) >> bits);
            cut.edge += piece << bits;
            cut.tiles = cut.pieces && piece == 0 ? (uint32_t)((end + row) >> bits) - tile + 1 : 0;
        }
    }
    return cut;
}
