/* Convert, compute and adjacent_difference. */
#include "../conformance.h"

static number converted(gpuc_type to, gpuc_type from, bool saturate, number x)
{
    const number lowest = number_lowest(to), highest = number_highest(to);
    if (is_float(to) || (!is_float(from) && !saturate))
        return number_convert(to, from, x);
    if (!is_float(from) && is_signed(from) && x.bits >> 63)
        return number_less(GPUC_I64, x, lowest) ? lowest : x;
    if (!is_float(from))
        return x.bits > highest.bits ? highest : x;
    if (isnan(x.real))
        return (number){0};
    if (x.real <= (double)(int64_t)lowest.bits)
        return lowest;
    return x.real >= (double)highest.bits ? highest : number_convert(to, from, x);
}

static void convert_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = mirror(views[GPUC_SOURCE]);
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    for (uint64_t i = 0; i < count; i++) {
        if (to.type == from.type)
            move(to, i, from, i);
        else
            put(to, i, converted(to.type, from.type, command->saturate, get(from, i)));
    }
}

/* A number of the type `from`, as near as it has one to where `to` rounds the other way, overflows
 * or underflows. */
static number near_a_turn(gpuc_type to, gpuc_type from)
{
    const double sign = one_in(2) ? 1 : -1;
    double turn = ldexp(sign, (int)(8 * size_of(to) - pick(2))) + (double)pick(3) / 2 - 0.5;
    if (is_float(to)) {
        const int top = top_exponent_of(to), precision = precision_of(to);
        const int exponents[] = {top, 1 - top, (int)pick(8 * size_of(from)), (int)pick(16) - 8};
        const uint64_t all = (UINT64_C(1) << precision) - 1;
        const uint64_t significands[] = {all, pick(3), pick(all), all / 2 + pick(all / 2)};
        const uint64_t odd = 2 * PICK_FROM(significands) + 1;
        const int place = exponents[is_float(from) ? pick(4) : 2] - precision;
        if (!is_float(from))
            return (number){(place < 0 ? odd >> -place : odd << place) * (uint64_t)(int64_t)sign};
        turn = ldexp(sign * (double)odd, place);
    }
    return converted(from, GPUC_F64, true, (number){.real = turn});
}

static void generate_convertible(gpuc_view source, gpuc_type to)
{
    const elements list = mirror(source);
    for (uint64_t i = 0; i < list.count; i++) {
        const uint64_t choice = pick(8);
        if (choice < 4) {
            put(list, i, near_a_turn(to, list.type));
            uint64_t bits = 0;
            move_bytes(&bits, at(list, i), list.size);
            bits += pick(3) - 1;
            move_bytes(at(list, i), &bits, list.size);
        } else if (choice < 6) {
            put(list, i, choice == 4 ? special_number(list.type) : ordinary_number(list.type));
        }
    }
}

static void sweep_convert(gpuc_type to, gpuc_type from)
{
    const bool common =
        (from == GPUC_F64 && to == GPUC_F16) || (from == GPUC_F32 && to == GPUC_I32);
    SWEEP (common ? SAMPLED : RARE, "convert %s into %s", name_of(from), name_of(to)) {
        const gpuc_convert_options options = {.saturate = one_in(2)};
        const gpuc_view source = walked(from);
        generate_convertible(source, to);
        check(gpuc_cmd_convert(walked_or(source, to), source, &options));
    }
}

/* These hold the reference, too, to bits that were worked out apart from it. */
static void known_conversions(void)
{
    static const struct {
        double value;
        uint16_t f16, bf16;
    } rows[] = {
        {1, 0x3c00, 0x3f80},
        {-0.0, 0x8000, 0x8000},
        {65504, 0x7bff, 0x4780},
        {65519.99, 0x7bff, 0x4780},
        {65520, 0x7c00, 0x4780},
        {0x1p-24, 0x0001, 0x3380},
        {0x1p-25, 0x0000, 0x3300},
        {0x1.8p-24, 0x0002, 0x33c0},
        {0x1.002p0, 0x3c00, 0x3f80},
        {0x1.006p0, 0x3c02, 0x3f80},
        {0x1.01p0, 0x3c04, 0x3f80},
        {0x1.03p0, 0x3c0c, 0x3f82},
        {0x1.0020000001p0, 0x3c01, 0x3f80},
        {0x1.0100000001p0, 0x3c04, 0x3f81},
        {0x1p-133, 0x0000, 0x0001},
        {-0x1.ffp127, 0xfc00, 0xff80},
        {NAN, 0x7e00, 0x7fc0},
    };
    for (gpuc_type to = GPUC_F16; to; to = to == GPUC_F16 ? GPUC_BF16 : 0) {
        SWEEP (to == GPUC_F16 ? ONCE : RARE_ONCE, "convert into %s to known bits", name_of(to)) {
            const gpuc_view source = operand(GPUC_F64, LENGTH(rows)),
                            halves = operand(to, source.count);
            for (size_t i = 0; i < LENGTH(rows); i++)
                put(mirror(source), i, (number){.real = rows[i].value});
            check(gpuc_cmd_convert(halves, source, NULL));
            for (size_t i = 0; i < LENGTH(rows); i++)
                require(number_load(GPUC_U16, at(mirror(halves), i)).bits ==
                            (to == GPUC_F16 ? rows[i].f16 : rows[i].bf16),
                        "the reference is wrong for %a", rows[i].value);
        }
    }
}

