/* ---- Splitting a range into buckets ---- */
#include "../vector/common.h"
#include "sorter.h"

enum {
    GPUC__SHARED_SPLIT_BITS = 11,
    GPUC__OWN_SPLIT_BITS = 8, /* a thread keeps the counts of its own splits on its stack */
    GPUC__LEAST_SPLIT_BITS = 5,
    GPUC__LEAST_UNEVEN_BITS = 7, /* a logarithmic scale needs two buckets for each length */
    GPUC__LEAST_CENSUS = 4 << 10,
    GPUC__LINES_BYTES = 256 << 10,
    /* Samples can mislead, so deeper splits find their true bounds. That limits the depth. */
    GPUC__SAMPLED_DEPTH = 4
};

typedef struct gpuc__split {
    gpuc__pass pass;
    gpuc__scale scale;
    uint64_t *starts; /* of each bucket, and the last one's end */
    uint64_t *counts; /* a row for each part; later, what the parts before it put in each bucket */
    const gpuc__side *to;
} gpuc__split;

/* What counting and sending make of a thread's workspace. */
typedef struct gpuc__split_work {
    char lines[GPUC__LINES_BYTES];
    uint64_t next[1 << GPUC__SHARED_SPLIT_BITS];
    char words[8 * GPUC__SORT_STRIP + GPUC__WORDS_SLACK];
    char keys[8 * GPUC__SORT_STRIP];
    uint32_t buckets[GPUC__SORT_STRIP];
    uint8_t turns[1 << GPUC__SHARED_SPLIT_BITS]; /* the low bits of each bucket's next place */
} gpuc__split_work;

GPUC__STATIC_ASSERT(sizeof(gpuc__split_work) <= sizeof(gpuc__workspace),
                    "a split must fit a workspace");

/* ---- Counting and moving */

static size_t gpuc__classify_strip(const gpuc__split *split, gpuc__split_work *work, uint64_t first,
                                   uint64_t end)
{
    const gpuc__sorter *sorter = split->pass.sorter;
    const size_t count = gpuc__min(GPUC__SORT_STRIP, end - first);
    const gpuc__order *order = &sorter->order;
    const gpuc__column keys = split->pass.range.side->keys;
    if (count == GPUC__SORT_STRIP && gpuc__keys_are_words(order, keys)) {
        order->loops->classify(work->buckets, gpuc__cell(keys, first), count, order->ranking.flip,
                               &split->scale);
    } else {
        gpuc__rank_side(sorter, work->words, split->pass.range.side, first, count);
        order->loops->classify(work->buckets, work->words, count, 0, &split->scale);
    }
    return count;
}

/* Where the next strip's keys are, to prefetch them while this one is counted. */
static const char *gpuc__keys_ahead(const gpuc__pass *pass, const gpuc__split_work *work,
                                    uint64_t at, uint64_t end)
{
    const gpuc__column keys = pass->range.side->keys;
    const bool whole = keys.step == pass->sorter->order.size && at + 2 * GPUC__SORT_STRIP <= end;
    return whole ? gpuc__cell(keys, at + GPUC__SORT_STRIP) : work->keys;
}

static void gpuc__count_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    memset(work->next, 0, split->scale.buckets * sizeof *work->next);
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, work, at, end),
                     size = pass->sorter->order.size;
        const char *ahead = gpuc__keys_ahead(pass, work, at, end);
        size_t i = 0;
        for (; i + 8 <= count; i += 8) {
            __builtin_prefetch(ahead + i * size);
            GPUC__UNROLLED
            for (size_t j = 0; j < 8; j++)
                work->next[work->buckets[i + j]]++;
        }
        for (; i < count; i++)
            work->next[work->buckets[i]]++;
    }
    memcpy(split->counts + part * split->scale.buckets, work->next,
           split->scale.buckets * sizeof *work->next);
}

enum { GPUC__SUMMED_BUCKETS = 64 };

