/* Sequences: plain, batched, repeated, and both. */
#include "../conformance.h"

static void reference(const gpuc_command *command)
{
    const gpuc_view view = command->views[GPUC_DESTINATION];
    const elements to = mirror(view);
    const uint64_t count = walk_count(command, view);
    const number start = number_of_scalar(to.type, command->value, number_of_int(to.type, 0));
    const number step = number_of_scalar(to.type, command->step, number_of_int(to.type, 1));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t k = command->batch ? i / command->batch : i;
        k = command->period ? k % command->period : k;
        const number steps = number_convert(to.type, GPUC_U64, (number){k});
        put(to, i, number_add(to.type, start, number_multiply(to.type, step, steps)));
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

static void sweep_form(gpuc_type type, bool batched, bool repeated)
{
    const bool deep = type == (batched ? GPUC_I32 : GPUC_F64) && batched == repeated;
    SWEEP (deep ? DEEP : SAMPLED, "sequence of %s%s%s", gpuc_type_name(type),
           batched ? ", batched" : "", repeated ? ", repeated" : "") {
        gpuc_sequence_options options = {0};
        options.batch = batched ? pick_length() : 0;
        options.period = repeated ? pick_length() : 0;
        if (!one_in(4))
            options.start = random_scalar(type);
        if (!one_in(4))
            options.step = random_scalar(type);
        check(gpuc_cmd_sequence(walked(type), &options));
    }
}

static void cases(void)
{
    for (size_t i = 0; i < LENGTH(number_types); i++)
        for (int form = 0; form < 4 && size_of(number_types[i]) >= 4; form++)
            sweep_form(number_types[i], form & 1, form & 2);
    /* With the large budget this passes 2^24, from where an f32 cannot hold every index. */
    SWEEP (ONCE, "sequence of f32 with no options, over many tiles") {
        trial.count = suite.budget->many_tiles;
        check(gpuc_cmd_sequence(walked(GPUC_F32), NULL));
    }
}

FAMILY(sequence, GPUC_CMD_SEQUENCE, reference, cases);
