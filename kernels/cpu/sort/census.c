/* ---- Sorting few distinct keys by counting each ----
 *
 * Each part counts its ranks in a hash table, and adds that to the total. While the table has very
 * few, vectors compare the keys with each of those instead. The distinct ranks are then sorted, and
 * each is written as many times as it was seen. */
#include "../vector/common.h"
#include "sorter.h"

enum {
    GPUC__TALLY_BITS = 12,
    GPUC__TALLY_SLOTS = 1 << GPUC__TALLY_BITS,
    GPUC__FIRST_TALLIED = 128, /* a strip that will likely have each of very few ranks */
    GPUC__COUNTED_STRIP = 2 << 10
};

/* A hash table of ranks. A slot is free while its count is 0. */
typedef struct gpuc__rank_counts {
    struct {
        int64_t rank;
        uint64_t count;
    } slots[GPUC__TALLY_SLOTS];
    uint16_t used[GPUC__MOST_TALLIED + GPUC__SORT_STRIP];
    size_t used_count;
} gpuc__rank_counts;

typedef struct gpuc__census {
    gpuc__pass pass;
    gpuc__rank_counts *total;
    bool failed, locked;
} gpuc__census;

/* A tally lies past the words that a census sorts, in either half of a desk. */
static gpuc__rank_counts *gpuc__new_tally(char *half)
{
    gpuc__rank_counts *tally = (gpuc__rank_counts *)(void *)(half + (32 << 10));
    memset(tally, 0, sizeof *tally);
    tally->slots[0].rank = 1; /* so that no free slot holds a rank whose home it is */
    return tally;
}

static inline size_t gpuc__home_slot(int64_t rank)
{
    return (uint64_t)rank * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GPUC__TALLY_BITS);
}

static size_t gpuc__find_slot(const gpuc__rank_counts *tally, int64_t rank)
{
    size_t slot = gpuc__home_slot(rank);
    while (tally->slots[slot].count && tally->slots[slot].rank != rank)
        slot = (slot + 1) % GPUC__TALLY_SLOTS;
    return slot;
}

/* The count of a rank, which the caller must raise if it is 0. */
static uint64_t *gpuc__tally_of(gpuc__rank_counts *tally, int64_t rank)
{
    const size_t slot = gpuc__find_slot(tally, rank);
    if (!tally->slots[slot].count) {
        tally->slots[slot].rank = rank;
        tally->used[tally->used_count++] = (uint16_t)slot;
    }
    return &tally->slots[slot].count;
}

static inline void gpuc__tally_words(gpuc__rank_counts *tally, const char *words, size_t size,
                                     size_t count)
{
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++) {
        const int64_t rank = gpuc__word_at(words, size, i);
        const size_t slot = gpuc__home_slot(rank);
        if (__builtin_expect(tally->slots[slot].rank == rank, 1))
            tally->slots[slot].count++;
        else
            ++*gpuc__tally_of(tally, rank);
    }
}

/* Returns false if it has counted nothing. Integers are read where they are. */
static bool gpuc__tally_known(const gpuc__pass *pass, gpuc__desk *desk, gpuc__rank_counts *tally,
                              uint64_t first, size_t count)
{
    const gpuc__order *order = &pass->sorter->order;
    const gpuc__column keys = pass->range.side->keys;
    const bool direct = gpuc__keys_are_words(order, keys);
    const int64_t flip = direct ? (int64_t)order->ranking.flip >> (64 - 8 * order->size) : 0;
    int64_t few[GPUC__MOST_COUNTED] = {0};
    uint32_t counts[GPUC__MOST_COUNTED];
    for (size_t i = 0; i < tally->used_count; i++)
        few[i] = tally->slots[tally->used[i]].rank ^ flip;
    if ((!direct && !gpuc__rank_side(pass->sorter, desk->words, pass->range.side, first, count)) ||
        !order->loops->count_few(counts, direct ? gpuc__cell(keys, first) : desk->words, count, few,
                                 tally->used_count))
        return false;
    for (size_t i = 0; i < tally->used_count; i++)
        tally->slots[tally->used[i]].count += counts[i];
    return true;
}

