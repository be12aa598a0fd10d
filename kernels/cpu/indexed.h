/* ---- What gather and scatter share ---- */
#pragma once

#include "kernels.h"
#include "vector/common.h"

enum {
    GPUC__LOOKAHEAD = 128, /* how many elements ahead a loop prefetches from a table */
    GPUC__INDEXED_COST = 4 /* beside a copy, so its tiles are that much shorter */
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

/* For how many of `count` indices to prefetch: if the first few lie far apart, for those with
 * GPUC__LOOKAHEAD more after them. */
GPUC__SHARED size_t gpuc__worth_prefetching(const char *indices, size_t index_size, size_t count,
                                            size_t step);

GPUC__FOLDED void gpuc__prefetch_indexed(const char *table, size_t step, const char *indices,
                                         size_t index_size, size_t i)
{
    __builtin_prefetch(
        gpuc__bytes_on(table, gpuc__index_at(indices, index_size, i + GPUC__LOOKAHEAD) * step));
}

typedef struct gpuc__moves {
    char *out;
    const char *in, *indices;
    uint64_t low, width; /* of the indices that are in range; a gather's start at 0 */
} gpuc__moves;

/* Gathers dense elements from a dense table, or `scatters` them into it, and returns how many it
 * has done: none unless they have 4 or 8 bytes, and none past an index that is out of range. */
GPUC__SHARED size_t gpuc__move_indexed(const gpuc__moves *moves, size_t size, size_t index_size,
                                       size_t count, size_t prefetched, bool scatters);
