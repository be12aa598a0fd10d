/* ---- What every part of the implementation uses ---- */
#pragma once

#include "../api/plugin.h"
#include "effort.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Joined, the parts share one file. Alone, as editors and linters see them, they declare what the
 * others define. */
#ifdef GPUC__JOINED
#define GPUC__SHARED static
#else
#define GPUC__SHARED
#endif

#ifdef __cplusplus
#define GPUC__STATIC_ASSERT static_assert
#else
#define GPUC__STATIC_ASSERT _Static_assert
#endif

#define GPUC__LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define GPUC__PRINTF(text, first) __attribute__((format(printf, text, first)))

/* For a switch over one of the lists of names, numbers and texts. */
#define GPUC__TEXT_CASE(name, number, text) \
    case name:                              \
        return text;

#define GPUC__TRY(call)                          \
    do {                                         \
        const gpuc_status gpuc__status = (call); \
        if (gpuc__status)                        \
            return gpuc__status;                 \
    } while (0)

GPUC__TINY uint64_t gpuc__min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

GPUC__TINY uint64_t gpuc__max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a / b, rounded up. */
GPUC__TINY uint64_t gpuc__divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

static inline uint64_t gpuc__round_up(uint64_t a, uint64_t multiple)
{
    return gpuc__divide_up(a, multiple) * multiple;
}

/* a * b + c, or UINT64_MAX if that overflows, which is then past any limit. */
GPUC__TINY uint64_t gpuc__extent(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result;
    if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result))
        return UINT64_MAX;
    return result;
}

/* For a large struct on a hot path. Told the size, gcc would use a string instruction, which takes
 * three times as long as libc does. */
GPUC__TINY void gpuc__clear(void *memory, size_t size)
{
    __asm__("" : "+r"(size));
    memset(memory, 0, size);
}

/* `size` is a multiple of 8. */
GPUC__TINY bool gpuc__is_zero(const void *memory, size_t size)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)memory + at, 8);
        bits |= word;
    }
    return !bits;
}
