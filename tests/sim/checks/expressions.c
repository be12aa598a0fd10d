/* What nvcc makes of ordinary C gives, on the simulator, what the host's compiler gives. */
#include "harness.h"

#include "expressions.h"

#include <inttypes.h>

enum { THREADS = 100, BLOCKS = 40, COUNT = THREADS * BLOCKS, LIBM_UNITS = 6 };

typedef struct {
    const char *name, *type;
    uint64_t (*evaluate)(uint64_t, uint64_t);
} expression;

#define LIST_EXPRESSION(name, type, text) {#name, #type, evaluate_##name},
static const expression exact[] = {EXACT_EXPRESSIONS(LIST_EXPRESSION)};
static const expression close[] = {CLOSE_EXPRESSIONS(LIST_EXPRESSION)};

/* The edges of every integer and float type. */
static const uint64_t edges[] = {0,
                                 1,
                                 2,
                                 0x7F,
                                 0x80,
                                 0xFF,
                                 0x7FFF,
                                 0x8000,
                                 0xFFFF,
                                 0x7FFFFF,
                                 0x800000,
                                 0x1000001,
                                 0x3F000000,
                                 0x3F800000,
                                 0x40200000,
                                 0x7F7FFFFF,
                                 0x7F800000,
                                 0x7FFFFFFF,
                                 0x80000000,
                                 0xBFC00000,
                                 0xFF800000,
                                 0xFFFFFFFF,
                                 0x100000000,
                                 0x20000000000001,
                                 0x3FE0000000000000,
                                 0x3FF0000010000000,
                                 0x4004000000000000,
                                 0x7FEFFFFFFFFFFFFF,
                                 0x7FF0000000000000,
                                 INT64_MAX,
                                 0x8000000000000000,
                                 0x8000008000000001,
                                 0xFFF0000000000000,
                                 UINT64_MAX};

static uint64_t pairs[COUNT][2];

static uint64_t random_word(bool is_moderate)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return is_moderate ? (state & 0x807FFFFF83FFFFFF) | 0x4000000040000000 : state;
}

static bool agrees(const char *type, uint64_t got, uint64_t expected, uint64_t units)
{
    if (!strcmp(type, "float") && (expected & 0x7FFFFFFF) > 0x7F800000)
        return (got & 0x7FFFFFFF) > 0x7F800000;
    if (!strcmp(type, "double") && (expected & INT64_MAX) > 0x7FF0000000000000)
        return (got & INT64_MAX) > 0x7FF0000000000000;
    return got - expected + units <= 2 * units;
}

static void check(CUmodule module, const expression *tested, CUdeviceptr inputs, uint64_t units)
{
    static uint64_t results[COUNT];
    CUdeviceptr outputs = on_card(NULL, sizeof results);
    MUST(launch_and_wait(kernel_named(module, tested->name), BLOCKS, THREADS,
                         (void *[]){&outputs, &inputs}));
    MUST(cuMemcpyDtoH(results, outputs, sizeof results));
    MUST(cuMemFree(outputs));
    size_t i = 0;
    while (i < COUNT &&
           agrees(tested->type, results[i], tested->evaluate(pairs[i][0], pairs[i][1]), units))
        i++;
    if (!tap_ok(i == COUNT, "%s", tested->name))
        tap_note("of %#" PRIx64 " and %#" PRIx64 ": got %#" PRIx64 ", expected %#" PRIx64,
                 pairs[i][0], pairs[i][1], results[i], tested->evaluate(pairs[i][0], pairs[i][1]));
}

int main(void)
{
    open_cards("h100");
    size_t count = COUNT_OF(edges);
    for (size_t i = 0; i < COUNT; i++) {
        pairs[i][0] = i < count * count ? edges[i / count] : random_word(i % 2);
        pairs[i][1] = i < count * count ? edges[i % count] : random_word(i % 2);
    }
    CUmodule module = load_built_module("expressions.ptx");
    CUdeviceptr inputs = on_card(pairs, sizeof pairs);
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        check(module, &exact[i], inputs, 0);
    for (size_t i = 0; i < COUNT_OF(close); i++)
        check(module, &close[i], inputs, LIBM_UNITS);
    return tap_done();
}
