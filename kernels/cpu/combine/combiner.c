#include "combiner.h"

GPUC__STATIC_ASSERT(sizeof(gpuc__combiner_desk) <= GPUC__TILE_BYTES, "a desk must fit a workspace");

static bool gpuc__finds_positions(const gpuc_task *task)
{
    return task->op == GPUC_ARGMIN || task->op == GPUC_ARGMAX;
}

static gpuc_type gpuc__combined_type(const gpuc_task *task)
{
    if (task->function)
        return task->function->result;
    return gpuc__computed_as(!gpuc__finds_positions(task) ? task->operands[GPUC_DESTINATION].type
                             : task->map                  ? task->map->result
                                                          : task->operands[GPUC_SOURCE].type);
}

GPUC__SHARED size_t gpuc__combined_tile(const gpuc_task *task)
{
    return gpuc__binary_tile(GPUC_TYPE_SIZE(gpuc__combined_type(task)));
}

GPUC__SHARED size_t gpuc__total_size(const gpuc_task *task)
{
    return gpuc__finds_positions(task) ? sizeof(gpuc__extremum)
                                       : GPUC_TYPE_SIZE(gpuc__combined_type(task));
}

static void gpuc__choose_method(gpuc__combiner *combiner, gpuc_operator op)
{
    const gpuc_type type = combiner->type;
    const bool real = gpuc__is_float(type), extreme = op == GPUC_MIN || op == GPUC_MAX;
    combiner->method = (gpuc__method)(op == GPUC_SUM       ? GPUC__ADD + real
                                      : extreme            ? GPUC__LEAST + real
                                      : op == GPUC_PRODUCT ? GPUC__MULTIPLY + real
                                      : op == GPUC_XOR     ? GPUC__EITHER
                                                           : GPUC__BOTH);
    combiner->sweeps = &combiner->run->loops->sweeps[combiner->method][combiner->size == 8];
    combiner->ordered = !combiner->sweeps->fold;
    combiner->rule.flip =
        (op == GPUC_MAX || op == GPUC_OR ? UINT64_MAX : 0) ^
        (extreme && GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED ? gpuc__sign_bit(type) : 0);
    combiner->rule.identity =
        real && op == GPUC_SUM ? gpuc__sign_bit(type) : gpuc__empty_result(op, type);
}

GPUC__SHARED void gpuc__combiner_start(gpuc__combiner *combiner, const gpuc__run *run,
                                       gpuc__workspace *workspace)
{
    const gpuc_task *task = run->task;
    const gpuc_type type = gpuc__combined_type(task), stored = run->destination->type;
    combiner->run = run;
    combiner->workspace = workspace;
    combiner->desk = (gpuc__combiner_desk *)(void *)workspace->work;
    combiner->function = task->function;
    combiner->type = combiner->result_type = type;
    combiner->size = combiner->total_size = GPUC_TYPE_SIZE(type);
    combiner->sized =
        combiner->size == 4 || combiner->size == 8 ? &run->loops->sized[combiner->size == 8] : NULL;
    combiner->strip = run->tile / GPUC__TILE_STRIPS;
    combiner->positions = gpuc__finds_positions(task);
    combiner->has_initial = task->uses & GPUC_USES_VALUE;
    combiner->direct =
        !task->map && run->source->stride == 1 && gpuc__same_bits(run->source->type, type);
    combiner->empty.restarts = false;
    memcpy(combiner->empty.bytes, task->value, sizeof task->value);

    if (task->function) {
        combiner->sweeps = NULL;
        combiner->method = GPUC__METHODS;
        combiner->ordered = true;
    } else {
        gpuc__choose_method(combiner, task->op == GPUC_ARGMIN   ? GPUC_MIN
                                      : task->op == GPUC_ARGMAX ? GPUC_MAX
                                                                : task->op);
    }
    if (combiner->positions) {
        const gpuc__extremum none = {INT64_MAX, UINT64_MAX};
        combiner->result_type = GPUC_U64;
        combiner->total_size = sizeof none;
        memcpy(combiner->empty.bytes, &none, sizeof none);
    } else if (stored != type) {
        gpuc__convert(run, combiner->empty.bytes, type, (const char *)task->value,
                      GPUC_TYPE_SIZE(stored), stored, 1, false);
    } else if (combiner->has_initial) {
        gpuc__number initial = {task->value[0]};
        gpuc__canonicalize(&initial, type);
        memcpy(combiner->empty.bytes, &initial, sizeof initial);
    }
}

