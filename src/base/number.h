/* ---- Facts about element types ---- */
#pragma once

#include "internal.h"

/* A task's value, as the float that its low bytes hold. */
typedef union gpuc__number {
    uint64_t u64;
    float f32;
    double f64;
} gpuc__number;

GPUC__TINY bool gpuc__is_integer(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED || GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED;
}

GPUC__TINY bool gpuc__is_float(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_FLOAT || GPUC_TYPE_FAMILY(type) == GPUC_BFLOAT;
}

GPUC__TINY bool gpuc__is_half(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_BF16;
}

GPUC__TINY bool gpuc__is_number(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) != GPUC_OPAQUE;
}

/* How many bits of a float come after its exponent. */
static inline int gpuc__fraction_bits(gpuc_type type)
{
    return type == GPUC_F64 ? 52 : type == GPUC_F32 ? 23 : type == GPUC_F16 ? 10 : 7;
}

/* Every bit of a number. */
static inline uint64_t gpuc__all_bits(gpuc_type type)
{
    return UINT64_MAX >> (64 - 8 * GPUC_TYPE_SIZE(type));
}

static inline uint64_t gpuc__sign_bit(gpuc_type type)
{
    return gpuc__all_bits(type) / 2 + 1;
}

static inline uint64_t gpuc__infinity_bits(gpuc_type type)
{
    return gpuc__all_bits(type) / 2 >> gpuc__fraction_bits(type) << gpuc__fraction_bits(type);
}

/* The bits of what a built-in operator makes of no elements. */
static inline uint64_t gpuc__empty_result(gpuc_operator op, gpuc_type type)
{
    const uint64_t ones = gpuc__all_bits(type), sign = gpuc__sign_bit(type);
    const uint64_t infinity = gpuc__infinity_bits(type);
    if (op == GPUC_PRODUCT)
        return gpuc__is_float(type) ? infinity >> 1 & infinity : 1;
    if (op != GPUC_MIN && op != GPUC_MAX)
        return op == GPUC_AND || op == GPUC_ARGMIN || op == GPUC_ARGMAX ? ones : 0;
    if (gpuc__is_float(type))
        return op == GPUC_MIN ? infinity : infinity | sign;
    return (op == GPUC_MIN ? ones : 0) ^ (GPUC_TYPE_FAMILY(type) == GPUC_SIGNED ? sign : 0);
}

/* Rounds to odd an integer that is too long for an f64, so that a later rounding sees no tie that
 * was not there. `sign` is its type's sign bit, or 0 if it is unsigned. */
__attribute__((always_inline)) static inline uint64_t gpuc__shortened(uint64_t bits, uint64_t sign)
{
    return (bits + (sign >> 11)) >> 53 ? (bits | ((bits & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff)
                                       : bits;
}

/* The bits of the half float that is nearest to `value`. */
static inline uint16_t gpuc__round_to_half(double value, gpuc_type type)
{
    const int fraction = gpuc__fraction_bits(type), bias = type == GPUC_F16 ? 15 : 127;
    if (__builtin_isnan(value))
        return type == GPUC_F16 ? GPUC_NAN_F16 : GPUC_NAN_BF16;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* Adding the significand, with its leading 1, to an exponent one too low makes a carry out of
     * it, and a denormal, come right by themselves. */
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias - 1;
    const int shift = 52 - fraction - (exponent < 0 ? exponent : 0);
    const uint64_t significand = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    uint64_t half = exponent > 0 ? (uint64_t)exponent << fraction : 0;
    if (shift < 55)
        half +=
            (significand + (UINT64_C(1) << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    return (uint16_t)(gpuc__min(half, gpuc__infinity_bits(type)) | bits >> 63 << 15);
}
