/* Select, partition, unique and run lengths. */
#include "../conformance.h"

#include <stdlib.h>

// clang-format off
GPUC_MAP(is_byte, bool, (in(uint8_t, byte), parameter(uint8_t, wanted)), {
    return byte == wanted;
});
GPUC_MAP(is_above, bool, (in(float, x), parameter(float, limit)), { return x > limit; });
GPUC_MAP(has_parity_of_index, bool, (in(int64_t, x), index(i)), {
    return (((uint64_t)x ^ i) & 1) == 0;
});
GPUC_STRUCT(record, (), { uint32_t group, first, second; });
GPUC_MAP(is_ordered, bool, (in(record, x), uses(record)), { return x.first < x.second; });

GPUC_MAP(same_group, bool, (in(record, before), in(record, x), uses(record)), {
    return before.group == x.group;
});
/* Not symmetric, so it shows which element comes first. */
GPUC_MAP(within_reach, bool, (in(float, before), in(float, x), parameter(float, reach)), {
    return x - before <= reach;
});
// clang-format on

static const gpuc_type moved_types[] = {GPUC_U8,       GPUC_BF16,      GPUC_F32,       GPUC_F64,
                                        GPUC_BYTES(3), GPUC_BYTES(12), GPUC_BYTES(128)};

static uint64_t field(elements list, uint64_t index, size_t which)
{
    return number_load(GPUC_U32, at(list, index) + 4 * which).bits;
}

static double float_parameter(const gpuc_command *command)
{
    return number_of_scalar(GPUC_F32, command->parameter, (number){0}).real;
}

static bool is_selected(const gpuc_command *command, elements from, elements flags, uint64_t i)
{
    if (!command->function)
        return get(flags.type ? flags : from, i).bits != 0;
    if (command->function == &is_byte)
        return get(from, i).bits == command->parameter.as.u64;
    if (command->function == &is_above)
        return get(from, i).real > float_parameter(command);
    if (command->function == &is_ordered)
        return field(from, i, 1) < field(from, i, 2);
    return get(from, i).bits % 2 == i % 2;
}

static void select_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = copy_of(mirror(views[GPUC_SOURCE]));
    const elements flags = copy_of(mirror(views[GPUC_SECOND]));
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    uint64_t next = 0;
    for (int pass = 0; pass < (command->kind == GPUC_CMD_PARTITION ? 2 : 1); pass++) {
        for (uint64_t i = 0; i < count; i++) {
            if (is_selected(command, from, flags, i) == pass)
                continue;
            if (command->indices)
                put(to, next++, (number){i});
            else
                move(to, next++, from, i);
        }
        if (!pass)
            put(mirror(views[GPUC_COUNT]), 0, (number){next});
    }
    free(from.first);
    free(flags.first);
}

static bool repeats(const gpuc_command *command, elements from, uint64_t i)
{
    if (!command->function)
        return equal_at(from, i - 1, i);
    if (command->function == &same_group)
        return field(from, i - 1, 0) == field(from, i, 0);
    return number_subtract(GPUC_F32, get(from, i), get(from, i - 1)).real <=
           float_parameter(command);
}

static void unique_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = copy_of(mirror(views[GPUC_SOURCE]));
    const elements values = mirror(views[GPUC_SECOND]);
    const elements companions = mirror(views[GPUC_SECOND_DESTINATION]);
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    uint64_t kept = 0;
    for (uint64_t first = 0, end = 1; first < count; end++) {
        if (end < count && repeats(command, from, end))
            continue;
        if (command->kind == GPUC_CMD_RUN_LENGTHS)
            put(companions, kept, (number){end - first});
        else if (values.type)
            move(companions, kept, values, first);
        move(to, kept++, from, first);
        first = end;
    }
    put(mirror(views[GPUC_COUNT]), 0, (number){kept});
    free(from.first);
}

/* Select or partition. */
typedef struct selector {
    const char *name;
    gpuc_command (*command)(gpuc_view, gpuc_view, gpuc_view, const gpuc_select_options *);
} selector;

/* `indices` is their type, or 0 to select values. */
static void check_select(selector by, gpuc_view source, gpuc_type indices,
                         gpuc_select_options options)
{
    options.indices = indices != 0;
    const gpuc_view reused = options.flags.buffer && one_in(4) ? options.flags : source;
    const gpuc_view destination = packed_or(reused, indices ? indices : source.type);
    check(by.command(destination, dense_operand(GPUC_U64, 1), source, &options));
}

