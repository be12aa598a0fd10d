/* ---- SpMV ----
 *
 * The products of a strip of entries are made first, with no regard to rows, so that no guess at a
 * row's length holds up the loads from x. Then the strip's rows are reduced together. Where the
 * lengths repeat, as in a mesh, the guesses are right, and rows are summed one by one instead.
 *
 * Row r lies at offsets[r] + r on a line, where entries and rows weigh the same, and a tile is a
 * length of that line. A row longer than a strip is cut into strips from its own start. One that
 * would hold up its thread for long is put off, and its strips are then shared by all. */
#include "rows.h"
#include "terms.h"

#include "../kernels.h"

enum {
    GPUC__SPMV_TILE = 1 << 15,
    GPUC__SHARED_ROW = 1 << 17, /* a longer one is put off */
    GPUC__EVEN_BATCH = 32,      /* fewer even rows are left to the strips */
    GPUC__PADDED_STRIP = (GPUC__ROW_STRIP + GPUC__ROW_SLACK) * 8
};

typedef struct gpuc__spmv {
    gpuc__run run;
    gpuc__row_reducer reducer;
    gpuc__term_loops loops;
    const gpuc__sweeps *times, *plus;
    gpuc_type type;
    uint64_t one, rows, origin; /* where the line starts */
    const char *x;              /* dense */
    uint32_t *put_off;
    uint64_t put_off_count;
    uint64_t row_start; /* of the one being shared */
    char *pieces;       /* the totals of its strips */
} gpuc__spmv;

/* A workspace's `input`. Its `work` holds the levels. */
typedef struct gpuc__spmv_desk {
    char products[GPUC__PADDED_STRIP], factors[GPUC__PADDED_STRIP];
    char indices[GPUC__PADDED_STRIP], offsets[GPUC__PADDED_STRIP];
    char pieces[(GPUC__SHARED_ROW / GPUC__ROW_STRIP + GPUC__ROW_SLACK) * 8];
} gpuc__spmv_desk;

GPUC__STATIC_ASSERT(sizeof(gpuc__spmv_desk) <= GPUC__TILE_BYTES &&
                        sizeof(gpuc__row_level[GPUC__ROW_LEVELS]) <= GPUC__TILE_BYTES,
                    "they fit a workspace");

static gpuc__spmv_desk *gpuc__spmv_desk_in(gpuc__workspace *workspace)
{
    return (gpuc__spmv_desk *)(void *)workspace->input;
}

static gpuc__row_level *gpuc__levels_in(gpuc__workspace *workspace)
{
    return (gpuc__row_level *)(void *)workspace->work;
}

static uint32_t gpuc__row_offset(const gpuc__spmv *job, uint64_t row)
{
    return *(const uint32_t *)(void *)gpuc__element(&job->run.task->operands[GPUC_TABLE], row);
}

/* Or-and is max-min on 0 and 1. */
GPUC__ONCE static void gpuc__to_truths(const gpuc__spmv *job, char *out, const char *in,
                                       size_t count)
{
    for (size_t i = 0; job->type == GPUC_F32 && i < count; i++)
        ((float *)(void *)out)[i] = (float)(((const uint32_t *)(const void *)in)[i] << 1 != 0);
    for (size_t i = 0; job->type == GPUC_F64 && i < count; i++)
        ((double *)(void *)out)[i] = ((const uint64_t *)(const void *)in)[i] << 1 != 0;
}

/* Multiplies in the semiring, by a number or by `factors`; with `buffer` for a strip of those. */
GPUC__ONCE static void gpuc__times(const gpuc__spmv *job, char *numbers, const char *factors,
                                   const uint64_t *factor, size_t count, char *buffer)
{
    const size_t bytes = count * job->reducer.size;
    if (factor) {
        memcpy(buffer, factor, sizeof *factor);
        gpuc__replicate(buffer, job->reducer.size, gpuc__max(bytes, job->reducer.size));
        factors = buffer;
    }
    if (job->run.task->op == GPUC_OR) {
        gpuc__to_truths(job, buffer, factors, count);
        factors = buffer;
    }
    const gpuc__rule least = {0, 0};
    job->times->apply(numbers, numbers, factors, bytes, NULL, least);
}

