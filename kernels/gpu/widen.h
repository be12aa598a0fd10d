/* Reading the source of a reduce or a scan, which may be narrower than its result. */
#pragma once

#include "operator.h"

/* The conversions that have no variant of their own go to the one whose source is a gpu_value, and
 * are told apart here by `type`. */
GPU_FUNCTION gpu_value gpu_load_value(gpu_view source, uint64_t index, uint32_t type)
{
#if GPU_SOURCE_TYPE != GPU_VALUE_TYPE
    return (gpu_value)GPU_ELEMENT(gpu_source, source, index);
#else
    const uint32_t size = GPU_SIZE_OF(type);
    /* One address for all sizes, or a loop would keep each of theirs in registers. */
    const gpu_view element = gpu_make_view(source.start + index * (source.stride * size), 1);
    const uint64_t bits = gpu_load_bits(element, 0, size);
    if (size == GPU_VALUE_SIZE)
        return gpu_from_bits(bits);
    if (GPU_VALUE_IS_FLOAT && GPU_IS_FLOAT(type)) {
        const union {
            uint32_t bits;
            float number;
        } both = {(uint32_t)bits};
        return (gpu_value)both.number;
    }
    const uint64_t sign = GPU_IS_SIGNED(type) ? (uint64_t)1 << (8 * size - 1) : 0;
    return (gpu_value)(int64_t)((bits ^ sign) - sign);
#endif
}
