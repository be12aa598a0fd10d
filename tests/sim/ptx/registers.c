/* Packs PTX's thousands of registers into the few rows that are live at once, so that the warps of
 * a block stay in the host's cache. It is a linear scan over live ranges. Lanes that have diverged
 * can share a row too, because every write is masked by lane; but only a row of one kind, since
 * each kind keeps a lane's value in another place. */
#include "parser.h"

enum { MOST_OPERANDS = 1 + MOST_SOURCES + MOST_RESULTS };

typedef struct {
    uint32_t first, last; /* instructions; `first` is UINT32_MAX while unused */
    uint32_t at;
    row_kind kind;
} lifetime;

typedef struct {
    kernel *kernel;
    lifetime *lives;
    size_t words;      /* in a set of registers */
    uint32_t *set_of;  /* for each branch target, which set is its own, counted from 1 */
    uint64_t *live_in; /* those sets */
} analysis;

static unsigned list_registers(instruction *in, operand *found[MOST_OPERANDS])
{
    unsigned count = 0;
    if (is_register(in->guard))
        found[count++] = &in->guard;
    for (unsigned i = 0; i < in->source_count; i++)
        if (is_register(in->sources[i]))
            found[count++] = &in->sources[i];
    for (unsigned i = 0; i < in->result_count; i++)
        found[count++] = &in->results[i];
    return count;
}

static void extend(lifetime *life, uint32_t position)
{
    life->first = (uint32_t)smaller(life->first, position);
    life->last = (uint32_t)larger(life->last, position);
}

static uint64_t *live_at(const analysis *a, uint32_t target)
{
    return a->live_in + (a->set_of[target] - 1) * a->words;
}

/* Turns the registers live after an instruction into those live before it. */
static void step_back(const analysis *a, instruction *in, uint64_t *live)
{
    if ((in->opcode == OP_BRA || in->opcode == OP_EXIT) && !in->guard.row)
        memset(live, 0, a->words * sizeof *live);
    for (size_t word = 0; in->opcode == OP_BRA && word < a->words; word++)
        live[word] |= live_at(a, in->target)[word];
    for (unsigned i = 0; i < in->result_count && !in->guard.row; i++)
        live[in->results[i].at / 64] &= ~(1ull << in->results[i].at % 64);
    operand *named[MOST_OPERANDS];
    unsigned read = list_registers(in, named) - in->result_count;
    for (unsigned i = 0; i < read; i++)
        live[named[i]->at / 64] |= 1ull << named[i]->at % 64;
}

static void find_live_sets(const analysis *a)
{
    size_t bytes = a->words * sizeof(uint64_t);
    uint64_t *live = allocate(bytes);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t pc = (uint32_t)a->kernel->code.count; pc--;) {
            step_back(a, &a->kernel->code.items[pc], live);
            if (a->set_of[pc] && memcmp(live_at(a, pc), live, bytes) != 0) {
                memcpy(live_at(a, pc), live, bytes);
                changed = true;
            }
        }
    }
    free(live);
}

/* A register lives from its first mention to its last, and across each branch that it is live on.
 */
static void find_lifetimes(const analysis *a)
{
    for (uint32_t pc = 0; pc < a->kernel->code.count; pc++) {
        instruction *in = &a->kernel->code.items[pc];
        operand *named[MOST_OPERANDS];
        for (unsigned i = list_registers(in, named); i--;) {
            extend(&a->lives[named[i]->at], pc);
            a->lives[named[i]->at].kind = named[i]->row;
        }
        for (size_t word = 0; in->opcode == OP_BRA && word < a->words; word++) {
            for (uint64_t bits = live_at(a, in->target)[word]; bits; bits &= bits - 1) {
                lifetime *life = &a->lives[word * 64 + (size_t)__builtin_ctzll(bits)];
                extend(life, pc);
                extend(life, in->target);
            }
        }
    }
}

static int by_start(const void *a, const void *b)
{
    uint32_t first = (*(lifetime *const *)a)->first, second = (*(lifetime *const *)b)->first;
    return (first > second) - (first < second);
}

/* No result shares a row with a source of its own instruction that is another register. */
static void place(const analysis *a, uint32_t register_count)
{
    lifetime **order = allocate(register_count * sizeof *order);
    for (uint32_t i = 0; i < register_count; i++)
        order[i] = &a->lives[i];
    qsort(order, register_count, sizeof *order, by_start);
    LIST(lifetime) rows = {0}; /* each with its latest tenant */
    for (uint32_t i = 0; i < register_count && order[i]->first != UINT32_MAX; i++) {
        lifetime *life = order[i];
        size_t row = 0;
        while (row < rows.count &&
               (rows.items[row].last >= life->first || rows.items[row].kind != life->kind))
            row++;
        if (row == rows.count) {
            PUSH(rows, (lifetime){.at = a->kernel->register_bytes});
            a->kernel->register_bytes += life->kind == ROW_WIDE ? 2 * ROW_BYTES : ROW_BYTES;
        }
        life->at = rows.items[row].at;
        rows.items[row] = *life;
    }
    free(rows.items);
    free(order);
}

void assign_registers(kernel *decoded, uint32_t register_count)
{
    analysis a = {.kernel = decoded,
                  .lives = allocate(register_count * sizeof(lifetime)),
                  .words = register_count / 64 + 1,
                  .set_of = allocate(decoded->code.count * sizeof(uint32_t))};
    uint32_t sets = 0;
    for (size_t pc = 0; pc < decoded->code.count; pc++)
        if (decoded->code.items[pc].opcode == OP_BRA && !a.set_of[decoded->code.items[pc].target])
            a.set_of[decoded->code.items[pc].target] = ++sets;
    a.live_in = allocate(sets * a.words * sizeof(uint64_t));
    for (uint32_t i = 0; i < register_count; i++)
        a.lives[i].first = UINT32_MAX;

    find_live_sets(&a);
    find_lifetimes(&a);
    place(&a, register_count);
    for (size_t pc = 0; pc < decoded->code.count; pc++) {
        operand *named[MOST_OPERANDS];
        for (unsigned i = list_registers(&decoded->code.items[pc], named); i--;)
            named[i]->at = a.lives[named[i]->at].at;
    }
    free(a.live_in);
    free(a.set_of);
    free(a.lives);
}
