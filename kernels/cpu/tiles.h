/* ---- What the CPU's kernels are made of ----
 *
 * A kernel cuts its task into tiles, which threads take in turn and which fit the second-level
 * cache, and a tile into strips, which fit the first. What is strided, or of a narrower type,
 * passes through a buffer, so the loops only ever see dense elements. */
#pragma once

#include "../../src/base/pool.h"
#include "../../src/base/spares.h"
#include "loops.h"

enum {
    GPUC__TILE_BYTES = 128 << 10,
    GPUC__STRIP_BYTES = 8 << 10,
    GPUC__DISTANT_BYTES = 4 << 20, /* the least that is worth prefetching from */
    /* A strip of streamed results is short, so that computing the next overlaps with its stores. */
    GPUC__STREAMED_BYTES = 1 << 10
};

/* For a small function with many callers, whose copies would only take time to compile. */
#define GPUC__ONCE __attribute__((noinline))

/* A thread's own memory. Each part starts on a cache line. */
typedef struct gpuc__workspace {
    char input[GPUC__TILE_BYTES];
    char work[GPUC__TILE_BYTES + GPUC__STRIP_BYTES];
    char strips[3][GPUC__STRIP_BYTES + 128];
} gpuc__workspace;

typedef struct gpuc__cpu {
    const gpuc_host *host;
    const gpuc__loops *loops;
    int width;
    bool non_temporal; /* else streamed results go through the cache, to prefetched lines */
    uint64_t inline_bytes, stream_bytes;
    gpuc__pool pool;
    gpuc__spares spares;
} gpuc__cpu;

/* Whether reading so many bytes, and writing as many, is better done past the cache. */
GPUC__TINY bool gpuc__moves_past_cache(const gpuc__cpu *cpu, uint64_t bytes)
{
    return 2 * bytes >= cpu->stream_bytes;
}

/* For results that are streamed in order. */
GPUC__TINY gpuc__line_writer *gpuc__result_writer(const gpuc__cpu *cpu)
{
    return cpu->non_temporal ? cpu->loops->stream : cpu->loops->write_ahead;
}

/* A thread's share of the tiles. */
enum { GPUC__MOST_LANES = 128 };
typedef struct __attribute__((aligned(64))) gpuc__tile_lane {
    uint64_t next, end;
} gpuc__tile_lane;

/* One task being run. */
typedef struct gpuc__run gpuc__run;
typedef void gpuc__tile_work(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                             size_t count);
typedef void gpuc__generator(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                             uint64_t first, size_t count);
struct gpuc__run {
    gpuc__team team;
    gpuc__cpu *cpu;
    const gpuc__loops *loops;
    const gpuc_task *task;
    const gpuc_operand *destination, *source;
    uint64_t count;       /* with the limit applied */
    uint64_t table_count; /* likewise; of a scatter, its destination's */
    uint32_t *error_word;
    size_t tile;    /* in elements; a power of two for numbers */
    bool streaming; /* the destination is written past the cache */
    void *scratch;
    gpuc__workspace *workspace; /* of the thread that leads */
    gpuc__tile_lane *lanes;
    uint32_t lane_count;
    gpuc__tile_work *each;
    const void *job; /* what the kernel has worked out for its tiles */
    /* For gpuc__generate_all. */
    gpuc__generator *generator;
    gpuc_type generated;
    size_t strip;
    size_t distant_inputs; /* how many inputs, if they are too large for the cache; else 0 */
};

/* The size of the task's largest elements, which sets how many make a tile. */
GPUC__SHARED size_t gpuc__widest(const gpuc_task *task);

/* The size of an element of the destination, the source and the second, together. */
GPUC__SHARED size_t gpuc__walked_bytes(const gpuc_task *task);

typedef void gpuc__team_work(gpuc__team *team, void *workspace);

static inline uint64_t gpuc__tiles_in(const gpuc__run *run)
{
    return run->count > run->tile ? gpuc__divide_up(run->count, run->tile) : run->count != 0;
}

/* Calls `each` for every tile, in any order. */
GPUC__SHARED void gpuc__for_tiles(gpuc__run *run, gpuc__tile_work *each);
/* Has threads call `work`, which takes tiles from the team itself; the team is the run. */
GPUC__SHARED void gpuc__share_tiles(gpuc__run *run, gpuc__team_work *work);

/* The same where no tile waits for another, and `work` takes them with gpuc__next_tile. A thread
 * starts in its own lane, which is the same in each command of that size, so its data is often
 * still in its cache. Then it helps in the others. `turn` starts zeroed. */
typedef struct gpuc__turn {
    uint64_t tile, end;
    uint32_t emptied; /* lanes */
} gpuc__turn;
GPUC__SHARED void gpuc__share_lanes(gpuc__run *run, uint64_t tiles, gpuc__team_work *work);
GPUC__SHARED bool gpuc__next_tile(gpuc__team *team, gpuc__turn *turn);

static inline size_t gpuc__tile_count(const gpuc__run *run, uint64_t tile)
{
    return gpuc__min(run->tile, run->count - tile * run->tile);
}

static inline size_t gpuc__byte_step(const gpuc_operand *operand)
{
    return operand->stride * GPUC_TYPE_SIZE(operand->type);
}

static inline char *gpuc__element(const gpuc_operand *operand, uint64_t index)
{
    return (char *)operand->start.memory + operand->start.offset + index * gpuc__byte_step(operand);
}

