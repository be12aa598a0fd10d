/* ---- Transforms ---- */
#pragma once

#include "../command.h"

typedef struct gpuc_transform_options {
    gpuc_view second; /* for a function of two inputs */
    gpuc_scalar parameter;
    uint64_t reserved[23];
} gpuc_transform_options;

/* Applies a GPUC_MAP to each element. The views must have the function's types. */
GPUC_API gpuc_command gpuc_cmd_transform(gpuc_view destination, gpuc_view source,
                                         const gpuc_function *function,
                                         const gpuc_transform_options *options);

typedef struct gpuc_for_each_options {
    gpuc_scalar parameter;
    uint64_t reserved[7];
} gpuc_for_each_options;

/* Calls a GPUC_FOR_EACH for each index of views[0], in any order. The views are in the order
 * of the function's list, and of any lengths; the function must stay inside them. Only the first
 * may take its count from the device. A strided one is copied to scratch, and back if it is `out`.
 */
GPUC_API gpuc_command gpuc_cmd_for_each(const gpuc_view *views, size_t view_count,
                                        const gpuc_function *function,
                                        const gpuc_for_each_options *options);

/* An operator of two inputs takes one of these two as its right-hand side. */
typedef struct gpuc_compute_options {
    gpuc_view second;
    gpuc_scalar value;
    uint64_t reserved[7];
} gpuc_compute_options;

/* A transform by a built-in operator, which needs no compiler. All its numbers have one type, but
 * for the results of a comparison. */
GPUC_API gpuc_command gpuc_cmd_compute(gpuc_view destination, gpuc_view source, gpuc_operator op,
                                       const gpuc_compute_options *options);

typedef struct gpuc_adjacent_difference_options {
    uint64_t reserved[32];
} gpuc_adjacent_difference_options;

/* Each number less the one before it. The first has 0 taken from it. */
GPUC_API gpuc_command gpuc_cmd_adjacent_difference(gpuc_view destination, gpuc_view source,
                                                   const gpuc_adjacent_difference_options *options);
