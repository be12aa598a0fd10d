/* ---- Breadth-first search, all rounds in one step ----
 *
 * One queue lists the vertices as they are found, and a frontier is a stretch of it. A round goes
 * whichever way costs least: top-down on one thread when the frontier has few edges, top-down on
 * all, or bottom-up, where each vertex that is not yet found looks for a neighbour that is. */
#include "steps.h"

enum {
    GPUC__SHARED_EDGES = 1 << 14, /* a round with fewer stays on one thread */
    GPUC__BOTTOM_UP_GAIN = 15,    /* bottom-up reads about one in so many of the edges left */
    GPUC__BOTTOM_UP_TILE = 4096   /* a multiple of 64, and at most a batch */
};

typedef struct gpuc__expansion {
    gpuc__run run;
    gpuc__csr out, in;
    const uint8_t *mask;
    uint32_t *depths, *parents;
    uint32_t depth; /* of those that this round finds */
    const uint32_t *frontier;
    uint64_t *found, *found_next; /* a bit for each vertex, before a bottom-up round and after */
    char apart[64];               /* all threads write to the rest */
    gpuc__vertex_list queue;
    uint64_t edges; /* of those that this round has found */
} gpuc__expansion;

/* Whether this call is the one that finds the vertex. */
GPUC__FOLDED bool gpuc__visit(uint32_t *depths, uint32_t *parents, uint32_t vertex, uint32_t parent,
                              uint32_t depth, bool shared)
{
    uint32_t seen = gpuc__peek(&depths[vertex]);
    if (seen < depth)
        return false;
    for (uint32_t old = parents ? gpuc__peek(&parents[vertex]) : 0; parent < old;) {
        if (!shared)
            parents[vertex] = old = parent;
        else if (gpuc__replace(&parents[vertex], &old, parent))
            break;
    }
    if (seen == depth)
        return false;
    if (!shared)
        depths[vertex] = depth;
    return !shared || gpuc__replace(&depths[vertex], &seen, depth);
}

/* Lists at `out` what the vertices lead to, and returns its end. If they are shared, `out` is a
 * batch. */
GPUC__FOLDED uint32_t *gpuc__top_down(gpuc__expansion *job, const uint32_t *vertices,
                                      const uint32_t *end, uint32_t depth, uint32_t *out,
                                      uint64_t *edges, bool shared)
{
    const gpuc__csr rows = job->out;
    const uint8_t *mask = job->mask;
    uint32_t *depths = job->depths, *parents = job->parents, *batch = out;
    for (; vertices < end; vertices++) {
        const uint32_t from = *vertices;
        if (end - vertices > GPUC__ROWS_AHEAD)
            gpuc__prefetch_row(rows, vertices[GPUC__ROWS_AHEAD]);
        for (uint32_t edge = rows.offsets[from], last = rows.offsets[from + 1]; edge < last;
             edge++) {
            const uint32_t to = rows.indices[edge];
            if ((mask && !mask[edge]) || !gpuc__visit(depths, parents, to, from, depth, shared))
                continue;
            *out++ = to;
            *edges += gpuc__degree(rows, to);
            if (shared && out == batch + GPUC__VERTEX_BATCH) {
                gpuc__append_vertices(&job->queue, batch, GPUC__VERTEX_BATCH);
                out = batch;
            }
        }
    }
    return out;
}

static void gpuc__top_down_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc__expansion *job = (gpuc__expansion *)(uintptr_t)run;
    uint32_t *batch = (uint32_t *)(void *)workspace->work;
    uint64_t edges = 0;
    const uint32_t *vertices = job->frontier + first;
    const uint32_t *end =
        gpuc__top_down(job, vertices, vertices + count, job->depth, batch, &edges, true);
    gpuc__append_vertices(&job->queue, batch, (size_t)(end - batch));
    __atomic_fetch_add(&job->edges, edges, __ATOMIC_RELAXED);
}

/* The bits past the last vertex are set, so that none seeks for them. */
static void gpuc__note_found_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                  size_t count)
{
    (void)workspace;
    const gpuc__expansion *job = (const gpuc__expansion *)run;
    const uint32_t *depths = job->depths, depth = job->depth;
    for (uint64_t word = first; word < first + count; word += 64) {
        uint64_t bits = UINT64_MAX;
        for (uint64_t vertex = gpuc__min(word + 64, first + count); vertex-- > word;)
            bits = bits * 2 + (depths[vertex] < depth);
        job->found[word / 64] = bits;
    }
}

