/* Numbers of any type, so that a reference is written once for all of them. */
#ifndef TESTS_NUMBER_H
#define TESTS_NUMBER_H

#include "../../gpucore.h"

#include <math.h>
#include <string.h>

/* An integer is extended to 64 bits by its own sign. A float is held as a double: rounding the
 * double result of + - * / or sqrt to f32 gives the same bits as working in f32. */
typedef union number {
    uint64_t bits;
    double real;
} number;

#define NUMBER_TYPE(name, value, text, c_type) name,
static const gpuc_type number_types[] = {GPUC_NUMBERS(NUMBER_TYPE) GPUC_F16, GPUC_BF16};
static const gpuc_type index_types[] = {GPUC_U32, GPUC_I64, GPUC_I32, GPUC_U64};
static const gpuc_type struct_types[] = {GPUC_BYTES(3), GPUC_BYTES(12), GPUC_BYTES(128)};

static inline size_t size_of(gpuc_type type)
{
    return (size_t)GPUC_TYPE_SIZE(type);
}

static inline bool is_float(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_FLOAT || GPUC_TYPE_FAMILY(type) == GPUC_BFLOAT;
}

static inline bool is_half(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_BF16;
}

static inline bool is_struct(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_OPAQUE;
}

static inline bool is_signed(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED;
}

static inline gpuc_type computed_as(gpuc_type type)
{
    return is_half(type) ? GPUC_F32 : type;
}

/* The bits of a float's significand, the hidden one included. */
static inline int precision_of(gpuc_type type)
{
    return type == GPUC_BF16 ? 8 : type == GPUC_F16 ? 11 : type == GPUC_F32 ? 24 : 53;
}

/* The highest exponent of a finite float, which is also the bias. */
static inline int top_exponent_of(gpuc_type type)
{
    return type == GPUC_F16 ? 15 : type == GPUC_F64 ? 1023 : 127;
}

/* Of a finite value; denormals have the lowest normal one. */
static inline int exponent_in(gpuc_type type, double value)
{
    const int lowest = 1 - top_exponent_of(type);
    return value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
}

/* Half floats are worked out from their definition, with none of the library's bit tricks. */
static inline double half_round(gpuc_type type, double value)
{
    if (!isfinite(value))
        return value;
    const int last_place = exponent_in(type, value) - precision_of(type) + 1;
    const double rounded = ldexp(rint(ldexp(value, -last_place)), last_place);
    return exponent_in(type, rounded) > top_exponent_of(type) ? rounded * INFINITY : rounded;
}

static inline double half_decode(gpuc_type type, uint64_t bits)
{
    const int places = precision_of(type) - 1, bias = top_exponent_of(type);
    const int field = (int)(bits & 0x7fff) >> places, fraction = (int)bits & ((1 << places) - 1);
    const double finite = field ? ldexp((1 << places) + fraction, field - bias - places)
                                : ldexp(fraction, 1 - bias - places);
    const double magnitude = field <= 2 * bias ? finite : fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static inline uint64_t half_encode(gpuc_type type, double value)
{
    const int places = precision_of(type) - 1, bias = top_exponent_of(type);
    const double magnitude = fabs(half_round(type, value));
    const uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value))
        return type == GPUC_F16 ? GPUC_NAN_F16 : GPUC_NAN_BF16;
    if (isinf(magnitude))
        return sign | (uint64_t)(2 * bias + 1) << places;
    const int exponent = exponent_in(type, magnitude);
    const uint64_t significand = (uint64_t)ldexp(magnitude, places - exponent);
    return sign | (((uint64_t)(exponent + bias - 1) << places) + significand);
}

/* Wraps an integer to the type, or rounds a float to it. */
static inline number number_fit(gpuc_type type, number value)
{
    if (is_half(type))
        return (number){.real = half_round(type, value.real)};
    if (is_float(type))
        return (number){.real = type == GPUC_F32 ? (double)(float)value.real : value.real};
    const size_t spare = 64 - 8 * size_of(type);
    const uint64_t top = value.bits << spare;
    return (number){is_signed(type) ? (uint64_t)((int64_t)top >> spare) : top >> spare};
}

/* A size that is a constant lets the compiler make one move of it. */
static inline void move_bytes(void *to, const void *from, size_t size)
{
    if (size == 4)
        memmove(to, from, 4);
    else if (size == 8)
        memmove(to, from, 8);
    else
        memmove(to, from, size);
}

static inline number number_load(gpuc_type type, const void *element)
{
    number value = {0};
    float single;
    if (type == GPUC_F32) {
        memcpy(&single, element, sizeof single);
        return (number){.real = single};
    }
    move_bytes(&value.bits, element, size_of(type));
    return is_half(type) ? (number){.real = half_decode(type, value.bits)}
                         : number_fit(type, value);
}