/* Returns false if too many differ, or if a rank has lost some of its key's bits. */
static bool gpuc__tally_any(const gpuc__pass *pass, gpuc__desk *desk, gpuc__rank_counts *tally,
                            uint64_t at, uint64_t end)
{
    for (; at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__min(GPUC__SORT_STRIP, end - at);
        const bool exact = gpuc__rank_side(pass->sorter, desk->words, pass->range.side, at, count);
        if (pass->sorter->order.size == 8)
            gpuc__tally_words(tally, desk->words, 8, count);
        else
            gpuc__tally_words(tally, desk->words, 4, count);
        if (!exact || tally->used_count > GPUC__MOST_TALLIED)
            return false;
    }
    return true;
}

static void gpuc__tally_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    gpuc__census *census = (gpuc__census *)pass;
    gpuc__rank_counts *total = census->total,
                      *tally = pass->parts > 1 ? gpuc__new_tally(desk->spare) : total;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    for (uint64_t at = gpuc__part_start(pass, part), count; at < end; at += count) {
        const size_t known = tally->used_count;
        count = gpuc__min(known ? GPUC__COUNTED_STRIP : GPUC__FIRST_TALLIED, end - at);
        const bool counted = known && known <= pass->sorter->order.loops->most_counted &&
                             gpuc__tally_known(pass, desk, tally, at, count);
        if (gpuc__load(&census->failed) ||
            !(counted || gpuc__tally_any(pass, desk, tally, at, at + count))) {
            gpuc__store(&census->failed, true);
            return;
        }
    }
    if (tally == total)
        return;
    gpuc__lock_findings(&census->locked);
    for (size_t i = 0; i < tally->used_count && total->used_count <= GPUC__MOST_TALLIED; i++)
        *gpuc__tally_of(total, tally->slots[tally->used[i]].rank) +=
            tally->slots[tally->used[i]].count;
    gpuc__store(&census->locked, false);
}

/* By now the total's used slots are in the order of their ranks. */
static void gpuc__repeat_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__rank_counts *total = ((gpuc__census *)pass)->total;
    const size_t size = sorter->order.size, strip = GPUC__STRIP_BYTES / 2 / size;
    const uint64_t last = gpuc__part_start(pass, part + 1);
    const bool direct = gpuc__writes_directly(sorter);
    uint64_t at = gpuc__part_start(pass, part), end = pass->range.first;
    for (const uint16_t *slot = total->used; at < last; slot++) {
        end = gpuc__min(end + total->slots[*slot].count, last);
        if (end <= at)
            continue;
        int64_t key[GPUC__WORDS_SLACK / 8] = {0};
        gpuc__set_word((char *)key, sorter->order.loops->size, 0, total->slots[*slot].rank);
        gpuc__unrank_keys(&sorter->order, (char *)key, 1);
        const size_t copies = direct ? end - at : gpuc__min(strip, end - at);
        gpuc__repeat(sorter->run, direct ? gpuc__cell(sorter->destination.keys, at) : desk->words,
                     (char *)key, size, copies, copies, copies);
        at += direct ? copies : 0;
        for (size_t count; at < end; at += count) {
            count = gpuc__min(strip - at % strip, end - at);
            gpuc__emit(sorter->run, sorter->run->destination, at, desk->words, count, NULL);
        }
    }
}

GPUC__SHARED bool gpuc__sort_by_census(const gpuc__pass *pass)
{
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    gpuc__desk *desk = pass->desk;
    gpuc__rank_counts *total = gpuc__new_tally(desk->words);
    gpuc__census census = {*pass, total, false, false};
    gpuc__run_pass(&census.pass, pass->parts, gpuc__tally_part);
    if (census.failed || total->used_count > GPUC__MOST_TALLIED)
        return false;
    for (size_t i = 0; i < total->used_count; i++)
        gpuc__set_word(desk->words, loops->size, i, total->slots[total->used[i]].rank);
    gpuc__sort_first_words(loops, desk, total->used_count);
    for (size_t i = 0; i < total->used_count; i++)
        total->used[i] =
            (uint16_t)gpuc__find_slot(total, gpuc__word_at(desk->words, loops->size, i));
    gpuc__run_pass(&census.pass, pass->parts, gpuc__repeat_part);
    return true;
}
