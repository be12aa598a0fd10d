/* ---- Sorting words in the cache ----
 *
 * A key's rank is a signed word of 4 or 8 bytes that ascends in the order wanted, so that only two
 * types are ever sorted. A key of 1 or 2 bytes is first moved to the top of a word.
 *
 * Words are dealt by their leading bits into buckets of a few each. Neighbouring buckets are joined
 * into windows of up to 16 words, and a sorting network sorts a window in each lane of a vector.
 * A bucket that outgrows a window is dealt again. AVX-512 sorts short words by quick.c instead. */
#pragma once

#include "../tiles.h"

enum {
    GPUC__WINDOW = 16,
    GPUC__FEW_WORDS = 256, /* the short ones that 16 vectors of AVX-512 hold */
    GPUC__COUNTED_TOGETHER = 4,
    GPUC__MOST_COUNTED = 24, /* a multiple of that */
    GPUC__MOST_SEARCHED = 4 << 10,
    GPUC__MERGE_GAP = 8,
    GPUC__WORDS_SLACK = 128, /* the bytes that a loop may touch past the words of a workspace */
    GPUC__MOST_SHORT_WORDS = 24 << 10,
    GPUC__MOST_LONG_WORDS = 16 << 10,
    GPUC__MOST_WORD_BUCKETS = 8 << 10,
    GPUC__MOST_BATCHED = 1 << 10,
    GPUC__MOST_PILES = GPUC__MOST_SHORT_WORDS / (GPUC__WINDOW + 1) + 1,
    /* Any two neighbours hold more than a window. The rest pads a vector. */
    GPUC__MOST_WINDOWS = 2 * GPUC__MOST_PILES + 16
};

/* How keys become ranks. Both are as they would be at the top of 64 bits. */
typedef struct gpuc__ranking {
    uint64_t flip;     /* the bits to invert; of a float, the sign or none */
    uint64_t infinity; /* 0 for integers */
} gpuc__ranking;

typedef struct gpuc__bounds {
    int64_t lowest, highest;
} gpuc__bounds;

typedef enum gpuc__scale_kind {
    GPUC__LINEAR,      /* a rank's distance from the lowest, less its low `shift` bits */
    GPUC__LOGARITHMIC, /* that distance's length, and the `shift` bits after its leading one */
    GPUC__BY_VALUE     /* the float that has the rank, over 2^shift and cut to an integer */
} gpuc__scale_kind;

/* How ranks, once clamped to the bounds, map to buckets. The two bounds never share one. */
typedef struct gpuc__scale {
    gpuc__scale_kind kind;
    int shift;
    gpuc__bounds bounds;
    uint32_t buckets;
    uint32_t origin; /* by value, the integer of the lowest bucket */
} gpuc__scale;

/* Words that are yet to be sorted. */
typedef struct gpuc__pile {
    uint16_t first, count;
} gpuc__pile;

/* What sorting makes of a thread's workspace. */
typedef struct gpuc__desk {
    char words[8 * GPUC__MOST_LONG_WORDS + GPUC__WORDS_SLACK];
    char spare[8 * GPUC__MOST_LONG_WORDS + GPUC__WORDS_SLACK];
    uint16_t counts[GPUC__MOST_WORD_BUCKETS];
    uint16_t windows[GPUC__MOST_WINDOWS];       /* where each starts, and the last ends */
    uint16_t segments[GPUC__MOST_BATCHED + 16]; /* likewise */
    gpuc__pile piles[GPUC__MOST_PILES];
    size_t pile_count;
    int settled; /* in words that are otherwise equal, so many low bits ascend already */
    bool floats; /* the words are the ranks of floats */
} gpuc__desk;

