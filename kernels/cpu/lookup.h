/* ---- What gather, scatter, histogram and bounds share ---- */
#pragma once

#include "kernels.h"
#include "sort/words.h"
#include "vector/common.h"

enum {
    GPUC__LOOKAHEAD = 48,   /* how many elements ahead a loop prefetches from a table */
    GPUC__INDEXED_COST = 4, /* beside a copy, so its tiles are that much shorter */
    GPUC__SEARCH_BATCH = 256
};

/* Indices keep their 32 or 64 bits, and are read as unsigned. */
GPUC__FOLDED uint64_t gpuc__index_at(const char *indices, size_t index_size, size_t i)
{
    return index_size == 4 ? ((const uint32_t *)(const void *)indices)[i]
                           : ((const uint64_t *)(const void *)indices)[i];
}

/* How far apart the indices are, if all are surely within the `width` from `low`; else UINT64_MAX.
 * Vectors find that out for much less than a check of each would cost. */
static inline uint64_t gpuc__safe_spread(const gpuc__run *run, const char *indices, size_t count,
                                         uint64_t low, uint64_t width)
{
    const size_t index_size = GPUC_TYPE_SIZE(run->task->operands[GPUC_SECOND].type);
    const gpuc__bounds bounds =
        gpuc__word_loops_for(run->cpu->width, index_size)->bounds(indices, count);
    const bool safe = bounds.lowest >= 0 && (uint64_t)bounds.lowest >= low &&
                      (uint64_t)bounds.highest - low < width;
    return safe ? gpuc__spread(bounds) : UINT64_MAX;
}

/* What an index so read must be below, which no negative one is. */
static inline uint64_t gpuc__index_limit(const gpuc__run *run)
{
    const bool narrow = run->task->operands[GPUC_SECOND].type == GPUC_I32;
    return gpuc__min(run->table_count, narrow ? UINT64_C(1) << 31 : UINT64_MAX);
}

/* `index` may be out of range, since a prefetch touches nothing. */
GPUC__FOLDED const void *gpuc__unchecked(const char *table, uint64_t index, size_t step)
{
    return (const void *)((uintptr_t)table + index * step); // NOLINT(performance-no-int-to-ptr)
}

/* For how many of `count` indices to prefetch: those with GPUC__LOOKAHEAD more after them. */
static inline size_t gpuc__worth_prefetching(size_t count, uint64_t length, size_t step)
{
    return length * step < GPUC__DISTANT_BYTES ? 0 : count - gpuc__min(count, GPUC__LOOKAHEAD);
}

GPUC__FOLDED void gpuc__prefetch_indexed(const char *table, size_t step, const char *indices,
                                         size_t index_size, size_t i)
{
    __builtin_prefetch(
        gpuc__unchecked(table, gpuc__index_at(indices, index_size, i + GPUC__LOOKAHEAD), step));
}

/* Gathers dense elements of 4 or 8 bytes from a dense table, or `scatters` them into it, by indices
 * that are safe and lie `spread` apart. */
GPUC__SHARED void gpuc__move_indexed(char *out, const char *in, size_t size, const char *indices,
                                     size_t index_size, size_t count, uint64_t spread,
                                     bool scatters);

/* For up to GPUC__SEARCH_BATCH elements of the source, how many of the table come before each, in
 * the task's direction; with `upper`, or tie with it. */
GPUC__SHARED void gpuc__search_table(const gpuc__run *run, uint64_t *places, uint64_t first,
                                     size_t count, bool upper);
