#include "group.h"

#include "sort/words.h"
#include "vector/common.h"

enum {
    GPUC__LOW_KEY_BITS = 16,
    GPUC__BUCKET_ELEMENTS = 64 << 10,
    GPUC__MANY_BUCKETS = 1 << 10, /* more only where the low bits leave no choice */
    GPUC__KEY_TILE = 2 << 10,     /* at least; it grows so that there are no more tiles than this */
    GPUC__GROUP_STRIP = 1 << 10,
    GPUC__RUN_BURST = 8
};

/* What grouping makes of a thread's workspace. */
typedef struct gpuc__group_work {
    uint32_t next[1 << GPUC__LOW_KEY_BITS]; /* the place of each bucket's or key's next element */
    uint32_t numbers[GPUC__GROUP_STRIP + GPUC__RUN_BURST];
    uint32_t places[GPUC__GROUP_STRIP]; /* found first, so that no count waits for an element */
    uint64_t run;                       /* that of the last element that was numbered */
} gpuc__group_work;

GPUC__STATIC_ASSERT(sizeof(gpuc__group_work) <= sizeof(gpuc__workspace),
                    "a bucket must fit a workspace");

typedef struct gpuc__group_job {
    gpuc__grouping *grouping;
    const gpuc__grouped_column *column;
    uint64_t *reach; /* how many tiles the buckets would read between them */
} gpuc__group_job;

GPUC__ONCE static void gpuc__run_grouping(const gpuc__group_job *job, uint64_t count, uint64_t tile,
                                          gpuc__tile_work *each)
{
    gpuc__run run = {.cpu = job->grouping->cpu,
                     .count = count,
                     .tile = tile,
                     .workspace = job->grouping->workspace,
                     .job = job};
    gpuc__for_tiles(&run, each);
}

/* ---- The plan */

GPUC__SHARED uint64_t gpuc__size_grouping(gpuc__grouping *grouping)
{
    const uint64_t count = grouping->count, threads = grouping->cpu->pool.size + 1;
    const uint64_t wanted = gpuc__min(count / GPUC__BUCKET_ELEMENTS, GPUC__MANY_BUCKETS);
    const int bits = gpuc__bit_length(gpuc__max(wanted, 1) - 1);
    grouping->shift = (int)gpuc__min((uint64_t)gpuc__shift_to_fit(grouping->extent - 1, bits),
                                     GPUC__LOW_KEY_BITS);
    grouping->buckets = ((grouping->extent - 1) >> grouping->shift) + 1;
    grouping->tile = gpuc__max(gpuc__divide_up(count, GPUC__KEY_TILE), GPUC__KEY_TILE);
    grouping->part = gpuc__max(gpuc__divide_up(count, 4 * threads), GPUC__BUCKET_ELEMENTS);
    const uint64_t starts = (gpuc__divide_up(count, grouping->part) + 1) * grouping->buckets;
    return sizeof(gpuc__workspace) + (2 * GPUC__KEY_TILE + starts) * sizeof(uint32_t);
}

/* Past this, the buckets would read each tile more than twice, and mostly others' keys. */
static bool gpuc__worth_dealing(const gpuc__group_job *job)
{
    return gpuc__load(job->reach) > 2 * gpuc__divide_up(job->grouping->count, job->grouping->tile);
}

static void gpuc__bound_keys(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                             size_t count)
{
    (void)workspace;
    const gpuc__group_job *job = (const gpuc__group_job *)run->job;
    const gpuc__grouping *grouping = job->grouping;
    const gpuc__word_loops *loops = gpuc__word_loops_for(run->cpu->width, 4);
    uint64_t reach = 0;
    for (uint64_t at = first; at < first + count && !gpuc__worth_dealing(job);
         at += grouping->tile) {
        const gpuc__bounds bounds = loops->bounds((const char *)(grouping->keys + at),
                                                  gpuc__min(grouping->tile, first + count - at), 0);
        uint32_t *buckets = grouping->tile_bounds + at / grouping->tile * 2;
        buckets[0] = (uint32_t)bounds.lowest >> grouping->shift;
        buckets[1] = (uint32_t)bounds.highest >> grouping->shift;
        reach += buckets[1] - buckets[0] + 1;
    }
    __atomic_fetch_add(job->reach, reach, __ATOMIC_RELAXED);
}

