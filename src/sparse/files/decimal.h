/* ---- Numbers as decimal text, in both directions ----
 *
 * All is integer arithmetic, so neither the locale nor a compiler's float options can change it. */
#pragma once

#include "../../base/number.h"

#define GPUC__LIKELY(condition) __builtin_expect(!!(condition), 1)

/* Scanning looks at this many bytes past the end of a number, and printing writes as many. */
enum { GPUC__TEXT_SLACK = 64 };

/* The longest that a number prints. */
enum { GPUC__NUMBER_CHARACTERS = 24 };

enum { GPUC__MOST_DIGITS = 19, GPUC__LEAST_POWER = -343, GPUC__GREATEST_POWER = 342 };

/* The leading 64 bits of each power of ten, rounded down. */
typedef struct gpuc__powers {
    uint64_t leading[GPUC__GREATEST_POWER - GPUC__LEAST_POWER + 1];
} gpuc__powers;

GPUC__SHARED void gpuc__powers_init(gpuc__powers *powers);

/* digits * 10^exponent. */
typedef struct gpuc__decimal {
    uint64_t digits;
    int64_t exponent;
    bool negative;
    bool cut;          /* digits that are not all zeros came after the first GPUC__MOST_DIGITS */
    const char *start; /* of the digits in the text */
} gpuc__decimal;

static const uint64_t gpuc__tens[GPUC__MOST_DIGITS + 1] = {1,
                                                           10,
                                                           100,
                                                           1000,
                                                           10000,
                                                           100000,
                                                           1000000,
                                                           10000000,
                                                           100000000,
                                                           1000000000,
                                                           10000000000,
                                                           100000000000,
                                                           1000000000000,
                                                           10000000000000,
                                                           100000000000000,
                                                           1000000000000000,
                                                           10000000000000000,
                                                           100000000000000000,
                                                           1000000000000000000,
                                                           10000000000000000000U};

/* The types that a file's weights can have. */
static inline bool gpuc__is_weight(gpuc_type type)
{
    return type == GPUC_F32 || type == GPUC_F64 || type == GPUC_I32 || type == GPUC_I64;
}

static inline bool gpuc__is_digit(char character)
{
    return (unsigned char)(character - '0') < 10;
}

/* The number that eight bytes from 0 to 9 spell. */
static inline uint64_t gpuc__eight_digits(uint64_t word)
{
    word = (word * (10 << 8 | 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 << 16 | 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return word * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Appends a run of digits, which may be empty, to `value`, which wraps. Returns the run's end. */
static inline __attribute__((always_inline)) const char *gpuc__scan_digits(const char *at,
                                                                           uint64_t *value)
{
    const uint64_t each = UINT64_C(0x0101010101010101);
    for (;; at += 8) {
        uint64_t word;
        memcpy(&word, at, 8);
        word ^= each * '0';
        const uint64_t others = ((word + each * (0x80 - 10)) | word) & each * 0x80;
        if (GPUC__LIKELY(others)) {
            const unsigned last_bit = (unsigned)__builtin_ctzll(others);
            *value = *value * gpuc__tens[last_bit / 8] +
                     gpuc__eight_digits(word << 8 << (63 - last_bit));
            return at + last_bit / 8;
        }
        *value = *value * 100000000 + gpuc__eight_digits(word);
    }
}

/* Scans what C or Fortran would take as a finite decimal number. Returns its end, or NULL. */
GPUC__SHARED const char *gpuc__scan_decimal(const char *at, gpuc__decimal *number);

/* The bits of the nearest GPUC_F32 or GPUC_F64. */
GPUC__SHARED uint64_t gpuc__decimal_to_float(const gpuc__powers *powers,
                                             const gpuc__decimal *number, gpuc_type type);

/* False unless it is whole, and fits. */
GPUC__SHARED bool gpuc__decimal_to_integer(const gpuc__decimal *number, int64_t *value);

/* Prints an integer or a float of 32 or 64 bits, and returns the end. A float has digits enough to
 * read back unchanged, and no more than 15 (6 for an f32) if those do. */
GPUC__SHARED char *gpuc__print_number(char *out, const gpuc__powers *powers, uint64_t bits,
                                      gpuc_type type);