/* Scans a block of buckets down the parts, and leaves their sizes in place of their starts. */
static void gpuc__sum_buckets(gpuc__pass *pass, gpuc__desk *desk, uint64_t block)
{
    (void)desk;
    const gpuc__split *split = (gpuc__split *)pass;
    const size_t first = block * GPUC__SUMMED_BUCKETS;
    const size_t count = gpuc__min(GPUC__SUMMED_BUCKETS, split->scale.buckets - first);
    uint64_t totals[GPUC__SUMMED_BUCKETS] = {0};
    for (uint64_t part = 0; part < pass->parts; part++) {
        uint64_t *row = split->counts + part * split->scale.buckets + first;
        for (size_t i = 0; i < count; i++) {
            const uint64_t before = totals[i];
            totals[i] += row[i];
            row[i] = before;
        }
    }
    memcpy(split->starts + first, totals, count * sizeof *totals);
}

/* Writing to many places at once overwhelms the caches and the page tables, so each bucket gathers
 * a line of elements first. An element's place in its line follows from its place on the other
 * side. Lines are streamed even where the range would fit the last cache, which is faster. */
typedef struct gpuc__sender {
    const gpuc__split *split;
    gpuc__split_work *work;
    size_t line; /* in elements: a power of two, up to 256 */
    size_t key_size, value_size;
    char *value_lines;
} gpuc__sender;

static inline void gpuc__send_cells(const gpuc__sender *sender, gpuc__column out, uint64_t first,
                                    const char *in, size_t size, size_t count)
{
    char *cell = gpuc__cell(out, first);
    if (out.step == size && !(((uintptr_t)cell | (uintptr_t)in | count * size) % 64))
        sender->split->pass.sorter->run->loops->stream(cell, in, count * size / 64, NULL);
    else
        gpuc__move(cell, out.step, in, size, size, count);
}

/* Sends what the bucket's line holds, up to its slot `end`. */
static void gpuc__send_line(const gpuc__sender *sender, size_t bucket, size_t end)
{
    const gpuc__split *split = sender->split;
    const uint64_t first = sender->work->next[bucket];
    const size_t start = first & (sender->line - 1), count = end - start,
                 slot = bucket * sender->line + start;
    sender->work->next[bucket] += count;
    if (split->to->keys.start)
        gpuc__send_cells(sender, split->to->keys, first,
                         sender->work->lines + slot * sender->key_size, sender->key_size, count);
    if (sender->value_size)
        gpuc__send_cells(sender, split->to->values, first,
                         sender->value_lines + slot * sender->value_size, sender->value_size,
                         count);
}

static inline void gpuc__assign_slot(gpuc__split_work *work, uint32_t line, size_t i)
{
    const uint32_t bucket = work->buckets[i];
    work->buckets[i] = bucket * line + (work->turns[bucket]++ & (line - 1));
}

/* Turns the strip's buckets into slots of the lines. Were this one loop with the next, each count
 * would wait to learn where the last element went. */
static void gpuc__assign_slots(gpuc__split_work *work, uint32_t line, size_t count,
                               const char *ahead, size_t size)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(ahead + i * size);
        GPUC__UNROLLED
        for (size_t j = 0; j < 8; j++)
            gpuc__assign_slot(work, line, i + j);
    }
    for (; i < count; i++)
        gpuc__assign_slot(work, line, i);
}

GPUC__FOLDED void gpuc__send_sized(const gpuc__sender *sender, gpuc__column keys, size_t key_size,
                                   gpuc__column values, size_t value_size, size_t count)
{
    gpuc__split_work *work = sender->work;
    char *value_lines = sender->value_lines;
    const size_t line = sender->line;
    for (size_t i = 0; i < count; i++, keys.start += keys.step, values.start += values.step) {
        const size_t slot = work->buckets[i];
        gpuc__copy_cell(work->lines + slot * key_size, keys.start, key_size);
        if (value_size)
            gpuc__copy_cell(value_lines + slot * value_size, values.start, value_size);
        if (__builtin_expect(!((slot + 1) & (line - 1)), 0))
            gpuc__send_line(sender, slot >> __builtin_ctzll(line), line);
    }
}

static void gpuc__send_strip(const gpuc__sender *sender, uint64_t first, size_t count)
{
    const gpuc__pass *pass = &sender->split->pass;
    const size_t key_size = sender->key_size, value_size = sender->value_size;
    const gpuc__column keys =
        gpuc__keys_at(pass->sorter, pass->range.side, first, count, sender->work->keys);
    gpuc__column values = keys;
    if (value_size)
        values = gpuc__values_at(pass->sorter, pass->range.side, first, count, sender->work->words);

    if (key_size == 4 && !value_size)
        gpuc__send_sized(sender, keys, 4, values, 0, count);
    else if (key_size == 8 && !value_size)
        gpuc__send_sized(sender, keys, 8, values, 0, count);
    else if (key_size == 4 && value_size == 4)
        gpuc__send_sized(sender, keys, 4, values, 4, count);
    else
        gpuc__send_sized(sender, keys, key_size, values, value_size, count);
}

