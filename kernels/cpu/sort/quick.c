/* ---- Quicksort of short words, where the loops can part them a vector at a time ----
 *
 * Parts go to and fro between two arrays until they fit the registers. A pivot either takes the
 * words to be evenly spread, which costs nothing and fills the registers best, or comes from a
 * sample. A lopsided parting changes from one way to the other. The first way narrows the bounds by
 * a third or more, so no order of words makes this deep or slow. */
#include "words.h"

/* A part that would only just fit the registers is too likely not to. */
enum { GPUC__AIMED_WORDS = GPUC__FEW_WORDS * 29 / 32 };

static int32_t gpuc__median_of_three(int32_t a, int32_t b, int32_t c)
{
    const int32_t low = a < b ? a : b, high = a < b ? b : a, capped = c < high ? c : high;
    return capped > low ? capped : low;
}

static int32_t gpuc__sampled_pivot(const int32_t *words, size_t count, int32_t flip)
{
    int32_t medians[3];
    const size_t gap = count / 9;
    for (size_t i = 0; i < 3; i++)
        medians[i] = gpuc__median_of_three(words[i * gap] ^ flip, words[(i + 3) * gap] ^ flip,
                                           words[(i + 6) * gap] ^ flip);
    return gpuc__median_of_three(medians[0], medians[1], medians[2]);
}

static int32_t gpuc__even_pivot(gpuc__bounds bounds, size_t count)
{
    const uint64_t parts = gpuc__divide_up(count, GPUC__AIMED_WORDS);
    return (int32_t)(bounds.lowest + (int64_t)(gpuc__spread(bounds) * (parts / 2) / parts));
}

/* Sorts the words from `first` of `from`. */
GPUC__ONCE static void gpuc__quicksort_part(const gpuc__quicksorter *sorter, const char *from,
                                            size_t first, size_t count, gpuc__bounds bounds,
                                            bool sampling)
{
    const gpuc__word_loops *loops = sorter->loops;
    const int32_t flip = (int32_t)(sorter->flip >> 32);
    for (;;) {
        const int32_t *in = (const int32_t *)(const void *)from + first;
        int32_t *out = (int32_t *)(void *)sorter->out + first;
        if (bounds.lowest == bounds.highest) {
            memmove(out, in, count * sizeof *in);
            return;
        }
        if (count <= GPUC__FEW_WORDS) {
            loops->sort_few(out, in, count, flip);
            return;
        }
        int32_t pivot =
            sampling ? gpuc__sampled_pivot(in, count, flip) : gpuc__even_pivot(bounds, count);
        pivot -= pivot == bounds.highest;
        char *to = sorter->rooms[from != sorter->rooms[1]];
        const size_t low = loops->part((int32_t *)(void *)to + first, in, count, pivot, flip),
                     high = count - low;
        gpuc__bounds lower = {bounds.lowest, pivot};
        bounds.lowest = pivot + 1;
        if (gpuc__min(low, high) < count / 6) {
            sampling = !sampling;
            if (low > high)
                lower = loops->bounds(to + 4 * first, low, sorter->flip);
            else
                bounds = loops->bounds(to + 4 * (first + low), high, sorter->flip);
        }
        gpuc__quicksort_part(sorter, to, first, low, lower, sampling);
        from = to;
        first += low;
        count = high;
    }
}

GPUC__SHARED void gpuc__quicksort(const gpuc__quicksorter *sorter, const char *in, size_t count)
{
    gpuc__bounds bounds = {INT32_MIN, INT32_MAX};
    bool uneven = false;
    if (count > GPUC__FEW_WORDS) {
        const int64_t middle = gpuc__sampled_pivot((const int32_t *)(const void *)in, count,
                                                   (int32_t)(sorter->flip >> 32));
        bounds = sorter->loops->bounds(in, count, sorter->flip);
        uneven = gpuc__min((uint64_t)(middle - bounds.lowest),
                           (uint64_t)(bounds.highest - middle)) <= gpuc__spread(bounds) / 12;
    }
    gpuc__quicksort_part(sorter, in, 0, count, bounds, uneven);
}
