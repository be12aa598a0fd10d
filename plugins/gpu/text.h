/* A growing text. After a failed allocation it takes nothing more, so writers check once. */
#pragma once

#include "../../src/api/plugin.h"

typedef struct gpu_text {
    const gpuc_host *host;
    char *bytes; /* ended by a zero, which `size` does not count */
    size_t size, capacity;
    gpuc_status status;
} gpu_text;

/* With `bytes` NULL it only grows, for the caller to fill. */
void gpu_text_append(gpu_text *text, const void *bytes, size_t size);
void gpu_text_write(void *text, const char *string); /* fit to be a callback */
void gpu_text_print(gpu_text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Leaves it empty, and fit to be used again. */
void gpu_text_free(gpu_text *text);

/* Tells texts apart and finds damage. It is no defence against one who means to collide. */
uint64_t gpu_hash(const void *bytes, size_t size);