static void gpuc__send_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const gpuc__sorter *sorter = pass->sorter;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk;
    const size_t key_size = sorter->order.size, size = key_size + sorter->value_size;
    const size_t room = gpuc__min(GPUC__LINES_BYTES / split->scale.buckets, 256) / size;
    const size_t line = (size_t)1 << gpuc__bit_length(room / 2);
    const gpuc__sender sender = {split,
                                 work,
                                 line,
                                 key_size,
                                 sorter->value_size,
                                 work->lines + split->scale.buckets * line * key_size};
    const uint64_t end = gpuc__part_start(pass, part + 1);
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++) {
        work->next[bucket] =
            split->starts[bucket] + split->counts[part * split->scale.buckets + bucket];
        work->turns[bucket] = (uint8_t)work->next[bucket];
    }
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, work, at, end);
        gpuc__assign_slots(work, (uint32_t)line, count, gpuc__keys_ahead(pass, work, at, end),
                           key_size);
        gpuc__send_strip(&sender, at, count);
    }
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++)
        gpuc__send_line(&sender, bucket, work->turns[bucket] & (line - 1));
}

GPUC__FOLDED void gpuc__place_sized(gpuc__column out, gpuc__column in, size_t size,
                                    const uint32_t *places, size_t count)
{
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++, in.start += in.step) {
        char *cell = gpuc__cell(out, places[i]);
        __builtin_prefetch(gpuc__bytes_on(cell, 128), 1);
        gpuc__copy_cell(cell, in.start, size);
    }
}

GPUC__ONCE static void gpuc__place_cells(gpuc__column out, uint64_t first, gpuc__column in,
                                         size_t size, const uint32_t *places, size_t count)
{
    out.start = gpuc__cell(out, first);
    if (size == 4)
        gpuc__place_sized(out, in, 4, places, count);
    else if (size == 8)
        gpuc__place_sized(out, in, 8, places, count);
    else
        gpuc__place_sized(out, in, size, places, count);
}

/* A range that fits the cache has few buckets, and needs no lines. */
static void gpuc__place_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const gpuc__sorter *sorter = pass->sorter;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk;
    const uint64_t first = pass->range.first, end = gpuc__part_start(pass, part + 1);
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++)
        work->next[bucket] =
            split->starts[bucket] - first + split->counts[part * split->scale.buckets + bucket];
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, work, at, end);
        GPUC__UNROLLED_BY(4)
        for (size_t i = 0; i < count; i++)
            work->buckets[i] = (uint32_t)work->next[work->buckets[i]]++;
        if (split->to->keys.start)
            gpuc__place_cells(split->to->keys, first,
                              gpuc__keys_at(sorter, pass->range.side, at, count, work->keys),
                              sorter->order.size, work->buckets, count);
        if (sorter->value_size)
            gpuc__place_cells(split->to->values, first,
                              gpuc__values_at(sorter, pass->range.side, at, count, work->words),
                              sorter->value_size, work->buckets, count);
    }
}

static void gpuc__sort_bucket(gpuc__pass *pass, gpuc__desk *desk, uint64_t bucket)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const uint64_t first = split->starts[bucket];
    const gpuc__range range = {first, split->starts[bucket + 1] - first, split->to,
                               pass->range.depth + 1, 0};
    gpuc__sort_range(pass->sorter, desk, range);
}

static void gpuc__split_and_sort(gpuc__split *split)
{
    gpuc__pass *pass = &split->pass;
    const bool shared = pass->shared;
    gpuc__run_pass(pass, pass->parts, gpuc__count_part);
    pass->shared = shared && pass->parts * split->scale.buckets > 16 << 10;
    gpuc__run_pass(pass, gpuc__divide_up(split->scale.buckets, GPUC__SUMMED_BUCKETS),
                   gpuc__sum_buckets);
    pass->shared = shared;
    uint64_t start = pass->range.first;
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++) {
        const uint64_t count = split->starts[bucket];
        split->starts[bucket] = start;
        start += count;
    }
    split->starts[split->scale.buckets] = start;
    const uint64_t bytes =
        pass->range.count * (pass->sorter->order.size + pass->sorter->value_size);
    gpuc__run_pass(pass, pass->parts,
                   bytes <= GPUC__DISTANT_BYTES ? gpuc__place_part : gpuc__send_part);
    gpuc__run_pass(pass, split->scale.buckets, gpuc__sort_bucket);
}

