/* ---- Commands ----
 *
 * A command is a plain value that describes one operation. The gpuc_cmd_ functions only fill it in;
 * it is checked where it is used: in a stream, in a task graph, or over a node of an exec.
 *
 * On every device:
 * - The destination comes first. Views that are walked together must have the same count. Any of
 *   them may take its count from the device, all from the same element, and the rest follow it.
 * - Empty views are valid. A destination may be the same view as a source; any other overlap with
 *   what is written is refused.
 * - Integers wrap. Floats are summed pairwise, in an order that depends on the count alone. */
#pragma once

#include "buffer.h"
#include "function.h"

/* Name, number and text of every kind. The numbers never change. */
#define GPUC_KINDS(X)                     \
    X(GPUC_CMD_MEMSET, 1, "memset")       \
    X(GPUC_CMD_COPY, 2, "copy")           \
    X(GPUC_CMD_FILL, 3, "fill")           \
    X(GPUC_CMD_SEQUENCE, 4, "sequence")   \
    X(GPUC_CMD_TRANSFORM, 5, "transform") \
    X(GPUC_CMD_FOR_EACH, 6, "for_each")   \
    X(GPUC_CMD_REDUCE, 7, "reduce")       \
    X(GPUC_CMD_SCAN, 8, "scan")           \
    X(GPUC_CMD_SELECT, 9, "select")       \
    X(GPUC_CMD_UNIQUE, 10, "unique")

typedef enum gpuc_kind { GPUC_KINDS(GPUC__ENUMERATOR) } gpuc_kind;

/* Float min and max start from the infinities and put -0 below +0; a NaN anywhere gives NaN. */
typedef enum gpuc_operator { GPUC_SUM = 0, GPUC_MIN = 1, GPUC_MAX = 2 } gpuc_operator;

/* Where a command keeps each view. A for_each has its views in its function's order instead. */
enum {
    GPUC_DESTINATION = 0,
    GPUC_SOURCE = 1,
    GPUC_SECOND = 2, /* a transform's second input, a select's flags */
    GPUC_COUNT = 3
};

/* The fields are the arguments and options below. Those that a kind does not take must be zero. */
typedef struct gpuc_command {
    gpuc_kind kind;
    gpuc_operator op;
    uint32_t exclusive;
    uint32_t indices;
    uint64_t batch, period;
    uint64_t width, height, destination_pitch, source_pitch;
    const gpuc_function *function;
    gpuc_scalar value; /* a memset's or a fill's, a sequence's start, an initial value */
    gpuc_scalar step;
    gpuc_scalar parameter;
    gpuc_view views[GPUC_MAX_VIEWS];
    uint64_t reserved[12];
} gpuc_command;

/* With a width, the command works on rows: `width` elements from the start of the view, and again
 * every pitch, and leaves what lies between alone. Such views are dense, with counts on the host.
 */
typedef struct gpuc_memset_options {
    uint64_t width;
    uint64_t height; /* default: as many rows as the destination holds */
    uint64_t pitch;  /* default: the buffer's, or else the width */
    uint64_t reserved[5];
} gpuc_memset_options;

/* Sets elements of 1, 2 or 4 bytes, of any type, to the bits `value`, which must fit them. */
GPUC_API gpuc_command gpuc_cmd_memset(gpuc_view destination, uint32_t value,
                                      const gpuc_memset_options *options);

typedef struct gpuc_copy_options {
    uint64_t width;
    uint64_t height; /* default: as many rows as both views hold, which must agree */
    uint64_t destination_pitch, source_pitch;
    uint64_t reserved[4];
} gpuc_copy_options;

/* Between views of one type. Alone among commands, its buffers may be another device's; it then
 * passes through the host, and submitting it blocks. */
GPUC_API gpuc_command gpuc_cmd_copy(gpuc_view destination, gpuc_view source,
                                    const gpuc_copy_options *options);

/* Sets elements of any type. */
GPUC_API gpuc_command gpuc_cmd_fill(gpuc_view destination, gpuc_scalar value);

