/* A table of offsets, whose type is known only at run time. */
#pragma once

#include "common.h"

#define GPU_ANY_OFFSETS 1

#define GPU_OFFSET_SIZE(type) (GPU_SIZE_OF(type) == 8 ? 8u : 4u)

/* From the bits of one of 4 bytes. A negative one comes out above every count. */
#define GPU_SHORT_OFFSET(bits, type) (GPU_IS_SIGNED(type) ? (uint64_t)(int32_t)(bits) : (bits))

GPU_FUNCTION uint64_t gpu_offset(gpu_view offsets, uint32_t type, uint64_t index)
{
    if (GPU_OFFSET_SIZE(type) == 8)
        return GPU_ELEMENT(uint64_t, offsets, index);
    const uint32_t bits = GPU_ELEMENT(uint32_t, offsets, index);
    return GPU_SHORT_OFFSET(bits, type);
}
