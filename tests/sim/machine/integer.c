/* Integer arithmetic. Each operation is written once, on 64-bit values, and compiled into a loop
 * for each type. */
#include "rows.h"

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

SPECIALISED bool is_less(value_type type, uint64_t a, uint64_t b)
{
    return is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
}

SPECIALISED uint64_t high_product(value_type type, uint64_t a, uint64_t b)
{
    if (type == TYPE_S64)
        return (uint64_t)((int128)(int64_t)a * (int64_t)b >> 64);
    if (type == TYPE_U64)
        return (uint64_t)((uint128)a * b >> 64);
    return a * b >> type_bytes(type) * 8;
}

/* PTX leaves division by zero unspecified, and it does not trap. */
SPECIALISED uint64_t quotient(value_type type, uint64_t a, uint64_t b)
{
    if (!b)
        return UINT64_MAX;
    if (!is_signed(type))
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

SPECIALISED uint64_t shift_left(value_type type, uint64_t a, uint32_t count)
{
    if (type_bytes(type) < 8)
        return ((uint32_t)a << (count & 31)) & -(uint32_t)(count < 32);
    return (a << ((uint64_t)count & 63)) & -(uint64_t)(count < 64);
}

SPECIALISED uint64_t shift_right(value_type type, uint64_t a, uint32_t count)
{
    if (type == TYPE_S64)
        return (uint64_t)((int64_t)a >> smaller(count, 63));
    if (type == TYPE_U64)
        return (a >> ((uint64_t)count & 63)) & -(uint64_t)(count < 64);
    if (is_signed(type))
        return (uint32_t)((int32_t)a >> (count < 31 ? count : 31));
    return ((uint32_t)a >> (count & 31)) & -(uint32_t)(count < 32);
}

static uint64_t reverse_bits(uint64_t value)
{
    value = __builtin_bswap64(value);
    value = (value & 0x0F0F0F0F0F0F0F0F) << 4 | (value >> 4 & 0x0F0F0F0F0F0F0F0F);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    return (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
}

static inline uint64_t bit_length(uint64_t value)
{
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

SPECIALISED uint64_t extract_field(value_type type, uint64_t a, uint32_t position, uint32_t length)
{
    uint64_t shifted = shift_right(type, a, position);
    uint64_t field = ~shift_left(type, UINT64_MAX, length);
    bool negative = is_signed(type) && length && shift_right(type, a, position + length - 1) & 1;
    return (shifted & field) | (negative ? ~field : 0);
}

SPECIALISED uint64_t insert_field(value_type type, uint64_t field, uint64_t into, uint32_t position,
                                  uint32_t length)
{
    uint64_t mask = shift_left(type, ~shift_left(type, UINT64_MAX, length), position);
    return (into & ~mask) | (shift_left(type, field, position) & mask);
}

/* Sources come extended by their types; bits of the result above its type are dropped later. */
SPECIALISED uint64_t compute(opcode operation, value_type type, uint64_t a, uint64_t b, uint64_t c,
                             uint64_t d)
{
    unsigned bits = type_bytes(type) * 8;
    uint64_t magnitude = is_less(type, a, 0) ? ~a : a;
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL_LO:
    case OP_MUL_WIDE:
        return a * b;
    case OP_MUL_HI:
        return high_product(type, a, b);
    case OP_MAD_LO:
    case OP_MAD_WIDE:
        return a * b + c;
    case OP_MAD_HI:
        return high_product(type, a, b) + c;
    case OP_DIV:
        return quotient(type, a, b);
    case OP_REM:
        return a - quotient(type, a, b) * b;
    case OP_ABS:
        return is_less(type, a, 0) ? -a : a;
    case OP_NEG:
        return -a;
    case OP_MIN:
        return is_less(type, a, b) ? a : b;
    case OP_MAX:
        return is_less(type, a, b) ? b : a;
    case OP_SAD:
        return c + (is_less(type, a, b) ? b - a : a - b);
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_NOT:
        return ~a;
    case OP_CNOT:
        return !a;
    case OP_SHL:
        return shift_left(type, a, (uint32_t)b);
    case OP_SHR:
        return shift_right(type, a, (uint32_t)b);
    case OP_POPC:
        return (uint64_t)__builtin_popcountll(a);
    case OP_CLZ:
        return bits - bit_length(a);
    case OP_BREV:
        return reverse_bits(a) >> (64 - bits);
    case OP_BFIND:
        return bit_length(magnitude) - 1;
    case OP_BFIND_SHIFT:
        return magnitude ? bits - bit_length(magnitude) : UINT32_MAX;
    case OP_BFE:
        return extract_field(type, a, b & 0xFF, c & 0xFF);
    case OP_BFI:
        return insert_field(type, a, b, c & 0xFF, d & 0xFF);
    default:
        return a;
    }
}

SPECIALISED uint64_t source_lane(const void *row, const char *letters, size_t index,
                                 value_type type, unsigned lane)
{
    if (index >= __builtin_strlen(letters))
        return 0;
    return typed_lane(row, operand_type(letters[index], type, type), lane);
}

SPECIALISED void run_integer(warp *w, const instruction *in, uint32_t lanes, opcode operation,
                             value_type type, const char *result, const char *sources)
{
    const void *a = row_of(w, in->sources[0]), *b = row_of(w, in->sources[1]);
    const void *c = row_of(w, in->sources[2]), *d = row_of(w, in->sources[3]);
    bool is_wide = row_for(operand_type(*result, type, type)) == ROW_WIDE;
    uint32_t narrow[LANES];
    uint64_t wide[LANES];
    EACH_LANE(lane) {
        uint64_t value =
            compute(operation, type, source_lane(a, sources, 0, type, lane),
                    source_lane(b, sources, 1, type, lane), source_lane(c, sources, 2, type, lane),
                    source_lane(d, sources, 3, type, lane));
        if (is_wide)
            wide[lane] = value;
        else
            narrow[lane] = (uint32_t)value;
    }
    if (is_wide)
        write_wide(w, in->results[0], lanes, wide);
    else
        write_narrow(w, in->results[0], lanes, narrow);
}

#define DEFINE_STEP(name, type, result, sources)                                     \
    static void step_##name##_##type(warp *w, const instruction *in, uint32_t lanes) \
    {                                                                                \
        run_integer(w, in, lanes, OP_##name, TYPE_##type, result, sources);          \
    }
#define DEFINE_STEPS(name, spelling, result, sources) \
    DEFINE_STEP(name, U16, result, sources)           \
    DEFINE_STEP(name, S16, result, sources)           \
    DEFINE_STEP(name, U32, result, sources)           \
    DEFINE_STEP(name, S32, result, sources)           \
    DEFINE_STEP(name, U64, result, sources)           \
    DEFINE_STEP(name, S64, result, sources)
INTEGER_OPCODES(DEFINE_STEPS)

#define LIST_STEPS(name, spelling, result, sources)           \
    {step_##name##_U16, step_##name##_S16, step_##name##_U32, \
     step_##name##_S32, step_##name##_U64, step_##name##_S64},
static step *const steps[][6] = {INTEGER_OPCODES(LIST_STEPS)};

/* Multi-word arithmetic. For subtraction the flag is a borrow. */
static void step_with_carry(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t mask = low_bits(type_bytes(in->type) * 8);
    bool high = in->opcode == OP_MAD_HI || in->opcode == OP_MADC_HI;
    bool subtracts = in->opcode == OP_SUB || in->opcode == OP_SUBC;
    EACH_LANE_OF(lane, lanes) {
        uint64_t a = extend(read_lane(w, in->sources[0], lane), in->type);
        uint64_t b = extend(read_lane(w, in->sources[1], lane), in->type);
        if (in->source_count == 3) {
            a = high ? high_product(in->type, a, b) : a * b;
            b = read_lane(w, in->sources[2], lane);
        }
        uint128 other =
            (uint128)(b & mask) + (in->opcode >= FIRST_CARRY_OPCODE && w->carry >> lane & 1);
        uint128 total = subtracts ? (a & mask) - other : (a & mask) + other;
        write_lane(w, in->results[0], lane, (uint64_t)total);
        if (in->flags & FLAG_CARRY_OUT)
            w->carry = (w->carry & ~lane_bit[lane]) | (total > mask ? lane_bit[lane] : 0);
    }
}

static void step_on_predicates(warp *w, const instruction *in, uint32_t lanes)
{
    uint32_t a = read_predicate(w, in->sources[0]);
    uint32_t b = read_predicate(w, in->sources[in->source_count - 1]);
    write_predicate(w, in->results[0], lanes, (uint32_t)compute(in->opcode, TYPE_U32, a, b, 0, 0));
}

uint64_t combine_integers(combiner how, value_type type, uint64_t old, uint64_t value)
{
    old = extend(old, type);
    value = extend(value, type);
    switch (how) {
    case COMBINE_ADD:
        return old + value;
    case COMBINE_MIN:
        return compute(OP_MIN, type, old, value, 0, 0);
    case COMBINE_MAX:
        return compute(OP_MAX, type, old, value, 0, 0);
    case COMBINE_AND:
        return old & value;
    case COMBINE_OR:
        return old | value;
    case COMBINE_XOR:
        return old ^ value;
    case COMBINE_INC:
        return old >= value ? 0 : old + 1;
    case COMBINE_DEC:
        return !old || old > value ? value : old - 1;
    default:
        return value;
    }
}

step *choose_integer_step(const instruction *in)
{
    if (in->type == TYPE_PRED)
        return in->opcode == OP_MOV || (in->opcode >= OP_AND && in->opcode <= OP_NOT)
                   ? step_on_predicates
                   : NULL;
    if (in->type < TYPE_U16 || in->type > TYPE_S64 || in->flags & ~FLAG_CARRY_OUT)
        return NULL;
    if (in->flags || in->opcode >= FIRST_CARRY_OPCODE)
        return step_with_carry;
    return steps[in->opcode][in->type - TYPE_U16];
}
