/* ---- Between the views of a sort and its words ---- */
#include "../vector/common.h"
#include "sorter.h"

GPUC__SHARED gpuc__order gpuc__order_of(const gpuc__run *run)
{
    const gpuc_type type = run->source->type;
    const size_t size = GPUC_TYPE_SIZE(type);
    const uint64_t sign = UINT64_C(1) << 63;
    const uint64_t reverse = run->task->uses & GPUC_USES_DESCENDING ? UINT64_MAX : 0;
    gpuc__order order = {gpuc__word_loops_for(run->cpu->width, size), {reverse, 0}, size};
    if (gpuc__is_float(type)) {
        order.ranking.flip &= sign;
        order.ranking.infinity = gpuc__infinity_bits(type) << (64 - 8 * size);
    } else if (GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED) {
        order.ranking.flip ^= sign;
    }
    return order;
}

GPUC__SHARED gpuc__column gpuc__column_of(const gpuc_operand *operand)
{
    const gpuc__column column = {operand->start.memory ? gpuc__element(operand, 0) : NULL,
                                 gpuc__byte_step(operand)};
    return column;
}

GPUC__SHARED bool gpuc__rank_keys(const gpuc__order *order, char *words, gpuc__column keys,
                                  uint64_t first, size_t count)
{
    const size_t size = order->size;
    const char *in = gpuc__cell(keys, first);
    uint32_t *wide = (uint32_t *)(void *)words;
    if (size >= 4 && keys.step == size)
        return order->loops->rank(words, in, count, order->ranking);
    if (size >= 4)
        gpuc__move(words, size, in, keys.step, size, count);
    for (size_t i = 0; size == 2 && i < count; i++)
        wide[i] = (uint32_t) * (const uint16_t *)(const void *)(in + i * keys.step) << 16;
    for (size_t i = 0; size == 1 && i < count; i++)
        wide[i] = (uint32_t)(uint8_t)in[i * keys.step] << 24;
    return order->loops->rank(words, words, count, order->ranking);
}

GPUC__SHARED void gpuc__unrank_keys(const gpuc__order *order, char *words, size_t count)
{
    const size_t size = order->size;
    const uint32_t *wide = (const uint32_t *)(void *)words;
    order->loops->unrank(words, count, order->ranking);
    for (size_t i = 0; size == 2 && i < count; i++) {
        const uint16_t key = (uint16_t)(wide[i] >> 16);
        memcpy(words + 2 * i, &key, 2);
    }
    for (size_t i = 0; size == 1 && i < count; i++)
        words[i] = (char)(wide[i] >> 24);
}

GPUC__SHARED gpuc__column gpuc__keys_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                        uint64_t first, size_t count, char *buffer)
{
    gpuc__column keys = side->keys;
    if (keys.start) {
        keys.start = gpuc__cell(keys, first);
        return keys;
    }
    /* As far apart as their ranks, which can then take their place. */
    keys.start = buffer;
    keys.step = sorter->order.loops->size;
    for (size_t i = 0; i < count; i++) {
        const void *value = gpuc__cell(side->values, first + i);
        const uint64_t index =
            sorter->value_size == 4 ? *(const uint32_t *)value : *(const uint64_t *)value;
        gpuc__copy_cell(gpuc__cell(keys, i), gpuc__cell(sorter->source.keys, index),
                        sorter->order.size);
    }
    return keys;
}

GPUC__SHARED gpuc__column gpuc__values_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                          uint64_t first, size_t count, char *buffer)
{
    gpuc__column values = {buffer, sorter->value_size};
    if (side->values.start) {
        values.start = gpuc__cell(side->values, first);
        values.step = side->values.step;
    } else {
        gpuc__number_cells(values, sorter->value_size, first, count);
    }
    return values;
}

GPUC__SHARED bool gpuc__rank_side(const gpuc__sorter *sorter, char *words, const gpuc__side *side,
                                  uint64_t first, size_t count)
{
    return gpuc__rank_keys(&sorter->order, words, gpuc__keys_at(sorter, side, first, count, words),
                           0, count);
}

GPUC__FOLDED void gpuc__permute_sized(gpuc__column out, gpuc__column in, size_t size,
                                      const uint64_t *places, size_t count)
{
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++)
        memcpy(gpuc__cell(out, i), gpuc__cell(in, (uint16_t)places[i]), size);
}

GPUC__SHARED void gpuc__permute(gpuc__column out, gpuc__column in, size_t size,
                                const uint64_t *places, size_t count)
{
    const gpuc__column dense_out = {out.start, 4}, dense_in = {in.start, 4};
    if (size == 4 && out.step == 4 && in.step == 4)
        gpuc__permute_sized(dense_out, dense_in, 4, places, count);
    else if (size == 1)
        gpuc__permute_sized(out, in, 1, places, count);
    else if (size == 2)
        gpuc__permute_sized(out, in, 2, places, count);
    else if (size == 4)
        gpuc__permute_sized(out, in, 4, places, count);
    else if (size == 8)
        gpuc__permute_sized(out, in, 8, places, count);
    else
        gpuc__permute_sized(out, in, size, places, count);
}

GPUC__SHARED void gpuc__number_cells(gpuc__column out, size_t size, uint64_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpuc__set_word(gpuc__cell(out, i), size, 0, (int64_t)(first + i));
}
