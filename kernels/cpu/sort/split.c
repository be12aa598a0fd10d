/* ---- Splitting a range into buckets ---- */
#include "sorter.h"

enum {
    GPUC__SHARED_SPLIT_BITS = 11,
    GPUC__OWN_SPLIT_BITS = 8, /* a thread keeps the counts of its own splits on its stack */
    GPUC__LEAST_SPLIT_BITS = 5,
    /* Samples can mislead, so deeper splits find their true bounds. That limits the depth. */
    GPUC__SAMPLED_DEPTH = 4
};

typedef struct gpuc__split {
    gpuc__pass pass;
    gpuc__scale scale;
    size_t buckets;
    uint64_t *starts; /* of each bucket, and the last one's end */
    uint64_t *counts; /* a row for each part; later, what the parts before it put in each bucket */
    const gpuc__side *to;
} gpuc__split;

/* What a split keeps in the spare of a desk. */
typedef struct gpuc__split_work {
    uint64_t next[1 << GPUC__SHARED_SPLIT_BITS];
    uint64_t places[GPUC__SORT_STRIP];
    char cells[8 * GPUC__SORT_STRIP];
    uint32_t buckets[2 * GPUC__SORT_STRIP + 8];
} gpuc__split_work;

/* ---- Choosing a scale */

/* Leaves the sorted ranks of some keys in the desk's words, and returns how many. */
static size_t gpuc__sample_range(const gpuc__pass *pass)
{
    const gpuc__sorter *sorter = pass->sorter;
    const size_t samples = gpuc__min(pass->range.count / 256, 2 * GPUC__SORT_STRIP);
    const uint64_t gap = pass->range.count / samples;
    const gpuc__column keys = {pass->desk->spare, 8};
    uint64_t random = pass->range.count;
    for (size_t i = 0; i < samples; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        const uint64_t at = pass->range.first + i * gap + ((random >> 40) * gap >> 24);
        const char *key = gpuc__keys_at(sorter, pass->range.side, at, 1, gpuc__cell(keys, i)).start;
        gpuc__copy_cell(gpuc__cell(keys, i), key, sorter->order.size);
    }
    gpuc__rank_keys(&sorter->order, pass->desk->words, keys, 0, samples);
    gpuc__sort_first_words(sorter->order.loops, pass->desk, samples);
    return samples;
}

static size_t gpuc__distinct_samples(const gpuc__pass *pass, size_t samples)
{
    const size_t size = pass->sorter->order.loops->size;
    size_t distinct = 1;
    for (size_t i = 1; i < samples; i++)
        distinct += gpuc__word_at(pass->desk->words, size, i) !=
                    gpuc__word_at(pass->desk->words, size, i - 1);
    return distinct;
}

/* How many samples share a bucket with the one before. */
static size_t gpuc__crowding(const gpuc__pass *pass, size_t samples, const gpuc__scale *scale)
{
    uint32_t *buckets = ((gpuc__split_work *)(void *)pass->desk->spare)->buckets;
    size_t crowded = 0;
    pass->sorter->order.loops->classify(buckets, pass->desk->words, samples, scale);
    for (size_t i = 1; i < samples; i++)
        crowded += buckets[i] == buckets[i - 1];
    return crowded;
}

static gpuc__scale gpuc__linear_scale(gpuc__bounds bounds, int bits)
{
    const gpuc__scale scale = {bounds, gpuc__shift_to_fit(gpuc__spread(bounds), bits), false};
    return scale;
}

static size_t gpuc__bucket_count(const gpuc__scale *scale)
{
    const uint64_t spread = gpuc__spread(scale->bounds);
    return 1 +
           (scale->logarithmic ? gpuc__logarithm(spread, scale->shift) : spread >> scale->shift);
}

static gpuc__scale gpuc__sampled_scale(const gpuc__pass *pass, size_t samples, int bits)
{
    const size_t size = pass->sorter->order.loops->size;
    gpuc__bounds bounds = {gpuc__word_at(pass->desk->words, size, 0),
                           gpuc__word_at(pass->desk->words, size, samples - 1)};
    /* One more on each side parts a key that fills the sample from the keys that it missed. */
    bounds.lowest -= bounds.lowest > ~gpuc__highest_word(size);
    bounds.highest += bounds.highest < gpuc__highest_word(size);
    const gpuc__scale linear = gpuc__linear_scale(bounds, bits);
    gpuc__scale logarithmic = {bounds, bits, true};
    while (logarithmic.shift && gpuc__bucket_count(&logarithmic) > (size_t)1 << bits)
        logarithmic.shift--;
    const size_t even = samples - gpuc__crowding(pass, samples, &linear);
    const size_t skewed = samples - gpuc__crowding(pass, samples, &logarithmic);
    return logarithmic.shift && 2 * skewed > 3 * even ? logarithmic : linear;
}

/* ---- Counting and moving */

static size_t gpuc__classify_strip(const gpuc__split *split, gpuc__desk *desk, uint64_t first,
                                   uint64_t end)
{
    const gpuc__sorter *sorter = split->pass.sorter;
    const size_t count = gpuc__min(GPUC__SORT_STRIP, end - first);
    gpuc__rank_side(sorter, desk->words, split->pass.range.side, first, count);
    sorter->order.loops->classify(((gpuc__split_work *)(void *)desk->spare)->buckets, desk->words,
                                  count, &split->scale);
    return count;
}

static void gpuc__count_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk->spare;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    memset(work->next, 0, split->buckets * sizeof *work->next);
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, desk, at, end);
        GPUC__FOURFOLD
        for (size_t i = 0; i < count; i++)
            work->next[work->buckets[i]]++;
    }
    memcpy(split->counts + part * split->buckets, work->next, split->buckets * sizeof *work->next);
}

