/* ---- Transform and for_each: the loops are the user's own ---- */
#include "kernels.h"

GPUC__SHARED void gpuc__call(const gpuc__run *run, gpuc_span *span, uint64_t first, size_t count)
{
    gpuc_loop *const *loops = run->task->function->loops;
    span->first = first;
    span->count = count;
    span->total = run->count;
    span->parameter = run->task->parameter;
    loops[loops[run->cpu->width] ? run->cpu->width : GPUC_PORTABLE](span);
}

static void gpuc__transform_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                 size_t count)
{
    const gpuc_operand *operands = run->task->operands;
    const size_t most = run->task->uses & GPUC_USES_STRIDE
                            ? run->tile / (GPUC__TILE_BYTES / GPUC__STRIP_BYTES)
                            : count;
    gpuc__sink sink = gpuc__sink_open(run, run->destination, first, workspace->strips[0]);
    gpuc_span span = {.first = 0};
    for (size_t at = 0, strip; at < count; at += strip) {
        strip = gpuc__min(gpuc__min(sink.room, most), count - at);
        span.data[GPUC_DESTINATION] = sink.place;
        for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND && operands[slot].type; slot++)
            span.data[slot] =
                (void *)(uintptr_t)gpuc__fetch(run, &operands[slot], first + at, strip,
                                               operands[slot].type, workspace->strips[slot]);
        gpuc__call(run, &span, first + at, strip);
        gpuc__sink_put(&sink, strip);
    }
    gpuc__sink_close(&sink);
}

static void gpuc__for_each_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc_span span = {.first = 0};
    (void)workspace;
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (run->task->operands[slot].count)
            span.data[slot] = gpuc__element(&run->task->operands[slot], 0);
    gpuc__call(run, &span, first, count);
}

static void gpuc__cpu_transform(gpuc__run *run)
{
    gpuc__for_tiles(run, gpuc__transform_tile);
}

static void gpuc__cpu_for_each(gpuc__run *run)
{
    gpuc__for_tiles(run, gpuc__for_each_tile);
}

GPUC__DEFINE_KERNEL(gpuc__transform_kernel, gpuc__cpu_transform, NULL)
GPUC__DEFINE_KERNEL(gpuc__for_each_kernel, gpuc__cpu_for_each, NULL)
GPUC__DEFINE_KERNEL(gpuc__compute_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__adjacent_difference_kernel, NULL, NULL)
