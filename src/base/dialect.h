/* ---- The implementation in a C++ file ---- */
#pragma once

/* C++ compilers take C's designated initializers and compound literals, with C's meaning, but warn
 * of them, and g++ 12 of its own AVX-512 header. Between these two they do not; the first pair of
 * names lets each compiler skip the other's. */
#ifdef __cplusplus
#define GPUC__QUIET(text) _Pragma(#text)
#define GPUC__IGNORE(name) GPUC__QUIET(GCC diagnostic ignored name)
// clang-format off
#ifdef __NVCC__ /* It passes gcc's pragmas on, with a warning. */
#define GPUC__BEGIN_NVCC _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675")
#define GPUC__END_NVCC _Pragma("nv_diagnostic pop")
#else
#define GPUC__BEGIN_NVCC
#define GPUC__END_NVCC
#endif
#define GPUC__BEGIN_C                                                                        \
    GPUC__BEGIN_NVCC _Pragma("GCC diagnostic push")                                          \
    GPUC__IGNORE("-Wpragmas") GPUC__IGNORE("-Wunknown-warning-option")                       \
    GPUC__IGNORE("-Wpedantic") GPUC__IGNORE("-Wmissing-field-initializers")                  \
    GPUC__IGNORE("-Wc++20-extensions") GPUC__IGNORE("-Wdeprecated-enum-enum-conversion")     \
    GPUC__IGNORE("-Wdeprecated-anon-enum-enum-conversion")                                   \
    GPUC__IGNORE("-Wuninitialized") GPUC__IGNORE("-Wmaybe-uninitialized")
// clang-format on
#define GPUC__END_C _Pragma("GCC diagnostic pop") GPUC__END_NVCC
#else
#define GPUC__BEGIN_C
#define GPUC__END_C
#endif
