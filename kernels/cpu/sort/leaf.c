/* ---- Sorting what fits a desk ----
 *
 * Keys alone are sorted as their ranks. Otherwise each long word holds a rank above the element's
 * place, which makes the sort stable, and the elements then follow their words. */
#include "../vector/common.h"
#include "sorter.h"

enum { GPUC__PLACE_BITS = 16 };

static inline uint64_t gpuc__tag(uint64_t rank, size_t place)
{
    return rank << GPUC__PLACE_BITS | place;
}

/* From the spare. A short rank is the upper half of its word, and the place the lower. */
static void gpuc__tag_short_ranks(const gpuc__loops *loops, gpuc__desk *desk, size_t count)
{
    uint32_t four __attribute__((vector_size(16))) = {0, 1, 2, 3};
    char *places = desk->spare + 4 * GPUC__MOST_LONG_WORDS;
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i += 4, four += 4)
        memcpy(places + 4 * i, &four, sizeof four);
    loops->sized[0].zip(desk->words, places, desk->spare, 4 * count);
}

/* Sorts a run of words by the `dropped` low bits of their ranks, for which they had no room. */
static void gpuc__settle_run(gpuc__desk *desk, size_t first, size_t end, int dropped,
                             int64_t lowest)
{
    uint64_t *words = (uint64_t *)(void *)desk->words;
    const uint64_t *ranks = (const uint64_t *)(void *)desk->spare;
    const bool few = end - first <= GPUC__WINDOW;
    for (size_t i = first; i < end; i++) {
        const size_t place = (uint16_t)words[i];
        const uint64_t word =
            gpuc__tag((ranks[place] - (uint64_t)lowest) % (UINT64_C(1) << dropped), place);
        size_t to = i;
        for (; few && to > first && words[to - 1] > word; to--)
            words[to] = words[to - 1];
        words[to] = word;
    }
    if (!few)
        gpuc__add_pile(desk, first, end - first);
}

static void gpuc__settle_ties(const gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                              size_t segments, int dropped, int64_t lowest)
{
    const uint64_t *words = (const uint64_t *)(void *)desk->words;
    bool ranked = false;
    for (size_t segment = 0; segment < segments; segment++) {
        const size_t last = desk->segments[segment + 1];
        for (size_t first = desk->segments[segment], end; first < last; first = end) {
            end = first + 1;
            while (end < last && !((words[first] ^ words[end]) >> GPUC__PLACE_BITS))
                end++;
            if (end - first == 1)
                continue;
            if (!ranked)
                gpuc__rank_side(sorter, desk->spare, range.side, range.first, range.count);
            ranked = true;
            gpuc__settle_run(desk, first, end, dropped, lowest);
        }
    }
    gpuc__sort_piles(sorter->order.loops, desk);
}

/* Leaves the elements' places in the words, in sorted order. */
static void gpuc__sort_places(const gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                              size_t segments)
{
    const gpuc__word_loops *loops = gpuc__word_loops_for(sorter->run->cpu->width, 8);
    uint64_t *words = (uint64_t *)(void *)desk->words;
    gpuc__bounds bounds = {0, 0};
    int dropped = 0;
    if (sorter->order.size == 8) {
        gpuc__rank_side(sorter, desk->words, range.side, range.first, range.count);
        bounds = loops->bounds(desk->words, range.count, 0);
        dropped = gpuc__shift_to_fit(gpuc__spread(bounds), 63 - GPUC__PLACE_BITS);
        for (size_t i = 0; i < range.count; i++)
            words[i] = gpuc__tag((words[i] - (uint64_t)bounds.lowest) >> dropped, i);
    } else {
        gpuc__rank_side(sorter, desk->spare, range.side, range.first, range.count);
        gpuc__tag_short_ranks(sorter->run->loops, desk, range.count);
    }
    desk->settled = sorter->order.size == 8 ? GPUC__PLACE_BITS : 32;
    desk->floats = false;
    gpuc__sort_words(loops, desk, segments);
    if (dropped)
        gpuc__settle_ties(sorter, desk, range, segments, dropped, bounds.lowest);
}

