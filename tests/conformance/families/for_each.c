/* For_each. */
#include "../conformance.h"

// clang-format off
/* Adds to what is there, so an index that runs twice shows. */
GPUC_FOR_EACH(add_gaps, (index(i), out(uint32_t, sums), in(uint32_t, x)), {
    sums[i] += x[i + 1] - x[i];
});

GPUC_STRUCT(table, (), { uint32_t entries[32]; });
GPUC_FOR_EACH(eight_views,
              (in(uint8_t, keys), out(uint64_t, reversed), index(i), in(int16_t, few), total(n),
               out(uint8_t, twice), in(float, x), parameter(table, lookup), in(float, y),
               out(float, squares), uses(table), out(uint64_t, last)), {
    reversed[n - 1 - i] = lookup.entries[keys[i] % 32];
    twice[2 * i] = keys[i];
    twice[2 * i + 1] = (uint8_t)few[i % 3];
    squares[i] = x[i] * x[i] + y[i] * y[i];
    if (i == n - 1)
        last[0] = n;
});
// clang-format on

static void add_gaps_twin(const elements *views, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t gap = get(views[1], i + 1).bits - get(views[1], i).bits;
        put(views[0], i, (number){get(views[0], i).bits + gap});
    }
}

static void eight_views_twin(const elements *views, uint64_t count, const uint8_t *lookup)
{
    for (uint64_t i = 0; i < count; i++) {
        const number key = get(views[0], i), x = get(views[4], i), y = get(views[5], i);
        put(views[1], count - 1 - i, number_load(GPUC_U32, lookup + key.bits % 32 * 4));
        put(views[3], 2 * i, key);
        put(views[3], 2 * i + 1, get(views[2], i % 3));
        put(views[6], i,
            number_add(GPUC_F32, number_multiply(GPUC_F32, x, x), number_multiply(GPUC_F32, y, y)));
    }
    if (count)
        put(views[7], 0, (number){count});
}

static void reference(const gpuc_command *command)
{
    const uint64_t count = walk_count(command, command->views[0]);
    elements views[GPUC_MAX_VIEWS];
    for (size_t i = 0; i < GPUC_MAX_VIEWS; i++)
        views[i] = mirror(command->views[i]);
    if (command->function == &add_gaps)
        add_gaps_twin(views, count);
    else
        eight_views_twin(views, count, command->parameter.as.bytes);
}

/* What a for_each stores is its own affair, so a NaN's bits would depend on the device. */
static void generate_ordinary(gpuc_view view)
{
    const elements list = mirror(view);
    for (uint64_t i = 0; i < list.count; i++)
        put(list, i, ordinary_number(list.type));
}

static void check_eight_views(void)
{
    static const gpuc_type types[] = {GPUC_U8,  GPUC_U64, GPUC_I16, GPUC_U8,
                                      GPUC_F32, GPUC_F32, GPUC_F32, GPUC_U64};
    const uint64_t n = trial.count, counts[] = {n, n, 3, 2 * n, n, n, n, 1};
    gpuc_view views[GPUC_MAX_VIEWS];
    for (size_t i = 0; i < GPUC_MAX_VIEWS; i++) {
        views[i] = i ? operand(types[i], counts[i]) : walked(types[i]);
        generate_ordinary(views[i]);
    }
    const gpuc_for_each_options options = {.parameter = random_element(GPUC_TYPE_OF(table))};
    check(gpuc_cmd_for_each(views, GPUC_MAX_VIEWS, &eight_views, &options));
}

static void cases(void)
{
    SWEEP (DEEP, "for_each runs each index once") {
        const gpuc_view sums = walked(GPUC_U32);
        const gpuc_view views[] = {sums, operand(GPUC_U32, trial.count + 1)};
        check(gpuc_cmd_for_each(views, LENGTH(views), &add_gaps, NULL));
    }
    SWEEP (SAMPLED, "for_each over eight views, with the largest parameter")
        check_eight_views();
}

FAMILY(for_each, GPUC_CMD_FOR_EACH, reference, cases);
