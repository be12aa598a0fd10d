/* ---- A file or a pipe, read in pieces of whole lines ----
 *
 * Nothing is mapped: a piece is parsed while it is in the cache, and a file that shrinks meanwhile
 * cannot fault. */
#pragma once

#include "../../base/error.h"
#include "decimal.h"

/* A piece is also the longest line. With its text go a last line end and the slack. */
enum { GPUC__PIECE_BYTES = 128 << 10, GPUC__PIECE_ROOM = GPUC__PIECE_BYTES + 2 * GPUC__TEXT_SLACK };

typedef struct gpuc__input {
    int descriptor;
    bool owned, ended;
    uint64_t size;  /* 0 if unknown */
    uint64_t taken; /* bytes so far */
    size_t held;    /* bytes that were read, and start the next piece */
    char rest[GPUC__PIECE_BYTES + 1];
} gpuc__input;

/* Close it even if this fails. These messages have a cause and no path. */
GPUC__SHARED gpuc_status gpuc__input_open(gpuc__input *input, const char *path);
GPUC__SHARED void gpuc__input_close(gpuc__input *input);

/* `length` is 0 at the end. A line end is never split between two pieces. */
GPUC__SHARED gpuc_status gpuc__input_take(gpuc__input *input, char text[GPUC__PIECE_ROOM],
                                          size_t *length);

/* Puts the end of the latest piece back. */
GPUC__SHARED void gpuc__input_return(gpuc__input *input, const char *text, size_t length);
