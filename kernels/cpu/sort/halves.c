/* ---- Halving a range at a pivot ----
 *
 * With AVX-512 that moves the elements many times faster than a split does, so a range that fits
 * the cache is halved again and again. One thread does that, and then the threads are divided
 * between the halves. */
#include "sorter.h"

enum {
    GPUC__HALVED_STRIP = 2 << 10,
    GPUC__MOST_HALVED_BYTES = 4 << 20,
    GPUC__MOST_HALVED_FOR_OTHERS = 128 << 10, /* however many threads are waiting */
    GPUC__MOST_FREELY_HALVED = 4 << 20
};

GPUC__STATIC_ASSERT(GPUC__MOST_HALVED_BYTES / 4 / 8 <= sizeof((gpuc__desk *)0)->spare,
                    "a bit for each key must fit the spare");

static bool gpuc__lopsided(size_t low, size_t count)
{
    return gpuc__min(low, count - low) < count / 3;
}

static bool gpuc__packs(gpuc__column from, gpuc__column to, size_t size)
{
    return !size || ((size == 4 || size == 8) && from.start && to.start && from.step == size &&
                     to.step == size);
}

/* A bit for each key, set if it is above the pivot. Returns how many are. */
static size_t gpuc__mark_higher(const gpuc__pass *pass, uint64_t *bits, int64_t pivot)
{
    const gpuc__order *order = &pass->sorter->order;
    const gpuc__range range = pass->range;
    for (size_t at = 0; at < range.count; at += GPUC__HALVED_STRIP) {
        const size_t count = gpuc__min(GPUC__HALVED_STRIP, range.count - at);
        const char *words = gpuc__cell(range.side->keys, range.first + at);
        uint64_t flip = order->ranking.flip;
        if (order->ranking.infinity || count % 64) {
            order->loops->rank(pass->desk->words, words, count, order->ranking);
            words = pass->desk->words;
            flip = 0;
        }
        order->loops->mark(bits + at / 64, words, count, flip, pivot);
    }
    if (range.count % 64)
        bits[range.count / 64] &= ~(UINT64_MAX << range.count % 64);
    return pass->sorter->run->loops->count_bits(bits, gpuc__divide_up(range.count, 64));
}

static void gpuc__halve_column(const gpuc__pass *pass, gpuc__column to, gpuc__column from,
                               const uint64_t *higher, size_t low)
{
    const gpuc__loops *loops = pass->sorter->run->loops;
    const gpuc__range range = pass->range;
    const size_t size = from.step;
    char *next[2] = {gpuc__cell(to, range.first), gpuc__cell(to, range.first + low)};
    char *const ends[2] = {next[1], gpuc__cell(to, range.first + range.count)};
    for (size_t at = 0; at < range.count; at += GPUC__HALVED_STRIP) {
        const size_t count = gpuc__min(GPUC__HALVED_STRIP, range.count - at);
        uint64_t lower[GPUC__HALVED_STRIP / 64];
        for (size_t i = 0; i < GPUC__LENGTH(lower); i++)
            lower[i] = ~higher[at / 64 + i];
        if (count % 64)
            lower[count / 64] &= ~(UINT64_MAX << count % 64);
        for (int half = 0; half < 2; half++) {
            /* Packing writes a vector too far, so near its end a half goes by way of the desk. */
            const bool direct = (size_t)(ends[half] - next[half]) >= count * size + 64;
            char *const out = direct ? next[half] : pass->desk->words;
            const size_t bytes =
                (size_t)(loops->keep(out, gpuc__cell(from, range.first + at), 0,
                                     half ? higher + at / 64 : lower, size, count) -
                         out);
            if (!direct)
                memcpy(next[half], out, bytes);
            next[half] += bytes;
        }
    }
}

/* Returns the size of the lower half, or 0 if it has moved nothing. */
static size_t gpuc__halve_stably(const gpuc__pass *pass, const gpuc__side *to, int64_t pivot)
{
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__range range = pass->range;
    uint64_t *bits = (uint64_t *)(void *)pass->desk->spare;
    if (range.count * (sorter->order.size + sorter->value_size) > GPUC__MOST_HALVED_BYTES)
        return 0;
    const size_t low = range.count - gpuc__mark_higher(pass, bits, pivot);
    if (gpuc__lopsided(low, range.count))
        return 0;
    gpuc__halve_column(pass, to->keys, range.side->keys, bits, low);
    if (sorter->value_size)
        gpuc__halve_column(pass, to->values, range.side->values, bits, low);
    return low;
}

/* The same in one pass, for short integers alone, whose order among equals cannot be seen. */
static size_t gpuc__halve_freely(const gpuc__pass *pass, const gpuc__side *to, int64_t pivot)
{
    const gpuc__order *order = &pass->sorter->order;
    const gpuc__range range = pass->range;
    if (range.count > GPUC__MOST_FREELY_HALVED)
        return 0;
    const size_t low =
        order->loops->part((int32_t *)(void *)gpuc__cell(to->keys, range.first),
                           (const int32_t *)(void *)gpuc__cell(range.side->keys, range.first),
                           range.count, (int32_t)pivot, (int32_t)(order->ranking.flip >> 32));
    return gpuc__lopsided(low, range.count) ? 0 : low;
}

typedef struct gpuc__halves {
    gpuc__pass pass;
    gpuc__range ranges[2];
} gpuc__halves;

static void gpuc__sort_half(gpuc__pass *pass, gpuc__desk *desk, uint64_t half)
{
    gpuc__sort_range(pass->sorter, desk, ((gpuc__halves *)pass)->ranges[half]);
}

GPUC__SHARED bool gpuc__sort_by_halves(const gpuc__pass *pass, const gpuc__side *to, int64_t pivot)
{
    gpuc__sorter *sorter = pass->sorter;
    const gpuc__order *order = &sorter->order;
    const gpuc__range range = pass->range;
    const uint32_t threads = pass->shared ? sorter->run->cpu->pool.size + 1 : range.threads;
    const bool freely = order->loops->part && !sorter->value_size && !order->ranking.infinity;
    const bool worth_the_wait =
        threads <= (freely ? 4U : 1U) || range.count <= GPUC__MOST_HALVED_FOR_OTHERS;
    if (!order->loops->mark || !worth_the_wait ||
        !gpuc__packs(range.side->keys, to->keys, order->size) ||
        !gpuc__packs(range.side->values, to->values, sorter->value_size))
        return false;
    const size_t low = (freely ? gpuc__halve_freely : gpuc__halve_stably)(pass, to, pivot);
    if (!low)
        return false;
    /* Halves are even, so they need not count towards the limit on depth. */
    const uint32_t depth = range.depth + !range.depth, each = (threads + 1) / 2;
    gpuc__halves halves = {*pass,
                           {{range.first, low, to, depth, each},
                            {range.first + low, range.count - low, to, depth, each}}};
    halves.pass.shared = threads > 1;
    gpuc__run_pass(&halves.pass, 2, gpuc__sort_half);
    return true;
}
