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
static const gpuc_type number_types[] = {GPUC_NUMBERS(NUMBER_TYPE)};

static inline size_t size_of(gpuc_type type)
{
    return (size_t)GPUC_TYPE_SIZE(type);
}

static inline bool is_float(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_FLOAT;
}

static inline bool is_signed(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED;
}

/* Wraps an integer to the type, or rounds a float to it. */
static inline number number_fit(gpuc_type type, number value)
{
    if (is_float(type))
        return (number){.real = type == GPUC_F32 ? (double)(float)value.real : value.real};
    const size_t spare = 64 - 8 * size_of(type);
    const uint64_t top = value.bits << spare;
    return (number){is_signed(type) ? (uint64_t)((int64_t)top >> spare) : top >> spare};
}

static inline number number_load(gpuc_type type, const void *element)
{
    if (type == GPUC_F32)
        return (number){.real = *(const float *)element};
    switch (size_of(type)) {
    case 1:
        return number_fit(type, (number){*(const uint8_t *)element});
    case 2:
        return number_fit(type, (number){*(const uint16_t *)element});
    case 4:
        return number_fit(type, (number){*(const uint32_t *)element});
    default:
        return (number){*(const uint64_t *)element};
    }
}

/* Stores a number as a command that computed it would: a NaN becomes the canonical one. */
static inline void number_store(gpuc_type type, void *element, number value)
{
    if (is_float(type) && isnan(value.real)) {
        value.bits = type == GPUC_F32 ? GPUC_NAN_F32 : GPUC_NAN_F64;
    } else if (type == GPUC_F32) {
        *(float *)element = (float)value.real;
        return;
    }
    switch (size_of(type)) {
    case 1:
        *(uint8_t *)element = (uint8_t)value.bits;
        break;
    case 2:
        *(uint16_t *)element = (uint16_t)value.bits;
        break;
    case 4:
        *(uint32_t *)element = (uint32_t)value.bits;
        break;
    default:
        *(uint64_t *)element = value.bits;
    }
}

/* As C converts, rounding once. A float that becomes an integer must be in range. */
static inline number number_convert(gpuc_type to, gpuc_type from, number value)
{
    const int64_t whole = (int64_t)value.bits;
    if (is_float(to) == is_float(from))
        return number_fit(to, value);
    if (is_float(from))
        return number_fit(to, (number){(uint64_t)(int64_t)value.real});
    if (to == GPUC_F32)
        return (number){.real = is_signed(from) ? (float)whole : (float)value.bits};
    return (number){.real = is_signed(from) ? (double)whole : (double)value.bits};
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

/* With -0 below +0. */
static inline bool number_below(gpuc_type type, number a, number b)
{
    if (is_float(type))
        return a.real < b.real || (a.real == b.real && signbit(a.real) && !signbit(b.real));
    return is_signed(type) ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
}

#endif
