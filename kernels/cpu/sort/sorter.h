/* ---- What the parts of a sort share ----
 *
 * A range that fits a thread's desk is a leaf, and is sorted there. A longer one is split stably
 * into buckets, on a scale that a sample suggests, from the source into the scratch and from then
 * on between the scratch and the destination. All threads split a long range together, and then
 * each takes buckets of its own. A range that is sorted already is only copied, and one of few
 * distinct keys is only counted. With AVX-512, a range that fits the cache is halved instead. */
#pragma once

#include "words.h"

enum {
    GPUC__SORT_STRIP = 512,    /* the keys that are ranked at a time outside a leaf */
    GPUC__MOST_TALLIED = 1200, /* the distinct keys of a census */
    GPUC__MOST_SHARED_RANGES = 256
};

/* How the keys of a sort or a merge compare. */
typedef struct gpuc__order {
    const gpuc__word_loops *loops;
    gpuc__ranking ranking;
    size_t size; /* of a key */
} gpuc__order;

/* Elements a step of bytes apart. */
typedef struct gpuc__column {
    char *start;
    size_t step;
} gpuc__column;

/* A place for all the elements. In an argsort, absent values are the elements' own indices, and
 * absent keys are looked up in the source by the values. */
typedef struct gpuc__side {
    gpuc__column keys, values;
} gpuc__side;

typedef struct gpuc__range {
    uint64_t first, count;
    const gpuc__side *side; /* where its elements are now */
    uint32_t depth;         /* how many splits made it */
    uint32_t threads;       /* of a half, those that are to sort it; else 0 */
} gpuc__range;

typedef struct gpuc__sorter {
    const gpuc__run *run;
    gpuc__order order;
    size_t value_size; /* 0 for none */
    size_t leaf;       /* the most elements in one */
    gpuc__side source, scratch, destination;
    uint64_t *table; /* the counts of a split that threads share */
    uint64_t table_size;
    /* Ranges longer than `long_range` wait here until all threads can turn to them. */
    uint64_t long_range;
    uint32_t waiting_count;
    gpuc__range *waiting;
} gpuc__sorter;

/* One pass over a range, in parts that threads share. It is the first member of a pass's job. */
typedef struct gpuc__pass gpuc__pass;
typedef void gpuc__part_work(gpuc__pass *pass, gpuc__desk *desk, uint64_t part);
struct gpuc__pass {
    gpuc__team team;
    gpuc__sorter *sorter;
    gpuc__desk *desk; /* of the thread that leads */
    gpuc__range range;
    uint64_t parts; /* of the range */
    bool shared;    /* else the thread that leads does it all */
    gpuc__part_work *each;
};

/* ---- columns.c */

GPUC__SHARED gpuc__order gpuc__order_of(const gpuc__run *run);

/* An absent operand gives an absent column. */
GPUC__SHARED gpuc__column gpuc__column_of(const gpuc_operand *operand);

static inline char *gpuc__cell(gpuc__column column, uint64_t index)
{
    return column.start + index * column.step;
}

/* Whether keys can be read where they are, as words that the ranking's flip turns into ranks. */
static inline bool gpuc__keys_are_words(const gpuc__order *order, gpuc__column keys)
{
    return order->size >= 4 && keys.step == order->size && !order->ranking.infinity;
}

/* Whether sorted keys can go straight into the destination, with no gpuc__emit. */
static inline bool gpuc__writes_directly(const gpuc__sorter *sorter)
{
    return sorter->destination.keys.step == sorter->order.size && !sorter->run->streaming;
}

static inline void gpuc__copy_cell(char *out, const char *in, size_t size)
{
    if (size == 4)
        memmove(out, in, 4);
    else if (size == 8)
        memmove(out, in, 8);
    else
        memmove(out, in, size);
}

/* Ranks keys into `words`, which has slack. Returns whether the ranks keep all their bits. */
GPUC__SHARED bool gpuc__rank_keys(const gpuc__order *order, char *words, gpuc__column keys,
                                  uint64_t first, size_t count);
