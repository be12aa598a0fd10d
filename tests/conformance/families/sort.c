/* Sort, argsort and merge. */
#include "../conformance.h"

#include <stdlib.h>

/* What a sort moves besides its keys is a type, or one of these. */
enum { KEYS_ONLY = 0 };
typedef enum cutting { WHOLE, SEGMENTED, FAULTY } cutting;

typedef struct variant {
    gpuc_type keys, values, indices;
    cutting cutting;
    depth depth;
} variant;

static void sort_segment(const gpuc_command *command, elements keys, elements values,
                         uint64_t first, uint64_t end)
{
    const elements to = mirror(command->views[GPUC_DESTINATION]);
    const elements values_out = mirror(command->views[GPUC_SECOND_DESTINATION]);
    uint64_t *order = sorted_order(keys, first, end - first, command->descending);
    for (uint64_t i = first; i < end; i++) {
        if (command->indices)
            put(to, i, (number){order[i - first]});
        else
            move(to, i, keys, order[i - first]);
        if (values.type)
            move(values_out, i, values, order[i - first]);
    }
    free(order);
}

static void sort_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    const elements offsets = counted_mirror(views[GPUC_TABLE]);
    if (!offsets_are_valid(offsets, count)) {
        expect_fault();
        expect_anything_in(views[GPUC_DESTINATION]);
        expect_anything_in(views[GPUC_SECOND_DESTINATION]);
        return;
    }
    const elements keys = copy_of(mirror(views[GPUC_SOURCE]));
    const elements values = copy_of(mirror(views[GPUC_SECOND]));
    for (uint64_t segment = 0, first = 0; segment <= offsets.count; segment++) {
        const uint64_t end = segment < offsets.count ? get(offsets, segment).bits : count;
        sort_segment(command, keys, values, first, end);
        first = end;
    }
    free(keys.first);
    free(values.first);
}

static void check_sort(variant of, key_pattern pattern)
{
    fit_trial_to(of.values);
    trial.count += of.cutting == FAULTY;
    const gpuc_view keys = walked(of.keys);
    const gpuc_type offset_type = index_types[(size_of(of.keys) / 4 + is_signed(of.keys)) % 4];
    gpuc_sort_options options = {.descending = one_in(2)};
    generate_keys(keys, pattern);
    if (of.cutting != WHOLE)
        options.offsets =
            of.cutting == FAULTY ? faulty_offsets(offset_type) : offsets_operand(offset_type);
    const gpuc_view to = walked_or(keys, of.indices ? of.indices : of.keys);
    if (of.values) {
        const gpuc_view values = walked(of.values);
        const gpuc_view values_out = one_in(5) ? walked(of.values) : walked_or(values, of.values);
        check(gpuc_cmd_sort_pairs(to, values_out, keys, values, &options));
    } else {
        check(of.indices ? gpuc_cmd_argsort(to, keys, &options)
                         : gpuc_cmd_sort(to, keys, &options));
    }
}

static void sweep_sort(variant of)
{
    static const char *const cuttings[] = {"", ", in segments", ", with a faulty offset"};
    SWEEP (of.depth, "sort %s keys with %s%s%s", name_of(of.keys), name_of(of.values | of.indices),
           of.indices ? " indices" : "", cuttings[of.cutting]) {
        /* A sort passes over its elements several times. */
        trial.count /= trial.count > suite.budget->sampled ? 2 : 1;
        check_sort(of, (key_pattern)pick(KEY_PATTERNS));
    }
}

/* Each pattern at a size where a sort uses all that it has. */
static void sweep_patterns(variant of)
{
    for (key_pattern pattern = UNIFORM; pattern < KEY_PATTERNS; pattern++) {
        SWEEP (of.depth, "sort many %s %s keys with %s", key_pattern_name(pattern),
               name_of(of.keys), name_of(of.values)) {
            trial.count = suite.budget->many_tiles / 8 + pick(1000);
            trial.in_place = one_in(2);
            check_sort(of, pattern);
        }
    }
}

static void sort_cases(void)
{
    static const variant common[] = {
        {GPUC_I32, KEYS_ONLY, 0, WHOLE, DEEP},     {GPUC_F32, GPUC_U32, 0, WHOLE, DEEP},
        {GPUC_F64, 0, GPUC_U32, WHOLE, SAMPLED},   {GPUC_F32, GPUC_U32, 0, SEGMENTED, SAMPLED},
        {GPUC_I32, KEYS_ONLY, 0, FAULTY, SAMPLED}, {GPUC_F64, GPUC_BYTES(12), 0, FAULTY, RARE},
        {GPUC_U8, 0, GPUC_I64, FAULTY, RARE},
    };
    static const gpuc_type values[] = {GPUC_U8,       GPUC_F16,       GPUC_F32,       GPUC_I64,
                                       GPUC_BYTES(3), GPUC_BYTES(12), GPUC_BYTES(128)};
    for (size_t i = 0; i < LENGTH(common); i++)
        sweep_sort(common[i]);
    sweep_patterns((variant){GPUC_I32, KEYS_ONLY, 0, WHOLE, ONCE});
    sweep_patterns((variant){GPUC_F32, KEYS_ONLY, 0, WHOLE, RARE_ONCE});
    sweep_patterns((variant){GPUC_F64, KEYS_ONLY, 0, WHOLE, RARE_ONCE});
    sweep_patterns((variant){GPUC_U32, GPUC_U32, 0, WHOLE, RARE_ONCE});
    sweep_patterns((variant){GPUC_U64, KEYS_ONLY, 0, WHOLE, RARE_ONCE});
    sweep_patterns((variant){GPUC_I64, GPUC_U64, 0, WHOLE, RARE_ONCE});
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type keys = number_types[i];
        for (cutting cut = WHOLE; cut <= SEGMENTED; cut++) {
            if (keys != GPUC_I32 || cut != WHOLE)
                sweep_sort((variant){keys, KEYS_ONLY, 0, cut, RARE});
            sweep_sort((variant){keys, 0, index_types[(i + cut) % 4], cut, RARE});
            for (size_t j = (i + cut) % 2; j < LENGTH(values); j += 2)
                sweep_sort((variant){keys, values[j], 0, cut, RARE});
        }
    }
}

