/* The instructions that rearrange the bits and bytes of 32-bit words. */
#include "rows.h"

static inline uint32_t permuted_byte(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t byte = (selector & 4 ? high : low) >> (selector & 3) * 8 & 0xFF;
    return selector & 8 ? (byte >> 7) * 0xFF : byte;
}

static inline uint32_t permute(uint32_t low, uint32_t high, uint32_t selectors)
{
    return permuted_byte(low, high, selectors) | permuted_byte(low, high, selectors >> 4) << 8 |
           permuted_byte(low, high, selectors >> 8) << 16 |
           permuted_byte(low, high, selectors >> 12) << 24;
}

static inline uint32_t apply_truth_table(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        result |=
            (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & -(table >> row & 1);
    return result;
}

/* The low `count` bits of a word, extended as `type` is. */
static inline int64_t field_of(uint32_t word, uint32_t count, value_type type)
{
    uint64_t field = word & low_bits(count);
    return (int64_t)(is_signed(type) && count && field >> (count - 1) ? field | ~low_bits(count)
                                                                      : field);
}

/* The parts of `a`, of `bits` each, times the bytes of `b`. */
static inline uint32_t dot_product(const instruction *in, uint32_t a, uint32_t bits, uint32_t b)
{
    int64_t sum = 0;
    for (uint32_t i = 0; i < 32 / bits; i++)
        sum += field_of(a >> i * bits, bits, in->type) * field_of(b >> i * 8, 8, in->second_type);
    return (uint32_t)sum;
}

static uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset)
{
    if (!offset)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    int32_t direction = offset > 0 ? 1 : -1;
    for (uint32_t position = base; position < 32; position += (uint32_t)direction) {
        offset -= mask >> position & 1 ? direction : 0;
        if (!offset)
            return position;
    }
    return UINT32_MAX;
}

static inline uint32_t bit_count(const instruction *in, uint32_t count)
{
    return in->flags & FLAG_CLAMP ? (uint32_t)smaller(count, 32) : count & 31;
}

SPECIALISED uint32_t compute(opcode operation, const instruction *in, uint32_t a, uint32_t b,
                             uint32_t c, uint32_t d)
{
    uint64_t pair = (uint64_t)b << 32 | a;
    int64_t product = field_of(a, 24, in->type) * field_of(b, 24, in->type);
    switch (operation) {
    case OP_PRMT:
        return permute(a, b, c);
    case OP_LOP3:
        return apply_truth_table(a, b, c, d);
    case OP_SHF_LEFT:
        return (uint32_t)(pair << bit_count(in, c) >> 32);
    case OP_SHF_RIGHT:
        return (uint32_t)(pair >> bit_count(in, c));
    case OP_MUL24_LO:
        return (uint32_t)product;
    case OP_MUL24_HI:
        return (uint32_t)(product >> 16);
    case OP_MAD24_LO:
        return (uint32_t)product + c;
    case OP_DP4A:
        return dot_product(in, a, 8, b) + c;
    case OP_DP2A_LO:
        return dot_product(in, a, 16, b) + c;
    case OP_DP2A_HI:
        return dot_product(in, a, 16, b >> 16) + c;
    case OP_BMSK:
        return (uint32_t)(low_bits(bit_count(in, b)) << bit_count(in, a));
    case OP_SZEXT:
        return (uint32_t)field_of(a, bit_count(in, b), in->type);
    default:
        return find_nth_set(a, b, (int32_t)c);
    }
}

SPECIALISED void run_word(warp *w, const instruction *in, uint32_t lanes, opcode operation)
{
    const uint32_t *a = row_of(w, in->sources[0]), *b = row_of(w, in->sources[1]);
    const uint32_t *c = row_of(w, in->sources[2]), *d = row_of(w, in->sources[3]);
    uint32_t values[LANES];
    EACH_LANE(lane)
        values[lane] = compute(operation, in, a[lane], b[lane], c[lane], d[lane]);
    write_narrow(w, in->results[0], lanes, values);
}

#define DEFINE_STEP(name, spelling, result, sources)                        \
    static void step_##name(warp *w, const instruction *in, uint32_t lanes) \
    {                                                                       \
        run_word(w, in, lanes, OP_##name);                                  \
    }
WORD_OPCODES(DEFINE_STEP)

step *choose_word_step(const instruction *in)
{
#define LIST_STEP(name, spelling, result, sources) step_##name,
    static step *const steps[] = {WORD_OPCODES(LIST_STEP)};
    bool is_word = in->type == TYPE_U32 || in->type == TYPE_S32;
    return is_word && !(in->flags & ~FLAG_CLAMP) ? steps[in->opcode - FIRST_WORD_OPCODE] : NULL;
}
