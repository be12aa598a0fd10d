/* C that both the host's compiler and nvcc build, so that each checks the other's result. An
 * expression sees two words `a` and `b`, and the same bits as floats `x`, `y` and doubles `u`, `v`.
 */
#ifndef SIM_CHECKS_EXPRESSIONS_H
#define SIM_CHECKS_EXPRESSIONS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define BOTH static __device__
#define APART static __device__ __attribute__((noinline))
#define TABLE __constant__
#else
#define BOTH static
#define APART static
#define TABLE static const
#endif

TABLE int16_t primes[] = {2, -3, 5, -7, 11, -13, 17, -19};

typedef struct {
    double weight;
    int8_t small[3];
    uint32_t count;
} record;

APART record advance(record old, uint64_t by)
{
    if (by & 1)
        return old;
    old.small[by % 3] = (int8_t)(by >> 8);
    old.count += (uint32_t)by;
    return old;
}

BOTH uint64_t through_calls(uint64_t a, uint64_t b)
{
    record made = {1.5, {1, -2, 3}, 4};
    made = advance(a & 2 ? advance(made, a) : made, b);
    return (uint64_t)(made.small[0] + made.small[1] * 3 + made.small[2] * 5) + made.count;
}

/* Local memory, and loops that every lane leaves at another time. */
BOTH uint64_t sorted_bytes(uint64_t a)
{
    uint8_t bytes[8];
    for (int i = 0; i < 8; i++, a >>= 8) {
        int place = i;
        for (; place && bytes[place - 1] > (uint8_t)a; place--)
            bytes[place] = bytes[place - 1];
        bytes[place] = (uint8_t)a;
    }
    memcpy(&a, bytes, sizeof a);
    return a;
}