/* The loops for one size of word. A count is never 0. */
typedef struct gpuc__word_loops {
    size_t size;
    size_t most_counted; /* for `count_few`: with more, a hash table is faster */
    /* `ranks` has slack, and may be `keys`. Returns false if there is a -0 or a NaN, whose bits
     * `unrank` cannot bring back. */
    bool (*rank)(char *ranks, const char *keys, size_t count, gpuc__ranking ranking);
    void (*unrank)(char *words, size_t count, gpuc__ranking ranking);
    bool (*ascend)(const char *words, size_t count);
    /* Inverts the bits `flip`, as a ranking has them, first. */
    gpuc__bounds (*bounds)(const char *words, size_t count, uint64_t flip);
    /* Counts the words that equal each of a few, out of GPUC__MOST_COUNTED. Returns false if some
     * equal none, or do not fill a vector. */
    bool (*count_few)(uint32_t *counts, const char *words, size_t count, const int64_t *few,
                      size_t few_count);
    /* Takes `flip` too, and works in whole vectors. */
    void (*classify)(uint32_t *buckets, const char *words, size_t count, uint64_t flip,
                     const gpuc__scale *scale);
    /* Deals words into the desk's spare, stably, and returns how many windows that makes. */
    size_t (*deal)(gpuc__desk *desk, const char *words, size_t count, const gpuc__scale *scale);
    /* Sorts each window that is no longer than GPUC__WINDOW. Spoils the others, and the slack. */
    void (*sort_windows)(char *out, const char *in, uint16_t *windows, size_t count);
    /* Merges the words from 0 and those from `second`, `count` in all, into words or into their
     * 64-bit places. After each sequence comes the highest word, GPUC__MERGE_GAP times. The second
     * has it nowhere else. */
    void (*merge)(char *out, const char *words, size_t second, size_t count, bool placing);
    /* Only AVX-512 has this: a bit for each word, set if it is above `pivot`. It takes `flip` as
     * `classify` does, and works in whole runs of 64. */
    void (*mark)(uint64_t *bits, const char *words, size_t count, uint64_t flip, int64_t pivot);
    /* And these, for short words, which they compare with the bits `flip` inverted. They need no
     * slack, and take a count of 0. The first puts the words that are above `pivot` after the
     * others, in no order, and returns how many the others are. The second sorts up to
     * GPUC__FEW_WORDS. */
    size_t (*part)(int32_t *out, const int32_t *in, size_t count, int32_t pivot, int32_t flip);
    void (*sort_few)(int32_t *out, const int32_t *in, size_t count, int32_t flip);
    /* Counts the words of a sorted table that are below each query, or with `ties` not above it.
     * The table has room for GPUC__MOST_SEARCHED words and slack, and the rest for whole vectors.
     */
    void (*search)(uint64_t *places, const int32_t *queries, size_t count, int32_t *table,
                   size_t length, bool ties);
} gpuc__word_loops;

GPUC__SHARED const gpuc__word_loops *gpuc__word_loops_for(int width, size_t size);

/* A scale of up to 2^bits buckets. It has none if its kind does not suit the bounds. */
GPUC__SHARED gpuc__scale gpuc__make_scale(const gpuc__word_loops *loops, gpuc__scale_kind kind,
                                          gpuc__bounds bounds, int bits);

/* A sort of short words, for loops that can `part`. `in` may be `out` or the first of the rooms. */
typedef struct gpuc__quicksorter {
    const gpuc__word_loops *loops;
    char *out, *rooms[2]; /* each holds as many words */
    uint64_t flip;
} gpuc__quicksorter;
GPUC__SHARED void gpuc__quicksort(const gpuc__quicksorter *sorter, const char *in, size_t count);

/* Sorts each of the desk's first `segments` segments of its words. */
GPUC__SHARED void gpuc__sort_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                   size_t segments);
/* The same for the desk's piles. */
GPUC__SHARED void gpuc__sort_piles(const gpuc__word_loops *loops, gpuc__desk *desk);
/* The same for its first `count` words, of which nothing is known. */
GPUC__SHARED void gpuc__sort_first_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                         size_t count);

static inline void gpuc__add_pile(gpuc__desk *desk, size_t first, size_t count)
{
    const gpuc__pile pile = {(uint16_t)first, (uint16_t)count};
    desk->piles[desk->pile_count++] = pile;
}

static inline int64_t gpuc__word_at(const char *words, size_t size, size_t index)
{
    return size == 4 ? ((const int32_t *)(const void *)words)[index]
                     : ((const int64_t *)(const void *)words)[index];
}

static inline void gpuc__set_word(char *words, size_t size, size_t index, int64_t word)
{
    if (size == 4)
        ((int32_t *)(void *)words)[index] = (int32_t)word;
    else
        ((int64_t *)(void *)words)[index] = word;
}

static inline int64_t gpuc__highest_word(size_t size)
{
    return size == 4 ? INT32_MAX : INT64_MAX;
}

static inline uint64_t gpuc__spread(gpuc__bounds bounds)
{
    return (uint64_t)bounds.highest - (uint64_t)bounds.lowest;
}

static inline int gpuc__bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* The least shift that leaves no more than `bits` bits of a number. */
static inline int gpuc__shift_to_fit(uint64_t number, int bits)
{
    const int length = gpuc__bit_length(number);
    return length > bits ? length - bits : 0;
}

static inline gpuc__bounds gpuc__cover(gpuc__bounds bounds, int64_t lowest, int64_t highest)
{
    bounds.lowest = lowest < bounds.lowest ? lowest : bounds.lowest;
    bounds.highest = highest > bounds.highest ? highest : bounds.highest;
    return bounds;
}

/* For a choice that no processor could predict: with both at hand, the compiler does not branch. */
static inline size_t gpuc__pick(bool condition, size_t yes, size_t no)
{
    __asm__("" : "+r"(yes), "+r"(no));
    return condition ? yes : no;
}