/* Leaves up to a strip of products on the desk. */
GPUC__ONCE static void gpuc__make_products(const gpuc__spmv *job, gpuc__spmv_desk *desk,
                                           uint64_t first, size_t count)
{
    const gpuc__run *run = &job->run;
    const gpuc_operand *values = &run->task->operands[GPUC_THIRD];
    const gpuc_operator op = run->task->op;
    if (!count)
        return;
    const char *factors =
        values->type ? gpuc__fetch(run, values, first, count, job->type, desk->factors) : NULL;
    const gpuc__terms terms = {
        (const uint32_t *)(const void *)gpuc__fetch(run, &run->task->operands[GPUC_SECOND], first,
                                                    count, GPUC_U32, desk->indices),
        op == GPUC_SUM ? factors : NULL, job->x, (uint32_t)run->source->count};
    if (!job->loops.gather(desk->products, &terms, count))
        gpuc__fault(run);
    if (op == GPUC_OR)
        gpuc__to_truths(job, desk->products, desk->products, count);

    if (factors && op != GPUC_SUM) {
        if (first + count + GPUC__ROW_SLACK > values->count)
            factors = (const char *)memmove(desk->factors, factors, count * job->reducer.size);
        gpuc__times(job, desk->products, factors, NULL, count, desk->factors);
    } else if (op == GPUC_MIN || op == GPUC_MAX) {
        gpuc__times(job, desk->products, NULL, &job->one, count, desk->factors);
    }
}

/* Applies alpha and beta to the first level's totals, and writes them. */
GPUC__ONCE static void gpuc__put_rows(const gpuc__spmv *job, gpuc__workspace *workspace,
                                      uint64_t first, size_t count)
{
    const gpuc__run *run = &job->run;
    const size_t size = job->reducer.size, step = gpuc__byte_step(run->destination);
    gpuc__spmv_desk *desk = gpuc__spmv_desk_in(workspace);
    char *totals = gpuc__levels_in(workspace)->totals, *y = gpuc__element(run->destination, first);
    if (run->task->uses & GPUC_USES_VALUE)
        gpuc__times(job, totals, NULL, run->task->value, count, desk->factors);
    if (run->task->uses & GPUC_USES_STEP) {
        gpuc__move(desk->products, size, y, step, size, count);
        if (run->task->op == GPUC_OR)
            gpuc__to_truths(job, desk->products, desk->products, count);
        gpuc__times(job, desk->products, NULL, &run->task->step, count, desk->factors);
        job->plus->apply(totals, totals, desk->products, count * size, NULL, job->reducer.rule);
    }
    gpuc__move(y, step, totals, size, size, count);
}

/* Reduces each strip of a long row into one of `pieces`: of `in`, or with none, of the products
 * from `first`. The last total also stays in the first level. */
GPUC__ONCE static void gpuc__reduce_strips(const gpuc__spmv *job, gpuc__workspace *workspace,
                                           char *pieces, const char *in, uint64_t first,
                                           uint64_t count)
{
    const size_t size = job->reducer.size;
    gpuc__spmv_desk *desk = gpuc__spmv_desk_in(workspace);
    gpuc__row_level *level = gpuc__levels_in(workspace);
    for (uint64_t at = 0; at < count; at += GPUC__ROW_STRIP) {
        level->starts[0] = 0;
        level->lengths[0] = (uint32_t)gpuc__min(count - at, GPUC__ROW_STRIP);
        if (!in)
            gpuc__make_products(job, desk, first + at, level->lengths[0]);
        gpuc__reduce_rows(&job->reducer, level, in ? in + at * size : desk->products, 1);
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): only `in` may be NULL. */
        memcpy(pieces + at / GPUC__ROW_STRIP * size, level->totals, size);
    }
}

static void gpuc__finish_long_row(const gpuc__spmv *job, gpuc__workspace *workspace, char *pieces,
                                  uint64_t row, uint64_t length)
{
    while ((length = gpuc__divide_up(length, GPUC__ROW_STRIP)) > 1)
        gpuc__reduce_strips(job, workspace, pieces, pieces, 0, length);
    gpuc__put_rows(job, workspace, row, 1);
}

