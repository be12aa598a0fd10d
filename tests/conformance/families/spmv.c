/* SpMV in each semiring, and its faults. A trial's count is that of the indices. */
#include "../conformance.h"

#include <stdlib.h>

static number zero_of(gpuc_type type, gpuc_operator sum)
{
    return sum == GPUC_MIN   ? number_highest(type)
           : sum == GPUC_MAX ? number_lowest(type)
                             : (number){0};
}

static number plus(gpuc_type type, gpuc_operator sum, number a, number b)
{
    if (sum == GPUC_OR)
        return (number){.real = a.real != 0 || b.real != 0};
    return number_combine(type, sum, a, b);
}

static number times(gpuc_type type, gpuc_operator sum, number a, number b)
{
    if (sum == GPUC_OR)
        return (number){.real = a.real != 0 && b.real != 0};
    return number_combine(type,
                          sum == GPUC_SUM   ? GPUC_PRODUCT
                          : sum == GPUC_MIN ? GPUC_SUM
                                            : GPUC_MIN,
                          a, b);
}

static number reduce(gpuc_type type, gpuc_operator sum, number *terms, uint64_t count)
{
    for (; count > 1; count = (count + 1) / 2)
        for (uint64_t i = 0; i < count; i += 2)
            terms[i / 2] = i + 1 < count ? plus(type, sum, terms[i], terms[i + 1]) : terms[i];
    return count ? terms[0] : zero_of(type, sum);
}

static bool is_valid(elements offsets, elements indices, uint64_t columns)
{
    if (!offsets_are_valid(offsets, indices.count))
        return false;
    for (uint64_t edge = get(offsets, 0).bits; edge < get(offsets, offsets.count - 1).bits; edge++)
        if (get(indices, edge).bits >= columns)
            return false;
    return true;
}

static void reference(const gpuc_command *command)
{
    const gpuc_view *views = command->views;
    const elements y = mirror(views[GPUC_DESTINATION]), x = mirror(views[GPUC_SOURCE]);
    const elements offsets = mirror(views[GPUC_TABLE]), indices = mirror(views[GPUC_SECOND]);
    const elements values = mirror(views[GPUC_THIRD]);
    if (!is_valid(offsets, indices, x.count)) {
        expect_fault();
        expect_anything_in(views[GPUC_DESTINATION]);
        return;
    }
    const gpuc_type type = y.type;
    const gpuc_operator sum = command->op;
    const number alpha = number_of_scalar(type, command->value, (number){0});
    const number beta = number_of_scalar(type, command->step, zero_of(type, sum));
    number *terms = need_memory(indices.count * sizeof *terms);
    for (uint64_t row = 0; row < y.count; row++) {
        const uint64_t start = get(offsets, row).bits, count = get(offsets, row + 1).bits - start;
        for (uint64_t i = 0; i < count; i++)
            terms[i] = times(type, sum, values.type ? get(values, start + i) : (number){.real = 1},
                             get(x, get(indices, start + i).bits));
        number result = reduce(type, sum, terms, count);
        if (command->value.type)
            result = times(type, sum, alpha, result);
        if (beta.real != zero_of(type, sum).real)
            result = plus(type, sum, result, times(type, sum, beta, get(y, row)));
        put(y, row, result);
    }
    free(terms);
}

/* Or-and needs mostly zeros, or every long row would be true. */
static gpuc_view numbers(gpuc_type type, gpuc_semiring semiring, uint64_t count)
{
    const gpuc_view view = operand(type, count);
    const uint64_t rarity = semiring == GPUC_OR_AND ? UINT64_C(1) << pick(7) : 1;
    generate_terms(view);
    for (uint64_t i = 0; rarity > 1 && i < count; i++)
        if (!one_in(rarity))
            put(mirror(view), i, (number){.real = one_in(2) ? 0.0 : -0.0});
    return view;
}

