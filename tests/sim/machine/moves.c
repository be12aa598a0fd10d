/* Instructions that move values unchanged: packing, selection, addresses and special registers.
 * Also the choice of every instruction's step. */
#include "rows.h"

static void step_pack(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t bits = type_bytes(in->type) * 8 / in->source_count, mask = low_bits(bits);
    uint64_t whole[LANES] = {0}, part[LANES];
    for (unsigned i = 0; i < in->source_count; i++) {
        read_lanes(w, in->sources[i], part);
        EACH_LANE(lane)
            whole[lane] |= (part[lane] & mask) << i * bits;
    }
    write_lanes(w, in->results[0], lanes, whole);
}

static void step_unpack(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t bits = type_bytes(in->type) * 8 / in->result_count;
    uint64_t whole[LANES], part[LANES];
    read_lanes(w, in->sources[0], whole);
    for (unsigned i = 0; i < in->result_count; i++) {
        EACH_LANE(lane)
            part[lane] = whole[lane] >> i * bits;
        write_lanes(w, in->results[i], lanes, part);
    }
}

static void step_move_halves(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t halves[2][LANES];
    for (unsigned i = 0; i < 2; i++)
        read_lanes(w, in->sources[i], halves[i]);
    for (unsigned i = 0; i < 2; i++)
        write_lanes(w, in->results[i], lanes, halves[i]);
}

static void step_select_narrow(warp *w, const instruction *in, uint32_t lanes)
{
    const uint32_t *a = row_of(w, in->sources[0]), *b = row_of(w, in->sources[1]);
    uint32_t truth = read_predicate(w, in->sources[2]), values[LANES];
    EACH_LANE(lane)
        values[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & -(uint32_t)((truth & lane_bit[lane]) != 0));
    write_narrow(w, in->results[0], lanes, values);
}

static void step_select_wide(warp *w, const instruction *in, uint32_t lanes)
{
    const uint64_t *a = row_of(w, in->sources[0]), *b = row_of(w, in->sources[1]);
    uint32_t truth = read_predicate(w, in->sources[2]);
    uint64_t values[LANES];
    EACH_LANE(lane)
        values[lane] = b[lane] ^ ((a[lane] ^ b[lane]) & -(uint64_t)((truth & lane_bit[lane]) != 0));
    write_wide(w, in->results[0], lanes, values);
}

static void step_convert_address(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t values[LANES],
        shift = in->opcode == OP_CVTA ? window_of(in->space) : -window_of(in->space);
    read_lanes(w, in->sources[0], values);
    EACH_LANE(lane)
        values[lane] += shift;
    write_lanes(w, in->results[0], lanes, values);
}

static void step_test_space(warp *w, const instruction *in, uint32_t lanes)
{
    uint32_t truth = 0;
    EACH_LANE_OF(lane, lanes)
        truth |= space_at(read_lane(w, in->sources[0], lane)) == in->space ? lane_bit[lane] : 0;
    write_predicate(w, in->results[0], lanes, truth);
}

/* A special register that is the same in every lane. */
static uint64_t uniform_value(const warp *w, special_register which)
{
    const launch_request *request = &w->launch->request;
    if (which <= SPECIAL_NTID_Z)
        return request->block[which - SPECIAL_NTID_X];
    if (which <= SPECIAL_CTAID_Z)
        return w->block->index[which - SPECIAL_CTAID_X];
    if (which <= SPECIAL_NCTAID_Z)
        return request->grid[which - SPECIAL_NCTAID_X];
    switch (which) {
    case SPECIAL_WARP:
        return w->index;
    case SPECIAL_SM:
        return w->block->slot % request->multiprocessors;
    case SPECIAL_SM_COUNT:
        return request->multiprocessors;
    case SPECIAL_DYNAMIC_SHARED:
        return request->dynamic_shared_bytes;
    default:
        return w->launch->counters.instructions; /* the clocks */
    }
}

static void read_thread_index(const warp *w, unsigned axis, uint64_t values[LANES])
{
    const unsigned *shape = w->launch->request.block;
    unsigned first = w->index * LANES, below = axis == 0   ? 1
                                               : axis == 1 ? shape[0]
                                                           : shape[0] * shape[1];
    if (shape[axis] == w->launch->threads)
        EACH_LANE(lane)
            values[lane] = first + lane;
    else
        EACH_LANE(lane)
            values[lane] = (first + lane) / below % shape[axis];
}

static void step_special(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t values[LANES];
    switch (in->target) {
    case SPECIAL_TID_X:
    case SPECIAL_TID_Y:
    case SPECIAL_TID_Z:
        read_thread_index(w, in->target - SPECIAL_TID_X, values);
        break;
    case SPECIAL_LANE:
        EACH_LANE(lane)
            values[lane] = lane;
        break;
    case SPECIAL_LANES_EQ:
        EACH_LANE(lane)
            values[lane] = lane_bit[lane];
        break;
    case SPECIAL_LANES_LT:
        EACH_LANE(lane)
            values[lane] = lane_bit[lane] - 1;
        break;
    case SPECIAL_LANES_LE:
        EACH_LANE(lane)
            values[lane] = lane_bit[lane] * 2 - 1;
        break;
    case SPECIAL_LANES_GT:
        EACH_LANE(lane)
            values[lane] = ~(lane_bit[lane] * 2 - 1);
        break;
    case SPECIAL_LANES_GE:
        EACH_LANE(lane)
            values[lane] = ~(lane_bit[lane] - 1);
        break;
    default:
        values[0] = uniform_value(w, in->target);
        EACH_LANE(lane)
            values[lane] = values[0];
    }
    write_lanes(w, in->results[0], lanes, values);
}

static step *choose_mov_step(const instruction *in)
{
    if (in->type == TYPE_B128)
        return in->result_count == 2 && in->source_count == 2 ? step_move_halves : NULL;
    if (in->result_count > 1 || in->source_count > 1)
        return in->source_count == 1 ? step_unpack : in->result_count == 1 ? step_pack : NULL;
    instruction of_bits = *in;
    if (in->type != TYPE_PRED)
        of_bits.type = row_for(in->type) == ROW_WIDE ? TYPE_U64 : TYPE_U32;
    return choose_integer_step(&of_bits);
}

static step *choose_move_step(const instruction *in)
{
    switch (in->opcode) {
    case OP_CVT:
        return choose_convert_step(in);
    case OP_CVTA:
    case OP_CVTA_TO:
        return step_convert_address;
    case OP_ISSPACEP:
        return step_test_space;
    case OP_SELP:
        return row_for(in->type) == ROW_WIDE ? step_select_wide : step_select_narrow;
    case OP_SPECIAL:
        return step_special;
    default:
        return choose_compare_step(in);
    }
}

step *choose_step(const instruction *in)
{
    if (in->opcode == OP_MOV)
        return choose_mov_step(in);
    if (in->opcode >= FIRST_CONTROL_OPCODE)
        return NULL;
    if (in->opcode >= FIRST_WARP_OPCODE)
        return choose_collective_step(in);
    if (in->opcode >= FIRST_MEMORY_OPCODE)
        return choose_memory_step(in);
    if (in->opcode >= FIRST_MOVE_OPCODE)
        return choose_move_step(in);
    if (in->opcode >= FIRST_FLOAT_OPCODE || is_float(in->type))
        return choose_float_step(in);
    bool on_words = in->opcode >= FIRST_WORD_OPCODE && in->opcode < FIRST_CARRY_OPCODE;
    return on_words ? choose_word_step(in) : choose_integer_step(in);
}
