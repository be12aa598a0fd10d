/* ---- Select and unique ----
 *
 * A tile packs what it keeps into the thread's workspace, posts how many that is, and copies them
 * out behind those of the earlier tiles. Those have then all been read, so it is safe in place. */
#include "kernels.h"

/* Sets a bit for each of `count` elements that differs from the one before it, or else from 0. */
static void gpuc__mark_different(const gpuc__run *run, uint64_t *bits, const char *in,
                                 gpuc_type type, size_t count, bool from_previous)
{
    static const uint64_t zeros[64] = {0};
    const size_t size = GPUC_TYPE_SIZE(type), words = count / 64, rest = count % 64;
    const size_t back = from_previous ? size : 0;
    run->loops->differ(bits, in, back ? in - back : (const char *)zeros, 64 * back, type, words);
    if (rest) {
        uint64_t padded[65] = {0};
        char *tail = (char *)(padded + 1);
        memcpy(tail - back, in + words * 64 * size - back, back + rest * size);
        run->loops->differ(bits + words, tail, back ? tail - back : (const char *)zeros, 0, type,
                           1);
        bits[words] &= (UINT64_C(1) << rest) - 1;
    }
}

static char *gpuc__pack_strip(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                              uint64_t first, size_t count)
{
    const gpuc_task *task = run->task;
    const gpuc_operand *source = run->source, *flags = &task->operands[GPUC_SECOND];
    const bool unique = task->kind == GPUC_CMD_UNIQUE, indices = task->uses & GPUC_USES_INDICES;
    uint64_t *bits = (uint64_t *)(void *)workspace->strips[2];
    const char *values = NULL;
    if (!indices || task->function)
        values = gpuc__fetch(run, source, first - unique, count + unique, source->type,
                             workspace->strips[0]) +
                 unique * GPUC_TYPE_SIZE(source->type);
    if (unique) {
        gpuc__mark_different(run, bits, values, source->type, count, true);
    } else if (task->function) {
        gpuc_span span = {.data = {workspace->strips[1], (void *)(uintptr_t)values}};
        gpuc__call(run, &span, first, count);
        gpuc__mark_different(run, bits, workspace->strips[1], GPUC_U8, count, false);
    } else {
        gpuc__mark_different(
            run, bits, gpuc__fetch(run, flags, first, count, flags->type, workspace->strips[1]),
            flags->type, count, false);
    }
    return run->loops->keep(out, indices ? NULL : values, first, bits,
                            GPUC_TYPE_SIZE(run->destination->type), count);
}

/* Returns how many elements of the tile are now in the workspace. */
static size_t gpuc__pack_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t tile)
{
    const size_t size = GPUC_TYPE_SIZE(run->destination->type);
    const size_t strip = run->tile / (GPUC__TILE_BYTES / GPUC__STRIP_BYTES);
    const uint64_t end = tile * run->tile + gpuc__tile_count(run, tile);
    uint64_t at = tile * run->tile;
    char *out = workspace->work;
    if (!at && run->task->kind == GPUC_CMD_UNIQUE) {
        memcpy(out, gpuc__element(run->source, at++), size);
        out += size;
    }
    for (; at < end; at += strip)
        out = gpuc__pack_strip(run, workspace, out, at, gpuc__min(strip, end - at));
    return (size_t)(out - workspace->work) / size;
}

static void gpuc__compact_tiles(gpuc__team *team, void *memory)
{
    const gpuc__run *run = (const gpuc__run *)team;
    gpuc__workspace *workspace = (gpuc__workspace *)memory;
    uint64_t counted = 0, offset = 0;
    for (uint64_t tile = gpuc__take_tile(team), next; tile < team->tiles; tile = next) {
        const size_t kept = gpuc__pack_tile(run, workspace, tile);
        gpuc__post(run, tile, kept);
        next = gpuc__take_tile(team);
        for (; counted < tile; counted++)
            offset += gpuc__await_notice(run, counted);

        /* A tile that stays as it is must not be written: unique's next tile reads its end. */
        const bool stays =
            run->task->kind == GPUC_CMD_UNIQUE && kept == run->tile &&
            gpuc__element(run->destination, offset) == gpuc__element(run->source, tile * run->tile);
        if (!stays)
            gpuc__emit(run, run->destination, offset, workspace->work, kept,
                       gpuc__ahead(run, run->source, next));
        if (tile + 1 == team->tiles)
            *(uint64_t *)(void *)gpuc__element(&run->task->operands[GPUC_COUNT], 0) = offset + kept;
    }
    if (run->streaming)
        gpuc__stream_fence();
}

static void gpuc__cpu_compact(gpuc__run *run)
{
    memset(gpuc__element(&run->task->operands[GPUC_COUNT], 0), 0, sizeof(uint64_t));
    gpuc__share_noticed_tiles(run, gpuc__compact_tiles);
}

GPUC__DEFINE_KERNEL(gpuc__select_kernel, gpuc__cpu_compact, gpuc__notice_bytes)
GPUC__DEFINE_KERNEL(gpuc__partition_kernel, NULL, NULL)
GPUC__DEFINE_KERNEL(gpuc__run_lengths_kernel, NULL, NULL)
