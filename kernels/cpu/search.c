/* ---- Lower and upper bound ---- */
#include "search.h"

#include "kernels.h"
#include "sort/sorter.h"
#include "vector/common.h"

/* How a number, with its sign extended, becomes a key that is in order as a uint64_t. A float's
 * keys start from the infinity that comes first, so NaNs of both signs are past the other. */
typedef struct gpuc__key_recipe {
    uint64_t magnitude, flip, offset;
} gpuc__key_recipe;

GPUC__FOLDED uint64_t gpuc__search_key(const char *number, size_t size, bool real,
                                       gpuc__key_recipe recipe)
{
    const int64_t bits = size == 8   ? *(const int64_t *)(const void *)number
                         : size == 4 ? *(const int32_t *)(const void *)number
                         : size == 2 ? *(const int16_t *)(const void *)number
                                     : *(const int8_t *)number;
    const uint64_t flipped = (uint64_t)bits ^ recipe.flip;
    return real ? (flipped ^ ((uint64_t)(bits >> 63) & recipe.magnitude)) + recipe.offset : flipped;
}

/* Counts the table's keys below each of `bounds`. All the searches go down a level together, so
 * their loads overlap. Long ranges are cut off centre: the middles of a table whose count is a
 * power of two would share one set of the cache. */
GPUC__FOLDED void gpuc__search_sized(uint64_t *places, const uint64_t *bounds, size_t count,
                                     const char *table, uint64_t length, size_t step, size_t size,
                                     bool real, gpuc__key_recipe recipe)
{
    for (uint64_t candidates = length + 1; candidates > 1;) {
        const uint64_t half = candidates / 2 - candidates / 128;
        const char *probe = table + (half - 1) * step;
        for (size_t i = 0; i < count; i++)
            places[i] += half & -(uint64_t)(gpuc__search_key(probe + places[i] * step, size, real,
                                                             recipe) < bounds[i]);
        candidates -= half;
    }
}

/* The least key that does not come before a float's, or with `upper` tie with it; 0 if all do. */
static uint64_t gpuc__float_bound(uint64_t key, uint64_t zero, bool upper)
{
    if (key >= 2 * zero)
        return upper ? 0 : 2 * zero;
    return key == zero - upper ? key + (upper ? 2 : UINT64_MAX) : key + upper;
}

/* Where the loops can, a short table is ranked anew for each batch, and searched by vectors. */
static bool gpuc__search_ranks(const gpuc__run *run, uint64_t *places, uint64_t first, size_t count,
                               bool upper)
{
    int32_t table[GPUC__MOST_SEARCHED + GPUC__WORDS_SLACK / 4] __attribute__((aligned(64)));
    int32_t queries[GPUC__SEARCH_BATCH + GPUC__WORDS_SLACK / 4];
    const gpuc_operand *sorted = &run->task->operands[GPUC_TABLE];
    const gpuc__order order = gpuc__order_of(run);
    const uint64_t length = run->table_count;
    if (!order.loops->search || !length ||
        length > GPUC__MOST_SEARCHED / GPUC__SEARCH_BATCH * count)
        return false;
    gpuc__rank_keys(&order, (char *)table, gpuc__column_of(sorted), 0, length);
    gpuc__rank_keys(&order, (char *)queries, gpuc__column_of(run->source), first, count);
    order.loops->search(places, queries, count, table, length, upper);
    return true;
}

GPUC__SHARED void gpuc__search_table(const gpuc__run *run, uint64_t *places, uint64_t first,
                                     size_t count, bool upper)
{
    if (gpuc__search_ranks(run, places, first, count, upper))
        return;
    const gpuc_operand *sorted = &run->task->operands[GPUC_TABLE];
    const gpuc_type type = sorted->type;
    const size_t size = GPUC_TYPE_SIZE(type), step = gpuc__byte_step(sorted);
    const bool real = gpuc__is_float(type);
    const uint64_t length = run->table_count, sign = GPUC_TYPE_FAMILY(type) == GPUC_SIGNED;
    const gpuc__key_recipe recipe = {real ? gpuc__sign_bit(type) - 1 : 0,
                                     sign << 63 ^
                                         (run->task->uses & GPUC_USES_DESCENDING ? UINT64_MAX : 0),
                                     real ? gpuc__infinity_bits(type) + 1 : 0};
    uint64_t bounds[GPUC__SEARCH_BATCH];
    const char *query = gpuc__element(run->source, first);
    const size_t query_step = gpuc__byte_step(run->source);
    for (size_t i = 0; i < count; i++, query += query_step) {
        const uint64_t key = gpuc__search_key(query, size, true, recipe);
        bounds[i] = real ? gpuc__float_bound(key, recipe.offset, upper) : key + upper;
        places[i] = 0;
    }

    const char *table = length ? gpuc__element(sorted, 0) : NULL;
    if (size == 4 && step == 4 && !real)
        gpuc__search_sized(places, bounds, count, table, length, 4, 4, false, recipe);
    else if (size == 8 && step == 8 && !real)
        gpuc__search_sized(places, bounds, count, table, length, 8, 8, false, recipe);
    else if (size == 4)
        gpuc__search_sized(places, bounds, count, table, length, step, 4, true, recipe);
    else if (size == 8)
        gpuc__search_sized(places, bounds, count, table, length, step, 8, true, recipe);
    else
        gpuc__search_sized(places, bounds, count, table, length, step, size, true, recipe);
    for (size_t i = 0; upper && i < count; i++)
        places[i] = bounds[i] ? places[i] : length;
}

static void gpuc__generate_bounds(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    uint64_t *places = (uint64_t *)(void *)workspace->strips[1];
    gpuc__search_table(run, places, first, count, run->task->kind == GPUC_CMD_UPPER_BOUND);
    gpuc__convert(run, out, run->generated, (const char *)places, 8, GPUC_U64, count, false);
}

/* A search costs far more than a copy, so fewer of them make a tile. */
static void gpuc__cpu_bound(gpuc__run *run)
{
    const bool quick = run->count >> 16 || (gpuc__order_of(run).loops->search &&
                                            run->table_count <= GPUC__MOST_SEARCHED);
    run->tile = (size_t)GPUC__SEARCH_BATCH * (quick ? 4 : 1);
    gpuc__generate_all(run, run->destination->type, GPUC__SEARCH_BATCH, gpuc__generate_bounds);
}

GPUC__DEFINE_KERNEL(gpuc__bound_kernel, gpuc__cpu_bound, NULL)
