#include "words.h"

#include "../vector/common.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Batcher's odd-even merge sort of a window. Each byte names two rows to put in order. */
static const uint8_t gpuc__network[63] = {
    0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x67, 0x46, 0x57, 0x56, 0x04, 0x26, 0x24, 0x15, 0x37, 0x35,
    0x12, 0x34, 0x56, 0x89, 0xab, 0x8a, 0x9b, 0x9a, 0xcd, 0xef, 0xce, 0xdf, 0xde, 0x8c, 0xae, 0xac,
    0x9d, 0xbf, 0xbd, 0x9a, 0xbc, 0xde, 0x08, 0x4c, 0x48, 0x2a, 0x6e, 0x6a, 0x24, 0x68, 0xac, 0x19,
    0x5d, 0x59, 0x3b, 0x7f, 0x7b, 0x35, 0x79, 0xbd, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde};

#define GPUC__WORD_TARGET
#define GPUC__WORD_VECTOR 16
#define GPUC__W(name) gpuc__##name##_short_portable
#define GPUC__WORD_BYTES 4
#include "word_loops.h"
#define GPUC__W(name) gpuc__##name##_long_portable
#define GPUC__WORD_BYTES 8
#include "word_loops.h" // NOLINT(readability-duplicate-include)
#undef GPUC__WORD_TARGET
#undef GPUC__WORD_VECTOR

#ifdef __x86_64__
#define GPUC__WORD_TARGET __attribute__((target("avx2,bmi,bmi2")))
#define GPUC__WORD_VECTOR 32
#define GPUC__W(name) gpuc__##name##_short_avx2
#define GPUC__WORD_BYTES 4
#include "word_loops.h"
#define GPUC__W(name) gpuc__##name##_long_avx2
#define GPUC__WORD_BYTES 8
#include "word_loops.h" // NOLINT(readability-duplicate-include)
#endif

/* Most of the time goes in scalar loops, so AVX-512 has no loops of its own. */
GPUC__SHARED const gpuc__word_loops *gpuc__word_loops_for(int width, size_t size)
{
#ifdef __x86_64__
    if (width != GPUC_PORTABLE && __builtin_cpu_supports("bmi2"))
        return size == 8 ? &gpuc__word_loops_long_avx2 : &gpuc__word_loops_short_avx2;
#endif
    (void)width;
    return size == 8 ? &gpuc__word_loops_long_portable : &gpuc__word_loops_short_portable;
}

/* Brings the windows of the spare back to the words from `first`: sorted, or else as new piles. */
static void gpuc__collect_windows(const gpuc__word_loops *loops, gpuc__desk *desk, size_t first,
                                  uint16_t *windows, size_t count)
{
    const size_t size = loops->size;
    char *out = desk->words + first * size, *end = out + windows[count] * size;
    char after[GPUC__WORDS_SLACK];
    memcpy(after, end, sizeof after);
    loops->sort_windows(out, desk->spare, windows, count);
    memcpy(end, after, sizeof after);
    for (size_t i = 0; i < count; i++) {
        const size_t start = windows[i], length = windows[i + 1] - start;
        if (length > GPUC__WINDOW) {
            memcpy(out + start * size, desk->spare + start * size, length * size);
            gpuc__add_pile(desk, first + start, length);
        }
    }
}

static gpuc__scale gpuc__scale_for_pile(const gpuc__word_loops *loops, const char *words,
                                        size_t count, int settled)
{
    enum { PROBES = 8, LEAST_PROBED = 128 };
    gpuc__bounds bounds = loops->bounds(words, count);
    bounds.lowest &= -((int64_t)1 << settled);
    /* From 3 to 6 words a bucket, if they are even and their range is a power of two. */
    const int bits = gpuc__bit_length(count / 6);
    gpuc__scale scale = gpuc__linear_scale(bounds, bits);
    /* A bucket for each value leaves nothing to sort, which is worth some more of them. */
    if (scale.shift <= settled + 1 && (2 << bits) <= GPUC__MOST_WORD_BUCKETS)
        scale.shift = settled;
    if (scale.shift <= settled || count < LEAST_PROBED) {
        scale.shift = scale.shift > settled ? scale.shift : settled;
        return scale;
    }
    int low = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const int64_t word =
            gpuc__word_at(words, loops->size, (2 * probe + 1) * count / 2 / PROBES);
        low += (uint64_t)word - (uint64_t)bounds.lowest < gpuc__spread(bounds) / 32;
    }
    if (2 * low < PROBES)
        return scale;
    const gpuc__scale skewed =
        gpuc__logarithmic_scale(bounds, bits + ((2 << bits) <= GPUC__MOST_WORD_BUCKETS));
    return skewed.shift ? skewed : scale;
}

GPUC__SHARED void gpuc__sort_piles(const gpuc__word_loops *loops, gpuc__desk *desk, int settled)
{
    while (desk->pile_count) {
        const gpuc__pile pile = desk->piles[--desk->pile_count];
        char *words = desk->words + pile.first * loops->size;
        if (loops->ascend(words, pile.count))
            continue;
        const gpuc__scale scale = gpuc__scale_for_pile(loops, words, pile.count, settled);
        const size_t windows = loops->deal(desk, words, pile.count, &scale);
        if (scale.logarithmic || scale.shift > settled)
            gpuc__collect_windows(loops, desk, pile.first, desk->windows, windows);
        else
            memcpy(words, desk->spare, pile.count * loops->size);
    }
}

GPUC__SHARED void gpuc__sort_words(const gpuc__word_loops *loops, gpuc__desk *desk, size_t segments,
                                   int settled)
{
    const size_t count = desk->segments[segments];
    desk->pile_count = 0;
    if (segments == 1 && count > GPUC__WINDOW) {
        gpuc__add_pile(desk, 0, count);
    } else {
        memcpy(desk->spare, desk->words, count * loops->size);
        gpuc__collect_windows(loops, desk, 0, desk->segments, segments);
    }
    gpuc__sort_piles(loops, desk, settled);
}

GPUC__SHARED void gpuc__sort_first_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                         size_t count)
{
    desk->segments[0] = 0;
    desk->segments[1] = (uint16_t)count;
    gpuc__sort_words(loops, desk, 1, 0);
}