typedef struct gpuc_sequence_options {
    gpuc_scalar start; /* default 0 */
    gpuc_scalar step;  /* default 1 */
    uint64_t batch;    /* each value this many times: 0 0 1 1 2 2 */
    uint64_t period;   /* begin again after this many values: 0 1 2 0 1 2 */
    uint64_t reserved[20];
} gpuc_sequence_options;

/* Element i is start + step * k, where k = (i / batch) % period, for numbers of 32 or 64 bits. For
 * floats, k, the product and the sum are each rounded to the type. */
GPUC_API gpuc_command gpuc_cmd_sequence(gpuc_view destination,
                                        const gpuc_sequence_options *options);

typedef struct gpuc_transform_options {
    gpuc_view second; /* for a function of two inputs */
    gpuc_scalar parameter;
    uint64_t reserved[23];
} gpuc_transform_options;

/* Applies a GPUC_MAP to each element. The views must have the function's types. */
GPUC_API gpuc_command gpuc_cmd_transform(gpuc_view destination, gpuc_view source,
                                         const gpuc_function *function,
                                         const gpuc_transform_options *options);

typedef struct gpuc_for_each_options {
    gpuc_scalar parameter;
    uint64_t reserved[7];
} gpuc_for_each_options;

/* Calls a GPUC_FOR_EACH for each index of views[0], in any order. The views are dense, in the order
 * of the function's list, and of any lengths; the function must stay inside them. Only the first
 * may take its count from the device. */
GPUC_API gpuc_command gpuc_cmd_for_each(const gpuc_view *views, size_t view_count,
                                        const gpuc_function *function,
                                        const gpuc_for_each_options *options);

typedef struct gpuc_reduce_options {
    gpuc_operator op;
    gpuc_scalar initial; /* stands to the left of everything */
    uint64_t reserved[46];
} gpuc_reduce_options;

/* Combines `source` into the one element of `result`, a number of 32 or 64 bits. The source has the
 * same type, or a narrower integer or float of which that holds every value: u8 into u64, f32 into
 * f64, but no integer into a float. With nothing to combine, the result is 0, or for min and max
 * the type's highest and lowest value. */
GPUC_API gpuc_command gpuc_cmd_reduce(gpuc_view result, gpuc_view source,
                                      const gpuc_reduce_options *options);

typedef struct gpuc_scan_options {
    gpuc_operator op;
    uint32_t exclusive; /* non-zero: element i combines the elements before i, and not i itself */
    gpuc_scalar initial;
    uint64_t reserved[46];
} gpuc_scan_options;

/* Running totals, with the types of a reduce. */
GPUC_API gpuc_command gpuc_cmd_scan(gpuc_view destination, gpuc_view source,
                                    const gpuc_scan_options *options);

/* With neither flags nor a predicate, the source's integers are their own flags. */
typedef struct gpuc_select_options {
    gpuc_view flags;                /* integers of any size; any non-zero one selects */
    const gpuc_function *predicate; /* a GPUC_MAP of one input that returns bool */
    gpuc_scalar parameter;
    uint64_t indices; /* non-zero: write indices, as integers of 32 or 64 bits, not values */
    uint64_t reserved[13];
} gpuc_select_options;

/* Packs the selected numbers into the start of `destination`, in order, and writes how many there
 * are to `count`, one GPUC_U64. The destination is at least as long as the source, and the rest of
 * it is left alone. */
GPUC_API gpuc_command gpuc_cmd_select(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_select_options *options);

typedef struct gpuc_unique_options {
    uint64_t reserved[40];
} gpuc_unique_options;

/* Selects each number that is not == the one before it: -0 repeats +0, and every NaN stays. */
GPUC_API gpuc_command gpuc_cmd_unique(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_unique_options *options);

typedef struct gpuc_command_info {
    uint64_t scratch_bytes; /* the device memory that it needs besides its views */
    uint64_t staged;        /* non-zero: the device declines it, so it passes through the CPU */
    char reason[256];       /* why, if so */
    uint64_t reserved[6];
} gpuc_command_info;

/* Checks a command and says how the device would run it. Runs nothing. `info` may be NULL. */
GPUC_API gpuc_status gpuc_command_check(gpuc_device *device, gpuc_command command,
                                        gpuc_command_info *info);