static bool is_sorted(elements list, bool descending)
{
    for (uint64_t i = 1; i < list.count; i++)
        if (number_before(list.type, descending, get(list, i), get(list, i - 1)))
            return false;
    return true;
}

static void merge_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]);
    const elements values_out = mirror(views[GPUC_SECOND_DESTINATION]);
    const elements values[] = {mirror(views[GPUC_SECOND]), mirror(views[GPUC_THIRD])};
    elements keys[] = {mirror(views[GPUC_SOURCE]), counted_mirror(views[GPUC_TABLE])};
    keys[0].count = walk_count(command, views[GPUC_SOURCE]);
    if (!is_sorted(keys[0], command->descending) || !is_sorted(keys[1], command->descending)) {
        expect_anything_in(views[GPUC_DESTINATION]);
        expect_anything_in(views[GPUC_SECOND_DESTINATION]);
        return;
    }
    uint64_t next[] = {0, 0};
    for (uint64_t i = 0; i < keys[0].count + keys[1].count; i++) {
        const bool side = next[0] == keys[0].count ||
                          (next[1] < keys[1].count &&
                           number_before(to.type, command->descending, get(keys[1], next[1]),
                                         get(keys[0], next[0])));
        move(to, i, keys[side], next[side]);
        if (values_out.type)
            move(values_out, i, values[side], next[side]);
        next[side]++;
    }
}

static void check_merge(gpuc_type keys, gpuc_type values, bool sorted)
{
    static const key_pattern patterns[] = {UNIFORM, SKEWED, FEW_VALUED, NARROW, ORDINARY};
    fit_trial_to(values);
    const uint64_t both = trial.count, cuts[] = {pick(both + 1), pick(both + 1), both / 2,
                                                 pick(both / 100 + 1), both - pick(both / 100 + 1)};
    trial.count = PICK_FROM(cuts);
    const gpuc_view sides[] = {walked(keys), table_operand(keys, both - trial.count)};
    const key_pattern pattern = PICK_FROM(patterns);
    gpuc_merge_options options = {.descending = one_in(2)};
    generate_keys(sides[0], pattern);
    generate_keys(sides[1], pattern);
    const elements first = counted_mirror(sides[0]), second = counted_mirror(sides[1]);
    /* Ties between the two sides. */
    for (uint64_t left = first.count && one_in(2) ? second.count : 0; left; left--)
        move(second, pick(second.count), first, pick(first.count));
    if (sorted) {
        sort_elements(first, options.descending);
        sort_elements(second, options.descending);
    }
    if (values) {
        options.first_values = walked(values);
        options.second_values = operand(values, sides[1].count);
        options.values_out = operand(values, both);
    }
    check(gpuc_cmd_merge(operand(keys, both), sides[0], sides[1], &options));
}

static void sweep_merge(depth how, gpuc_type keys, gpuc_type values, bool sorted)
{
    SWEEP (how, "merge %s%s keys with %s", sorted ? "" : "unsorted ", name_of(keys),
           name_of(values))
        check_merge(keys, values, sorted);
}

static void merge_cases(void)
{
    static const gpuc_type values[] = {GPUC_U8,  GPUC_BYTES(3),  GPUC_F64, GPUC_BYTES(128),
                                       GPUC_I32, GPUC_BYTES(12), GPUC_BF16};
    sweep_merge(DEEP, GPUC_F32, GPUC_U32, true);
    sweep_merge(SAMPLED, GPUC_F32, GPUC_U32, false);
    sweep_merge(DEEP, GPUC_I64, GPUC_BYTES(16), true);
    sweep_merge(SAMPLED, GPUC_U32, GPUC_BYTES(12), true);
    sweep_merge(SAMPLED, GPUC_U32, GPUC_BYTES(12), false);
    sweep_merge(RARE, GPUC_I32, KEYS_ONLY, false);
    sweep_merge(RARE, GPUC_U64, KEYS_ONLY, false);
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        sweep_merge(RARE, number_types[i], KEYS_ONLY, true);
        sweep_merge(RARE, number_types[i], values[i % LENGTH(values)], true);
    }
}

FAMILY(sort, GPUC_CMD_SORT, sort_reference, sort_cases);
FAMILY(merge, GPUC_CMD_MERGE, merge_reference, merge_cases);
