/* Convert, a run to a thread. gpu_value is what the source is first widened to, with no loss: a
 * float, a double, or 64 bits of an integer. */
#include "operator.h"
#include "runs.h"

#if GPU_VALUE_IS_FLOAT

GPU_FUNCTION uint64_t gpu_to_integer(uint64_t bits, uint32_t from, int64_t lowest, uint64_t highest)
{
    const gpu_value number = gpu_from_bits(bits);
    if (number != number)
        return 0;
    /* `highest` is exact, or else rounds up to the first number that does not fit. */
    if (number >= (gpu_value)highest)
        return highest;
    if (number <= (gpu_value)lowest)
        return (uint64_t)lowest;
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

#define GPU_TO_REAL(type, bits, from) ((type)gpu_from_bits(bits))

/* A float that is rounded to odd can be rounded again, to a half, as if for the first time. */
GPU_FUNCTION uint32_t gpu_round_to_odd(uint64_t bits, uint32_t from)
{
    const gpu_value number = gpu_from_bits(bits);
    const float nearest = (float)number;
    if (nearest == number || number != number)
        return gpu_f32_bits(nearest);
    return (gpu_f32_bits(nearest) - (uint32_t)(number < 0 ? nearest < number : nearest > number)) |
           1;
}

#else

GPU_FUNCTION bool gpu_is_negative(uint64_t bits, uint32_t from)
{
    return GPU_IS_SIGNED(from) && (int64_t)bits < 0;
}

GPU_FUNCTION uint64_t gpu_to_integer(uint64_t bits, uint32_t from, int64_t lowest, uint64_t highest)
{
    return gpu_is_negative(bits, from) ? (uint64_t)GPU_MAX((int64_t)bits, lowest)
                                       : GPU_MIN(bits, highest);
}

#define GPU_TO_REAL(type, bits, from) \
    (gpu_is_negative(bits, from) ? -(type)(0 - (bits)) : (type)(bits))

GPU_FUNCTION uint32_t gpu_round_to_odd(uint64_t bits, uint32_t from)
{
    const bool negative = gpu_is_negative(bits, from);
    const uint64_t magnitude = negative ? 0 - bits : bits;
    const uint64_t lost = ((uint64_t)1 << (40 - gpu_leading_zeros(magnitude | 1 << 23))) - 1;
    const float odd = (float)((magnitude | ((magnitude & lost) + lost)) & ~lost);
    return gpu_f32_bits(negative ? -odd : odd);
}

#endif

GPU_KERNEL
{
    const gpu_numbers_options options = arguments.options.numbers;
    const uint32_t from = (uint32_t)options.source_type, to = (uint32_t)options.destination_type;
    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, GPU_ELEMENT_COUNT());

    uint64_t bits[GPU_ITEMS];
    gpu_load_run(bits, GPU_VIEW(GPU_SOURCE), GPU_SIZE_OF(from), GPU_VALUE_SIZE, first, length);
    gpu_widen_run(bits, from, GPU_VALUE_SIZE);
    if (GPU_IS_HALF(to)) {
        GPU_FOR_RUN (i)
            bits[i] = gpu_round_to_odd(bits[i], from);
    } else if (to == GPU_F32) {
        GPU_FOR_RUN (i)
            bits[i] = gpu_f32_bits(GPU_TO_REAL(float, bits[i], from));
    } else if (to == GPU_F64) {
#if GPU_HAS_DOUBLE
        GPU_FOR_RUN (i)
            bits[i] = gpu_f64_bits(GPU_TO_REAL(double, bits[i], from));
        gpu_narrow_run(bits, to, 8);
#endif
    } else if (GPU_VALUE_IS_FLOAT || options.saturate) {
        const uint64_t highest = ~(uint64_t)0 >> (64 - 8 * GPU_SIZE_OF(to) + GPU_IS_SIGNED(to));
        GPU_FOR_RUN (i)
            bits[i] =
                gpu_to_integer(bits[i], from, GPU_IS_SIGNED(to) ? (int64_t)~highest : 0, highest);
    }
    gpu_narrow_run(bits, to, 4);
    gpu_store_run(bits, GPU_VIEW(GPU_DESTINATION), GPU_SIZE_OF(to), 8, first, length);
}
