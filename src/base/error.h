/* ---- The thread's last error ---- */
#pragma once

#include "internal.h"

enum { GPUC__MESSAGE_SIZE = 4096 };

/* Sets the message, which may quote gpuc_last_error(), and returns `status`. */
GPUC__SHARED GPUC__PRINTF(2, 3) gpuc_status
    gpuc__set_error(gpuc_status status, const char *format, ...);

/* The same, written so that compilers and analysers see the status come back. */
#define gpuc__fail(status, ...) (gpuc__set_error(status, __VA_ARGS__), status)
#define gpuc__refuse(...) gpuc__fail(GPUC_ERROR_ARGUMENT, __VA_ARGS__)

/* Returns from a public function when one of its arguments is NULL. */
#define GPUC__REQUIRE(argument)                                         \
    do {                                                                \
        if (!(argument))                                                \
            return gpuc__refuse("%s: %s is NULL", __func__, #argument); \
    } while (0)

/* Returns from a public function when the reserved tail of its `options` is not zero. */
#define GPUC__REQUIRE_RESERVED(options)                                          \
    do {                                                                         \
        if (!gpuc__is_zero((options)->reserved, sizeof(options)->reserved))      \
            return gpuc__refuse("%s: options->reserved must be zero", __func__); \
    } while (0)

/* Points `options` at zeros when it is NULL. */
#define GPUC__DEFAULTS(type, options) \
    static const union {              \
        char zero;                    \
        type defaults;                \
    } gpuc__zeros = {0};              \
    options = options ? options : &gpuc__zeros.defaults
