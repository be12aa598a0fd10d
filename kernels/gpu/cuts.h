/* How an SpMV is shared out. Edges and the ends of rows, in their order, are the items of one path,
 * and a tile takes as many of either as any other. Each cut in the path then moves back to a
 * multiple of the tile's size from its row's start, which keeps the order of a reduce of that row
 * alone. So a tile has fewer than twice its size in edges, and only its first row can be long: have
 * a tile's size of edges or more.
 *
 * sparse_cut.h finds the cuts, in GPU_CUTS. sparse_spmv.h finishes the short rows. Of a long one,
 * it leaves the total of each whole piece in GPU_PIECES and that of the rest in GPU_RESTS, both by
 * tile, and sparse_join.h combines those. GPU_BAD_OFFSETS is a word that says that some may be
 * missing. */
#pragma once

#include "common.h"

typedef struct GPU_ALIGNED(16) gpu_cut {
    uint32_t row, edge;
    uint32_t pieces; /* the whole ones that the row has */
    uint32_t tiles;  /* that a long row lies in, at its first cut; else 0 */
} gpu_cut;

#define GPU_CUT(tile) (((GPU_GLOBAL gpu_cut *)GPU_ADDRESS(GPU_CUTS))[tile])
#define GPU_BAD_OFFSETS_WORD ((GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_BAD_OFFSETS))
