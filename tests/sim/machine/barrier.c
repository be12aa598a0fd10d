/* Barriers across a block. Every thread must reach the same one: a card forgives a thread that has
 * ended, but OpenCL, which runs the same kernel bodies, does not. */
#include "order.h"
#include "rows.h"

static uint32_t reduced(const block *b, const instruction *in)
{
    unsigned votes = b->barrier.votes;
    if (in->combiner == COMBINE_ADD)
        return votes;
    return (in->combiner == COMBINE_AND ? votes == b->barrier.arrived : votes > 0) ? ALL_LANES : 0;
}

static void release_path(warp *w, path *waiting)
{
    const instruction *in = &w->launch->code[waiting->pc++];
    waiting->state = PATH_READY;
    if (in->result_count && in->results[0].row == ROW_PREDICATE)
        write_predicate(w, in->results[0], waiting->lanes, reduced(w->block, in));
    else if (in->result_count)
        EACH_LANE_OF(lane, waiting->lanes)
            write_lane(w, in->results[0], lane, reduced(w->block, in));
}

/* The lanes are already parked at the barrier. */
void arrive_at_barrier(warp *w, const instruction *in, uint32_t lanes)
{
    block *b = w->block;
    launch *run = w->launch;
    if (b->barrier.arrived && b->barrier.at != in && in->flags & FLAG_ALIGNED)
        fault(w, in, lowest_lane(lanes), FAULT_OTHER, "divergent barrier: other threads wait at %s",
              describe_line(run, b->barrier.at).text);
    b->barrier.at = in;
    b->barrier.arrived += lane_count(lanes);
    if (in->result_count)
        b->barrier.votes += lane_count(read_predicate(w, in->sources[1]) & lanes);
    if (b->barrier.arrived < run->threads)
        return;
    for (warp *each = b->warps; each < b->warps + run->warp_count; each++)
        for (unsigned i = 0; i < each->path_count; i++)
            release_path(each, &each->paths[i]);
    b->barrier.arrived = b->barrier.votes = 0;
    b->runnable = b->alive;
    run->counters.barriers++;
    order_block_barrier(b);
}

/* For a block that has threads left and none that can run. */
void fault_at_barrier(block *b)
{
    warp *w = &b->warps[lowest_lane(b->alive)];
    fault(w, b->barrier.at, lowest_lane(w->alive), FAULT_OTHER,
          "divergent barrier: %u of %u threads ended without reaching it",
          w->launch->threads - b->barrier.arrived, w->launch->threads);
}
