#pragma once

#include "buffer.h"
#include "function.h"

/* ---- Commands ----
 *
 * A command is a plain value that describes one operation. The gpuc_cmd_ functions only fill it in;
 * it is checked where it is used: in a stream, in a task graph, or over a node of an exec.
 *
 * On every device:
 * - Destinations come first. Views that are walked together must have the same count. Any of them
 *   may take its count from the device, all from the same element, and the rest follow it. A view
 *   that is looked into, not walked, is a table, and may take its count from another element.
 * - Any view may be strided, or empty. A destination may be the same view as a source that is
 *   walked with it; any other overlap with what is written is refused.
 * - Integers wrap. Floats are combined pairwise, in an order that depends on the count alone. Half
 *   floats are computed as f32 and rounded once, and fit a user function wherever it has a float.
 * - Indices and offsets are integers of 32 or 64 bits. One that is out of range is a fault: nothing
 *   outside the command's views is touched, and the stream's next wait returns GPUC_ERROR_RANGE. */

/* Name, number and text of every kind. The numbers never change. */
#define GPUC_KINDS(X)                                          \
    X(GPUC_CMD_MEMSET, 1, "memset")                            \
    X(GPUC_CMD_COPY, 2, "copy")                                \
    X(GPUC_CMD_FILL, 3, "fill")                                \
    X(GPUC_CMD_SEQUENCE, 4, "sequence")                        \
    X(GPUC_CMD_TRANSFORM, 5, "transform")                      \
    X(GPUC_CMD_FOR_EACH, 6, "for_each")                        \
    X(GPUC_CMD_REDUCE, 7, "reduce")                            \
    X(GPUC_CMD_SCAN, 8, "scan")                                \
    X(GPUC_CMD_SELECT, 9, "select")                            \
    X(GPUC_CMD_UNIQUE, 10, "unique")                           \
    X(GPUC_CMD_CONVERT, 11, "convert")                         \
    X(GPUC_CMD_COMPUTE, 12, "compute")                         \
    X(GPUC_CMD_ADJACENT_DIFFERENCE, 13, "adjacent_difference") \
    X(GPUC_CMD_RANDOM, 14, "random")                           \
    X(GPUC_CMD_REDUCE_SEGMENTS, 15, "reduce_segments")         \
    X(GPUC_CMD_REDUCE_BY_KEY, 16, "reduce_by_key")             \
    X(GPUC_CMD_SCAN_SEGMENTS, 17, "scan_segments")             \
    X(GPUC_CMD_SCAN_BY_KEY, 18, "scan_by_key")                 \
    X(GPUC_CMD_PARTITION, 19, "partition")                     \
    X(GPUC_CMD_RUN_LENGTHS, 20, "run_lengths")                 \
    X(GPUC_CMD_SORT, 21, "sort")                               \
    X(GPUC_CMD_MERGE, 22, "merge")                             \
    X(GPUC_CMD_GATHER, 23, "gather")                           \
    X(GPUC_CMD_SCATTER, 24, "scatter")                         \
    X(GPUC_CMD_HISTOGRAM, 25, "histogram")                     \
    X(GPUC_CMD_LOWER_BOUND, 26, "lower_bound")                 \
    X(GPUC_CMD_UPPER_BOUND, 27, "upper_bound")                 \
    X(GPUC_CMD_SPMV, 28, "spmv")                               \
    X(GPUC_CMD_EXPAND, 29, "expand")                           \
    X(GPUC_CMD_RELAX, 30, "relax")                             \
    X(GPUC_CMD_HOOK, 31, "hook")                               \
    X(GPUC_CMD_INTERSECT, 32, "intersect")                     \
    X(GPUC_CMD_RANK, 33, "rank")                               \
    X(GPUC_CMD_KERNEL, 34, "kernel")                           \
    X(GPUC_CMD_HOST, 35, "host")                               \
    X(GPUC_CMD_EMPTY, 36, "empty")                             \
    X(GPUC_CMD_RECORD, 37, "record")                           \
    X(GPUC_CMD_WAIT, 38, "wait")                               \
    X(GPUC_CMD_GRAPH, 39, "graph")                             \
    X(GPUC_CMD_IF, 40, "if")                                   \
    X(GPUC_CMD_WHILE, 41, "while")

