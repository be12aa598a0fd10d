/* The order of a sort, for numbers of the width of gpu_source, which holds their bits. Their family
 * and the direction are a run-time gpu_order, so that one variant serves all types of a width. */
#pragma once

#include "common.h"

/* Unsigned, and at least as wide as a key. */
#if GPU_SOURCE_SIZE == 8
typedef uint64_t gpu_image;
#else
typedef uint32_t gpu_image;
#endif

GPU_FUNCTION gpu_image gpu_integer_image(gpu_order order, gpu_source key)
{
    return (gpu_source)(key ^ (gpu_source)order.flip);
}

/* As a two's complement number, -0 is +0. */
GPU_FUNCTION gpu_image gpu_float_image(gpu_order order, gpu_source key)
{
    const gpu_source sign = (gpu_source)((gpu_image)1 << (8 * GPU_SOURCE_SIZE - 1));
    const gpu_source magnitude = key & (gpu_source)~sign;
    if (magnitude > (gpu_source)order.infinity)
        return (gpu_source) ~(gpu_image)0;
    return gpu_integer_image(order, key & sign ? (gpu_source)(0 - magnitude) : key);
}

/* Images compare as their keys sort. */
GPU_FUNCTION gpu_image gpu_image_of(gpu_order order, gpu_source key)
{
    return order.infinity ? gpu_float_image(order, key) : gpu_integer_image(order, key);
}

/* The same for several keys, with one test of their family. */
GPU_FUNCTION void gpu_images_of(gpu_order order, const gpu_source *keys, gpu_image *images,
                                uint32_t count)
{
    if (order.infinity) {
        GPU_UNROLL
        for (uint32_t i = 0; i < count; i++)
            images[i] = gpu_float_image(order, keys[i]);
    } else {
        GPU_UNROLL
        for (uint32_t i = 0; i < count; i++)
            images[i] = gpu_integer_image(order, keys[i]);
    }
}

/* What a pass of the radix sort goes by. */
GPU_FUNCTION uint32_t gpu_digit(gpu_image image, uint32_t pass)
{
    return GPU_SOURCE_SIZE == 8 ? (uint32_t)(image >> 8 * pass) % GPU_DIGITS
                                : gpu_byte((uint32_t)image, pass);
}
