/* ---- Shortest and widest paths: the methods that use one thread ---- */
#include "relax.h"

typedef struct gpuc__heap {
    const gpuc__paths *paths;
    uint32_t *vertices, *places; /* a vertex that is not in it has the place UINT32_MAX */
    uint32_t count;
} gpuc__heap;

static void gpuc__heap_put(gpuc__heap *heap, size_t place, uint32_t vertex)
{
    heap->vertices[place] = vertex;
    heap->places[vertex] = (uint32_t)place;
}

/* Puts a vertex in an empty place, or as far above it as it belongs. */
GPUC__ONCE static void gpuc__heap_raise(gpuc__heap *heap, size_t place, uint32_t vertex)
{
    const uint64_t key = gpuc__key_of(heap->paths, vertex);
    for (; place && key < gpuc__key_of(heap->paths, heap->vertices[(place - 1) / 2]);
         place = (place - 1) / 2)
        gpuc__heap_put(heap, place, heap->vertices[(place - 1) / 2]);
    gpuc__heap_put(heap, place, vertex);
}

/* The empty place sinks to the bottom, where the last vertex most likely belongs. */
static uint32_t gpuc__heap_take(gpuc__heap *heap)
{
    const uint32_t *vertices = heap->vertices, best = vertices[0], last = vertices[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; child = 2 * place + 1) {
        child += gpuc__key_of(heap->paths, vertices[child + 1]) <
                     gpuc__key_of(heap->paths, vertices[child]) &&
                 child + 1 < heap->count;
        gpuc__heap_put(heap, place, vertices[child]);
        place = child;
    }
    gpuc__heap_raise(heap, place, last);
    heap->places[best] = UINT32_MAX;
    return best;
}

GPUC__SHARED void gpuc__relax_in_order(const gpuc__paths *paths, uint32_t *pending, uint32_t count,
                                       uint32_t *places, uint64_t vertices)
{
    const gpuc__csr rows = paths->rows;
    const size_t size = paths->size;
    gpuc__heap heap = {paths, pending, places, count};
    memset(places, 0xff, vertices * sizeof *places);
    for (uint32_t i = 0; i < count; i++)
        gpuc__heap_raise(&heap, i, pending[i]);
    while (heap.count) {
        const uint32_t from = gpuc__heap_take(&heap);
        const uint64_t own = gpuc__path_value(paths->values, from, size);
        for (uint32_t edge = rows.offsets[from]; edge < rows.offsets[from + 1]; edge++) {
            const uint32_t to = rows.indices[edge];
            const uint64_t offer =
                gpuc__offer(own, paths->weights + edge * paths->weight_step, size, paths->widest);
            if (gpuc__path_key(offer, size, paths->widest) >= gpuc__key_of(paths, to))
                continue;
            gpuc__set_path_value(paths->values, to, offer, size);
            gpuc__heap_raise(&heap, places[to] == UINT32_MAX ? heap.count++ : places[to], to);
        }
    }
}

static double gpuc__as_double(uint64_t bits, size_t size)
{
    const gpuc__number number = {bits};
    return size == 4 ? (double)number.f32 : number.f64;
}

GPUC__SHARED void gpuc__relax_in_rounds(const gpuc__run *run, const gpuc__paths *paths,
                                        uint32_t *state)
{
    const gpuc__csr rows = paths->rows;
    const size_t size = paths->size, vertices = run->count;
    uint32_t *last_edges = (uint32_t *)gpuc__operand_data(run, GPUC_SECOND_DESTINATION);
    /* GPUC_STATE_LEFT counts the frontier, which is in one of two lists by turns. */
    uint32_t *lists = state + GPUC_STATE_HEADER, *lowered_in = lists + 2 * vertices;
    uint64_t *began_with = (uint64_t *)run->scratch;
    if (!run->task->step) {
        lists[0] = (uint32_t)run->task->value[0];
        memset(lowered_in, 0, vertices * sizeof *lowered_in);
    }
    while (state[GPUC_STATE_LEFT] && state[GPUC_STATE_VISITS] < vertices) {
        const uint32_t count = state[GPUC_STATE_LEFT], round = ++state[GPUC_STATE_ROUNDS];
        const uint32_t *frontier = lists + (round + 1) % 2 * vertices;
        uint32_t *next = lists + round % 2 * vertices, lowered = 0;
        for (uint32_t i = 0; i < count; i++)
            began_with[i] = gpuc__path_value(paths->values, frontier[i], size);
        for (uint32_t i = 0; i < count; i++) {
            if (i + GPUC__ROWS_AHEAD < count)
                gpuc__prefetch_row(rows, frontier[i + GPUC__ROWS_AHEAD]);
            const uint32_t end = rows.offsets[frontier[i] + 1];
            for (uint32_t edge = rows.offsets[frontier[i]]; edge < end; edge++) {
                const uint32_t to = rows.indices[edge];
                const uint64_t best = gpuc__path_value(paths->values, to, size);
                const uint64_t offer =
                    gpuc__offer(began_with[i], paths->weights + edge * size, size, false);
                if (offer == best && lowered_in[to] == round && edge < last_edges[to])
                    last_edges[to] = edge;
                if (!(gpuc__as_double(offer, size) < gpuc__as_double(best, size)))
                    continue;
                gpuc__set_path_value(paths->values, to, offer, size);
                last_edges[to] = edge;
                if (lowered_in[to] != round)
                    next[lowered++] = to;
                lowered_in[to] = round;
            }
        }
        state[GPUC_STATE_VISITS] += count;
        state[GPUC_STATE_LEFT] = lowered;
    }
}
