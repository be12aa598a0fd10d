/* ---- Sort and merge ----
 *
 * Keys are numbers of any type, and keep their bits; values are of any type. All are stable. -0 and
 * +0 tie, and so do all NaNs, which go last in either direction. */
#pragma once

#include "../command.h"

typedef struct gpuc_sort_options {
    uint64_t descending;
    /* A table that cuts the source into segments, which are sorted apart. The first and last may be
     * left out. One that is lower than the last, or past the source's count, is a fault, and leaves
     * the destinations unspecified. */
    gpuc_view offsets;
    uint64_t reserved[23];
} gpuc_sort_options;

GPUC_API gpuc_command gpuc_cmd_sort(gpuc_view destination, gpuc_view source,
                                    const gpuc_sort_options *options);

/* Views: the values are GPUC_SECOND and GPUC_SECOND_DESTINATION. */
GPUC_API gpuc_command gpuc_cmd_sort_pairs(gpuc_view keys_out, gpuc_view values_out, gpuc_view keys,
                                          gpuc_view values, const gpuc_sort_options *options);

/* Writes the index that each sorted key has in `keys`. It is a sort with the field `indices`. */
GPUC_API gpuc_command gpuc_cmd_argsort(gpuc_view indices, gpuc_view keys,
                                       const gpuc_sort_options *options);

typedef struct gpuc_merge_options {
    uint64_t descending;
    /* All three or none. The values are as many as their keys, and follow their counts. */
    gpuc_view values_out, first_values, second_values;
    uint64_t reserved[7];
} gpuc_merge_options;

/* Merges two sorted views, with the first's elements before their ties. Either may take its count
 * from the device. The destination has the sum of their own counts, and overlaps neither. If they
 * are not sorted, it is unspecified. Views: second is GPUC_TABLE, and the values are
 * GPUC_SECOND_DESTINATION, GPUC_SECOND and GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_merge(gpuc_view destination, gpuc_view first, gpuc_view second,
                                     const gpuc_merge_options *options);
