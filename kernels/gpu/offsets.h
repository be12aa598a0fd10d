/* A table of offsets, whose type is known only at run time. */
#pragma once

#include "runs.h"

/* A negative one comes out above every count. */
GPU_FUNCTION uint64_t gpu_offset(gpu_view offsets, uint32_t type, uint64_t index)
{
    return gpu_extend(gpu_load_bits(offsets, index, GPU_SIZE_OF(type) == 8 ? 8 : 4), type);
}
