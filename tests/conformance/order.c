/* What several references share: equality, the order of a sort, and tables of offsets. */
#include "conformance.h"

#include <stdlib.h>

elements copy_of(elements list)
{
    elements copy = list;
    copy.first = need_memory(list.count * list.size);
    copy.step = list.size;
    for (uint64_t i = 0; i < list.count; i++)
        move(copy, i, list, i);
    return copy;
}

bool equal_at(elements list, uint64_t one, uint64_t other)
{
    if (is_struct(list.type))
        return memcmp(at(list, one), at(list, other), list.size) == 0;
    return number_equal(list.type, get(list, one), get(list, other));
}

typedef struct entry {
    number key;
    uint64_t index;
} entry;

static void merge_sort(entry *list, entry *spare, uint64_t count, gpuc_type type, bool descending)
{
    const uint64_t half = count / 2;
    if (!half)
        return;
    merge_sort(list, spare, half, type, descending);
    merge_sort(list + half, spare, count - half, type, descending);
    memcpy(spare, list, half * sizeof *list);
    for (uint64_t left = 0, right = half, next = 0; left < half; next++) {
        if (right < count && number_before(type, descending, list[right].key, spare[left].key))
            list[next] = list[right++];
        else
            list[next] = spare[left++];
    }
}

uint64_t *sorted_order(elements keys, uint64_t first, uint64_t count, bool descending)
{
    entry *list = need_memory((count + count / 2) * sizeof *list);
    uint64_t *order = need_memory(count * sizeof *order);
    for (uint64_t i = 0; i < count; i++)
        list[i] = (entry){get(keys, first + i), first + i};
    merge_sort(list, list + count, count, keys.type, descending);
    for (uint64_t i = 0; i < count; i++)
        order[i] = list[i].index;
    free(list);
    return order;
}

void sort_elements(elements keys, bool descending)
{
    const elements before = copy_of(keys);
    uint64_t *order = sorted_order(keys, 0, keys.count, descending);
    for (uint64_t i = 0; i < keys.count; i++)
        move(keys, i, before, order[i]);
    free(order);
    free(before.first);
}

bool offsets_are_valid(elements offsets, uint64_t count)
{
    for (uint64_t i = 0, last = 0; i < offsets.count; i++) {
        const uint64_t offset = get(offsets, i).bits;
        if (offset < last || offset > count)
            return false;
        last = offset;
    }
    return true;
}

number index_outside(gpuc_type type, uint64_t count)
{
    const uint64_t highest = number_highest(type).bits;
    const uint64_t wraps = size_of(type) == 8 ? (UINT64_C(1) << 32) + pick(count) : count;
    const uint64_t indices[] = {count,   count,       count + 1 + pick(200), UINT64_MAX,
                                highest, highest + 1, highest / 2 + 1,       wraps};
    const number index = number_fit(type, (number){PICK_FROM(indices)});
    return index.bits < count ? (number){count} : index;
}

/* `longest` of 0 mixes every scale. */
static uint64_t segment_length(uint64_t longest, uint64_t count)
{
    if (longest)
        return pick(longest + 1);
    const uint64_t power = UINT64_C(1) << pick(15);
    if (one_in(40))
        return pick(count + 1);
    return one_in(2) ? pick(4) : one_in(2) ? pick(power) : power + pick(3) - 1;
}

/* At least two, of which the first is often 0 and the last often `count`. */
static elements draw_offsets(uint64_t count)
{
    const uint64_t longest_segments[] = {0, 0, 0, 2, 8, 70, 700, 9000, count + 1};
    const uint64_t longest = PICK_FROM(longest_segments), most = 2 * count + 4;
    const uint64_t end = one_in(3) ? count - pick(count / 4 + 1) : count;
    elements list = {need_memory(8 * most), 0, 8, 8, GPUC_U64};
    uint64_t offset = one_in(3) ? pick(end / 4 + 1) : 0;
    do {
        put(list, list.count++, (number){offset});
        offset += segment_length(longest, count);
    } while (offset < end && list.count < most - 2);
    for (uint64_t left = one_in(4) ? 2 : 1; left; left--)
        put(list, list.count++, (number){end});
    return list;
}

gpuc_view offsets_operand(gpuc_type type)
{
    const elements drawn = draw_offsets(walked_count());
    const gpuc_view view = table_operand(type, drawn.count);
    const uint64_t valid = counted_mirror(view).count;
    const elements list = mirror(view);
    for (uint64_t i = 0; i < list.count; i++)
        put(list, i, i < valid ? get(drawn, i) : index_outside(type, walked_count() + 1));
    free(drawn.first);
    return view;
}

gpuc_view faulty_offsets(gpuc_type type)
{
    trial.table_holding = trial.table_holding ? HELD_PAST_END : NOT_HELD;
    const gpuc_view view = offsets_operand(type);
    const elements list = mirror(view);
    const uint64_t places[] = {0, list.count - 1, pick(list.count), pick(list.count)};
    const uint64_t place = PICK_FROM(places), before = place ? get(list, place - 1).bits : 0;
    const bool falls = before && one_in(2);
    put(list, place, falls ? (number){before - 1} : index_outside(type, walked_count() + 1));
    return view;
}