static size_t gpuc__widest_mapped(const gpuc_function *map)
{
    return GPUC_TYPE_SIZE(
        gpuc__max(gpuc__max(gpuc__taken_type(map, 0), gpuc__taken_type(map, 1)), map->result));
}

/* With `totals`, a piece is swept up one level as soon as it is mapped, and is not kept. */
static void gpuc__map_operands(const gpuc__combiner *combiner, uint64_t first, size_t count,
                               char *totals)
{
    const gpuc__run *run = combiner->run;
    const gpuc_function *map = run->task->map;
    gpuc__workspace *workspace = combiner->workspace;
    const gpuc_operand *second = &run->task->operands[GPUC_SECOND];
    const gpuc_type types[2] = {gpuc__taken_type(map, 0), gpuc__taken_type(map, 1)};
    const size_t widest = gpuc__widest_mapped(map);
    /* Short pieces keep the inputs loading while the mapped ones are combined. Where the two take
     * turns piece by piece, a prefetch only gets in the way, and so does a very short piece. */
    const bool distant = run->count * widest >= GPUC__DISTANT_BYTES;
    const size_t most = gpuc__binary_tile(widest) / GPUC__TILE_STRIPS /
                        (!distant ? 1
                         : totals ? 2
                                  : 8);
    const int shift = gpuc__lane_shift(combiner);
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        char *out = workspace->input + (totals ? 0 : at * combiner->size);
        char *mapped = map->result == combiner->type ? out : combiner->desk->spread;
        if (distant && !totals)
            gpuc__prefetch_inputs(run, first + at + 4 * most, most);
        gpuc__call_map(
            run, map, mapped,
            gpuc__fetch(run, run->source, first + at, piece, types[0], workspace->strips[1]),
            types[1] ? gpuc__fetch(run, second, first + at, piece, types[1], workspace->strips[2])
                     : NULL,
            first + at, piece);
        if (mapped != out)
            gpuc__convert(run, out, combiner->type, mapped, GPUC_TYPE_SIZE(map->result),
                          map->result, piece, false);
        if (totals)
            combiner->sweeps->totals(totals + (at >> shift) * combiner->size, out,
                                     piece >> 2 * shift);
    }
}

GPUC__SHARED const char *gpuc__operands(const gpuc__combiner *combiner, uint64_t first,
                                        size_t count)
{
    const gpuc__run *run = combiner->run;
    if (combiner->direct)
        return gpuc__element(run->source, first);
    if (!run->task->map)
        return gpuc__fetch(run, run->source, first, count, combiner->type,
                           combiner->workspace->input);
    gpuc__map_operands(combiner, first, count, NULL);
    return combiner->workspace->input;
}

GPUC__SHARED const char *gpuc__mapped_totals(const gpuc__combiner *combiner, uint64_t first)
{
    const gpuc_function *map = combiner->run->task->map;
    char *totals = combiner->workspace->input + GPUC__STRIP_BYTES;
    if (!map || !combiner->ordered || !combiner->sweeps ||
        gpuc__widest_mapped(map) != combiner->size)
        return NULL;
    gpuc__map_operands(combiner, first, combiner->run->tile, totals);
    return totals;
}

GPUC__SHARED void gpuc__put_results(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                    uint64_t first, const char *results, size_t count,
                                    const char *ahead)
{
    const gpuc_type type = combiner->result_type;
    if (!gpuc__same_bits(type, destination->type)) {
        gpuc__convert(combiner->run, combiner->workspace->strips[0], destination->type, results,
                      GPUC_TYPE_SIZE(type), type, count, false);
        results = combiner->workspace->strips[0];
    }
    gpuc__emit(combiner->run, destination, first, results, count,
               GPUC_TYPE_SIZE(destination->type) == combiner->size ? ahead : NULL);
}

