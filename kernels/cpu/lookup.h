/* ---- What gather, scatter, histogram and bounds share ---- */
#pragma once

#include "kernels.h"
#include "vector/common.h"

enum {
    /* How many elements ahead a loop prefetches from a table, and the least table that gains. */
    GPUC__LOOKAHEAD = 48,
    GPUC__DISTANT_BYTES = 1 << 20,
    GPUC__SEARCH_BATCH = 256
};

/* Indices keep their 32 or 64 bits, and are read as unsigned. */
GPUC__FOLDED uint64_t gpuc__index_at(const char *indices, size_t index_size, size_t i)
{
    return index_size == 4 ? ((const uint32_t *)(const void *)indices)[i]
                           : ((const uint64_t *)(const void *)indices)[i];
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

/* For up to GPUC__SEARCH_BATCH elements of the source, how many of the table come before each, in
 * the task's direction; with `upper`, or tie with it. */
GPUC__SHARED void gpuc__search(const gpuc__run *run, uint64_t *places, uint64_t first, size_t count,
                               bool upper);