/* ---- Choosing a way */

/* Sorts a range that is no leaf. The table has room for at least two rows of the fewest buckets. */
static void gpuc__sort_large(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                             uint64_t *table, uint64_t table_size)
{
    const gpuc__pass pass = gpuc__pass_over(sorter, desk, range, table == sorter->table);
    const bool sampled = pass.range.depth < GPUC__SAMPLED_DEPTH;
    gpuc__bounds bounds;
    if (gpuc__survey_range(&pass, sampled ? NULL : &bounds)) {
        gpuc__copy_range(&pass, &sorter->destination);
        return;
    }
    /* Enough for leaves that fit the first-level cache. */
    const uint64_t wanted = gpuc__max(pass.range.count >> (sorter->order.loops->part ? 13 : 12),
                                      1 << GPUC__LEAST_SPLIT_BITS);
    const uint64_t lines = GPUC__LINES_BYTES / 8 / (sorter->order.size + sorter->value_size);
    const uint64_t room =
        gpuc__min(gpuc__min(lines, (table_size - 1) / 2), 1 << GPUC__SHARED_SPLIT_BITS);
    const int bits = gpuc__bit_length(gpuc__min(wanted, room)) - 1;
    gpuc__split split = {pass, {GPUC__LINEAR, 0, {0, 0}, 0, 0}, table, NULL, NULL};
    split.to = pass.range.side == &sorter->scratch ? &sorter->destination : &sorter->scratch;
    if (sampled) {
        const size_t samples = gpuc__sample_range(&pass);
        const bool repeats = gpuc__calls_for_census(&pass, samples);
        if (!repeats && gpuc__sort_by_halves(&pass, split.to, gpuc__middle_sample(&pass, samples)))
            return;
        const uint64_t uneven =
            gpuc__max(wanted, sorter->order.loops->size / 4 << GPUC__LEAST_UNEVEN_BITS);
        split.scale = gpuc__sampled_scale(&pass, samples, bits,
                                          gpuc__bit_length(gpuc__min(uneven, room)) - 1);
        if (repeats && gpuc__sort_by_census(&pass))
            return;
    } else {
        split.scale = gpuc__make_scale(sorter->order.loops, GPUC__LINEAR, bounds, bits);
    }

    split.counts = table + split.scale.buckets + 1;
    split.pass.parts = gpuc__min(pass.parts, (table_size - 1) / split.scale.buckets - 1);
    gpuc__split_and_sort(&split);
}

/* A leaf that a split has made has been sampled already, as part of its range. */
static bool gpuc__count_leaf(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range)
{
    if (range.depth || range.count < GPUC__LEAST_CENSUS || sorter->value_size)
        return false;
    const gpuc__pass pass = gpuc__pass_over(sorter, desk, range, false);
    return gpuc__calls_for_census(&pass, gpuc__sample_range(&pass)) && gpuc__sort_by_census(&pass);
}

GPUC__SHARED void gpuc__sort_range(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range)
{
    if (range.count > sorter->long_range && !range.threads) {
        sorter->waiting[__atomic_fetch_add(&sorter->waiting_count, 1, __ATOMIC_RELAXED)] = range;
    } else if (range.count > sorter->leaf) {
        uint64_t table[(2 << GPUC__OWN_SPLIT_BITS) + 1];
        gpuc__sort_large(sorter, desk, range, table, GPUC__LENGTH(table));
    } else if (range.count && !gpuc__count_leaf(sorter, desk, range)) {
        desk->segments[0] = 0;
        desk->segments[1] = (uint16_t)range.count;
        gpuc__sort_leaf(sorter, desk, range.side, range.first, 1);
    }
}

GPUC__SHARED void gpuc__sort_waiting(gpuc__sorter *sorter, gpuc__desk *desk)
{
    while (sorter->waiting_count) {
        const gpuc__range range = sorter->waiting[--sorter->waiting_count];
        gpuc__sort_large(sorter, desk, range, sorter->table, sorter->table_size);
    }
}
