/* ---- Element types and scalars ---- */
#pragma once

#include "status.h"

/* An element type is its size in bytes, shifted up by 8, and its family. */
typedef uint64_t gpuc_type;

enum { GPUC_SIGNED = 1, GPUC_UNSIGNED = 2, GPUC_FLOAT = 3, GPUC_OPAQUE = 4, GPUC_BFLOAT = 5 };

#define GPUC_TYPE_SIZE(type) ((gpuc_type)(type) >> 8)
#define GPUC_TYPE_FAMILY(type) ((gpuc_type)(type)&0xff)

/* Name, value, short name and C type of every number that C has. */
#define GPUC_NUMBERS(X)                                \
    X(GPUC_I8, 1 << 8 | GPUC_SIGNED, i8, int8_t)       \
    X(GPUC_U8, 1 << 8 | GPUC_UNSIGNED, u8, uint8_t)    \
    X(GPUC_I16, 2 << 8 | GPUC_SIGNED, i16, int16_t)    \
    X(GPUC_U16, 2 << 8 | GPUC_UNSIGNED, u16, uint16_t) \
    X(GPUC_I32, 4 << 8 | GPUC_SIGNED, i32, int32_t)    \
    X(GPUC_U32, 4 << 8 | GPUC_UNSIGNED, u32, uint32_t) \
    X(GPUC_I64, 8 << 8 | GPUC_SIGNED, i64, int64_t)    \
    X(GPUC_U64, 8 << 8 | GPUC_UNSIGNED, u64, uint64_t) \
    X(GPUC_F32, 4 << 8 | GPUC_FLOAT, f32, float)       \
    X(GPUC_F64, 8 << 8 | GPUC_FLOAT, f64, double)

#define GPUC__NUMBER(name, value, text, c_type) name = value,
enum { GPUC_NUMBERS(GPUC__NUMBER) };

/* The half floats: IEEE 754's binary16, and the upper half of an f32. */
enum { GPUC_F16 = 2 << 8 | GPUC_FLOAT, GPUC_BF16 = 2 << 8 | GPUC_BFLOAT };

/* The type of a user's struct of `size` bytes, from 1 to GPUC_MAX_ELEMENT. */
#define GPUC_BYTES(size) ((gpuc_type)(size) << 8 | GPUC_OPAQUE)

/* The most bytes in an element, a scalar, or a user function's parameter. */
enum { GPUC_MAX_ELEMENT = 128 };

/* A float that a command computes is one of these when it is a NaN, on every device. */
#define GPUC_NAN_F16 0x7e00
#define GPUC_NAN_BF16 0x7fc0
#define GPUC_NAN_F32 UINT32_C(0x7fc00000)
#define GPUC_NAN_F64 UINT64_C(0x7ff8000000000000)

/* "i32", "f64" and so on; "struct" for any struct; NULL for what is no type. */
GPUC_API const char *gpuc_type_name(gpuc_type type);

/* One value, which takes the type of the place where it is used. An integer must fit that type's
 * width, signed or unsigned; a real used as an integer must be whole; bytes must have its size.
 * A zeroed scalar is unset, which is not the same as 0. Write `.step = gpuc_real(0.5)`: C also
 * compiles `.step = 0.5`, which is refused where it is used, and `.step = 0`, which is unset. */
typedef struct gpuc_scalar {
    union {
        double f64; /* first, so that a bare number in an initialiser lands here and is noticed */
        int64_t i64;
        uint64_t u64;
        uint8_t bytes[GPUC_MAX_ELEMENT];
    } as;
    gpuc_type type; /* GPUC_I64, GPUC_U64, GPUC_F64 or GPUC_BYTES(size); 0 when unset */
} gpuc_scalar;

GPUC_API gpuc_scalar gpuc_int(int64_t value);
GPUC_API gpuc_scalar gpuc_uint(uint64_t value);
GPUC_API gpuc_scalar gpuc_real(double value);
GPUC_API gpuc_scalar gpuc_bytes(const void *value, size_t size);