/* Unset, the semiring's zero, or any other. */
static gpuc_scalar factor(gpuc_type type, gpuc_semiring semiring)
{
    if (one_in(3))
        return (gpuc_scalar){0};
    return one_in(5) ? gpuc_real(zero_of(type, (gpuc_operator)semiring).real) : random_scalar(type);
}

static gpuc_type index_type(void)
{
    return one_in(2) ? GPUC_I32 : GPUC_U32;
}

/* Indices that belong to no row stay random, which is no fault. */
static void check_product(gpuc_type type, gpuc_semiring semiring, gpuc_view offsets, bool bad_index)
{
    const uint64_t columns = 1 + pick(one_in(4) ? 10 : trial.count + 1);
    const gpuc_view indices = operand(index_type(), trial.count);
    const elements list = mirror(indices), bounds = mirror(offsets);
    const bool sound = offsets_are_valid(bounds, trial.count);
    const uint64_t first = sound ? get(bounds, 0).bits : 0;
    const uint64_t end = sound ? get(bounds, bounds.count - 1).bits : trial.count;
    for (uint64_t edge = first; edge < end; edge++)
        put(list, edge, (number){pick(columns)});
    const uint64_t places[] = {first, end - 1, first + pick(end - first)};
    if (bad_index && first < end)
        put(list, PICK_FROM(places), index_outside(list.type, columns));

    gpuc_spmv_options options = {.semiring = semiring, .alpha = factor(type, semiring)};
    options.beta = factor(type, semiring);
    if (!one_in(4))
        options.values = numbers(type, semiring, trial.count);
    const gpuc_view x = numbers(type, semiring, columns);
    check(gpuc_cmd_spmv(numbers(type, semiring, offsets.count - 1), offsets, indices, x, &options));
}

static void hold_no_counts(void)
{
    trial.holding = trial.table_holding = NOT_HELD;
}

/* Offsets for rows of the given lengths, which set the trial's count. */
static gpuc_view offsets_of(const uint64_t *lengths, uint64_t rows)
{
    const gpuc_view view = operand(index_type(), rows + 1);
    trial.count = 0;
    put(mirror(view), 0, (number){0});
    for (uint64_t row = 0; row < rows; row++)
        put(mirror(view), row + 1, (number){trial.count += lengths[row]});
    return view;
}

/* Rows within one of a multiple of a power of two, as every piece and tile is, and between them
 * runs of empty rows. */
static gpuc_view awkward_rows(void)
{
    const uint64_t items = suite.budget->many_tiles / 4;
    uint64_t *lengths = need_memory(items * sizeof *lengths), rows = 0;
    for (uint64_t left = items; left > 1;) {
        const uint64_t wanted = ((1 + pick(3)) << (4 + pick(9))) + pick(3) - 1;
        const uint64_t taken = wanted < left ? wanted : left - 1;
        const bool empty = one_in(8);
        for (uint64_t i = 0; i < (empty ? taken : 1); i++)
            lengths[rows++] = empty ? 0 : taken;
        left -= taken;
    }
    const gpuc_view view = offsets_of(lengths, rows);
    free(lengths);
    return view;
}

/* Runs of rows of one short length, as a mesh has. */
static gpuc_view even_rows(void)
{
    uint64_t lengths[1500], length = 1 + pick(8);
    for (size_t row = 0; row < LENGTH(lengths); row++)
        lengths[row] = length = one_in(60) ? pick(10) : length;
    return offsets_of(lengths, LENGTH(lengths));
}

/* Stretches of valid offsets, each of which starts anywhere. */
static gpuc_view scrambled_offsets(void)
{
    const gpuc_view view = operand(index_type(), 2 + pick(trial.count));
    const uint64_t longest = UINT64_C(1) << pick(12), stretch = 1 + pick(view.count);
    uint64_t offset = 0;
    for (uint64_t i = 0; i < view.count; i++) {
        offset = one_in(stretch) ? pick(trial.count + 1) : offset + pick(longest);
        put(mirror(view), i, (number){offset %= trial.count + 1});
    }
    return view;
}

