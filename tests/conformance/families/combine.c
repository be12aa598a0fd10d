/* Reduce and scan: plain, in segments and by key. */
#include "../fold.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct variant {
    gpuc_type to, from;
    gpuc_operator op;
    bool faulty;
    const user_operator *user;
    const user_map *map;
    gpuc_type cutter; /* the type of the offsets or the keys */
} variant;

#define KIND_NAME(name, number, text) [name] = text,
static const char *const kind_names[] = {GPUC_KINDS(KIND_NAME)};

static bool is_arg(gpuc_operator op)
{
    return op == GPUC_ARGMIN || op == GPUC_ARGMAX;
}

static bool is_scan(gpuc_kind kind)
{
    return kind == GPUC_CMD_SCAN || kind == GPUC_CMD_SCAN_SEGMENTS || kind == GPUC_CMD_SCAN_BY_KEY;
}

static bool is_by_key(gpuc_kind kind)
{
    return kind == GPUC_CMD_REDUCE_BY_KEY || kind == GPUC_CMD_SCAN_BY_KEY;
}

static gpuc_view terms(variant of)
{
    const gpuc_view source = walked(of.from);
    const elements list = mirror(source);
    const bool own = of.user && of.user->generate && of.from == of.to;
    for (uint64_t i = 0; own && i < list.count; i++)
        of.user->generate(at(list, i));
    if (!own && is_arg(of.op) && one_in(3))
        generate_keys(source, FEW_VALUED);
    else if (!own)
        generate_terms_for(source, of.op);
    return source;
}

static gpuc_scalar initial_for(variant of)
{
    gpuc_scalar element = {.type = GPUC_BYTES(size_of(of.to))};
    if (!of.user || !of.user->generate)
        return random_scalar(of.to);
    of.user->generate(element.as.bytes);
    return element;
}

static gpuc_scan_options options_for(gpuc_kind kind, variant of)
{
    gpuc_scan_options options = {.op = of.op, .exclusive = is_scan(kind) && one_in(2)};
    const bool needs_initial = of.user && (!is_scan(kind) || options.exclusive);
    if (needs_initial || (!is_arg(of.op) && one_in(3)))
        options.initial = initial_for(of);
    options.function = of.user ? of.user->function : NULL;
    options.map = of.map ? of.map->function : NULL;
    if (of.user && of.user->takes_parameter)
        options.parameter = random_scalar(of.to);
    if (of.map && of.map->parameter)
        options.parameter = random_scalar(of.map->parameter);
    if (of.map && of.map->second)
        options.second = terms((variant){.from = of.from});
    return options;
}

static gpuc_command scan_command(gpuc_kind kind, gpuc_type to, gpuc_view source, gpuc_view cutter,
                                 const gpuc_scan_options *options)
{
    const gpuc_view other = is_by_key(kind) ? cutter : options->second;
    const gpuc_view destination = walked_or(other.buffer && one_in(3) ? other : source, to);
    if (kind == GPUC_CMD_SCAN)
        return gpuc_cmd_scan(destination, source, options);
    return is_by_key(kind) ? gpuc_cmd_scan_by_key(destination, cutter, source, options)
                           : gpuc_cmd_scan_segments(destination, source, cutter, options);
}

static gpuc_command reduce_command(gpuc_kind kind, gpuc_type to, gpuc_view source, gpuc_view cutter,
                                   const gpuc_scan_options *like)
{
    const gpuc_reduce_options options = {
        like->op, like->initial, like->function, like->map, like->second, like->parameter, {0}};
    if (kind == GPUC_CMD_REDUCE)
        return gpuc_cmd_reduce(dense_operand(to, 1), source, &options);
    if (kind == GPUC_CMD_REDUCE_SEGMENTS)
        return gpuc_cmd_reduce_segments(operand(to, cutter.count - 1), source, cutter, &options);
    const gpuc_view keys_out = one_in(4) ? (gpuc_view){0} : packed_or(cutter, cutter.type);
    const gpuc_view results = packed_or(source, to);
    return gpuc_cmd_reduce_by_key(keys_out, results, dense_operand(GPUC_U64, 1), cutter, source,
                                  &options);
}

