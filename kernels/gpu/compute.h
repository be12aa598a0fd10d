/* Compute and adjacent_difference, a run to a thread. gpu_value is a float or an unsigned integer
 * that is as wide as the source, and at least 4 bytes. The operator is chosen at run time. */
#include "operator.h"
#include "runs.h"

/* Sets each of `left` to an expression of the numbers `a` and `b`. */
#define GPU_EACH(expression)                                                     \
    GPU_FOR_RUN (i) {                                                            \
        const gpu_value a = gpu_from_bits(left[i]), b = gpu_from_bits(right[i]); \
        left[i] = (expression);                                                  \
    }                                                                            \
    break

/* `sign` is the top bit for signed integers, and 0 for all else. */
#if GPU_VALUE_IS_FLOAT
#define GPU_LESS(a, b) ((a) < (b))
#define GPU_MAGNITUDE(a) (gpu_to_bits(a) & ~GPU_TOP_BIT)
#define GPU_QUOTIENT(a, b) gpu_to_bits((a) / (b))
#else
#define GPU_LESS(a, b) (((a) ^ sign) < ((b) ^ sign))
#define GPU_MAGNITUDE(a) ((a)&sign ? 0 - (a) : (a))
#define GPU_QUOTIENT(a, b) gpu_quotient(a, b, sign)

GPU_FUNCTION gpu_value gpu_quotient(gpu_value a, gpu_value b, gpu_value sign)
{
    const gpu_value quotient = b ? GPU_MAGNITUDE(a) / GPU_MAGNITUDE(b) : 0;
    return (a ^ b) & sign ? 0 - quotient : quotient;
}
#endif

GPU_FUNCTION void gpu_compute(uint64_t *left, const uint64_t *right, gpu_numbers_options options)
{
    const gpu_value_bits sign = GPU_IS_SIGNED(options.source_type) ? GPU_TOP_BIT : 0;
    const uint32_t accepted = (uint32_t)options.accepted;
    switch ((uint32_t)options.op) {
    case GPU_COMPUTE_SUM:
        GPU_EACH(gpu_to_bits(a + b));
    case GPU_COMPUTE_DIFFERENCE:
        GPU_EACH(gpu_to_bits(a - b));
    case GPU_COMPUTE_PRODUCT:
        GPU_EACH(gpu_to_bits(a * b));
    case GPU_COMPUTE_QUOTIENT:
        GPU_EACH(GPU_QUOTIENT(a, b));
    /* Equal floats differ at most in the sign of a zero. A NaN wins from either side. */
    case GPU_COMPUTE_MIN:
        GPU_EACH(a == b ? left[i] | right[i] : GPU_LESS(a, b) || a != a ? left[i] : right[i]);
    case GPU_COMPUTE_MAX:
        GPU_EACH(a == b ? left[i] & right[i] : GPU_LESS(b, a) || a != a ? left[i] : right[i]);
    case GPU_COMPUTE_NEGATE:
        GPU_EACH(gpu_to_bits(-a));
    case GPU_COMPUTE_ABSOLUTE:
        GPU_EACH(GPU_MAGNITUDE(a));
#if GPU_VALUE_IS_FLOAT
    case GPU_COMPUTE_SQUARE_ROOT:
        GPU_EACH(gpu_to_bits(gpu_square_root(a)));
#else
    case GPU_COMPUTE_AND:
        GPU_EACH(a & b);
    case GPU_COMPUTE_OR:
        GPU_EACH(a | b);
    case GPU_COMPUTE_XOR:
        GPU_EACH(a ^ b);
#endif
    default:
        GPU_EACH((accepted & (a == b           ? GPU_SAME
                              : GPU_LESS(a, b) ? GPU_BELOW
                              : GPU_LESS(b, a) ? GPU_ABOVE
                                               : GPU_UNORDERED)) != 0);
    }
}

GPU_KERNEL
{
    GPU_SHARED uint64_t lasts[GPU_THREADS];

    const gpu_numbers_options options = arguments.options.numbers;
    const uint32_t type = (uint32_t)options.source_type, size = GPU_SIZE_OF(type);
    const uint32_t to = (uint32_t)options.destination_type;
    const gpu_view source = GPU_VIEW(GPU_SOURCE), second = GPU_VIEW(GPU_SECOND);
    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, GPU_ELEMENT_COUNT());

    uint64_t left[GPU_ITEMS], right[GPU_ITEMS];
    gpu_load_run(left, source, size, GPU_VALUE_SIZE, first, length);
    if (options.right == GPU_RIGHT_SECOND) {
        gpu_load_run(right, second, size, GPU_VALUE_SIZE, first, length);
    } else if (options.right == GPU_RIGHT_PREVIOUS) {
        /* `second` has each tile's last element, which its block may have written over by now. */
        right[0] = 0;
        if (length && first && GPU_THREAD == 0)
            right[0] = gpu_load_bits(second, GPU_BLOCK - 1, size);
        GPU_UNROLL
        for (uint32_t i = 1; i < GPU_ITEMS; i++)
            right[i] = left[i - 1];
    } else {
        GPU_FOR_RUN (i)
            right[i] = arguments.value[0];
    }
    const uint64_t previous = gpu_previous(lasts, left, right[0]);
    right[0] = options.right == GPU_RIGHT_PREVIOUS ? previous : right[0];
    gpu_widen_run(left, type, GPU_VALUE_SIZE);
    gpu_widen_run(right, type, GPU_VALUE_SIZE);
    gpu_compute(left, right, options);
    gpu_narrow_run(left, to, GPU_VALUE_SIZE);
    gpu_store_run(left, GPU_VIEW(GPU_DESTINATION), GPU_SIZE_OF(to), GPU_VALUE_SIZE, first, length);
}
