/* ---- Sequences ---- */
#pragma once

#include "../command.h"

/* Give one of three: a start and a step, `values`, or `function`. */
typedef struct gpuc_sequence_options {
    gpuc_scalar start; /* default 0 */
    gpuc_scalar step;  /* default 1 */
    uint64_t batch;    /* each value this many times: 0 0 1 1 2 2 */
    uint64_t period;   /* begin again after this many values: 0 1 2 0 1 2 */
    gpuc_view values;  /* a table, of the destination's type, whose count caps the period */
    const gpuc_function *function; /* a GPUC_MAP with no input, whose index is k */
    gpuc_scalar parameter;
    uint64_t reserved[10];
} gpuc_sequence_options;

/* Element i is f(k), where k = (i / batch) % period, and f(k) is start + step * k, values[k] or
 * function(k). For floats, k, the product and the sum are each rounded. To take a value from a
 * table that turns out empty is a fault. */
GPUC_API gpuc_command gpuc_cmd_sequence(gpuc_view destination,
                                        const gpuc_sequence_options *options);

typedef struct gpuc_random_options {
    uint64_t substream; /* each is independent of the others */
    uint64_t first;     /* element i is the substream's element first + i, modulo 2^64 */
    uint64_t reserved[14];
} gpuc_random_options;

/* Uniform numbers from Philox4x32-10. Block b is its 16 bytes, low ones first, for the key `seed`
 * and the counter (b, substream), low words first. Element j of n bytes is bytes n * j onward of
 * the blocks. A float is from 0 up to but not including 1: the top p bits of that, times 2^-p,
 * where p is 8 for bf16, 11 for f16, 24 for f32 and 53 for f64. */
GPUC_API gpuc_command gpuc_cmd_random(gpuc_view destination, uint64_t seed,
                                      const gpuc_random_options *options);