static void convert_cases(void)
{
    known_conversions();
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        for (size_t j = 0; j < LENGTH(number_types); j++) {
            const gpuc_type from = number_types[i], to = number_types[j];
            sweep_convert(to, from);
            if (!is_half(from) || !is_float(to))
                continue;
            SWEEP (RARE_ONCE, "convert every %s into %s", name_of(from), name_of(to)) {
                const gpuc_view source = operand(from, 1 << 16);
                const elements bits = mirror(gpuc_view_as(source, GPUC_U16));
                for (uint64_t k = 0; k < bits.count; k++)
                    put(bits, k, (number){k});
                check(gpuc_cmd_convert(operand(to, source.count), source, NULL));
            }
        }
    }
}

static bool compares(gpuc_operator op)
{
    return op >= GPUC_EQUAL && op <= GPUC_GREATER_EQUAL;
}

static number negated(gpuc_type type, number a)
{
    return is_float(type) ? (number){.real = -a.real} : (number){-a.bits};
}

static number quotient(gpuc_type type, number a, number b)
{
    if (is_float(type))
        return number_fit(type, (number){.real = a.real / b.real});
    if (!b.bits || !is_signed(type))
        return (number){b.bits ? a.bits / b.bits : 0};
    return b.bits == UINT64_MAX ? negated(type, a)
                                : (number){(uint64_t)((int64_t)a.bits / (int64_t)b.bits)};
}

static number computed(gpuc_type type, gpuc_operator op, number a, number b)
{
    const bool less = number_less(type, a, b), equal = number_equal(type, a, b),
               greater = number_less(type, b, a);
    const bool comparisons[] = {equal, !equal, less, less || equal, greater, greater || equal};
    if (compares(op))
        return (number){comparisons[op - GPUC_EQUAL]};
    switch (op) {
    case GPUC_DIFFERENCE:
        return number_subtract(type, a, b);
    case GPUC_QUOTIENT:
        return quotient(type, a, b);
    case GPUC_NEGATE:
        return negated(type, a);
    case GPUC_ABSOLUTE:
        return number_below(type, a, (number){0}) ? negated(type, a) : a;
    case GPUC_SQUARE_ROOT:
        return number_fit(type, (number){.real = sqrt(a.real)});
    default:
        return number_combine(type, op, a, b);
    }
}

static void compute_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = mirror(views[GPUC_SOURCE]);
    const elements second = mirror(views[GPUC_SECOND]);
    const number value = number_of_scalar(from.type, command->value, (number){0});
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    for (uint64_t i = 0; i < count; i++)
        put(to, i,
            computed(computed_as(from.type), command->op, get(from, i),
                     second.type ? get(second, i) : value));
}

/* Any bits, special numbers, small ones that often tie, and ordinary ones, so that all meet. */
static gpuc_view mixed_operand(gpuc_type type)
{
    const gpuc_view view = walked(type);
    const elements list = mirror(view);
    for (uint64_t i = 0; i < list.count; i++) {
        const uint64_t choice = pick(4);
        if (choice == 0)
            put(list, i, special_number(type));
        else if (choice == 1)
            put(list, i, number_of_int(type, (int64_t)pick(9) - 4));
        else if (choice == 2)
            put(list, i, ordinary_number(type));
    }
    return view;
}

static void check_compute(gpuc_type type, gpuc_operator op)
{
    gpuc_compute_options options = {0};
    const gpuc_view source = mixed_operand(type);
    if (op < GPUC_NEGATE && one_in(3))
        options.value = one_in(3) ? gpuc_int((int64_t)pick(9) - 4) : random_scalar(type);
    else if (op < GPUC_NEGATE)
        options.second = one_in(12) ? source : mixed_operand(type);
    const gpuc_view reused = options.second.buffer && one_in(2) ? options.second : source;
    check(gpuc_cmd_compute(walked_or(reused, compares(op) ? GPUC_U8 : type), source, op, &options));
}

static void compute_cases(void)
{
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        for (gpuc_operator op = GPUC_SUM; op <= GPUC_SQUARE_ROOT; op++) {
            const bool common =
                (type == GPUC_I32 && op == GPUC_QUOTIENT) || (type == GPUC_F32 && op == GPUC_LESS);
            if (op == GPUC_ARGMIN || op == GPUC_ARGMAX || !operator_takes(op, type))
                continue;
            SWEEP (common ? SAMPLED : RARE, "compute %s of %s", operator_name(op), name_of(type))
                check_compute(type, op);
        }
    }
}

static void difference_reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements to = mirror(views[GPUC_DESTINATION]), from = mirror(views[GPUC_SOURCE]);
    const uint64_t count = walk_count(command, views[GPUC_SOURCE]);
    number before = {0};
    for (uint64_t i = 0; i < count; i++) {
        const number x = get(from, i);
        put(to, i, number_subtract(computed_as(to.type), x, before));
        before = x;
    }
}

static void difference_cases(void)
{
    for (size_t i = 0; i < LENGTH(number_types); i++) {
        const gpuc_type type = number_types[i];
        SWEEP (type == GPUC_F32 ? DEEP : RARE, "adjacent_difference of %s", name_of(type)) {
            const gpuc_view source = mixed_operand(type);
            check(gpuc_cmd_adjacent_difference(walked_or(source, type), source, NULL));
        }
    }
}

FAMILY(convert, GPUC_CMD_CONVERT, convert_reference, convert_cases);
FAMILY(compute, GPUC_CMD_COMPUTE, compute_reference, compute_cases);
FAMILY(adjacent_difference, GPUC_CMD_ADJACENT_DIFFERENCE, difference_reference, difference_cases);