/* Reading a column in order first is faster than missing the cache at random, and lets it be its
 * own destination. One that is too large for the spare goes through the scratch, if it must. */
static void gpuc__follow_places(gpuc__desk *desk, gpuc__range range, size_t size, gpuc__column out,
                                gpuc__column in, gpuc__column scratch)
{
    const bool fits = range.count * size <= sizeof desk->spare;
    gpuc__column from = {desk->spare, size};
    if (!fits) {
        from = in.start == out.start ? scratch : in;
        from.start = gpuc__cell(from, range.first);
    }
    if (!in.start)
        gpuc__number_cells(from, size, range.first, range.count);
    else if (fits || in.start == out.start)
        gpuc__move(from.start, from.step, gpuc__cell(in, range.first), in.step, size, range.count);
    out.start = gpuc__cell(out, range.first);
    gpuc__permute(out, from, size, (const uint64_t *)(void *)desk->words, range.count);
}

/* Short integers need no ranks, and so no copies, where there is a quicksort. It declines keys that
 * start in order, since all of them may be. */
static bool gpuc__quicksort_keys(const gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range)
{
    enum { LEADING = 6 };
    const gpuc__order *order = &sorter->order;
    const gpuc__column from = range.side->keys, to = sorter->destination.keys;
    if (!order->loops->part || !gpuc__keys_are_words(order, from) || sorter->value_size ||
        range.count < LEADING)
        return false;
    const char *in = gpuc__cell(from, range.first);
    const int64_t flip = (int32_t)(order->ranking.flip >> 32);
    bool ascend = true;
    for (size_t i = 1; i < LEADING; i++)
        ascend &= (gpuc__word_at(in, 4, i - 1) ^ flip) <= (gpuc__word_at(in, 4, i) ^ flip);
    if (ascend)
        return false;
    const bool direct = gpuc__writes_directly(sorter);
    const gpuc__quicksorter quick = {order->loops,
                                     direct ? gpuc__cell(to, range.first) : desk->words,
                                     {desk->words, desk->spare},
                                     order->ranking.flip};
    gpuc__quicksort(&quick, in, range.count);
    if (!direct)
        gpuc__emit(sorter->run, sorter->run->destination, range.first, desk->words, range.count,
                   NULL);
    return true;
}

GPUC__SHARED void gpuc__sort_leaf(const gpuc__sorter *sorter, gpuc__desk *desk,
                                  const gpuc__side *side, uint64_t first, size_t segments)
{
    const gpuc__range range = {first, desk->segments[segments], side, 0, 0};
    const gpuc__side *to = &sorter->destination;
    if (segments == 1 && gpuc__quicksort_keys(sorter, desk, range))
        return;
    if (!sorter->value_size && gpuc__rank_side(sorter, desk->words, side, first, range.count)) {
        desk->settled = 0;
        desk->floats = sorter->order.ranking.infinity;
        gpuc__sort_words(sorter->order.loops, desk, segments);
        gpuc__unrank_keys(&sorter->order, desk->words, range.count);
        gpuc__emit(sorter->run, sorter->run->destination, first, desk->words, range.count, NULL);
        return;
    }
    gpuc__sort_places(sorter, desk, range, segments);
    if (to->keys.start && sorter->order.size < 8 && !sorter->order.ranking.infinity) {
        /* The words have all of such keys. */
        sorter->run->loops->sized[0].unzip(desk->spare + 4 * GPUC__MOST_LONG_WORDS + 64,
                                           desk->spare, desk->words, 4 * range.count);
        gpuc__unrank_keys(&sorter->order, desk->spare, range.count);
        gpuc__emit(sorter->run, sorter->run->destination, first, desk->spare, range.count, NULL);
    } else if (to->keys.start)
        gpuc__follow_places(desk, range, sorter->order.size, to->keys, side->keys,
                            sorter->scratch.keys);
    if (sorter->value_size)
        gpuc__follow_places(desk, range, sorter->value_size, to->values, side->values,
                            sorter->scratch.values);
}