/* Eight at once, before the stores to their counts, which the loads would wait for. */
GPUC__FOLDED void gpuc__load_buckets(size_t *buckets, const uint32_t *keys, int shift)
{
    __builtin_prefetch(gpuc__bytes_on((const char *)keys, GPUC__READ_AHEAD));
    GPUC__UNROLLED
    for (size_t i = 0; i < 8; i++)
        buckets[i] = keys[i] >> shift;
}

static void gpuc__count_buckets(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    const gpuc__grouping *grouping = ((const gpuc__group_job *)run->job)->grouping;
    uint32_t *counts = ((gpuc__group_work *)(void *)workspace)->next;
    const uint32_t *keys = grouping->keys + first;
    const int shift = grouping->shift;
    memset(counts, 0, grouping->buckets * sizeof *counts);
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        size_t buckets[8];
        gpuc__load_buckets(buckets, keys + at, shift);
        GPUC__UNROLLED
        for (size_t i = 0; i < 8; i++)
            counts[buckets[i]]++;
    }
    for (; at < count; at++)
        counts[keys[at] >> shift]++;
    memcpy(grouping->starts + first / grouping->part * grouping->buckets, counts,
           grouping->buckets * sizeof *counts);
}

GPUC__SHARED void gpuc__plan_grouping(gpuc__grouping *grouping, void *tables)
{
    uint64_t reach = 0;
    const gpuc__group_job job = {grouping, NULL, &reach};
    const uint64_t parts = gpuc__divide_up(grouping->count, grouping->part);
    grouping->workspace = (gpuc__workspace *)tables;
    grouping->tile_bounds = (uint32_t *)(void *)(grouping->workspace + 1);
    grouping->starts = grouping->tile_bounds + 2 * GPUC__KEY_TILE;
    gpuc__run_grouping(&job, grouping->count, 16 * grouping->tile, gpuc__bound_keys);
    grouping->dealt = gpuc__worth_dealing(&job);
    if (!grouping->dealt)
        return;
    gpuc__run_grouping(&job, grouping->count, grouping->part, gpuc__count_buckets);
    uint32_t start = 0;
    for (uint64_t bucket = 0; bucket < grouping->buckets; bucket++) {
        uint32_t *cell = grouping->starts + bucket;
        for (uint64_t part = 0; part < parts; part++, cell += grouping->buckets) {
            const uint32_t count = *cell;
            *cell = start;
            start += count;
        }
        *cell = start;
    }
}

/* ---- Reading a column */

static void gpuc__seek_run(const gpuc__grouped_column *column, gpuc__group_work *work,
                           uint64_t element)
{
    work->run = 0;
    for (uint64_t high = column->run_count; work->run + 1 < high;) {
        const uint64_t middle = (work->run + high) / 2;
        if (column->runs[middle] <= element)
            work->run = middle;
        else
            high = middle;
    }
}

/* The strip that follows the last one, or the element that was sought. A run is numbered in whole
 * bursts, so that a short one takes no branch on its length. */
GPUC__ONCE static const char *gpuc__column_strip(const gpuc__grouped_column *column,
                                                 gpuc__group_work *work, uint64_t first,
                                                 size_t count)
{
    if (column->in)
        return column->in + first * column->size;
    const uint32_t *runs = column->runs;
    uint64_t run = work->run;
    for (size_t at = 0; at < count; run++) {
        const size_t end = gpuc__min(runs[run + 1] - first, count);
        const uint32_t number = (uint32_t)run;
        const uint32_t four __attribute__((vector_size(16))) = {number, number, number, number};
        do {
            GPUC__UNROLLED
            for (size_t i = 0; i < GPUC__RUN_BURST; i += 4)
                memcpy(work->numbers + at + i, &four, sizeof four);
        } while ((at += GPUC__RUN_BURST) < end);
        at = end;
    }
    work->run = run - 1;
    return (const char *)work->numbers;
}

/* ---- Dealing */

GPUC__FOLDED void gpuc__deal_sized(char *records, gpuc__group_work *work, const uint32_t *keys,
                                   int shift, const char *in, size_t size, size_t count)
{
    size_t at = 0;
    for (; at + 8 <= count; at += 8) {
        size_t buckets[8];
        gpuc__load_buckets(buckets, keys + at, shift);
        __builtin_prefetch(gpuc__bytes_on(in + at * size, GPUC__READ_AHEAD));
        GPUC__UNROLLED
        for (size_t i = 0; i < 8; i++)
            work->places[at + i] = work->next[buckets[i]]++;
    }
    for (; at < count; at++)
        work->places[at] = work->next[keys[at] >> shift]++;
    GPUC__UNROLLED_BY(2)
    for (size_t i = 0; i < count; i++) {
        const uint16_t low = (uint16_t)keys[i];
        char *record = records + work->places[i] * gpuc__record_size(size);
        __builtin_prefetch(gpuc__bytes_on(record, 64), 1);
        memcpy(record, &low, sizeof low);
        gpuc__copy_element(record + sizeof low, in + i * size, size);
    }
}

