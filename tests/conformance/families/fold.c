/* Reduce and scan. The references follow the definition of the order of float operations:
 *
 *     pairs(x)  = x0+x1, x2+x3, ...
 *     reduce(x) = x0 if it is alone; else reduce(pairs(x), followed by the odd last element)
 *     scan(x)   : s = scan(pairs(x));  out[0] = x0;  out[2k+1] = s[k];  out[2k] = s[k-1] + x[2k]
 *
 * An initial value stands to the left of a reduce, and of out[0] at every level of a scan. */
#include "../conformance.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct operation {
    gpuc_type type;
    gpuc_operator op;
    bool has_initial;
    number initial; /* without one, the result for no elements */
} operation;

static const char *const operator_names[] = {"sum", "min", "max"};

static inline number combine(const operation *how, number left, number right)
{
    if (how->op == GPUC_SUM)
        return number_add(how->type, left, right);
    if (is_float(how->type) && (isnan(left.real) || isnan(right.real)))
        return (number){.real = NAN};
    return number_below(how->type, left, right) == (how->op == GPUC_MIN) ? left : right;
}

static number after_initial(const operation *how, number value)
{
    return how->has_initial ? combine(how, how->initial, value) : value;
}

static void pairs(const operation *how, number *out, const number *x, uint64_t count)
{
    for (uint64_t k = 0; k < count / 2; k++)
        out[k] = combine(how, x[2 * k], x[2 * k + 1]);
}

static number reduce(const operation *how, number *x, uint64_t count)
{
    if (count == 1)
        return x[0];
    pairs(how, x, x, count);
    if (count % 2)
        x[count / 2] = x[count - 1];
    return reduce(how, x, (count + 1) / 2);
}

/* In place. There is room for as many elements again after `x`. */
static void scan(const operation *how, number *x, uint64_t count)
{
    if (!count)
        return;
    number *s = x + count;
    pairs(how, s, x, count);
    scan(how, s, count / 2);
    x[0] = after_initial(how, x[0]);
    for (uint64_t i = 1; i < count; i++)
        x[i] = i % 2 ? s[i / 2] : combine(how, s[i / 2 - 1], x[i]);
}

static operation operation_of(const gpuc_command *command)
{
    const gpuc_type type = command->views[GPUC_DESTINATION].type;
    const number empty[] = {number_of_int(type, 0), number_highest(type), number_lowest(type)};
    return (operation){type, command->op, command->value.type != 0,
                       number_of_scalar(type, command->value, empty[command->op])};
}

static number *widened(gpuc_view source, uint64_t count, gpuc_type type)
{
    const elements from = mirror(source);
    number *x = need_memory(2 * count * sizeof *x);
    for (uint64_t i = 0; i < count; i++)
        x[i] = number_convert(type, from.type, get(from, i));
    return x;
}

static void reduce_reference(const gpuc_command *command)
{
    const operation how = operation_of(command);
    const uint64_t count = walk_count(command, command->views[GPUC_SOURCE]);
    number *x = widened(command->views[GPUC_SOURCE], count, how.type);
    put(mirror(command->views[GPUC_DESTINATION]), 0,
        count ? after_initial(&how, reduce(&how, x, count)) : how.initial);
    free(x);
}

static void scan_reference(const gpuc_command *command)
{
    const operation how = operation_of(command);
    const elements to = mirror(command->views[GPUC_DESTINATION]);
    const uint64_t count = walk_count(command, command->views[GPUC_SOURCE]);
    number *x = widened(command->views[GPUC_SOURCE], count, how.type);
    scan(&how, x, count);
    for (uint64_t i = 0; i < count; i++)
        put(to, i, !command->exclusive ? x[i] : i ? x[i - 1] : how.initial);
    free(x);
}

static bool widens(gpuc_type from, gpuc_type to)
{
    if (is_float(from) != is_float(to) || (is_signed(from) && !is_signed(to)))
        return false;
    return from == to || size_of(from) < size_of(to);
}

static depth depth_of(gpuc_type to, gpuc_type from, gpuc_operator op)
{
    if (op != GPUC_SUM)
        return from == to && to == (op == GPUC_MIN ? GPUC_F32 : GPUC_I64) ? DEEP : SAMPLED;
    if (from != to)
        return from == GPUC_U8 && to == GPUC_U64 ? DEEP : SAMPLED;
    return is_float(to) || to == GPUC_I32 ? DEEP : SAMPLED;
}

/* A GPU may compile a kernel for each, so widening takes min and max only now and then. */
static void for_each_variant(void (*run)(gpuc_type to, gpuc_type from, gpuc_operator op))
{
    size_t turn = 0;
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        for (size_t j = 0; j < LENGTH(number_types); j++) {
            const gpuc_type to = number_types[i], from = number_types[j];
            if (size_of(to) < 4 || !widens(from, to))
                continue;
            for (gpuc_operator op = GPUC_SUM; op <= GPUC_MAX; op++)
                if (to == from || op == GPUC_SUM || suite.budget->exhaustive || turn++ % 7 == 0)
                    run(to, from, op);
        }
    }
}

static gpuc_view terms(gpuc_type type)
{
    const gpuc_view source = walked(type);
    generate_terms(source);
    return source;
}

static gpuc_scalar maybe_initial(gpuc_type type)
{
    return one_in(3) ? random_scalar(type) : (gpuc_scalar){0};
}

static void sweep_reduce(gpuc_type to, gpuc_type from, gpuc_operator op)
{
    SWEEP (depth_of(to, from, op), "reduce %s into %s, %s", gpuc_type_name(from),
           gpuc_type_name(to), operator_names[op]) {
        const gpuc_reduce_options options = {.op = op, .initial = maybe_initial(to)};
        const gpuc_view source = terms(from);
        check(gpuc_cmd_reduce(dense_operand(to, 1), source, &options));
    }
}

static void sweep_scan(gpuc_type to, gpuc_type from, gpuc_operator op)
{
    SWEEP (depth_of(to, from, op), "scan %s into %s, %s", gpuc_type_name(from), gpuc_type_name(to),
           operator_names[op]) {
        gpuc_scan_options options = {.op = op, .initial = maybe_initial(to)};
        options.exclusive = one_in(2);
        const gpuc_view source = terms(from);
        check(gpuc_cmd_scan(walked_or(source, to), source, &options));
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
    SWEEP (SAMPLED, "%s infinities, zeros and a NaN in %s, %s", name, gpuc_type_name(type),
           operator_names[op]) {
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

static void float_cases(gpuc_kind kind, const char *name)
{
    known_answers(kind, name);
    for (gpuc_operator op = GPUC_SUM; op <= GPUC_MAX; op++) {
        float_edges(kind, name, GPUC_F32, op);
        float_edges(kind, name, GPUC_F64, op);
    }
}

static void reduce_cases(void)
{
    for_each_variant(sweep_reduce);
    float_cases(GPUC_CMD_REDUCE, "reduce");
    /* Narrow partial sums overflow soonest when every byte is full. */
    SWEEP (ONCE, "reduce bytes that are all 255") {
        const gpuc_view source = dense_operand(GPUC_U8, suite.budget->many_tiles);
        memset(mirror(source).first, 255, source.count);
        check(gpuc_cmd_reduce(dense_operand(GPUC_U64, 1), source, NULL));
    }
}

static void scan_cases(void)
{
    for_each_variant(sweep_scan);
    float_cases(GPUC_CMD_SCAN, "scan");
}

FAMILY(reduce, GPUC_CMD_REDUCE, reduce_reference, reduce_cases);
FAMILY(scan, GPUC_CMD_SCAN, scan_reference, scan_cases);
