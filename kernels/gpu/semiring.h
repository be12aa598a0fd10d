/* SpMV's arithmetic. Plus-times sums floats. The other three are one variant, which takes the least
 * of keys (floats.h), where 0 stands for a NaN. */
#pragma once

#include "floats.h"
#include "operator.h"

#ifdef GPU_OP_SUM

#define gpu_times(options, a, b) ((a) * (b))
#define gpu_term_as_number(options, term) (term)

#else

GPU_FUNCTION gpu_key gpu_flip(gpu_spmv_options options)
{
    return options.sum == GPU_COMPUTE_MIN ? 0 : ~(gpu_key)0;
}

GPU_FUNCTION gpu_value gpu_times(gpu_spmv_options options, gpu_destination a, gpu_destination b)
{
    const gpu_key flip = gpu_flip(options);
    if (options.sum == GPU_COMPUTE_MAX)
        return a != a || b != b ? 0 : GPU_MAX(gpu_key_of(a, flip), gpu_key_of(b, flip));
    const gpu_destination product =
        options.sum == GPU_COMPUTE_MIN ? a + b : (gpu_destination)(a != 0 && b != 0);
    return product != product ? 0 : gpu_key_of(product, flip);
}

#define gpu_term_as_number(options, term) gpu_number_of(term, gpu_flip(options))

#endif

/* Finishes a row from the total of its products. Alpha is the semiring's one if none was given. */
GPU_FUNCTION void gpu_store_row(gpu_spmv_options options, gpu_view y, uint32_t row, gpu_value total,
                                bool empty)
{
    const gpu_destination sum =
        empty ? gpu_from_word(options.zero) : gpu_term_as_number(options, total);
    total = gpu_times(options, gpu_from_word(options.alpha), sum);
    if (options.has_beta)
        total = gpu_combine(total, gpu_times(options, gpu_from_word(options.beta),
                                             GPU_ELEMENT(gpu_destination, y, row)));
    GPU_ELEMENT(gpu_destination, y, row) = gpu_canonical(gpu_term_as_number(options, total));
}