static void gpuc__deal_part(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                            size_t count)
{
    const gpuc__group_job *job = (const gpuc__group_job *)run->job;
    const gpuc__grouping *grouping = job->grouping;
    const gpuc__grouped_column *column = job->column;
    gpuc__group_work *work = (gpuc__group_work *)(void *)workspace;
    memcpy(work->next, grouping->starts + first / grouping->part * grouping->buckets,
           grouping->buckets * sizeof *work->next);
    gpuc__seek_run(column, work, first);
    for (uint64_t at = first; at < first + count; at += GPUC__GROUP_STRIP) {
        const size_t strip = gpuc__min(GPUC__GROUP_STRIP, first + count - at);
        const char *in = gpuc__column_strip(column, work, at, strip);
        const uint32_t *keys = grouping->keys + at;
        if (column->size == 4)
            gpuc__deal_sized(column->records, work, keys, grouping->shift, in, 4, strip);
        else
            gpuc__deal_sized(column->records, work, keys, grouping->shift, in, column->size, strip);
    }
}

/* ---- Placing a bucket */

typedef struct gpuc__key_bucket {
    const gpuc__grouping *grouping;
    const gpuc__grouped_column *column;
    gpuc__group_work *work;
    uint32_t number, lowest, width; /* of the bucket, and of its keys */
} gpuc__key_bucket;

/* Turns the keys' counts into their offsets, which are also their first places. */
GPUC__ONCE static void gpuc__open_groups(const gpuc__key_bucket *bucket, uint32_t start)
{
    uint32_t *next = bucket->work->next, *offsets = bucket->grouping->offsets + bucket->lowest;
    GPUC__UNROLLED_BY(4)
    for (size_t key = 0, width = bucket->width; key < width; key++) {
        const uint32_t count = next[key];
        offsets[key] = next[key] = start;
        start += count;
    }
}

static inline uint16_t gpuc__record_key(const char *record, uint32_t lowest)
{
    uint16_t low;
    memcpy(&low, record, sizeof low);
    return (uint16_t)(low - lowest);
}

GPUC__FOLDED void gpuc__place_records_sized(char *out, gpuc__group_work *work, uint32_t lowest,
                                            const char *records, size_t size, size_t count)
{
    const size_t step = gpuc__record_size(size);
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++)
        work->places[i] = work->next[gpuc__record_key(records + i * step, lowest)]++;
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++)
        gpuc__copy_element(out + work->places[i] * size, records + i * step + step - size, size);
}

static void gpuc__place_dealt(const gpuc__key_bucket *bucket)
{
    const gpuc__grouping *grouping = bucket->grouping;
    const uint64_t parts = gpuc__divide_up(grouping->count, grouping->part);
    const uint32_t first = grouping->starts[bucket->number], lowest = bucket->lowest;
    const uint32_t end = grouping->starts[parts * grouping->buckets + bucket->number];
    const size_t size = bucket->column->size, step = gpuc__record_size(size);
    const char *records = bucket->column->records;
    char *out = bucket->column->out;
    gpuc__group_work *work = bucket->work;
    /* The results are written at random, so their lines are fetched in order meanwhile. */
    GPUC__UNROLLED_BY(4)
    for (size_t at = first; at < end; at++) {
        __builtin_prefetch(out + at * size, 1, 2);
        work->next[gpuc__record_key(records + at * step, lowest)]++;
    }
    gpuc__open_groups(bucket, first);
    for (size_t at = first; at < end; at += GPUC__GROUP_STRIP) {
        const size_t strip = gpuc__min(GPUC__GROUP_STRIP, end - at);
        if (size == 4)
            gpuc__place_records_sized(out, work, lowest, records + at * step, 4, strip);
        else
            gpuc__place_records_sized(out, work, lowest, records + at * step, size, strip);
    }
}

