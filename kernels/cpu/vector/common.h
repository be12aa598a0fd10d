/* ---- What the loops of every width share ----
 *
 * A width defines GPUC__V, which gives each function its suffix; GPUC__TARGET, the attribute that
 * enables its instructions; and GPUC__VECTOR_BYTES. Element sizes and methods are plain arguments
 * that are constant once a loop is inlined into its entry in the table. */
#pragma once

#include "../loops.h"

/* Without optimisation nothing is folded, so forced inlining would only multiply the code. */
#ifdef __OPTIMIZE__
#define GPUC__FOLDED static inline __attribute__((always_inline))
#else
#define GPUC__FOLDED static inline
#endif

#ifdef __clang__
#define GPUC__UNROLLED _Pragma("clang loop unroll(full)")
#else
#define GPUC__UNROLLED _Pragma("GCC unroll 16")
#endif

#define GPUC__STEP GPUC__TARGET GPUC__FOLDED
#define GPUC__ENTRY GPUC__TARGET static

/* A vector is this type whatever it holds, and is cast to one of the others to compute. */
#define GPUC__VECTOR GPUC__V(vector)
#define GPUC__LANES(type) type __attribute__((vector_size(GPUC__VECTOR_BYTES)))

/* Packs the `count` elements at `in` whose bits are set, with no branch. */
GPUC__FOLDED char *gpuc__keep_each(char *out, const void *in, uint64_t bits, size_t size,
                                   size_t count)
{
    GPUC__UNROLLED
    for (size_t i = 0; i < count; i++) {
        memcpy(out, (const char *)in + i * size, size);
        out += (bits >> i & 1) * size;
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

/* The entries of a gpuc__sweeps: each only calls the loop of combine.h with its constants. */
// clang-format off
#define GPUC__DEFINE_SCAN(name, exclusive, method, size)                                           \
    GPUC__ENTRY void GPUC__V(name)(char *out, const char *in, const char *prefixes, size_t blocks, \
                                   uint64_t flip, const char *ahead)                               \
    { GPUC__V(scan)(out, in, prefixes, blocks, ahead, exclusive, method, size, flip); }
#define GPUC__DEFINE_SWEEPS(name, method, size)                                                    \
    GPUC__DEFINE_SCAN(name##_inclusive, false, method, size)                                       \
    GPUC__DEFINE_SCAN(name##_exclusive, true, method, size)                                        \
    GPUC__ENTRY void GPUC__V(name##_totals)(char *out, const char *in, size_t blocks, uint64_t flip) \
    { GPUC__V(totals)(out, in, blocks, method, size, flip); }                                      \
    GPUC__ENTRY void GPUC__V(name##_fold)(char *out, const char *in, size_t blocks, uint64_t flip) \
    { GPUC__V(fold)(out, in, blocks, method, size, flip); }                                        \
    GPUC__ENTRY uint64_t GPUC__V(name##_combine)(uint64_t left, uint64_t right, uint64_t flip)     \
    { return GPUC__V(combine)(left, right, method, size, flip); }
#define GPUC__SWEEPS(name)                                                                         \
    {GPUC__V(name##_totals), {GPUC__V(name##_inclusive), GPUC__V(name##_exclusive)},               \
     GPUC__V(name##_fold), GPUC__V(name##_combine)}
// clang-format on