static void check_fold(gpuc_kind kind, variant of)
{
    fit_trial_to(size_of(of.to) > size_of(of.cutter) ? of.to : of.cutter);
    trial.count += of.faulty;
    const gpuc_view source = terms(of);
    const gpuc_scan_options options = options_for(kind, of);
    gpuc_view cutter = {0};
    if (is_by_key(kind))
        generate_runs(cutter = walked(of.cutter));
    else if (of.cutter)
        cutter = of.faulty ? faulty_offsets(of.cutter) : offsets_operand(of.cutter);
    check((is_scan(kind) ? scan_command : reduce_command)(kind, of.to, source, cutter, &options));
}

static void sweep(gpuc_kind kind, depth how, variant of)
{
    char rest[100];
    snprintf(rest, sizeof rest, "%s%s%s%s%s", of.map ? " of " : "",
             of.map ? of.map->function->name : "", of.cutter ? ", cut by " : "",
             of.cutter ? name_of(of.cutter) : "", of.faulty ? ", with a fault" : "");
    SWEEP (how, "%s %s into %s, %s%s", kind_names[kind], name_of(of.from), name_of(of.to),
           of.user ? of.user->function->name : operator_name(of.op), rest)
        check_fold(kind, of);
}

static bool widens(gpuc_type from, gpuc_type to)
{
    if (is_float(from) != is_float(to) || (is_signed(from) && !is_signed(to)))
        return false;
    return size_of(from) < size_of(to);
}

/* Each variant in turn takes the next type of offsets or keys. */
static gpuc_type next_cutter(gpuc_kind kind, size_t *turn)
{
    static const gpuc_type keys[] = {GPUC_I32, GPUC_F32,  GPUC_U8,        GPUC_BYTES(12),
                                     GPUC_U64, GPUC_F16,  GPUC_BYTES(3),  GPUC_F64,
                                     GPUC_I16, GPUC_BF16, GPUC_BYTES(128)};
    if (kind == GPUC_CMD_REDUCE || kind == GPUC_CMD_SCAN)
        return 0;
    ++*turn;
    return is_by_key(kind) ? keys[*turn % LENGTH(keys)] : index_types[*turn % LENGTH(index_types)];
}

static void sweep_rare_variants(gpuc_kind kind)
{
    static const variant with_functions[] = {
        {GPUC_BYTES(16), GPUC_BYTES(16), .user = &matrix_product},
        {GPUC_BYTES(3), GPUC_BYTES(3), .user = &byte_affine},
        {GPUC_BYTES(12), GPUC_BYTES(12), .user = &word_triangle},
        {GPUC_BYTES(128), GPUC_BYTES(128), .user = &wide_affine},
        {GPUC_I64, GPUC_I64, .user = &latest_set},
        {GPUC_I64, GPUC_U8, .user = &latest_set},
        {GPUC_U32, GPUC_U32, .user = &scaled_sum},
        {GPUC_F32, GPUC_F32, .user = &float_sum},
        {GPUC_F16, GPUC_F16, .user = &float_sum},
        {GPUC_F32, GPUC_BF16, .user = &float_sum},
        {GPUC_BYTES(16), GPUC_I8, .user = &matrix_product, .map = &reflection},
        {GPUC_F32, GPUC_F32, GPUC_SUM, .map = &pair_product},
        {GPUC_BF16, GPUC_F16, GPUC_SUM, .map = &pair_product},
        {GPUC_I32, GPUC_F32, GPUC_ARGMAX, .map = &pair_product},
        {GPUC_U64, GPUC_U8, GPUC_XOR, .map = &weighted_byte},
        {GPUC_I32, GPUC_I16, GPUC_MAX, .map = &distance_from},
        {GPUC_U64, GPUC_I16, GPUC_ARGMIN, .map = &distance_from},
    };
    const bool plain = kind == GPUC_CMD_REDUCE || kind == GPUC_CMD_SCAN;
    size_t turn = 0;
    for (size_t i = 0; i < LENGTH(with_functions); i++) {
        variant of = with_functions[i];
        of.cutter = next_cutter(kind, &turn);
        sweep(kind, RARE, of);
    }
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type from = number_types[i];
        /* No run leaves an operator out altogether. */
        const depth how = kind == GPUC_CMD_REDUCE && from == GPUC_I32 ? SAMPLED : RARE;
        for (gpuc_operator op = GPUC_SUM; op <= GPUC_ARGMAX; op++) {
            const gpuc_type to = is_arg(op) ? index_types[(i + op) % LENGTH(index_types)] : from;
            if (operator_takes(op, from) && (plain || op == GPUC_SUM || (i + op + kind) % 3 == 0))
                sweep(kind, how, (variant){to, from, op, .cutter = next_cutter(kind, &turn)});
        }
        for (size_t j = 0; j < LENGTH(number_types); j++) {
            const gpuc_type to = number_types[j];
            const gpuc_operator other = (gpuc_operator)(1 + (i + j) % (is_float(to) ? 3 : 6));
            if (!widens(from, to) || !(plain || (i + j + kind) % 4 == 0))
                continue;
            sweep(kind, RARE, (variant){to, from, GPUC_SUM, .cutter = next_cutter(kind, &turn)});
            sweep(kind, RARE, (variant){to, from, other, .cutter = next_cutter(kind, &turn)});
        }
    }
}

