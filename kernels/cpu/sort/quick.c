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

static int32_t gpuc__sampled_pivot(const int32_t *words, size_t count)
{
    int32_t medians[3];
    const size_t gap = count / 9;
    for (size_t i = 0; i < 3; i++)
        medians[i] =
            gpuc__median_of_three(words[i * gap], words[(i + 3) * gap], words[(i + 6) * gap]);
    return gpuc__median_of_three(medians[0], medians[1], medians[2]);
}

static int32_t gpuc__even_pivot(gpuc__bounds bounds, size_t count)
{
    const uint64_t parts = gpuc__divide_up(count, GPUC__AIMED_WORDS);
    return (int32_t)(bounds.lowest + (int64_t)(gpuc__spread(bounds) * (parts / 2) / parts));
}

/* `out` is one of the other two. */
GPUC__ONCE static void gpuc__quicksort_part(const gpuc__word_loops *loops, int32_t *out,
                                            int32_t *in, int32_t *other, size_t count,
                                            gpuc__bounds bounds, bool sampling)
{
    while (count > GPUC__FEW_WORDS) {
        if (bounds.lowest == bounds.highest) {
            memmove(out, in, count * sizeof *in);
            return;
        }
        int32_t pivot = sampling ? gpuc__sampled_pivot(in, count) : gpuc__even_pivot(bounds, count);
        pivot -= pivot == bounds.highest;
        const size_t low = loops->part(other, in, count, pivot, 0), high = count - low;
        gpuc__bounds lower = {bounds.lowest, pivot};
        bounds.lowest = pivot + 1;
        if (gpuc__min(low, high) < count / 6) {
            sampling = !sampling;
            if (low > high)
                lower = loops->bounds((const char *)other, low);
            else
                bounds = loops->bounds((const char *)(other + low), high);
        }
        gpuc__quicksort_part(loops, out, other, in, low, lower, sampling);
        int32_t *const was = in;
        out += low;
        in = other + low;
        other = was + low;
        count = high;
    }
    loops->sort_few(out, in, count);
}

GPUC__SHARED void gpuc__quicksort(const gpuc__word_loops *loops, char *words, char *spare,
                                  size_t count)
{
    int32_t *const sorted = (int32_t *)(void *)words;
    if (count <= GPUC__FEW_WORDS)
        loops->sort_few(sorted, sorted, count);
    else
        gpuc__quicksort_part(loops, sorted, sorted, (int32_t *)(void *)spare, count,
                             loops->bounds(words, count), false);
}
