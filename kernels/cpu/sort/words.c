#include "words.h"

#include "../vector/common.h"
#include "network.h"
#include "wide_loops.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#ifdef __x86_64__ /* only old processors run the portable loops, so they are built for size */
#define GPUC__WORD_TARGET __attribute__((cold))
#else
#define GPUC__WORD_TARGET
#endif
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

#define GPUC__WORD_LOOPS(bytes, vector, suffix, windows, ...)                           \
    {                                                                                   \
        bytes, 3 * (vector) / (bytes), gpuc__rank_##suffix, gpuc__unrank_##suffix,      \
            gpuc__ascend_##suffix, gpuc__bounds_##suffix, gpuc__count_few_##suffix,     \
            gpuc__classify_##suffix, gpuc__deal_##suffix, gpuc__sort_windows_##windows, \
            gpuc__merge_##suffix, __VA_ARGS__                                           \
    }

/* The loops that AVX-512 takes from AVX2 are mostly scalar, or keep up with the cache. */
GPUC__SHARED const gpuc__word_loops *gpuc__word_loops_for(int width, size_t size)
{
    static const gpuc__word_loops loops[][2] = {
        {GPUC__WORD_LOOPS(4, 16, short_portable, short_portable, NULL, NULL, NULL, NULL),
         GPUC__WORD_LOOPS(8, 16, long_portable, long_portable, NULL, NULL, NULL, NULL)},
#ifdef __x86_64__
        {GPUC__WORD_LOOPS(4, 32, short_avx2, short_avx2, NULL, NULL, NULL, NULL),
         GPUC__WORD_LOOPS(8, 32, long_avx2, long_avx2, NULL, NULL, NULL, NULL)},
        {GPUC__WORD_LOOPS(4, 32, short_avx2, short_avx2, gpuc__mark_short_avx512, gpuc__part_avx512,
                          gpuc__sort_few_avx512, gpuc__search_avx512),
         GPUC__WORD_LOOPS(8, 32, long_avx2, long_avx512, gpuc__mark_long_avx512, NULL, NULL, NULL)},
#endif
    };
#ifdef __x86_64__
    if (!__builtin_cpu_supports("bmi2"))
        width = GPUC_PORTABLE;
#endif
    return &loops[width][size == 8];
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

/* The step from the rank of a float to that of twice the float. */
static uint64_t gpuc__binade(const gpuc__word_loops *loops)
{
    return UINT64_C(1) << gpuc__fraction_bits(loops->size == 4 ? GPUC_F32 : GPUC_F64);
}

static uint64_t gpuc__magnitude(int64_t rank)
{
    return rank < 0 ? -(uint64_t)rank : (uint64_t)rank;
}

static uint64_t gpuc__greatest_magnitude(gpuc__bounds bounds)
{
    return gpuc__max(gpuc__magnitude(bounds.lowest), gpuc__magnitude(bounds.highest));
}

static uint32_t gpuc__bucket_of(const gpuc__word_loops *loops, const gpuc__scale *scale,
                                int64_t rank)
{
    int64_t words[4] = {0};
    uint32_t buckets[8];
    gpuc__set_word((char *)words, loops->size, 0, rank);
    loops->classify(buckets, (char *)words, 1, 0, scale);
    return buckets[0];
}

GPUC__SHARED gpuc__scale gpuc__make_scale(const gpuc__word_loops *loops, gpuc__scale_kind kind,
                                          gpuc__bounds bounds, int bits)
{
    const uint64_t spread = gpuc__spread(bounds);
    gpuc__scale scale = {kind, gpuc__shift_to_fit(spread, bits), bounds, 0, 0};
    if (kind == GPUC__LINEAR) {
        scale.buckets = (uint32_t)(spread >> scale.shift) + 1;
    } else if (kind == GPUC__LOGARITHMIC) {
        /* Each length has 2^shift buckets, and the distances below that have one each. */
        for (scale.shift = bits;
             scale.shift &&
             (gpuc__shift_to_fit(spread, scale.shift) + 1) << scale.shift > 1 << bits;)
            scale.shift--;
        scale.buckets = scale.shift ? gpuc__bucket_of(loops, &scale, bounds.highest) + 1 : 0;
    } else if (spread >= 8 * gpuc__binade(loops)) {
        const int exponent = (int)(gpuc__greatest_magnitude(bounds) / gpuc__binade(loops)) -
                             (loops->size == 4 ? 127 : 1023);
        scale.shift = exponent + 1 - bits + (bounds.lowest < 0 && bounds.highest > 0);
        scale.origin = gpuc__bucket_of(loops, &scale, bounds.lowest);
        scale.buckets = gpuc__bucket_of(loops, &scale, bounds.highest) + 1;
    }
    return scale;
}

/* The kind of scale that a few of the words call for. */
static gpuc__scale_kind gpuc__probe_pile(const gpuc__word_loops *loops, const char *words,
                                         size_t count, gpuc__bounds bounds, bool floats)
{
    enum { PROBES = 8 };
    const uint64_t greatest = gpuc__greatest_magnitude(bounds), near = 5 * gpuc__binade(loops);
    int low = 0, large = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const int64_t word =
            gpuc__word_at(words, loops->size, (2 * probe + 1) * count / 2 / PROBES);
        low += (uint64_t)word - (uint64_t)bounds.lowest < gpuc__spread(bounds) / 32;
        large += greatest - gpuc__magnitude(word) < near;
    }
    if (floats && 2 * large > PROBES)
        return GPUC__BY_VALUE;
    return 2 * low >= PROBES ? GPUC__LOGARITHMIC : GPUC__LINEAR;
}