static gpuc_command plain_fold(gpuc_kind kind, gpuc_view source, gpuc_operator op)
{
    if (kind == GPUC_CMD_SCAN)
        return gpuc_cmd_scan(walked(source.type), source, &(gpuc_scan_options){.op = op});
    return gpuc_cmd_reduce(dense_operand(source.type, 1), source, &(gpuc_reduce_options){.op = op});
}

/* These hold the references, too, to values that were worked out apart from them. */
static void known_answers(gpuc_kind kind, const char *name)
{
    static const struct {
        uint64_t count;
        uint32_t sum, scan_xor;
    } rows[] = {{7, 0x4025f160, 0x3f84e070},
                {1000, 0x40ef88fb, 0x7f90a62e},
                {1000003, 0x45e9fa70, 0x39ddc62c},
                {1 << 26, 0x48f548ca, 0x71199844}};
    for (size_t row = 0; row < LENGTH(rows); row++) {
        if (rows[row].count > 4 * suite.budget->many_tiles)
            break;
        SWEEP (ONCE, "%s %" PRIu64 " reciprocals to known bits", name, rows[row].count) {
            trial.count = rows[row].count;
            const gpuc_view source = walked(GPUC_F32);
            const elements x = mirror(source);
            for (uint64_t i = 0; i < x.count; i++)
                put(x, i, (number){.real = 1.0F / (float)(i % 1000 + 1)});
            const gpuc_command command = plain_fold(kind, source, GPUC_SUM);
            check(command);
            const elements results = mirror(command.views[GPUC_DESTINATION]);
            uint64_t bits = 0;
            for (uint64_t i = 0; i < results.count; i++)
                bits ^= number_load(GPUC_U32, at(results, i)).bits;
            require(bits == (kind == GPUC_CMD_SCAN ? rows[row].scan_xor : rows[row].sum),
                    "the reference gives %08" PRIx64, bits);
        }
    }
}

/* All infinite, all -0, and one NaN or other zero, wherever it falls. */
static void float_edges(gpuc_kind kind, const char *name, gpuc_type type, gpuc_operator op)
{
    const double weakest[] = {-0.0, INFINITY, -INFINITY};
    const double zero = op == GPUC_MIN ? 0.0 : -0.0;
    const double fields_and_odd_ones[][2] = {{weakest[op], weakest[op]}, {1, NAN}, {zero, -zero}};
    SWEEP (type == GPUC_F32 && op != GPUC_MAX ? SAMPLED : RARE,
           "%s infinities, zeros and a NaN in %s, %s", name, gpuc_type_name(type),
           operator_name(op)) {
        const double *values = PICK_FROM(fields_and_odd_ones);
        trial.count = trial.count > 1000 ? trial.count / 4 : trial.count;
        const gpuc_view source = walked(type);
        const elements x = mirror(source);
        const uint64_t odd_one = pick(x.count);
        for (uint64_t i = 0; i < x.count; i++)
            put(x, i, (number){.real = values[i == odd_one]});
        check(plain_fold(kind, source, op));
    }
}

