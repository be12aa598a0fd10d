/* ---- Reducing many rows of any lengths, each as if alone ----
 *
 * A vector loop takes as many short rows at once as it has lanes, with no branch on their lengths.
 * Longer rows are cut into short pieces, whose totals are the rows of the next level. */
#pragma once

#include "../tiles.h"

enum {
    GPUC__ROW_BATCH = 1024, /* the most rows */
    GPUC__ROW_STRIP = 2048, /* and elements: a power of two */
    GPUC__ROW_SLACK = 16,   /* elements that the loops read and write past the end of an array */
    GPUC__SHORT_ROW = 8,    /* a row is short up to this length, or to that of a vector */
    GPUC__ROW_LEVELS = 4    /* a strip is at most GPUC__SHORT_ROW to this power */
};

typedef struct gpuc__row_level {
    uint32_t starts[GPUC__ROW_BATCH + GPUC__ROW_SLACK], lengths[GPUC__ROW_BATCH + GPUC__ROW_SLACK];
    uint32_t long_rows[GPUC__ROW_STRIP / GPUC__SHORT_ROW];
    char elements[(GPUC__ROW_STRIP / GPUC__SHORT_ROW * 2 + GPUC__ROW_SLACK) * 8];
    char totals[(GPUC__ROW_BATCH + GPUC__ROW_SLACK) * 8];
} gpuc__row_level;

/* Totals the level's rows of `in`. Those of long rows are wrong, and it says if there are any. */
typedef bool gpuc__row_loop(gpuc__row_level *level, char *out, const char *in, size_t rows,
                            gpuc__rule rule);

/* A sum, a min or a max of floats. */
typedef struct gpuc__row_reducer {
    gpuc__row_loop *loop;
    gpuc__rule rule;
    size_t size;
    uint32_t longest; /* of a short row */
} gpuc__row_reducer;

GPUC__SHARED gpuc__row_reducer gpuc__row_reducer_for(const gpuc__run *run, gpuc_operator op,
                                                     gpuc_type type);

/* From the starts and lengths of the first level to its totals. */
GPUC__SHARED void gpuc__reduce_rows(const gpuc__row_reducer *reducer, gpuc__row_level *levels,
                                    const char *in, size_t rows);
