/* ---- Fill, memset, copy and sequence ---- */
#include "kernels.h"

/* Repeats the first `have` bytes until there are `bytes`. */
static void gpuc__replicate(char *out, size_t have, size_t bytes)
{
    for (size_t piece = have; have < bytes; have += piece) {
        piece = have <= GPUC__STRIP_BYTES ? have : piece;
        memcpy(out + have, out, gpuc__min(piece, bytes - have));
    }
}

static void gpuc__generate_value(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                 uint64_t first, size_t count)
{
    const size_t size = GPUC_TYPE_SIZE(run->destination->type);
    (void)workspace;
    (void)first;
    if (size <= 8 && !(size & (size - 1))) {
        run->loops->repeat(out, (const char *)run->task->value, size, count, count, count);
    } else {
        memcpy(out, run->task->value, size);
        gpuc__replicate(out, size, count * size);
    }
}

/* Writes as many of `count` elements as one call of a loop can, and says how many. */
static size_t gpuc__sequence_piece(const gpuc__run *run, char *out, uint64_t first, size_t count)
{
    const gpuc_task *task = run->task;
    const uint64_t key = first / task->batch % task->period;
    if (task->batch == 1) {
        count = gpuc__min(count, task->period - key);
        run->loops->ramp(out, task, key, count);
        return count;
    }
    enum { KEYS = 256 };
    __attribute__((aligned(64))) char values[KEYS * 8];
    const size_t lead = gpuc__min(task->batch - first % task->batch, count);
    const size_t batch = gpuc__min(task->batch, count);
    const size_t keys =
        gpuc__min(1 + gpuc__divide_up(count - lead, batch), gpuc__min(task->period - key, KEYS));
    count = gpuc__min(count, lead + (keys - 1) * batch);
    run->loops->ramp(values, task, key, keys);
    run->loops->repeat(out, values, GPUC_TYPE_SIZE(run->destination->type), lead, batch, count);
    return count;
}

static void gpuc__generate_sequence(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc_task *task = run->task;
    (void)workspace;
    if (!(task->uses & (GPUC_USES_BATCH | GPUC_USES_PERIOD))) {
        run->loops->ramp(out, task, first, count);
        return;
    }
    const size_t size = GPUC_TYPE_SIZE(run->destination->type);
    const size_t cycle = gpuc__min(gpuc__extent(task->batch, task->period, 0), count);
    for (size_t at = 0; at < cycle;)
        at += gpuc__sequence_piece(run, out + at * size, first + at, cycle - at);
    gpuc__replicate(out, cycle * size, count * size);
}

static void gpuc__sequence_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc__generate(run, workspace, run->destination, run->destination->type, first, count,
                   gpuc__generate_sequence);
}

static void gpuc__set_range(const gpuc__run *run, gpuc__workspace *workspace,
                            const gpuc_operand *destination, const gpuc_operand *source,
                            uint64_t first, size_t count)
{
    const size_t size = GPUC_TYPE_SIZE(destination->type);
    if (!source->type)
        gpuc__generate(run, workspace, destination, destination->type, first, count,
                       gpuc__generate_value);
    else if (source->stride == 1)
        gpuc__emit(run, destination, first, gpuc__element(source, first), count, NULL);
    else
        gpuc__move(gpuc__element(destination, first), destination->stride * size,
                   gpuc__element(source, first), source->stride * size, size, count);
}

static gpuc_operand gpuc__row(const gpuc_operand *operand, uint64_t row)
{
    gpuc_operand dense = *operand;
    dense.start.offset += row * operand->stride * GPUC_TYPE_SIZE(operand->type);
    dense.stride = 1;
    return dense;
}

/* From the source if there is one, else from the value. */
static void gpuc__set_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                           size_t count)
{
    const uint64_t width = run->task->width;
    if (!width) {
        gpuc__set_range(run, workspace, run->destination, run->source, first, count);
        return;
    }
    for (uint64_t row = first / width, column = first % width; count; row++, column = 0) {
        const gpuc_operand destination = gpuc__row(run->destination, row),
                           source = gpuc__row(run->source, row);
        const size_t piece = gpuc__min(width - column, count);
        gpuc__set_range(run, workspace, &destination, &source, column, piece);
        count -= piece;
    }
}

static void gpuc__cpu_fill(gpuc__run *run)
{
    gpuc__for_tiles(run, gpuc__set_tile);
}

static void gpuc__cpu_copy(gpuc__run *run)
{
    if (run->count && gpuc__element(run->destination, 0) != gpuc__element(run->source, 0))
        gpuc__for_tiles(run, gpuc__set_tile);
}

static void gpuc__cpu_sequence(gpuc__run *run)
{
    gpuc__for_tiles(run, gpuc__sequence_tile);
}

GPUC__DEFINE_KERNEL(gpuc__fill_kernel, gpuc__cpu_fill, NULL)
GPUC__DEFINE_KERNEL(gpuc__copy_kernel, gpuc__cpu_copy, NULL)
GPUC__DEFINE_KERNEL(gpuc__sequence_kernel, gpuc__cpu_sequence, NULL)
GPUC__DEFINE_KERNEL(gpuc__random_kernel, NULL, NULL)