typedef enum gpuc_kind { GPUC_KINDS(GPUC__ENUMERATOR) } gpuc_kind;

typedef enum gpuc_operator {
    /* For reduce, scan and compute. Float min and max start from the infinities and put -0 below
     * +0; a NaN anywhere gives NaN. The bitwise three take integers. */
    GPUC_SUM = 0,
    GPUC_MIN = 1,
    GPUC_MAX = 2,
    GPUC_PRODUCT = 3,
    GPUC_AND = 4,
    GPUC_OR = 5,
    GPUC_XOR = 6,
    /* For reduce and scan: the index, in the whole source, of the first element that is the min or
     * the max, which is the first NaN if there is one. Of no elements it is -1: all bits set. */
    GPUC_ARGMIN = 7,
    GPUC_ARGMAX = 8,
    /* For compute. An integer quotient is cut towards 0, and is 0 when the divisor is. */
    GPUC_DIFFERENCE = 9,
    GPUC_QUOTIENT = 10,
    /* For compute, into GPUC_U8, as 0 or 1. They compare as C does. */
    GPUC_EQUAL = 11,
    GPUC_UNEQUAL = 12,
    GPUC_LESS = 13,
    GPUC_LESS_EQUAL = 14,
    GPUC_GREATER = 15,
    GPUC_GREATER_EQUAL = 16,
    /* For compute, of one input. The square root takes floats. */
    GPUC_NEGATE = 17,
    GPUC_ABSOLUTE = 18,
    GPUC_SQUARE_ROOT = 19
} gpuc_operator;

/* Where a command keeps each view; a constructor's comment ends with any that are not obvious. A
 * for_each, a kernel and a host command have theirs in the order given instead. */
enum {
    GPUC_DESTINATION = 0,
    GPUC_SOURCE = 1,
    GPUC_SECOND = 2, /* walked with the source: a second input, flags, values or indices */
    GPUC_COUNT = 3,
    GPUC_SECOND_DESTINATION = 4,
    GPUC_TABLE = 5,
    GPUC_THIRD = 6
};

typedef struct gpuc_event gpuc_event;
typedef struct gpuc_graph gpuc_graph;
typedef struct gpuc_kernel gpuc_kernel;
typedef void gpuc_callback(void *user);

/* The fields are the constructors' arguments and options. Those that a kind does not take must be
 * zero. */
typedef struct gpuc_command {
    gpuc_kind kind;
    gpuc_operator op;
    uint8_t exclusive, indices, descending, distinct, saturate, reserved_flags[3];
    uint64_t batch, period;
    uint64_t width, height, destination_pitch, source_pitch;
    uint64_t seed, substream, first;
    const gpuc_function *function, *map;
    const gpuc_kernel *kernel;
    uint32_t grid[3], block[3], shared_bytes;
    uint32_t written; /* of a host command, a bit for each view that it writes */
    gpuc_callback *callback;
    void *user;
    gpuc_event *event;
    gpuc_graph *graph;
    gpuc_scalar value; /* also a sequence's start, an initial value, a histogram's lower edge */
    gpuc_scalar step;  /* also a histogram's upper edge */
    gpuc_scalar parameter;
    gpuc_view views[GPUC_MAX_VIEWS];
    uint64_t reserved[8];
} gpuc_command;

typedef struct gpuc_command_info {
    uint64_t scratch_bytes; /* the device memory that it needs besides its views */
    uint64_t staged;        /* non-zero: the device declines it, so it passes through the CPU */
    char reason[256];       /* why, if so */
    uint64_t reserved[6];
} gpuc_command_info;

/* Checks a command and says how the device would run it. Runs nothing, but compiles what it would
 * need. `info` may be NULL. */
GPUC_API gpuc_status gpuc_command_check(gpuc_device *device, gpuc_command command,
                                        gpuc_command_info *info);