static void sweep_flags(selector by, depth how, gpuc_type type, gpuc_type flag_type,
                        gpuc_type indices)
{
    SWEEP (how, "%s %s %s by %s flags", by.name, name_of(indices ? indices : type),
           indices ? "indices" : "values", flag_type ? name_of(flag_type) : "their own") {
        fit_trial_to(type);
        const gpuc_view source = walked(type);
        const gpuc_view flags = flag_type ? walked(flag_type) : (gpuc_view){0};
        generate_flags(flag_type ? flags : source);
        check_select(by, source, indices, (gpuc_select_options){.flags = flags});
    }
}

static void sweep_predicate(selector by, depth how, const gpuc_function *predicate, gpuc_type type,
                            gpuc_type indices)
{
    SWEEP (how, "%s %s %s by %s", by.name, name_of(indices ? indices : type),
           indices ? "indices" : "values", predicate->name) {
        gpuc_select_options options = {.predicate = predicate};
        const gpuc_view source = walked(type);
        if (predicate == &is_byte) {
            generate_flags(source);
            options.parameter = gpuc_int(one_in(2) ? 0 : 255);
        } else if (predicate == &is_above) {
            generate_terms(source);
            options.parameter = random_scalar(GPUC_F32);
        }
        check_select(by, source, indices, options);
    }
}

static void sweep_rare_selections(selector by)
{
    for (size_t i = 0; i < LENGTH(moved_types); i++)
        sweep_flags(by, RARE, moved_types[i], GPUC_I8, 0);
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        if (is_float(type))
            continue;
        sweep_flags(by, RARE, type, 0, 0);
        sweep_flags(by, RARE, GPUC_F32, type, index_types[i % LENGTH(index_types)]);
        if (size_of(type) > 1)
            sweep_flags(by, RARE, is_signed(type) ? GPUC_F32 : GPUC_F64, type, 0);
    }
    sweep_flags(by, RARE, GPUC_U8, GPUC_I64, 0);
    sweep_flags(by, RARE, GPUC_U8, 0, GPUC_U64);
    sweep_flags(by, RARE, GPUC_I32, 0, GPUC_I32);
    sweep_predicate(by, RARE, &is_byte, GPUC_U8, 0);
    sweep_predicate(by, RARE, &is_above, GPUC_F32, 0);
    sweep_predicate(by, RARE, &is_above, GPUC_F16, 0);
    sweep_predicate(by, RARE, &is_above, GPUC_BF16, GPUC_I32);
    sweep_predicate(by, RARE, &is_ordered, GPUC_TYPE_OF(record), 0);
    sweep_predicate(by, RARE, &has_parity_of_index, GPUC_I64, 0);
    sweep_predicate(by, RARE, &has_parity_of_index, GPUC_I64, GPUC_I64);
}

static void select_cases(void)
{
    const selector by = {"select", gpuc_cmd_select};
    sweep_flags(by, DEEP, GPUC_F64, GPUC_U8, 0);
    sweep_flags(by, DEEP, GPUC_U32, 0, 0);
    sweep_flags(by, DEEP, GPUC_U32, GPUC_I16, 0);
    sweep_flags(by, DEEP, GPUC_U32, GPUC_U64, 0);
    sweep_predicate(by, DEEP, &is_byte, GPUC_U8, GPUC_U32);
    sweep_rare_selections(by);
}

static void partition_cases(void)
{
    const selector by = {"partition", gpuc_cmd_partition};
    sweep_flags(by, DEEP, GPUC_F32, GPUC_U8, 0);
    sweep_rare_selections(by);
}

static gpuc_view runs_for(gpuc_type type, gpuc_unique_options *options)
{
    const gpuc_view source = walked(type);
    const elements list = mirror(source);
    generate_runs(source);
    for (uint64_t i = 0; options->equal == &same_group && i < list.count; i++)
        random_bytes(at(list, i) + offsetof(record, first), 8);
    if (options->equal == &within_reach)
        options->parameter = one_in(2) ? gpuc_int(0) : random_scalar(GPUC_F32);
    return source;
}

