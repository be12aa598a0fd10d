/* ---- Sort: its scratch and its segments. sort/sorter.h says how it works ---- */
#include "kernels.h"
#include "sort/sorter.h"

GPUC__STATIC_ASSERT(sizeof(gpuc__desk) <= sizeof(gpuc__workspace), "a desk must fit a workspace");

/* The scratch holds the keys, then the values, and then the table. */
typedef struct gpuc__sort_layout {
    size_t value_size;
    uint64_t values, table, end;
} gpuc__sort_layout;

static gpuc__sort_layout gpuc__lay_out_sort(const gpuc_task *task)
{
    const int values = task->uses & GPUC_USES_INDICES ? GPUC_DESTINATION : GPUC_SECOND_DESTINATION;
    gpuc__sort_layout layout = {GPUC_TYPE_SIZE(task->operands[values].type), 0, 0, 0};
    if (task->count <= GPUC__MOST_LONG_WORDS &&
        task->count * layout.value_size <= 8 * GPUC__MOST_LONG_WORDS)
        return layout; /* it all happens on a desk */
    layout.values =
        gpuc__round_up(task->count * GPUC_TYPE_SIZE(task->operands[GPUC_SOURCE].type), 64);
    layout.table = layout.values + gpuc__round_up(task->count * layout.value_size, 64);
    layout.end = layout.table + gpuc__min(layout.table / 25, 8 << 20);
    return layout;
}

static uint64_t gpuc__sort_scratch_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__lay_out_sort(task).end;
}

/* ---- Segments. Segment i ends at offset i, and one more ends at the count. */

enum { GPUC__CHECKED_OFFSETS = 32 << 10, GPUC__BATCH_ELEMENTS = 4 << 10 };

typedef struct gpuc__segmenting {
    gpuc__pass pass;
    gpuc__column offsets;
    gpuc_type type;
    uint64_t offset_count;
    bool faulty;
} gpuc__segmenting;

/* A negative offset comes out past any count. */
static inline uint64_t gpuc__segment_start(const gpuc__segmenting *all, uint64_t segment)
{
    if (!segment || segment > all->offset_count)
        return segment ? all->pass.range.count : 0;
    const char *cell = gpuc__cell(all->offsets, segment - 1);
    const int64_t offset = gpuc__word_at(cell, GPUC_TYPE_SIZE(all->type), 0);
    return all->type == GPUC_U32 ? (uint32_t)offset : (uint64_t)offset;
}

static void gpuc__check_sort_offsets(gpuc__pass *pass, gpuc__desk *desk, uint64_t block)
{
    (void)desk;
    gpuc__segmenting *all = (gpuc__segmenting *)pass;
    const uint64_t first = block * GPUC__CHECKED_OFFSETS;
    const uint64_t end = gpuc__min(first + GPUC__CHECKED_OFFSETS, all->offset_count + 1);
    for (uint64_t segment = first; segment < end; segment++)
        if (gpuc__segment_start(all, segment) > gpuc__segment_start(all, segment + 1))
            gpuc__store(&all->faulty, true);
}

