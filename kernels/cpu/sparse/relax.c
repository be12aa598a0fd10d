/* ---- Shortest and widest paths, all rounds in one step ----
 *
 * A vertex is pending from when it improves until it has made its offers. As in delta-stepping, a
 * round takes only the pending vertices within a window of the best, since the others are likely to
 * improve again. But the window is on the floats' bits, and is tuned each round so that the edges
 * taken pay for the pass over the list. So no scale or spread of weights needs a setting.
 *
 * Some graphs make any such method repeat itself without bound. Once the work passes a few times
 * the graph's size, Dijkstra's method takes over from where the rounds have got to. */
#include "relax.h"

enum {
    GPUC__WORK_A_PENDING = 4,    /* the work that a round aims at, for each pending vertex */
    GPUC__SHARED_WORK = 1 << 14, /* a round with less stays on one thread */
    GPUC__RELAX_PASSES = 12      /* over the graph, before Dijkstra's method */
};

/* What a round, or a tile of one, has done. */
typedef struct gpuc__tally {
    uint64_t work;  /* vertices taken, and their edges */
    uint64_t least; /* of the keys that it leaves pending */
} gpuc__tally;

typedef struct gpuc__relaxation gpuc__relaxation;
typedef uint32_t *gpuc__relax_loop(gpuc__relaxation *job, uint32_t *vertices, size_t count,
                                   uint32_t *out, const uint32_t *full, gpuc__tally *tally);
struct gpuc__relaxation {
    gpuc__run run;
    gpuc__paths paths;
    gpuc__relax_loop *loop;
    uint8_t *is_pending;
    uint32_t *pending;
    uint64_t bound; /* the highest key that this round takes */
    char apart[64]; /* all threads write to the rest */
    gpuc__vertex_list next;
    gpuc__tally tally;
};

/* Offers that looked better than their targets' values. An atomic waits for its line, which another
 * core may have, so threads make a batch of offers at once, with all their lines on the way. */
enum { GPUC__HELD_OFFERS = 64 };
typedef struct gpuc__offers {
    uint64_t values[GPUC__HELD_OFFERS];
    uint32_t targets[GPUC__HELD_OFFERS];
} gpuc__offers;

static inline bool gpuc__improve(const gpuc__paths *paths, uint32_t vertex, uint64_t offer)
{
    const size_t size = paths->size;
    uint64_t seen = gpuc__path_value(paths->values, vertex, size);
    while (gpuc__path_key(offer, size, paths->widest) < gpuc__path_key(seen, size, paths->widest)) {
        uint32_t half = (uint32_t)seen;
        if (size == 4 ? gpuc__replace((uint32_t *)paths->values + vertex, &half, (uint32_t)offer)
                      : gpuc__replace((uint64_t *)paths->values + vertex, &seen, offer))
            return true;
        seen = size == 4 ? half : seen;
    }
    return false;
}

/* An improvement is stored before the mark is read, and a mark is cleared before the value is read.
 * So either the vertex is listed again, or its offers have the new value. */