/* `companion` is the type of the values, which a unique need not have, or of the lengths. */
static void sweep_runs(gpuc_kind kind, depth how, gpuc_type type, gpuc_type companion,
                       const gpuc_function *equal)
{
    SWEEP (how, "%s %s with %s, by %s", kind == GPUC_CMD_UNIQUE ? "unique" : "run_lengths of",
           name_of(type), name_of(companion), equal ? equal->name : "equality") {
        fit_trial_to(size_of(type) > size_of(companion) ? type : companion);
        gpuc_unique_options options = {.equal = equal};
        const gpuc_view source = runs_for(type, &options), to = packed_or(source, type);
        const gpuc_view count = dense_operand(GPUC_U64, 1);
        if (kind == GPUC_CMD_RUN_LENGTHS) {
            check(gpuc_cmd_run_lengths(to, operand(companion, to.count), count, source, &options));
        } else if (companion) {
            const gpuc_view values = walked(companion);
            check(gpuc_cmd_unique_by_key(to, packed_or(values, companion), count, source, values,
                                         &options));
        } else {
            check(gpuc_cmd_unique(to, count, source, &options));
        }
    }
}

static void sweep_rare_runs(gpuc_kind kind, const gpuc_type *companions, size_t count)
{
    size_t turn = 0;
    for (size_t i = 0; i < LENGTH(number_types); i++)
        sweep_runs(kind, RARE, number_types[i], companions[turn++ % count], NULL);
    for (size_t i = 0; i < LENGTH(struct_types); i++)
        sweep_runs(kind, RARE, struct_types[i], companions[turn++ % count], NULL);
    sweep_runs(kind, RARE, GPUC_TYPE_OF(record), companions[turn++ % count], &same_group);
    sweep_runs(kind, RARE, GPUC_F32, companions[turn++ % count], &within_reach);
    sweep_runs(kind, RARE, GPUC_F16, companions[turn % count], &within_reach);
}

static void run_lengths_cases(void)
{
    sweep_runs(GPUC_CMD_RUN_LENGTHS, DEEP, GPUC_I32, GPUC_I32, NULL);
    sweep_runs(GPUC_CMD_RUN_LENGTHS, SAMPLED, GPUC_F64, GPUC_U64, NULL);
    sweep_runs(GPUC_CMD_RUN_LENGTHS, DEEP, GPUC_U16, GPUC_U32, NULL);
    sweep_rare_runs(GPUC_CMD_RUN_LENGTHS, index_types, LENGTH(index_types));
    SWEEP (ONCE, "run_lengths that border on tiles") {
        trial.count = suite.budget->many_tiles;
        const gpuc_view source = walked(GPUC_U16), to = walked(GPUC_U16);
        generate_bordering_runs(source);
        check(gpuc_cmd_run_lengths(to, operand(GPUC_U32, to.count), dense_operand(GPUC_U64, 1),
                                   source, NULL));
    }
}

static void unique_cases(void)
{
    static const gpuc_type none[] = {0};
    sweep_runs(GPUC_CMD_UNIQUE, DEEP, GPUC_F32, 0, NULL);
    sweep_runs(GPUC_CMD_UNIQUE, DEEP, GPUC_U32, GPUC_F32, NULL);
    sweep_runs(GPUC_CMD_UNIQUE, SAMPLED, GPUC_F32, GPUC_U64, &within_reach);
    sweep_runs(GPUC_CMD_UNIQUE, SAMPLED, GPUC_TYPE_OF(record), GPUC_U64, &same_group);
    sweep_rare_runs(GPUC_CMD_UNIQUE, none, 1);
    sweep_rare_runs(GPUC_CMD_UNIQUE, moved_types, LENGTH(moved_types));
    /* One repeat moves all that follows down a place, over the element that each tile must compare
     * its first one with. */
    SWEEP (ONCE, "unique in place, with only its first element repeated") {
        const gpuc_view source = dense_operand(GPUC_F32, suite.budget->many_tiles);
        const elements x = mirror(source);
        for (uint64_t i = 0; i < x.count; i++)
            put(x, i, number_of_int(GPUC_F32, i ? (int64_t)(i % 1000) : 1));
        check(gpuc_cmd_unique(source, dense_operand(GPUC_U64, 1), source, NULL));
    }
}

FAMILY(select, GPUC_CMD_SELECT, select_reference, select_cases);
FAMILY(partition, GPUC_CMD_PARTITION, select_reference, partition_cases);
FAMILY(run_lengths, GPUC_CMD_RUN_LENGTHS, unique_reference, run_lengths_cases);
FAMILY(unique, GPUC_CMD_UNIQUE, unique_reference, unique_cases);
