/* Comparisons, and the tests of a float's class. */
#include "floats.h"

/* The lanes with each outcome. Those in none are unordered. */
typedef struct {
    uint32_t less, equal, greater;
} outcomes;

#define TALLY(seen, lane, a, b)                                    \
    do {                                                           \
        (seen).less |= lane_bit[lane] & -(uint32_t)((a) < (b));    \
        (seen).equal |= lane_bit[lane] & -(uint32_t)((a) == (b));  \
        (seen).greater |= lane_bit[lane] & -(uint32_t)((a) > (b)); \
    } while (0)

/* Integers of any type compare as signed ones once they are moved to the top and biased. */
SPECIALISED outcomes compare_narrow(const uint32_t *a, const uint32_t *b, value_type type)
{
    uint32_t shift = 32 - type_bytes(type) * 8, bias = is_signed(type) ? 0 : 1u << 31;
    outcomes seen = {0};
    EACH_LANE(lane)
        TALLY(seen, lane, (int32_t)(a[lane] << shift ^ bias), (int32_t)(b[lane] << shift ^ bias));
    return (outcomes){seen.less, seen.equal, ~(seen.less | seen.equal)};
}

SPECIALISED outcomes compare_wide(const uint64_t *a, const uint64_t *b, value_type type)
{
    uint64_t bias = is_signed(type) ? 0 : 1ull << 63;
    outcomes seen = {0};
    EACH_LANE(lane)
        TALLY(seen, lane, (int64_t)(a[lane] ^ bias), (int64_t)(b[lane] ^ bias));
    return (outcomes){seen.less, seen.equal, ~(seen.less | seen.equal)};
}

static outcomes compare_floats(const void *a, const void *b, value_type type, unsigned flags)
{
    outcomes seen = {0};
    if (type == TYPE_F64)
        EACH_LANE(lane)
            TALLY(seen, lane, ((const double *)a)[lane], ((const double *)b)[lane]);
    else if (type == TYPE_F32 && !flags)
        EACH_LANE(lane)
            TALLY(seen, lane, ((const float *)a)[lane], ((const float *)b)[lane]);
    else
        EACH_LANE(lane) {
            double first = decode_float(typed_lane(a, type, lane), type, flags);
            double second = decode_float(typed_lane(b, type, lane), type, flags);
            TALLY(seen, lane, first, second);
        }
    return seen;
}

SPECIALISED uint32_t compare(const warp *w, const instruction *in, value_type type)
{
    const void *a = row_of(w, in->sources[0]), *b = row_of(w, in->sources[1]);
    outcomes seen = is_float(type)              ? compare_floats(a, b, type, in->flags)
                    : row_for(type) == ROW_WIDE ? compare_wide(a, b, type)
                                                : compare_narrow(a, b, type);
    return (in->comparison & LESS ? seen.less : 0) | (in->comparison & EQUAL ? seen.equal : 0) |
           (in->comparison & GREATER ? seen.greater : 0) |
           (in->comparison & UNORDERED ? ~(seen.less | seen.equal | seen.greater) : 0);
}

static uint32_t with_third_source(const warp *w, const instruction *in, uint32_t truth)
{
    if (in->source_count < 3)
        return truth;
    return (uint32_t)combine_integers(in->combiner, TYPE_U32, truth,
                                      read_predicate(w, in->sources[2]));
}

static void step_set_predicate(warp *w, const instruction *in, uint32_t lanes)
{
    uint32_t truth = compare(w, in, in->type);
    uint32_t first = with_third_source(w, in, truth);
    if (in->result_count == 2)
        write_predicate(w, in->results[1], lanes, with_third_source(w, in, ~truth));
    write_predicate(w, in->results[0], lanes, first);
}

static void step_set(warp *w, const instruction *in, uint32_t lanes)
{
    uint32_t truth = with_third_source(w, in, compare(w, in, in->second_type));
    uint64_t yes = is_float(in->type) ? encode_float(1, in->type, 0) : UINT64_MAX;
    EACH_LANE_OF(lane, lanes)
        write_lane(w, in->results[0], lane, truth >> lane & 1 ? yes : 0);
}

/* To PTX, zero is normal. */
static void step_test(warp *w, const instruction *in, uint32_t lanes)
{
    uint32_t truth = 0;
    EACH_LANE_OF(lane, lanes) {
        double value = decode_float(read_lane(w, in->sources[0], lane), in->type, 0);
        unsigned class = isnan(value)                    ? IS_NAN
                         : isinf(value)                  ? IS_INFINITE
                         : is_subnormal(value, in->type) ? IS_SUBNORMAL
                                                         : IS_NORMAL;
        truth |= in->comparison & class ? lane_bit[lane] : 0;
    }
    write_predicate(w, in->results[0], lanes, truth);
}

step *choose_compare_step(const instruction *in)
{
    value_type compared = in->opcode == OP_SET ? in->second_type : in->type;
    if (!in->comparison || compared < TYPE_U16 || is_pair(compared) || is_pair(in->type))
        return NULL;
    return in->opcode == OP_SETP ? step_set_predicate : in->opcode == OP_SET ? step_set : step_test;
}
