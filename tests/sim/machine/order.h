/* Which accesses of a launch happen before which, under PTX's memory model.
 *
 * A warp's run is cut into segments at each barrier and release. Segments are numbered through the
 * whole launch, so a segment's number both names its warp and tells the time. */
#ifndef SIM_ORDER_H
#define SIM_ORDER_H

#include "machine.h"

/* One thread's access: from the top, its segment, its instruction, two flags and its lane. 0 is no
 * access. */
typedef uint64_t stamp;
enum { STAMP_LANE = 31, STAMP_STRONG = 32, STAMP_UNDEFINED = 64, STAMP_PC_SHIFT = 8 };

static inline stamp stamp_of(const warp *w, const instruction *in)
{
    return (stamp)w->segment << 32 | (stamp)(in - w->launch->code) << STAMP_PC_SHIFT |
           (in->flags & FLAG_STRONG ? STAMP_STRONG : 0);
}

/* By the same lane in the same segment. */
static inline bool is_same_stretch(stamp a, stamp b)
{
    return !((a ^ b) & (UINT64_MAX << 32 | STAMP_LANE));
}

/* What a strong store hands to those who read it. */
typedef struct {
    uint32_t released[SCOPES];
    uint32_t block; /* the one that `released[BLOCK_SCOPE]` is for */
} message;

void order_begin(launch *run);
void order_end(launch *run);
void order_start_warp(warp *w);

void order_block_barrier(block *b);
void order_warp_barrier(warp *w, uint32_t lanes);
void order_fence(warp *w, const instruction *in, uint32_t lanes);
void order_receive(warp *w, const instruction *in, unsigned lane, const message *read);
/* Adds to `sent`, which an atomic starts from what it read and a store from nothing. */
void order_send(warp *w, const instruction *in, unsigned lane, message *sent);

bool happens_before(stamp earlier, warp *w, unsigned lane);
/* Whether a load by this thread may still miss a store. */
bool may_miss(stamp store, warp *w, unsigned lane);

/* The block, by its serial number, and the thread in it that made an access. */
uint32_t block_of(const launch *run, stamp access);
unsigned thread_of(const launch *run, stamp access);

#endif
