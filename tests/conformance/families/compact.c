/* Select and unique. */
#include "../conformance.h"

// clang-format off
GPUC_MAP(is_byte, bool, (in(uint8_t, byte), parameter(uint8_t, wanted)), {
    return byte == wanted;
});
GPUC_MAP(is_above, bool, (in(float, x), parameter(float, limit)), { return x > limit; });
GPUC_MAP(has_parity_of_index, bool, (in(int64_t, x), index(i)), {
    return (((uint64_t)x ^ i) & 1) == 0;
});
// clang-format on

static bool satisfies(const gpuc_command *command, gpuc_type type, number x, uint64_t index)
{
    const number parameter = number_of_scalar(type, command->parameter, (number){0});
    if (command->function == &is_byte)
        return x.bits == parameter.bits;
    if (command->function == &is_above)
        return x.real > parameter.real;
    return x.bits % 2 == index % 2;
}

static void select_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = mirror(views[GPUC_SOURCE]);
    const elements flags = views[GPUC_SECOND].buffer ? mirror(views[GPUC_SECOND]) : from;
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    uint64_t kept = 0;
    for (uint64_t i = 0; i < count; i++) {
        const number flag = get(flags, i);
        if (command->function ? !satisfies(command, from.type, flag, i) : !flag.bits)
            continue;
        if (command->indices)
            put(to, kept++, (number){i});
        else
            memmove(at(to, kept++), at(from, i), to.size);
    }
    put(mirror(views[GPUC_COUNT]), 0, (number){kept});
}

static void unique_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = mirror(views[GPUC_SOURCE]);
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    uint64_t kept = 0;
    number before = {0};
    for (uint64_t i = 0; i < count; i++) {
        const number x = get(from, i);
        if (i == 0 || !number_equal(from.type, x, before))
            memmove(at(to, kept++), at(from, i), to.size);
        before = x;
    }
    put(mirror(views[GPUC_COUNT]), 0, (number){kept});
}

static gpuc_view packed_destination(gpuc_view source, gpuc_type type)
{
    if (trial.in_place && source.type == type)
        return source;
    return operand(type, source.count + (one_in(2) ? pick(100) : 0));
}

/* `indices` is their type, or 0 to select values. */
static void check_select(gpuc_view source, gpuc_type indices, gpuc_select_options options)
{
    options.indices = indices != 0;
    const gpuc_view destination = packed_destination(source, indices ? indices : source.type);
    check(gpuc_cmd_select(destination, dense_operand(GPUC_U64, 1), source, &options));
}

static void sweep_flags(depth how, gpuc_type type, gpuc_type flag_type, gpuc_type indices)
{
    SWEEP (how, "select %s %s by %s flags", gpuc_type_name(indices ? indices : type),
           indices ? "indices" : "values", flag_type ? gpuc_type_name(flag_type) : "their own") {
        const gpuc_view source = walked(type);
        const gpuc_view flags = flag_type ? walked(flag_type) : (gpuc_view){0};
        generate_flags(flag_type ? flags : source);
        check_select(source, indices, (gpuc_select_options){.flags = flags});
    }
}

static void sweep_predicate(depth how, const gpuc_function *predicate, gpuc_type indices)
{
    const gpuc_type type = predicate->arguments[0].type;
    SWEEP (how, "select %s %s by %s", gpuc_type_name(indices ? indices : type),
           indices ? "indices" : "values", predicate->name) {
        gpuc_select_options options = {.predicate = predicate};
        const gpuc_view source = walked(type);
        if (predicate == &is_byte) {
            generate_flags(source);
            options.parameter = gpuc_int(one_in(2) ? 0 : 255);
        } else if (predicate == &is_above) {
            generate_terms(source);
            options.parameter = random_scalar(type);
        }
        check_select(source, indices, options);
    }
}

static void select_cases(void)
{
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        sweep_flags(is_float(type) || type == GPUC_U8 ? DEEP : SAMPLED, type, GPUC_U8, 0);
        if (is_float(type))
            continue;
        sweep_flags(type == GPUC_I32 ? DEEP : SAMPLED, type, 0, 0);
        sweep_flags(SAMPLED, GPUC_F32, type, index_types[i % LENGTH(index_types)]);
        if (type != GPUC_U8)
            sweep_flags(SAMPLED, is_signed(type) ? GPUC_F32 : GPUC_F64, type, 0);
    }
    sweep_flags(SAMPLED, GPUC_U8, GPUC_I64, 0);
    sweep_flags(SAMPLED, GPUC_U8, 0, GPUC_U64);
    sweep_flags(SAMPLED, GPUC_I32, 0, GPUC_I32);
    sweep_predicate(DEEP, &is_byte, GPUC_U32);
    sweep_predicate(SAMPLED, &is_byte, 0);
    sweep_predicate(DEEP, &is_above, 0);
    sweep_predicate(SAMPLED, &has_parity_of_index, 0);
    sweep_predicate(SAMPLED, &has_parity_of_index, GPUC_I64);
}

static void check_unique(gpuc_view source)
{
    const gpuc_view destination = packed_destination(source, source.type);
    check(gpuc_cmd_unique(destination, dense_operand(GPUC_U64, 1), source, NULL));
}

static void unique_cases(void)
{
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        const bool deep = type == GPUC_U8 || type == GPUC_I32 || type == GPUC_F64;
        SWEEP (deep ? DEEP : SAMPLED, "unique %s", gpuc_type_name(type)) {
            const gpuc_view source = walked(type);
            generate_runs(source);
            check_unique(source);
        }
    }
    /* One repeat moves all that follows down a place, over the element that each tile must compare
     * its first one with. */
    SWEEP (ONCE, "unique in place, with only its first element repeated") {
        trial.in_place = true;
        const gpuc_view source = dense_operand(GPUC_I32, suite.budget->many_tiles);
        const elements x = mirror(source);
        for (uint64_t i = 0; i < x.count; i++)
            put(x, i, (number){i ? i : 1});
        check_unique(source);
    }
}

FAMILY(select, GPUC_CMD_SELECT, select_reference, select_cases);
FAMILY(unique, GPUC_CMD_UNIQUE, unique_reference, unique_cases);