BOTH uint64_t collatz(uint32_t n)
{
    uint64_t steps = 0;
    for (; n > 1 && steps < 60; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

BOTH uint64_t by_cases(uint64_t a, uint64_t b)
{
    switch (a % 11) {
    case 0:
        return b / 3;
    case 1:
        return collatz((uint32_t)b);
    case 2:
        return b * b;
    case 3:
        return b % 1000;
    case 4:
        return sorted_bytes(b);
    case 5:
        return b >> 7;
    case 6:
        return b ^ a;
    case 7:
        return a / (b | 1);
    default:
        return 0;
    }
}

#define FOR_TYPE(X, name, type, unsigned_type, bits)                                             \
    X(name##_arithmetic, type, (unsigned_type)a *(uint64_t)(type)b + a - (b >> 3))               \
    X(name##_quotient, type, (type)b && (type)b != (type)-1 ? (type)a / (type)b : 0)             \
    X(name##_remainder, type, (type)b && (type)b != (type)-1 ? (type)a % (type)b : 0)            \
    X(name##_by_constant, type, (type)a / 7 + (type)b % 10)                                      \
    X(name##_shifts, type, (type)((type)a >> b % bits) ^ (type)(a << (b >> 8) % bits))           \
    X(name##_least, type, (type)a < (type)b ? a : b)                                             \
    X(name##_compared, int, ((type)a <= (type)b) + 2 * ((type)a == (type)b) + 4 * ((type)a > 5)) \
    X(name##_widened, int64_t, (type)a)                                                          \
    X(name##_to_float, float, (type)a)                                                           \
    X(name##_to_double, double, (type)a)                                                         \
    X(name##_from_float, type, x > 0 && x < (float)(1ull << (bits - 1)) ? x : 0)                 \
    X(name##_from_double, type, u > 0 && u < (double)(1ull << (bits - 1)) ? u : 0)

#define FOR_FLOAT(X, type, f, p, q)                                 \
    X(type##_sum, type, p + q)                                      \
    X(type##_difference, type, p - q)                               \
    X(type##_unfused, type, p *q + p)                               \
    X(type##_fused, type, fma##f(p, q, -p))                         \
    X(type##_quotient, type, p / q)                                 \
    X(type##_reciprocal, type, 1 / p)                               \
    X(type##_root, type, sqrt##f(p))                                \
    X(type##_floor, type, floor##f(p))                              \
    X(type##_ceiling, type, ceil##f(p))                             \
    X(type##_nearest, type, rint##f(p))                             \
    X(type##_round, type, round##f(p))                              \
    X(type##_sign, type, isnan(q) ? 0 : copysign##f(fabs##f(p), q)) \
    X(type##_modulus, type, fmod##f(p, q))                          \
    X(type##_compared, int, (p < q) + 2 * (p >= q) + 4 * (p != q) + 8 * !(p > q) + 16 * !!isinf(p))

/* X(name, type of the result, expression) */
#define EXACT_EXPRESSIONS(X)                                                 \
    FOR_TYPE(X, i8, int8_t, uint8_t, 8)                                      \
    FOR_TYPE(X, u8, uint8_t, uint8_t, 8)                                     \
    FOR_TYPE(X, i16, int16_t, uint16_t, 16)                                  \
    FOR_TYPE(X, u16, uint16_t, uint16_t, 16)                                 \
    FOR_TYPE(X, i32, int32_t, uint32_t, 32)                                  \
    FOR_TYPE(X, u32, uint32_t, uint32_t, 32)                                 \
    FOR_TYPE(X, i64, int64_t, uint64_t, 64)                                  \
    FOR_TYPE(X, u64, uint64_t, uint64_t, 64)                                 \
    FOR_FLOAT(X, float, f, x, y)                                             \
    FOR_FLOAT(X, double, , u, v)                                             \
    X(narrowed, float, u)                                                    \
    X(broadened, double, x)                                                  \
    X(wide_product, int64_t, (int64_t)(int32_t)a *(int32_t)b)                \
    X(rotated, uint32_t, (uint32_t)a << (b & 31) | (uint32_t)a >> (-b & 31)) \
    X(looked_up, int, primes[a % 8])                                         \
    X(calls, uint64_t, through_calls(a, b))                                  \
    X(local_memory, uint64_t, sorted_bytes(a))                               \
    X(loop, uint64_t, collatz((uint32_t)a))                                  \
    X(cases, uint64_t, by_cases(a, b))

/* CUDA's libm and the host's agree to a few units in the last place. */
#define FOR_LIBM(X, type, f, p, q)        \
    X(type##_sin, type, sin##f(p))        \
    X(type##_tan, type, tan##f(p))        \
    X(type##_exp, type, exp##f(p))        \
    X(type##_log, type, log##f(p))        \
    X(type##_pow, type, pow##f(p, q))     \
    X(type##_atan2, type, atan2##f(p, q)) \
    X(type##_tanh, type, tanh##f(p))      \
    X(type##_cbrt, type, cbrt##f(p))      \
    X(type##_hypot, type, hypot##f(p, q)) \
    X(type##_erf, type, erf##f(p))

#define CLOSE_EXPRESSIONS(X) FOR_LIBM(X, float, f, x, y) FOR_LIBM(X, double, , u, v)

/* Defines `evaluate_NAME`, which gives the result's bits. */
#define DEFINE_EVALUATE(name, type, expression)           \
    BOTH uint64_t evaluate_##name(uint64_t a, uint64_t b) \
    {                                                     \
        float x, y;                                       \
        double u, v;                                      \
        memcpy(&x, &a, sizeof x);                         \
        memcpy(&y, &b, sizeof y);                         \
        memcpy(&u, &a, sizeof u);                         \
        memcpy(&v, &b, sizeof v);                         \
        type result = (type)(expression);                 \
        uint64_t bits = 0;                                \
        memcpy(&bits, &result, sizeof result);            \
        return bits;                                      \
    }

EXACT_EXPRESSIONS(DEFINE_EVALUATE) // NOLINT(bugprone-signed-char-misuse): one extends a sign
CLOSE_EXPRESSIONS(DEFINE_EVALUATE)

#endif