static void sweep(depth how, gpuc_type type, gpuc_semiring semiring, const char *name)
{
    const depth once = how == RARE ? RARE_ONCE : ONCE;
    SWEEP (how, "spmv of %s, %s", name_of(type), name) {
        hold_no_counts();
        check_product(type, semiring, offsets_operand(index_type()), false);
    }
    SWEEP (once, "spmv of %s, %s, with rows that end next to tiles", name_of(type), name)
        check_product(type, semiring, awkward_rows(), false);
    SWEEP (how == DEEP ? ONCE : RARE_ONCE, "spmv of %s, %s, with very long rows", name_of(type),
           name) {
        const uint64_t most = suite.budget->many_tiles;
        const uint64_t lengths[] = {
            pick(3), most / 16 + pick(most / 16), most / 16 + pick(most / 16),
            0,       most + pick(most / 16),      1};
        check_product(type, semiring, offsets_of(lengths, LENGTH(lengths)), false);
    }
}

static void sweep_faults(depth how, gpuc_type type, gpuc_semiring semiring)
{
    SWEEP (how, "spmv of %s, with a bad index", name_of(type)) {
        hold_no_counts();
        check_product(type, semiring, offsets_operand(index_type()), true);
    }
    SWEEP (how, "spmv of %s, with a bad offset", name_of(type)) {
        hold_no_counts();
        check_product(type, semiring, faulty_offsets(index_type()), false);
    }
    SWEEP (how, "spmv of %s, with scrambled offsets", name_of(type))
        check_product(type, semiring, scrambled_offsets(), false);
}

/* Dense and aligned rows whose indices are all 0 or 1, by an x that is strided or empty. */
static void check_odd_x(uint64_t columns)
{
    const gpuc_view offsets = even_rows(), indices = dense_operand(GPUC_U32, trial.count);
    const gpuc_view y = numbers(GPUC_F32, GPUC_PLUS_TIMES, offsets.count - 1);
    for (uint64_t edge = 0; edge < trial.count; edge++)
        put(mirror(indices), edge, (number){pick(2)});
    trial.placement = EXACT;
    const gpuc_view x = numbers(GPUC_F32, GPUC_PLUS_TIMES, 2 * columns);
    check(gpuc_cmd_spmv(y, offsets, indices, columns ? gpuc_view_every(x, 2) : x, NULL));
}

static void cases(void)
{
    for (size_t i = 0; i < 2; i++) {
        const gpuc_type type = i ? GPUC_F64 : GPUC_F32;
        sweep(i ? SAMPLED : DEEP, type, GPUC_PLUS_TIMES, "plus-times");
        SWEEP (SAMPLED, "spmv of %s, with even rows, and some bad indices", name_of(type)) {
            hold_no_counts();
            check_product(type, GPUC_PLUS_TIMES, even_rows(), one_in(4));
        }
        sweep(i ? RARE : SAMPLED, type, GPUC_MIN_PLUS, "min-plus");
        sweep(i ? RARE : SAMPLED, type, GPUC_MAX_MIN, "max-min");
        sweep(i ? RARE : SAMPLED, type, GPUC_OR_AND, "or-and");
    }
    sweep_faults(SAMPLED, GPUC_F32, GPUC_PLUS_TIMES);
    sweep_faults(RARE, GPUC_F64, GPUC_MIN_PLUS);
    SWEEP (ONCE, "spmv where only x is strided")
        check_odd_x(2);
    SWEEP (ONCE, "spmv with entries but no columns")
        check_odd_x(0);
    SWEEP (ONCE, "spmv with no rows")
        check_product(GPUC_F32, GPUC_PLUS_TIMES, offsets_of(NULL, 0), false);
}

FAMILY(spmv, GPUC_CMD_SPMV, reference, cases);