/* Turns ranks into dense keys, in place. */
GPUC__SHARED void gpuc__unrank_keys(const gpuc__order *order, char *words, size_t count);
/* A side's keys from `first`: where they are, or if they must be looked up, in `buffer`. */
GPUC__SHARED gpuc__column gpuc__keys_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                        uint64_t first, size_t count, char *buffer);
GPUC__SHARED gpuc__column gpuc__values_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                          uint64_t first, size_t count, char *buffer);
GPUC__SHARED bool gpuc__rank_side(const gpuc__sorter *sorter, char *words, const gpuc__side *side,
                                  uint64_t first, size_t count);
/* Element i of `out` becomes the one of `in` that the low 16 bits of places[i] name. */
GPUC__SHARED void gpuc__permute(gpuc__column out, gpuc__column in, size_t size,
                                const uint64_t *places, size_t count);
/* Writes the indices from `first`. */
GPUC__SHARED void gpuc__number_cells(gpuc__column out, size_t size, uint64_t first, size_t count);

/* ---- leaf.c */

/* Sorts each of the desk's segments, which are counted from `first`, into the destination. */
GPUC__SHARED void gpuc__sort_leaf(const gpuc__sorter *sorter, gpuc__desk *desk,
                                  const gpuc__side *side, uint64_t first, size_t segments);

/* ---- passes.c */

/* Calls `each` for `parts` parts, in any order. */
GPUC__SHARED void gpuc__run_pass(gpuc__pass *pass, uint64_t parts, gpuc__part_work *each);
/* The pass over a range, with as many parts as suit it. */
GPUC__SHARED gpuc__pass gpuc__pass_over(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                                        bool shared);
/* Where one of the range's parts starts, and the one before it ends. */
GPUC__SHARED uint64_t gpuc__part_start(const gpuc__pass *pass, uint64_t part);
/* Says whether the range is sorted. Given `bounds`, it reads all of it, and finds them. */
GPUC__SHARED bool gpuc__survey_range(const gpuc__pass *pass, gpuc__bounds *bounds);
GPUC__SHARED void gpuc__copy_range(const gpuc__pass *pass, const gpuc__side *to);

/* For the moment in which a part adds its findings to the others'. */
static inline void gpuc__lock_findings(bool *locked)
{
    for (uint32_t turns = 0; __atomic_exchange_n(locked, true, __ATOMIC_ACQUIRE);)
        gpuc__spin(&turns);
}

/* ---- samples.c */

/* Leaves the sorted ranks of some keys in the desk's words, and returns how many. The next three
 * read them there. */
GPUC__SHARED size_t gpuc__sample_range(const gpuc__pass *pass);
GPUC__SHARED bool gpuc__calls_for_census(const gpuc__pass *pass, size_t samples);
/* The pivot for the most even halves. Keys that equal it go to the lower. */
GPUC__SHARED int64_t gpuc__middle_sample(const gpuc__pass *pass, size_t samples);
/* The scale that spreads them best, over 2^bits buckets, or if it is logarithmic 2^uneven_bits. */
GPUC__SHARED gpuc__scale gpuc__sampled_scale(const gpuc__pass *pass, size_t samples, int bits,
                                             int uneven_bits);

/* ---- census.c */

/* Sorts keys that have no values by counting each, or returns false if too many differ. */
GPUC__SHARED bool gpuc__sort_by_census(const gpuc__pass *pass);

/* ---- halves.c */

/* Moves the range to the other side, with the ranks above `pivot` last, and sorts both halves. If a
 * split would do better, it returns false, and the range is as it was. */
GPUC__SHARED bool gpuc__sort_by_halves(const gpuc__pass *pass, const gpuc__side *to, int64_t pivot);

/* ---- split.c */

/* Sorts a range into the destination on this thread, or if it is long, leaves it waiting. */
GPUC__SHARED void gpuc__sort_range(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range);
/* Sorts the waiting ranges, with every thread. */
GPUC__SHARED void gpuc__sort_waiting(gpuc__sorter *sorter, gpuc__desk *desk);
