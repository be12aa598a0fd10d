/* ---- Descriptors of user functions ----
 *
 * The macros of "Writing user functions" fill these in. A binding for another language fills them
 * by hand. A descriptor must outlive the commands that name it. */
#pragma once

#include "device.h"
#include "types.h"

enum { GPUC_MAX_VIEWS = 8, GPUC_MAX_ARGUMENTS = 16 };

/* A struct, helper function or constant that user functions depend on. */
typedef struct gpuc_declaration {
    const char *name;
    const char *text;                 /* C, in which GPUC_CONSTANT_MEMORY qualifies a constant */
    const struct gpuc_argument *uses; /* all GPUC_USES, ended by GPUC_END */
    uint64_t reserved[5];
} gpuc_declaration;

typedef enum gpuc_role {
    GPUC_END = 0,
    GPUC_IN = 1,    /* of a map, an element; of a for_each, a pointer to a view's const elements */
    GPUC_OUT = 2,   /* of a for_each, a pointer to a view's elements */
    GPUC_INDEX = 3, /* a uint64_t: the element's index in its view */
    GPUC_TOTAL = 4, /* a uint64_t: how many indices there are */
    GPUC_PARAMETER = 5, /* the command's parameter, by value; at most one */
    GPUC_USES = 6       /* no argument, but a dependency */
} gpuc_role;

typedef struct gpuc_argument {
    gpuc_role role;
    const char *name;
    gpuc_type type;
    const char *type_name;               /* how the text spells a struct type */
    const gpuc_declaration *declaration; /* for GPUC_USES */
    uint64_t reserved[3];
} gpuc_argument;

/* What a loop on the CPU is to do: indices `first` up to `first + count`, of `total`. */
typedef struct gpuc_span {
    uint64_t first, count, total;
    const void *parameter;
    /* A map's results and then its inputs, each dense and starting at element `first`; the results
     * may be an input. A for_each's views, each from its element 0. */
    void *data[GPUC_MAX_VIEWS];
    uint64_t reserved[4];
} gpuc_span;

typedef void gpuc_loop(const gpuc_span *span);

enum { GPUC_PORTABLE = 0, GPUC_AVX2 = 1, GPUC_AVX512 = 2 };

typedef struct gpuc_function {
    const char *name;
    gpuc_type result;               /* 0 for a for_each; a bool is GPUC_U8 */
    const char *result_name;        /* how the text spells a struct type */
    const gpuc_argument *arguments; /* up to GPUC_MAX_ARGUMENTS, then GPUC_END */
    const char *body;               /* C, braces included; NULL to run on the CPU only */
    gpuc_loop *loops[4];            /* by width; the portable one stands in for any that is NULL */
    uint64_t reserved[7];
} gpuc_function;

/* Compiles the function as the plugin `plugin` ("cuda") would, with no device. The context may be
 * NULL. GPUC_ERROR_COMPILE comes with the compiler's text. */
GPUC_API gpuc_status gpuc_function_check(gpuc_context *context, const char *plugin,
                                         const gpuc_function *function);
