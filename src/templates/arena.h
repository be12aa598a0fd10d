/* ---- Memory that is freed all at once, and text that grows ---- */
#pragma once

#include "../base/host.h"

/* Set `host`, and leave the rest zero. */
typedef struct gpuc__arena {
    const gpuc_host *host;
    struct gpuc__arena_block *newest;
} gpuc__arena;

/* Zeroed. From these three, NULL comes with the message set. */
GPUC__SHARED void *gpuc__arena_take(gpuc__arena *arena, uint64_t size);
GPUC__SHARED GPUC__PRINTF(2, 3) char *gpuc__arena_print(gpuc__arena *arena, const char *format,
                                                        ...);
/* A copy of `length` bytes of text, less the white space at both ends. */
GPUC__SHARED char *gpuc__arena_trim(gpuc__arena *arena, const char *text, size_t length);
GPUC__SHARED void gpuc__arena_clear(gpuc__arena *arena);

#define GPUC__ARENA_NEW(arena, type, count) \
    ((type *)gpuc__arena_take(arena, gpuc__extent(count, sizeof(type), 0)))

/* A failure to grow stays in `status`, so that a writer need only look once, at the end. */
typedef struct gpuc__text {
    const gpuc_host *host;
    char *bytes;
    size_t length, capacity;
    gpuc_status status;
} gpuc__text;

GPUC__SHARED gpuc__text gpuc__text_begin(const gpuc_host *host);
/* Does nothing when `text` is NULL, which stands for a reason that nobody asked for. */
GPUC__SHARED GPUC__PRINTF(2, 3) void gpuc__text_add(gpuc__text *text, const char *format, ...);
GPUC__SHARED const char *gpuc__text_get(const gpuc__text *text);
/* Frees the text and returns its status. */
GPUC__SHARED gpuc_status gpuc__text_end(gpuc__text *text);
/* Ends the text by making it the message. Returns `status`, unless the text could not grow. */
GPUC__SHARED gpuc_status gpuc__text_fail(gpuc__text *text, gpuc_status status);