GPUC__SHARED void gpuc__overwrite(char *out, const char *in, size_t step, size_t size,
                                  const uint64_t *bits, size_t count)
{
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64] & UINT64_MAX >> (64 - gpuc__min(count - base, 64));
        for (; word; word &= word - 1) {
            const size_t at = base + (size_t)__builtin_ctzll(word);
            if (size == 4)
                memcpy(out + at * 4, in + at * step, 4);
            else
                gpuc__copy_element(out + at * size, in + at * step, size);
        }
    }
}

GPUC__SHARED void gpuc__combine(const gpuc__combiner *combiner, char *out, const char *left,
                                const char *right, size_t count, const uint64_t *alone,
                                bool keeps_right)
{
    const size_t size = combiner->size;
    const char *kept = keeps_right ? right : left;
    if (combiner->sweeps) {
        /* These commute, to the bit. */
        combiner->sweeps->apply(out, keeps_right ? left : right, kept, count * size, alone,
                                combiner->rule);
        return;
    }
    gpuc__call_map(combiner->run, combiner->function, out, left, right, 0, count);
    if (alone)
        gpuc__overwrite(out, kept, size, size, alone, count);
}

GPUC__SHARED void gpuc__join(const gpuc__combiner *combiner, gpuc__total *out,
                             const gpuc__total *left, const gpuc__total *right)
{
    const bool restarts = left->restarts || right->restarts;
    if (right->restarts) {
        memmove(out->bytes, right->bytes, combiner->total_size);
    } else if (combiner->positions) {
        gpuc__extremum a, b;
        memcpy(&a, left->bytes, sizeof a);
        memcpy(&b, right->bytes, sizeof b);
        a = gpuc__better(a, b);
        memcpy(out->bytes, &a, sizeof a);
    } else {
        gpuc__combine(combiner, out->bytes, left->bytes, right->bytes, 1, NULL, true);
    }
    out->restarts = restarts;
}

GPUC__SHARED void gpuc__repeat_initial(const gpuc__combiner *combiner, size_t count)
{
    char *initials = combiner->desk->initials;
    memcpy(initials, combiner->empty.bytes, combiner->size);
    gpuc__replicate(initials, combiner->size, count * combiner->size);
}

/* Fills the 64 bytes of `line` with `bytes` of elements, and then the identity. */
static void gpuc__pad_line(const gpuc__combiner *combiner, uint64_t *line, const char *in,
                           size_t bytes)
{
    const uint64_t identity = combiner->rule.identity;
    for (int word = 0; word < 8; word++)
        line[word] = combiner->size == 4 ? identity << 32 | identity : identity;
    memcpy(line, in, bytes);
}

GPUC__SHARED uint64_t gpuc__fold(const gpuc__combiner *combiner, const char *in, size_t count)
{
    const size_t bytes = count * combiner->size, rest = bytes % 64;
    const uint64_t total = combiner->sweeps->fold(in, bytes - rest, combiner->rule);
    if (!rest)
        return total;
    uint64_t line[8];
    gpuc__pad_line(combiner, line, in + bytes - rest, rest);
    gpuc__set((char *)line + rest, combiner->size, total);
    return combiner->sweeps->fold((const char *)line, sizeof line, combiner->rule);
}

GPUC__SHARED uint64_t gpuc__running(const gpuc__combiner *combiner, char *out, const char *in,
                                    size_t count, uint64_t carry, bool exclusive, const char *ahead)
{
    const size_t rest = count * combiner->size % 64, whole = count * combiner->size - rest;
    carry = combiner->sweeps->running(out, in, whole, carry, exclusive, ahead, combiner->rule);
    if (!rest)
        return carry;
    uint64_t line[8];
    gpuc__pad_line(combiner, line, in + whole, rest);
    carry = combiner->sweeps->running((char *)line, (const char *)line, sizeof line, carry,
                                      exclusive, (const char *)line, combiner->rule);
    memcpy(out + whole, line, rest);
    return carry;
}