GPUC__ONCE static uint32_t *gpuc__make_offers(gpuc__relaxation *job, const gpuc__offers *offers,
                                              size_t count, uint32_t *out, const uint32_t *full,
                                              gpuc__tally *tally)
{
    const gpuc__paths paths = job->paths;
    uint8_t *is_pending = job->is_pending;
    for (size_t i = 0; i < count; i++) {
        gpuc__prefetch_to_own((char *)paths.values + offers->targets[i] * paths.size);
        gpuc__prefetch_to_own(is_pending + offers->targets[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t to = *out = offers->targets[i];
        if (!gpuc__improve(&paths, to, offers->values[i]))
            continue;
        tally->least =
            gpuc__min(tally->least, gpuc__path_key(offers->values[i], paths.size, paths.widest));
        if (!__atomic_load_n(&is_pending[to], __ATOMIC_SEQ_CST) &&
            !__atomic_exchange_n(&is_pending[to], 1, __ATOMIC_SEQ_CST) && ++out == full) {
            out -= GPUC__VERTEX_BATCH;
            gpuc__append_vertices(&job->next, out, GPUC__VERTEX_BATCH);
        }
    }
    return out;
}

enum { GPUC__FEW_OFFERS = 8, GPUC__RELAXED_RUN = 64, GPUC__EDGES_AHEAD = 192 };

GPUC__FOLDED uint64_t gpuc__offer_along(const gpuc__paths *paths, uint64_t own, size_t edge)
{
    return gpuc__offer(own, paths->weights + edge * paths->weight_step, paths->size, paths->widest);
}

/* For a round on one thread. Returns the new end of the list. */
GPUC__FOLDED uint32_t *gpuc__offer_alone(const gpuc__paths *paths, uint64_t own, size_t edge,
                                         uint8_t *is_pending, uint32_t *out, uint64_t *least)
{
    const uint32_t to = paths->rows.indices[edge];
    const uint64_t offer = gpuc__offer_along(paths, own, edge),
                   key = gpuc__path_key(offer, paths->size, paths->widest);
    if (key >= gpuc__key_of(paths, to))
        return out;
    gpuc__set_path_value(paths->values, to, offer, paths->size);
    *least = gpuc__min(*least, key);
    *out = to;
    out += !is_pending[to];
    is_pending[to] = 1;
    return out;
}

/* Prefetches the targets and the weights of some edges. */
GPUC__FOLDED void gpuc__prefetch_edges(const gpuc__paths *paths, size_t first, size_t end)
{
    for (size_t edge = first; edge < end; edge += 16) {
        gpuc__prefetch_line(paths->rows.indices + edge);
        gpuc__prefetch_line(paths->weights + edge * paths->weight_step);
    }
    if (first < end) {
        gpuc__prefetch_line(paths->rows.indices + end - 1);
        gpuc__prefetch_line(paths->weights + (end - 1) * paths->weight_step);
    }
}

/* A bit for each edge of a run whose offer is better, with the last edge's lowest. No store or
 * branch holds up its loads. The row goes on to `end`. */
GPUC__FOLDED uint64_t gpuc__better_offers(const gpuc__paths *paths, uint64_t own, size_t first,
                                          size_t last, size_t end)
{
    const size_t size = paths->size;
    const uint32_t *targets = paths->rows.indices;
    uint64_t better = 0;
    if (last < end) {
        gpuc__prefetch_edges(paths, first + GPUC__EDGES_AHEAD,
                             gpuc__min(last + GPUC__EDGES_AHEAD, end));
        GPUC__UNROLLED_BY(4)
        for (size_t edge = last, stop = gpuc__min(last + GPUC__RELAXED_RUN, end); edge < stop;
             edge++)
            gpuc__prefetch_line((char *)paths->values + targets[edge] * size);
    }
    for (size_t edge = first; edge < last; edge++) {
        const uint64_t offer = gpuc__offer_along(paths, own, edge);
        better = 2 * better +
                 (gpuc__path_key(offer, size, paths->widest) < gpuc__key_of(paths, targets[edge]));
    }
    return better;
}

/* Takes those of the vertices that are within the bound, and spoils their list. Lists at `out` the
 * others and the newly pending, and returns its end. Among threads, `out` is a batch that ends at
 * `full`; otherwise that is NULL. */
GPUC__FOLDED uint32_t *gpuc__relax_vertices(gpuc__relaxation *job, uint32_t *vertices, size_t count,
                                            uint32_t *out, const uint32_t *full, gpuc__tally *tally,
                                            size_t size, bool widest)
{
    gpuc__paths paths = job->paths;
    paths.size = size; /* as constants */
    paths.widest = widest;
    const gpuc__csr rows = paths.rows;
    uint8_t *is_pending = job->is_pending;
    uint64_t least = UINT64_MAX;
    size_t taken = 0;
    for (size_t i = 0, bound = job->bound; i < count; i++) {
        if (i + 4 * GPUC__ROWS_AHEAD < count)
            gpuc__prefetch_line((char *)paths.values + vertices[i + 4 * GPUC__ROWS_AHEAD] * size);
        const uint32_t vertex = vertices[i];
        const uint64_t key = gpuc__key_of(&paths, vertex);
        const bool take = key <= bound;
        vertices[taken] = *out = vertex;
        taken += take;
        out += !take;
        least = gpuc__min(least, key | -(uint64_t)take);
    }

    gpuc__offers offers;
    size_t held = 0;
    uint64_t work = taken;
    tally->least = UINT64_MAX;
    for (size_t i = 0; i < taken; i++) {
        if (i + GPUC__ROWS_AHEAD < taken) {
            const uint32_t soon = vertices[i + GPUC__ROWS_AHEAD / 2], start = rows.offsets[soon];
            gpuc__prefetch_line(rows.offsets + vertices[i + GPUC__ROWS_AHEAD]);
            gpuc__prefetch_edges(
                &paths, start,
                gpuc__min(rows.offsets[soon + 1], (size_t)start + GPUC__EDGES_AHEAD));
            gpuc__prefetch_line((char *)paths.values + soon * size);
            if (full)
                gpuc__prefetch_to_own(is_pending + soon);
        }
        const uint32_t from = vertices[i];
        if (full) {
            __atomic_store_n(&is_pending[from], 0, __ATOMIC_SEQ_CST);
        } else {
            is_pending[from] = 0;
        }
        const uint64_t own =
            size == 4 ? __atomic_load_n((uint32_t *)paths.values + from, __ATOMIC_SEQ_CST)
                      : __atomic_load_n((uint64_t *)paths.values + from, __ATOMIC_SEQ_CST);
        const size_t start = rows.offsets[from], end = rows.offsets[from + 1];
        work += end - start;
        size_t first = start;
        for (; !full && end - start <= GPUC__FEW_OFFERS && first < end; first++)
            out = gpuc__offer_alone(&paths, own, first, is_pending, out, &least);
        for (size_t last; first < end; first = last) {
            last = gpuc__min(first + GPUC__RELAXED_RUN, end);
            for (uint64_t better = gpuc__better_offers(&paths, own, first, last, end); better;
                 better &= better - 1) {
                const size_t edge = last - 1 - (size_t)__builtin_ctzll(better);
                if (!full) {
                    out = gpuc__offer_alone(&paths, own, edge, is_pending, out, &least);
                    continue;
                }
                offers.values[held] = gpuc__offer_along(&paths, own, edge);
                offers.targets[held] = rows.indices[edge];
                held = (held + 1) % GPUC__HELD_OFFERS;
                if (!held)
                    out = gpuc__make_offers(job, &offers, GPUC__HELD_OFFERS, out, full, tally);
            }
        }
    }
    if (held)
        out = gpuc__make_offers(job, &offers, held, out, full, tally);
    tally->work = work;
    tally->least = gpuc__min(tally->least, least);
    return out;
}

// clang-format off
#define GPUC__DEFINE_RELAX_LOOP(name, size, widest)                                                \
    static uint32_t *name(gpuc__relaxation *job, uint32_t *vertices, size_t count, uint32_t *out,  \
                          const uint32_t *full, gpuc__tally *tally)                                \
    { return gpuc__relax_vertices(job, vertices, count, out, full, tally, size, widest); }
// clang-format on
GPUC__DEFINE_RELAX_LOOP(gpuc__shortest4, 4, false)
GPUC__DEFINE_RELAX_LOOP(gpuc__shortest8, 8, false)
GPUC__DEFINE_RELAX_LOOP(gpuc__widest4, 4, true)
GPUC__DEFINE_RELAX_LOOP(gpuc__widest8, 8, true)

static void gpuc__relax_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                             size_t count)
{
    gpuc__relaxation *job = (gpuc__relaxation *)(uintptr_t)run;
    uint32_t *batch = (uint32_t *)(void *)workspace->work;
    gpuc__tally tally;
    const uint32_t *end =
        job->loop(job, job->pending + first, count, batch, batch + GPUC__VERTEX_BATCH, &tally);
    gpuc__append_vertices(&job->next, batch, (size_t)(end - batch));
    __atomic_fetch_add(&job->tally.work, tally.work, __ATOMIC_RELAXED);
    for (uint64_t seen = gpuc__peek(&job->tally.least);
         tally.least < seen && !gpuc__replace(&job->tally.least, &seen, tally.least);) {
    }
}

/* The next round's window, from what this one did with `count` pending. */
static uint64_t gpuc__tune_window(uint64_t window, uint64_t work, uint64_t count)
{
    const uint64_t aim = count * GPUC__WORK_A_PENDING;
    if (work > aim)
        return window - window / (work > 2 * aim ? 2 : 8);
    return gpuc__min(window + window / (2 * work < aim ? 1 : 8) + 1, UINT64_C(1) << 62);
}

/* Two lists with a spare place each, which the loop writes before it knows, and the marks. */
static uint64_t gpuc__relax_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return (task->count + 1) * (2 * sizeof(uint32_t) + 1);
}