/* A neighbour that was found before this round is in the frontier, or it would have led here. */
static void gpuc__bottom_up_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                 size_t count)
{
    gpuc__expansion *job = (gpuc__expansion *)(uintptr_t)run;
    const gpuc__csr rows = job->in, out = job->out;
    const uint64_t *found = job->found;
    uint64_t *found_next = job->found_next, edges = 0;
    uint32_t *batch = (uint32_t *)(void *)workspace->work, *depths = job->depths;
    uint32_t *parents = job->parents;
    const uint32_t depth = job->depth;

    size_t seekers = 0, finds = 0;
    for (uint64_t word = first / 64; word * 64 < first + count; word++) {
        found_next[word] = found[word];
        for (uint64_t bits = ~found[word]; bits; bits &= bits - 1) {
            const uint32_t vertex = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(bits);
            batch[seekers] = vertex;
            seekers += gpuc__degree(rows, vertex) != 0;
        }
    }
    for (size_t i = 0; i < seekers; i++) {
        if (i + 2 * GPUC__ROWS_AHEAD < seekers)
            gpuc__prefetch_row(rows, batch[i + 2 * GPUC__ROWS_AHEAD]);
        const uint32_t vertex = batch[i];
        for (uint32_t edge = rows.offsets[vertex], end = rows.offsets[vertex + 1]; edge < end;
             edge++) {
            const uint32_t parent = rows.indices[edge];
            if (!(found[parent / 64] >> parent % 64 & 1))
                continue;
            depths[vertex] = depth;
            if (parents)
                parents[vertex] = parent;
            found_next[vertex / 64] |= UINT64_C(1) << vertex % 64;
            edges += gpuc__degree(out, vertex);
            batch[finds++] = vertex;
            break;
        }
    }
    gpuc__append_vertices(&job->queue, batch, finds);
    __atomic_fetch_add(&job->edges, edges, __ATOMIC_RELAXED);
}

/* `follows` says that the round before was bottom-up too, and has left its bits. */
static void gpuc__bottom_up(gpuc__expansion *job, uint64_t vertices, bool follows)
{
    if (!follows)
        gpuc__for_range(&job->run, vertices, 4 * GPUC__BOTTOM_UP_TILE, gpuc__note_found_tile);
    gpuc__for_range(&job->run, vertices, GPUC__BOTTOM_UP_TILE, gpuc__bottom_up_tile);
    uint64_t *spent = job->found;
    job->found = job->found_next;
    job->found_next = spent;
}

static uint64_t gpuc__expand_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__divide_up(task->count, 64) * 2 * sizeof(uint64_t) + task->count * sizeof(uint32_t);
}

static void gpuc__cpu_expand(gpuc__run *run)
{
    uint32_t *state = (uint32_t *)gpuc__operand_data(run, GPUC_COUNT);
    if (!state[GPUC_STATE_LEFT])
        return;
    const uint64_t vertices = run->count, words = gpuc__divide_up(vertices, 64);
    uint64_t *bits = (uint64_t *)run->scratch;
    uint32_t *queue = (uint32_t *)(void *)(bits + 2 * words);
    gpuc__expansion job = {.run = *run,
                           .out = gpuc__csr_of(run, false),
                           .in = gpuc__csr_of(run, true),
                           .mask = (const uint8_t *)gpuc__operand_data(run, GPUC_THIRD),
                           .depths = (uint32_t *)(void *)gpuc__element(run->destination, 0),
                           .parents = (uint32_t *)gpuc__operand_data(run, GPUC_SECOND_DESTINATION),
                           .found = bits,
                           .found_next = bits + words,
                           .queue = {queue, 0}};
    queue[0] = (uint32_t)run->task->value[0];
    uint64_t edges = gpuc__degree(job.out, queue[0]);
    uint64_t edges_left = run->task->operands[GPUC_SECOND].count;
    uint32_t depth = 0, after_bottom_up = 0;
    for (uint32_t *frontier = queue, *end = queue + 1; edges;) {
        uint32_t *next = end;
        const uint64_t count = (uint64_t)(end - frontier), work = edges;
        edges_left -= edges;
        edges = 0;
        depth++;
        const bool upward = job.in.offsets && work * GPUC__BOTTOM_UP_GAIN > edges_left + vertices;
        if (!upward && work < GPUC__SHARED_EDGES) {
            end = gpuc__top_down(&job, frontier, end, depth, end, &edges, false);
        } else {
            job.depth = depth;
            job.frontier = frontier;
            job.queue.count = (uint64_t)(end - queue);
            job.edges = 0;
            if (upward) {
                gpuc__bottom_up(&job, vertices, after_bottom_up == depth);
                after_bottom_up = depth + 1;
            } else {
                gpuc__for_range(&job.run, count, count * (GPUC__SHARED_EDGES / 4) / work + 1,
                                gpuc__top_down_tile);
            }
            edges = job.edges;
            end = queue + job.queue.count;
        }
        frontier = next;
    }
    gpuc__end_steps(state, depth);
}

GPUC__DEFINE_KERNEL(gpuc__expand_kernel, gpuc__cpu_expand, gpuc__expand_scratch)
