/* The variant's operator over gpu_value: gpu_combine, gpu_identity, and GPU_ORDERED, which is 1 if
 * the order of the operations shows in the result. */
#pragma once

#include "common.h"

#define GPU_VALUE_IS_FLOAT GPU_IS_FLOAT(GPU_VALUE_TYPE)
#define GPU_TOP_BIT ((uint64_t)1 << (8 * GPU_VALUE_SIZE - 1))
#define GPU_INFINITY_BITS (GPU_VALUE_SIZE == 4 ? 0x7f800000UL : 0x7ff0000000000000UL)

#ifdef GPU_OP_USER
#define GPU_ORDERED 1
#elif defined GPU_OP_SUM || defined GPU_OP_PRODUCT
#define GPU_ORDERED GPU_VALUE_IS_FLOAT
#else
#define GPU_ORDERED 0
#endif

typedef gpu_value gpu_element; /* which gpu_value stops being, if GPU_TAGGED */

GPU_UNPACKER(gpu_unpack_value, gpu_value)

#if !GPU_IS_STRUCT(GPU_VALUE_TYPE)

#if GPU_VALUE_SIZE == 1
typedef uint8_t gpu_value_bits;
#elif GPU_VALUE_SIZE == 2
typedef uint16_t gpu_value_bits;
#elif GPU_VALUE_SIZE == 4
typedef uint32_t gpu_value_bits;
#else
typedef uint64_t gpu_value_bits;
#endif

typedef union gpu_punned {
    gpu_value_bits bits;
    gpu_value value;
} gpu_punned;

GPU_FUNCTION gpu_value gpu_from_bits(uint64_t bits)
{
    const gpu_punned both = {(gpu_value_bits)bits};
    return both.value;
}

GPU_FUNCTION gpu_value_bits gpu_to_bits(gpu_value value)
{
    gpu_punned both;
    both.value = value;
    return both.bits;
}

#endif

#if defined GPU_OP_SUM

GPU_FUNCTION gpu_value gpu_identity(void)
{
    return gpu_from_bits(GPU_VALUE_IS_FLOAT ? GPU_TOP_BIT : 0); /* -0 changes no float */
}

GPU_FUNCTION gpu_value gpu_combine(gpu_value left, gpu_value right)
{
    return left + right;
}

#elif defined GPU_OP_PRODUCT

GPU_FUNCTION gpu_value gpu_identity(void)
{
    return 1;
}

GPU_FUNCTION gpu_value gpu_combine(gpu_value left, gpu_value right)
{
    return left * right;
}

#elif defined GPU_OP_OR || defined GPU_OP_XOR

GPU_FUNCTION gpu_value gpu_identity(void)
{
    return 0;
}

GPU_FUNCTION gpu_value gpu_combine(gpu_value left, gpu_value right)
{
#ifdef GPU_OP_OR
    return left | right;
#else
    return left ^ right;
#endif
}

#elif defined GPU_OP_RUN_LENGTHS || defined GPU_OP_RUN_SUMS

/* The low half counts the runs that start, and the high half sums what follows the last start. */
#define GPU_OF_RUNS 1

GPU_FUNCTION gpu_value gpu_identity(void)
{
    return 0;
}

GPU_FUNCTION gpu_value gpu_combine(gpu_value left, gpu_value right)
{
    return ((uint32_t)right ? (uint32_t)left : left) + right;
}

#elif !defined GPU_OP_USER

GPU_FUNCTION gpu_value gpu_identity(void)
{
    const uint64_t highest = GPU_VALUE_IS_FLOAT              ? GPU_INFINITY_BITS
                             : GPU_IS_SIGNED(GPU_VALUE_TYPE) ? GPU_TOP_BIT - 1
                                                             : ~(uint64_t)0;
#ifndef GPU_OP_MAX
    return gpu_from_bits(highest);
#else
    return gpu_from_bits(GPU_VALUE_IS_FLOAT ? highest | GPU_TOP_BIT : ~highest);
#endif
}

GPU_FUNCTION gpu_value gpu_combine(gpu_value left, gpu_value right)
{
#ifndef GPU_OP_MAX
    const bool left_wins = left < right;
    const gpu_value_bits tie = gpu_to_bits(left) | gpu_to_bits(right);
#else
    const bool left_wins = left > right;
    const gpu_value_bits tie = gpu_to_bits(left) & gpu_to_bits(right);
#endif
    /* Equal floats differ at most in the sign of a zero. A NaN wins from either side. */
    if (GPU_VALUE_IS_FLOAT && left == right)
        return gpu_from_bits(tie);
    /* NOLINTNEXTLINE(misc-redundant-expression): it is redundant for integers alone. */
    return left_wins || (GPU_VALUE_IS_FLOAT && left != left) ? left : right;
}

#endif

#if defined GPU_OP_USER || defined GPU_OP_ARG || defined GPU_MODE_SEGMENTED
#define GPU_TAGGED 1
#include "tagged.h"
#else
#define GPU_TAGGED 0
#endif

/* The prefixes at the two ends of a stretch of elements. */
typedef struct gpu_bounds {
    gpu_value before, after;
} gpu_bounds;

/* Combines `count` values, a power of two, pairwise and in place. Afterwards values[m - 1] holds
 * the b values that end with it, b being the lowest set bit of m; the last holds them all. */
GPU_FUNCTION gpu_value gpu_thread_sweep_up(gpu_value *values, uint32_t count)
{
    GPU_UNROLL
    for (uint32_t m = 2; m <= count; m += 2) {
        GPU_UNROLL
        for (uint32_t level = 0; level < 6; level++)
            if (m % (2u << level) == 0)
                values[m - 1] = gpu_combine(values[m - 1 - (1u << level)], values[m - 1]);
    }
    return values[count - 1];
}

/* Turns the items, as gpu_thread_sweep_up left them, into their inclusive prefixes. */
GPU_FUNCTION void gpu_thread_sweep_down(gpu_value *items, gpu_bounds thread)
{
    GPU_UNROLL
    for (uint32_t m = 1; m < GPU_ITEMS; m++) {
        const uint32_t start = m - GPU_LOWEST_BIT(m);
        items[m - 1] = gpu_combine(start ? items[start - 1] : thread.before, items[m - 1]);
    }
    items[GPU_ITEMS - 1] = thread.after;
}
