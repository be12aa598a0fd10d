/* ---- From a task to the CPU's kernel ---- */
#include "queue.h"

typedef struct gpuc__cpu_kernel {
    gpuc_kind kind;
    void (*run)(gpuc__run *run);
    uint64_t (*scratch_bytes)(const gpuc_task *task); /* or NULL */
} gpuc__cpu_kernel;

static const gpuc__cpu_kernel gpuc__cpu_kernels[] = {
    {GPUC_CMD_MEMSET, gpuc__cpu_fill, NULL},
    {GPUC_CMD_COPY, gpuc__cpu_copy, NULL},
    {GPUC_CMD_FILL, gpuc__cpu_fill, NULL},
    {GPUC_CMD_SEQUENCE, gpuc__cpu_sequence, NULL},
    {GPUC_CMD_TRANSFORM, gpuc__cpu_transform, NULL},
    {GPUC_CMD_FOR_EACH, gpuc__cpu_for_each, NULL},
    {GPUC_CMD_REDUCE, gpuc__cpu_reduce, gpuc__notice_bytes},
    {GPUC_CMD_SCAN, gpuc__cpu_scan, gpuc__notice_bytes},
    {GPUC_CMD_SELECT, gpuc__cpu_compact, gpuc__notice_bytes},
    {GPUC_CMD_UNIQUE, gpuc__cpu_compact, gpuc__notice_bytes},
};

/* Writing past the cache saves reading the destination. That takes long dense runs, and gains
 * nothing in place, where it has been read already. */
static bool gpuc__streamable(const gpuc_task *task)
{
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION];
    for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND; slot++)
        if (!memcmp(&task->operands[slot].start, &destination->start, sizeof destination->start))
            return false;
    if (task->uses & GPUC_USES_ROWS)
        return task->width * GPUC_TYPE_SIZE(destination->type) >= GPUC__STREAMED_BYTES;
    return destination->stride == 1;
}

GPUC__SHARED gpuc_status gpuc__cpu_plan(void *device, const gpuc_task *task, gpuc_plan *plan)
{
    (void)device;
    size_t index = 0;
    while (gpuc__cpu_kernels[index].kind != task->kind)
        index++;
    const gpuc__cpu_kernel *kernel = &gpuc__cpu_kernels[index];
    const size_t widest = gpuc__widest(task);
    plan->scratch_bytes = kernel->scratch_bytes ? kernel->scratch_bytes(task) : 0;
    plan->state[GPUC__PLAN_KERNEL] = index;
    plan->state[GPUC__PLAN_TILE] = GPUC__TILE_BYTES / (uint32_t)widest;
    plan->state[GPUC__PLAN_BYTES] = task->count * widest;
    plan->state[GPUC__PLAN_STREAMABLE] = gpuc__streamable(task);
    return GPUC_OK;
}

GPUC__SHARED void gpuc__cpu_execute(gpuc__cpu *cpu, const gpuc_work *work,
                                    gpuc__workspace *workspace)
{
    const gpuc_task *task = work->task;
    const uint64_t *state = work->plan->state;
    gpuc__run run = {.cpu = cpu,
                     .loops = cpu->loops,
                     .task = task,
                     .destination = &task->operands[GPUC_DESTINATION],
                     .source = &task->operands[GPUC_SOURCE],
                     .count = task->count,
                     .tile = state[GPUC__PLAN_TILE],
                     .workspace = workspace};
    if (work->scratch.memory)
        run.scratch = (char *)work->scratch.memory + work->scratch.offset;
    if (task->uses & GPUC_USES_LIMIT) {
        uint64_t limit;
        memcpy(&limit, (const char *)task->limit.memory + task->limit.offset, sizeof limit);
        run.count = gpuc__min(run.count, limit);
    }
    run.streaming = state[GPUC__PLAN_STREAMABLE] &&
                    run.count * GPUC_TYPE_SIZE(run.destination->type) >= cpu->stream_bytes;
    gpuc__cpu_kernels[state[GPUC__PLAN_KERNEL]].run(&run);
}