/* Also where a bad offset ends up, since it makes its row look long. */
static void gpuc__take_long_row(gpuc__spmv *job, gpuc__workspace *workspace, uint64_t row)
{
    const uint64_t entries = job->run.task->operands[GPUC_SECOND].count;
    const uint32_t start = gpuc__row_offset(job, row), end = gpuc__row_offset(job, row + 1);
    if (start > end || end > entries) {
        gpuc__fault(&job->run);
    } else if (end - start > GPUC__SHARED_ROW) {
        const uint64_t place = __atomic_fetch_add(&job->put_off_count, 1, __ATOMIC_RELAXED);
        if (place < entries / GPUC__SHARED_ROW) /* there are more only after a fault */
            job->put_off[place] = (uint32_t)row;
    } else {
        char *pieces = gpuc__spmv_desk_in(workspace)->pieces;
        gpuc__reduce_strips(job, workspace, pieces, NULL, start, end - start);
        gpuc__finish_long_row(job, workspace, pieces, row, end - start);
    }
}

/* Lists in the level as many of the rows as are in order and end within `room` of the first's
 * start. */
static size_t gpuc__list_rows(gpuc__row_level *level, const uint32_t *offsets, size_t rows,
                              uint32_t room)
{
    typedef uint32_t four __attribute__((vector_size(16)));
    const uint32_t base = offsets[0];
    size_t row = 0;
    for (; row + 4 <= rows; row += 4) {
        four starts, ends;
        memcpy(&starts, offsets + row, sizeof starts);
        memcpy(&ends, offsets + row + 1, sizeof ends);
        const four lengths = ends - starts;
        /* Small lengths cannot add up to a wrap. */
        const four large = lengths & ~(uint32_t)(GPUC__ROW_STRIP - 1);
        uint64_t halves[2];
        memcpy(halves, &large, sizeof halves);
        if (halves[0] | halves[1] || offsets[row + 4] - base > room)
            break;
        starts -= base;
        memcpy(level->starts + row, &starts, sizeof starts);
        memcpy(level->lengths + row, &lengths, sizeof lengths);
    }
    for (; row < rows && offsets[row] <= offsets[row + 1] && offsets[row + 1] - base <= room;
         row++) {
        level->starts[row] = offsets[row] - base;
        level->lengths[row] = offsets[row + 1] - offsets[row];
    }
    return row;
}

/* Finishes as many of the rows from `first` as are even, and returns how many. */
static size_t gpuc__take_even_rows(const gpuc__spmv *job, gpuc__workspace *workspace,
                                   uint64_t first, const uint32_t *offsets, size_t rows)
{
    const gpuc_task *task = job->run.task;
    const gpuc_operand *indices = &task->operands[GPUC_SECOND], *y = job->run.destination;
    const gpuc_operand *values = &task->operands[GPUC_THIRD];
    if (task->op != GPUC_SUM || indices->stride > 1 || values->stride > 1 ||
        offsets[0] >= indices->count)
        return 0;
    const gpuc__terms terms = {(const uint32_t *)(void *)gpuc__element(indices, offsets[0]),
                               values->type ? gpuc__element(values, offsets[0]) : NULL, job->x,
                               (uint32_t)job->run.source->count};
    const bool direct = y->stride == 1 && !(task->uses & (GPUC_USES_VALUE | GPUC_USES_STEP));
    rows = job->loops.sum_even_rows(
        direct ? gpuc__element(y, first) : gpuc__levels_in(workspace)->totals, &terms, offsets,
        gpuc__min(rows, (indices->count - offsets[0]) / GPUC__EVEN_ROW));
    if (rows < GPUC__EVEN_BATCH)
        return 0;
    if (!direct)
        gpuc__put_rows(job, workspace, first, rows);
    return rows;
}