/* A memcpy with no call, for a size that may not be constant. Its last piece may overlap. */
static inline __attribute__((always_inline)) void gpuc__copy_element(char *out, const char *in,
                                                                     size_t size)
{
    if (size >= 16) {
        for (size_t at = 0; at + 16 < size; at += 16)
            memcpy(out + at, in + at, 16);
        memcpy(out + size - 16, in + size - 16, 16);
    } else if (size >= 8) {
        memcpy(out, in, 8);
        if (size > 8)
            memcpy(out + size - 8, in + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, in, 4);
        if (size > 4)
            memcpy(out + size - 4, in + size - 4, 4);
    } else {
        if (size > 1)
            memcpy(out, in, 2);
        if (size != 2)
            out[size - 1] = in[size - 1];
    }
}

/* Copies `count` pieces of `size` bytes, which lie a step of bytes apart on either side. */
GPUC__SHARED void gpuc__move(char *out, size_t out_step, const char *in, size_t in_step,
                             size_t size, size_t count);

/* What an element is computed as: f32 for a half float, and 32 bits for a narrower integer. */
static inline gpuc_type gpuc__computed_as(gpuc_type type)
{
    if (GPUC_TYPE_SIZE(type) >= 4 || !gpuc__is_number(type))
        return type;
    return gpuc__is_float(type) ? (gpuc_type)GPUC_F32 : 4 << 8 | GPUC_TYPE_FAMILY(type);
}

/* What a user's function takes or returns an element as. */
static inline gpuc_type gpuc__passed_as(gpuc_type type)
{
    return gpuc__is_half(type) ? (gpuc_type)GPUC_F32 : type;
}

/* Whether one type becomes the other with no work: they are of one size, and both are integers or
 * one is a struct. */
static inline bool gpuc__same_bits(gpuc_type a, gpuc_type b)
{
    return a == b || (GPUC_TYPE_SIZE(a) == GPUC_TYPE_SIZE(b) &&
                      (!gpuc__is_number(a) || !gpuc__is_number(b) ||
                       (gpuc__is_integer(a) && gpuc__is_integer(b))));
}

/* As gpuc_cmd_convert does, from numbers that lie `in_step` bytes apart into dense ones. Only
 * integers may `saturate`. `out` may be `in` if the types have one size. */
GPUC__SHARED void gpuc__convert(const gpuc__run *run, char *out, gpuc_type to, const char *in,
                                size_t in_step, gpuc_type from, size_t count, bool saturate);

/* The same for the bits of one number. */
static inline uint64_t gpuc__converted(const gpuc__run *run, gpuc_type to, uint64_t bits,
                                       gpuc_type from)
{
    uint64_t result = 0;
    gpuc__convert(run, (char *)&result, to, (const char *)&bits, GPUC_TYPE_SIZE(from), from, 1,
                  false);
    return result;
}

/* The elements, dense and converted to `type`: where they are if they are so already, else in
 * `buffer`. To have a float's bits, ask for its own type. */
GPUC__SHARED const char *gpuc__fetch(const gpuc__run *run, const gpuc_operand *operand,
                                     uint64_t first, size_t count, gpuc_type type, char *buffer);

/* Where a dense operand's whole tile is, to prefetch it; else NULL. */
GPUC__SHARED const char *gpuc__ahead(const gpuc__run *run, const gpuc_operand *operand,
                                     uint64_t tile);

/* gcc drops the calls of a function that does nothing but prefetch. */
static inline void gpuc__prefetch_line(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Also takes the line from other cores, which compilers would only do for some targets. */
static inline void gpuc__prefetch_to_own(const void *address)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Prefetches the source and the second, each if it is dense and has all of those elements. */
GPUC__SHARED void gpuc__prefetch_inputs(const gpuc__run *run, uint64_t first, size_t count);

/* Writes dense elements into the destination, and may prefetch as much from `ahead`. */
GPUC__SHARED void gpuc__emit(const gpuc__run *run, const gpuc_operand *destination, uint64_t first,
                             const char *in, size_t count, const char *ahead);

/* The loop `repeat`, for elements of any size. */
GPUC__SHARED void gpuc__repeat(const gpuc__run *run, char *out, const char *values, size_t size,
                               size_t lead, size_t batch, size_t count);
/* Repeats the first `have` bytes until there are `bytes`. */
GPUC__SHARED void gpuc__replicate(char *out, size_t have, size_t bytes);
/* Copies in parallel, as a step of the run's leader. */
GPUC__SHARED void gpuc__copy_operand(const gpuc__run *run, const gpuc_operand *destination,
                                     const gpuc_operand *source, uint64_t count);

/* Reports an index or an offset that is out of range. Of several, the highest kind stays. */
GPUC__SHARED void gpuc__fault(const gpuc__run *run);

static inline gpuc_loop *gpuc__loop_of(const gpuc__cpu *cpu, const gpuc_function *function)
{
    return function->loops[function->loops[cpu->width] ? cpu->width : GPUC_PORTABLE];
}

/* Calls a map on `count` elements, the first of which has the index `first`. */
GPUC__SHARED void gpuc__call_map(const gpuc__run *run, const gpuc_function *map, char *out,
                                 const char *a, const char *b, uint64_t first, size_t count);
