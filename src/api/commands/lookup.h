/* ---- Gather, scatter, histogram and bounds ---- */
#pragma once

#include "../command.h"

typedef struct gpuc_gather_options {
    uint64_t reserved[16];
} gpuc_gather_options;

/* destination[i] = source[indices[i]], for elements of any type. After a fault that element is as
 * it was, and the others are right. Views: source is GPUC_TABLE and indices GPUC_SECOND. */
GPUC_API gpuc_command gpuc_cmd_gather(gpuc_view destination, gpuc_view source, gpuc_view indices,
                                      const gpuc_gather_options *options);

typedef struct gpuc_scatter_options {
    /* Non-zero promises that no index repeats, which spares a GPU its scratch and two passes. If
     * one does, that element is unspecified. */
    uint64_t distinct;
    uint64_t reserved[15];
} gpuc_scatter_options;

/* destination[indices[i]] = source[i]; where an index repeats, the highest i wins. The destination
 * is the table. An element with a faulty index is dropped, and the others are written. */
GPUC_API gpuc_command gpuc_cmd_scatter(gpuc_view destination, gpuc_view source, gpuc_view indices,
                                       const gpuc_scatter_options *options);

/* Give both ends, or the edges. */
typedef struct gpuc_histogram_options {
    /* Even bins from `lower` up to but not including `upper`. For integers both are whole, of 64
     * bits and of the source's signedness, and x is in bin (x - lower) * bins / (upper - lower),
     * computed exactly and rounded down. For floats it is (x - lower) * scale, each step in the
     * source's type, rounded down, and at most the last; scale is bins / (upper - lower), rounded
     * from f64. */
    gpuc_scalar lower, upper;
    /* A table of the source's type, ascending, with no NaN, and with one element more than there
     * are bins, held on the host. Bin b is from edges[b] up to but not including edges[b + 1]. */
    gpuc_view edges;
    uint64_t reserved[6];
} gpuc_histogram_options;

/* Sets each of `bins`, from 1 to 2^31 integers of 32 or 64 bits, to how many numbers fall in it.
 * Those that fall in none, and NaNs, are not counted. */
GPUC_API gpuc_command gpuc_cmd_histogram(gpuc_view bins, gpuc_view source,
                                         const gpuc_histogram_options *options);

typedef struct gpuc_bound_options {
    uint64_t descending; /* how `sorted` is sorted */
    uint64_t reserved[15];
} gpuc_bound_options;

/* For each of `queries`, how many numbers of the table `sorted` come before it in the order of a
 * sort; the upper bound counts its ties too. If the table is not sorted, some index from 0 to its
 * count. Views: queries is GPUC_SOURCE. */
GPUC_API gpuc_command gpuc_cmd_lower_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                           const gpuc_bound_options *options);
GPUC_API gpuc_command gpuc_cmd_upper_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                           const gpuc_bound_options *options);
