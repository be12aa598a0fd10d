/* The state of a running launch, and what the parts of the interpreter share. */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "grid.h"

#include <setjmp.h>

#define ALL_LANES UINT32_MAX
#define EACH_LANE(lane) for (unsigned lane = 0; lane < LANES; lane++)
#define EACH_LANE_OF(lane, lanes)              \
    for (uint32_t rest_##lane = (lanes), lane; \
         rest_##lane && (lane = lowest_lane(rest_##lane), 1); rest_##lane &= rest_##lane - 1)

enum { MOST_WARPS = 32 };

typedef enum {
    PATH_READY,
    PATH_POLLING, /* lets the warp's other lanes go first, since it may be waiting for them */
    PATH_MEETING, /* at a warp-wide instruction that some of its lanes have yet to reach */
    PATH_AT_BARRIER
} path_state;

/* Lanes that are at the same instruction. */
typedef struct {
    uint32_t pc, lanes;
    path_state state;
} path;

enum { BLOCK_SCOPE, DEVICE_SCOPE, SCOPES };

/* What one thread is ordered after. All but `warp_synced` are nodes of the graph in order.c. */
typedef struct {
    uint32_t known;
    uint32_t observed[SCOPES]; /* becomes known at the next fence */
    uint32_t fenced[SCOPES];   /* what the last fence lets later stores publish */
    uint32_t total_order;      /* the sequentially consistent fences before its own last one */
    uint32_t warp_synced;      /* the first segment after its last __syncwarp */
} thread_order;

typedef struct warp {
    uint8_t *banks[2];
    struct block *block;
    struct launch *launch;
    uint32_t index, alive, carry, segment, loops;
    uint64_t instructions;
    bool yields, is_polling; /* set by a step, to end the turn */
    bool holds_undefined;    /* until then `undefined` is all zero, and nothing tracks it */
    uint32_t *undefined;     /* for each row, the lanes whose value came from unwritten memory */
    const instruction *undefined_from;
    struct {
        uint64_t address, progress;
        uint32_t fruitless; /* polls since the launch last made progress */
        uint32_t others;    /* strong loads since it last came back */
        const instruction *at;
    } poll;
    region frame;
    unsigned path_count;
    path paths[LANES];
    thread_order threads[LANES];
} warp;

/* Entries of the regions' page tables that are in use. */
typedef LIST(struct page **) page_list;

typedef struct block {
    uint32_t serial; /* in order of starting */
    unsigned index[3], slot;
    uint32_t runnable, alive; /* warps */
    uint32_t synced;          /* the first segment after its last barrier */
    bool has_learned;         /* a thread has acquired something since then */
    uint64_t turns, asleep_until;
    struct {
        const instruction *at;
        unsigned arrived, votes;
    } barrier;
    warp *warps;
    uint8_t *storage;
    region *shared;
    page_list pages;
} block;

typedef struct launch {
    launch_request request;
    const instruction *code;
    unsigned threads, warp_count;
    sim_counters counters;
    uint64_t progress; /* the instruction count when threads last published something or ended */
    region parameters;
    block *blocks;
    page_list pages;
    struct ordering *ordering;
    jmp_buf failed;
    fault_kind fault;
} launch;

static inline uint32_t lowest_lane(uint32_t lanes)
{
    return (uint32_t)__builtin_ctz(lanes);
}

static inline unsigned lane_count(uint32_t lanes)
{
    return (unsigned)__builtin_popcount(lanes);
}

static inline bool one_in(launch *run, uint32_t chances)
{
    return random_below(&run->request.random, chances) == 0;
}

/* faults.c */
typedef struct {
    char text[512];
} phrase;
phrase describe_line(const launch *run, const instruction *in);
phrase describe_address(const region *memory, uint64_t address);
__attribute__((noreturn)) PRINTF_LIKE(5) void fault(warp *w, const instruction *in, unsigned lane,
                                                    fault_kind kind, const char *format, ...);

/* warp.c */
void run_warp(warp *w);

/* barrier.c */
void arrive_at_barrier(warp *w, const instruction *in, uint32_t lanes);
__attribute__((noreturn)) void fault_at_barrier(block *b);

/* undefined.c */
void track_undefined(warp *w, const instruction *in, uint32_t lanes, uint32_t guarded);
void mark_undefined(warp *w, const instruction *load, operand result, unsigned lane);
void check_defined(warp *w, const instruction *in, operand value, uint32_t lanes, const char *use);
uint32_t undefined_lanes(const warp *w, operand value);

/* Each family's part of choose_step. */
step *choose_integer_step(const instruction *in);
step *choose_word_step(const instruction *in);
step *choose_float_step(const instruction *in);
step *choose_convert_step(const instruction *in);
step *choose_compare_step(const instruction *in);
step *choose_memory_step(const instruction *in);
step *choose_collective_step(const instruction *in);

/* integer.c and float.c: what atomics and reductions compute. */
uint64_t combine_integers(combiner how, value_type type, uint64_t old, uint64_t value);
uint64_t add_floats_atomically(const instruction *in, bool in_global, uint64_t old, uint64_t value);

/* collective.c */
uint32_t lanes_awaited(warp *w, const instruction *in, uint32_t lanes);
uint32_t shuffle_sources(const warp *w, const instruction *in, uint32_t from[restrict LANES]);

#endif