/* The first row at or after a place on the line. It never falls, whatever the offsets hold. */
static uint64_t gpuc__row_at(const gpuc__spmv *job, uint64_t place)
{
    if (!place || place == job->run.count)
        return place ? job->rows : 0;
    uint64_t low = 0, high = job->rows;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        if (gpuc__row_offset(job, middle) + middle < job->origin + place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void gpuc__spmv_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                            size_t count)
{
    gpuc__spmv *job = (gpuc__spmv *)(uintptr_t)run;
    gpuc__spmv_desk *desk = gpuc__spmv_desk_in(workspace);
    gpuc__row_level *level = gpuc__levels_in(workspace);
    const uint64_t entries = run->task->operands[GPUC_SECOND].count;
    const uint64_t end = gpuc__row_at(job, first + count);
    for (uint64_t row = gpuc__row_at(job, first); row < end;) {
        size_t rows = gpuc__min(end - row, GPUC__ROW_BATCH);
        const uint32_t *offsets = (const uint32_t *)(const void *)gpuc__fetch(
            run, &run->task->operands[GPUC_TABLE], row, rows + 1, GPUC_U32, desk->offsets);
        const size_t even = gpuc__take_even_rows(job, workspace, row, offsets, rows);
        if (even) {
            row += even;
            continue;
        }
        const uint32_t room = (uint32_t)gpuc__min(entries - offsets[0], GPUC__ROW_STRIP);
        rows = offsets[0] <= entries ? gpuc__list_rows(level, offsets, rows, room) : 0;
        if (!rows) {
            gpuc__take_long_row(job, workspace, row++);
            continue;
        }
        gpuc__make_products(job, desk, offsets[0], offsets[rows] - offsets[0]);
        gpuc__reduce_rows(&job->reducer, level, desk->products, rows);
        gpuc__put_rows(job, workspace, row, rows);
        row += rows;
    }
}

static void gpuc__shared_row_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                  size_t count)
{
    const gpuc__spmv *job = (const gpuc__spmv *)run;
    gpuc__reduce_strips(job, workspace, job->pieces + first / GPUC__ROW_STRIP * job->reducer.size,
                        NULL, job->row_start + first, count);
}

/* The scratch has the pieces, the rows put off, and x if it is strided. */
static uint64_t gpuc__spmv_part_bytes(const gpuc_task *task)
{
    return (task->operands[GPUC_SECOND].count / GPUC__ROW_STRIP + 1 + GPUC__ROW_SLACK) * 8;
}

static uint64_t gpuc__spmv_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    const gpuc_operand *x = &task->operands[GPUC_SOURCE];
    return 2 * gpuc__spmv_part_bytes(task) + (x->stride > 1) * x->count * GPUC_TYPE_SIZE(x->type);
}

static void gpuc__cpu_spmv(gpuc__run *run)
{
    const gpuc_task *task = run->task;
    const gpuc_type type = run->destination->type;
    const gpuc__method plus = task->op == GPUC_SUM ? GPUC__ADD_FLOAT : GPUC__LEAST_FLOAT;
    const gpuc__method times = task->op == GPUC_SUM   ? GPUC__MULTIPLY_FLOAT
                               : task->op == GPUC_MIN ? GPUC__ADD_FLOAT
                                                      : GPUC__LEAST_FLOAT;
    const uint64_t part = gpuc__spmv_part_bytes(task), entries = task->operands[GPUC_SECOND].count;
    gpuc__spmv job = {.run = *run,
                      .reducer = gpuc__row_reducer_for(run, task->op, type),
                      .loops = gpuc__term_loops_for(type),
                      .times = &run->loops->sweeps[times][type == GPUC_F64],
                      .plus = &run->loops->sweeps[plus][type == GPUC_F64],
                      .type = type,
                      .one = gpuc__empty_result(GPUC_PRODUCT, type),
                      .rows = run->count,
                      .x = run->source->count ? gpuc__element(run->source, 0) : NULL,
                      .put_off = (uint32_t *)(void *)((char *)run->scratch + part),
                      .pieces = (char *)run->scratch};
    job.origin = gpuc__row_offset(&job, 0);
    const uint64_t end = gpuc__row_offset(&job, job.rows);
    if (job.origin > end || end > entries) {
        gpuc__fault(run);
        return;
    }
    if (run->source->stride > 1) {
        const gpuc_operand dense = {.start = {run->scratch, 2 * part}, .stride = 1, .type = type};
        gpuc__copy_operand(run, &dense, run->source, run->source->count);
        job.x = gpuc__element(&dense, 0);
    }
    job.run.streaming = false;
    job.run.tile = GPUC__SPMV_TILE;
    job.run.count = end - job.origin + job.rows;
    gpuc__for_tiles(&job.run, gpuc__spmv_tile);

    for (uint64_t i = 0; i < gpuc__min(job.put_off_count, entries / GPUC__SHARED_ROW); i++) {
        job.row_start = gpuc__row_offset(&job, job.put_off[i]);
        job.run.count = gpuc__row_offset(&job, job.put_off[i] + UINT64_C(1)) - job.row_start;
        gpuc__for_tiles(&job.run, gpuc__shared_row_tile);
        gpuc__finish_long_row(&job, run->workspace, job.pieces, job.put_off[i], job.run.count);
    }
}

GPUC__DEFINE_KERNEL(gpuc__spmv_kernel, gpuc__cpu_spmv, gpuc__spmv_scratch)