/* Returns how many of the keys belong to earlier buckets. */
static uint32_t gpuc__count_near(const gpuc__key_bucket *bucket, uint64_t first, size_t count)
{
    const uint32_t *keys = bucket->grouping->keys + first;
    const uint32_t lowest = bucket->lowest, width = bucket->width;
    uint32_t *next = bucket->work->next, earlier = 0;
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++)
        if (__builtin_expect(keys[i] - lowest < width, 1))
            next[keys[i] - lowest]++;
        else
            earlier += keys[i] < lowest;
    return earlier;
}

GPUC__FOLDED void gpuc__place_near_sized(const gpuc__key_bucket *bucket, const uint32_t *keys,
                                         const char *in, size_t size, size_t count)
{
    const uint32_t lowest = bucket->lowest, width = bucket->width;
    uint32_t *next = bucket->work->next;
    char *out = bucket->column->out;
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++)
        if (__builtin_expect(keys[i] - lowest < width, 1)) {
            char *place = out + next[keys[i] - lowest]++ * size;
            __builtin_prefetch(gpuc__bytes_on(place, 512), 1);
            gpuc__copy_element(place, in + i * size, size);
        }
}

static void gpuc__place_tile(const gpuc__key_bucket *bucket, uint64_t first, size_t count)
{
    const gpuc__grouped_column *column = bucket->column;
    gpuc__seek_run(column, bucket->work, first);
    for (uint64_t at = first; at < first + count; at += GPUC__GROUP_STRIP) {
        const size_t strip = gpuc__min(GPUC__GROUP_STRIP, first + count - at);
        const char *in = gpuc__column_strip(column, bucket->work, at, strip);
        if (column->size == 4)
            gpuc__place_near_sized(bucket, bucket->grouping->keys + at, in, 4, strip);
        else
            gpuc__place_near_sized(bucket, bucket->grouping->keys + at, in, column->size, strip);
    }
}

static void gpuc__place_near(const gpuc__key_bucket *bucket)
{
    const gpuc__grouping *grouping = bucket->grouping;
    uint32_t earlier = 0;
    for (int placing = 0; placing < 2; placing++) {
        const uint32_t *bounds = grouping->tile_bounds;
        for (uint64_t at = 0; at < grouping->count; at += grouping->tile, bounds += 2) {
            const size_t count = gpuc__min(grouping->tile, grouping->count - at);
            if (bounds[1] < bucket->number)
                earlier += (uint32_t)count;
            else if (bounds[0] <= bucket->number && placing)
                gpuc__place_tile(bucket, at, count);
            else if (bounds[0] <= bucket->number)
                earlier += gpuc__count_near(bucket, at, count);
        }
        if (!placing)
            gpuc__open_groups(bucket, earlier);
    }
}

static bool gpuc__groups_ascend(const gpuc__key_bucket *bucket)
{
    const uint32_t *out = (const uint32_t *)(const void *)bucket->column->out;
    const uint32_t *ends = bucket->work->next;
    for (size_t key = 0, at = bucket->grouping->offsets[bucket->lowest]; key < bucket->width;
         at = ends[key++])
        while (++at < ends[key])
            if (out[at] < out[at - 1])
                return false;
    return true;
}

static void gpuc__place_bucket(const gpuc__run *run, gpuc__workspace *workspace, uint64_t lowest,
                               size_t width)
{
    const gpuc__group_job *job = (const gpuc__group_job *)run->job;
    gpuc__grouping *grouping = job->grouping;
    const gpuc__key_bucket bucket = {grouping,
                                     job->column,
                                     (gpuc__group_work *)(void *)workspace,
                                     (uint32_t)(lowest >> grouping->shift),
                                     (uint32_t)lowest,
                                     (uint32_t)width};
    memset(bucket.work->next, 0, width * sizeof *bucket.work->next);
    if (grouping->dealt)
        gpuc__place_dealt(&bucket);
    else
        gpuc__place_near(&bucket);
    if (gpuc__load(&grouping->sorted) && !gpuc__groups_ascend(&bucket))
        gpuc__store(&grouping->sorted, false);
}

GPUC__SHARED void gpuc__group_column(gpuc__grouping *grouping, const gpuc__grouped_column *column)
{
    const gpuc__group_job job = {grouping, column, NULL};
    if (grouping->dealt)
        gpuc__run_grouping(&job, grouping->count, grouping->part, gpuc__deal_part);
    gpuc__run_grouping(&job, grouping->extent, UINT64_C(1) << grouping->shift, gpuc__place_bucket);
    grouping->offsets[grouping->extent] = (uint32_t)grouping->count;
}
