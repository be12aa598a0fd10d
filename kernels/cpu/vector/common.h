/* ---- What the loops of every width share ----
 *
 * A width defines GPUC__V, which gives each function its suffix; GPUC__TARGET, the attribute that
 * enables its instructions; and GPUC__VECTOR_BYTES. Element sizes and methods are plain arguments
 * that are constant once a loop is inlined into its entry in the table. */
#pragma once

#include "../loops.h"

/* Without optimisation nothing is folded, and a sanitizer checks every copy, so forced inlining and
 * unrolling would only multiply the code. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define GPUC__FOLDED static inline __attribute__((always_inline))
#define GPUC__UNROLL_PRAGMA(text) _Pragma(#text)
#else
#define GPUC__FOLDED static inline
#define GPUC__UNROLL_PRAGMA(text)
#endif

#ifdef __clang__
#define GPUC__UNROLLED GPUC__UNROLL_PRAGMA(clang loop unroll(full))
#define GPUC__UNROLLED_BY(times) GPUC__UNROLL_PRAGMA(clang loop unroll_count(times))
#else
#define GPUC__UNROLLED GPUC__UNROLL_PRAGMA(GCC unroll 16)
#define GPUC__UNROLLED_BY(times) GPUC__UNROLL_PRAGMA(GCC unroll times)
#endif

#define GPUC__STEP GPUC__TARGET GPUC__FOLDED
/* Where a loop lies among the cache lines can change its time by a third, so that is fixed. */
#define GPUC__ENTRY GPUC__TARGET __attribute__((aligned(64))) static

/* A vector is this type whatever it holds, and is cast to one of the others to compute. */
#define GPUC__VECTOR GPUC__V(vector)
#define GPUC__LANES(type) type __attribute__((vector_size(GPUC__VECTOR_BYTES)))

#ifdef __clang__
#define GPUC__SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define GPUC__SHUFFLE(a, b, ...) __builtin_shuffle(a, b, __extension__(GPUC__VECTOR){__VA_ARGS__})
#endif

/* Packs the `count` elements at `in` whose bits are set, with no branch. */
__attribute__((unused)) GPUC__FOLDED char *gpuc__keep_each(char *out, const void *in, uint64_t bits,
                                                           size_t size, size_t count)
{
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++, bits >>= 1) {
        memcpy(out, (const char *)in + i * size, size);
        out += (bits & 1) * size;
    }
    return out;
}

/* A plain loop, for the compiler to vectorise: element i of `out` becomes `value`. */
#define GPUC__STORE_EACH(type, count, value)              \
    GPUC__INDEPENDENT                                     \
    for (int32_t i = 0; i < (count); i++) {               \
        type element = (value);                           \
        gpuc__canonicalize(&element, GPUC_TYPE_OF(type)); \
        ((type *)(void *)out)[i] = element;               \
    }

/* The entries of the table: each only calls its loop with its constants. */
// clang-format off
#define GPUC__DEFINE_APPLY(name, method, size)                                                     \
    GPUC__ENTRY void GPUC__V(name##_apply)(char *out, const char *left, const char *right,         \
                                           size_t bytes, const uint64_t *alone, gpuc__rule rule)   \
    { GPUC__V(apply_each)(out, left, right, bytes, alone, rule, method, size); }

#define GPUC__DEFINE_ORDERED(name, method, size)                                                   \
    GPUC__DEFINE_APPLY(name, method, size)                                                         \
    GPUC__ENTRY void GPUC__V(name##_totals)(char *out, const char *in, size_t blocks)              \
    { GPUC__V(totals)(out, in, blocks, method, size); }
#define GPUC__ORDERED(name) {GPUC__V(name##_apply), GPUC__V(name##_totals), NULL, NULL}

#define GPUC__DEFINE_UNORDERED(name, method, size)                                                 \
    GPUC__DEFINE_APPLY(name, method, size)                                                         \
    GPUC__ENTRY uint64_t GPUC__V(name##_fold)(const char *in, size_t bytes, gpuc__rule rule)       \
    { return GPUC__V(fold)(in, bytes, rule, method, size); }                                       \
    GPUC__ENTRY uint64_t GPUC__V(name##_running)(char *out, const char *in, size_t bytes,          \
        uint64_t carry, bool exclusive, const char *ahead, gpuc__rule rule)                        \
    { return GPUC__V(running)(out, in, bytes, carry, exclusive, ahead, rule, method, size); }
#define GPUC__UNORDERED(name)                                                                      \
    {GPUC__V(name##_apply), NULL, GPUC__V(name##_fold), GPUC__V(name##_running)}

#define GPUC__DEFINE_SCAN(name, exclusive, size)                                                   \
    GPUC__ENTRY void GPUC__V(name)(char *out, const char *in, const char *prefixes, size_t blocks, \
                                   const char *ahead)                                              \
    { GPUC__V(scan)(out, in, prefixes, blocks, ahead, exclusive, size); }
#define GPUC__DEFINE_SIZED(size)                                                                   \
    GPUC__DEFINE_SCAN(inclusive##size, false, size)                                                \
    GPUC__DEFINE_SCAN(exclusive##size, true, size)                                                 \
    GPUC__ENTRY void GPUC__V(to_sheet##size)(char *out, const char *in, const char *ahead)         \
    { GPUC__V(transpose)(out, in, ahead, false, size); }                                           \
    GPUC__ENTRY void GPUC__V(from_sheet##size)(char *out, const char *in)                          \
    { GPUC__V(transpose)(out, in, NULL, true, size); }                                             \
    GPUC__ENTRY void GPUC__V(add_rows##size)(char *out, const char *left, const char *right,       \
                                             size_t rows, const char *heads, uint32_t window)      \
    { GPUC__V(add_rows)(out, left, right, rows, heads, window, size); }                            \
    GPUC__ENTRY void GPUC__V(chunks##size)(char *out, const char *in, const uint16_t *bounds,      \
                                           size_t count)                                           \
    { GPUC__V(chunks)(out, in, bounds, count, size); }                                             \
    GPUC__ENTRY void GPUC__V(unzip##size)(char *even, char *odd, const char *in, size_t bytes)     \
    { GPUC__V(unzip)(even, odd, in, bytes, size); }                                                \
    GPUC__ENTRY void GPUC__V(zip##size)(char *out, const char *even, const char *odd, size_t bytes) \
    { GPUC__V(zip)(out, even, odd, bytes, size); }                                                 \
    GPUC__ENTRY void GPUC__V(restarting##size)(char *out, const char *in, size_t bytes,            \
                                               uint64_t carry, const uint64_t *heads)              \
    { GPUC__V(restarting)(out, in, bytes, carry, heads, size); }
#define GPUC__SIZED_LOOPS(size)                                                                    \
    {GPUC__V(unzip##size), GPUC__V(zip##size), GPUC__V(restarting##size),                          \
     {GPUC__V(inclusive##size), GPUC__V(exclusive##size)}, GPUC__V(to_sheet##size),                \
     GPUC__V(from_sheet##size), GPUC__V(add_rows##size), GPUC__V(chunks##size)}
// clang-format on
