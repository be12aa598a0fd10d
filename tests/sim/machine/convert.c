/* The formats of floats, and conversions between all types. */
#include "floats.h"

#include <fenv.h>
#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

typedef struct {
    int fraction_bits, least_exponent;
    uint32_t infinity;
} half_format;

static const half_format f16 = {10, -14, 0x7C00}, bf16 = {7, -126, 0x7F80};

void begin_rounding(rounding mode)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (mode != ROUND_NEAREST)
        fesetround(modes[mode]);
}

void end_rounding(rounding mode)
{
    if (mode != ROUND_NEAREST)
        fesetround(FE_TONEAREST);
}

bool is_subnormal(double value, value_type type)
{
    double least = type == TYPE_F64 ? DBL_MIN : type == TYPE_F16 ? 0x1p-14 : FLT_MIN;
    return value != 0 && fabs(value) < least;
}

static double decode_f16(uint64_t bits)
{
    uint64_t magnitude = bits & 0x7FFF;
    double value = magnitude > f16.infinity    ? NAN
                   : magnitude == f16.infinity ? INFINITY
                                               : (double)as_f32(magnitude << 13) * 0x1p112;
    return bits & 0x8000 ? -value : value;
}

double decode_float(uint64_t bits, value_type type, unsigned flags)
{
    double value = type == TYPE_F64   ? as_f64(bits)
                   : type == TYPE_F16 ? decode_f16(bits)
                                      : as_f32(type == TYPE_BF16 ? bits << 16 : bits);
    return flags & FLAG_FTZ && is_subnormal(value, type) ? copysign(0, value) : value;
}

/* Scales the value so that its last place is 1, and lets the host round that. */
static uint64_t encode_half(long double value, const half_format *format)
{
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value))
        return CANONICAL_NAN_16;
    if (isinf(value) || value == 0)
        return sign | (value == 0 ? 0 : format->infinity);
    int exponent = ilogbl(value);
    exponent = exponent < format->least_exponent ? format->least_exponent : exponent;
    uint64_t units = (uint64_t)labs(lrintl(scalbnl(value, format->fraction_bits - exponent)));
    uint64_t bits =
        ((uint64_t)(exponent - format->least_exponent) << format->fraction_bits) + units;
    if (bits < format->infinity)
        return sign | bits;
    int mode = fegetround();
    bool to_infinity = mode == FE_TONEAREST || mode == (sign ? FE_DOWNWARD : FE_UPWARD);
    return sign | (format->infinity - !to_infinity);
}

uint64_t encode_float(long double value, value_type type, unsigned flags)
{
    if (flags & FLAG_SAT)
        value = value > 1 ? 1 : value > 0 ? value : 0;
    if (flags & FLAG_RELU && value <= 0)
        value = 0;
    uint64_t bits = type == TYPE_F64   ? f64_result((double)value)
                    : type == TYPE_F32 ? f32_result((float)value)
                                       : encode_half(value, type == TYPE_F16 ? &f16 : &bf16);
    if (flags & FLAG_FTZ && is_subnormal(decode_float(bits, type, 0), type))
        return bits & 1ull << (type_bytes(type) * 8 - 1);
    return bits;
}

static uint64_t saturate(long double value, value_type type)
{
    uint64_t most = low_bits(type_bytes(type) * 8 - is_signed(type));
    uint64_t least = is_signed(type) ? ~most : 0;
    if (value >= most)
        return most;
    if (value <= (int64_t)least)
        return least;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

/* Here flushing to zero concerns 32-bit floats alone. */
static unsigned flags_for(const instruction *in, value_type type)
{
    return type == TYPE_F32 ? in->flags : in->flags & ~(unsigned)FLAG_FTZ;
}

static uint64_t convert(const instruction *in, uint64_t bits)
{
    value_type to = element_of(in->type), from = in->second_type;
    bits = extend(bits, from);
    long double value = is_float(from) ? (long double)decode_float(bits, from, flags_for(in, from))
                        : is_signed(from) ? (long double)(int64_t)bits
                                          : (long double)bits;
    if (in->flags & FLAG_INTEGRAL)
        value = rintl(value);
    if (is_float(to))
        return encode_float(value, to, flags_for(in, to));
    if (!isnan(value))
        return saturate(value, to);
    /* PTX gives 0 for a NaN, but the top bit alone when either type has 64 bits. */
    return from == TYPE_F64 || type_bytes(to) == 8 ? extend(1ull << (type_bytes(to) * 8 - 1), to)
                                                   : 0;
}

static void step_convert(warp *w, const instruction *in, uint32_t lanes)
{
    begin_rounding(in->rounding);
    EACH_LANE_OF(lane, lanes) {
        uint64_t bits = convert(in, read_lane(w, in->sources[0], lane));
        if (is_pair(in->type))
            bits = bits << 16 | convert(in, read_lane(w, in->sources[1], lane));
        write_lane(w, in->results[0], lane, bits);
    }
    end_rounding(in->rounding);
}

/* `extend` without a branch on the type, so that a loop of them is vectorised. */
SPECIALISED void extend_lanes(uint64_t values[LANES], value_type type)
{
    uint64_t mask = low_bits(type_bytes(type) * 8), sign = is_signed(type) ? mask / 2 + 1 : 0;
    EACH_LANE(lane)
        values[lane] = ((values[lane] & mask) ^ sign) - sign;
}

static void step_resize(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t values[LANES];
    read_lanes(w, in->sources[0], values);
    extend_lanes(values, in->second_type);
    extend_lanes(values, in->type);
    write_lanes(w, in->results[0], lanes, values);
}

step *choose_convert_step(const instruction *in)
{
    if (in->type < TYPE_U8 || in->second_type < TYPE_U8 || is_pair(in->second_type) ||
        in->source_count != 1 + is_pair(in->type))
        return NULL;
    bool is_exact = !is_float(in->type) && !is_float(in->second_type) && !(in->flags & FLAG_SAT);
    return is_exact ? step_resize : step_convert;
}
