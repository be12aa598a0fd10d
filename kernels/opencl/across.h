/* Prefixes across tiles. OpenCL does not promise that one work-group runs while another waits, so
 * earlier launches have left the prefix at the end of each tile in `state`. */
#pragma once

#include "block.h"

typedef uint8_t gpu_across_storage; /* unused */

GPU_FUNCTION uint32_t gpu_take_tile(GPU_LOCAL gpu_across_storage *storage, gpu_address state)
{
    return GPU_BLOCK;
}

#define gpu_across_look(storage, state, tile, total, in_place) (void)0
#define gpu_across gpu_across_ends

GPU_FUNCTION gpu_bounds gpu_across_ends(GPU_LOCAL gpu_across_storage *storage, gpu_address state,
                                        uint32_t tile, gpu_value total, gpu_value initial)
{
    GPU_GLOBAL const gpu_value *ends = (GPU_GLOBAL const gpu_value *)state;
    const gpu_bounds bounds = {tile > 0 ? ends[tile - 1] : initial,
                               tile > 0 ? ends[tile] : gpu_combine(initial, total)};
    return bounds;
}