/* Stores a number as a command that computed it would: a NaN becomes the canonical one. */
static inline void number_store(gpuc_type type, void *element, number value)
{
    if (is_half(type)) {
        value.bits = half_encode(type, value.real);
    } else if (is_float(type) && isnan(value.real)) {
        value.bits = type == GPUC_F32 ? GPUC_NAN_F32 : GPUC_NAN_F64;
    } else if (type == GPUC_F32) {
        const float single = (float)value.real;
        memcpy(&value.bits, &single, sizeof single);
    }
    move_bytes(element, &value.bits, size_of(type));
}

/* As C converts, rounding once. A float that becomes an integer must be in range. */
static inline number number_convert(gpuc_type to, gpuc_type from, number value)
{
    if (is_float(to) == is_float(from))
        return number_fit(to, value);
    if (is_float(from))
        return number_fit(
            to, (number){value.real < 0 ? (uint64_t)(int64_t)value.real : (uint64_t)value.real});
    const bool negative = is_signed(from) && value.bits >> 63;
    uint64_t magnitude = negative ? -value.bits : value.bits;
    /* One bit stands for all that a double would round away, so that it does not round first. */
    if (to != GPUC_F64 && magnitude >> 53 && magnitude % 2048)
        magnitude = (magnitude - magnitude % 2048) | 2048;
    return number_fit(to, (number){.real = negative ? -(double)magnitude : (double)magnitude});
}

static inline number number_of_int(gpuc_type type, int64_t value)
{
    return number_convert(type, GPUC_I64, (number){(uint64_t)value});
}

/* A scalar as the type of the place where it is used, or `unset`. */
static inline number number_of_scalar(gpuc_type type, gpuc_scalar scalar, number unset)
{
    if (GPUC_TYPE_FAMILY(scalar.type) == GPUC_OPAQUE)
        return number_load(type, scalar.as.bytes);
    return scalar.type ? number_convert(type, scalar.type, (number){scalar.as.u64}) : unset;
}

static inline number number_highest(gpuc_type type)
{
    if (is_float(type))
        return (number){.real = INFINITY};
    return (number){UINT64_MAX >> (64 - 8 * size_of(type) + is_signed(type))};
}

static inline number number_lowest(gpuc_type type)
{
    if (is_float(type))
        return (number){.real = -INFINITY};
    return (number){is_signed(type) ? ~number_highest(type).bits : 0};
}

static inline number number_add(gpuc_type type, number a, number b)
{
    return number_fit(type, is_float(type) ? (number){.real = a.real + b.real}
                                           : (number){a.bits + b.bits});
}

static inline number number_subtract(gpuc_type type, number a, number b)
{
    return number_fit(type, is_float(type) ? (number){.real = a.real - b.real}
                                           : (number){a.bits - b.bits});
}

static inline number number_multiply(gpuc_type type, number a, number b)
{
    if (!is_float(type))
        return number_fit(type, (number){a.bits * b.bits});
    /* Through memory, so that no compiler flag can fuse it with an addition. */
    const volatile double product = a.real * b.real;
    return number_fit(type, (number){.real = product});
}

static inline bool number_equal(gpuc_type type, number a, number b)
{
    return is_float(type) ? a.real == b.real : a.bits == b.bits;
}

static inline bool number_is_nan(gpuc_type type, number value)
{
    return is_float(type) && isnan(value.real);
}

/* As C compares. */
static inline bool number_less(gpuc_type type, number a, number b)
{
    if (is_float(type))
        return a.real < b.real;
    return is_signed(type) ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
}

/* With -0 below +0. */
static inline bool number_below(gpuc_type type, number a, number b)
{
    if (is_float(type) && a.real == b.real)
        return signbit(a.real) && !signbit(b.real);
    return number_less(type, a, b);
}

/* The order of a sort. */
static inline bool number_before(gpuc_type type, bool descending, number a, number b)
{
    if (number_is_nan(type, b))
        return !isnan(a.real);
    return descending ? number_less(type, b, a) : number_less(type, a, b);
}

/* By an operator from GPUC_SUM to GPUC_XOR. */
static inline number number_combine(gpuc_type type, gpuc_operator op, number a, number b)
{
    switch (op) {
    case GPUC_SUM:
        return number_add(type, a, b);
    case GPUC_PRODUCT:
        return number_multiply(type, a, b);
    case GPUC_AND:
        return (number){a.bits & b.bits};
    case GPUC_OR:
        return (number){a.bits | b.bits};
    case GPUC_XOR:
        return (number){a.bits ^ b.bits};
    default:
        if (number_is_nan(type, a) || number_is_nan(type, b))
            return (number){.real = NAN};
        return number_below(type, a, b) == (op == GPUC_MIN) ? a : b;
    }
}

static inline bool operator_takes(gpuc_operator op, gpuc_type type)
{
    if (op >= GPUC_AND && op <= GPUC_XOR)
        return !is_float(type);
    return op != GPUC_SQUARE_ROOT || is_float(type);
}

static inline const char *operator_name(gpuc_operator op)
{
    static const char *const names[] = {
        "sum",        "min",     "max",           "product",  "and",      "or",         "xor",
        "argmin",     "argmax",  "difference",    "quotient", "equal",    "unequal",    "less",
        "less_equal", "greater", "greater_equal", "negate",   "absolute", "square_root"};
    return names[op];
}

#endif