static void gpuc__cpu_relax(gpuc__run *run)
{
    static gpuc__relax_loop *const loops[2][2] = {{gpuc__shortest4, gpuc__shortest8},
                                                  {gpuc__widest4, gpuc__widest8}};
    const gpuc_task *task = run->task;
    const gpuc_type type = run->destination->type;
    const float one_f32 = 1;
    const double one_f64 = 1;
    const char *weights = (const char *)gpuc__operand_data(run, GPUC_THIRD);
    const char *one = type == GPUC_F32 ? (const char *)&one_f32 : (const char *)&one_f64;
    const gpuc__paths paths = {.rows = gpuc__csr_of(run, false),
                               .values = gpuc__element(run->destination, 0),
                               .weights = weights ? weights : one,
                               .weight_step = weights ? GPUC_TYPE_SIZE(type) : 0,
                               .size = GPUC_TYPE_SIZE(type),
                               .widest = task->op == GPUC_MAX};
    uint32_t *state = (uint32_t *)gpuc__operand_data(run, GPUC_COUNT);
    if (task->uses & GPUC_USES_SECOND_DESTINATION) {
        gpuc__relax_in_rounds(run, &paths, state);
        return;
    }
    if (!state[GPUC_STATE_LEFT])
        return;

    const uint64_t vertices = run->count;
    uint32_t *pending = (uint32_t *)run->scratch, *next = pending + vertices + 1;
    gpuc__relaxation job = {.run = *run,
                            .paths = paths,
                            .loop = loops[paths.widest][type == GPUC_F64],
                            .is_pending = (uint8_t *)(next + vertices + 1),
                            .bound = UINT64_MAX};
    memset(job.is_pending, 0, vertices);
    pending[0] = (uint32_t)task->value[0];
    const uint64_t budget = GPUC__RELAX_PASSES * (vertices + task->operands[GPUC_SECOND].count);
    uint64_t count = 1, rounds = 0, spent = 0,
             window = UINT64_C(1) << (gpuc__fraction_bits(type) - 4);
    for (; count && spent < budget; rounds++) {
        const uint64_t before = count;
        if (count * GPUC__WORK_A_PENDING < GPUC__SHARED_WORK || !run->cpu->pool.size) {
            count = (uint64_t)(job.loop(&job, pending, count, next, NULL, &job.tally) - next);
        } else {
            job.pending = pending;
            job.next = (gpuc__vertex_list){next, 0};
            job.tally = (gpuc__tally){0, UINT64_MAX};
            gpuc__for_range(&job.run, count, gpuc__min(count / 16 + 1, GPUC__VERTEX_BATCH / 2),
                            gpuc__relax_tile);
            count = job.next.count;
        }
        spent += job.tally.work + before;
        window = gpuc__tune_window(window, job.tally.work, before);
        job.bound = gpuc__extent(1, job.tally.least, window);
        uint32_t *spare = pending;
        pending = next;
        next = spare;
    }
    if (count)
        gpuc__relax_in_order(&paths, pending, (uint32_t)count, next, vertices);
    gpuc__end_steps(state, rounds);
}

GPUC__DEFINE_KERNEL(gpuc__relax_kernel, gpuc__cpu_relax, gpuc__relax_scratch)
