/* ---- The vector loops ----
 *
 * A loop works on dense data, on one thread. Each is written once, in vector/, over the few
 * operations that portable.h, avx2.h and avx512.h supply; widths.c includes it once for each. */
#pragma once

#include "../../src/api/function_macros.h"
#include "../../src/base/number.h"

/* How two numbers combine. A max or an unsigned min is a signed min of flipped bits. */
typedef enum gpuc__method {
    GPUC__ADD,
    GPUC__ADD_FLOAT,
    GPUC__LEAST,
    GPUC__LEAST_FLOAT,
    GPUC__METHODS
} gpuc__method;

/* The loops of one method on one element size. A block is as many vectors as a vector has lanes.
 * Floats combine in the fixed order, and NaNs come out canonical. */
typedef struct gpuc__sweeps {
    /* The total of each vector of the blocks. */
    void (*totals)(char *out, const char *in, size_t blocks, uint64_t flip);
    /* The scan of the blocks, inclusive and exclusive, given the prefix before each vector and
     * after the last. `out` may be `in`. As much is prefetched from `ahead` as is read. */
    void (*scan[2])(char *out, const char *in, const char *prefixes, size_t blocks, uint64_t flip,
                    const char *ahead);
    /* One vector that has the same total as the blocks, if order does not matter. */
    void (*fold)(char *out, const char *in, size_t blocks, uint64_t flip);
    uint64_t (*combine)(uint64_t left, uint64_t right, uint64_t flip);
} gpuc__sweeps;

typedef struct gpuc__loops {
    size_t vector_bytes;

    /* Writes whole 64-byte lines past the cache, and prefetches as many from `ahead`, unless NULL.
     */
    void (*stream)(char *out, const char *in, size_t lines, const char *ahead);
    /* `count` elements: the first of `values` `lead` times, and each later one `batch` times. */
    void (*repeat)(char *out, const char *values, size_t size, size_t lead, size_t batch,
                   size_t count);
    /* The task's start + step * k, for `count` keys k from `first`. */
    void (*ramp)(char *out, const gpuc_task *task, uint64_t first, size_t count);
    void (*widen)(char *out, size_t size, const char *in, gpuc_type type, size_t count);

    gpuc__sweeps sweeps[GPUC__METHODS][2]; /* by method, then for 4 and 8 bytes */
    uint64_t (*sum_bytes)(const char *in, size_t count);

    /* A bit for each of `words` * 64 elements: set when it is != its counterpart in `others`, which
     * moves on by `others_step` bytes a word. */
    void (*differ)(uint64_t *bits, const char *in, const char *others, size_t others_step,
                   gpuc_type type, size_t words);
    /* Packs the elements whose bits are set; with no `in`, their indices, counted from `first`.
     * Returns the end, and may write a vector beyond it. */
    char *(*keep)(char *out, const char *in, uint64_t first, const uint64_t *bits, size_t size,
                  size_t count);
} gpuc__loops;

/* The loops of GPUC_PORTABLE, GPUC_AVX2 or GPUC_AVX512; NULL if this processor cannot run them. */
GPUC__SHARED const gpuc__loops *gpuc__loops_for(int width);

/* Orders what `stream` wrote before this thread's later stores. */
GPUC__SHARED void gpuc__stream_fence(void);
