/* The variant's floats as unsigned keys of the same order, with -0 below +0, for integer minima and
 * atomics. With a `flip` of all bits the order is reversed. No number has the key 0. */
#pragma once

#include "common.h"

#if GPU_DESTINATION_SIZE == 4
typedef uint32_t gpu_key;
#define gpu_bits_of gpu_f32_bits
#define gpu_from_word(bits) gpu_as_f32((uint32_t)(bits))
#else
typedef uint64_t gpu_key;
#define gpu_bits_of gpu_f64_bits
#define gpu_from_word gpu_as_f64
#endif

#define GPU_SIGN ((gpu_key)1 << (8 * GPU_DESTINATION_SIZE - 1))

GPU_FUNCTION gpu_key gpu_key_of(gpu_destination number, gpu_key flip)
{
    const gpu_key bits = gpu_bits_of(number);
    return bits ^ (bits & GPU_SIGN ? ~(gpu_key)0 : GPU_SIGN) ^ flip;
}

GPU_FUNCTION gpu_destination gpu_number_of(gpu_key key, gpu_key flip)
{
    key ^= flip;
    return gpu_from_word(key ^ (key & GPU_SIGN ? GPU_SIGN : ~(gpu_key)0));
}
