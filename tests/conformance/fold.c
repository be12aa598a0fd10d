/* The references of reduce and scan follow the definition of the order of float operations:
 *
 *     pairs(x)  = x0+x1, x2+x3, ...
 *     reduce(x) = x0 if it is alone; else reduce(pairs(x), followed by the odd last element)
 *     scan(x)   : s = scan(pairs(x));  out[0] = x0;  out[2k+1] = s[k];  out[2k] = s[k-1] + x[2k]
 *
 * An initial value stands to the left of a reduce, and of out[0] at every level of a scan. */
#include "fold.h"

#include <stdlib.h>

/* An item is a run of these: whether it starts a segment, in a segmented scan, and then a number, a
 * number and its index, or the bytes of a user operator's element. */
typedef number word;

enum { MAX_WORDS = 1 + GPUC_MAX_ELEMENT / sizeof(word) };

typedef struct folding {
    const gpuc_command *command;
    const user_operator *user;
    gpuc_type type; /* that values are combined in */
    bool arg, flagged, has_initial;
    size_t value_words, words;
    word initial[MAX_WORDS]; /* a value; without one, the result of no elements */
} folding;

static void copy_words(word *to, const word *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

static bool beats(const folding *how, number challenger, number holder)
{
    if (number_is_nan(how->type, challenger) || number_is_nan(how->type, holder))
        return !isnan(holder.real);
    return how->command->op == GPUC_ARGMIN ? number_below(how->type, challenger, holder)
                                           : number_below(how->type, holder, challenger);
}

/* Here and below, `out` may be either operand. */
static void combine_values(const folding *how, word *out, const word *left, const word *right)
{
    if (how->user)
        how->user->twin(out, left, right, how->command);
    else if (how->arg)
        copy_words(out, beats(how, *right, *left) ? right : left, 2);
    else
        *out = number_combine(how->type, how->command->op, *left, *right);
}

static void combine(const folding *how, word *out, const word *left, const word *right)
{
    if (!how->flagged) {
        combine_values(how, out, left, right);
    } else if (right->bits) {
        copy_words(out, right, how->words);
    } else {
        combine_values(how, out + 1, left + 1, right + 1);
        *out = *left;
    }
}

static void put_after_initial(const folding *how, word *value)
{
    if (how->has_initial)
        combine_values(how, value, how->initial, value);
}

static void pairs(const folding *how, word *out, const word *x, uint64_t count)
{
    const size_t n = how->words;
    for (uint64_t k = 0; k < count / 2; k++)
        combine(how, out + k * n, x + 2 * k * n, x + (2 * k + 1) * n);
}

/* Leaves the result in the first item. */
static void reduce(const folding *how, word *x, uint64_t count)
{
    if (count == 1)
        return;
    pairs(how, x, x, count);
    if (count % 2)
        copy_words(x + count / 2 * how->words, x + (count - 1) * how->words, how->words);
    reduce(how, x, (count + 1) / 2);
}

/* In place. There is room for as many items again after `x`. */
static void scan(const folding *how, word *x, uint64_t count)
{
    const size_t n = how->words;
    if (!count)
        return;
    word *s = x + count * n;
    pairs(how, s, x, count);
    scan(how, s, count / 2);
    if (!how->flagged)
        put_after_initial(how, x);
    for (uint64_t i = 1; i < count; i++) {
        if (i % 2)
            copy_words(x + i * n, s + i / 2 * n, n);
        else
            combine(how, x + i * n, s + (i / 2 - 1) * n, x + i * n);
    }
}

/* Makes a value of an element of the type. */
static void take(const folding *how, word *value, gpuc_type type, const void *element)
{
    if (is_struct(type)) {
        memcpy(value, element, size_of(type));
        return;
    }
    *value = number_convert(how->type, type, number_load(type, element));
    if (how->user)
        number_store(how->type, value, *value);
}

static void give(const folding *how, elements to, uint64_t index, const word *value)
{
    if (is_struct(to.type))
        memcpy(at(to, index), value, to.size);
    else
        put(to, index, how->user ? number_load(how->type, value) : value[how->arg]);
}

static number empty_result(gpuc_type type, gpuc_operator op)
{
    if (op == GPUC_MIN || op == GPUC_MAX)
        return op == GPUC_MIN ? number_highest(type) : number_lowest(type);
    return number_of_int(type, op == GPUC_PRODUCT ? 1 : op == GPUC_AND ? -1 : 0);
}

static folding folding_of(const gpuc_command *command, bool flagged)
{
    const gpuc_type to = command->views[GPUC_DESTINATION].type;
    const gpuc_type from = command->map ? command->map->result : command->views[GPUC_SOURCE].type;
    folding how = {command, user_operator_of(command->function), .flagged = flagged};
    how.arg = command->op == GPUC_ARGMIN || command->op == GPUC_ARGMAX;
    how.type = computed_as(how.arg ? from : to);
    how.has_initial = command->value.type != 0;
    how.value_words = how.arg ? 2 : (size_of(how.type) + sizeof(word) - 1) / sizeof(word);
    how.words = how.value_words + flagged;
    gpuc_scalar initial = command->value;
    if (how.has_initial && !is_struct(initial.type))
        number_store(to, initial.as.bytes, number_of_scalar(to, initial, (number){0}));
    if (how.has_initial)
        take(&how, how.initial, to, initial.as.bytes);
    else if (!how.user)
        how.initial[how.arg] = how.arg ? (number){UINT64_MAX} : empty_result(to, command->op);
    return how;
}

/* The source's items, with room for `spare` more. No item starts a segment yet. */
static word *items_of(const folding *how, uint64_t count, uint64_t spare)
{
    const gpuc_command *command = how->command;
    const elements from = mirror(command->views[GPUC_SOURCE]);
    const elements second = mirror(command->views[GPUC_SECOND]);
    const user_map *map = user_map_of(command->map);
    map_call call = {.total = count};
    if (map && map->parameter)
        call.parameter = number_of_scalar(map->parameter, command->parameter, (number){0});
    word *x = need_memory((count + spare) * how->words * sizeof *x);
    memset(x, 0, count * how->words * sizeof *x);
    for (uint64_t i = 0; i < count; i++) {
        word *value = x + i * how->words + how->flagged, mapped[MAX_WORDS];
        if (map) {
            call.index = i;
            call.x = get(from, i);
            call.y = second.type ? get(second, i) : call.x;
            map->twin(mapped, &call);
        }
        take(how, value, map ? command->map->result : from.type,
             map ? (void *)mapped : at(from, i));
        if (how->arg)
            value[1].bits = i;
    }
    return x;
}

static void give_reduced(const folding *how, uint64_t index, word *x, uint64_t first, uint64_t end)
{
    word *start = x + first * how->words;
    if (first < end) {
        reduce(how, start, end - first);
        put_after_initial(how, start);
    }
    give(how, mirror(how->command->views[GPUC_DESTINATION]), index,
         first < end ? start : how->initial);
}

static void reduce_runs(const folding *how, word *x, uint64_t count)
{
    const gpuc_view *views = how->command->views;
    const elements keys = copy_of(mirror(views[GPUC_THIRD]));
    const elements keys_out = mirror(views[GPUC_SECOND_DESTINATION]);
    uint64_t runs = 0;
    for (uint64_t first = 0, end = 1; first < count; end++) {
        if (end < count && equal_at(keys, end - 1, end))
            continue;
        if (keys_out.type)
            move(keys_out, runs, keys, first);
        give_reduced(how, runs++, x, first, end);
        first = end;
    }
    put(mirror(views[GPUC_COUNT]), 0, (number){runs});
    free(keys.first);
}

static bool faults(const gpuc_command *command, elements offsets, uint64_t count)
{
    if (offsets_are_valid(offsets, count))
        return false;
    expect_fault();
    expect_anything_in(command->views[GPUC_DESTINATION]);
    return true;
}

void reduce_reference(const gpuc_command *command)
{
    const folding how = folding_of(command, false);
    const elements offsets = counted_mirror(command->views[GPUC_TABLE]);
    const uint64_t count = walk_count(command, command->views[GPUC_SOURCE]);
    if (faults(command, offsets, count))
        return;
    word *x = items_of(&how, count, 0);
    if (command->kind == GPUC_CMD_REDUCE)
        give_reduced(&how, 0, x, 0, count);
    if (command->kind == GPUC_CMD_REDUCE_BY_KEY)
        reduce_runs(&how, x, count);
    for (uint64_t i = 0; i + 1 < offsets.count; i++)
        give_reduced(&how, i, x, get(offsets, i).bits, get(offsets, i + 1).bits);
    free(x);
}

static bool *segment_starts(const gpuc_command *command, elements offsets, uint64_t count)
{
    const elements keys = mirror(command->views[GPUC_THIRD]);
    bool *starts = need_memory(count + 1);
    for (uint64_t i = 0; i < count; i++)
        starts[i] = !i || (keys.type && !equal_at(keys, i - 1, i));
    for (uint64_t i = 0; i < offsets.count; i++)
        starts[get(offsets, i).bits] = true;
    return starts;
}

void scan_reference(const gpuc_command *command)
{
    const folding how = folding_of(command, command->kind != GPUC_CMD_SCAN);
    const elements to = mirror(command->views[GPUC_DESTINATION]);
    const elements offsets = counted_mirror(command->views[GPUC_TABLE]);
    const uint64_t count = walk_count(command, command->views[GPUC_SOURCE]);
    if (faults(command, offsets, count))
        return;
    bool *starts = segment_starts(command, offsets, count);
    word *x = items_of(&how, count, count);
    for (uint64_t i = 0; how.flagged && i < count; i++) {
        x[i * how.words].bits = starts[i];
        if (starts[i])
            put_after_initial(&how, x + i * how.words + 1);
    }
    scan(&how, x, count);
    for (uint64_t i = 0; i < count; i++)
        give(&how, to, i,
             command->exclusive && starts[i]
                 ? how.initial
                 : x + (i - command->exclusive) * how.words + how.flagged);
    free(x);
    free(starts);
}
