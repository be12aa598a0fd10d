/* Lower and upper bounds. */
#include "../conformance.h"

#include <inttypes.h>

/* Cleared for a table that is not sorted, of which only the range of the results is promised. */
static bool table_is_sorted;

static uint64_t bound(const gpuc_command *command, elements table, number query)
{
    uint64_t low = 0, high = table.count;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        const number entry = get(table, middle);
        if (command->kind == GPUC_CMD_LOWER_BOUND
                ? number_before(table.type, command->descending, entry, query)
                : !number_before(table.type, command->descending, query, entry))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), queries = mirror(views[GPUC_SOURCE]);
    const elements table = counted_mirror(views[GPUC_TABLE]);
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    for (uint64_t i = 0; i < count; i++)
        put(to, i, (number){bound(command, table, get(queries, i))});
    if (!table_is_sorted)
        expect_anything_in(views[GPUC_DESTINATION]);
}

static uint64_t any_table_count(void)
{
    const uint64_t counts[] = {pick(3), pick(70), (UINT64_C(1) << pick(14)) + pick(3) - 1,
                               pick(trial.count + 1), pick(trial.count + 1)};
    return PICK_FROM(counts);
}

/* One that a GPU samples, about where its tree gains a level, a node or a leaf. */
static uint64_t large_table_count(void)
{
    const uint64_t counts[] = {125000, 75000, 40 * (1700 + pick(400)), 68000 + pick(16000)};
    return PICK_FROM(counts) + pick(3) - 1;
}

static void check_bounds(gpuc_kind kind, gpuc_type type, gpuc_type index_type, uint64_t keys)
{
    static const key_pattern patterns[] = {UNIFORM, SKEWED, FEW_VALUED, NARROW, ORDINARY};
    const gpuc_view sorted = table_operand(type, keys), queries = walked(type);
    const elements table = counted_mirror(sorted), asked = mirror(queries);
    const gpuc_bound_options options = {.descending = one_in(2)};
    generate_keys(sorted, PICK_FROM(patterns));
    generate_keys(queries, one_in(2) ? ORDINARY : UNIFORM);
    for (uint64_t left = table.count ? asked.count : 0; left; left--)
        move(asked, pick(asked.count), table, pick(table.count));
    if (one_in(6))
        sort_elements(asked, options.descending);
    table_is_sorted = !one_in(10);
    if (table_is_sorted)
        sort_elements(table, options.descending);

    const gpuc_view indices = walked_or(queries, index_type);
    check(kind == GPUC_CMD_LOWER_BOUND ? gpuc_cmd_lower_bound(indices, sorted, queries, &options)
                                       : gpuc_cmd_upper_bound(indices, sorted, queries, &options));
    const elements results = mirror(indices);
    for (uint64_t i = 0, count = table_is_sorted ? 0 : walked_count(); i < count; i++)
        if (!require(get(results, i).bits <= table.count, "result %" PRIu64 " is past the table",
                     i))
            break;
}

static void for_each_variant(gpuc_kind kind, const char *name)
{
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i], indices = index_types[(i + kind) % 4];
        SWEEP (type == GPUC_F32 ? SAMPLED : RARE, "%s bounds of %s as %s", name, name_of(type),
               name_of(indices))
            check_bounds(kind, type, indices, any_table_count());
        SWEEP (RARE, "%s bounds in a large table of %s", name, name_of(type)) {
            const uint64_t keys = large_table_count();
            trial.count += keys / 8;
            check_bounds(kind, type, indices, keys);
        }
    }
}

static void lower_cases(void)
{
    for_each_variant(GPUC_CMD_LOWER_BOUND, "lower");
}

static void upper_cases(void)
{
    for_each_variant(GPUC_CMD_UPPER_BOUND, "upper");
}

FAMILY(lower_bound, GPUC_CMD_LOWER_BOUND, reference, lower_cases);
FAMILY(upper_bound, GPUC_CMD_UPPER_BOUND, reference, upper_cases);