enum { GPUC__SUMMED_BUCKETS = 64 };

/* Scans a block of buckets down the parts, and leaves their sizes in place of their starts. */
static void gpuc__sum_buckets(gpuc__pass *pass, gpuc__desk *desk, uint64_t block)
{
    (void)desk;
    const gpuc__split *split = (gpuc__split *)pass;
    const size_t first = block * GPUC__SUMMED_BUCKETS;
    const size_t count = gpuc__min(GPUC__SUMMED_BUCKETS, split->buckets - first);
    uint64_t totals[GPUC__SUMMED_BUCKETS] = {0};
    for (uint64_t part = 0; part < pass->parts; part++) {
        uint64_t *row = split->counts + part * split->buckets + first;
        for (size_t i = 0; i < count; i++) {
            const uint64_t before = totals[i];
            totals[i] += row[i];
            row[i] = before;
        }
    }
    memcpy(split->starts + first, totals, count * sizeof *totals);
}

static inline void gpuc__send_sized(gpuc__split_work *work, gpuc__column out, gpuc__column in,
                                    size_t size, size_t count, bool placed)
{
    for (size_t i = 0; i < count; i++) {
        if (!placed)
            work->places[i] = work->next[work->buckets[i]]++;
        char *cell = gpuc__cell(out, work->places[i]);
        __builtin_prefetch(cell + 64, 1);
        memcpy(cell, gpuc__cell(in, i), size);
    }
}

static void gpuc__send_strip(gpuc__split_work *work, gpuc__column out, gpuc__column in, size_t size,
                             size_t count, bool placed)
{
    if (size == 4)
        gpuc__send_sized(work, out, in, 4, count, placed);
    else if (size == 8)
        gpuc__send_sized(work, out, in, 8, count, placed);
    else
        gpuc__send_sized(work, out, in, size, count, placed);
}

static void gpuc__send_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__side *from = pass->range.side, *to = split->to;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk->spare;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    for (size_t bucket = 0; bucket < split->buckets; bucket++)
        work->next[bucket] = split->starts[bucket] + split->counts[part * split->buckets + bucket];
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, desk, at, end);
        if (to->keys.start)
            gpuc__send_strip(work, to->keys, gpuc__keys_at(sorter, from, at, count, work->cells),
                             sorter->order.size, count, false);
        if (sorter->value_size)
            gpuc__send_strip(work, to->values,
                             gpuc__values_at(sorter, from, at, count, work->cells),
                             sorter->value_size, count, to->keys.start);
    }
}

static void gpuc__sort_bucket(gpuc__pass *pass, gpuc__desk *desk, uint64_t bucket)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const uint64_t first = split->starts[bucket];
    const gpuc__range range = {first, split->starts[bucket + 1] - first, split->to,
                               pass->range.depth + 1};
    gpuc__sort_range(pass->sorter, desk, range);
}

static void gpuc__split_and_sort(gpuc__split *split)
{
    gpuc__pass *pass = &split->pass;
    const bool shared = pass->shared;
    gpuc__run_pass(pass, pass->parts, gpuc__count_part);
    pass->shared = shared && pass->parts * split->buckets > 16 << 10;
    gpuc__run_pass(pass, gpuc__divide_up(split->buckets, GPUC__SUMMED_BUCKETS), gpuc__sum_buckets);
    pass->shared = shared;
    uint64_t start = pass->range.first;
    for (size_t bucket = 0; bucket < split->buckets; bucket++) {
        const uint64_t count = split->starts[bucket];
        split->starts[bucket] = start;
        start += count;
    }
    split->starts[split->buckets] = start;
    gpuc__run_pass(pass, pass->parts, gpuc__send_part);
    gpuc__run_pass(pass, split->buckets, gpuc__sort_bucket);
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
    const uint64_t wanted = gpuc__max(pass.range.count >> 11, 1 << GPUC__LEAST_SPLIT_BITS);
    const int bits = gpuc__bit_length(gpuc__min(gpuc__min(wanted, (table_size - 1) / 2),
                                                1 << GPUC__SHARED_SPLIT_BITS)) -
                     1;
    gpuc__split split = {pass, {{0, 0}, 0, false}, 0, table, NULL, NULL};
    if (sampled) {
        const size_t samples = gpuc__sample_range(&pass);
        const bool repeats = 4 * gpuc__distinct_samples(&pass, samples) <= 3 * samples;
        split.scale = gpuc__sampled_scale(&pass, samples, bits);
        if (repeats && !sorter->value_size && gpuc__sort_by_census(&pass))
            return;
    } else {
        split.scale = gpuc__linear_scale(bounds, bits);
    }
    split.buckets = gpuc__bucket_count(&split.scale);
    split.counts = table + split.buckets + 1;
    split.pass.parts = gpuc__min(pass.parts, (table_size - 1) / split.buckets - 1);
    split.to = pass.range.side == &sorter->scratch ? &sorter->destination : &sorter->scratch;
    gpuc__split_and_sort(&split);
}

GPUC__SHARED void gpuc__sort_range(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range)
{
    if (range.count > sorter->long_range) {
        sorter->waiting[__atomic_fetch_add(&sorter->waiting_count, 1, __ATOMIC_RELAXED)] = range;
    } else if (range.count > sorter->leaf) {
        uint64_t table[(2 << GPUC__OWN_SPLIT_BITS) + 1];
        gpuc__sort_large(sorter, desk, range, table, GPUC__LENGTH(table));
    } else if (range.count) {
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
