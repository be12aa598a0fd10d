/* ---- Compaction ----
 *
 * These take elements of any type, keep their order and their bits, and write a number to `count`,
 * one GPUC_U64. Their destinations are at least as long as the source, and what they do not fill is
 * left alone. Numbers are equal when they are ==, so -0 equals +0 and a NaN equals nothing; structs
 * are when their bytes are. */
#pragma once

#include "../command.h"

/* With neither flags nor a predicate, the source's integers are their own flags. */
typedef struct gpuc_select_options {
    gpuc_view flags;                /* integers of any size; any non-zero one selects */
    const gpuc_function *predicate; /* a GPUC_MAP of one input that returns bool */
    gpuc_scalar parameter;
    uint64_t indices; /* non-zero: write indices, not values */
    uint64_t reserved[13];
} gpuc_select_options;

/* Packs the selected elements into the start of `destination`, and counts them. */
GPUC_API gpuc_command gpuc_cmd_select(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_select_options *options);

/* The same, with the others after them, in order too. */
GPUC_API gpuc_command gpuc_cmd_partition(gpuc_view destination, gpuc_view count, gpuc_view source,
                                         const gpuc_select_options *options);

typedef struct gpuc_unique_options {
    /* A GPUC_MAP that returns bool, of the source's previous element and this one. */
    const gpuc_function *equal;
    gpuc_scalar parameter;
    uint64_t reserved[14];
} gpuc_unique_options;

/* Selects the first element, and each that is not equal to the one before it. */
GPUC_API gpuc_command gpuc_cmd_unique(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_unique_options *options);

/* Unique on the keys, with each kept key's value. Views: the values are GPUC_SECOND and
 * GPUC_SECOND_DESTINATION. */
GPUC_API gpuc_command gpuc_cmd_unique_by_key(gpuc_view keys_out, gpuc_view values_out,
                                             gpuc_view count, gpuc_view keys, gpuc_view values,
                                             const gpuc_unique_options *options);

/* Unique, with the length of each run, as indices are. Views: lengths is GPUC_SECOND_DESTINATION.
 */
GPUC_API gpuc_command gpuc_cmd_run_lengths(gpuc_view destination, gpuc_view lengths,
                                           gpuc_view count, gpuc_view source,
                                           const gpuc_unique_options *options);