/* The first segment that starts at `element` or later. */
static uint64_t gpuc__segment_from(const gpuc__segmenting *all, uint64_t element)
{
    uint64_t low = 0, high = all->offset_count + 1;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (gpuc__segment_start(all, middle) < element)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sorts the segments that start in a part. Short ones go in batches, as one leaf. */
static void gpuc__sort_segments(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__segmenting *all = (gpuc__segmenting *)pass;
    const uint64_t last = gpuc__part_start(pass, part + 1);
    uint64_t segment = gpuc__segment_from(all, gpuc__part_start(pass, part));
    for (uint64_t first; (first = gpuc__segment_start(all, segment)) < last;) {
        size_t batched = 0;
        uint64_t start = first, end = first;
        desk->segments[0] = 0;
        for (; start < last && batched < GPUC__MOST_BATCHED; start = end, segment++) {
            end = gpuc__segment_start(all, segment + 1);
            if (end - first > GPUC__BATCH_ELEMENTS)
                break;
            desk->segments[batched + 1] = (uint16_t)(end - first);
            batched += end > start;
        }
        if (batched) {
            gpuc__sort_leaf(pass->sorter, desk, pass->range.side, first, batched);
        } else {
            const gpuc__range range = {first, end - first, pass->range.side, 0, 0};
            gpuc__sort_range(pass->sorter, desk, range);
            segment++;
        }
    }
}

static void gpuc__sort_by_offsets(const gpuc__pass *whole)
{
    const gpuc__run *run = whole->sorter->run;
    const gpuc_operand *offsets = &run->task->operands[GPUC_TABLE];
    gpuc__segmenting all = {*whole, gpuc__column_of(offsets), offsets->type, run->table_count,
                            false};
    gpuc__run_pass(&all.pass, all.offset_count / GPUC__CHECKED_OFFSETS + 1,
                   gpuc__check_sort_offsets);
    all.pass.parts = gpuc__divide_up(run->count, 2 * GPUC__BATCH_ELEMENTS);
    if (all.faulty)
        gpuc__fault(run);
    else
        gpuc__run_pass(&all.pass, all.pass.parts, gpuc__sort_segments);
}

/* ---- The kernel */

static void gpuc__place_sides(gpuc__sorter *sorter, const gpuc__run *run)
{
    const gpuc_operand *operands = run->task->operands;
    const gpuc__sort_layout layout = gpuc__lay_out_sort(run->task);
    sorter->value_size = layout.value_size;
    sorter->source.keys = gpuc__column_of(run->source);
    if (run->task->uses & GPUC_USES_INDICES) {
        sorter->destination.values = gpuc__column_of(run->destination);
    } else {
        sorter->source.values = gpuc__column_of(&operands[GPUC_SECOND]);
        sorter->destination.keys = gpuc__column_of(run->destination);
        sorter->destination.values = gpuc__column_of(&operands[GPUC_SECOND_DESTINATION]);
    }
    if (!layout.end)
        return;
    char *scratch = (char *)run->scratch;
    const gpuc__side side = {
        {scratch, sorter->order.size},
        {layout.value_size ? scratch + layout.values : NULL, layout.value_size}};
    sorter->scratch = side;
    sorter->table = (uint64_t *)(void *)(scratch + layout.table);
    sorter->table_size = (layout.end - layout.table) / sizeof *sorter->table;
}

/* An argsort in place would lose the keys that it looks up, so the scratch becomes their source. */
static void gpuc__keep_keys(gpuc__sorter *sorter, const gpuc__pass *whole)
{
    const gpuc__column absent = {NULL, 0};
    const gpuc__side copy = {sorter->scratch.keys, absent};
    gpuc__copy_range(whole, &copy);
    sorter->source.keys = copy.keys;
    sorter->scratch.keys = absent;
}

static void gpuc__cpu_sort(gpuc__run *run)
{
    gpuc__range waiting[GPUC__MOST_SHARED_RANGES];
    gpuc__desk *desk = (gpuc__desk *)(void *)run->workspace;
    gpuc__sorter sorter;
    gpuc__clear(&sorter, sizeof sorter);
    sorter.run = run;
    sorter.order = gpuc__order_of(run);
    gpuc__place_sides(&sorter, run);
    const bool short_words =
        !sorter.value_size && sorter.order.size < 8 && !sorter.order.ranking.infinity;
    sorter.leaf = short_words ? GPUC__MOST_SHORT_WORDS : GPUC__MOST_LONG_WORDS;
    /* Waiting ranges are disjoint, so this many fit. */
    const uint64_t shares = gpuc__min(4 * (run->cpu->pool.size + 1), GPUC__MOST_SHARED_RANGES);
    sorter.long_range = gpuc__max(run->count / shares, sorter.leaf);
    sorter.waiting = waiting;
    /* Even in place, a long destination has left the cache by the time that it is written. */
    run->streaming = sorter.destination.keys.step == sorter.order.size &&
                     gpuc__moves_past_cache(run->cpu, run->count * sorter.order.size);

    const gpuc__range range = {0, run->count, &sorter.source, 0, 0};
    const gpuc__pass whole = gpuc__pass_over(&sorter, desk, range, true);
    if (run->count > sorter.leaf && sorter.destination.values.start == sorter.source.keys.start)
        gpuc__keep_keys(&sorter, &whole);
    if (run->task->uses & GPUC_USES_TABLE)
        gpuc__sort_by_offsets(&whole);
    else
        gpuc__sort_range(&sorter, desk, range);
    gpuc__sort_waiting(&sorter, desk);
    if (run->streaming)
        gpuc__stream_fence();
}

GPUC__DEFINE_KERNEL(gpuc__sort_kernel, gpuc__cpu_sort, gpuc__sort_scratch_bytes)
