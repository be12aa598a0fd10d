/* ---- Reduce and scan ----
 *
 * The results may be numbers of any type. The source has the same type, or a narrower one of which
 * that holds every value: u8 into u64, f16 into f32, but no integer into a float. With GPUC_ARGMIN
 * and GPUC_ARGMAX the source is any numbers, and the results are indices.
 *
 * The result of no elements is the initial value if there is one, and else the operator's: 0, 1 for
 * a product, all bits for GPUC_AND, the type's highest value for min and its lowest for max. */
#pragma once

#include "../command.h"

typedef struct gpuc_reduce_options {
    gpuc_operator op;
    gpuc_scalar initial; /* stands to the left of everything; the arg operators take none */
    /* In place of `op`: a GPUC_MAP of two inputs of its result's type, which may be a struct. It
     * must be associative, and need not commute. It needs `initial`, except in an inclusive scan.
     */
    const gpuc_function *function;
    /* A GPUC_MAP that each element passes through first, with `second` if it has two inputs. It
     * returns the type of the results; for the arg operators, any number. */
    const gpuc_function *map;
    gpuc_view second;
    gpuc_scalar parameter; /* for whichever of the two functions takes one */
    uint64_t reserved[11];
} gpuc_reduce_options;

typedef struct gpuc_scan_options {
    gpuc_operator op;
    uint32_t exclusive; /* non-zero: element i combines the elements before i, and not i itself */
    gpuc_scalar initial;
    const gpuc_function *function, *map; /* the rest are as in gpuc_reduce_options */
    gpuc_view second;
    gpuc_scalar parameter;
    uint64_t reserved[11];
} gpuc_scan_options;

/* Combines `source` into the one element of `result`. */
GPUC_API gpuc_command gpuc_cmd_reduce(gpuc_view result, gpuc_view source,
                                      const gpuc_reduce_options *options);

/* Result i reduces the elements from offsets[i] up to offsets[i + 1], as if they were alone. The
 * offsets are a table, with one element more than `results`; if the device holds a lower count for
 * it, there are fewer results. An offset that is lower than the last, or past the source's count,
 * is a fault, and leaves the results unspecified. */
GPUC_API gpuc_command gpuc_cmd_reduce_segments(gpuc_view results, gpuc_view source,
                                               gpuc_view offsets,
                                               const gpuc_reduce_options *options);

/* Reduces, as if alone, each run of elements with equal keys. Writes each run's first key to
 * `keys_out`, which may be absent, and the number of runs to `count`, as gpuc_cmd_unique would.
 * Views: keys_out is GPUC_SECOND_DESTINATION and keys GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_reduce_by_key(gpuc_view keys_out, gpuc_view results, gpuc_view count,
                                             gpuc_view keys, gpuc_view source,
                                             const gpuc_reduce_options *options);

/* Running totals. */
GPUC_API gpuc_command gpuc_cmd_scan(gpuc_view destination, gpuc_view source,
                                    const gpuc_scan_options *options);

/* A scan that starts again at each of `offsets`, a table with the faults of a segmented reduce's.
 * The first and last may be left out. It is the plain scan over pairs of whether an element starts
 * a segment and its value, the initial value being put to the left of each first element
 * beforehand. An exclusive one is that moved up by a place within each segment. */
GPUC_API gpuc_command gpuc_cmd_scan_segments(gpuc_view destination, gpuc_view source,
                                             gpuc_view offsets, const gpuc_scan_options *options);

/* The same, starting again at each run of equal keys. Views: keys is GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_scan_by_key(gpuc_view destination, gpuc_view keys, gpuc_view source,
                                           const gpuc_scan_options *options);
