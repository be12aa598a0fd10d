/* ---- The vector loops ----
 *
 * A loop works on dense data, on one thread. Each is written once, in vector/, over the few
 * operations that portable.h (with neon.h), avx2.h and avx512.h supply; widths.c includes it once
 * for each. */
#pragma once

#include "../../src/api/function_macros.h"
#include "../../src/base/number.h"

/* How two numbers combine. A max or an unsigned min is a signed min of flipped bits, and an or is
 * an and of them. */
typedef enum gpuc__method {
    GPUC__ADD,
    GPUC__ADD_FLOAT,
    GPUC__LEAST,
    GPUC__LEAST_FLOAT,
    GPUC__MULTIPLY,
    GPUC__MULTIPLY_FLOAT,
    GPUC__BOTH,   /* and */
    GPUC__EITHER, /* xor */
    GPUC__METHODS
} gpuc__method;

typedef struct gpuc__rule {
    uint64_t flip, identity;
} gpuc__rule;

/* The loops of one method on one element size. They work on whole vectors, so `bytes` is rounded
 * up, and their NaNs are canonical. A method whose order matters has `totals`; any other has `fold`
 * and `running`. */
typedef struct gpuc__sweeps {
    /* Combines element by element. Where a bit of `alone`, if any, is set, it takes the right. */
    void (*apply)(char *out, const char *left, const char *right, size_t bytes,
                  const uint64_t *alone, gpuc__rule rule);
    /* The total of each vector of the blocks, which are as many vectors as a vector has lanes. */
    void (*totals)(char *out, const char *in, size_t blocks);
    uint64_t (*fold)(const char *in, size_t bytes, gpuc__rule rule);
    /* A scan that goes on from `carry`, and returns the next. `out` may be `in`. As much is
     * prefetched from `ahead` as is read. */
    uint64_t (*running)(char *out, const char *in, size_t bytes, uint64_t carry, bool exclusive,
                        const char *ahead, gpuc__rule rule);
} gpuc__sweeps;

enum {
    GPUC__CHUNK = 16, /* the most elements of a segment that are summed in one step */
    /* A processor fetches only so far ahead in each stream, so loops that may read several do. */
    GPUC__READ_STREAMS = 4,
    GPUC__READ_AHEAD = 4096 /* bytes: the least that is worth prefetching ahead */
};

/* A sheet is a strip transposed: each group of 16 elements is a column. */
enum { GPUC__SHEET_ROWS = 16, GPUC__ROW_BYTES = 512 };

/* The row of a place in a group, or the reverse: its four bits backwards. */
GPUC__TINY size_t gpuc__row_of(size_t place)
{
    return UINT64_C(0xf7b3d591e6a2c480) >> 4 * place & 15;
}

/* The other loops that combine, for one element size. Floats are added in the fixed order. */
typedef struct gpuc__sized_loops {
    /* Parts the even elements from the odd ones, and joins them again. `bytes` is of each half, and
     * is rounded up to whole vectors. */
    void (*unzip)(char *even, char *odd, const char *in, size_t bytes);
    void (*zip)(char *out, const char *even, const char *odd, size_t bytes);
    /* An inclusive sum of integers, like `running`, that starts again at each bit of `heads`. */
    void (*restarting)(char *out, const char *in, size_t bytes, uint64_t carry,
                       const uint64_t *heads);
    /* The float scan of the blocks, inclusive and exclusive, given the prefix before each vector
     * and after the last. `out` and `ahead` are as in `running`. */
    void (*scan[2])(char *out, const char *in, const char *prefixes, size_t blocks,
                    const char *ahead);
    /* From a strip to a sheet, and back. Half a strip is prefetched from `ahead`. */
    void (*to_sheet)(char *out, const char *in, const char *ahead);
    void (*from_sheet)(char *out, const char *in);
    /* Adds rows of floats. `heads` is a row with each group's bits. The right stands alone where
     * one is set in `window`, moved up to the row's place. */
    void (*add_rows)(char *out, const char *left, const char *right, size_t rows, const char *heads,
                     uint32_t window);
    /* For each chunk of floats from one of `bounds` to the next, a vector that has its sum. It
     * reads GPUC__CHUNK elements of each, and none is longer. */
    void (*chunks)(char *out, const char *in, const uint16_t *bounds, size_t count);
} gpuc__sized_loops;

typedef void gpuc__line_writer(char *out, const char *in, size_t lines, const char *ahead);

typedef struct gpuc__loops {
    size_t vector_bytes;

    /* Writes whole 64-byte lines past the cache, and prefetches as many from `ahead`, if any. */
    gpuc__line_writer *stream;
    /* The same by ordinary stores, to lines that it has prefetched. */
    gpuc__line_writer *write_ahead;
    /* `count` elements: the first of `values` `lead` times, and each later one `batch` times. */
    void (*repeat)(char *out, const char *values, size_t size, size_t lead, size_t batch,
                   size_t count);
    /* The task's start + step * k, for `count` keys k from `first`. */
    void (*ramp)(char *out, const gpuc_task *task, uint64_t first, size_t count);

    gpuc__sweeps sweeps[GPUC__METHODS][2]; /* by method, then for 4 and 8 bytes */
    gpuc__sized_loops sized[2];
    uint64_t (*sum_bytes)(const char *in, size_t count);

    /* A bit for each of `words` * 64 elements: set when it is != its counterpart in `others`, which
     * moves on by `others_step` bytes a word. */
    void (*differ)(uint64_t *bits, const char *in, const char *others, size_t others_step,
                   gpuc_type type, size_t words);
    size_t (*count_bits)(const uint64_t *bits, size_t words);
    /* Packs the elements whose bits are set; with no `in`, their indices, counted from `first`.
     * Returns the end, and may write a vector beyond it. */
    char *(*keep)(char *out, const char *in, uint64_t first, const uint64_t *bits, size_t size,
                  size_t count);
} gpuc__loops;

/* Whether the vector loops take elements of this size. */
static inline bool gpuc__fills_lanes(size_t size)
{
    return size <= 8 && !(size & (size - 1));
}

/* An address to prefetch, which may lie past the end of anything. */
GPUC__TINY const char *gpuc__bytes_on(const char *place, size_t bytes)
{
    return (const char *)((uintptr_t)place + bytes);
}

/* The loops of GPUC_PORTABLE, GPUC_AVX2 or GPUC_AVX512; NULL if this processor cannot run them. */
GPUC__SHARED const gpuc__loops *gpuc__loops_for(int width);

/* Orders what `stream` wrote before this thread's later stores. */
GPUC__SHARED void gpuc__stream_fence(void);
