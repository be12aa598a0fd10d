/* Float arithmetic. What PTX defines exactly is exact here. The approximate instructions give the
 * host's nearest result, which is within their stated error but not a card's last bit. */
#include "floats.h"

static double extreme(opcode operation, unsigned flags, double a, double b)
{
    if (isnan(a) || isnan(b))
        return flags & FLAG_KEEP_NAN ? NAN : isnan(a) ? b : a;
    bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == (operation == OP_MIN) ? a : b;
}

/* A double has over twice the digits of the narrower types, so rounding its sum, product, quotient
 * or root again gives what rounding once would. A fused multiply-add needs its own width. */
SPECIALISED double compute(opcode operation, value_type type, unsigned flags, double a, double b,
                           double c)
{
    switch (operation) {
    case OP_ADD:
        return a + b;
    case OP_SUB:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_FMA:
        return type == TYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case OP_DIV:
        return a / b;
    case OP_RCP:
        return 1 / a;
    case OP_SQRT:
        return sqrt(a);
    case OP_RSQRT:
        return 1 / sqrt(a);
    case OP_SIN:
        return sin(a);
    case OP_COS:
        return cos(a);
    case OP_LG2:
        return log2(a);
    case OP_EX2:
        return exp2(a);
    case OP_TANH:
        return tanh(a);
    case OP_ABS:
        return fabs(a);
    case OP_NEG:
        return -a;
    default:
        return extreme(operation, flags, a, b);
    }
}

static uint64_t compute_bits(opcode operation, value_type type, unsigned flags, uint64_t a,
                             uint64_t b, uint64_t c)
{
    if (is_pair(type)) {
        value_type half = element_of(type);
        return compute_bits(operation, half, flags, a, b, c) |
               compute_bits(operation, half, flags, a >> 16, b >> 16, c >> 16) << 16;
    }
    double value = compute(operation, type, flags, decode_float(a, type, flags),
                           decode_float(b, type, flags), decode_float(c, type, flags));
    return encode_float(value, type, flags);
}

static void step_any(warp *w, const instruction *in, uint32_t lanes)
{
    begin_rounding(in->rounding);
    EACH_LANE_OF(lane, lanes) {
        uint64_t bits[3] = {0};
        for (unsigned i = 0; i < in->source_count && i < 3; i++)
            bits[i] = read_lane(w, in->sources[i], lane);
        write_lane(w, in->results[0], lane,
                   compute_bits(in->opcode, in->type, in->flags, bits[0], bits[1], bits[2]));
    }
    end_rounding(in->rounding);
}

/* The usual case: 32 or 64 bits, to nearest, with no modifier. */
SPECIALISED void run_plain(warp *w, const instruction *in, uint32_t lanes, opcode operation)
{
    const void *first = row_of(w, in->sources[0]),
               *last = row_of(w, in->sources[in->source_count - 1]);
    const void *second = row_of(w, in->sources[in->source_count > 1]);
    if (in->type == TYPE_F32) {
        const float *a = first, *b = second, *c = last;
        uint32_t values[LANES];
        EACH_LANE(lane)
            values[lane] =
                f32_result((float)compute(operation, TYPE_F32, 0, a[lane], b[lane], c[lane]));
        write_narrow(w, in->results[0], lanes, values);
    } else {
        const double *a = first, *b = second, *c = last;
        uint64_t values[LANES];
        EACH_LANE(lane)
            values[lane] = f64_result(compute(operation, TYPE_F64, 0, a[lane], b[lane], c[lane]));
        write_wide(w, in->results[0], lanes, values);
    }
}

#define PLAIN_OPCODES(X) X(ADD) X(SUB) X(MUL) X(FMA) X(DIV) X(SQRT) X(ABS) X(NEG) X(MIN) X(MAX)
#define DEFINE_STEP(name)                                                   \
    static void step_##name(warp *w, const instruction *in, uint32_t lanes) \
    {                                                                       \
        run_plain(w, in, lanes, OP_##name);                                 \
    }
PLAIN_OPCODES(DEFINE_STEP)

static void step_copy_sign(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t sign = 1ull << (type_bytes(in->type) * 8 - 1);
    EACH_LANE_OF(lane, lanes) {
        uint64_t from = read_lane(w, in->sources[0], lane), to = read_lane(w, in->sources[1], lane);
        write_lane(w, in->results[0], lane, (from & sign) | (to & ~sign));
    }
}

/* In global memory a 32-bit atomic sum flushes subnormals to zero. */
uint64_t add_floats_atomically(const instruction *in, bool in_global, uint64_t old, uint64_t value)
{
    return compute_bits(OP_ADD, in->type, in_global && in->type == TYPE_F32 ? FLAG_FTZ : 0, old,
                        value, 0);
}

step *choose_float_step(const instruction *in)
{
#define LIST_STEP(name) [OP_##name] = step_##name,
    static step *const plain[OPCODE_COUNT] = {PLAIN_OPCODES(LIST_STEP)};
    if (!is_float(in->type) || (in->opcode < FIRST_FLOAT_OPCODE && !plain[in->opcode]))
        return NULL;
    if (in->opcode == OP_COPYSIGN)
        return step_copy_sign;
    bool is_plain = (in->type == TYPE_F32 || in->type == TYPE_F64) && !in->flags && !in->rounding;
    return is_plain && plain[in->opcode] ? plain[in->opcode] : step_any;
}
