/* Instructions in which the lanes of a warp exchange values. They run once all the lanes that they
 * name have arrived. Only __syncwarp orders memory: CUDA promises that of none of the others. */
#include "order.h"
#include "rows.h"

static const uint32_t *members_of(const warp *w, const instruction *in)
{
    return row_of(w, in->sources[in->source_count - 1]);
}

/* The living lanes that those in `lanes` name in their masks. */
uint32_t lanes_awaited(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *members = members_of(w, in);
    uint32_t named = 0, naming_themselves = 0;
    EACH_LANE(lane) {
        named |= members[lane] & -(uint32_t)((lanes & lane_bit[lane]) != 0);
        naming_themselves |= members[lane] & lane_bit[lane];
    }
    if (lanes & ~naming_themselves)
        fault(w, in, lowest_lane(lanes & ~naming_themselves), FAULT_OTHER,
              "a lane runs a warp-wide instruction whose mask leaves it out");
    return named & w->alive;
}

/* Fills in the lane that each lane reads, and returns those whose source was in range. */
uint32_t shuffle_sources(const warp *w, const instruction *in, uint32_t from[restrict LANES])
{
    const uint32_t *b = row_of(w, in->sources[1]), *c = row_of(w, in->sources[2]);
    uint32_t in_range = 0;
    bool up = in->opcode == OP_SHFL_UP;
    EACH_LANE(lane) {
        uint32_t step_by = b[lane] & 31, group = c[lane] >> 8 & 31;
        int32_t bound = (int32_t)((lane & group) | (c[lane] & 31 & ~group));
        int32_t source =
            (int32_t)(up                           ? lane - step_by
                      : in->opcode == OP_SHFL_DOWN ? lane + step_by
                      : in->opcode == OP_SHFL_BFLY ? lane ^ step_by
                                                   : (lane & group) | (step_by & ~group));
        uint32_t valid = -(uint32_t)(up ? source >= bound : source <= bound);
        from[lane] = ((uint32_t)source & valid) | (lane & ~valid);
        in_range |= lane_bit[lane] & valid;
    }
    return in_range;
}

/* A lane that reads one that takes no part gets garbage. */
static void step_shuffle(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *a = row_of(w, in->sources[0]), *members = members_of(w, in);
    uint32_t from[LANES], values[LANES], present = 0;
    uint32_t in_range = shuffle_sources(w, in, from);
    EACH_LANE(lane)
        values[lane] = a[from[lane]];
    EACH_LANE(lane)
        present |= lane_bit[lane] & -((members[lane] & lanes) >> from[lane] & 1);
    EACH_LANE_OF(lane, lanes & ~present) {
        values[lane] = GARBAGE * 0x01010101u;
        mark_undefined(w, in, in->results[0], lane);
    }
    write_narrow(w, in->results[0], lanes, values);
    if (in->result_count == 2)
        write_predicate(w, in->results[1], lanes, in_range);
}

static void step_ballot(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *members = members_of(w, in);
    uint32_t yes = read_predicate(w, in->sources[0]) & lanes, values[LANES];
    EACH_LANE(lane)
        values[lane] = yes & members[lane];
    write_narrow(w, in->results[0], lanes, values);
}

static void step_vote(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *members = members_of(w, in);
    uint32_t truth = read_predicate(w, in->sources[0]), all = 0, none = 0;
    EACH_LANE(lane) {
        all |= lane_bit[lane] & -(uint32_t) !(members[lane] & lanes & ~truth);
        none |= lane_bit[lane] & -(uint32_t) !(members[lane] & lanes & truth);
    }
    write_predicate(w, in->results[0], lanes,
                    in->opcode == OP_VOTE_ALL   ? all
                    : in->opcode == OP_VOTE_ANY ? ~none
                                                : all | none);
}

static void step_match(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *members = members_of(w, in);
    uint64_t keys[LANES];
    uint32_t values[LANES] = {0}, unanimous = 0;
    read_lanes(w, in->sources[0], keys);
    EACH_LANE_OF(lane, lanes) {
        uint32_t voters = members[lane] & lanes, alike = 0;
        EACH_LANE(other)
            alike |= lane_bit[other] & -(uint32_t)(keys[other] == keys[lane]);
        bool all_alike = !(voters & ~alike);
        unanimous |= all_alike ? lane_bit[lane] : 0;
        values[lane] = in->opcode == OP_MATCH_ANY || all_alike ? alike & voters : 0;
    }
    write_narrow(w, in->results[0], lanes, values);
    if (in->result_count == 2)
        write_predicate(w, in->results[1], lanes, unanimous);
}

static void step_reduce(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *a = row_of(w, in->sources[0]), *members = members_of(w, in);
    while (lanes) {
        uint32_t group = members[lowest_lane(lanes)] & lanes;
        uint64_t total = a[lowest_lane(group)];
        EACH_LANE_OF(lane, group & (group - 1))
            total = combine_integers(in->combiner, in->type, total, a[lane]);
        EACH_LANE_OF(lane, group)
            write_lane(w, in->results[0], lane, total);
        lanes &= ~group;
    }
}

static void step_synchronise(warp *w, const instruction *in, uint32_t lanes)
{
    (void)in;
    order_warp_barrier(w, lanes);
}

step *choose_collective_step(const instruction *in)
{
    switch (in->opcode) {
    case OP_VOTE_ALL:
    case OP_VOTE_ANY:
    case OP_VOTE_UNI:
        return step_vote;
    case OP_VOTE_BALLOT:
        return step_ballot;
    case OP_MATCH_ANY:
    case OP_MATCH_ALL:
        return step_match;
    case OP_REDUX:
        return in->combiner && !is_float(in->type) ? step_reduce : NULL;
    case OP_WARP_SYNC:
        return step_synchronise;
    default:
        return in->type == TYPE_U32 ? step_shuffle : NULL;
    }
}
