/* ---- Argmin and argmax ----
 *
 * The vector loops find the extreme of a block. Only a block that beats the best so far is looked
 * into for where that is. */
#include "combiner.h"

enum { GPUC__SEARCHED = 64 }; /* so few elements are looked at one by one */

/* Turns elements, moved to the top of 64 bits, into integers of which the least wins. */
typedef struct gpuc__scoring {
    uint64_t flip, magnitude, infinity; /* an integer has no magnitude */
    size_t size;
} gpuc__scoring;

static gpuc__scoring gpuc__scoring_of(const gpuc__combiner *combiner)
{
    const bool real = combiner->method == GPUC__LEAST_FLOAT;
    const int shift = combiner->size == 4 ? 32 : 0;
    const gpuc__scoring scoring = {combiner->rule.flip << shift, real ? (uint64_t)INT64_MAX : 0,
                                   real ? gpuc__infinity_bits(combiner->type) << shift : 0,
                                   combiner->size};
    return scoring;
}

static inline int64_t gpuc__rank_element(gpuc__scoring scoring, const char *element)
{
    const uint64_t bits = scoring.size == 4 ? gpuc__get(element, 4) << 32 : gpuc__get(element, 8);
    const uint64_t rank = bits ^ (-(bits >> 63) & scoring.magnitude) ^ scoring.flip;
    return (bits & scoring.magnitude) > scoring.infinity ? INT64_MIN : (int64_t)rank;
}

static int64_t gpuc__least_rank(const gpuc__combiner *combiner, gpuc__scoring scoring,
                                const char *in, size_t count)
{
    const uint64_t extreme = gpuc__fold(combiner, in, count);
    return gpuc__rank_element(scoring, (const char *)&extreme);
}

static bool gpuc__beats(int64_t rank, gpuc__extremum best)
{
    return rank < best.rank || best.index == UINT64_MAX;
}

GPUC__SHARED gpuc__extremum gpuc__better(gpuc__extremum left, gpuc__extremum right)
{
    return gpuc__beats(right.rank, left) ? right : left;
}

GPUC__SHARED gpuc__extremum gpuc__best_position(const gpuc__combiner *combiner, gpuc__extremum best,
                                                const char *in, uint64_t first, size_t count)
{
    const gpuc__scoring scoring = gpuc__scoring_of(combiner);
    size_t at = 0;
    if (count > GPUC__SEARCHED) {
        const int64_t least = gpuc__least_rank(combiner, scoring, in, count);
        if (!gpuc__beats(least, best))
            return best;
        for (size_t half = combiner->strip / 2; half >= GPUC__SEARCHED; half /= 2)
            if (at + half < count &&
                gpuc__least_rank(combiner, scoring, in + at * scoring.size, half) != least)
                at += half;
        count = gpuc__min(count, at + GPUC__SEARCHED);
    }
    if (best.index == UINT64_MAX && count)
        best.index = first + at;
    for (; at < count; at++) {
        const int64_t rank = gpuc__rank_element(scoring, in + at * scoring.size);
        best.index = rank < best.rank ? first + at : best.index;
        best.rank = rank < best.rank ? rank : best.rank;
    }
    return best;
}

GPUC__SHARED void gpuc__scan_positions(const gpuc__combiner *combiner, const char *in,
                                       uint64_t first, size_t count, const uint64_t *heads,
                                       gpuc__total *prefix)
{
    const gpuc__scoring scoring = gpuc__scoring_of(combiner);
    uint64_t *indices = (uint64_t *)(void *)combiner->desk->results;
    gpuc__extremum best;
    memcpy(&best, prefix->bytes, sizeof best);
    if (!heads && !gpuc__beats(gpuc__least_rank(combiner, scoring, in, count), best)) {
        combiner->run->loops->repeat((char *)indices, (const char *)&best.index, 8, count + 1,
                                     count + 1, count + 1);
        return;
    }
    indices[0] = best.index;
    uint64_t word = best.index == UINT64_MAX;
    for (size_t at = 0; at < count; at++, word >>= 1) {
        if (heads && at % 64 == 0)
            word |= heads[at / 64];
        const int64_t rank = gpuc__rank_element(scoring, in + at * scoring.size);
        const uint64_t wins = -((word & 1) | (rank < best.rank));
        best.rank ^= (best.rank ^ rank) & (int64_t)wins;
        best.index ^= (best.index ^ (first + at)) & wins;
        indices[at + 1] = best.index;
    }
    memcpy(prefix->bytes, &best, sizeof best);
}
