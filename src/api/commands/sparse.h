/* ---- Sparse matrices ---- */
#pragma once

#include "../command.h"

/* Each has the number of the operator that is its sum, whose result of no elements is its zero. Min
 * and max are those of a reduce. Or-and takes any element but a zero as true, and gives 0 or 1. */
typedef enum gpuc_semiring {
    GPUC_PLUS_TIMES = GPUC_SUM,
    GPUC_MIN_PLUS = GPUC_MIN,
    GPUC_MAX_MIN = GPUC_MAX,
    GPUC_OR_AND = GPUC_OR
} gpuc_semiring;

typedef struct gpuc_spmv_options {
    gpuc_view values; /* one for each index; all 1 if absent */
    gpuc_semiring semiring;
    uint32_t reserved_flags;
    gpuc_scalar alpha; /* the semiring's one if unset */
    gpuc_scalar beta;  /* if unset, or the semiring's zero, y is not read */
    uint64_t reserved[14];
} gpuc_spmv_options;

/* y = alpha * (A * x) + beta * y, in the semiring's operators, for a CSR matrix of any shape. Row i
 * is the products values[e] * x[indices[e]] from offsets[i] up to offsets[i + 1], each rounded, and
 * reduced as if alone. The numbers are all f32 or all f64. Offsets and indices are GPUC_U32 or
 * GPUC_I32, and there is one offset more than y has elements. Every count is below 2^31, and is
 * held on the host. y may overlap nothing.
 *
 * An offset that is lower than the last or past the count of `indices`, or a row's index that is
 * not in x, is a fault, and leaves y unspecified.
 *
 * Views: x is GPUC_SOURCE, indices GPUC_SECOND, offsets GPUC_TABLE and values GPUC_THIRD. The
 * semiring is `op`, alpha `value` and beta `step`. */
GPUC_API gpuc_command gpuc_cmd_spmv(gpuc_view y, gpuc_view offsets, gpuc_view indices, gpuc_view x,
                                    const gpuc_spmv_options *options);