static gpuc__scale gpuc__scale_for_pile(const gpuc__word_loops *loops, const gpuc__desk *desk,
                                        const char *words, size_t count)
{
    gpuc__bounds bounds = loops->bounds(words, count, 0);
    bounds.lowest &= -((int64_t)1 << desk->settled);
    /* From 3 to 6 words a bucket, if they are even and their range is a power of two. */
    const int bits = gpuc__bit_length(count / 6);
    const int more = bits + (2 << bits <= GPUC__MOST_WORD_BUCKETS);
    const int needed = gpuc__shift_to_fit(gpuc__spread(bounds), desk->settled);
    if (needed <= more) /* a bucket for each value leaves nothing to sort */
        return gpuc__make_scale(loops, GPUC__LINEAR, bounds, needed);
    const gpuc__scale_kind kind =
        count < 64 ? GPUC__LINEAR : gpuc__probe_pile(loops, words, count, bounds, desk->floats);
    if (kind != GPUC__LINEAR) {
        const gpuc__scale scale = gpuc__make_scale(loops, kind, bounds, more);
        if (scale.buckets)
            return scale;
    }
    return gpuc__make_scale(loops, GPUC__LINEAR, bounds, bits);
}

GPUC__SHARED void gpuc__sort_piles(const gpuc__word_loops *loops, gpuc__desk *desk)
{
    while (desk->pile_count) {
        const gpuc__pile pile = desk->piles[--desk->pile_count];
        char *words = desk->words + pile.first * loops->size;
        if (loops->ascend(words, pile.count))
            continue;
        if (loops->part) {
            const gpuc__quicksorter sorter = {loops, words, {words, desk->spare}, 0};
            gpuc__quicksort(&sorter, words, pile.count);
            continue;
        }
        const gpuc__scale scale = gpuc__scale_for_pile(loops, desk, words, pile.count);
        const size_t windows = loops->deal(desk, words, pile.count, &scale);
        if (scale.kind != GPUC__LINEAR || scale.shift > desk->settled)
            gpuc__collect_windows(loops, desk, pile.first, desk->windows, windows);
        else
            memcpy(words, desk->spare, pile.count * loops->size);
    }
}

GPUC__SHARED void gpuc__sort_words(const gpuc__word_loops *loops, gpuc__desk *desk, size_t segments)
{
    const size_t count = desk->segments[segments];
    desk->pile_count = 0;
    if (segments == 1 && count > GPUC__WINDOW) {
        gpuc__add_pile(desk, 0, count);
    } else {
        memcpy(desk->spare, desk->words, count * loops->size);
        gpuc__collect_windows(loops, desk, 0, desk->segments, segments);
    }
    gpuc__sort_piles(loops, desk);
}

GPUC__SHARED void gpuc__sort_first_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                         size_t count)
{
    desk->segments[0] = 0;
    desk->segments[1] = (uint16_t)count;
    desk->settled = 0;
    desk->floats = false;
    gpuc__sort_words(loops, desk, 1);
}
