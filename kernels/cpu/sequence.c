/* ---- Sequences ---- */
#include "kernels.h"

/* f(k) for `count` keys k from `key`. */
static void gpuc__sequence_values(const gpuc__run *run, char *out, uint64_t key, size_t count)
{
    const gpuc_operand *table = &run->task->operands[GPUC_TABLE];
    const size_t size = GPUC_TYPE_SIZE(table->type);
    if (run->task->function) {
        gpuc__call_map(run, run->task->function, out, NULL, NULL, key, count);
    } else if (table->type) {
        gpuc__move(out, size, gpuc__element(table, key), gpuc__byte_step(table), size, count);
    } else {
        run->loops->ramp(out, run->task, key, count);
    }
}

/* Writes as many of `count` elements as one call of a loop can, and says how many. */
static size_t gpuc__sequence_piece(const gpuc__run *run, char *values, char *out, uint64_t first,
                                   size_t count)
{
    const gpuc_task *task = run->task;
    const uint64_t key = first / task->batch % task->period;
    if (task->batch == 1) {
        count = gpuc__min(count, task->period - key);
        gpuc__sequence_values(run, out, key, count);
        return count;
    }
    const size_t size = GPUC_TYPE_SIZE(run->generated);
    const size_t lead = gpuc__min(task->batch - first % task->batch, count);
    const size_t batch = gpuc__min(task->batch, count);
    const size_t keys = gpuc__min(1 + gpuc__divide_up(count - lead, batch),
                                  gpuc__min(task->period - key, GPUC__STRIP_BYTES / size));
    count = gpuc__min(count, lead + (keys - 1) * batch);
    gpuc__sequence_values(run, values, key, keys);
    gpuc__repeat(run, out, values, size, lead, batch, count);
    return count;
}

static void gpuc__generate_sequence(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc_task *task = run->task;
    if (task->batch == 1 && task->period == UINT64_MAX) {
        gpuc__sequence_values(run, out, first, count);
        return;
    }
    const size_t size = GPUC_TYPE_SIZE(run->generated);
    const size_t cycle = gpuc__min(gpuc__extent(task->batch, task->period, 0), count);
    for (size_t at = 0; at < cycle;)
        at += gpuc__sequence_piece(run, workspace->strips[1], out + at * size, first + at,
                                   cycle - at);
    gpuc__replicate(out, cycle * size, count * size);
}

/* A table's count may lower the period, and the ramp of a half float is that of an f32. */
static void gpuc__cpu_sequence(gpuc__run *run)
{
    const gpuc_task *const given = run->task;
    const gpuc_type type = run->destination->type;
    gpuc_type generated = given->function ? gpuc__passed_as(type) : gpuc__computed_as(type);
    gpuc_task task;
    if (given->operands[GPUC_TABLE].type) {
        if (run->count && !run->table_count) {
            gpuc__fault(run);
            return;
        }
        task = *given;
        task.period = gpuc__min(task.period, run->table_count);
        generated = type;
        run->task = &task;
    } else if (!given->function && gpuc__is_half(type)) {
        task = *given;
        task.value[0] = gpuc__converted(run, GPUC_F32, task.value[0], type);
        task.step = gpuc__converted(run, GPUC_F32, task.step, type);
        run->task = &task;
    }
    gpuc__generate_all(run, generated, run->tile, gpuc__generate_sequence);
    run->task = given;
}

GPUC__DEFINE_KERNEL(gpuc__sequence_kernel, gpuc__cpu_sequence, NULL)