static void plain_cases(gpuc_kind kind)
{
    static const gpuc_type floats[] = {GPUC_F32, GPUC_F64, GPUC_F16, GPUC_BF16};
    sweep(kind, DEEP, (variant){GPUC_F32, GPUC_F32, .op = GPUC_SUM});
    sweep(kind, DEEP, (variant){GPUC_U32, GPUC_U32, .op = GPUC_SUM});
    sweep(kind, DEEP, (variant){GPUC_BYTES(16), GPUC_BYTES(16), .user = &matrix_product});
    known_answers(kind, kind_names[kind]);
    for (size_t i = 0; i < LENGTH(floats); i++)
        for (gpuc_operator op = GPUC_SUM; op <= GPUC_MAX; op++)
            float_edges(kind, kind_names[kind], floats[i], op);
    sweep_rare_variants(kind);
}

static void reduce_cases(void)
{
    plain_cases(GPUC_CMD_REDUCE);
    sweep(GPUC_CMD_REDUCE, SAMPLED,
          (variant){GPUC_I32, GPUC_F32, GPUC_ARGMAX, .map = &pair_product});
    sweep(GPUC_CMD_REDUCE, DEEP, (variant){GPUC_U64, GPUC_U8, .op = GPUC_SUM});
    /* Narrow partial sums overflow soonest when every byte is full. */
    SWEEP (ONCE, "reduce bytes that are all 255") {
        const gpuc_view source = dense_operand(GPUC_U8, suite.budget->many_tiles);
        memset(mirror(source).first, 255, source.count);
        check(gpuc_cmd_reduce(dense_operand(GPUC_U64, 1), source, NULL));
    }
}

static void scan_cases(void)
{
    plain_cases(GPUC_CMD_SCAN);
    sweep(GPUC_CMD_SCAN, DEEP, (variant){GPUC_F64, GPUC_F64, .op = GPUC_SUM});
}

static void cut_cases(gpuc_kind kind)
{
    sweep(kind, DEEP, (variant){GPUC_F32, GPUC_F32, .cutter = GPUC_I32});
    sweep(kind, DEEP, (variant){GPUC_I32, GPUC_I32, .cutter = GPUC_U64});
    sweep(kind, SAMPLED, (variant){GPUC_F64, GPUC_F64, .cutter = GPUC_U32});
    if (!is_by_key(kind)) {
        sweep(kind, SAMPLED, (variant){GPUC_F32, GPUC_F32, .cutter = GPUC_I32, .faulty = true});
        sweep(kind, RARE, (variant){GPUC_I64, GPUC_U8, .cutter = GPUC_U64, .faulty = true});
    }
    sweep_rare_variants(kind);
}

static void reduce_segments_cases(void)
{
    cut_cases(GPUC_CMD_REDUCE_SEGMENTS);
}

static void reduce_by_key_cases(void)
{
    static const gpuc_type types[] = {GPUC_F32, GPUC_F64, GPUC_I32};
    cut_cases(GPUC_CMD_REDUCE_BY_KEY);
    for (size_t i = 0; i < LENGTH(types); i++)
        SWEEP (ONCE, "reduce_by_key of %s in runs that border on tiles", name_of(types[i])) {
            trial.count = suite.budget->many_tiles;
            const gpuc_view source = terms((variant){types[i], types[i], .op = GPUC_SUM}),
                            keys = walked(GPUC_U32);
            generate_bordering_runs(keys);
            check(reduce_command(GPUC_CMD_REDUCE_BY_KEY, types[i], source, keys,
                                 &(gpuc_scan_options){0}));
        }
}

static void scan_segments_cases(void)
{
    cut_cases(GPUC_CMD_SCAN_SEGMENTS);
}

static void scan_by_key_cases(void)
{
    cut_cases(GPUC_CMD_SCAN_BY_KEY);
}

FAMILY(reduce, GPUC_CMD_REDUCE, reduce_reference, reduce_cases);
FAMILY(reduce_segments, GPUC_CMD_REDUCE_SEGMENTS, reduce_reference, reduce_segments_cases);
FAMILY(reduce_by_key, GPUC_CMD_REDUCE_BY_KEY, reduce_reference, reduce_by_key_cases);
FAMILY(scan, GPUC_CMD_SCAN, scan_reference, scan_cases);
FAMILY(scan_segments, GPUC_CMD_SCAN_SEGMENTS, scan_reference, scan_segments_cases);
FAMILY(scan_by_key, GPUC_CMD_SCAN_BY_KEY, scan_reference, scan_by_key_cases);
