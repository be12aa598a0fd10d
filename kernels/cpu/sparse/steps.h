/* ---- What the steps of the sparse algorithms share ---- */
#pragma once

#include "../kernels.h"
#include "../vector/common.h"

/* Threads race on a vertex's words by design, and the end of a round orders the rest. */
#define gpuc__peek(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define gpuc__poke(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define gpuc__replace(place, seen, value) \
    __atomic_compare_exchange_n(place, seen, value, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)

/* How many vertices before its turn a row is prefetched. */
enum { GPUC__ROWS_AHEAD = 12 };

/* NULL if the operand is absent or empty. */
static inline void *gpuc__operand_data(const gpuc__run *run, int slot)
{
    const gpuc_operand *operand = &run->task->operands[slot];
    return operand->count ? (char *)operand->start.memory + operand->start.offset : NULL;
}

typedef struct gpuc__csr {
    const uint32_t *offsets, *indices;
} gpuc__csr;

static inline const uint32_t *gpuc__ids_in(const gpuc__run *run, int slot)
{
    const gpuc_place start = run->task->operands[slot].start;
    return (const uint32_t *)(const void *)gpuc__bytes_on((const char *)start.memory, start.offset);
}

/* The reversed graph's offsets are NULL if it is absent. */
static inline gpuc__csr gpuc__csr_of(const gpuc__run *run, bool reversed)
{
    gpuc__csr rows = {gpuc__ids_in(run, GPUC_TABLE), gpuc__ids_in(run, GPUC_SECOND)};
    if (reversed) {
        rows.offsets = (const uint32_t *)gpuc__operand_data(run, GPUC_SOURCE);
        rows.indices = gpuc__ids_in(run, GPUC_REVERSE_INDICES);
    }
    return rows;
}

static inline uint32_t gpuc__degree(gpuc__csr rows, uint32_t vertex)
{
    return rows.offsets[vertex + 1] - rows.offsets[vertex];
}

static inline void gpuc__prefetch_row(gpuc__csr rows, uint32_t vertex)
{
    gpuc__prefetch_line(
        gpuc__bytes_on((const char *)rows.indices, rows.offsets[vertex] * (size_t)4));
}

/* Calls `each` on all threads, for `count` things in tiles of `tile`. */
static inline void gpuc__for_range(gpuc__run *run, uint64_t count, uint64_t tile,
                                   gpuc__tile_work *each)
{
    run->count = count;
    run->tile = tile;
    run->streaming = false;
    gpuc__for_tiles(run, each);
}

/* A list that threads append to, each gathering a batch in its workspace first. */
typedef struct gpuc__vertex_list {
    uint32_t *vertices;
    uint64_t count;
} gpuc__vertex_list;

enum { GPUC__VERTEX_BATCH = 4096 };

static inline void gpuc__append_vertices(gpuc__vertex_list *list, const uint32_t *batch,
                                         size_t count)
{
    const uint64_t at = __atomic_fetch_add(&list->count, count, __ATOMIC_RELAXED);
    memcpy(list->vertices + at, batch, count * sizeof *batch);
}

/* Says that the algorithm is done. */
static inline void gpuc__end_steps(uint32_t *state, uint64_t rounds)
{
    state[GPUC_STATE_LEFT] = 0;
    state[GPUC_STATE_ROUNDS] = (uint32_t)gpuc__min(rounds, UINT32_MAX);
}
