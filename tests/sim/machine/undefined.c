/* Follows values that were loaded from memory that nothing wrote. Loading one is no fault, since
 * compilers load early and kernels compute on whole tiles and drop the excess. It becomes one when
 * the value decides a branch, forms an address or leaves the block. */
#include "rows.h"

uint32_t undefined_lanes(const warp *w, operand value)
{
    return is_register(value) ? w->undefined[value.at / ROW_BYTES] : 0;
}

void mark_undefined(warp *w, const instruction *load, operand result, unsigned lane)
{
    w->undefined[result.at / ROW_BYTES] |= lane_bit[lane];
    w->holds_undefined = true;
    w->undefined_from = load;
}

void check_defined(warp *w, const instruction *in, operand value, uint32_t lanes, const char *use)
{
    uint32_t bad = undefined_lanes(w, value) & lanes;
    if (bad)
        fault(w, in, lowest_lane(bad), FAULT_OTHER,
              "an uninitialised value %s; the warp last read one at %s", use,
              describe_line(w->launch, w->undefined_from).text);
}

/* The lanes in which one source settles the result alone: a zero for `and`, a true for `or`. */
static uint32_t deciding_lanes(const warp *w, const instruction *in, operand value)
{
    uint32_t deciding = 0;
    if (value.row == ROW_PREDICATE)
        deciding = in->opcode == OP_AND ? ~read_predicate(w, value) : read_predicate(w, value);
    else if (in->opcode != OP_OR)
        EACH_LANE(lane)
            deciding |= extend(read_lane(w, value, lane), in->type) ? 0 : lane_bit[lane];
    return deciding & ~undefined_lanes(w, value);
}

static uint32_t through_shuffle(const warp *w, const instruction *in)
{
    uint32_t from[LANES], source = undefined_lanes(w, in->sources[0]), result = 0;
    shuffle_sources(w, in, from);
    EACH_LANE(lane)
        result |= source >> from[lane] & 1 ? lane_bit[lane] : 0;
    return result | undefined_lanes(w, in->sources[1]);
}

static uint32_t undefined_results(const warp *w, const instruction *in, uint32_t lanes)
{
    const operand *sources = in->sources;
    uint32_t any = 0, all = ALL_LANES;
    for (unsigned i = 0; i < in->source_count; i++) {
        any |= undefined_lanes(w, sources[i]);
        all &= undefined_lanes(w, sources[i]);
    }
    if (!(any & lanes))
        return 0;
    switch (in->opcode) {
    case OP_AND:
    case OP_OR:
    case OP_MUL_LO:
        return any & ~deciding_lanes(w, in, sources[0]) & ~deciding_lanes(w, in, sources[1]);
    case OP_SELP: {
        uint32_t truth = read_predicate(w, sources[2]);
        return (undefined_lanes(w, sources[0]) & truth) |
               (undefined_lanes(w, sources[1]) & ~truth) | undefined_lanes(w, sources[2]);
    }
    /* These pack values side by side, and one that is partly defined counts as defined. */
    case OP_MOV:
        return all;
    case OP_PRMT:
    case OP_BFI:
        return undefined_lanes(w, sources[0]) & undefined_lanes(w, sources[1]);
    case OP_SHFL_UP:
    case OP_SHFL_DOWN:
    case OP_SHFL_BFLY:
    case OP_SHFL_IDX:
        return through_shuffle(w, in);
    default:
        return in->opcode >= FIRST_WARP_OPCODE ? ALL_LANES : any;
    }
}

/* Called before an instruction runs. `guarded` are those of `lanes` that its guard lets through. */
void track_undefined(warp *w, const instruction *in, uint32_t lanes, uint32_t guarded)
{
    bool is_access = in->opcode >= OP_LD && in->opcode <= OP_RED;
    if (is_access || in->opcode >= FIRST_WARP_OPCODE)
        check_defined(w, in, in->guard, lanes, "decides a branch");
    if (is_access)
        check_defined(w, in, in->sources[0], guarded, "is used as an address");
    uint32_t undefined = is_access ? 0 : undefined_results(w, in, guarded) & guarded;
    undefined |= undefined_lanes(w, in->guard) & lanes;
    for (unsigned i = 0; i < in->result_count; i++) {
        uint32_t *word = &w->undefined[in->results[i].at / ROW_BYTES];
        bool is_range_flag = i == 1 && in->opcode >= OP_SHFL_UP && in->opcode <= OP_SHFL_IDX;
        *word = (*word & ~guarded) | (is_range_flag ? 0 : undefined);
    }
}
