/* ---- Grouping by small keys: the counting sort behind sparse graphs' conversions ----
 *
 * The keys are cut into buckets whose elements fit the second-level cache, and one thread counts
 * and places each bucket. Where the keys stay near their neighbours, as in a mesh, it finds its
 * elements in a few tiles of the source. Otherwise all threads first deal the elements out as
 * records: the key's low 16 bits, and then the element. */
#pragma once

#include "tiles.h"

typedef struct gpuc__grouping {
    /* The caller sets these. */
    gpuc__cpu *cpu;
    const uint32_t *keys;
    uint64_t count, extent; /* both from 1 to 2^31 - 1; each key is below the extent */
    uint32_t *offsets;      /* each column writes them: one more than the extent */
    bool sorted;            /* while set, a column of uint32_t clears it if a group descends */

    int shift; /* from a key to its bucket */
    bool dealt;
    uint64_t buckets, tile, part;
    gpuc__workspace *workspace;
    uint32_t *tile_bounds; /* the lowest and highest bucket of each */
    uint32_t *starts;      /* for each part and bucket, the first of its records; then the ends */
} gpuc__grouping;

/* Elements that have a key each. */
typedef struct gpuc__grouped_column {
    char *out;
    const char *in; /* may be `out` if the elements are dealt */
    size_t size;
    /* With no `in`, each element is the uint32_t number of the run that these offsets put it in. */
    const uint32_t *runs;
    uint64_t run_count;
    char *records; /* room for one each, if the elements are dealt */
} gpuc__grouped_column;

static inline size_t gpuc__record_size(size_t element)
{
    return sizeof(uint16_t) + element;
}

/* Returns the bytes of `tables`, which start on a cache line, that the next call needs. */
GPUC__SHARED uint64_t gpuc__size_grouping(gpuc__grouping *grouping);
/* Reads the keys, and settles whether the elements are dealt. */
GPUC__SHARED void gpuc__plan_grouping(gpuc__grouping *grouping, void *tables);
/* Sorts a column stably by the keys. */
GPUC__SHARED void gpuc__group_column(gpuc__grouping *grouping, const gpuc__grouped_column *column);
