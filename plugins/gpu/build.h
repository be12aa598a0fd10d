/* From a program's text to a kernel, by way of the disk cache. */
#pragma once

#include "text.h"

/* A back end's part. They are called one at a time for a device. */
typedef struct gpu_compiler {
    /* May be NULL. Sets `kernel` if the plugin was built with one of this name. */
    gpuc_status (*prebuilt)(void *user, const char *name, void **kernel);
    /* Appends all that decides a binary besides its source: the compiler, its options, the device.
     * GPUC_ERROR_UNSUPPORTED: there is no compiler. */
    gpuc_status (*identify)(void *user, gpu_text *identity);
    /* GPUC_ERROR_COMPILE leaves the compiler's text in `log`, and no message. */
    gpuc_status (*compile)(void *user, const char *source, gpu_text *binary, gpu_text *log);
    /* GPUC_ERROR_NOT_FOUND, with no message: the program has no kernel of this name. */
    gpuc_status (*load)(void *user, const gpu_text *binary, const char *name, void **kernel);
    void (*unload)(void *user, void *kernel); /* not called for prebuilt ones */
    /* May be NULL. For a driver that caches programs itself: it stands in for `compile` and `load`
     * together, and the disk cache is not used. */
    gpuc_status (*build)(void *user, const char *source, const char *name, void **kernel,
                         gpu_text *log);
} gpu_compiler;

typedef struct gpu_source {
    const gpuc_host *host;
    const gpu_compiler *compiler;
    void *user; /* the compiler's */
    const char *text, *entry;
    const char *title; /* what messages call it */
} gpu_source;

/* Only compiles. GPUC_ERROR_COMPILE comes with the title and the compiler's text. */
gpuc_status gpu_compile(const gpu_source *source, gpu_text *binary);

/* A missing entry point is GPUC_ERROR_COMPILE too. */
gpuc_status gpu_build(const gpu_source *source, void **kernel);
