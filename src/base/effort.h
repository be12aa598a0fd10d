/* ---- How hard gcc optimises, which decides how long the implementation takes to compile ---- */
#pragma once

/* GPUC__EFFORT takes gcc's options, which hold until GPUC__USUAL_EFFORT. */
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define GPUC__PRAGMA(text) _Pragma(#text)
#define GPUC__EFFORT(...) \
    _Pragma("GCC push_options") GPUC__PRAGMA(GCC optimize(__VA_ARGS__, "fp-contract=off"))
#define GPUC__USUAL_EFFORT _Pragma("GCC pop_options")
#else
#define GPUC__EFFORT(...)
#define GPUC__USUAL_EFFORT
#endif

/* For a small function on a hot path: gcc inlines no other into code of a different effort. */
#define GPUC__TINY static inline __attribute__((always_inline, unused))

/* For what runs once a file, or once a failure. Built for size, it compiles in half the time. */
#define GPUC__COLD __attribute__((cold, noinline))

/* The kernels are vectorised by hand or say so, and gain nothing from these passes. */
#define GPUC__LEAN_EFFORT                                                                 \
    GPUC__EFFORT("no-tree-slp-vectorize", "no-tree-loop-vectorize", "no-schedule-insns2", \
                 "no-gcse", "no-thread-jumps", "no-ipa-icf-functions")
