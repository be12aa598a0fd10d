/* ---- Names as people type them: stray spaces, either case, and slips ---- */
#pragma once

#include "../base/internal.h"

enum { GPUC__NAME_SIZE = 64 };

/* Returns where the text starts, and lowers `length`, to leave out the white space at both ends. */
GPUC__SHARED const char *gpuc__trim(const char *text, size_t *length);

/* These two know only ASCII's letters, so that no locale changes what a file means. */
GPUC__SHARED void gpuc__capitals(char *capitals, size_t size, const char *text);
GPUC__SHARED bool gpuc__same_word(const char *a, const char *b);

/* Finds the nearest of the names offered to it. */
typedef struct gpuc__guess {
    const char *wrong;
    size_t distance;
    char hint[GPUC__NAME_SIZE + 32]; /* `; did you mean "NAME"?`, or empty when none is near */
} gpuc__guess;

GPUC__SHARED gpuc__guess gpuc__guess_begin(const char *wrong);
GPUC__SHARED void gpuc__guess_offer(gpuc__guess *guess, const char *name);
