/* The cuts and the parts of a reduce by key, whose rows are the runs that its marks start. No run
 * is empty, so the path of cuts.h has only the edges, and no offsets have to be made. */
#pragma once

#include "block.h"
#include "marked.h"
#include "parts.h"

/* As gpu_find_cut. */
GPU_FUNCTION gpu_cut gpu_find_run_cut(const gpu_marked *marked, uint32_t tile)
{
    const uint64_t index = (uint64_t)tile * GPU_TILE, runs = gpu_all_marks(marked);
    gpu_cut cut = {runs, marked->count, 0, 0};
    if (index >= marked->count)
        return cut;
    cut.row = gpu_marks_through(marked, index) - 1;
    const uint64_t start = gpu_last_mark(marked, index, cut.row);
    const uint64_t end =
        cut.row + 1 < runs ? gpu_next_mark(marked, index + 1, cut.row + 1) : marked->count;
    cut.edge = index - (index - start) % GPU_TILE;
    cut.pieces = (uint32_t)((end - start) / GPU_TILE);
    if (cut.pieces && cut.edge == start)
        cut.tiles = (uint32_t)((end - 1) / GPU_TILE) - tile + 1;
    return cut;
}

/* The marks among the calling thread's items that end one of the tile's rows. A mark that lies on a
 * cut is left out, since the cut tells of it. */
GPU_FUNCTION uint32_t gpu_own_marks(gpu_address marks, uint64_t count, const gpu_parts *tile)
{
    return gpu_run_marks(marks, gpu_run_start(GPU_BLOCK), tile->rows ? count : 0) &
           ~(uint32_t)(GPU_THREAD == 0);
}

/* As gpu_note_ends, from those marks. The whole block calls it, and passes a barrier. */
GPU_FUNCTION void gpu_note_marks(GPU_LOCAL uint16_t *starts, GPU_LOCAL gpu_block_storage *block,
                                 const gpu_parts *tile, uint32_t marks)
{
    const uint32_t own = (uint32_t)(gpu_run_start(GPU_BLOCK) - tile->edge);
    uint32_t total, row = gpu_block_rank(block, gpu_popcount(marks), &total);
    if (marks && row == 0)
        gpu_note_first_end(starts, own + gpu_popcount(GPU_LOWEST_BIT(marks) - 1));
    GPU_FOR_RUN (i)
        if (marks >> i & 1)
            starts[row++ + 2] = (uint16_t)(own + i);
    if (GPU_THREAD == 0) {
        starts[total + 2] = (uint16_t)tile->edges;
        if (total == 0)
            gpu_note_first_end(starts, tile->edges);
    }
}
