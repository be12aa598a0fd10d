/* Sequences from a start and a step, a table or a function: plain, batched, repeated, and both. */
#include "../conformance.h"

// clang-format off
GPUC_STRUCT(grid, (), { uint32_t width, layer; });
GPUC_STRUCT(cell, (), { uint32_t column, row, layer; });
GPUC_MAP(cell_at, cell, (index(k), parameter(grid, of), uses(grid), uses(cell)), {
    cell result;
    result.column = (uint32_t)(k % of.width);
    result.row = (uint32_t)(k / of.width);
    result.layer = of.layer;
    return result;
});
GPUC_MAP(reciprocal_at, float, (index(k)), { return 1.0F / (float)(k + 1); });
// clang-format on

static void put_call(const gpuc_command *command, elements to, uint64_t i, uint64_t k)
{
    uint32_t of[2];
    if (command->function == &reciprocal_at) {
        const number next = number_convert(GPUC_F32, GPUC_U64, (number){k + 1});
        put(to, i, number_fit(GPUC_F32, (number){.real = 1 / next.real}));
        return;
    }
    memcpy(of, command->parameter.as.bytes, sizeof of);
    const uint32_t fields[] = {(uint32_t)(k % of[0]), (uint32_t)(k / of[0]), of[1]};
    memcpy(at(to, i), fields, sizeof fields);
}

static uint64_t value_index(const gpuc_command *command, uint64_t i, uint64_t most)
{
    const uint64_t period = command->period && command->period < most ? command->period : most;
    const uint64_t k = command->batch ? i / command->batch : i;
    return k < period ? k : k % period;
}

static void put_ramp(const gpuc_command *command, elements to)
{
    const gpuc_type type = computed_as(to.type);
    const number start = number_of_scalar(to.type, command->value, number_of_int(type, 0));
    const number step = number_of_scalar(to.type, command->step, number_of_int(type, 1));
    for (uint64_t i = 0; i < to.count; i++) {
        const number k =
            number_convert(type, GPUC_U64, (number){value_index(command, i, UINT64_MAX)});
        put(to, i, number_add(type, start, number_multiply(type, step, k)));
    }
}

static void reference(const gpuc_command *command)
{
    const gpuc_view view = command->views[GPUC_DESTINATION];
    const elements values = counted_mirror(command->views[GPUC_TABLE]);
    elements to = mirror(view);
    to.count = walk_count(command, view);
    if (command->function) {
        for (uint64_t i = 0; i < to.count; i++)
            put_call(command, to, i, value_index(command, i, UINT64_MAX));
    } else if (!values.type) {
        put_ramp(command, to);
    } else if (to.count && !values.count) {
        expect_fault();
        expect_anything_in(view);
    } else {
        for (uint64_t i = 0; i < to.count; i++)
            move(to, i, values, value_index(command, i, values.count));
    }
}

/* Below a vector, a power of two, anything inside the count, or past it and past 32 bits. */
static uint64_t pick_length(void)
{
    switch (pick(8)) {
    case 0:
        return one_in(2) ? (UINT64_C(1) << 32) + 3 : UINT64_MAX;
    case 1:
    case 2:
        return UINT64_C(1) << pick(12);
    case 3:
    case 4:
        return 1 + pick(trial.count + 1);
    default:
        return 1 + pick(20);
    }
}

typedef enum origin { RAMP, TABLE, FUNCTION } origin;
enum { BATCHED = 1, REPEATED = 2, FORMS = 4 };

static void choose_values(gpuc_sequence_options *options, origin from, gpuc_type type)
{
    if (from == TABLE) {
        options->values = table_operand(type, 1 + pick(one_in(2) ? 30 : trial.count + 9));
    } else if (from == RAMP) {
        options->start = one_in(4) ? (gpuc_scalar){0} : random_scalar(type);
        options->step = one_in(4) ? (gpuc_scalar){0} : random_scalar(type);
    } else if (is_struct(type)) {
        const grid of = {1 + (uint32_t)pick(2000), (uint32_t)trial.count};
        options->function = &cell_at;
        options->parameter = gpuc_bytes(&of, sizeof of);
    } else {
        options->function = &reciprocal_at;
    }
}

/* With FORMS, each trial draws its own. */
static void sweep_form(depth how, origin from, gpuc_type type, uint64_t form)
{
    static const char *const origins[] = {"", " from a table", " by a function"};
    static const char *const forms[] = {"", ", batched", ", repeated", ", batched, repeated",
                                        ", in every form"};
    SWEEP (how, "sequence of %s%s%s", name_of(type), origins[from], forms[form]) {
        const uint64_t drawn = form == FORMS ? pick(FORMS) : form;
        gpuc_sequence_options options = {0};
        fit_trial_to(type);
        options.batch = drawn & BATCHED ? pick_length() : 0;
        options.period = drawn & REPEATED ? pick_length() : 0;
        choose_values(&options, from, type);
        check(gpuc_cmd_sequence(walked(type), &options));
    }
}

static void cases(void)
{
    static const gpuc_type tables[] = {GPUC_U8,       GPUC_F16,       GPUC_F32,       GPUC_F64,
                                       GPUC_BYTES(3), GPUC_BYTES(12), GPUC_BYTES(128)};
    static const gpuc_type results[] = {GPUC_F32, GPUC_F16, GPUC_BF16, GPUC_TYPE_OF(cell)};
    sweep_form(DEEP, RAMP, GPUC_U32, FORMS);
    sweep_form(SAMPLED, RAMP, GPUC_F32, FORMS);
    sweep_form(SAMPLED, TABLE, GPUC_F32, FORMS);
    sweep_form(DEEP, TABLE, GPUC_BYTES(12), FORMS);
    sweep_form(SAMPLED, FUNCTION, GPUC_TYPE_OF(cell), FORMS);
    for (uint64_t form = 0; form < FORMS; form++) {
        for (size_t i = 0; i < LENGTH(number_types); i++)
            sweep_form(RARE, RAMP, number_types[i], form);
        for (size_t i = 0; i < LENGTH(tables); i++)
            sweep_form(RARE, TABLE, tables[i], form);
        for (size_t i = 0; i < LENGTH(results); i++)
            sweep_form(RARE, FUNCTION, results[i], form);
    }
    for (uint64_t held = 0; held <= 4; held += 4)
        SWEEP (ONCE, "sequence from a table that turns out %s", held ? "short" : "empty") {
            trial.count = 100;
            const gpuc_view values = holding_count(operand(GPUC_F32, 9), held);
            check(gpuc_cmd_sequence(walked(GPUC_F32), &(gpuc_sequence_options){.values = values}));
        }
    for (uint64_t batch = 1; batch < 9000; batch *= 19)
        SWEEP (ONCE, "sequence from a long table, in batches of %d", (int)batch) {
            trial.count = suite.budget->many_tiles;
            const gpuc_sequence_options options = {.batch = batch,
                                                   .values = operand(GPUC_F32, 2500)};
            check(gpuc_cmd_sequence(walked(GPUC_F32), &options));
        }
    /* With the large budget this passes 2^24, from where an f32 cannot hold every index. */
    SWEEP (ONCE, "sequence of f32 with no options, over many tiles") {
        trial.count = suite.budget->many_tiles;
        check(gpuc_cmd_sequence(walked(GPUC_F32), NULL));
    }
}

FAMILY(sequence, GPUC_CMD_SEQUENCE, reference, cases);
