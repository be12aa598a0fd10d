/* ---- What a sample says of a range ---- */
#include "sorter.h"

enum { GPUC__MOST_SAMPLES = 1 << 10 };

GPUC__SHARED size_t gpuc__sample_range(const gpuc__pass *pass)
{
    const gpuc__sorter *sorter = pass->sorter;
    const size_t samples = gpuc__min(pass->range.count / 256, GPUC__MOST_SAMPLES);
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

/* Of words that are sorted. */
static size_t gpuc__distinct_words(const char *words, size_t size, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += gpuc__word_at(words, size, i) != gpuc__word_at(words, size, i - 1);
    return distinct;
}

/* How many buckets the samples fall in. */
static size_t gpuc__buckets_hit(const gpuc__pass *pass, size_t samples, const gpuc__scale *scale)
{
    uint32_t *buckets = (uint32_t *)(void *)pass->desk->spare;
    if (!scale->buckets)
        return 0;
    pass->sorter->order.loops->classify(buckets, pass->desk->words, samples, 0, scale);
    return gpuc__distinct_words((char *)buckets, 4, samples);
}

/* The ranks that the samples have missed are put at once^2 / (2 * twice), as Chao does. */
GPUC__SHARED bool gpuc__calls_for_census(const gpuc__pass *pass, size_t samples)
{
    const size_t size = pass->sorter->order.loops->size;
    const char *words = pass->desk->words;
    size_t distinct = 0, once = 0, twice = 0;
    if (pass->sorter->value_size || 4 * gpuc__distinct_words(words, size, samples) > 3 * samples)
        return false;
    for (size_t first = 0, end; first < samples; first = end, distinct++) {
        for (end = first;
             end < samples && gpuc__word_at(words, size, end) == gpuc__word_at(words, size, first);)
            end++;
        once += end - first == 1;
        twice += end - first == 2;
    }
    return distinct + once * once / (2 * twice + 2) < GPUC__MOST_TALLIED * 5 / 4;
}

GPUC__SHARED int64_t gpuc__middle_sample(const gpuc__pass *pass, size_t samples)
{
    const size_t size = pass->sorter->order.loops->size;
    const char *words = pass->desk->words;
    for (size_t step = 0; step < samples / 2; step++) {
        const size_t at = step % 2 ? samples / 2 - 1 - step / 2 : samples / 2 + step / 2;
        if (gpuc__word_at(words, size, at - 1) != gpuc__word_at(words, size, at))
            return gpuc__word_at(words, size, at - 1);
    }
    return gpuc__word_at(words, size, samples / 2);
}

GPUC__SHARED gpuc__scale gpuc__sampled_scale(const gpuc__pass *pass, size_t samples, int bits,
                                             int uneven_bits)
{
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    const size_t size = loops->size;
    gpuc__bounds bounds = {gpuc__word_at(pass->desk->words, size, 0),
                           gpuc__word_at(pass->desk->words, size, samples - 1)};
    /* One more on each side parts a key that fills the sample from the keys that it missed. */
    bounds.lowest -= bounds.lowest > ~gpuc__highest_word(size);
    bounds.highest += bounds.highest < gpuc__highest_word(size);
    gpuc__scale best = gpuc__make_scale(loops, GPUC__LINEAR, bounds, bits);
    size_t most = gpuc__buckets_hit(pass, samples, &best) * 3 / 2; /* it is the fastest */
    const int last = pass->sorter->order.ranking.infinity ? GPUC__BY_VALUE : GPUC__LOGARITHMIC;
    for (int kind = GPUC__LOGARITHMIC; kind <= last; kind++) {
        const gpuc__scale scale = gpuc__make_scale(loops, (gpuc__scale_kind)kind, bounds,
                                                   kind == GPUC__LOGARITHMIC ? uneven_bits : bits);
        const size_t hit = gpuc__buckets_hit(pass, samples, &scale);
        if (hit > most) {
            best = scale;
            most = hit;
        }
    }
    return best;
}
