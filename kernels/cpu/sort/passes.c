/* ---- Passes over a range, and the two that spare a sorted one its split ---- */
#include "sorter.h"

static void gpuc__take_parts(gpuc__team *team, void *workspace)
{
    gpuc__pass *pass = (gpuc__pass *)team;
    for (uint64_t part; (part = gpuc__take_tile(team)) < team->tiles;)
        pass->each(pass, (gpuc__desk *)workspace, part);
    gpuc__stream_fence();
}

GPUC__SHARED void gpuc__run_pass(gpuc__pass *pass, uint64_t parts, gpuc__part_work *each)
{
    pass->each = each;
    pass->team.work = gpuc__take_parts;
    pass->team.tiles = parts;
    pass->team.ticket = 0;
    pass->team.seats = pass->shared && parts ? (uint32_t)gpuc__min(parts - 1, UINT32_MAX) : 0;
    gpuc__pool_run(&pass->sorter->run->cpu->pool, &pass->team, pass->desk);
}

GPUC__SHARED gpuc__pass gpuc__pass_over(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                                        bool shared)
{
    const uint64_t helpers = shared ? sorter->run->cpu->pool.size : 0;
    gpuc__pass pass;
    gpuc__clear(&pass, sizeof pass);
    pass.sorter = sorter;
    pass.desk = desk;
    pass.range = range;
    pass.parts = helpers ? gpuc__min(4 * (helpers + 1), range.count / (8 << 10) + 1) : 1;
    pass.shared = shared;
    return pass;
}

GPUC__SHARED uint64_t gpuc__part_start(const gpuc__pass *pass, uint64_t part)
{
    const uint64_t length = gpuc__round_up(gpuc__divide_up(pass->range.count, pass->parts), 64);
    return pass->range.first + gpuc__min(part * length, pass->range.count);
}

/* ---- The survey */

typedef struct gpuc__survey {
    gpuc__pass pass;
    gpuc__bounds *bounds;
    bool unsorted, locked;
} gpuc__survey;

static void gpuc__survey_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    gpuc__survey *survey = (gpuc__survey *)pass;
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    const uint64_t last = pass->range.first + pass->range.count;
    gpuc__bounds bounds = {INT64_MAX, INT64_MIN};
    /* A strip's last key is the next one's first. */
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP - 1) {
        const size_t count = gpuc__min(GPUC__SORT_STRIP, last - at);
        const bool unsorted = gpuc__load(&survey->unsorted);
        if (unsorted && !survey->bounds)
            return;
        gpuc__rank_side(pass->sorter, desk->words, pass->range.side, at, count);
        if (!unsorted && !loops->ascend(desk->words, count))
            gpuc__store(&survey->unsorted, true);
        if (survey->bounds) {
            const gpuc__bounds strip = loops->bounds(desk->words, count, 0);
            bounds = gpuc__cover(bounds, strip.lowest, strip.highest);
        }
    }
    if (survey->bounds) {
        gpuc__lock_findings(&survey->locked);
        *survey->bounds = gpuc__cover(*survey->bounds, bounds.lowest, bounds.highest);
        gpuc__store(&survey->locked, false);
    }
}

GPUC__SHARED bool gpuc__survey_range(const gpuc__pass *pass, gpuc__bounds *bounds)
{
    gpuc__survey survey = {*pass, bounds, false, false};
    if (bounds) {
        bounds->lowest = INT64_MAX;
        bounds->highest = INT64_MIN;
    } else { /* most ranges give themselves away before it is worth waking a thread */
        gpuc__rank_side(pass->sorter, pass->desk->words, pass->range.side, pass->range.first, 64);
        if (!pass->sorter->order.loops->ascend(pass->desk->words, 64))
            return false;
    }
    gpuc__run_pass(&survey.pass, pass->parts, gpuc__survey_part);
    return !survey.unsorted;
}

/* ---- The copy */

typedef struct gpuc__range_copy {
    gpuc__pass pass;
    const gpuc__side *to;
} gpuc__range_copy;

static void gpuc__copy_column(gpuc__column out, gpuc__column in, size_t size, uint64_t first,
                              size_t count)
{
    if (!out.start || out.start == in.start)
        return;
    out.start = gpuc__cell(out, first);
    if (in.start)
        gpuc__move(out.start, out.step, gpuc__cell(in, first), in.step, size, count);
    else
        gpuc__number_cells(out, size, first, count);
}

static void gpuc__copy_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    (void)desk;
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__side *from = pass->range.side, *to = ((gpuc__range_copy *)pass)->to;
    const uint64_t first = gpuc__part_start(pass, part);
    const size_t count = gpuc__part_start(pass, part + 1) - first, size = sorter->order.size;
    if (sorter->run->streaming && from->keys.step == size && from->keys.start != to->keys.start)
        gpuc__emit(sorter->run, sorter->run->destination, first, gpuc__cell(from->keys, first),
                   count, NULL);
    else
        gpuc__copy_column(to->keys, from->keys, size, first, count);
    gpuc__copy_column(to->values, from->values, sorter->value_size, first, count);
}

GPUC__SHARED void gpuc__copy_range(const gpuc__pass *pass, const gpuc__side *to)
{
    gpuc__range_copy copy = {*pass, to};
    gpuc__run_pass(&copy.pass, pass->parts, gpuc__copy_part);
}
