/* ---- SpMV's loops over the entries of a matrix ---- */
#pragma once

#include "../tiles.h"

/* Dense arrays, which start at the same entry. */
typedef struct gpuc__terms {
    const uint32_t *indices;
    const char *values; /* NULL if there are none to multiply by */
    const char *x;
    uint32_t columns;
} gpuc__terms;

enum { GPUC__EVEN_ROW = 8 }; /* the longest */

typedef struct gpuc__term_loops {
    /* Writes values[i] * x[indices[i]], and stops with false at an index that is out of range. */
    bool (*gather)(char *out, const gpuc__terms *terms, size_t count);
    /* Sums rows for as long as they are short, valid, and mostly as long as the one before, as in a
     * mesh. Returns how many. `terms` must have GPUC__EVEN_ROW entries for each row. */
    size_t (*sum_even_rows)(char *out, const gpuc__terms *terms, const uint32_t *offsets,
                            size_t rows);
} gpuc__term_loops;

GPUC__SHARED gpuc__term_loops gpuc__term_loops_for(gpuc_type type);
