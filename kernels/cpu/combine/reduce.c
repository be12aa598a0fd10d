/* ---- Reduce ----
 *
 * The totals of aligned blocks, side by side, are reduced as elements are: strips' into a tile's,
 * and tiles' into the result. */
#include "combiner.h"

static void gpuc__dense_total(const gpuc__combiner *combiner, char *out, const char *in,
                              size_t count)
{
    gpuc__levels levels;
    if (!combiner->ordered)
        gpuc__set(out, combiner->size, gpuc__fold(combiner, in, count));
    else if (combiner->sweeps)
        gpuc__set(out, combiner->size, gpuc__sweep_up(combiner, in, count, &levels));
    else
        gpuc__pairwise_total(combiner, out, in, count);
}

GPUC__SHARED void gpuc__join_totals(const gpuc__combiner *combiner, char *out, char *totals,
                                    uint64_t count)
{
    const size_t size = combiner->total_size, strip = combiner->strip;
    if (combiner->positions) {
        gpuc__extremum best, next;
        memcpy(&best, totals, sizeof best);
        for (uint64_t i = 1; i < count; i++) {
            memcpy(&next, totals + i * sizeof next, sizeof next);
            best = gpuc__better(best, next);
        }
        memcpy(out, &best, sizeof best);
        return;
    }
    for (; count > strip; count = gpuc__divide_up(count, strip)) {
        for (uint64_t block = 0; block * strip < count; block++) {
            gpuc__dense_total(combiner, out, totals + block * strip * size,
                              gpuc__min(strip, count - block * strip));
            memcpy(totals + block * size, out, size);
        }
    }
    gpuc__dense_total(combiner, out, totals, count);
}

static void gpuc__position_of(const gpuc__combiner *combiner, char *out, const char *in,
                              uint64_t first, size_t count)
{
    gpuc__extremum best = {INT64_MAX, UINT64_MAX};
    for (size_t at = 0; at < count; at += combiner->strip) {
        const size_t strip = gpuc__min(combiner->strip, count - at);
        best = gpuc__best_position(combiner, best,
                                   in ? in + at * combiner->size
                                      : gpuc__operands(combiner, first + at, strip),
                                   first + at, strip);
    }
    memcpy(out, &best, sizeof best);
}

/* The later levels of pairs are short and slow, so the strips of a tile take those together. */
static void gpuc__total_by_sheets(const gpuc__combiner *combiner, char *out, const char *in,
                                  uint64_t first, size_t count)
{
    const size_t size = combiner->size, strip = combiner->strip;
    char *totals = combiner->desk->totals;
    size_t groups = 0;
    for (size_t at = 0; at < count; at += strip) {
        const size_t piece = gpuc__min(strip, count - at);
        const char *from = in ? in + at * size : gpuc__operands(combiner, first + at, piece);
        if (piece < strip) {
            gpuc__pairwise_total(combiner, totals + groups++ * size, from, piece);
            break;
        }
        gpuc__sheet_up(combiner, totals + groups * size, combiner->desk->levels[0], from, NULL,
                       combiner->direct ? gpuc__bytes_on(from, 2 * strip * size) : from);
        groups += strip / GPUC__SHEET_ROWS;
    }
    gpuc__pairwise_total(combiner, out, totals, groups);
}

GPUC__SHARED void gpuc__total_of(const gpuc__combiner *combiner, char *out, const char *in,
                                 uint64_t first, size_t count)
{
    const gpuc__run *run = combiner->run;
    if (combiner->positions) {
        gpuc__position_of(combiner, out, in, first, count);
        return;
    }
    if (!in && combiner->method == GPUC__ADD && run->source->type == GPUC_U8 && !run->task->map) {
        in = gpuc__fetch(run, run->source, first, count, GPUC_U8, combiner->workspace->input);
        gpuc__set(out, combiner->size, run->loops->sum_bytes(in, count));
        return;
    }
    const char *vectors = !in && count == run->tile && run->task->kind == GPUC_CMD_REDUCE
                              ? gpuc__mapped_totals(combiner, first)
                              : NULL;
    if (vectors) {
        gpuc__dense_total(combiner, out, vectors, count >> gpuc__lane_shift(combiner));
        return;
    }
    /* What has to be fetched goes a strip at a time, to stay in the first-level cache. The levels
     * of a whole tile would spoil the desk, which only a plain reduce does not need. */
    const size_t swept = run->task->kind == GPUC_CMD_REDUCE ? run->tile : 4 * combiner->strip;
    const size_t most = !in && !combiner->direct ? combiner->strip
                        : !combiner->ordered     ? run->tile
                        : combiner->sweeps       ? swept
                                                 : combiner->strip;
    if (combiner->function && count > most) {
        gpuc__total_by_sheets(combiner, out, in, first, count);
        return;
    }
    char *totals = count > most ? combiner->desk->totals : out;
    size_t left = 0;
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        const char *from =
            in ? in + at * combiner->size : gpuc__operands(combiner, first + at, piece);
        gpuc__dense_total(combiner, totals + left++ * combiner->size, from, piece);
    }
    if (left > 1)
        gpuc__dense_total(combiner, out, totals, left);
}

GPUC__SHARED void gpuc__put_total(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                  uint64_t index, gpuc__total *total)
{
    total->restarts = false;
    if (combiner->has_initial)
        gpuc__join(combiner, total, &combiner->empty, total);
    gpuc__put_results(combiner, destination, index,
                      total->bytes + (combiner->positions ? sizeof(int64_t) : 0), 1, NULL);
}

static void gpuc__reduce_tiles(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    gpuc__combiner combiner;
    gpuc__combiner_start(&combiner, run, (gpuc__workspace *)workspace);
    for (gpuc__turn turn = {0, 0, 0}; gpuc__next_tile(team, &turn);)
        gpuc__total_of(&combiner, (char *)run->scratch + turn.tile * combiner.total_size, NULL,
                       turn.tile * run->tile, gpuc__tile_count(run, turn.tile));
}

static void gpuc__cpu_reduce(gpuc__run *run)
{
    gpuc__combiner combiner;
    gpuc__total total;
    run->streaming = false;
    run->tile = gpuc__combined_tile(run->task);
    gpuc__combiner_start(&combiner, run, run->workspace);
    if (run->count > run->tile) {
        gpuc__share_lanes(run, gpuc__tiles_in(run), gpuc__reduce_tiles);
        gpuc__join_totals(&combiner, total.bytes, (char *)run->scratch, run->team.tiles);
    } else if (run->count) {
        gpuc__total_of(&combiner, total.bytes, NULL, 0, run->count);
    } else {
        total = combiner.empty;
        combiner.has_initial = false;
    }
    gpuc__put_total(&combiner, run->destination, 0, &total);
}

static uint64_t gpuc__reduce_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    const size_t tile = gpuc__combined_tile(task);
    return task->count > tile ? gpuc__divide_up(task->count, tile) * gpuc__total_size(task) : 0;
}

GPUC__DEFINE_KERNEL(gpuc__reduce_kernel, gpuc__cpu_reduce, gpuc__reduce_bytes)
