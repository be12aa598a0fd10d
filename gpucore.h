/* gpucore: streams, buffers, task graphs and parallel primitives, on the CPU or a GPU.
 *
 * In one C file of the program, write
 *
 *     #define GPUCORE_IMPLEMENTATION
 *     #include "gpucore.h"
 *
 * and build with `cc -O2 program.c -lm` (glibc before 2.34 adds -ldl -pthread). Then:
 *
 *     gpuc_device_open(NULL, NULL, &device);                      the best device
 *     gpuc_buffer_create(device, GPUC_I32, 8, NULL, &buffer);
 *     gpuc_stream *stream = gpuc_device_stream(device);
 *     gpuc_view all = gpuc_buffer_view(buffer);
 *     gpuc_submit(stream, gpuc_cmd_sequence(all, NULL));          0 1 2 ... 7
 *     gpuc_submit(stream, gpuc_cmd_scan(all, all, NULL));         destination first
 *     gpuc_read(stream, sums, sizeof sums, all);                  waits
 *     gpuc_buffer_release(buffer);
 *     gpuc_device_release(device);
 *
 * A call that can fail returns a gpuc_status, 0 for success, and gpuc_last_error() says why. The
 * library never aborts or prints. The CPU device is in this file; a GPU needs devices.xml, a plugin
 * and libxml2, which are all found at run time. Every device gives the same bits.
 *
 * Defines: GPUCORE_STATIC keeps every function private to the file. GPUCORE_DATA_DIR names the
 * folder of devices.xml. Environment: GPUCORE_DEVICE, GPUCORE_DATA_DIR, GPUCORE_DEVICES,
 * GPUCORE_PLUGIN_PATH, GPUCORE_CPU_WIDTH, GPUCORE_CPU_THREADS.
 *
 * The comments below are the reference. `make` joins this file from src/ and kernels/cpu/, so edit
 * those. Copyright (c) 2026 The gpucore authors. SPDX-License-Identifier: MIT */
#ifndef GPUCORE_H
#define GPUCORE_H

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

/* ---- Buffers and views ----
 *
 * Every offset, count, stride, width and pitch is in elements. */

/* ---- Contexts and devices ----
 *
 * Objects are counted references. Whatever needs an object holds it, so they may be released in any
 * order, and from any thread. Releasing NULL does nothing.
 *
 * In an options struct zero means the default, and NULL means all defaults. `reserved` must be
 * zero. */

/* ---- Versions, linkage and statuses ---- */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPUC_VERSION "0.1.0"

#ifdef __cplusplus
#define GPUC__EXTERN extern "C"
#else
#define GPUC__EXTERN extern
#endif

#ifdef GPUCORE_STATIC
#define GPUC_API static __attribute__((unused))
#else
#define GPUC_API GPUC__EXTERN __attribute__((visibility("default")))
#endif

/* Name, number and text of every status. The numbers never change. */
#define GPUC_STATUSES(X)                                                                   \
    X(GPUC_OK, 0, "success")                                                               \
    X(GPUC_ERROR_ARGUMENT, 1, "an argument breaks a rule")                                 \
    X(GPUC_ERROR_MEMORY, 2, "out of host or device memory")                                \
    X(GPUC_ERROR_NOT_FOUND, 3, "no such device, attribute, definition or library")         \
    X(GPUC_ERROR_UNSUPPORTED, 4, "valid, but not something that this device can do")       \
    X(GPUC_ERROR_FILE, 5, "a file is unreadable or malformed")                             \
    X(GPUC_ERROR_PLUGIN, 6, "a plugin is missing or does not fit")                         \
    X(GPUC_ERROR_COMPILE, 7, "a user function does not compile for the device")            \
    X(GPUC_ERROR_DEVICE, 8, "the device or its driver failed")                             \
    X(GPUC_ERROR_SYSTEM, 9, "the operating system refused, or the object predates a fork") \
    X(GPUC_ERROR_RANGE, 10, "queued work met an index or an offset that is out of range")

#define GPUC__ENUMERATOR(name, number, text) name = number,
typedef enum gpuc_status { GPUC_STATUSES(GPUC__ENUMERATOR) } gpuc_status;

/* Why the latest failed call on this thread failed: the argument, its value and the rule. Valid
 * until the thread's next call. A refused call changes nothing. */
GPUC_API const char *gpuc_last_error(void);

/* The fixed text of a status. */
GPUC_API const char *gpuc_status_text(gpuc_status status);

typedef struct gpuc_context gpuc_context;
typedef struct gpuc_device gpuc_device;

typedef enum gpuc_log_level {
    GPUC_LOG_WARNING = 1, /* slower than it could be: a staged command, a card left unused */
    GPUC_LOG_INFO = 2     /* a choice that was made */
} gpuc_log_level;

/* The callbacks may be called from any thread, and may not call gpucore. */
typedef struct gpuc_context_options {
    /* Both or neither. They give all host memory except CPU buffers from 1 MiB up, which are
     * mapped from the system so that they get huge pages. The alignment is a power of two. */
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*free)(void *user, void *memory);
    void (*log)(void *user, gpuc_log_level level, const char *message);
    void *user;
    const char *devices_path; /* a file of device templates, laid over all others */
    const char *devices_text; /* the same as text, laid over that */
    uint64_t forbid_staging;  /* non-zero: a command that the device declines is an error */
    uint64_t reserved[9];
} gpuc_context_options;

/* A context holds the allocator, the log callback, the device templates and the list of devices. */
GPUC_API gpuc_status gpuc_context_create(const gpuc_context_options *options,
                                         gpuc_context **context);
GPUC_API void gpuc_context_retain(gpuc_context *context);
GPUC_API void gpuc_context_release(gpuc_context *context);

/* The texts live as long as the context. */
typedef struct gpuc_device_info {
    const char *id;            /* "cpu", "cuda:0", "opencl:1" */
    const char *name;          /* as its driver gives it */
    const char *driver;        /* "cpu", "cuda", "opencl" */
    const char *template_name; /* NULL when no template fits, so that it cannot be opened */
    int64_t priority;          /* the template's */
    uint64_t reserved[3];
} gpuc_device_info;

/* Probes every driver and lists the devices, best first. The list lives as long as the context. */
GPUC_API gpuc_status gpuc_context_devices(gpuc_context *context, const gpuc_device_info **devices,
                                          size_t *count);

/* Which files were read, and why each template did or did not fit, or open, each device. The text
 * lives as long as the context. */
GPUC_API gpuc_status gpuc_context_explain(gpuc_context *context, const char **text);

/* Opens the device with the id `name`, or the best one of the driver `name`, or fails. With no
 * name it takes GPUCORE_DEVICE, or else the best device that opens. With no context the device
 * gets one of its own. */
GPUC_API gpuc_status gpuc_device_open(gpuc_context *context, const char *name,
                                      gpuc_device **device);
GPUC_API void gpuc_device_retain(gpuc_device *device);
/* The last release waits for the default stream. */
GPUC_API void gpuc_device_release(gpuc_device *device);

/* With the template that the device was opened with. */
GPUC_API const gpuc_device_info *gpuc_device_describe(const gpuc_device *device);

/* In bytes. Either pointer may be NULL. */
GPUC_API gpuc_status gpuc_device_memory(gpuc_device *device, uint64_t *available, uint64_t *total);

/* Every value has a text; `number` is meaningful when `is_number` is set. */
typedef struct gpuc_attribute {
    int64_t number;
    uint64_t is_number;
    char text[256];
    uint64_t reserved[2];
} gpuc_attribute;

/* `name` is one of CUDA's device attributes (with or without CU_DEVICE_ATTRIBUTE_, or its number),
 * NAME, TOTAL_MEMORY, DRIVER_VERSION, COMPUTE_CAPABILITY, or one that a driver adds. An open CPU
 * device answers VECTOR_WIDTH ("avx512", "avx2", "portable") and THREADS with those in use.
 * GPUC_ERROR_NOT_FOUND: the device has no such attribute. */
GPUC_API gpuc_status gpuc_device_attribute(gpuc_device *device, const char *name,
                                           gpuc_attribute *value);

/* The same for a listed device, which need not be open, or able to open. */
GPUC_API gpuc_status gpuc_context_attribute(gpuc_context *context, const char *id, const char *name,
                                            gpuc_attribute *value);

/* The texts live as long as the context. */
typedef struct gpuc_definition {
    const char *id;
    const char *const *items; /* the comma-separated list, each item trimmed */
    size_t count;
    const char *origin; /* "FILE:LINE" */
    uint64_t reserved[4];
} gpuc_definition;

/* A definition of the device's template, overrides applied, or GPUC_ERROR_NOT_FOUND. */
GPUC_API gpuc_status gpuc_device_definition(gpuc_device *device, const char *id,
                                            gpuc_definition *definition);

/* All of them, sorted by id. The list lives as long as the context. */
GPUC_API gpuc_status gpuc_device_definitions(gpuc_device *device,
                                             const gpuc_definition **definitions, size_t *count);

/* ---- Element types and scalars ---- */

/* An element type is its size in bytes, shifted up by 8, and its family. */
typedef uint64_t gpuc_type;

enum { GPUC_SIGNED = 1, GPUC_UNSIGNED = 2, GPUC_FLOAT = 3, GPUC_OPAQUE = 4, GPUC_BFLOAT = 5 };

#define GPUC_TYPE_SIZE(type) ((gpuc_type)(type) >> 8)
#define GPUC_TYPE_FAMILY(type) ((gpuc_type)(type)&0xff)

/* Name, value, short name and C type of every number that C has. */
#define GPUC_NUMBERS(X)                                \
    X(GPUC_I8, 1 << 8 | GPUC_SIGNED, i8, int8_t)       \
    X(GPUC_U8, 1 << 8 | GPUC_UNSIGNED, u8, uint8_t)    \
    X(GPUC_I16, 2 << 8 | GPUC_SIGNED, i16, int16_t)    \
    X(GPUC_U16, 2 << 8 | GPUC_UNSIGNED, u16, uint16_t) \
    X(GPUC_I32, 4 << 8 | GPUC_SIGNED, i32, int32_t)    \
    X(GPUC_U32, 4 << 8 | GPUC_UNSIGNED, u32, uint32_t) \
    X(GPUC_I64, 8 << 8 | GPUC_SIGNED, i64, int64_t)    \
    X(GPUC_U64, 8 << 8 | GPUC_UNSIGNED, u64, uint64_t) \
    X(GPUC_F32, 4 << 8 | GPUC_FLOAT, f32, float)       \
    X(GPUC_F64, 8 << 8 | GPUC_FLOAT, f64, double)

#define GPUC__NUMBER(name, value, text, c_type) name = value,
enum { GPUC_NUMBERS(GPUC__NUMBER) };

/* The half floats: IEEE 754's binary16, and the upper half of an f32. */
enum { GPUC_F16 = 2 << 8 | GPUC_FLOAT, GPUC_BF16 = 2 << 8 | GPUC_BFLOAT };

/* The type of a user's struct of `size` bytes, from 1 to GPUC_MAX_ELEMENT. */
#define GPUC_BYTES(size) ((gpuc_type)(size) << 8 | GPUC_OPAQUE)

/* The most bytes in an element, a scalar, or a user function's parameter. */
enum { GPUC_MAX_ELEMENT = 128 };

/* A float that a command computes is one of these when it is a NaN, on every device. */
#define GPUC_NAN_F16 0x7e00
#define GPUC_NAN_BF16 0x7fc0
#define GPUC_NAN_F32 UINT32_C(0x7fc00000)
#define GPUC_NAN_F64 UINT64_C(0x7ff8000000000000)

/* "i32", "f64" and so on; "struct" for any struct; NULL for what is no type. */
GPUC_API const char *gpuc_type_name(gpuc_type type);

/* One value, which takes the type of the place where it is used. An integer must fit that type's
 * width, signed or unsigned; a real used as an integer must be whole; bytes must have its size.
 * A zeroed scalar is unset, which is not the same as 0. */
typedef struct gpuc_scalar {
    gpuc_type type; /* GPUC_I64, GPUC_U64, GPUC_F64 or GPUC_BYTES(size); 0 when unset */
    union {
        uint8_t bytes[GPUC_MAX_ELEMENT];
        int64_t i64;
        uint64_t u64;
        double f64;
    } as;
} gpuc_scalar;

GPUC_API gpuc_scalar gpuc_int(int64_t value);
GPUC_API gpuc_scalar gpuc_uint(uint64_t value);
GPUC_API gpuc_scalar gpuc_real(double value);
GPUC_API gpuc_scalar gpuc_bytes(const void *value, size_t size);

typedef struct gpuc_buffer gpuc_buffer;

typedef enum gpuc_memory {
    GPUC_MEMORY_DEVICE = 0,
    GPUC_MEMORY_HOST = 1 /* page-locked: both the host and the device can reach it */
} gpuc_memory;

typedef struct gpuc_buffer_options {
    gpuc_memory memory;
    uint32_t uninitialized; /* non-zero: do not zero it */
    /* Makes a pitched buffer: this many rows of `count` elements, each starting on a multiple of
     * 128 bytes. */
    uint64_t rows;
    /* The caller's own memory, used in place and not zeroed: a host address with GPUC_MEMORY_HOST,
     * else the device's native handle (an address, a CUdeviceptr, a cl_mem). Rows are not padded.
     */
    void *wrap;
    /* Called once when gpucore is done with `wrap`, unless creation fails. It runs inside a release
     * or a wait, and may not call gpucore. */
    void (*release)(void *user, void *wrap);
    void *user;
    uint64_t reserved[7];
} gpuc_buffer_options;

/* `count` may be 0. */
GPUC_API gpuc_status gpuc_buffer_create(gpuc_device *device, gpuc_type type, uint64_t count,
                                        const gpuc_buffer_options *options, gpuc_buffer **buffer);
GPUC_API void gpuc_buffer_retain(gpuc_buffer *buffer);
/* Memory that queued work uses is freed by a later wait for that work's stream. */
GPUC_API void gpuc_buffer_release(gpuc_buffer *buffer);

/* The address of a buffer that the host can reach, else NULL. Wait for the work that uses it. */
GPUC_API void *gpuc_buffer_host(const gpuc_buffer *buffer);
/* The address, CUdeviceptr or cl_mem. */
GPUC_API void *gpuc_buffer_native(const gpuc_buffer *buffer);
/* The distance between rows of a pitched buffer, else 0. */
GPUC_API uint64_t gpuc_buffer_pitch(const gpuc_buffer *buffer);

/* Some elements of a buffer. A view is a plain value and holds nothing. Making one never fails: a
 * bad view is refused where it is used. A zeroed view is absent. */
typedef struct gpuc_view {
    gpuc_buffer *buffer;
    uint64_t offset;
    uint64_t count;
    uint64_t stride; /* 0 means 1 */
    gpuc_type type;
    gpuc_buffer *count_buffer; /* see gpuc_view_counted */
    uint64_t count_offset;
    uint32_t flaw; /* non-zero when one of the functions below was misused */
    uint32_t reserved;
} gpuc_view;

/* The whole buffer; of a pitched one, its padding too. */
GPUC_API gpuc_view gpuc_buffer_view(gpuc_buffer *buffer);
/* `count` of the view's elements, from its element `offset`. */
GPUC_API gpuc_view gpuc_view_slice(gpuc_view view, uint64_t offset, uint64_t count);
/* Elements 0, `step`, 2 * `step` and so on. */
GPUC_API gpuc_view gpuc_view_every(gpuc_view view, uint64_t step);
/* The same bytes as another type. Between sizes, the view must be dense, and start and end on
 * whole elements. */
GPUC_API gpuc_view gpuc_view_as(gpuc_view view, gpuc_type type);
/* The view, cut short by the one GPUC_U64 in `count`, which is read on the device when a command
 * runs and is clamped to the view's own count. So a select feeds a scan with no wait between.
 * Slice first, then count. */
GPUC_API gpuc_view gpuc_view_counted(gpuc_view view, gpuc_view count);

/* ---- Descriptors of user functions ----
 *
 * The macros of the next section fill these in. A binding for another language fills them by hand.
 * A descriptor must outlive the commands that name it. */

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
    X(GPUC_CMD_UPPER_BOUND, 27, "upper_bound")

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
 * for_each has its views in its function's order instead. */
enum {
    GPUC_DESTINATION = 0,
    GPUC_SOURCE = 1,
    GPUC_SECOND = 2, /* walked with the source: a second input, flags, values or indices */
    GPUC_COUNT = 3,
    GPUC_SECOND_DESTINATION = 4,
    GPUC_TABLE = 5,
    GPUC_THIRD = 6
};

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

/* ---- Memset, copy, fill and convert ---- */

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

typedef struct gpuc_convert_options {
    uint64_t saturate; /* non-zero: an integer that does not fit becomes the nearest that does */
    uint64_t reserved[7];
} gpuc_convert_options;

/* From any numbers to any others. Into a float it rounds once, to the nearest and on a tie to even,
 * and overflows to infinity. From a float into an integer it cuts towards 0, saturates, and makes 0
 * of a NaN. Between integers it wraps. Within one type it is a copy. */
GPUC_API gpuc_command gpuc_cmd_convert(gpuc_view destination, gpuc_view source,
                                       const gpuc_convert_options *options);

/* ---- Sequences ---- */

/* Give one of three: a start and a step, `values`, or `function`. */
typedef struct gpuc_sequence_options {
    gpuc_scalar start; /* default 0 */
    gpuc_scalar step;  /* default 1 */
    uint64_t batch;    /* each value this many times: 0 0 1 1 2 2 */
    uint64_t period;   /* begin again after this many values: 0 1 2 0 1 2 */
    gpuc_view values;  /* a table, of the destination's type, whose count caps the period */
    const gpuc_function *function; /* a GPUC_MAP with no input, whose index is k */
    gpuc_scalar parameter;
    uint64_t reserved[10];
} gpuc_sequence_options;

/* Element i is f(k), where k = (i / batch) % period, and f(k) is start + step * k, values[k] or
 * function(k). For floats, k, the product and the sum are each rounded. To take a value from a
 * table that turns out empty is a fault. */
GPUC_API gpuc_command gpuc_cmd_sequence(gpuc_view destination,
                                        const gpuc_sequence_options *options);

typedef struct gpuc_random_options {
    uint64_t substream; /* each is independent of the others */
    uint64_t first;     /* element i is the substream's element first + i, modulo 2^64 */
    uint64_t reserved[14];
} gpuc_random_options;

/* Uniform numbers from Philox4x32-10. Block b is its 16 bytes, low ones first, for the key `seed`
 * and the counter (b, substream), low words first. Element j of n bytes is bytes n * j onward of
 * the blocks. A float is from 0 up to but not including 1: the top p bits of that, times 2^-p,
 * where p is 8 for bf16, 11 for f16, 24 for f32 and 53 for f64. */
GPUC_API gpuc_command gpuc_cmd_random(gpuc_view destination, uint64_t seed,
                                      const gpuc_random_options *options);

/* ---- Transforms ---- */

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

/* Calls a GPUC_FOR_EACH for each index of views[0], in any order. The views are in the order
 * of the function's list, and of any lengths; the function must stay inside them. Only the first
 * may take its count from the device. A strided one is copied to scratch, and back if it is `out`.
 */
GPUC_API gpuc_command gpuc_cmd_for_each(const gpuc_view *views, size_t view_count,
                                        const gpuc_function *function,
                                        const gpuc_for_each_options *options);

/* An operator of two inputs takes one of these two as its right-hand side. */
typedef struct gpuc_compute_options {
    gpuc_view second;
    gpuc_scalar value;
    uint64_t reserved[7];
} gpuc_compute_options;

/* A transform by a built-in operator, which needs no compiler. All its numbers have one type, but
 * for the results of a comparison. */
GPUC_API gpuc_command gpuc_cmd_compute(gpuc_view destination, gpuc_view source, gpuc_operator op,
                                       const gpuc_compute_options *options);

typedef struct gpuc_adjacent_difference_options {
    uint64_t reserved[32];
} gpuc_adjacent_difference_options;

/* Each number less the one before it. The first has 0 taken from it. */
GPUC_API gpuc_command gpuc_cmd_adjacent_difference(gpuc_view destination, gpuc_view source,
                                                   const gpuc_adjacent_difference_options *options);

/* ---- Reduce and scan ----
 *
 * The results may be numbers of any type. The source has the same type, or a narrower one of which
 * that holds every value: u8 into u64, f16 into f32, but no integer into a float. With GPUC_ARGMIN
 * and GPUC_ARGMAX the source is any numbers, and the results are indices.
 *
 * The result of no elements is the initial value if there is one, and else the operator's: 0, 1 for
 * a product, all bits for GPUC_AND, the type's highest value for min and its lowest for max. */

typedef struct gpuc_reduce_options {
    gpuc_operator op;
    gpuc_scalar initial; /* stands to the left of everything; the arg operators take none */
    /* In place of `op`: a GPUC_MAP of two inputs of its result's type, which may be a struct. It
     * must be associative, and need not commute. It needs `initial`, except in an inclusive scan.
     */
    const gpuc_function *function;
    /* A GPUC_MAP that each element passes through first, with `second` if it has two inputs. It
     * returns the type of the results; for the arg operators, any number. */
    const gpuc_function *map;
    gpuc_view second;
    gpuc_scalar parameter; /* for whichever of the two functions takes one */
    uint64_t reserved[11];
} gpuc_reduce_options;

typedef struct gpuc_scan_options {
    gpuc_operator op;
    uint32_t exclusive; /* non-zero: element i combines the elements before i, and not i itself */
    gpuc_scalar initial;
    const gpuc_function *function, *map; /* the rest are as in gpuc_reduce_options */
    gpuc_view second;
    gpuc_scalar parameter;
    uint64_t reserved[11];
} gpuc_scan_options;

/* Combines `source` into the one element of `result`. */
GPUC_API gpuc_command gpuc_cmd_reduce(gpuc_view result, gpuc_view source,
                                      const gpuc_reduce_options *options);

/* Result i reduces the elements from offsets[i] up to offsets[i + 1], as if they were alone. The
 * offsets are a table, with one element more than `results`; if the device holds a lower count for
 * it, there are fewer results. An offset that is lower than the last, or past the source's count,
 * is a fault, and leaves the results unspecified. */
GPUC_API gpuc_command gpuc_cmd_reduce_segments(gpuc_view results, gpuc_view source,
                                               gpuc_view offsets,
                                               const gpuc_reduce_options *options);

/* Reduces, as if alone, each run of elements with equal keys. Writes each run's first key to
 * `keys_out`, which may be absent, and the number of runs to `count`, as gpuc_cmd_unique would.
 * Views: keys_out is GPUC_SECOND_DESTINATION and keys GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_reduce_by_key(gpuc_view keys_out, gpuc_view results, gpuc_view count,
                                             gpuc_view keys, gpuc_view source,
                                             const gpuc_reduce_options *options);

/* Running totals. */
GPUC_API gpuc_command gpuc_cmd_scan(gpuc_view destination, gpuc_view source,
                                    const gpuc_scan_options *options);

/* A scan that starts again at each of `offsets`, a table with the faults of a segmented reduce's.
 * The first and last may be left out. It is the plain scan over pairs of whether an element starts
 * a segment and its value, the initial value being put to the left of each first element
 * beforehand. An exclusive one is that moved up by a place within each segment. */
GPUC_API gpuc_command gpuc_cmd_scan_segments(gpuc_view destination, gpuc_view source,
                                             gpuc_view offsets, const gpuc_scan_options *options);

/* The same, starting again at each run of equal keys. Views: keys is GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_scan_by_key(gpuc_view destination, gpuc_view keys, gpuc_view source,
                                           const gpuc_scan_options *options);

/* ---- Compaction ----
 *
 * These take elements of any type, keep their order and their bits, and write a number to `count`,
 * one GPUC_U64. Their destinations are at least as long as the source, and what they do not fill is
 * left alone. Numbers are equal when they are ==, so -0 equals +0 and a NaN equals nothing; structs
 * are when their bytes are. */

/* With neither flags nor a predicate, the source's integers are their own flags. */
typedef struct gpuc_select_options {
    gpuc_view flags;                /* integers of any size; any non-zero one selects */
    const gpuc_function *predicate; /* a GPUC_MAP of one input that returns bool */
    gpuc_scalar parameter;
    uint64_t indices; /* non-zero: write indices, not values */
    uint64_t reserved[13];
} gpuc_select_options;

/* Packs the selected elements into the start of `destination`, and counts them. */
GPUC_API gpuc_command gpuc_cmd_select(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_select_options *options);

/* The same, with the others after them, in order too. */
GPUC_API gpuc_command gpuc_cmd_partition(gpuc_view destination, gpuc_view count, gpuc_view source,
                                         const gpuc_select_options *options);

typedef struct gpuc_unique_options {
    /* A GPUC_MAP that returns bool, of the source's previous element and this one. */
    const gpuc_function *equal;
    gpuc_scalar parameter;
    uint64_t reserved[14];
} gpuc_unique_options;

/* Selects the first element, and each that is not equal to the one before it. */
GPUC_API gpuc_command gpuc_cmd_unique(gpuc_view destination, gpuc_view count, gpuc_view source,
                                      const gpuc_unique_options *options);

/* Unique on the keys, with each kept key's value. Views: the values are GPUC_SECOND and
 * GPUC_SECOND_DESTINATION. */
GPUC_API gpuc_command gpuc_cmd_unique_by_key(gpuc_view keys_out, gpuc_view values_out,
                                             gpuc_view count, gpuc_view keys, gpuc_view values,
                                             const gpuc_unique_options *options);

/* Unique, with the length of each run, as indices are. Views: lengths is GPUC_SECOND_DESTINATION.
 */
GPUC_API gpuc_command gpuc_cmd_run_lengths(gpuc_view destination, gpuc_view lengths,
                                           gpuc_view count, gpuc_view source,
                                           const gpuc_unique_options *options);

/* ---- Sort and merge ----
 *
 * Keys are numbers of any type, and keep their bits; values are of any type. All are stable. -0 and
 * +0 tie, and so do all NaNs, which go last in either direction. */

typedef struct gpuc_sort_options {
    uint64_t descending;
    /* A table that cuts the source into segments, which are sorted apart. The first and last may be
     * left out. One that is lower than the last, or past the source's count, is a fault, and leaves
     * the destinations unspecified. */
    gpuc_view offsets;
    uint64_t reserved[23];
} gpuc_sort_options;

GPUC_API gpuc_command gpuc_cmd_sort(gpuc_view destination, gpuc_view source,
                                    const gpuc_sort_options *options);

/* Views: the values are GPUC_SECOND and GPUC_SECOND_DESTINATION. */
GPUC_API gpuc_command gpuc_cmd_sort_pairs(gpuc_view keys_out, gpuc_view values_out, gpuc_view keys,
                                          gpuc_view values, const gpuc_sort_options *options);

/* Writes the index that each sorted key has in `keys`. It is a sort with the field `indices`. */
GPUC_API gpuc_command gpuc_cmd_argsort(gpuc_view indices, gpuc_view keys,
                                       const gpuc_sort_options *options);

typedef struct gpuc_merge_options {
    uint64_t descending;
    /* All three or none. The values are as many as their keys, and follow their counts. */
    gpuc_view values_out, first_values, second_values;
    uint64_t reserved[7];
} gpuc_merge_options;

/* Merges two sorted views, with the first's elements before their ties. Either may take its count
 * from the device. The destination has the sum of their own counts, and overlaps neither. If they
 * are not sorted, it is unspecified. Views: second is GPUC_TABLE, and the values are
 * GPUC_SECOND_DESTINATION, GPUC_SECOND and GPUC_THIRD. */
GPUC_API gpuc_command gpuc_cmd_merge(gpuc_view destination, gpuc_view first, gpuc_view second,
                                     const gpuc_merge_options *options);

/* ---- Gather, scatter, histogram and bounds ---- */

typedef struct gpuc_gather_options {
    uint64_t reserved[16];
} gpuc_gather_options;

/* destination[i] = source[indices[i]], for elements of any type. After a fault that element is as
 * it was, and the others are right. Views: source is GPUC_TABLE and indices GPUC_SECOND. */
GPUC_API gpuc_command gpuc_cmd_gather(gpuc_view destination, gpuc_view source, gpuc_view indices,
                                      const gpuc_gather_options *options);

typedef struct gpuc_scatter_options {
    /* Non-zero promises that no index repeats, which spares a GPU its scratch and two passes. If
     * one does, that element is unspecified. */
    uint64_t distinct;
    uint64_t reserved[15];
} gpuc_scatter_options;

/* destination[indices[i]] = source[i]; where an index repeats, the highest i wins. The destination
 * is the table. An element with a faulty index is dropped, and the others are written. */
GPUC_API gpuc_command gpuc_cmd_scatter(gpuc_view destination, gpuc_view source, gpuc_view indices,
                                       const gpuc_scatter_options *options);

/* Give both ends, or the edges. */
typedef struct gpuc_histogram_options {
    /* Even bins from `lower` up to but not including `upper`. For integers both are whole, of 64
     * bits and of the source's signedness, and x is in bin (x - lower) * bins / (upper - lower),
     * computed exactly and rounded down. For floats it is (x - lower) * scale, each step in the
     * source's type, rounded down, and at most the last; scale is bins / (upper - lower), rounded
     * from f64. */
    gpuc_scalar lower, upper;
    /* A table of the source's type, ascending, with no NaN, and with one element more than there
     * are bins, held on the host. Bin b is from edges[b] up to but not including edges[b + 1]. */
    gpuc_view edges;
    uint64_t reserved[6];
} gpuc_histogram_options;

/* Sets each of `bins`, from 1 to 2^31 integers of 32 or 64 bits, to how many numbers fall in it.
 * Those that fall in none, and NaNs, are not counted. */
GPUC_API gpuc_command gpuc_cmd_histogram(gpuc_view bins, gpuc_view source,
                                         const gpuc_histogram_options *options);

typedef struct gpuc_bound_options {
    uint64_t descending; /* how `sorted` is sorted */
    uint64_t reserved[15];
} gpuc_bound_options;

/* For each of `queries`, how many numbers of the table `sorted` come before it in the order of a
 * sort; the upper bound counts its ties too. If the table is not sorted, some index from 0 to its
 * count. Views: queries is GPUC_SOURCE. */
GPUC_API gpuc_command gpuc_cmd_lower_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                           const gpuc_bound_options *options);
GPUC_API gpuc_command gpuc_cmd_upper_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                           const gpuc_bound_options *options);

/* ---- Task graphs ----
 *
 * A graph is commands and the order between them. An exec is a graph that has been planned once and
 * can be launched many times. Both hold the buffers that their commands name. */

/* ---- Streams and events ----
 *
 * A stream runs its commands in order, while the caller goes on. Streams are not ordered with one
 * another, the default one included, except by events. A failure in queued work comes back from the
 * next wait. */

typedef struct gpuc_stream gpuc_stream;
typedef struct gpuc_event gpuc_event;

/* The device's default stream, which the device holds. Retain it to use it after the device's last
 * release. */
GPUC_API gpuc_stream *gpuc_device_stream(gpuc_device *device);

typedef struct gpuc_stream_options {
    void *wrap; /* the caller's own CUstream or cl_command_queue, which must outlive this stream */
    uint64_t reserved[7];
} gpuc_stream_options;

GPUC_API gpuc_status gpuc_stream_create(gpuc_device *device, const gpuc_stream_options *options,
                                        gpuc_stream **stream);
GPUC_API void gpuc_stream_retain(gpuc_stream *stream);
/* The last release waits for the stream. */
GPUC_API void gpuc_stream_release(gpuc_stream *stream);
/* The CUstream or cl_command_queue; NULL on the CPU. */
GPUC_API void *gpuc_stream_native(const gpuc_stream *stream);

/* Checks the command and queues it. The queue is bounded, and a full one blocks the caller. On the
 * CPU, a small command runs in the caller when the stream is idle. */
GPUC_API gpuc_status gpuc_submit(gpuc_stream *stream, gpuc_command command);

/* A stream's scratch memory grows to the most that a command has needed; gpuc_command_check says
 * how much that is. After this call, submitting a command that has been checked, and that needs no
 * more than `bytes`, allocates nothing. */
GPUC_API gpuc_status gpuc_stream_reserve(gpuc_stream *stream, uint64_t bytes);

/* Makes a dense view of device memory, which starts on a multiple of 64 bytes, the scratch of later
 * commands. The stream holds it, and refuses a command that needs more or that names any of it. An
 * absent view gives the stream its own scratch again. */
GPUC_API gpuc_status gpuc_stream_set_scratch(gpuc_stream *stream, gpuc_view scratch);

GPUC_API gpuc_status gpuc_stream_wait(gpuc_stream *stream);
/* Says whether all that was queued has finished, without blocking. */
GPUC_API gpuc_status gpuc_stream_poll(gpuc_stream *stream, bool *done);

/* Copy a view's elements to or from packed host memory, after the stream's earlier work, and wait.
 * Host memory that is smaller than the view is refused. */
GPUC_API gpuc_status gpuc_read(gpuc_stream *stream, void *host, size_t host_bytes, gpuc_view view);
GPUC_API gpuc_status gpuc_write(gpuc_stream *stream, gpuc_view view, const void *host,
                                size_t host_bytes);

/* An event marks a place in a stream of its device. Until it is first recorded, it is done. */
GPUC_API gpuc_status gpuc_event_create(gpuc_device *device, gpuc_event **event);
GPUC_API void gpuc_event_retain(gpuc_event *event);
GPUC_API void gpuc_event_release(gpuc_event *event);
GPUC_API gpuc_status gpuc_event_record(gpuc_event *event, gpuc_stream *stream);
GPUC_API gpuc_status gpuc_event_wait(gpuc_event *event);
GPUC_API gpuc_status gpuc_event_poll(gpuc_event *event, bool *done);

/* Later work on the stream waits for the place that the event marks now. With another device's
 * event, the caller waits instead. */
GPUC_API gpuc_status gpuc_stream_wait_event(gpuc_stream *stream, gpuc_event *event);

typedef struct gpuc_graph gpuc_graph;
typedef struct gpuc_exec gpuc_exec;

/* Names a node in its graph and in that graph's execs. 0 is no node. */
typedef uint64_t gpuc_node;

GPUC_API gpuc_status gpuc_graph_create(gpuc_device *device, gpuc_graph **graph);
GPUC_API void gpuc_graph_retain(gpuc_graph *graph);
GPUC_API void gpuc_graph_release(gpuc_graph *graph);

/* Checks the command and adds it, to run after `dependencies`. The list may be empty, and may not
 * name a node twice. `node` may be NULL. */
GPUC_API gpuc_status gpuc_graph_add(gpuc_graph *graph, gpuc_command command,
                                    const gpuc_node *dependencies, size_t dependency_count,
                                    gpuc_node *node);
/* The command as it was added. */
GPUC_API gpuc_status gpuc_graph_get(gpuc_graph *graph, gpuc_node node, gpuc_command *command);

/* The exec does not need the graph afterwards, and does not follow it. */
GPUC_API gpuc_status gpuc_graph_instantiate(gpuc_graph *graph, gpuc_exec **exec);
GPUC_API void gpuc_exec_retain(gpuc_exec *exec);
GPUC_API void gpuc_exec_release(gpuc_exec *exec);

/* Puts any command in a node's place, for later launches of this exec only. All or nothing. */
GPUC_API gpuc_status gpuc_exec_set(gpuc_exec *exec, gpuc_node node, gpuc_command command);

/* Queues the whole graph. Launches of one exec run one after another, on whatever streams. */
GPUC_API gpuc_status gpuc_exec_launch(gpuc_exec *exec, gpuc_stream *stream);

/* ---- Writing user functions ----
 *
 * At file scope, these macros compile a C body into vectorised loops for the CPU, and keep its text
 * for GPUs. Each takes a list in brackets, in any order, which may be empty:
 *
 *     in(type, name)          a map's input element; a for_each's view, as a pointer to const
 *     out(type, name)         a for_each's view that it may write, as a pointer
 *     index(name)             the index, a uint64_t
 *     total(name)             the number of indices, a uint64_t
 *     parameter(type, name)   the command's parameter: a number, or a struct of them
 *     uses(name)              a GPUC_STRUCT, GPUC_HELPER or GPUC_CONSTANT that the text names
 *
 *     GPUC_MAP(axpy, float, (in(float, x), in(float, y), parameter(float, a)), {
 *         return a * x + y;
 *     });
 *     GPUC_FOR_EACH(gaps, (index(i), out(int32_t, gap), in(int32_t, x)), {
 *         gap[i] = x[i + 1] - x[i];
 *     });
 *
 * The program's own macros and typedefs do not travel with the text. No multiply-add is fused. */

// clang-format off

/* A function of elements, for transform and select. `name` becomes a gpuc_function. */
#define GPUC_MAP(name, result, list, ...)                          \
    GPUC__BODY(name, result, GPUC__MAP_DECLARE, list, __VA_ARGS__) \
    GPUC__LOOPS(name, GPUC__MAP_LOOP(name, result, list))          \
    GPUC__DESCRIBE(name, GPUC_TYPE_OF(result), #result, list, #__VA_ARGS__)

/* A function of an index over whole views. No index may touch what another one writes. */
#define GPUC_FOR_EACH(name, list, ...)                            \
    GPUC__BODY(name, void, GPUC__EACH_DECLARE, list, __VA_ARGS__) \
    GPUC__LOOPS(name, GPUC__EACH_LOOP(name, list))                \
    GPUC__DESCRIBE(name, 0, NULL, list, #__VA_ARGS__)

/* GPUC_STRUCT(point, (), { float x, y; }); declares the type `point`. */
#define GPUC_STRUCT(name, list, ...)      \
    typedef struct name __VA_ARGS__ name; \
    GPUC__DECLARE(name, list, "typedef struct " #name " " #__VA_ARGS__ " " #name ";")

/* GPUC_HELPER(square, float, (float x), (), { return x * x; }); */
#define GPUC_HELPER(name, result, parameters, list, ...)                          \
    GPUC__OPTIMIZED GPUC__INLINE result name parameters { GPUC__UNFUSED __VA_ARGS__ } \
    GPUC__DECLARE(name, list, "static inline " #result " " #name #parameters " " #__VA_ARGS__)

/* GPUC_CONSTANT(gravity, float, 9.81f); */
#define GPUC_CONSTANT(name, type, ...)                            \
    static const type name __attribute__((unused)) = __VA_ARGS__; \
    GPUC__DECLARE(name, (), "static GPUC_CONSTANT_MEMORY " #type " " #name " = " #__VA_ARGS__ ";")

/* GPUC_TYPE_OF(type): the gpuc_type of a C type, a struct or a number. */
#define GPUC__SIZED(type, family) ((gpuc_type)sizeof(type) << 8 | (family))
#define GPUC__FAMILIES(X)                                                                          \
    X(signed char, GPUC_SIGNED) X(short, GPUC_SIGNED) X(int, GPUC_SIGNED) X(long, GPUC_SIGNED)     \
    X(long long, GPUC_SIGNED) X(char, (char)-1 < 0 ? GPUC_SIGNED : GPUC_UNSIGNED)                  \
    X(bool, GPUC_UNSIGNED) X(unsigned char, GPUC_UNSIGNED) X(unsigned short, GPUC_UNSIGNED)        \
    X(unsigned, GPUC_UNSIGNED) X(unsigned long, GPUC_UNSIGNED)                                     \
    X(unsigned long long, GPUC_UNSIGNED) X(float, GPUC_FLOAT) X(double, GPUC_FLOAT)
#ifdef __cplusplus
extern "C++" {
#define GPUC__FAMILY(type, family) constexpr gpuc_type gpuc__family(type *) { return family; }
GPUC__FAMILIES(GPUC__FAMILY)
constexpr gpuc_type gpuc__family(void *) { return GPUC_OPAQUE; }
template <typename type> type gpuc__stored(type *);
uint8_t gpuc__stored(bool *);
}
#define GPUC__STORED(type) decltype(gpuc__stored((type *)0))
#define GPUC_TYPE_OF(type) GPUC__SIZED(type, gpuc__family((type *)0))
#else
#define GPUC__STORED(type) __typeof__(*_Generic((type *)0, bool *: (uint8_t *)0, default: (type *)0))
#define GPUC__FAMILY(type, family) type *: family,
#define GPUC_TYPE_OF(type) \
    GPUC__SIZED(type, _Generic((type *)0, GPUC__FAMILIES(GPUC__FAMILY) default: GPUC_OPAQUE))
#endif

/* The rest of this section is how they work. */

/* What each compiler needs to vectorise a loop at -O2, in place too, and to fuse nothing. */
#define GPUC__INLINE static inline __attribute__((always_inline, unused))
#ifdef __clang__
#define GPUC__OPTIMIZED
#define GPUC__UNFUSED _Pragma("clang fp contract(off)")
#define GPUC__INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
/* Else clang warns of each body that stays scalar, at a place that no push and pop can enclose. */
#pragma clang diagnostic ignored "-Wpass-failed"
#else
/* Range propagation turns x & 1 into a cast to bool, which gcc 12 cannot vectorise. */
#define GPUC__OPTIMIZED \
    __attribute__((optimize("O3", "fp-contract=off", "no-trapping-math", "no-tree-vrp")))
#define GPUC__UNFUSED
#define GPUC__INDEPENDENT _Pragma("GCC ivdep")
#endif

#define GPUC__TARGET_AVX2 __attribute__((target("avx2,bmi,popcnt")))
#ifdef __clang__
#define GPUC__TARGET_AVX512 \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,popcnt"), min_vector_width(512)))
#else
#define GPUC__TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi,popcnt")))
#endif

#define GPUC__LOOP(name, target, ...) \
    GPUC__OPTIMIZED target static void name(const gpuc_span *gpuc__span) { __VA_ARGS__ }
#ifdef __x86_64__
#define GPUC__LOOPS(name, ...)                                         \
    GPUC__LOOP(gpuc__portable_##name, , __VA_ARGS__)                   \
    GPUC__LOOP(gpuc__avx2_##name, GPUC__TARGET_AVX2, __VA_ARGS__)      \
    GPUC__LOOP(gpuc__avx512_##name, GPUC__TARGET_AVX512, __VA_ARGS__)
#define GPUC__LOOP_LIST(name) {gpuc__portable_##name, gpuc__avx2_##name, gpuc__avx512_##name, NULL}
#else
#define GPUC__LOOPS(name, ...) GPUC__LOOP(gpuc__portable_##name, , __VA_ARGS__)
#define GPUC__LOOP_LIST(name) {gpuc__portable_##name, NULL, NULL, NULL}
#endif

#define GPUC__BODY(name, result, declare, list, ...)                                      \
    GPUC__OPTIMIZED GPUC__INLINE result gpuc__body_##name(                                \
        __attribute__((unused)) int gpuc__none GPUC__EACH(declare, list))                 \
    { GPUC__UNFUSED __VA_ARGS__ }

#define GPUC__OVER_SPAN(first_view, list)                                                 \
    __attribute__((unused)) void *const *gpuc__data = gpuc__span->data + first_view;      \
    __attribute__((unused)) const uint64_t gpuc__first = gpuc__span->first;               \
    const uint64_t gpuc__count = gpuc__span->count;                                       \
    GPUC__EACH(GPUC__FETCH, list)                                                        \
    GPUC__INDEPENDENT for (uint64_t gpuc__at = 0; gpuc__at < gpuc__count; gpuc__at++)

#define GPUC__MAP_LOOP(name, result, list)                                                \
    typedef GPUC__STORED(result) gpuc__stored_type; /* a bool vectorises better as a byte */  \
    gpuc__stored_type *const gpuc__results = (gpuc__stored_type *)gpuc__span->data[0];            \
    GPUC__OVER_SPAN(1, list) {                                                            \
        gpuc__stored_type gpuc__result = gpuc__body_##name(0 GPUC__EACH(GPUC__MAP_PASS, list)); \
        gpuc__canonicalize(&gpuc__result, GPUC_TYPE_OF(result));                          \
        gpuc__results[gpuc__at] = gpuc__result;                                           \
    }

#define GPUC__EACH_LOOP(name, list) \
    GPUC__OVER_SPAN(0, list) gpuc__body_##name(0 GPUC__EACH(GPUC__EACH_PASS, list));

#define GPUC__ARGUMENTS(name, list)                                                       \
    static const gpuc_argument gpuc__arguments_##name[] = {                               \
        GPUC__EACH(GPUC__ITEM, list) {GPUC_END, NULL, 0, NULL, NULL, {0}}};

#define GPUC__DESCRIBE(name, type, type_name, list, text)                                 \
    GPUC__ARGUMENTS(name, list)                                                           \
    static const gpuc_function name __attribute__((unused)) = {                           \
        #name, type, type_name, gpuc__arguments_##name, text, GPUC__LOOP_LIST(name), {0}}

#define GPUC__DECLARE(name, list, text)                                                   \
    GPUC__ARGUMENTS(name, list)                                                           \
    static const gpuc_declaration gpuc__declaration_##name __attribute__((unused)) = {    \
        #name, text, gpuc__arguments_##name, {0}}

/* GPUC__EACH(STEP, (in(a, b), index(i))) gives STEP_in(a, b) STEP_index(i). Short lists are
 * padded with empty items, for which each step is defined as nothing. */
#define GPUC__EACH(step, list) GPUC__EACH_OF(step, GPUC__UNPACK list, , , , , , , , , , , , , , , , )
#define GPUC__UNPACK(...) __VA_ARGS__
#define GPUC__EACH_OF(...) GPUC__SIXTEEN(__VA_ARGS__)
#define GPUC__SIXTEEN(s, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) \
    s##_##a s##_##b s##_##c s##_##d s##_##e s##_##f s##_##g s##_##h               \
    s##_##i s##_##j s##_##k s##_##l s##_##m s##_##n s##_##o s##_##p

#define GPUC__MAP_DECLARE_
#define GPUC__MAP_DECLARE_in(type, name) , __attribute__((unused)) type name
#define GPUC__MAP_DECLARE_index(name) , uint64_t name
#define GPUC__MAP_DECLARE_total(name) , uint64_t name
#define GPUC__MAP_DECLARE_parameter(type, name) , type name
#define GPUC__MAP_DECLARE_uses(name)

#define GPUC__EACH_DECLARE_
#define GPUC__EACH_DECLARE_in(type, name) , __attribute__((unused)) const type *name
#define GPUC__EACH_DECLARE_out(type, name) , type *name
#define GPUC__EACH_DECLARE_index GPUC__MAP_DECLARE_index
#define GPUC__EACH_DECLARE_total GPUC__MAP_DECLARE_total
#define GPUC__EACH_DECLARE_parameter GPUC__MAP_DECLARE_parameter
#define GPUC__EACH_DECLARE_uses(name)

#define GPUC__FETCH_
#define GPUC__FETCH_in(type, name) const type *const gpuc__view_##name = (const type *)*gpuc__data++;
#define GPUC__FETCH_out(type, name) type *const gpuc__view_##name = (type *)*gpuc__data++;
#define GPUC__FETCH_index(name)
#define GPUC__FETCH_total(name) const uint64_t gpuc__total = gpuc__span->total;
#define GPUC__FETCH_parameter(type, name) \
    type gpuc__parameter; __builtin_memcpy(&gpuc__parameter, gpuc__span->parameter, sizeof(type));
#define GPUC__FETCH_uses(name)

#define GPUC__MAP_PASS_
#define GPUC__MAP_PASS_in(type, name) , gpuc__view_##name[gpuc__at]
#define GPUC__MAP_PASS_index(name) , gpuc__first + gpuc__at
#define GPUC__MAP_PASS_total(name) , gpuc__total
#define GPUC__MAP_PASS_parameter(type, name) , gpuc__parameter
#define GPUC__MAP_PASS_uses(name)

#define GPUC__EACH_PASS_
#define GPUC__EACH_PASS_in(type, name) , gpuc__view_##name
#define GPUC__EACH_PASS_out GPUC__EACH_PASS_in
#define GPUC__EACH_PASS_index GPUC__MAP_PASS_index
#define GPUC__EACH_PASS_total GPUC__MAP_PASS_total
#define GPUC__EACH_PASS_parameter GPUC__MAP_PASS_parameter
#define GPUC__EACH_PASS_uses(name)

#define GPUC__ITEM_
#define GPUC__ITEM_in(type, name) {GPUC_IN, #name, GPUC_TYPE_OF(type), #type, NULL, {0}},
#define GPUC__ITEM_out(type, name) {GPUC_OUT, #name, GPUC_TYPE_OF(type), #type, NULL, {0}},
#define GPUC__ITEM_index(name) {GPUC_INDEX, #name, GPUC_U64, NULL, NULL, {0}},
#define GPUC__ITEM_total(name) {GPUC_TOTAL, #name, GPUC_U64, NULL, NULL, {0}},
#define GPUC__ITEM_parameter(type, name) {GPUC_PARAMETER, #name, GPUC_TYPE_OF(type), #type, NULL, {0}},
#define GPUC__ITEM_uses(name) {GPUC_USES, #name, 0, NULL, &gpuc__declaration_##name, {0}},
// clang-format on

GPUC__INLINE void gpuc__canonicalize(void *value, gpuc_type type)
{
    if (type == GPUC_F32)
        *(float *)value = __builtin_isnan(*(float *)value) ? __builtin_nanf("") : *(float *)value;
    if (type == GPUC_F64)
        *(double *)value = __builtin_isnan(*(double *)value) ? __builtin_nan("") : *(double *)value;
}

/* ---- The plugin ABI ----
 *
 * A plugin exports gpuc_plugin_entry and links against nothing of gpucore's. It may be entered more
 * than once, by several contexts or copies of this header, so it keeps a host only in the state
 * that was opened with it. It is never unloaded.
 *
 * Every table starts with its size and GPUC_ABI_VERSION. Slots are only ever appended. A slot may
 * be called from any thread, and at the same time as others, unless it says otherwise. One that
 * fails returns what the host's `fail` returns. */

enum { GPUC_ABI_VERSION = 1 };

/* The host's services. The one given to a device's or a command table's `open` answers for that
 * device; the others have no attributes or definitions. */
typedef struct gpuc_host gpuc_host;
struct gpuc_host {
    uint32_t size, version;
    /* Sets the calling thread's message, and returns `status`. */
    gpuc_status (*fail)(gpuc_status status, const char *format, ...)
        __attribute__((format(printf, 2, 3)));
    const char *(*last_error)(void);
    void (*log)(const gpuc_host *host, gpuc_log_level level, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    /* Zeroed, and aligned to 64 bytes. NULL comes with the message set for GPUC_ERROR_MEMORY. */
    void *(*allocate)(const gpuc_host *host, size_t size);
    void (*free)(const gpuc_host *host, void *memory);
    /* NULL when the variable is unset or empty, or the process is set-uid. */
    const char *(*environment)(const char *name);
    gpuc_status (*attribute)(const gpuc_host *host, const char *name, gpuc_attribute *value);
    gpuc_status (*definition)(const gpuc_host *host, const char *id, gpuc_definition *definition);
    /* Reads a definition of exactly `count` integers from `least` to `most`; anything else is an
     * error with its file and line. Leaves `values` alone when there is no such definition. */
    gpuc_status (*integers)(const gpuc_host *host, const char *id, int64_t least, int64_t most,
                            int64_t *values, size_t count);
};

/* Lists devices and answers for them. */
typedef struct gpuc_driver_table {
    uint32_t size, version;
    gpuc_status (*open)(const gpuc_host *host, void **driver, uint32_t *device_count);
    void (*close)(void *driver);
    /* `name` is in capitals, with no prefix. `value` is zeroed: set `text`, or `number` and
     * `is_number`. For an attribute that it lacks, return GPUC_ERROR_NOT_FOUND with no message. */
    gpuc_status (*attribute)(void *driver, uint32_t ordinal, const char *name,
                             gpuc_attribute *value);
    const char *const *attribute_names; /* those that it adds to CUDA's, ended by NULL; or NULL */
} gpuc_driver_table;

/* A byte of device memory. It is a handle and an offset because OpenCL has no addresses. */
typedef struct gpuc_place {
    void *memory;
    uint64_t offset;
} gpuc_place;

typedef struct gpuc_allocation {
    /* Set by the host. */
    uint64_t bytes; /* never 0 */
    gpuc_memory kind;
    uint32_t zeroed; /* the zeros must be there for every stream when `allocate` returns */
    void *wrap;      /* as in gpuc_buffer_options */
    /* Set by the plugin. */
    void *memory;  /* the handle in a gpuc_place */
    void *native;  /* for gpuc_buffer_native */
    void *address; /* for gpuc_buffer_host */
    void *state;   /* for the plugin's own use */
    uint64_t reserved[1];
} gpuc_allocation;

/* `height` rows of `width` bytes, `pitch` bytes apart. None of them is 0. */
typedef struct gpuc_rows {
    gpuc_place start;
    uint64_t width, height, pitch;
    uint64_t reserved[3];
} gpuc_rows;

typedef struct gpuc_task gpuc_task;

/* Memory, streams and events. The host keeps all three alive until queued work is done with them.
 */
typedef struct gpuc_device_table {
    uint32_t size, version;
    /* `native` is for the plugins that extend this one: the CUcontext or cl_context. */
    gpuc_status (*open)(const gpuc_host *host, uint32_t ordinal, void **device, void **native);
    void (*close)(void *device);
    /* May be NULL. Asked before the driver, in the same way, for what opening has settled. */
    gpuc_status (*attribute)(void *device, const char *name, gpuc_attribute *value);
    gpuc_status (*memory)(void *device, uint64_t *available, uint64_t *total);

    gpuc_status (*allocate)(void *device, gpuc_allocation *allocation);
    void (*free)(void *device, const gpuc_allocation *allocation);

    gpuc_status (*stream_create)(void *device, void *wrap, void **stream, void **native);
    void (*stream_destroy)(void *stream);
    /* With `done` NULL it blocks; otherwise it polls. */
    gpuc_status (*stream_wait)(void *stream, bool *done);
    /* These come after the stream's earlier work, and block. The host's side is packed. */
    gpuc_status (*read)(void *stream, void *host, const gpuc_rows *rows);
    gpuc_status (*write)(void *stream, const gpuc_rows *rows, const void *host);

    gpuc_status (*event_create)(void *device, void **event);
    void (*event_destroy)(void *event);
    gpuc_status (*event_wait)(void *event, bool *done);
    /* One stream gets one call at a time of these two, `run` and `launch`. */
    gpuc_status (*event_record)(void *event, void *stream);
    gpuc_status (*stream_wait_event)(void *stream, void *event);

    /* Both or neither. They surround each `run` of a plugin that extends this one. `end_run` comes
     * whenever `begin_run` succeeded, and passes on the status of the run. */
    gpuc_status (*begin_run)(void *stream, const gpuc_task *task);
    gpuc_status (*end_run)(void *stream, const gpuc_task *task, gpuc_status status);
} gpuc_device_table;

/* A view, resolved. An absent one has type 0. */
typedef struct gpuc_operand {
    gpuc_place start; /* aligned for the type; an empty operand may have no memory */
    uint64_t count;   /* in a task with rows, width * height */
    uint64_t stride;  /* in elements, at least 1; in a task with rows, the pitch */
    gpuc_type type;
    uint32_t written;
    uint32_t reserved[3];
} gpuc_operand;

/* The bits of gpuc_task's `uses`. A plugin declines a task with a bit that it does not know. */
enum {
    GPUC_USES_OP = 1 << 0, /* other than GPUC_SUM */
    GPUC_USES_EXCLUSIVE = 1 << 1,
    GPUC_USES_INDICES = 1 << 2,
    GPUC_USES_BATCH = 1 << 3,
    GPUC_USES_PERIOD = 1 << 4,
    GPUC_USES_ROWS = 1 << 5,
    GPUC_USES_FUNCTION = 1 << 6,
    GPUC_USES_VALUE = 1 << 7,
    GPUC_USES_STEP = 1 << 8,
    GPUC_USES_PARAMETER = 1 << 9,
    GPUC_USES_LIMIT = 1 << 10,
    GPUC_USES_STRIDE = 1 << 11, /* some operand of a task without rows is not dense */
    GPUC_USES_DESCENDING = 1 << 12,
    GPUC_USES_DISTINCT = 1 << 13,
    GPUC_USES_SATURATE = 1 << 14,
    GPUC_USES_RANDOM = 1 << 15,
    GPUC_USES_MAP = 1 << 16,
    GPUC_USES_SECOND_DESTINATION = 1 << 17, /* it has that operand */
    GPUC_USES_TABLE = 1 << 18,              /* it has that operand, or is a scatter */
    GPUC_USES_TABLE_LIMIT = 1 << 19,
    GPUC_USES_FAULT = 1 << 20 /* it can fault */
};

/* A command that has been checked and resolved, with its defaults filled in. A select or a
 * partition without a predicate always has flags, which may be its source. A convert within one
 * type is a copy. A histogram with even bins has, for integers, `lower` and `upper - lower` in
 * value[0] and value[1], as 64 bits; for floats, `lower` and `upper` there and the scale in `step`,
 * each as the type that the source is computed in. */
struct gpuc_task {
    gpuc_kind kind;
    gpuc_operator op;
    uint64_t uses;
    uint64_t count;         /* of the elements that it walks; may be 0 */
    gpuc_place limit;       /* with GPUC_USES_LIMIT, a uint64_t that lowers `count` */
    uint64_t batch;         /* with GPUC_USES_BATCH, above 1; else 1 */
    uint64_t period;        /* with GPUC_USES_PERIOD, low enough to be reached; else UINT64_MAX */
    uint64_t width, height; /* with GPUC_USES_ROWS; `count` is their product */
    /* With GPUC_USES_TABLE_LIMIT, a uint64_t that lowers the count of the operand GPUC_TABLE, or of
     * a scatter's destination. */
    gpuc_place table_limit;
    uint64_t seed, substream, first;
    const gpuc_function *function, *map;
    /* Elements of the destination's type; of the source's in a compute. A sequence of numbers has
     * both. Without GPUC_USES_VALUE, a built-in operator of a reduce or a scan has its empty result
     * in `value`: +0 for a float sum, whose identity is -0. */
    uint64_t step, value[GPUC_MAX_ELEMENT / 8];
    uint64_t parameter[GPUC_MAX_ELEMENT / 8];
    gpuc_operand operands[GPUC_MAX_VIEWS]; /* in the places of the command's views */
    uint64_t reserved[8];
};

/* Zeroed before `plan`. It is copied freely and never destroyed. */
typedef struct gpuc_plan {
    uint64_t scratch_bytes;
    uint64_t state[7]; /* for the plugin's own use */
} gpuc_plan;

/* A planned task. Nothing that it points to outlives the call that it is given to. */
typedef struct gpuc_work {
    const gpuc_task *task;
    const gpuc_plan *plan;
    gpuc_place scratch; /* aligned to 64 bytes, and dirty */
    /* With GPUC_USES_FAULT, the error word: a uint32_t in device memory, which a fault raises to
     * the task's kind by an atomic max. */
    gpuc_place fault;
    uint64_t reserved[4];
} gpuc_work;

typedef struct gpuc_command_table {
    uint32_t size, version;
    /* For a plugin that extends another. One with a device table gets its device as `state`. */
    gpuc_status (*open)(const gpuc_host *host, void *native_device, void **state);
    void (*close)(void *state);
    /* Queues nothing. GPUC_ERROR_UNSUPPORTED declines the task, and the message says why. */
    gpuc_status (*plan)(void *state, const gpuc_task *task, gpuc_plan *plan);
    /* Queues the work. A plugin that extends another gets the native stream. */
    gpuc_status (*run)(void *state, void *stream, const gpuc_work *work);
} gpuc_command_table;

/* An extension for native task graphs. Without it, or when it returns GPUC_ERROR_UNSUPPORTED from
 * `create`, the host runs the nodes one by one. An exec gets one call at a time. */
#define GPUC_GRAPH_EXTENSION "graph/1"

typedef struct gpuc_graph_node {
    gpuc_work work;
    const uint32_t *dependencies; /* indices of earlier nodes */
    uint64_t dependency_count;
    uint64_t reserved[2];
} gpuc_graph_node;

typedef struct gpuc_graph_table {
    uint32_t size, version;
    gpuc_status (*create)(void *device, const gpuc_graph_node *nodes, uint32_t count, void **exec);
    void (*destroy)(void *exec);
    /* For later launches. After any failure the host makes a new exec before it launches again. */
    gpuc_status (*set)(void *exec, uint32_t index, const gpuc_work *work);
    gpuc_status (*launch)(void *exec, void *stream);
} gpuc_graph_table;

/* An extension behind gpuc_function_check. */
#define GPUC_COMPILER_EXTENSION "compiler/1"

typedef struct gpuc_compiler_table {
    uint32_t size, version;
    gpuc_status (*check)(const gpuc_host *host, const gpuc_function *function);
} gpuc_compiler_table;

/* Any of the four may be NULL. A plugin that extends another has no device table. */
typedef struct gpuc_plugin {
    uint32_t size, version;
    const gpuc_driver_table *driver;
    const gpuc_device_table *device;
    const gpuc_command_table *commands;
    const void *(*extension)(const char *name); /* its table, or NULL */
} gpuc_plugin;

/* Returns NULL, having called `fail`, when it cannot work with this host. */
GPUC__EXTERN __attribute__((visibility("default"))) const gpuc_plugin *
gpuc_plugin_entry(const gpuc_host *host);

#endif

#if defined(GPUCORE_IMPLEMENTATION) && !defined(GPUC__JOINED)
#define GPUC__JOINED

/* ---- The thread's last error ---- */

/* ---- What every part of the implementation uses ---- */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Joined, the parts share one file. Alone, as editors and linters see them, they declare what the
 * others define. */
#ifdef GPUC__JOINED
#define GPUC__SHARED static
#else
#define GPUC__SHARED
#endif

#define GPUC__LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define GPUC__PRINTF(text, first) __attribute__((format(printf, text, first)))

/* For a switch over one of the lists of names, numbers and texts. */
#define GPUC__TEXT_CASE(name, number, text) \
    case name:                              \
        return text;

#define GPUC__TRY(call)                          \
    do {                                         \
        const gpuc_status gpuc__status = (call); \
        if (gpuc__status)                        \
            return gpuc__status;                 \
    } while (0)

static inline uint64_t gpuc__min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t gpuc__max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a / b, rounded up. */
static inline uint64_t gpuc__divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

static inline uint64_t gpuc__round_up(uint64_t a, uint64_t multiple)
{
    return gpuc__divide_up(a, multiple) * multiple;
}

/* a * b + c, or UINT64_MAX if that overflows, which is then past any limit. */
static inline uint64_t gpuc__extent(uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result;
    if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result))
        return UINT64_MAX;
    return result;
}

/* For a large struct on a hot path. Told the size, gcc would use a string instruction, which takes
 * three times as long as libc does. */
static inline void gpuc__clear(void *memory, size_t size)
{
    __asm__("" : "+r"(size));
    memset(memory, 0, size);
}

/* `size` is a multiple of 8. */
static inline bool gpuc__is_zero(const void *memory, size_t size)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word;
        memcpy(&word, (const char *)memory + at, 8);
        bits |= word;
    }
    return !bits;
}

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

static __thread char gpuc__message[GPUC__MESSAGE_SIZE];

GPUC__SHARED gpuc_status gpuc__set_error(gpuc_status status, const char *format, ...)
{
    char text[GPUC__MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    strcpy(gpuc__message, text);
    return status;
}

const char *gpuc_last_error(void)
{
    return gpuc__message;
}

const char *gpuc_status_text(gpuc_status status)
{
    switch (status) {
        GPUC_STATUSES(GPUC__TEXT_CASE)
    }
    return "unknown status";
}

/* ---- Allocation and logging, through a context's callbacks ---- */

/* A gpuc_host and what stands behind it. Whatever answers for a device starts with a copy of this,
 * and sets `attribute` and `definition`. */
typedef struct gpuc__host {
    gpuc_host table;
    void *(*allocate)(void *user, size_t size, size_t alignment);
    void (*free)(void *user, void *memory);
    void (*log)(void *user, gpuc_log_level level, const char *message);
    void *user;
} gpuc__host;

/* The host has no attributes or definitions. */
GPUC__SHARED void gpuc__host_init(gpuc__host *host, const gpuc_context_options *options);

/* These are the table's slots of the same names. Freeing NULL does nothing. */
GPUC__SHARED void *gpuc__allocate(const gpuc_host *host, size_t size);
GPUC__SHARED void gpuc__free(const gpuc_host *host, void *memory);
GPUC__SHARED GPUC__PRINTF(3, 4) void gpuc__log(const gpuc_host *host, gpuc_log_level level,
                                               const char *format, ...);

/* Like gpuc__allocate, but not zeroed, so that pages cost nothing until they are used. */
GPUC__SHARED void *gpuc__allocate_dirty(const gpuc_host *host, size_t size);

#define GPUC__NEW(host, type, count) \
    ((type *)gpuc__allocate(host, gpuc__extent(count, sizeof(type), 0)))

/* Makes room for `needed` items in the array whose pointer is at `items`, at least doubling it.
 * The new room is zeroed. On failure the array is as it was. */
GPUC__SHARED gpuc_status gpuc__grow(const gpuc_host *host, void *items, size_t *capacity,
                                    size_t needed, size_t item_size);

/* A whole decimal integer and nothing else. */
GPUC__SHARED bool gpuc__parse_integer(const char *text, int64_t *value);

/* ---- What is asked of Linux beyond C11 and POSIX threads ---- */

/* The includer may have asked libc for strict C11 before this header could ask for more, so
 * extensions are declared under names of our own. */
#define GPUC__LIBC(name) __asm__(#name)

/* NULL when the variable is unset or empty, or the process is set-uid. */
GPUC__SHARED const char *gpuc__environment(const char *name);

/* The processors that the affinity mask and the cgroup's quota leave to this process. */
GPUC__SHARED uint32_t gpuc__processor_count(void);
GPUC__SHARED void gpuc__processor_name(char *name, size_t size);
/* Of the last level. */
GPUC__SHARED uint64_t gpuc__cache_bytes(void);
/* Within the cgroup's limit. */
GPUC__SHARED void gpuc__host_memory(uint64_t *available, uint64_t *total);

/* Zeroed pages, huge where the system has them. NULL comes with the message set. */
GPUC__SHARED void *gpuc__map(uint64_t bytes);
GPUC__SHARED void gpuc__unmap(void *memory, uint64_t bytes);

/* Tells, with no system call, whether this process is a fork of the one that set the mark. */
typedef struct gpuc__fork_mark {
    int *page; /* the kernel zeroes it in a child; NULL where it cannot */
    int process;
} gpuc__fork_mark;

GPUC__SHARED void gpuc__fork_mark_set(gpuc__fork_mark *mark);
GPUC__SHARED void gpuc__fork_mark_clear(gpuc__fork_mark *mark);
GPUC__SHARED bool gpuc__forked(const gpuc__fork_mark *mark);

#include <errno.h>

static void *gpuc__system_allocate(void *user, size_t size, size_t alignment)
{
    (void)user;
    return aligned_alloc(alignment, gpuc__round_up(size, alignment));
}

static void gpuc__system_free(void *user, void *memory)
{
    (void)user;
    free(memory);
}

GPUC__SHARED void *gpuc__allocate_dirty(const gpuc_host *host, size_t size)
{
    const gpuc__host *self = (const gpuc__host *)host;
    void *memory = size <= PTRDIFF_MAX ? self->allocate(self->user, size ? size : 1, 128) : NULL;
    if (!memory)
        gpuc__set_error(GPUC_ERROR_MEMORY, "cannot allocate %zu bytes of host memory", size);
    return memory;
}

GPUC__SHARED void *gpuc__allocate(const gpuc_host *host, size_t size)
{
    void *memory = gpuc__allocate_dirty(host, size);
    return memory ? memset(memory, 0, size) : NULL;
}

GPUC__SHARED void gpuc__free(const gpuc_host *host, void *memory)
{
    const gpuc__host *self = (const gpuc__host *)host;
    if (memory)
        self->free(self->user, memory);
}

GPUC__SHARED gpuc_status gpuc__grow(const gpuc_host *host, void *items, size_t *capacity,
                                    size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return GPUC_OK;
    const size_t larger = gpuc__max(needed, gpuc__max(2 * *capacity, 8));
    void *old, *moved = gpuc__allocate(host, gpuc__extent(larger, item_size, 0));
    if (!moved)
        return GPUC_ERROR_MEMORY;
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(moved, old, *capacity * item_size);
    gpuc__free(host, old);
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__log(const gpuc_host *host, gpuc_log_level level, const char *format, ...)
{
    const gpuc__host *self = (const gpuc__host *)host;
    if (!self->log)
        return;
    char text[GPUC__MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    self->log(self->user, level, text);
}

GPUC__SHARED bool gpuc__parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

static gpuc_status gpuc__no_attribute(const gpuc_host *host, const char *name,
                                      gpuc_attribute *value)
{
    (void)host, (void)value;
    return gpuc__fail(GPUC_ERROR_NOT_FOUND, "no device to ask for the attribute %s", name);
}

static gpuc_status gpuc__no_definition(const gpuc_host *host, const char *id,
                                       gpuc_definition *definition)
{
    (void)host, (void)definition;
    return gpuc__fail(GPUC_ERROR_NOT_FOUND, "no device to ask for the definition %s", id);
}

static gpuc_status gpuc__defined_integers(const gpuc_host *host, const char *id, int64_t least,
                                          int64_t most, int64_t *values, size_t count)
{
    gpuc_definition definition;
    if (host->definition(host, id, &definition))
        return GPUC_OK;
    if (definition.count != count)
        return gpuc__fail(GPUC_ERROR_FILE, "%s: %s has %zu items, and must have %zu",
                          definition.origin, id, definition.count, count);
    for (size_t i = 0; i < count; i++) {
        const char *item = definition.items[i];
        if (!gpuc__parse_integer(item, &values[i]) || values[i] < least || values[i] > most)
            return gpuc__fail(GPUC_ERROR_FILE,
                              "%s: %s has \"%s\", which must be an integer from %" PRId64
                              " to %" PRId64,
                              definition.origin, id, item, least, most);
    }
    return GPUC_OK;
}

GPUC__SHARED void gpuc__host_init(gpuc__host *host, const gpuc_context_options *options)
{
    const gpuc_host table = {.size = sizeof table,
                             .version = GPUC_ABI_VERSION,
                             .fail = gpuc__set_error,
                             .last_error = gpuc_last_error,
                             .log = gpuc__log,
                             .allocate = gpuc__allocate,
                             .free = gpuc__free,
                             .environment = gpuc__environment,
                             .attribute = gpuc__no_attribute,
                             .definition = gpuc__no_definition,
                             .integers = gpuc__defined_integers};
    host->table = table;
    host->allocate = options->allocate ? options->allocate : gpuc__system_allocate;
    host->free = options->free ? options->free : gpuc__system_free;
    host->log = options->log;
    host->user = options->user;
}

/* ---- Shared libraries, opened at run time and never unloaded ---- */

enum { GPUC__PATH_SIZE = 4096 };

/* A function's name, and the offset of its pointer in a struct. */
typedef struct gpuc__symbol {
    const char *name;
    size_t offset;
} gpuc__symbol;

#define GPUC__SYMBOL(type, name)    \
    {                               \
#name, offsetof(type, name) \
    }

/* NULL comes with the loader's message set. */
GPUC__SHARED void *gpuc__library_open(const char *name);

/* The library if the process already holds it, else NULL. */
GPUC__SHARED void *gpuc__library_resident(const char *name);

/* Fills in the struct `functions`, or names the first symbol that is missing. */
GPUC__SHARED gpuc_status gpuc__library_bind(void *library, const char *name,
                                            const gpuc__symbol *symbols, size_t count,
                                            void *functions);

/* The absolute path of the program, and of the program or library that holds this code. False when
 * it is unknown, or in a set-uid process, which anyone can link into a folder of their own. */
GPUC__SHARED bool gpuc__program_path(char path[GPUC__PATH_SIZE]);
GPUC__SHARED bool gpuc__own_path(char path[GPUC__PATH_SIZE]);

#include <dlfcn.h>
#include <sys/auxv.h>

GPUC__SHARED void *gpuc__library_open(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *why = dlerror();
        gpuc__set_error(GPUC_ERROR_NOT_FOUND, "%s", why ? why : name);
    }
    return library;
}

GPUC__SHARED void *gpuc__library_resident(const char *name)
{
    return dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
}

GPUC__SHARED gpuc_status gpuc__library_bind(void *library, const char *name,
                                            const gpuc__symbol *symbols, size_t count,
                                            void *functions)
{
    for (size_t i = 0; i < count; i++) {
        const void *address = dlsym(library, symbols[i].name);
        if (!address)
            return gpuc__fail(GPUC_ERROR_NOT_FOUND, "%s has no function %s", name, symbols[i].name);
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return GPUC_OK;
}

/* The kernel's map has absolute paths, where dladdr has argv[0] or whatever dlopen was given. */
static bool gpuc__mapped_file(uintptr_t address, char path[GPUC__PATH_SIZE])
{
    FILE *maps = getauxval(AT_SECURE) ? NULL : fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool found = false;
    while (!found && fgets(path, GPUC__PATH_SIZE, maps)) {
        char *rest;
        const uint64_t start = strtoull(path, &rest, 16);
        const char *name = strchr(rest, '/');
        found = name && *rest == '-' && start <= address && address < strtoull(rest + 1, NULL, 16);
        if (found) {
            const size_t length = strcspn(name, "\n");
            memmove(path, name, length);
            path[length] = 0;
        }
    }
    fclose(maps);
    return found;
}

GPUC__SHARED bool gpuc__program_path(char path[GPUC__PATH_SIZE])
{
    return gpuc__mapped_file(getauxval(AT_PHDR), path);
}

GPUC__SHARED bool gpuc__own_path(char path[GPUC__PATH_SIZE])
{
    return gpuc__mapped_file((uintptr_t)gpuc__mapped_file, path);
}

/* ---- A pool of threads that share out numbered tiles ---- */

/* ---- Threads and waiting ---- */

#include <pthread.h>

#define gpuc__load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define gpuc__store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/* The thread blocks the signals that are sent to the process, which are the program's business. */
GPUC__SHARED gpuc_status gpuc__thread_start(pthread_t *thread, void *(*run)(void *),
                                            void *argument);

/* One turn of a spin loop. `turns` starts at 0. After a few, each gives the processor away, so that
 * spinning still ends when threads outnumber cores. */
GPUC__SHARED void gpuc__spin(uint32_t *turns);

/* About 100 microseconds of turns: what it costs to sleep and be woken. */
enum { GPUC__SPIN_TURNS = 400 };

/* One parallel piece of work. Tiles go out in order to whichever threads turn up, so the work must
 * not depend on how many do; and a thread may wait for an earlier tile, since someone has it. */
typedef struct gpuc__team gpuc__team;
struct gpuc__team {
    /* These two change all the time, so they have a cache line to themselves. */
    __attribute__((aligned(64))) uint64_t ticket;
    uint64_t helpers; /* at work now */
    uint64_t padding[6];
    void (*work)(gpuc__team *team, void *workspace); /* takes tiles until there are none */
    uint64_t tiles;
    uint32_t seats; /* for more helpers; under the pool's mutex, as `next` is */
    gpuc__team *next;
};

/* The next tile, which is `team->tiles` or more when there are none left. */
static inline uint64_t gpuc__take_tile(gpuc__team *team)
{
    return __atomic_fetch_add(&team->ticket, 1, __ATOMIC_RELAXED);
}

typedef struct gpuc__worker {
    struct gpuc__pool *pool;
    pthread_t thread;
    void *workspace;
} gpuc__worker;

typedef struct gpuc__pool {
    const gpuc_host *host;
    gpuc__worker *workers;
    uint32_t size;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t posted;
    uint32_t started, sleeping; /* a worker starts when it is first needed */
    bool stopping;
    gpuc__team *teams; /* those with free seats */
} gpuc__pool;

/* `size` workers, each with private memory. Destroy the pool even if this fails. */
GPUC__SHARED gpuc_status gpuc__pool_create(gpuc__pool *pool, const gpuc_host *host, uint32_t size,
                                           size_t workspace_bytes);
GPUC__SHARED void gpuc__pool_destroy(gpuc__pool *pool);

/* Does the team's work, with the help of up to `team->seats` workers. Any thread may call it. */
GPUC__SHARED void gpuc__pool_run(gpuc__pool *pool, gpuc__team *team, void *workspace);

/* Needs the mutex. */
static void gpuc__withdraw(gpuc__pool *pool, gpuc__team *team)
{
    gpuc__team **link = &pool->teams;
    while (*link && *link != team)
        link = &(*link)->next;
    if (*link)
        gpuc__store(link, team->next);
}

/* Returns with the mutex held, when there is a team or the pool is stopping. It spins for a while
 * before it sleeps, since commands tend to come in runs. */
static void gpuc__await_team(gpuc__pool *pool)
{
    for (;;) {
        for (uint32_t turns = 0; turns < GPUC__SPIN_TURNS; gpuc__spin(&turns)) {
            if (!gpuc__load(&pool->teams) || pthread_mutex_trylock(&pool->mutex))
                continue;
            if (pool->teams)
                return;
            pthread_mutex_unlock(&pool->mutex);
        }
        pthread_mutex_lock(&pool->mutex);
        if (!pool->teams && !pool->stopping) {
            pool->sleeping++;
            pthread_cond_wait(&pool->posted, &pool->mutex);
            pool->sleeping--;
        }
        if (pool->teams || pool->stopping)
            return;
        pthread_mutex_unlock(&pool->mutex);
    }
}

static void *gpuc__work(void *argument)
{
    const gpuc__worker *worker = (const gpuc__worker *)argument;
    gpuc__pool *pool = worker->pool;
    for (;;) {
        gpuc__await_team(pool);
        gpuc__team *team = pool->teams;
        if (team) {
            __atomic_add_fetch(&team->helpers, 1, __ATOMIC_RELAXED);
            if (!--team->seats)
                gpuc__withdraw(pool, team);
        }
        pthread_mutex_unlock(&pool->mutex);
        if (!team)
            return NULL;
        team->work(team, worker->workspace);
        __atomic_sub_fetch(&team->helpers, 1, __ATOMIC_RELEASE);
    }
}

/* Needs the mutex. The work gets done without the workers that cannot start. */
static void gpuc__start_workers(gpuc__pool *pool, uint32_t wanted)
{
    for (; pool->started < wanted; pool->started++) {
        gpuc__worker *worker = &pool->workers[pool->started];
        if (gpuc__thread_start(&worker->thread, gpuc__work, worker)) {
            gpuc__log(pool->host, GPUC_LOG_WARNING, "working with %u threads: %s",
                      pool->started + 1, gpuc_last_error());
            return;
        }
    }
}

GPUC__SHARED void gpuc__pool_run(gpuc__pool *pool, gpuc__team *team, void *workspace)
{
    team->seats = (uint32_t)gpuc__min(team->seats, pool->size);
    if (!team->seats) {
        team->work(team, workspace);
        return;
    }
    pthread_mutex_lock(&pool->mutex);
    gpuc__start_workers(pool, team->seats);
    const uint32_t awake = pool->started - pool->sleeping;
    const bool wake = pool->sleeping && (awake < team->seats || pool->teams);
    team->next = pool->teams;
    gpuc__store(&pool->teams, team);
    pthread_mutex_unlock(&pool->mutex);
    if (wake)
        pthread_cond_broadcast(&pool->posted);

    team->work(team, workspace);

    pthread_mutex_lock(&pool->mutex);
    gpuc__withdraw(pool, team);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t turns = 0; gpuc__load(&team->helpers);)
        gpuc__spin(&turns);
}

GPUC__SHARED gpuc_status gpuc__pool_create(gpuc__pool *pool, const gpuc_host *host, uint32_t size,
                                           size_t workspace_bytes)
{
    memset(pool, 0, sizeof *pool);
    pool->host = host;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pool->workers = GPUC__NEW(host, gpuc__worker, size);
    for (; pool->workers && pool->size < size; pool->size++) {
        gpuc__worker *worker = &pool->workers[pool->size];
        worker->pool = pool;
        worker->workspace = gpuc__allocate_dirty(host, workspace_bytes);
        if (!worker->workspace)
            return GPUC_ERROR_MEMORY;
    }
    return pool->workers ? GPUC_OK : GPUC_ERROR_MEMORY;
}

GPUC__SHARED void gpuc__pool_destroy(gpuc__pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->size; i++) {
        if (i < pool->started)
            pthread_join(pool->workers[i].thread, NULL);
        gpuc__free(pool->host, pool->workers[i].workspace);
    }
    gpuc__free(pool->host, pool->workers);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->mutex);
}

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

GPUC__EXTERN int gpuc__madvise(void *, size_t, int) GPUC__LIBC(madvise);
GPUC__EXTERN int gpuc__sched_getaffinity(int, size_t, void *) GPUC__LIBC(sched_getaffinity);

enum {
    GPUC__MAP_ANONYMOUS = 0x20,
    GPUC__MADV_HUGEPAGE = 14,
    GPUC__MADV_WIPEONFORK = 18,
    GPUC__HUGE_PAGE = 2 << 20,
    GPUC__LINE_SIZE = 1024
};

GPUC__SHARED const char *gpuc__environment(const char *name)
{
    const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

/* Copies the rest of the file's first line that contains `key`. */
static bool gpuc__find_line(const char *path, const char *key, char *rest, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[GPUC__LINE_SIZE];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (found) {
        found += strlen(key);
        snprintf(rest, size, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found != NULL;
}

/* The number in column `column` after `key`; 0 for anything else, such as "max" and -1. */
static uint64_t gpuc__find_number(const char *folder, const char *name, const char *key, int column)
{
    char path[2 * GPUC__LINE_SIZE], text[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!gpuc__find_line(path, key, text, sizeof text))
        return 0;
    const char *at = column ? strchr(text, ' ') : text;
    const long long number = at ? strtoll(at, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

/* The least that `limit` finds, 0 aside, in this process's cgroups of both versions and in their
 * ancestors. The walk ends at the mount point, which is all that a container may see. */
static uint64_t gpuc__cgroup_least(const char *controller, uint64_t (*limit)(const char *folder))
{
    const char *const list = "/proc/self/cgroup";
    uint64_t least = UINT64_MAX;
    for (int version = 1; version <= 2; version++) {
        char key[32], line[GPUC__LINE_SIZE / 2], folder[GPUC__LINE_SIZE];
        snprintf(key, sizeof key, version == 1 ? ":%s:" : "0::", controller);
        if (!gpuc__find_line(list, key, line, sizeof line) &&
            (version == 2 || !gpuc__find_line(list, ":cpu,cpuacct:", line, sizeof line)))
            continue;
        for (char *end = line + strlen(line); end; end = strrchr(line, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", version == 1 ? controller : ".",
                     line);
            const uint64_t found = limit(folder);
            least = found ? gpuc__min(least, found) : least;
        }
    }
    return least;
}

static uint64_t gpuc__cgroup_processors(const char *folder)
{
    const uint64_t quota = gpuc__find_number(folder, "cpu.max", "", 0) |
                           gpuc__find_number(folder, "cpu.cfs_quota_us", "", 0);
    const uint64_t period = gpuc__find_number(folder, "cpu.max", "", 1) |
                            gpuc__find_number(folder, "cpu.cfs_period_us", "", 0);
    return period ? gpuc__divide_up(quota, period) : 0;
}

static uint64_t gpuc__cgroup_memory(const char *folder)
{
    return gpuc__find_number(folder, "memory.max", "", 0) |
           gpuc__find_number(folder, "memory.limit_in_bytes", "", 0);
}

static uint64_t gpuc__cgroup_headroom(const char *folder)
{
    const uint64_t limit = gpuc__cgroup_memory(folder);
    /* The cgroup's usage counts cached files, which give way; anonymous memory does not. */
    const uint64_t used = gpuc__max(gpuc__find_number(folder, "memory.stat", "anon ", 0),
                                    gpuc__find_number(folder, "memory.stat", "total_rss ", 0));
    return limit > used ? limit - used : limit != 0;
}

GPUC__SHARED uint32_t gpuc__processor_count(void)
{
    uint64_t mask[128] = {0}, count = 0;
    gpuc__sched_getaffinity(0, sizeof mask, mask);
    for (size_t i = 0; i < GPUC__LENGTH(mask); i++)
        count += (uint64_t)__builtin_popcountll(mask[i]);
    return (uint32_t)gpuc__max(
        1, gpuc__min(count, gpuc__cgroup_least("cpu", gpuc__cgroup_processors)));
}

GPUC__SHARED void gpuc__processor_name(char *name, size_t size)
{
    if (!gpuc__find_line("/proc/cpuinfo", "model name\t: ", name, size))
        snprintf(name, size, "CPU");
}

GPUC__SHARED uint64_t gpuc__cache_bytes(void)
{
    const char *const folder = "/sys/devices/system/cpu/cpu0/cache";
    const uint64_t kibibytes = gpuc__max(gpuc__find_number(folder, "index3/size", "", 0),
                                         gpuc__find_number(folder, "index2/size", "", 0));
    return kibibytes ? kibibytes << 10 : 8 << 20;
}

GPUC__SHARED void gpuc__host_memory(uint64_t *available, uint64_t *total)
{
    *total = gpuc__min(gpuc__find_number("/proc", "meminfo", "MemTotal:", 0) << 10,
                       gpuc__cgroup_least("memory", gpuc__cgroup_memory));
    *available = gpuc__min(gpuc__find_number("/proc", "meminfo", "MemAvailable:", 0) << 10,
                           gpuc__cgroup_least("memory", gpuc__cgroup_headroom));
}

static char *gpuc__map_pages(uint64_t bytes)
{
    void *pages =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | GPUC__MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : (char *)pages;
}

GPUC__SHARED void *gpuc__map(uint64_t bytes)
{
    /* Only aligned ranges get huge pages, so map one more and trim both ends. */
    char *pages = gpuc__map_pages(gpuc__extent(bytes, 1, GPUC__HUGE_PAGE));
    if (!pages) {
        gpuc__set_error(GPUC_ERROR_MEMORY, "cannot map %" PRIu64 " bytes of host memory", bytes);
        return NULL;
    }
    const size_t lead = -(uintptr_t)pages % GPUC__HUGE_PAGE;
    const size_t kept = gpuc__round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
    if (lead)
        munmap(pages, lead);
    munmap(pages + lead + kept, GPUC__HUGE_PAGE - lead);
    gpuc__madvise(pages + lead, kept, GPUC__MADV_HUGEPAGE);
    return pages + lead;
}

GPUC__SHARED void gpuc__unmap(void *memory, uint64_t bytes)
{
    munmap(memory, bytes);
}

GPUC__SHARED void gpuc__fork_mark_set(gpuc__fork_mark *mark)
{
    mark->process = getpid();
    mark->page = (int *)(void *)gpuc__map_pages(sizeof(int));
    if (mark->page && gpuc__madvise(mark->page, sizeof(int), GPUC__MADV_WIPEONFORK))
        gpuc__fork_mark_clear(mark);
    if (mark->page)
        *mark->page = 1;
}

GPUC__SHARED void gpuc__fork_mark_clear(gpuc__fork_mark *mark)
{
    if (mark->page)
        munmap(mark->page, sizeof(int));
    mark->page = NULL;
}

GPUC__SHARED bool gpuc__forked(const gpuc__fork_mark *mark)
{
    return mark->page ? !*mark->page : getpid() != mark->process;
}

#include <sched.h>
#include <signal.h>

GPUC__EXTERN int gpuc__sigmask(int, const void *, void *) GPUC__LIBC(pthread_sigmask);

GPUC__SHARED gpuc_status gpuc__thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    enum { SET_MASK = 2, BUS_ERROR = 7 };
    /* A fault in a user's function must still reach the program's handler. */
    const uint64_t faults =
        1U << (SIGSEGV - 1) | 1U << (SIGFPE - 1) | 1U << (SIGILL - 1) | 1U << (BUS_ERROR - 1);
    const uint64_t blocked[16] = {~faults};
    uint64_t before[16];
    gpuc__sigmask(SET_MASK, blocked, before);
    const int error = pthread_create(thread, NULL, run, argument);
    gpuc__sigmask(SET_MASK, before, NULL);
    if (error)
        return gpuc__fail(GPUC_ERROR_SYSTEM, "cannot start a thread: %s", strerror(error));
    return GPUC_OK;
}

GPUC__SHARED void gpuc__spin(uint32_t *turns)
{
    if (++*turns > 200) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* ---- What reduces and scans are made of ----
 *
 * Any operator that can combine two arrays element by element can be reduced and scanned, a level
 * of pairs at a time. Built-in ones have quicker loops for most of that work. */

/* ---- What compaction shares with the kernels that combine ---- */

/* ---- What the CPU's kernels are made of ----
 *
 * A kernel cuts its task into tiles, which threads take in turn and which fit the second-level
 * cache, and a tile into strips, which fit the first. What is strided, or of a narrower type,
 * passes through a buffer, so the loops only ever see dense elements. */

/* ---- The vector loops ----
 *
 * A loop works on dense data, on one thread. Each is written once, in vector/, over the few
 * operations that portable.h, avx2.h and avx512.h supply; widths.c includes it once for each. */

/* ---- Facts about element types ---- */

/* A task's value, as the float that its low bytes hold. */
typedef union gpuc__number {
    uint64_t u64;
    float f32;
    double f64;
} gpuc__number;

static inline bool gpuc__is_integer(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED || GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED;
}

static inline bool gpuc__is_float(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_FLOAT || GPUC_TYPE_FAMILY(type) == GPUC_BFLOAT;
}

static inline bool gpuc__is_half(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_BF16;
}

static inline bool gpuc__is_number(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) != GPUC_OPAQUE;
}

/* How many bits of a float come after its exponent. */
static inline int gpuc__fraction_bits(gpuc_type type)
{
    return type == GPUC_F64 ? 52 : type == GPUC_F32 ? 23 : type == GPUC_F16 ? 10 : 7;
}

/* Every bit of a number. */
static inline uint64_t gpuc__all_bits(gpuc_type type)
{
    return UINT64_MAX >> (64 - 8 * GPUC_TYPE_SIZE(type));
}

static inline uint64_t gpuc__sign_bit(gpuc_type type)
{
    return gpuc__all_bits(type) / 2 + 1;
}

static inline uint64_t gpuc__infinity_bits(gpuc_type type)
{
    return gpuc__all_bits(type) / 2 >> gpuc__fraction_bits(type) << gpuc__fraction_bits(type);
}

/* The bits of what a built-in operator makes of no elements. */
static inline uint64_t gpuc__empty_result(gpuc_operator op, gpuc_type type)
{
    const uint64_t ones = gpuc__all_bits(type), sign = gpuc__sign_bit(type);
    const uint64_t infinity = gpuc__infinity_bits(type);
    if (op == GPUC_PRODUCT)
        return gpuc__is_float(type) ? infinity >> 1 & infinity : 1;
    if (op != GPUC_MIN && op != GPUC_MAX)
        return op == GPUC_AND || op == GPUC_ARGMIN || op == GPUC_ARGMAX ? ones : 0;
    if (gpuc__is_float(type))
        return op == GPUC_MIN ? infinity : infinity | sign;
    return (op == GPUC_MIN ? ones : 0) ^ (GPUC_TYPE_FAMILY(type) == GPUC_SIGNED ? sign : 0);
}

/* Rounds to odd an integer that is too long for an f64, so that a later rounding sees no tie that
 * was not there. `sign` is its type's sign bit, or 0 if it is unsigned. */
__attribute__((always_inline)) static inline uint64_t gpuc__shortened(uint64_t bits, uint64_t sign)
{
    return (bits + (sign >> 11)) >> 53 ? (bits | ((bits & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff)
                                       : bits;
}

/* The bits of the half float that is nearest to `value`. */
static inline uint16_t gpuc__round_to_half(double value, gpuc_type type)
{
    const int fraction = gpuc__fraction_bits(type), bias = type == GPUC_F16 ? 15 : 127;
    if (__builtin_isnan(value))
        return type == GPUC_F16 ? GPUC_NAN_F16 : GPUC_NAN_BF16;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* Adding the significand, with its leading 1, to an exponent one too low makes a carry out of
     * it, and a denormal, come right by themselves. */
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + bias - 1;
    const int shift = 52 - fraction - (exponent < 0 ? exponent : 0);
    const uint64_t significand = (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
    uint64_t half = exponent > 0 ? (uint64_t)exponent << fraction : 0;
    if (shift < 55)
        half +=
            (significand + (UINT64_C(1) << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    return (uint16_t)(gpuc__min(half, gpuc__infinity_bits(type)) | bits >> 63 << 15);
}

/* How two numbers combine. A max or an unsigned min is a signed min of flipped bits, and an or is
 * an and of them. */
typedef enum gpuc__method {
    GPUC__ADD,
    GPUC__ADD_FLOAT,
    GPUC__LEAST,
    GPUC__LEAST_FLOAT,
    GPUC__MULTIPLY,
    GPUC__MULTIPLY_FLOAT,
    GPUC__BOTH,
    GPUC__EITHER,
    GPUC__METHODS
} gpuc__method;

typedef struct gpuc__rule {
    uint64_t flip, identity;
} gpuc__rule;

/* The loops of one method on one element size. They work on whole vectors, so `bytes` is rounded
 * up, and their NaNs are canonical. Where order matters there is `totals`, and else the last two.
 */
typedef struct gpuc__sweeps {
    /* Combines element by element. Where a bit of `alone`, if any, is set, it takes the right. */
    void (*apply)(char *out, const char *left, const char *right, size_t bytes,
                  const uint64_t *alone, gpuc__rule rule);
    /* The total of each vector of the blocks, which are as many vectors as a vector has lanes. */
    void (*totals)(char *out, const char *in, size_t blocks);
    uint64_t (*fold)(const char *in, size_t bytes, gpuc__rule rule);
    /* A scan that goes on from `carry`, and returns the next. `out` may be `in`. As much is
     * prefetched from `ahead` as is read. */
    uint64_t (*running)(char *out, const char *in, size_t bytes, uint64_t carry, bool exclusive,
                        const char *ahead, gpuc__rule rule);
} gpuc__sweeps;

enum {
    GPUC__CHUNK = 16,
    GPUC__READ_AHEAD = 4096 /* bytes, that a loop which only reads prefetches */
};

/* The other loops that combine, for one element size. Floats are added in the fixed order. */
typedef struct gpuc__sized_loops {
    /* Parts the even elements from the odd ones, and joins them again. `bytes` is of each half, and
     * is rounded up to whole vectors. So many are prefetched from `ahead`. */
    void (*unzip)(char *even, char *odd, const char *in, size_t bytes, const char *ahead);
    void (*zip)(char *out, const char *even, const char *odd, size_t bytes);
    /* An inclusive sum of integers, like `running`, that starts again at each bit of `heads`. */
    void (*restarting)(char *out, const char *in, size_t bytes, uint64_t carry,
                       const uint64_t *heads);
    /* The float scan of the blocks, inclusive and exclusive, given the prefix before each vector
     * and after the last. `out` and `ahead` are as in `running`. */
    void (*scan[2])(char *out, const char *in, const char *prefixes, size_t blocks,
                    const char *ahead);
    /* `totals` and `scan` where a float sum starts again at each bit of `heads`. The first also
     * sets a bit, from zero, for each vector that has a head. The second is the prefix before each
     * element. */
    void (*headed_totals)(char *out, uint64_t *out_heads, const char *in, const uint64_t *heads,
                          size_t blocks);
    void (*headed_scan)(char *out, const char *in, const uint64_t *heads, const char *prefixes,
                        size_t blocks);
    /* For each chunk of floats from one of `bounds` to the next, a vector that has its sum. It
     * reads GPUC__CHUNK elements of each, and none is longer. */
    void (*chunks)(char *out, const char *in, const uint16_t *bounds, size_t count);
} gpuc__sized_loops;

typedef struct gpuc__loops {
    size_t vector_bytes;

    /* Writes whole 64-byte lines past the cache, and prefetches as many from `ahead`, unless NULL.
     */
    void (*stream)(char *out, const char *in, size_t lines, const char *ahead);
    /* `count` elements: the first of `values` `lead` times, and each later one `batch` times. */
    void (*repeat)(char *out, const char *values, size_t size, size_t lead, size_t batch,
                   size_t count);
    /* The task's start + step * k, for `count` keys k from `first`. */
    void (*ramp)(char *out, const gpuc_task *task, uint64_t first, size_t count);

    gpuc__sweeps sweeps[GPUC__METHODS][2]; /* by method, then for 4 and 8 bytes */
    gpuc__sized_loops sized[2];
    uint64_t (*sum_bytes)(const char *in, size_t count);

    /* A bit for each of `words` * 64 elements: set when it is != its counterpart in `others`, which
     * moves on by `others_step` bytes a word. */
    void (*differ)(uint64_t *bits, const char *in, const char *others, size_t others_step,
                   gpuc_type type, size_t words);
    size_t (*count_bits)(const uint64_t *bits, size_t words);
    /* Packs the elements whose bits are set; with no `in`, their indices, counted from `first`.
     * Returns the end, and may write a vector beyond it. */
    char *(*keep)(char *out, const char *in, uint64_t first, const uint64_t *bits, size_t size,
                  size_t count);
} gpuc__loops;

/* An address to prefetch, which may lie past the end of anything. */
static inline const char *gpuc__bytes_on(const char *place, size_t bytes)
{
    return (const char *)((uintptr_t)place + bytes);
}

/* The loops of GPUC_PORTABLE, GPUC_AVX2 or GPUC_AVX512; NULL if this processor cannot run them. */
GPUC__SHARED const gpuc__loops *gpuc__loops_for(int width);

/* Orders what `stream` wrote before this thread's later stores. */
GPUC__SHARED void gpuc__stream_fence(void);

enum {
    GPUC__TILE_BYTES = 128 << 10,
    GPUC__STRIP_BYTES = 8 << 10,
    GPUC__DISTANT_BYTES = 4 << 20, /* the least that is worth prefetching from */
    /* A strip of streamed results is short, so that computing the next overlaps with its stores. */
    GPUC__STREAMED_BYTES = 1 << 10
};

/* For a small function with many callers, whose copies would only take time to compile. */
#define GPUC__ONCE __attribute__((noinline))

/* A thread's own memory. Each part starts on a cache line. */
typedef struct gpuc__workspace {
    char input[GPUC__TILE_BYTES];
    char work[GPUC__TILE_BYTES + GPUC__STRIP_BYTES];
    char strips[3][GPUC__STRIP_BYTES + 128];
} gpuc__workspace;

typedef struct gpuc__cpu {
    const gpuc_host *host;
    const gpuc__loops *loops;
    int width;
    uint64_t inline_bytes, stream_bytes;
    gpuc__pool pool;
} gpuc__cpu;

/* One task being run. */
typedef struct gpuc__run gpuc__run;
typedef void gpuc__tile_work(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                             size_t count);
typedef void gpuc__generator(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                             uint64_t first, size_t count);
struct gpuc__run {
    gpuc__team team;
    gpuc__cpu *cpu;
    const gpuc__loops *loops;
    const gpuc_task *task;
    const gpuc_operand *destination, *source;
    uint64_t count;       /* with the limit applied */
    uint64_t table_count; /* likewise; of a scatter, its destination's */
    uint32_t *error_word;
    size_t tile;    /* in elements; a power of two for numbers */
    bool streaming; /* the destination is written past the cache */
    void *scratch;
    gpuc__workspace *workspace; /* of the thread that leads */
    gpuc__tile_work *each;
    const void *job; /* what the kernel has worked out for its tiles */
    /* For gpuc__generate_all. */
    gpuc__generator *generator;
    gpuc_type generated;
    size_t strip;
    size_t distant_inputs; /* how many there are, if they are too large for the cache */
};

/* The size of the task's largest elements, which sets how many make a tile. */
GPUC__SHARED size_t gpuc__widest(const gpuc_task *task);

/* Calls `each` for every tile, in any order. */
GPUC__SHARED void gpuc__for_tiles(gpuc__run *run, gpuc__tile_work *each);
/* Has threads call `work`, which takes tiles from the team itself; the team is the run. */
GPUC__SHARED void gpuc__share_tiles(gpuc__run *run, void (*work)(gpuc__team *, void *workspace));

/* Takes a run's tiles, if none waits for another; `turn` starts zeroed. While many are left, a
 * thread gets several in a row, since the processor's own prefetching starts over at each jump. */
typedef struct gpuc__turn {
    uint64_t tile, end;
} gpuc__turn;
GPUC__SHARED bool gpuc__next_tile(gpuc__team *team, gpuc__turn *turn);

static inline size_t gpuc__tile_count(const gpuc__run *run, uint64_t tile)
{
    return gpuc__min(run->tile, run->count - tile * run->tile);
}

static inline size_t gpuc__byte_step(const gpuc_operand *operand)
{
    return operand->stride * GPUC_TYPE_SIZE(operand->type);
}

static inline char *gpuc__element(const gpuc_operand *operand, uint64_t index)
{
    return (char *)operand->start.memory + operand->start.offset + index * gpuc__byte_step(operand);
}

/* A memcpy with no call, for a size that may not be constant: its last piece overlaps the others.
 */
static inline __attribute__((always_inline)) void gpuc__copy_element(char *out, const char *in,
                                                                     size_t size)
{
    if (size >= 16) {
        for (size_t at = 0; at + 16 < size; at += 16)
            memcpy(out + at, in + at, 16);
        memcpy(out + size - 16, in + size - 16, 16);
    } else if (size >= 8) {
        memcpy(out, in, 8);
        if (size > 8)
            memcpy(out + size - 8, in + size - 8, 8);
    } else if (size >= 4) {
        memcpy(out, in, 4);
        if (size > 4)
            memcpy(out + size - 4, in + size - 4, 4);
    } else {
        if (size > 1)
            memcpy(out, in, 2);
        if (size != 2)
            out[size - 1] = in[size - 1];
    }
}

/* Copies `count` pieces of `size` bytes, which lie a step of bytes apart on either side. */
GPUC__SHARED void gpuc__move(char *out, size_t out_step, const char *in, size_t in_step,
                             size_t size, size_t count);

/* What an element is computed as: f32 for a half float, and 32 bits for a narrower integer. */
static inline gpuc_type gpuc__computed_as(gpuc_type type)
{
    if (GPUC_TYPE_SIZE(type) >= 4 || !gpuc__is_number(type))
        return type;
    return gpuc__is_float(type) ? (gpuc_type)GPUC_F32 : 4 << 8 | GPUC_TYPE_FAMILY(type);
}

/* What a user's function takes or returns an element as. */
static inline gpuc_type gpuc__passed_as(gpuc_type type)
{
    return gpuc__is_half(type) ? (gpuc_type)GPUC_F32 : type;
}

/* Whether one type becomes the other with no work: they are of one size, and both are integers or
 * one is a struct. */
static inline bool gpuc__same_bits(gpuc_type a, gpuc_type b)
{
    return a == b || (GPUC_TYPE_SIZE(a) == GPUC_TYPE_SIZE(b) &&
                      (!gpuc__is_number(a) || !gpuc__is_number(b) ||
                       (gpuc__is_integer(a) && gpuc__is_integer(b))));
}

/* As gpuc_cmd_convert does, from numbers that lie `in_step` bytes apart into dense ones. Only
 * integers may `saturate`. `out` may be `in` if the types have one size. */
GPUC__SHARED void gpuc__convert(const gpuc__run *run, char *out, gpuc_type to, const char *in,
                                size_t in_step, gpuc_type from, size_t count, bool saturate);

/* The same for the bits of one number. */
static inline uint64_t gpuc__converted(const gpuc__run *run, gpuc_type to, uint64_t bits,
                                       gpuc_type from)
{
    uint64_t result = 0;
    gpuc__convert(run, (char *)&result, to, (const char *)&bits, GPUC_TYPE_SIZE(from), from, 1,
                  false);
    return result;
}

/* The elements, dense and converted to `type`: where they are if they are so already, else in
 * `buffer`. To have a float's bits, ask for its own type. */
GPUC__SHARED const char *gpuc__fetch(const gpuc__run *run, const gpuc_operand *operand,
                                     uint64_t first, size_t count, gpuc_type type, char *buffer);

/* Where a dense operand's whole tile is, to prefetch it; else NULL. */
GPUC__SHARED const char *gpuc__ahead(const gpuc__run *run, const gpuc_operand *operand,
                                     uint64_t tile);

/* gcc drops the calls of a function that does nothing but prefetch. */
static inline void gpuc__prefetch_line(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Of the source and the second, each if it is dense and has all of those elements. */
GPUC__SHARED void gpuc__prefetch_inputs(const gpuc__run *run, uint64_t first, size_t count);

/* Writes dense elements into the destination, and may prefetch as much from `ahead`. */
GPUC__SHARED void gpuc__emit(const gpuc__run *run, const gpuc_operand *destination, uint64_t first,
                             const char *in, size_t count, const char *ahead);

/* Takes a kernel's results strip by strip: compute up to `room` of them at `place`, and put them.
 * The place is in the destination itself, unless that is strided, streamed or of another type. */
typedef struct gpuc__sink {
    char *place;
    size_t room;
    const gpuc__run *run;
    gpuc_type type, stored_type;
    char *next;         /* where they go once converted; `place` if they need not be */
    char *out, *buffer; /* no buffer when the results go straight to the destination */
    size_t size, step;
    size_t skipped; /* when streaming, the bytes of the first line that are not ours */
} gpuc__sink;

/* For results of `type`, which it converts to the destination's as gpuc__convert does. `strip` is
 * one of the workspace's. For numbers the room is a power of two, and holds 1 KiB or more of the
 * wider type. */
GPUC__SHARED gpuc__sink gpuc__sink_open_as(const gpuc__run *run, const gpuc_operand *destination,
                                           uint64_t first, gpuc_type type, char *strip);
GPUC__SHARED void gpuc__sink_put(gpuc__sink *sink, size_t count);
GPUC__SHARED void gpuc__sink_close(gpuc__sink *sink);

/* Has a generator make the elements, as `type`, through a sink on the workspace's first strip. */
GPUC__SHARED void gpuc__generate(const gpuc__run *run, gpuc__workspace *workspace,
                                 const gpuc_operand *destination, gpuc_type type, uint64_t first,
                                 size_t count, gpuc__generator *generator);
/* The same for the whole destination, `strip` elements or fewer at a time, and in order in a tile.
 */
GPUC__SHARED void gpuc__generate_all(gpuc__run *run, gpuc_type type, size_t strip,
                                     gpuc__generator *generator);

/* The loop `repeat`, for elements of any size. */
GPUC__SHARED void gpuc__repeat(const gpuc__run *run, char *out, const char *values, size_t size,
                               size_t lead, size_t batch, size_t count);
/* Repeats the first `have` bytes until there are `bytes`. */
GPUC__SHARED void gpuc__replicate(char *out, size_t have, size_t bytes);
/* Copies in parallel, as a step of the run's leader. */
GPUC__SHARED void gpuc__copy_operand(const gpuc__run *run, const gpuc_operand *destination,
                                     const gpuc_operand *source, uint64_t count);

/* What a tile tells later ones: the scratch of a compaction is one of these a tile. No
 * thread waits for a chain of others, since each adds up every earlier value for itself. */
typedef struct __attribute__((aligned(64))) gpuc__notice {
    uint64_t value;
    bool posted;
} gpuc__notice;

/* Like gpuc__share_tiles, with no notice posted yet. */
GPUC__SHARED void gpuc__share_noticed_tiles(gpuc__run *run, void (*work)(gpuc__team *, void *));
GPUC__SHARED void gpuc__post(const gpuc__run *run, uint64_t tile, uint64_t value);
GPUC__SHARED uint64_t gpuc__await_notice(const gpuc__run *run, uint64_t tile);

/* Reports an index or an offset that is out of range. */
GPUC__SHARED void gpuc__fault(const gpuc__run *run);

/* Calls a map on `count` elements, the first of which has the index `first`. */
GPUC__SHARED void gpuc__call_map(const gpuc__run *run, const gpuc_function *map, char *out,
                                 const char *a, const char *b, uint64_t first, size_t count);

enum { GPUC__TILE_STRIPS = GPUC__TILE_BYTES / GPUC__STRIP_BYTES };

/* These two are for elements of 4 or 8 bytes. */
static inline uint64_t gpuc__get(const char *element, size_t size)
{
    uint32_t narrow;
    uint64_t wide;
    if (size == 4)
        return memcpy(&narrow, element, 4), narrow;
    return memcpy(&wide, element, 8), wide;
}

static inline void gpuc__set(char *element, size_t size, uint64_t bits)
{
    if (size == 4)
        memcpy(element, &bits, 4);
    else
        memcpy(element, &bits, 8);
}

/* Whether the vector loops take elements of this size. */
static inline bool gpuc__fills_lanes(size_t size)
{
    return size <= 8 && !(size & (size - 1));
}

/* The greatest power of two of such elements that fits a tile. */
static inline size_t gpuc__binary_tile(size_t size)
{
    return (size_t)GPUC__TILE_BYTES >> (63 - __builtin_clzll(2 * size - 1));
}

/* The type of a map's first or second input. */
GPUC__SHARED gpuc_type gpuc__taken_type(const gpuc_function *map, int input);

/* Sets a bit for each key that starts a run, by `equal` unless that is NULL, and clears the rest of
 * the last word. With `opens` the first does, and the key before it is not read. It uses the
 * workspace's first two strips. */
GPUC__SHARED void gpuc__mark_runs(const gpuc__run *run, gpuc__workspace *workspace, uint64_t *bits,
                                  const gpuc_operand *keys, const gpuc_function *equal,
                                  uint64_t first, size_t count, bool opens);

/* The same for up to a strip of the elements that the task selects. */
GPUC__SHARED void gpuc__mark_selected(const gpuc__run *run, gpuc__workspace *workspace,
                                      uint64_t *bits, uint64_t first, size_t count);
GPUC__SHARED void gpuc__invert_marks(uint64_t *bits, size_t count);

/* The first half of a reduce by key: writes its keys and its count, and to `starts` where each run
 * starts. Returns the count. It needs gpuc__run_notice_bytes of the scratch. */
GPUC__SHARED uint64_t gpuc__find_runs(const gpuc__run *run, const gpuc_operand *starts);
GPUC__SHARED uint64_t gpuc__run_notice_bytes(const gpuc_task *task);

/* A dense operand in the scratch. */
static inline gpuc_operand gpuc__in_scratch(const gpuc__run *run, uint64_t offset, gpuc_type type)
{
    const gpuc_operand operand = {{run->scratch, offset}, run->count, 1, type, 1, {0}};
    return operand;
}

static inline bool gpuc__same_start(const gpuc_operand *a, const gpuc_operand *b)
{
    return a->start.memory && b->start.memory && gpuc__element(a, 0) == gpuc__element(b, 0);
}

/* Copies `count` elements of one size, on all threads, to the destination from its element `first`.
 */
GPUC__SHARED void gpuc__copy_back(const gpuc__run *run, uint64_t first, const gpuc_operand *from,
                                  uint64_t count);

/* ---- The CPU's kernels ---- */

typedef struct gpuc__kernel {
    void (*run)(gpuc__run *run);
    uint64_t (*scratch_bytes)(const gpuc__cpu *cpu, const gpuc_task *task); /* or NULL */
} gpuc__kernel;

/* Each kind's kernel. */
#define GPUC__KERNELS(X)                                              \
    X(GPUC_CMD_MEMSET, gpuc__fill_kernel)                             \
    X(GPUC_CMD_COPY, gpuc__copy_kernel)                               \
    X(GPUC_CMD_FILL, gpuc__fill_kernel)                               \
    X(GPUC_CMD_SEQUENCE, gpuc__sequence_kernel)                       \
    X(GPUC_CMD_RANDOM, gpuc__random_kernel)                           \
    X(GPUC_CMD_TRANSFORM, gpuc__transform_kernel)                     \
    X(GPUC_CMD_FOR_EACH, gpuc__for_each_kernel)                       \
    X(GPUC_CMD_CONVERT, gpuc__convert_kernel)                         \
    X(GPUC_CMD_COMPUTE, gpuc__compute_kernel)                         \
    X(GPUC_CMD_ADJACENT_DIFFERENCE, gpuc__adjacent_difference_kernel) \
    X(GPUC_CMD_REDUCE, gpuc__reduce_kernel)                           \
    X(GPUC_CMD_SCAN, gpuc__scan_kernel)                               \
    X(GPUC_CMD_REDUCE_SEGMENTS, gpuc__reduce_segments_kernel)         \
    X(GPUC_CMD_REDUCE_BY_KEY, gpuc__reduce_by_key_kernel)             \
    X(GPUC_CMD_SCAN_SEGMENTS, gpuc__scan_segments_kernel)             \
    X(GPUC_CMD_SCAN_BY_KEY, gpuc__scan_segments_kernel)               \
    X(GPUC_CMD_SELECT, gpuc__select_kernel)                           \
    X(GPUC_CMD_UNIQUE, gpuc__select_kernel)                           \
    X(GPUC_CMD_PARTITION, gpuc__partition_kernel)                     \
    X(GPUC_CMD_RUN_LENGTHS, gpuc__run_lengths_kernel)                 \
    X(GPUC_CMD_SORT, gpuc__sort_kernel)                               \
    X(GPUC_CMD_MERGE, gpuc__merge_kernel)                             \
    X(GPUC_CMD_GATHER, gpuc__gather_kernel)                           \
    X(GPUC_CMD_SCATTER, gpuc__scatter_kernel)                         \
    X(GPUC_CMD_HISTOGRAM, gpuc__histogram_kernel)                     \
    X(GPUC_CMD_LOWER_BOUND, gpuc__bound_kernel)                       \
    X(GPUC_CMD_UPPER_BOUND, gpuc__bound_kernel)

#define GPUC__DECLARE_KERNEL(kind, name) GPUC__SHARED gpuc__kernel name(void);
GPUC__KERNELS(GPUC__DECLARE_KERNEL)

#define GPUC__DEFINE_KERNEL(name, run, scratch_bytes)     \
    GPUC__SHARED gpuc__kernel name(void)                  \
    {                                                     \
        const gpuc__kernel kernel = {run, scratch_bytes}; \
        return kernel;                                    \
    }

enum {
    GPUC__SEGMENT_BATCH = 512,
    GPUC__STRIP_LEVELS = 4, /* of pairs, that leave a strip of a tile */
    GPUC__SLACK = 2048      /* for loops that round up to whole vectors, and for padding */
};

/* How these kernels divide a workspace's `work`. Float sums keep their levels at its start, and
 * those of a whole tile may fill it. */
typedef struct gpuc__combiner_desk {
    char levels[3][GPUC__STRIP_BYTES + GPUC__SLACK];
    char spread[4 * GPUC__STRIP_BYTES + GPUC__SLACK];
    char results[2 * GPUC__STRIP_BYTES + GPUC__SLACK];
    char initials[GPUC__STRIP_BYTES + GPUC__SLACK];
    char totals[GPUC__STRIP_BYTES + GPUC__SLACK];
    uint64_t heads[GPUC__TILE_BYTES / 64 + 8];
    uint64_t flags[3][GPUC__STRIP_BYTES / 64 + 16];
    uint64_t offsets[GPUC__SEGMENT_BATCH + 8];
} gpuc__combiner_desk;

/* What some elements combine into. It `restarts` if one of them starts a segment. */
typedef struct __attribute__((aligned(64))) gpuc__total {
    char bytes[GPUC_MAX_ELEMENT];
    bool restarts;
    bool posted; /* when it is a tile's notice */
} gpuc__total;

/* The total of an arg operator: the least wins, by rank and then by index. */
typedef struct gpuc__extremum {
    int64_t rank;
    uint64_t index;
} gpuc__extremum;

/* A task's operator, in the hands of one thread. */
typedef struct gpuc__combiner {
    const gpuc__run *run;
    gpuc__workspace *workspace;
    gpuc__combiner_desk *desk;
    const gpuc_function *function;  /* or else there are `sweeps` */
    const gpuc__sweeps *sweeps;     /* for an arg operator, those of its min or max */
    const gpuc__sized_loops *sized; /* NULL unless the size is 4 or 8 */
    gpuc__method method;            /* GPUC__METHODS for a function */
    gpuc__rule rule;
    gpuc_type type, result_type; /* as computed; they differ only for an arg operator */
    size_t size, total_size;
    size_t strip; /* in elements: a power of two, and at least 64 */
    bool positions, ordered, has_initial;
    bool direct;       /* the source is dense, unmapped and of `type` */
    gpuc__total empty; /* the result of no elements, which is the initial value if there is one */
} gpuc__combiner;

/* ---- combiner.c ---- */

/* How many elements make a tile of the task, and what a total takes. */
GPUC__SHARED size_t gpuc__combined_tile(const gpuc_task *task);
GPUC__SHARED size_t gpuc__total_size(const gpuc_task *task);
GPUC__SHARED void gpuc__combiner_start(gpuc__combiner *combiner, const gpuc__run *run,
                                       gpuc__workspace *workspace);

/* Up to a tile of the elements to combine, mapped, converted and dense: where they are if the
 * combiner is direct, else in the workspace's `input`. */
GPUC__SHARED const char *gpuc__operands(const gpuc__combiner *combiner, uint64_t first,
                                        size_t count);
/* Writes up to a strip of results. It may prefetch as much from `ahead`, unless that is NULL. */
GPUC__SHARED void gpuc__put_results(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                    uint64_t first, const char *results, size_t count,
                                    const char *ahead);

/* Combines element by element, and may read and write a vector too many. Where a bit of `alone`,
 * if any, is set, the result is the right operand, or else the left; `out` may then be neither. */
GPUC__SHARED void gpuc__combine(const gpuc__combiner *combiner, char *out, const char *left,
                                const char *right, size_t count, const uint64_t *alone,
                                bool keeps_right);
/* `out` may be either operand. */
GPUC__SHARED void gpuc__join(const gpuc__combiner *combiner, gpuc__total *out,
                             const gpuc__total *left, const gpuc__total *right);
/* For each bit that is set, copies the element of `in`, which are `step` bytes apart. */
GPUC__SHARED void gpuc__overwrite(char *out, const char *in, size_t step, size_t size,
                                  const uint64_t *bits, size_t count);
/* Fills the desk's `initials` with up to a strip of the initial value. */
GPUC__SHARED void gpuc__repeat_initial(const gpuc__combiner *combiner, size_t count);

/* The sweeps' `fold` and `running`, for any count. */
GPUC__SHARED uint64_t gpuc__fold(const gpuc__combiner *combiner, const char *in, size_t count);
GPUC__SHARED uint64_t gpuc__running(const gpuc__combiner *combiner, char *out, const char *in,
                                    size_t count, uint64_t carry, bool exclusive,
                                    const char *ahead);

/* ---- pairwise.c: any operator but the arg ones, on up to a strip ---- */

/* For a user's operator. Reduces by so many `levels` of pairs, or to one element, and returns how
 * many are left. */
GPUC__SHARED size_t gpuc__pairwise_levels(const gpuc__combiner *combiner, char *out, const char *in,
                                          size_t count, int levels);
/* Gives the `total`, if `count` is a power of two. With a `prefix`, leaves in the desk's `results`
 * the prefix before each element and after the last. `heads` may be NULL. */
GPUC__SHARED void gpuc__pairwise_scan(const gpuc__combiner *combiner, const char *in, size_t count,
                                      const uint64_t *heads, const char *prefix,
                                      gpuc__total *total);
/* Reduces segments into the desk's `results`: up to a quarter strip of them, which start at `in`
 * and span up to two strips. It reads 7 elements more, and up to 64 bytes beyond those. */
GPUC__SHARED void gpuc__pairwise_segments(const gpuc__combiner *combiner, const char *in,
                                          const uint64_t *offsets, size_t count);

/* ---- float_sums.c: on up to a tile ---- */

/* Level 0 is the whole blocks of the input, followed by `tail`. The others are padded to whole
 * blocks, and have room for one element before their first. */
typedef struct gpuc__levels {
    const char *input;
    char *tail, *totals[16];
    size_t blocks[16]; /* that feed each of `totals` */
    int count;
} gpuc__levels;

/* Returns the total. */
GPUC__SHARED uint64_t gpuc__sweep_up(const gpuc__combiner *combiner, const char *in, size_t count,
                                     gpuc__levels *levels);
/* Turns each level of totals into prefixes. `after`, unless NULL, is the prefix that ends all
 * `count` elements, which is made of larger blocks than they are. */
GPUC__SHARED void gpuc__sweep_down(const gpuc__combiner *combiner, const gpuc__levels *levels,
                                   size_t count, const char *prefix, const char *after);
/* Then writes the scan of `count` elements from `at`, which is a multiple of 1 KiB of them. */
GPUC__SHARED void gpuc__sweep_out(const gpuc__combiner *combiner, const gpuc__levels *levels,
                                  char *out, size_t at, size_t count, const char *ahead);

/* gpuc__pairwise_segments, for segments of up to a strip. It reads a chunk past the last. */
GPUC__SHARED void gpuc__sum_segments(const gpuc__combiner *combiner, const char *in,
                                     const uint64_t *offsets, size_t count);
/* gpuc__pairwise_scan, for a whole strip with heads. It leaves no prefix after the last element. */
GPUC__SHARED void gpuc__scan_headed_strip(const gpuc__combiner *combiner, const char *in,
                                          const uint64_t *heads, const char *prefix,
                                          gpuc__total *total);

/* ---- positions.c: the arg operators, on elements of which `in` has the index `first` ---- */

GPUC__SHARED gpuc__extremum gpuc__better(gpuc__extremum left, gpuc__extremum right);
GPUC__SHARED gpuc__extremum gpuc__best_position(const gpuc__combiner *combiner, gpuc__extremum best,
                                                const char *in, uint64_t first, size_t count);
/* Like gpuc__pairwise_scan, with indices for results; moves `prefix` on past the strip. */
GPUC__SHARED void gpuc__scan_positions(const gpuc__combiner *combiner, const char *in,
                                       uint64_t first, size_t count, const uint64_t *heads,
                                       gpuc__total *prefix);

/* ---- reduce.c ---- */

/* The total of 1 to a tile of elements from `first`, which are at `in` unless that is NULL. */
GPUC__SHARED void gpuc__total_of(const gpuc__combiner *combiner, char *out, const char *in,
                                 uint64_t first, size_t count);
/* Joins the totals of consecutive blocks of one power of two, and spoils them. */
GPUC__SHARED void gpuc__join_totals(const gpuc__combiner *combiner, char *out, char *totals,
                                    uint64_t count);
/* Puts the initial value, if any, to the left of a total, and writes it as one result. */
GPUC__SHARED void gpuc__put_total(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                  uint64_t index, gpuc__total *total);

/* ---- offsets.c ---- */

/* Of the first `count` offsets, the first for which offset + `weight` * index reaches `target`.
 * Even when they are out of order, a higher target never gives a lower index. */
GPUC__SHARED uint64_t gpuc__search_offsets(const gpuc__run *run, const gpuc_operand *offsets,
                                           uint64_t count, uint64_t weight, uint64_t target);
/* Up to a batch of offsets and one more; a negative one is out of any range. */
GPUC__SHARED const uint64_t *gpuc__fetch_offsets(const gpuc__combiner *combiner,
                                                 const gpuc_operand *offsets, uint64_t first,
                                                 size_t count);
/* Sets the desk's `heads` where the task's offsets fall in a tile, and reports their faults. */
GPUC__SHARED void gpuc__mark_offsets(const gpuc__combiner *combiner, uint64_t first, size_t count);

typedef char gpuc__desk_fits[sizeof(gpuc__combiner_desk) <= GPUC__TILE_BYTES ? 1 : -1];

static bool gpuc__finds_positions(const gpuc_task *task)
{
    return task->op == GPUC_ARGMIN || task->op == GPUC_ARGMAX;
}

static gpuc_type gpuc__combined_type(const gpuc_task *task)
{
    if (task->function)
        return task->function->result;
    return gpuc__computed_as(!gpuc__finds_positions(task) ? task->operands[GPUC_DESTINATION].type
                             : task->map                  ? task->map->result
                                                          : task->operands[GPUC_SOURCE].type);
}

GPUC__SHARED size_t gpuc__combined_tile(const gpuc_task *task)
{
    return gpuc__binary_tile(GPUC_TYPE_SIZE(gpuc__combined_type(task)));
}

GPUC__SHARED size_t gpuc__total_size(const gpuc_task *task)
{
    return gpuc__finds_positions(task) ? sizeof(gpuc__extremum)
                                       : GPUC_TYPE_SIZE(gpuc__combined_type(task));
}

static void gpuc__choose_method(gpuc__combiner *combiner, gpuc_operator op)
{
    const gpuc_type type = combiner->type;
    const bool real = gpuc__is_float(type), extreme = op == GPUC_MIN || op == GPUC_MAX;
    combiner->method = (gpuc__method)(op == GPUC_SUM       ? GPUC__ADD + real
                                      : extreme            ? GPUC__LEAST + real
                                      : op == GPUC_PRODUCT ? GPUC__MULTIPLY + real
                                      : op == GPUC_XOR     ? GPUC__EITHER
                                                           : GPUC__BOTH);
    combiner->sweeps = &combiner->run->loops->sweeps[combiner->method][combiner->size == 8];
    combiner->ordered = !combiner->sweeps->fold;
    combiner->rule.flip =
        (op == GPUC_MAX || op == GPUC_OR ? UINT64_MAX : 0) ^
        (extreme && GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED ? gpuc__sign_bit(type) : 0);
    combiner->rule.identity =
        real && op == GPUC_SUM ? gpuc__sign_bit(type) : gpuc__empty_result(op, type);
}

GPUC__SHARED void gpuc__combiner_start(gpuc__combiner *combiner, const gpuc__run *run,
                                       gpuc__workspace *workspace)
{
    const gpuc_task *task = run->task;
    const gpuc_type type = gpuc__combined_type(task), stored = run->destination->type;
    combiner->run = run;
    combiner->workspace = workspace;
    combiner->desk = (gpuc__combiner_desk *)(void *)workspace->work;
    combiner->function = task->function;
    combiner->type = combiner->result_type = type;
    combiner->size = combiner->total_size = GPUC_TYPE_SIZE(type);
    combiner->sized =
        combiner->size == 4 || combiner->size == 8 ? &run->loops->sized[combiner->size == 8] : NULL;
    combiner->strip = run->tile / GPUC__TILE_STRIPS;
    combiner->positions = gpuc__finds_positions(task);
    combiner->has_initial = task->uses & GPUC_USES_VALUE;
    combiner->direct =
        !task->map && run->source->stride == 1 && gpuc__same_bits(run->source->type, type);
    combiner->empty.restarts = false;
    memcpy(combiner->empty.bytes, task->value, sizeof task->value);

    if (task->function) {
        combiner->sweeps = NULL;
        combiner->method = GPUC__METHODS;
        combiner->ordered = true;
    } else {
        gpuc__choose_method(combiner, task->op == GPUC_ARGMIN   ? GPUC_MIN
                                      : task->op == GPUC_ARGMAX ? GPUC_MAX
                                                                : task->op);
    }
    if (combiner->positions) {
        const gpuc__extremum none = {INT64_MAX, UINT64_MAX};
        combiner->result_type = GPUC_U64;
        combiner->total_size = sizeof none;
        memcpy(combiner->empty.bytes, &none, sizeof none);
    } else if (stored != type) {
        gpuc__convert(run, combiner->empty.bytes, type, (const char *)task->value,
                      GPUC_TYPE_SIZE(stored), stored, 1, false);
    } else if (combiner->has_initial) {
        gpuc__number initial = {task->value[0]};
        gpuc__canonicalize(&initial, type);
        memcpy(combiner->empty.bytes, &initial, sizeof initial);
    }
}

static void gpuc__map_operands(const gpuc__combiner *combiner, uint64_t first, size_t count)
{
    const gpuc__run *run = combiner->run;
    const gpuc_function *map = run->task->map;
    gpuc__workspace *workspace = combiner->workspace;
    const gpuc_operand *second = &run->task->operands[GPUC_SECOND];
    const gpuc_type types[2] = {gpuc__taken_type(map, 0), gpuc__taken_type(map, 1)};
    const size_t widest = GPUC_TYPE_SIZE(gpuc__max(gpuc__max(types[0], types[1]), map->result));
    /* Short pieces keep the inputs loading while the mapped ones are combined. */
    const bool distant = run->count * widest >= GPUC__DISTANT_BYTES;
    const size_t most = gpuc__binary_tile(widest) / GPUC__TILE_STRIPS / (distant ? 8 : 1);
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        char *out = workspace->input + at * combiner->size;
        char *mapped = map->result == combiner->type ? out : combiner->desk->spread;
        if (distant)
            gpuc__prefetch_inputs(run, first + at + 4 * most, most);
        gpuc__call_map(
            run, map, mapped,
            gpuc__fetch(run, run->source, first + at, piece, types[0], workspace->strips[1]),
            types[1] ? gpuc__fetch(run, second, first + at, piece, types[1], workspace->strips[2])
                     : NULL,
            first + at, piece);
        if (mapped != out)
            gpuc__convert(run, out, combiner->type, mapped, GPUC_TYPE_SIZE(map->result),
                          map->result, piece, false);
    }
}

GPUC__SHARED const char *gpuc__operands(const gpuc__combiner *combiner, uint64_t first,
                                        size_t count)
{
    const gpuc__run *run = combiner->run;
    if (combiner->direct)
        return gpuc__element(run->source, first);
    if (!run->task->map)
        return gpuc__fetch(run, run->source, first, count, combiner->type,
                           combiner->workspace->input);
    gpuc__map_operands(combiner, first, count);
    return combiner->workspace->input;
}

GPUC__SHARED void gpuc__put_results(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                    uint64_t first, const char *results, size_t count,
                                    const char *ahead)
{
    const gpuc_type type = combiner->result_type;
    if (!gpuc__same_bits(type, destination->type)) {
        gpuc__convert(combiner->run, combiner->workspace->strips[0], destination->type, results,
                      GPUC_TYPE_SIZE(type), type, count, false);
        results = combiner->workspace->strips[0];
    }
    gpuc__emit(combiner->run, destination, first, results, count,
               GPUC_TYPE_SIZE(destination->type) == combiner->size ? ahead : NULL);
}

GPUC__SHARED void gpuc__overwrite(char *out, const char *in, size_t step, size_t size,
                                  const uint64_t *bits, size_t count)
{
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64] & UINT64_MAX >> (64 - gpuc__min(count - base, 64));
        for (; word; word &= word - 1) {
            const size_t at = base + (size_t)__builtin_ctzll(word);
            if (size == 4)
                memcpy(out + at * 4, in + at * step, 4);
            else
                gpuc__copy_element(out + at * size, in + at * step, size);
        }
    }
}

GPUC__SHARED void gpuc__combine(const gpuc__combiner *combiner, char *out, const char *left,
                                const char *right, size_t count, const uint64_t *alone,
                                bool keeps_right)
{
    const size_t size = combiner->size;
    const char *kept = keeps_right ? right : left;
    if (combiner->sweeps) {
        /* These commute, to the bit. */
        combiner->sweeps->apply(out, keeps_right ? left : right, kept, count * size, alone,
                                combiner->rule);
        return;
    }
    gpuc__call_map(combiner->run, combiner->function, out, left, right, 0, count);
    if (alone)
        gpuc__overwrite(out, kept, size, size, alone, count);
}

GPUC__SHARED void gpuc__join(const gpuc__combiner *combiner, gpuc__total *out,
                             const gpuc__total *left, const gpuc__total *right)
{
    const bool restarts = left->restarts || right->restarts;
    if (right->restarts) {
        memmove(out->bytes, right->bytes, combiner->total_size);
    } else if (combiner->positions) {
        gpuc__extremum a, b;
        memcpy(&a, left->bytes, sizeof a);
        memcpy(&b, right->bytes, sizeof b);
        a = gpuc__better(a, b);
        memcpy(out->bytes, &a, sizeof a);
    } else {
        gpuc__combine(combiner, out->bytes, left->bytes, right->bytes, 1, NULL, true);
    }
    out->restarts = restarts;
}

GPUC__SHARED void gpuc__repeat_initial(const gpuc__combiner *combiner, size_t count)
{
    char *initials = combiner->desk->initials;
    const size_t bytes = count * combiner->size;
    memcpy(initials, combiner->empty.bytes, combiner->size);
    for (size_t filled = combiner->size; filled < bytes; filled *= 2)
        memcpy(initials + filled, initials, gpuc__min(filled, bytes - filled));
}

/* Fills the 64 bytes of `line` with `bytes` of elements, and then the identity. */
static void gpuc__pad_line(const gpuc__combiner *combiner, uint64_t *line, const char *in,
                           size_t bytes)
{
    const uint64_t identity = combiner->rule.identity;
    for (int word = 0; word < 8; word++)
        line[word] = combiner->size == 4 ? identity << 32 | identity : identity;
    memcpy(line, in, bytes);
}

GPUC__SHARED uint64_t gpuc__fold(const gpuc__combiner *combiner, const char *in, size_t count)
{
    const size_t bytes = count * combiner->size, rest = bytes % 64;
    const uint64_t total = combiner->sweeps->fold(in, bytes - rest, combiner->rule);
    if (!rest)
        return total;
    uint64_t line[8];
    gpuc__pad_line(combiner, line, in + bytes - rest, rest);
    gpuc__set((char *)line + rest, combiner->size, total);
    return combiner->sweeps->fold((const char *)line, sizeof line, combiner->rule);
}

GPUC__SHARED uint64_t gpuc__running(const gpuc__combiner *combiner, char *out, const char *in,
                                    size_t count, uint64_t carry, bool exclusive, const char *ahead)
{
    const size_t rest = count * combiner->size % 64, whole = count * combiner->size - rest;
    carry = combiner->sweeps->running(out, in, whole, carry, exclusive, ahead, combiner->rule);
    if (!rest)
        return carry;
    uint64_t line[8];
    gpuc__pad_line(combiner, line, in + whole, rest);
    carry = combiner->sweeps->running((char *)line, (const char *)line, sizeof line, carry,
                                      exclusive, (const char *)line, combiner->rule);
    memcpy(out + whole, line, rest);
    return carry;
}

/* ---- Float sums ----
 *
 * Elements are swept up into levels of totals, each a vector's lanes times shorter than the last,
 * which ends in their total. A scan sweeps down again while they are still in cache. The way up
 * serves products too. */

static int gpuc__lane_shift(const gpuc__combiner *combiner)
{
    return __builtin_ctzll(combiner->run->loops->vector_bytes) - (combiner->size == 4 ? 2 : 3);
}

/* Pads `count` elements to whole blocks with the identity, and says how many blocks. */
static size_t gpuc__pad(const gpuc__combiner *combiner, char *elements, size_t count)
{
    const int block_shift = 2 * gpuc__lane_shift(combiner);
    const size_t missing = -count & (((size_t)1 << block_shift) - 1);
    if (missing)
        combiner->run->loops->repeat(elements + count * combiner->size,
                                     (const char *)&combiner->rule.identity, combiner->size,
                                     missing, missing, missing);
    return (count + missing) >> block_shift;
}

GPUC__SHARED uint64_t gpuc__sweep_up(const gpuc__combiner *combiner, const char *in, size_t count,
                                     gpuc__levels *levels)
{
    const int shift = gpuc__lane_shift(combiner);
    const size_t size = combiner->size, whole = count >> 2 * shift;
    const size_t rest = count - (whole << 2 * shift);
    char *totals = combiner->workspace->work + 64;
    levels->input = in;
    levels->tail = combiner->workspace->strips[1];
    levels->blocks[0] = whole;
    levels->totals[0] = totals;
    combiner->sweeps->totals(totals, in, whole);
    if (rest) {
        memcpy(levels->tail, in + (count - rest) * size, rest * size);
        combiner->sweeps->totals(totals + (whole << shift) * size, levels->tail,
                                 gpuc__pad(combiner, levels->tail, rest));
    }
    for (levels->count = 1;; levels->count++) {
        count = ((count - 1) >> shift) + 1;
        if (count == 1)
            return gpuc__get(totals, size);
        const size_t blocks = gpuc__pad(combiner, totals, count);
        char *above = totals + gpuc__round_up((blocks << 2 * shift) * size, 64) + 64;
        combiner->sweeps->totals(above, totals, blocks);
        levels->blocks[levels->count] = blocks;
        levels->totals[levels->count] = totals = above;
    }
}

GPUC__SHARED void gpuc__sweep_down(const gpuc__combiner *combiner, const gpuc__levels *levels,
                                   size_t count, const char *prefix, const char *after)
{
    const size_t size = combiner->size;
    const uint64_t before = gpuc__get(prefix, size);
    char *top = levels->totals[levels->count - 1];
    gpuc__number sum = {before};
    const gpuc__number total = {gpuc__get(top, size)};
    if (size == 4)
        sum.f32 += total.f32;
    else
        sum.f64 += total.f64;
    gpuc__set(top, size, sum.u64);
    for (int level = levels->count - 1; level > 0; level--) {
        char *prefixes = levels->totals[level] - size, *below = levels->totals[level - 1];
        gpuc__set(prefixes, size, before);
        combiner->sized->scan[0](below, below, prefixes, levels->blocks[level], below);
    }
    gpuc__set(levels->totals[0] - size, size, before);
    if (after)
        gpuc__set(levels->totals[0] + ((count >> gpuc__lane_shift(combiner)) - 1) * size, size,
                  gpuc__get(after, size));
}

GPUC__SHARED void gpuc__sweep_out(const gpuc__combiner *combiner, const gpuc__levels *levels,
                                  char *out, size_t at, size_t count, const char *ahead)
{
    const bool exclusive = combiner->run->task->uses & GPUC_USES_EXCLUSIVE;
    const int shift = gpuc__lane_shift(combiner);
    const size_t size = combiner->size, blocks = count >> 2 * shift, whole = blocks << 2 * shift;
    const char *prefixes = levels->totals[0] - size + (at >> shift) * size;
    combiner->sized->scan[exclusive](out, levels->input + at * size, prefixes, blocks, ahead);
    if (whole == count)
        return;
    combiner->sized->scan[exclusive](levels->tail, levels->tail,
                                     prefixes + (blocks << shift) * size, 1, levels->tail);
    memcpy(out + whole * size, levels->tail, (count - whole) * size);
}

/* Sums up to a strip of chunks, whose `bounds` have room for a vector's lanes more. */
static void gpuc__sum_chunks(const gpuc__combiner *combiner, char *out, const char *in,
                             uint16_t *bounds, size_t count)
{
    enum { PIECE = 64 };
    const int shift = gpuc__lane_shift(combiner);
    for (; count & ((1U << shift) - 1); count++)
        bounds[count + 1] = bounds[count];
    for (size_t at = 0; at < count; at += PIECE) {
        const size_t piece = gpuc__min(PIECE, count - at);
        combiner->sized->chunks(combiner->desk->spread, in, bounds + at, piece);
        combiner->sweeps->totals(out + at * combiner->size, combiner->desk->spread, piece >> shift);
    }
}

/* Each round cuts the segments into chunks, whose sums are the next round's elements. */
GPUC__SHARED void gpuc__sum_segments(const gpuc__combiner *combiner, const char *in,
                                     const uint64_t *offsets, size_t count)
{
    gpuc__combiner_desk *desk = combiner->desk;
    uint16_t *bounds = (uint16_t *)(void *)desk->levels[2];
    uint64_t next[GPUC__SEGMENT_BATCH + 1];
    for (int round = 0;; round++) {
        const uint64_t origin = offsets[0];
        size_t chunks = 0, at = 0;
        next[0] = 0;
        for (size_t i = 1; i <= count; i++) {
            const size_t end = offsets[i] - origin;
            do
                bounds[chunks++] = (uint16_t)at;
            while ((at += GPUC__CHUNK) < end);
            at = end;
            next[i] = chunks;
        }
        bounds[chunks] = (uint16_t)at;
        char *sums = chunks == count ? desk->results : desk->levels[round % 2];
        gpuc__sum_chunks(combiner, sums, in, bounds, chunks);
        if (chunks == count)
            return;
        in = sums;
        offsets = next;
    }
}

/* The vector loops take the levels within a vector, which are nearly all of the work. */
GPUC__SHARED void gpuc__scan_headed_strip(const gpuc__combiner *combiner, const char *in,
                                          const uint64_t *heads, const char *prefix,
                                          gpuc__total *total)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const int shift = gpuc__lane_shift(combiner);
    const size_t vectors = combiner->strip >> shift;
    char *upper = desk->spread + 2 * GPUC__STRIP_BYTES;
    uint64_t upper_heads[GPUC__STRIP_BYTES / 16 / 64] = {0};
    combiner->sized->headed_totals(upper, upper_heads, in, heads, vectors >> shift);
    gpuc__pairwise_scan(combiner, upper, vectors, upper_heads, prefix, total);
    memcpy(upper, desk->results, vectors * combiner->size);
    combiner->sized->headed_scan(desk->results, in, heads, upper, vectors >> shift);
}

/* ---- Tables of offsets, which may hold anything ---- */

GPUC__SHARED uint64_t gpuc__search_offsets(const gpuc__run *run, const gpuc_operand *offsets,
                                           uint64_t count, uint64_t weight, uint64_t target)
{
    uint64_t low = 0;
    while (target && low < count) {
        const uint64_t middle = low + (count - low) / 2;
        const uint64_t offset =
            gpuc__get(gpuc__element(offsets, middle), GPUC_TYPE_SIZE(offsets->type));
        if (gpuc__min(offset, run->count) + weight * middle < target)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

GPUC__SHARED const uint64_t *gpuc__fetch_offsets(const gpuc__combiner *combiner,
                                                 const gpuc_operand *offsets, uint64_t first,
                                                 size_t count)
{
    return (const uint64_t *)(const void *)gpuc__fetch(combiner->run, offsets, first, count,
                                                       GPUC_I64, (char *)combiner->desk->offsets);
}

GPUC__SHARED void gpuc__mark_offsets(const gpuc__combiner *combiner, uint64_t first, size_t count)
{
    const gpuc__run *run = combiner->run;
    const gpuc_operand *table = &run->task->operands[GPUC_TABLE];
    const bool last = first + count == run->count;
    const uint64_t end = last
                             ? run->table_count
                             : gpuc__search_offsets(run, table, run->table_count, 0, first + count);
    uint64_t *heads = combiner->desk->heads;
    /* Every offset is some tile's, and they are in order if each tile's are, and are within it. */
    uint64_t previous = 0, word = 0;
    for (uint64_t at = gpuc__search_offsets(run, table, run->table_count, 0, first); at < end;
         at += GPUC__SEGMENT_BATCH) {
        const size_t batch = gpuc__min(GPUC__SEGMENT_BATCH, end - at);
        const uint64_t *offsets = gpuc__fetch_offsets(combiner, table, at, batch);
        for (size_t i = 0; i < batch; i++) {
            const uint64_t place = offsets[i] - first;
            if (place < previous || place >= count + last) {
                gpuc__fault(run);
                return;
            }
            word = (word & -(uint64_t)((place ^ previous) < 64)) | UINT64_C(1) << place % 64;
            heads[place / 64] = word;
            previous = place;
        }
    }
    heads[count / 64] &= (UINT64_C(1) << count % 64) - 1;
}

/* ---- Any operator, a level of pairs at a time ----
 *
 * Each level parts its even elements from its odd ones and combines the two arrays, so a user's
 * operator runs in its own vectorised loop, in the fixed order. Bits beside the elements say where
 * one operand stands alone, which is how segments do without an identity. */

/* `roomy`: the input is the desk's, so reading past it does no harm. */
static void gpuc__unzip(const gpuc__combiner *combiner, char *even, char *odd, const char *in,
                        size_t count, bool roomy, const char *ahead)
{
    const size_t size = combiner->size;
    size_t done = 0;
    if (combiner->sized) {
        done = roomy ? count : count / 32 * 32;
        combiner->sized->unzip(even, odd, in, (done + 1) / 2 * size, ahead);
    }
    for (; done + 1 < count; done += 2) {
        gpuc__copy_element(even + done / 2 * size, in + done * size, size);
        gpuc__copy_element(odd + done / 2 * size, in + (done + 1) * size, size);
    }
    if (done < count)
        gpuc__copy_element(even + done / 2 * size, in + done * size, size);
}

static void gpuc__zip(const gpuc__combiner *combiner, char *out, const char *even, const char *odd,
                      size_t pairs)
{
    const size_t size = combiner->size;
    if (combiner->sized) {
        combiner->sized->zip(out, even, odd, pairs * size);
        return;
    }
    for (size_t at = 0; at < pairs * size; at += size) {
        gpuc__copy_element(out + 2 * at, even + at, size);
        gpuc__copy_element(out + 2 * at + size, odd + at, size);
    }
}

static uint64_t gpuc__swap_bits(uint64_t word, uint64_t mask, int distance)
{
    const uint64_t moved = (word ^ word >> distance) & mask;
    return word ^ moved ^ moved << distance;
}

/* The even bits in the low half, and the odd ones in the high. */
static inline uint64_t gpuc__unshuffle(uint64_t word)
{
    word = gpuc__swap_bits(word, UINT64_C(0x2222222222222222), 1);
    word = gpuc__swap_bits(word, UINT64_C(0x0c0c0c0c0c0c0c0c), 2);
    word = gpuc__swap_bits(word, UINT64_C(0x00f000f000f000f0), 4);
    word = gpuc__swap_bits(word, UINT64_C(0x0000ff000000ff00), 8);
    return gpuc__swap_bits(word, UINT64_C(0x00000000ffff0000), 16);
}

/* `even` may be `bits`. Returns how many words each half has. */
static size_t gpuc__unzip_bits(uint64_t *even, uint64_t *odd, const uint64_t *bits, size_t count)
{
    size_t word = 0;
    for (; word * 128 < count; word++) {
        const uint64_t low = gpuc__unshuffle(bits[2 * word]);
        const uint64_t high = word * 128 + 64 < count ? gpuc__unshuffle(bits[2 * word + 1]) : 0;
        even[word] = (low & UINT32_MAX) | high << 32;
        odd[word] = low >> 32 | high >> 32 << 32;
    }
    return word;
}

GPUC__SHARED size_t gpuc__pairwise_levels(const gpuc__combiner *combiner, char *out, const char *in,
                                          size_t count, int levels)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const size_t size = combiner->size;
    /* Only the first level reads memory, so each loads as large a share of the next strip as its
     * share of the work. */
    const char *ahead = gpuc__bytes_on(in, count * size);
    for (int level = 0; level < levels && count > 1; level++, count = (count + 1) / 2) {
        const size_t pairs = count / 2;
        gpuc__unzip(combiner, desk->levels[0], desk->levels[1], in, count, level, ahead);
        ahead = gpuc__bytes_on(ahead, pairs * size);
        gpuc__combine(combiner, desk->levels[2], desk->levels[0], desk->levels[1], pairs, NULL,
                      true);
        if (count % 2)
            memcpy(desk->levels[2] + pairs * size, desk->levels[0] + pairs * size, size);
        in = desk->levels[2];
    }
    memcpy(out, in, count * size);
    return count;
}

GPUC__SHARED void gpuc__pairwise_scan(const gpuc__combiner *combiner, const char *in, size_t count,
                                      const uint64_t *heads, const char *prefix, gpuc__total *total)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const size_t size = combiner->size;
    char *lefts[16], *rights = desk->levels[1], *parents = desk->levels[2];
    uint64_t *left_heads[16], *right_heads = desk->flags[1];
    lefts[0] = desk->levels[0];
    left_heads[0] = desk->flags[0];
    const bool segmented = heads;
    int level = 0;
    for (size_t blocks = count; blocks || !level; blocks /= 2, level++) {
        gpuc__unzip(combiner, lefts[level], rights, in, blocks, level, in);
        lefts[level + 1] = lefts[level] + gpuc__round_up((blocks + 1) / 2 * size, 64);
        if (segmented) {
            const size_t words = gpuc__unzip_bits(left_heads[level], right_heads, heads, blocks);
            for (size_t word = 0; word < words; word++)
                desk->flags[2][word] = left_heads[level][word] | right_heads[word];
            left_heads[level + 1] = left_heads[level] + words;
            heads = desk->flags[2];
        }
        gpuc__combine(combiner, parents, lefts[level], rights, blocks / 2,
                      segmented ? right_heads : NULL, true);
        in = parents;
    }
    memcpy(total->bytes, lefts[level - 1], size);
    total->restarts = segmented && left_heads[level - 1][0] & 1;
    if (!prefix)
        return;

    /* A left child starts where its parent does, and a right child after the left one. */
    char *prefixes[2] = {desk->results, parents};
    memcpy(prefixes[level % 2], prefix, size);
    while (level--) {
        const size_t blocks = count >> level;
        const char *above = prefixes[(level + 1) % 2];
        gpuc__combine(combiner, rights, above, lefts[level], (blocks + 1) / 2,
                      segmented ? left_heads[level] : NULL, true);
        gpuc__zip(combiner, prefixes[level % 2], above, rights, blocks / 2 + 1);
    }
}

/* Reduces each chunk of eight in the desk's `spread`, less the elements whose bits are `missing`.
 */
static void gpuc__reduce_chunks(const gpuc__combiner *combiner, char *out, size_t chunks,
                                const uint64_t *missing)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const size_t size = combiner->size;
    for (size_t at = 0; at < chunks * 8; at += combiner->strip) {
        const char *in = desk->spread + at * size;
        const uint64_t *bits = missing + at / 64;
        size_t count = gpuc__min(combiner->strip, chunks * 8 - at);
        for (int level = 0; level < 3; level++, count /= 2) {
            char *parents = level < 2 ? desk->levels[2] : out + at / 8 * size;
            gpuc__unzip(combiner, desk->levels[0], desk->levels[1], in, count, true, in);
            gpuc__unzip_bits(desk->flags[0], desk->flags[1], bits, count);
            gpuc__combine(combiner, parents, desk->levels[0], desk->levels[1], count / 2,
                          desk->flags[1], false);
            in = parents;
            bits = desk->flags[0];
        }
    }
}

/* Each round cuts the segments into chunks of eight and reduces all of those together. A segment
 * that had several goes on to the next round, with their totals for its elements. */
GPUC__SHARED void gpuc__pairwise_segments(const gpuc__combiner *combiner, const char *in,
                                          const uint64_t *offsets, size_t count)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const size_t size = combiner->size;
    char *totals = desk->results + GPUC__STRIP_BYTES;
    uint8_t *missing = (uint8_t *)desk->heads;
    struct {
        uint16_t start, length, result;
    } open[GPUC__SEGMENT_BATCH];
    for (size_t i = 0; i < count; i++) {
        open[i].start = (uint16_t)(offsets[i] - offsets[0]);
        open[i].length = (uint16_t)(offsets[i + 1] - offsets[i]);
        open[i].result = (uint16_t)i;
    }
    while (count) {
        size_t chunks = 0, still_open = 0;
        memset(missing, 0, combiner->strip / 2 + 8);
        for (size_t i = 0; i < count; i++) {
            const size_t length = open[i].length, own = (length + 7) / 8 + !length;
            const char *from = in + open[i].start * size;
            char *to = desk->spread + chunks * 8 * size;
            for (size_t at = 0; at < own * 8 * size; at += 64)
                memcpy(to + at, from + at, 64);
            missing[chunks + own - 1] = (uint8_t)(0xff << (length + 8 - own * 8));
            open[i].start = (uint16_t)chunks;
            open[i].length = (uint16_t)own;
            chunks += own;
        }
        gpuc__reduce_chunks(combiner, totals, chunks, desk->heads);
        for (size_t i = 0; i < count; i++) {
            const bool several = open[i].length > 1;
            gpuc__copy_element(desk->results + open[i].result * size, totals + open[i].start * size,
                               size);
            open[still_open] = open[i];
            still_open += several;
        }
        /* Even what is thrown away must be fit for a user's operator. */
        for (size_t extra = 0; extra < 8; extra++)
            gpuc__copy_element(totals + (chunks + extra) * size, totals, size);
        in = totals;
        count = still_open;
    }
}

/* ---- Argmin and argmax ----
 *
 * The vector loops find the extreme of a block. Only a block that beats the best so far is looked
 * into for where that is. */

enum { GPUC__SEARCHED = 64 }; /* so few elements are looked at one by one */

/* Turns elements, moved to the top of 64 bits, into integers of which the least wins. */
typedef struct gpuc__scoring {
    uint64_t flip, magnitude, infinity; /* an integer has no magnitude */
    size_t size;
} gpuc__scoring;

static gpuc__scoring gpuc__scoring_of(const gpuc__combiner *combiner)
{
    const bool real = combiner->method == GPUC__LEAST_FLOAT;
    const int shift = combiner->size == 4 ? 32 : 0;
    const gpuc__scoring scoring = {combiner->rule.flip << shift, real ? (uint64_t)INT64_MAX : 0,
                                   real ? gpuc__infinity_bits(combiner->type) << shift : 0,
                                   combiner->size};
    return scoring;
}

static inline int64_t gpuc__rank_element(gpuc__scoring scoring, const char *element)
{
    const uint64_t bits = scoring.size == 4 ? gpuc__get(element, 4) << 32 : gpuc__get(element, 8);
    const uint64_t rank = bits ^ (-(bits >> 63) & scoring.magnitude) ^ scoring.flip;
    return (bits & scoring.magnitude) > scoring.infinity ? INT64_MIN : (int64_t)rank;
}

static int64_t gpuc__least_rank(const gpuc__combiner *combiner, gpuc__scoring scoring,
                                const char *in, size_t count)
{
    const uint64_t extreme = gpuc__fold(combiner, in, count);
    return gpuc__rank_element(scoring, (const char *)&extreme);
}

static bool gpuc__beats(int64_t rank, gpuc__extremum best)
{
    return rank < best.rank || best.index == UINT64_MAX;
}

GPUC__SHARED gpuc__extremum gpuc__better(gpuc__extremum left, gpuc__extremum right)
{
    return gpuc__beats(right.rank, left) ? right : left;
}

GPUC__SHARED gpuc__extremum gpuc__best_position(const gpuc__combiner *combiner, gpuc__extremum best,
                                                const char *in, uint64_t first, size_t count)
{
    const gpuc__scoring scoring = gpuc__scoring_of(combiner);
    size_t at = 0;
    if (count > GPUC__SEARCHED) {
        const int64_t least = gpuc__least_rank(combiner, scoring, in, count);
        if (!gpuc__beats(least, best))
            return best;
        for (size_t half = combiner->strip / 2; half >= GPUC__SEARCHED; half /= 2)
            if (at + half < count &&
                gpuc__least_rank(combiner, scoring, in + at * scoring.size, half) != least)
                at += half;
        count = gpuc__min(count, at + GPUC__SEARCHED);
    }
    if (best.index == UINT64_MAX && count)
        best.index = first + at;
    for (; at < count; at++) {
        const int64_t rank = gpuc__rank_element(scoring, in + at * scoring.size);
        best.index = rank < best.rank ? first + at : best.index;
        best.rank = rank < best.rank ? rank : best.rank;
    }
    return best;
}

GPUC__SHARED void gpuc__scan_positions(const gpuc__combiner *combiner, const char *in,
                                       uint64_t first, size_t count, const uint64_t *heads,
                                       gpuc__total *prefix)
{
    const gpuc__scoring scoring = gpuc__scoring_of(combiner);
    uint64_t *indices = (uint64_t *)(void *)combiner->desk->results;
    gpuc__extremum best;
    memcpy(&best, prefix->bytes, sizeof best);
    if (!heads && !gpuc__beats(gpuc__least_rank(combiner, scoring, in, count), best)) {
        combiner->run->loops->repeat((char *)indices, (const char *)&best.index, 8, count + 1,
                                     count + 1, count + 1);
        return;
    }
    indices[0] = best.index;
    uint64_t word = best.index == UINT64_MAX;
    for (size_t at = 0; at < count; at++, word >>= 1) {
        if (heads && at % 64 == 0)
            word |= heads[at / 64];
        const int64_t rank = gpuc__rank_element(scoring, in + at * scoring.size);
        const uint64_t wins = -((word & 1) | (rank < best.rank));
        best.rank ^= (best.rank ^ rank) & (int64_t)wins;
        best.index ^= (best.index ^ (first + at)) & wins;
        indices[at + 1] = best.index;
    }
    memcpy(prefix->bytes, &best, sizeof best);
}

/* ---- Reduce ----
 *
 * The totals of aligned blocks, side by side, are reduced as elements are: strips' into a tile's,
 * and tiles' into the result. */

static void gpuc__dense_total(const gpuc__combiner *combiner, char *out, const char *in,
                              size_t count)
{
    gpuc__levels levels;
    if (!combiner->ordered)
        gpuc__set(out, combiner->size, gpuc__fold(combiner, in, count));
    else if (combiner->sweeps)
        gpuc__set(out, combiner->size, gpuc__sweep_up(combiner, in, count, &levels));
    else
        gpuc__pairwise_levels(combiner, out, in, count, 64);
}

GPUC__SHARED void gpuc__join_totals(const gpuc__combiner *combiner, char *out, char *totals,
                                    uint64_t count)
{
    const size_t size = combiner->total_size, strip = combiner->strip;
    if (combiner->positions) {
        gpuc__extremum best, next;
        memcpy(&best, totals, sizeof best);
        for (uint64_t i = 1; i < count; i++) {
            memcpy(&next, totals + i * sizeof next, sizeof next);
            best = gpuc__better(best, next);
        }
        memcpy(out, &best, sizeof best);
        return;
    }
    for (; count > strip; count = gpuc__divide_up(count, strip)) {
        for (uint64_t block = 0; block * strip < count; block++) {
            gpuc__dense_total(combiner, out, totals + block * strip * size,
                              gpuc__min(strip, count - block * strip));
            memcpy(totals + block * size, out, size);
        }
    }
    gpuc__dense_total(combiner, out, totals, count);
}

static void gpuc__position_of(const gpuc__combiner *combiner, char *out, const char *in,
                              uint64_t first, size_t count)
{
    gpuc__extremum best = {INT64_MAX, UINT64_MAX};
    for (size_t at = 0; at < count; at += combiner->strip) {
        const size_t strip = gpuc__min(combiner->strip, count - at);
        best = gpuc__best_position(combiner, best,
                                   in ? in + at * combiner->size
                                      : gpuc__operands(combiner, first + at, strip),
                                   first + at, strip);
    }
    memcpy(out, &best, sizeof best);
}

GPUC__SHARED void gpuc__total_of(const gpuc__combiner *combiner, char *out, const char *in,
                                 uint64_t first, size_t count)
{
    const gpuc__run *run = combiner->run;
    if (combiner->positions) {
        gpuc__position_of(combiner, out, in, first, count);
        return;
    }
    if (!in && combiner->method == GPUC__ADD && run->source->type == GPUC_U8 && !run->task->map) {
        in = gpuc__fetch(run, run->source, first, count, GPUC_U8, combiner->workspace->input);
        gpuc__set(out, combiner->size, run->loops->sum_bytes(in, count));
        return;
    }
    /* What has to be fetched goes a strip at a time, to stay in the first-level cache. */
    const size_t most = !in && !combiner->direct ? combiner->strip
                        : !combiner->ordered     ? run->tile
                        : combiner->sweeps       ? 4 * combiner->strip
                                                 : combiner->strip;
    /* The last levels of pairs are short and slow, so the strips of a tile take those together. */
    const bool by_levels = count > most && combiner->function;
    char *totals = count > most ? combiner->desk->totals : out;
    size_t left = 0;
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        const char *from =
            in ? in + at * combiner->size : gpuc__operands(combiner, first + at, piece);
        if (by_levels)
            left += gpuc__pairwise_levels(combiner, totals + left * combiner->size, from, piece,
                                          GPUC__STRIP_LEVELS);
        else
            gpuc__dense_total(combiner, totals + left++ * combiner->size, from, piece);
    }
    if (left > 1)
        gpuc__dense_total(combiner, out, totals, left);
}

GPUC__SHARED void gpuc__put_total(const gpuc__combiner *combiner, const gpuc_operand *destination,
                                  uint64_t index, gpuc__total *total)
{
    total->restarts = false;
    if (combiner->has_initial)
        gpuc__join(combiner, total, &combiner->empty, total);
    gpuc__put_results(combiner, destination, index,
                      total->bytes + (combiner->positions ? sizeof(int64_t) : 0), 1, NULL);
}

static void gpuc__reduce_tiles(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    gpuc__combiner combiner;
    gpuc__combiner_start(&combiner, run, (gpuc__workspace *)workspace);
    for (gpuc__turn turn = {0, 0}; gpuc__next_tile(team, &turn);)
        gpuc__total_of(&combiner, (char *)run->scratch + turn.tile * combiner.total_size, NULL,
                       turn.tile * run->tile, gpuc__tile_count(run, turn.tile));
}

static void gpuc__cpu_reduce(gpuc__run *run)
{
    gpuc__combiner combiner;
    gpuc__total total;
    run->streaming = false;
    run->tile = gpuc__combined_tile(run->task);
    gpuc__combiner_start(&combiner, run, run->workspace);
    if (run->count > run->tile) {
        gpuc__share_tiles(run, gpuc__reduce_tiles);
        gpuc__join_totals(&combiner, total.bytes, (char *)run->scratch, run->team.tiles);
    } else if (run->count) {
        gpuc__total_of(&combiner, total.bytes, NULL, 0, run->count);
    } else {
        total = combiner.empty;
        combiner.has_initial = false;
    }
    gpuc__put_total(&combiner, run->destination, 0, &total);
}

static uint64_t gpuc__reduce_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    const size_t tile = gpuc__combined_tile(task);
    return task->count > tile ? gpuc__divide_up(task->count, tile) * gpuc__total_size(task) : 0;
}

GPUC__DEFINE_KERNEL(gpuc__reduce_kernel, gpuc__cpu_reduce, gpuc__reduce_bytes)

/* ---- Scan, whole or by segments ----
 *
 * A tile posts its total, learns its prefix from the earlier tiles' totals, and is scanned while it
 * is still in cache, so memory is read once. No thread waits for a chain of others, since each adds
 * up every earlier total for itself. */

/* The strips so far, as the aligned blocks that the bits of their number stand for. */
typedef struct gpuc__ledger {
    gpuc__total totals[48], prefixes[49]; /* of each block, and before it */
    uint64_t strips;
    int depth;
} gpuc__ledger;

/* One thread's scan, and the tile that it has. */
typedef struct gpuc__scanner {
    gpuc__combiner combiner;
    gpuc__ledger ledger;
    gpuc__levels levels;
    bool exclusive, segmented;
    const char *in, *ahead;
    uint64_t first;
    size_t count;
} gpuc__scanner;

/* Adds the total of so many strips, a power of two. With no order to keep, blocks are not kept. */
static void gpuc__ledger_add(gpuc__ledger *ledger, const gpuc__combiner *combiner,
                             const gpuc__total *total, uint64_t strips)
{
    uint64_t carry = ledger->strips >> __builtin_ctzll(strips);
    ledger->strips += strips;
    if (!combiner->ordered) {
        gpuc__join(combiner, ledger->prefixes, ledger->prefixes, total);
        return;
    }
    int top = ledger->depth;
    memcpy(ledger->totals[top].bytes, total->bytes, sizeof total->bytes);
    ledger->totals[top].restarts = total->restarts;
    for (; carry & 1 && top; carry >>= 1, top--)
        gpuc__join(combiner, &ledger->totals[top - 1], &ledger->totals[top - 1],
                   &ledger->totals[top]);
    gpuc__join(combiner, &ledger->prefixes[top + 1], &ledger->prefixes[top], &ledger->totals[top]);
    ledger->depth = top + 1;
}

static gpuc__total *gpuc__prefix(gpuc__scanner *scanner)
{
    return &scanner->ledger.prefixes[scanner->ledger.depth];
}

/* Whether the destination replaces the keys, so that a tile cannot look at the key before it. */
static bool gpuc__spoils_keys(const gpuc__run *run)
{
    return gpuc__same_start(run->destination, &run->task->operands[GPUC_THIRD]);
}

static void gpuc__mark_heads(gpuc__scanner *scanner, uint64_t tile)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    const gpuc__run *run = combiner->run;
    uint64_t *heads = combiner->desk->heads;
    if (run->task->kind == GPUC_CMD_SCAN_BY_KEY) {
        const bool noted = tile && gpuc__spoils_keys(run);
        gpuc__mark_runs(run, combiner->workspace, heads, &run->task->operands[GPUC_THIRD], NULL,
                        scanner->first, scanner->count, !tile || noted);
        if (noted)
            heads[0] ^= !((const gpuc__total *)run->scratch)[tile].restarts;
        return;
    }
    memset(heads, 0, (scanner->count / 64 + 1) * sizeof *heads);
    if (run->task->kind == GPUC_CMD_SCAN_SEGMENTS)
        gpuc__mark_offsets(combiner, scanner->first, scanner->count);
    heads[0] |= !tile;
}

/* The heads of `count` elements of the tile from `at`, or NULL if they have none. */
static const uint64_t *gpuc__heads_in(const gpuc__scanner *scanner, size_t at, size_t count)
{
    const uint64_t *heads = scanner->combiner.desk->heads + at / 64;
    for (size_t word = 0; scanner->segmented && word * 64 < count; word++)
        if (heads[word])
            return heads;
    return NULL;
}

/* A strip of the tile, with the initial value put to the left of each head. */
static const char *gpuc__seeded(const gpuc__scanner *scanner, size_t at, size_t count,
                                const uint64_t *heads)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    gpuc__combiner_desk *desk = combiner->desk;
    const char *in = scanner->in + at * combiner->size;
    if (!heads || !combiner->has_initial)
        return in;
    for (size_t word = 0; word * 64 < count; word++)
        desk->flags[0][word] = ~heads[word];
    if (count < combiner->strip)
        in = (const char *)memcpy(desk->levels[0], in, count * combiner->size);
    gpuc__combine(combiner, desk->spread, desk->initials, in, count, desk->flags[0], true);
    return desk->spread;
}

/* The total of a whole tile with heads, to which nothing before the last of them matters. */
static void gpuc__total_from_head(const gpuc__scanner *scanner, gpuc__total *total)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    const uint64_t *heads = combiner->desk->heads;
    const size_t strip = combiner->strip, size = combiner->size;
    size_t word = scanner->count / 64 - 1;
    while (!heads[word])
        word--;
    const size_t head = word * 64 + 63 - (size_t)__builtin_clzll(heads[word]);
    if (!combiner->ordered) {
        gpuc__total_of(combiner, total->bytes, scanner->in + head * size, scanner->first + head,
                       scanner->count - head);
        if (combiner->has_initial)
            gpuc__join(combiner, total, &combiner->empty, total);
    } else {
        size_t at = head / strip * strip;
        gpuc__pairwise_scan(combiner, gpuc__seeded(scanner, at, strip, heads + at / 64), strip,
                            heads + at / 64, NULL, total);
        /* Each later block is as long as the lowest bit of its start. */
        for (at += strip; at < scanner->count; at += at & -at) {
            gpuc__total block;
            block.restarts = false;
            gpuc__total_of(combiner, block.bytes, scanner->in + at * size, 0, at & -at);
            gpuc__join(combiner, total, total, &block);
        }
    }
    total->restarts = true;
}

/* Scans elements with no head among them, by the vector loops, into the destination: a strip or the
 * whole tile. A float sum has been swept up, and has this `total`. */
static void gpuc__scan_quickly(gpuc__scanner *scanner, size_t from, size_t count,
                               const gpuc__total *total)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    const gpuc__run *run = combiner->run;
    const size_t size = combiner->size;
    const uint64_t first = scanner->first + from;
    const char *in = scanner->in + from * size;
    const char *ahead = scanner->ahead ? scanner->ahead + from * size : in;
    uint64_t carry = gpuc__get(gpuc__prefix(scanner)->bytes, size);
    if (combiner->ordered) {
        const bool whole = count == run->tile || (scanner->segmented && count == combiner->strip);
        if (whole)
            gpuc__ledger_add(&scanner->ledger, combiner, total, count / combiner->strip);
        gpuc__sweep_down(combiner, &scanner->levels, count, (const char *)&carry,
                         whole ? gpuc__prefix(scanner)->bytes : NULL);
    }
    gpuc__sink sink = gpuc__sink_open_as(run, run->destination, first, combiner->type,
                                         combiner->workspace->strips[0]);
    for (size_t at = 0, piece; at < count; at += piece) {
        piece = gpuc__min(sink.room, count - at);
        if (combiner->ordered)
            gpuc__sweep_out(combiner, &scanner->levels, sink.place, at, piece, ahead + at * size);
        else
            carry = gpuc__running(combiner, sink.place, in + at * size, piece, carry,
                                  scanner->exclusive, ahead + at * size);
        /* The identity is not always the result of no elements: a float sum's is -0. */
        if (scanner->exclusive && !first && !at)
            memcpy(sink.place, combiner->empty.bytes, size);
        gpuc__sink_put(&sink, piece);
    }
    gpuc__sink_close(&sink);
    if (!combiner->ordered) {
        gpuc__set(gpuc__prefix(scanner)->bytes, size, carry);
        scanner->ledger.strips += count >> __builtin_ctzll(combiner->strip);
    }
}

/* Leaves on the desk the prefix before each element of a strip, and after the last. */
static void gpuc__find_prefixes(gpuc__scanner *scanner, size_t at, size_t count,
                                const uint64_t *heads)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    const size_t size = combiner->size;
    const char *in = gpuc__seeded(scanner, at, count, heads);
    char *results = combiner->desk->results, *prefix = gpuc__prefix(scanner)->bytes;
    if (combiner->positions) {
        gpuc__scan_positions(combiner, in, scanner->first + at, count, heads,
                             gpuc__prefix(scanner));
        scanner->ledger.strips++;
    } else if (combiner->method == GPUC__ADD) {
        if (count < combiner->strip)
            in = (const char *)memcpy(combiner->desk->levels[0], in, count * size);
        memcpy(results, prefix, size);
        combiner->sized->restarting(results + size, in, count * size, gpuc__get(prefix, size),
                                    heads);
        memcpy(prefix, results + count * size, size);
        scanner->ledger.strips++;
    } else {
        gpuc__total total;
        if (combiner->method == GPUC__ADD_FLOAT && count == combiner->strip)
            gpuc__scan_headed_strip(combiner, in, heads, prefix, &total);
        else
            gpuc__pairwise_scan(combiner, in, count, heads, prefix, &total);
        if (count < combiner->strip)
            return;
        gpuc__ledger_add(&scanner->ledger, combiner, &total, 1);
        memcpy(results + count * size, gpuc__prefix(scanner)->bytes, size);
    }
}

static bool gpuc__is_quick(const gpuc__combiner *combiner)
{
    return !combiner->positions && (!combiner->ordered || combiner->method == GPUC__ADD_FLOAT);
}

/* With no initial value, a head never meets the user's operator, which would do this. */
static void gpuc__canonicalize_heads(const gpuc__combiner *combiner, char *results,
                                     const uint64_t *heads, size_t count)
{
    for (size_t base = 0; base < count; base += 64)
        for (uint64_t word = heads[base / 64]; word; word &= word - 1) {
            const size_t at = base + (size_t)__builtin_ctzll(word);
            if (at < count)
                gpuc__canonicalize(results + at * combiner->size, combiner->type);
        }
}

static void gpuc__scan_strip(gpuc__scanner *scanner, size_t at, size_t count)
{
    const gpuc__combiner *combiner = &scanner->combiner;
    const uint64_t *heads = gpuc__heads_in(scanner, at, count);
    if (!heads && gpuc__is_quick(combiner)) {
        gpuc__total total;
        total.restarts = false;
        if (combiner->ordered)
            gpuc__set(total.bytes, combiner->size,
                      gpuc__sweep_up(combiner, scanner->in + at * combiner->size, count,
                                     &scanner->levels));
        gpuc__scan_quickly(scanner, at, count, &total);
        return;
    }
    gpuc__find_prefixes(scanner, at, count, heads);
    const size_t size = GPUC_TYPE_SIZE(combiner->result_type);
    char *results = combiner->desk->results;
    const char *empty = combiner->empty.bytes + (combiner->positions ? sizeof(int64_t) : 0);
    if (scanner->exclusive && heads)
        gpuc__overwrite(results, empty, 0, size, heads, count);
    else if (scanner->exclusive && !scanner->first && !at)
        memcpy(results, empty, size);
    else if (heads && combiner->function && !combiner->has_initial)
        gpuc__canonicalize_heads(combiner, results + size, heads, count);
    gpuc__put_results(combiner, combiner->run->destination, scanner->first + at,
                      results + (scanner->exclusive ? 0 : size), count,
                      scanner->ahead ? scanner->ahead + at * combiner->size : NULL);
}

static void gpuc__scanner_start(gpuc__scanner *scanner, const gpuc__run *run,
                                gpuc__workspace *workspace)
{
    gpuc__combiner *combiner = &scanner->combiner;
    gpuc__combiner_start(combiner, run, workspace);
    scanner->exclusive = run->task->uses & GPUC_USES_EXCLUSIVE;
    /* With no identity and no initial value, the first element stands alone as a head does. */
    scanner->segmented =
        run->task->kind != GPUC_CMD_SCAN || (combiner->function && !combiner->has_initial);
    scanner->ledger.strips = 0;
    scanner->ledger.depth = 0;
    scanner->ledger.prefixes[0] = combiner->empty;
    if (combiner->sweeps && !combiner->positions && !combiner->has_initial)
        memcpy(scanner->ledger.prefixes[0].bytes, &combiner->rule.identity, 8);
    if (scanner->segmented && combiner->has_initial)
        gpuc__repeat_initial(combiner, gpuc__min(run->count, combiner->strip));
}

static void gpuc__scan_tiles(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    gpuc__total *notices = (gpuc__total *)run->scratch;
    gpuc__scanner scanner;
    gpuc__scanner_start(&scanner, run, (gpuc__workspace *)workspace);
    const gpuc__combiner *combiner = &scanner.combiner;
    const bool at_once = !scanner.segmented && gpuc__is_quick(combiner);
    for (uint64_t tile = gpuc__take_tile(team), next; tile < team->tiles; tile = next) {
        scanner.first = tile * run->tile;
        scanner.count = gpuc__tile_count(run, tile);
        if (scanner.segmented)
            gpuc__mark_heads(&scanner, tile);
        scanner.in = gpuc__operands(combiner, scanner.first, scanner.count);
        /* It is never used, but must be fit for a user's operator. */
        if (!tile && combiner->function && !combiner->has_initial)
            memcpy(gpuc__prefix(&scanner)->bytes, scanner.in, combiner->size);

        const bool awaited = run->cpu->pool.size && tile + 1 < team->tiles;
        gpuc__total total;
        total.restarts = false;
        if (at_once && combiner->ordered)
            gpuc__set(total.bytes, combiner->size,
                      gpuc__sweep_up(combiner, scanner.in, scanner.count, &scanner.levels));
        else if (awaited && gpuc__heads_in(&scanner, 0, scanner.count))
            gpuc__total_from_head(&scanner, &total);
        else if (awaited)
            gpuc__total_of(combiner, total.bytes, scanner.in, scanner.first, scanner.count);
        if (awaited) {
            memcpy(notices[tile].bytes, total.bytes, combiner->total_size);
            notices[tile].restarts = total.restarts;
            gpuc__store(&notices[tile].posted, true);
        }
        /* Taken early, so that it loads while this one is stored. */
        next = tile + 1 < team->tiles ? gpuc__take_tile(team) : team->tiles;
        scanner.ahead = combiner->direct && (next + 1) * run->tile <= run->count
                            ? gpuc__element(run->source, next * run->tile)
                            : NULL;

        while (scanner.ledger.strips < tile * GPUC__TILE_STRIPS) {
            const gpuc__total *notice = &notices[scanner.ledger.strips / GPUC__TILE_STRIPS];
            for (uint32_t turns = 0; !gpuc__load(&notice->posted);)
                gpuc__spin(&turns);
            gpuc__ledger_add(&scanner.ledger, combiner, notice, GPUC__TILE_STRIPS);
        }
        if (at_once)
            gpuc__scan_quickly(&scanner, 0, scanner.count, &total);
        for (size_t at = 0; !at_once && at < scanner.count; at += combiner->strip)
            gpuc__scan_strip(&scanner, at, gpuc__min(combiner->strip, scanner.count - at));
    }
    if (run->streaming)
        gpuc__stream_fence();
}

/* Until a tile posts its total, its notice says whether its first key starts a run. */
static void gpuc__note_first_key(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                 size_t count)
{
    uint64_t head;
    (void)count;
    gpuc__mark_runs(run, workspace, &head, &run->task->operands[GPUC_THIRD], NULL, first, 1,
                    !first);
    ((gpuc__total *)run->scratch)[first / run->tile].restarts = head;
}

static void gpuc__cpu_scan(gpuc__run *run)
{
    run->tile = gpuc__combined_tile(run->task);
    if (!run->count && run->task->kind == GPUC_CMD_SCAN_SEGMENTS) {
        gpuc__combiner combiner;
        gpuc__combiner_start(&combiner, run, run->workspace);
        gpuc__mark_offsets(&combiner, 0, 0);
    }
    if (run->count > run->tile) {
        for (uint64_t tile = 0; tile * run->tile < run->count; tile++)
            ((gpuc__total *)run->scratch)[tile].posted = false;
        if (gpuc__spoils_keys(run)) {
            run->streaming = false;
            gpuc__for_tiles(run, gpuc__note_first_key);
            run->team.ticket = 0;
        }
    }
    gpuc__share_tiles(run, gpuc__scan_tiles);
}

static uint64_t gpuc__scan_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    const size_t tile = gpuc__combined_tile(task);
    return task->count > tile ? gpuc__divide_up(task->count, tile) * sizeof(gpuc__total) : 0;
}

GPUC__DEFINE_KERNEL(gpuc__scan_kernel, gpuc__cpu_scan, gpuc__scan_bytes)
GPUC__DEFINE_KERNEL(gpuc__scan_segments_kernel, gpuc__cpu_scan, gpuc__scan_bytes)

/* ---- Reduce by segments, and by key ----
 *
 * Segment s lies at offsets[s] + s on a line, where elements and segments weigh the same, and a
 * share of the work is a tile's length of that line. Short segments are reduced in batches. One
 * longer than a tile is cut into pieces from its own start, each of which falls in another share;
 * a second pass joins their totals. */

enum { GPUC__SHORT_SEGMENT = 256 };

typedef struct gpuc__segments {
    gpuc__run run;
    const gpuc_operand *offsets, *results;
    uint64_t count;
    uint64_t *long_ones; /* for each share, the long segment that starts in it, or UINT64_MAX */
    char *pieces;        /* two totals a share */
    bool any_long, faulty;
} gpuc__segments;

/* A long segment spans shares, so starting at twice its first leaves room for all its pieces. */
static char *gpuc__pieces_of(const gpuc__segments *job, const gpuc__combiner *combiner,
                             uint64_t segment, uint64_t start)
{
    return job->pieces + (start + segment) / job->run.tile * 2 * combiner->total_size;
}

/* Reduces the piece of a long segment that starts in the share, if one does. */
static void gpuc__reduce_piece(const gpuc__segments *job, const gpuc__combiner *combiner,
                               uint64_t share, uint64_t segment, const uint64_t *bounds)
{
    const size_t tile = job->run.tile;
    const uint64_t start = bounds[0], end = bounds[1];
    if (start > end || end > job->run.count || end - start <= tile ||
        (start + segment) / tile > share)
        return;
    const uint64_t piece = share - (start + segment) / tile, first = start + piece * tile;
    if (first < end)
        gpuc__total_of(
            combiner, gpuc__pieces_of(job, combiner, segment, start) + piece * combiner->total_size,
            NULL, first, gpuc__min(tile, end - first));
}

/* The elements of a batch, followed by as many as its loops may read. */
static const char *gpuc__padded_operands(const gpuc__combiner *combiner, uint64_t first,
                                         size_t count)
{
    const size_t size = combiner->size;
    const char *in = gpuc__operands(combiner, first, count);
    char *buffer = combiner->workspace->input;
    if (in != buffer && first + count + 80 <= combiner->run->count)
        return in;
    if (in != buffer)
        memcpy(buffer, in, count * size);
    for (size_t extra = 0; extra < 8; extra++)
        gpuc__copy_element(buffer + (count + extra) * size, buffer, size);
    return buffer;
}

/* Integers wrap, so a segment's sum is the difference of two running ones. */
static void gpuc__subtract_sums(const gpuc__combiner *combiner, const char *in,
                                const uint64_t *offsets, size_t count)
{
    const size_t size = combiner->size, span = offsets[count] - offsets[0];
    char *sums = combiner->desk->spread, *out = combiner->desk->results;
    const char *ahead = combiner->direct ? gpuc__bytes_on(in, GPUC__STRIP_BYTES) : in;
    combiner->sweeps->running(sums, in, (span + 1) * size, 0, true, ahead, combiner->rule);
    /* The low half of a difference depends on the low halves alone, and the next overwrites the
     * high. */
    const uint64_t start = offsets[0];
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t after = gpuc__get(sums + (offsets[i + 1] - start) * size, 8);
        gpuc__set(out + i * size, 8, after - before);
        before = after;
    }
}

static void gpuc__find_positions(const gpuc__combiner *combiner, const char *in,
                                 const uint64_t *offsets, size_t count)
{
    const gpuc__extremum none = {INT64_MAX, UINT64_MAX};
    for (size_t i = 0; i < count; i++) {
        const gpuc__extremum best =
            gpuc__best_position(combiner, none, in + (offsets[i] - offsets[0]) * combiner->size,
                                offsets[i], offsets[i + 1] - offsets[i]);
        gpuc__set(combiner->desk->results + i * 8, 8, best.index);
    }
}

static void gpuc__fill_empties(const gpuc__combiner *combiner, const uint64_t *offsets,
                               size_t count)
{
    for (size_t base = 0; base < count; base += 64) {
        const size_t few = gpuc__min(count - base, 64);
        uint64_t empty = 0;
        for (size_t i = base + few; i > base; i--)
            empty = empty << 1 | (offsets[i] == offsets[i - 1]);
        gpuc__overwrite(combiner->desk->results + base * combiner->size, combiner->empty.bytes, 0,
                        combiner->size, &empty, few);
    }
}

/* Leaves the results of short segments on the desk. */
static void gpuc__reduce_batch(const gpuc__combiner *combiner, const uint64_t *offsets,
                               size_t count, bool any_empty)
{
    gpuc__combiner_desk *desk = combiner->desk;
    const size_t span = offsets[count] - offsets[0];
    const char *in = span ? gpuc__padded_operands(combiner, offsets[0], span) : desk->spread;
    if (combiner->positions) {
        gpuc__find_positions(combiner, in, offsets, count);
        return;
    }
    if (span) {
        if (combiner->method == GPUC__ADD)
            gpuc__subtract_sums(combiner, in, offsets, count);
        else if (combiner->method == GPUC__ADD_FLOAT)
            gpuc__sum_segments(combiner, in, offsets, count);
        else
            gpuc__pairwise_segments(combiner, in, offsets, count);
        if (combiner->has_initial)
            gpuc__combine(combiner, desk->results, desk->initials, desk->results, count, NULL,
                          true);
    }
    if (any_empty && (combiner->method != GPUC__ADD || !span))
        gpuc__fill_empties(combiner, offsets, count);
}

/* Reduces one segment, or a batch of short ones, from the `count` that start at `segment`. Returns
 * how many, or 0 for a fault. */
static size_t gpuc__reduce_some(gpuc__segments *job, const gpuc__combiner *combiner, uint64_t share,
                                uint64_t segment, const uint64_t *offsets, size_t count)
{
    const gpuc__run *run = &job->run;
    const uint64_t start = offsets[0], length = offsets[1] - start;
    if (start > offsets[1] || offsets[1] > run->count)
        return 0;
    const size_t longest = combiner->method == GPUC__ADD_FLOAT
                               ? combiner->strip
                               : gpuc__min(GPUC__SHORT_SEGMENT, combiner->strip);
    if (length > run->tile) {
        job->long_ones[share] = segment;
        if (!gpuc__load(&job->any_long))
            gpuc__store(&job->any_long, true);
        gpuc__reduce_piece(job, combiner, share, segment, offsets);
        return 1;
    }
    if (length > longest) {
        gpuc__total total;
        gpuc__total_of(combiner, total.bytes, NULL, start, length);
        gpuc__put_total(combiner, job->results, segment, &total);
        return 1;
    }
    const uint64_t end = gpuc__min(start + 2 * combiner->strip, run->count);
    uint64_t borrows = 0;
    size_t taken = 0;
    count = gpuc__min(count, combiner->strip / 4);
    for (; taken < count; taken++) {
        const uint64_t elements = offsets[taken + 1] - offsets[taken];
        if (elements > longest || offsets[taken + 1] > end)
            break;
        borrows |= elements - 1;
    }
    gpuc__reduce_batch(combiner, offsets, taken, borrows >> 63);
    gpuc__put_results(combiner, job->results, segment, combiner->desk->results, taken, NULL);
    return taken;
}

static bool gpuc__reduce_share(gpuc__segments *job, const gpuc__combiner *combiner, uint64_t share)
{
    const gpuc__run *run = &job->run;
    const uint64_t end =
        share + 1 == run->team.tiles
            ? job->count
            : gpuc__search_offsets(run, job->offsets, job->count, 1, (share + 1) * run->tile);
    uint64_t segment = gpuc__search_offsets(run, job->offsets, job->count, 1, share * run->tile);
    job->long_ones[share] = UINT64_MAX;
    if (segment)
        gpuc__reduce_piece(job, combiner, share, segment - 1,
                           gpuc__fetch_offsets(combiner, job->offsets, segment - 1, 2));
    while (segment < end) {
        const size_t batch = gpuc__min(GPUC__SEGMENT_BATCH, end - segment);
        const uint64_t *offsets = gpuc__fetch_offsets(combiner, job->offsets, segment, batch + 1);
        for (size_t at = 0, taken; at < batch; at += taken) {
            taken = gpuc__reduce_some(job, combiner, share, segment + at, offsets + at, batch - at);
            if (!taken)
                return false;
        }
        segment += batch;
    }
    return true;
}

static void gpuc__reduce_shares(gpuc__team *team, void *workspace)
{
    gpuc__segments *job = (gpuc__segments *)team;
    gpuc__combiner combiner;
    gpuc__combiner_start(&combiner, &job->run, (gpuc__workspace *)workspace);
    if (combiner.has_initial)
        gpuc__repeat_initial(&combiner, gpuc__min(job->count, combiner.strip / 4));
    for (gpuc__turn turn = {0, 0}; gpuc__next_tile(team, &turn);)
        if (!gpuc__reduce_share(job, &combiner, turn.tile))
            gpuc__store(&job->faulty, true);
}

enum { GPUC__SHARES_A_TURN = 64 };

static void gpuc__join_pieces(gpuc__team *team, void *workspace)
{
    const gpuc__segments *job = (const gpuc__segments *)team;
    const uint64_t shares = gpuc__divide_up(job->run.count + job->count, job->run.tile);
    gpuc__combiner combiner;
    gpuc__combiner_start(&combiner, &job->run, (gpuc__workspace *)workspace);
    for (uint64_t turn; (turn = gpuc__take_tile(team)) < team->tiles;) {
        const uint64_t end = gpuc__min((turn + 1) * GPUC__SHARES_A_TURN, shares);
        for (uint64_t share = turn * GPUC__SHARES_A_TURN; share < end; share++) {
            const uint64_t segment = job->long_ones[share];
            if (segment == UINT64_MAX)
                continue;
            const uint64_t *bounds = gpuc__fetch_offsets(&combiner, job->offsets, segment, 2);
            gpuc__total total;
            gpuc__join_totals(&combiner, total.bytes,
                              gpuc__pieces_of(job, &combiner, segment, bounds[0]),
                              gpuc__divide_up(bounds[1] - bounds[0], job->run.tile));
            gpuc__put_total(&combiner, job->results, segment, &total);
        }
    }
}

static void gpuc__share_out(gpuc__segments *job, uint64_t turns, void (*work)(gpuc__team *, void *))
{
    gpuc__team *team = &job->run.team;
    team->work = work;
    team->ticket = 0;
    team->tiles = turns;
    team->seats = (uint32_t)gpuc__min(turns - 1, UINT32_MAX);
    gpuc__pool_run(&job->run.cpu->pool, team, job->run.workspace);
}

static uint64_t gpuc__share_bytes(const gpuc_task *task, uint64_t segments)
{
    const uint64_t shares = gpuc__divide_up(task->count + segments, gpuc__combined_tile(task));
    return shares > 1 ? gpuc__round_up(shares * 8, 128) + shares * 2 * gpuc__total_size(task) : 0;
}

/* Returns false for a fault. */
static bool gpuc__reduce_each(const gpuc__run *run, const gpuc_operand *results,
                              const gpuc_operand *offsets, uint64_t count)
{
    uint64_t only;
    gpuc__segments job = {*run, offsets, results, count, &only, NULL, false, false};
    job.run.tile = gpuc__combined_tile(run->task);
    job.run.streaming = false;
    const uint64_t shares = gpuc__divide_up(run->count + count, job.run.tile);
    if (shares > 1) {
        job.long_ones = (uint64_t *)run->scratch;
        job.pieces = (char *)run->scratch + gpuc__round_up(shares * 8, 128);
    }
    gpuc__share_out(&job, shares, gpuc__reduce_shares);
    if (job.any_long && !job.faulty)
        gpuc__share_out(&job, gpuc__divide_up(shares, GPUC__SHARES_A_TURN), gpuc__join_pieces);
    return !job.faulty;
}

static void gpuc__cpu_reduce_segments(gpuc__run *run)
{
    const gpuc_operand *offsets = &run->task->operands[GPUC_TABLE];
    uint64_t only = 0;
    if (run->table_count == 1)
        memcpy(&only, gpuc__fetch(run, offsets, 0, 1, GPUC_I64, (char *)&only), sizeof only);
    if (run->table_count > 1
            ? !gpuc__reduce_each(run, run->destination, offsets, run->table_count - 1)
            : only > run->count)
        gpuc__fault(run);
}

static uint64_t gpuc__segment_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__share_bytes(task, task->operands[GPUC_DESTINATION].count);
}

/* The scratch of a reduce by key: what either half needs, the offsets of the runs, and the results
 * if they replace an input, since one share's would overwrite another's elements. */
typedef struct gpuc__keyed_scratch {
    gpuc_type offset_type;
    uint64_t offsets, results, end;
} gpuc__keyed_scratch;

static gpuc__keyed_scratch gpuc__keyed_scratch_of(const gpuc_task *task)
{
    const gpuc_operand *results = &task->operands[GPUC_DESTINATION];
    gpuc__keyed_scratch scratch;
    scratch.offset_type = task->count > UINT32_MAX ? GPUC_U64 : GPUC_U32;
    scratch.offsets = gpuc__round_up(
        gpuc__max(gpuc__run_notice_bytes(task), gpuc__share_bytes(task, task->count)), 64);
    scratch.results = scratch.end =
        scratch.offsets +
        gpuc__round_up((task->count + 1) * GPUC_TYPE_SIZE(scratch.offset_type), 64);
    if (gpuc__same_start(results, &task->operands[GPUC_SOURCE]) ||
        gpuc__same_start(results, &task->operands[GPUC_SECOND]))
        scratch.end += task->count * GPUC_TYPE_SIZE(results->type);
    return scratch;
}

static void gpuc__cpu_reduce_by_key(gpuc__run *run)
{
    const gpuc__keyed_scratch scratch = gpuc__keyed_scratch_of(run->task);
    const gpuc_operand offsets = gpuc__in_scratch(run, scratch.offsets, scratch.offset_type);
    const gpuc_operand held = gpuc__in_scratch(run, scratch.results, run->destination->type);
    const bool in_place = scratch.end > scratch.results;
    const uint64_t runs = gpuc__find_runs(run, &offsets);
    if (!runs)
        return;
    gpuc__set(gpuc__element(&offsets, runs), GPUC_TYPE_SIZE(offsets.type), run->count);
    gpuc__reduce_each(run, in_place ? &held : run->destination, &offsets, runs);
    if (in_place)
        gpuc__copy_back(run, 0, &held, runs);
}

static uint64_t gpuc__keyed_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__keyed_scratch_of(task).end;
}

GPUC__DEFINE_KERNEL(gpuc__reduce_segments_kernel, gpuc__cpu_reduce_segments, gpuc__segment_bytes)
GPUC__DEFINE_KERNEL(gpuc__reduce_by_key_kernel, gpuc__cpu_reduce_by_key, gpuc__keyed_bytes)

/* ---- Select, partition, unique and run lengths ----
 *
 * A tile packs what it keeps into the thread's workspace, posts how many that is, and copies them
 * out behind those of the earlier tiles. Those have then all been read, so it is safe in place. */

/* What an output takes of each marked element. */
typedef enum gpuc__taking {
    GPUC__KEPT,     /* its counterpart in `source`, or its index if there is no source */
    GPUC__REJECTED, /* the same, of each element that is not marked */
    GPUC__LENGTHS   /* how far it is to the next */
} gpuc__taking;

typedef struct gpuc__output {
    const gpuc_operand *destination, *source;
    gpuc__taking taking;
} gpuc__output;

typedef struct gpuc__compaction {
    gpuc__run run;
    const gpuc_operand *keys; /* whose runs are marked; NULL to mark what is selected */
    gpuc__output outputs[2];  /* either may have no destination */
    uint64_t marked;          /* in all, once it has run */
} gpuc__compaction;

static char *gpuc__keep_structs(char *out, const char *in, const uint64_t *bits, size_t size,
                                size_t count)
{
    for (size_t base = 0; base < count; base += 64)
        for (uint64_t word = bits[base / 64]; word; word &= word - 1, out += size)
            gpuc__copy_element(out, in + (base + (size_t)__builtin_ctzll(word)) * size, size);
    return out;
}

static char *gpuc__pack_strip(const gpuc__run *run, gpuc__workspace *workspace,
                              const gpuc__output *output, char *out, uint64_t *bits, uint64_t first,
                              size_t count)
{
    const gpuc_operand *source = output->source;
    const size_t size = GPUC_TYPE_SIZE(output->destination->type);
    const char *in =
        source ? gpuc__fetch(run, source, first, count, source->type, workspace->strips[0]) : NULL;
    if (output->taking == GPUC__REJECTED)
        gpuc__invert_marks(bits, count);
    return !in || gpuc__fills_lanes(size) ? run->loops->keep(out, in, first, bits, size, count)
                                          : gpuc__keep_structs(out, in, bits, size, count);
}

static char *gpuc__packed(gpuc__workspace *workspace, int output)
{
    return output ? workspace->input : workspace->work;
}

/* Packs a tile for each output, and returns how many elements were marked. */
static size_t gpuc__pack_tile(const gpuc__compaction *job, gpuc__workspace *workspace,
                              uint64_t tile)
{
    const gpuc__run *run = &job->run;
    const size_t strip = run->tile / GPUC__TILE_STRIPS;
    const uint64_t end = tile * run->tile + gpuc__tile_count(run, tile);
    uint64_t *bits = (uint64_t *)(void *)workspace->strips[2];
    char *ends[2] = {gpuc__packed(workspace, 0), gpuc__packed(workspace, 1)};
    size_t marked = 0;
    for (uint64_t at = tile * run->tile; at < end; at += strip) {
        const size_t count = gpuc__min(strip, end - at);
        if (job->keys)
            gpuc__mark_runs(run, workspace, bits, job->keys,
                            job->keys == run->source ? run->task->function : NULL, at, count, !at);
        else
            gpuc__mark_selected(run, workspace, bits, at, count);
        marked += run->loops->count_bits(bits, (count + 63) / 64);
        for (int i = 0; i < 2; i++)
            if (job->outputs[i].destination)
                ends[i] =
                    gpuc__pack_strip(run, workspace, &job->outputs[i], ends[i], bits, at, count);
    }
    return marked;
}

/* Writes packed elements, past the cache if that suits this destination. */
static void gpuc__write_packed(const gpuc__run *run, const gpuc__output *output, uint64_t first,
                               const char *packed, size_t count, const char *ahead)
{
    const gpuc_operand *destination = output->destination;
    const size_t size = GPUC_TYPE_SIZE(destination->type);
    if (destination->stride == 1 &&
        !(output->source && gpuc__same_start(destination, output->source)))
        gpuc__emit(run, destination, first, packed, count, ahead);
    else
        gpuc__move(gpuc__element(destination, first), gpuc__byte_step(destination), packed, size,
                   size, count);
}

/* A run's length is written by the tile in which the next run starts. `previous` is the start of
 * the last run before the tile, and the result is that of the last one so far. */
static uint64_t gpuc__write_lengths(const gpuc__run *run, const gpuc__output *output,
                                    uint64_t before, char *starts, size_t count, uint64_t previous)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    const size_t size = GPUC_TYPE_SIZE(output->destination->type);
    const uint64_t length = gpuc__get(starts, size) - previous;
    const uint64_t last = gpuc__get(starts + (count - 1) * size, size);
    if (before)
        gpuc__set(gpuc__element(output->destination, before - 1), size, length);
    /* Starts rise, so narrow ones borrow nothing from their neighbours in a lane. */
    for (size_t at = 0; at < (count - 1) * size; at += sizeof(pair)) {
        pair these, next;
        memcpy(&these, starts + at, sizeof these);
        memcpy(&next, starts + at + size, sizeof next);
        next -= these;
        memcpy(starts + at, &next, sizeof next);
    }
    gpuc__write_packed(run, output, before, starts, count - 1, NULL);
    return last;
}

/* A notice has the number of marks in its low half. For lengths, its high half has the place of the
 * last in the tile. */
static uint64_t gpuc__notice_of(const gpuc__compaction *job, gpuc__workspace *workspace,
                                uint64_t tile, size_t marked)
{
    if (!job->outputs[1].destination || job->outputs[1].taking != GPUC__LENGTHS || !marked)
        return marked;
    const size_t size = GPUC_TYPE_SIZE(job->outputs[1].destination->type);
    const uint64_t last = gpuc__get(gpuc__packed(workspace, 1) + (marked - 1) * size, size);
    return (last - tile * job->run.tile) << 32 | marked;
}

static void gpuc__compact_tiles(gpuc__team *team, void *memory)
{
    gpuc__compaction *job = (gpuc__compaction *)team;
    const gpuc__run *run = &job->run;
    gpuc__workspace *workspace = (gpuc__workspace *)memory;
    uint64_t counted = 0, before = 0, last = 0;
    for (uint64_t tile = gpuc__take_tile(team), next; tile < team->tiles; tile = next) {
        const uint64_t first = tile * run->tile;
        const size_t marked = gpuc__pack_tile(job, workspace, tile);
        gpuc__post(run, tile, gpuc__notice_of(job, workspace, tile, marked));
        next = tile + 1 < team->tiles ? gpuc__take_tile(team) : team->tiles;
        for (; counted < tile; counted++) {
            const uint64_t notice = gpuc__await_notice(run, counted);
            before += (uint32_t)notice;
            last = notice ? counted * run->tile + (notice >> 32) : last;
        }

        for (int i = 0; i < 2; i++) {
            const gpuc__output *output = &job->outputs[i];
            char *packed = gpuc__packed(workspace, i);
            /* A tile that stays as it is must not be written: the next one reads its last key. */
            if (!output->destination || (output->source && before == first && marked == run->tile &&
                                         gpuc__same_start(output->destination, output->source)))
                continue;
            if (output->taking == GPUC__KEPT)
                gpuc__write_packed(run, output, before, packed, marked,
                                   i ? NULL : gpuc__ahead(run, run->source, next));
            else if (output->taking == GPUC__REJECTED)
                gpuc__write_packed(run, output, first - before, packed,
                                   gpuc__tile_count(run, tile) - marked, NULL);
            else if (marked)
                last = gpuc__write_lengths(run, output, before, packed, marked, last);
        }
        if (tile + 1 < team->tiles)
            continue;
        job->marked = before + marked;
        const gpuc_operand *lengths = job->outputs[1].destination;
        if (lengths && job->outputs[1].taking == GPUC__LENGTHS)
            gpuc__set(gpuc__element(lengths, job->marked - 1), GPUC_TYPE_SIZE(lengths->type),
                      run->count - last);
    }
    if (run->streaming)
        gpuc__stream_fence();
}

/* A strip of any operand must fit a buffer, a half float's as f32, and so must one of indices. */
static size_t gpuc__compacted_tile(const gpuc_task *task)
{
    gpuc_type widest = task->kind != GPUC_CMD_REDUCE_BY_KEY ? 0
                       : task->count > UINT32_MAX           ? GPUC_U64
                                                            : GPUC_U32;
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        const gpuc_type type = task->operands[slot].type;
        if (slot != GPUC_COUNT)
            widest = gpuc__max(widest, gpuc__is_half(type) ? (gpuc_type)GPUC_F32 : type);
    }
    return gpuc__binary_tile(GPUC_TYPE_SIZE(widest));
}

GPUC__SHARED uint64_t gpuc__run_notice_bytes(const gpuc_task *task)
{
    const size_t tile = gpuc__compacted_tile(task);
    return task->count > tile ? gpuc__divide_up(task->count, tile) * sizeof(gpuc__notice) : 0;
}

/* Writes the task's count too, and returns it. */
static uint64_t gpuc__compact(const gpuc__run *run, const gpuc_operand *keys, gpuc__output first,
                              gpuc__output second)
{
    gpuc__compaction job = {*run, keys, {first, second}, 0};
    job.run.tile = gpuc__compacted_tile(run->task);
    gpuc__share_noticed_tiles(&job.run, gpuc__compact_tiles);
    memcpy(gpuc__element(&run->task->operands[GPUC_COUNT], 0), &job.marked, sizeof job.marked);
    return job.marked;
}

static gpuc__output gpuc__output_to(const gpuc_operand *destination, const gpuc_operand *source,
                                    gpuc__taking taking)
{
    const gpuc__output output = {destination && destination->type ? destination : NULL, source,
                                 taking};
    return output;
}

static gpuc__output gpuc__selected_output(const gpuc__run *run, const gpuc_operand *destination,
                                          gpuc__taking taking)
{
    return gpuc__output_to(destination, run->task->uses & GPUC_USES_INDICES ? NULL : run->source,
                           taking);
}

/* Select, unique and run lengths. */
static void gpuc__cpu_compact(gpuc__run *run)
{
    const gpuc_operand *operands = run->task->operands;
    const bool lengths = run->task->kind == GPUC_CMD_RUN_LENGTHS;
    gpuc__compact(run, run->task->kind == GPUC_CMD_SELECT ? NULL : run->source,
                  gpuc__selected_output(run, run->destination, GPUC__KEPT),
                  gpuc__output_to(&operands[GPUC_SECOND_DESTINATION],
                                  lengths ? NULL : &operands[GPUC_SECOND],
                                  lengths ? GPUC__LENGTHS : GPUC__KEPT));
}

GPUC__SHARED uint64_t gpuc__find_runs(const gpuc__run *run, const gpuc_operand *starts)
{
    const gpuc_operand *operands = run->task->operands, *keys = &operands[GPUC_THIRD];
    return gpuc__compact(run, keys,
                         gpuc__output_to(&operands[GPUC_SECOND_DESTINATION], keys, GPUC__KEPT),
                         gpuc__output_to(starts, NULL, GPUC__KEPT));
}

static void gpuc__copy_tile_back(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                 size_t count)
{
    (void)workspace;
    gpuc__emit(run, run->destination, first, gpuc__element(run->source, first), count, NULL);
}

static gpuc_operand gpuc__from_element(const gpuc_operand *operand, uint64_t first)
{
    gpuc_operand rest = *operand;
    rest.start.offset += first * gpuc__byte_step(operand);
    return rest;
}

GPUC__SHARED void gpuc__copy_back(const gpuc__run *run, uint64_t first, const gpuc_operand *from,
                                  uint64_t count)
{
    const gpuc_operand destination = gpuc__from_element(run->destination, first);
    gpuc__run copy = *run;
    copy.destination = &destination;
    copy.source = from;
    copy.count = count;
    gpuc__for_tiles(&copy, gpuc__copy_tile_back);
}

static bool gpuc__partitions_in_place(const gpuc_task *task)
{
    const gpuc_operand *operands = task->operands;
    return gpuc__same_start(&operands[GPUC_DESTINATION], &operands[GPUC_SOURCE]) ||
           gpuc__same_start(&operands[GPUC_DESTINATION], &operands[GPUC_SECOND]);
}

/* The rejected go behind the selected, so either those are counted first or, in place, where that
 * would overwrite what has not been read, the rejected wait in the scratch. */
static void gpuc__cpu_partition(gpuc__run *run)
{
    const gpuc__output none = gpuc__output_to(NULL, NULL, GPUC__KEPT);
    const bool in_place = gpuc__partitions_in_place(run->task);
    const gpuc_operand rest =
        in_place ? gpuc__in_scratch(run, gpuc__run_notice_bytes(run->task), run->destination->type)
                 : gpuc__from_element(run->destination, gpuc__compact(run, NULL, none, none));
    const uint64_t selected =
        gpuc__compact(run, NULL, gpuc__selected_output(run, run->destination, GPUC__KEPT),
                      gpuc__selected_output(run, &rest, GPUC__REJECTED));
    if (in_place)
        gpuc__copy_back(run, selected, &rest, run->count - selected);
}

static uint64_t gpuc__compaction_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    const bool holds = task->kind == GPUC_CMD_PARTITION && gpuc__partitions_in_place(task);
    return gpuc__run_notice_bytes(task) +
           (holds ? task->count * GPUC_TYPE_SIZE(task->operands[GPUC_DESTINATION].type) : 0);
}

GPUC__DEFINE_KERNEL(gpuc__select_kernel, gpuc__cpu_compact, gpuc__compaction_bytes)
GPUC__DEFINE_KERNEL(gpuc__partition_kernel, gpuc__cpu_partition, gpuc__compaction_bytes)
GPUC__DEFINE_KERNEL(gpuc__run_lengths_kernel, gpuc__cpu_compact, gpuc__compaction_bytes)

/* ---- Built-in operators on elements, and adjacent differences ---- */

/* ---- Loops that make each element from its own inputs alone ----
 *
 * Each is one expression, for the compiler to vectorise. They compile quickly because they take
 * whole blocks only, and because AVX-512 runs those of AVX2, which keep up with memory. */

enum { GPUC__LANEWISE_BLOCK = 32 }; /* elements */

typedef struct gpuc__lanewise {
    void (*loops[2])(char *out, const char *left, const char *right, size_t blocks,
                     const uint64_t *constants); /* portable, and wide */
    uint8_t out_size, in_size;
} gpuc__lanewise;

/* A loop with its constants. */
typedef struct gpuc__formula {
    const gpuc__lanewise *lanewise;
    uint64_t constants[5];
} gpuc__formula;

static inline gpuc__formula gpuc__formula_of(const gpuc__lanewise *lanewise, uint64_t p, uint64_t q)
{
    const gpuc__formula formula = {lanewise, {p, q}};
    return formula;
}

/* On any count of dense elements. `out` may be an input of the same size. */
GPUC__SHARED void gpuc__apply(const gpuc__run *run, const gpuc__formula *formula, char *out,
                              const char *left, const char *right, size_t count);

/* One expression needs few of gcc's passes, and the rest would double the time to compile it. On
 * x86-64 the portable loops serve only processors from before AVX2, and stay scalar. */
#ifdef __clang__
#define GPUC__LIGHTLY(...)
#else
#define GPUC__LIGHTLY(...) \
    __attribute__((optimize(__VA_ARGS__, "fp-contract=off", "no-trapping-math")))
#endif
#define GPUC__VECTORISED GPUC__LIGHTLY("O1", "tree-loop-vectorize", "vect-cost-model=dynamic")

/* GPUC__LANEWISE(name, to, from, expression) defines the gpuc__lanewise `name`. The expression has
 * the elements `a` and `b` and the constants `p` and `q`, all of the type `from`; the uint32_t
 * `r`; and the uint64_ts `s` and `t`. GPUC__SCALARWISE is for what gains little from AVX2. */
// clang-format off
#define GPUC__LANEWISE_LOOP(name, attributes, to, from, ...)                                       \
    attributes static void name(char *out, const char *left, const char *right, size_t blocks,     \
                                const uint64_t *constants)                                         \
    {                                                                                              \
        GPUC__UNFUSED                                                                              \
        uint32_t r;                                                                                \
        __attribute__((unused)) const uint64_t s = constants[3], t = constants[4];                 \
        from p, q;                                                                                 \
        __builtin_memcpy(&p, &constants[0], sizeof p);                                             \
        __builtin_memcpy(&q, &constants[1], sizeof q);                                             \
        __builtin_memcpy(&r, &constants[2], sizeof r);                                             \
        GPUC__INDEPENDENT                                                                          \
        for (size_t i = 0; i < blocks * GPUC__LANEWISE_BLOCK; i++) {                               \
            __attribute__((unused)) const from a = ((const from *)(const void *)left)[i],          \
                                               b = ((const from *)(const void *)right)[i];         \
            ((to *)(void *)out)[i] = (to)(__VA_ARGS__);                                            \
        }                                                                                          \
    }
#define GPUC__SCALARWISE(name, to, from, ...)                                                      \
    GPUC__LANEWISE_LOOP(name##_portable, GPUC__VECTORISED, to, from, __VA_ARGS__)                  \
    static const gpuc__lanewise name = {{name##_portable, name##_portable}, sizeof(to), sizeof(from)}
#ifdef __x86_64__
#define GPUC__LANEWISE(name, to, from, ...)                                                        \
    GPUC__LANEWISE_LOOP(name##_portable, GPUC__LIGHTLY("Og"), to, from, __VA_ARGS__)               \
    GPUC__LANEWISE_LOOP(name##_wide, GPUC__VECTORISED GPUC__TARGET_AVX2, to, from, __VA_ARGS__)    \
    static const gpuc__lanewise name = {{name##_portable, name##_wide}, sizeof(to), sizeof(from)}
#else
#define GPUC__LANEWISE GPUC__SCALARWISE
#endif

/* A float from its bits, and back. */
#define GPUC__REINTERPRET(name, to, from) \
    GPUC__INLINE to name(from value) { to same; __builtin_memcpy(&same, &value, sizeof same); return same; }
GPUC__REINTERPRET(gpuc__f32_from_bits, float, uint32_t)
GPUC__REINTERPRET(gpuc__f64_from_bits, double, uint64_t)
GPUC__REINTERPRET(gpuc__f32_to_bits, uint32_t, float)
GPUC__REINTERPRET(gpuc__f64_to_bits, uint64_t, double)
// clang-format on

GPUC__INLINE float gpuc__canonical_f32(float value)
{
    gpuc__canonicalize(&value, GPUC_F32);
    return value;
}

GPUC__INLINE double gpuc__canonical_f64(double value)
{
    gpuc__canonicalize(&value, GPUC_F64);
    return value;
}

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Of two equal floats, the or of their bits is -0 if either is. */
#define GPUC__LESSER_BITS(real, a, b) \
    (real(a) < real(b) ? (a) : real(b) < real(a) ? (b) : (a) | (b))
#define GPUC__FLOAT_MIN(real, nan, a, b, flip) \
    (__builtin_isunordered(real(a), real(b))   \
         ? (nan)                               \
         : GPUC__LESSER_BITS(real, (a) ^ (flip), (b) ^ (flip)) ^ (flip))

/* Every comparison is made of these, as the constants choose. A greater-than is a less-than, the
 * other way round. */
#define GPUC__HOLDS(a, b, if_less, if_equal, inverted) \
    (uint32_t)(((a) < (b) ? (if_less) : 0) | ((a) == (b) ? (if_equal) : 0)) ^ (inverted)

/* A sum is a difference when `p` negates b. A min is a max, or unsigned, when `p` flips the order;
 * and the absolute value is a max in which `q` negates b. */
// clang-format off
GPUC__LANEWISE(gpuc__sum_32, uint32_t, uint32_t, a + ((b ^ p) - p));
GPUC__LANEWISE(gpuc__sum_64, uint64_t, uint64_t, a + ((b ^ p) - p));
GPUC__LANEWISE(gpuc__sum_f32, float, uint32_t, gpuc__canonical_f32(gpuc__f32_from_bits(a) + gpuc__f32_from_bits(b ^ p)));
GPUC__LANEWISE(gpuc__sum_f64, double, uint64_t, gpuc__canonical_f64(gpuc__f64_from_bits(a) + gpuc__f64_from_bits(b ^ p)));
GPUC__LANEWISE(gpuc__product_32, uint32_t, uint32_t, a * b);
GPUC__SCALARWISE(gpuc__product_64, uint64_t, uint64_t, a * b);
GPUC__LANEWISE(gpuc__product_f32, float, float, gpuc__canonical_f32(a * b));
GPUC__LANEWISE(gpuc__product_f64, double, double, gpuc__canonical_f64(a * b));
GPUC__LANEWISE(gpuc__min_32, uint32_t, uint32_t, (int32_t)(a ^ p) < (int32_t)(((b ^ q) - q) ^ p) ? a : (b ^ q) - q);
GPUC__LANEWISE(gpuc__min_64, uint64_t, uint64_t, (int64_t)(a ^ p) < (int64_t)(((b ^ q) - q) ^ p) ? a : (b ^ q) - q);
GPUC__LANEWISE(gpuc__min_f32, uint32_t, uint32_t, GPUC__FLOAT_MIN(gpuc__f32_from_bits, GPUC_NAN_F32, a, b ^ q, p));
GPUC__LANEWISE(gpuc__min_f64, uint64_t, uint64_t, GPUC__FLOAT_MIN(gpuc__f64_from_bits, GPUC_NAN_F64, a, b ^ q, p));
GPUC__LANEWISE(gpuc__compare_32, uint8_t, int32_t, GPUC__HOLDS(a ^ p, b ^ p, q & 1, q >> 1, r));
GPUC__LANEWISE(gpuc__compare_64, uint32_t, int64_t, GPUC__HOLDS(a ^ p, b ^ p, q & 1, q >> 1, r));
GPUC__LANEWISE(gpuc__compare_f32, uint8_t, uint32_t, GPUC__HOLDS(gpuc__f32_from_bits(a), gpuc__f32_from_bits(b), q & 1, q >> 1, r));
GPUC__LANEWISE(gpuc__compare_f64, uint32_t, uint64_t, GPUC__HOLDS(gpuc__f64_from_bits(a), gpuc__f64_from_bits(b), q & 1, q >> 1, r));
GPUC__SCALARWISE(gpuc__quotient_i32, uint32_t, int32_t, b == -1 ? -(uint32_t)a : b ? (uint32_t)(a / b) : 0);
GPUC__SCALARWISE(gpuc__quotient_i64, uint64_t, int64_t, b == -1 ? -(uint64_t)a : b ? (uint64_t)(a / b) : 0);
GPUC__SCALARWISE(gpuc__quotient_u32, uint32_t, uint32_t, b ? a / b : 0);
GPUC__SCALARWISE(gpuc__quotient_u64, uint64_t, uint64_t, b ? a / b : 0);
GPUC__LANEWISE(gpuc__quotient_f32, float, float, gpuc__canonical_f32(a / b));
GPUC__LANEWISE(gpuc__quotient_f64, double, double, gpuc__canonical_f64(a / b));
/* An or is the bits of both an and, which `p` keeps, and an xor, which `q` keeps. */
GPUC__LANEWISE(gpuc__bitwise, uint32_t, uint32_t, (a & b & p) | ((a ^ b) & q));

/* Compilers leave a square root scalar, for the sake of errno. */
#ifdef __x86_64__
#define GPUC__ROOT_LOOP(name, target, type, vector, root)                                          \
    GPUC__LIGHTLY("O1") target static void name(char *out, const char *left, const char *right, size_t blocks,         \
                            const uint64_t *constants)                                             \
    {                                                                                              \
        (void)right, (void)constants;                                                              \
        for (size_t at = 0; at < blocks * GPUC__LANEWISE_BLOCK * sizeof(type); at += sizeof(vector)) { \
            vector v;                                                                              \
            memcpy(&v, left + at, sizeof v);                                                       \
            v = root(v);                                                                           \
            __typeof__(v != v) nans = v != v, nan = (__typeof__(nans))((vector){0} + (type)__builtin_nan("")); \
            v = (vector)(((__typeof__(nans))v & ~nans) | (nan & nans));                            \
            memcpy(out + at, &v, sizeof v);                                                        \
        }                                                                                          \
    }
#define GPUC__ROOT(name, type, narrow, wide, suffix)                                               \
    GPUC__ROOT_LOOP(name##_portable, , type, narrow, _mm_sqrt_##suffix)                            \
    GPUC__ROOT_LOOP(name##_wide, GPUC__TARGET_AVX2, type, wide, _mm256_sqrt_##suffix)              \
    static const gpuc__lanewise name = {{name##_portable, name##_wide}, sizeof(type), sizeof(type)}
GPUC__ROOT(gpuc__root_f32, float, __m128, __m256, ps);
GPUC__ROOT(gpuc__root_f64, double, __m128d, __m256d, pd);
#else
GPUC__LANEWISE(gpuc__root_f32, float, float, gpuc__canonical_f32(__builtin_sqrtf(a)));
GPUC__LANEWISE(gpuc__root_f64, double, double, gpuc__canonical_f64(__builtin_sqrt(a)));
#endif
// clang-format on

static gpuc__formula gpuc__comparison(gpuc_operator op, const gpuc__lanewise *loop, uint64_t order)
{
    const bool ordered = op != GPUC_EQUAL && op != GPUC_UNEQUAL;
    const bool strict = op == GPUC_LESS || op == GPUC_GREATER;
    const gpuc__formula formula = {
        loop, {order, (ordered ? 1U : 0) | (strict ? 0 : 2U), op == GPUC_UNEQUAL}};
    return formula;
}

/* For a type of 32 or 64 bits. To negate, it multiplies, and the caller supplies the -1. */
static gpuc__formula gpuc__formula_for(gpuc_operator op, gpuc_type type)
{
    static const struct {
        const gpuc__lanewise *sum, *product, *min, *compare, *quotient;
    } by_type[3][2] = {
        {{&gpuc__sum_32, &gpuc__product_32, &gpuc__min_32, &gpuc__compare_32, &gpuc__quotient_i32},
         {&gpuc__sum_64, &gpuc__product_64, &gpuc__min_64, &gpuc__compare_64, &gpuc__quotient_i64}},
        {{&gpuc__sum_32, &gpuc__product_32, &gpuc__min_32, &gpuc__compare_32, &gpuc__quotient_u32},
         {&gpuc__sum_64, &gpuc__product_64, &gpuc__min_64, &gpuc__compare_64, &gpuc__quotient_u64}},
        {{&gpuc__sum_f32, &gpuc__product_f32, &gpuc__min_f32, &gpuc__compare_f32,
          &gpuc__quotient_f32},
         {&gpuc__sum_f64, &gpuc__product_f64, &gpuc__min_f64, &gpuc__compare_f64,
          &gpuc__quotient_f64}}};
    const gpuc_type family = GPUC_TYPE_FAMILY(type);
    const bool wide = GPUC_TYPE_SIZE(type) == 8;
    const __typeof__(by_type[0][0]) *loops = &by_type[family - GPUC_SIGNED][wide];
    const uint64_t negation = family == GPUC_FLOAT ? gpuc__sign_bit(type) : UINT64_MAX;
    const uint64_t order = family == GPUC_UNSIGNED ? gpuc__sign_bit(type) : 0;
    switch (op) {
    case GPUC_SUM:
    case GPUC_DIFFERENCE:
        return gpuc__formula_of(loops->sum, op == GPUC_SUM ? 0 : negation, 0);
    case GPUC_PRODUCT:
    case GPUC_NEGATE:
        return gpuc__formula_of(loops->product, 0, 0);
    case GPUC_QUOTIENT:
        return gpuc__formula_of(loops->quotient, 0, 0);
    case GPUC_MIN:
    case GPUC_MAX:
        return gpuc__formula_of(loops->min, op == GPUC_MIN ? order : order ^ negation, 0);
    case GPUC_ABSOLUTE:
        return gpuc__formula_of(loops->min, negation, family == GPUC_UNSIGNED ? 0 : negation);
    case GPUC_AND:
    case GPUC_OR:
    case GPUC_XOR:
        return gpuc__formula_of(&gpuc__bitwise, op == GPUC_XOR ? 0 : UINT64_MAX,
                                op == GPUC_AND ? 0 : UINT64_MAX);
    case GPUC_SQUARE_ROOT:
        return gpuc__formula_of(wide ? &gpuc__root_f64 : &gpuc__root_f32, 0, 0);
    default:
        return gpuc__comparison(op, loops->compare, order);
    }
}

typedef struct gpuc__computation {
    gpuc__formula formula;
    gpuc_type type;       /* that it is computed as */
    size_t words;         /* of the loop's, in an element */
    const char *constant; /* a strip of the right-hand side, if that is one value */
} gpuc__computation;

static void gpuc__generate_computed(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc__computation *job = (const gpuc__computation *)run->job;
    const gpuc_operand *second = &run->task->operands[GPUC_SECOND];
    const bool turned = run->task->op == GPUC_GREATER || run->task->op == GPUC_GREATER_EQUAL;
    const char *left = gpuc__fetch(run, run->source, first, count, job->type, workspace->strips[1]);
    const char *right = job->constant ? job->constant : left;
    if (second->type)
        right = gpuc__fetch(run, second, first, count, job->type, workspace->strips[2]);
    gpuc__apply(run, &job->formula, out, turned ? right : left, turned ? left : right,
                count * job->words);
}

static void gpuc__cpu_compute(gpuc__run *run)
{
    const gpuc_task *task = run->task;
    const gpuc_type type = gpuc__computed_as(run->source->type);
    const size_t size = GPUC_TYPE_SIZE(type), most = GPUC__STRIP_BYTES / size;
    gpuc__computation job = {gpuc__formula_for(task->op, type), type, 1, NULL};
    job.words = size / job.formula.lanewise->in_size;
    if (task->uses & GPUC_USES_VALUE || task->op == GPUC_NEGATE) {
        const int32_t minus_one = -1;
        const uint64_t value = task->op == GPUC_NEGATE
                                   ? gpuc__converted(run, type, (uint32_t)minus_one, GPUC_I32)
                                   : gpuc__converted(run, type, task->value[0], run->source->type);
        const size_t count = gpuc__min(most, run->count);
        run->loops->repeat(run->workspace->input, (const char *)&value, size, count, count, count);
        job.constant = run->workspace->input;
    }
    run->job = &job;
    const bool compares = task->op >= GPUC_EQUAL && task->op <= GPUC_GREATER_EQUAL;
    const gpuc_type flag = size == 4 ? GPUC_U8 : GPUC_U32;
    gpuc__generate_all(run, compares ? flag : type, most, gpuc__generate_computed);
}

static bool gpuc__in_place(const gpuc_task *task)
{
    return task->count && gpuc__element(&task->operands[GPUC_DESTINATION], 0) ==
                              gpuc__element(&task->operands[GPUC_SOURCE], 0);
}

/* In place, the element before each tile is saved before any tile starts. */
static uint64_t gpuc__difference_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    const size_t size = gpuc__widest(task);
    (void)cpu;
    return gpuc__in_place(task) ? (task->count - 1) / (GPUC__TILE_BYTES / size) * size : 0;
}

/* Unless the source can be read where it is, a strip is copied behind the element before it, which
 * the last strip has left there. */
static void gpuc__generate_differences(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                       uint64_t first, size_t count)
{
    const gpuc_operand *source = run->source;
    const gpuc_type type = run->generated;
    const size_t size = GPUC_TYPE_SIZE(type), stored = GPUC_TYPE_SIZE(source->type);
    const gpuc__formula *formula = (const gpuc__formula *)run->job;
    const char *in = gpuc__element(source, first);
    const bool in_place = gpuc__in_place(run->task);
    if (first && !in_place && source->stride == 1 && size == stored) {
        gpuc__apply(run, formula, out, in, in - size, count);
        return;
    }
    char *strip = workspace->strips[1] + 64;
    if (!first)
        memset(strip - size, 0, size);
    else if (!(first & (run->tile - 1)))
        gpuc__convert(run, strip - size, type,
                      in_place ? (const char *)run->scratch + (first / run->tile - 1) * stored
                               : gpuc__element(source, first - 1),
                      stored, source->type, 1, false);
    gpuc__convert(run, strip, type, in, gpuc__byte_step(source), source->type, count, false);
    gpuc__apply(run, formula, out, strip, strip - size, count);
    memcpy(strip - size, strip + (count - 1) * size, size);
}

static void gpuc__cpu_adjacent_difference(gpuc__run *run)
{
    const gpuc_operand *source = run->source;
    const gpuc_type type = gpuc__computed_as(source->type);
    const size_t stored = GPUC_TYPE_SIZE(source->type);
    const gpuc__formula formula = gpuc__formula_for(GPUC_DIFFERENCE, type);
    if (run->count > run->tile && gpuc__in_place(run->task))
        gpuc__move((char *)run->scratch, stored, gpuc__element(source, run->tile - 1),
                   run->tile * gpuc__byte_step(source), stored, (run->count - 1) / run->tile);
    run->job = &formula;
    gpuc__generate_all(run, type, GPUC__STRIP_BYTES / GPUC_TYPE_SIZE(type),
                       gpuc__generate_differences);
}

GPUC__DEFINE_KERNEL(gpuc__compute_kernel, gpuc__cpu_compute, NULL)
GPUC__DEFINE_KERNEL(gpuc__adjacent_difference_kernel, gpuc__cpu_adjacent_difference,
                    gpuc__difference_scratch)

/* ---- Conversion between numbers ----
 *
 * A conversion is a short route of loops, by way of the 32 and 64-bit types. Only its last step
 * rounds to the nearest. One before it that must drop bits rounds to odd, which keeps the last step
 * from seeing a tie that was not there. */

/* Given a ?:, gcc moves float operations under a branch, and then does not vectorise. */
GPUC__INLINE uint32_t gpuc__blend(bool condition, uint32_t yes, uint32_t no)
{
    return no ^ ((yes ^ no) & (condition ? UINT32_MAX : 0));
}

GPUC__INLINE uint32_t gpuc__f16_widened(uint32_t half)
{
    const int32_t shifted = (int32_t)(half & 0x7fff) << 13;
    const uint32_t normal = (uint32_t)shifted + (112 << 23);
    const uint32_t tiny = gpuc__f32_to_bits(gpuc__f32_from_bits(normal + (1 << 23)) - 1.0F / 16384);
    const uint32_t finite = gpuc__blend(shifted < 1 << 23, tiny, normal);
    const uint32_t bits = (gpuc__blend(shifted == 31 << 23, 0x7f800000, finite)) | half >> 15 << 31;
    return gpuc__blend(shifted > 31 << 23, GPUC_NAN_F32, bits);
}

/* Adding 0.5 leaves the last place of a denormal f16 in that of the f32. */
GPUC__INLINE uint32_t gpuc__f16_rounded(uint32_t bits)
{
    const uint32_t size = bits & 0x7fffffff;
    const uint32_t tiny = gpuc__f32_to_bits(gpuc__f32_from_bits(size) + 0.5F) - 0x3f000000;
    const uint32_t normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    const uint32_t half =
        gpuc__blend((int32_t)size < 113 << 23, tiny, normal < 0x7c00 ? normal : 0x7c00);
    return gpuc__blend((int32_t)size > 0x7f800000, GPUC_NAN_F16, half | bits >> 31 << 15);
}

GPUC__INLINE uint32_t gpuc__f32_rounded_to_odd(double value)
{
    const float nearest = (float)value;
    const uint32_t away = __builtin_fabs((double)nearest) > __builtin_fabs(value);
    return (gpuc__f32_to_bits(nearest) - away) | ((double)nearest != value);
}

/* The halves become the low bits of 2^84 and of 2^52. `offset` takes those away again. */
GPUC__INLINE double gpuc__f64_from_halves(uint64_t bits, double offset)
{
    return (gpuc__f64_from_bits(bits >> 32 | UINT64_C(0x453) << 52) - offset) +
           gpuc__f64_from_bits((bits & UINT32_MAX) | UINT64_C(0x433) << 52);
}

#define GPUC__TWO_TO_31 2147483648.0
#define GPUC__TWO_TO_63 9223372036854775808.0

/* Cuts towards 0 and saturates, with masks, since branches on random data would mispredict. */
GPUC__INLINE uint64_t gpuc__cut_to_i64(double value)
{
    const uint64_t fits = -(uint64_t)(__builtin_fabs(value) < GPUC__TWO_TO_63);
    const uint64_t bits = gpuc__f64_to_bits(value), number = -(uint64_t)!__builtin_isnan(value);
    return (uint64_t)(int64_t)gpuc__f64_from_bits(bits & fits) |
           (((uint64_t)INT64_MAX + (bits >> 63)) & ~fits & number);
}

GPUC__INLINE uint64_t gpuc__cut_to_u64(double value)
{
    /* From 2^63 a float is even, so it may be halved, by its exponent, and doubled again. */
    const uint64_t high = value >= GPUC__TWO_TO_63, over = value >= 2 * GPUC__TWO_TO_63;
    const uint64_t fits = -((uint64_t)(value > 0) & ~over);
    const double lowered = gpuc__f64_from_bits((gpuc__f64_to_bits(value) - (high << 52)) & fits);
    return (uint64_t)(int64_t)lowered << high | -over;
}

/* Where one loop takes both signs, `p` is the bit that makes the other look like it. */
// clang-format off
GPUC__LANEWISE(gpuc__widen_8, uint32_t, uint8_t, (a ^ p) - p);
GPUC__LANEWISE(gpuc__widen_16, uint32_t, uint16_t, (a ^ p) - p);
GPUC__LANEWISE(gpuc__widen_32, uint64_t, uint32_t, (uint64_t)(a ^ p) - p);
GPUC__LANEWISE(gpuc__narrow_to_8, uint8_t, uint32_t, a);
GPUC__LANEWISE(gpuc__narrow_to_16, uint16_t, uint32_t, a);
GPUC__LANEWISE(gpuc__narrow_to_32, uint32_t, uint64_t, a);
/* From `p` to `q`. What is below becomes `r` or `s`: an unsigned number there is really too high. */
GPUC__LANEWISE(gpuc__clamp_32, int32_t, int32_t, a > q ? q : a < p ? (int32_t)r : a);
GPUC__LANEWISE(gpuc__clamp_64, int64_t, int64_t, a > q ? q : a < p ? (int64_t)s : a);
GPUC__LANEWISE(gpuc__shorten_64, uint64_t, uint64_t, gpuc__shortened(a, p));
GPUC__LANEWISE(gpuc__i32_to_f32, float, int32_t, a);
GPUC__LANEWISE(gpuc__32_to_f64, double, uint32_t, (double)(int32_t)(a ^ p) + (double)p);
GPUC__LANEWISE(gpuc__64_to_f64, double, uint64_t, gpuc__f64_from_halves(a ^ p, gpuc__f64_from_bits(q)));
GPUC__LANEWISE(gpuc__f32_to_i32, int32_t, float,
               a >= (float)GPUC__TWO_TO_31 ? INT32_MAX : (int32_t)(__builtin_isnan(a) ? 0 : a > p ? a : p));
GPUC__LANEWISE(gpuc__f64_to_i32, int32_t, double, __builtin_isnan(a) ? 0 : a > q ? q : a > p ? a : p);
GPUC__SCALARWISE(gpuc__f64_to_i64, uint64_t, double, gpuc__cut_to_i64(a));
GPUC__SCALARWISE(gpuc__f64_to_u64, uint64_t, double, gpuc__cut_to_u64(a));
GPUC__LANEWISE(gpuc__f32_to_f64, double, float, gpuc__canonical_f32(a));
GPUC__LANEWISE(gpuc__f64_to_f32, float, double, gpuc__canonical_f32((float)a));
GPUC__SCALARWISE(gpuc__f64_to_odd_f32, uint32_t, double, gpuc__f32_rounded_to_odd(a));
GPUC__LANEWISE(gpuc__f16_to_f32, uint32_t, uint32_t, gpuc__f16_widened(a));
GPUC__LANEWISE(gpuc__f32_to_f16, uint32_t, uint32_t, gpuc__f16_rounded(a));
GPUC__LANEWISE(gpuc__bf16_to_f32, float, uint16_t, gpuc__canonical_f32(gpuc__f32_from_bits((uint32_t)a << 16)));
GPUC__LANEWISE(gpuc__f32_to_bf16, uint16_t, uint32_t,
               ((int32_t)(a & 0x7fffffff) > 0x7f800000 ? GPUC_NAN_F32 : a + 0x7fff + (a >> 16 & 1)) >> 16);
// clang-format on

/* The longest route is that of an f16 into a u32. */
typedef struct gpuc__route {
    gpuc__formula steps[6];
    int length;
} gpuc__route;

GPUC__ONCE static void gpuc__route_by(gpuc__route *route, const gpuc__lanewise *loop, uint64_t p,
                                      uint64_t q)
{
    route->steps[route->length++] = gpuc__formula_of(loop, p, q);
}

static uint64_t gpuc__sign_if_signed(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED ? gpuc__sign_bit(type) : 0;
}

/* From 32 or 64 bits. */
static void gpuc__route_integers(gpuc__route *route, gpuc_type to, gpuc_type from, bool saturate)
{
    const uint64_t size = GPUC_TYPE_SIZE(to), have = GPUC_TYPE_SIZE(from);
    const uint64_t from_sign = gpuc__sign_if_signed(from), to_sign = gpuc__sign_if_signed(to);
    const uint64_t most = gpuc__min(gpuc__all_bits(to) - to_sign, gpuc__all_bits(from) / 2);
    if (saturate && to != from && (size <= have || (from_sign && !to_sign))) {
        const uint64_t least = from_sign ? -to_sign : 0, below = from_sign ? least : most;
        const gpuc__formula clamp = {have == 4 ? &gpuc__clamp_32 : &gpuc__clamp_64,
                                     {least, most, below, below}};
        route->steps[route->length++] = clamp;
    }
    if (size > have)
        gpuc__route_by(route, &gpuc__widen_32, from_sign, 0);
    if (size < 8 && have == 8)
        gpuc__route_by(route, &gpuc__narrow_to_32, 0, 0);
    if (size < 4)
        gpuc__route_by(route, size == 1 ? &gpuc__narrow_to_8 : &gpuc__narrow_to_16, 0, 0);
}

/* From an f32 or an f64 into the integer that it returns, which holds all of `to`. */
static gpuc_type gpuc__route_cut(gpuc__route *route, gpuc_type to, gpuc_type from)
{
    if (GPUC_TYPE_SIZE(to) < 4 || to == GPUC_I32) {
        if (from == GPUC_F32)
            gpuc__route_by(route, &gpuc__f32_to_i32, gpuc__f32_to_bits((float)INT32_MIN), 0);
        else
            gpuc__route_by(route, &gpuc__f64_to_i32, gpuc__f64_to_bits(INT32_MIN),
                           gpuc__f64_to_bits(INT32_MAX));
        return GPUC_I32;
    }
    if (from == GPUC_F32)
        gpuc__route_by(route, &gpuc__f32_to_f64, 0, 0);
    gpuc__route_by(route, to == GPUC_U64 ? &gpuc__f64_to_u64 : &gpuc__f64_to_i64, 0, 0);
    return to == GPUC_U64 ? GPUC_U64 : GPUC_I64;
}

/* From 32 or 64 bits into an f64, which is rounded to the nearest only if it is the `last` step. */
static void gpuc__route_to_f64(gpuc__route *route, gpuc_type from, bool last)
{
    const uint64_t sign = gpuc__sign_if_signed(from);
    if (GPUC_TYPE_SIZE(from) == 4) {
        gpuc__route_by(route, &gpuc__32_to_f64, sign ^ gpuc__sign_bit(from), 0);
        return;
    }
    if (!last)
        gpuc__route_by(route, &gpuc__shorten_64, sign, 0);
    gpuc__route_by(route, &gpuc__64_to_f64, sign,
                   UINT64_C(0x453) << 52 | sign >> 32 | UINT64_C(1) << 20);
}

static void gpuc__route_floats(gpuc__route *route, gpuc_type to, gpuc_type from)
{
    if (from == GPUC_F32 && to == GPUC_F64)
        gpuc__route_by(route, &gpuc__f32_to_f64, 0, 0);
    if (from == GPUC_F64 && to != GPUC_F64)
        gpuc__route_by(route, to == GPUC_F32 ? &gpuc__f64_to_f32 : &gpuc__f64_to_odd_f32, 0, 0);
    if (to == GPUC_BF16)
        gpuc__route_by(route, &gpuc__f32_to_bf16, 0, 0);
    if (to == GPUC_F16) {
        gpuc__route_by(route, &gpuc__f32_to_f16, 0, 0);
        gpuc__route_by(route, &gpuc__narrow_to_16, 0, 0);
    }
}

GPUC__ONCE static void gpuc__find_route(gpuc__route *route, gpuc_type to, gpuc_type from,
                                        bool saturate)
{
    const bool small = GPUC_TYPE_SIZE(from) < 4;
    route->length = 0;
    if (to == from || (!saturate && gpuc__same_bits(to, from)))
        return;
    if (from == GPUC_BF16)
        gpuc__route_by(route, &gpuc__bf16_to_f32, 0, 0);
    else if (small)
        gpuc__route_by(route, GPUC_TYPE_SIZE(from) == 1 ? &gpuc__widen_8 : &gpuc__widen_16,
                       gpuc__sign_if_signed(from), 0);
    if (from == GPUC_F16)
        gpuc__route_by(route, &gpuc__f16_to_f32, 0, 0);
    if (small)
        from = gpuc__is_float(from) ? GPUC_F32 : GPUC_I32;

    if (gpuc__is_integer(to)) {
        const bool cut = gpuc__is_float(from);
        gpuc__route_integers(route, to, cut ? gpuc__route_cut(route, to, from) : from,
                             saturate || cut);
    } else if (gpuc__is_float(from)) {
        gpuc__route_floats(route, to, from);
    } else if (from == GPUC_I32 && to != GPUC_F64 && (small || to != GPUC_BF16)) {
        /* An i32 that an f32 cannot hold is infinite as an f16. */
        gpuc__route_by(route, &gpuc__i32_to_f32, 0, 0);
        gpuc__route_floats(route, to, GPUC_F32);
    } else {
        gpuc__route_to_f64(route, from, to == GPUC_F64);
        gpuc__route_floats(route, to, GPUC_F64);
    }
}

/* A route has no steps when the bits stay as they are. */
static void gpuc__follow_route(const gpuc__run *run, const gpuc__route *route, char *out,
                               const char *in, size_t in_step, size_t size, size_t count)
{
    enum { PIECE = 256 };
    __attribute__((aligned(64))) char between[2][PIECE * 8];
    if (!route->length) {
        if (out != in)
            gpuc__move(out, size, in, in_step, size, count);
        return;
    }
    const int last = route->length - 1;
    const size_t most = !last && in_step == size ? count : (size_t)PIECE;
    for (size_t at = 0; at < count; at += most) {
        const size_t piece = gpuc__min(most, count - at);
        const char *have = in + at * in_step;
        if (in_step != size) {
            gpuc__move(between[1], size, have, in_step, size, piece);
            have = between[1];
        }
        for (int step = 0; step <= last; step++) {
            const gpuc__formula *formula = &route->steps[step];
            char *next = step < last ? between[step % 2] : out + at * formula->lanewise->out_size;
            gpuc__apply(run, formula, next, have, have, piece);
            have = next;
        }
    }
}

GPUC__SHARED void gpuc__convert(const gpuc__run *run, char *out, gpuc_type to, const char *in,
                                size_t in_step, gpuc_type from, size_t count, bool saturate)
{
    gpuc__route route;
    gpuc__find_route(&route, to, from, saturate);
    gpuc__follow_route(run, &route, out, in, in_step, GPUC_TYPE_SIZE(from), count);
}

static void gpuc__generate_converted(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                     uint64_t first, size_t count)
{
    const gpuc_operand *source = run->source;
    (void)workspace;
    gpuc__follow_route(run, (const gpuc__route *)run->job, out, gpuc__element(source, first),
                       gpuc__byte_step(source), GPUC_TYPE_SIZE(source->type), count);
}

static void gpuc__cpu_convert(gpuc__run *run)
{
    gpuc__route route;
    gpuc__find_route(&route, run->destination->type, run->source->type,
                     run->task->uses & GPUC_USES_SATURATE);
    run->job = &route;
    gpuc__generate_all(run, run->destination->type, run->tile, gpuc__generate_converted);
}

GPUC__DEFINE_KERNEL(gpuc__convert_kernel, gpuc__cpu_convert, NULL)

/* ---- Fill, memset and copy ---- */

GPUC__SHARED void gpuc__replicate(char *out, size_t have, size_t bytes)
{
    for (size_t piece = have; have < bytes; have += piece) {
        piece = have <= GPUC__STRIP_BYTES ? have : piece;
        memcpy(out + have, out, gpuc__min(piece, bytes - have));
    }
}

GPUC__SHARED void gpuc__repeat(const gpuc__run *run, char *out, const char *values, size_t size,
                               size_t lead, size_t batch, size_t count)
{
    if (size <= 8 && !(size & (size - 1))) {
        run->loops->repeat(out, values, size, lead, batch, count);
        return;
    }
    for (size_t at = 0, length = lead; at < count; at += length, length = batch, values += size) {
        length = gpuc__min(length, count - at);
        const size_t few = gpuc__min(length, 16);
        gpuc__move(out + at * size, size, values, 0, size, few);
        gpuc__replicate(out + at * size, few * size, length * size);
    }
}

static void gpuc__generate_value(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                 uint64_t first, size_t count)
{
    (void)workspace;
    (void)first;
    gpuc__repeat(run, out, (const char *)run->task->value, GPUC_TYPE_SIZE(run->destination->type),
                 count, count, count);
}

static void gpuc__set_range(const gpuc__run *run, gpuc__workspace *workspace,
                            const gpuc_operand *destination, const gpuc_operand *source,
                            uint64_t first, size_t count)
{
    const size_t size = GPUC_TYPE_SIZE(destination->type);
    if (!source->type)
        gpuc__generate(run, workspace, destination, destination->type, first, count,
                       gpuc__generate_value);
    else if (source->stride == 1)
        gpuc__emit(run, destination, first, gpuc__element(source, first), count, NULL);
    else
        gpuc__move(gpuc__element(destination, first), destination->stride * size,
                   gpuc__element(source, first), source->stride * size, size, count);
}

static gpuc_operand gpuc__row(const gpuc_operand *operand, uint64_t row)
{
    gpuc_operand dense = *operand;
    dense.start.offset += row * operand->stride * GPUC_TYPE_SIZE(operand->type);
    dense.stride = 1;
    return dense;
}

/* From the source if there is one, else from the value. */
static void gpuc__set_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                           size_t count)
{
    const uint64_t width = run->task->width;
    if (!width) {
        gpuc__set_range(run, workspace, run->destination, run->source, first, count);
        return;
    }
    for (uint64_t row = first / width, column = first % width; count; row++, column = 0) {
        const gpuc_operand destination = gpuc__row(run->destination, row),
                           source = gpuc__row(run->source, row);
        const size_t piece = gpuc__min(width - column, count);
        gpuc__set_range(run, workspace, &destination, &source, column, piece);
        count -= piece;
    }
}

static void gpuc__cpu_fill(gpuc__run *run)
{
    gpuc__for_tiles(run, gpuc__set_tile);
}

static void gpuc__cpu_copy(gpuc__run *run)
{
    if (run->count && gpuc__element(run->destination, 0) != gpuc__element(run->source, 0))
        gpuc__for_tiles(run, gpuc__set_tile);
}

GPUC__SHARED void gpuc__copy_operand(const gpuc__run *run, const gpuc_operand *destination,
                                     const gpuc_operand *source, uint64_t count)
{
    gpuc__run copy = *run;
    copy.destination = destination;
    copy.source = source;
    copy.count = count;
    copy.tile = GPUC__TILE_BYTES / GPUC_TYPE_SIZE(source->type);
    copy.streaming = false;
    gpuc__cpu_copy(&copy);
}

GPUC__DEFINE_KERNEL(gpuc__fill_kernel, gpuc__cpu_fill, NULL)
GPUC__DEFINE_KERNEL(gpuc__copy_kernel, gpuc__cpu_copy, NULL)

/* ---- Histogram ----
 *
 * A strip of numbers becomes a strip of their bins, in which those that fall in none have the bin
 * after the last. Each thread counts these in a tally of its own, and the tallies are added up. */

/* ---- What gather, scatter, histogram and bounds share ---- */

/* ---- Sorting words in the cache ----
 *
 * A key's rank is a signed word of 4 or 8 bytes that ascends in the order wanted, so that only two
 * types are ever sorted. A key of 1 or 2 bytes is first moved to the top of a word.
 *
 * Words are dealt by their leading bits into buckets of a few each. Neighbouring buckets are joined
 * into windows of up to 16 words, and a sorting network sorts a window in each lane of a vector.
 * A bucket that outgrows a window is dealt again. */

enum {
    GPUC__WINDOW = 16,
    GPUC__WORDS_SLACK = 128, /* the bytes that a loop may touch past the words of a workspace */
    GPUC__MOST_SHORT_WORDS = 24 << 10,
    GPUC__MOST_LONG_WORDS = 16 << 10,
    GPUC__MOST_WORD_BUCKETS = 8 << 10,
    GPUC__MOST_BATCHED = 1 << 10,
    GPUC__MOST_PILES = GPUC__MOST_SHORT_WORDS / (GPUC__WINDOW + 1) + 1,
    /* Any two neighbours hold more than a window. The rest pads a vector. */
    GPUC__MOST_WINDOWS = 2 * GPUC__MOST_PILES + 16
};

/* How keys become ranks. Both are as they would be at the top of 64 bits. */
typedef struct gpuc__ranking {
    uint64_t flip;     /* the bits to invert; of a float, the sign or none */
    uint64_t infinity; /* 0 for integers */
} gpuc__ranking;

typedef struct gpuc__bounds {
    int64_t lowest, highest;
} gpuc__bounds;

typedef enum gpuc__scale_kind {
    GPUC__LINEAR,      /* a rank's distance from the lowest, less its low `shift` bits */
    GPUC__LOGARITHMIC, /* that distance's length, and the `shift` bits after its leading one */
    GPUC__BY_VALUE     /* the float that has the rank, over 2^shift and cut to an integer */
} gpuc__scale_kind;

/* How ranks, once clamped to the bounds, map to buckets. The two bounds never share one. */
typedef struct gpuc__scale {
    gpuc__scale_kind kind;
    int shift;
    gpuc__bounds bounds;
    uint32_t buckets;
    uint32_t origin; /* by value, the integer of the lowest bucket */
} gpuc__scale;

/* Words that are yet to be sorted. */
typedef struct gpuc__pile {
    uint16_t first, count;
} gpuc__pile;

/* What sorting makes of a thread's workspace. */
typedef struct gpuc__desk {
    char words[8 * GPUC__MOST_LONG_WORDS + GPUC__WORDS_SLACK];
    char spare[8 * GPUC__MOST_LONG_WORDS + GPUC__WORDS_SLACK];
    uint16_t counts[GPUC__MOST_WORD_BUCKETS];
    uint16_t windows[GPUC__MOST_WINDOWS];       /* where each starts, and the last ends */
    uint16_t segments[GPUC__MOST_BATCHED + 16]; /* likewise */
    gpuc__pile piles[GPUC__MOST_PILES];
    size_t pile_count;
    int settled; /* in words that are otherwise equal, so many low bits ascend already */
    bool floats; /* the words are their ranks */
} gpuc__desk;

/* The loops for one size of word. A count is never 0. */
typedef struct gpuc__word_loops {
    size_t size;
    /* `ranks` has slack, and may be `keys`. Returns false if there is a -0 or a NaN, whose bits
     * `unrank` cannot bring back. */
    bool (*rank)(char *ranks, const char *keys, size_t count, gpuc__ranking ranking);
    void (*unrank)(char *words, size_t count, gpuc__ranking ranking);
    bool (*ascend)(const char *words, size_t count);
    gpuc__bounds (*bounds)(const char *words, size_t count);
    /* Inverts the bits `flip`, as a ranking has them, first. Works in whole vectors. */
    void (*classify)(uint32_t *buckets, const char *words, size_t count, uint64_t flip,
                     const gpuc__scale *scale);
    /* Deals words into the desk's spare, stably, and returns how many windows that makes. */
    size_t (*deal)(gpuc__desk *desk, const char *words, size_t count, const gpuc__scale *scale);
    /* Sorts each window that is no longer than GPUC__WINDOW. Spoils the others, and the slack. */
    void (*sort_windows)(char *out, const char *in, uint16_t *windows, size_t count);
    /* Merges the words from 0 and those from `second`, `count` in all, into words or into their
     * 64-bit places. After each sequence comes the highest word, which the second has nowhere else.
     */
    void (*merge)(char *out, const char *words, size_t second, size_t count, bool placing);
} gpuc__word_loops;

GPUC__SHARED const gpuc__word_loops *gpuc__word_loops_for(int width, size_t size);

/* A scale of up to 2^bits buckets. It has none if its kind does not suit the bounds. */
GPUC__SHARED gpuc__scale gpuc__make_scale(const gpuc__word_loops *loops, gpuc__scale_kind kind,
                                          gpuc__bounds bounds, int bits);

/* Sorts each of the desk's first `segments` segments of its words. */
GPUC__SHARED void gpuc__sort_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                   size_t segments);
/* The same for the desk's piles. */
GPUC__SHARED void gpuc__sort_piles(const gpuc__word_loops *loops, gpuc__desk *desk);
/* The same for its first `count` words, of which nothing is known. */
GPUC__SHARED void gpuc__sort_first_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                         size_t count);

static inline void gpuc__add_pile(gpuc__desk *desk, size_t first, size_t count)
{
    const gpuc__pile pile = {(uint16_t)first, (uint16_t)count};
    desk->piles[desk->pile_count++] = pile;
}

static inline int64_t gpuc__word_at(const char *words, size_t size, size_t index)
{
    return size == 4 ? ((const int32_t *)(const void *)words)[index]
                     : ((const int64_t *)(const void *)words)[index];
}

static inline void gpuc__set_word(char *words, size_t size, size_t index, int64_t word)
{
    if (size == 4)
        ((int32_t *)(void *)words)[index] = (int32_t)word;
    else
        ((int64_t *)(void *)words)[index] = word;
}

static inline int64_t gpuc__highest_word(size_t size)
{
    return size == 4 ? INT32_MAX : INT64_MAX;
}

static inline uint64_t gpuc__spread(gpuc__bounds bounds)
{
    return (uint64_t)bounds.highest - (uint64_t)bounds.lowest;
}

static inline int gpuc__bit_length(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* The least shift that leaves no more than `bits` bits of a number. */
static inline int gpuc__shift_to_fit(uint64_t number, int bits)
{
    const int length = gpuc__bit_length(number);
    return length > bits ? length - bits : 0;
}

static inline gpuc__bounds gpuc__cover(gpuc__bounds bounds, int64_t lowest, int64_t highest)
{
    bounds.lowest = lowest < bounds.lowest ? lowest : bounds.lowest;
    bounds.highest = highest > bounds.highest ? highest : bounds.highest;
    return bounds;
}

/* For a choice that no processor could predict: with both at hand, the compiler does not branch. */
static inline size_t gpuc__pick(bool condition, size_t yes, size_t no)
{
    __asm__("" : "+r"(yes), "+r"(no));
    return condition ? yes : no;
}

#define GPUC__FOURFOLD _Pragma("GCC unroll 4")

/* ---- What the loops of every width share ----
 *
 * A width defines GPUC__V, which gives each function its suffix; GPUC__TARGET, the attribute that
 * enables its instructions; and GPUC__VECTOR_BYTES. Element sizes and methods are plain arguments
 * that are constant once a loop is inlined into its entry in the table. */

/* Without optimisation nothing is folded, and a sanitizer checks every copy, so forced inlining and
 * unrolling would only multiply the code. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define GPUC__FOLDED static inline __attribute__((always_inline))
#define GPUC__UNROLL_PRAGMA(text) _Pragma(#text)
#else
#define GPUC__FOLDED static inline
#define GPUC__UNROLL_PRAGMA(text)
#endif

#ifdef __clang__
#define GPUC__UNROLLED GPUC__UNROLL_PRAGMA(clang loop unroll(full))
#define GPUC__UNROLLED_BY(times) GPUC__UNROLL_PRAGMA(clang loop unroll_count(times))
#else
#define GPUC__UNROLLED GPUC__UNROLL_PRAGMA(GCC unroll 16)
#define GPUC__UNROLLED_BY(times) GPUC__UNROLL_PRAGMA(GCC unroll times)
#endif

#define GPUC__STEP GPUC__TARGET GPUC__FOLDED
#define GPUC__ENTRY GPUC__TARGET static

/* A vector is this type whatever it holds, and is cast to one of the others to compute. */
#define GPUC__VECTOR GPUC__V(vector)
#define GPUC__LANES(type) type __attribute__((vector_size(GPUC__VECTOR_BYTES)))

#ifdef __clang__
#define GPUC__SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define GPUC__SHUFFLE(a, b, ...) __builtin_shuffle(a, b, __extension__(GPUC__VECTOR){__VA_ARGS__})
#endif

/* Packs the `count` elements at `in` whose bits are set, with no branch. */
GPUC__FOLDED char *gpuc__keep_each(char *out, const void *in, uint64_t bits, size_t size,
                                   size_t count)
{
    GPUC__UNROLLED_BY(4)
    for (size_t i = 0; i < count; i++, bits >>= 1) {
        memcpy(out, (const char *)in + i * size, size);
        out += (bits & 1) * size;
    }
    return out;
}

/* A plain loop, for the compiler to vectorise: element i of `out` becomes `value`. */
#define GPUC__STORE_EACH(type, count, value)              \
    GPUC__INDEPENDENT                                     \
    for (int32_t i = 0; i < (count); i++) {               \
        type element = (value);                           \
        gpuc__canonicalize(&element, GPUC_TYPE_OF(type)); \
        ((type *)(void *)out)[i] = element;               \
    }

/* The entries of the table: each only calls its loop with its constants. */
// clang-format off
#define GPUC__DEFINE_APPLY(name, method, size)                                                     \
    GPUC__ENTRY void GPUC__V(name##_apply)(char *out, const char *left, const char *right,         \
                                           size_t bytes, const uint64_t *alone, gpuc__rule rule)   \
    { GPUC__V(apply_each)(out, left, right, bytes, alone, rule, method, size); }

#define GPUC__DEFINE_ORDERED(name, method, size)                                                   \
    GPUC__DEFINE_APPLY(name, method, size)                                                         \
    GPUC__ENTRY void GPUC__V(name##_totals)(char *out, const char *in, size_t blocks)              \
    { GPUC__V(totals)(out, NULL, in, NULL, blocks, false, method, size); }
#define GPUC__ORDERED(name) {GPUC__V(name##_apply), GPUC__V(name##_totals), NULL, NULL}

#define GPUC__DEFINE_UNORDERED(name, method, size)                                                 \
    GPUC__DEFINE_APPLY(name, method, size)                                                         \
    GPUC__ENTRY uint64_t GPUC__V(name##_fold)(const char *in, size_t bytes, gpuc__rule rule)       \
    { return GPUC__V(fold)(in, bytes, rule, method, size); }                                       \
    GPUC__ENTRY uint64_t GPUC__V(name##_running)(char *out, const char *in, size_t bytes,          \
        uint64_t carry, bool exclusive, const char *ahead, gpuc__rule rule)                        \
    { return GPUC__V(running)(out, in, bytes, carry, exclusive, ahead, rule, method, size); }
#define GPUC__UNORDERED(name)                                                                      \
    {GPUC__V(name##_apply), NULL, GPUC__V(name##_fold), GPUC__V(name##_running)}

#define GPUC__DEFINE_SCAN(name, exclusive, size)                                                   \
    GPUC__ENTRY void GPUC__V(name)(char *out, const char *in, const char *prefixes, size_t blocks, \
                                   const char *ahead)                                              \
    { GPUC__V(scan)(out, in, NULL, prefixes, blocks, ahead, exclusive, false, size); }
#define GPUC__DEFINE_SIZED(size)                                                                   \
    GPUC__DEFINE_SCAN(inclusive##size, false, size)                                                \
    GPUC__DEFINE_SCAN(exclusive##size, true, size)                                                 \
    GPUC__ENTRY void GPUC__V(headed_totals##size)(char *out, uint64_t *out_heads, const char *in,  \
                                                  const uint64_t *heads, size_t blocks)            \
    { GPUC__V(totals)(out, out_heads, in, heads, blocks, true, GPUC__ADD_FLOAT, size); }           \
    GPUC__ENTRY void GPUC__V(headed_scan##size)(char *out, const char *in, const uint64_t *heads,  \
                                                const char *prefixes, size_t blocks)               \
    { GPUC__V(scan)(out, in, heads, prefixes, blocks, in, true, true, size); }                     \
    GPUC__ENTRY void GPUC__V(chunks##size)(char *out, const char *in, const uint16_t *bounds,      \
                                           size_t count)                                           \
    { GPUC__V(chunks)(out, in, bounds, count, size); }                                             \
    GPUC__ENTRY void GPUC__V(unzip##size)(char *even, char *odd, const char *in, size_t bytes,     \
                                          const char *ahead)                                       \
    { GPUC__V(unzip)(even, odd, in, bytes, ahead, size); }                                         \
    GPUC__ENTRY void GPUC__V(zip##size)(char *out, const char *even, const char *odd, size_t bytes) \
    { GPUC__V(zip)(out, even, odd, bytes, size); }                                                 \
    GPUC__ENTRY void GPUC__V(restarting##size)(char *out, const char *in, size_t bytes,            \
                                               uint64_t carry, const uint64_t *heads)              \
    { GPUC__V(restarting)(out, in, bytes, carry, heads, size); }
#define GPUC__SIZED_LOOPS(size)                                                                    \
    {GPUC__V(unzip##size), GPUC__V(zip##size), GPUC__V(restarting##size),                          \
     {GPUC__V(inclusive##size), GPUC__V(exclusive##size)}, GPUC__V(headed_totals##size),           \
     GPUC__V(headed_scan##size), GPUC__V(chunks##size)}
// clang-format on

enum {
    GPUC__LOOKAHEAD = 48,   /* how many elements ahead a loop prefetches from a table */
    GPUC__INDEXED_COST = 4, /* beside a copy, so its tiles are that much shorter */
    GPUC__SEARCH_BATCH = 256
};

/* Indices keep their 32 or 64 bits, and are read as unsigned. */
GPUC__FOLDED uint64_t gpuc__index_at(const char *indices, size_t index_size, size_t i)
{
    return index_size == 4 ? ((const uint32_t *)(const void *)indices)[i]
                           : ((const uint64_t *)(const void *)indices)[i];
}

/* How far apart the indices are, if all are surely within the `width` from `low`; else UINT64_MAX.
 * Vectors find that out for much less than a check of each would cost. */
static inline uint64_t gpuc__safe_spread(const gpuc__run *run, const char *indices, size_t count,
                                         uint64_t low, uint64_t width)
{
    const size_t index_size = GPUC_TYPE_SIZE(run->task->operands[GPUC_SECOND].type);
    const gpuc__bounds bounds =
        gpuc__word_loops_for(run->cpu->width, index_size)->bounds(indices, count);
    const bool safe = bounds.lowest >= 0 && (uint64_t)bounds.lowest >= low &&
                      (uint64_t)bounds.highest - low < width;
    return safe ? gpuc__spread(bounds) : UINT64_MAX;
}

/* What an index so read must be below, which no negative one is. */
static inline uint64_t gpuc__index_limit(const gpuc__run *run)
{
    const bool narrow = run->task->operands[GPUC_SECOND].type == GPUC_I32;
    return gpuc__min(run->table_count, narrow ? UINT64_C(1) << 31 : UINT64_MAX);
}

/* `index` may be out of range, since a prefetch touches nothing. */
GPUC__FOLDED const void *gpuc__unchecked(const char *table, uint64_t index, size_t step)
{
    return (const void *)((uintptr_t)table + index * step); // NOLINT(performance-no-int-to-ptr)
}

/* For how many of `count` indices to prefetch: those with GPUC__LOOKAHEAD more after them. */
static inline size_t gpuc__worth_prefetching(size_t count, uint64_t length, size_t step)
{
    return length * step < GPUC__DISTANT_BYTES ? 0 : count - gpuc__min(count, GPUC__LOOKAHEAD);
}

GPUC__FOLDED void gpuc__prefetch_indexed(const char *table, size_t step, const char *indices,
                                         size_t index_size, size_t i)
{
    __builtin_prefetch(
        gpuc__unchecked(table, gpuc__index_at(indices, index_size, i + GPUC__LOOKAHEAD), step));
}

/* Gathers dense elements of 4 or 8 bytes from a dense table, or `scatters` them into it, by indices
 * that are safe and lie `spread` apart. */
GPUC__SHARED void gpuc__move_indexed(char *out, const char *in, size_t size, const char *indices,
                                     size_t index_size, size_t count, uint64_t spread,
                                     bool scatters);

/* For up to GPUC__SEARCH_BATCH elements of the source, how many of the table come before each, in
 * the task's direction; with `upper`, or tie with it. */
GPUC__SHARED void gpuc__search_table(const gpuc__run *run, uint64_t *places, uint64_t first,
                                     size_t count, bool upper);

__extension__ typedef unsigned __int128 gpuc__u128;

/* From the distance above the lower end, which is `span` for what is outside. */
GPUC__INLINE uint32_t gpuc__scaled_bin(uint32_t distance, uint32_t factor, uint64_t shift)
{
    return (uint32_t)((uint64_t)distance * factor >> shift);
}

/* `whole` and `fraction` are bins / span, cut to 64 binary places: the guess is right or 1 too low.
 */
GPUC__INLINE uint64_t gpuc__exact_bin(uint64_t distance, uint64_t span, uint64_t bins,
                                      uint64_t whole, uint64_t fraction)
{
    const uint64_t inside = distance < span ? distance : span;
    const uint64_t guess = inside * whole + (uint64_t)((gpuc__u128)inside * fraction >> 64);
    return guess + ((gpuc__u128)(guess + 1) * span <= (gpuc__u128)inside * bins);
}

/* The product may round up to the count of bins, and so to 2^31, which no int32_t holds. */
#define GPUC__DEFINE_FLOAT_BIN(name, type)                                                    \
    GPUC__INLINE uint32_t name(type value, type lower, type upper, uint32_t bins, type scale) \
    {                                                                                         \
        const type scaled = (value - lower) * scale;                                          \
        const bool fits = (scaled >= 0) & (scaled < (type)2147483648.0);                      \
        const int32_t whole = (int32_t)(fits ? scaled : 0), last = (int32_t)(bins - 1);       \
        const int32_t bin = (fits & (whole < last)) ? whole : last;                           \
        return ((value >= lower) & (value < upper)) ? (uint32_t)bin : bins;                   \
    }
GPUC__DEFINE_FLOAT_BIN(gpuc__bin_of_f32, float)
GPUC__DEFINE_FLOAT_BIN(gpuc__bin_of_f64, double)

// clang-format off
GPUC__LANEWISE(gpuc__bins_of_32, uint32_t, uint32_t, gpuc__scaled_bin(a - p < q ? a - p : q, r, s));
GPUC__LANEWISE(gpuc__bins_of_64, uint32_t, uint64_t, (a - p < q ? a - p : q) * r >> s);
GPUC__SCALARWISE(gpuc__exact_bins, uint32_t, uint64_t, gpuc__exact_bin(a - p, q, r, s, t));
GPUC__LANEWISE(gpuc__bins_of_f32, uint32_t, float, gpuc__bin_of_f32(a, p, q, r, gpuc__f32_from_bits((uint32_t)s)));
GPUC__LANEWISE(gpuc__bins_of_f64, uint32_t, double, gpuc__bin_of_f64(a, p, q, r, gpuc__f64_from_bits(s)));
// clang-format on

enum {
    GPUC__BIN_STRIP = GPUC__SEARCH_BATCH,
    /* While they fit the first-level cache, a tally has this many counts for each bin, used in
     * turn, so that one count does not wait for the last when few bins are hit. */
    GPUC__TALLY_WAYS = 8,
    GPUC__FEW_BINS = 1024,
    GPUC__RECENT_BINS = 4096
};

typedef struct gpuc__histogram {
    gpuc__formula formula; /* with no loop for edges */
    gpuc_type type;        /* that the loop takes */
    uint64_t bins, first;  /* `first` is where the source's present part starts */
    size_t ways, tally_bytes;
    uint32_t *tallies; /* how many are in use */
} gpuc__histogram;

/* Looks for a factor of 32 bits and a shift that give every distance up to `span` its exact bin.
 * They do when the factor's excess over bins / span cannot add up to 1 / span. */
static bool gpuc__find_factor(uint64_t span, uint64_t bins, uint64_t *factor, uint64_t *shift)
{
    if (span > UINT32_MAX)
        return false;
    *shift = (uint64_t)(31 + __builtin_clzll(bins) - __builtin_clzll(span));
    const gpuc__u128 scaled = (gpuc__u128)bins << *shift;
    *factor = (uint64_t)((scaled + span - 1) / span);
    return *factor <= UINT32_MAX && !((*factor * span - (uint64_t)scaled) * span >> *shift);
}

static void gpuc__choose_binning(const gpuc_task *task, gpuc__histogram *job)
{
    const gpuc_type type = gpuc__computed_as(task->operands[GPUC_SOURCE].type);
    const uint64_t lower = task->value[0], span = task->value[1], bins = job->bins;
    uint64_t factor, shift;
    gpuc__formula formula = {NULL, {lower, span, bins, task->step, 0}};
    if (gpuc__is_float(type)) {
        formula.lanewise = type == GPUC_F32 ? &gpuc__bins_of_f32 : &gpuc__bins_of_f64;
    } else if (gpuc__find_factor(span, bins, &factor, &shift)) {
        const uint64_t above_least = lower + (type == GPUC_I32 ? UINT64_C(1) << 31 : 0);
        const bool narrow =
            GPUC_TYPE_SIZE(type) == 4 && gpuc__extent(above_least, 1, span - 1) <= UINT32_MAX;
        formula.lanewise = narrow ? &gpuc__bins_of_32 : &gpuc__bins_of_64;
        formula.constants[2] = factor;
        formula.constants[3] = shift;
    } else {
        formula.lanewise = &gpuc__exact_bins;
        formula.constants[3] = bins / span;
        formula.constants[4] = (uint64_t)(((gpuc__u128)(bins % span) << 64) / span);
    }
    job->type = (gpuc_type)formula.lanewise->in_size << 8 | GPUC_TYPE_FAMILY(type);
    job->formula = formula;
}

/* The bins of up to GPUC__BIN_STRIP elements. */
static const uint32_t *gpuc__find_bins(const gpuc__run *run, gpuc__workspace *workspace,
                                       uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    uint32_t *bins = (uint32_t *)(void *)workspace->strips[0];
    first += job->first;
    if (job->formula.lanewise) {
        const char *in =
            gpuc__fetch(run, run->source, first, count, job->type, workspace->strips[1]);
        gpuc__apply(run, &job->formula, (char *)bins, in, in, count);
        return bins;
    }
    uint64_t *places = (uint64_t *)(void *)workspace->strips[1];
    gpuc__search_table(run, places, first, count, true);
    for (size_t i = 0; i < count; i++)
        bins[i] = (uint32_t)gpuc__min(places[i] - 1, job->bins);
    return bins;
}

/* Meanwhile it prefetches as many elements, `step` bytes apart, from `ahead`. */
GPUC__FOLDED void gpuc__count_bins(uint32_t *tally, size_t ways, const uint32_t *bins, size_t count,
                                   const void *ahead, size_t step)
{
    size_t i = 0;
    for (; i + GPUC__TALLY_WAYS <= count; i += GPUC__TALLY_WAYS) {
        __builtin_prefetch(gpuc__unchecked((const char *)ahead, i, step));
        size_t loaded[GPUC__TALLY_WAYS]; /* before the stores, which they would wait for */
        GPUC__UNROLLED
        for (size_t way = 0; way < GPUC__TALLY_WAYS; way++)
            loaded[way] = bins[i + way];
        GPUC__UNROLLED
        for (size_t way = 0; way < GPUC__TALLY_WAYS; way++)
            tally[loaded[way] * ways + way % ways]++;
    }
    for (; i < count; i++)
        tally[bins[i] * ways]++;
}

static void gpuc__tally_strip(const gpuc__run *run, gpuc__workspace *workspace, uint32_t *tally,
                              uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    const uint32_t *bins = gpuc__find_bins(run, workspace, first, count);
    const size_t step = gpuc__byte_step(run->source);
    const void *ahead =
        gpuc__unchecked(gpuc__element(run->source, job->first + first), 2 * count, step);
    if (bins[0] == bins[count - 1] && !memcmp(bins, bins + 1, (count - 1) * sizeof *bins))
        tally[bins[0] * job->ways] += (uint32_t)count;
    else if (job->ways == 1)
        gpuc__count_bins(tally, 1, bins, count, ahead, step);
    else
        gpuc__count_bins(tally, GPUC__TALLY_WAYS, bins, count, ahead, step);
}

static void gpuc__tally_tiles(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    char *tally = NULL;
    for (gpuc__turn turn = {0, 0}; gpuc__next_tile(team, &turn);) {
        if (!tally) {
            tally = (char *)run->scratch +
                    __atomic_fetch_add(job->tallies, 1, __ATOMIC_RELAXED) * job->tally_bytes;
            memset(tally, 0, job->tally_bytes);
        }
        const size_t count = gpuc__tile_count(run, turn.tile);
        for (size_t at = 0; at < count; at += GPUC__BIN_STRIP)
            gpuc__tally_strip(run, (gpuc__workspace *)workspace, (uint32_t *)(void *)tally,
                              turn.tile * run->tile + at, gpuc__min(GPUC__BIN_STRIP, count - at));
    }
}

/* With no tallies in use, this clears the bins. */
static void gpuc__generate_totals(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    const gpuc__histogram *job = (const gpuc__histogram *)run->job;
    const size_t ways = job->ways;
    uint64_t *totals = (uint64_t *)(void *)out;
    (void)workspace;
    if (job->first)
        gpuc__convert(run, out, GPUC_U64, gpuc__element(run->destination, first),
                      gpuc__byte_step(run->destination), run->destination->type, count, false);
    else
        memset(out, 0, count * sizeof *totals);
    for (size_t way = 0; way < *job->tallies * ways; way++) {
        const char *tally = (const char *)run->scratch + way / ways * job->tally_bytes;
        const uint32_t *counts = (const uint32_t *)(const void *)tally + first * ways + way % ways;
        for (size_t i = 0; i < count; i++)
            totals[i] += counts[i * ways];
    }
}

static void gpuc__add_to_bin(const gpuc__run *run, uint64_t bin, uint32_t count)
{
    if (!count || bin == run->destination->count)
        return;
    void *total = gpuc__element(run->destination, bin);
    if (GPUC_TYPE_SIZE(run->destination->type) == 4)
        __atomic_fetch_add((uint32_t *)total, count, __ATOMIC_RELAXED);
    else
        __atomic_fetch_add((uint64_t *)total, count, __ATOMIC_RELAXED);
}

/* For bins too many to tally: adds to them atomically. A bin's count is held back until another bin
 * needs its place, so threads do not fight over those that are often hit. */
static void gpuc__count_shared_tile(const gpuc__run *run, gpuc__workspace *workspace,
                                    uint64_t first, size_t count)
{
    typedef struct gpuc__held_count {
        uint32_t bin, count;
    } gpuc__held_count;
    gpuc__held_count *recent = (gpuc__held_count *)(void *)workspace->work;
    const char *totals = gpuc__element(run->destination, 0);
    size_t places = GPUC__RECENT_BINS;
    while (places > count)
        places /= 2;
    memset(recent, 0, places * sizeof *recent);
    for (size_t at = 0; at < count; at += GPUC__BIN_STRIP) {
        const size_t strip = gpuc__min(GPUC__BIN_STRIP, count - at);
        const uint32_t *bins = gpuc__find_bins(run, workspace, first + at, strip);
        for (size_t i = 0; i < strip; i++) {
            gpuc__held_count *held = &recent[bins[i] * 0x9e3779b9 >> 16 & (places - 1)];
            if (held->bin != bins[i]) {
                __builtin_prefetch(
                    gpuc__unchecked(totals, bins[i], gpuc__byte_step(run->destination)), 1);
                gpuc__add_to_bin(run, held->bin, held->count);
                held->bin = bins[i];
                held->count = 0;
            }
            held->count++;
        }
    }
    for (size_t i = 0; i < places; i++)
        gpuc__add_to_bin(run, recent[i].bin, recent[i].count);
}

/* Sizes the tallies, and says how many there may be: none if they would outweigh the source, or
 * take over 1 GiB. */
static uint64_t gpuc__plan_tallies(const gpuc__cpu *cpu, const gpuc_task *task,
                                   gpuc__histogram *job)
{
    const uint64_t tiles = gpuc__divide_up(task->count, GPUC__TILE_BYTES / gpuc__widest(task));
    const uint64_t threads = gpuc__min(cpu->pool.size + 1, tiles);
    job->bins = task->operands[GPUC_DESTINATION].count;
    job->ways = job->bins <= GPUC__FEW_BINS && task->count >= 64 * job->bins ? GPUC__TALLY_WAYS : 1;
    job->tally_bytes = gpuc__round_up((job->bins + 1) * job->ways * sizeof(uint32_t), 128);
    return threads * job->bins / 4 <= task->count && threads * job->tally_bytes <= 1 << 30 ? threads
                                                                                           : 0;
}

static uint64_t gpuc__histogram_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    gpuc__histogram job;
    const uint64_t tallies = gpuc__plan_tallies(cpu, task, &job);
    return tallies * job.tally_bytes;
}

static void gpuc__total_tallies(const gpuc__run *run, uint64_t bins, uint32_t tallies)
{
    gpuc__run totalling = *run;
    totalling.count = bins;
    totalling.tile = tallies > 8 ? GPUC__BIN_STRIP : 32 * GPUC__BIN_STRIP;
    totalling.streaming = false;
    gpuc__generate_all(&totalling, GPUC_U64, GPUC__BIN_STRIP, gpuc__generate_totals);
}

/* The source is taken in parts that cannot overflow a tally. */
static void gpuc__cpu_histogram(gpuc__run *run)
{
    const uint64_t count = run->count;
    uint32_t tallies = 0;
    gpuc__histogram job = {.tallies = &tallies};
    const bool tallied = gpuc__plan_tallies(run->cpu, run->task, &job);
    if (!(run->task->uses & GPUC_USES_TABLE))
        gpuc__choose_binning(run->task, &job);
    run->job = &job;
    if (!tallied || !count) {
        gpuc__total_tallies(run, job.bins, 0);
        gpuc__for_tiles(run, gpuc__count_shared_tile);
    }
    for (; tallied && job.first < count; job.first += run->count, tallies = 0) {
        run->count = gpuc__min(count - job.first, UINT64_C(1) << 31);
        gpuc__share_tiles(run, gpuc__tally_tiles);
        gpuc__total_tallies(run, job.bins, tallies);
    }
    run->job = NULL;
}

GPUC__DEFINE_KERNEL(gpuc__histogram_kernel, gpuc__cpu_histogram, gpuc__histogram_scratch)

GPUC__SHARED void gpuc__apply(const gpuc__run *run, const gpuc__formula *formula, char *out,
                              const char *left, const char *right, size_t count)
{
    const gpuc__lanewise *lanewise = formula->lanewise;
    const bool wide = run->cpu->width != GPUC_PORTABLE;
    const size_t rest = count % GPUC__LANEWISE_BLOCK, whole = count - rest;
    lanewise->loops[wide](out, left, right, whole / GPUC__LANEWISE_BLOCK, formula->constants);
    if (!rest)
        return;
    __attribute__((aligned(64))) char padded[3][GPUC__LANEWISE_BLOCK * 8];
    gpuc__clear(padded, 2 * sizeof padded[0]);
    memcpy(padded[0], left + whole * lanewise->in_size, rest * lanewise->in_size);
    memcpy(padded[1], right + whole * lanewise->in_size, rest * lanewise->in_size);
    lanewise->loops[wide](padded[2], padded[0], padded[1], 1, formula->constants);
    memcpy(out + whole * lanewise->out_size, padded[2], rest * lanewise->out_size);
}

/* ---- Gather, and lower and upper bound ---- */

GPUC__FOLDED void gpuc__move_one(char *out, const char *in, size_t size, uint64_t index, size_t i,
                                 bool scatters)
{
    memcpy(out + (scatters ? index : i) * size, in + (scatters ? i : index) * size, size);
}

GPUC__FOLDED void gpuc__move_unchecked(char *out, const char *in, size_t size, const char *indices,
                                       size_t index_size, size_t count, size_t prefetched,
                                       bool scatters)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        /* The next tile's, which are checked before anything else can overlap with loading them. */
        __builtin_prefetch(gpuc__bytes_on(indices, (count + i) * index_size), 0, 2);
        if (i + 8 <= prefetched) {
            GPUC__UNROLLED
            for (size_t k = 0; k < 8; k++)
                gpuc__prefetch_indexed(scatters ? out : in, size, indices, index_size, i + k);
        }
        GPUC__UNROLLED
        for (size_t k = 0; k < 8; k++)
            gpuc__move_one(out, in, size, gpuc__index_at(indices, index_size, i + k), i + k,
                           scatters);
    }
    for (; i < count; i++)
        gpuc__move_one(out, in, size, gpuc__index_at(indices, index_size, i), i, scatters);
}

GPUC__FOLDED void gpuc__move_either_way(char *out, const char *in, size_t size, const char *indices,
                                        size_t index_size, size_t count, size_t prefetched,
                                        bool scatters)
{
    if (scatters)
        gpuc__move_unchecked(out, in, size, indices, index_size, count, prefetched, true);
    else
        gpuc__move_unchecked(out, in, size, indices, index_size, count, prefetched, false);
}

GPUC__ONCE GPUC__SHARED void gpuc__move_indexed(char *out, const char *in, size_t size,
                                                const char *indices, size_t index_size,
                                                size_t count, uint64_t spread, bool scatters)
{
    const size_t prefetched = gpuc__worth_prefetching(count, spread, size);
    if (size == 4 && index_size == 4)
        gpuc__move_either_way(out, in, 4, indices, 4, count, prefetched, scatters);
    else if (size == 4)
        gpuc__move_either_way(out, in, 4, indices, 8, count, prefetched, scatters);
    else if (index_size == 4)
        gpuc__move_either_way(out, in, 8, indices, 4, count, prefetched, scatters);
    else
        gpuc__move_either_way(out, in, 8, indices, 8, count, prefetched, scatters);
}

static void gpuc__generate_gathered(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc_operand *operand = &run->task->operands[GPUC_SECOND],
                       *source = &run->task->operands[GPUC_TABLE];
    const size_t size = GPUC_TYPE_SIZE(run->generated), index_size = GPUC_TYPE_SIZE(operand->type);
    const size_t step = gpuc__byte_step(source);
    const char *indices = gpuc__fetch(run, operand, first, count, operand->type, workspace->input);
    const uint64_t limit = gpuc__index_limit(run),
                   spread = gpuc__safe_spread(run, indices, count, 0, limit);
    const char *table = limit ? gpuc__element(source, 0) : NULL;
    if (spread < UINT64_MAX && step == size && (size == 4 || size == 8)) {
        gpuc__move_indexed(out, table, size, indices, index_size, count, spread, false);
        return;
    }
    const size_t prefetched = gpuc__worth_prefetching(count, limit, step);
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        if (i < prefetched)
            gpuc__prefetch_indexed(table, step, indices, index_size, i);
        if (index < limit) {
            gpuc__copy_element(out + i * size, table + index * step, size);
        } else {
            memmove(out + i * size, gpuc__element(run->destination, first + i), size);
            gpuc__fault(run);
        }
    }
}

/* Streaming would break off the run of cache misses at every strip. */
static void gpuc__cpu_gather(gpuc__run *run)
{
    run->streaming = false;
    run->tile /= GPUC__INDEXED_COST;
    gpuc__generate_all(run, run->destination->type, run->tile, gpuc__generate_gathered);
}

/* How a number, with its sign extended, becomes a key that is in order as a uint64_t. A float's
 * keys start from the infinity that comes first, so that the NaNs of both signs are past the other.
 */
typedef struct gpuc__key_recipe {
    uint64_t magnitude, flip, offset;
} gpuc__key_recipe;

GPUC__FOLDED uint64_t gpuc__search_key(const char *number, size_t size, bool real,
                                       gpuc__key_recipe recipe)
{
    const int64_t bits = size == 8   ? *(const int64_t *)(const void *)number
                         : size == 4 ? *(const int32_t *)(const void *)number
                         : size == 2 ? *(const int16_t *)(const void *)number
                                     : *(const int8_t *)number;
    const uint64_t flipped = (uint64_t)bits ^ recipe.flip;
    return real ? (flipped ^ ((uint64_t)(bits >> 63) & recipe.magnitude)) + recipe.offset : flipped;
}

/* Counts the table's keys below each of `bounds`. All the searches go down a level together, so
 * their loads overlap. Long ranges are cut off centre: the middles of a table whose count is a
 * power of two would share one set of the cache. */
GPUC__FOLDED void gpuc__search_sized(uint64_t *places, const uint64_t *bounds, size_t count,
                                     const char *table, uint64_t length, size_t step, size_t size,
                                     bool real, gpuc__key_recipe recipe)
{
    for (uint64_t candidates = length + 1; candidates > 1;) {
        const uint64_t half = candidates / 2 - candidates / 128;
        const char *probe = table + (half - 1) * step;
        for (size_t i = 0; i < count; i++)
            places[i] += half & -(uint64_t)(gpuc__search_key(probe + places[i] * step, size, real,
                                                             recipe) < bounds[i]);
        candidates -= half;
    }
}

/* The least key that does not come before a float's, or with `upper` tie with it; 0 if all do. */
static uint64_t gpuc__float_bound(uint64_t key, uint64_t zero, bool upper)
{
    if (key >= 2 * zero)
        return upper ? 0 : 2 * zero;
    return key == zero - upper ? key + (upper ? 2 : UINT64_MAX) : key + upper;
}

GPUC__SHARED void gpuc__search_table(const gpuc__run *run, uint64_t *places, uint64_t first,
                                     size_t count, bool upper)
{
    const gpuc_operand *sorted = &run->task->operands[GPUC_TABLE];
    const gpuc_type type = sorted->type;
    const size_t size = GPUC_TYPE_SIZE(type), step = gpuc__byte_step(sorted);
    const bool real = gpuc__is_float(type);
    const uint64_t length = run->table_count, sign = GPUC_TYPE_FAMILY(type) == GPUC_SIGNED;
    const gpuc__key_recipe recipe = {real ? gpuc__sign_bit(type) - 1 : 0,
                                     sign << 63 ^
                                         (run->task->uses & GPUC_USES_DESCENDING ? UINT64_MAX : 0),
                                     real ? gpuc__infinity_bits(type) + 1 : 0};
    uint64_t bounds[GPUC__SEARCH_BATCH];
    const char *query = gpuc__element(run->source, first);
    const size_t query_step = gpuc__byte_step(run->source);
    for (size_t i = 0; i < count; i++, query += query_step) {
        const uint64_t key = gpuc__search_key(query, size, true, recipe);
        bounds[i] = real ? gpuc__float_bound(key, recipe.offset, upper) : key + upper;
        places[i] = 0;
    }

    const char *table = length ? gpuc__element(sorted, 0) : NULL;
    if (size == 4 && step == 4 && !real)
        gpuc__search_sized(places, bounds, count, table, length, 4, 4, false, recipe);
    else if (size == 8 && step == 8 && !real)
        gpuc__search_sized(places, bounds, count, table, length, 8, 8, false, recipe);
    else if (size == 4)
        gpuc__search_sized(places, bounds, count, table, length, step, 4, true, recipe);
    else if (size == 8)
        gpuc__search_sized(places, bounds, count, table, length, step, 8, true, recipe);
    else
        gpuc__search_sized(places, bounds, count, table, length, step, size, true, recipe);
    for (size_t i = 0; upper && i < count; i++)
        places[i] = bounds[i] ? places[i] : length;
}

static void gpuc__generate_bounds(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    uint64_t *places = (uint64_t *)(void *)workspace->strips[1];
    gpuc__search_table(run, places, first, count, run->task->kind == GPUC_CMD_UPPER_BOUND);
    gpuc__convert(run, out, run->generated, (const char *)places, 8, GPUC_U64, count, false);
}

/* A search costs far more than a copy, so fewer of them make a tile. */
static void gpuc__cpu_bound(gpuc__run *run)
{
    run->tile = (size_t)GPUC__SEARCH_BATCH * (run->count >> 16 ? 4 : 1);
    gpuc__generate_all(run, run->destination->type, GPUC__SEARCH_BATCH, gpuc__generate_bounds);
}

GPUC__DEFINE_KERNEL(gpuc__gather_kernel, gpuc__cpu_gather, NULL)
GPUC__DEFINE_KERNEL(gpuc__bound_kernel, gpuc__cpu_bound, NULL)

/* ---- From elements to a bit each ---- */

GPUC__SHARED gpuc_type gpuc__taken_type(const gpuc_function *map, int input)
{
    for (const gpuc_argument *argument = map->arguments; argument->role; argument++)
        if (argument->role == GPUC_IN && !input--)
            return argument->type;
    return 0;
}

/* Sets a bit for each of `count` elements that differs from the one before it, or else from 0. */
static void gpuc__mark_different(const gpuc__run *run, uint64_t *bits, const char *in,
                                 gpuc_type type, size_t count, bool from_previous)
{
    static const uint64_t zeros[64] = {0};
    const size_t size = GPUC_TYPE_SIZE(type), words = count / 64, rest = count % 64;
    const size_t back = from_previous ? size : 0;
    run->loops->differ(bits, in, back ? in - back : (const char *)zeros, 64 * back, type, words);
    if (rest && words) {
        const char *last = in + (count - 64) * size;
        run->loops->differ(bits + words, last, back ? last - back : (const char *)zeros, 0, type,
                           1);
        bits[words] >>= 64 - rest;
    } else if (rest) {
        uint64_t padded[65] = {0};
        char *tail = (char *)(padded + 1);
        memcpy(tail - back, in - back, back + rest * size);
        run->loops->differ(bits, tail, back ? tail - back : (const char *)zeros, 0, type, 1);
        bits[0] &= (UINT64_C(1) << rest) - 1;
    }
}

GPUC__SHARED void gpuc__invert_marks(uint64_t *bits, size_t count)
{
    for (size_t base = 0; base < count; base += 64)
        bits[base / 64] ^= UINT64_MAX >> (64 - gpuc__min(count - base, 64));
}

static bool gpuc__bytes_differ(const char *a, const char *b, size_t size)
{
    uint64_t difference = 0;
    if (size < 8) {
        for (size_t at = 0; at < size; at++)
            difference |= (uint8_t)(a[at] ^ b[at]);
        return difference;
    }
    for (size_t at = 0; at < size; at += 8) {
        uint64_t x, y;
        memcpy(&x, a + gpuc__min(at, size - 8), 8);
        memcpy(&y, b + gpuc__min(at, size - 8), 8);
        difference |= x ^ y;
    }
    return difference;
}

/* Marks up to a strip of keys from `first`, which is not 0, against those before them. */
static void gpuc__mark_changes(const gpuc__run *run, gpuc__workspace *workspace, uint64_t *bits,
                               const gpuc_operand *keys, gpuc_type type, const gpuc_function *equal,
                               uint64_t first, size_t count)
{
    const size_t size = GPUC_TYPE_SIZE(type);
    const char *before = gpuc__fetch(run, keys, first - 1, count + 1, type, workspace->strips[0]);
    char *answers = workspace->strips[1];
    if (!equal && gpuc__fills_lanes(size)) {
        gpuc__mark_different(run, bits, before + size, type, count, true);
        return;
    }
    if (equal)
        gpuc__call_map(run, equal, answers, before, before + size, first, count);
    for (size_t i = 0; !equal && i < count; i++)
        answers[i] = (char)!gpuc__bytes_differ(before + i * size, before + (i + 1) * size, size);
    gpuc__mark_different(run, bits, answers, GPUC_U8, count, false);
    gpuc__invert_marks(bits, count);
}

GPUC__SHARED void gpuc__mark_runs(const gpuc__run *run, gpuc__workspace *workspace, uint64_t *bits,
                                  const gpuc_operand *keys, const gpuc_function *equal,
                                  uint64_t first, size_t count, bool opens)
{
    const gpuc_type type = equal                       ? gpuc__taken_type(equal, 0)
                           : gpuc__is_half(keys->type) ? (gpuc_type)GPUC_F32
                                                       : keys->type;
    const size_t strip = gpuc__binary_tile(GPUC_TYPE_SIZE(type)) / GPUC__TILE_STRIPS;
    const size_t changes = count - opens;
    bits[(count - 1) / 64] = 0;
    for (size_t at = 0; at < changes; at += strip)
        gpuc__mark_changes(run, workspace, bits + at / 64, keys, type, equal, first + opens + at,
                           gpuc__min(strip, changes - at));
    for (uint64_t word = 0, carry = 1; opens && word * 64 < count; word++) {
        const uint64_t marks = bits[word];
        bits[word] = marks << 1 | carry;
        carry = marks >> 63;
    }
}

GPUC__SHARED void gpuc__mark_selected(const gpuc__run *run, gpuc__workspace *workspace,
                                      uint64_t *bits, uint64_t first, size_t count)
{
    const gpuc_function *predicate = run->task->function;
    const gpuc_operand *tested = &run->task->operands[predicate ? GPUC_SOURCE : GPUC_SECOND];
    const gpuc_type type = predicate ? gpuc__taken_type(predicate, 0) : tested->type;
    const char *in = gpuc__fetch(run, tested, first, count, type, workspace->strips[0]);
    if (predicate)
        gpuc__call_map(run, predicate, workspace->strips[1], in, NULL, first, count);
    gpuc__mark_different(run, bits, predicate ? workspace->strips[1] : in,
                         predicate ? (gpuc_type)GPUC_U8 : type, count, false);
}

/* ---- Random numbers, from Philox4x32-10 ---- */

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { GPUC__PHILOX_BATCH = 256 }; /* bytes, which every width's step divides */

/* Writes `bytes` of the blocks from `block`. A 64-bit lane works on one block: each word is in the
 * low half, under bits that `multiply` ignores. Several groups of lanes hide its latency. `order`
 * gives the lanes their blocks so that `zip` leaves them in order. */
// clang-format off
#define GPUC__PHILOX(name, target, lanes, groups, multiply, zip, ...)                              \
    target static void name(char *out, uint64_t block, size_t bytes, const gpuc_task *task)        \
    {                                                                                              \
        const lanes zero = {0}, order = {__VA_ARGS__};                                             \
        lanes keys[10][2], counter = order + block;                                                \
        for (uint32_t round = 0; round < 10; round++) {                                            \
            keys[round][0] = zero + ((uint32_t)task->seed + round * 0x9e3779b9);                   \
            keys[round][1] = zero + ((uint32_t)(task->seed >> 32) + round * 0xbb67ae85);           \
        }                                                                                          \
        const lanes substream = zero + task->substream;                                            \
        for (const char *end = out + bytes; out < end;) {                                          \
            lanes a[groups], b[groups], c[groups], d[groups];                                      \
            GPUC__UNROLLED for (int i = 0; i < (groups); i++, counter += sizeof(lanes) / 8)        \
                a[i] = counter, b[i] = counter >> 32, c[i] = substream, d[i] = substream >> 32;    \
            for (int round = 0; round < 10; round++) {                                             \
                GPUC__UNROLLED for (int i = 0; i < (groups); i++) {                                \
                    const lanes low = (lanes)multiply(a[i], zero + 0xd2511f53);                    \
                    const lanes high = (lanes)multiply(c[i], zero + 0xcd9e8d57);                   \
                    a[i] = high >> 32 ^ (b[i] ^ keys[round][0]), b[i] = high;                      \
                    c[i] = low >> 32 ^ (d[i] ^ keys[round][1]), d[i] = low;                        \
                }                                                                                  \
            }                                                                                      \
            GPUC__UNROLLED for (int i = 0; i < (groups); i++, out += 2 * sizeof(lanes)) {          \
                const lanes front = (a[i] & UINT32_MAX) | b[i] << 32;                              \
                const lanes back = (c[i] & UINT32_MAX) | d[i] << 32;                               \
                const lanes one = (lanes)zip(lo, front, back), two = (lanes)zip(hi, front, back);  \
                memcpy(out, &one, sizeof one);                                                     \
                memcpy(out + sizeof one, &two, sizeof two);                                        \
            }                                                                                      \
        }                                                                                          \
    }

#define GPUC__MULTIPLY_64(a, b) ((uint32_t)(a) * (b))
#define GPUC__ZIP_64(half, a, b) GPUC__ZIP_64_##half(a, b)
#define GPUC__ZIP_64_lo(a, b) (a)
#define GPUC__ZIP_64_hi(a, b) (b)
GPUC__PHILOX(gpuc__philox_portable, , uint64_t, 2, GPUC__MULTIPLY_64, GPUC__ZIP_64, 0)

#ifdef __x86_64__
typedef uint64_t gpuc__philox_256 __attribute__((vector_size(32)));
typedef uint64_t gpuc__philox_512 __attribute__((vector_size(64)));
#define GPUC__MULTIPLY_256(a, b) _mm256_mul_epu32((__m256i)(a), (__m256i)(b))
#define GPUC__MULTIPLY_512(a, b) _mm512_maskz_mul_epu32(0xff, (__m512i)(a), (__m512i)(b))
#define GPUC__ZIP_256(half, a, b) _mm256_unpack##half##_epi64((__m256i)(a), (__m256i)(b))
#define GPUC__ZIP_512(half, a, b) _mm512_maskz_unpack##half##_epi64(0xff, (__m512i)(a), (__m512i)(b))
GPUC__PHILOX(gpuc__philox_avx2, GPUC__TARGET_AVX2, gpuc__philox_256, 2, GPUC__MULTIPLY_256, GPUC__ZIP_256, 0, 2, 1, 3)
GPUC__PHILOX(gpuc__philox_avx512, GPUC__TARGET_AVX512, gpuc__philox_512, 2, GPUC__MULTIPLY_512, GPUC__ZIP_512, 0, 4, 1, 5, 2, 6, 3, 7)
#endif

/* The top bits as a fraction. A half float's, which `p` keeps, pass through an f32 exactly. An
 * f64's are the fraction of a number from 1 to 2, and one more. */
GPUC__SCALARWISE(gpuc__uniform_half, float, uint16_t, (float)(a & p) * (1.0F / 65536));
GPUC__LANEWISE(gpuc__uniform_f32, float, uint32_t, (float)(int32_t)(a >> 8) * (1.0F / 16777216));
GPUC__LANEWISE(gpuc__uniform_f64, double, uint64_t,
               gpuc__f64_from_bits(a >> 12 | UINT64_C(0x3ff) << 52) -
                   gpuc__f64_from_bits((UINT64_C(0x3ff) << 52) - (a >> 11 & 1)));
// clang-format on

static void gpuc__philox(const gpuc__run *run, char *out, uint64_t block, size_t bytes)
{
#ifdef __x86_64__
    if (run->cpu->width == GPUC_AVX512)
        gpuc__philox_avx512(out, block, bytes, run->task);
    else if (run->cpu->width == GPUC_AVX2)
        gpuc__philox_avx2(out, block, bytes, run->task);
    else
#endif
        gpuc__philox_portable(out, block, bytes, run->task);
}

/* From the substream's element `element`, and not past its last. */
static void gpuc__random_piece(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                               uint64_t element, size_t count)
{
    const gpuc_type type = run->destination->type;
    const size_t size = GPUC_TYPE_SIZE(type), skipped = element * size % 16;
    const size_t bytes = gpuc__round_up(skipped + count * size, GPUC__PHILOX_BATCH);
    const bool direct = gpuc__is_integer(type) && !skipped && bytes == count * size;
    const char *bits = workspace->work + skipped;
    gpuc__philox(run, direct ? out : workspace->work, element >> __builtin_ctzll(16 / size), bytes);
    if (gpuc__is_float(type)) {
        const gpuc__formula uniform = gpuc__formula_of(size == 2   ? &gpuc__uniform_half
                                                       : size == 4 ? &gpuc__uniform_f32
                                                                   : &gpuc__uniform_f64,
                                                       type == GPUC_F16 ? 0xffe0 : 0xff00, 0);
        gpuc__apply(run, &uniform, out, bits, bits, count);
    } else if (!direct) {
        memcpy(out, bits, count * size);
    }
}

static void gpuc__generate_random(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    const uint64_t element = run->task->first + first;
    const size_t before_wrap = gpuc__min(count - 1, ~element) + 1;
    gpuc__random_piece(run, workspace, out, element, before_wrap);
    if (before_wrap < count)
        gpuc__random_piece(run, workspace, out + before_wrap * GPUC_TYPE_SIZE(run->generated), 0,
                           count - before_wrap);
}

static void gpuc__cpu_random(gpuc__run *run)
{
    const gpuc_type type = run->destination->type;
    gpuc__generate_all(run, gpuc__is_half(type) ? (gpuc_type)GPUC_F32 : type,
                       GPUC__STRIP_BYTES / GPUC_TYPE_SIZE(type), gpuc__generate_random);
}

GPUC__DEFINE_KERNEL(gpuc__random_kernel, gpuc__cpu_random, NULL)

/* ---- Scatter ----
 *
 * If indices may repeat, each element of the destination must be written by one thread, in order.
 * So the destination is cut into zones. First each tile of the source is sorted by zone, into
 * scratch; then each zone takes its part of every tile. That also keeps the writes in the cache.
 * Indices that are in order need none of this. */

enum {
    GPUC__ZONES = 256,
    GPUC__ZONE_TILES = 4096 /* at most so many are in scratch at once */
};

/* A tile in scratch. A record is the low 32 bits of an index, and then the element. */
typedef struct __attribute__((aligned(64))) gpuc__zoned_tile {
    char records[GPUC__TILE_BYTES];
    uint16_t starts[GPUC__ZONES + 1]; /* of each zone's records, and of those that are faulty */
} gpuc__zoned_tile;

typedef struct gpuc__zoning {
    int shift;             /* from an index to its zone */
    size_t tile;           /* of the source */
    uint64_t first, count; /* of the source's elements that are in scratch */
} gpuc__zoning;

/* Writes the elements whose indices are from `low` up to `low + width`, and says if all were. */
static bool gpuc__scatter_within(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                 size_t count, uint64_t low, uint64_t width)
{
    const gpuc_operand *operand = &run->task->operands[GPUC_SECOND];
    const size_t size = GPUC_TYPE_SIZE(run->source->type), step = gpuc__byte_step(run->destination);
    const size_t index_size = GPUC_TYPE_SIZE(operand->type);
    const char *in =
        gpuc__fetch(run, run->source, first, count, run->source->type, workspace->input);
    const char *indices = gpuc__fetch(run, operand, first, count, operand->type, workspace->work);
    char *table = width ? gpuc__element(run->destination, 0) : NULL;
    const uint64_t spread = gpuc__safe_spread(run, indices, count, low, width);
    if (spread < UINT64_MAX && step == size && (size == 4 || size == 8)) {
        gpuc__move_indexed(table, in, size, indices, index_size, count, spread, true);
        return true;
    }
    const size_t prefetched = gpuc__worth_prefetching(count, width, step);
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        if (i < prefetched)
            gpuc__prefetch_indexed(table, step, indices, index_size, i);
        if (index - low < width)
            gpuc__copy_element(table + index * step, in + i * size, size);
        else
            all = false;
    }
    return all;
}

static void gpuc__scatter_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                               size_t count)
{
    if (!gpuc__scatter_within(run, workspace, first, count, 0, gpuc__index_limit(run)))
        gpuc__fault(run);
}

GPUC__FOLDED void gpuc__count_zones(uint32_t *counts, const char *indices, size_t index_size,
                                    uint64_t limit, int shift, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        counts[index < limit ? index >> shift : (uint64_t)GPUC__ZONES]++;
    }
}

GPUC__FOLDED void gpuc__place_records(char *records, uint32_t *next, const char *in, size_t in_step,
                                      size_t size, const char *indices, size_t index_size,
                                      uint64_t limit, int shift, size_t count)
{
    for (size_t i = 0; i < count; i++, in += in_step) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        char *record =
            records + next[index < limit ? index >> shift : (uint64_t)GPUC__ZONES]++ * (4 + size);
        const uint32_t low = (uint32_t)index;
        memcpy(record, &low, 4);
        gpuc__copy_element(record + 4, in, size);
    }
}

static void gpuc__zone_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t at,
                            size_t count)
{
    const gpuc__zoning *zoning = (const gpuc__zoning *)run->job;
    const gpuc_operand *operand = &run->task->operands[GPUC_SECOND];
    const uint64_t first = zoning->first + at, limit = gpuc__index_limit(run);
    const size_t size = GPUC_TYPE_SIZE(run->source->type), step = gpuc__byte_step(run->source);
    const size_t index_size = GPUC_TYPE_SIZE(operand->type);
    const int shift = zoning->shift;
    const char *in = gpuc__element(run->source, first);
    const char *indices = gpuc__fetch(run, operand, first, count, operand->type, workspace->input);
    gpuc__zoned_tile *zoned = (gpuc__zoned_tile *)run->scratch + at / zoning->tile;
    uint32_t next[GPUC__ZONES + 1] = {0};
    if (index_size == 4)
        gpuc__count_zones(next, indices, 4, limit, shift, count);
    else
        gpuc__count_zones(next, indices, 8, limit, shift, count);
    if (next[GPUC__ZONES])
        gpuc__fault(run);
    for (uint32_t zone = 0, start = 0; zone <= GPUC__ZONES; zone++) {
        zoned->starts[zone] = (uint16_t)start;
        start += next[zone];
        next[zone] = zoned->starts[zone];
    }

    char *records = run->streaming ? workspace->work : zoned->records;
    if (size == 4 && index_size == 4)
        gpuc__place_records(records, next, in, step, 4, indices, 4, limit, shift, count);
    else if (size == 8)
        gpuc__place_records(records, next, in, step, 8, indices, index_size, limit, shift, count);
    else
        gpuc__place_records(records, next, in, step, size, indices, index_size, limit, shift,
                            count);
    if (run->streaming)
        run->loops->stream(zoned->records, records, gpuc__divide_up(count * (4 + size), 64), NULL);
}

GPUC__FOLDED void gpuc__apply_records(char *table, size_t step, size_t size, const char *record,
                                      const char *end)
{
    for (; record < end; record += 4 + size) {
        uint32_t low;
        memcpy(&low, record, 4);
        gpuc__copy_element(table + low * step, record + 4, size);
    }
}

static void gpuc__prefetch_records(const gpuc__zoned_tile *zoned, uint64_t zone, size_t size)
{
    const size_t start = zoned->starts[zone] * (4 + size) / 64 * 64;
    const size_t end = gpuc__min(zoned->starts[zone + 1] * (4 + size), start + 1024);
    for (size_t at = start; at < end; at += 64)
        gpuc__prefetch_line(zoned->records + at);
}

static void gpuc__fill_zone(const gpuc__run *run, gpuc__workspace *workspace, uint64_t zone,
                            size_t one)
{
    const gpuc__zoning *zoning = (const gpuc__zoning *)run->job;
    const size_t size = GPUC_TYPE_SIZE(run->source->type), step = gpuc__byte_step(run->destination);
    const uint64_t tiles = gpuc__divide_up(zoning->count, zoning->tile),
                   low = zone << zoning->shift;
    char *table = gpuc__element(run->destination, low >> 32 << 32);
    (void)workspace;
    (void)one;
    for (uint64_t tile = 0; tile < tiles; tile++) {
        const gpuc__zoned_tile *zoned = (const gpuc__zoned_tile *)run->scratch + tile;
        if (tile + 4 < tiles) {
            __builtin_prefetch(&zoned[4].starts[zone]);
            gpuc__prefetch_records(&zoned[2], zone, size);
        }
        const char *start = zoned->records + zoned->starts[zone] * (4 + size);
        const char *end = zoned->records + zoned->starts[zone + 1] * (4 + size);
        if (size == 4)
            gpuc__apply_records(table, step, 4, start, end);
        else if (size == 8)
            gpuc__apply_records(table, step, 8, start, end);
        else
            gpuc__apply_records(table, step, size, start, end);
    }
}

static uint64_t gpuc__scatter_index(const gpuc__run *run, uint64_t i)
{
    const gpuc_operand *indices = &run->task->operands[GPUC_SECOND];
    return gpuc__index_at(gpuc__element(indices, i), GPUC_TYPE_SIZE(indices->type), 0);
}

/* A tile has the destination from its own first index up or down to the next tile's. It may also
 * meet that one, which the later tile writes. */
static void gpuc__scatter_ordered_tile(const gpuc__run *run, gpuc__workspace *workspace,
                                       uint64_t first, size_t count)
{
    bool *const failed = *(bool *const *)run->job;
    const bool last = first + count == run->count;
    const uint64_t own = gpuc__scatter_index(run, first);
    const uint64_t next = gpuc__scatter_index(run, first + count - last);
    const uint64_t least = gpuc__min(own, next), span = gpuc__max(own, next) - least;
    if (gpuc__load(failed) || gpuc__scatter_within(run, workspace, first, count,
                                                   least + (next < own && !last), span + last))
        return;
    for (size_t i = 0; i < count; i++) {
        if (gpuc__scatter_index(run, first + i) - least > span) {
            gpuc__store(failed, true);
            return;
        }
    }
}

/* Tries the task as if its indices rose or fell throughout, and says whether they did so closely
 * enough. If not, it has written only elements that the task writes anyway. */
static bool gpuc__scatter_in_order(gpuc__run *run)
{
    bool rises = true, falls = true, failed = false, *const shared = &failed;
    uint64_t before = gpuc__scatter_index(run, 0);
    for (uint64_t at = 0; (rises || falls) && at < run->count + run->tile; at += run->tile) {
        const uint64_t index = gpuc__scatter_index(run, gpuc__min(at, run->count - 1));
        if (index >= gpuc__index_limit(run))
            return false;
        rises &= index >= before;
        falls &= index <= before;
        before = index;
    }
    if (!rises && !falls)
        return false;
    run->job = &shared;
    gpuc__for_tiles(run, gpuc__scatter_ordered_tile);
    run->job = NULL;
    return !failed;
}

static size_t gpuc__zoned_tile_count(const gpuc_task *task)
{
    return GPUC__TILE_BYTES / gpuc__max(4 + GPUC_TYPE_SIZE(task->operands[GPUC_SOURCE].type), 8);
}

/* Sorting is three times the work of writing to a destination that fits the cache. A zone has up to
 * 2^32 elements. */
static bool gpuc__zoned(const gpuc__cpu *cpu, const gpuc_task *task, uint64_t count)
{
    const gpuc_operand *table = &task->operands[GPUC_DESTINATION];
    const bool cached = table->count * gpuc__byte_step(table) < 2 * (uint64_t)GPUC__DISTANT_BYTES;
    return !(task->uses & GPUC_USES_DISTINCT) && cpu->pool.size >= (cached ? 2U : 1U) &&
           count > 4 * gpuc__zoned_tile_count(task) && table->count <= (uint64_t)GPUC__ZONES << 32;
}

static uint64_t gpuc__scatter_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    const uint64_t tiles = gpuc__divide_up(task->count, gpuc__zoned_tile_count(task));
    return gpuc__zoned(cpu, task, task->count)
               ? gpuc__min(tiles, GPUC__ZONE_TILES) * sizeof(gpuc__zoned_tile)
               : 0;
}

static void gpuc__scatter_by_zones(gpuc__run *run)
{
    const uint64_t count = run->count, last = gpuc__index_limit(run) - 1;
    gpuc__zoning zoning = {0, gpuc__zoned_tile_count(run->task), 0, 0};
    while (last >> zoning.shift >= GPUC__ZONES ||
           gpuc__byte_step(run->destination) << zoning.shift < 128)
        zoning.shift++;
    run->job = &zoning;
    run->streaming = count / zoning.tile * GPUC__TILE_BYTES >= run->cpu->stream_bytes;
    for (; zoning.first < count; zoning.first += zoning.count) {
        zoning.count = gpuc__min(count - zoning.first, zoning.tile * GPUC__ZONE_TILES);
        run->count = zoning.count;
        run->tile = zoning.tile;
        gpuc__for_tiles(run, gpuc__zone_tile);
        run->count = (last >> zoning.shift) + 1;
        run->tile = 1;
        gpuc__for_tiles(run, gpuc__fill_zone);
    }
    run->job = NULL;
}

static void gpuc__cpu_scatter(gpuc__run *run)
{
    run->tile /= GPUC__INDEXED_COST;
    if (run->task->uses & GPUC_USES_DISTINCT)
        gpuc__for_tiles(run, gpuc__scatter_tile);
    else if (run->count > run->tile && gpuc__scatter_in_order(run))
        return;
    else if (run->table_count && gpuc__zoned(run->cpu, run->task, run->count))
        gpuc__scatter_by_zones(run);
    else
        for (uint64_t tile = 0; tile * run->tile < run->count; tile++)
            gpuc__scatter_tile(run, run->workspace, tile * run->tile, gpuc__tile_count(run, tile));
}

GPUC__DEFINE_KERNEL(gpuc__scatter_kernel, gpuc__cpu_scatter, gpuc__scatter_scratch)

/* ---- Sequences ---- */

/* f(k) for `count` keys k from `key`. */
static void gpuc__sequence_values(const gpuc__run *run, char *out, uint64_t key, size_t count)
{
    const gpuc_operand *table = &run->task->operands[GPUC_TABLE];
    const size_t size = GPUC_TYPE_SIZE(table->type);
    if (run->task->function) {
        gpuc__call_map(run, run->task->function, out, NULL, NULL, key, count);
    } else if (table->type) {
        gpuc__move(out, size, gpuc__element(table, key), gpuc__byte_step(table), size, count);
    } else {
        run->loops->ramp(out, run->task, key, count);
    }
}

/* Writes as many of `count` elements as one call of a loop can, and says how many. */
static size_t gpuc__sequence_piece(const gpuc__run *run, char *values, char *out, uint64_t first,
                                   size_t count)
{
    const gpuc_task *task = run->task;
    const uint64_t key = first / task->batch % task->period;
    if (task->batch == 1) {
        count = gpuc__min(count, task->period - key);
        gpuc__sequence_values(run, out, key, count);
        return count;
    }
    const size_t size = GPUC_TYPE_SIZE(run->generated);
    const size_t lead = gpuc__min(task->batch - first % task->batch, count);
    const size_t batch = gpuc__min(task->batch, count);
    const size_t keys = gpuc__min(1 + gpuc__divide_up(count - lead, batch),
                                  gpuc__min(task->period - key, GPUC__STRIP_BYTES / size));
    count = gpuc__min(count, lead + (keys - 1) * batch);
    gpuc__sequence_values(run, values, key, keys);
    gpuc__repeat(run, out, values, size, lead, batch, count);
    return count;
}

static void gpuc__generate_sequence(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc_task *task = run->task;
    if (task->batch == 1 && task->period == UINT64_MAX) {
        gpuc__sequence_values(run, out, first, count);
        return;
    }
    const size_t size = GPUC_TYPE_SIZE(run->generated);
    const size_t cycle = gpuc__min(gpuc__extent(task->batch, task->period, 0), count);
    for (size_t at = 0; at < cycle;)
        at += gpuc__sequence_piece(run, workspace->strips[1], out + at * size, first + at,
                                   cycle - at);
    gpuc__replicate(out, cycle * size, count * size);
}

/* A table's count may lower the period, and the ramp of a half float is that of an f32. */
static void gpuc__cpu_sequence(gpuc__run *run)
{
    const gpuc_task *const given = run->task;
    const gpuc_type type = run->destination->type;
    gpuc_type generated = given->function ? gpuc__passed_as(type) : gpuc__computed_as(type);
    gpuc_task task;
    if (given->operands[GPUC_TABLE].type) {
        if (run->count && !run->table_count) {
            gpuc__fault(run);
            return;
        }
        task = *given;
        task.period = gpuc__min(task.period, run->table_count);
        generated = type;
        run->task = &task;
    } else if (!given->function && gpuc__is_half(type)) {
        task = *given;
        task.value[0] = gpuc__converted(run, GPUC_F32, task.value[0], type);
        task.step = gpuc__converted(run, GPUC_F32, task.step, type);
        run->task = &task;
    }
    gpuc__generate_all(run, generated, run->tile, gpuc__generate_sequence);
    run->task = given;
}

GPUC__DEFINE_KERNEL(gpuc__sequence_kernel, gpuc__cpu_sequence, NULL)

/* ---- Sort: its scratch and its segments. sort/sorter.h says how it works ---- */

/* ---- What the parts of a sort share ----
 *
 * A range that fits a thread's desk is a leaf, and is sorted there. A longer one is split stably
 * into buckets, on a scale that a sample suggests, from the source into the scratch and from then
 * on between the scratch and the destination. All threads split a long range together, and then
 * each takes buckets of its own. A range that is sorted already is only copied, and one of few
 * distinct keys is only counted. */

enum {
    GPUC__SORT_STRIP = 512, /* the keys that are ranked at a time outside a leaf */
    GPUC__MOST_SHARED_RANGES = 256
};

/* How the keys of a sort or a merge compare. */
typedef struct gpuc__order {
    const gpuc__word_loops *loops;
    gpuc__ranking ranking;
    size_t size; /* of a key */
} gpuc__order;

/* Elements a step of bytes apart. */
typedef struct gpuc__column {
    char *start;
    size_t step;
} gpuc__column;

/* A place for all the elements. In an argsort, absent values are the elements' own indices, and
 * absent keys are looked up in the source by the values. */
typedef struct gpuc__side {
    gpuc__column keys, values;
} gpuc__side;

typedef struct gpuc__range {
    uint64_t first, count;
    const gpuc__side *side; /* where its elements are now */
    uint32_t depth;         /* how many splits made it */
} gpuc__range;

typedef struct gpuc__sorter {
    const gpuc__run *run;
    gpuc__order order;
    size_t value_size; /* 0 for none */
    size_t leaf;       /* the most elements in one */
    gpuc__side source, scratch, destination;
    uint64_t *table; /* the counts of a split that threads share */
    uint64_t table_size;
    /* Ranges longer than `long_range` wait here until all threads can turn to them. */
    uint64_t long_range;
    uint32_t waiting_count;
    gpuc__range *waiting;
} gpuc__sorter;

/* One pass over a range, in parts that threads share. It starts a larger struct of the pass's. */
typedef struct gpuc__pass gpuc__pass;
typedef void gpuc__part_work(gpuc__pass *pass, gpuc__desk *desk, uint64_t part);
struct gpuc__pass {
    gpuc__team team;
    gpuc__sorter *sorter;
    gpuc__desk *desk; /* of the thread that leads */
    gpuc__range range;
    uint64_t parts; /* of the range */
    bool shared;    /* else the thread that leads does it all */
    gpuc__part_work *each;
};

/* ---- columns.c */

GPUC__SHARED gpuc__order gpuc__order_of(const gpuc__run *run);

/* An absent operand gives an absent column. */
GPUC__SHARED gpuc__column gpuc__column_of(const gpuc_operand *operand);

static inline char *gpuc__cell(gpuc__column column, uint64_t index)
{
    return column.start + index * column.step;
}

static inline void gpuc__copy_cell(char *out, const char *in, size_t size)
{
    if (size == 4)
        memmove(out, in, 4);
    else if (size == 8)
        memmove(out, in, 8);
    else
        memmove(out, in, size);
}

/* Ranks keys into `words`, which has slack. Returns whether the ranks keep all their bits. */
GPUC__SHARED bool gpuc__rank_keys(const gpuc__order *order, char *words, gpuc__column keys,
                                  uint64_t first, size_t count);
/* Turns ranks into dense keys, in place. */
GPUC__SHARED void gpuc__unrank_keys(const gpuc__order *order, char *words, size_t count);
/* A side's keys from `first`: where they are, or if they must be looked up, in `buffer`. */
GPUC__SHARED gpuc__column gpuc__keys_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                        uint64_t first, size_t count, char *buffer);
GPUC__SHARED gpuc__column gpuc__values_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                          uint64_t first, size_t count, char *buffer);
GPUC__SHARED bool gpuc__rank_side(const gpuc__sorter *sorter, char *words, const gpuc__side *side,
                                  uint64_t first, size_t count);
/* Element i of `out` becomes the one of `in` that the low 16 bits of places[i] name. */
GPUC__SHARED void gpuc__permute(gpuc__column out, gpuc__column in, size_t size,
                                const uint64_t *places, size_t count);
/* Writes the indices from `first`. */
GPUC__SHARED void gpuc__number_cells(gpuc__column out, size_t size, uint64_t first, size_t count);

/* ---- leaf.c */

/* Sorts each of the desk's segments, which are counted from `first`, into the destination. */
GPUC__SHARED void gpuc__sort_leaf(const gpuc__sorter *sorter, gpuc__desk *desk,
                                  const gpuc__side *side, uint64_t first, size_t segments);

/* ---- passes.c */

/* Calls `each` for `parts` parts, in any order. */
GPUC__SHARED void gpuc__run_pass(gpuc__pass *pass, uint64_t parts, gpuc__part_work *each);
/* The pass over a range, with as many parts as suit it. */
GPUC__SHARED gpuc__pass gpuc__pass_over(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                                        bool shared);
/* Where one of the range's parts starts, and the one before it ends. */
GPUC__SHARED uint64_t gpuc__part_start(const gpuc__pass *pass, uint64_t part);
/* Says whether the range is sorted. Given `bounds`, it reads all of it, and finds them. */
GPUC__SHARED bool gpuc__survey_range(const gpuc__pass *pass, gpuc__bounds *bounds);
GPUC__SHARED void gpuc__copy_range(const gpuc__pass *pass, const gpuc__side *to);
/* Sorts keys that have no values by counting each, or returns false if too many differ. */
GPUC__SHARED bool gpuc__sort_by_census(const gpuc__pass *pass);

/* ---- split.c */

/* Sorts a range into the destination on this thread, or if it is long, leaves it waiting. */
GPUC__SHARED void gpuc__sort_range(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range);
/* Sorts the waiting ranges, with every thread. */
GPUC__SHARED void gpuc__sort_waiting(gpuc__sorter *sorter, gpuc__desk *desk);

#include <assert.h>

static_assert(sizeof(gpuc__desk) <= sizeof(gpuc__workspace), "a desk must fit a workspace");

/* The scratch holds the keys, then the values, and then the table. */
typedef struct gpuc__sort_layout {
    size_t value_size;
    uint64_t values, table, end;
} gpuc__sort_layout;

static gpuc__sort_layout gpuc__lay_out_sort(const gpuc_task *task)
{
    const int values = task->uses & GPUC_USES_INDICES ? GPUC_DESTINATION : GPUC_SECOND_DESTINATION;
    gpuc__sort_layout layout = {GPUC_TYPE_SIZE(task->operands[values].type), 0, 0, 0};
    if (task->count <= GPUC__MOST_LONG_WORDS &&
        task->count * layout.value_size <= 8 * GPUC__MOST_LONG_WORDS)
        return layout; /* it all happens on a desk */
    layout.values =
        gpuc__round_up(task->count * GPUC_TYPE_SIZE(task->operands[GPUC_SOURCE].type), 64);
    layout.table = layout.values + gpuc__round_up(task->count * layout.value_size, 64);
    layout.end = layout.table + gpuc__min(layout.table / 25, 8 << 20);
    return layout;
}

static uint64_t gpuc__sort_scratch_bytes(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__lay_out_sort(task).end;
}

/* ---- Segments. Segment i ends at offset i, and one more ends at the count. */

enum { GPUC__CHECKED_OFFSETS = 32 << 10, GPUC__BATCH_ELEMENTS = 4 << 10 };

typedef struct gpuc__segmenting {
    gpuc__pass pass;
    gpuc__column offsets;
    gpuc_type type;
    uint64_t offset_count;
    bool faulty;
} gpuc__segmenting;

/* A negative offset comes out past any count. */
static inline uint64_t gpuc__segment_start(const gpuc__segmenting *all, uint64_t segment)
{
    if (!segment || segment > all->offset_count)
        return segment ? all->pass.range.count : 0;
    const char *cell = gpuc__cell(all->offsets, segment - 1);
    const int64_t offset = gpuc__word_at(cell, GPUC_TYPE_SIZE(all->type), 0);
    return all->type == GPUC_U32 ? (uint32_t)offset : (uint64_t)offset;
}

static void gpuc__check_sort_offsets(gpuc__pass *pass, gpuc__desk *desk, uint64_t block)
{
    (void)desk;
    gpuc__segmenting *all = (gpuc__segmenting *)pass;
    const uint64_t first = block * GPUC__CHECKED_OFFSETS;
    const uint64_t end = gpuc__min(first + GPUC__CHECKED_OFFSETS, all->offset_count + 1);
    for (uint64_t segment = first; segment < end; segment++)
        if (gpuc__segment_start(all, segment) > gpuc__segment_start(all, segment + 1))
            gpuc__store(&all->faulty, true);
}

/* The first segment that starts at `element` or later. */
static uint64_t gpuc__segment_from(const gpuc__segmenting *all, uint64_t element)
{
    uint64_t low = 0, high = all->offset_count + 1;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (gpuc__segment_start(all, middle) < element)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sorts the segments that start in a part. Short ones go in batches, as one leaf. */
static void gpuc__sort_segments(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__segmenting *all = (gpuc__segmenting *)pass;
    const uint64_t last = gpuc__part_start(pass, part + 1);
    uint64_t segment = gpuc__segment_from(all, gpuc__part_start(pass, part));
    for (uint64_t first; (first = gpuc__segment_start(all, segment)) < last;) {
        size_t batched = 0;
        uint64_t start = first, end = first;
        desk->segments[0] = 0;
        for (; start < last && batched < GPUC__MOST_BATCHED; start = end, segment++) {
            end = gpuc__segment_start(all, segment + 1);
            if (end - first > GPUC__BATCH_ELEMENTS)
                break;
            desk->segments[batched + 1] = (uint16_t)(end - first);
            batched += end > start;
        }
        if (batched) {
            gpuc__sort_leaf(pass->sorter, desk, pass->range.side, first, batched);
        } else {
            const gpuc__range range = {first, end - first, pass->range.side, 0};
            gpuc__sort_range(pass->sorter, desk, range);
            segment++;
        }
    }
}

static void gpuc__sort_by_offsets(const gpuc__pass *whole)
{
    const gpuc__run *run = whole->sorter->run;
    const gpuc_operand *offsets = &run->task->operands[GPUC_TABLE];
    gpuc__segmenting all = {*whole, gpuc__column_of(offsets), offsets->type, run->table_count,
                            false};
    gpuc__run_pass(&all.pass, all.offset_count / GPUC__CHECKED_OFFSETS + 1,
                   gpuc__check_sort_offsets);
    all.pass.parts = gpuc__divide_up(run->count, 2 * GPUC__BATCH_ELEMENTS);
    if (all.faulty)
        gpuc__fault(run);
    else
        gpuc__run_pass(&all.pass, all.pass.parts, gpuc__sort_segments);
}

/* ---- The kernel */

static void gpuc__place_sides(gpuc__sorter *sorter, const gpuc__run *run)
{
    const gpuc_operand *operands = run->task->operands;
    const gpuc__sort_layout layout = gpuc__lay_out_sort(run->task);
    sorter->value_size = layout.value_size;
    sorter->source.keys = gpuc__column_of(run->source);
    if (run->task->uses & GPUC_USES_INDICES) {
        sorter->destination.values = gpuc__column_of(run->destination);
    } else {
        sorter->source.values = gpuc__column_of(&operands[GPUC_SECOND]);
        sorter->destination.keys = gpuc__column_of(run->destination);
        sorter->destination.values = gpuc__column_of(&operands[GPUC_SECOND_DESTINATION]);
    }
    if (!layout.end)
        return;
    char *scratch = (char *)run->scratch;
    const gpuc__side side = {
        {scratch, sorter->order.size},
        {layout.value_size ? scratch + layout.values : NULL, layout.value_size}};
    sorter->scratch = side;
    sorter->table = (uint64_t *)(void *)(scratch + layout.table);
    sorter->table_size = (layout.end - layout.table) / sizeof *sorter->table;
}

/* An argsort in place would lose the keys that it looks up, so the scratch becomes their source. */
static void gpuc__keep_keys(gpuc__sorter *sorter, const gpuc__pass *whole)
{
    const gpuc__column absent = {NULL, 0};
    const gpuc__side copy = {sorter->scratch.keys, absent};
    gpuc__copy_range(whole, &copy);
    sorter->source.keys = copy.keys;
    sorter->scratch.keys = absent;
}

static void gpuc__cpu_sort(gpuc__run *run)
{
    gpuc__range waiting[GPUC__MOST_SHARED_RANGES];
    gpuc__desk *desk = (gpuc__desk *)(void *)run->workspace;
    gpuc__sorter sorter;
    gpuc__clear(&sorter, sizeof sorter);
    sorter.run = run;
    sorter.order = gpuc__order_of(run);
    gpuc__place_sides(&sorter, run);
    const bool short_words =
        !sorter.value_size && sorter.order.size < 8 && !sorter.order.ranking.infinity;
    sorter.leaf = short_words ? GPUC__MOST_SHORT_WORDS : GPUC__MOST_LONG_WORDS;
    /* Waiting ranges are disjoint, so this many fit. */
    const uint64_t shares = gpuc__min(4 * (run->cpu->pool.size + 1), GPUC__MOST_SHARED_RANGES);
    sorter.long_range = gpuc__max(run->count / shares, sorter.leaf);
    sorter.waiting = waiting;
    /* Even in place, a long destination has left the cache by the time that it is written. */
    run->streaming = sorter.destination.keys.step == sorter.order.size &&
                     run->count * sorter.order.size >= run->cpu->stream_bytes;

    const gpuc__range range = {0, run->count, &sorter.source, 0};
    const gpuc__pass whole = gpuc__pass_over(&sorter, desk, range, true);
    if (run->count > sorter.leaf && sorter.destination.values.start == sorter.source.keys.start)
        gpuc__keep_keys(&sorter, &whole);
    if (run->task->uses & GPUC_USES_TABLE)
        gpuc__sort_by_offsets(&whole);
    else
        gpuc__sort_range(&sorter, desk, range);
    gpuc__sort_waiting(&sorter, desk);
    if (run->streaming)
        gpuc__stream_fence();
}

GPUC__DEFINE_KERNEL(gpuc__sort_kernel, gpuc__cpu_sort, gpuc__sort_scratch_bytes)

/* ---- Between the views of a sort and its words ---- */

GPUC__SHARED gpuc__order gpuc__order_of(const gpuc__run *run)
{
    const gpuc_type type = run->source->type;
    const size_t size = GPUC_TYPE_SIZE(type);
    const uint64_t sign = UINT64_C(1) << 63;
    const uint64_t reverse = run->task->uses & GPUC_USES_DESCENDING ? UINT64_MAX : 0;
    gpuc__order order = {gpuc__word_loops_for(run->cpu->width, size), {reverse, 0}, size};
    if (gpuc__is_float(type)) {
        order.ranking.flip &= sign;
        order.ranking.infinity = gpuc__infinity_bits(type) << (64 - 8 * size);
    } else if (GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED) {
        order.ranking.flip ^= sign;
    }
    return order;
}

GPUC__SHARED gpuc__column gpuc__column_of(const gpuc_operand *operand)
{
    const gpuc__column column = {operand->start.memory ? gpuc__element(operand, 0) : NULL,
                                 operand->stride * GPUC_TYPE_SIZE(operand->type)};
    return column;
}

GPUC__SHARED bool gpuc__rank_keys(const gpuc__order *order, char *words, gpuc__column keys,
                                  uint64_t first, size_t count)
{
    const size_t size = order->size;
    const char *in = gpuc__cell(keys, first);
    uint32_t *wide = (uint32_t *)(void *)words;
    if (size >= 4 && keys.step == size)
        return order->loops->rank(words, in, count, order->ranking);
    if (size >= 4)
        gpuc__move(words, size, in, keys.step, size, count);
    for (size_t i = 0; size == 2 && i < count; i++)
        wide[i] = (uint32_t) * (const uint16_t *)(const void *)(in + i * keys.step) << 16;
    for (size_t i = 0; size == 1 && i < count; i++)
        wide[i] = (uint32_t)(uint8_t)in[i * keys.step] << 24;
    return order->loops->rank(words, words, count, order->ranking);
}

GPUC__SHARED void gpuc__unrank_keys(const gpuc__order *order, char *words, size_t count)
{
    const size_t size = order->size;
    const uint32_t *wide = (const uint32_t *)(void *)words;
    order->loops->unrank(words, count, order->ranking);
    for (size_t i = 0; size == 2 && i < count; i++) {
        const uint16_t key = (uint16_t)(wide[i] >> 16);
        memcpy(words + 2 * i, &key, 2);
    }
    for (size_t i = 0; size == 1 && i < count; i++)
        words[i] = (char)(wide[i] >> 24);
}

GPUC__SHARED gpuc__column gpuc__keys_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                        uint64_t first, size_t count, char *buffer)
{
    gpuc__column keys = side->keys;
    if (keys.start) {
        keys.start = gpuc__cell(keys, first);
        return keys;
    }
    /* As far apart as their ranks, which can then take their place. */
    keys.start = buffer;
    keys.step = sorter->order.loops->size;
    for (size_t i = 0; i < count; i++) {
        const void *value = gpuc__cell(side->values, first + i);
        const uint64_t index =
            sorter->value_size == 4 ? *(const uint32_t *)value : *(const uint64_t *)value;
        gpuc__copy_cell(gpuc__cell(keys, i), gpuc__cell(sorter->source.keys, index),
                        sorter->order.size);
    }
    return keys;
}

GPUC__SHARED gpuc__column gpuc__values_at(const gpuc__sorter *sorter, const gpuc__side *side,
                                          uint64_t first, size_t count, char *buffer)
{
    gpuc__column values = {buffer, sorter->value_size};
    if (side->values.start) {
        values.start = gpuc__cell(side->values, first);
        values.step = side->values.step;
    } else {
        gpuc__number_cells(values, sorter->value_size, first, count);
    }
    return values;
}

GPUC__SHARED bool gpuc__rank_side(const gpuc__sorter *sorter, char *words, const gpuc__side *side,
                                  uint64_t first, size_t count)
{
    return gpuc__rank_keys(&sorter->order, words, gpuc__keys_at(sorter, side, first, count, words),
                           0, count);
}

static inline void gpuc__permute_sized(gpuc__column out, gpuc__column in, size_t size,
                                       const uint64_t *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(gpuc__cell(out, i), gpuc__cell(in, (uint16_t)places[i]), size);
}

GPUC__SHARED void gpuc__permute(gpuc__column out, gpuc__column in, size_t size,
                                const uint64_t *places, size_t count)
{
    if (size == 1)
        gpuc__permute_sized(out, in, 1, places, count);
    else if (size == 2)
        gpuc__permute_sized(out, in, 2, places, count);
    else if (size == 4)
        gpuc__permute_sized(out, in, 4, places, count);
    else if (size == 8)
        gpuc__permute_sized(out, in, 8, places, count);
    else
        gpuc__permute_sized(out, in, size, places, count);
}

GPUC__SHARED void gpuc__number_cells(gpuc__column out, size_t size, uint64_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpuc__set_word(gpuc__cell(out, i), size, 0, (int64_t)(first + i));
}

/* ---- Sorting what fits a desk ----
 *
 * Keys alone are sorted as their ranks. Otherwise each long word holds a rank above the element's
 * place, which makes the sort stable, and the elements then follow their words. */

enum { GPUC__PLACE_BITS = 16 };

static inline uint64_t gpuc__tag(uint64_t rank, size_t place)
{
    return rank << GPUC__PLACE_BITS | place;
}

/* Sorts a run of words by the `dropped` low bits of their ranks, for which they had no room. */
static void gpuc__settle_run(gpuc__desk *desk, size_t first, size_t end, int dropped,
                             int64_t lowest)
{
    uint64_t *words = (uint64_t *)(void *)desk->words;
    const uint64_t *ranks = (const uint64_t *)(void *)desk->spare;
    const bool few = end - first <= GPUC__WINDOW;
    for (size_t i = first; i < end; i++) {
        const size_t place = (uint16_t)words[i];
        const uint64_t word =
            gpuc__tag((ranks[place] - (uint64_t)lowest) % (UINT64_C(1) << dropped), place);
        size_t to = i;
        for (; few && to > first && words[to - 1] > word; to--)
            words[to] = words[to - 1];
        words[to] = word;
    }
    if (!few)
        gpuc__add_pile(desk, first, end - first);
}

static void gpuc__settle_ties(const gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                              size_t segments, int dropped, int64_t lowest)
{
    const uint64_t *words = (const uint64_t *)(void *)desk->words;
    bool ranked = false;
    for (size_t segment = 0; segment < segments; segment++) {
        const size_t last = desk->segments[segment + 1];
        for (size_t first = desk->segments[segment], end; first < last; first = end) {
            end = first + 1;
            while (end < last && !((words[first] ^ words[end]) >> GPUC__PLACE_BITS))
                end++;
            if (end - first == 1)
                continue;
            if (!ranked)
                gpuc__rank_side(sorter, desk->spare, range.side, range.first, range.count);
            ranked = true;
            gpuc__settle_run(desk, first, end, dropped, lowest);
        }
    }
    gpuc__sort_piles(sorter->order.loops, desk);
}

/* Leaves the elements' places in the words, in sorted order. */
static void gpuc__sort_places(const gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                              size_t segments)
{
    const gpuc__word_loops *loops = gpuc__word_loops_for(sorter->run->cpu->width, 8);
    uint64_t *words = (uint64_t *)(void *)desk->words;
    gpuc__bounds bounds = {0, 0};
    int dropped = 0;
    if (sorter->order.size == 8) {
        gpuc__rank_side(sorter, desk->words, range.side, range.first, range.count);
        bounds = loops->bounds(desk->words, range.count);
        dropped = gpuc__shift_to_fit(gpuc__spread(bounds), 63 - GPUC__PLACE_BITS);
        for (size_t i = 0; i < range.count; i++)
            words[i] = gpuc__tag((words[i] - (uint64_t)bounds.lowest) >> dropped, i);
    } else {
        gpuc__rank_side(sorter, desk->spare, range.side, range.first, range.count);
        for (size_t i = 0; i < range.count; i++)
            words[i] = gpuc__tag((uint64_t)gpuc__word_at(desk->spare, 4, i), i);
    }
    desk->settled = GPUC__PLACE_BITS;
    desk->floats = false;
    gpuc__sort_words(loops, desk, segments);
    if (dropped)
        gpuc__settle_ties(sorter, desk, range, segments, dropped, bounds.lowest);
}

/* Reading a column in order first is faster than missing the cache at random, and lets it be its
 * own destination. One that is too large for the spare goes through the scratch, if it must. */
static void gpuc__follow_places(gpuc__desk *desk, gpuc__range range, size_t size, gpuc__column out,
                                gpuc__column in, gpuc__column scratch)
{
    const bool fits = range.count * size <= sizeof desk->spare;
    gpuc__column from = {desk->spare, size};
    if (!fits) {
        from = in.start == out.start ? scratch : in;
        from.start = gpuc__cell(from, range.first);
    }
    if (!in.start)
        gpuc__number_cells(from, size, range.first, range.count);
    else if (fits || in.start == out.start)
        gpuc__move(from.start, from.step, gpuc__cell(in, range.first), in.step, size, range.count);
    out.start = gpuc__cell(out, range.first);
    gpuc__permute(out, from, size, (const uint64_t *)(void *)desk->words, range.count);
}

GPUC__SHARED void gpuc__sort_leaf(const gpuc__sorter *sorter, gpuc__desk *desk,
                                  const gpuc__side *side, uint64_t first, size_t segments)
{
    const gpuc__range range = {first, desk->segments[segments], side, 0};
    const gpuc__side *to = &sorter->destination;
    if (!sorter->value_size && gpuc__rank_side(sorter, desk->words, side, first, range.count)) {
        desk->settled = 0;
        desk->floats = sorter->order.ranking.infinity;
        gpuc__sort_words(sorter->order.loops, desk, segments);
        gpuc__unrank_keys(&sorter->order, desk->words, range.count);
        gpuc__emit(sorter->run, sorter->run->destination, first, desk->words, range.count, NULL);
        return;
    }
    gpuc__sort_places(sorter, desk, range, segments);
    if (to->keys.start)
        gpuc__follow_places(desk, range, sorter->order.size, to->keys, side->keys,
                            sorter->scratch.keys);
    if (sorter->value_size)
        gpuc__follow_places(desk, range, sorter->value_size, to->values, side->values,
                            sorter->scratch.values);
}

/* ---- Merge ----
 *
 * Each tile of the destination finds by a search which elements are its own. It merges their ranks
 * into a list of places, which the keys and the values then follow. */

enum { GPUC__MERGE_STRIP = 2 << 10 };

typedef struct gpuc__merger {
    gpuc__run run; /* its count is the destination's */
    gpuc__order order;
    gpuc__column first, second;
    uint64_t first_count, second_count;
} gpuc__merger;

static int64_t gpuc__rank_of(const gpuc__order *order, gpuc__column keys, uint64_t index)
{
    int64_t words[GPUC__WORDS_SLACK / 8];
    gpuc__rank_keys(order, (char *)words, keys, index, 1);
    return gpuc__word_at((char *)words, order->loops->size, 0);
}

/* How many of the first `done` results come from the first view: from `low` to `high`. */
static uint64_t gpuc__merge_path(const gpuc__merger *merger, uint64_t done, uint64_t low,
                                 uint64_t high)
{
    low = gpuc__max(low, done - gpuc__min(done, merger->second_count));
    high = gpuc__min(high, merger->first_count);
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (gpuc__rank_of(&merger->order, merger->second, done - middle - 1) <
            gpuc__rank_of(&merger->order, merger->first, middle))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A strip's share of one of the two views. */
typedef struct gpuc__share {
    uint64_t first;
    size_t count;
} gpuc__share;

/* Leaves in the spare the merged ranks, if they are all that it takes. Otherwise it leaves places,
 * in which the second's elements start one past the end of the first's, and returns true. */
static bool gpuc__merge_ranks(const gpuc__merger *merger, gpuc__desk *desk, gpuc__share a,
                              gpuc__share b)
{
    const gpuc__order *order = &merger->order;
    const size_t size = order->loops->size, second = a.count + 1;
    const int64_t highest = gpuc__highest_word(size);
    char *words = desk->words;
    bool placing = merger->run.task->uses & GPUC_USES_SECOND_DESTINATION;
    if (a.count)
        placing |= !gpuc__rank_keys(order, words, merger->first, a.first, a.count);
    if (b.count)
        placing |= !gpuc__rank_keys(order, words + second * size, merger->second, b.first, b.count);
    size_t end = second + b.count;
    for (; end > second && gpuc__word_at(words, size, end - 1) == highest; end--)
        gpuc__set_word(desk->spare, placing ? 8 : size, end - 2,
                       placing ? (int64_t)end - 1 : highest);
    gpuc__set_word(words, size, a.count, highest);
    gpuc__set_word(words, size, end, highest);
    order->loops->merge(desk->spare, words, second, end - 1, placing);
    return placing;
}

static void gpuc__merge_column(const gpuc_operand *destination, const gpuc_operand *first,
                               const gpuc_operand *second, const uint64_t *places, char *cells,
                               gpuc__share a, gpuc__share b)
{
    const size_t size = GPUC_TYPE_SIZE(destination->type);
    const gpuc__column both = {cells, size};
    const gpuc__column out = {gpuc__element(destination, a.first + b.first),
                              destination->stride * size};
    if (a.count)
        gpuc__move(cells, size, gpuc__element(first, a.first), first->stride * size, size, a.count);
    if (b.count)
        gpuc__move(gpuc__cell(both, a.count + 1), size, gpuc__element(second, b.first),
                   second->stride * size, size, b.count);
    gpuc__permute(out, both, size, places, a.count + b.count);
}

static void gpuc__merge_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                             size_t count)
{
    const gpuc__merger *merger = (const gpuc__merger *)run;
    const gpuc_operand *operands = run->task->operands;
    /* Views that are not sorted can give places up to twice a strip, which stay in the desk. */
    const size_t strip = gpuc__min(GPUC__MERGE_STRIP, run->tile / 4);
    gpuc__desk *desk = (gpuc__desk *)(void *)workspace;
    uint64_t *places = (uint64_t *)(void *)desk->spare;
    uint64_t taken = gpuc__merge_path(merger, first, 0, first);
    for (uint64_t at = first; at < first + count; at += strip) {
        const size_t length = gpuc__min(strip, first + count - at);
        const uint64_t next = gpuc__merge_path(merger, at + length, taken, taken + length);
        const gpuc__share a = {taken, next - taken}, b = {at - taken, length - a.count};
        taken = next;
        if (!gpuc__merge_ranks(merger, desk, a, b)) {
            gpuc__unrank_keys(&merger->order, desk->spare, length);
            gpuc__emit(run, run->destination, at, desk->spare, length, NULL);
            continue;
        }
        gpuc__merge_column(run->destination, run->source, &operands[GPUC_TABLE], places,
                           desk->words, a, b);
        if (run->task->uses & GPUC_USES_SECOND_DESTINATION)
            gpuc__merge_column(&operands[GPUC_SECOND_DESTINATION], &operands[GPUC_SECOND],
                               &operands[GPUC_THIRD], places, desk->words, a, b);
    }
}

static void gpuc__cpu_merge(gpuc__run *run)
{
    gpuc__merger merger = {*run,
                           gpuc__order_of(run),
                           gpuc__column_of(run->source),
                           gpuc__column_of(&run->task->operands[GPUC_TABLE]),
                           run->count,
                           run->table_count};
    merger.run.count += run->table_count;
    merger.run.streaming = run->destination->stride == 1 &&
                           merger.run.count * merger.order.size >= run->cpu->stream_bytes;
    merger.run.tile =
        GPUC__TILE_BYTES /
        gpuc__max(merger.order.size, GPUC_TYPE_SIZE(run->task->operands[GPUC_SECOND].type));
    gpuc__for_tiles(&merger.run, gpuc__merge_tile);
}

GPUC__DEFINE_KERNEL(gpuc__merge_kernel, gpuc__cpu_merge, NULL)

/* ---- Passes over a range, and those that spare it a split ---- */

static void gpuc__take_parts(gpuc__team *team, void *workspace)
{
    gpuc__pass *pass = (gpuc__pass *)team;
    for (uint64_t part; (part = gpuc__take_tile(team)) < team->tiles;)
        pass->each(pass, (gpuc__desk *)workspace, part);
    gpuc__stream_fence();
}

GPUC__SHARED void gpuc__run_pass(gpuc__pass *pass, uint64_t parts, gpuc__part_work *each)
{
    pass->each = each;
    pass->team.work = gpuc__take_parts;
    pass->team.tiles = parts;
    pass->team.ticket = 0;
    pass->team.seats = pass->shared && parts ? (uint32_t)gpuc__min(parts - 1, UINT32_MAX) : 0;
    gpuc__pool_run(&pass->sorter->run->cpu->pool, &pass->team, pass->desk);
}

GPUC__SHARED gpuc__pass gpuc__pass_over(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                                        bool shared)
{
    const uint64_t helpers = shared ? sorter->run->cpu->pool.size : 0;
    gpuc__pass pass;
    gpuc__clear(&pass, sizeof pass);
    pass.sorter = sorter;
    pass.desk = desk;
    pass.range = range;
    pass.parts = helpers ? gpuc__min(4 * (helpers + 1), range.count / (8 << 10) + 1) : 1;
    pass.shared = shared;
    return pass;
}

GPUC__SHARED uint64_t gpuc__part_start(const gpuc__pass *pass, uint64_t part)
{
    const uint64_t length = gpuc__round_up(gpuc__divide_up(pass->range.count, pass->parts), 64);
    return pass->range.first + gpuc__min(part * length, pass->range.count);
}

/* For the moment in which a part adds its findings to the others'. */
static void gpuc__lock_findings(bool *locked)
{
    for (uint32_t turns = 0; __atomic_exchange_n(locked, true, __ATOMIC_ACQUIRE);)
        gpuc__spin(&turns);
}

/* ---- The survey */

typedef struct gpuc__survey {
    gpuc__pass pass;
    gpuc__bounds *bounds;
    bool unsorted, locked;
} gpuc__survey;

static void gpuc__survey_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    gpuc__survey *survey = (gpuc__survey *)pass;
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    const uint64_t last = pass->range.first + pass->range.count;
    gpuc__bounds bounds = {INT64_MAX, INT64_MIN};
    /* A strip's last key is the next one's first. */
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP - 1) {
        const size_t count = gpuc__min(GPUC__SORT_STRIP, last - at);
        const bool unsorted = gpuc__load(&survey->unsorted);
        if (unsorted && !survey->bounds)
            return;
        gpuc__rank_side(pass->sorter, desk->words, pass->range.side, at, count);
        if (!unsorted && !loops->ascend(desk->words, count))
            gpuc__store(&survey->unsorted, true);
        if (survey->bounds) {
            const gpuc__bounds strip = loops->bounds(desk->words, count);
            bounds = gpuc__cover(bounds, strip.lowest, strip.highest);
        }
    }
    if (survey->bounds) {
        gpuc__lock_findings(&survey->locked);
        *survey->bounds = gpuc__cover(*survey->bounds, bounds.lowest, bounds.highest);
        gpuc__store(&survey->locked, false);
    }
}

GPUC__SHARED bool gpuc__survey_range(const gpuc__pass *pass, gpuc__bounds *bounds)
{
    gpuc__survey survey = {*pass, bounds, false, false};
    if (bounds) {
        bounds->lowest = INT64_MAX;
        bounds->highest = INT64_MIN;
    } else { /* most ranges give themselves away before it is worth waking a thread */
        gpuc__rank_side(pass->sorter, pass->desk->words, pass->range.side, pass->range.first, 64);
        if (!pass->sorter->order.loops->ascend(pass->desk->words, 64))
            return false;
    }
    gpuc__run_pass(&survey.pass, pass->parts, gpuc__survey_part);
    return !survey.unsorted;
}

/* ---- The copy */

typedef struct gpuc__range_copy {
    gpuc__pass pass;
    const gpuc__side *to;
} gpuc__range_copy;

static void gpuc__copy_column(gpuc__column out, gpuc__column in, size_t size, uint64_t first,
                              size_t count)
{
    if (!out.start || out.start == in.start)
        return;
    out.start = gpuc__cell(out, first);
    if (in.start)
        gpuc__move(out.start, out.step, gpuc__cell(in, first), in.step, size, count);
    else
        gpuc__number_cells(out, size, first, count);
}

static void gpuc__copy_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    (void)desk;
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__side *from = pass->range.side, *to = ((gpuc__range_copy *)pass)->to;
    const uint64_t first = gpuc__part_start(pass, part);
    const size_t count = gpuc__part_start(pass, part + 1) - first, size = sorter->order.size;
    if (sorter->run->streaming && from->keys.step == size && from->keys.start != to->keys.start)
        gpuc__emit(sorter->run, sorter->run->destination, first, gpuc__cell(from->keys, first),
                   count, NULL);
    else
        gpuc__copy_column(to->keys, from->keys, size, first, count);
    gpuc__copy_column(to->values, from->values, sorter->value_size, first, count);
}

GPUC__SHARED void gpuc__copy_range(const gpuc__pass *pass, const gpuc__side *to)
{
    gpuc__range_copy copy = {*pass, to};
    gpuc__run_pass(&copy.pass, pass->parts, gpuc__copy_part);
}

/* ---- The census */

enum {
    GPUC__TALLY_BITS = 12,
    GPUC__TALLY_SLOTS = 1 << GPUC__TALLY_BITS,
    GPUC__MOST_TALLIED = 1200
};

/* A hash table of ranks. A slot is free while its count is 0. */
typedef struct gpuc__rank_counts {
    struct {
        int64_t rank;
        uint64_t count;
    } slots[GPUC__TALLY_SLOTS];
    uint16_t used[GPUC__MOST_TALLIED + GPUC__SORT_STRIP];
    size_t used_count;
} gpuc__rank_counts;

typedef struct gpuc__census {
    gpuc__pass pass;
    gpuc__rank_counts *total;
    bool failed, locked;
} gpuc__census;

/* A tally lies past the words that a census sorts, in either half of a desk. */
static gpuc__rank_counts *gpuc__new_tally(char *half)
{
    gpuc__rank_counts *tally = (gpuc__rank_counts *)(void *)(half + (32 << 10));
    memset(tally, 0, sizeof *tally);
    tally->slots[0].rank = 1; /* so that no free slot holds a rank whose home it is */
    return tally;
}

static inline size_t gpuc__home_slot(int64_t rank)
{
    return (uint64_t)rank * UINT64_C(0x9e3779b97f4a7c15) >> (64 - GPUC__TALLY_BITS);
}

static size_t gpuc__find_slot(const gpuc__rank_counts *tally, int64_t rank)
{
    size_t slot = gpuc__home_slot(rank);
    while (tally->slots[slot].count && tally->slots[slot].rank != rank)
        slot = (slot + 1) % GPUC__TALLY_SLOTS;
    return slot;
}

/* The count of a rank, which the caller must raise if it is 0. */
static uint64_t *gpuc__tally_of(gpuc__rank_counts *tally, int64_t rank)
{
    const size_t slot = gpuc__find_slot(tally, rank);
    if (!tally->slots[slot].count) {
        tally->slots[slot].rank = rank;
        tally->used[tally->used_count++] = (uint16_t)slot;
    }
    return &tally->slots[slot].count;
}

static inline void gpuc__tally_words(gpuc__rank_counts *tally, const char *words, size_t size,
                                     size_t count)
{
    GPUC__FOURFOLD
    for (size_t i = 0; i < count; i++) {
        const int64_t rank = gpuc__word_at(words, size, i);
        const size_t slot = gpuc__home_slot(rank);
        if (__builtin_expect(tally->slots[slot].rank == rank, 1))
            tally->slots[slot].count++;
        else
            ++*gpuc__tally_of(tally, rank);
    }
}

static void gpuc__tally_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    gpuc__census *census = (gpuc__census *)pass;
    gpuc__rank_counts *tally = gpuc__new_tally(desk->spare), *total = census->total;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__min(GPUC__SORT_STRIP, end - at);
        const bool exact = gpuc__rank_side(pass->sorter, desk->words, pass->range.side, at, count);
        if (pass->sorter->order.size == 8)
            gpuc__tally_words(tally, desk->words, 8, count);
        else
            gpuc__tally_words(tally, desk->words, 4, count);
        if (!exact || tally->used_count > GPUC__MOST_TALLIED || gpuc__load(&census->failed)) {
            gpuc__store(&census->failed, true);
            return;
        }
    }
    gpuc__lock_findings(&census->locked);
    for (size_t i = 0; i < tally->used_count && total->used_count <= GPUC__MOST_TALLIED; i++)
        *gpuc__tally_of(total, tally->slots[tally->used[i]].rank) +=
            tally->slots[tally->used[i]].count;
    gpuc__store(&census->locked, false);
}

/* By now the total's used slots are in the order of their ranks. */
static void gpuc__repeat_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__sorter *sorter = pass->sorter;
    const gpuc__rank_counts *total = ((gpuc__census *)pass)->total;
    const size_t size = sorter->order.size, strip = GPUC__STRIP_BYTES / 2 / size;
    const uint64_t last = gpuc__part_start(pass, part + 1);
    uint64_t at = gpuc__part_start(pass, part), end = pass->range.first;
    for (const uint16_t *slot = total->used; at < last; slot++) {
        end = gpuc__min(end + total->slots[*slot].count, last);
        if (end <= at)
            continue;
        const size_t copies = gpuc__min(strip, end - at);
        gpuc__set_word(desk->words, sorter->order.loops->size, 0, total->slots[*slot].rank);
        gpuc__unrank_keys(&sorter->order, desk->words, 1);
        for (size_t made = 1; made < copies; made *= 2)
            memcpy(desk->words + made * size, desk->words, made * size);
        for (size_t count; at < end; at += count) {
            count = gpuc__min(strip - at % strip, end - at);
            gpuc__emit(sorter->run, sorter->run->destination, at, desk->words, count, NULL);
        }
    }
}

GPUC__SHARED bool gpuc__sort_by_census(const gpuc__pass *pass)
{
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    gpuc__desk *desk = pass->desk;
    gpuc__rank_counts *total = gpuc__new_tally(desk->words);
    gpuc__census census = {*pass, total, false, false};
    gpuc__run_pass(&census.pass, pass->parts, gpuc__tally_part);
    if (census.failed || total->used_count > GPUC__MOST_TALLIED)
        return false;
    for (size_t i = 0; i < total->used_count; i++)
        gpuc__set_word(desk->words, loops->size, i, total->slots[total->used[i]].rank);
    gpuc__sort_first_words(loops, desk, total->used_count);
    for (size_t i = 0; i < total->used_count; i++)
        total->used[i] =
            (uint16_t)gpuc__find_slot(total, gpuc__word_at(desk->words, loops->size, i));
    gpuc__run_pass(&census.pass, pass->parts, gpuc__repeat_part);
    return true;
}

/* ---- Splitting a range into buckets ---- */

#include <assert.h>

enum {
    GPUC__SHARED_SPLIT_BITS = 11,
    GPUC__OWN_SPLIT_BITS = 8, /* a thread keeps the counts of its own splits on its stack */
    GPUC__LEAST_SPLIT_BITS = 5,
    GPUC__LINES_BYTES = 256 << 10,
    GPUC__MOST_SAMPLES = 1 << 10,
    /* Samples can mislead, so deeper splits find their true bounds. That limits the depth. */
    GPUC__SAMPLED_DEPTH = 4
};

typedef struct gpuc__split {
    gpuc__pass pass;
    gpuc__scale scale;
    uint64_t *starts; /* of each bucket, and the last one's end */
    uint64_t *counts; /* a row for each part; later, what the parts before it put in each bucket */
    const gpuc__side *to;
} gpuc__split;

/* What counting and sending make of a thread's workspace. */
typedef struct gpuc__split_work {
    char lines[GPUC__LINES_BYTES];
    uint64_t next[1 << GPUC__SHARED_SPLIT_BITS];
    char words[8 * GPUC__SORT_STRIP + GPUC__WORDS_SLACK];
    char keys[8 * GPUC__SORT_STRIP];
    uint32_t buckets[GPUC__SORT_STRIP];
    uint8_t turns[1 << GPUC__SHARED_SPLIT_BITS]; /* the low bits of each bucket's next place */
} gpuc__split_work;

static_assert(sizeof(gpuc__split_work) <= sizeof(gpuc__workspace), "a split must fit a workspace");

/* ---- Choosing a scale */

/* Leaves the sorted ranks of some keys in the desk's words, and returns how many. */
static size_t gpuc__sample_range(const gpuc__pass *pass)
{
    const gpuc__sorter *sorter = pass->sorter;
    const size_t samples = gpuc__min(pass->range.count / 256, GPUC__MOST_SAMPLES);
    const uint64_t gap = pass->range.count / samples;
    const gpuc__column keys = {pass->desk->spare, 8};
    uint64_t random = pass->range.count;
    for (size_t i = 0; i < samples; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        const uint64_t at = pass->range.first + i * gap + ((random >> 40) * gap >> 24);
        const char *key = gpuc__keys_at(sorter, pass->range.side, at, 1, gpuc__cell(keys, i)).start;
        gpuc__copy_cell(gpuc__cell(keys, i), key, sorter->order.size);
    }
    gpuc__rank_keys(&sorter->order, pass->desk->words, keys, 0, samples);
    gpuc__sort_first_words(sorter->order.loops, pass->desk, samples);
    return samples;
}

/* Of words that are sorted. */
static size_t gpuc__distinct_words(const char *words, size_t size, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += gpuc__word_at(words, size, i) != gpuc__word_at(words, size, i - 1);
    return distinct;
}

/* How many buckets the samples fall in. */
static size_t gpuc__buckets_hit(const gpuc__pass *pass, size_t samples, const gpuc__scale *scale)
{
    uint32_t *buckets = (uint32_t *)(void *)pass->desk->spare;
    if (!scale->buckets)
        return 0;
    pass->sorter->order.loops->classify(buckets, pass->desk->words, samples, 0, scale);
    return gpuc__distinct_words((char *)buckets, 4, samples);
}

static gpuc__scale gpuc__sampled_scale(const gpuc__pass *pass, size_t samples, int bits)
{
    const gpuc__word_loops *loops = pass->sorter->order.loops;
    const size_t size = loops->size;
    gpuc__bounds bounds = {gpuc__word_at(pass->desk->words, size, 0),
                           gpuc__word_at(pass->desk->words, size, samples - 1)};
    /* One more on each side parts a key that fills the sample from the keys that it missed. */
    bounds.lowest -= bounds.lowest > ~gpuc__highest_word(size);
    bounds.highest += bounds.highest < gpuc__highest_word(size);
    gpuc__scale best = gpuc__make_scale(loops, GPUC__LINEAR, bounds, bits);
    size_t most = gpuc__buckets_hit(pass, samples, &best) * 3 / 2; /* it is the fastest */
    const int last = pass->sorter->order.ranking.infinity ? GPUC__BY_VALUE : GPUC__LOGARITHMIC;
    for (int kind = GPUC__LOGARITHMIC; kind <= last; kind++) {
        const gpuc__scale scale = gpuc__make_scale(loops, (gpuc__scale_kind)kind, bounds, bits);
        const size_t hit = gpuc__buckets_hit(pass, samples, &scale);
        if (hit > most) {
            best = scale;
            most = hit;
        }
    }
    return best;
}

/* ---- Counting and moving */

static size_t gpuc__classify_strip(const gpuc__split *split, gpuc__split_work *work, uint64_t first,
                                   uint64_t end)
{
    const gpuc__sorter *sorter = split->pass.sorter;
    const size_t count = gpuc__min(GPUC__SORT_STRIP, end - first);
    const gpuc__order *order = &sorter->order;
    const gpuc__column keys = split->pass.range.side->keys;
    if (count == GPUC__SORT_STRIP && order->size >= 4 && keys.step == order->size &&
        !order->ranking.infinity) {
        order->loops->classify(work->buckets, gpuc__cell(keys, first), count, order->ranking.flip,
                               &split->scale);
    } else {
        gpuc__rank_side(sorter, work->words, split->pass.range.side, first, count);
        order->loops->classify(work->buckets, work->words, count, 0, &split->scale);
    }
    return count;
}

/* Where the next strip's keys are, to prefetch them while this one is counted. */
static const char *gpuc__keys_ahead(const gpuc__pass *pass, const gpuc__split_work *work,
                                    uint64_t at, uint64_t end)
{
    const gpuc__column keys = pass->range.side->keys;
    const bool whole = keys.step == pass->sorter->order.size && at + 2 * GPUC__SORT_STRIP <= end;
    return whole ? gpuc__cell(keys, at + GPUC__SORT_STRIP) : work->keys;
}

static void gpuc__count_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk;
    const uint64_t end = gpuc__part_start(pass, part + 1);
    memset(work->next, 0, split->scale.buckets * sizeof *work->next);
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, work, at, end),
                     size = pass->sorter->order.size;
        const char *ahead = gpuc__keys_ahead(pass, work, at, end);
        size_t i = 0;
        for (; i + 8 <= count; i += 8) {
            __builtin_prefetch(ahead + i * size);
            GPUC__UNROLLED
            for (size_t j = 0; j < 8; j++)
                work->next[work->buckets[i + j]]++;
        }
        for (; i < count; i++)
            work->next[work->buckets[i]]++;
    }
    memcpy(split->counts + part * split->scale.buckets, work->next,
           split->scale.buckets * sizeof *work->next);
}

enum { GPUC__SUMMED_BUCKETS = 64 };

/* Scans a block of buckets down the parts, and leaves their sizes in place of their starts. */
static void gpuc__sum_buckets(gpuc__pass *pass, gpuc__desk *desk, uint64_t block)
{
    (void)desk;
    const gpuc__split *split = (gpuc__split *)pass;
    const size_t first = block * GPUC__SUMMED_BUCKETS;
    const size_t count = gpuc__min(GPUC__SUMMED_BUCKETS, split->scale.buckets - first);
    uint64_t totals[GPUC__SUMMED_BUCKETS] = {0};
    for (uint64_t part = 0; part < pass->parts; part++) {
        uint64_t *row = split->counts + part * split->scale.buckets + first;
        for (size_t i = 0; i < count; i++) {
            const uint64_t before = totals[i];
            totals[i] += row[i];
            row[i] = before;
        }
    }
    memcpy(split->starts + first, totals, count * sizeof *totals);
}

/* Writing to many places at once overwhelms the caches and the page tables, so each bucket gathers
 * a line of elements first. An element's place in its line follows from its place on the other
 * side. */
typedef struct gpuc__sender {
    const gpuc__split *split;
    gpuc__split_work *work;
    size_t line; /* in elements: a power of two, up to 256 */
    size_t key_size, value_size;
    char *value_lines;
    bool streaming;
} gpuc__sender;

static inline void gpuc__send_cells(const gpuc__sender *sender, gpuc__column out, uint64_t first,
                                    const char *in, size_t size, size_t count)
{
    char *cell = gpuc__cell(out, first);
    if (sender->streaming && out.step == size &&
        !(((uintptr_t)cell | (uintptr_t)in | count * size) % 64))
        sender->split->pass.sorter->run->loops->stream(cell, in, count * size / 64, NULL);
    else
        gpuc__move(cell, out.step, in, size, size, count);
}

/* Sends what the bucket's line holds, up to its slot `end`. */
static void gpuc__send_line(const gpuc__sender *sender, size_t bucket, size_t end)
{
    const gpuc__split *split = sender->split;
    const uint64_t first = sender->work->next[bucket];
    const size_t start = first & (sender->line - 1), count = end - start,
                 slot = bucket * sender->line + start;
    sender->work->next[bucket] += count;
    if (split->to->keys.start)
        gpuc__send_cells(sender, split->to->keys, first,
                         sender->work->lines + slot * sender->key_size, sender->key_size, count);
    if (sender->value_size)
        gpuc__send_cells(sender, split->to->values, first,
                         sender->value_lines + slot * sender->value_size, sender->value_size,
                         count);
}

static inline void gpuc__assign_slot(gpuc__split_work *work, uint32_t line, size_t i)
{
    const uint32_t bucket = work->buckets[i];
    work->buckets[i] = bucket * line + (work->turns[bucket]++ & (line - 1));
}

/* Turns the strip's buckets into slots of the lines. Were this one loop with the next, each count
 * would wait to learn where the last element went. */
static void gpuc__assign_slots(gpuc__split_work *work, uint32_t line, size_t count,
                               const char *ahead, size_t size)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(ahead + i * size);
        GPUC__UNROLLED
        for (size_t j = 0; j < 8; j++)
            gpuc__assign_slot(work, line, i + j);
    }
    for (; i < count; i++)
        gpuc__assign_slot(work, line, i);
}

GPUC__FOLDED void gpuc__send_sized(const gpuc__sender *sender, gpuc__column keys, size_t key_size,
                                   gpuc__column values, size_t value_size, size_t count)
{
    gpuc__split_work *work = sender->work;
    char *value_lines = sender->value_lines;
    const size_t line = sender->line;
    for (size_t i = 0; i < count; i++, keys.start += keys.step, values.start += values.step) {
        const size_t slot = work->buckets[i];
        gpuc__copy_cell(work->lines + slot * key_size, keys.start, key_size);
        if (value_size)
            gpuc__copy_cell(value_lines + slot * value_size, values.start, value_size);
        if (__builtin_expect(!((slot + 1) & (line - 1)), 0))
            gpuc__send_line(sender, slot >> __builtin_ctzll(line), line);
    }
}

static void gpuc__send_strip(const gpuc__sender *sender, uint64_t first, size_t count)
{
    const gpuc__pass *pass = &sender->split->pass;
    const size_t key_size = sender->key_size, value_size = sender->value_size;
    const gpuc__column keys =
        gpuc__keys_at(pass->sorter, pass->range.side, first, count, sender->work->keys);
    gpuc__column values = keys;
    if (value_size)
        values = gpuc__values_at(pass->sorter, pass->range.side, first, count, sender->work->words);

    if (key_size == 4 && !value_size)
        gpuc__send_sized(sender, keys, 4, values, 0, count);
    else if (key_size == 8 && !value_size)
        gpuc__send_sized(sender, keys, 8, values, 0, count);
    else if (key_size == 4 && value_size == 4)
        gpuc__send_sized(sender, keys, 4, values, 4, count);
    else
        gpuc__send_sized(sender, keys, key_size, values, value_size, count);
}

static void gpuc__send_part(gpuc__pass *pass, gpuc__desk *desk, uint64_t part)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const gpuc__sorter *sorter = pass->sorter;
    gpuc__split_work *work = (gpuc__split_work *)(void *)desk;
    const size_t key_size = sorter->order.size, size = key_size + sorter->value_size;
    const size_t room = gpuc__min(GPUC__LINES_BYTES / split->scale.buckets, 256) / size;
    const size_t line = (size_t)1 << gpuc__bit_length(room / 2);
    const gpuc__sender sender = {split,
                                 work,
                                 line,
                                 key_size,
                                 sorter->value_size,
                                 work->lines + split->scale.buckets * line * key_size,
                                 pass->range.count * size >= sorter->run->cpu->stream_bytes};
    const uint64_t end = gpuc__part_start(pass, part + 1);
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++) {
        work->next[bucket] =
            split->starts[bucket] + split->counts[part * split->scale.buckets + bucket];
        work->turns[bucket] = (uint8_t)work->next[bucket];
    }
    for (uint64_t at = gpuc__part_start(pass, part); at < end; at += GPUC__SORT_STRIP) {
        const size_t count = gpuc__classify_strip(split, work, at, end);
        gpuc__assign_slots(work, (uint32_t)line, count, gpuc__keys_ahead(pass, work, at, end),
                           key_size);
        gpuc__send_strip(&sender, at, count);
    }
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++)
        gpuc__send_line(&sender, bucket, work->turns[bucket] & (line - 1));
}

static void gpuc__sort_bucket(gpuc__pass *pass, gpuc__desk *desk, uint64_t bucket)
{
    const gpuc__split *split = (gpuc__split *)pass;
    const uint64_t first = split->starts[bucket];
    const gpuc__range range = {first, split->starts[bucket + 1] - first, split->to,
                               pass->range.depth + 1};
    gpuc__sort_range(pass->sorter, desk, range);
}

static void gpuc__split_and_sort(gpuc__split *split)
{
    gpuc__pass *pass = &split->pass;
    const bool shared = pass->shared;
    gpuc__run_pass(pass, pass->parts, gpuc__count_part);
    pass->shared = shared && pass->parts * split->scale.buckets > 16 << 10;
    gpuc__run_pass(pass, gpuc__divide_up(split->scale.buckets, GPUC__SUMMED_BUCKETS),
                   gpuc__sum_buckets);
    pass->shared = shared;
    uint64_t start = pass->range.first;
    for (size_t bucket = 0; bucket < split->scale.buckets; bucket++) {
        const uint64_t count = split->starts[bucket];
        split->starts[bucket] = start;
        start += count;
    }
    split->starts[split->scale.buckets] = start;
    gpuc__run_pass(pass, pass->parts, gpuc__send_part);
    gpuc__run_pass(pass, split->scale.buckets, gpuc__sort_bucket);
}

/* ---- Choosing a way */

/* Sorts a range that is no leaf. The table has room for at least two rows of the fewest buckets. */
static void gpuc__sort_large(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range,
                             uint64_t *table, uint64_t table_size)
{
    const gpuc__pass pass = gpuc__pass_over(sorter, desk, range, table == sorter->table);
    const bool sampled = pass.range.depth < GPUC__SAMPLED_DEPTH;
    gpuc__bounds bounds;
    if (gpuc__survey_range(&pass, sampled ? NULL : &bounds)) {
        gpuc__copy_range(&pass, &sorter->destination);
        return;
    }
    /* Enough for leaves that fit the first-level cache. */
    const uint64_t wanted = gpuc__max(pass.range.count >> 12, 1 << GPUC__LEAST_SPLIT_BITS);
    const uint64_t lines = GPUC__LINES_BYTES / 8 / (sorter->order.size + sorter->value_size);
    const uint64_t room =
        gpuc__min(gpuc__min(lines, (table_size - 1) / 2), 1 << GPUC__SHARED_SPLIT_BITS);
    const int bits = gpuc__bit_length(gpuc__min(wanted, room)) - 1;
    gpuc__split split = {pass, {GPUC__LINEAR, 0, {0, 0}, 0, 0}, table, NULL, NULL};
    if (sampled) {
        const size_t samples = gpuc__sample_range(&pass);
        const bool repeats =
            4 * gpuc__distinct_words(desk->words, sorter->order.loops->size, samples) <=
            3 * samples;
        split.scale = gpuc__sampled_scale(&pass, samples, bits);
        if (repeats && !sorter->value_size && gpuc__sort_by_census(&pass))
            return;
    } else {
        split.scale = gpuc__make_scale(sorter->order.loops, GPUC__LINEAR, bounds, bits);
    }

    split.counts = table + split.scale.buckets + 1;
    split.pass.parts = gpuc__min(pass.parts, (table_size - 1) / split.scale.buckets - 1);
    split.to = pass.range.side == &sorter->scratch ? &sorter->destination : &sorter->scratch;
    gpuc__split_and_sort(&split);
}

GPUC__SHARED void gpuc__sort_range(gpuc__sorter *sorter, gpuc__desk *desk, gpuc__range range)
{
    if (range.count > sorter->long_range) {
        sorter->waiting[__atomic_fetch_add(&sorter->waiting_count, 1, __ATOMIC_RELAXED)] = range;
    } else if (range.count > sorter->leaf) {
        uint64_t table[(2 << GPUC__OWN_SPLIT_BITS) + 1];
        gpuc__sort_large(sorter, desk, range, table, GPUC__LENGTH(table));
    } else if (range.count) {
        desk->segments[0] = 0;
        desk->segments[1] = (uint16_t)range.count;
        gpuc__sort_leaf(sorter, desk, range.side, range.first, 1);
    }
}

GPUC__SHARED void gpuc__sort_waiting(gpuc__sorter *sorter, gpuc__desk *desk)
{
    while (sorter->waiting_count) {
        const gpuc__range range = sorter->waiting[--sorter->waiting_count];
        gpuc__sort_large(sorter, desk, range, sorter->table, sorter->table_size);
    }
}

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Batcher's odd-even merge sort of a window. Each byte names two rows to put in order. */
static const uint8_t gpuc__network[63] = {
    0x01, 0x23, 0x02, 0x13, 0x12, 0x45, 0x67, 0x46, 0x57, 0x56, 0x04, 0x26, 0x24, 0x15, 0x37, 0x35,
    0x12, 0x34, 0x56, 0x89, 0xab, 0x8a, 0x9b, 0x9a, 0xcd, 0xef, 0xce, 0xdf, 0xde, 0x8c, 0xae, 0xac,
    0x9d, 0xbf, 0xbd, 0x9a, 0xbc, 0xde, 0x08, 0x4c, 0x48, 0x2a, 0x6e, 0x6a, 0x24, 0x68, 0xac, 0x19,
    0x5d, 0x59, 0x3b, 0x7f, 0x7b, 0x35, 0x79, 0xbd, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde};

#ifdef __x86_64__ /* only old processors run the portable loops, so they are built for size */
#define GPUC__WORD_TARGET __attribute__((cold))
#else
#define GPUC__WORD_TARGET
#endif
#define GPUC__WORD_VECTOR 16
#define GPUC__W(name) gpuc__##name##_short_portable
#define GPUC__WORD_BYTES 4
/* ---- The loops of words.h, for words of GPUC__WORD_BYTES in vectors of GPUC__WORD_VECTOR ---- */
#ifdef GPUC__W

#if GPUC__WORD_BYTES == 4
#define GPUC__WORD int32_t
#define GPUC__WORD_BITS uint32_t
#define GPUC__WORD_REAL float
#define GPUC__WORD_FRACTION 23
#else
#define GPUC__WORD int64_t
#define GPUC__WORD_BITS uint64_t
#define GPUC__WORD_REAL double
#define GPUC__WORD_FRACTION 52
#endif
#define GPUC__WORD_LANES (GPUC__WORD_VECTOR / GPUC__WORD_BYTES)
#define GPUC__WORD_TOP (8 * GPUC__WORD_BYTES - 1)
#define GPUC__WORD_MAX ((GPUC__WORD)(~(GPUC__WORD_BITS)0 >> 1))
#define GPUC__WORD_STEP GPUC__WORD_TARGET GPUC__FOLDED
#define GPUC__WORD_ENTRY GPUC__WORD_TARGET static
#define GPUC__WORDS GPUC__W(words)

typedef GPUC__WORD GPUC__WORDS __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_BITS GPUC__W(bits) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_REAL GPUC__W(reals) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef int32_t GPUC__W(buckets) __attribute__((vector_size(4 * GPUC__WORD_LANES)));

GPUC__WORD_STEP GPUC__WORDS GPUC__W(load)(const char *words, size_t index)
{
    GPUC__WORDS v;
    memcpy(&v, words + index * GPUC__WORD_BYTES, sizeof v);
    return v;
}

GPUC__WORD_STEP void GPUC__W(store)(char *words, size_t index, GPUC__WORDS v)
{
    memcpy(words + index * GPUC__WORD_BYTES, &v, sizeof v);
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat)(int64_t word)
{
    const GPUC__WORDS zero = {0};
    return zero + (GPUC__WORD)word;
}

/* The top of 64 bits, in every lane. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat_top)(uint64_t bits)
{
    return GPUC__W(splat)((int64_t)(bits >> (63 - GPUC__WORD_TOP)));
}

/* Negates the lanes in which `mask` is all ones. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(negate)(GPUC__WORDS v, GPUC__WORDS mask)
{
    return (GPUC__WORDS)((GPUC__W(bits))(v ^ mask) - (GPUC__W(bits))mask);
}

GPUC__WORD_STEP bool GPUC__W(any)(GPUC__WORDS mask)
{
#if GPUC__WORD_VECTOR == 32
    return _mm256_movemask_epi8((__m256i)mask);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
#endif
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(extreme)(GPUC__WORDS a, GPUC__WORDS b, bool greater)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                                 : _mm256_min_epi32((__m256i)a, (__m256i)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* Interleaves the low, or the high, halves of each 16 bytes. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(zip)(GPUC__WORDS a, GPUC__WORDS b, bool high)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi32((__m256i)a, (__m256i)b));
#elif GPUC__WORD_VECTOR == 32
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
#elif GPUC__WORD_BYTES == 4
    const GPUC__WORDS lower = {a[0], b[0], a[1], b[1]}, upper = {a[2], b[2], a[3], b[3]};
    return high ? upper : lower;
#else
    const GPUC__WORDS lower = {a[0], b[0]}, upper = {a[1], b[1]};
    return high ? upper : lower;
#endif
}

/* Takes 16 bytes from a window, and if there is room, as many from the one a square later. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(load_pieces)(const char *words, const uint16_t *window)
{
#if GPUC__WORD_VECTOR == 32
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    return (GPUC__WORDS)_mm256_loadu2_m128i(
        (const __m128i *)(const void *)(in + window[16 / GPUC__WORD_BYTES]),
        (const __m128i *)(const void *)(in + window[0]));
#else
    return GPUC__W(load)(words, window[0]);
#endif
}

GPUC__WORD_STEP void GPUC__W(store_piece)(char *out, GPUC__WORDS v, bool second)
{
#if GPUC__WORD_VECTOR == 32
    _mm_storeu_si128((__m128i *)(void *)out, second ? _mm256_extracti128_si256((__m256i)v, 1)
                                                    : _mm256_castsi256_si128((__m256i)v));
#else
    (void)second;
    GPUC__W(store)(out, 0, v);
#endif
}

/* Transposes the squares, 16 bytes wide, of two or four rows. */
GPUC__WORD_STEP void GPUC__W(transpose)(GPUC__WORDS *rows)
{
#if GPUC__WORD_BYTES == 4
    const GPUC__WORDS a = GPUC__W(zip)(rows[0], rows[2], false),
                      b = GPUC__W(zip)(rows[1], rows[3], false),
                      c = GPUC__W(zip)(rows[0], rows[2], true),
                      d = GPUC__W(zip)(rows[1], rows[3], true);
    rows[2] = GPUC__W(zip)(c, d, false);
    rows[3] = GPUC__W(zip)(c, d, true);
#else
    const GPUC__WORDS a = rows[0], b = rows[1];
#endif
    rows[0] = GPUC__W(zip)(a, b, false);
    rows[1] = GPUC__W(zip)(a, b, true);
}

/* On x86-64 the portable loops serve only old processors, and do not earn their compile time. */
#if GPUC__WORD_VECTOR == 16 && defined(__x86_64__)
#define GPUC__WORD_UNROLLED
#elif defined(__clang__)
#define GPUC__WORD_UNROLLED GPUC__UNROLLED
#else
#define GPUC__WORD_UNROLLED _Pragma("GCC unroll 64")
#endif

GPUC__WORD_ENTRY void GPUC__W(sort_windows)(char *out, const char *in, uint16_t *windows,
                                            size_t count)
{
    enum { SQUARE = 16 / GPUC__WORD_BYTES };
    typedef uint16_t places __attribute__((vector_size(2 * GPUC__WORD_LANES)));
    for (size_t lane = 1; lane < GPUC__WORD_LANES; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += GPUC__WORD_LANES) {
        GPUC__WORDS rows[GPUC__WINDOW];
        places starts, ends;
        memcpy(&starts, window, sizeof starts);
        memcpy(&ends, window + 1, sizeof ends);
        const GPUC__WORDS lengths = __builtin_convertvector(ends - starts, GPUC__WORDS);
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++) {
            rows[row] = GPUC__W(load_pieces)(in + row / SQUARE * 16, window + row % SQUARE);
            if (row % SQUARE == SQUARE - 1)
                GPUC__W(transpose)(rows + row - (SQUARE - 1));
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++)
            rows[row] = ((rows[row] ^ GPUC__WORD_MAX) & (lengths > row)) ^ GPUC__WORD_MAX;
        GPUC__WORD_UNROLLED
        for (size_t i = 0; i < sizeof gpuc__network; i++) {
            const GPUC__WORDS a = rows[gpuc__network[i] / 16], b = rows[gpuc__network[i] % 16];
            rows[gpuc__network[i] / 16] = GPUC__W(extreme)(a, b, false);
            rows[gpuc__network[i] % 16] = GPUC__W(extreme)(a, b, true);
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row += SQUARE)
            GPUC__W(transpose)(rows + row);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__WORD_UNROLLED
        for (int lane = 0; lane < GPUC__WORD_LANES; lane++) {
            char *place = out + (size_t)window[lane] * GPUC__WORD_BYTES;
            GPUC__WORD_UNROLLED
            for (int piece = 0; piece < GPUC__WINDOW / SQUARE; piece++) {
                const GPUC__WORDS v = rows[piece * SQUARE + lane % SQUARE];
                GPUC__W(store_piece)(place + 16 * piece, v, lane >= SQUARE);
            }
        }
    }
}

/* A float has the same form. No step here rounds, so every thread agrees whatever its modes. */
GPUC__WORD_STEP GPUC__W(bits) GPUC__W(logarithm)(GPUC__W(bits) distance, int kept)
{
    enum { FRACTION = GPUC__WORD_FRACTION, EXPONENT = GPUC__WORD_TOP - FRACTION };
    const GPUC__WORD bias = (1 << (EXPONENT - 1)) - 1;
    const GPUC__WORDS unit = GPUC__W(splat)((int64_t)(bias + FRACTION) << FRACTION);
    const GPUC__WORDS whole = (GPUC__WORDS)distance,
                      fits = (GPUC__WORDS)(distance >> FRACTION) == 0;
    const GPUC__WORDS cut = (whole & fits) | ((GPUC__WORDS)(distance >> (EXPONENT + 1)) & ~fits);
    const GPUC__W(bits) real = (GPUC__W(bits))((GPUC__W(reals))(cut | unit) - (GPUC__W(reals))unit);
    const GPUC__WORDS scaled = (GPUC__WORDS)(real >> (FRACTION - kept)) -
                               ((bias + kept - 1) << kept) + (~fits & ((EXPONENT + 1) << kept));
    const GPUC__WORDS small = cut < GPUC__W(splat)(1 << kept);
    return (GPUC__W(bits))((whole & small) | (scaled & ~small));
}

/* Lowers the exponent by `shift`, and cuts towards 0. */
GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(truncate)(GPUC__WORDS rank, int shift)
{
    const GPUC__WORDS lowered = (GPUC__WORDS)((GPUC__W(bits))GPUC__W(negate)(rank, rank < 0) -
                                              ((GPUC__WORD_BITS)shift << GPUC__WORD_FRACTION));
    const GPUC__WORDS real = (lowered & (lowered > 0)) | (rank & ~GPUC__WORD_MAX);
    return __builtin_convertvector((GPUC__W(reals))real, GPUC__W(buckets));
}

GPUC__WORD_STEP void GPUC__W(classify_by)(uint32_t *buckets, const char *words, size_t count,
                                          uint64_t flip, gpuc__scale scale, gpuc__scale_kind kind)
{
    const GPUC__WORDS lowest = GPUC__W(splat)(scale.bounds.lowest),
                      highest = GPUC__W(splat)(scale.bounds.highest);
    for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at) ^ GPUC__W(splat_top)(flip);
        const GPUC__WORDS clamped =
            GPUC__W(extreme)(GPUC__W(extreme)(rank, lowest, true), highest, false);
        const GPUC__W(bits) distance = (GPUC__W(bits))clamped - (GPUC__W(bits))lowest;
        GPUC__W(buckets) bucket;
        if (kind == GPUC__BY_VALUE)
            bucket = GPUC__W(truncate)(clamped, scale.shift) - (int32_t)scale.origin;
        else
            bucket = __builtin_convertvector(kind == GPUC__LINEAR
                                                 ? distance >> scale.shift
                                                 : GPUC__W(logarithm)(distance, scale.shift),
                                             GPUC__W(buckets));
        memcpy(buckets + at, &bucket, sizeof bucket);
    }
}

GPUC__WORD_ENTRY __attribute__((noinline)) void GPUC__W(classify)(uint32_t *buckets,
                                                                  const char *words, size_t count,
                                                                  uint64_t flip,
                                                                  const gpuc__scale *scale)
{
    if (scale->kind == GPUC__LINEAR)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LINEAR);
    else if (scale->kind == GPUC__LOGARITHMIC)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LOGARITHMIC);
    else
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__BY_VALUE);
}

GPUC__WORD_ENTRY size_t GPUC__W(deal)(gpuc__desk *desk, const char *words, size_t count,
                                      const gpuc__scale *scale)
{
    enum { STRIP = 1 << 10 };
    const GPUC__WORD_BITS *in = (const GPUC__WORD_BITS *)(const void *)words;
    const GPUC__WORD_BITS lowest = (GPUC__WORD_BITS)scale->bounds.lowest;
    const size_t buckets = scale->buckets, classified = scale->kind == GPUC__LINEAR ? 0 : count;
    const int shift = scale->shift;
    GPUC__WORD_BITS *out = (GPUC__WORD_BITS *)(void *)desk->spare;
    uint16_t *counts = desk->counts, *windows = desk->windows;
    uint32_t strip[STRIP];
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        for (size_t i = 0; i < length; i++)
            counts[strip[i]]++;
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++)
        counts[(in[i] - lowest) >> shift]++;

    size_t last = 1, total = 0, limit = GPUC__WINDOW;
    windows[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = total;
        total += counts[bucket];
        counts[bucket] = windows[last] = (uint16_t)start;
        last += total > limit;
        limit = gpuc__pick(total > limit, start + GPUC__WINDOW, limit);
    }
    windows[last] = (uint16_t)total;

    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        if (count > STRIP)
            GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        /* In one loop, counts that repeat would wait to learn where the last word went. */
        for (size_t i = 0; i < length; i++)
            strip[i] = counts[strip[i]]++;
        for (size_t i = 0; i < length; i++)
            out[strip[i]] = in[at + i];
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++) {
        const GPUC__WORD_BITS word = in[i];
        out[counts[(word - lowest) >> shift]++] = word;
    }
    return last;
}

GPUC__WORD_ENTRY bool GPUC__W(rank)(char *ranks, const char *keys, size_t count,
                                    gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip),
                      infinity = GPUC__W(splat_top)(ranking.infinity);
    const size_t whole = count / GPUC__WORD_LANES * GPUC__WORD_LANES;
    GPUC__WORDS lost = {0};
    size_t at = 0;
    for (; !ranking.infinity && at < whole; at += GPUC__WORD_LANES)
        GPUC__W(store)(ranks, at, GPUC__W(load)(keys, at) ^ flip);
    for (; at < count; at += GPUC__WORD_LANES) {
        GPUC__WORDS key = {0};
        if (at < whole) {
            key = GPUC__W(load)(keys, at);
        } else {
            GPUC__WORD rest[GPUC__WORD_LANES] = {0};
            memcpy(rest, keys + at * GPUC__WORD_BYTES, (count - at) * GPUC__WORD_BYTES);
            memcpy(&key, rest, sizeof key);
        }
        GPUC__WORDS rank = key ^ flip;
        if (ranking.infinity) {
            const GPUC__WORDS magnitude = key & GPUC__WORD_MAX, nan = magnitude > infinity;
            rank = (GPUC__W(negate)(magnitude, rank < 0) & ~nan) | (nan & GPUC__WORD_MAX);
            lost |= nan | (key == ~GPUC__WORD_MAX);
        }
        GPUC__W(store)(ranks, at, rank);
    }
    return !GPUC__W(any)(lost);
}

GPUC__WORD_ENTRY void GPUC__W(unrank)(char *words, size_t count, gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip);
    for (size_t at = 0; !ranking.infinity && at < count; at += GPUC__WORD_LANES)
        GPUC__W(store)(words, at, GPUC__W(load)(words, at) ^ flip);
    for (size_t at = 0; ranking.infinity && at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at);
        const GPUC__WORDS sign = (rank ^ flip) & ~GPUC__WORD_MAX & (rank != 0);
        GPUC__W(store)(words, at, GPUC__W(negate)(rank, rank < 0) | sign);
    }
}

GPUC__WORD_ENTRY bool GPUC__W(ascend)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    size_t at = 0;
    for (; at + GPUC__WORD_LANES < count; at += GPUC__WORD_LANES)
        if (GPUC__W(any)(GPUC__W(load)(words, at) > GPUC__W(load)(words, at + 1)))
            return false;
    for (; at + 1 < count; at++)
        if (in[at] > in[at + 1])
            return false;
    return true;
}

GPUC__WORD_ENTRY gpuc__bounds GPUC__W(bounds)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    GPUC__WORDS lowest = GPUC__W(splat)(in[0]), highest = lowest;
    size_t at = 0;
    for (; at + 2 * GPUC__WORD_LANES <= count; at += 2 * GPUC__WORD_LANES) {
        const GPUC__WORDS a = GPUC__W(load)(words, at),
                          b = GPUC__W(load)(words, at + GPUC__WORD_LANES);
        lowest = GPUC__W(extreme)(lowest, GPUC__W(extreme)(a, b, false), false);
        highest = GPUC__W(extreme)(highest, GPUC__W(extreme)(a, b, true), true);
    }
    gpuc__bounds bounds = {in[0], in[0]};
    for (int lane = 0; lane < GPUC__WORD_LANES; lane++)
        bounds = gpuc__cover(bounds, lowest[lane], highest[lane]);
    for (; at < count; at++)
        bounds = gpuc__cover(bounds, in[at], in[at]);
    return bounds;
}

/* Gives result `done`, and returns how many words the first sequence has then given. */
GPUC__WORD_STEP size_t GPUC__W(merge_step)(char *out, const GPUC__WORD *in, size_t second,
                                           size_t taken, size_t done, bool placing)
{
    const size_t other = second + done - taken;
    const GPUC__WORD a = in[taken], b = in[other];
    if (placing)
        ((uint64_t *)(void *)out)[done] = gpuc__pick(a <= b, taken, other);
    else
        ((GPUC__WORD *)(void *)out)[done] = a < b ? a : b;
    return taken + (a <= b);
}

/* Each step waits for the last one's comparison, so four stretches are merged at once. */
GPUC__WORD_ENTRY void GPUC__W(merge)(char *out, const char *words, size_t second, size_t count,
                                     bool placing)
{
    enum { CHAINS = 4 };
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const size_t steps = count / CHAINS, firsts = second - 1;
    size_t taken[CHAINS]; /* from the first sequence */
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t done = chain * steps;
        size_t low = done - gpuc__min(done, count - firsts), high = gpuc__min(done, firsts);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const bool later = in[second + done - middle - 1] < in[middle];
            low = gpuc__pick(later, low, middle + 1);
            high = gpuc__pick(later, middle, high);
        }
        taken[chain] = low;
    }
    size_t a = taken[0], b = taken[1], c = taken[2], d = taken[3];
    for (size_t step = 0; step < steps; step++) {
        a = GPUC__W(merge_step)(out, in, second, a, step, placing);
        b = GPUC__W(merge_step)(out, in, second, b, step + steps, placing);
        c = GPUC__W(merge_step)(out, in, second, c, step + 2 * steps, placing);
        d = GPUC__W(merge_step)(out, in, second, d, step + 3 * steps, placing);
    }
    for (size_t done = CHAINS * steps; done < count; done++)
        d = GPUC__W(merge_step)(out, in, second, d, done, placing);
}

static const gpuc__word_loops GPUC__W(word_loops) = {.size = GPUC__WORD_BYTES,
                                                     .rank = GPUC__W(rank),
                                                     .unrank = GPUC__W(unrank),
                                                     .ascend = GPUC__W(ascend),
                                                     .bounds = GPUC__W(bounds),
                                                     .classify = GPUC__W(classify),
                                                     .deal = GPUC__W(deal),
                                                     .sort_windows = GPUC__W(sort_windows),
                                                     .merge = GPUC__W(merge)};

#undef GPUC__W
#undef GPUC__WORD
#undef GPUC__WORDS
#undef GPUC__WORD_BITS
#undef GPUC__WORD_BYTES
#undef GPUC__WORD_ENTRY
#undef GPUC__WORD_FRACTION
#undef GPUC__WORD_LANES
#undef GPUC__WORD_MAX
#undef GPUC__WORD_REAL
#undef GPUC__WORD_STEP
#undef GPUC__WORD_TOP
#undef GPUC__WORD_UNROLLED

#endif

#define GPUC__W(name) gpuc__##name##_long_portable
#define GPUC__WORD_BYTES 8
/* ---- The loops of words.h, for words of GPUC__WORD_BYTES in vectors of GPUC__WORD_VECTOR ---- */
#ifdef GPUC__W

#if GPUC__WORD_BYTES == 4
#define GPUC__WORD int32_t
#define GPUC__WORD_BITS uint32_t
#define GPUC__WORD_REAL float
#define GPUC__WORD_FRACTION 23
#else
#define GPUC__WORD int64_t
#define GPUC__WORD_BITS uint64_t
#define GPUC__WORD_REAL double
#define GPUC__WORD_FRACTION 52
#endif
#define GPUC__WORD_LANES (GPUC__WORD_VECTOR / GPUC__WORD_BYTES)
#define GPUC__WORD_TOP (8 * GPUC__WORD_BYTES - 1)
#define GPUC__WORD_MAX ((GPUC__WORD)(~(GPUC__WORD_BITS)0 >> 1))
#define GPUC__WORD_STEP GPUC__WORD_TARGET GPUC__FOLDED
#define GPUC__WORD_ENTRY GPUC__WORD_TARGET static
#define GPUC__WORDS GPUC__W(words)

typedef GPUC__WORD GPUC__WORDS __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_BITS GPUC__W(bits) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_REAL GPUC__W(reals) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef int32_t GPUC__W(buckets) __attribute__((vector_size(4 * GPUC__WORD_LANES)));

GPUC__WORD_STEP GPUC__WORDS GPUC__W(load)(const char *words, size_t index)
{
    GPUC__WORDS v;
    memcpy(&v, words + index * GPUC__WORD_BYTES, sizeof v);
    return v;
}

GPUC__WORD_STEP void GPUC__W(store)(char *words, size_t index, GPUC__WORDS v)
{
    memcpy(words + index * GPUC__WORD_BYTES, &v, sizeof v);
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat)(int64_t word)
{
    const GPUC__WORDS zero = {0};
    return zero + (GPUC__WORD)word;
}

/* The top of 64 bits, in every lane. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat_top)(uint64_t bits)
{
    return GPUC__W(splat)((int64_t)(bits >> (63 - GPUC__WORD_TOP)));
}

/* Negates the lanes in which `mask` is all ones. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(negate)(GPUC__WORDS v, GPUC__WORDS mask)
{
    return (GPUC__WORDS)((GPUC__W(bits))(v ^ mask) - (GPUC__W(bits))mask);
}

GPUC__WORD_STEP bool GPUC__W(any)(GPUC__WORDS mask)
{
#if GPUC__WORD_VECTOR == 32
    return _mm256_movemask_epi8((__m256i)mask);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
#endif
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(extreme)(GPUC__WORDS a, GPUC__WORDS b, bool greater)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                                 : _mm256_min_epi32((__m256i)a, (__m256i)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* Interleaves the low, or the high, halves of each 16 bytes. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(zip)(GPUC__WORDS a, GPUC__WORDS b, bool high)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi32((__m256i)a, (__m256i)b));
#elif GPUC__WORD_VECTOR == 32
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
#elif GPUC__WORD_BYTES == 4
    const GPUC__WORDS lower = {a[0], b[0], a[1], b[1]}, upper = {a[2], b[2], a[3], b[3]};
    return high ? upper : lower;
#else
    const GPUC__WORDS lower = {a[0], b[0]}, upper = {a[1], b[1]};
    return high ? upper : lower;
#endif
}

/* Takes 16 bytes from a window, and if there is room, as many from the one a square later. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(load_pieces)(const char *words, const uint16_t *window)
{
#if GPUC__WORD_VECTOR == 32
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    return (GPUC__WORDS)_mm256_loadu2_m128i(
        (const __m128i *)(const void *)(in + window[16 / GPUC__WORD_BYTES]),
        (const __m128i *)(const void *)(in + window[0]));
#else
    return GPUC__W(load)(words, window[0]);
#endif
}

GPUC__WORD_STEP void GPUC__W(store_piece)(char *out, GPUC__WORDS v, bool second)
{
#if GPUC__WORD_VECTOR == 32
    _mm_storeu_si128((__m128i *)(void *)out, second ? _mm256_extracti128_si256((__m256i)v, 1)
                                                    : _mm256_castsi256_si128((__m256i)v));
#else
    (void)second;
    GPUC__W(store)(out, 0, v);
#endif
}

/* Transposes the squares, 16 bytes wide, of two or four rows. */
GPUC__WORD_STEP void GPUC__W(transpose)(GPUC__WORDS *rows)
{
#if GPUC__WORD_BYTES == 4
    const GPUC__WORDS a = GPUC__W(zip)(rows[0], rows[2], false),
                      b = GPUC__W(zip)(rows[1], rows[3], false),
                      c = GPUC__W(zip)(rows[0], rows[2], true),
                      d = GPUC__W(zip)(rows[1], rows[3], true);
    rows[2] = GPUC__W(zip)(c, d, false);
    rows[3] = GPUC__W(zip)(c, d, true);
#else
    const GPUC__WORDS a = rows[0], b = rows[1];
#endif
    rows[0] = GPUC__W(zip)(a, b, false);
    rows[1] = GPUC__W(zip)(a, b, true);
}

/* On x86-64 the portable loops serve only old processors, and do not earn their compile time. */
#if GPUC__WORD_VECTOR == 16 && defined(__x86_64__)
#define GPUC__WORD_UNROLLED
#elif defined(__clang__)
#define GPUC__WORD_UNROLLED GPUC__UNROLLED
#else
#define GPUC__WORD_UNROLLED _Pragma("GCC unroll 64")
#endif

GPUC__WORD_ENTRY void GPUC__W(sort_windows)(char *out, const char *in, uint16_t *windows,
                                            size_t count)
{
    enum { SQUARE = 16 / GPUC__WORD_BYTES };
    typedef uint16_t places __attribute__((vector_size(2 * GPUC__WORD_LANES)));
    for (size_t lane = 1; lane < GPUC__WORD_LANES; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += GPUC__WORD_LANES) {
        GPUC__WORDS rows[GPUC__WINDOW];
        places starts, ends;
        memcpy(&starts, window, sizeof starts);
        memcpy(&ends, window + 1, sizeof ends);
        const GPUC__WORDS lengths = __builtin_convertvector(ends - starts, GPUC__WORDS);
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++) {
            rows[row] = GPUC__W(load_pieces)(in + row / SQUARE * 16, window + row % SQUARE);
            if (row % SQUARE == SQUARE - 1)
                GPUC__W(transpose)(rows + row - (SQUARE - 1));
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++)
            rows[row] = ((rows[row] ^ GPUC__WORD_MAX) & (lengths > row)) ^ GPUC__WORD_MAX;
        GPUC__WORD_UNROLLED
        for (size_t i = 0; i < sizeof gpuc__network; i++) {
            const GPUC__WORDS a = rows[gpuc__network[i] / 16], b = rows[gpuc__network[i] % 16];
            rows[gpuc__network[i] / 16] = GPUC__W(extreme)(a, b, false);
            rows[gpuc__network[i] % 16] = GPUC__W(extreme)(a, b, true);
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row += SQUARE)
            GPUC__W(transpose)(rows + row);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__WORD_UNROLLED
        for (int lane = 0; lane < GPUC__WORD_LANES; lane++) {
            char *place = out + (size_t)window[lane] * GPUC__WORD_BYTES;
            GPUC__WORD_UNROLLED
            for (int piece = 0; piece < GPUC__WINDOW / SQUARE; piece++) {
                const GPUC__WORDS v = rows[piece * SQUARE + lane % SQUARE];
                GPUC__W(store_piece)(place + 16 * piece, v, lane >= SQUARE);
            }
        }
    }
}

/* A float has the same form. No step here rounds, so every thread agrees whatever its modes. */
GPUC__WORD_STEP GPUC__W(bits) GPUC__W(logarithm)(GPUC__W(bits) distance, int kept)
{
    enum { FRACTION = GPUC__WORD_FRACTION, EXPONENT = GPUC__WORD_TOP - FRACTION };
    const GPUC__WORD bias = (1 << (EXPONENT - 1)) - 1;
    const GPUC__WORDS unit = GPUC__W(splat)((int64_t)(bias + FRACTION) << FRACTION);
    const GPUC__WORDS whole = (GPUC__WORDS)distance,
                      fits = (GPUC__WORDS)(distance >> FRACTION) == 0;
    const GPUC__WORDS cut = (whole & fits) | ((GPUC__WORDS)(distance >> (EXPONENT + 1)) & ~fits);
    const GPUC__W(bits) real = (GPUC__W(bits))((GPUC__W(reals))(cut | unit) - (GPUC__W(reals))unit);
    const GPUC__WORDS scaled = (GPUC__WORDS)(real >> (FRACTION - kept)) -
                               ((bias + kept - 1) << kept) + (~fits & ((EXPONENT + 1) << kept));
    const GPUC__WORDS small = cut < GPUC__W(splat)(1 << kept);
    return (GPUC__W(bits))((whole & small) | (scaled & ~small));
}

/* Lowers the exponent by `shift`, and cuts towards 0. */
GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(truncate)(GPUC__WORDS rank, int shift)
{
    const GPUC__WORDS lowered = (GPUC__WORDS)((GPUC__W(bits))GPUC__W(negate)(rank, rank < 0) -
                                              ((GPUC__WORD_BITS)shift << GPUC__WORD_FRACTION));
    const GPUC__WORDS real = (lowered & (lowered > 0)) | (rank & ~GPUC__WORD_MAX);
    return __builtin_convertvector((GPUC__W(reals))real, GPUC__W(buckets));
}

GPUC__WORD_STEP void GPUC__W(classify_by)(uint32_t *buckets, const char *words, size_t count,
                                          uint64_t flip, gpuc__scale scale, gpuc__scale_kind kind)
{
    const GPUC__WORDS lowest = GPUC__W(splat)(scale.bounds.lowest),
                      highest = GPUC__W(splat)(scale.bounds.highest);
    for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at) ^ GPUC__W(splat_top)(flip);
        const GPUC__WORDS clamped =
            GPUC__W(extreme)(GPUC__W(extreme)(rank, lowest, true), highest, false);
        const GPUC__W(bits) distance = (GPUC__W(bits))clamped - (GPUC__W(bits))lowest;
        GPUC__W(buckets) bucket;
        if (kind == GPUC__BY_VALUE)
            bucket = GPUC__W(truncate)(clamped, scale.shift) - (int32_t)scale.origin;
        else
            bucket = __builtin_convertvector(kind == GPUC__LINEAR
                                                 ? distance >> scale.shift
                                                 : GPUC__W(logarithm)(distance, scale.shift),
                                             GPUC__W(buckets));
        memcpy(buckets + at, &bucket, sizeof bucket);
    }
}

GPUC__WORD_ENTRY __attribute__((noinline)) void GPUC__W(classify)(uint32_t *buckets,
                                                                  const char *words, size_t count,
                                                                  uint64_t flip,
                                                                  const gpuc__scale *scale)
{
    if (scale->kind == GPUC__LINEAR)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LINEAR);
    else if (scale->kind == GPUC__LOGARITHMIC)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LOGARITHMIC);
    else
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__BY_VALUE);
}

GPUC__WORD_ENTRY size_t GPUC__W(deal)(gpuc__desk *desk, const char *words, size_t count,
                                      const gpuc__scale *scale)
{
    enum { STRIP = 1 << 10 };
    const GPUC__WORD_BITS *in = (const GPUC__WORD_BITS *)(const void *)words;
    const GPUC__WORD_BITS lowest = (GPUC__WORD_BITS)scale->bounds.lowest;
    const size_t buckets = scale->buckets, classified = scale->kind == GPUC__LINEAR ? 0 : count;
    const int shift = scale->shift;
    GPUC__WORD_BITS *out = (GPUC__WORD_BITS *)(void *)desk->spare;
    uint16_t *counts = desk->counts, *windows = desk->windows;
    uint32_t strip[STRIP];
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        for (size_t i = 0; i < length; i++)
            counts[strip[i]]++;
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++)
        counts[(in[i] - lowest) >> shift]++;

    size_t last = 1, total = 0, limit = GPUC__WINDOW;
    windows[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = total;
        total += counts[bucket];
        counts[bucket] = windows[last] = (uint16_t)start;
        last += total > limit;
        limit = gpuc__pick(total > limit, start + GPUC__WINDOW, limit);
    }
    windows[last] = (uint16_t)total;

    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        if (count > STRIP)
            GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        /* In one loop, counts that repeat would wait to learn where the last word went. */
        for (size_t i = 0; i < length; i++)
            strip[i] = counts[strip[i]]++;
        for (size_t i = 0; i < length; i++)
            out[strip[i]] = in[at + i];
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++) {
        const GPUC__WORD_BITS word = in[i];
        out[counts[(word - lowest) >> shift]++] = word;
    }
    return last;
}

GPUC__WORD_ENTRY bool GPUC__W(rank)(char *ranks, const char *keys, size_t count,
                                    gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip),
                      infinity = GPUC__W(splat_top)(ranking.infinity);
    const size_t whole = count / GPUC__WORD_LANES * GPUC__WORD_LANES;
    GPUC__WORDS lost = {0};
    size_t at = 0;
    for (; !ranking.infinity && at < whole; at += GPUC__WORD_LANES)
        GPUC__W(store)(ranks, at, GPUC__W(load)(keys, at) ^ flip);
    for (; at < count; at += GPUC__WORD_LANES) {
        GPUC__WORDS key = {0};
        if (at < whole) {
            key = GPUC__W(load)(keys, at);
        } else {
            GPUC__WORD rest[GPUC__WORD_LANES] = {0};
            memcpy(rest, keys + at * GPUC__WORD_BYTES, (count - at) * GPUC__WORD_BYTES);
            memcpy(&key, rest, sizeof key);
        }
        GPUC__WORDS rank = key ^ flip;
        if (ranking.infinity) {
            const GPUC__WORDS magnitude = key & GPUC__WORD_MAX, nan = magnitude > infinity;
            rank = (GPUC__W(negate)(magnitude, rank < 0) & ~nan) | (nan & GPUC__WORD_MAX);
            lost |= nan | (key == ~GPUC__WORD_MAX);
        }
        GPUC__W(store)(ranks, at, rank);
    }
    return !GPUC__W(any)(lost);
}

GPUC__WORD_ENTRY void GPUC__W(unrank)(char *words, size_t count, gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip);
    for (size_t at = 0; !ranking.infinity && at < count; at += GPUC__WORD_LANES)
        GPUC__W(store)(words, at, GPUC__W(load)(words, at) ^ flip);
    for (size_t at = 0; ranking.infinity && at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at);
        const GPUC__WORDS sign = (rank ^ flip) & ~GPUC__WORD_MAX & (rank != 0);
        GPUC__W(store)(words, at, GPUC__W(negate)(rank, rank < 0) | sign);
    }
}

GPUC__WORD_ENTRY bool GPUC__W(ascend)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    size_t at = 0;
    for (; at + GPUC__WORD_LANES < count; at += GPUC__WORD_LANES)
        if (GPUC__W(any)(GPUC__W(load)(words, at) > GPUC__W(load)(words, at + 1)))
            return false;
    for (; at + 1 < count; at++)
        if (in[at] > in[at + 1])
            return false;
    return true;
}

GPUC__WORD_ENTRY gpuc__bounds GPUC__W(bounds)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    GPUC__WORDS lowest = GPUC__W(splat)(in[0]), highest = lowest;
    size_t at = 0;
    for (; at + 2 * GPUC__WORD_LANES <= count; at += 2 * GPUC__WORD_LANES) {
        const GPUC__WORDS a = GPUC__W(load)(words, at),
                          b = GPUC__W(load)(words, at + GPUC__WORD_LANES);
        lowest = GPUC__W(extreme)(lowest, GPUC__W(extreme)(a, b, false), false);
        highest = GPUC__W(extreme)(highest, GPUC__W(extreme)(a, b, true), true);
    }
    gpuc__bounds bounds = {in[0], in[0]};
    for (int lane = 0; lane < GPUC__WORD_LANES; lane++)
        bounds = gpuc__cover(bounds, lowest[lane], highest[lane]);
    for (; at < count; at++)
        bounds = gpuc__cover(bounds, in[at], in[at]);
    return bounds;
}

/* Gives result `done`, and returns how many words the first sequence has then given. */
GPUC__WORD_STEP size_t GPUC__W(merge_step)(char *out, const GPUC__WORD *in, size_t second,
                                           size_t taken, size_t done, bool placing)
{
    const size_t other = second + done - taken;
    const GPUC__WORD a = in[taken], b = in[other];
    if (placing)
        ((uint64_t *)(void *)out)[done] = gpuc__pick(a <= b, taken, other);
    else
        ((GPUC__WORD *)(void *)out)[done] = a < b ? a : b;
    return taken + (a <= b);
}

/* Each step waits for the last one's comparison, so four stretches are merged at once. */
GPUC__WORD_ENTRY void GPUC__W(merge)(char *out, const char *words, size_t second, size_t count,
                                     bool placing)
{
    enum { CHAINS = 4 };
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const size_t steps = count / CHAINS, firsts = second - 1;
    size_t taken[CHAINS]; /* from the first sequence */
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t done = chain * steps;
        size_t low = done - gpuc__min(done, count - firsts), high = gpuc__min(done, firsts);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const bool later = in[second + done - middle - 1] < in[middle];
            low = gpuc__pick(later, low, middle + 1);
            high = gpuc__pick(later, middle, high);
        }
        taken[chain] = low;
    }
    size_t a = taken[0], b = taken[1], c = taken[2], d = taken[3];
    for (size_t step = 0; step < steps; step++) {
        a = GPUC__W(merge_step)(out, in, second, a, step, placing);
        b = GPUC__W(merge_step)(out, in, second, b, step + steps, placing);
        c = GPUC__W(merge_step)(out, in, second, c, step + 2 * steps, placing);
        d = GPUC__W(merge_step)(out, in, second, d, step + 3 * steps, placing);
    }
    for (size_t done = CHAINS * steps; done < count; done++)
        d = GPUC__W(merge_step)(out, in, second, d, done, placing);
}

static const gpuc__word_loops GPUC__W(word_loops) = {.size = GPUC__WORD_BYTES,
                                                     .rank = GPUC__W(rank),
                                                     .unrank = GPUC__W(unrank),
                                                     .ascend = GPUC__W(ascend),
                                                     .bounds = GPUC__W(bounds),
                                                     .classify = GPUC__W(classify),
                                                     .deal = GPUC__W(deal),
                                                     .sort_windows = GPUC__W(sort_windows),
                                                     .merge = GPUC__W(merge)};

#undef GPUC__W
#undef GPUC__WORD
#undef GPUC__WORDS
#undef GPUC__WORD_BITS
#undef GPUC__WORD_BYTES
#undef GPUC__WORD_ENTRY
#undef GPUC__WORD_FRACTION
#undef GPUC__WORD_LANES
#undef GPUC__WORD_MAX
#undef GPUC__WORD_REAL
#undef GPUC__WORD_STEP
#undef GPUC__WORD_TOP
#undef GPUC__WORD_UNROLLED

#endif

#undef GPUC__WORD_TARGET
#undef GPUC__WORD_VECTOR

#ifdef __x86_64__
#define GPUC__WORD_TARGET __attribute__((target("avx2,bmi,bmi2")))
#define GPUC__WORD_VECTOR 32
#define GPUC__W(name) gpuc__##name##_short_avx2
#define GPUC__WORD_BYTES 4
/* ---- The loops of words.h, for words of GPUC__WORD_BYTES in vectors of GPUC__WORD_VECTOR ---- */
#ifdef GPUC__W

#if GPUC__WORD_BYTES == 4
#define GPUC__WORD int32_t
#define GPUC__WORD_BITS uint32_t
#define GPUC__WORD_REAL float
#define GPUC__WORD_FRACTION 23
#else
#define GPUC__WORD int64_t
#define GPUC__WORD_BITS uint64_t
#define GPUC__WORD_REAL double
#define GPUC__WORD_FRACTION 52
#endif
#define GPUC__WORD_LANES (GPUC__WORD_VECTOR / GPUC__WORD_BYTES)
#define GPUC__WORD_TOP (8 * GPUC__WORD_BYTES - 1)
#define GPUC__WORD_MAX ((GPUC__WORD)(~(GPUC__WORD_BITS)0 >> 1))
#define GPUC__WORD_STEP GPUC__WORD_TARGET GPUC__FOLDED
#define GPUC__WORD_ENTRY GPUC__WORD_TARGET static
#define GPUC__WORDS GPUC__W(words)

typedef GPUC__WORD GPUC__WORDS __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_BITS GPUC__W(bits) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_REAL GPUC__W(reals) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef int32_t GPUC__W(buckets) __attribute__((vector_size(4 * GPUC__WORD_LANES)));

GPUC__WORD_STEP GPUC__WORDS GPUC__W(load)(const char *words, size_t index)
{
    GPUC__WORDS v;
    memcpy(&v, words + index * GPUC__WORD_BYTES, sizeof v);
    return v;
}

GPUC__WORD_STEP void GPUC__W(store)(char *words, size_t index, GPUC__WORDS v)
{
    memcpy(words + index * GPUC__WORD_BYTES, &v, sizeof v);
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat)(int64_t word)
{
    const GPUC__WORDS zero = {0};
    return zero + (GPUC__WORD)word;
}

/* The top of 64 bits, in every lane. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat_top)(uint64_t bits)
{
    return GPUC__W(splat)((int64_t)(bits >> (63 - GPUC__WORD_TOP)));
}

/* Negates the lanes in which `mask` is all ones. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(negate)(GPUC__WORDS v, GPUC__WORDS mask)
{
    return (GPUC__WORDS)((GPUC__W(bits))(v ^ mask) - (GPUC__W(bits))mask);
}

GPUC__WORD_STEP bool GPUC__W(any)(GPUC__WORDS mask)
{
#if GPUC__WORD_VECTOR == 32
    return _mm256_movemask_epi8((__m256i)mask);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
#endif
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(extreme)(GPUC__WORDS a, GPUC__WORDS b, bool greater)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                                 : _mm256_min_epi32((__m256i)a, (__m256i)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* Interleaves the low, or the high, halves of each 16 bytes. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(zip)(GPUC__WORDS a, GPUC__WORDS b, bool high)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi32((__m256i)a, (__m256i)b));
#elif GPUC__WORD_VECTOR == 32
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
#elif GPUC__WORD_BYTES == 4
    const GPUC__WORDS lower = {a[0], b[0], a[1], b[1]}, upper = {a[2], b[2], a[3], b[3]};
    return high ? upper : lower;
#else
    const GPUC__WORDS lower = {a[0], b[0]}, upper = {a[1], b[1]};
    return high ? upper : lower;
#endif
}

/* Takes 16 bytes from a window, and if there is room, as many from the one a square later. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(load_pieces)(const char *words, const uint16_t *window)
{
#if GPUC__WORD_VECTOR == 32
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    return (GPUC__WORDS)_mm256_loadu2_m128i(
        (const __m128i *)(const void *)(in + window[16 / GPUC__WORD_BYTES]),
        (const __m128i *)(const void *)(in + window[0]));
#else
    return GPUC__W(load)(words, window[0]);
#endif
}

GPUC__WORD_STEP void GPUC__W(store_piece)(char *out, GPUC__WORDS v, bool second)
{
#if GPUC__WORD_VECTOR == 32
    _mm_storeu_si128((__m128i *)(void *)out, second ? _mm256_extracti128_si256((__m256i)v, 1)
                                                    : _mm256_castsi256_si128((__m256i)v));
#else
    (void)second;
    GPUC__W(store)(out, 0, v);
#endif
}

/* Transposes the squares, 16 bytes wide, of two or four rows. */
GPUC__WORD_STEP void GPUC__W(transpose)(GPUC__WORDS *rows)
{
#if GPUC__WORD_BYTES == 4
    const GPUC__WORDS a = GPUC__W(zip)(rows[0], rows[2], false),
                      b = GPUC__W(zip)(rows[1], rows[3], false),
                      c = GPUC__W(zip)(rows[0], rows[2], true),
                      d = GPUC__W(zip)(rows[1], rows[3], true);
    rows[2] = GPUC__W(zip)(c, d, false);
    rows[3] = GPUC__W(zip)(c, d, true);
#else
    const GPUC__WORDS a = rows[0], b = rows[1];
#endif
    rows[0] = GPUC__W(zip)(a, b, false);
    rows[1] = GPUC__W(zip)(a, b, true);
}

/* On x86-64 the portable loops serve only old processors, and do not earn their compile time. */
#if GPUC__WORD_VECTOR == 16 && defined(__x86_64__)
#define GPUC__WORD_UNROLLED
#elif defined(__clang__)
#define GPUC__WORD_UNROLLED GPUC__UNROLLED
#else
#define GPUC__WORD_UNROLLED _Pragma("GCC unroll 64")
#endif

GPUC__WORD_ENTRY void GPUC__W(sort_windows)(char *out, const char *in, uint16_t *windows,
                                            size_t count)
{
    enum { SQUARE = 16 / GPUC__WORD_BYTES };
    typedef uint16_t places __attribute__((vector_size(2 * GPUC__WORD_LANES)));
    for (size_t lane = 1; lane < GPUC__WORD_LANES; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += GPUC__WORD_LANES) {
        GPUC__WORDS rows[GPUC__WINDOW];
        places starts, ends;
        memcpy(&starts, window, sizeof starts);
        memcpy(&ends, window + 1, sizeof ends);
        const GPUC__WORDS lengths = __builtin_convertvector(ends - starts, GPUC__WORDS);
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++) {
            rows[row] = GPUC__W(load_pieces)(in + row / SQUARE * 16, window + row % SQUARE);
            if (row % SQUARE == SQUARE - 1)
                GPUC__W(transpose)(rows + row - (SQUARE - 1));
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++)
            rows[row] = ((rows[row] ^ GPUC__WORD_MAX) & (lengths > row)) ^ GPUC__WORD_MAX;
        GPUC__WORD_UNROLLED
        for (size_t i = 0; i < sizeof gpuc__network; i++) {
            const GPUC__WORDS a = rows[gpuc__network[i] / 16], b = rows[gpuc__network[i] % 16];
            rows[gpuc__network[i] / 16] = GPUC__W(extreme)(a, b, false);
            rows[gpuc__network[i] % 16] = GPUC__W(extreme)(a, b, true);
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row += SQUARE)
            GPUC__W(transpose)(rows + row);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__WORD_UNROLLED
        for (int lane = 0; lane < GPUC__WORD_LANES; lane++) {
            char *place = out + (size_t)window[lane] * GPUC__WORD_BYTES;
            GPUC__WORD_UNROLLED
            for (int piece = 0; piece < GPUC__WINDOW / SQUARE; piece++) {
                const GPUC__WORDS v = rows[piece * SQUARE + lane % SQUARE];
                GPUC__W(store_piece)(place + 16 * piece, v, lane >= SQUARE);
            }
        }
    }
}

/* A float has the same form. No step here rounds, so every thread agrees whatever its modes. */
GPUC__WORD_STEP GPUC__W(bits) GPUC__W(logarithm)(GPUC__W(bits) distance, int kept)
{
    enum { FRACTION = GPUC__WORD_FRACTION, EXPONENT = GPUC__WORD_TOP - FRACTION };
    const GPUC__WORD bias = (1 << (EXPONENT - 1)) - 1;
    const GPUC__WORDS unit = GPUC__W(splat)((int64_t)(bias + FRACTION) << FRACTION);
    const GPUC__WORDS whole = (GPUC__WORDS)distance,
                      fits = (GPUC__WORDS)(distance >> FRACTION) == 0;
    const GPUC__WORDS cut = (whole & fits) | ((GPUC__WORDS)(distance >> (EXPONENT + 1)) & ~fits);
    const GPUC__W(bits) real = (GPUC__W(bits))((GPUC__W(reals))(cut | unit) - (GPUC__W(reals))unit);
    const GPUC__WORDS scaled = (GPUC__WORDS)(real >> (FRACTION - kept)) -
                               ((bias + kept - 1) << kept) + (~fits & ((EXPONENT + 1) << kept));
    const GPUC__WORDS small = cut < GPUC__W(splat)(1 << kept);
    return (GPUC__W(bits))((whole & small) | (scaled & ~small));
}

/* Lowers the exponent by `shift`, and cuts towards 0. */
GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(truncate)(GPUC__WORDS rank, int shift)
{
    const GPUC__WORDS lowered = (GPUC__WORDS)((GPUC__W(bits))GPUC__W(negate)(rank, rank < 0) -
                                              ((GPUC__WORD_BITS)shift << GPUC__WORD_FRACTION));
    const GPUC__WORDS real = (lowered & (lowered > 0)) | (rank & ~GPUC__WORD_MAX);
    return __builtin_convertvector((GPUC__W(reals))real, GPUC__W(buckets));
}

GPUC__WORD_STEP void GPUC__W(classify_by)(uint32_t *buckets, const char *words, size_t count,
                                          uint64_t flip, gpuc__scale scale, gpuc__scale_kind kind)
{
    const GPUC__WORDS lowest = GPUC__W(splat)(scale.bounds.lowest),
                      highest = GPUC__W(splat)(scale.bounds.highest);
    for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at) ^ GPUC__W(splat_top)(flip);
        const GPUC__WORDS clamped =
            GPUC__W(extreme)(GPUC__W(extreme)(rank, lowest, true), highest, false);
        const GPUC__W(bits) distance = (GPUC__W(bits))clamped - (GPUC__W(bits))lowest;
        GPUC__W(buckets) bucket;
        if (kind == GPUC__BY_VALUE)
            bucket = GPUC__W(truncate)(clamped, scale.shift) - (int32_t)scale.origin;
        else
            bucket = __builtin_convertvector(kind == GPUC__LINEAR
                                                 ? distance >> scale.shift
                                                 : GPUC__W(logarithm)(distance, scale.shift),
                                             GPUC__W(buckets));
        memcpy(buckets + at, &bucket, sizeof bucket);
    }
}

GPUC__WORD_ENTRY __attribute__((noinline)) void GPUC__W(classify)(uint32_t *buckets,
                                                                  const char *words, size_t count,
                                                                  uint64_t flip,
                                                                  const gpuc__scale *scale)
{
    if (scale->kind == GPUC__LINEAR)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LINEAR);
    else if (scale->kind == GPUC__LOGARITHMIC)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LOGARITHMIC);
    else
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__BY_VALUE);
}

GPUC__WORD_ENTRY size_t GPUC__W(deal)(gpuc__desk *desk, const char *words, size_t count,
                                      const gpuc__scale *scale)
{
    enum { STRIP = 1 << 10 };
    const GPUC__WORD_BITS *in = (const GPUC__WORD_BITS *)(const void *)words;
    const GPUC__WORD_BITS lowest = (GPUC__WORD_BITS)scale->bounds.lowest;
    const size_t buckets = scale->buckets, classified = scale->kind == GPUC__LINEAR ? 0 : count;
    const int shift = scale->shift;
    GPUC__WORD_BITS *out = (GPUC__WORD_BITS *)(void *)desk->spare;
    uint16_t *counts = desk->counts, *windows = desk->windows;
    uint32_t strip[STRIP];
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        for (size_t i = 0; i < length; i++)
            counts[strip[i]]++;
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++)
        counts[(in[i] - lowest) >> shift]++;

    size_t last = 1, total = 0, limit = GPUC__WINDOW;
    windows[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = total;
        total += counts[bucket];
        counts[bucket] = windows[last] = (uint16_t)start;
        last += total > limit;
        limit = gpuc__pick(total > limit, start + GPUC__WINDOW, limit);
    }
    windows[last] = (uint16_t)total;

    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        if (count > STRIP)
            GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        /* In one loop, counts that repeat would wait to learn where the last word went. */
        for (size_t i = 0; i < length; i++)
            strip[i] = counts[strip[i]]++;
        for (size_t i = 0; i < length; i++)
            out[strip[i]] = in[at + i];
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++) {
        const GPUC__WORD_BITS word = in[i];
        out[counts[(word - lowest) >> shift]++] = word;
    }
    return last;
}

GPUC__WORD_ENTRY bool GPUC__W(rank)(char *ranks, const char *keys, size_t count,
                                    gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip),
                      infinity = GPUC__W(splat_top)(ranking.infinity);
    const size_t whole = count / GPUC__WORD_LANES * GPUC__WORD_LANES;
    GPUC__WORDS lost = {0};
    size_t at = 0;
    for (; !ranking.infinity && at < whole; at += GPUC__WORD_LANES)
        GPUC__W(store)(ranks, at, GPUC__W(load)(keys, at) ^ flip);
    for (; at < count; at += GPUC__WORD_LANES) {
        GPUC__WORDS key = {0};
        if (at < whole) {
            key = GPUC__W(load)(keys, at);
        } else {
            GPUC__WORD rest[GPUC__WORD_LANES] = {0};
            memcpy(rest, keys + at * GPUC__WORD_BYTES, (count - at) * GPUC__WORD_BYTES);
            memcpy(&key, rest, sizeof key);
        }
        GPUC__WORDS rank = key ^ flip;
        if (ranking.infinity) {
            const GPUC__WORDS magnitude = key & GPUC__WORD_MAX, nan = magnitude > infinity;
            rank = (GPUC__W(negate)(magnitude, rank < 0) & ~nan) | (nan & GPUC__WORD_MAX);
            lost |= nan | (key == ~GPUC__WORD_MAX);
        }
        GPUC__W(store)(ranks, at, rank);
    }
    return !GPUC__W(any)(lost);
}

GPUC__WORD_ENTRY void GPUC__W(unrank)(char *words, size_t count, gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip);
    for (size_t at = 0; !ranking.infinity && at < count; at += GPUC__WORD_LANES)
        GPUC__W(store)(words, at, GPUC__W(load)(words, at) ^ flip);
    for (size_t at = 0; ranking.infinity && at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at);
        const GPUC__WORDS sign = (rank ^ flip) & ~GPUC__WORD_MAX & (rank != 0);
        GPUC__W(store)(words, at, GPUC__W(negate)(rank, rank < 0) | sign);
    }
}

GPUC__WORD_ENTRY bool GPUC__W(ascend)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    size_t at = 0;
    for (; at + GPUC__WORD_LANES < count; at += GPUC__WORD_LANES)
        if (GPUC__W(any)(GPUC__W(load)(words, at) > GPUC__W(load)(words, at + 1)))
            return false;
    for (; at + 1 < count; at++)
        if (in[at] > in[at + 1])
            return false;
    return true;
}

GPUC__WORD_ENTRY gpuc__bounds GPUC__W(bounds)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    GPUC__WORDS lowest = GPUC__W(splat)(in[0]), highest = lowest;
    size_t at = 0;
    for (; at + 2 * GPUC__WORD_LANES <= count; at += 2 * GPUC__WORD_LANES) {
        const GPUC__WORDS a = GPUC__W(load)(words, at),
                          b = GPUC__W(load)(words, at + GPUC__WORD_LANES);
        lowest = GPUC__W(extreme)(lowest, GPUC__W(extreme)(a, b, false), false);
        highest = GPUC__W(extreme)(highest, GPUC__W(extreme)(a, b, true), true);
    }
    gpuc__bounds bounds = {in[0], in[0]};
    for (int lane = 0; lane < GPUC__WORD_LANES; lane++)
        bounds = gpuc__cover(bounds, lowest[lane], highest[lane]);
    for (; at < count; at++)
        bounds = gpuc__cover(bounds, in[at], in[at]);
    return bounds;
}

/* Gives result `done`, and returns how many words the first sequence has then given. */
GPUC__WORD_STEP size_t GPUC__W(merge_step)(char *out, const GPUC__WORD *in, size_t second,
                                           size_t taken, size_t done, bool placing)
{
    const size_t other = second + done - taken;
    const GPUC__WORD a = in[taken], b = in[other];
    if (placing)
        ((uint64_t *)(void *)out)[done] = gpuc__pick(a <= b, taken, other);
    else
        ((GPUC__WORD *)(void *)out)[done] = a < b ? a : b;
    return taken + (a <= b);
}

/* Each step waits for the last one's comparison, so four stretches are merged at once. */
GPUC__WORD_ENTRY void GPUC__W(merge)(char *out, const char *words, size_t second, size_t count,
                                     bool placing)
{
    enum { CHAINS = 4 };
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const size_t steps = count / CHAINS, firsts = second - 1;
    size_t taken[CHAINS]; /* from the first sequence */
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t done = chain * steps;
        size_t low = done - gpuc__min(done, count - firsts), high = gpuc__min(done, firsts);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const bool later = in[second + done - middle - 1] < in[middle];
            low = gpuc__pick(later, low, middle + 1);
            high = gpuc__pick(later, middle, high);
        }
        taken[chain] = low;
    }
    size_t a = taken[0], b = taken[1], c = taken[2], d = taken[3];
    for (size_t step = 0; step < steps; step++) {
        a = GPUC__W(merge_step)(out, in, second, a, step, placing);
        b = GPUC__W(merge_step)(out, in, second, b, step + steps, placing);
        c = GPUC__W(merge_step)(out, in, second, c, step + 2 * steps, placing);
        d = GPUC__W(merge_step)(out, in, second, d, step + 3 * steps, placing);
    }
    for (size_t done = CHAINS * steps; done < count; done++)
        d = GPUC__W(merge_step)(out, in, second, d, done, placing);
}

static const gpuc__word_loops GPUC__W(word_loops) = {.size = GPUC__WORD_BYTES,
                                                     .rank = GPUC__W(rank),
                                                     .unrank = GPUC__W(unrank),
                                                     .ascend = GPUC__W(ascend),
                                                     .bounds = GPUC__W(bounds),
                                                     .classify = GPUC__W(classify),
                                                     .deal = GPUC__W(deal),
                                                     .sort_windows = GPUC__W(sort_windows),
                                                     .merge = GPUC__W(merge)};

#undef GPUC__W
#undef GPUC__WORD
#undef GPUC__WORDS
#undef GPUC__WORD_BITS
#undef GPUC__WORD_BYTES
#undef GPUC__WORD_ENTRY
#undef GPUC__WORD_FRACTION
#undef GPUC__WORD_LANES
#undef GPUC__WORD_MAX
#undef GPUC__WORD_REAL
#undef GPUC__WORD_STEP
#undef GPUC__WORD_TOP
#undef GPUC__WORD_UNROLLED

#endif

#define GPUC__W(name) gpuc__##name##_long_avx2
#define GPUC__WORD_BYTES 8
/* ---- The loops of words.h, for words of GPUC__WORD_BYTES in vectors of GPUC__WORD_VECTOR ---- */
#ifdef GPUC__W

#if GPUC__WORD_BYTES == 4
#define GPUC__WORD int32_t
#define GPUC__WORD_BITS uint32_t
#define GPUC__WORD_REAL float
#define GPUC__WORD_FRACTION 23
#else
#define GPUC__WORD int64_t
#define GPUC__WORD_BITS uint64_t
#define GPUC__WORD_REAL double
#define GPUC__WORD_FRACTION 52
#endif
#define GPUC__WORD_LANES (GPUC__WORD_VECTOR / GPUC__WORD_BYTES)
#define GPUC__WORD_TOP (8 * GPUC__WORD_BYTES - 1)
#define GPUC__WORD_MAX ((GPUC__WORD)(~(GPUC__WORD_BITS)0 >> 1))
#define GPUC__WORD_STEP GPUC__WORD_TARGET GPUC__FOLDED
#define GPUC__WORD_ENTRY GPUC__WORD_TARGET static
#define GPUC__WORDS GPUC__W(words)

typedef GPUC__WORD GPUC__WORDS __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_BITS GPUC__W(bits) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef GPUC__WORD_REAL GPUC__W(reals) __attribute__((vector_size(GPUC__WORD_VECTOR)));
typedef int32_t GPUC__W(buckets) __attribute__((vector_size(4 * GPUC__WORD_LANES)));

GPUC__WORD_STEP GPUC__WORDS GPUC__W(load)(const char *words, size_t index)
{
    GPUC__WORDS v;
    memcpy(&v, words + index * GPUC__WORD_BYTES, sizeof v);
    return v;
}

GPUC__WORD_STEP void GPUC__W(store)(char *words, size_t index, GPUC__WORDS v)
{
    memcpy(words + index * GPUC__WORD_BYTES, &v, sizeof v);
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat)(int64_t word)
{
    const GPUC__WORDS zero = {0};
    return zero + (GPUC__WORD)word;
}

/* The top of 64 bits, in every lane. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(splat_top)(uint64_t bits)
{
    return GPUC__W(splat)((int64_t)(bits >> (63 - GPUC__WORD_TOP)));
}

/* Negates the lanes in which `mask` is all ones. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(negate)(GPUC__WORDS v, GPUC__WORDS mask)
{
    return (GPUC__WORDS)((GPUC__W(bits))(v ^ mask) - (GPUC__W(bits))mask);
}

GPUC__WORD_STEP bool GPUC__W(any)(GPUC__WORDS mask)
{
#if GPUC__WORD_VECTOR == 32
    return _mm256_movemask_epi8((__m256i)mask);
#else
    uint64_t halves[2];
    memcpy(halves, &mask, sizeof halves);
    return halves[0] | halves[1];
#endif
}

GPUC__WORD_STEP GPUC__WORDS GPUC__W(extreme)(GPUC__WORDS a, GPUC__WORDS b, bool greater)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(greater ? _mm256_max_epi32((__m256i)a, (__m256i)b)
                                 : _mm256_min_epi32((__m256i)a, (__m256i)b));
#else
    return (greater ? b : a) ^ ((a ^ b) & (a > b));
#endif
}

/* Interleaves the low, or the high, halves of each 16 bytes. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(zip)(GPUC__WORDS a, GPUC__WORDS b, bool high)
{
#if GPUC__WORD_VECTOR == 32 && GPUC__WORD_BYTES == 4
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi32((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi32((__m256i)a, (__m256i)b));
#elif GPUC__WORD_VECTOR == 32
    return (GPUC__WORDS)(high ? _mm256_unpackhi_epi64((__m256i)a, (__m256i)b)
                              : _mm256_unpacklo_epi64((__m256i)a, (__m256i)b));
#elif GPUC__WORD_BYTES == 4
    const GPUC__WORDS lower = {a[0], b[0], a[1], b[1]}, upper = {a[2], b[2], a[3], b[3]};
    return high ? upper : lower;
#else
    const GPUC__WORDS lower = {a[0], b[0]}, upper = {a[1], b[1]};
    return high ? upper : lower;
#endif
}

/* Takes 16 bytes from a window, and if there is room, as many from the one a square later. */
GPUC__WORD_STEP GPUC__WORDS GPUC__W(load_pieces)(const char *words, const uint16_t *window)
{
#if GPUC__WORD_VECTOR == 32
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    return (GPUC__WORDS)_mm256_loadu2_m128i(
        (const __m128i *)(const void *)(in + window[16 / GPUC__WORD_BYTES]),
        (const __m128i *)(const void *)(in + window[0]));
#else
    return GPUC__W(load)(words, window[0]);
#endif
}

GPUC__WORD_STEP void GPUC__W(store_piece)(char *out, GPUC__WORDS v, bool second)
{
#if GPUC__WORD_VECTOR == 32
    _mm_storeu_si128((__m128i *)(void *)out, second ? _mm256_extracti128_si256((__m256i)v, 1)
                                                    : _mm256_castsi256_si128((__m256i)v));
#else
    (void)second;
    GPUC__W(store)(out, 0, v);
#endif
}

/* Transposes the squares, 16 bytes wide, of two or four rows. */
GPUC__WORD_STEP void GPUC__W(transpose)(GPUC__WORDS *rows)
{
#if GPUC__WORD_BYTES == 4
    const GPUC__WORDS a = GPUC__W(zip)(rows[0], rows[2], false),
                      b = GPUC__W(zip)(rows[1], rows[3], false),
                      c = GPUC__W(zip)(rows[0], rows[2], true),
                      d = GPUC__W(zip)(rows[1], rows[3], true);
    rows[2] = GPUC__W(zip)(c, d, false);
    rows[3] = GPUC__W(zip)(c, d, true);
#else
    const GPUC__WORDS a = rows[0], b = rows[1];
#endif
    rows[0] = GPUC__W(zip)(a, b, false);
    rows[1] = GPUC__W(zip)(a, b, true);
}

/* On x86-64 the portable loops serve only old processors, and do not earn their compile time. */
#if GPUC__WORD_VECTOR == 16 && defined(__x86_64__)
#define GPUC__WORD_UNROLLED
#elif defined(__clang__)
#define GPUC__WORD_UNROLLED GPUC__UNROLLED
#else
#define GPUC__WORD_UNROLLED _Pragma("GCC unroll 64")
#endif

GPUC__WORD_ENTRY void GPUC__W(sort_windows)(char *out, const char *in, uint16_t *windows,
                                            size_t count)
{
    enum { SQUARE = 16 / GPUC__WORD_BYTES };
    typedef uint16_t places __attribute__((vector_size(2 * GPUC__WORD_LANES)));
    for (size_t lane = 1; lane < GPUC__WORD_LANES; lane++)
        windows[count + lane] = windows[count];
    for (const uint16_t *window = windows; window < windows + count; window += GPUC__WORD_LANES) {
        GPUC__WORDS rows[GPUC__WINDOW];
        places starts, ends;
        memcpy(&starts, window, sizeof starts);
        memcpy(&ends, window + 1, sizeof ends);
        const GPUC__WORDS lengths = __builtin_convertvector(ends - starts, GPUC__WORDS);
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++) {
            rows[row] = GPUC__W(load_pieces)(in + row / SQUARE * 16, window + row % SQUARE);
            if (row % SQUARE == SQUARE - 1)
                GPUC__W(transpose)(rows + row - (SQUARE - 1));
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row++)
            rows[row] = ((rows[row] ^ GPUC__WORD_MAX) & (lengths > row)) ^ GPUC__WORD_MAX;
        GPUC__WORD_UNROLLED
        for (size_t i = 0; i < sizeof gpuc__network; i++) {
            const GPUC__WORDS a = rows[gpuc__network[i] / 16], b = rows[gpuc__network[i] % 16];
            rows[gpuc__network[i] / 16] = GPUC__W(extreme)(a, b, false);
            rows[gpuc__network[i] % 16] = GPUC__W(extreme)(a, b, true);
        }
        GPUC__WORD_UNROLLED
        for (int row = 0; row < GPUC__WINDOW; row += SQUARE)
            GPUC__W(transpose)(rows + row);
        /* In order, so that each window covers the padding of the one before. */
        GPUC__WORD_UNROLLED
        for (int lane = 0; lane < GPUC__WORD_LANES; lane++) {
            char *place = out + (size_t)window[lane] * GPUC__WORD_BYTES;
            GPUC__WORD_UNROLLED
            for (int piece = 0; piece < GPUC__WINDOW / SQUARE; piece++) {
                const GPUC__WORDS v = rows[piece * SQUARE + lane % SQUARE];
                GPUC__W(store_piece)(place + 16 * piece, v, lane >= SQUARE);
            }
        }
    }
}

/* A float has the same form. No step here rounds, so every thread agrees whatever its modes. */
GPUC__WORD_STEP GPUC__W(bits) GPUC__W(logarithm)(GPUC__W(bits) distance, int kept)
{
    enum { FRACTION = GPUC__WORD_FRACTION, EXPONENT = GPUC__WORD_TOP - FRACTION };
    const GPUC__WORD bias = (1 << (EXPONENT - 1)) - 1;
    const GPUC__WORDS unit = GPUC__W(splat)((int64_t)(bias + FRACTION) << FRACTION);
    const GPUC__WORDS whole = (GPUC__WORDS)distance,
                      fits = (GPUC__WORDS)(distance >> FRACTION) == 0;
    const GPUC__WORDS cut = (whole & fits) | ((GPUC__WORDS)(distance >> (EXPONENT + 1)) & ~fits);
    const GPUC__W(bits) real = (GPUC__W(bits))((GPUC__W(reals))(cut | unit) - (GPUC__W(reals))unit);
    const GPUC__WORDS scaled = (GPUC__WORDS)(real >> (FRACTION - kept)) -
                               ((bias + kept - 1) << kept) + (~fits & ((EXPONENT + 1) << kept));
    const GPUC__WORDS small = cut < GPUC__W(splat)(1 << kept);
    return (GPUC__W(bits))((whole & small) | (scaled & ~small));
}

/* Lowers the exponent by `shift`, and cuts towards 0. */
GPUC__WORD_STEP GPUC__W(buckets) GPUC__W(truncate)(GPUC__WORDS rank, int shift)
{
    const GPUC__WORDS lowered = (GPUC__WORDS)((GPUC__W(bits))GPUC__W(negate)(rank, rank < 0) -
                                              ((GPUC__WORD_BITS)shift << GPUC__WORD_FRACTION));
    const GPUC__WORDS real = (lowered & (lowered > 0)) | (rank & ~GPUC__WORD_MAX);
    return __builtin_convertvector((GPUC__W(reals))real, GPUC__W(buckets));
}

GPUC__WORD_STEP void GPUC__W(classify_by)(uint32_t *buckets, const char *words, size_t count,
                                          uint64_t flip, gpuc__scale scale, gpuc__scale_kind kind)
{
    const GPUC__WORDS lowest = GPUC__W(splat)(scale.bounds.lowest),
                      highest = GPUC__W(splat)(scale.bounds.highest);
    for (size_t at = 0; at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at) ^ GPUC__W(splat_top)(flip);
        const GPUC__WORDS clamped =
            GPUC__W(extreme)(GPUC__W(extreme)(rank, lowest, true), highest, false);
        const GPUC__W(bits) distance = (GPUC__W(bits))clamped - (GPUC__W(bits))lowest;
        GPUC__W(buckets) bucket;
        if (kind == GPUC__BY_VALUE)
            bucket = GPUC__W(truncate)(clamped, scale.shift) - (int32_t)scale.origin;
        else
            bucket = __builtin_convertvector(kind == GPUC__LINEAR
                                                 ? distance >> scale.shift
                                                 : GPUC__W(logarithm)(distance, scale.shift),
                                             GPUC__W(buckets));
        memcpy(buckets + at, &bucket, sizeof bucket);
    }
}

GPUC__WORD_ENTRY __attribute__((noinline)) void GPUC__W(classify)(uint32_t *buckets,
                                                                  const char *words, size_t count,
                                                                  uint64_t flip,
                                                                  const gpuc__scale *scale)
{
    if (scale->kind == GPUC__LINEAR)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LINEAR);
    else if (scale->kind == GPUC__LOGARITHMIC)
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__LOGARITHMIC);
    else
        GPUC__W(classify_by)(buckets, words, count, flip, *scale, GPUC__BY_VALUE);
}

GPUC__WORD_ENTRY size_t GPUC__W(deal)(gpuc__desk *desk, const char *words, size_t count,
                                      const gpuc__scale *scale)
{
    enum { STRIP = 1 << 10 };
    const GPUC__WORD_BITS *in = (const GPUC__WORD_BITS *)(const void *)words;
    const GPUC__WORD_BITS lowest = (GPUC__WORD_BITS)scale->bounds.lowest;
    const size_t buckets = scale->buckets, classified = scale->kind == GPUC__LINEAR ? 0 : count;
    const int shift = scale->shift;
    GPUC__WORD_BITS *out = (GPUC__WORD_BITS *)(void *)desk->spare;
    uint16_t *counts = desk->counts, *windows = desk->windows;
    uint32_t strip[STRIP];
    memset(counts, 0, buckets * sizeof *counts);
    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        for (size_t i = 0; i < length; i++)
            counts[strip[i]]++;
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++)
        counts[(in[i] - lowest) >> shift]++;

    size_t last = 1, total = 0, limit = GPUC__WINDOW;
    windows[0] = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = total;
        total += counts[bucket];
        counts[bucket] = windows[last] = (uint16_t)start;
        last += total > limit;
        limit = gpuc__pick(total > limit, start + GPUC__WINDOW, limit);
    }
    windows[last] = (uint16_t)total;

    for (size_t at = 0; at < classified; at += STRIP) {
        const size_t length = gpuc__min(STRIP, count - at);
        if (count > STRIP)
            GPUC__W(classify)(strip, (const char *)(in + at), length, 0, scale);
        /* In one loop, counts that repeat would wait to learn where the last word went. */
        for (size_t i = 0; i < length; i++)
            strip[i] = counts[strip[i]]++;
        for (size_t i = 0; i < length; i++)
            out[strip[i]] = in[at + i];
    }
    GPUC__FOURFOLD
    for (size_t i = classified; i < count; i++) {
        const GPUC__WORD_BITS word = in[i];
        out[counts[(word - lowest) >> shift]++] = word;
    }
    return last;
}

GPUC__WORD_ENTRY bool GPUC__W(rank)(char *ranks, const char *keys, size_t count,
                                    gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip),
                      infinity = GPUC__W(splat_top)(ranking.infinity);
    const size_t whole = count / GPUC__WORD_LANES * GPUC__WORD_LANES;
    GPUC__WORDS lost = {0};
    size_t at = 0;
    for (; !ranking.infinity && at < whole; at += GPUC__WORD_LANES)
        GPUC__W(store)(ranks, at, GPUC__W(load)(keys, at) ^ flip);
    for (; at < count; at += GPUC__WORD_LANES) {
        GPUC__WORDS key = {0};
        if (at < whole) {
            key = GPUC__W(load)(keys, at);
        } else {
            GPUC__WORD rest[GPUC__WORD_LANES] = {0};
            memcpy(rest, keys + at * GPUC__WORD_BYTES, (count - at) * GPUC__WORD_BYTES);
            memcpy(&key, rest, sizeof key);
        }
        GPUC__WORDS rank = key ^ flip;
        if (ranking.infinity) {
            const GPUC__WORDS magnitude = key & GPUC__WORD_MAX, nan = magnitude > infinity;
            rank = (GPUC__W(negate)(magnitude, rank < 0) & ~nan) | (nan & GPUC__WORD_MAX);
            lost |= nan | (key == ~GPUC__WORD_MAX);
        }
        GPUC__W(store)(ranks, at, rank);
    }
    return !GPUC__W(any)(lost);
}

GPUC__WORD_ENTRY void GPUC__W(unrank)(char *words, size_t count, gpuc__ranking ranking)
{
    const GPUC__WORDS flip = GPUC__W(splat_top)(ranking.flip);
    for (size_t at = 0; !ranking.infinity && at < count; at += GPUC__WORD_LANES)
        GPUC__W(store)(words, at, GPUC__W(load)(words, at) ^ flip);
    for (size_t at = 0; ranking.infinity && at < count; at += GPUC__WORD_LANES) {
        const GPUC__WORDS rank = GPUC__W(load)(words, at);
        const GPUC__WORDS sign = (rank ^ flip) & ~GPUC__WORD_MAX & (rank != 0);
        GPUC__W(store)(words, at, GPUC__W(negate)(rank, rank < 0) | sign);
    }
}

GPUC__WORD_ENTRY bool GPUC__W(ascend)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    size_t at = 0;
    for (; at + GPUC__WORD_LANES < count; at += GPUC__WORD_LANES)
        if (GPUC__W(any)(GPUC__W(load)(words, at) > GPUC__W(load)(words, at + 1)))
            return false;
    for (; at + 1 < count; at++)
        if (in[at] > in[at + 1])
            return false;
    return true;
}

GPUC__WORD_ENTRY gpuc__bounds GPUC__W(bounds)(const char *words, size_t count)
{
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    GPUC__WORDS lowest = GPUC__W(splat)(in[0]), highest = lowest;
    size_t at = 0;
    for (; at + 2 * GPUC__WORD_LANES <= count; at += 2 * GPUC__WORD_LANES) {
        const GPUC__WORDS a = GPUC__W(load)(words, at),
                          b = GPUC__W(load)(words, at + GPUC__WORD_LANES);
        lowest = GPUC__W(extreme)(lowest, GPUC__W(extreme)(a, b, false), false);
        highest = GPUC__W(extreme)(highest, GPUC__W(extreme)(a, b, true), true);
    }
    gpuc__bounds bounds = {in[0], in[0]};
    for (int lane = 0; lane < GPUC__WORD_LANES; lane++)
        bounds = gpuc__cover(bounds, lowest[lane], highest[lane]);
    for (; at < count; at++)
        bounds = gpuc__cover(bounds, in[at], in[at]);
    return bounds;
}

/* Gives result `done`, and returns how many words the first sequence has then given. */
GPUC__WORD_STEP size_t GPUC__W(merge_step)(char *out, const GPUC__WORD *in, size_t second,
                                           size_t taken, size_t done, bool placing)
{
    const size_t other = second + done - taken;
    const GPUC__WORD a = in[taken], b = in[other];
    if (placing)
        ((uint64_t *)(void *)out)[done] = gpuc__pick(a <= b, taken, other);
    else
        ((GPUC__WORD *)(void *)out)[done] = a < b ? a : b;
    return taken + (a <= b);
}

/* Each step waits for the last one's comparison, so four stretches are merged at once. */
GPUC__WORD_ENTRY void GPUC__W(merge)(char *out, const char *words, size_t second, size_t count,
                                     bool placing)
{
    enum { CHAINS = 4 };
    const GPUC__WORD *in = (const GPUC__WORD *)(const void *)words;
    const size_t steps = count / CHAINS, firsts = second - 1;
    size_t taken[CHAINS]; /* from the first sequence */
    for (size_t chain = 0; chain < CHAINS; chain++) {
        const size_t done = chain * steps;
        size_t low = done - gpuc__min(done, count - firsts), high = gpuc__min(done, firsts);
        while (low < high) {
            const size_t middle = (low + high) / 2;
            const bool later = in[second + done - middle - 1] < in[middle];
            low = gpuc__pick(later, low, middle + 1);
            high = gpuc__pick(later, middle, high);
        }
        taken[chain] = low;
    }
    size_t a = taken[0], b = taken[1], c = taken[2], d = taken[3];
    for (size_t step = 0; step < steps; step++) {
        a = GPUC__W(merge_step)(out, in, second, a, step, placing);
        b = GPUC__W(merge_step)(out, in, second, b, step + steps, placing);
        c = GPUC__W(merge_step)(out, in, second, c, step + 2 * steps, placing);
        d = GPUC__W(merge_step)(out, in, second, d, step + 3 * steps, placing);
    }
    for (size_t done = CHAINS * steps; done < count; done++)
        d = GPUC__W(merge_step)(out, in, second, d, done, placing);
}

static const gpuc__word_loops GPUC__W(word_loops) = {.size = GPUC__WORD_BYTES,
                                                     .rank = GPUC__W(rank),
                                                     .unrank = GPUC__W(unrank),
                                                     .ascend = GPUC__W(ascend),
                                                     .bounds = GPUC__W(bounds),
                                                     .classify = GPUC__W(classify),
                                                     .deal = GPUC__W(deal),
                                                     .sort_windows = GPUC__W(sort_windows),
                                                     .merge = GPUC__W(merge)};

#undef GPUC__W
#undef GPUC__WORD
#undef GPUC__WORDS
#undef GPUC__WORD_BITS
#undef GPUC__WORD_BYTES
#undef GPUC__WORD_ENTRY
#undef GPUC__WORD_FRACTION
#undef GPUC__WORD_LANES
#undef GPUC__WORD_MAX
#undef GPUC__WORD_REAL
#undef GPUC__WORD_STEP
#undef GPUC__WORD_TOP
#undef GPUC__WORD_UNROLLED

#endif

#endif

/* Most of the time goes in scalar loops, so AVX-512 has no loops of its own. */
GPUC__SHARED const gpuc__word_loops *gpuc__word_loops_for(int width, size_t size)
{
#ifdef __x86_64__
    if (width != GPUC_PORTABLE && __builtin_cpu_supports("bmi2"))
        return size == 8 ? &gpuc__word_loops_long_avx2 : &gpuc__word_loops_short_avx2;
#endif
    (void)width;
    return size == 8 ? &gpuc__word_loops_long_portable : &gpuc__word_loops_short_portable;
}

/* Brings the windows of the spare back to the words from `first`: sorted, or else as new piles. */
static void gpuc__collect_windows(const gpuc__word_loops *loops, gpuc__desk *desk, size_t first,
                                  uint16_t *windows, size_t count)
{
    const size_t size = loops->size;
    char *out = desk->words + first * size, *end = out + windows[count] * size;
    char after[GPUC__WORDS_SLACK];
    memcpy(after, end, sizeof after);
    loops->sort_windows(out, desk->spare, windows, count);
    memcpy(end, after, sizeof after);
    for (size_t i = 0; i < count; i++) {
        const size_t start = windows[i], length = windows[i + 1] - start;
        if (length > GPUC__WINDOW) {
            memcpy(out + start * size, desk->spare + start * size, length * size);
            gpuc__add_pile(desk, first + start, length);
        }
    }
}

/* The step from the rank of a float to that of its double. */
static uint64_t gpuc__binade(const gpuc__word_loops *loops)
{
    return UINT64_C(1) << gpuc__fraction_bits(loops->size == 4 ? GPUC_F32 : GPUC_F64);
}

static uint64_t gpuc__magnitude(int64_t rank)
{
    return rank < 0 ? -(uint64_t)rank : (uint64_t)rank;
}

static uint64_t gpuc__greatest_magnitude(gpuc__bounds bounds)
{
    return gpuc__max(gpuc__magnitude(bounds.lowest), gpuc__magnitude(bounds.highest));
}

static uint32_t gpuc__bucket_of(const gpuc__word_loops *loops, const gpuc__scale *scale,
                                int64_t rank)
{
    int64_t words[4] = {0};
    uint32_t buckets[8];
    gpuc__set_word((char *)words, loops->size, 0, rank);
    loops->classify(buckets, (char *)words, 1, 0, scale);
    return buckets[0];
}

GPUC__SHARED gpuc__scale gpuc__make_scale(const gpuc__word_loops *loops, gpuc__scale_kind kind,
                                          gpuc__bounds bounds, int bits)
{
    const uint64_t spread = gpuc__spread(bounds);
    gpuc__scale scale = {kind, gpuc__shift_to_fit(spread, bits), bounds, 0, 0};
    if (kind == GPUC__LINEAR) {
        scale.buckets = (uint32_t)(spread >> scale.shift) + 1;
    } else if (kind == GPUC__LOGARITHMIC) {
        /* Each length has 2^shift buckets, and the distances below that have one each. */
        for (scale.shift = bits;
             scale.shift &&
             (gpuc__shift_to_fit(spread, scale.shift) + 1) << scale.shift > 1 << bits;)
            scale.shift--;
        scale.buckets = scale.shift ? gpuc__bucket_of(loops, &scale, bounds.highest) + 1 : 0;
    } else if (spread >= 8 * gpuc__binade(loops)) {
        const int exponent = (int)(gpuc__greatest_magnitude(bounds) / gpuc__binade(loops)) -
                             (loops->size == 4 ? 127 : 1023);
        scale.shift = exponent + 1 - bits + (bounds.lowest < 0 && bounds.highest > 0);
        scale.origin = gpuc__bucket_of(loops, &scale, bounds.lowest);
        scale.buckets = gpuc__bucket_of(loops, &scale, bounds.highest) + 1;
    }
    return scale;
}

/* The kind of scale that a few of the words call for. */
static gpuc__scale_kind gpuc__probe_pile(const gpuc__word_loops *loops, const char *words,
                                         size_t count, gpuc__bounds bounds, bool floats)
{
    enum { PROBES = 8 };
    const uint64_t greatest = gpuc__greatest_magnitude(bounds), near = 5 * gpuc__binade(loops);
    int low = 0, large = 0;
    for (size_t probe = 0; probe < PROBES; probe++) {
        const int64_t word =
            gpuc__word_at(words, loops->size, (2 * probe + 1) * count / 2 / PROBES);
        low += (uint64_t)word - (uint64_t)bounds.lowest < gpuc__spread(bounds) / 32;
        large += greatest - gpuc__magnitude(word) < near;
    }
    if (floats && 2 * large > PROBES)
        return GPUC__BY_VALUE;
    return 2 * low >= PROBES ? GPUC__LOGARITHMIC : GPUC__LINEAR;
}

static gpuc__scale gpuc__scale_for_pile(const gpuc__word_loops *loops, const gpuc__desk *desk,
                                        const char *words, size_t count)
{
    gpuc__bounds bounds = loops->bounds(words, count);
    bounds.lowest &= -((int64_t)1 << desk->settled);
    /* From 3 to 6 words a bucket, if they are even and their range is a power of two. */
    const int bits = gpuc__bit_length(count / 6);
    const int more = bits + (2 << bits <= GPUC__MOST_WORD_BUCKETS);
    const int needed = gpuc__shift_to_fit(gpuc__spread(bounds), desk->settled);
    if (needed <= more) /* a bucket for each value leaves nothing to sort */
        return gpuc__make_scale(loops, GPUC__LINEAR, bounds, needed);
    const gpuc__scale_kind kind =
        count < 64 ? GPUC__LINEAR : gpuc__probe_pile(loops, words, count, bounds, desk->floats);
    if (kind != GPUC__LINEAR) {
        const gpuc__scale scale = gpuc__make_scale(loops, kind, bounds, more);
        if (scale.buckets)
            return scale;
    }
    return gpuc__make_scale(loops, GPUC__LINEAR, bounds, bits);
}

GPUC__SHARED void gpuc__sort_piles(const gpuc__word_loops *loops, gpuc__desk *desk)
{
    while (desk->pile_count) {
        const gpuc__pile pile = desk->piles[--desk->pile_count];
        char *words = desk->words + pile.first * loops->size;
        if (loops->ascend(words, pile.count))
            continue;
        const gpuc__scale scale = gpuc__scale_for_pile(loops, desk, words, pile.count);
        const size_t windows = loops->deal(desk, words, pile.count, &scale);
        if (scale.kind != GPUC__LINEAR || scale.shift > desk->settled)
            gpuc__collect_windows(loops, desk, pile.first, desk->windows, windows);
        else
            memcpy(words, desk->spare, pile.count * loops->size);
    }
}

GPUC__SHARED void gpuc__sort_words(const gpuc__word_loops *loops, gpuc__desk *desk, size_t segments)
{
    const size_t count = desk->segments[segments];
    desk->pile_count = 0;
    if (segments == 1 && count > GPUC__WINDOW) {
        gpuc__add_pile(desk, 0, count);
    } else {
        memcpy(desk->spare, desk->words, count * loops->size);
        gpuc__collect_windows(loops, desk, 0, desk->segments, segments);
    }
    gpuc__sort_piles(loops, desk);
}

GPUC__SHARED void gpuc__sort_first_words(const gpuc__word_loops *loops, gpuc__desk *desk,
                                         size_t count)
{
    desk->segments[0] = 0;
    desk->segments[1] = (uint16_t)count;
    desk->settled = 0;
    desk->floats = false;
    gpuc__sort_words(loops, desk, 1);
}

GPUC__ONCE GPUC__SHARED size_t gpuc__widest(const gpuc_task *task)
{
    gpuc_type widest = task->operands[0].type;
    for (int slot = 1; slot < GPUC_MAX_VIEWS; slot++)
        if (task->operands[slot].count > 1)
            widest = gpuc__max(widest, task->operands[slot].type);
    return GPUC_TYPE_SIZE(widest);
}

GPUC__ONCE GPUC__SHARED void gpuc__share_tiles(gpuc__run *run,
                                               void (*work)(gpuc__team *, void *workspace))
{
    run->team.work = work;
    run->team.ticket = 0;
    run->team.tiles = gpuc__divide_up(run->count, run->tile);
    run->team.seats = (uint32_t)gpuc__min(gpuc__max(run->team.tiles, 1) - 1, UINT32_MAX);
    gpuc__pool_run(&run->cpu->pool, &run->team, run->workspace);
}

GPUC__ONCE GPUC__SHARED bool gpuc__next_tile(gpuc__team *team, gpuc__turn *turn)
{
    if (++turn->tile >= turn->end) {
        const uint64_t threads = ((const gpuc__run *)team)->cpu->pool.size + 1;
        const uint64_t left = team->tiles - gpuc__min(turn->end, team->tiles);
        const uint64_t length = left < 32 * threads ? 1 : gpuc__min(left / 16 / threads, 32);
        turn->tile = __atomic_fetch_add(&team->ticket, length, __ATOMIC_RELAXED);
        turn->end = turn->tile + length;
    }
    return turn->tile < team->tiles;
}

static void gpuc__take_each_tile(gpuc__team *team, void *workspace)
{
    const gpuc__run *run = (const gpuc__run *)team;
    for (gpuc__turn turn = {0, 0}; gpuc__next_tile(team, &turn);)
        run->each(run, (gpuc__workspace *)workspace, turn.tile * run->tile,
                  gpuc__tile_count(run, turn.tile));
    if (run->streaming)
        gpuc__stream_fence();
}

GPUC__ONCE GPUC__SHARED void gpuc__for_tiles(gpuc__run *run, gpuc__tile_work *each)
{
    run->each = each;
    gpuc__share_tiles(run, gpuc__take_each_tile);
}

static inline void gpuc__move_sized(char *out, size_t out_step, const char *in, size_t in_step,
                                    size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * out_step, in + i * in_step, size);
}

GPUC__ONCE GPUC__SHARED void gpuc__move(char *out, size_t out_step, const char *in, size_t in_step,
                                        size_t size, size_t count)
{
    if (out_step == size && in_step == size)
        memcpy(out, in, count * size);
    else if (size == 1)
        gpuc__move_sized(out, out_step, in, in_step, 1, count);
    else if (size == 2)
        gpuc__move_sized(out, out_step, in, in_step, 2, count);
    else if (size == 4)
        gpuc__move_sized(out, out_step, in, in_step, 4, count);
    else if (size == 8)
        gpuc__move_sized(out, out_step, in, in_step, 8, count);
    else if (size > GPUC_MAX_ELEMENT)
        gpuc__move_sized(out, out_step, in, in_step, size, count);
    else
        for (size_t i = 0; size && i < count; i++)
            gpuc__copy_element(out + i * out_step, in + i * in_step, size);
}

GPUC__ONCE GPUC__SHARED const char *gpuc__fetch(const gpuc__run *run, const gpuc_operand *operand,
                                                uint64_t first, size_t count, gpuc_type type,
                                                char *buffer)
{
    const char *in = gpuc__element(operand, first);
    if (operand->stride == 1 && gpuc__same_bits(type, operand->type))
        return in;
    gpuc__convert(run, buffer, type, in, gpuc__byte_step(operand), operand->type, count, false);
    return buffer;
}

GPUC__SHARED const char *gpuc__ahead(const gpuc__run *run, const gpuc_operand *operand,
                                     uint64_t tile)
{
    const bool whole = operand->stride == 1 && tile < run->count / run->tile &&
                       GPUC_TYPE_SIZE(operand->type) * run->tile == GPUC__TILE_BYTES;
    return whole ? gpuc__element(operand, tile * run->tile) : NULL;
}

GPUC__SHARED void gpuc__emit(const gpuc__run *run, const gpuc_operand *destination, uint64_t first,
                             const char *in, size_t count, const char *ahead)
{
    const size_t size = GPUC_TYPE_SIZE(destination->type), bytes = count * size;
    char *out = gpuc__element(destination, first);
    if (!run->streaming) {
        gpuc__move(out, destination->stride * size, in, size, size, count);
        return;
    }
    const size_t head = gpuc__min(-(uintptr_t)out % 64, bytes), tail = (bytes - head) % 64;
    memcpy(out, in, head);
    run->loops->stream(out + head, in + head, (bytes - head) / 64, ahead);
    memcpy(out + bytes - tail, in + bytes - tail, tail);
}

/* When streaming, the buffer mirrors the destination's cache lines, and `out` is the first. Results
 * that need converting have the strip's second half. */
GPUC__SHARED gpuc__sink gpuc__sink_open_as(const gpuc__run *run, const gpuc_operand *destination,
                                           uint64_t first, gpuc_type type, char *strip)
{
    const gpuc_type stored = destination->type;
    const size_t size = GPUC_TYPE_SIZE(stored), step = gpuc__byte_step(destination);
    char *out = gpuc__element(destination, first);
    gpuc__sink sink = {out, run->tile, run, type, stored, out, out, NULL, size, step, 0};
    if (run->streaming || step != size) {
        sink.skipped = run->streaming && step == size ? (uintptr_t)out % 64 : 0;
        sink.out -= sink.skipped;
        sink.buffer = strip;
        sink.place = sink.next = strip + sink.skipped;
        sink.room = (run->streaming ? GPUC__STREAMED_BYTES : GPUC__STRIP_BYTES) / size;
    }
    if (!gpuc__same_bits(type, stored)) {
        const size_t half = GPUC__STRIP_BYTES / 2;
        sink.place = strip + half + 128;
        sink.room = gpuc__min(sink.room, half / gpuc__max(size, GPUC_TYPE_SIZE(type)));
    }
    return sink;
}

/* Returns where the next results go. `next` is not stored first: gcc would load it and `out` as one
 * vector, which must wait for that store, and so for every streamed one before it. */
static char *gpuc__sink_stream(gpuc__sink *sink, char *next)
{
    const size_t lines = (size_t)(next - sink->buffer) / 64, from = sink->skipped ? 64 : 0;
    if (!lines)
        return next;
    if (from)
        memcpy(sink->out + sink->skipped, sink->buffer + sink->skipped, 64 - sink->skipped);
    sink->run->loops->stream(sink->out + from, sink->buffer + from, lines - from / 64, NULL);
    sink->skipped = 0;
    sink->out += lines * 64;
    next -= lines * 64;
    if (next != sink->buffer)
        memcpy(sink->buffer, sink->buffer + lines * 64, 64);
    return next;
}

GPUC__SHARED void gpuc__sink_put(gpuc__sink *sink, size_t count)
{
    const bool converts = sink->place != sink->next;
    if (converts)
        gpuc__convert(sink->run, sink->next, sink->stored_type, sink->place,
                      GPUC_TYPE_SIZE(sink->type), sink->type, count, false);
    if (sink->step != sink->size) {
        gpuc__move(sink->out, sink->step, sink->buffer, sink->size, sink->size, count);
        sink->out += count * sink->step;
        return;
    }
    char *next = sink->next + count * sink->size;
    sink->next = sink->buffer ? gpuc__sink_stream(sink, next) : next;
    if (!converts)
        sink->place = sink->next;
}

GPUC__SHARED void gpuc__sink_close(gpuc__sink *sink)
{
    if (sink->buffer && sink->next > sink->buffer)
        memcpy(sink->out + sink->skipped, sink->buffer + sink->skipped,
               (size_t)(sink->next - sink->buffer) - sink->skipped);
}

GPUC__SHARED void gpuc__prefetch_inputs(const gpuc__run *run, uint64_t first, size_t count)
{
    for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND; slot++) {
        const gpuc_operand *operand = &run->task->operands[slot];
        if (operand->stride != 1 || first + count > operand->count)
            continue;
        const char *in = gpuc__element(operand, first);
        for (size_t at = 0; at < count * GPUC_TYPE_SIZE(operand->type); at += 64)
            gpuc__prefetch_line(in + at);
    }
}

/* While a strip is on its way out, nothing else would be reading the inputs of the next. */
GPUC__SHARED void gpuc__generate(const gpuc__run *run, gpuc__workspace *workspace,
                                 const gpuc_operand *destination, gpuc_type type, uint64_t first,
                                 size_t count, gpuc__generator *generator)
{
    gpuc__sink sink = gpuc__sink_open_as(run, destination, first, type, workspace->strips[0]);
    size_t most = run->strip ? gpuc__min(sink.room, run->strip) : sink.room;
    const size_t inputs = run->distant_inputs;
    const bool prefetches = inputs && (sink.buffer || sink.place != sink.next);
    if (prefetches)
        most = gpuc__min(most, run->tile / (GPUC__TILE_BYTES / GPUC__STREAMED_BYTES) / inputs);
    for (size_t at = 0, strip; at < count; at += strip) {
        strip = gpuc__min(most, count - at);
        generator(run, workspace, sink.place, first + at, strip);
        if (prefetches)
            gpuc__prefetch_inputs(run, first + at + 2 * most, most);
        gpuc__sink_put(&sink, strip);
    }
    gpuc__sink_close(&sink);
}

static void gpuc__generate_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc__generate(run, workspace, run->destination, run->generated, first, count, run->generator);
}

GPUC__ONCE GPUC__SHARED void gpuc__generate_all(gpuc__run *run, gpuc_type type, size_t strip,
                                                gpuc__generator *generator)
{
    run->generator = generator;
    run->generated = type;
    run->strip = strip;
    if (run->count * gpuc__widest(run->task) >= run->cpu->stream_bytes)
        run->distant_inputs =
            (size_t)(run->source->type != 0) + (run->task->operands[GPUC_SECOND].type != 0);
    /* Streaming a result that is much smaller than the inputs saves less than it costs. */
    run->streaming &=
        4 * GPUC_TYPE_SIZE(run->destination->type) > GPUC_TYPE_SIZE(run->source->type);
    gpuc__for_tiles(run, gpuc__generate_tile);
}

GPUC__ONCE GPUC__SHARED void gpuc__fault(const gpuc__run *run)
{
    const uint32_t kind = run->task->kind;
    uint32_t seen = __atomic_load_n(run->error_word, __ATOMIC_RELAXED);
    while (seen < kind && !__atomic_compare_exchange_n(run->error_word, &seen, kind, true,
                                                       __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

GPUC__SHARED void gpuc__share_noticed_tiles(gpuc__run *run, void (*work)(gpuc__team *, void *))
{
    gpuc__notice only = {0, false};
    void *const scratch = run->scratch;
    if (run->count > run->tile)
        memset(scratch, 0, gpuc__divide_up(run->count, run->tile) * sizeof only);
    else
        run->scratch = &only;
    gpuc__share_tiles(run, work);
    run->scratch = scratch;
}

GPUC__SHARED void gpuc__post(const gpuc__run *run, uint64_t tile, uint64_t value)
{
    gpuc__notice *notice = (gpuc__notice *)run->scratch + tile;
    notice->value = value;
    gpuc__store(&notice->posted, true);
}

GPUC__SHARED uint64_t gpuc__await_notice(const gpuc__run *run, uint64_t tile)
{
    const gpuc__notice *notice = (const gpuc__notice *)run->scratch + tile;
    for (uint32_t turns = 0; !gpuc__load(&notice->posted);)
        gpuc__spin(&turns);
    return notice->value;
}

/* ---- Transform and for_each: the loops are the user's own ---- */

/* The span has its data already. */
static void gpuc__call(const gpuc__run *run, const gpuc_function *function, gpuc_span *span,
                       uint64_t first, size_t count)
{
    span->first = first;
    span->count = count;
    span->total = run->count;
    span->parameter = run->task->parameter;
    function->loops[function->loops[run->cpu->width] ? run->cpu->width : GPUC_PORTABLE](span);
}

/* gcc would clear the whole span with a string instruction, which waits for streamed stores. */
GPUC__ONCE GPUC__SHARED void gpuc__call_map(const gpuc__run *run, const gpuc_function *map,
                                            char *out, const char *a, const char *b, uint64_t first,
                                            size_t count)
{
    gpuc_span span;
    memset(&span.data[3], 0, sizeof span.data - 3 * sizeof *span.data);
    memset(span.reserved, 0, sizeof span.reserved);
    span.data[0] = out;
    span.data[1] = (void *)(uintptr_t)a;
    span.data[2] = (void *)(uintptr_t)b;
    gpuc__call(run, map, &span, first, count);
}

static void gpuc__generate_mapped(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                  uint64_t first, size_t count)
{
    const gpuc_operand *operands = run->task->operands;
    const char *inputs[GPUC_SECOND + 1] = {NULL};
    for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND && operands[slot].type; slot++)
        inputs[slot] = gpuc__fetch(run, &operands[slot], first, count,
                                   gpuc__passed_as(operands[slot].type), workspace->strips[slot]);
    gpuc__call_map(run, run->task->function, out, inputs[GPUC_SOURCE], inputs[GPUC_SECOND], first,
                   count);
}

static void gpuc__cpu_transform(gpuc__run *run)
{
    size_t most = run->tile;
    for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND; slot++) {
        const gpuc_operand *input = &run->task->operands[slot];
        if (input->stride > 1 || gpuc__is_half(input->type))
            most =
                gpuc__min(most, GPUC__STRIP_BYTES / GPUC_TYPE_SIZE(gpuc__passed_as(input->type)));
    }
    gpuc__generate_all(run, gpuc__passed_as(run->destination->type), most, gpuc__generate_mapped);
}

/* The strided view whose dense copy stands for the one in `slot`, or -1. A view that is given twice
 * has one copy, the longest, so that the function reads through one what it wrote through the
 * other.
 */
static int gpuc__copy_owner(const gpuc_task *task, int slot)
{
    const gpuc_operand *view = &task->operands[slot];
    int owner = -1;
    for (int other = 0; view->count && other < GPUC_MAX_VIEWS; other++) {
        const gpuc_operand *twin = &task->operands[other];
        if (twin->stride > 1 && twin->count > (owner < 0 ? 1 : task->operands[owner].count) &&
            gpuc__element(twin, 0) == gpuc__element(view, 0) &&
            GPUC_TYPE_SIZE(twin->type) == GPUC_TYPE_SIZE(view->type) &&
            (twin->stride == view->stride || view->count == 1))
            owner = other;
    }
    return owner;
}

/* The scratch that the copies of the views before `end` take. */
static uint64_t gpuc__copies_bytes(const gpuc_task *task, int end)
{
    uint64_t bytes = 0;
    for (int slot = 0; task->uses & GPUC_USES_STRIDE && slot < end; slot++) {
        const gpuc_operand *view = &task->operands[slot];
        if (gpuc__copy_owner(task, slot) == slot)
            bytes += gpuc__round_up(view->count * GPUC_TYPE_SIZE(view->type), 64);
    }
    return bytes;
}

static uint64_t gpuc__for_each_scratch(const gpuc__cpu *cpu, const gpuc_task *task)
{
    (void)cpu;
    return gpuc__copies_bytes(task, GPUC_MAX_VIEWS);
}

/* Into the dense places that the span has for the strided views, or `back` from them. */
static void gpuc__copy_strided_views(const gpuc__run *run, const gpuc_span *span, bool back)
{
    for (int slot = 0; run->task->uses & GPUC_USES_STRIDE && slot < GPUC_MAX_VIEWS; slot++) {
        const gpuc_operand *view = &run->task->operands[slot];
        if (!view->count || span->data[slot] == gpuc__element(view, 0) || (back && !view->written))
            continue;
        const gpuc_operand dense = {{span->data[slot], 0}, view->count, 1, view->type, 0, {0}};
        gpuc__copy_operand(run, back ? view : &dense, back ? &dense : view,
                           slot ? view->count : run->count);
    }
}

static void gpuc__for_each_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                                size_t count)
{
    gpuc_span span = *(const gpuc_span *)run->job;
    (void)workspace;
    gpuc__call(run, run->task->function, &span, first, count);
}

static void gpuc__cpu_for_each(gpuc__run *run)
{
    const gpuc_task *task = run->task;
    gpuc_span span = {.first = 0};
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        const int owner = task->uses & GPUC_USES_STRIDE ? gpuc__copy_owner(task, slot) : -1;
        if (owner >= 0)
            span.data[slot] = (char *)run->scratch + gpuc__copies_bytes(task, owner);
        else if (task->operands[slot].count)
            span.data[slot] = gpuc__element(&task->operands[slot], 0);
    }
    run->job = &span;
    gpuc__copy_strided_views(run, &span, false);
    gpuc__for_tiles(run, gpuc__for_each_tile);
    gpuc__copy_strided_views(run, &span, true);
}

GPUC__DEFINE_KERNEL(gpuc__transform_kernel, gpuc__cpu_transform, NULL)
GPUC__DEFINE_KERNEL(gpuc__for_each_kernel, gpuc__cpu_for_each, gpuc__for_each_scratch)

/* ---- The loops at each width ---- */

/* ---- The operations of a width, in the compiler's own 16-byte vectors ---- */

#define GPUC__V(name) gpuc__##name##_portable
#define GPUC__TARGET
#define GPUC__VECTOR_BYTES 16

/* ---- The operations that the compiler can write for any width ---- */
#ifdef GPUC__V

typedef GPUC__LANES(uint32_t) GPUC__VECTOR;
typedef GPUC__LANES(uint8_t) GPUC__V(u8);
typedef GPUC__LANES(uint16_t) GPUC__V(u16);
typedef GPUC__LANES(uint64_t) GPUC__V(u64);
typedef GPUC__LANES(int32_t) GPUC__V(i32);
typedef GPUC__LANES(int64_t) GPUC__V(i64);
typedef GPUC__LANES(float) GPUC__V(f32);
typedef GPUC__LANES(double) GPUC__V(f64);

GPUC__STEP GPUC__VECTOR GPUC__V(load)(const char *in)
{
    GPUC__VECTOR v;
    memcpy(&v, in, sizeof v);
    return v;
}

GPUC__STEP void GPUC__V(store)(char *out, GPUC__VECTOR v)
{
    memcpy(out, &v, sizeof v);
}

GPUC__STEP GPUC__VECTOR GPUC__V(splat)(uint64_t bits, size_t size)
{
    const GPUC__VECTOR zero = {0};
    if (size == 8)
        return (GPUC__VECTOR)((GPUC__V(u64))zero + bits);
    return zero + (uint32_t)bits * (size == 4 ? 1U : size == 2 ? 0x10001U : 0x1010101U);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? a + b : (GPUC__VECTOR)((GPUC__V(u64))a + (GPUC__V(u64))b);
}

/* The comparisons give a lane of ones where they hold. */
GPUC__STEP GPUC__VECTOR GPUC__V(below)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(i32))a < (GPUC__V(i32))b)
                     : (GPUC__VECTOR)((GPUC__V(i64))a < (GPUC__V(i64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(equal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    if (real)
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a == (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a == (GPUC__V(f64))b);
    return size == 1   ? (GPUC__VECTOR)((GPUC__V(u8))a == (GPUC__V(u8))b)
           : size == 2 ? (GPUC__VECTOR)((GPUC__V(u16))a == (GPUC__V(u16))b)
           : size == 4 ? (GPUC__VECTOR)(a == b)
                       : (GPUC__VECTOR)((GPUC__V(u64))a == (GPUC__V(u64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(choose)(GPUC__VECTOR mask, GPUC__VECTOR yes, GPUC__VECTOR no)
{
    return (mask & yes) | (~mask & no);
}

#endif

/* The even, or the odd, units of `a` and then of `b`. Units of 4 and 8 bytes are taken within each
 * 16 bytes of a vector, as processors do that fastest; those of 16 bytes across it. */
GPUC__STEP GPUC__VECTOR GPUC__V(split)(GPUC__VECTOR a, GPUC__VECTOR b, size_t unit, bool odd)
{
    if (unit == 4)
        return odd ? GPUC__SHUFFLE(a, b, 1, 3, 5, 7) : GPUC__SHUFFLE(a, b, 0, 2, 4, 6);
    return odd ? GPUC__SHUFFLE(a, b, 2, 3, 6, 7) : GPUC__SHUFFLE(a, b, 0, 1, 4, 5);
}

/* The reverse: `a`, or `b` as the second. */
GPUC__STEP GPUC__VECTOR GPUC__V(merge)(GPUC__VECTOR even, GPUC__VECTOR odd, size_t unit,
                                       bool second)
{
    if (unit == 4)
        return second ? GPUC__SHUFFLE(even, odd, 2, 6, 3, 7) : GPUC__SHUFFLE(even, odd, 0, 4, 1, 5);
    return GPUC__V(split)(even, odd, unit, second);
}

/* The last `bytes` of `earlier`, and then `v`: a power of two, from 4 to half a vector. */
GPUC__STEP GPUC__VECTOR GPUC__V(slide)(GPUC__VECTOR earlier, GPUC__VECTOR v, size_t bytes)
{
    const GPUC__VECTOR half = GPUC__SHUFFLE(earlier, v, 2, 3, 4, 5);
    return bytes == 8 ? half : GPUC__SHUFFLE(half, v, 1, 2, 5, 6);
}

/* The signed minimum. */
GPUC__STEP GPUC__VECTOR GPUC__V(least)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return GPUC__V(choose)(GPUC__V(below)(a, b, size), a, b);
}

/* A bit for each lane in which they are !=. */
GPUC__STEP uint64_t GPUC__V(unequal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    /* Each lane keeps its own bit of the result, and a multiply adds the bytes of a half. */
    const uint64_t weights = size == 1   ? UINT64_C(0x8040201008040201)
                             : size == 2 ? UINT64_C(0x0008000400020001)
                             : size == 4 ? UINT64_C(0x0000000200000001)
                                         : 1;
    const uint64_t add_bytes = UINT64_C(0x0101010101010101);
    const GPUC__V(u64) set = ~(GPUC__V(u64))GPUC__V(equal)(a, b, size, real) & weights;
    return (set[0] * add_bytes >> 56) | (set[1] * add_bytes >> 56) << 8 / size;
}

/* Stores the lanes whose bits are set, packed, and returns their end. It may write a whole vector.
 */
GPUC__STEP char *GPUC__V(pack)(char *out, GPUC__VECTOR v, uint64_t bits, size_t size)
{
    return gpuc__keep_each(out, &v, bits, size, GPUC__VECTOR_BYTES / size);
}

/* The sum of the bytes of each 64-bit lane. */
GPUC__STEP GPUC__VECTOR GPUC__V(add_bytes)(GPUC__VECTOR v)
{
    const uint64_t low_bytes = UINT64_C(0x00ff00ff00ff00ff);
    GPUC__V(u64) sums = ((GPUC__V(u64))v & low_bytes) + ((GPUC__V(u64))v >> 8 & low_bytes);
    sums += sums >> 16;
    return (GPUC__VECTOR)((sums + (sums >> 32)) & 0xffff);
}

/* An aligned store that passes the cache by, where there is one. */
GPUC__STEP void GPUC__V(store_past)(char *out, GPUC__VECTOR v)
{
#if defined(__clang__)
    __builtin_nontemporal_store(v, (GPUC__VECTOR *)(void *)out);
#elif defined(__x86_64__)
    __builtin_ia32_movntps((float *)(void *)out, (GPUC__V(f32))v);
#else
    GPUC__V(store)(out, v);
#endif
}

/* ---- Every loop, for the width whose operations have just been defined ---- */
#ifdef GPUC__V

/* ---- Loops that combine in any order, or element by element ---- */
#ifdef GPUC__V

/* Orders floats as signed integers, and back. */
GPUC__STEP GPUC__VECTOR GPUC__V(rank)(GPUC__VECTOR v, size_t size)
{
    const GPUC__VECTOR negative = GPUC__V(below)(v, GPUC__V(splat)(0, size), size);
    return v ^ (negative & GPUC__V(splat)(size == 4 ? INT32_MAX : INT64_MAX, size));
}

/* `v`, with `bits` in place of each NaN of `tested`. */
GPUC__STEP GPUC__VECTOR GPUC__V(unless_nan)(GPUC__VECTOR tested, GPUC__VECTOR v, uint64_t bits,
                                            size_t size)
{
    return GPUC__V(choose)(GPUC__V(equal)(tested, tested, size, true), v,
                           GPUC__V(splat)(bits, size));
}

GPUC__STEP GPUC__VECTOR GPUC__V(canonical)(GPUC__VECTOR v, size_t size)
{
    return GPUC__V(unless_nan)(v, v, size == 4 ? GPUC_NAN_F32 : GPUC_NAN_F64, size);
}

/* Into the form in which the method combines, where a NaN is the least of all. */
GPUC__STEP GPUC__VECTOR GPUC__V(encode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST_FLOAT)
        return GPUC__V(unless_nan)(v, GPUC__V(rank)(v, size) ^ flip, UINT64_C(1) << (8 * size - 1),
                                   size);
    return method == GPUC__LEAST || method == GPUC__BOTH ? v ^ flip : v;
}

GPUC__STEP GPUC__VECTOR GPUC__V(decode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST || method == GPUC__BOTH)
        return v ^ flip;
    if (method == GPUC__LEAST_FLOAT)
        v = GPUC__V(rank)(v ^ flip, size);
    else if (method != GPUC__ADD_FLOAT && method != GPUC__MULTIPLY_FLOAT)
        return v;
    return GPUC__V(canonical)(v, size);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_floats)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a + (GPUC__V(f32))b)
                     : (GPUC__VECTOR)((GPUC__V(f64))a + (GPUC__V(f64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(apply)(GPUC__VECTOR a, GPUC__VECTOR b, gpuc__method method,
                                       size_t size)
{
    switch (method) {
    case GPUC__ADD:
        return GPUC__V(add)(a, b, size);
    case GPUC__ADD_FLOAT:
        return GPUC__V(add_floats)(a, b, size);
    case GPUC__MULTIPLY:
        return size == 4 ? a * b : (GPUC__VECTOR)((GPUC__V(u64))a * (GPUC__V(u64))b);
    case GPUC__MULTIPLY_FLOAT:
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a * (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a * (GPUC__V(f64))b);
    case GPUC__BOTH:
        return a & b;
    case GPUC__EITHER:
        return a ^ b;
    default:
        return GPUC__V(least)(a, b, size);
    }
}

GPUC__STEP uint64_t GPUC__V(last)(GPUC__VECTOR v, size_t size)
{
    return size == 4 ? v[GPUC__VECTOR_BYTES / 4 - 1]
                     : ((GPUC__V(u64))v)[GPUC__VECTOR_BYTES / 8 - 1];
}

/* Ones in each lane n for which `bits` has none of `pattern << n`. */
GPUC__STEP GPUC__VECTOR GPUC__V(clear)(uint32_t bits, uint32_t pattern, size_t size)
{
    static const uint32_t weights[2][16] = {
        {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768},
        {1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128}};
    return (GPUC__VECTOR)((GPUC__V(load)((const char *)weights[size == 8]) * pattern & bits) == 0);
}

GPUC__STEP void GPUC__V(apply_each)(char *out, const char *left, const char *right, size_t bytes,
                                    const uint64_t *alone, gpuc__rule rule, gpuc__method method,
                                    size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR identity = GPUC__V(splat)(rule.identity, size);
    for (size_t at = 0; at < bytes; at += sizeof flip) {
        GPUC__VECTOR a = GPUC__V(load)(left + at);
        if (alone) {
            const uint32_t bits = (uint32_t)(alone[at / size / 64] >> at / size % 64);
            a = GPUC__V(choose)(GPUC__V(clear)(bits, 1, size), a, identity);
        }
        const GPUC__VECTOR b = GPUC__V(encode)(GPUC__V(load)(right + at), flip, method, size);
        a = GPUC__V(apply)(GPUC__V(encode)(a, flip, method, size), b, method, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(a, flip, method, size));
    }
}

GPUC__STEP uint64_t GPUC__V(fold)(const char *in, size_t bytes, gpuc__rule rule,
                                  gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    GPUC__VECTOR a = GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR b = a;
    /* Two chains take turns, so that neither waits for its last result. */
    GPUC__UNROLLED_BY(2)
    for (size_t at = 0; at < bytes; at += sizeof a) {
        __builtin_prefetch(gpuc__bytes_on(in, at + GPUC__READ_AHEAD));
        const GPUC__VECTOR next = GPUC__V(apply)(
            a, GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size), method, size);
        a = b;
        b = next;
    }
    GPUC__UNROLLED
    for (size_t span = size; span < sizeof a; span *= 2) {
        a = GPUC__V(apply)(a, b, method, size);
        b = GPUC__V(slide)(a, a, span);
    }
    return GPUC__V(last)(GPUC__V(decode)(GPUC__V(apply)(a, b, method, size), flip, method, size),
                         size);
}

/* Each step doubles a window that ends at each element. Once that is a vector long, it is what the
 * element adds to the same lane of the last results, so one vector waits for another just once. */
GPUC__STEP uint64_t GPUC__V(running)(char *out, const char *in, size_t bytes, uint64_t carry,
                                     bool exclusive, const char *ahead, gpuc__rule rule,
                                     gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR none =
        GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR earlier[4] = {none, none, none, none};
    GPUC__VECTOR totals = GPUC__V(encode)(GPUC__V(splat)(carry, size), flip, method, size);
    for (size_t at = 0; at < bytes; at += sizeof totals) {
        GPUC__VECTOR v = GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size);
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            earlier[step] = v;
            v = GPUC__V(apply)(before, v, method, size);
        }
        const GPUC__VECTOR last = totals;
        v = totals = GPUC__V(apply)(last, v, method, size);
        if (__builtin_expect(exclusive, false))
            v = GPUC__V(slide)(last, v, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(v, flip, method, size));
    }
    return GPUC__V(last)(GPUC__V(decode)(totals, flip, method, size), size);
}

/* The same, except that a window with a head in it grows no further. */
GPUC__STEP void GPUC__V(restarting)(char *out, const char *in, size_t bytes, uint64_t carry,
                                    const uint64_t *heads, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR earlier[4] = {{0}}, totals = GPUC__V(splat)(carry, size);
    uint32_t bits = 0; /* of the last vector, and of this one */
    for (size_t at = 0; at * size < bytes; at += lanes) {
        GPUC__VECTOR v = GPUC__V(load)(in + at * size);
        bits = bits >> lanes | (uint32_t)(heads[at / 64] >> at % 64 & ((1U << lanes) - 1)) << lanes;
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            const uint32_t window = (2U << lanes) - (2U << lanes >> (1 << step));
            earlier[step] = v;
            v = GPUC__V(add)(before & GPUC__V(clear)(bits, window, size), v, size);
        }
        totals = GPUC__V(add)(totals & GPUC__V(clear)(bits, (2U << lanes) - 2, size), v, size);
        GPUC__V(store)(out + at * size, totals);
    }
}

GPUC__ENTRY uint64_t GPUC__V(sum_bytes)(const char *in, size_t count)
{
    GPUC__V(u64) sums = {0};
    uint64_t sum = 0;
    size_t at = 0;
    for (; at + sizeof sums <= count; at += sizeof sums)
        sums += (GPUC__V(u64))GPUC__V(add_bytes)(GPUC__V(load)(in + at));
    for (; at < count; at++)
        sum += (uint8_t)in[at];
    for (size_t lane = 0; lane < sizeof sums / 8; lane++)
        sum += sums[lane];
    return sum;
}

#endif

/* ---- Loops that compact: from elements to bits, and from bits to packed elements ---- */
#ifdef GPUC__V

GPUC__STEP void GPUC__V(differ_sized)(uint64_t *bits, const char *in, const char *others,
                                      size_t others_step, size_t words, size_t size, bool real)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t word = 0; word < words; word++, in += 64 * size, others += others_step) {
        uint64_t found = 0;
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64 * size; at += GPUC__VECTOR_BYTES)
            found = found >> lanes % 64 |
                    GPUC__V(unequal)(GPUC__V(load)(in + at), GPUC__V(load)(others + at), size, real)
                        << (64 - lanes);
        bits[word] = found;
    }
}

GPUC__ENTRY void GPUC__V(differ)(uint64_t *bits, const char *in, const char *others,
                                 size_t others_step, gpuc_type type, size_t words)
{
    if (type == GPUC_F32)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, true);
    else if (type == GPUC_F64)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, true);
    else if (GPUC_TYPE_SIZE(type) == 1)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 1, false);
    else if (GPUC_TYPE_SIZE(type) == 2)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 2, false);
    else if (GPUC_TYPE_SIZE(type) == 4)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, false);
    else
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, false);
}

GPUC__ENTRY size_t GPUC__V(count_bits)(const uint64_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

GPUC__STEP char *GPUC__V(keep_sized)(char *out, const char *in, uint64_t first,
                                     const uint64_t *bits, size_t count, size_t size, bool indices)
{
    static const uint32_t ascending_32[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t ascending_64[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const GPUC__VECTOR ascending =
        GPUC__V(load)(size == 4 ? (const char *)ascending_32 : (const char *)ascending_64);
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
        /* A few are quicker picked out, and the last word must not read past the end. */
        if (__builtin_popcountll(word) <= 4 || count - base < 64) {
            for (; word; word &= word - 1, out += size) {
                const size_t at = base + (size_t)__builtin_ctzll(word);
                const uint64_t index = first + at;
                memcpy(out, indices ? (const char *)&index : in + at * size, size);
            }
            continue;
        }
        GPUC__VECTOR v = GPUC__V(add)(ascending, GPUC__V(splat)(first + base - lanes, size), size);
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64; at += lanes, word >>= lanes % 64) {
            v = indices ? GPUC__V(add)(v, GPUC__V(splat)(lanes, size), size)
                        : GPUC__V(load)(in + (base + at) * size);
            out = GPUC__V(pack)(out, v, word & UINT64_MAX >> (64 - lanes), size);
        }
    }
    return out;
}

GPUC__ENTRY char *GPUC__V(keep)(char *out, const char *in, uint64_t first, const uint64_t *bits,
                                size_t size, size_t count)
{
    if (!in)
        return size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, true)
                         : GPUC__V(keep_sized)(out, in, first, bits, count, 8, true);
    return size == 1   ? GPUC__V(keep_sized)(out, in, first, bits, count, 1, false)
           : size == 2 ? GPUC__V(keep_sized)(out, in, first, bits, count, 2, false)
           : size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, false)
                       : GPUC__V(keep_sized)(out, in, first, bits, count, 8, false);
}

#endif

/* ---- Loops that write: streaming, repeating and ramps ---- */
#ifdef GPUC__V

GPUC__ENTRY void GPUC__V(stream)(char *out, const char *in, size_t lines, const char *ahead)
{
    ahead = ahead ? ahead : in;
    for (size_t at = 0; at < lines * 64; at += 64) {
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t part = 0; part < 64; part += GPUC__VECTOR_BYTES)
            GPUC__V(store_past)(out + at + part, GPUC__V(load)(in + at + part));
    }
}

GPUC__STEP void GPUC__V(repeat_sized)(char *out, const char *values, size_t size, size_t lead,
                                      size_t batch, size_t count)
{
    const size_t end = count * size;
    for (size_t at = 0, run = lead; at < end; values += size, run = batch) {
        uint64_t bits = 0;
        if (run == batch && batch * size <= GPUC__VECTOR_BYTES) {
            for (; at + GPUC__VECTOR_BYTES < end; at += batch * size, values += size) {
                memcpy(&bits, values, size);
                const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
                if (batch * size <= 16) /* a whole vector would often straddle two lines */
                    memcpy(out + at, &v, 16);
                else
                    GPUC__V(store)(out + at, v);
            }
        }
        memcpy(&bits, values, size);
        const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
        /* A store that overshoots its run is overwritten by the next run. */
        const size_t stop = gpuc__min(at + run * size, end);
        const size_t roomy = gpuc__min(stop, end - gpuc__min(end, sizeof v - 1));
        for (; at + 4 * sizeof v <= roomy; at += 4 * sizeof v) {
            GPUC__UNROLLED
            for (size_t part = 0; part < 4; part++)
                GPUC__V(store)(out + at + part * sizeof v, v);
        }
        for (; at < roomy; at += sizeof v)
            GPUC__V(store)(out + at, v);
        for (; at < stop; at += size)
            memcpy(out + at, &bits, size);
        at = stop;
    }
}

GPUC__ENTRY void GPUC__V(repeat)(char *out, const char *values, size_t size, size_t lead,
                                 size_t batch, size_t count)
{
    if (size == 4)
        GPUC__V(repeat_sized)(out, values, 4, lead, batch, count);
    else if (size == 8)
        GPUC__V(repeat_sized)(out, values, 8, lead, batch, count);
    else
        GPUC__V(repeat_sized)(out, values, size, lead, batch, count);
}

/* Narrow types come out as 32 bits, and a half float's start and step are f32s. `count` is below
 * 2^31, so that keys convert as vectors of 32-bit integers where they can. */
GPUC__OPTIMIZED GPUC__ENTRY void GPUC__V(ramp)(char *out, const gpuc_task *task, uint64_t first,
                                               size_t count)
{
    GPUC__UNFUSED
    const gpuc_type stored = task->operands[GPUC_DESTINATION].type;
    const gpuc_type type = gpuc__is_half(stored) ? (gpuc_type)GPUC_F32 : stored;
    const gpuc__number start = {task->value[0]}, step = {task->step};
    const int32_t end = (int32_t)count;
    uint64_t key = start.u64 + step.u64 * first;
    if (type == GPUC_F32 && first + count <= INT32_MAX) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((int32_t)first + i));
    } else if (type == GPUC_F32) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((double)first + i));
    } else if (type == GPUC_F64) {
        GPUC__STORE_EACH(double, end, start.f64 + step.f64 * ((double)first + i));
    } else if (GPUC_TYPE_SIZE(type) <= 4) {
        uint32_t low = (uint32_t)key - (uint32_t)step.u64;
        GPUC__STORE_EACH(uint32_t, end, low += (uint32_t)step.u64);
    } else {
        key -= step.u64;
        GPUC__STORE_EACH(uint64_t, end, key += step.u64);
    }
}

#endif

/* ---- Loops that keep the fixed order ----
 *
 * Splitting two vectors into even and odd elements and adding those gives one vector of pairs.
 * Done level by level, a block becomes one vector with the total of each of its vectors. A scan
 * walks back down: a left child starts where its parent does, and a right child after the left
 * one's total. That costs the same few shuffles a vector at any width. */
#ifdef GPUC__V

/* The even, or the odd, elements of `a` and then of `b`, in order. */
GPUC__STEP GPUC__VECTOR GPUC__V(alternate)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool odd)
{
#if GPUC__VECTOR_BYTES > 16
    const GPUC__VECTOR first = a;
    a = GPUC__V(split)(first, b, 16, false);
    b = GPUC__V(split)(first, b, 16, true);
#endif
    return GPUC__V(split)(a, b, size, odd);
}

GPUC__STEP void GPUC__V(unzip)(char *even, char *odd, const char *in, size_t bytes,
                               const char *ahead, size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, in += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR a = GPUC__V(load)(in), b = GPUC__V(load)(in + sizeof a);
        __builtin_prefetch(gpuc__bytes_on(ahead, at));
        GPUC__V(store)(even + at, GPUC__V(alternate)(a, b, size, false));
        GPUC__V(store)(odd + at, GPUC__V(alternate)(a, b, size, true));
    }
}

GPUC__STEP void GPUC__V(zip)(char *out, const char *even, const char *odd, size_t bytes,
                             size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, out += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR x = GPUC__V(load)(even + at), y = GPUC__V(load)(odd + at);
        GPUC__VECTOR a = GPUC__V(merge)(x, y, size, false), b = GPUC__V(merge)(x, y, size, true);
#if GPUC__VECTOR_BYTES > 16
        const GPUC__VECTOR first = a;
        a = GPUC__V(merge)(first, b, 16, false);
        b = GPUC__V(merge)(first, b, 16, true);
#endif
        GPUC__V(store)(out, a);
        GPUC__V(store)(out + sizeof a, b);
    }
}

/* A block's tree is numbered as a heap: the children of node n are 2n and 2n + 1, and the leaves
 * are its vectors. This is the unit in which a node splits its children. */
GPUC__STEP size_t GPUC__V(unit)(size_t node, size_t size)
{
    return node < GPUC__VECTOR_BYTES / 16 ? 16 : size;
}

/* A block swept up. With heads, each `clear` has ones in the lanes whose elements have none. */
typedef struct GPUC__V(block) {
    GPUC__VECTOR totals, clear;
    GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4], left_clear[GPUC__VECTOR_BYTES / 4]; /* by node */
} GPUC__V(block);

/* `right`, combined with `left` in the lanes that are `clear`, or without heads in all. */
GPUC__STEP GPUC__VECTOR GPUC__V(extend)(GPUC__VECTOR left, GPUC__VECTOR right,
                                        const GPUC__VECTOR *clear, bool headed, gpuc__method method,
                                        size_t size)
{
    const GPUC__VECTOR sum = GPUC__V(apply)(left, right, method, size);
    return headed ? GPUC__V(choose)(*clear, sum, right) : sum;
}

/* Of the block that starts at element `first` of `in` and of `heads`. */
GPUC__STEP void GPUC__V(sweep_up)(GPUC__V(block) * block, const char *in, const uint64_t *heads,
                                  size_t first, bool headed, gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2], clear[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++) {
        const size_t at = first + leaf * lanes;
        tree[lanes + leaf] = GPUC__V(load)(in + at * size);
        if (headed)
            clear[lanes + leaf] = GPUC__V(clear)((uint32_t)(heads[at / 64] >> at % 64), 1, size);
    }
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size), child = 2 * node;
        if (headed) {
            block->left_clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, false);
            clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, true);
        }
        block->lefts[node] = GPUC__V(split)(tree[child], tree[child + 1], unit, false);
        tree[node] = GPUC__V(extend)(block->lefts[node],
                                     GPUC__V(split)(tree[child], tree[child + 1], unit, true),
                                     &clear[node], headed, method, size);
        if (headed)
            block->clear = clear[node] &= block->left_clear[node];
    }
    block->totals = tree[1];
}

GPUC__STEP void GPUC__V(totals)(char *out, uint64_t *out_heads, const char *in,
                                const uint64_t *heads, size_t blocks, bool headed,
                                gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        block.clear = GPUC__V(splat)(0, size); /* gcc -O1 cannot see that the sweep sets it */
        GPUC__UNROLLED
        for (size_t line = 0; line < lanes * GPUC__VECTOR_BYTES; line += 64)
            __builtin_prefetch(
                gpuc__bytes_on(in, at * GPUC__VECTOR_BYTES + line + GPUC__READ_AHEAD));
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, method, size);
        GPUC__V(store)(out + at * size, GPUC__V(canonical)(block.totals, size));
        if (headed)
            out_heads[at / 64] |=
                GPUC__V(unequal)(block.clear, GPUC__V(splat)(UINT64_MAX, size), size, false)
                << at % 64;
    }
}

GPUC__STEP void GPUC__V(scan)(char *out, const char *in, const uint64_t *heads,
                              const char *prefixes, size_t blocks, const char *ahead,
                              bool exclusive, bool headed, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        GPUC__VECTOR before[GPUC__VECTOR_BYTES / 2], after[GPUC__VECTOR_BYTES / 2];
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, GPUC__ADD_FLOAT, size);
        before[1] = GPUC__V(load)(prefixes + at * size);
        after[1] = GPUC__V(load)(prefixes + (at + 1) * size);
        GPUC__UNROLLED
        for (size_t node = 1; node < lanes; node++) {
            const size_t unit = GPUC__V(unit)(node, size);
            const GPUC__VECTOR middle =
                GPUC__V(extend)(before[node], block.lefts[node], &block.left_clear[node], headed,
                                GPUC__ADD_FLOAT, size);
            before[2 * node] = GPUC__V(merge)(before[node], middle, unit, false);
            before[2 * node + 1] = GPUC__V(merge)(before[node], middle, unit, true);
            if (exclusive)
                continue;
            after[2 * node] = GPUC__V(merge)(middle, after[node], unit, false);
            after[2 * node + 1] = GPUC__V(merge)(middle, after[node], unit, true);
        }
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < lanes; leaf++) {
            const size_t place = (at + leaf) * GPUC__VECTOR_BYTES;
            const GPUC__VECTOR v = exclusive ? before[lanes + leaf] : after[lanes + leaf];
            if (!headed && leaf * GPUC__VECTOR_BYTES % 64 == 0)
                __builtin_prefetch(ahead + place, 0, 2);
            GPUC__V(store)(out + place, GPUC__V(canonical)(v, size));
        }
    }
}

/* A chunk is padded with -0, so nothing branches on its length. */
GPUC__STEP void GPUC__V(chunks)(char *out, const char *in, const uint16_t *bounds, size_t count,
                                size_t size)
{
    static const int64_t ones_then_zeros[2 * GPUC__CHUNK] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                             -1, -1, -1, -1, -1, -1, -1, -1};
    const size_t vectors = GPUC__CHUNK * size / GPUC__VECTOR_BYTES;
    const GPUC__VECTOR identity = GPUC__V(splat)(UINT64_C(1) << (8 * size - 1), size);
    for (size_t i = 0; i < count; i++) {
        const char *chunk = in + bounds[i] * size;
        const char *masks = (const char *)(ones_then_zeros + GPUC__CHUNK) -
                            (size_t)(bounds[i + 1] - bounds[i]) * size;
        GPUC__VECTOR tree[GPUC__CHUNK];
        __builtin_prefetch(gpuc__bytes_on(chunk, GPUC__READ_AHEAD));
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < vectors; leaf++)
            tree[vectors + leaf] =
                GPUC__V(choose)(GPUC__V(load)(masks + leaf * sizeof identity),
                                GPUC__V(load)(chunk + leaf * sizeof identity), identity);
        GPUC__UNROLLED
        for (size_t node = vectors - 1; node > 0; node--)
            tree[node] = GPUC__V(add_floats)(
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, false),
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, true), size);
        GPUC__V(store)(out + i * sizeof identity, tree[1]);
    }
}

#endif

GPUC__DEFINE_UNORDERED(add32, GPUC__ADD, 4)
GPUC__DEFINE_UNORDERED(add64, GPUC__ADD, 8)
GPUC__DEFINE_ORDERED(add_float32, GPUC__ADD_FLOAT, 4)
GPUC__DEFINE_ORDERED(add_float64, GPUC__ADD_FLOAT, 8)
GPUC__DEFINE_UNORDERED(least32, GPUC__LEAST, 4)
GPUC__DEFINE_UNORDERED(least64, GPUC__LEAST, 8)
GPUC__DEFINE_UNORDERED(least_float32, GPUC__LEAST_FLOAT, 4)
GPUC__DEFINE_UNORDERED(least_float64, GPUC__LEAST_FLOAT, 8)
GPUC__DEFINE_UNORDERED(multiply32, GPUC__MULTIPLY, 4)
GPUC__DEFINE_UNORDERED(multiply64, GPUC__MULTIPLY, 8)
GPUC__DEFINE_ORDERED(multiply_float32, GPUC__MULTIPLY_FLOAT, 4)
GPUC__DEFINE_ORDERED(multiply_float64, GPUC__MULTIPLY_FLOAT, 8)
GPUC__DEFINE_UNORDERED(both32, GPUC__BOTH, 4)
GPUC__DEFINE_UNORDERED(both64, GPUC__BOTH, 8)
GPUC__DEFINE_UNORDERED(either32, GPUC__EITHER, 4)
GPUC__DEFINE_UNORDERED(either64, GPUC__EITHER, 8)
GPUC__DEFINE_SIZED(4)
GPUC__DEFINE_SIZED(8)

static const gpuc__loops GPUC__V(loops) = {
    .vector_bytes = GPUC__VECTOR_BYTES,
    .stream = GPUC__V(stream),
    .repeat = GPUC__V(repeat),
    .ramp = GPUC__V(ramp),
    .sweeps = {{GPUC__UNORDERED(add32), GPUC__UNORDERED(add64)},
               {GPUC__ORDERED(add_float32), GPUC__ORDERED(add_float64)},
               {GPUC__UNORDERED(least32), GPUC__UNORDERED(least64)},
               {GPUC__UNORDERED(least_float32), GPUC__UNORDERED(least_float64)},
               {GPUC__UNORDERED(multiply32), GPUC__UNORDERED(multiply64)},
               {GPUC__ORDERED(multiply_float32), GPUC__ORDERED(multiply_float64)},
               {GPUC__UNORDERED(both32), GPUC__UNORDERED(both64)},
               {GPUC__UNORDERED(either32), GPUC__UNORDERED(either64)}},
    .sized = {GPUC__SIZED_LOOPS(4), GPUC__SIZED_LOOPS(8)},
    .sum_bytes = GPUC__V(sum_bytes),
    .differ = GPUC__V(differ),
    .count_bits = GPUC__V(count_bits),
    .keep = GPUC__V(keep)};

#undef GPUC__V
#undef GPUC__TARGET
#undef GPUC__VECTOR_BYTES

#endif

#ifdef __x86_64__
/* ---- The operations of a width, in AVX2; portable.h says what each does ---- */

#include <immintrin.h>

#define GPUC__V(name) gpuc__##name##_avx2
#define GPUC__TARGET GPUC__TARGET_AVX2
#define GPUC__VECTOR_BYTES 32

/* ---- The operations that the compiler can write for any width ---- */
#ifdef GPUC__V

typedef GPUC__LANES(uint32_t) GPUC__VECTOR;
typedef GPUC__LANES(uint8_t) GPUC__V(u8);
typedef GPUC__LANES(uint16_t) GPUC__V(u16);
typedef GPUC__LANES(uint64_t) GPUC__V(u64);
typedef GPUC__LANES(int32_t) GPUC__V(i32);
typedef GPUC__LANES(int64_t) GPUC__V(i64);
typedef GPUC__LANES(float) GPUC__V(f32);
typedef GPUC__LANES(double) GPUC__V(f64);

GPUC__STEP GPUC__VECTOR GPUC__V(load)(const char *in)
{
    GPUC__VECTOR v;
    memcpy(&v, in, sizeof v);
    return v;
}

GPUC__STEP void GPUC__V(store)(char *out, GPUC__VECTOR v)
{
    memcpy(out, &v, sizeof v);
}

GPUC__STEP GPUC__VECTOR GPUC__V(splat)(uint64_t bits, size_t size)
{
    const GPUC__VECTOR zero = {0};
    if (size == 8)
        return (GPUC__VECTOR)((GPUC__V(u64))zero + bits);
    return zero + (uint32_t)bits * (size == 4 ? 1U : size == 2 ? 0x10001U : 0x1010101U);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? a + b : (GPUC__VECTOR)((GPUC__V(u64))a + (GPUC__V(u64))b);
}

/* The comparisons give a lane of ones where they hold. */
GPUC__STEP GPUC__VECTOR GPUC__V(below)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(i32))a < (GPUC__V(i32))b)
                     : (GPUC__VECTOR)((GPUC__V(i64))a < (GPUC__V(i64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(equal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    if (real)
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a == (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a == (GPUC__V(f64))b);
    return size == 1   ? (GPUC__VECTOR)((GPUC__V(u8))a == (GPUC__V(u8))b)
           : size == 2 ? (GPUC__VECTOR)((GPUC__V(u16))a == (GPUC__V(u16))b)
           : size == 4 ? (GPUC__VECTOR)(a == b)
                       : (GPUC__VECTOR)((GPUC__V(u64))a == (GPUC__V(u64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(choose)(GPUC__VECTOR mask, GPUC__VECTOR yes, GPUC__VECTOR no)
{
    return (mask & yes) | (~mask & no);
}

#endif

/* For each byte m, the positions of its set bits, one in each byte from the lowest. */
#define GPUC__POSITION(m, bit) \
    (((uint64_t)(m) >> bit & 1) * bit << 8 * __builtin_popcount((m) & ((1 << bit) - 1)))
#define GPUC__POSITIONS(m)                                                                       \
    (GPUC__POSITION(m, 1) | GPUC__POSITION(m, 2) | GPUC__POSITION(m, 3) | GPUC__POSITION(m, 4) | \
     GPUC__POSITION(m, 5) | GPUC__POSITION(m, 6) | GPUC__POSITION(m, 7))
#define GPUC__FOUR(each, m, step) \
    each(m), each((m) + step), each((m) + 2 * step), each((m) + 3 * step)
#define GPUC__POSITIONS_16(m)                                                   \
    GPUC__FOUR(GPUC__POSITIONS, m, 1), GPUC__FOUR(GPUC__POSITIONS, (m) + 4, 1), \
        GPUC__FOUR(GPUC__POSITIONS, (m) + 8, 1), GPUC__FOUR(GPUC__POSITIONS, (m) + 12, 1)
#define GPUC__POSITIONS_64(m)                                                          \
    GPUC__POSITIONS_16(m), GPUC__POSITIONS_16((m) + 16), GPUC__POSITIONS_16((m) + 32), \
        GPUC__POSITIONS_16((m) + 48)
static const uint64_t gpuc__positions[256] = {GPUC__POSITIONS_64(0), GPUC__POSITIONS_64(64),
                                              GPUC__POSITIONS_64(128), GPUC__POSITIONS_64(192)};

GPUC__STEP GPUC__VECTOR GPUC__V(split)(GPUC__VECTOR a, GPUC__VECTOR b, size_t unit, bool odd)
{
    const __m256i x = (__m256i)a, y = (__m256i)b;
    if (unit == 4)
        return (GPUC__VECTOR)(odd ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd)
                                  : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88));
    if (unit == 8)
        return (GPUC__VECTOR)(odd ? _mm256_unpackhi_epi64(x, y) : _mm256_unpacklo_epi64(x, y));
    return (GPUC__VECTOR)(odd ? _mm256_permute2x128_si256(x, y, 0x31)
                              : _mm256_inserti128_si256(x, _mm256_castsi256_si128(y), 1));
}

GPUC__STEP GPUC__VECTOR GPUC__V(merge)(GPUC__VECTOR even, GPUC__VECTOR odd, size_t unit,
                                       bool second)
{
    const __m256i x = (__m256i)even, y = (__m256i)odd;
    if (unit == 4)
        return (GPUC__VECTOR)(second ? _mm256_unpackhi_epi32(x, y) : _mm256_unpacklo_epi32(x, y));
    return GPUC__V(split)(even, odd, unit, second);
}

GPUC__STEP GPUC__VECTOR GPUC__V(slide)(GPUC__VECTOR earlier, GPUC__VECTOR v, size_t bytes)
{
    const __m256i half = _mm256_permute2x128_si256((__m256i)earlier, (__m256i)v, 0x21);
    return (GPUC__VECTOR)(bytes == 16  ? half
                          : bytes == 8 ? _mm256_alignr_epi8((__m256i)v, half, 8)
                                       : _mm256_alignr_epi8((__m256i)v, half, 12));
}

GPUC__STEP GPUC__VECTOR GPUC__V(least)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    if (size == 4)
        return (GPUC__VECTOR)_mm256_min_epi32((__m256i)a, (__m256i)b);
    return GPUC__V(choose)(GPUC__V(below)(a, b, size), a, b);
}

GPUC__STEP uint64_t GPUC__V(unequal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    const __m256i same = (__m256i)GPUC__V(equal)(a, b, size, real);
    const int bits = size == 1 ? _mm256_movemask_epi8(same)
                     : size == 2
                         ? _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(same),
                                                             _mm256_extracti128_si256(same, 1)))
                     : size == 4 ? _mm256_movemask_ps((__m256)same)
                                 : _mm256_movemask_pd((__m256d)same);
    return (uint32_t)bits ^ UINT32_MAX >> (32 - 32 / size);
}

GPUC__STEP __m128i GPUC__V(positions)(uint64_t bits)
{
    return _mm_loadl_epi64((const __m128i *)(const void *)&gpuc__positions[bits]);
}

GPUC__STEP char *GPUC__V(pack)(char *out, GPUC__VECTOR v, uint64_t bits, size_t size)
{
    /* Four bits, each doubled: the 32-bit halves of 64-bit lanes. */
    static const uint8_t doubled[16] = {0x00, 0x03, 0x0c, 0x0f, 0x30, 0x33, 0x3c, 0x3f,
                                        0xc0, 0xc3, 0xcc, 0xcf, 0xf0, 0xf3, 0xfc, 0xff};
    if (size == 2)
        return gpuc__keep_each(out, &v, bits, 2, 16);
    if (size >= 4) {
        const __m256i order =
            _mm256_cvtepu8_epi32(GPUC__V(positions)(size == 4 ? bits : doubled[bits]));
        GPUC__V(store)(out, (GPUC__VECTOR)_mm256_permutevar8x32_epi32((__m256i)v, order));
        return out + (size_t)__builtin_popcountll(bits) * size;
    }
    GPUC__UNROLLED
    for (int part = 0; part < 4; part++, bits >>= 8) {
        const __m128i eight = _mm_cvtsi64_si128(((GPUC__V(i64))v)[part]);
        _mm_storel_epi64((__m128i *)(void *)out,
                         _mm_shuffle_epi8(eight, GPUC__V(positions)(bits & 0xff)));
        out += __builtin_popcountll(bits & 0xff);
    }
    return out;
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_bytes)(GPUC__VECTOR v)
{
    return (GPUC__VECTOR)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
}

GPUC__STEP void GPUC__V(store_past)(char *out, GPUC__VECTOR v)
{
    _mm256_stream_si256((__m256i *)(void *)out, (__m256i)v);
}

/* ---- Every loop, for the width whose operations have just been defined ---- */
#ifdef GPUC__V

/* ---- Loops that combine in any order, or element by element ---- */
#ifdef GPUC__V

/* Orders floats as signed integers, and back. */
GPUC__STEP GPUC__VECTOR GPUC__V(rank)(GPUC__VECTOR v, size_t size)
{
    const GPUC__VECTOR negative = GPUC__V(below)(v, GPUC__V(splat)(0, size), size);
    return v ^ (negative & GPUC__V(splat)(size == 4 ? INT32_MAX : INT64_MAX, size));
}

/* `v`, with `bits` in place of each NaN of `tested`. */
GPUC__STEP GPUC__VECTOR GPUC__V(unless_nan)(GPUC__VECTOR tested, GPUC__VECTOR v, uint64_t bits,
                                            size_t size)
{
    return GPUC__V(choose)(GPUC__V(equal)(tested, tested, size, true), v,
                           GPUC__V(splat)(bits, size));
}

GPUC__STEP GPUC__VECTOR GPUC__V(canonical)(GPUC__VECTOR v, size_t size)
{
    return GPUC__V(unless_nan)(v, v, size == 4 ? GPUC_NAN_F32 : GPUC_NAN_F64, size);
}

/* Into the form in which the method combines, where a NaN is the least of all. */
GPUC__STEP GPUC__VECTOR GPUC__V(encode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST_FLOAT)
        return GPUC__V(unless_nan)(v, GPUC__V(rank)(v, size) ^ flip, UINT64_C(1) << (8 * size - 1),
                                   size);
    return method == GPUC__LEAST || method == GPUC__BOTH ? v ^ flip : v;
}

GPUC__STEP GPUC__VECTOR GPUC__V(decode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST || method == GPUC__BOTH)
        return v ^ flip;
    if (method == GPUC__LEAST_FLOAT)
        v = GPUC__V(rank)(v ^ flip, size);
    else if (method != GPUC__ADD_FLOAT && method != GPUC__MULTIPLY_FLOAT)
        return v;
    return GPUC__V(canonical)(v, size);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_floats)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a + (GPUC__V(f32))b)
                     : (GPUC__VECTOR)((GPUC__V(f64))a + (GPUC__V(f64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(apply)(GPUC__VECTOR a, GPUC__VECTOR b, gpuc__method method,
                                       size_t size)
{
    switch (method) {
    case GPUC__ADD:
        return GPUC__V(add)(a, b, size);
    case GPUC__ADD_FLOAT:
        return GPUC__V(add_floats)(a, b, size);
    case GPUC__MULTIPLY:
        return size == 4 ? a * b : (GPUC__VECTOR)((GPUC__V(u64))a * (GPUC__V(u64))b);
    case GPUC__MULTIPLY_FLOAT:
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a * (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a * (GPUC__V(f64))b);
    case GPUC__BOTH:
        return a & b;
    case GPUC__EITHER:
        return a ^ b;
    default:
        return GPUC__V(least)(a, b, size);
    }
}

GPUC__STEP uint64_t GPUC__V(last)(GPUC__VECTOR v, size_t size)
{
    return size == 4 ? v[GPUC__VECTOR_BYTES / 4 - 1]
                     : ((GPUC__V(u64))v)[GPUC__VECTOR_BYTES / 8 - 1];
}

/* Ones in each lane n for which `bits` has none of `pattern << n`. */
GPUC__STEP GPUC__VECTOR GPUC__V(clear)(uint32_t bits, uint32_t pattern, size_t size)
{
    static const uint32_t weights[2][16] = {
        {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768},
        {1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128}};
    return (GPUC__VECTOR)((GPUC__V(load)((const char *)weights[size == 8]) * pattern & bits) == 0);
}

GPUC__STEP void GPUC__V(apply_each)(char *out, const char *left, const char *right, size_t bytes,
                                    const uint64_t *alone, gpuc__rule rule, gpuc__method method,
                                    size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR identity = GPUC__V(splat)(rule.identity, size);
    for (size_t at = 0; at < bytes; at += sizeof flip) {
        GPUC__VECTOR a = GPUC__V(load)(left + at);
        if (alone) {
            const uint32_t bits = (uint32_t)(alone[at / size / 64] >> at / size % 64);
            a = GPUC__V(choose)(GPUC__V(clear)(bits, 1, size), a, identity);
        }
        const GPUC__VECTOR b = GPUC__V(encode)(GPUC__V(load)(right + at), flip, method, size);
        a = GPUC__V(apply)(GPUC__V(encode)(a, flip, method, size), b, method, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(a, flip, method, size));
    }
}

GPUC__STEP uint64_t GPUC__V(fold)(const char *in, size_t bytes, gpuc__rule rule,
                                  gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    GPUC__VECTOR a = GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR b = a;
    /* Two chains take turns, so that neither waits for its last result. */
    GPUC__UNROLLED_BY(2)
    for (size_t at = 0; at < bytes; at += sizeof a) {
        __builtin_prefetch(gpuc__bytes_on(in, at + GPUC__READ_AHEAD));
        const GPUC__VECTOR next = GPUC__V(apply)(
            a, GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size), method, size);
        a = b;
        b = next;
    }
    GPUC__UNROLLED
    for (size_t span = size; span < sizeof a; span *= 2) {
        a = GPUC__V(apply)(a, b, method, size);
        b = GPUC__V(slide)(a, a, span);
    }
    return GPUC__V(last)(GPUC__V(decode)(GPUC__V(apply)(a, b, method, size), flip, method, size),
                         size);
}

/* Each step doubles a window that ends at each element. Once that is a vector long, it is what the
 * element adds to the same lane of the last results, so one vector waits for another just once. */
GPUC__STEP uint64_t GPUC__V(running)(char *out, const char *in, size_t bytes, uint64_t carry,
                                     bool exclusive, const char *ahead, gpuc__rule rule,
                                     gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR none =
        GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR earlier[4] = {none, none, none, none};
    GPUC__VECTOR totals = GPUC__V(encode)(GPUC__V(splat)(carry, size), flip, method, size);
    for (size_t at = 0; at < bytes; at += sizeof totals) {
        GPUC__VECTOR v = GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size);
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            earlier[step] = v;
            v = GPUC__V(apply)(before, v, method, size);
        }
        const GPUC__VECTOR last = totals;
        v = totals = GPUC__V(apply)(last, v, method, size);
        if (__builtin_expect(exclusive, false))
            v = GPUC__V(slide)(last, v, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(v, flip, method, size));
    }
    return GPUC__V(last)(GPUC__V(decode)(totals, flip, method, size), size);
}

/* The same, except that a window with a head in it grows no further. */
GPUC__STEP void GPUC__V(restarting)(char *out, const char *in, size_t bytes, uint64_t carry,
                                    const uint64_t *heads, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR earlier[4] = {{0}}, totals = GPUC__V(splat)(carry, size);
    uint32_t bits = 0; /* of the last vector, and of this one */
    for (size_t at = 0; at * size < bytes; at += lanes) {
        GPUC__VECTOR v = GPUC__V(load)(in + at * size);
        bits = bits >> lanes | (uint32_t)(heads[at / 64] >> at % 64 & ((1U << lanes) - 1)) << lanes;
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            const uint32_t window = (2U << lanes) - (2U << lanes >> (1 << step));
            earlier[step] = v;
            v = GPUC__V(add)(before & GPUC__V(clear)(bits, window, size), v, size);
        }
        totals = GPUC__V(add)(totals & GPUC__V(clear)(bits, (2U << lanes) - 2, size), v, size);
        GPUC__V(store)(out + at * size, totals);
    }
}

GPUC__ENTRY uint64_t GPUC__V(sum_bytes)(const char *in, size_t count)
{
    GPUC__V(u64) sums = {0};
    uint64_t sum = 0;
    size_t at = 0;
    for (; at + sizeof sums <= count; at += sizeof sums)
        sums += (GPUC__V(u64))GPUC__V(add_bytes)(GPUC__V(load)(in + at));
    for (; at < count; at++)
        sum += (uint8_t)in[at];
    for (size_t lane = 0; lane < sizeof sums / 8; lane++)
        sum += sums[lane];
    return sum;
}

#endif

/* ---- Loops that compact: from elements to bits, and from bits to packed elements ---- */
#ifdef GPUC__V

GPUC__STEP void GPUC__V(differ_sized)(uint64_t *bits, const char *in, const char *others,
                                      size_t others_step, size_t words, size_t size, bool real)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t word = 0; word < words; word++, in += 64 * size, others += others_step) {
        uint64_t found = 0;
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64 * size; at += GPUC__VECTOR_BYTES)
            found = found >> lanes % 64 |
                    GPUC__V(unequal)(GPUC__V(load)(in + at), GPUC__V(load)(others + at), size, real)
                        << (64 - lanes);
        bits[word] = found;
    }
}

GPUC__ENTRY void GPUC__V(differ)(uint64_t *bits, const char *in, const char *others,
                                 size_t others_step, gpuc_type type, size_t words)
{
    if (type == GPUC_F32)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, true);
    else if (type == GPUC_F64)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, true);
    else if (GPUC_TYPE_SIZE(type) == 1)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 1, false);
    else if (GPUC_TYPE_SIZE(type) == 2)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 2, false);
    else if (GPUC_TYPE_SIZE(type) == 4)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, false);
    else
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, false);
}

GPUC__ENTRY size_t GPUC__V(count_bits)(const uint64_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

GPUC__STEP char *GPUC__V(keep_sized)(char *out, const char *in, uint64_t first,
                                     const uint64_t *bits, size_t count, size_t size, bool indices)
{
    static const uint32_t ascending_32[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t ascending_64[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const GPUC__VECTOR ascending =
        GPUC__V(load)(size == 4 ? (const char *)ascending_32 : (const char *)ascending_64);
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
        /* A few are quicker picked out, and the last word must not read past the end. */
        if (__builtin_popcountll(word) <= 4 || count - base < 64) {
            for (; word; word &= word - 1, out += size) {
                const size_t at = base + (size_t)__builtin_ctzll(word);
                const uint64_t index = first + at;
                memcpy(out, indices ? (const char *)&index : in + at * size, size);
            }
            continue;
        }
        GPUC__VECTOR v = GPUC__V(add)(ascending, GPUC__V(splat)(first + base - lanes, size), size);
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64; at += lanes, word >>= lanes % 64) {
            v = indices ? GPUC__V(add)(v, GPUC__V(splat)(lanes, size), size)
                        : GPUC__V(load)(in + (base + at) * size);
            out = GPUC__V(pack)(out, v, word & UINT64_MAX >> (64 - lanes), size);
        }
    }
    return out;
}

GPUC__ENTRY char *GPUC__V(keep)(char *out, const char *in, uint64_t first, const uint64_t *bits,
                                size_t size, size_t count)
{
    if (!in)
        return size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, true)
                         : GPUC__V(keep_sized)(out, in, first, bits, count, 8, true);
    return size == 1   ? GPUC__V(keep_sized)(out, in, first, bits, count, 1, false)
           : size == 2 ? GPUC__V(keep_sized)(out, in, first, bits, count, 2, false)
           : size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, false)
                       : GPUC__V(keep_sized)(out, in, first, bits, count, 8, false);
}

#endif

/* ---- Loops that write: streaming, repeating and ramps ---- */
#ifdef GPUC__V

GPUC__ENTRY void GPUC__V(stream)(char *out, const char *in, size_t lines, const char *ahead)
{
    ahead = ahead ? ahead : in;
    for (size_t at = 0; at < lines * 64; at += 64) {
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t part = 0; part < 64; part += GPUC__VECTOR_BYTES)
            GPUC__V(store_past)(out + at + part, GPUC__V(load)(in + at + part));
    }
}

GPUC__STEP void GPUC__V(repeat_sized)(char *out, const char *values, size_t size, size_t lead,
                                      size_t batch, size_t count)
{
    const size_t end = count * size;
    for (size_t at = 0, run = lead; at < end; values += size, run = batch) {
        uint64_t bits = 0;
        if (run == batch && batch * size <= GPUC__VECTOR_BYTES) {
            for (; at + GPUC__VECTOR_BYTES < end; at += batch * size, values += size) {
                memcpy(&bits, values, size);
                const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
                if (batch * size <= 16) /* a whole vector would often straddle two lines */
                    memcpy(out + at, &v, 16);
                else
                    GPUC__V(store)(out + at, v);
            }
        }
        memcpy(&bits, values, size);
        const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
        /* A store that overshoots its run is overwritten by the next run. */
        const size_t stop = gpuc__min(at + run * size, end);
        const size_t roomy = gpuc__min(stop, end - gpuc__min(end, sizeof v - 1));
        for (; at + 4 * sizeof v <= roomy; at += 4 * sizeof v) {
            GPUC__UNROLLED
            for (size_t part = 0; part < 4; part++)
                GPUC__V(store)(out + at + part * sizeof v, v);
        }
        for (; at < roomy; at += sizeof v)
            GPUC__V(store)(out + at, v);
        for (; at < stop; at += size)
            memcpy(out + at, &bits, size);
        at = stop;
    }
}

GPUC__ENTRY void GPUC__V(repeat)(char *out, const char *values, size_t size, size_t lead,
                                 size_t batch, size_t count)
{
    if (size == 4)
        GPUC__V(repeat_sized)(out, values, 4, lead, batch, count);
    else if (size == 8)
        GPUC__V(repeat_sized)(out, values, 8, lead, batch, count);
    else
        GPUC__V(repeat_sized)(out, values, size, lead, batch, count);
}

/* Narrow types come out as 32 bits, and a half float's start and step are f32s. `count` is below
 * 2^31, so that keys convert as vectors of 32-bit integers where they can. */
GPUC__OPTIMIZED GPUC__ENTRY void GPUC__V(ramp)(char *out, const gpuc_task *task, uint64_t first,
                                               size_t count)
{
    GPUC__UNFUSED
    const gpuc_type stored = task->operands[GPUC_DESTINATION].type;
    const gpuc_type type = gpuc__is_half(stored) ? (gpuc_type)GPUC_F32 : stored;
    const gpuc__number start = {task->value[0]}, step = {task->step};
    const int32_t end = (int32_t)count;
    uint64_t key = start.u64 + step.u64 * first;
    if (type == GPUC_F32 && first + count <= INT32_MAX) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((int32_t)first + i));
    } else if (type == GPUC_F32) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((double)first + i));
    } else if (type == GPUC_F64) {
        GPUC__STORE_EACH(double, end, start.f64 + step.f64 * ((double)first + i));
    } else if (GPUC_TYPE_SIZE(type) <= 4) {
        uint32_t low = (uint32_t)key - (uint32_t)step.u64;
        GPUC__STORE_EACH(uint32_t, end, low += (uint32_t)step.u64);
    } else {
        key -= step.u64;
        GPUC__STORE_EACH(uint64_t, end, key += step.u64);
    }
}

#endif

/* ---- Loops that keep the fixed order ----
 *
 * Splitting two vectors into even and odd elements and adding those gives one vector of pairs.
 * Done level by level, a block becomes one vector with the total of each of its vectors. A scan
 * walks back down: a left child starts where its parent does, and a right child after the left
 * one's total. That costs the same few shuffles a vector at any width. */
#ifdef GPUC__V

/* The even, or the odd, elements of `a` and then of `b`, in order. */
GPUC__STEP GPUC__VECTOR GPUC__V(alternate)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool odd)
{
#if GPUC__VECTOR_BYTES > 16
    const GPUC__VECTOR first = a;
    a = GPUC__V(split)(first, b, 16, false);
    b = GPUC__V(split)(first, b, 16, true);
#endif
    return GPUC__V(split)(a, b, size, odd);
}

GPUC__STEP void GPUC__V(unzip)(char *even, char *odd, const char *in, size_t bytes,
                               const char *ahead, size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, in += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR a = GPUC__V(load)(in), b = GPUC__V(load)(in + sizeof a);
        __builtin_prefetch(gpuc__bytes_on(ahead, at));
        GPUC__V(store)(even + at, GPUC__V(alternate)(a, b, size, false));
        GPUC__V(store)(odd + at, GPUC__V(alternate)(a, b, size, true));
    }
}

GPUC__STEP void GPUC__V(zip)(char *out, const char *even, const char *odd, size_t bytes,
                             size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, out += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR x = GPUC__V(load)(even + at), y = GPUC__V(load)(odd + at);
        GPUC__VECTOR a = GPUC__V(merge)(x, y, size, false), b = GPUC__V(merge)(x, y, size, true);
#if GPUC__VECTOR_BYTES > 16
        const GPUC__VECTOR first = a;
        a = GPUC__V(merge)(first, b, 16, false);
        b = GPUC__V(merge)(first, b, 16, true);
#endif
        GPUC__V(store)(out, a);
        GPUC__V(store)(out + sizeof a, b);
    }
}

/* A block's tree is numbered as a heap: the children of node n are 2n and 2n + 1, and the leaves
 * are its vectors. This is the unit in which a node splits its children. */
GPUC__STEP size_t GPUC__V(unit)(size_t node, size_t size)
{
    return node < GPUC__VECTOR_BYTES / 16 ? 16 : size;
}

/* A block swept up. With heads, each `clear` has ones in the lanes whose elements have none. */
typedef struct GPUC__V(block) {
    GPUC__VECTOR totals, clear;
    GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4], left_clear[GPUC__VECTOR_BYTES / 4]; /* by node */
} GPUC__V(block);

/* `right`, combined with `left` in the lanes that are `clear`, or without heads in all. */
GPUC__STEP GPUC__VECTOR GPUC__V(extend)(GPUC__VECTOR left, GPUC__VECTOR right,
                                        const GPUC__VECTOR *clear, bool headed, gpuc__method method,
                                        size_t size)
{
    const GPUC__VECTOR sum = GPUC__V(apply)(left, right, method, size);
    return headed ? GPUC__V(choose)(*clear, sum, right) : sum;
}

/* Of the block that starts at element `first` of `in` and of `heads`. */
GPUC__STEP void GPUC__V(sweep_up)(GPUC__V(block) * block, const char *in, const uint64_t *heads,
                                  size_t first, bool headed, gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2], clear[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++) {
        const size_t at = first + leaf * lanes;
        tree[lanes + leaf] = GPUC__V(load)(in + at * size);
        if (headed)
            clear[lanes + leaf] = GPUC__V(clear)((uint32_t)(heads[at / 64] >> at % 64), 1, size);
    }
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size), child = 2 * node;
        if (headed) {
            block->left_clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, false);
            clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, true);
        }
        block->lefts[node] = GPUC__V(split)(tree[child], tree[child + 1], unit, false);
        tree[node] = GPUC__V(extend)(block->lefts[node],
                                     GPUC__V(split)(tree[child], tree[child + 1], unit, true),
                                     &clear[node], headed, method, size);
        if (headed)
            block->clear = clear[node] &= block->left_clear[node];
    }
    block->totals = tree[1];
}

GPUC__STEP void GPUC__V(totals)(char *out, uint64_t *out_heads, const char *in,
                                const uint64_t *heads, size_t blocks, bool headed,
                                gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        block.clear = GPUC__V(splat)(0, size); /* gcc -O1 cannot see that the sweep sets it */
        GPUC__UNROLLED
        for (size_t line = 0; line < lanes * GPUC__VECTOR_BYTES; line += 64)
            __builtin_prefetch(
                gpuc__bytes_on(in, at * GPUC__VECTOR_BYTES + line + GPUC__READ_AHEAD));
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, method, size);
        GPUC__V(store)(out + at * size, GPUC__V(canonical)(block.totals, size));
        if (headed)
            out_heads[at / 64] |=
                GPUC__V(unequal)(block.clear, GPUC__V(splat)(UINT64_MAX, size), size, false)
                << at % 64;
    }
}

GPUC__STEP void GPUC__V(scan)(char *out, const char *in, const uint64_t *heads,
                              const char *prefixes, size_t blocks, const char *ahead,
                              bool exclusive, bool headed, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        GPUC__VECTOR before[GPUC__VECTOR_BYTES / 2], after[GPUC__VECTOR_BYTES / 2];
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, GPUC__ADD_FLOAT, size);
        before[1] = GPUC__V(load)(prefixes + at * size);
        after[1] = GPUC__V(load)(prefixes + (at + 1) * size);
        GPUC__UNROLLED
        for (size_t node = 1; node < lanes; node++) {
            const size_t unit = GPUC__V(unit)(node, size);
            const GPUC__VECTOR middle =
                GPUC__V(extend)(before[node], block.lefts[node], &block.left_clear[node], headed,
                                GPUC__ADD_FLOAT, size);
            before[2 * node] = GPUC__V(merge)(before[node], middle, unit, false);
            before[2 * node + 1] = GPUC__V(merge)(before[node], middle, unit, true);
            if (exclusive)
                continue;
            after[2 * node] = GPUC__V(merge)(middle, after[node], unit, false);
            after[2 * node + 1] = GPUC__V(merge)(middle, after[node], unit, true);
        }
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < lanes; leaf++) {
            const size_t place = (at + leaf) * GPUC__VECTOR_BYTES;
            const GPUC__VECTOR v = exclusive ? before[lanes + leaf] : after[lanes + leaf];
            if (!headed && leaf * GPUC__VECTOR_BYTES % 64 == 0)
                __builtin_prefetch(ahead + place, 0, 2);
            GPUC__V(store)(out + place, GPUC__V(canonical)(v, size));
        }
    }
}

/* A chunk is padded with -0, so nothing branches on its length. */
GPUC__STEP void GPUC__V(chunks)(char *out, const char *in, const uint16_t *bounds, size_t count,
                                size_t size)
{
    static const int64_t ones_then_zeros[2 * GPUC__CHUNK] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                             -1, -1, -1, -1, -1, -1, -1, -1};
    const size_t vectors = GPUC__CHUNK * size / GPUC__VECTOR_BYTES;
    const GPUC__VECTOR identity = GPUC__V(splat)(UINT64_C(1) << (8 * size - 1), size);
    for (size_t i = 0; i < count; i++) {
        const char *chunk = in + bounds[i] * size;
        const char *masks = (const char *)(ones_then_zeros + GPUC__CHUNK) -
                            (size_t)(bounds[i + 1] - bounds[i]) * size;
        GPUC__VECTOR tree[GPUC__CHUNK];
        __builtin_prefetch(gpuc__bytes_on(chunk, GPUC__READ_AHEAD));
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < vectors; leaf++)
            tree[vectors + leaf] =
                GPUC__V(choose)(GPUC__V(load)(masks + leaf * sizeof identity),
                                GPUC__V(load)(chunk + leaf * sizeof identity), identity);
        GPUC__UNROLLED
        for (size_t node = vectors - 1; node > 0; node--)
            tree[node] = GPUC__V(add_floats)(
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, false),
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, true), size);
        GPUC__V(store)(out + i * sizeof identity, tree[1]);
    }
}

#endif

GPUC__DEFINE_UNORDERED(add32, GPUC__ADD, 4)
GPUC__DEFINE_UNORDERED(add64, GPUC__ADD, 8)
GPUC__DEFINE_ORDERED(add_float32, GPUC__ADD_FLOAT, 4)
GPUC__DEFINE_ORDERED(add_float64, GPUC__ADD_FLOAT, 8)
GPUC__DEFINE_UNORDERED(least32, GPUC__LEAST, 4)
GPUC__DEFINE_UNORDERED(least64, GPUC__LEAST, 8)
GPUC__DEFINE_UNORDERED(least_float32, GPUC__LEAST_FLOAT, 4)
GPUC__DEFINE_UNORDERED(least_float64, GPUC__LEAST_FLOAT, 8)
GPUC__DEFINE_UNORDERED(multiply32, GPUC__MULTIPLY, 4)
GPUC__DEFINE_UNORDERED(multiply64, GPUC__MULTIPLY, 8)
GPUC__DEFINE_ORDERED(multiply_float32, GPUC__MULTIPLY_FLOAT, 4)
GPUC__DEFINE_ORDERED(multiply_float64, GPUC__MULTIPLY_FLOAT, 8)
GPUC__DEFINE_UNORDERED(both32, GPUC__BOTH, 4)
GPUC__DEFINE_UNORDERED(both64, GPUC__BOTH, 8)
GPUC__DEFINE_UNORDERED(either32, GPUC__EITHER, 4)
GPUC__DEFINE_UNORDERED(either64, GPUC__EITHER, 8)
GPUC__DEFINE_SIZED(4)
GPUC__DEFINE_SIZED(8)

static const gpuc__loops GPUC__V(loops) = {
    .vector_bytes = GPUC__VECTOR_BYTES,
    .stream = GPUC__V(stream),
    .repeat = GPUC__V(repeat),
    .ramp = GPUC__V(ramp),
    .sweeps = {{GPUC__UNORDERED(add32), GPUC__UNORDERED(add64)},
               {GPUC__ORDERED(add_float32), GPUC__ORDERED(add_float64)},
               {GPUC__UNORDERED(least32), GPUC__UNORDERED(least64)},
               {GPUC__UNORDERED(least_float32), GPUC__UNORDERED(least_float64)},
               {GPUC__UNORDERED(multiply32), GPUC__UNORDERED(multiply64)},
               {GPUC__ORDERED(multiply_float32), GPUC__ORDERED(multiply_float64)},
               {GPUC__UNORDERED(both32), GPUC__UNORDERED(both64)},
               {GPUC__UNORDERED(either32), GPUC__UNORDERED(either64)}},
    .sized = {GPUC__SIZED_LOOPS(4), GPUC__SIZED_LOOPS(8)},
    .sum_bytes = GPUC__V(sum_bytes),
    .differ = GPUC__V(differ),
    .count_bits = GPUC__V(count_bits),
    .keep = GPUC__V(keep)};

#undef GPUC__V
#undef GPUC__TARGET
#undef GPUC__VECTOR_BYTES

#endif

/* ---- The operations of a width, in AVX-512; portable.h says what each does ---- */

#include <immintrin.h>

#define GPUC__V(name) gpuc__##name##_avx512
#define GPUC__TARGET GPUC__TARGET_AVX512
#define GPUC__VECTOR_BYTES 64

/* ---- The operations that the compiler can write for any width ---- */
#ifdef GPUC__V

typedef GPUC__LANES(uint32_t) GPUC__VECTOR;
typedef GPUC__LANES(uint8_t) GPUC__V(u8);
typedef GPUC__LANES(uint16_t) GPUC__V(u16);
typedef GPUC__LANES(uint64_t) GPUC__V(u64);
typedef GPUC__LANES(int32_t) GPUC__V(i32);
typedef GPUC__LANES(int64_t) GPUC__V(i64);
typedef GPUC__LANES(float) GPUC__V(f32);
typedef GPUC__LANES(double) GPUC__V(f64);

GPUC__STEP GPUC__VECTOR GPUC__V(load)(const char *in)
{
    GPUC__VECTOR v;
    memcpy(&v, in, sizeof v);
    return v;
}

GPUC__STEP void GPUC__V(store)(char *out, GPUC__VECTOR v)
{
    memcpy(out, &v, sizeof v);
}

GPUC__STEP GPUC__VECTOR GPUC__V(splat)(uint64_t bits, size_t size)
{
    const GPUC__VECTOR zero = {0};
    if (size == 8)
        return (GPUC__VECTOR)((GPUC__V(u64))zero + bits);
    return zero + (uint32_t)bits * (size == 4 ? 1U : size == 2 ? 0x10001U : 0x1010101U);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? a + b : (GPUC__VECTOR)((GPUC__V(u64))a + (GPUC__V(u64))b);
}

/* The comparisons give a lane of ones where they hold. */
GPUC__STEP GPUC__VECTOR GPUC__V(below)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(i32))a < (GPUC__V(i32))b)
                     : (GPUC__VECTOR)((GPUC__V(i64))a < (GPUC__V(i64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(equal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    if (real)
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a == (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a == (GPUC__V(f64))b);
    return size == 1   ? (GPUC__VECTOR)((GPUC__V(u8))a == (GPUC__V(u8))b)
           : size == 2 ? (GPUC__VECTOR)((GPUC__V(u16))a == (GPUC__V(u16))b)
           : size == 4 ? (GPUC__VECTOR)(a == b)
                       : (GPUC__VECTOR)((GPUC__V(u64))a == (GPUC__V(u64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(choose)(GPUC__VECTOR mask, GPUC__VECTOR yes, GPUC__VECTOR no)
{
    return (mask & yes) | (~mask & no);
}

#endif

GPUC__STEP GPUC__VECTOR GPUC__V(split)(GPUC__VECTOR a, GPUC__VECTOR b, size_t unit, bool odd)
{
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (unit == 4)
        return (GPUC__VECTOR)(odd ? _mm512_shuffle_ps((__m512)a, (__m512)b, 0xdd)
                                  : _mm512_shuffle_ps((__m512)a, (__m512)b, 0x88));
    if (unit == 8)
        return (GPUC__VECTOR)(odd ? _mm512_unpackhi_epi64(x, y) : _mm512_unpacklo_epi64(x, y));
    return (GPUC__VECTOR)(odd ? _mm512_shuffle_i32x4(x, y, 0xdd)
                              : _mm512_shuffle_i32x4(x, y, 0x88));
}

GPUC__STEP GPUC__VECTOR GPUC__V(merge)(GPUC__VECTOR even, GPUC__VECTOR odd, size_t unit,
                                       bool second)
{
    const __m512i x = (__m512i)even, y = (__m512i)odd;
    if (unit == 4)
        return (GPUC__VECTOR)(second ? _mm512_unpackhi_epi32(x, y) : _mm512_unpacklo_epi32(x, y));
    if (unit == 8)
        return GPUC__V(split)(even, odd, unit, second);
    const GPUC__V(u64) first = {0, 1, 8, 9, 2, 3, 10, 11};
    return (GPUC__VECTOR)_mm512_permutex2var_epi64(x, (__m512i)(second ? first + 4 : first), y);
}

#define GPUC__FOUR_FROM(n) n, n + 1, n + 2, n + 3
#define GPUC__SIXTEEN_FROM(n) \
    GPUC__FOUR_FROM(n), GPUC__FOUR_FROM(n + 4), GPUC__FOUR_FROM(n + 8), GPUC__FOUR_FROM(n + 12)

GPUC__STEP GPUC__VECTOR GPUC__V(slide)(GPUC__VECTOR earlier, GPUC__VECTOR v, size_t bytes)
{
    return bytes == 4    ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(15))
           : bytes == 8  ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(14))
           : bytes == 16 ? GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(12))
                         : GPUC__SHUFFLE(earlier, v, GPUC__SIXTEEN_FROM(8));
}

GPUC__STEP GPUC__VECTOR GPUC__V(least)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return (GPUC__VECTOR)(size == 4 ? _mm512_min_epi32((__m512i)a, (__m512i)b)
                                    : _mm512_min_epi64((__m512i)a, (__m512i)b));
}

GPUC__STEP uint64_t GPUC__V(unequal)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool real)
{
    const __m512i x = (__m512i)a, y = (__m512i)b;
    if (real)
        return size == 4 ? _mm512_cmp_ps_mask((__m512)a, (__m512)b, _CMP_NEQ_UQ)
                         : _mm512_cmp_pd_mask((__m512d)a, (__m512d)b, _CMP_NEQ_UQ);
    return size == 1   ? _mm512_cmpneq_epi8_mask(x, y)
           : size == 2 ? _mm512_cmpneq_epi16_mask(x, y)
           : size == 4 ? _mm512_cmpneq_epi32_mask(x, y)
                       : _mm512_cmpneq_epi64_mask(x, y);
}

/* Compresses in a register and stores it whole: some processors take a hundred cycles to compress
 * into memory. Merging into the source spares them a false dependency too. */
GPUC__STEP char *GPUC__V(pack)(char *out, GPUC__VECTOR v, uint64_t bits, size_t size)
{
    const __m512i x = (__m512i)v;
    if (size == 2)
        return gpuc__keep_each(out, &v, bits, 2, 32);
    if (size >= 4) {
        GPUC__V(store)
        (out, (GPUC__VECTOR)(size == 4 ? _mm512_mask_compress_epi32(x, (__mmask16)bits, x)
                                       : _mm512_mask_compress_epi64(x, (__mmask8)bits, x)));
        return out + (size_t)__builtin_popcountll(bits) * size;
    }
    GPUC__UNROLLED
    for (size_t part = 0; part < 4; part++, bits >>= 16) {
        __m128i bytes;
        memcpy(&bytes, (const char *)&v + 16 * part, 16);
        const __m512i wide = _mm512_cvtepu8_epi32(bytes);
        bytes = _mm512_cvtepi32_epi8(_mm512_mask_compress_epi32(wide, (__mmask16)bits, wide));
        memcpy(out, &bytes, 16);
        out += __builtin_popcountll(bits & 0xffff);
    }
    return out;
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_bytes)(GPUC__VECTOR v)
{
    return (GPUC__VECTOR)_mm512_sad_epu8((__m512i)v, _mm512_setzero_si512());
}

GPUC__STEP void GPUC__V(store_past)(char *out, GPUC__VECTOR v)
{
    _mm512_stream_si512((__m512i *)(void *)out, (__m512i)v);
}

/* ---- Every loop, for the width whose operations have just been defined ---- */
#ifdef GPUC__V

/* ---- Loops that combine in any order, or element by element ---- */
#ifdef GPUC__V

/* Orders floats as signed integers, and back. */
GPUC__STEP GPUC__VECTOR GPUC__V(rank)(GPUC__VECTOR v, size_t size)
{
    const GPUC__VECTOR negative = GPUC__V(below)(v, GPUC__V(splat)(0, size), size);
    return v ^ (negative & GPUC__V(splat)(size == 4 ? INT32_MAX : INT64_MAX, size));
}

/* `v`, with `bits` in place of each NaN of `tested`. */
GPUC__STEP GPUC__VECTOR GPUC__V(unless_nan)(GPUC__VECTOR tested, GPUC__VECTOR v, uint64_t bits,
                                            size_t size)
{
    return GPUC__V(choose)(GPUC__V(equal)(tested, tested, size, true), v,
                           GPUC__V(splat)(bits, size));
}

GPUC__STEP GPUC__VECTOR GPUC__V(canonical)(GPUC__VECTOR v, size_t size)
{
    return GPUC__V(unless_nan)(v, v, size == 4 ? GPUC_NAN_F32 : GPUC_NAN_F64, size);
}

/* Into the form in which the method combines, where a NaN is the least of all. */
GPUC__STEP GPUC__VECTOR GPUC__V(encode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST_FLOAT)
        return GPUC__V(unless_nan)(v, GPUC__V(rank)(v, size) ^ flip, UINT64_C(1) << (8 * size - 1),
                                   size);
    return method == GPUC__LEAST || method == GPUC__BOTH ? v ^ flip : v;
}

GPUC__STEP GPUC__VECTOR GPUC__V(decode)(GPUC__VECTOR v, GPUC__VECTOR flip, gpuc__method method,
                                        size_t size)
{
    if (method == GPUC__LEAST || method == GPUC__BOTH)
        return v ^ flip;
    if (method == GPUC__LEAST_FLOAT)
        v = GPUC__V(rank)(v ^ flip, size);
    else if (method != GPUC__ADD_FLOAT && method != GPUC__MULTIPLY_FLOAT)
        return v;
    return GPUC__V(canonical)(v, size);
}

GPUC__STEP GPUC__VECTOR GPUC__V(add_floats)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size)
{
    return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a + (GPUC__V(f32))b)
                     : (GPUC__VECTOR)((GPUC__V(f64))a + (GPUC__V(f64))b);
}

GPUC__STEP GPUC__VECTOR GPUC__V(apply)(GPUC__VECTOR a, GPUC__VECTOR b, gpuc__method method,
                                       size_t size)
{
    switch (method) {
    case GPUC__ADD:
        return GPUC__V(add)(a, b, size);
    case GPUC__ADD_FLOAT:
        return GPUC__V(add_floats)(a, b, size);
    case GPUC__MULTIPLY:
        return size == 4 ? a * b : (GPUC__VECTOR)((GPUC__V(u64))a * (GPUC__V(u64))b);
    case GPUC__MULTIPLY_FLOAT:
        return size == 4 ? (GPUC__VECTOR)((GPUC__V(f32))a * (GPUC__V(f32))b)
                         : (GPUC__VECTOR)((GPUC__V(f64))a * (GPUC__V(f64))b);
    case GPUC__BOTH:
        return a & b;
    case GPUC__EITHER:
        return a ^ b;
    default:
        return GPUC__V(least)(a, b, size);
    }
}

GPUC__STEP uint64_t GPUC__V(last)(GPUC__VECTOR v, size_t size)
{
    return size == 4 ? v[GPUC__VECTOR_BYTES / 4 - 1]
                     : ((GPUC__V(u64))v)[GPUC__VECTOR_BYTES / 8 - 1];
}

/* Ones in each lane n for which `bits` has none of `pattern << n`. */
GPUC__STEP GPUC__VECTOR GPUC__V(clear)(uint32_t bits, uint32_t pattern, size_t size)
{
    static const uint32_t weights[2][16] = {
        {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768},
        {1, 1, 2, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 128, 128}};
    return (GPUC__VECTOR)((GPUC__V(load)((const char *)weights[size == 8]) * pattern & bits) == 0);
}

GPUC__STEP void GPUC__V(apply_each)(char *out, const char *left, const char *right, size_t bytes,
                                    const uint64_t *alone, gpuc__rule rule, gpuc__method method,
                                    size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR identity = GPUC__V(splat)(rule.identity, size);
    for (size_t at = 0; at < bytes; at += sizeof flip) {
        GPUC__VECTOR a = GPUC__V(load)(left + at);
        if (alone) {
            const uint32_t bits = (uint32_t)(alone[at / size / 64] >> at / size % 64);
            a = GPUC__V(choose)(GPUC__V(clear)(bits, 1, size), a, identity);
        }
        const GPUC__VECTOR b = GPUC__V(encode)(GPUC__V(load)(right + at), flip, method, size);
        a = GPUC__V(apply)(GPUC__V(encode)(a, flip, method, size), b, method, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(a, flip, method, size));
    }
}

GPUC__STEP uint64_t GPUC__V(fold)(const char *in, size_t bytes, gpuc__rule rule,
                                  gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    GPUC__VECTOR a = GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR b = a;
    /* Two chains take turns, so that neither waits for its last result. */
    GPUC__UNROLLED_BY(2)
    for (size_t at = 0; at < bytes; at += sizeof a) {
        __builtin_prefetch(gpuc__bytes_on(in, at + GPUC__READ_AHEAD));
        const GPUC__VECTOR next = GPUC__V(apply)(
            a, GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size), method, size);
        a = b;
        b = next;
    }
    GPUC__UNROLLED
    for (size_t span = size; span < sizeof a; span *= 2) {
        a = GPUC__V(apply)(a, b, method, size);
        b = GPUC__V(slide)(a, a, span);
    }
    return GPUC__V(last)(GPUC__V(decode)(GPUC__V(apply)(a, b, method, size), flip, method, size),
                         size);
}

/* Each step doubles a window that ends at each element. Once that is a vector long, it is what the
 * element adds to the same lane of the last results, so one vector waits for another just once. */
GPUC__STEP uint64_t GPUC__V(running)(char *out, const char *in, size_t bytes, uint64_t carry,
                                     bool exclusive, const char *ahead, gpuc__rule rule,
                                     gpuc__method method, size_t size)
{
    const GPUC__VECTOR flip = GPUC__V(splat)(rule.flip, size);
    const GPUC__VECTOR none =
        GPUC__V(encode)(GPUC__V(splat)(rule.identity, size), flip, method, size);
    GPUC__VECTOR earlier[4] = {none, none, none, none};
    GPUC__VECTOR totals = GPUC__V(encode)(GPUC__V(splat)(carry, size), flip, method, size);
    for (size_t at = 0; at < bytes; at += sizeof totals) {
        GPUC__VECTOR v = GPUC__V(encode)(GPUC__V(load)(in + at), flip, method, size);
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            earlier[step] = v;
            v = GPUC__V(apply)(before, v, method, size);
        }
        const GPUC__VECTOR last = totals;
        v = totals = GPUC__V(apply)(last, v, method, size);
        if (__builtin_expect(exclusive, false))
            v = GPUC__V(slide)(last, v, size);
        GPUC__V(store)(out + at, GPUC__V(decode)(v, flip, method, size));
    }
    return GPUC__V(last)(GPUC__V(decode)(totals, flip, method, size), size);
}

/* The same, except that a window with a head in it grows no further. */
GPUC__STEP void GPUC__V(restarting)(char *out, const char *in, size_t bytes, uint64_t carry,
                                    const uint64_t *heads, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR earlier[4] = {{0}}, totals = GPUC__V(splat)(carry, size);
    uint32_t bits = 0; /* of the last vector, and of this one */
    for (size_t at = 0; at * size < bytes; at += lanes) {
        GPUC__VECTOR v = GPUC__V(load)(in + at * size);
        bits = bits >> lanes | (uint32_t)(heads[at / 64] >> at % 64 & ((1U << lanes) - 1)) << lanes;
        GPUC__UNROLLED
        for (size_t step = 0; size << step < sizeof v; step++) {
            const GPUC__VECTOR before = GPUC__V(slide)(earlier[step], v, size << step);
            const uint32_t window = (2U << lanes) - (2U << lanes >> (1 << step));
            earlier[step] = v;
            v = GPUC__V(add)(before & GPUC__V(clear)(bits, window, size), v, size);
        }
        totals = GPUC__V(add)(totals & GPUC__V(clear)(bits, (2U << lanes) - 2, size), v, size);
        GPUC__V(store)(out + at * size, totals);
    }
}

GPUC__ENTRY uint64_t GPUC__V(sum_bytes)(const char *in, size_t count)
{
    GPUC__V(u64) sums = {0};
    uint64_t sum = 0;
    size_t at = 0;
    for (; at + sizeof sums <= count; at += sizeof sums)
        sums += (GPUC__V(u64))GPUC__V(add_bytes)(GPUC__V(load)(in + at));
    for (; at < count; at++)
        sum += (uint8_t)in[at];
    for (size_t lane = 0; lane < sizeof sums / 8; lane++)
        sum += sums[lane];
    return sum;
}

#endif

/* ---- Loops that compact: from elements to bits, and from bits to packed elements ---- */
#ifdef GPUC__V

GPUC__STEP void GPUC__V(differ_sized)(uint64_t *bits, const char *in, const char *others,
                                      size_t others_step, size_t words, size_t size, bool real)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t word = 0; word < words; word++, in += 64 * size, others += others_step) {
        uint64_t found = 0;
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64 * size; at += GPUC__VECTOR_BYTES)
            found = found >> lanes % 64 |
                    GPUC__V(unequal)(GPUC__V(load)(in + at), GPUC__V(load)(others + at), size, real)
                        << (64 - lanes);
        bits[word] = found;
    }
}

GPUC__ENTRY void GPUC__V(differ)(uint64_t *bits, const char *in, const char *others,
                                 size_t others_step, gpuc_type type, size_t words)
{
    if (type == GPUC_F32)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, true);
    else if (type == GPUC_F64)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, true);
    else if (GPUC_TYPE_SIZE(type) == 1)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 1, false);
    else if (GPUC_TYPE_SIZE(type) == 2)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 2, false);
    else if (GPUC_TYPE_SIZE(type) == 4)
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 4, false);
    else
        GPUC__V(differ_sized)(bits, in, others, others_step, words, 8, false);
}

GPUC__ENTRY size_t GPUC__V(count_bits)(const uint64_t *bits, size_t words)
{
    size_t count = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(bits[word]);
    return count;
}

GPUC__STEP char *GPUC__V(keep_sized)(char *out, const char *in, uint64_t first,
                                     const uint64_t *bits, size_t count, size_t size, bool indices)
{
    static const uint32_t ascending_32[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    static const uint64_t ascending_64[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    const GPUC__VECTOR ascending =
        GPUC__V(load)(size == 4 ? (const char *)ascending_32 : (const char *)ascending_64);
    for (size_t base = 0; base < count; base += 64) {
        uint64_t word = bits[base / 64];
        /* A few are quicker picked out, and the last word must not read past the end. */
        if (__builtin_popcountll(word) <= 4 || count - base < 64) {
            for (; word; word &= word - 1, out += size) {
                const size_t at = base + (size_t)__builtin_ctzll(word);
                const uint64_t index = first + at;
                memcpy(out, indices ? (const char *)&index : in + at * size, size);
            }
            continue;
        }
        GPUC__VECTOR v = GPUC__V(add)(ascending, GPUC__V(splat)(first + base - lanes, size), size);
        GPUC__UNROLLED_BY(4)
        for (size_t at = 0; at < 64; at += lanes, word >>= lanes % 64) {
            v = indices ? GPUC__V(add)(v, GPUC__V(splat)(lanes, size), size)
                        : GPUC__V(load)(in + (base + at) * size);
            out = GPUC__V(pack)(out, v, word & UINT64_MAX >> (64 - lanes), size);
        }
    }
    return out;
}

GPUC__ENTRY char *GPUC__V(keep)(char *out, const char *in, uint64_t first, const uint64_t *bits,
                                size_t size, size_t count)
{
    if (!in)
        return size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, true)
                         : GPUC__V(keep_sized)(out, in, first, bits, count, 8, true);
    return size == 1   ? GPUC__V(keep_sized)(out, in, first, bits, count, 1, false)
           : size == 2 ? GPUC__V(keep_sized)(out, in, first, bits, count, 2, false)
           : size == 4 ? GPUC__V(keep_sized)(out, in, first, bits, count, 4, false)
                       : GPUC__V(keep_sized)(out, in, first, bits, count, 8, false);
}

#endif

/* ---- Loops that write: streaming, repeating and ramps ---- */
#ifdef GPUC__V

GPUC__ENTRY void GPUC__V(stream)(char *out, const char *in, size_t lines, const char *ahead)
{
    ahead = ahead ? ahead : in;
    for (size_t at = 0; at < lines * 64; at += 64) {
        __builtin_prefetch(ahead + at, 0, 2);
        GPUC__UNROLLED
        for (size_t part = 0; part < 64; part += GPUC__VECTOR_BYTES)
            GPUC__V(store_past)(out + at + part, GPUC__V(load)(in + at + part));
    }
}

GPUC__STEP void GPUC__V(repeat_sized)(char *out, const char *values, size_t size, size_t lead,
                                      size_t batch, size_t count)
{
    const size_t end = count * size;
    for (size_t at = 0, run = lead; at < end; values += size, run = batch) {
        uint64_t bits = 0;
        if (run == batch && batch * size <= GPUC__VECTOR_BYTES) {
            for (; at + GPUC__VECTOR_BYTES < end; at += batch * size, values += size) {
                memcpy(&bits, values, size);
                const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
                if (batch * size <= 16) /* a whole vector would often straddle two lines */
                    memcpy(out + at, &v, 16);
                else
                    GPUC__V(store)(out + at, v);
            }
        }
        memcpy(&bits, values, size);
        const GPUC__VECTOR v = GPUC__V(splat)(bits, size);
        /* A store that overshoots its run is overwritten by the next run. */
        const size_t stop = gpuc__min(at + run * size, end);
        const size_t roomy = gpuc__min(stop, end - gpuc__min(end, sizeof v - 1));
        for (; at + 4 * sizeof v <= roomy; at += 4 * sizeof v) {
            GPUC__UNROLLED
            for (size_t part = 0; part < 4; part++)
                GPUC__V(store)(out + at + part * sizeof v, v);
        }
        for (; at < roomy; at += sizeof v)
            GPUC__V(store)(out + at, v);
        for (; at < stop; at += size)
            memcpy(out + at, &bits, size);
        at = stop;
    }
}

GPUC__ENTRY void GPUC__V(repeat)(char *out, const char *values, size_t size, size_t lead,
                                 size_t batch, size_t count)
{
    if (size == 4)
        GPUC__V(repeat_sized)(out, values, 4, lead, batch, count);
    else if (size == 8)
        GPUC__V(repeat_sized)(out, values, 8, lead, batch, count);
    else
        GPUC__V(repeat_sized)(out, values, size, lead, batch, count);
}

/* Narrow types come out as 32 bits, and a half float's start and step are f32s. `count` is below
 * 2^31, so that keys convert as vectors of 32-bit integers where they can. */
GPUC__OPTIMIZED GPUC__ENTRY void GPUC__V(ramp)(char *out, const gpuc_task *task, uint64_t first,
                                               size_t count)
{
    GPUC__UNFUSED
    const gpuc_type stored = task->operands[GPUC_DESTINATION].type;
    const gpuc_type type = gpuc__is_half(stored) ? (gpuc_type)GPUC_F32 : stored;
    const gpuc__number start = {task->value[0]}, step = {task->step};
    const int32_t end = (int32_t)count;
    uint64_t key = start.u64 + step.u64 * first;
    if (type == GPUC_F32 && first + count <= INT32_MAX) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((int32_t)first + i));
    } else if (type == GPUC_F32) {
        GPUC__STORE_EACH(float, end, start.f32 + step.f32 * (float)((double)first + i));
    } else if (type == GPUC_F64) {
        GPUC__STORE_EACH(double, end, start.f64 + step.f64 * ((double)first + i));
    } else if (GPUC_TYPE_SIZE(type) <= 4) {
        uint32_t low = (uint32_t)key - (uint32_t)step.u64;
        GPUC__STORE_EACH(uint32_t, end, low += (uint32_t)step.u64);
    } else {
        key -= step.u64;
        GPUC__STORE_EACH(uint64_t, end, key += step.u64);
    }
}

#endif

/* ---- Loops that keep the fixed order ----
 *
 * Splitting two vectors into even and odd elements and adding those gives one vector of pairs.
 * Done level by level, a block becomes one vector with the total of each of its vectors. A scan
 * walks back down: a left child starts where its parent does, and a right child after the left
 * one's total. That costs the same few shuffles a vector at any width. */
#ifdef GPUC__V

/* The even, or the odd, elements of `a` and then of `b`, in order. */
GPUC__STEP GPUC__VECTOR GPUC__V(alternate)(GPUC__VECTOR a, GPUC__VECTOR b, size_t size, bool odd)
{
#if GPUC__VECTOR_BYTES > 16
    const GPUC__VECTOR first = a;
    a = GPUC__V(split)(first, b, 16, false);
    b = GPUC__V(split)(first, b, 16, true);
#endif
    return GPUC__V(split)(a, b, size, odd);
}

GPUC__STEP void GPUC__V(unzip)(char *even, char *odd, const char *in, size_t bytes,
                               const char *ahead, size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, in += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR a = GPUC__V(load)(in), b = GPUC__V(load)(in + sizeof a);
        __builtin_prefetch(gpuc__bytes_on(ahead, at));
        GPUC__V(store)(even + at, GPUC__V(alternate)(a, b, size, false));
        GPUC__V(store)(odd + at, GPUC__V(alternate)(a, b, size, true));
    }
}

GPUC__STEP void GPUC__V(zip)(char *out, const char *even, const char *odd, size_t bytes,
                             size_t size)
{
    for (size_t at = 0; at < bytes; at += GPUC__VECTOR_BYTES, out += 2 * GPUC__VECTOR_BYTES) {
        const GPUC__VECTOR x = GPUC__V(load)(even + at), y = GPUC__V(load)(odd + at);
        GPUC__VECTOR a = GPUC__V(merge)(x, y, size, false), b = GPUC__V(merge)(x, y, size, true);
#if GPUC__VECTOR_BYTES > 16
        const GPUC__VECTOR first = a;
        a = GPUC__V(merge)(first, b, 16, false);
        b = GPUC__V(merge)(first, b, 16, true);
#endif
        GPUC__V(store)(out, a);
        GPUC__V(store)(out + sizeof a, b);
    }
}

/* A block's tree is numbered as a heap: the children of node n are 2n and 2n + 1, and the leaves
 * are its vectors. This is the unit in which a node splits its children. */
GPUC__STEP size_t GPUC__V(unit)(size_t node, size_t size)
{
    return node < GPUC__VECTOR_BYTES / 16 ? 16 : size;
}

/* A block swept up. With heads, each `clear` has ones in the lanes whose elements have none. */
typedef struct GPUC__V(block) {
    GPUC__VECTOR totals, clear;
    GPUC__VECTOR lefts[GPUC__VECTOR_BYTES / 4], left_clear[GPUC__VECTOR_BYTES / 4]; /* by node */
} GPUC__V(block);

/* `right`, combined with `left` in the lanes that are `clear`, or without heads in all. */
GPUC__STEP GPUC__VECTOR GPUC__V(extend)(GPUC__VECTOR left, GPUC__VECTOR right,
                                        const GPUC__VECTOR *clear, bool headed, gpuc__method method,
                                        size_t size)
{
    const GPUC__VECTOR sum = GPUC__V(apply)(left, right, method, size);
    return headed ? GPUC__V(choose)(*clear, sum, right) : sum;
}

/* Of the block that starts at element `first` of `in` and of `heads`. */
GPUC__STEP void GPUC__V(sweep_up)(GPUC__V(block) * block, const char *in, const uint64_t *heads,
                                  size_t first, bool headed, gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    GPUC__VECTOR tree[GPUC__VECTOR_BYTES / 2], clear[GPUC__VECTOR_BYTES / 2];
    GPUC__UNROLLED
    for (size_t leaf = 0; leaf < lanes; leaf++) {
        const size_t at = first + leaf * lanes;
        tree[lanes + leaf] = GPUC__V(load)(in + at * size);
        if (headed)
            clear[lanes + leaf] = GPUC__V(clear)((uint32_t)(heads[at / 64] >> at % 64), 1, size);
    }
    GPUC__UNROLLED
    for (size_t node = lanes - 1; node > 0; node--) {
        const size_t unit = GPUC__V(unit)(node, size), child = 2 * node;
        if (headed) {
            block->left_clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, false);
            clear[node] = GPUC__V(split)(clear[child], clear[child + 1], unit, true);
        }
        block->lefts[node] = GPUC__V(split)(tree[child], tree[child + 1], unit, false);
        tree[node] = GPUC__V(extend)(block->lefts[node],
                                     GPUC__V(split)(tree[child], tree[child + 1], unit, true),
                                     &clear[node], headed, method, size);
        if (headed)
            block->clear = clear[node] &= block->left_clear[node];
    }
    block->totals = tree[1];
}

GPUC__STEP void GPUC__V(totals)(char *out, uint64_t *out_heads, const char *in,
                                const uint64_t *heads, size_t blocks, bool headed,
                                gpuc__method method, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        block.clear = GPUC__V(splat)(0, size); /* gcc -O1 cannot see that the sweep sets it */
        GPUC__UNROLLED
        for (size_t line = 0; line < lanes * GPUC__VECTOR_BYTES; line += 64)
            __builtin_prefetch(
                gpuc__bytes_on(in, at * GPUC__VECTOR_BYTES + line + GPUC__READ_AHEAD));
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, method, size);
        GPUC__V(store)(out + at * size, GPUC__V(canonical)(block.totals, size));
        if (headed)
            out_heads[at / 64] |=
                GPUC__V(unequal)(block.clear, GPUC__V(splat)(UINT64_MAX, size), size, false)
                << at % 64;
    }
}

GPUC__STEP void GPUC__V(scan)(char *out, const char *in, const uint64_t *heads,
                              const char *prefixes, size_t blocks, const char *ahead,
                              bool exclusive, bool headed, size_t size)
{
    const size_t lanes = GPUC__VECTOR_BYTES / size;
    for (size_t at = 0; at < blocks * lanes; at += lanes) {
        GPUC__V(block) block;
        GPUC__VECTOR before[GPUC__VECTOR_BYTES / 2], after[GPUC__VECTOR_BYTES / 2];
        GPUC__V(sweep_up)(&block, in, heads, at * lanes, headed, GPUC__ADD_FLOAT, size);
        before[1] = GPUC__V(load)(prefixes + at * size);
        after[1] = GPUC__V(load)(prefixes + (at + 1) * size);
        GPUC__UNROLLED
        for (size_t node = 1; node < lanes; node++) {
            const size_t unit = GPUC__V(unit)(node, size);
            const GPUC__VECTOR middle =
                GPUC__V(extend)(before[node], block.lefts[node], &block.left_clear[node], headed,
                                GPUC__ADD_FLOAT, size);
            before[2 * node] = GPUC__V(merge)(before[node], middle, unit, false);
            before[2 * node + 1] = GPUC__V(merge)(before[node], middle, unit, true);
            if (exclusive)
                continue;
            after[2 * node] = GPUC__V(merge)(middle, after[node], unit, false);
            after[2 * node + 1] = GPUC__V(merge)(middle, after[node], unit, true);
        }
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < lanes; leaf++) {
            const size_t place = (at + leaf) * GPUC__VECTOR_BYTES;
            const GPUC__VECTOR v = exclusive ? before[lanes + leaf] : after[lanes + leaf];
            if (!headed && leaf * GPUC__VECTOR_BYTES % 64 == 0)
                __builtin_prefetch(ahead + place, 0, 2);
            GPUC__V(store)(out + place, GPUC__V(canonical)(v, size));
        }
    }
}

/* A chunk is padded with -0, so nothing branches on its length. */
GPUC__STEP void GPUC__V(chunks)(char *out, const char *in, const uint16_t *bounds, size_t count,
                                size_t size)
{
    static const int64_t ones_then_zeros[2 * GPUC__CHUNK] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                                             -1, -1, -1, -1, -1, -1, -1, -1};
    const size_t vectors = GPUC__CHUNK * size / GPUC__VECTOR_BYTES;
    const GPUC__VECTOR identity = GPUC__V(splat)(UINT64_C(1) << (8 * size - 1), size);
    for (size_t i = 0; i < count; i++) {
        const char *chunk = in + bounds[i] * size;
        const char *masks = (const char *)(ones_then_zeros + GPUC__CHUNK) -
                            (size_t)(bounds[i + 1] - bounds[i]) * size;
        GPUC__VECTOR tree[GPUC__CHUNK];
        __builtin_prefetch(gpuc__bytes_on(chunk, GPUC__READ_AHEAD));
        GPUC__UNROLLED
        for (size_t leaf = 0; leaf < vectors; leaf++)
            tree[vectors + leaf] =
                GPUC__V(choose)(GPUC__V(load)(masks + leaf * sizeof identity),
                                GPUC__V(load)(chunk + leaf * sizeof identity), identity);
        GPUC__UNROLLED
        for (size_t node = vectors - 1; node > 0; node--)
            tree[node] = GPUC__V(add_floats)(
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, false),
                GPUC__V(alternate)(tree[2 * node], tree[2 * node + 1], size, true), size);
        GPUC__V(store)(out + i * sizeof identity, tree[1]);
    }
}

#endif

GPUC__DEFINE_UNORDERED(add32, GPUC__ADD, 4)
GPUC__DEFINE_UNORDERED(add64, GPUC__ADD, 8)
GPUC__DEFINE_ORDERED(add_float32, GPUC__ADD_FLOAT, 4)
GPUC__DEFINE_ORDERED(add_float64, GPUC__ADD_FLOAT, 8)
GPUC__DEFINE_UNORDERED(least32, GPUC__LEAST, 4)
GPUC__DEFINE_UNORDERED(least64, GPUC__LEAST, 8)
GPUC__DEFINE_UNORDERED(least_float32, GPUC__LEAST_FLOAT, 4)
GPUC__DEFINE_UNORDERED(least_float64, GPUC__LEAST_FLOAT, 8)
GPUC__DEFINE_UNORDERED(multiply32, GPUC__MULTIPLY, 4)
GPUC__DEFINE_UNORDERED(multiply64, GPUC__MULTIPLY, 8)
GPUC__DEFINE_ORDERED(multiply_float32, GPUC__MULTIPLY_FLOAT, 4)
GPUC__DEFINE_ORDERED(multiply_float64, GPUC__MULTIPLY_FLOAT, 8)
GPUC__DEFINE_UNORDERED(both32, GPUC__BOTH, 4)
GPUC__DEFINE_UNORDERED(both64, GPUC__BOTH, 8)
GPUC__DEFINE_UNORDERED(either32, GPUC__EITHER, 4)
GPUC__DEFINE_UNORDERED(either64, GPUC__EITHER, 8)
GPUC__DEFINE_SIZED(4)
GPUC__DEFINE_SIZED(8)

static const gpuc__loops GPUC__V(loops) = {
    .vector_bytes = GPUC__VECTOR_BYTES,
    .stream = GPUC__V(stream),
    .repeat = GPUC__V(repeat),
    .ramp = GPUC__V(ramp),
    .sweeps = {{GPUC__UNORDERED(add32), GPUC__UNORDERED(add64)},
               {GPUC__ORDERED(add_float32), GPUC__ORDERED(add_float64)},
               {GPUC__UNORDERED(least32), GPUC__UNORDERED(least64)},
               {GPUC__UNORDERED(least_float32), GPUC__UNORDERED(least_float64)},
               {GPUC__UNORDERED(multiply32), GPUC__UNORDERED(multiply64)},
               {GPUC__ORDERED(multiply_float32), GPUC__ORDERED(multiply_float64)},
               {GPUC__UNORDERED(both32), GPUC__UNORDERED(both64)},
               {GPUC__UNORDERED(either32), GPUC__UNORDERED(either64)}},
    .sized = {GPUC__SIZED_LOOPS(4), GPUC__SIZED_LOOPS(8)},
    .sum_bytes = GPUC__V(sum_bytes),
    .differ = GPUC__V(differ),
    .count_bits = GPUC__V(count_bits),
    .keep = GPUC__V(keep)};

#undef GPUC__V
#undef GPUC__TARGET
#undef GPUC__VECTOR_BYTES

#endif

#endif

GPUC__SHARED const gpuc__loops *gpuc__loops_for(int width)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (width == GPUC_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return &gpuc__loops_avx2;
    if (width == GPUC_AVX512 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        return &gpuc__loops_avx512;
#endif
    return width == GPUC_PORTABLE ? &gpuc__loops_portable : NULL;
}

GPUC__SHARED void gpuc__stream_fence(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* ---- The CPU device: a plugin like any other, but built in ---- */

/* It has a driver, with one device. A memory handle of its is a host address. */
GPUC__SHARED const gpuc_plugin *gpuc__cpu_plugin(void);

/* ---- The CPU's streams and events, as slots of its tables ---- */

GPUC__SHARED gpuc_status gpuc__queue_create(void *device, void *wrap, void **stream, void **native);
GPUC__SHARED void gpuc__queue_destroy(void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait(void *stream, bool *done);
GPUC__SHARED gpuc_status gpuc__queue_run(void *device, void *stream, const gpuc_work *work);

GPUC__SHARED gpuc_status gpuc__mark_create(void *device, void **event);
GPUC__SHARED void gpuc__mark_destroy(void *event);
GPUC__SHARED gpuc_status gpuc__mark_wait(void *event, bool *done);
GPUC__SHARED gpuc_status gpuc__mark_record(void *event, void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait_mark(void *stream, void *event);

/* What the CPU keeps in a gpuc_plan's `state`. */
enum { GPUC__PLAN_TILE, GPUC__PLAN_BYTES, GPUC__PLAN_STREAMABLE };

GPUC__SHARED gpuc_status gpuc__cpu_plan(void *device, const gpuc_task *task, gpuc_plan *plan);
GPUC__SHARED void gpuc__cpu_execute(gpuc__cpu *cpu, const gpuc_work *work,
                                    gpuc__workspace *workspace);

enum { GPUC__MAX_THREADS = 1024, GPUC__MAPPED_BYTES = 1 << 20 };

static const char *const gpuc__width_names[] = {"portable", "avx2", "avx512"};

static int gpuc__best_width(void)
{
    int width = GPUC_AVX512;
    while (width > GPUC_PORTABLE && !gpuc__loops_for(width))
        width--;
    return width;
}

static gpuc_status gpuc__answer_number(gpuc_attribute *value, uint64_t number)
{
    value->number = (int64_t)number;
    value->is_number = 1;
    return GPUC_OK;
}

static gpuc_status gpuc__answer_settings(const char *name, int width, uint32_t threads,
                                         gpuc_attribute *value)
{
    if (!strcmp(name, "THREADS"))
        return gpuc__answer_number(value, threads);
    if (strcmp(name, "VECTOR_WIDTH") != 0)
        return GPUC_ERROR_NOT_FOUND;
    strcpy(value->text, gpuc__width_names[width]);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_driver_open(const gpuc_host *host, void **driver,
                                         uint32_t *device_count)
{
    (void)host;
    *driver = NULL;
    *device_count = 1;
    return GPUC_OK;
}

static void gpuc__cpu_driver_close(void *driver)
{
    (void)driver;
}

static gpuc_status gpuc__cpu_driver_attribute(void *driver, uint32_t ordinal, const char *name,
                                              gpuc_attribute *value)
{
    (void)driver, (void)ordinal;
    if (!strcmp(name, "NAME")) {
        gpuc__processor_name(value->text, sizeof value->text);
        return GPUC_OK;
    }
    if (!strcmp(name, "TOTAL_MEMORY")) {
        uint64_t available, total;
        gpuc__host_memory(&available, &total);
        return gpuc__answer_number(value, total);
    }
    if (!strcmp(name, "MULTIPROCESSOR_COUNT"))
        return gpuc__answer_number(value, gpuc__processor_count());
    if (!strcmp(name, "INTEGRATED") || !strcmp(name, "UNIFIED_ADDRESSING"))
        return gpuc__answer_number(value, 1);
    return gpuc__answer_settings(name, gpuc__best_width(), gpuc__processor_count(), value);
}

static gpuc_status gpuc__cpu_attribute(void *device, const char *name, gpuc_attribute *value)
{
    const gpuc__cpu *cpu = (const gpuc__cpu *)device;
    return gpuc__answer_settings(name, cpu->width, cpu->pool.size + 1, value);
}

/* The environment has the last word on both settings. */
static gpuc_status gpuc__choose_width(const gpuc_host *host, int *width)
{
    const char *origin = "GPUCORE_CPU_WIDTH", *name = gpuc__environment(origin);
    gpuc_definition definition = {.count = 0};
    if (!name && !host->definition(host, "cpu.width", &definition)) {
        origin = definition.origin;
        name = definition.count == 1 ? definition.items[0] : "a list";
    }
    *width = gpuc__best_width();
    if (!name)
        return GPUC_OK;
    for (int named = 0; named < (int)GPUC__LENGTH(gpuc__width_names); named++) {
        if (strcmp(name, gpuc__width_names[named]) != 0)
            continue;
        if (!gpuc__loops_for(named))
            return gpuc__fail(GPUC_ERROR_UNSUPPORTED,
                              "%s: this processor lacks %s; its widest is %s", origin, name,
                              gpuc__width_names[*width]);
        *width = named;
        return GPUC_OK;
    }
    return gpuc__refuse("%s: the width is \"%s\", and must be avx512, avx2 or portable", origin,
                        name);
}

static gpuc_status gpuc__choose_threads(const gpuc_host *host, int64_t *threads)
{
    const char *text = gpuc__environment("GPUCORE_CPU_THREADS");
    if (!text) {
        *threads = (int64_t)gpuc__min(gpuc__processor_count(), GPUC__MAX_THREADS);
        return host->integers(host, "cpu.threads", 1, GPUC__MAX_THREADS, threads, 1);
    }
    if (!gpuc__parse_integer(text, threads) || *threads < 1 || *threads > GPUC__MAX_THREADS)
        return gpuc__refuse("GPUCORE_CPU_THREADS is \"%s\", and must be an integer from 1 to %d",
                            text, GPUC__MAX_THREADS);
    return GPUC_OK;
}

static void gpuc__cpu_close(void *device)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    gpuc__pool_destroy(&cpu->pool);
    gpuc__free(cpu->host, cpu);
}

static gpuc_status gpuc__cpu_open(const gpuc_host *host, uint32_t ordinal, void **device,
                                  void **native)
{
    (void)ordinal;
    /* Below `inline_bytes`, waking the stream's thread would cost a good part of the work. From
     * `stream_bytes`, results would leave the cache before anything read them; a server's huge
     * cache is shared among too many to count in full. */
    int64_t threads, inline_bytes = 8 << 20;
    int64_t stream_bytes = (int64_t)gpuc__min(gpuc__cache_bytes() / 2, 32 << 20);
    int width;
    GPUC__TRY(gpuc__choose_width(host, &width));
    GPUC__TRY(gpuc__choose_threads(host, &threads));
    GPUC__TRY(host->integers(host, "cpu.inline_bytes", 0, INT64_MAX, &inline_bytes, 1));
    GPUC__TRY(host->integers(host, "cpu.stream_bytes", 0, INT64_MAX, &stream_bytes, 1));

    gpuc__cpu *cpu = GPUC__NEW(host, gpuc__cpu, 1);
    if (!cpu)
        return GPUC_ERROR_MEMORY;
    cpu->host = host;
    cpu->width = width;
    cpu->loops = gpuc__loops_for(width);
    cpu->inline_bytes = (uint64_t)inline_bytes;
    cpu->stream_bytes = (uint64_t)stream_bytes;
    const gpuc_status status =
        gpuc__pool_create(&cpu->pool, host, (uint32_t)threads - 1, sizeof(gpuc__workspace));
    if (status)
        gpuc__cpu_close(cpu);
    else
        *device = *native = cpu;
    return status;
}

static gpuc_status gpuc__cpu_memory(void *device, uint64_t *available, uint64_t *total)
{
    (void)device;
    gpuc__host_memory(available, total);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_allocate(void *device, gpuc_allocation *allocation)
{
    const gpuc_host *host = ((const gpuc__cpu *)device)->host;
    const uint64_t bytes = allocation->bytes;
    void *memory = allocation->wrap              ? allocation->wrap
                   : bytes >= GPUC__MAPPED_BYTES ? gpuc__map(bytes)
                   : allocation->zeroed          ? gpuc__allocate(host, bytes)
                                                 : gpuc__allocate_dirty(host, bytes);
    allocation->memory = allocation->native = allocation->address = memory;
    return memory ? GPUC_OK : GPUC_ERROR_MEMORY;
}

static void gpuc__cpu_free(void *device, const gpuc_allocation *allocation)
{
    if (allocation->wrap)
        return;
    if (allocation->bytes >= GPUC__MAPPED_BYTES)
        gpuc__unmap(allocation->memory, allocation->bytes);
    else
        gpuc__free(((const gpuc__cpu *)device)->host, allocation->memory);
}

static gpuc_status gpuc__cpu_read(void *stream, void *host, const gpuc_rows *rows)
{
    GPUC__TRY(gpuc__queue_wait(stream, NULL));
    const char *start = (const char *)rows->start.memory + rows->start.offset;
    if (start != host || rows->height > 1)
        gpuc__move((char *)host, rows->width, start, rows->pitch, rows->width, rows->height);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_write(void *stream, const gpuc_rows *rows, const void *host)
{
    GPUC__TRY(gpuc__queue_wait(stream, NULL));
    char *start = (char *)rows->start.memory + rows->start.offset;
    if (start != host || rows->height > 1)
        gpuc__move(start, rows->pitch, (const char *)host, rows->width, rows->width, rows->height);
    return GPUC_OK;
}

GPUC__SHARED const gpuc_plugin *gpuc__cpu_plugin(void)
{
    static const char *const attribute_names[] = {"THREADS", "VECTOR_WIDTH", NULL};
    static const gpuc_driver_table driver = {.size = sizeof driver,
                                             .version = GPUC_ABI_VERSION,
                                             .open = gpuc__cpu_driver_open,
                                             .close = gpuc__cpu_driver_close,
                                             .attribute = gpuc__cpu_driver_attribute,
                                             .attribute_names = attribute_names};
    static const gpuc_device_table device = {.size = sizeof device,
                                             .version = GPUC_ABI_VERSION,
                                             .open = gpuc__cpu_open,
                                             .close = gpuc__cpu_close,
                                             .attribute = gpuc__cpu_attribute,
                                             .memory = gpuc__cpu_memory,
                                             .allocate = gpuc__cpu_allocate,
                                             .free = gpuc__cpu_free,
                                             .stream_create = gpuc__queue_create,
                                             .stream_destroy = gpuc__queue_destroy,
                                             .stream_wait = gpuc__queue_wait,
                                             .read = gpuc__cpu_read,
                                             .write = gpuc__cpu_write,
                                             .event_create = gpuc__mark_create,
                                             .event_destroy = gpuc__mark_destroy,
                                             .event_wait = gpuc__mark_wait,
                                             .event_record = gpuc__mark_record,
                                             .stream_wait_event = gpuc__queue_wait_mark};
    static const gpuc_command_table commands = {.size = sizeof commands,
                                                .version = GPUC_ABI_VERSION,
                                                .plan = gpuc__cpu_plan,
                                                .run = gpuc__queue_run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, &driver,
                                       &device,       &commands,        NULL};
    return &plugin;
}

/* ---- From a task to the CPU's kernel ---- */

static gpuc__kernel gpuc__kernel_for(gpuc_kind kind)
{
#define GPUC__KERNEL_CASE(which, name) \
    if (kind == which)                 \
        return name();
    GPUC__KERNELS(GPUC__KERNEL_CASE)
    __builtin_unreachable();
}

/* Writing past the cache saves reading the destination. That takes long dense runs, and gains
 * nothing in place, where it has been read already. */
static bool gpuc__streamable(const gpuc_task *task)
{
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION];
    for (int slot = GPUC_SOURCE; slot <= GPUC_SECOND; slot++)
        if (!memcmp(&task->operands[slot].start, &destination->start, sizeof destination->start))
            return false;
    if (task->uses & GPUC_USES_ROWS)
        return task->width * GPUC_TYPE_SIZE(destination->type) >= GPUC__STREAMED_BYTES;
    return destination->stride == 1;
}

GPUC__SHARED gpuc_status gpuc__cpu_plan(void *device, const gpuc_task *task, gpuc_plan *plan)
{
    const gpuc__kernel kernel = gpuc__kernel_for(task->kind);
    const size_t widest = gpuc__widest(task);
    plan->scratch_bytes =
        kernel.scratch_bytes ? kernel.scratch_bytes((const gpuc__cpu *)device, task) : 0;
    plan->state[GPUC__PLAN_TILE] = GPUC__TILE_BYTES / (uint32_t)widest;
    plan->state[GPUC__PLAN_BYTES] =
        (task->count + (task->kind == GPUC_CMD_MERGE ? task->operands[GPUC_TABLE].count : 0)) *
        widest * (task->kind == GPUC_CMD_SORT ? 16 : 1);
    plan->state[GPUC__PLAN_STREAMABLE] = gpuc__streamable(task);
    return GPUC_OK;
}

static char *gpuc__address(gpuc_place place)
{
    return place.memory ? (char *)place.memory + place.offset : NULL;
}

static uint64_t gpuc__limited(uint64_t count, gpuc_place limit)
{
    return limit.memory ? gpuc__min(count, *(const uint64_t *)(void *)gpuc__address(limit)) : count;
}

GPUC__SHARED void gpuc__cpu_execute(gpuc__cpu *cpu, const gpuc_work *work,
                                    gpuc__workspace *workspace)
{
    const gpuc_task *task = work->task;
    const int table = task->kind == GPUC_CMD_SCATTER ? GPUC_DESTINATION : GPUC_TABLE;
    gpuc__run run;
    gpuc__clear(&run, sizeof run);
    run.cpu = cpu;
    run.loops = cpu->loops;
    run.task = task;
    run.destination = &task->operands[GPUC_DESTINATION];
    run.source = &task->operands[GPUC_SOURCE];
    run.count = gpuc__limited(task->count, task->limit);
    run.table_count = gpuc__limited(task->operands[table].count, task->table_limit);
    run.error_word = (uint32_t *)(void *)gpuc__address(work->fault);
    run.tile = work->plan->state[GPUC__PLAN_TILE];
    run.streaming = work->plan->state[GPUC__PLAN_STREAMABLE] &&
                    run.count * GPUC_TYPE_SIZE(run.destination->type) >= cpu->stream_bytes;
    run.scratch = gpuc__address(work->scratch);
    run.workspace = workspace;
    gpuc__kernel_for(task->kind).run(&run);
}

/* ---- Counted references ---- */

/* The first member of everything that is counted. */
typedef struct gpuc__object gpuc__object;
struct gpuc__object {
    size_t references;
    void (*destroy)(gpuc__object *object);
    gpuc__object *next; /* while it waits in a list to be destroyed */
};

static inline void gpuc__object_init(gpuc__object *object, void (*destroy)(gpuc__object *))
{
    object->references = 1;
    object->destroy = destroy;
}

/* These three take anything that starts with a gpuc__object, or NULL. */
static inline void gpuc__retain(void *object)
{
    if (object)
        __atomic_add_fetch(&((gpuc__object *)object)->references, 1, __ATOMIC_RELAXED);
}

/* True when that was the last reference, which leaves it to the caller to destroy the object. */
static inline bool gpuc__drop(void *object)
{
    return object &&
           !__atomic_sub_fetch(&((gpuc__object *)object)->references, 1, __ATOMIC_ACQ_REL);
}

static inline void gpuc__release(void *object)
{
    if (gpuc__drop(object))
        ((gpuc__object *)object)->destroy((gpuc__object *)object);
}

enum { GPUC__QUEUE_DEPTH = 64 };

typedef struct gpuc__queue gpuc__queue;

/* The place after a queue's first `entries`. It holds the queue; with none, it has been reached. */
typedef struct gpuc__position {
    gpuc__queue *queue;
    uint64_t entries;
} gpuc__position;

/* A wait for another queue, or else a task. */
typedef struct gpuc__entry {
    gpuc__position awaited;
    gpuc_task task;
    gpuc_plan plan;
    gpuc_place scratch, fault;
} gpuc__entry;

/* The queue has a thread, from the first entry on. But a thread that waits runs the entries itself
 * if no other is doing so, which saves two wake-ups when a wait follows a submit. */
struct gpuc__queue {
    gpuc__object object;
    gpuc__cpu *cpu;
    pthread_t thread;
    bool started;
    pthread_mutex_t mutex; /* guards changes to the next four */
    uint64_t queued, finished;
    bool running, stopping;
    pthread_cond_t added, advanced;
    gpuc__entry entries[GPUC__QUEUE_DEPTH];
    __attribute__((aligned(64))) gpuc__workspace workspace;
};

static void gpuc__await(gpuc__queue *queue, uint64_t entries);

/* Needs the mutex, and lets go of it meanwhile. */
static void gpuc__run_entry(gpuc__queue *queue)
{
    const gpuc__entry *entry = &queue->entries[queue->finished % GPUC__QUEUE_DEPTH];
    queue->running = true;
    pthread_mutex_unlock(&queue->mutex);
    if (entry->awaited.queue) {
        gpuc__await(entry->awaited.queue, entry->awaited.entries);
        gpuc__release(entry->awaited.queue);
    } else {
        const gpuc_work work = {.task = &entry->task,
                                .plan = &entry->plan,
                                .scratch = entry->scratch,
                                .fault = entry->fault};
        gpuc__cpu_execute(queue->cpu, &work, &queue->workspace);
    }
    pthread_mutex_lock(&queue->mutex);
    queue->running = false;
    gpuc__store(&queue->finished, queue->finished + 1);
    pthread_cond_broadcast(&queue->advanced);
}

static void gpuc__await(gpuc__queue *queue, uint64_t entries)
{
    if (gpuc__load(&queue->finished) >= entries)
        return;
    pthread_mutex_lock(&queue->mutex);
    while (queue->finished < entries) {
        if (queue->running)
            pthread_cond_wait(&queue->advanced, &queue->mutex);
        else
            gpuc__run_entry(queue);
    }
    if (queue->finished < queue->queued)
        pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->mutex);
}

static void *gpuc__serve(void *argument)
{
    gpuc__queue *queue = (gpuc__queue *)argument;
    pthread_mutex_lock(&queue->mutex);
    while (!queue->stopping) {
        if (queue->running || queue->finished == queue->queued)
            pthread_cond_wait(&queue->added, &queue->mutex);
        else
            gpuc__run_entry(queue);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

static bool gpuc__idle(gpuc__queue *queue)
{
    return gpuc__load(&queue->finished) == queue->queued;
}

/* The next free entry, to fill and then push. Calls that queue come one at a time. */
static gpuc_status gpuc__free_entry(gpuc__queue *queue, gpuc__entry **entry)
{
    if (!queue->started)
        GPUC__TRY(gpuc__thread_start(&queue->thread, gpuc__serve, queue));
    queue->started = true;
    if (queue->queued - gpuc__load(&queue->finished) == GPUC__QUEUE_DEPTH)
        gpuc__await(queue, queue->queued - GPUC__QUEUE_DEPTH / 2);
    *entry = &queue->entries[queue->queued % GPUC__QUEUE_DEPTH];
    (*entry)->awaited.queue = NULL;
    return GPUC_OK;
}

static void gpuc__push_entry(gpuc__queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    gpuc__store(&queue->queued, queue->queued + 1);
    pthread_mutex_unlock(&queue->mutex);
    pthread_cond_signal(&queue->added);
}

GPUC__SHARED gpuc_status gpuc__queue_run(void *device, void *stream, const gpuc_work *work)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    gpuc__queue *queue = (gpuc__queue *)stream;
    if (work->plan->state[GPUC__PLAN_BYTES] < cpu->inline_bytes && gpuc__idle(queue)) {
        gpuc__cpu_execute(cpu, work, &queue->workspace);
        return GPUC_OK;
    }
    gpuc__entry *entry;
    GPUC__TRY(gpuc__free_entry(queue, &entry));
    entry->task = *work->task;
    entry->plan = *work->plan;
    entry->scratch = work->scratch;
    entry->fault = work->fault;
    gpuc__push_entry(queue);
    return GPUC_OK;
}

static void gpuc__reach(gpuc__position position, bool *done)
{
    if (done)
        *done = !position.queue || gpuc__load(&position.queue->finished) >= position.entries;
    else if (position.queue)
        gpuc__await(position.queue, position.entries);
}

GPUC__SHARED gpuc_status gpuc__queue_wait(void *stream, bool *done)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    const gpuc__position end = {queue, gpuc__load(&queue->queued)};
    gpuc__reach(end, done);
    return GPUC_OK;
}

static void gpuc__queue_free(gpuc__object *object)
{
    gpuc__queue *queue = (gpuc__queue *)object;
    pthread_cond_destroy(&queue->added);
    pthread_cond_destroy(&queue->advanced);
    pthread_mutex_destroy(&queue->mutex);
    gpuc__free(queue->cpu->host, queue);
}

GPUC__SHARED gpuc_status gpuc__queue_create(void *device, void *wrap, void **stream, void **native)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    if (wrap)
        return gpuc__refuse("options->wrap is set, but the CPU has no native streams to wrap");
    gpuc__queue *queue = (gpuc__queue *)gpuc__allocate_dirty(cpu->host, sizeof *queue);
    if (!queue)
        return GPUC_ERROR_MEMORY;
    memset(queue, 0, offsetof(gpuc__queue, entries));
    gpuc__object_init(&queue->object, gpuc__queue_free);
    queue->cpu = cpu;
    pthread_mutex_init(&queue->mutex, NULL);
    pthread_cond_init(&queue->added, NULL);
    pthread_cond_init(&queue->advanced, NULL);
    *stream = queue;
    *native = NULL;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__queue_destroy(void *stream)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    pthread_mutex_lock(&queue->mutex);
    queue->stopping = true;
    pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->mutex);
    if (queue->started)
        pthread_join(queue->thread, NULL);
    gpuc__release(queue);
}

/* An event. */
typedef struct gpuc__mark {
    const gpuc_host *host;
    pthread_mutex_t mutex;
    gpuc__position position;
} gpuc__mark;

GPUC__SHARED gpuc_status gpuc__mark_create(void *device, void **event)
{
    const gpuc_host *host = ((gpuc__cpu *)device)->host;
    gpuc__mark *mark = GPUC__NEW(host, gpuc__mark, 1);
    if (!mark)
        return GPUC_ERROR_MEMORY;
    mark->host = host;
    pthread_mutex_init(&mark->mutex, NULL);
    *event = mark;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__mark_destroy(void *event)
{
    gpuc__mark *mark = (gpuc__mark *)event;
    gpuc__release(mark->position.queue);
    pthread_mutex_destroy(&mark->mutex);
    gpuc__free(mark->host, mark);
}

GPUC__SHARED gpuc_status gpuc__mark_record(void *event, void *stream)
{
    gpuc__mark *mark = (gpuc__mark *)event;
    gpuc__queue *queue = (gpuc__queue *)stream;
    const gpuc__position end = {gpuc__idle(queue) ? NULL : queue, queue->queued};
    gpuc__retain(end.queue);
    pthread_mutex_lock(&mark->mutex);
    gpuc__queue *former = mark->position.queue;
    mark->position = end;
    pthread_mutex_unlock(&mark->mutex);
    gpuc__release(former);
    return GPUC_OK;
}

/* The caller releases the position's queue. */
static gpuc__position gpuc__marked(gpuc__mark *mark)
{
    pthread_mutex_lock(&mark->mutex);
    const gpuc__position position = mark->position;
    gpuc__retain(position.queue);
    pthread_mutex_unlock(&mark->mutex);
    return position;
}

GPUC__SHARED gpuc_status gpuc__mark_wait(void *event, bool *done)
{
    const gpuc__position position = gpuc__marked((gpuc__mark *)event);
    gpuc__reach(position, done);
    gpuc__release(position.queue);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__queue_wait_mark(void *stream, void *event)
{
    gpuc__queue *queue = (gpuc__queue *)stream;
    const gpuc__position position = gpuc__marked((gpuc__mark *)event);
    bool reached;
    gpuc__reach(position, &reached);
    gpuc__entry *entry = NULL;
    const gpuc_status status =
        reached || position.queue == queue ? GPUC_OK : gpuc__free_entry(queue, &entry);
    if (entry) {
        entry->awaited = position;
        gpuc__push_entry(queue);
    } else {
        gpuc__release(position.queue);
    }
    return status;
}

/* ---- Memory that is freed all at once, and text that grows ---- */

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

/* ---- Names as people type them: stray spaces, either case, and slips ---- */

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

enum { GPUC__ARENA_BLOCK = 32 << 10, GPUC__ARENA_ALIGNMENT = 8 };

/* Its bytes follow it. */
typedef struct gpuc__arena_block {
    struct gpuc__arena_block *older;
    uint64_t used, size;
} gpuc__arena_block;

GPUC__SHARED void *gpuc__arena_take(gpuc__arena *arena, uint64_t size)
{
    gpuc__arena_block *block = arena->newest;
    if (!block || size > block->size - block->used) {
        const uint64_t room =
            gpuc__max(gpuc__extent(size, 1, GPUC__ARENA_ALIGNMENT), GPUC__ARENA_BLOCK);
        block =
            (gpuc__arena_block *)gpuc__allocate(arena->host, gpuc__extent(room, 1, sizeof *block));
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = room - room % GPUC__ARENA_ALIGNMENT;
        arena->newest = block;
    }
    char *memory = (char *)(block + 1) + block->used;
    block->used += gpuc__round_up(size, GPUC__ARENA_ALIGNMENT);
    return memory;
}

static GPUC__PRINTF(1, 0) size_t gpuc__printed_size(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    return length < 0 ? 1 : (size_t)length + 1;
}

GPUC__SHARED char *gpuc__arena_print(gpuc__arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t size = gpuc__printed_size(format, arguments);
    char *text = GPUC__ARENA_NEW(arena, char, size);
    if (text)
        vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

GPUC__SHARED char *gpuc__arena_trim(gpuc__arena *arena, const char *text, size_t length)
{
    text = gpuc__trim(text, &length);
    char *copy = GPUC__ARENA_NEW(arena, char, length + 1);
    return copy ? (char *)memcpy(copy, text, length) : NULL;
}

GPUC__SHARED void gpuc__arena_clear(gpuc__arena *arena)
{
    while (arena->newest) {
        gpuc__arena_block *block = arena->newest;
        arena->newest = block->older;
        gpuc__free(arena->host, block);
    }
}

GPUC__SHARED gpuc__text gpuc__text_begin(const gpuc_host *host)
{
    const gpuc__text text = {host, NULL, 0, 0, GPUC_OK};
    return text;
}

GPUC__SHARED void gpuc__text_add(gpuc__text *text, const char *format, ...)
{
    if (!text || text->status)
        return;
    va_list arguments;
    va_start(arguments, format);
    const size_t size = gpuc__printed_size(format, arguments);
    text->status = gpuc__grow(text->host, &text->bytes, &text->capacity,
                              gpuc__max(text->length + size, 512), 1);
    if (!text->status) {
        vsnprintf(text->bytes + text->length, size, format, arguments);
        text->length += size - 1;
    }
    va_end(arguments);
}

GPUC__SHARED const char *gpuc__text_get(const gpuc__text *text)
{
    return text->bytes ? text->bytes : "";
}

GPUC__SHARED gpuc_status gpuc__text_end(gpuc__text *text)
{
    gpuc__free(text->host, text->bytes);
    text->bytes = NULL;
    if (text->status)
        return gpuc__fail(GPUC_ERROR_MEMORY, "cannot allocate host memory for some text");
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__text_fail(gpuc__text *text, gpuc_status status)
{
    gpuc__set_error(status, "%s", gpuc__text_get(text));
    return gpuc__text_end(text) ? GPUC_ERROR_MEMORY : status;
}

/* ---- The names of device attributes, and asking a driver for one ---- */

/* The one spelling that drivers are asked for: capitals, no prefix, and a name for a number or an
 * alias. A number that is newer than this header stays a number. */
GPUC__SHARED void gpuc__attribute_spell(char spelling[GPUC__NAME_SIZE], const char *name);

/* These four take that spelling. `own` is a driver's attribute_names, and may be NULL. */

/* CUDA's number, or 0 when CUDA has no such attribute. */
GPUC__SHARED int gpuc__attribute_number(const char *name);
GPUC__SHARED bool gpuc__attribute_known(const char *name, const char *const *own);
GPUC__SHARED void gpuc__attribute_guess(gpuc__guess *guess, const char *const *own);

/* Asks the open `device`, if there is one, and then the driver, and fills in the value's text. */
typedef struct gpuc__answerer {
    const char *id;
    const gpuc_driver_table *driver_table;
    void *driver;
    uint32_t ordinal;
    const gpuc_device_table *device_table;
    void *device;
} gpuc__answerer;

GPUC__SHARED gpuc_status gpuc__attribute_ask(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value);

/* The same for a name as a caller spells it. When it is misspelt, the message has a guess. */
GPUC__SHARED gpuc_status gpuc__attribute_get(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value);

/* ---- The numbers and names of CUdevice_attribute, up to CUDA 13.0 ---- */

// clang-format off
static const struct {
    int number;
    const char *name;
} gpuc__cuda_attributes[] = {
    {1, "MAX_THREADS_PER_BLOCK"}, {2, "MAX_BLOCK_DIM_X"}, {3, "MAX_BLOCK_DIM_Y"},
    {4, "MAX_BLOCK_DIM_Z"}, {5, "MAX_GRID_DIM_X"}, {6, "MAX_GRID_DIM_Y"}, {7, "MAX_GRID_DIM_Z"},
    {8, "MAX_SHARED_MEMORY_PER_BLOCK"}, {9, "TOTAL_CONSTANT_MEMORY"}, {10, "WARP_SIZE"},
    {11, "MAX_PITCH"}, {12, "MAX_REGISTERS_PER_BLOCK"}, {13, "CLOCK_RATE"},
    {14, "TEXTURE_ALIGNMENT"}, {15, "GPU_OVERLAP"}, {16, "MULTIPROCESSOR_COUNT"},
    {17, "KERNEL_EXEC_TIMEOUT"}, {18, "INTEGRATED"}, {19, "CAN_MAP_HOST_MEMORY"},
    {20, "COMPUTE_MODE"}, {21, "MAXIMUM_TEXTURE1D_WIDTH"}, {22, "MAXIMUM_TEXTURE2D_WIDTH"},
    {23, "MAXIMUM_TEXTURE2D_HEIGHT"}, {24, "MAXIMUM_TEXTURE3D_WIDTH"},
    {25, "MAXIMUM_TEXTURE3D_HEIGHT"}, {26, "MAXIMUM_TEXTURE3D_DEPTH"},
    {27, "MAXIMUM_TEXTURE2D_LAYERED_WIDTH"}, {28, "MAXIMUM_TEXTURE2D_LAYERED_HEIGHT"},
    {29, "MAXIMUM_TEXTURE2D_LAYERED_LAYERS"}, {30, "SURFACE_ALIGNMENT"}, {31, "CONCURRENT_KERNELS"},
    {32, "ECC_ENABLED"}, {33, "PCI_BUS_ID"}, {34, "PCI_DEVICE_ID"}, {35, "TCC_DRIVER"},
    {36, "MEMORY_CLOCK_RATE"}, {37, "GLOBAL_MEMORY_BUS_WIDTH"}, {38, "L2_CACHE_SIZE"},
    {39, "MAX_THREADS_PER_MULTIPROCESSOR"}, {40, "ASYNC_ENGINE_COUNT"}, {41, "UNIFIED_ADDRESSING"},
    {42, "MAXIMUM_TEXTURE1D_LAYERED_WIDTH"}, {43, "MAXIMUM_TEXTURE1D_LAYERED_LAYERS"},
    {44, "CAN_TEX2D_GATHER"}, {45, "MAXIMUM_TEXTURE2D_GATHER_WIDTH"},
    {46, "MAXIMUM_TEXTURE2D_GATHER_HEIGHT"}, {47, "MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE"},
    {48, "MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE"}, {49, "MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE"},
    {50, "PCI_DOMAIN_ID"}, {51, "TEXTURE_PITCH_ALIGNMENT"}, {52, "MAXIMUM_TEXTURECUBEMAP_WIDTH"},
    {53, "MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH"}, {54, "MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS"},
    {55, "MAXIMUM_SURFACE1D_WIDTH"}, {56, "MAXIMUM_SURFACE2D_WIDTH"},
    {57, "MAXIMUM_SURFACE2D_HEIGHT"}, {58, "MAXIMUM_SURFACE3D_WIDTH"},
    {59, "MAXIMUM_SURFACE3D_HEIGHT"}, {60, "MAXIMUM_SURFACE3D_DEPTH"},
    {61, "MAXIMUM_SURFACE1D_LAYERED_WIDTH"}, {62, "MAXIMUM_SURFACE1D_LAYERED_LAYERS"},
    {63, "MAXIMUM_SURFACE2D_LAYERED_WIDTH"}, {64, "MAXIMUM_SURFACE2D_LAYERED_HEIGHT"},
    {65, "MAXIMUM_SURFACE2D_LAYERED_LAYERS"}, {66, "MAXIMUM_SURFACECUBEMAP_WIDTH"},
    {67, "MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH"}, {68, "MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS"},
    {69, "MAXIMUM_TEXTURE1D_LINEAR_WIDTH"}, {70, "MAXIMUM_TEXTURE2D_LINEAR_WIDTH"},
    {71, "MAXIMUM_TEXTURE2D_LINEAR_HEIGHT"}, {72, "MAXIMUM_TEXTURE2D_LINEAR_PITCH"},
    {73, "MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH"}, {74, "MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT"},
    {75, "COMPUTE_CAPABILITY_MAJOR"}, {76, "COMPUTE_CAPABILITY_MINOR"},
    {77, "MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH"}, {78, "STREAM_PRIORITIES_SUPPORTED"},
    {79, "GLOBAL_L1_CACHE_SUPPORTED"}, {80, "LOCAL_L1_CACHE_SUPPORTED"},
    {81, "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"}, {82, "MAX_REGISTERS_PER_MULTIPROCESSOR"},
    {83, "MANAGED_MEMORY"}, {84, "MULTI_GPU_BOARD"}, {85, "MULTI_GPU_BOARD_GROUP_ID"},
    {86, "HOST_NATIVE_ATOMIC_SUPPORTED"}, {87, "SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO"},
    {88, "PAGEABLE_MEMORY_ACCESS"}, {89, "CONCURRENT_MANAGED_ACCESS"},
    {90, "COMPUTE_PREEMPTION_SUPPORTED"}, {91, "CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM"},
    {92, "CAN_USE_STREAM_MEM_OPS_V1"}, {93, "CAN_USE_64_BIT_STREAM_MEM_OPS_V1"},
    {94, "CAN_USE_STREAM_WAIT_VALUE_NOR_V1"}, {95, "COOPERATIVE_LAUNCH"},
    {96, "COOPERATIVE_MULTI_DEVICE_LAUNCH"}, {97, "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"},
    {98, "CAN_FLUSH_REMOTE_WRITES"}, {99, "HOST_REGISTER_SUPPORTED"},
    {100, "PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES"},
    {101, "DIRECT_MANAGED_MEM_ACCESS_FROM_HOST"}, {102, "VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED"},
    {103, "HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED"},
    {104, "HANDLE_TYPE_WIN32_HANDLE_SUPPORTED"}, {105, "HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED"},
    {106, "MAX_BLOCKS_PER_MULTIPROCESSOR"}, {107, "GENERIC_COMPRESSION_SUPPORTED"},
    {108, "MAX_PERSISTING_L2_CACHE_SIZE"}, {109, "MAX_ACCESS_POLICY_WINDOW_SIZE"},
    {110, "GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED"}, {111, "RESERVED_SHARED_MEMORY_PER_BLOCK"},
    {112, "SPARSE_CUDA_ARRAY_SUPPORTED"}, {113, "READ_ONLY_HOST_REGISTER_SUPPORTED"},
    {114, "TIMELINE_SEMAPHORE_INTEROP_SUPPORTED"}, {115, "MEMORY_POOLS_SUPPORTED"},
    {116, "GPU_DIRECT_RDMA_SUPPORTED"}, {117, "GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS"},
    {118, "GPU_DIRECT_RDMA_WRITES_ORDERING"}, {119, "MEMPOOL_SUPPORTED_HANDLE_TYPES"},
    {120, "CLUSTER_LAUNCH"}, {121, "DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED"},
    {122, "CAN_USE_64_BIT_STREAM_MEM_OPS"}, {123, "CAN_USE_STREAM_WAIT_VALUE_NOR"},
    {124, "DMA_BUF_SUPPORTED"}, {125, "IPC_EVENT_SUPPORTED"}, {126, "MEM_SYNC_DOMAIN_COUNT"},
    {127, "TENSOR_MAP_ACCESS_SUPPORTED"}, {128, "HANDLE_TYPE_FABRIC_SUPPORTED"},
    {129, "UNIFIED_FUNCTION_POINTERS"}, {130, "NUMA_CONFIG"}, {131, "NUMA_ID"},
    {132, "MULTICAST_SUPPORTED"}, {133, "MPS_ENABLED"}, {134, "HOST_NUMA_ID"},
    {135, "D3D12_CIG_SUPPORTED"}, {136, "MEM_DECOMPRESS_ALGORITHM_MASK"},
    {137, "MEM_DECOMPRESS_MAXIMUM_LENGTH"}, {138, "VULKAN_CIG_SUPPORTED"},
    {139, "GPU_PCI_DEVICE_ID"}, {140, "GPU_PCI_SUBSYSTEM_ID"},
    {141, "HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED"},
    {142, "HOST_NUMA_MEMORY_POOLS_SUPPORTED"}, {143, "HOST_NUMA_MULTINODE_IPC_SUPPORTED"},
    {144, "HOST_MEMORY_POOLS_SUPPORTED"}, {145, "HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED"},
    {146, "HOST_ALLOC_DMA_BUF_SUPPORTED"}, {147, "ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED"},
    /* Older names, which come last so that a number finds the current one. */
    {8, "SHARED_MEMORY_PER_BLOCK"}, {12, "REGISTERS_PER_BLOCK"},
    {27, "MAXIMUM_TEXTURE2D_ARRAY_WIDTH"}, {28, "MAXIMUM_TEXTURE2D_ARRAY_HEIGHT"},
    {29, "MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES"}, {102, "VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED"},
};
// clang-format on

static const char *const gpuc__special_attributes[] = {"NAME", "TOTAL_MEMORY", "DRIVER_VERSION",
                                                       "COMPUTE_CAPABILITY", NULL};

GPUC__SHARED int gpuc__attribute_number(const char *name)
{
    int64_t number;
    if (gpuc__parse_integer(name, &number))
        return number > 0 && number <= INT32_MAX ? (int)number : 0;
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__cuda_attributes); i++)
        if (!strcmp(name, gpuc__cuda_attributes[i].name))
            return gpuc__cuda_attributes[i].number;
    return 0;
}

GPUC__SHARED void gpuc__attribute_spell(char spelling[GPUC__NAME_SIZE], const char *name)
{
    static const char prefix[] = "CU_DEVICE_ATTRIBUTE_";
    char capitals[sizeof prefix + GPUC__NAME_SIZE] = "";
    size_t length = strlen(name);
    name = gpuc__trim(name, &length);
    gpuc__capitals(capitals, gpuc__min(length + 1, sizeof capitals), name);
    const size_t skipped = strncmp(capitals, prefix, sizeof prefix - 1) ? 0 : sizeof prefix - 1;
    gpuc__capitals(spelling, GPUC__NAME_SIZE, capitals + skipped);

    const int number = gpuc__attribute_number(spelling);
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__cuda_attributes); i++) {
        if (gpuc__cuda_attributes[i].number == number) {
            strcpy(spelling, gpuc__cuda_attributes[i].name);
            break;
        }
    }
}

static bool gpuc__attribute_listed(const char *name, const char *const *list)
{
    while (list && *list && strcmp(name, *list) != 0)
        list++;
    return list && *list;
}

GPUC__SHARED bool gpuc__attribute_known(const char *name, const char *const *own)
{
    return gpuc__attribute_number(name) || gpuc__attribute_listed(name, gpuc__special_attributes) ||
           gpuc__attribute_listed(name, own);
}

GPUC__SHARED void gpuc__attribute_guess(gpuc__guess *guess, const char *const *own)
{
    for (; own && *own; own++)
        gpuc__guess_offer(guess, *own);
    for (const char *const *special = gpuc__special_attributes; *special; special++)
        gpuc__guess_offer(guess, *special);
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__cuda_attributes); i++)
        gpuc__guess_offer(guess, gpuc__cuda_attributes[i].name);
}

static gpuc_status gpuc__attribute_plain(const gpuc__answerer *answerer, const char *name,
                                         gpuc_attribute *value)
{
    gpuc_status status = GPUC_ERROR_NOT_FOUND;
    memset(value, 0, sizeof *value);
    if (answerer->device_table && answerer->device_table->attribute)
        status = answerer->device_table->attribute(answerer->device, name, value);
    if (status == GPUC_ERROR_NOT_FOUND)
        status =
            answerer->driver_table->attribute(answerer->driver, answerer->ordinal, name, value);
    if (value->is_number && !value->text[0])
        snprintf(value->text, sizeof value->text, "%" PRId64, value->number);
    value->text[sizeof value->text - 1] = 0;
    return status;
}

static gpuc_status gpuc__attribute_capability(const gpuc__answerer *answerer, gpuc_attribute *value)
{
    gpuc_attribute major, minor;
    GPUC__TRY(gpuc__attribute_plain(answerer, "COMPUTE_CAPABILITY_MAJOR", &major));
    GPUC__TRY(gpuc__attribute_plain(answerer, "COMPUTE_CAPABILITY_MINOR", &minor));
    memset(value, 0, sizeof *value);
    snprintf(value->text, sizeof value->text, "%" PRId64 ".%" PRId64, major.number, minor.number);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__attribute_ask(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value)
{
    const gpuc_status status = !strcmp(name, "COMPUTE_CAPABILITY")
                                   ? gpuc__attribute_capability(answerer, value)
                                   : gpuc__attribute_plain(answerer, name, value);
    if (status == GPUC_ERROR_NOT_FOUND)
        return gpuc__fail(status, "%s has no attribute %s", answerer->id, name);
    return status;
}

GPUC__SHARED gpuc_status gpuc__attribute_get(const gpuc__answerer *answerer, const char *name,
                                             gpuc_attribute *value)
{
    char spelling[GPUC__NAME_SIZE];
    gpuc_attribute answer;
    gpuc__attribute_spell(spelling, name);
    const gpuc_status status = gpuc__attribute_ask(answerer, spelling, &answer);
    const char *const *own = answerer->driver_table->attribute_names;
    if (status == GPUC_ERROR_NOT_FOUND && !gpuc__attribute_known(spelling, own)) {
        gpuc__guess guess = gpuc__guess_begin(spelling);
        gpuc__attribute_guess(&guess, own);
        return gpuc__fail(status, "%s%s", gpuc_last_error(), guess.hint);
    }
    if (!status)
        *value = answer;
    return status;
}

/* ---- The catalog: templates, the devices that they fit, and their plugins ----
 *
 * Every function may be called from any thread. What they give lives as long as the catalog. */

/* The most plugins in a chain of templates that extend one another. */
enum { GPUC__MAX_PLUGINS = 8 };

typedef struct gpuc__catalog gpuc__catalog;

/* A device with one template that fits it. */
typedef struct gpuc__choice {
    gpuc__host host; /* answers with this device's attributes and this template's definitions */
    gpuc_device_info info;
    uint32_t ordinal; /* among its driver's devices */
    /* The template's own plugin first, and last the root's, which has a device table. Each has a
     * command table, and every slot that may not be NULL. */
    const gpuc_plugin *plugins[GPUC__MAX_PLUGINS];
    uint32_t plugin_count;
    const gpuc_definition *definitions; /* sorted by id */
    size_t definition_count;
} gpuc__choice;

/* Reads the files, and probes nothing. `host` outlives the catalog. */
GPUC__SHARED gpuc_status gpuc__catalog_create(const gpuc__host *host,
                                              const gpuc_context_options *options,
                                              gpuc__catalog **catalog);
GPUC__SHARED void gpuc__catalog_destroy(gpuc__catalog *catalog);

/* Offers `attempt` the choices for `name`, as gpuc_device_open takes it, best first, until one
 * succeeds. */
GPUC__SHARED gpuc_status gpuc__catalog_open(gpuc__catalog *catalog, const char *name,
                                            gpuc_status (*attempt)(void *, const gpuc__choice *),
                                            void *user);

/* As gpuc_context_devices, gpuc_context_explain and gpuc_context_attribute. */
GPUC__SHARED gpuc_status gpuc__catalog_devices(gpuc__catalog *catalog,
                                               const gpuc_device_info **devices, size_t *count);
GPUC__SHARED gpuc_status gpuc__catalog_explain(gpuc__catalog *catalog, const char **text);
GPUC__SHARED gpuc_status gpuc__catalog_attribute(gpuc__catalog *catalog, const char *id,
                                                 const char *name, gpuc_attribute *value);

/* As gpuc_device_attribute: asks `device`, which the choice's root plugin opened, then the driver.
 */
GPUC__SHARED gpuc_status gpuc__choice_attribute(const gpuc__choice *choice, void *device,
                                                const char *name, gpuc_attribute *value);

/* Loads a plugin by its name, whether or not a device needs it. */
GPUC__SHARED gpuc_status gpuc__catalog_plugin(gpuc__catalog *catalog, const char *name,
                                              const gpuc_plugin **plugin);

/* ---- Finding plugins, and checking their tables before anything calls them ---- */

/* ---- What the files declare: drivers, templates and overrides ---- */

/* The limits that docs/devices.md states. */
enum {
    GPUC__MAX_FILE_BYTES = 1 << 20,
    GPUC__MAX_DECLARATIONS = 1024, /* in all files together */
    GPUC__MAX_RULES = 1024,        /* conditions and definitions in one template or override */
    GPUC__MAX_CHAIN = GPUC__MAX_PLUGINS, /* a template and all that it extends */
    GPUC__MAX_VALUE = 255
};

/* The texts are as written, or NULL. The numbers hold them when the attribute is a number. */
typedef struct gpuc__condition {
    const char *origin, *attribute;
    const char *equals, *glob, *min, *max;
    int64_t least, most;
} gpuc__condition;

/* A <driver>, a <template> or an <override>. A text that it does not have is NULL. */
typedef struct gpuc__declaration gpuc__declaration;
struct gpuc__declaration {
    gpuc__declaration *next;
    const char *origin;   /* "FILE:LINE" */
    const char *replaced; /* the origin of the one whose place it took */
    const char *folder;   /* of its file, absolute */
    const char *name, *extends, *driver, *plugin, *priority_text;
    int64_t priority;
    gpuc__condition *conditions;
    gpuc_definition *definitions;
    size_t condition_count, definition_count;
    /* Resolving sets these, and the `driver` and `priority` that a template inherits. */
    const gpuc__declaration *chain[GPUC__MAX_CHAIN]; /* itself first, and its root last */
    size_t chain_length;
};

/* It does not change once it is resolved. */
typedef struct gpuc__templates {
    gpuc__arena arena;
    gpuc__declaration *drivers, *templates, *overrides;
    size_t count;            /* of all three */
    const char *data_folder; /* of the base file, or NULL */
    const char *sources;     /* a line for each file that was read or sought */
    const char *lack;        /* why the base file was not read, or NULL */
} gpuc__templates;

/* Finds the files, reads them in order and resolves them. Set the arena's host first. */
GPUC__SHARED gpuc_status gpuc__templates_load(gpuc__templates *set,
                                              const gpuc_context_options *options);

/* Lays one file's bytes over the set. `folder` is NULL for text that has no file. */
GPUC__SHARED gpuc_status gpuc__templates_read(gpuc__templates *set, const char *file,
                                              const char *folder, const char *bytes, size_t size);

/* Follows every `extends` and `driver`, and checks the attribute names that can be checked yet. */
GPUC__SHARED gpuc_status gpuc__templates_resolve(gpuc__templates *set);

/* Checks the attribute names in all that is declared for one driver. */
GPUC__SHARED gpuc_status gpuc__templates_check(const gpuc__templates *set, const char *driver,
                                               const gpuc_driver_table *table);

/* The link that points to the declaration of that name, or else the list's last link. */
static inline gpuc__declaration **gpuc__declaration_link(gpuc__declaration **list, const char *name)
{
    while (*list && !(name && !strcmp((*list)->name, name)))
        list = &(*list)->next;
    return list;
}

/* Directly or not. Both are resolved. */
static inline bool gpuc__extends(const gpuc__declaration *heir, const gpuc__declaration *ancestor)
{
    return heir->chain_length > ancestor->chain_length &&
           heir->chain[heir->chain_length - ancestor->chain_length] == ancestor;
}

/* `folder` is that of the file that names the plugin, or NULL. */
GPUC__SHARED gpuc_status gpuc__load_plugin(const gpuc__templates *set, const char *name,
                                           const char *folder, const gpuc_plugin **plugin);

/* The table of a declared driver, built in or from its plugin. It is not opened. */
GPUC__SHARED gpuc_status gpuc__load_driver(const gpuc__templates *set,
                                           const gpuc__declaration *driver,
                                           const gpuc_driver_table **table);

/* Sets the choice's plugins to those of the template and of all that it extends. */
GPUC__SHARED gpuc_status gpuc__load_chain(const gpuc__templates *set,
                                          const gpuc__declaration *owner, gpuc__choice *choice);

/* ---- Inside the catalog: drivers, their devices, and the templates that fit each ---- */

/* ---- Conditions, and whether a device meets them ---- */

/* Checks that the condition's texts suit its attribute, and sets its numbers. */
GPUC__SHARED gpuc_status gpuc__condition_prepare(gpuc__condition *condition);

/* Tests the conditions of a template, with those that it inherits, or of an override. `why` may be
 * NULL. It gets the first condition that fails, or else the declaration's own, which all hold. */
GPUC__SHARED gpuc_status gpuc__match(const gpuc__declaration *declaration,
                                     const gpuc__answerer *device, bool *fits, gpuc__text *why);

#include <pthread.h>

typedef struct gpuc__listed gpuc__listed;

/* A template that fits a device. */
typedef struct gpuc__fit {
    gpuc__choice choice; /* first, so that its host leads back here; complete once it has plugins */
    const gpuc__listed *device;
    const gpuc__declaration *owner;
    /* Its priority, but no higher than that of a fit that the device prefers. */
    int64_t rank;
    const char *outcome; /* of the latest attempt to open it; NULL before the first */
} gpuc__fit;

struct gpuc__listed {
    gpuc_device_info info; /* with the winning template */
    gpuc__answerer answerer;
    size_t driver_index;
    const char *failure; /* why the driver could not answer for it, or NULL */
    gpuc__fit *fits;     /* the winner first, and then those to fall back on */
    size_t fit_count;
};

typedef struct gpuc__driver {
    const gpuc__declaration *declaration;
    int64_t ceiling; /* no device of its can rank higher */
    bool probed;
    /* Once it is probed: */
    const gpuc_driver_table *table; /* NULL unless it is open */
    void *state;
    gpuc_status status;
    const char *failure; /* with `status`, why it is not open */
    gpuc__listed *devices;
    uint32_t device_count;
} gpuc__driver;

/* The lock guards the arena, and all that changes after creation. It is not held while a device
 * opens. What a probe has set does not change again. */
struct gpuc__catalog {
    pthread_mutex_t lock;
    const gpuc__host *host;
    gpuc__templates set;
    gpuc__driver *drivers;
    size_t driver_count;
    gpuc_device_info *list;
    size_t list_count;
    const char *explanation;
};

/* The functions below are called with the lock held. */

/* Lists the driver's devices, once. A driver that does not open is no error: it has no devices. */
GPUC__SHARED gpuc_status gpuc__probe(gpuc__catalog *catalog, gpuc__driver *driver);
GPUC__SHARED gpuc_status gpuc__probe_all(gpuc__catalog *catalog);

/* The devices that a caller's name stands for. */
typedef struct gpuc__selection {
    gpuc__driver *driver; /* NULL for all */
    gpuc__listed *device; /* NULL for all of the driver's, of which there is at least one */
} gpuc__selection;

/* Probes the named driver and no other. */
GPUC__SHARED gpuc_status gpuc__select_devices(gpuc__catalog *catalog, const char *name,
                                              gpuc__selection *selection);

/* Loads the fit's plugins and gathers its definitions, once. */
GPUC__SHARED gpuc_status gpuc__fit_complete(gpuc__catalog *catalog, gpuc__fit *fit);

/* Says, on one line, why a device has no fits. */
GPUC__SHARED gpuc_status gpuc__explain_unfit(const gpuc__catalog *catalog,
                                             const gpuc__listed *device, gpuc__text *text);

/* Whether a template or an override is meant for the device's driver. */
static inline bool gpuc__concerns(const gpuc__declaration *owner, const gpuc__listed *device)
{
    return !owner->driver || !strcmp(owner->driver, device->info.driver);
}

/* Sets `*kept` to a copy of `text`, unless it already says the same: the arena frees nothing. */
static inline gpuc_status gpuc__keep_text(gpuc__catalog *catalog, const char **kept,
                                          const char *text)
{
    const char *copy =
        *kept && !strcmp(*kept, text) ? *kept : gpuc__arena_print(&catalog->set.arena, "%s", text);
    if (!copy)
        return GPUC_ERROR_MEMORY;
    *kept = copy;
    return GPUC_OK;
}

/* A driver without templates can win nothing, and starting one can take a second. It is probed
 * first where there is a log to warn that its cards are left unused, and otherwise last. */
static int64_t gpuc__driver_ceiling(const gpuc__catalog *catalog, const char *driver)
{
    const gpuc__declaration *highest = NULL;
    for (const gpuc__declaration *owner = catalog->set.templates; owner; owner = owner->next)
        if (!strcmp(owner->driver, driver) && (!highest || owner->priority > highest->priority))
            highest = owner;
    if (highest)
        return highest->priority;
    return catalog->host->log ? INT64_MAX : INT64_MIN;
}

static gpuc_status gpuc__catalog_fill(gpuc__catalog *catalog, const gpuc_context_options *options)
{
    GPUC__TRY(gpuc__templates_load(&catalog->set, options));
    size_t count = 0;
    for (const gpuc__declaration *driver = catalog->set.drivers; driver; driver = driver->next)
        count++;
    catalog->drivers = GPUC__ARENA_NEW(&catalog->set.arena, gpuc__driver, count);
    if (!catalog->drivers)
        return GPUC_ERROR_MEMORY;
    for (const gpuc__declaration *declaration = catalog->set.drivers; declaration;
         declaration = declaration->next) {
        gpuc__driver *driver = &catalog->drivers[catalog->driver_count++];
        driver->declaration = declaration;
        driver->ceiling = gpuc__driver_ceiling(catalog, declaration->name);
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__catalog_create(const gpuc__host *host,
                                              const gpuc_context_options *options,
                                              gpuc__catalog **catalog)
{
    gpuc__catalog *self = GPUC__NEW(&host->table, gpuc__catalog, 1);
    if (!self)
        return GPUC_ERROR_MEMORY;
    pthread_mutex_init(&self->lock, NULL);
    self->host = host;
    self->set.arena.host = &host->table;
    const gpuc_status status = gpuc__catalog_fill(self, options);
    if (status)
        gpuc__catalog_destroy(self);
    else
        *catalog = self;
    return status;
}

GPUC__SHARED void gpuc__catalog_destroy(gpuc__catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->driver_count; i++)
        if (catalog->drivers[i].table)
            catalog->drivers[i].table->close(catalog->drivers[i].state);
    gpuc__arena_clear(&catalog->set.arena);
    pthread_mutex_destroy(&catalog->lock);
    gpuc__free(&catalog->host->table, catalog);
}

static bool gpuc__outranks(const gpuc_device_info *a, const gpuc_device_info *b)
{
    return a->template_name && (!b->template_name || a->priority > b->priority);
}

/* An insertion sort, which leaves equals in the order in which they are tried. */
static gpuc_status gpuc__catalog_list(gpuc__catalog *catalog)
{
    GPUC__TRY(gpuc__probe_all(catalog));
    size_t count = 0;
    for (size_t i = 0; i < catalog->driver_count; i++)
        count += catalog->drivers[i].device_count;
    catalog->list = GPUC__ARENA_NEW(&catalog->set.arena, gpuc_device_info, count);
    if (!catalog->list)
        return GPUC_ERROR_MEMORY;
    for (size_t i = 0; i < catalog->driver_count; i++) {
        for (uint32_t ordinal = 0; ordinal < catalog->drivers[i].device_count; ordinal++) {
            const gpuc_device_info *info = &catalog->drivers[i].devices[ordinal].info;
            size_t at = catalog->list_count++;
            for (; at && gpuc__outranks(info, &catalog->list[at - 1]); at--)
                catalog->list[at] = catalog->list[at - 1];
            catalog->list[at] = *info;
        }
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__catalog_devices(gpuc__catalog *catalog,
                                               const gpuc_device_info **devices, size_t *count)
{
    pthread_mutex_lock(&catalog->lock);
    const gpuc_status status = catalog->list ? GPUC_OK : gpuc__catalog_list(catalog);
    if (!status) {
        *devices = catalog->list;
        *count = catalog->list_count;
    }
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

GPUC__SHARED gpuc_status gpuc__catalog_attribute(gpuc__catalog *catalog, const char *id,
                                                 const char *name, gpuc_attribute *value)
{
    gpuc__selection selection;
    pthread_mutex_lock(&catalog->lock);
    const gpuc_status status = gpuc__select_devices(catalog, id, &selection);
    pthread_mutex_unlock(&catalog->lock);
    GPUC__TRY(status);
    const gpuc__listed *device = selection.device ? selection.device : selection.driver->devices;
    return gpuc__attribute_get(&device->answerer, name, value);
}

/* The last declaration in the list that names the plugin, or else `found`. */
static const gpuc__declaration *gpuc__plugin_namer(const gpuc__declaration *list, const char *name,
                                                   const gpuc__declaration *found)
{
    for (; list; list = list->next)
        if (list->plugin && !strcmp(list->plugin, name))
            found = list;
    return found;
}

GPUC__SHARED gpuc_status gpuc__catalog_plugin(gpuc__catalog *catalog, const char *name,
                                              const gpuc_plugin **plugin)
{
    const gpuc__templates *set = &catalog->set;
    const gpuc__declaration *namer =
        gpuc__plugin_namer(set->templates, name, gpuc__plugin_namer(set->drivers, name, NULL));
    return gpuc__load_plugin(set, name, namer ? namer->folder : NULL, plugin);
}

/* ---- Making a fit ready to open: its plugins, its definitions, and the host that serves them ----
 */

typedef struct gpuc__definitions {
    gpuc_definition *items;
    size_t count, capacity;
} gpuc__definitions;

/* Where `id` is in a sorted list, or belongs. */
static size_t gpuc__definition_place(const gpuc_definition *items, size_t count, const char *id)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(items[middle].id, id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Lays the declaration's definitions over the list, which stays sorted. */
static gpuc_status gpuc__definitions_set(const gpuc_host *host, gpuc__definitions *list,
                                         const gpuc__declaration *owner)
{
    GPUC__TRY(gpuc__grow(host, &list->items, &list->capacity,
                         list->count + owner->definition_count + 1, sizeof *list->items));
    for (size_t i = 0; i < owner->definition_count; i++) {
        const gpuc_definition *definition = &owner->definitions[i];
        const size_t at = gpuc__definition_place(list->items, list->count, definition->id);
        if (at == list->count || strcmp(list->items[at].id, definition->id) != 0)
            memmove(&list->items[at + 1], &list->items[at],
                    (list->count++ - at) * sizeof *definition);
        list->items[at] = *definition;
    }
    return GPUC_OK;
}

static gpuc_status gpuc__definitions_gather(gpuc__catalog *catalog, gpuc__fit *fit,
                                            gpuc__definitions *list)
{
    const gpuc_host *host = &catalog->host->table;
    for (size_t level = fit->owner->chain_length; level--;)
        GPUC__TRY(gpuc__definitions_set(host, list, fit->owner->chain[level]));
    for (const gpuc__declaration *owner = catalog->set.overrides; owner; owner = owner->next) {
        bool fits = false;
        if (gpuc__concerns(owner, fit->device))
            GPUC__TRY(gpuc__match(owner, &fit->device->answerer, &fits, NULL));
        if (fits)
            GPUC__TRY(gpuc__definitions_set(host, list, owner));
    }
    gpuc_definition *kept = GPUC__ARENA_NEW(&catalog->set.arena, gpuc_definition, list->count);
    if (!kept)
        return GPUC_ERROR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        kept[i] = list->items[i];
    fit->choice.definitions = kept;
    fit->choice.definition_count = list->count;
    return GPUC_OK;
}

static gpuc_status gpuc__host_definition(const gpuc_host *host, const char *id,
                                         gpuc_definition *definition)
{
    const gpuc__choice *choice = (const gpuc__choice *)host;
    const size_t at = gpuc__definition_place(choice->definitions, choice->definition_count, id);
    if (at < choice->definition_count && !strcmp(choice->definitions[at].id, id)) {
        *definition = choice->definitions[at];
        return GPUC_OK;
    }
    return gpuc__fail(GPUC_ERROR_NOT_FOUND, "the template %s has no definition \"%s\" for %s",
                      choice->info.template_name, id, choice->info.id);
}

static gpuc_status gpuc__host_attribute(const gpuc_host *host, const char *name,
                                        gpuc_attribute *value)
{
    return gpuc__attribute_get(&((const gpuc__fit *)host)->device->answerer, name, value);
}

GPUC__SHARED gpuc_status gpuc__choice_attribute(const gpuc__choice *choice, void *device,
                                                const char *name, gpuc_attribute *value)
{
    gpuc__answerer answerer = ((const gpuc__fit *)choice)->device->answerer;
    answerer.device_table = choice->plugins[choice->plugin_count - 1]->device;
    answerer.device = device;
    return gpuc__attribute_get(&answerer, name, value);
}

GPUC__SHARED gpuc_status gpuc__fit_complete(gpuc__catalog *catalog, gpuc__fit *fit)
{
    gpuc__choice *choice = &fit->choice;
    if (choice->plugin_count)
        return GPUC_OK;
    if (!choice->definitions) {
        gpuc__definitions list = {NULL, 0, 0};
        const gpuc_status status = gpuc__definitions_gather(catalog, fit, &list);
        gpuc__free(&catalog->host->table, list.items);
        GPUC__TRY(status);
    }
    choice->host = *catalog->host;
    choice->host.table.attribute = gpuc__host_attribute;
    choice->host.table.definition = gpuc__host_definition;
    choice->info = fit->device->info;
    choice->info.template_name = fit->owner->name;
    choice->info.priority = fit->owner->priority;
    choice->ordinal = fit->device->answerer.ordinal;
    return gpuc__load_chain(&catalog->set, fit->owner, choice);
}

/* ---- The `cuda` driver: lists cards through libcuda.so.1, with no plugin and no context ---- */

GPUC__SHARED const gpuc_driver_table *gpuc__cuda_driver(void);

/* The values of CUresult that mean more than failure. */
enum {
    GPUC__CUDA_INVALID_VALUE = 1,
    GPUC__CUDA_STUB_LIBRARY = 34,
    GPUC__CUDA_NO_DEVICE = 100,
    GPUC__CUDA_NOT_SUPPORTED = 801
};

/* None of these has changed its signature under this name, so dlsym is enough. */
typedef struct gpuc__cuda {
    const gpuc_host *host;
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuGetErrorName)(int result, const char **name);
} gpuc__cuda;

static gpuc_status gpuc__cuda_check(const gpuc__cuda *cuda, const char *call, int result)
{
    if (!result)
        return GPUC_OK;
    const char *name = NULL;
    if (cuda->cuGetErrorName(result, &name) || !name)
        name = "an unknown error";
    if (result == GPUC__CUDA_STUB_LIBRARY)
        return gpuc__fail(GPUC_ERROR_NOT_FOUND,
                          "libcuda.so.1 is the toolkit's stub, not a driver: %s returned %d", call,
                          result);
    return gpuc__fail(result == GPUC__CUDA_NO_DEVICE ? GPUC_ERROR_NOT_FOUND : GPUC_ERROR_DEVICE,
                      "%s returned %s (%d)", call, name, result);
}

#define GPUC__CUDA_CALL(cuda, call, ...) gpuc__cuda_check(cuda, #call, (cuda)->call(__VA_ARGS__))

static gpuc_status gpuc__cuda_open(const gpuc_host *host, void **driver, uint32_t *device_count)
{
    static const gpuc__symbol symbols[] = {GPUC__SYMBOL(gpuc__cuda, cuInit),
                                           GPUC__SYMBOL(gpuc__cuda, cuDriverGetVersion),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetCount),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGet),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetName),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceTotalMem_v2),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetAttribute),
                                           GPUC__SYMBOL(gpuc__cuda, cuGetErrorName)};
    static const char soname[] = "libcuda.so.1";
    void *library = gpuc__library_open(soname);
    if (!library)
        return GPUC_ERROR_NOT_FOUND;
    gpuc__cuda cuda;
    int count;
    cuda.host = host;
    GPUC__TRY(gpuc__library_bind(library, soname, symbols, GPUC__LENGTH(symbols), &cuda));
    GPUC__TRY(GPUC__CUDA_CALL(&cuda, cuInit, 0));
    GPUC__TRY(GPUC__CUDA_CALL(&cuda, cuDeviceGetCount, &count));
    *driver = gpuc__allocate(host, sizeof cuda);
    if (!*driver)
        return GPUC_ERROR_MEMORY;
    memcpy(*driver, &cuda, sizeof cuda);
    *device_count = (uint32_t)count;
    return GPUC_OK;
}

static void gpuc__cuda_close(void *driver)
{
    gpuc__free(((gpuc__cuda *)driver)->host, driver);
}

static gpuc_status gpuc__cuda_numbered(const gpuc__cuda *cuda, int device, int attribute,
                                       int *value)
{
    if (!attribute)
        return GPUC_ERROR_NOT_FOUND;
    const int result = cuda->cuDeviceGetAttribute(value, attribute, device);
    /* That is how a driver answers for an attribute that is newer than it. */
    if (result == GPUC__CUDA_INVALID_VALUE || result == GPUC__CUDA_NOT_SUPPORTED)
        return GPUC_ERROR_NOT_FOUND;
    return gpuc__cuda_check(cuda, "cuDeviceGetAttribute", result);
}

static gpuc_status gpuc__cuda_attribute(void *driver, uint32_t ordinal, const char *name,
                                        gpuc_attribute *value)
{
    const gpuc__cuda *cuda = (const gpuc__cuda *)driver;
    int device, number = 0;
    size_t bytes = 0;
    GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDeviceGet, &device, (int)ordinal));
    if (!strcmp(name, "NAME"))
        return GPUC__CUDA_CALL(cuda, cuDeviceGetName, value->text, sizeof value->text, device);
    if (!strcmp(name, "TOTAL_MEMORY"))
        GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDeviceTotalMem_v2, &bytes, device));
    else if (!strcmp(name, "DRIVER_VERSION"))
        GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDriverGetVersion, &number));
    else
        GPUC__TRY(gpuc__cuda_numbered(cuda, device, gpuc__attribute_number(name), &number));
    value->number = bytes ? (int64_t)bytes : number;
    value->is_number = 1;
    return GPUC_OK;
}

GPUC__SHARED const gpuc_driver_table *gpuc__cuda_driver(void)
{
    static const gpuc_driver_table table = {sizeof table,     GPUC_ABI_VERSION,     gpuc__cuda_open,
                                            gpuc__cuda_close, gpuc__cuda_attribute, NULL};
    return &table;
}

/* ---- The reason for every choice and rejection, in words ---- */

GPUC__SHARED gpuc_status gpuc__explain_unfit(const gpuc__catalog *catalog,
                                             const gpuc__listed *device, gpuc__text *text)
{
    if (device->failure) {
        gpuc__text_add(text, "its driver failed: %s", device->failure);
        return GPUC_OK;
    }
    gpuc__text_add(text, "no template fits it");
    /* What shuts out a root shuts out all that extend it. */
    for (const gpuc__declaration *owner = catalog->set.templates; owner; owner = owner->next) {
        bool fits;
        if (owner->extends || !gpuc__concerns(owner, device))
            continue;
        gpuc__text_add(text, "; for %s, ", owner->name);
        GPUC__TRY(gpuc__match(owner, &device->answerer, &fits, text));
    }
    if (catalog->set.lack)
        gpuc__text_add(text, "; %s", catalog->set.lack);
    return GPUC_OK;
}

static gpuc_status gpuc__explain_match(const gpuc__declaration *owner, const gpuc__listed *device,
                                       gpuc__text *text)
{
    bool fits;
    GPUC__TRY(gpuc__match(owner, &device->answerer, &fits, NULL));
    gpuc__text_add(text, "  %s%s (%s", owner->name ? "template " : "override",
                   owner->name ? owner->name : "", owner->origin);
    if (owner->replaced)
        gpuc__text_add(text, ", replacing %s", owner->replaced);
    gpuc__text_add(text, ") %s: ", fits ? "fits" : "does not fit");
    return gpuc__match(owner, &device->answerer, &fits, text);
}

static void gpuc__explain_standing(const gpuc__fit *fit, gpuc__text *text)
{
    const gpuc__fit *winner = fit->device->fits, *heir = winner;
    while (heir < fit && !gpuc__extends(heir->owner, fit->owner))
        heir++;
    if (fit == winner)
        gpuc__text_add(text, "    it wins, with priority %" PRId64 "\n", fit->owner->priority);
    else if (heir < fit)
        gpuc__text_add(text, "    it yields to %s, which extends it\n", heir->owner->name);
    else
        gpuc__text_add(text, "    it yields to %s, which comes later\n", winner->owner->name);
    if (fit->outcome)
        gpuc__text_add(text, "    %s\n", fit->outcome);
}

static gpuc_status gpuc__explain_list(const gpuc__declaration *list, const gpuc__listed *device,
                                      gpuc__text *text)
{
    for (const gpuc__declaration *owner = list; owner; owner = owner->next) {
        if (!gpuc__concerns(owner, device))
            continue;
        GPUC__TRY(gpuc__explain_match(owner, device, text));
        gpuc__text_add(text, "\n");
        for (size_t i = 0; i < device->fit_count; i++)
            if (device->fits[i].owner == owner)
                gpuc__explain_standing(&device->fits[i], text);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__explain_device(const gpuc__catalog *catalog, const gpuc__listed *device,
                                        gpuc__text *text)
{
    gpuc__text_add(text, "device %s: %s\n", device->info.id, device->info.name);
    if (!device->failure) {
        GPUC__TRY(gpuc__explain_list(catalog->set.templates, device, text));
        GPUC__TRY(gpuc__explain_list(catalog->set.overrides, device, text));
    }
    if (!device->fit_count) {
        gpuc__text_add(text, "  left unused: ");
        GPUC__TRY(gpuc__explain_unfit(catalog, device, text));
        gpuc__text_add(text, "\n");
    }
    return GPUC_OK;
}

static gpuc_status gpuc__explain_all(gpuc__catalog *catalog, gpuc__text *text)
{
    GPUC__TRY(gpuc__probe_all(catalog));
    gpuc__text_add(text, "files:\n%s", catalog->set.sources);
    for (size_t i = 0; i < catalog->driver_count; i++) {
        const gpuc__driver *driver = &catalog->drivers[i];
        gpuc__text_add(text, "driver %s (%s): ", driver->declaration->name,
                       driver->declaration->origin);
        if (driver->status)
            gpuc__text_add(text, "no devices: %s\n", driver->failure);
        else
            gpuc__text_add(text, "%" PRIu32 " device%s\n", driver->device_count,
                           driver->device_count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < catalog->driver_count; i++)
        for (uint32_t ordinal = 0; ordinal < catalog->drivers[i].device_count; ordinal++)
            GPUC__TRY(gpuc__explain_device(catalog, &catalog->drivers[i].devices[ordinal], text));
    return text->status ? text->status
                        : gpuc__keep_text(catalog, &catalog->explanation, gpuc__text_get(text));
}

GPUC__SHARED gpuc_status gpuc__catalog_explain(gpuc__catalog *catalog, const char **text)
{
    gpuc__text draft = gpuc__text_begin(&catalog->host->table);
    pthread_mutex_lock(&catalog->lock);
    const gpuc_status status = gpuc__explain_all(catalog, &draft);
    if (!status)
        *text = catalog->explanation;
    pthread_mutex_unlock(&catalog->lock);
    GPUC__TRY(gpuc__text_end(&draft));
    return status;
}

/* ---- Finding the files of templates, and laying them over one another ---- */

/* ---- XML, parsed by a libxml2 that is opened on first use ---- */

/* An element, an attribute, or a run of text. Comments are left out. */
typedef struct gpuc__xml_node gpuc__xml_node;
struct gpuc__xml_node {
    const char *name;  /* NULL for text */
    const char *value; /* an attribute's, trimmed; or the text as it stands */
    long line;
    gpuc__xml_node *attributes, *children, *parent, *next;
};

/* GPUC_ERROR_NOT_FOUND: there is no libxml2, and the message says where it was sought. */
GPUC__SHARED gpuc_status gpuc__xml_load(void);

/* Needs libxml2 loaded. `file` is for messages. The nodes are in the arena. */
GPUC__SHARED gpuc_status gpuc__xml_parse(gpuc__arena *arena, const char *file, const char *bytes,
                                         size_t size, const gpuc__xml_node **root);

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

char *gpuc__realpath(const char *path, char *resolved) GPUC__LIBC(realpath);

typedef struct gpuc__search {
    gpuc__templates *set;
    gpuc__text sources;
    gpuc__text sought; /* the folders that have no base file */
} gpuc__search;

static gpuc_status gpuc__unreadable(const char *path)
{
    return gpuc__fail(GPUC_ERROR_FILE, "%s: cannot be read: %s", path, strerror(errno));
}

/* Made absolute, so that plugins are still found beside the file after a chdir. */
static gpuc_status gpuc__folder_of(gpuc__arena *arena, const char *path, const char **folder)
{
    char given[GPUC__PATH_SIZE], absolute[GPUC__PATH_SIZE];
    const char *slash = strrchr(path, '/');
    snprintf(given, sizeof given, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    if (!gpuc__realpath(given, absolute))
        return gpuc__unreadable(path);
    *folder = gpuc__arena_print(arena, "%s", absolute);
    return *folder ? GPUC_OK : GPUC_ERROR_MEMORY;
}

static gpuc_status gpuc__layer_bytes(gpuc__search *search, const char *file, const char *folder,
                                     const char *bytes, size_t size)
{
    if (gpuc__xml_load())
        return gpuc__fail(GPUC_ERROR_NOT_FOUND, "%s was not read: %s", file, gpuc_last_error());
    GPUC__TRY(gpuc__templates_read(search->set, file, folder, bytes, size));
    gpuc__text_add(&search->sources, "  read %s\n", file);
    gpuc__log(search->set->arena.host, GPUC_LOG_INFO, "read device templates from %s", file);
    return GPUC_OK;
}

/* Reads no more than one byte past the limit, whatever kind of file it is. */
static gpuc_status gpuc__layer_file(gpuc__search *search, const char *path)
{
    gpuc__arena *arena = &search->set->arena;
    const char *folder;
    GPUC__TRY(gpuc__folder_of(arena, path, &folder));
    FILE *file = fopen(path, "re");
    if (!file)
        return gpuc__unreadable(path);
    gpuc_status status = GPUC_ERROR_MEMORY;
    char *bytes = (char *)gpuc__allocate_dirty(arena->host, GPUC__MAX_FILE_BYTES + 1);
    if (bytes) {
        const size_t size = fread(bytes, 1, GPUC__MAX_FILE_BYTES + 1, file);
        status = ferror(file) ? gpuc__unreadable(path)
                              : gpuc__layer_bytes(search, path, folder, bytes, size);
    }
    gpuc__free(arena->host, bytes);
    fclose(file);
    return status;
}

static int gpuc__compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Hidden files are left out, as by the shell's *.xml: editors keep their locks in them. */
static gpuc_status gpuc__list_drop_ins(gpuc__arena *arena, const char *folder, const char ***paths,
                                       size_t *count)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? GPUC_OK : gpuc__unreadable(folder);
    gpuc_status status = GPUC_OK;
    size_t capacity = 0;
    for (const struct dirent *entry; !status && (entry = readdir(listing));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (entry->d_name[0] == '.' || !ending || !gpuc__same_word(ending, ".xml"))
            continue;
        const char *path = gpuc__arena_print(arena, "%s/%s", folder, entry->d_name);
        status = path ? gpuc__grow(arena->host, paths, &capacity, *count + 1, sizeof path)
                      : GPUC_ERROR_MEMORY;
        if (!status)
            (*paths)[(*count)++] = path;
    }
    closedir(listing);
    return status;
}

static gpuc_status gpuc__layer_drop_ins(gpuc__search *search)
{
    gpuc__arena *arena = &search->set->arena;
    const char *folder = gpuc__arena_print(arena, "%s/devices.d", search->set->data_folder);
    const char **paths = NULL;
    size_t count = 0;
    gpuc_status status =
        folder ? gpuc__list_drop_ins(arena, folder, &paths, &count) : GPUC_ERROR_MEMORY;
    if (count)
        qsort((void *)paths, count, sizeof *paths, gpuc__compare_paths);
    for (size_t i = 0; !status && i < count; i++)
        status = gpuc__layer_file(search, paths[i]);
    gpuc__free(arena->host, (void *)paths);
    return status;
}

/* Makes `folder` the data folder, if there is none yet and it has a devices.xml. */
static gpuc_status gpuc__try_folder(gpuc__search *search, const char *folder)
{
    gpuc__templates *set = search->set;
    if (set->data_folder || !folder)
        return GPUC_OK;
    const char *path = gpuc__arena_print(&set->arena, "%s/devices.xml", folder);
    if (!path)
        return GPUC_ERROR_MEMORY;
    struct stat facts;
    if (!stat(path, &facts))
        return gpuc__folder_of(&set->arena, path, &set->data_folder);
    gpuc__text_add(&search->sources, "  passed over %s: %s\n", path, strerror(errno));
    gpuc__text_add(&search->sought, "%s%s", search->sought.length ? ", " : "", folder);
    return GPUC_OK;
}

/* Turns PREFIX/bin/program into PREFIX/share/gpucore. */
static const char *gpuc__share_beside(char path[GPUC__PATH_SIZE])
{
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = 0;
    }
    const size_t length = strlen(path);
    snprintf(path + length, GPUC__PATH_SIZE - length, "/share/gpucore");
    return path;
}

static gpuc_status gpuc__find_data_folder(gpuc__search *search)
{
    const char *named = gpuc__environment("GPUCORE_DATA_DIR");
    GPUC__TRY(gpuc__try_folder(search, named));
    if (named && !search->set->data_folder)
        gpuc__log(search->set->arena.host, GPUC_LOG_WARNING,
                  "GPUCORE_DATA_DIR is %s, which has no devices.xml", named);
#ifdef GPUCORE_DATA_DIR
    if (!named)
        GPUC__TRY(gpuc__try_folder(search, GPUCORE_DATA_DIR));
#endif
    if (search->set->data_folder)
        return GPUC_OK;
    char own[GPUC__PATH_SIZE], program[GPUC__PATH_SIZE];
    const char *by_own = gpuc__own_path(own) ? gpuc__share_beside(own) : NULL;
    const char *by_program = gpuc__program_path(program) ? gpuc__share_beside(program) : NULL;
    GPUC__TRY(gpuc__try_folder(search, by_own));
    if (!by_own || !by_program || strcmp(by_own, by_program) != 0)
        GPUC__TRY(gpuc__try_folder(search, by_program));
    GPUC__TRY(gpuc__try_folder(search, "/usr/local/share/gpucore"));
    return gpuc__try_folder(search, "/usr/share/gpucore");
}

/* The CPU needs neither the base file nor libxml2, so the lack of one is only noted. */
static gpuc_status gpuc__layer_base(gpuc__search *search)
{
    gpuc__templates *set = search->set;
    GPUC__TRY(gpuc__find_data_folder(search));
    if (!set->data_folder) {
        set->lack = gpuc__arena_print(
            &set->arena, "no devices.xml was found in %s; set GPUCORE_DATA_DIR to its folder",
            gpuc__text_get(&search->sought));
        return set->lack ? GPUC_OK : GPUC_ERROR_MEMORY;
    }
    const char *path = gpuc__arena_print(&set->arena, "%s/devices.xml", set->data_folder);
    const gpuc_status status = path ? gpuc__layer_file(search, path) : GPUC_ERROR_MEMORY;
    if (status != GPUC_ERROR_NOT_FOUND)
        return status ? status : gpuc__layer_drop_ins(search);
    set->lack = gpuc__arena_print(&set->arena, "%s", gpuc_last_error());
    if (!set->lack)
        return GPUC_ERROR_MEMORY;
    gpuc__text_add(&search->sources, "  %s\n", set->lack);
    gpuc__log(set->arena.host, GPUC_LOG_WARNING, "%s", set->lack);
    return GPUC_OK;
}

static gpuc_status gpuc__declare_built_in(gpuc__templates *set)
{
    gpuc__declaration *all = GPUC__ARENA_NEW(&set->arena, gpuc__declaration, 3);
    if (!all)
        return GPUC_ERROR_MEMORY;
    gpuc__declaration *cpu_driver = &all[0], *cuda_driver = &all[1], *cpu = &all[2];
    cpu_driver->origin = cuda_driver->origin = cpu->origin = "built in";
    cpu_driver->name = cpu->name = cpu->driver = "cpu";
    cpu_driver->next = cuda_driver;
    cuda_driver->name = "cuda";
    cpu->priority = 10;
    set->drivers = cpu_driver;
    set->templates = cpu;
    return GPUC_OK;
}

static gpuc_status gpuc__layer_all(gpuc__search *search, const gpuc_context_options *options)
{
    GPUC__TRY(gpuc__declare_built_in(search->set));
    GPUC__TRY(gpuc__layer_base(search));
    const char *named = gpuc__environment("GPUCORE_DEVICES");
    const gpuc_status status = named ? gpuc__layer_file(search, named) : GPUC_OK;
    if (status)
        return gpuc__fail(status, "%s (GPUCORE_DEVICES names this file)", gpuc_last_error());
    if (options->devices_path)
        GPUC__TRY(gpuc__layer_file(search, options->devices_path));
    if (options->devices_text)
        GPUC__TRY(gpuc__layer_bytes(search, "devices_text", NULL, options->devices_text,
                                    strlen(options->devices_text)));
    search->set->sources =
        gpuc__arena_print(&search->set->arena, "%s", gpuc__text_get(&search->sources));
    return search->set->sources ? GPUC_OK : GPUC_ERROR_MEMORY;
}

GPUC__SHARED gpuc_status gpuc__templates_load(gpuc__templates *set,
                                              const gpuc_context_options *options)
{
    gpuc__search search = {set, gpuc__text_begin(set->arena.host),
                           gpuc__text_begin(set->arena.host)};
    const gpuc_status status = gpuc__layer_all(&search, options);
    const gpuc_status sources = gpuc__text_end(&search.sources),
                      sought = gpuc__text_end(&search.sought);
    if (sources || sought)
        return GPUC_ERROR_MEMORY;
    return status ? status : gpuc__templates_resolve(set);
}

#include <sys/stat.h>

/* What version 1 of the ABI asks of a table. A later plugin's may be longer. */
typedef struct gpuc__table_rules {
    const char *name;
    size_t size;
    const gpuc__symbol *slots; /* those that may not be NULL */
    size_t slot_count;
} gpuc__table_rules;

/* Not sizeof, which would shut out older plugins on the day that a slot is appended. */
#define GPUC__UP_TO(type, slot) (offsetof(type, slot) + sizeof(void *))

static gpuc_status gpuc__check_table(const void *table, gpuc__table_rules rules)
{
    if (!table)
        return GPUC_OK;
    const uint32_t size = ((const uint32_t *)table)[0], version = ((const uint32_t *)table)[1];
    if (version != GPUC_ABI_VERSION)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table is of ABI version %" PRIu32 ", and this program's is %d",
                          rules.name, version, GPUC_ABI_VERSION);
    if (size < rules.size)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table has a size of %" PRIu32 " bytes, and needs at least %zu",
                          rules.name, size, rules.size);
    for (size_t i = 0; i < rules.slot_count; i++)
        if (gpuc__is_zero((const char *)table + rules.slots[i].offset, sizeof(void *)))
            return gpuc__fail(GPUC_ERROR_PLUGIN, "the slot %s of its %s table is NULL",
                              rules.slots[i].name, rules.name);
    return GPUC_OK;
}

static gpuc_status gpuc__check_plugin(const gpuc_plugin *plugin)
{
    static const gpuc__symbol driver_slots[] = {GPUC__SYMBOL(gpuc_driver_table, open),
                                                GPUC__SYMBOL(gpuc_driver_table, close),
                                                GPUC__SYMBOL(gpuc_driver_table, attribute)};
    static const gpuc__symbol device_slots[] = {GPUC__SYMBOL(gpuc_device_table, open),
                                                GPUC__SYMBOL(gpuc_device_table, close),
                                                GPUC__SYMBOL(gpuc_device_table, memory),
                                                GPUC__SYMBOL(gpuc_device_table, allocate),
                                                GPUC__SYMBOL(gpuc_device_table, free),
                                                GPUC__SYMBOL(gpuc_device_table, stream_create),
                                                GPUC__SYMBOL(gpuc_device_table, stream_destroy),
                                                GPUC__SYMBOL(gpuc_device_table, stream_wait),
                                                GPUC__SYMBOL(gpuc_device_table, read),
                                                GPUC__SYMBOL(gpuc_device_table, write),
                                                GPUC__SYMBOL(gpuc_device_table, event_create),
                                                GPUC__SYMBOL(gpuc_device_table, event_destroy),
                                                GPUC__SYMBOL(gpuc_device_table, event_wait),
                                                GPUC__SYMBOL(gpuc_device_table, event_record),
                                                GPUC__SYMBOL(gpuc_device_table, stream_wait_event)};
    /* A plugin with a device table needs only the first two. */
    static const gpuc__symbol command_slots[] = {
        GPUC__SYMBOL(gpuc_command_table, plan), GPUC__SYMBOL(gpuc_command_table, run),
        GPUC__SYMBOL(gpuc_command_table, open), GPUC__SYMBOL(gpuc_command_table, close)};

    const gpuc__table_rules whole = {"plugin", GPUC__UP_TO(gpuc_plugin, extension), NULL, 0};
    GPUC__TRY(gpuc__check_table(plugin, whole));
    const gpuc__table_rules driver = {"driver", GPUC__UP_TO(gpuc_driver_table, attribute_names),
                                      driver_slots, GPUC__LENGTH(driver_slots)};
    const gpuc__table_rules device = {"device", GPUC__UP_TO(gpuc_device_table, end_run),
                                      device_slots, GPUC__LENGTH(device_slots)};
    const gpuc__table_rules commands = {"command", GPUC__UP_TO(gpuc_command_table, run),
                                        command_slots,
                                        plugin->device ? 2 : GPUC__LENGTH(command_slots)};
    GPUC__TRY(gpuc__check_table(plugin->driver, driver));
    GPUC__TRY(gpuc__check_table(plugin->device, device));
    if (plugin->device && !plugin->device->begin_run != !plugin->device->end_run)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its device table has only one of begin_run and end_run");
    return gpuc__check_table(plugin->commands, commands);
}

static gpuc_status gpuc__enter_plugin(const gpuc_host *host, const char *path,
                                      const gpuc_plugin **plugin)
{
    static const gpuc__symbol symbol = {"gpuc_plugin_entry", 0};
    const gpuc_plugin *(*entry)(const gpuc_host *);
    void *library = gpuc__library_open(path);
    if (!library || gpuc__library_bind(library, path, &symbol, 1, (void *)&entry))
        return gpuc__fail(GPUC_ERROR_PLUGIN, "a plugin cannot be loaded: %s", gpuc_last_error());
    gpuc__set_error(GPUC_ERROR_PLUGIN, "gpuc_plugin_entry returned NULL");
    const gpuc_plugin *tables = entry(host);
    if (!tables || gpuc__check_plugin(tables))
        return gpuc__fail(GPUC_ERROR_PLUGIN, "the plugin %s does not fit: %s", path,
                          gpuc_last_error());
    *plugin = tables;
    return GPUC_OK;
}

typedef struct gpuc__plugin_search {
    const char *name;
    char path[GPUC__PATH_SIZE];
    gpuc__text failure;
} gpuc__plugin_search;

/* A relative folder would depend on the working directory, from which no code is ever loaded. */
static bool gpuc__plugin_is_in(gpuc__plugin_search *search, const char *folder, size_t length)
{
    if (!length)
        return false;
    struct stat facts;
    const bool absolute = *folder == '/';
    const int size = snprintf(search->path, sizeof search->path, "%.*s/gpucore-%s.so", (int)length,
                              folder, search->name);
    if (absolute && size < GPUC__PATH_SIZE && !stat(search->path, &facts))
        return true;
    gpuc__text_add(&search->failure, "%s%.*s%s", search->failure.length ? ", " : "", (int)length,
                   folder, absolute ? "" : " (ignored, as it is not absolute)");
    return false;
}

static bool gpuc__find_plugin(gpuc__plugin_search *search, const char *folder,
                              const char *data_folder)
{
    if (folder && gpuc__plugin_is_in(search, folder, strlen(folder)))
        return true;
    for (const char *list = gpuc__environment("GPUCORE_PLUGIN_PATH"); list && *list;) {
        const size_t length = strcspn(list, ":");
        if (gpuc__plugin_is_in(search, list, length))
            return true;
        list += length + (list[length] == ':');
    }
    return data_folder && (!folder || strcmp(folder, data_folder) != 0) &&
           gpuc__plugin_is_in(search, data_folder, strlen(data_folder));
}

GPUC__SHARED gpuc_status gpuc__load_plugin(const gpuc__templates *set, const char *name,
                                           const char *folder, const gpuc_plugin **plugin)
{
    if (!strcmp(name, "cpu")) {
        *plugin = gpuc__cpu_plugin();
        return GPUC_OK;
    }
    if (strchr(name, '/'))
        return gpuc__refuse("\"%s\" is a path; a plugin is named as x is for gpucore-x.so", name);
    gpuc__plugin_search search = {name, "", gpuc__text_begin(set->arena.host)};
    const bool found = gpuc__find_plugin(&search, folder, set->data_folder);
    if (!found)
        gpuc__set_error(
            GPUC_ERROR_PLUGIN,
            "the plugin gpucore-%s.so was not found%s%s; GPUCORE_PLUGIN_PATH can name its folder",
            name, search.failure.length ? " in " : "", gpuc__text_get(&search.failure));
    GPUC__TRY(gpuc__text_end(&search.failure));
    return found ? gpuc__enter_plugin(set->arena.host, search.path, plugin) : GPUC_ERROR_PLUGIN;
}

static gpuc_status gpuc__plugin_lacks(const char *name, const char *table)
{
    return gpuc__fail(GPUC_ERROR_PLUGIN, "the plugin %s has no %s table", name, table);
}

GPUC__SHARED gpuc_status gpuc__load_driver(const gpuc__templates *set,
                                           const gpuc__declaration *driver,
                                           const gpuc_driver_table **table)
{
    if (!driver->plugin) {
        *table = !strcmp(driver->name, "cpu") ? gpuc__cpu_plugin()->driver : gpuc__cuda_driver();
        return GPUC_OK;
    }
    const gpuc_plugin *plugin;
    GPUC__TRY(gpuc__load_plugin(set, driver->plugin, driver->folder, &plugin));
    *table = plugin->driver;
    return *table ? GPUC_OK : gpuc__plugin_lacks(driver->plugin, "driver");
}

GPUC__SHARED gpuc_status gpuc__load_chain(const gpuc__templates *set,
                                          const gpuc__declaration *owner, gpuc__choice *choice)
{
    const gpuc_plugin *root_first[GPUC__MAX_PLUGINS];
    uint32_t count = 0;
    for (size_t level = owner->chain_length; level--;) {
        const gpuc__declaration *link = owner->chain[level];
        if (!link->plugin)
            continue;
        const gpuc_plugin *plugin;
        GPUC__TRY(gpuc__load_plugin(set, link->plugin, link->folder, &plugin));
        if (count && plugin == root_first[count - 1])
            continue;
        if (!count && !plugin->device)
            return gpuc__plugin_lacks(link->plugin, "device");
        if (!plugin->commands)
            return gpuc__plugin_lacks(link->plugin, "command");
        if (count && plugin->device)
            return gpuc__fail(
                GPUC_ERROR_PLUGIN,
                "the plugin %s has a device table, so its template %s cannot extend another",
                link->plugin, link->name);
        root_first[count++] = plugin;
    }
    for (choice->plugin_count = 0; count;)
        choice->plugins[choice->plugin_count++] = root_first[--count];
    return GPUC_OK;
}

#include <fnmatch.h>

static bool gpuc__is_capability(const gpuc__condition *condition)
{
    return !strcmp(condition->attribute, "COMPUTE_CAPABILITY");
}

/* "8.6" becomes 8006, and "9" 9000, so that they compare as major, then minor. */
static bool gpuc__parse_capability(const char *text, int64_t *number)
{
    static const char digits[] = "0123456789";
    const size_t major = strspn(text, digits);
    const char *rest = text + major + (text[major] == '.');
    const size_t minor = strspn(rest, digits);
    if (major < 1 || major > 3 || minor > 3 || rest[minor] || (!minor && text[major]))
        return false;
    *number = strtoll(text, NULL, 10) * 1000 + strtoll(rest, NULL, 10);
    /* A bare "75" is sm_75's number. Read as 75.0, it would shut out every card in silence. */
    return minor || *number < 30000;
}

static bool gpuc__parse_bound(const gpuc__condition *condition, const char *text, int64_t *number)
{
    return gpuc__is_capability(condition) ? gpuc__parse_capability(text, number)
                                          : gpuc__parse_integer(text, number);
}

static gpuc_status gpuc__condition_bound(const gpuc__condition *condition, const char *key,
                                         const char *text, int64_t *number)
{
    if (!text || gpuc__parse_bound(condition, text, number))
        return GPUC_OK;
    return gpuc__fail(GPUC_ERROR_FILE, "%s: %s=\"%s\" must be %s for %s", condition->origin, key,
                      text,
                      gpuc__is_capability(condition) ? "a major and a minor version, such as 7.5,"
                                                     : "a whole decimal number",
                      condition->attribute);
}

GPUC__SHARED gpuc_status gpuc__condition_prepare(gpuc__condition *condition)
{
    const char *origin = condition->origin, *attribute = condition->attribute;
    const bool range = condition->min || condition->max;
    if (!!condition->equals + !!condition->glob + range != 1)
        return gpuc__fail(
            GPUC_ERROR_FILE,
            "%s: <match> needs exactly one of equals, glob, or a range of min and max", origin);
    if (range && !strcmp(attribute, "NAME"))
        return gpuc__fail(GPUC_ERROR_FILE,
                          "%s: NAME is text, so it takes equals or glob, not min or max", origin);
    condition->least = INT64_MIN;
    condition->most = INT64_MAX;
    GPUC__TRY(gpuc__condition_bound(condition, "min", condition->min, &condition->least));
    GPUC__TRY(gpuc__condition_bound(condition, "max", condition->max, &condition->most));
    if (condition->least > condition->most)
        return gpuc__fail(GPUC_ERROR_FILE,
                          "%s: min=\"%s\" is above max=\"%s\", so nothing can match", origin,
                          condition->min, condition->max);
    int64_t unused;
    if (gpuc__attribute_number(attribute) || gpuc__is_capability(condition) ||
        !strcmp(attribute, "TOTAL_MEMORY"))
        return gpuc__condition_bound(condition, "equals", condition->equals, &unused);
    return GPUC_OK;
}

static bool gpuc__condition_holds(const gpuc__condition *condition, const gpuc_attribute *value)
{
    if (condition->glob) {
        char pattern[GPUC__MAX_VALUE + 1], text[sizeof value->text];
        gpuc__capitals(pattern, sizeof pattern, condition->glob);
        gpuc__capitals(text, sizeof text, value->text);
        return !fnmatch(pattern, text, 0);
    }
    int64_t number = value->number, wanted;
    const bool is_number = gpuc__is_capability(condition)
                               ? gpuc__parse_capability(value->text, &number)
                               : value->is_number != 0;
    if (!condition->equals)
        return is_number && condition->least <= number && number <= condition->most;
    if (is_number && gpuc__parse_bound(condition, condition->equals, &wanted))
        return number == wanted;
    return gpuc__same_word(condition->equals, value->text);
}

static void gpuc__condition_describe(const gpuc__condition *condition, const gpuc_attribute *value,
                                     bool holds, gpuc__text *why)
{
    const char *quote = value->is_number || gpuc__is_capability(condition) ? "" : "\"";
    gpuc__text_add(why, "%s is %s%s%s", condition->attribute, quote, value->text, quote);
    const char *link = holds ? ", which is" : ", not";
    if (condition->glob)
        gpuc__text_add(why, "%s like \"%s\"", link, condition->glob);
    else if (condition->min && condition->max)
        gpuc__text_add(why, "%s from %s to %s", link, condition->min, condition->max);
    else if (condition->min)
        gpuc__text_add(why, "%s at least %s", link, condition->min);
    else if (condition->max)
        gpuc__text_add(why, "%s at most %s", link, condition->max);
    else if (!holds)
        gpuc__text_add(why, ", not %s%s%s", quote, condition->equals, quote);
}

/* Gives the first condition that fails, root first, or NULL. An attribute that the device cannot
 * give fails its condition, and leaves the status in `asked`. */
static const gpuc__condition *gpuc__first_failure(const gpuc__declaration *declaration,
                                                  const gpuc__answerer *device,
                                                  gpuc_attribute *value, gpuc_status *asked)
{
    for (size_t level = declaration->chain_length; level--;) {
        const gpuc__declaration *link = declaration->chain[level];
        for (size_t i = 0; i < link->condition_count; i++) {
            *asked = gpuc__attribute_ask(device, link->conditions[i].attribute, value);
            if (*asked || !gpuc__condition_holds(&link->conditions[i], value))
                return &link->conditions[i];
        }
    }
    return NULL;
}

GPUC__SHARED gpuc_status gpuc__match(const gpuc__declaration *declaration,
                                     const gpuc__answerer *device, bool *fits, gpuc__text *why)
{
    gpuc_attribute value;
    gpuc_status asked = GPUC_OK;
    const gpuc__condition *failure = gpuc__first_failure(declaration, device, &value, &asked);
    if (asked && asked != GPUC_ERROR_NOT_FOUND)
        return asked;
    *fits = !failure;
    if (failure) {
        if (asked)
            gpuc__text_add(why, "%s", gpuc_last_error());
        else
            gpuc__condition_describe(failure, &value, false, why);
        gpuc__text_add(why, " (%s)", failure->origin);
        return GPUC_OK;
    }
    if (!declaration->condition_count)
        gpuc__text_add(why, "it has no conditions%s", declaration->extends ? " of its own" : "");
    for (size_t i = 0; why && i < declaration->condition_count; i++) {
        GPUC__TRY(gpuc__attribute_ask(device, declaration->conditions[i].attribute, &value));
        gpuc__text_add(why, "%s", i ? "; " : "");
        gpuc__condition_describe(&declaration->conditions[i], &value, true, why);
    }
    return GPUC_OK;
}

/* ---- Trying fits from the best down, probing no more drivers than it takes ---- */

/* One order over all fits: by rank, then by driver, by device, and by the device's own preference.
 */
static bool gpuc__fit_precedes(const gpuc__fit *a, const gpuc__fit *b)
{
    if (a->rank != b->rank)
        return a->rank > b->rank;
    if (a->device->driver_index != b->device->driver_index)
        return a->device->driver_index < b->device->driver_index;
    return a->device != b->device ? a->device < b->device : a < b;
}

static bool gpuc__is_selected(const gpuc__selection *selection, const gpuc__driver *driver,
                              const gpuc__listed *device)
{
    return (!selection->driver || selection->driver == driver) &&
           (!selection->device || selection->device == device);
}

/* The first fit after `last` among the drivers that are probed, or NULL. */
static gpuc__fit *gpuc__next_known_fit(const gpuc__catalog *catalog,
                                       const gpuc__selection *selection, const gpuc__fit *last)
{
    gpuc__fit *best = NULL;
    for (const gpuc__driver *driver = catalog->drivers;
         driver < catalog->drivers + catalog->driver_count; driver++) {
        for (uint32_t ordinal = 0; ordinal < driver->device_count; ordinal++) {
            const gpuc__listed *device = &driver->devices[ordinal];
            for (size_t i = 0;
                 i < device->fit_count && gpuc__is_selected(selection, driver, device); i++) {
                gpuc__fit *fit = &device->fits[i];
                if ((!last || gpuc__fit_precedes(last, fit)) &&
                    (!best || gpuc__fit_precedes(fit, best)))
                    best = fit;
            }
        }
    }
    return best;
}

/* The most promising driver that is not probed and might have a better fit than `best`, or NULL. */
static gpuc__driver *gpuc__next_rival(const gpuc__catalog *catalog, const gpuc__fit *best)
{
    gpuc__driver *rival = NULL;
    for (size_t i = 0; i < catalog->driver_count; i++) {
        gpuc__driver *driver = &catalog->drivers[i];
        const bool might_win = !best || driver->ceiling > best->rank ||
                               (driver->ceiling == best->rank && i < best->device->driver_index);
        if (!driver->probed && might_win && (!rival || driver->ceiling > rival->ceiling))
            rival = driver;
    }
    return rival;
}

/* Moves `fit` on to the next one, from NULL at first to NULL at the end. */
static gpuc_status gpuc__next_fit(gpuc__catalog *catalog, const gpuc__selection *selection,
                                  gpuc__fit **fit)
{
    for (;;) {
        gpuc__fit *best = gpuc__next_known_fit(catalog, selection, *fit);
        gpuc__driver *rival = selection->driver ? NULL : gpuc__next_rival(catalog, best);
        if (!rival) {
            *fit = best;
            return GPUC_OK;
        }
        GPUC__TRY(gpuc__probe(catalog, rival));
    }
}

typedef struct gpuc__opening {
    gpuc__catalog *catalog;
    gpuc__selection selection;
    gpuc_status (*attempt)(void *, const gpuc__choice *);
    void *user;
    gpuc__text failures;
} gpuc__opening;

/* Lets go of the lock while the device opens, which may take seconds, and may open another. */
static gpuc_status gpuc__try_fit(gpuc__opening *opening, gpuc__fit *fit)
{
    gpuc__catalog *catalog = opening->catalog;
    const gpuc_device_info *device = &fit->device->info;
    gpuc_status status = gpuc__fit_complete(catalog, fit);
    if (!status) {
        pthread_mutex_unlock(&catalog->lock);
        status = opening->attempt(opening->user, &fit->choice);
        pthread_mutex_lock(&catalog->lock);
    }
    if (!status) {
        fit->outcome = "it opened";
        gpuc__log(&catalog->host->table, GPUC_LOG_INFO, "opened %s (%s) with the template %s",
                  device->id, device->name, fit->owner->name);
        return GPUC_OK;
    }
    char outcome[GPUC__MESSAGE_SIZE];
    snprintf(outcome, sizeof outcome, "it did not open: %.4000s", gpuc_last_error());
    gpuc__log(&catalog->host->table, GPUC_LOG_WARNING,
              "%s (%s) did not open with the template %s: %s", device->id, device->name,
              fit->owner->name, gpuc_last_error());
    gpuc__text_add(&opening->failures, "%s%s did not open with the template %s: %s",
                   opening->failures.length ? "\n" : "", device->id, fit->owner->name,
                   gpuc_last_error());
    GPUC__TRY(gpuc__keep_text(catalog, &fit->outcome, outcome));
    return status;
}

/* A bad definition or setting is the user's to mend, and another template would hide it. */
static bool gpuc__ends_search(gpuc_status status)
{
    return status == GPUC_ERROR_FILE || status == GPUC_ERROR_ARGUMENT;
}

static gpuc_status gpuc__report_no_fits(gpuc__opening *opening)
{
    const gpuc__catalog *catalog = opening->catalog;
    for (const gpuc__driver *driver = catalog->drivers;
         driver < catalog->drivers + catalog->driver_count; driver++) {
        for (uint32_t ordinal = 0; ordinal < driver->device_count; ordinal++) {
            const gpuc__listed *device = &driver->devices[ordinal];
            if (!gpuc__is_selected(&opening->selection, driver, device))
                continue;
            gpuc__text_add(&opening->failures,
                           "%s%s (%s) cannot be opened: ", opening->failures.length ? "\n" : "",
                           device->info.id, device->info.name);
            GPUC__TRY(gpuc__explain_unfit(catalog, device, &opening->failures));
        }
    }
    return gpuc__fail(GPUC_ERROR_NOT_FOUND, "%s",
                      opening->failures.length ? gpuc__text_get(&opening->failures)
                                               : "there are no devices");
}

/* When all fail, the message has every reason. The status is that of the best fit, unless memory
 * ran out, which tells the caller that another try may work. */
static gpuc_status gpuc__try_fits(gpuc__opening *opening)
{
    gpuc_status reported = GPUC_OK;
    const gpuc__listed *exhausted = NULL; /* another template would find it no more memory */
    for (gpuc__fit *fit = NULL;;) {
        GPUC__TRY(gpuc__next_fit(opening->catalog, &opening->selection, &fit));
        if (!fit)
            break;
        if (fit->device == exhausted)
            continue;
        const gpuc_status status = gpuc__try_fit(opening, fit);
        if (!status || gpuc__ends_search(status))
            return status;
        if (status == GPUC_ERROR_MEMORY)
            exhausted = fit->device;
        if (!reported || status == GPUC_ERROR_MEMORY)
            reported = status;
    }
    if (!reported)
        return gpuc__report_no_fits(opening);
    return gpuc__fail(reported, "%s", gpuc__text_get(&opening->failures));
}

GPUC__SHARED gpuc_status gpuc__catalog_open(gpuc__catalog *catalog, const char *name,
                                            gpuc_status (*attempt)(void *, const gpuc__choice *),
                                            void *user)
{
    const char *variable = name && *name ? NULL : gpuc__environment("GPUCORE_DEVICE");
    if (!name || !*name)
        name = variable;
    gpuc__opening opening = {
        catalog, {NULL, NULL}, attempt, user, gpuc__text_begin(&catalog->host->table)};
    pthread_mutex_lock(&catalog->lock);
    gpuc_status status = name ? gpuc__select_devices(catalog, name, &opening.selection) : GPUC_OK;
    if (!status)
        status = gpuc__try_fits(&opening);
    pthread_mutex_unlock(&catalog->lock);
    /* Once a device is open, the reasons for the others no longer matter. */
    if (gpuc__text_end(&opening.failures) && status)
        return GPUC_ERROR_MEMORY;
    if (status && variable)
        return gpuc__fail(status, "GPUCORE_DEVICE=%s: %s", variable, gpuc_last_error());
    return status;
}

static bool gpuc__is_extended(const gpuc__declaration *owner,
                              const gpuc__declaration *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (gpuc__extends(others[i], owner))
            return true;
    return false;
}

/* Takes the last template that none of the others extends. */
static const gpuc__declaration *gpuc__take_winner(const gpuc__declaration **fitting, size_t count)
{
    size_t at = count - 1;
    while (at && gpuc__is_extended(fitting[at], fitting, count))
        at--;
    const gpuc__declaration *winner = fitting[at];
    memmove((void *)&fitting[at], (void *)&fitting[at + 1], (count - 1 - at) * sizeof *fitting);
    return winner;
}

static gpuc_status gpuc__find_fits(gpuc__catalog *catalog, gpuc__listed *device)
{
    const gpuc__declaration *fitting[GPUC__MAX_DECLARATIONS + 1]; /* and the built-in one */
    size_t count = 0;
    for (const gpuc__declaration *owner = catalog->set.templates; owner; owner = owner->next) {
        bool fits = false;
        if (gpuc__concerns(owner, device))
            GPUC__TRY(gpuc__match(owner, &device->answerer, &fits, NULL));
        if (fits)
            fitting[count++] = owner;
    }
    device->fits = GPUC__ARENA_NEW(&catalog->set.arena, gpuc__fit, count);
    if (!device->fits)
        return GPUC_ERROR_MEMORY;
    for (int64_t rank = INT64_MAX; count; count--) {
        gpuc__fit *fit = &device->fits[device->fit_count++];
        fit->device = device;
        fit->owner = gpuc__take_winner(fitting, count);
        fit->rank = rank = fit->owner->priority < rank ? fit->owner->priority : rank;
    }
    if (device->fit_count) {
        device->info.template_name = device->fits->owner->name;
        device->info.priority = device->fits->owner->priority;
    }
    return GPUC_OK;
}

static gpuc_status gpuc__examine_device(gpuc__catalog *catalog, gpuc__listed *device)
{
    gpuc_attribute name;
    const gpuc_status status = gpuc__attribute_ask(&device->answerer, "NAME", &name);
    if (status && status != GPUC_ERROR_NOT_FOUND)
        return status;
    if (!status)
        GPUC__TRY(gpuc__keep_text(catalog, &device->info.name, name.text));
    return gpuc__find_fits(catalog, device);
}

static gpuc_status gpuc__warn_unfit(const gpuc__catalog *catalog, const gpuc__listed *device)
{
    const gpuc_host *host = &catalog->host->table;
    gpuc__text why = gpuc__text_begin(host);
    const gpuc_status status = gpuc__explain_unfit(catalog, device, &why);
    if (!status && !why.status)
        gpuc__log(host, GPUC_LOG_WARNING, "%s (%s) is left unused: %s", device->info.id,
                  device->info.name, gpuc__text_get(&why));
    GPUC__TRY(gpuc__text_end(&why));
    return status == GPUC_ERROR_MEMORY ? status : GPUC_OK;
}

/* A device that its driver cannot answer for is listed without a template, and spoils no other. */
static gpuc_status gpuc__list_device(gpuc__catalog *catalog, gpuc__driver *driver, uint32_t ordinal)
{
    gpuc__listed *device = &driver->devices[ordinal];
    const char *name = driver->declaration->name;
    const char *id = driver == catalog->drivers
                         ? name
                         : gpuc__arena_print(&catalog->set.arena, "%s:%" PRIu32, name, ordinal);
    if (!id)
        return GPUC_ERROR_MEMORY;
    const gpuc__answerer answerer = {id, driver->table, driver->state, ordinal, NULL, NULL};
    device->answerer = answerer;
    device->driver_index = (size_t)(driver - catalog->drivers);
    device->info.id = device->info.name = id;
    device->info.driver = name;
    const gpuc_status status = gpuc__examine_device(catalog, device);
    if (status == GPUC_ERROR_MEMORY)
        return status;
    if (status)
        GPUC__TRY(gpuc__keep_text(catalog, &device->failure, gpuc_last_error()));
    return device->fit_count || !catalog->host->log ? GPUC_OK : gpuc__warn_unfit(catalog, device);
}

static gpuc_status gpuc__list_devices(gpuc__catalog *catalog, gpuc__driver *driver, uint32_t count)
{
    driver->devices = GPUC__ARENA_NEW(&catalog->set.arena, gpuc__listed, count);
    gpuc_status status = driver->devices ? GPUC_OK : GPUC_ERROR_MEMORY;
    for (uint32_t ordinal = 0; !status && ordinal < count; ordinal++)
        status = gpuc__list_device(catalog, driver, ordinal);
    if (status) {
        driver->table->close(driver->state);
        driver->table = NULL;
        return status;
    }
    driver->device_count = count;
    return GPUC_OK;
}

static gpuc_status gpuc__note_closed(gpuc__catalog *catalog, gpuc__driver *driver, gpuc_status why)
{
    if (why == GPUC_ERROR_MEMORY)
        return why;
    GPUC__TRY(gpuc__keep_text(catalog, &driver->failure, gpuc_last_error()));
    driver->status = why;
    /* A machine without a driver's library is an ordinary one. */
    gpuc__log(&catalog->host->table, why == GPUC_ERROR_NOT_FOUND ? GPUC_LOG_INFO : GPUC_LOG_WARNING,
              "the driver %s has no devices: %s", driver->declaration->name, driver->failure);
    return GPUC_OK;
}

static gpuc_status gpuc__open_driver(gpuc__catalog *catalog, gpuc__driver *driver)
{
    const gpuc_driver_table *table;
    gpuc_status status = gpuc__load_driver(&catalog->set, driver->declaration, &table);
    if (status)
        return gpuc__note_closed(catalog, driver, status);
    GPUC__TRY(gpuc__templates_check(&catalog->set, driver->declaration->name, table));
    uint32_t count = 0;
    status = table->open(&catalog->host->table, &driver->state, &count);
    if (status)
        return gpuc__note_closed(catalog, driver, status);
    driver->table = table;
    return gpuc__list_devices(catalog, driver, count);
}

GPUC__SHARED gpuc_status gpuc__probe(gpuc__catalog *catalog, gpuc__driver *driver)
{
    if (!driver->probed)
        GPUC__TRY(gpuc__open_driver(catalog, driver));
    driver->probed = true;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__probe_all(gpuc__catalog *catalog)
{
    for (size_t i = 0; i < catalog->driver_count; i++)
        GPUC__TRY(gpuc__probe(catalog, &catalog->drivers[i]));
    return GPUC_OK;
}

/* NULL comes with the message set. */
static gpuc__driver *gpuc__select_driver(gpuc__catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->driver_count; i++)
        if (gpuc__same_word(name, catalog->drivers[i].declaration->name))
            return &catalog->drivers[i];
    gpuc__guess guess = gpuc__guess_begin(name);
    gpuc__text text = gpuc__text_begin(&catalog->host->table);
    gpuc__text_add(&text, "there is no driver \"%s\", only", name);
    for (size_t i = 0; i < catalog->driver_count; i++) {
        gpuc__text_add(&text, "%s %s", i ? "," : "", catalog->drivers[i].declaration->name);
        gpuc__guess_offer(&guess, catalog->drivers[i].declaration->name);
    }
    gpuc__text_add(&text, "%s", guess.hint);
    if (catalog->set.lack)
        gpuc__text_add(&text, "\nnote: %s", catalog->set.lack);
    gpuc__text_fail(&text, GPUC_ERROR_NOT_FOUND);
    return NULL;
}

GPUC__SHARED gpuc_status gpuc__select_devices(gpuc__catalog *catalog, const char *name,
                                              gpuc__selection *selection)
{
    char text[2 * GPUC__NAME_SIZE];
    size_t length = strlen(name);
    name = gpuc__trim(name, &length);
    snprintf(text, sizeof text, "%.*s", (int)gpuc__min(length, sizeof text - 1), name);
    char *colon = strchr(text, ':');
    int64_t ordinal = 0;
    if (length >= sizeof text ||
        (colon && (!gpuc__parse_integer(colon + 1, &ordinal) || ordinal < 0)))
        return gpuc__fail(GPUC_ERROR_NOT_FOUND,
                          "\"%s\" is not a device's id, such as cpu or cuda:0, or a driver's name",
                          text);
    if (colon)
        *colon = 0;
    gpuc__driver *driver = gpuc__select_driver(catalog, text);
    if (!driver)
        return GPUC_ERROR_NOT_FOUND;
    GPUC__TRY(gpuc__probe(catalog, driver));
    name = driver->declaration->name;
    if (driver->status)
        return gpuc__fail(driver->status, "the driver %s has no devices: %s", name,
                          driver->failure);
    if (ordinal >= driver->device_count)
        return gpuc__fail(GPUC_ERROR_NOT_FOUND,
                          "there is no %s:%" PRId64 ": the driver has %" PRIu32 " device%s", name,
                          ordinal, driver->device_count, driver->device_count == 1 ? "" : "s");
    selection->driver = driver;
    selection->device = colon ? &driver->devices[ordinal] : NULL;
    return GPUC_OK;
}

/* ---- From a file's XML to declarations. Whatever is not understood is an error ---- */

typedef struct gpuc__reader {
    gpuc__templates *set;
    const char *file, *folder;
} gpuc__reader;

#define GPUC__BAD_NODE(reader, node, format, ...) \
    gpuc__fail(GPUC_ERROR_FILE, "%s:%ld: " format, (reader)->file, (node)->line, __VA_ARGS__)

/* What an element's XML attribute must be, beyond a text that is not empty. */
enum { GPUC__KEY_REQUIRED = 1, GPUC__KEY_IS_NAME = 2 };

typedef struct gpuc__key {
    const char *name;
    const char **value;
    int rules;
} gpuc__key;

static const char *gpuc__origin(const gpuc__reader *reader, const gpuc__xml_node *node)
{
    return gpuc__arena_print(&reader->set->arena, "%s:%ld", reader->file, node->line);
}

/* A name is safe in a file's name, a device's id and a column of output. */
static bool gpuc__is_name(const char *text)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz"
                                       "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.");
    return !text[length] && length < GPUC__NAME_SIZE;
}

static gpuc_status gpuc__read_key(const gpuc__reader *reader, const gpuc__xml_node *attribute,
                                  const gpuc__key *key)
{
    const char *value = attribute->value;
    if (*key->value)
        return GPUC__BAD_NODE(reader, attribute, "%s is given twice", key->name);
    if (!*value)
        return GPUC__BAD_NODE(reader, attribute, "%s is empty", key->name);
    if (strlen(value) > GPUC__MAX_VALUE)
        return GPUC__BAD_NODE(reader, attribute, "%s is longer than the limit of %d bytes",
                              key->name, GPUC__MAX_VALUE);
    if (key->rules & GPUC__KEY_IS_NAME && !gpuc__is_name(value))
        return GPUC__BAD_NODE(
            reader, attribute,
            "%s=\"%s\" must be a name: up to %d letters, digits, and the marks _ - + .", key->name,
            value, GPUC__NAME_SIZE - 1);
    *key->value = value;
    return GPUC_OK;
}

/* `names` are those that would have been right. */
static gpuc_status gpuc__unknown_word(const gpuc__reader *reader, const gpuc__xml_node *node,
                                      const char *kind, const char *parent,
                                      const char *const *names, size_t count)
{
    gpuc__guess guess = gpuc__guess_begin(node->name);
    gpuc__text text = gpuc__text_begin(reader->set->arena.host);
    gpuc__text_add(&text, "%s:%ld: unknown %s \"%.255s\" in <%s>, which takes %s", reader->file,
                   node->line, kind, node->name, parent, count ? "" : "none");
    for (size_t i = 0; i < count; i++) {
        gpuc__text_add(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " and ", names[i]);
        gpuc__guess_offer(&guess, names[i]);
    }
    gpuc__text_add(&text, "%s", guess.hint);
    return gpuc__text_fail(&text, GPUC_ERROR_FILE);
}

static size_t gpuc__find_word(const char *word, const char *const *names, size_t count)
{
    size_t i = 0;
    while (i < count && !gpuc__same_word(word, names[i]))
        i++;
    return i;
}

static gpuc_status gpuc__read_keys(const gpuc__reader *reader, const gpuc__xml_node *element,
                                   const gpuc__key *keys, size_t count)
{
    const char *names[8];
    for (size_t i = 0; i < count; i++)
        names[i] = keys[i].name;
    for (const gpuc__xml_node *attribute = element->attributes; attribute;
         attribute = attribute->next) {
        const size_t i = gpuc__find_word(attribute->name, names, count);
        if (i == count)
            return gpuc__unknown_word(reader, attribute, "attribute", element->name, names, count);
        GPUC__TRY(gpuc__read_key(reader, attribute, &keys[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (keys[i].rules & GPUC__KEY_REQUIRED && !*keys[i].value)
            return GPUC__BAD_NODE(reader, element, "<%s> needs the attribute %s", element->name,
                                  names[i]);
    return GPUC_OK;
}

static gpuc_status gpuc__check_blank(const gpuc__reader *reader, const gpuc__xml_node *node)
{
    size_t length = strlen(node->value);
    const char *text = gpuc__trim(node->value, &length);
    if (!length)
        return GPUC_OK;
    long line = node->line;
    for (const char *at = node->value; at < text; at++)
        line += *at == '\n';
    return gpuc__fail(GPUC_ERROR_FILE, "%s:%ld: stray text \"%.*s\" in <%s>", reader->file, line,
                      (int)gpuc__min(gpuc__min(length, strcspn(text, "\n")), 40), text,
                      node->parent->name);
}

/* Refuses children other than white space and the elements `names`. */
static gpuc_status gpuc__check_children(const gpuc__reader *reader, const gpuc__xml_node *element,
                                        const char *const *names, size_t count)
{
    for (const gpuc__xml_node *child = element->children; child; child = child->next) {
        if (child->name && gpuc__find_word(child->name, names, count) == count)
            return gpuc__unknown_word(reader, child, "element", element->name, names, count);
        GPUC__TRY(gpuc__check_blank(reader, child));
    }
    return GPUC_OK;
}

static bool gpuc__is_element(const gpuc__xml_node *node, const char *name)
{
    return node->name && gpuc__same_word(node->name, name);
}

static gpuc_status gpuc__read_match(const gpuc__reader *reader, const gpuc__xml_node *element,
                                    gpuc__condition *condition)
{
    const char *attribute = NULL;
    const gpuc__key keys[] = {{"attribute", &attribute, GPUC__KEY_REQUIRED},
                              {"equals", &condition->equals, 0},
                              {"min", &condition->min, 0},
                              {"max", &condition->max, 0},
                              {"glob", &condition->glob, 0}};
    GPUC__TRY(gpuc__read_keys(reader, element, keys, GPUC__LENGTH(keys)));
    GPUC__TRY(gpuc__check_children(reader, element, NULL, 0));
    char spelling[GPUC__NAME_SIZE];
    gpuc__attribute_spell(spelling, attribute);
    condition->attribute = gpuc__arena_print(&reader->set->arena, "%s", spelling);
    condition->origin = gpuc__origin(reader, element);
    return condition->attribute && condition->origin ? gpuc__condition_prepare(condition)
                                                     : GPUC_ERROR_MEMORY;
}

static gpuc_status gpuc__split_items(gpuc__arena *arena, const char *list,
                                     gpuc_definition *definition)
{
    size_t length = strlen(list);
    gpuc__trim(list, &length);
    definition->count = length != 0;
    for (const char *at = list; *at; at++)
        definition->count += *at == ',';
    const char **items = GPUC__ARENA_NEW(arena, const char *, definition->count);
    if (!items)
        return GPUC_ERROR_MEMORY;
    definition->items = items;
    for (size_t i = 0; i < definition->count; i++, list += length + 1) {
        length = strcspn(list, ",");
        items[i] = gpuc__arena_trim(arena, list, length);
        if (!items[i])
            return GPUC_ERROR_MEMORY;
        if (!*items[i])
            return gpuc__fail(GPUC_ERROR_FILE,
                              "%s: item %zu of %s is empty; is there a comma too many?",
                              definition->origin, i + 1, definition->id);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__read_define(const gpuc__reader *reader, const gpuc__xml_node *element,
                                     gpuc__declaration *owner)
{
    gpuc_definition *definition = &owner->definitions[owner->definition_count++];
    const gpuc__key id = {"id", &definition->id, GPUC__KEY_REQUIRED | GPUC__KEY_IS_NAME};
    GPUC__TRY(gpuc__read_keys(reader, element, &id, 1));
    for (const gpuc_definition *earlier = owner->definitions; earlier < definition; earlier++)
        if (!strcmp(earlier->id, definition->id))
            return GPUC__BAD_NODE(reader, element, "%s is already defined at %s", earlier->id,
                                  earlier->origin);
    for (const gpuc__xml_node *child = element->children; child; child = child->next)
        if (child->name)
            return gpuc__unknown_word(reader, child, "element", element->name, NULL, 0);
    definition->origin = gpuc__origin(reader, element);
    if (!definition->origin)
        return GPUC_ERROR_MEMORY;

    /* Comments cut the text into several nodes. */
    gpuc__text list = gpuc__text_begin(reader->set->arena.host);
    for (const gpuc__xml_node *child = element->children; child; child = child->next)
        gpuc__text_add(&list, "%s", child->value);
    const gpuc_status status =
        gpuc__split_items(&reader->set->arena, gpuc__text_get(&list), definition);
    return gpuc__text_end(&list) ? GPUC_ERROR_MEMORY : status;
}

/* The body of a template or an override. */
static gpuc_status gpuc__read_rules(const gpuc__reader *reader, const gpuc__xml_node *element,
                                    gpuc__declaration *owner)
{
    static const char *const names[] = {"match", "define"};
    GPUC__TRY(gpuc__check_children(reader, element, names, GPUC__LENGTH(names)));
    size_t conditions = 0, definitions = 0;
    for (const gpuc__xml_node *child = element->children; child; child = child->next) {
        conditions += gpuc__is_element(child, "match");
        definitions += gpuc__is_element(child, "define");
    }
    if (conditions + definitions > GPUC__MAX_RULES)
        return GPUC__BAD_NODE(reader, element,
                              "<%s> has more than the limit of %d conditions and definitions",
                              element->name, GPUC__MAX_RULES);
    owner->conditions = GPUC__ARENA_NEW(&reader->set->arena, gpuc__condition, conditions);
    owner->definitions = GPUC__ARENA_NEW(&reader->set->arena, gpuc_definition, definitions);
    if (!owner->conditions || !owner->definitions)
        return GPUC_ERROR_MEMORY;
    for (const gpuc__xml_node *child = element->children; child; child = child->next) {
        if (gpuc__is_element(child, "match"))
            GPUC__TRY(
                gpuc__read_match(reader, child, &owner->conditions[owner->condition_count++]));
        else if (child->name)
            GPUC__TRY(gpuc__read_define(reader, child, owner));
    }
    return GPUC_OK;
}

static gpuc_status gpuc__read_driver(const gpuc__reader *reader, const gpuc__xml_node *element,
                                     gpuc__declaration *driver)
{
    const gpuc__key keys[] = {{"name", &driver->name, GPUC__KEY_REQUIRED | GPUC__KEY_IS_NAME},
                              {"plugin", &driver->plugin, GPUC__KEY_REQUIRED | GPUC__KEY_IS_NAME}};
    GPUC__TRY(gpuc__read_keys(reader, element, keys, GPUC__LENGTH(keys)));
    if (gpuc__same_word(driver->name, "cpu") || gpuc__same_word(driver->name, "cuda"))
        return GPUC__BAD_NODE(reader, element, "the driver %s is built in, and cannot be declared",
                              driver->name);
    return gpuc__check_children(reader, element, NULL, 0);
}

static gpuc_status gpuc__read_template(const gpuc__reader *reader, const gpuc__xml_node *element,
                                       gpuc__declaration *owner)
{
    const gpuc__key keys[] = {{"name", &owner->name, GPUC__KEY_REQUIRED | GPUC__KEY_IS_NAME},
                              {"extends", &owner->extends, GPUC__KEY_IS_NAME},
                              {"driver", &owner->driver, GPUC__KEY_IS_NAME},
                              {"plugin", &owner->plugin, GPUC__KEY_IS_NAME},
                              {"priority", &owner->priority_text, 0}};
    GPUC__TRY(gpuc__read_keys(reader, element, keys, GPUC__LENGTH(keys)));
    if (!owner->extends && !owner->driver)
        return GPUC__BAD_NODE(reader, element,
                              "the template %s needs the attribute driver or extends", owner->name);
    if (owner->priority_text && !gpuc__parse_integer(owner->priority_text, &owner->priority))
        return GPUC__BAD_NODE(reader, element, "priority=\"%s\" must be a whole decimal number",
                              owner->priority_text);
    return gpuc__read_rules(reader, element, owner);
}

static gpuc_status gpuc__read_override(const gpuc__reader *reader, const gpuc__xml_node *element,
                                       gpuc__declaration *owner)
{
    const gpuc__key driver = {"driver", &owner->driver, GPUC__KEY_IS_NAME};
    GPUC__TRY(gpuc__read_keys(reader, element, &driver, 1));
    return gpuc__read_rules(reader, element, owner);
}

/* Adds it to the end of its list, or in the place of an earlier one of its name. */
static gpuc_status gpuc__read_declaration(const gpuc__reader *reader, const gpuc__xml_node *element)
{
    gpuc__templates *set = reader->set;
    if (++set->count > GPUC__MAX_DECLARATIONS)
        return GPUC__BAD_NODE(
            reader, element,
            "the files have more than the limit of %d drivers, templates and overrides",
            GPUC__MAX_DECLARATIONS);
    gpuc__declaration *declaration = GPUC__ARENA_NEW(&set->arena, gpuc__declaration, 1), **link;
    const char *origin = gpuc__origin(reader, element);
    if (!declaration || !origin)
        return GPUC_ERROR_MEMORY;
    declaration->origin = origin;
    declaration->folder = reader->folder;
    if (gpuc__is_element(element, "driver")) {
        GPUC__TRY(gpuc__read_driver(reader, element, declaration));
        link = &set->drivers;
    } else if (gpuc__is_element(element, "template")) {
        GPUC__TRY(gpuc__read_template(reader, element, declaration));
        link = &set->templates;
    } else {
        GPUC__TRY(gpuc__read_override(reader, element, declaration));
        link = &set->overrides;
    }
    link = gpuc__declaration_link(link, declaration->name);
    if (*link) {
        declaration->next = (*link)->next;
        declaration->replaced = (*link)->origin;
    }
    *link = declaration;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__templates_read(gpuc__templates *set, const char *file,
                                              const char *folder, const char *bytes, size_t size)
{
    static const char *const names[] = {"driver", "template", "override"};
    if (size > GPUC__MAX_FILE_BYTES)
        return gpuc__fail(GPUC_ERROR_FILE,
                          "%s: larger than the limit of %d bytes for device templates", file,
                          GPUC__MAX_FILE_BYTES);
    const gpuc__reader reader = {set, file, folder};
    const gpuc__xml_node *root;
    GPUC__TRY(gpuc__xml_parse(&set->arena, file, bytes, size, &root));
    if (!gpuc__is_element(root, "devices"))
        return GPUC__BAD_NODE(&reader, root,
                              "the outer element is <%.255s>, and must be <devices version=\"1\">",
                              root->name);
    const char *version = NULL;
    const gpuc__key key = {"version", &version, 0};
    GPUC__TRY(gpuc__read_keys(&reader, root, &key, 1));
    if (version && strcmp(version, "1") != 0)
        return GPUC__BAD_NODE(&reader, root,
                              "version=\"%s\" is unknown; gpucore " GPUC_VERSION " reads version 1",
                              version);
    GPUC__TRY(gpuc__check_children(&reader, root, names, GPUC__LENGTH(names)));
    for (const gpuc__xml_node *child = root->children; child; child = child->next)
        if (child->name)
            GPUC__TRY(gpuc__read_declaration(&reader, child));
    return GPUC_OK;
}

/* ---- Following the names in declarations, once all files are read ---- */

/* Gives the declaration called `name`, which `user` asks for as a `kind`. */
static gpuc_status gpuc__resolve_name(const gpuc__templates *set, gpuc__declaration *list,
                                      const gpuc__declaration *user, const char *kind,
                                      const char *name, const gpuc__declaration **found)
{
    *found = *gpuc__declaration_link(&list, name);
    if (*found)
        return GPUC_OK;
    gpuc__guess guess = gpuc__guess_begin(name);
    for (; list; list = list->next)
        gpuc__guess_offer(&guess, list->name);
    return gpuc__fail(GPUC_ERROR_FILE, "%s: unknown %s \"%s\"%s%s%s", user->origin, kind, name,
                      guess.hint, set->lack ? "\nnote: " : "", set->lack ? set->lack : "");
}

static gpuc_status gpuc__refuse_chain(const gpuc__templates *set, const gpuc__declaration *owner,
                                      bool cycle)
{
    gpuc__text text = gpuc__text_begin(set->arena.host);
    if (cycle)
        gpuc__text_add(&text, "%s: templates extend one another in a cycle: ", owner->origin);
    else
        gpuc__text_add(&text, "%s: a chain of extends is longer than the limit of %d templates: ",
                       owner->origin, GPUC__MAX_CHAIN);
    for (size_t i = 0; i < owner->chain_length; i++)
        gpuc__text_add(&text, "%s extends ", owner->chain[i]->name);
    gpuc__text_add(&text, "%s", owner->chain[owner->chain_length - 1]->extends);
    if (owner->replaced && owner->chain_length == 1)
        gpuc__text_add(
            &text,
            "; a template replaces the earlier one of its name, so give this one a new name");
    return gpuc__text_fail(&text, GPUC_ERROR_FILE);
}

static gpuc_status gpuc__resolve_chain(const gpuc__templates *set, gpuc__declaration *owner)
{
    const gpuc__declaration *link = owner;
    owner->chain[owner->chain_length++] = link;
    while (link->extends) {
        GPUC__TRY(gpuc__resolve_name(set, set->templates, link, "template", link->extends, &link));
        bool cycle = false;
        for (size_t i = 0; i < owner->chain_length; i++)
            cycle |= owner->chain[i] == link;
        if (cycle || owner->chain_length == GPUC__MAX_CHAIN)
            return gpuc__refuse_chain(set, owner, cycle);
        owner->chain[owner->chain_length++] = link;
    }
    return GPUC_OK;
}

static gpuc_status gpuc__resolve_one(const gpuc__templates *set, gpuc__declaration *owner)
{
    GPUC__TRY(gpuc__resolve_chain(set, owner));
    const gpuc__declaration *root = owner->chain[owner->chain_length - 1], *driver;
    if (!root->driver)
        return GPUC_OK; /* an override for every driver */
    GPUC__TRY(gpuc__resolve_name(set, set->drivers, root, "driver", root->driver, &driver));
    if (owner->driver && strcmp(owner->driver, root->driver) != 0)
        return gpuc__fail(
            GPUC_ERROR_FILE,
            "%s: the template %s has the driver %s, but extends %s, whose driver is %s",
            owner->origin, owner->name, owner->driver, root->name, root->driver);
    owner->driver = root->driver;
    size_t level = 0;
    while (owner->chain[level] != root && !owner->chain[level]->priority_text)
        level++;
    owner->priority = owner->chain[level]->priority;
    if (owner == root && !owner->plugin) {
        owner->plugin = driver->plugin ? driver->plugin : driver->name;
        owner->folder = driver->folder;
    }
    return GPUC_OK;
}

static gpuc_status gpuc__unknown_attribute(const gpuc__condition *condition,
                                           const gpuc__guess *guess)
{
    return gpuc__fail(GPUC_ERROR_FILE, "%s: unknown device attribute \"%s\"%s", condition->origin,
                      condition->attribute, guess->hint);
}

static gpuc_status gpuc__check_list(const gpuc__declaration *list, const char *driver,
                                    const char *const *own)
{
    for (; list; list = list->next) {
        if (!list->driver || strcmp(list->driver, driver) != 0)
            continue;
        for (size_t i = 0; i < list->condition_count; i++) {
            const gpuc__condition *condition = &list->conditions[i];
            if (gpuc__attribute_known(condition->attribute, own))
                continue;
            gpuc__guess guess = gpuc__guess_begin(condition->attribute);
            gpuc__attribute_guess(&guess, own);
            return gpuc__unknown_attribute(condition, &guess);
        }
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__templates_check(const gpuc__templates *set, const char *driver,
                                               const gpuc_driver_table *table)
{
    GPUC__TRY(gpuc__check_list(set->templates, driver, table->attribute_names));
    return gpuc__check_list(set->overrides, driver, table->attribute_names);
}

/* In an override for every driver, any of them may own the name. Their plugins are loaded only
 * until one does, and none is opened. */
static gpuc_status gpuc__check_shared_attribute(const gpuc__templates *set,
                                                const gpuc__condition *condition)
{
    gpuc__guess guess = gpuc__guess_begin(condition->attribute);
    for (const gpuc__declaration *driver = set->drivers; driver; driver = driver->next) {
        const gpuc_driver_table *table;
        const gpuc_status status = gpuc__load_driver(set, driver, &table);
        if (status == GPUC_ERROR_MEMORY)
            return status;
        if (status)
            continue;
        if (gpuc__attribute_known(condition->attribute, table->attribute_names))
            return GPUC_OK;
        gpuc__attribute_guess(&guess, table->attribute_names);
    }
    return gpuc__unknown_attribute(condition, &guess);
}

GPUC__SHARED gpuc_status gpuc__templates_resolve(gpuc__templates *set)
{
    for (gpuc__declaration *owner = set->templates; owner; owner = owner->next)
        GPUC__TRY(gpuc__resolve_one(set, owner));
    for (gpuc__declaration *owner = set->overrides; owner; owner = owner->next) {
        GPUC__TRY(gpuc__resolve_one(set, owner));
        for (size_t i = 0; !owner->driver && i < owner->condition_count; i++)
            GPUC__TRY(gpuc__check_shared_attribute(set, &owner->conditions[i]));
    }
    /* A driver from a plugin has its turn when it is probed. */
    for (const gpuc__declaration *driver = set->drivers; driver && !driver->plugin;
         driver = driver->next) {
        const gpuc_driver_table *table;
        GPUC__TRY(gpuc__load_driver(set, driver, &table));
        GPUC__TRY(gpuc__templates_check(set, driver->name, table));
    }
    return GPUC_OK;
}

static bool gpuc__is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Text that is copied from a web page has these. */
static bool gpuc__is_no_break_space(const char *pair)
{
    return pair[0] == '\xc2' && pair[1] == '\xa0';
}

GPUC__SHARED const char *gpuc__trim(const char *text, size_t *length)
{
    const char *end = text + *length;
    while (text < end) {
        if (gpuc__is_space(*text))
            text++;
        else if (gpuc__is_space(end[-1]))
            end--;
        else if (end - text >= 2 && gpuc__is_no_break_space(text))
            text += 2;
        else if (end - text >= 2 && gpuc__is_no_break_space(end - 2))
            end -= 2;
        else
            break;
    }
    *length = (size_t)(end - text);
    return text;
}

static char gpuc__capital(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

GPUC__SHARED void gpuc__capitals(char *capitals, size_t size, const char *text)
{
    for (; size > 1 && *text; size--)
        *capitals++ = gpuc__capital(*text++);
    *capitals = 0;
}

GPUC__SHARED bool gpuc__same_word(const char *a, const char *b)
{
    while (*a && gpuc__capital(*a) == gpuc__capital(*b))
        a++, b++;
    return *a == *b;
}

/* The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`,
 * of which only the first GPUC__NAME_SIZE - 1 letters count. */
static size_t gpuc__edit_distance(const char *a, const char *b)
{
    char x[GPUC__NAME_SIZE] = "", y[GPUC__NAME_SIZE] = "";
    gpuc__capitals(x, sizeof x, a);
    gpuc__capitals(y, sizeof y, b);
    const size_t rows = strlen(x), columns = strlen(y);
    uint8_t cost[GPUC__NAME_SIZE][GPUC__NAME_SIZE] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            uint64_t least = i + j;
            if (i && j)
                least = gpuc__min(gpuc__min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  (uint64_t)cost[i - 1][j - 1] + (x[i - 1] != y[j - 1]));
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1])
                least = gpuc__min(least, (uint64_t)cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[rows][columns];
}

GPUC__SHARED gpuc__guess gpuc__guess_begin(const char *wrong)
{
    /* A name that differs in more than a third of its letters is no slip. */
    const gpuc__guess guess = {wrong, gpuc__max(strlen(wrong) / 3, 1) + 1, ""};
    return guess;
}

GPUC__SHARED void gpuc__guess_offer(gpuc__guess *guess, const char *name)
{
    const size_t distance = gpuc__edit_distance(guess->wrong, name);
    if (distance < guess->distance) {
        guess->distance = distance;
        snprintf(guess->hint, sizeof guess->hint, "; did you mean \"%.63s\"?", name);
    }
}

#include <pthread.h>

/* From xmlParserOption, xmlReaderTypes, xmlErrorLevel and xmlParserErrors. */
enum {
    GPUC__XML_NONET = 1 << 11,
    GPUC__XML_BIG_LINES = 1 << 22,
    GPUC__XML_ELEMENT = 1,
    GPUC__XML_TEXT = 3,
    GPUC__XML_CDATA = 4,
    GPUC__XML_DOCTYPE = 10,
    GPUC__XML_SPACE = 14,
    GPUC__XML_END = 15,
    GPUC__XML_LEVEL_ERROR = 2,
    GPUC__XML_NO_MEMORY = 2
};

/* The start of xmlError, which is the same under both sonames. */
typedef struct gpuc__xml_error {
    int domain, code;
    const char *message;
    int level;
    const char *file;
    int line;
} gpuc__xml_error;

typedef void gpuc__xml_handler(void *user, const gpuc__xml_error *error);

typedef struct gpuc__libxml2 {
    void (*xmlInitParser)(void);
    void *(*xmlReaderForMemory)(const char *bytes, int size, const char *url, const char *encoding,
                                int options);
    void (*xmlFreeTextReader)(void *reader);
    void (*xmlTextReaderSetStructuredErrorHandler)(void *reader, gpuc__xml_handler *, void *user);
    int (*xmlTextReaderRead)(void *reader);
    int (*xmlTextReaderNodeType)(void *reader);
    int (*xmlTextReaderIsEmptyElement)(void *reader);
    int (*xmlTextReaderMoveToNextAttribute)(void *reader);
    const char *(*xmlTextReaderConstName)(void *reader);
    const char *(*xmlTextReaderConstValue)(void *reader);
    void *(*xmlTextReaderCurrentNode)(void *reader);
    long (*xmlGetLineNo)(const void *node);
    /* The calling thread's handler, which gets the errors that belong to no reader. */
    gpuc__xml_handler **(*__xmlStructuredError)(void);
    void **(*__xmlStructuredErrorContext)(void);
} gpuc__libxml2;

/* Written once, under the lock. A failure is not kept, since it may be mended. */
static gpuc__libxml2 gpuc__xml;
static pthread_mutex_t gpuc__xml_lock = PTHREAD_MUTEX_INITIALIZER;

/* A copy that the process holds comes first, because two versions in one process crash. */
static void *gpuc__xml_library(void)
{
    static const char *const sonames[] = {"libxml2.so.16", "libxml2.so.2"};
    void *library = NULL;
    for (size_t i = 0; !library && i < GPUC__LENGTH(sonames); i++)
        library = gpuc__library_resident(sonames[i]);
    const char *path = gpuc__environment("GPUCORE_LIBXML2");
    if (!library && path)
        return gpuc__library_open(path);
    for (size_t i = 0; !library && i < GPUC__LENGTH(sonames); i++)
        library = gpuc__library_open(sonames[i]);
    return library;
}

static gpuc_status gpuc__xml_bind(void)
{
    static const gpuc__symbol symbols[] = {
        GPUC__SYMBOL(gpuc__libxml2, xmlInitParser),
        GPUC__SYMBOL(gpuc__libxml2, xmlReaderForMemory),
        GPUC__SYMBOL(gpuc__libxml2, xmlFreeTextReader),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderSetStructuredErrorHandler),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderRead),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderNodeType),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderIsEmptyElement),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderMoveToNextAttribute),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderConstName),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderConstValue),
        GPUC__SYMBOL(gpuc__libxml2, xmlTextReaderCurrentNode),
        GPUC__SYMBOL(gpuc__libxml2, xmlGetLineNo),
        GPUC__SYMBOL(gpuc__libxml2, __xmlStructuredError),
        GPUC__SYMBOL(gpuc__libxml2, __xmlStructuredErrorContext)};
    gpuc__libxml2 functions;
    void *library = gpuc__xml_library();
    if (!library || gpuc__library_bind(library, "it", symbols, GPUC__LENGTH(symbols), &functions))
        return gpuc__fail(
            GPUC_ERROR_NOT_FOUND,
            "libxml2 cannot be loaded (%s); install it, or set GPUCORE_LIBXML2 to its path",
            gpuc_last_error());
    functions.xmlInitParser();
    gpuc__xml = functions;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__xml_load(void)
{
    pthread_mutex_lock(&gpuc__xml_lock);
    const gpuc_status status = gpuc__xml.xmlInitParser ? GPUC_OK : gpuc__xml_bind();
    pthread_mutex_unlock(&gpuc__xml_lock);
    return status;
}

typedef struct gpuc__xml_parser {
    gpuc__arena *arena;
    const char *file, *bytes;
    size_t size;
    void *reader;
    gpuc_status status;    /* of libxml2's first error */
    long line;             /* where the reader stands */
    gpuc__xml_node *open;  /* the element that is being filled */
    gpuc__xml_node **tail; /* where its next child goes */
} gpuc__xml_parser;

static void gpuc__xml_report(void *user, const gpuc__xml_error *error)
{
    gpuc__xml_parser *parser = (gpuc__xml_parser *)user;
    if (parser->status || error->level < GPUC__XML_LEVEL_ERROR)
        return;
    const char *message = error->message ? error->message : "";
    parser->status = gpuc__set_error(
        error->code == GPUC__XML_NO_MEMORY ? GPUC_ERROR_MEMORY : GPUC_ERROR_FILE,
        "%s:%ld: malformed XML: %.*s", parser->file, error->line > 0 ? error->line : parser->line,
        (int)strcspn(message, "\n"), message);
}

/* libxml2 keeps no line for a DOCTYPE. */
static long gpuc__xml_doctype_line(const gpuc__xml_parser *parser)
{
    static const char mark[] = "<!DOCTYPE";
    long line = 1;
    for (size_t at = 0; at + sizeof mark <= parser->size; at++) {
        if (!memcmp(parser->bytes + at, mark, sizeof mark - 1))
            return line;
        line += parser->bytes[at] == '\n';
    }
    return 1;
}

/* Copies what the reader stands on, which is of the type given, or an attribute for 0. */
static gpuc__xml_node *gpuc__xml_copy(gpuc__xml_parser *parser, int type)
{
    gpuc__xml_node *node = GPUC__ARENA_NEW(parser->arena, gpuc__xml_node, 1);
    if (!node)
        return NULL;
    const char *name = gpuc__xml.xmlTextReaderConstName(parser->reader);
    const char *value = gpuc__xml.xmlTextReaderConstValue(parser->reader);
    if (!value)
        value = "";
    node->line = parser->line;
    node->parent = parser->open;
    node->value = type ? gpuc__arena_print(parser->arena, "%s", value)
                       : gpuc__arena_trim(parser->arena, value, strlen(value));
    if (!node->value)
        return NULL;
    if (type && type != GPUC__XML_ELEMENT)
        return node;
    node->name = gpuc__arena_print(parser->arena, "%s", name ? name : "");
    return node->name ? node : NULL;
}

static gpuc_status gpuc__xml_add(gpuc__xml_parser *parser, int type)
{
    if (type == GPUC__XML_ELEMENT) {
        const long line =
            gpuc__xml.xmlGetLineNo(gpuc__xml.xmlTextReaderCurrentNode(parser->reader));
        if (line > 0 && line < UINT16_MAX)
            parser->line = line;
    }
    gpuc__xml_node *node = gpuc__xml_copy(parser, type);
    if (!node)
        return GPUC_ERROR_MEMORY;
    *parser->tail = node;
    parser->tail = &node->next;
    if (type != GPUC__XML_ELEMENT)
        return GPUC_OK;
    if (!gpuc__xml.xmlTextReaderIsEmptyElement(parser->reader)) {
        parser->open = node;
        parser->tail = &node->children;
    }
    for (gpuc__xml_node **tail = &node->attributes;
         gpuc__xml.xmlTextReaderMoveToNextAttribute(parser->reader) == 1; tail = &(*tail)->next) {
        *tail = gpuc__xml_copy(parser, 0);
        if (!*tail)
            return GPUC_ERROR_MEMORY;
    }
    return GPUC_OK;
}

/* libxml2 knows only the lines of elements, and only up to 65535, so the rest are counted here. */
static void gpuc__xml_pass_lines(gpuc__xml_parser *parser)
{
    for (const char *at = gpuc__xml.xmlTextReaderConstValue(parser->reader); at && *at; at++)
        parser->line += *at == '\n';
}

static gpuc_status gpuc__xml_walk(gpuc__xml_parser *parser)
{
    int result;
    while ((result = gpuc__xml.xmlTextReaderRead(parser->reader)) == 1 && !parser->status) {
        const int type = gpuc__xml.xmlTextReaderNodeType(parser->reader);
        if (type == GPUC__XML_DOCTYPE)
            return gpuc__fail(GPUC_ERROR_FILE,
                              "%s:%ld: a DOCTYPE is not allowed, since its entities could change "
                              "any value; remove it",
                              parser->file, gpuc__xml_doctype_line(parser));
        if (type == GPUC__XML_END) {
            parser->tail = &parser->open->next;
            parser->open = parser->open->parent;
        } else if (type == GPUC__XML_ELEMENT || type == GPUC__XML_TEXT || type == GPUC__XML_CDATA ||
                   type == GPUC__XML_SPACE) {
            GPUC__TRY(gpuc__xml_add(parser, type));
        }
        if (type != GPUC__XML_ELEMENT)
            gpuc__xml_pass_lines(parser);
    }
    if (result && !parser->status)
        return gpuc__fail(GPUC_ERROR_FILE, "%s:%ld: malformed XML", parser->file, parser->line);
    return parser->status;
}

/* Without the thread's handler, libxml2 would print errors of encoding. */
static gpuc_status gpuc__xml_read_quietly(gpuc__xml_parser *parser)
{
    gpuc__xml_handler **handler = gpuc__xml.__xmlStructuredError(), *old_handler = *handler;
    void **user = gpuc__xml.__xmlStructuredErrorContext(), *old_user = *user;
    *handler = gpuc__xml_report;
    *user = parser;
    gpuc_status status;
    parser->reader = gpuc__xml.xmlReaderForMemory(parser->bytes, (int)parser->size, NULL, NULL,
                                                  GPUC__XML_NONET | GPUC__XML_BIG_LINES);
    if (parser->reader) {
        gpuc__xml.xmlTextReaderSetStructuredErrorHandler(parser->reader, gpuc__xml_report, parser);
        status = gpuc__xml_walk(parser);
        gpuc__xml.xmlFreeTextReader(parser->reader);
    } else {
        status =
            gpuc__fail(GPUC_ERROR_MEMORY, "%s: libxml2 cannot allocate a reader", parser->file);
    }
    *handler = old_handler;
    *user = old_user;
    return status;
}

GPUC__SHARED gpuc_status gpuc__xml_parse(gpuc__arena *arena, const char *file, const char *bytes,
                                         size_t size, const gpuc__xml_node **root)
{
    gpuc__xml_node *document = GPUC__ARENA_NEW(arena, gpuc__xml_node, 1);
    if (!document)
        return GPUC_ERROR_MEMORY;
    gpuc__xml_parser parser = {
        arena, file, bytes, size, NULL, GPUC_OK, 1, document, &document->children};
    size_t printed = size;
    gpuc__trim(bytes, &printed);
    if (printed)
        GPUC__TRY(gpuc__xml_read_quietly(&parser));
    *root = document->children;
    return *root ? GPUC_OK : gpuc__fail(GPUC_ERROR_FILE, "%s:1: the file is empty", file);
}

/* ---- Buffers and views ---- */

/* ---- Contexts and open devices ---- */

struct gpuc_context {
    gpuc__object object;
    gpuc__host host;
    gpuc__catalog *catalog;
    gpuc__fork_mark fork_mark;
    bool forbid_staging;
};

/* A command table and what was opened with it. */
typedef struct gpuc__runner {
    const gpuc_command_table *table;
    void *state;
} gpuc__runner;

/* A plugin's device with one of its streams. */
typedef struct gpuc__lane {
    void *device, *stream;
} gpuc__lane;

struct gpuc_device {
    /* Held by everything that was made on the device, and once for all of `users`. The program's
     * references count apart because the default stream holds the device in turn. */
    gpuc__object object;
    size_t users;
    gpuc_context *context;
    const gpuc__choice *choice;
    const gpuc_host *host;
    const gpuc_device_table *table;
    void *handle;
    gpuc__runner runners[GPUC__MAX_PLUGINS]; /* in the order in which they are asked */
    uint32_t root;                           /* the index of the last, which owns `handle` */
    const gpuc_graph_table *graphs;          /* or NULL */
    gpuc_stream *stream;
    gpuc__object *garbage;
    uint32_t graph_count;

    pthread_mutex_t mutex; /* guards the two below, which are made on first use */
    void *foreign_stream;  /* for other devices' copies to and from this one */
    gpuc__lane staging;    /* a CPU device */
};

GPUC__SHARED gpuc_status gpuc__check_process(const gpuc_context *context);

/* A new reference to `given`, or a new context if that is NULL. */
GPUC__SHARED gpuc_status gpuc__context_or_new(gpuc_context *given, gpuc_context **context);

/* What a fork inherits has no threads behind it, so releasing it there does nothing. */
GPUC__SHARED void gpuc__release_in(const gpuc_device *device, void *object);

/* Drops a reference where freeing could stall. gpuc__collect destroys what that leaves unheld. */
GPUC__SHARED void gpuc__discard(gpuc_device *device, void *object);
GPUC__SHARED void gpuc__collect(gpuc_device *device);

/* Frees something that was allocated from the device's host, and drops its hold on the device. */
GPUC__SHARED void gpuc__free_child(gpuc_device *device, void *child);

/* ---- Types and scalars ---- */

/* A type's name for a message, with the size of a struct. */
typedef struct gpuc__type_label {
    char text[40];
} gpuc__type_label;

GPUC__SHARED gpuc__type_label gpuc__label(gpuc_type type);

/* Writes the scalar as one element of `type`. A refusal starts with `name`. */
GPUC__SHARED gpuc_status gpuc__scalar_as(const gpuc_scalar *scalar, const char *name,
                                         gpuc_type type, void *element);

struct gpuc_buffer {
    gpuc__object object;
    gpuc_device *device;
    gpuc_type type;
    uint64_t pitch;             /* in bytes; 0 unless it is pitched */
    gpuc_allocation allocation; /* of 0 bytes, and never shown to the plugin, when it is empty */
    void (*release)(void *user, void *wrap);
    void *user;
};

/* Unlike gpuc_buffer_create these free nothing first, so they cannot stall. Scratch is dirty. */
GPUC__SHARED gpuc_status gpuc__buffer_allocate(gpuc_device *device, gpuc_type type,
                                               const gpuc_allocation *request,
                                               gpuc_buffer **buffer);
GPUC__SHARED gpuc_status gpuc__scratch_create(gpuc_device *device, uint64_t bytes,
                                              gpuc_buffer **scratch);

/* The values of a view's `flaw`. */
enum {
    GPUC__FLAW_SLICE = 1,
    GPUC__FLAW_STEP,
    GPUC__FLAW_TYPE,
    GPUC__FLAW_COUNT,
    GPUC__FLAW_COUNTED,
    GPUC__FLAW_TOO_MANY
};

/* Checks a view and resolves it. `limit` gets the place of a count that the device holds, or no
 * memory. With no `device`, the buffers may be any device's. A refusal starts with `name`. */
GPUC__SHARED gpuc_status gpuc__view_resolve(const gpuc_view *view, const char *name,
                                            const gpuc_device *device, gpuc_operand *operand,
                                            gpuc_place *limit);

/* The bytes of the count that the device holds for a view. */
GPUC__SHARED gpuc_rows gpuc__count_rows(const gpuc_view *view);

/* The bytes of the first `count` elements of an operand that has `width` of them a row. */
GPUC__SHARED gpuc_rows gpuc__operand_rows(const gpuc_operand *operand, uint64_t width,
                                          uint64_t count);

enum { GPUC__ROW_ALIGNMENT = 128 };

static void gpuc__buffer_destroy(gpuc__object *object)
{
    gpuc_buffer *buffer = (gpuc_buffer *)object;
    gpuc_device *device = buffer->device;
    if (buffer->allocation.bytes)
        device->table->free(device->handle, &buffer->allocation);
    if (buffer->release)
        buffer->release(buffer->user, buffer->allocation.wrap);
    gpuc__free_child(device, buffer);
}

GPUC__SHARED gpuc_status gpuc__buffer_allocate(gpuc_device *device, gpuc_type type,
                                               const gpuc_allocation *request, gpuc_buffer **buffer)
{
    gpuc_buffer *made = GPUC__NEW(device->host, gpuc_buffer, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    made->allocation = *request;
    const gpuc_status status =
        request->bytes ? device->table->allocate(device->handle, &made->allocation) : GPUC_OK;
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__buffer_destroy);
    gpuc__retain(device);
    made->device = device;
    made->type = type;
    *buffer = made;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__scratch_create(gpuc_device *device, uint64_t bytes,
                                              gpuc_buffer **scratch)
{
    const gpuc_allocation request = {.bytes = bytes};
    return gpuc__buffer_allocate(device, GPUC_U8, &request, scratch);
}

static gpuc_status gpuc__check_buffer_options(gpuc_type type, const gpuc_buffer_options *options)
{
    if (!gpuc_type_name(type))
        return gpuc__refuse("type is %s, and must be a number's, or a struct's of 1 to %d bytes",
                            gpuc__label(type).text, GPUC_MAX_ELEMENT);
    if ((uint32_t)options->memory > GPUC_MEMORY_HOST)
        return gpuc__refuse("options->memory is %d, which is no gpuc_memory", (int)options->memory);
    if (options->release && !options->wrap)
        return gpuc__refuse("options->release is set, but options->wrap is NULL");
    if (gpuc__is_number(type) && (uintptr_t)options->wrap % GPUC_TYPE_SIZE(type))
        return gpuc__refuse("options->wrap is %p, which is not aligned for %s", options->wrap,
                            gpuc_type_name(type));
    return GPUC_OK;
}

gpuc_status gpuc_buffer_create(gpuc_device *device, gpuc_type type, uint64_t count,
                               const gpuc_buffer_options *options, gpuc_buffer **buffer)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(buffer);
    GPUC__DEFAULTS(gpuc_buffer_options, options);
    GPUC__REQUIRE_RESERVED(options);
    GPUC__TRY(gpuc__check_process(device->context));
    if (gpuc__check_buffer_options(type, options))
        return gpuc__refuse("%s: %s", __func__, gpuc_last_error());

    /* A pitch is whole elements too, so it steps by the least common multiple. */
    const uint64_t size = GPUC_TYPE_SIZE(type);
    const uint64_t step =
        options->rows && !options->wrap ? GPUC__ROW_ALIGNMENT / (size & -size) : 1;
    const uint64_t row = gpuc__extent(gpuc__divide_up(count, step), step * size, 0);
    const gpuc_allocation request = {.bytes = gpuc__extent(row, gpuc__max(options->rows, 1), 0),
                                     .kind = options->memory,
                                     .zeroed = !options->uninitialized && !options->wrap,
                                     .wrap = options->wrap};
    if (request.bytes > INT64_MAX)
        return gpuc__refuse("%s: count %" PRIu64 " and rows %" PRIu64 " of %s are over 2^63 bytes",
                            __func__, count, options->rows, gpuc__label(type).text);

    gpuc__collect(device);
    GPUC__TRY(gpuc__buffer_allocate(device, type, &request, buffer));
    (*buffer)->pitch = options->rows ? row : 0;
    (*buffer)->release = options->release;
    (*buffer)->user = options->user;
    return GPUC_OK;
}

void gpuc_buffer_retain(gpuc_buffer *buffer)
{
    gpuc__retain(buffer);
}

void gpuc_buffer_release(gpuc_buffer *buffer)
{
    if (buffer)
        gpuc__release_in(buffer->device, buffer);
}

void *gpuc_buffer_host(const gpuc_buffer *buffer)
{
    return buffer ? buffer->allocation.address : NULL;
}

void *gpuc_buffer_native(const gpuc_buffer *buffer)
{
    return buffer ? buffer->allocation.native : NULL;
}

uint64_t gpuc_buffer_pitch(const gpuc_buffer *buffer)
{
    return buffer ? buffer->pitch / GPUC_TYPE_SIZE(buffer->type) : 0;
}

/* ---- Checking a command, which resolves it into a task ---- */

/* The one way from a command to a task. A refusal starts with the kind's name. */
GPUC__SHARED gpuc_status gpuc__command_resolve(const gpuc_device *device,
                                               const gpuc_command *command, gpuc_task *task);
GPUC__SHARED const char *gpuc__kind_name(gpuc_kind kind);

/* The rest is for the kinds' own checks, in commands/. Each claims the views that it takes, and
 * checks what is particular to it; unclaimed views and overlaps are refused afterwards. */
typedef struct gpuc__check {
    const gpuc_command *command;
    const gpuc_device *device; /* NULL lets buffers be any device's */
    gpuc_task *task;
    const char *names[GPUC_MAX_VIEWS]; /* of the views that were claimed */
    const char *lead;                  /* of the view that set the task's count */
    uint32_t shareable;                /* a bit for each view that may be the same as another */
    gpuc_type parameter;               /* its type, once a function has claimed it */
} gpuc__check;

/* Refuses a command that sets a field outside `fields`, which are GPUC_USES_ bits. */
GPUC__SHARED gpuc_status gpuc__takes(const gpuc__check *check, uint64_t fields);

/* How a command uses a view. */
enum {
    GPUC__WRITTEN = 1,
    GPUC__WALKED = 2,     /* the first such view sets the count, and the others must have it */
    GPUC__ROOMY = 4,      /* with GPUC__WALKED: it may be longer */
    GPUC__SINGLE = 8,     /* it is one element */
    GPUC__SHAREABLE = 16, /* it may be the same as another such view, as walked ones may */
    GPUC__TABLE = 32,     /* a count that the device holds for it is the task's table limit */
    GPUC__NUMBERS = 64,   /* it holds numbers */
    GPUC__INDICES = 128,  /* it holds integers of 32 or 64 bits */
    GPUC__OUTPUT = GPUC__WRITTEN | GPUC__WALKED
};

GPUC__SHARED gpuc_status gpuc__claim(gpuc__check *check, int slot, const char *name, uint32_t use);
/* The same for a view that must have the type of the one in `model`. */
GPUC__SHARED gpuc_status gpuc__claim_like(gpuc__check *check, int slot, const char *name,
                                          uint32_t use, int model);
/* The one GPUC_U64 that a command counts into. */
GPUC__SHARED gpuc_status gpuc__claim_count(gpuc__check *check);
/* The table of a segmented command. */
GPUC__SHARED gpuc_status gpuc__claim_offsets(gpuc__check *check);

static inline bool gpuc__given(const gpuc__check *check, int slot)
{
    return check->command->views[slot].buffer;
}

static inline gpuc_type gpuc__type_in(const gpuc__check *check, int slot)
{
    return check->task->operands[slot].type;
}

/* Refuses a claimed view unless `fits`. `wanted` completes "and must hold ...". */
GPUC__SHARED gpuc_status gpuc__require_type(const gpuc__check *check, int slot, bool fits,
                                            const char *wanted);
GPUC__SHARED gpuc_status gpuc__require_exactly(const gpuc__check *check, int slot, gpuc_type type);
/* The type that a user function has, or a half float for its float. */
GPUC__SHARED gpuc_status gpuc__require_passable(const gpuc__check *check, int slot, gpuc_type type);
/* Integers of 32 or 64 bits that hold every number below `end`. */
GPUC__SHARED gpuc_status gpuc__require_indices(const gpuc__check *check, int slot, uint64_t end);
/* `rule` completes "and must have ...". */
GPUC__SHARED gpuc_status gpuc__require_count(const gpuc__check *check, int slot, uint64_t count,
                                             const char *rule);

/* Refuses a written view that overlaps another without being the same, or a held count. */
GPUC__SHARED gpuc_status gpuc__check_overlaps(const gpuc__check *check);
/* Refuses a command that names any of the scratch that the caller has supplied. */
GPUC__SHARED gpuc_status gpuc__check_apart(const gpuc_command *command, const gpuc_task *task,
                                           const gpuc_buffer *scratch, gpuc_rows bytes);

/* What a user function takes. */
typedef struct gpuc__signature {
    const gpuc_argument *views[GPUC_MAX_VIEWS], *parameter;
    int view_count;
} gpuc__signature;

/* Checks a GPUC_MAP of so many `inputs`, or with -1 a GPUC_FOR_EACH, and resolves its parameter. */
GPUC__SHARED gpuc_status gpuc__claim_function(gpuc__check *check, const gpuc_function *function,
                                              const char *name, int inputs,
                                              gpuc__signature *signature);
/* Checks a map over the source, which is claimed, and claims its second input if there is one. */
GPUC__SHARED gpuc_status gpuc__claim_map(gpuc__check *check, const gpuc_function *function,
                                         const char *name);

/* Stands in a constructor's list of views for a slot that it leaves empty. */
#define GPUC__ABSENT \
    {                \
        0            \
    }

/* The value of a constructor: a command with these fields. A reserved option that is set passes
 * into it, to be refused where it is used. Returned as one literal, it is built in the caller's
 * place. */
#define GPUC__COMMAND(options, ...)                                   \
    (__extension__(gpuc_command){                                     \
        __VA_ARGS__, .reserved = {options != &gpuc__zeros.defaults && \
                                  !gpuc__is_zero(options->reserved, sizeof options->reserved)}})

/* Each kind's check. */
#define GPUC__CHECKS(X)                                              \
    X(GPUC_CMD_MEMSET, gpuc__check_memset)                           \
    X(GPUC_CMD_COPY, gpuc__check_copy)                               \
    X(GPUC_CMD_FILL, gpuc__check_fill)                               \
    X(GPUC_CMD_SEQUENCE, gpuc__check_sequence)                       \
    X(GPUC_CMD_TRANSFORM, gpuc__check_transform)                     \
    X(GPUC_CMD_FOR_EACH, gpuc__check_for_each)                       \
    X(GPUC_CMD_REDUCE, gpuc__check_reduce)                           \
    X(GPUC_CMD_SCAN, gpuc__check_scan)                               \
    X(GPUC_CMD_SELECT, gpuc__check_select)                           \
    X(GPUC_CMD_UNIQUE, gpuc__check_unique)                           \
    X(GPUC_CMD_CONVERT, gpuc__check_convert)                         \
    X(GPUC_CMD_COMPUTE, gpuc__check_compute)                         \
    X(GPUC_CMD_ADJACENT_DIFFERENCE, gpuc__check_adjacent_difference) \
    X(GPUC_CMD_RANDOM, gpuc__check_random)                           \
    X(GPUC_CMD_REDUCE_SEGMENTS, gpuc__check_reduce_segments)         \
    X(GPUC_CMD_REDUCE_BY_KEY, gpuc__check_reduce_by_key)             \
    X(GPUC_CMD_SCAN_SEGMENTS, gpuc__check_scan_segments)             \
    X(GPUC_CMD_SCAN_BY_KEY, gpuc__check_scan_by_key)                 \
    X(GPUC_CMD_PARTITION, gpuc__check_partition)                     \
    X(GPUC_CMD_RUN_LENGTHS, gpuc__check_run_lengths)                 \
    X(GPUC_CMD_SORT, gpuc__check_sort)                               \
    X(GPUC_CMD_MERGE, gpuc__check_merge)                             \
    X(GPUC_CMD_GATHER, gpuc__check_gather)                           \
    X(GPUC_CMD_SCATTER, gpuc__check_scatter)                         \
    X(GPUC_CMD_HISTOGRAM, gpuc__check_histogram)                     \
    X(GPUC_CMD_LOWER_BOUND, gpuc__check_lower_bound)                 \
    X(GPUC_CMD_UPPER_BOUND, gpuc__check_upper_bound)

#define GPUC__DECLARE_CHECK(kind, function) GPUC__SHARED gpuc_status function(gpuc__check *check);
GPUC__CHECKS(GPUC__DECLARE_CHECK)

GPUC__SHARED const char *gpuc__kind_name(gpuc_kind kind)
{
    switch (kind) {
        GPUC_KINDS(GPUC__TEXT_CASE)
    }
    return "command";
}

/* The command's fields: the name, the GPUC_USES_ bit, and whether it is set. */
#define GPUC__FIELDS(X)                                                                      \
    X("op", GPUC_USES_OP, command->op)                                                       \
    X("exclusive", GPUC_USES_EXCLUSIVE, command->exclusive)                                  \
    X("indices", GPUC_USES_INDICES, command->indices)                                        \
    X("batch", GPUC_USES_BATCH, command->batch)                                              \
    X("period", GPUC_USES_PERIOD, command->period)                                           \
    X("width, height or pitch", GPUC_USES_ROWS,                                              \
      command->width | command->height | command->destination_pitch | command->source_pitch) \
    X("function", GPUC_USES_FUNCTION, command->function)                                     \
    X("map", GPUC_USES_MAP, command->map)                                                    \
    X("descending", GPUC_USES_DESCENDING, command->descending)                               \
    X("distinct", GPUC_USES_DISTINCT, command->distinct)                                     \
    X("saturate", GPUC_USES_SATURATE, command->saturate)                                     \
    X("seed, substream or first", GPUC_USES_RANDOM,                                          \
      command->seed | command->substream | command->first)                                   \
    X("value", GPUC_USES_VALUE, command->value.type)                                         \
    X("step", GPUC_USES_STEP, command->step.type)                                            \
    X("parameter", GPUC_USES_PARAMETER, command->parameter.type)

static uint64_t gpuc__fields_set(const gpuc_command *command)
{
#define GPUC__FIELD_BIT(name, bit, set) | ((set) ? (uint64_t)(bit) : 0)
    return 0 GPUC__FIELDS(GPUC__FIELD_BIT);
}

GPUC__SHARED gpuc_status gpuc__takes(const gpuc__check *check, uint64_t fields)
{
    const uint64_t extra = check->task->uses & ~fields;
    if (!extra)
        return GPUC_OK;
#define GPUC__FIELD_NAME(name, bit, set) extra &(bit) ? name:
    return gpuc__refuse("%s is set, and does not apply", GPUC__FIELDS(GPUC__FIELD_NAME) "a field");
}

static gpuc_status gpuc__claim_limit(gpuc__check *check, const char *name, uint32_t use,
                                     gpuc_place limit)
{
    gpuc_task *task = check->task;
    if (!(use & (GPUC__WALKED | GPUC__TABLE)))
        return gpuc__refuse("%s cannot take its count from the device", name);
    const uint64_t bit = use & GPUC__TABLE ? GPUC_USES_TABLE_LIMIT : GPUC_USES_LIMIT;
    gpuc_place *place = use & GPUC__TABLE ? &task->table_limit : &task->limit;
    if (task->uses & bit && (limit.memory != place->memory || limit.offset != place->offset))
        return gpuc__refuse("%s takes its count from another element than an earlier view does",
                            name);
    task->uses |= bit;
    *place = limit;
    return GPUC_OK;
}

static gpuc_status gpuc__check_walked(gpuc__check *check, const char *name, uint64_t count,
                                      bool roomy)
{
    if (!check->lead) {
        check->lead = name;
        check->task->count = count;
    }
    if (roomy ? count >= check->task->count : count == check->task->count)
        return GPUC_OK;
    return gpuc__refuse("%s has count %" PRIu64 ", and must have %s %" PRIu64 " of %s", name, count,
                        roomy ? "at least the" : "the", check->task->count, check->lead);
}

GPUC__SHARED gpuc_status gpuc__claim(gpuc__check *check, int slot, const char *name, uint32_t use)
{
    gpuc_task *task = check->task;
    gpuc_operand *operand = &task->operands[slot];
    gpuc_place limit;
    GPUC__TRY(
        gpuc__view_resolve(&check->command->views[slot], name, check->device, operand, &limit));
    check->names[slot] = name;
    check->shareable |= use & (GPUC__WALKED | GPUC__SHAREABLE) ? 1U << slot : 0;
    operand->written = use & GPUC__WRITTEN;
    task->uses |= operand->stride > 1 ? GPUC_USES_STRIDE : 0;
    task->uses |= use & GPUC__TABLE ? GPUC_USES_TABLE : 0;
    if (slot == GPUC_SECOND_DESTINATION && task->kind != GPUC_CMD_FOR_EACH)
        task->uses |= GPUC_USES_SECOND_DESTINATION;

    if (use & GPUC__NUMBERS)
        GPUC__TRY(gpuc__require_type(check, slot, gpuc__is_number(operand->type), "numbers"));
    if (use & GPUC__INDICES)
        GPUC__TRY(gpuc__require_indices(check, slot, 0));
    if (use & GPUC__SINGLE && operand->count != 1)
        return gpuc__refuse("%s has count %" PRIu64 ", and must be one element", name,
                            operand->count);
    if (use & GPUC__WALKED)
        GPUC__TRY(gpuc__check_walked(check, name, operand->count, use & GPUC__ROOMY));
    return limit.memory ? gpuc__claim_limit(check, name, use, limit) : GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__claim_like(gpuc__check *check, int slot, const char *name,
                                          uint32_t use, int model)
{
    GPUC__TRY(gpuc__claim(check, slot, name, use));
    return gpuc__require_exactly(check, slot, gpuc__type_in(check, model));
}

GPUC__SHARED gpuc_status gpuc__claim_count(gpuc__check *check)
{
    GPUC__TRY(gpuc__claim(check, GPUC_COUNT, "count", GPUC__SINGLE | GPUC__WRITTEN));
    return gpuc__require_exactly(check, GPUC_COUNT, GPUC_U64);
}

GPUC__SHARED gpuc_status gpuc__claim_offsets(gpuc__check *check)
{
    check->task->uses |= GPUC_USES_FAULT;
    return gpuc__claim(check, GPUC_TABLE, "offsets", GPUC__TABLE | GPUC__INDICES);
}

GPUC__SHARED gpuc_status gpuc__require_type(const gpuc__check *check, int slot, bool fits,
                                            const char *wanted)
{
    if (fits)
        return GPUC_OK;
    return gpuc__refuse("%s has the type %s, and must hold %s", check->names[slot],
                        gpuc__label(gpuc__type_in(check, slot)).text, wanted);
}

GPUC__SHARED gpuc_status gpuc__require_exactly(const gpuc__check *check, int slot, gpuc_type type)
{
    if (gpuc__type_in(check, slot) == type)
        return GPUC_OK;
    return gpuc__require_type(check, slot, false, gpuc__label(type).text);
}

GPUC__SHARED gpuc_status gpuc__require_passable(const gpuc__check *check, int slot, gpuc_type type)
{
    if (type == GPUC_F32 && gpuc__is_half(gpuc__type_in(check, slot)))
        return GPUC_OK;
    return gpuc__require_exactly(check, slot, type);
}

GPUC__SHARED gpuc_status gpuc__require_indices(const gpuc__check *check, int slot, uint64_t end)
{
    const gpuc_type type = gpuc__type_in(check, slot);
    GPUC__TRY(gpuc__require_type(check, slot, gpuc__is_integer(type) && GPUC_TYPE_SIZE(type) >= 4,
                                 "integers of 32 or 64 bits"));
    const uint64_t highest = type == GPUC_I32   ? INT32_MAX
                             : type == GPUC_U32 ? UINT32_MAX
                                                : INT64_MAX;
    return gpuc__require_type(check, slot, end <= highest + 1,
                              "64-bit integers, for so many elements");
}

GPUC__SHARED gpuc_status gpuc__require_count(const gpuc__check *check, int slot, uint64_t count,
                                             const char *rule)
{
    const uint64_t has = check->task->operands[slot].count;
    if (has == count)
        return GPUC_OK;
    return gpuc__refuse("%s has count %" PRIu64 ", and must have %" PRIu64 ": %s",
                        check->names[slot], has, count, rule);
}

static gpuc_status gpuc__check_kind(gpuc__check *check)
{
#define GPUC__CHECK_CASE(kind, function) \
    case kind:                           \
        return function(check);
    switch (check->command->kind) {
        GPUC__CHECKS(GPUC__CHECK_CASE)
    }
    return gpuc__refuse("kind is %d, which is no gpuc_kind", (int)check->command->kind);
}

static gpuc_status gpuc__check_command(gpuc__check *check)
{
    const gpuc_command *command = check->command;
    const uint8_t *flags = command->reserved_flags;
    if (!gpuc__is_zero(command->reserved, sizeof command->reserved) ||
        flags[0] | flags[1] | flags[2])
        return gpuc__refuse("reserved must be zero, in the command and in its options");
    GPUC__TRY(gpuc__check_kind(check));
    if (command->parameter.type && !check->parameter)
        return gpuc__refuse("parameter is set, but %s takes none",
                            command->function ? command->function->name
                            : command->map    ? command->map->name
                                              : "a command with no function");
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (!check->names[slot] &&
            (command->views[slot].buffer || command->views[slot].count_buffer))
            return gpuc__refuse("views[%d] is set, and does not apply", slot);
    return gpuc__check_overlaps(check);
}

GPUC__SHARED gpuc_status gpuc__command_resolve(const gpuc_device *device,
                                               const gpuc_command *command, gpuc_task *task)
{
    gpuc__check check;
    gpuc__clear(&check, sizeof check);
    check.command = command;
    check.device = device;
    check.task = task;

    gpuc__clear(task, sizeof *task);
    task->kind = command->kind;
    task->op = command->op;
    task->uses = gpuc__fields_set(command);
    task->batch = 1;
    task->period = UINT64_MAX;
    task->function = command->function;
    task->map = command->map;

    const gpuc_status status = gpuc__check_command(&check);
    if (status)
        gpuc__set_error(status, "%s: %s", gpuc__kind_name(command->kind), gpuc_last_error());
    return status;
}

/* ---- Gather, scatter, histogram and bounds ---- */

gpuc_command gpuc_cmd_gather(gpuc_view destination, gpuc_view source, gpuc_view indices,
                             const gpuc_gather_options *options)
{
    GPUC__DEFAULTS(gpuc_gather_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_GATHER,
        .views = {destination, GPUC__ABSENT, indices, GPUC__ABSENT, GPUC__ABSENT, source});
}

gpuc_command gpuc_cmd_scatter(gpuc_view destination, gpuc_view source, gpuc_view indices,
                              const gpuc_scatter_options *options)
{
    GPUC__DEFAULTS(gpuc_scatter_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_SCATTER, .distinct = options->distinct != 0,
                         .views = {destination, source, indices});
}

gpuc_command gpuc_cmd_histogram(gpuc_view bins, gpuc_view source,
                                const gpuc_histogram_options *options)
{
    GPUC__DEFAULTS(gpuc_histogram_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_HISTOGRAM, .value = options->lower, .step = options->upper,
        .views = {bins, source, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, options->edges});
}

gpuc_command gpuc_cmd_lower_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                  const gpuc_bound_options *options)
{
    GPUC__DEFAULTS(gpuc_bound_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_LOWER_BOUND, .descending = options->descending != 0,
        .views = {indices, queries, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, sorted});
}

gpuc_command gpuc_cmd_upper_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                  const gpuc_bound_options *options)
{
    gpuc_command command = gpuc_cmd_lower_bound(indices, sorted, queries, options);
    command.kind = GPUC_CMD_UPPER_BOUND;
    return command;
}

GPUC__SHARED gpuc_status gpuc__check_gather(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, 0));
    check->task->uses |= GPUC_USES_FAULT;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "indices", GPUC__WALKED | GPUC__INDICES));
    GPUC__TRY(gpuc__claim(check, GPUC_TABLE, "source", GPUC__TABLE));
    return gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT, GPUC_TABLE);
}

GPUC__SHARED gpuc_status gpuc__check_scatter(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DISTINCT));
    check->task->uses |= GPUC_USES_FAULT;
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "indices", GPUC__WALKED | GPUC__INDICES));
    return gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__TABLE | GPUC__WRITTEN,
                            GPUC_SOURCE);
}

static gpuc_status gpuc__check_integer_bins(gpuc__check *check)
{
    const bool is_signed = GPUC_TYPE_FAMILY(gpuc__type_in(check, GPUC_SOURCE)) == GPUC_SIGNED;
    const gpuc_scalar *const scalars[2] = {&check->command->value, &check->command->step};
    uint64_t *ends = check->task->value;
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "upper" : "lower";
        GPUC__TRY(gpuc__scalar_as(scalars[i], name, is_signed ? GPUC_I64 : GPUC_U64, &ends[i]));
        /* Elsewhere a scalar may wrap, but an end of a range must mean what it says. */
        const gpuc_type given = scalars[i]->type;
        const bool negative = given == GPUC_F64 ? scalars[i]->as.f64 < 0 : given == GPUC_I64;
        if (ends[i] >> 63 && gpuc__is_number(given) && negative != is_signed)
            return gpuc__refuse("%s is outside the range of %s", name, is_signed ? "i64" : "u64");
    }
    if (is_signed ? (int64_t)ends[0] >= (int64_t)ends[1] : ends[0] >= ends[1])
        return gpuc__refuse("lower must be below upper");
    ends[1] -= ends[0];
    return GPUC_OK;
}

static gpuc_status gpuc__check_float_bins(gpuc__check *check)
{
    gpuc_task *task = check->task;
    const bool wide = gpuc__type_in(check, GPUC_SOURCE) == GPUC_F64;
    const gpuc_type type = wide ? GPUC_F64 : GPUC_F32;
    GPUC__TRY(gpuc__scalar_as(&check->command->value, "lower", type, &task->value[0]));
    GPUC__TRY(gpuc__scalar_as(&check->command->step, "upper", type, &task->value[1]));
    const gpuc__number lower = {task->value[0]}, upper = {task->value[1]};
    const double span = wide ? upper.f64 - lower.f64 : (double)upper.f32 - (double)lower.f32;
    const gpuc_scalar scale = gpuc_real((double)task->operands[GPUC_DESTINATION].count / span);
    const double most = wide ? __DBL_MAX__ : (double)__FLT_MAX__;
    if (!(span > 0 && span <= most && scale.as.f64 <= most))
        return gpuc__refuse(
            "upper - lower is %g, and must be above 0, and with the bins' scale finite as %s", span,
            gpuc_type_name(type));
    return gpuc__scalar_as(&scale, "scale", type, &task->step);
}

GPUC__SHARED gpuc_status gpuc__check_histogram(gpuc__check *check)
{
    const bool edged = gpuc__given(check, GPUC_TABLE);
    GPUC__TRY(gpuc__takes(check, GPUC_USES_VALUE | GPUC_USES_STEP));
    if (edged && check->task->uses)
        return gpuc__refuse("edges is set, and so is lower or upper; give one or the other");
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "bins", GPUC__WRITTEN));
    GPUC__TRY(gpuc__require_indices(check, GPUC_DESTINATION, check->task->count + 1));
    const uint64_t bins = check->task->operands[GPUC_DESTINATION].count;
    if (bins < 1 || bins > UINT64_C(1) << 31)
        return gpuc__refuse("bins has count %" PRIu64 ", and must have from 1 to 2^31", bins);
    if (!edged)
        return gpuc__is_integer(gpuc__type_in(check, GPUC_SOURCE)) ? gpuc__check_integer_bins(check)
                                                                   : gpuc__check_float_bins(check);
    check->task->uses |= GPUC_USES_TABLE;
    GPUC__TRY(gpuc__claim_like(check, GPUC_TABLE, "edges", 0, GPUC_SOURCE));
    return gpuc__require_count(check, GPUC_TABLE, bins + 1, "one more than bins");
}

GPUC__SHARED gpuc_status gpuc__check_lower_bound(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING));
    GPUC__TRY(gpuc__claim(check, GPUC_TABLE, "sorted", GPUC__TABLE | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim_like(check, GPUC_SOURCE, "queries", GPUC__WALKED, GPUC_TABLE));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "indices", GPUC__OUTPUT));
    return gpuc__require_indices(check, GPUC_DESTINATION,
                                 check->task->operands[GPUC_TABLE].count + 1);
}

GPUC__SHARED gpuc_status gpuc__check_upper_bound(gpuc__check *check)
{
    return gpuc__check_lower_bound(check);
}

/* ---- Memset, copy, fill and convert ---- */

gpuc_command gpuc_cmd_memset(gpuc_view destination, uint32_t value,
                             const gpuc_memset_options *options)
{
    GPUC__DEFAULTS(gpuc_memset_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_MEMSET, .width = options->width,
                         .height = options->height, .destination_pitch = options->pitch,
                         .value = gpuc_uint(value), .views = {destination});
}

gpuc_command gpuc_cmd_copy(gpuc_view destination, gpuc_view source,
                           const gpuc_copy_options *options)
{
    GPUC__DEFAULTS(gpuc_copy_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_COPY, .width = options->width,
                         .height = options->height, .destination_pitch = options->destination_pitch,
                         .source_pitch = options->source_pitch, .views = {destination, source});
}

gpuc_command gpuc_cmd_fill(gpuc_view destination, gpuc_scalar value)
{
    return __extension__(gpuc_command){
        .kind = GPUC_CMD_FILL, .value = value, .views = {destination}};
}

gpuc_command gpuc_cmd_convert(gpuc_view destination, gpuc_view source,
                              const gpuc_convert_options *options)
{
    GPUC__DEFAULTS(gpuc_convert_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_CONVERT, .saturate = options->saturate != 0,
                         .views = {destination, source});
}

/* Leaves the pitch in the operand's stride, and says how many rows the view holds. */
static gpuc_status gpuc__claim_rows(gpuc__check *check, int slot, uint64_t *rows)
{
    const gpuc_command *command = check->command;
    const bool written = slot == GPUC_DESTINATION;
    const char *name = written ? "destination" : "source";
    GPUC__TRY(gpuc__claim(check, slot, name, GPUC__SHAREABLE | (written ? GPUC__WRITTEN : 0)));
    gpuc_operand *operand = &check->task->operands[slot];
    if (operand->stride > 1)
        return gpuc__refuse("%s has stride %" PRIu64 ", and must be dense to have rows", name,
                            operand->stride);

    const uint64_t size = GPUC_TYPE_SIZE(operand->type), own = command->views[slot].buffer->pitch;
    uint64_t pitch = written ? command->destination_pitch : command->source_pitch;
    if (!pitch && own % size)
        return gpuc__refuse("%s has a pitch of %" PRIu64 " bytes, which is not whole elements",
                            name, own);
    pitch = pitch ? pitch : own ? own / size : command->width;
    if (pitch < command->width)
        return gpuc__refuse("%s has pitch %" PRIu64 ", which is less than the width %" PRIu64, name,
                            pitch, command->width);
    operand->stride = pitch;

    *rows = operand->count < command->width ? 0 : (operand->count - command->width) / pitch + 1;
    if (command->height ? *rows < command->height : operand->count && !*rows)
        return gpuc__refuse("%s has count %" PRIu64 ", too few for width %" PRIu64
                            ", height %" PRIu64 " and pitch %" PRIu64,
                            name, operand->count, command->width, gpuc__max(command->height, 1),
                            pitch);
    *rows = command->height ? command->height : *rows;
    return GPUC_OK;
}

/* Claims the destination, and the source too if `last` is its slot, with rows or without. */
static gpuc_status gpuc__claim_area(gpuc__check *check, int last)
{
    gpuc_task *task = check->task;
    const uint64_t width = check->command->width;
    if (!(task->uses & GPUC_USES_ROWS)) {
        if (last == GPUC_SOURCE)
            GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
        return gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT);
    }
    if (!width)
        return gpuc__refuse("width is 0, and a height or a pitch needs one");

    uint64_t rows[2] = {0, 0};
    bool packed = true;
    for (int slot = 0; slot <= last; slot++) {
        GPUC__TRY(gpuc__claim_rows(check, slot, &rows[slot]));
        packed &= rows[slot] <= 1 || task->operands[slot].stride == width;
    }
    if (rows[last] != rows[0])
        return gpuc__refuse("destination holds %" PRIu64 " rows and source %" PRIu64
                            "; give a height",
                            rows[0], rows[last]);

    task->count = width * rows[0];
    for (int slot = 0; slot <= last; slot++) {
        task->operands[slot].count = task->count;
        task->operands[slot].stride = packed ? 1 : task->operands[slot].stride;
    }
    if (packed) {
        task->uses &= ~(uint64_t)GPUC_USES_ROWS;
    } else {
        task->width = width;
        task->height = rows[0];
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_memset(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_VALUE | GPUC_USES_ROWS));
    if (check->command->source_pitch)
        return gpuc__refuse("source_pitch is set, and does not apply");
    GPUC__TRY(gpuc__claim_area(check, GPUC_DESTINATION));
    const uint64_t size = GPUC_TYPE_SIZE(check->task->operands[GPUC_DESTINATION].type);
    GPUC__TRY(gpuc__require_type(check, GPUC_DESTINATION, size == 1 || size == 2 || size == 4,
                                 "elements of 1, 2 or 4 bytes"));
    return gpuc__scalar_as(&check->command->value, "value", size << 8 | GPUC_UNSIGNED,
                           check->task->value);
}

GPUC__SHARED gpuc_status gpuc__check_copy(gpuc__check *check)
{
    check->device = NULL;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_ROWS));
    GPUC__TRY(gpuc__claim_area(check, GPUC_SOURCE));
    return gpuc__require_exactly(check, GPUC_DESTINATION, check->task->operands[GPUC_SOURCE].type);
}

GPUC__SHARED gpuc_status gpuc__check_fill(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_VALUE));
    GPUC__TRY(gpuc__claim_area(check, GPUC_DESTINATION));
    return gpuc__scalar_as(&check->command->value, "value",
                           check->task->operands[GPUC_DESTINATION].type, check->task->value);
}

GPUC__SHARED gpuc_status gpuc__check_convert(gpuc__check *check)
{
    gpuc_task *task = check->task;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_SATURATE));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT | GPUC__NUMBERS));
    const gpuc_type from = gpuc__type_in(check, GPUC_SOURCE),
                    to = gpuc__type_in(check, GPUC_DESTINATION);
    if (from == to)
        task->kind = GPUC_CMD_COPY;
    if (from == to || !gpuc__is_integer(from) || !gpuc__is_integer(to))
        task->uses &= ~(uint64_t)GPUC_USES_SATURATE;
    return GPUC_OK;
}

/* ---- Reduce and scan ---- */

#define GPUC__COMBINING(which, is_exclusive, ...)                                                \
    GPUC__COMMAND(options, .kind = which, .op = options->op, .exclusive = is_exclusive,          \
                  .function = options->function, .map = options->map, .value = options->initial, \
                  .parameter = options->parameter, .views = {__VA_ARGS__})

gpuc_command gpuc_cmd_reduce(gpuc_view result, gpuc_view source, const gpuc_reduce_options *options)
{
    GPUC__DEFAULTS(gpuc_reduce_options, options);
    return GPUC__COMBINING(GPUC_CMD_REDUCE, false, result, source, options->second);
}

gpuc_command gpuc_cmd_reduce_segments(gpuc_view results, gpuc_view source, gpuc_view offsets,
                                      const gpuc_reduce_options *options)
{
    GPUC__DEFAULTS(gpuc_reduce_options, options);
    return GPUC__COMBINING(GPUC_CMD_REDUCE_SEGMENTS, false, results, source, options->second,
                           GPUC__ABSENT, GPUC__ABSENT, offsets);
}

gpuc_command gpuc_cmd_reduce_by_key(gpuc_view keys_out, gpuc_view results, gpuc_view count,
                                    gpuc_view keys, gpuc_view source,
                                    const gpuc_reduce_options *options)
{
    GPUC__DEFAULTS(gpuc_reduce_options, options);
    return GPUC__COMBINING(GPUC_CMD_REDUCE_BY_KEY, false, results, source, options->second, count,
                           keys_out, GPUC__ABSENT, keys);
}

gpuc_command gpuc_cmd_scan(gpuc_view destination, gpuc_view source,
                           const gpuc_scan_options *options)
{
    GPUC__DEFAULTS(gpuc_scan_options, options);
    return GPUC__COMBINING(GPUC_CMD_SCAN, options->exclusive != 0, destination, source,
                           options->second);
}

gpuc_command gpuc_cmd_scan_segments(gpuc_view destination, gpuc_view source, gpuc_view offsets,
                                    const gpuc_scan_options *options)
{
    GPUC__DEFAULTS(gpuc_scan_options, options);
    return GPUC__COMBINING(GPUC_CMD_SCAN_SEGMENTS, options->exclusive != 0, destination, source,
                           options->second, GPUC__ABSENT, GPUC__ABSENT, offsets);
}

gpuc_command gpuc_cmd_scan_by_key(gpuc_view destination, gpuc_view keys, gpuc_view source,
                                  const gpuc_scan_options *options)
{
    GPUC__DEFAULTS(gpuc_scan_options, options);
    return GPUC__COMBINING(GPUC_CMD_SCAN_BY_KEY, options->exclusive != 0, destination, source,
                           options->second, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, keys);
}

static bool gpuc__widens(gpuc_type from, gpuc_type to)
{
    const bool kindred =
        gpuc__is_float(from) ? gpuc__is_float(to)
        : GPUC_TYPE_FAMILY(from) == GPUC_UNSIGNED
            ? gpuc__is_integer(to)
            : GPUC_TYPE_FAMILY(from) == GPUC_SIGNED && GPUC_TYPE_FAMILY(to) == GPUC_SIGNED;
    return from == to || (kindred && GPUC_TYPE_SIZE(from) < GPUC_TYPE_SIZE(to));
}

static gpuc_status gpuc__check_user_operator(gpuc__check *check, bool may_be_empty)
{
    const gpuc_function *function = check->command->function;
    gpuc__signature signature;
    if (check->task->op)
        return gpuc__refuse("op and function are both set; give one");
    GPUC__TRY(gpuc__claim_function(check, function, "function", 2, &signature));
    for (int i = 0; i < signature.view_count; i++)
        if (signature.views[i]->type != function->result)
            return gpuc__refuse("function %s must take two inputs of the type that it returns",
                                function->name);
    if (may_be_empty && !check->command->value.type)
        return gpuc__refuse(
            "initial is unset, and function %s needs it as the result of no elements",
            function->name);
    return gpuc__require_passable(check, GPUC_DESTINATION, function->result);
}

static gpuc_status gpuc__check_built_in_operator(gpuc__check *check)
{
    const gpuc_operator op = check->task->op;
    const gpuc_type type = gpuc__type_in(check, GPUC_DESTINATION);
    if ((uint32_t)op > GPUC_ARGMAX)
        return gpuc__refuse("op is %d, which is no operator that combines", (int)op);
    GPUC__TRY(gpuc__require_type(check, GPUC_DESTINATION, gpuc__is_number(type), "numbers"));
    if (op >= GPUC_AND && op <= GPUC_XOR)
        GPUC__TRY(gpuc__require_type(check, GPUC_DESTINATION, gpuc__is_integer(type),
                                     "integers, for a bitwise op"));
    check->task->value[0] = gpuc__empty_result(op, type);
    return GPUC_OK;
}

/* Checks that what the source gives, through the map if there is one, suits the results. */
static gpuc_status gpuc__check_combined(gpuc__check *check)
{
    const gpuc_function *map = check->command->map;
    const gpuc_type to = gpuc__type_in(check, GPUC_DESTINATION);
    if (map)
        GPUC__TRY(gpuc__claim_map(check, map, "map"));
    const gpuc_type from = map ? map->result : gpuc__type_in(check, GPUC_SOURCE);
    if (check->task->op == GPUC_ARGMIN || check->task->op == GPUC_ARGMAX) {
        if (check->command->value.type)
            return gpuc__refuse("initial is set, and an arg operator takes none");
        if (!gpuc__is_number(from))
            return gpuc__refuse("%s gives structs, and must give numbers", map ? "map" : "source");
        /* The highest index of an unsigned type stands for none. */
        return gpuc__require_indices(check, GPUC_DESTINATION,
                                     check->task->count + (to == GPUC_U32));
    }
    if (map)
        return gpuc__require_passable(check, GPUC_DESTINATION, from);
    if (!gpuc__widens(from, to))
        return gpuc__refuse("source has the type %s, which does not widen to the %s of %s",
                            gpuc__label(from).text, gpuc__label(to).text,
                            check->names[GPUC_DESTINATION]);
    return GPUC_OK;
}

static gpuc_status gpuc__check_combining(gpuc__check *check, bool scan, const char *name,
                                         uint32_t use)
{
    const gpuc_command *command = check->command;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_OP | GPUC_USES_VALUE | GPUC_USES_FUNCTION |
                                     GPUC_USES_MAP | GPUC_USES_PARAMETER |
                                     (scan ? GPUC_USES_EXCLUSIVE : 0)));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, name, use | GPUC__WRITTEN));
    GPUC__TRY(command->function ? gpuc__check_user_operator(check, !scan || command->exclusive)
                                : gpuc__check_built_in_operator(check));
    GPUC__TRY(gpuc__check_combined(check));
    if (!command->value.type)
        return GPUC_OK;
    check->task->value[0] = 0;
    return gpuc__scalar_as(&command->value, "initial", gpuc__type_in(check, GPUC_DESTINATION),
                           check->task->value);
}

GPUC__SHARED gpuc_status gpuc__check_reduce(gpuc__check *check)
{
    /* The result of one element may be that element. */
    const bool alone = check->command->views[GPUC_SOURCE].count == 1;
    return gpuc__check_combining(check, false, "result",
                                 GPUC__SINGLE | (alone ? GPUC__SHAREABLE : 0));
}

GPUC__SHARED gpuc_status gpuc__check_reduce_segments(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_combining(check, false, "results", 0));
    GPUC__TRY(gpuc__claim_offsets(check));
    return gpuc__require_count(check, GPUC_TABLE, check->task->operands[GPUC_DESTINATION].count + 1,
                               "one more than results");
}

GPUC__SHARED gpuc_status gpuc__check_reduce_by_key(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_combining(check, false, "results", GPUC__WALKED | GPUC__ROOMY));
    GPUC__TRY(gpuc__claim(check, GPUC_THIRD, "keys", GPUC__WALKED));
    if (gpuc__given(check, GPUC_SECOND_DESTINATION))
        GPUC__TRY(gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "keys_out",
                                   GPUC__OUTPUT | GPUC__ROOMY, GPUC_THIRD));
    return gpuc__claim_count(check);
}

GPUC__SHARED gpuc_status gpuc__check_scan(gpuc__check *check)
{
    return gpuc__check_combining(check, true, "destination", GPUC__WALKED);
}

GPUC__SHARED gpuc_status gpuc__check_scan_segments(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_scan(check));
    return gpuc__claim_offsets(check);
}

GPUC__SHARED gpuc_status gpuc__check_scan_by_key(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_scan(check));
    return gpuc__claim(check, GPUC_THIRD, "keys", GPUC__WALKED);
}

/* ---- Compaction ---- */

gpuc_command gpuc_cmd_select(gpuc_view destination, gpuc_view count, gpuc_view source,
                             const gpuc_select_options *options)
{
    GPUC__DEFAULTS(gpuc_select_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_SELECT, .indices = options->indices != 0,
                         .function = options->predicate, .parameter = options->parameter,
                         .views = {destination, source, options->flags, count});
}

gpuc_command gpuc_cmd_partition(gpuc_view destination, gpuc_view count, gpuc_view source,
                                const gpuc_select_options *options)
{
    gpuc_command command = gpuc_cmd_select(destination, count, source, options);
    command.kind = GPUC_CMD_PARTITION;
    return command;
}

gpuc_command gpuc_cmd_unique(gpuc_view destination, gpuc_view count, gpuc_view source,
                             const gpuc_unique_options *options)
{
    GPUC__DEFAULTS(gpuc_unique_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_UNIQUE, .function = options->equal,
                         .parameter = options->parameter,
                         .views = {destination, source, GPUC__ABSENT, count});
}

gpuc_command gpuc_cmd_unique_by_key(gpuc_view keys_out, gpuc_view values_out, gpuc_view count,
                                    gpuc_view keys, gpuc_view values,
                                    const gpuc_unique_options *options)
{
    GPUC__DEFAULTS(gpuc_unique_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_UNIQUE, .function = options->equal,
                         .parameter = options->parameter,
                         .views = {keys_out, keys, values, count, values_out});
}

gpuc_command gpuc_cmd_run_lengths(gpuc_view destination, gpuc_view lengths, gpuc_view count,
                                  gpuc_view source, const gpuc_unique_options *options)
{
    GPUC__DEFAULTS(gpuc_unique_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_RUN_LENGTHS, .function = options->equal,
                         .parameter = options->parameter,
                         .views = {destination, source, GPUC__ABSENT, count, lengths});
}

/* `test` names the function, if the command has one, which looks at so many elements at once. */
static gpuc_status gpuc__check_compaction(gpuc__check *check, uint64_t options, const char *test,
                                          int inputs)
{
    const gpuc_function *function = check->command->function;
    GPUC__TRY(gpuc__takes(check, options | GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT | GPUC__ROOMY));
    GPUC__TRY(gpuc__claim_count(check));
    GPUC__TRY(
        check->command->indices
            ? gpuc__require_indices(check, GPUC_DESTINATION, check->task->count)
            : gpuc__require_exactly(check, GPUC_DESTINATION, gpuc__type_in(check, GPUC_SOURCE)));
    if (!function)
        return GPUC_OK;
    gpuc__signature signature;
    GPUC__TRY(gpuc__claim_function(check, function, test, inputs, &signature));
    if (function->result != GPUC_U8)
        return gpuc__refuse("%s %s must return bool", test, function->name);
    for (int i = 0; i < signature.view_count; i++)
        GPUC__TRY(gpuc__require_passable(check, GPUC_SOURCE, signature.views[i]->type));
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_select(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_compaction(check, GPUC_USES_INDICES, "predicate", 1));
    if (check->command->function)
        return gpuc__given(check, GPUC_SECOND)
                   ? gpuc__refuse("flags and predicate are both set; give one")
                   : GPUC_OK;
    if (!gpuc__given(check, GPUC_SECOND)) {
        check->task->operands[GPUC_SECOND] = check->task->operands[GPUC_SOURCE];
        return gpuc__require_type(check, GPUC_SOURCE,
                                  gpuc__is_integer(gpuc__type_in(check, GPUC_SOURCE)),
                                  "integers, to be its own flags");
    }
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "flags", GPUC__WALKED));
    return gpuc__require_type(check, GPUC_SECOND,
                              gpuc__is_integer(gpuc__type_in(check, GPUC_SECOND)), "integers");
}

GPUC__SHARED gpuc_status gpuc__check_partition(gpuc__check *check)
{
    return gpuc__check_select(check);
}

GPUC__SHARED gpuc_status gpuc__check_unique(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_compaction(check, 0, "equal", 2));
    if (!gpuc__given(check, GPUC_SECOND) && !gpuc__given(check, GPUC_SECOND_DESTINATION))
        return GPUC_OK;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "values", GPUC__WALKED));
    return gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "values_out",
                            GPUC__OUTPUT | GPUC__ROOMY, GPUC_SECOND);
}

GPUC__SHARED gpuc_status gpuc__check_run_lengths(gpuc__check *check)
{
    GPUC__TRY(gpuc__check_compaction(check, 0, "equal", 2));
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND_DESTINATION, "lengths", GPUC__OUTPUT | GPUC__ROOMY));
    return gpuc__require_indices(check, GPUC_SECOND_DESTINATION, check->task->count + 1);
}

/* ---- Sequences ---- */

gpuc_command gpuc_cmd_sequence(gpuc_view destination, const gpuc_sequence_options *options)
{
    GPUC__DEFAULTS(gpuc_sequence_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_SEQUENCE, .batch = options->batch,
                         .period = options->period, .function = options->function,
                         .value = options->start, .step = options->step,
                         .parameter = options->parameter,
                         .views = {destination, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT,
                                   GPUC__ABSENT, options->values});
}

gpuc_command gpuc_cmd_random(gpuc_view destination, uint64_t seed,
                             const gpuc_random_options *options)
{
    GPUC__DEFAULTS(gpuc_random_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_RANDOM, .seed = seed,
                         .substream = options->substream, .first = options->first,
                         .views = {destination});
}

static gpuc_status gpuc__check_ramp(gpuc__check *check)
{
    static const gpuc_scalar one = {GPUC_I64, {{1}}};
    const gpuc_command *command = check->command;
    const gpuc_type type = gpuc__type_in(check, GPUC_DESTINATION);
    gpuc_task *task = check->task;
    GPUC__TRY(gpuc__require_type(check, GPUC_DESTINATION, gpuc__is_number(type),
                                 "numbers, unless values or a function give them"));
    task->uses |= GPUC_USES_VALUE | GPUC_USES_STEP;
    if (command->value.type)
        GPUC__TRY(gpuc__scalar_as(&command->value, "start", type, task->value));
    return gpuc__scalar_as(command->step.type ? &command->step : &one, "step", type, &task->step);
}

static gpuc_status gpuc__check_sequence_values(gpuc__check *check)
{
    gpuc_task *task = check->task;
    GPUC__TRY(gpuc__claim_like(check, GPUC_TABLE, "values", GPUC__TABLE, GPUC_DESTINATION));
    const uint64_t count = task->operands[GPUC_TABLE].count;
    if (!count && task->count)
        return gpuc__refuse("values is empty");
    task->period = gpuc__min(task->period, count);
    task->uses |= task->uses & GPUC_USES_TABLE_LIMIT ? GPUC_USES_FAULT : 0;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_sequence(gpuc__check *check)
{
    const gpuc_command *command = check->command;
    gpuc_task *task = check->task;
    const uint64_t ramp = GPUC_USES_VALUE | GPUC_USES_STEP,
                   shape = GPUC_USES_BATCH | GPUC_USES_PERIOD;
    GPUC__TRY(gpuc__takes(check, ramp | shape | GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    if ((task->uses & ramp ? 1 : 0) + gpuc__given(check, GPUC_TABLE) + (command->function != NULL) >
        1)
        return gpuc__refuse("start and step, values, and function exclude one another");
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT));

    task->batch = gpuc__max(command->batch, 1);
    task->period = command->period ? command->period : UINT64_MAX;
    gpuc__signature signature;
    if (command->function) {
        GPUC__TRY(gpuc__claim_function(check, command->function, "function", 0, &signature));
        GPUC__TRY(gpuc__require_passable(check, GPUC_DESTINATION, command->function->result));
    } else {
        GPUC__TRY(gpuc__given(check, GPUC_TABLE) ? gpuc__check_sequence_values(check)
                                                 : gpuc__check_ramp(check));
    }

    if (gpuc__extent(task->period, task->batch, 0) >= task->count)
        task->period = UINT64_MAX;
    task->uses &= ~shape;
    task->uses |= task->batch > 1 ? GPUC_USES_BATCH : 0;
    task->uses |= task->period != UINT64_MAX ? GPUC_USES_PERIOD : 0;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_random(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_RANDOM));
    check->task->seed = check->command->seed;
    check->task->substream = check->command->substream;
    check->task->first = check->command->first;
    return gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT | GPUC__NUMBERS);
}

/* ---- Sort and merge ---- */

gpuc_command gpuc_cmd_sort(gpuc_view destination, gpuc_view source,
                           const gpuc_sort_options *options)
{
    GPUC__DEFAULTS(gpuc_sort_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_SORT, .descending = options->descending != 0,
        .views = {destination, source, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, options->offsets});
}

gpuc_command gpuc_cmd_sort_pairs(gpuc_view keys_out, gpuc_view values_out, gpuc_view keys,
                                 gpuc_view values, const gpuc_sort_options *options)
{
    GPUC__DEFAULTS(gpuc_sort_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_SORT, .descending = options->descending != 0,
        .views = {keys_out, keys, values, GPUC__ABSENT, values_out, options->offsets});
}

gpuc_command gpuc_cmd_argsort(gpuc_view indices, gpuc_view keys, const gpuc_sort_options *options)
{
    gpuc_command command = gpuc_cmd_sort(indices, keys, options);
    command.indices = true;
    return command;
}

gpuc_command gpuc_cmd_merge(gpuc_view destination, gpuc_view first, gpuc_view second,
                            const gpuc_merge_options *options)
{
    GPUC__DEFAULTS(gpuc_merge_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_MERGE, .descending = options->descending != 0,
                         .views = {destination, first, options->first_values, GPUC__ABSENT,
                                   options->values_out, second, options->second_values});
}

GPUC__SHARED gpuc_status gpuc__check_sort(gpuc__check *check)
{
    const bool pairs =
        gpuc__given(check, GPUC_SECOND) || gpuc__given(check, GPUC_SECOND_DESTINATION);
    const bool indices = check->command->indices;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING | (pairs ? 0 : GPUC_USES_INDICES)));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, pairs || indices ? "keys" : "source",
                          GPUC__WALKED | GPUC__NUMBERS));
    if (gpuc__given(check, GPUC_TABLE))
        GPUC__TRY(gpuc__claim_offsets(check));
    if (indices) {
        GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "indices", GPUC__OUTPUT));
        return gpuc__require_indices(check, GPUC_DESTINATION, check->task->count);
    }
    GPUC__TRY(gpuc__claim_like(check, GPUC_DESTINATION, pairs ? "keys_out" : "destination",
                               GPUC__OUTPUT, GPUC_SOURCE));
    if (!pairs)
        return GPUC_OK;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "values", GPUC__WALKED));
    return gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "values_out", GPUC__OUTPUT,
                            GPUC_SECOND);
}

GPUC__SHARED gpuc_status gpuc__check_merge(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "first", GPUC__WALKED | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim_like(check, GPUC_TABLE, "second", GPUC__TABLE, GPUC_SOURCE));
    GPUC__TRY(gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__WRITTEN, GPUC_SOURCE));
    const uint64_t second = check->task->operands[GPUC_TABLE].count,
                   both = check->task->count + second;
    GPUC__TRY(
        gpuc__require_count(check, GPUC_DESTINATION, both, "those of first and second together"));
    if (!gpuc__given(check, GPUC_SECOND) && !gpuc__given(check, GPUC_THIRD) &&
        !gpuc__given(check, GPUC_SECOND_DESTINATION))
        return GPUC_OK;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "first_values", GPUC__WALKED));
    GPUC__TRY(gpuc__claim_like(check, GPUC_THIRD, "second_values", GPUC__TABLE, GPUC_SECOND));
    GPUC__TRY(gpuc__require_count(check, GPUC_THIRD, second, "that of second"));
    GPUC__TRY(
        gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "values_out", GPUC__WRITTEN, GPUC_SECOND));
    return gpuc__require_count(check, GPUC_SECOND_DESTINATION, both, "that of destination");
}

/* ---- Transforms ---- */

gpuc_command gpuc_cmd_transform(gpuc_view destination, gpuc_view source,
                                const gpuc_function *function,
                                const gpuc_transform_options *options)
{
    GPUC__DEFAULTS(gpuc_transform_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_TRANSFORM, .function = function,
                         .parameter = options->parameter,
                         .views = {destination, source, options->second});
}

gpuc_command gpuc_cmd_for_each(const gpuc_view *views, size_t view_count,
                               const gpuc_function *function, const gpuc_for_each_options *options)
{
    GPUC__DEFAULTS(gpuc_for_each_options, options);
    gpuc_command command = GPUC__COMMAND(options, .kind = GPUC_CMD_FOR_EACH, .function = function,
                                         .parameter = options->parameter);
    if (views)
        memcpy(command.views, views, gpuc__min(view_count, GPUC_MAX_VIEWS) * sizeof *views);
    if (view_count > GPUC_MAX_VIEWS)
        command.views[GPUC_MAX_VIEWS - 1].flaw = GPUC__FLAW_TOO_MANY;
    return command;
}

gpuc_command gpuc_cmd_compute(gpuc_view destination, gpuc_view source, gpuc_operator op,
                              const gpuc_compute_options *options)
{
    GPUC__DEFAULTS(gpuc_compute_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_COMPUTE, .op = op, .value = options->value,
                         .views = {destination, source, options->second});
}

gpuc_command gpuc_cmd_adjacent_difference(gpuc_view destination, gpuc_view source,
                                          const gpuc_adjacent_difference_options *options)
{
    GPUC__DEFAULTS(gpuc_adjacent_difference_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_ADJACENT_DIFFERENCE,
                         .views = {destination, source});
}

GPUC__SHARED gpuc_status gpuc__check_transform(gpuc__check *check)
{
    const gpuc_function *function = check->command->function;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim_map(check, function, "function"));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT));
    return gpuc__require_passable(check, GPUC_DESTINATION, function->result);
}

GPUC__SHARED gpuc_status gpuc__check_for_each(gpuc__check *check)
{
    static const char *const names[GPUC_MAX_VIEWS] = {"views[0]", "views[1]", "views[2]",
                                                      "views[3]", "views[4]", "views[5]",
                                                      "views[6]", "views[7]"};
    const gpuc_function *function = check->command->function;
    gpuc__signature signature;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    GPUC__TRY(gpuc__claim_function(check, function, "function", -1, &signature));
    if (!signature.view_count)
        return gpuc__refuse("function %s takes no view", function->name);
    for (int slot = 0; slot < signature.view_count; slot++) {
        const gpuc_argument *argument = signature.views[slot];
        const uint32_t written = argument->role == GPUC_OUT ? GPUC__WRITTEN : 0;
        GPUC__TRY(gpuc__claim(check, slot, names[slot],
                              written | (slot ? GPUC__SHAREABLE : GPUC__WALKED)));
        GPUC__TRY(gpuc__require_exactly(check, slot, argument->type));
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_compute(gpuc__check *check)
{
    const gpuc_command *command = check->command;
    const gpuc_operator op = command->op;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_OP | GPUC_USES_VALUE));
    if ((uint32_t)op > GPUC_SQUARE_ROOT || op == GPUC_ARGMIN || op == GPUC_ARGMAX)
        return gpuc__refuse("op is %d, which is no operator on elements", (int)op);
    if (gpuc__given(check, GPUC_SECOND) + (command->value.type != 0) != (op < GPUC_NEGATE))
        return gpuc__refuse("op is %d, which takes %s", (int)op,
                            op < GPUC_NEGATE ? "one of second and value"
                                             : "neither second nor value");

    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED | GPUC__NUMBERS));
    const gpuc_type type = gpuc__type_in(check, GPUC_SOURCE);
    if (op >= GPUC_AND && op <= GPUC_XOR)
        GPUC__TRY(gpuc__require_type(check, GPUC_SOURCE, gpuc__is_integer(type),
                                     "integers, for a bitwise op"));
    if (op == GPUC_SQUARE_ROOT)
        GPUC__TRY(gpuc__require_type(check, GPUC_SOURCE, gpuc__is_float(type),
                                     "floats, for a square root"));
    if (gpuc__given(check, GPUC_SECOND))
        GPUC__TRY(gpuc__claim_like(check, GPUC_SECOND, "second", GPUC__WALKED, GPUC_SOURCE));
    if (command->value.type)
        GPUC__TRY(gpuc__scalar_as(&command->value, "value", type, check->task->value));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT));
    const bool compares = op >= GPUC_EQUAL && op <= GPUC_GREATER_EQUAL;
    return gpuc__require_exactly(check, GPUC_DESTINATION, compares ? (gpuc_type)GPUC_U8 : type);
}

GPUC__SHARED gpuc_status gpuc__check_adjacent_difference(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, 0));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED | GPUC__NUMBERS));
    return gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT, GPUC_SOURCE);
}

GPUC__SHARED gpuc_status gpuc__check_process(const gpuc_context *context)
{
    if (gpuc__forked(&context->fork_mark))
        return gpuc__fail(GPUC_ERROR_SYSTEM,
                          "this object was made before a fork, and only works in "
                          "the parent; open a new device in the child");
    return GPUC_OK;
}

static void gpuc__context_destroy(gpuc__object *object)
{
    gpuc_context *context = (gpuc_context *)object;
    const gpuc__host host = context->host;
    if (context->catalog)
        gpuc__catalog_destroy(context->catalog);
    gpuc__fork_mark_clear(&context->fork_mark);
    gpuc__free(&host.table, context);
}

gpuc_status gpuc_context_create(const gpuc_context_options *options, gpuc_context **context)
{
    GPUC__REQUIRE(context);
    GPUC__DEFAULTS(gpuc_context_options, options);
    GPUC__REQUIRE_RESERVED(options);
    if (!options->allocate != !options->free)
        return gpuc__refuse("%s: options has only one of allocate and free", __func__);

    gpuc__host host;
    gpuc__host_init(&host, options);
    gpuc_context *made = GPUC__NEW(&host.table, gpuc_context, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&made->object, gpuc__context_destroy);
    made->host = host;
    made->forbid_staging = options->forbid_staging != 0;
    gpuc__fork_mark_set(&made->fork_mark);

    gpuc__catalog *catalog;
    const gpuc_status status = gpuc__catalog_create(&made->host, options, &catalog);
    if (status) {
        gpuc__context_destroy(&made->object);
        return status;
    }
    made->catalog = catalog;
    *context = made;
    return GPUC_OK;
}

void gpuc_context_retain(gpuc_context *context)
{
    gpuc__retain(context);
}

void gpuc_context_release(gpuc_context *context)
{
    if (context && !gpuc__forked(&context->fork_mark))
        gpuc__release(context);
}

gpuc_status gpuc_context_devices(gpuc_context *context, const gpuc_device_info **devices,
                                 size_t *count)
{
    GPUC__REQUIRE(context);
    GPUC__REQUIRE(devices);
    GPUC__REQUIRE(count);
    GPUC__TRY(gpuc__check_process(context));
    return gpuc__catalog_devices(context->catalog, devices, count);
}

gpuc_status gpuc_context_explain(gpuc_context *context, const char **text)
{
    GPUC__REQUIRE(context);
    GPUC__REQUIRE(text);
    GPUC__TRY(gpuc__check_process(context));
    return gpuc__catalog_explain(context->catalog, text);
}

gpuc_status gpuc_context_attribute(gpuc_context *context, const char *id, const char *name,
                                   gpuc_attribute *value)
{
    GPUC__REQUIRE(context);
    GPUC__REQUIRE(id);
    GPUC__REQUIRE(name);
    GPUC__REQUIRE(value);
    GPUC__TRY(gpuc__check_process(context));
    return gpuc__catalog_attribute(context->catalog, id, name, value);
}

GPUC__SHARED gpuc_status gpuc__context_or_new(gpuc_context *given, gpuc_context **context)
{
    if (!given)
        return gpuc_context_create(NULL, context);
    GPUC__TRY(gpuc__check_process(given));
    gpuc__retain(given);
    *context = given;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__release_in(const gpuc_device *device, void *object)
{
    if (!gpuc__forked(&device->context->fork_mark))
        gpuc__release(object);
}

GPUC__SHARED void gpuc__discard(gpuc_device *device, void *object)
{
    if (!gpuc__drop(object))
        return;
    gpuc__object *dead = (gpuc__object *)object;
    dead->next = __atomic_load_n(&device->garbage, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&device->garbage, &dead->next, dead, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
}

GPUC__SHARED void gpuc__collect(gpuc_device *device)
{
    if (!gpuc__load(&device->garbage))
        return;
    gpuc__object *dead = __atomic_exchange_n(&device->garbage, NULL, __ATOMIC_ACQUIRE);
    while (dead) {
        gpuc__object *next = dead->next;
        dead->destroy(dead);
        dead = next;
    }
}

GPUC__SHARED void gpuc__free_child(gpuc_device *device, void *child)
{
    gpuc__free(device->host, child);
    gpuc__release(device);
}

static void gpuc__device_destroy(gpuc__object *object)
{
    gpuc_device *device = (gpuc_device *)object;
    const gpuc_device_table *cpu = gpuc__cpu_plugin()->device;
    if (device->staging.stream)
        cpu->stream_destroy(device->staging.stream);
    if (device->staging.device)
        cpu->close(device->staging.device);
    if (device->foreign_stream)
        device->table->stream_destroy(device->foreign_stream);
    for (uint32_t i = 0; i < device->root; i++) {
        const gpuc__runner *runner = &device->runners[i];
        if (runner->table && runner->table->close)
            runner->table->close(runner->state);
    }
    if (device->runners[device->root].table)
        device->table->close(device->handle);
    pthread_mutex_destroy(&device->mutex);
    gpuc_context *context = device->context;
    gpuc__free(device->host, device);
    gpuc__release(context);
}

/* A runner has its table once it is open. */
static gpuc_status gpuc__device_start(gpuc_device *device)
{
    const gpuc_plugin *const *plugins = device->choice->plugins, *root = plugins[device->root];
    void *native = NULL;
    GPUC__TRY(device->table->open(device->host, device->choice->ordinal, &device->handle, &native));
    device->runners[device->root].table = root->commands;
    device->runners[device->root].state = device->handle;
    if (root->extension)
        device->graphs = (const gpuc_graph_table *)root->extension(GPUC_GRAPH_EXTENSION);

    for (uint32_t i = 0; i < device->root; i++) {
        const gpuc_command_table *table = plugins[i]->commands;
        if (table->open)
            GPUC__TRY(table->open(device->host, native, &device->runners[i].state));
        device->runners[i].table = table;
    }
    return gpuc_stream_create(device, NULL, &device->stream);
}

typedef struct gpuc__device_request {
    gpuc_context *context;
    gpuc_device **device;
} gpuc__device_request;

static gpuc_status gpuc__device_attempt(void *user, const gpuc__choice *choice)
{
    const gpuc__device_request *request = (const gpuc__device_request *)user;
    gpuc_device *device = GPUC__NEW(&choice->host.table, gpuc_device, 1);
    if (!device)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&device->object, gpuc__device_destroy);
    gpuc__retain(request->context);
    device->users = 1;
    device->context = request->context;
    device->choice = choice;
    device->host = &choice->host.table;
    device->root = choice->plugin_count - 1;
    device->table = choice->plugins[device->root]->device;
    pthread_mutex_init(&device->mutex, NULL);

    const gpuc_status status = gpuc__device_start(device);
    if (status)
        gpuc__device_destroy(&device->object);
    else
        *request->device = device;
    return status;
}

gpuc_status gpuc_device_open(gpuc_context *context, const char *name, gpuc_device **device)
{
    GPUC__REQUIRE(device);
    gpuc__device_request request = {NULL, device};
    GPUC__TRY(gpuc__context_or_new(context, &request.context));
    const gpuc_status status =
        gpuc__catalog_open(request.context->catalog, name, gpuc__device_attempt, &request);
    gpuc__release(request.context);
    return status;
}

void gpuc_device_retain(gpuc_device *device)
{
    if (device)
        __atomic_add_fetch(&device->users, 1, __ATOMIC_RELAXED);
}

void gpuc_device_release(gpuc_device *device)
{
    if (!device || __atomic_sub_fetch(&device->users, 1, __ATOMIC_ACQ_REL))
        return;
    gpuc_stream_release(device->stream);
    gpuc__release_in(device, device);
}

gpuc_stream *gpuc_device_stream(gpuc_device *device)
{
    return device ? device->stream : NULL;
}

const gpuc_device_info *gpuc_device_describe(const gpuc_device *device)
{
    return device ? &device->choice->info : NULL;
}

gpuc_status gpuc_device_memory(gpuc_device *device, uint64_t *available, uint64_t *total)
{
    GPUC__REQUIRE(device);
    GPUC__TRY(gpuc__check_process(device->context));
    uint64_t unwanted[2];
    return device->table->memory(device->handle, available ? available : &unwanted[0],
                                 total ? total : &unwanted[1]);
}

gpuc_status gpuc_device_attribute(gpuc_device *device, const char *name, gpuc_attribute *value)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(name);
    GPUC__REQUIRE(value);
    GPUC__TRY(gpuc__check_process(device->context));
    return gpuc__choice_attribute(device->choice, device->handle, name, value);
}

gpuc_status gpuc_device_definition(gpuc_device *device, const char *id, gpuc_definition *definition)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(id);
    GPUC__REQUIRE(definition);
    return device->host->definition(device->host, id, definition);
}

gpuc_status gpuc_device_definitions(gpuc_device *device, const gpuc_definition **definitions,
                                    size_t *count)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(definitions);
    GPUC__REQUIRE(count);
    *definitions = device->choice->definitions;
    *count = device->choice->definition_count;
    return GPUC_OK;
}

/* ---- Events ---- */
/* ---- Jobs, and the streams that run them ---- */

/* A command that has been checked and planned. */
typedef struct gpuc__job {
    gpuc_task task;
    gpuc_plan plan;
    const gpuc__runner *runner; /* NULL when it passes through the host */
} gpuc__job;

/* When the job has no runner, the thread's message says why. */
GPUC__SHARED gpuc_status gpuc__job_prepare(gpuc_device *device, const gpuc_command *command,
                                           gpuc__job *job);

/* The most objects that one submit or launch holds, and the most that a stream does. */
enum { GPUC__HOLDS_AT_ONCE = 2 * GPUC_MAX_VIEWS + 1, GPUC__HOLDS = 1024 };

struct gpuc_stream {
    gpuc__object object;
    gpuc_device *device;
    void *handle, *native;
    pthread_mutex_t mutex; /* guards the rest, and orders the calls that queue work */
    gpuc_buffer *scratch;
    gpuc_rows scratch_range;
    bool scratch_supplied;
    gpuc_buffer *error_word; /* from the first command that can fault */
    bool may_have_faulted;
    /* A ring of what queued work uses. The holds before `checkpoint_at` belong to work that the
     * event `checkpoint` follows, so a full ring waits for that and not for everything. */
    uint64_t first_hold, next_hold, checkpoint_at;
    void *checkpoint;
    void *holds[GPUC__HOLDS];
};

/* These need the stream's mutex. Make room, queue the work, and then hold what it uses. */
GPUC__SHARED gpuc_status gpuc__stream_make_room(gpuc_stream *stream);
GPUC__SHARED gpuc_status gpuc__job_run(gpuc_stream *stream, const gpuc_command *command,
                                       const gpuc__job *job, gpuc_place scratch,
                                       gpuc_buffer *error_word);
GPUC__SHARED void gpuc__stream_hold(gpuc_stream *stream, void *object);

/* All three, with the stream's own scratch and error word. */
GPUC__SHARED gpuc_status gpuc__stream_queue(gpuc_stream *stream, const gpuc_command *command,
                                            const gpuc__job *job);

static inline gpuc_work gpuc__job_work(const gpuc__job *job, gpuc_place scratch,
                                       const gpuc_buffer *error_word)
{
    const gpuc_work work = {&job->task,
                            &job->plan,
                            scratch,
                            {error_word ? error_word->allocation.memory : NULL, 0},
                            {0}};
    return work;
}

/* An error word is one GPUC_U64, of which kernels set the low half. But for the first, these need
 * the stream's mutex too. */
GPUC__SHARED gpuc_status gpuc__ensure_error_word(gpuc_device *device, gpuc_buffer **word);
GPUC__SHARED gpuc_status gpuc__move_error_word(gpuc_stream *stream, gpuc_buffer *word,
                                               uint64_t *value, bool to_host);
/* Reads and clears the stream's. It blocks. */
GPUC__SHARED gpuc_status gpuc__report_fault(gpuc_stream *stream);
/* Queues the move of an exec's into the stream's. */
GPUC__SHARED gpuc_status gpuc__pass_fault(gpuc_stream *stream, gpuc_buffer *word);

/* Runs a job that has no runner, and blocks. It needs the stream's mutex too. */
GPUC__SHARED gpuc_status gpuc__stage(gpuc_stream *stream, const gpuc_command *command,
                                     const gpuc_task *task, gpuc_buffer *error_word);

/* Moves rows of any device's buffer to or from packed host memory, after the stream's earlier work
 * if it is the stream's device's, and blocks. */
GPUC__SHARED gpuc_status gpuc__transfer(gpuc_stream *stream, const gpuc_buffer *buffer,
                                        gpuc_rows rows, void *host, bool to_host);

/* Lowers `count` to what the device holds for the view, if it holds anything. */
GPUC__SHARED gpuc_status gpuc__read_limit(gpuc_stream *stream, const gpuc_view *view,
                                          uint64_t *count);

struct gpuc_event {
    gpuc__object object;
    gpuc_device *device;
    void *handle;
};

static void gpuc__event_destroy(gpuc__object *object)
{
    gpuc_event *event = (gpuc_event *)object;
    event->device->table->event_destroy(event->handle);
    gpuc__free_child(event->device, event);
}

gpuc_status gpuc_event_create(gpuc_device *device, gpuc_event **event)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(event);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_event *made = GPUC__NEW(device->host, gpuc_event, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    const gpuc_status status = device->table->event_create(device->handle, &made->handle);
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__event_destroy);
    gpuc__retain(device);
    made->device = device;
    *event = made;
    return GPUC_OK;
}

void gpuc_event_retain(gpuc_event *event)
{
    gpuc__retain(event);
}

void gpuc_event_release(gpuc_event *event)
{
    if (event)
        gpuc__release_in(event->device, event);
}

static gpuc_status gpuc__queue_event(gpuc_stream *stream, gpuc_event *event, bool record)
{
    const gpuc_device_table *table = stream->device->table;
    GPUC__TRY(gpuc__check_process(stream->device->context));
    pthread_mutex_lock(&stream->mutex);
    gpuc_status status = gpuc__stream_make_room(stream);
    if (!status) {
        status = record ? table->event_record(event->handle, stream->handle)
                        : table->stream_wait_event(stream->handle, event->handle);
        gpuc__stream_hold(stream, event);
    }
    pthread_mutex_unlock(&stream->mutex);
    return status;
}

gpuc_status gpuc_event_record(gpuc_event *event, gpuc_stream *stream)
{
    GPUC__REQUIRE(event);
    GPUC__REQUIRE(stream);
    if (event->device != stream->device)
        return gpuc__refuse("%s: stream is on another device than event", __func__);
    return gpuc__queue_event(stream, event, true);
}

gpuc_status gpuc_stream_wait_event(gpuc_stream *stream, gpuc_event *event)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(event);
    if (event->device != stream->device)
        return gpuc_event_wait(event);
    return gpuc__queue_event(stream, event, false);
}

gpuc_status gpuc_event_wait(gpuc_event *event)
{
    GPUC__REQUIRE(event);
    GPUC__TRY(gpuc__check_process(event->device->context));
    return event->device->table->event_wait(event->handle, NULL);
}

gpuc_status gpuc_event_poll(gpuc_event *event, bool *done)
{
    GPUC__REQUIRE(event);
    GPUC__REQUIRE(done);
    GPUC__TRY(gpuc__check_process(event->device->context));
    return event->device->table->event_wait(event->handle, done);
}

/* ---- Execs: task graphs that are ready to launch ---- */
/* ---- Task graphs ---- */

/* A node's command, planned, holding its buffers. It never changes, so graphs and execs share it.
 */
typedef struct gpuc__step {
    gpuc__object object;
    gpuc_device *device;
    gpuc_command command;
    gpuc__job job;
} gpuc__step;

GPUC__SHARED gpuc_status gpuc__step_create(gpuc_device *device, const gpuc_command *command,
                                           gpuc__step **step);

typedef struct gpuc__vertex {
    gpuc__step *step;
    size_t first_dependency, dependency_count; /* in the graph's one list */
    uint64_t seen; /* by which call of gpuc_graph_add, as a dependency */
} gpuc__vertex;

struct gpuc_graph {
    gpuc__object object;
    gpuc_device *device;
    uint32_t tag;           /* the upper half of its nodes, which tells them from another graph's */
    pthread_mutex_t mutex;  /* guards the rest */
    gpuc__vertex *vertices; /* each after its dependencies */
    size_t count, capacity;
    uint32_t *dependencies;
    size_t dependency_count, dependency_capacity;
    uint64_t additions;
};

/* The index of a node among the `count` with this tag, or -1. */
static inline int64_t gpuc__node_index(gpuc_node node, uint32_t tag, size_t count)
{
    const uint32_t index = (uint32_t)node - 1;
    return node >> 32 == tag && index < count ? (int64_t)index : -1;
}

enum { GPUC__SCRATCH_ALIGNMENT = 256 };

typedef struct gpuc__exec_node {
    gpuc__step *step;
    gpuc_buffer *scratch; /* a part of it is this node's alone */
    uint64_t scratch_offset, scratch_bytes;
    size_t first_dependency, dependency_count;
} gpuc__exec_node;

/* The time between two sets. A launch holds the era in which it was queued, and an era holds what
 * the set that ended it replaced, and the next era. So a launch keeps all that it uses. */
typedef struct gpuc__era gpuc__era;
struct gpuc__era {
    gpuc__object object;
    gpuc_device *device;
    gpuc__era *later;
    gpuc__exec_node replaced;
    void *native;
};

struct gpuc_exec {
    gpuc__object object;
    gpuc_device *device;
    uint32_t tag, count;
    uint32_t *dependencies;
    pthread_mutex_t mutex; /* guards the rest; it is taken before a stream's */
    gpuc__exec_node *nodes;
    gpuc__era *era;
    gpuc_buffer *error_word; /* once any node can fault */
    void *native;            /* the plugin's exec; NULL to run the nodes one by one */
    bool stale;              /* a failed set has left `native` in doubt */
    /* An event after the latest launch. Its stream is only compared: a stream that has gone was
     * waited for. */
    void *launched;
    const gpuc_stream *launched_on;
};

static void gpuc__exec_node_release(const gpuc__exec_node *node)
{
    gpuc__release(node->step);
    gpuc__release(node->scratch);
}

static void gpuc__era_destroy(gpuc__object *object)
{
    for (gpuc__era *era = (gpuc__era *)object, *later; era;
         era = gpuc__drop(later) ? later : NULL) {
        later = era->later;
        if (era->native)
            era->device->graphs->destroy(era->native);
        gpuc__exec_node_release(&era->replaced);
        gpuc__free_child(era->device, era);
    }
}

static gpuc__era *gpuc__era_create(gpuc_device *device)
{
    gpuc__era *era = GPUC__NEW(device->host, gpuc__era, 1);
    if (era) {
        gpuc__object_init(&era->object, gpuc__era_destroy);
        gpuc__retain(device);
        era->device = device;
    }
    return era;
}

static gpuc_work gpuc__exec_work(const gpuc_exec *exec, uint32_t index)
{
    const gpuc__exec_node *node = &exec->nodes[index];
    const gpuc_place scratch = {node->scratch->allocation.memory, node->scratch_offset};
    return gpuc__job_work(&node->step->job, scratch, exec->error_word);
}

static gpuc_status gpuc__exec_admit(gpuc_exec *exec, const gpuc__step *step)
{
    return step->job.task.uses & GPUC_USES_FAULT
               ? gpuc__ensure_error_word(exec->device, &exec->error_word)
               : GPUC_OK;
}

static bool gpuc__is_native(const gpuc_device *device, const gpuc__exec_node *node)
{
    return device->graphs && node->step->job.runner == &device->runners[device->root];
}

/* Makes the plugin's exec of the nodes as they are now, or none if it cannot take them all. */
static gpuc_status gpuc__exec_build(const gpuc_exec *exec, void **native)
{
    gpuc_device *device = exec->device;
    *native = NULL;
    bool possible = exec->count > 0;
    for (uint32_t i = 0; i < exec->count; i++)
        possible &= gpuc__is_native(device, &exec->nodes[i]);
    if (!possible)
        return GPUC_OK;

    gpuc_graph_node *nodes = GPUC__NEW(device->host, gpuc_graph_node, exec->count);
    if (!nodes)
        return GPUC_ERROR_MEMORY;
    for (uint32_t i = 0; i < exec->count; i++) {
        nodes[i].work = gpuc__exec_work(exec, i);
        nodes[i].dependencies = exec->dependencies + exec->nodes[i].first_dependency;
        nodes[i].dependency_count = exec->nodes[i].dependency_count;
    }
    const gpuc_status status = device->graphs->create(device->handle, nodes, exec->count, native);
    gpuc__free(device->host, nodes);
    if (status)
        *native = NULL;
    if (status != GPUC_ERROR_UNSUPPORTED)
        return status;
    gpuc__log(device->host, GPUC_LOG_WARNING, "a task graph runs node by node: %s",
              gpuc_last_error());
    return GPUC_OK;
}

/* Begins a new era, after node `index` has taken the place of `replaced`, whose holds pass to the
 * old one. The plugin's exec is updated, or else made anew. On failure the holds stay put. */
static gpuc_status gpuc__exec_renew(gpuc_exec *exec, uint32_t index,
                                    const gpuc__exec_node *replaced)
{
    gpuc_device *device = exec->device;
    gpuc__era *ending = exec->era, *next = gpuc__era_create(device);
    if (!next)
        return GPUC_ERROR_MEMORY;
    const gpuc_work work = gpuc__exec_work(exec, index);
    const bool updatable =
        exec->native && !exec->stale && gpuc__is_native(device, &exec->nodes[index]);
    if (!updatable || device->graphs->set(exec->native, index, &work)) {
        void *native;
        const gpuc_status status = gpuc__exec_build(exec, &native);
        exec->stale = status && (exec->stale || updatable);
        if (status) {
            gpuc__release(next);
            return status;
        }
        ending->native = exec->native;
        exec->native = native;
    }
    if (replaced)
        ending->replaced = *replaced;
    gpuc__retain(next);
    ending->later = exec->era = next;
    gpuc__release(ending);
    return GPUC_OK;
}

static void gpuc__exec_destroy(gpuc__object *object)
{
    gpuc_exec *exec = (gpuc_exec *)object;
    gpuc_device *device = exec->device;
    if (exec->native)
        device->graphs->destroy(exec->native);
    if (exec->era)
        device->table->event_destroy(exec->launched);
    gpuc__release(exec->era);
    gpuc__release(exec->error_word);
    for (uint32_t i = 0; i < exec->count; i++)
        gpuc__exec_node_release(&exec->nodes[i]);
    gpuc__free(device->host, exec->nodes);
    gpuc__free(device->host, exec->dependencies);
    pthread_mutex_destroy(&exec->mutex);
    gpuc__free_child(device, exec);
}

/* Takes the graph's nodes, and gives them their parts of one scratch buffer. */
static gpuc_status gpuc__exec_copy(gpuc_exec *exec, const gpuc_graph *graph)
{
    const gpuc_host *host = exec->device->host;
    exec->nodes = GPUC__NEW(host, gpuc__exec_node, graph->count);
    exec->dependencies = GPUC__NEW(host, uint32_t, graph->dependency_count);
    if (!exec->nodes || !exec->dependencies)
        return GPUC_ERROR_MEMORY;
    if (graph->dependency_count)
        memcpy(exec->dependencies, graph->dependencies, graph->dependency_count * sizeof(uint32_t));

    uint64_t total = 0;
    for (; exec->count < graph->count; exec->count++) {
        const gpuc__vertex *vertex = &graph->vertices[exec->count];
        GPUC__TRY(gpuc__exec_admit(exec, vertex->step));
        const uint64_t bytes =
            gpuc__round_up(vertex->step->job.plan.scratch_bytes, GPUC__SCRATCH_ALIGNMENT);
        const gpuc__exec_node node = {
            vertex->step, NULL, total, bytes, vertex->first_dependency, vertex->dependency_count};
        gpuc__retain(node.step);
        exec->nodes[exec->count] = node;
        total += bytes;
    }
    gpuc_buffer *scratch;
    GPUC__TRY(gpuc__scratch_create(exec->device, total, &scratch));
    for (uint32_t i = 0; i < exec->count; i++)
        gpuc__retain(exec->nodes[i].scratch = scratch);
    gpuc__release(scratch);
    return GPUC_OK;
}

/* An exec has its era once it has its event. */
static gpuc_status gpuc__exec_start(gpuc_exec *exec, gpuc_graph *graph)
{
    gpuc_device *device = exec->device;
    pthread_mutex_lock(&graph->mutex);
    const gpuc_status status = gpuc__exec_copy(exec, graph);
    pthread_mutex_unlock(&graph->mutex);
    GPUC__TRY(status);
    GPUC__TRY(device->table->event_create(device->handle, &exec->launched));
    exec->era = gpuc__era_create(device);
    if (!exec->era) {
        device->table->event_destroy(exec->launched);
        return GPUC_ERROR_MEMORY;
    }
    return gpuc__exec_build(exec, &exec->native);
}

gpuc_status gpuc_graph_instantiate(gpuc_graph *graph, gpuc_exec **exec)
{
    GPUC__REQUIRE(graph);
    GPUC__REQUIRE(exec);
    GPUC__TRY(gpuc__check_process(graph->device->context));
    gpuc_exec *made = GPUC__NEW(graph->device->host, gpuc_exec, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&made->object, gpuc__exec_destroy);
    gpuc__retain(graph->device);
    made->device = graph->device;
    made->tag = graph->tag;
    pthread_mutex_init(&made->mutex, NULL);
    const gpuc_status status = gpuc__exec_start(made, graph);
    if (status)
        gpuc__exec_destroy(&made->object);
    else
        *exec = made;
    return status;
}

void gpuc_exec_retain(gpuc_exec *exec)
{
    gpuc__retain(exec);
}

void gpuc_exec_release(gpuc_exec *exec)
{
    if (exec)
        gpuc__release_in(exec->device, exec);
}

static gpuc_status gpuc__exec_replace(gpuc_exec *exec, uint32_t index, gpuc__step *step)
{
    const gpuc__exec_node old = exec->nodes[index];
    gpuc__exec_node fresh = old;
    GPUC__TRY(gpuc__exec_admit(exec, step));
    /* Launches run one after another, so a node keeps its scratch if that is enough. */
    if (step->job.plan.scratch_bytes > old.scratch_bytes) {
        fresh.scratch_offset = 0;
        fresh.scratch_bytes = step->job.plan.scratch_bytes;
        GPUC__TRY(gpuc__scratch_create(exec->device, fresh.scratch_bytes, &fresh.scratch));
    } else {
        gpuc__retain(fresh.scratch);
    }
    gpuc__retain(fresh.step = step);
    exec->nodes[index] = fresh;
    const gpuc_status status = gpuc__exec_renew(exec, index, &old);
    if (status) {
        exec->nodes[index] = old;
        gpuc__exec_node_release(&fresh);
    }
    return status;
}

gpuc_status gpuc_exec_set(gpuc_exec *exec, gpuc_node node, gpuc_command command)
{
    GPUC__REQUIRE(exec);
    const int64_t index = gpuc__node_index(node, exec->tag, exec->count);
    if (index < 0)
        return gpuc__refuse("%s: node is %#" PRIx64 ", which is no node of this exec", __func__,
                            node);
    gpuc__step *step;
    GPUC__TRY(gpuc__step_create(exec->device, &command, &step));
    pthread_mutex_lock(&exec->mutex);
    const gpuc_status status = gpuc__exec_replace(exec, (uint32_t)index, step);
    pthread_mutex_unlock(&exec->mutex);
    gpuc__release(step);
    return status;
}

static gpuc_status gpuc__exec_run(const gpuc_exec *exec, gpuc_stream *stream)
{
    if (exec->native)
        return exec->device->graphs->launch(exec->native, stream->handle);
    for (uint32_t i = 0; i < exec->count; i++) {
        const gpuc__exec_node *node = &exec->nodes[i];
        GPUC__TRY(gpuc__job_run(stream, &node->step->command, &node->step->job,
                                gpuc__exec_work(exec, i).scratch, exec->error_word));
    }
    return GPUC_OK;
}

static gpuc_status gpuc__exec_queue(gpuc_exec *exec, gpuc_stream *stream)
{
    const gpuc_device_table *table = exec->device->table;
    if (exec->stale)
        GPUC__TRY(gpuc__exec_renew(exec, 0, NULL));
    GPUC__TRY(gpuc__stream_make_room(stream));
    if (exec->launched_on && exec->launched_on != stream)
        GPUC__TRY(table->stream_wait_event(stream->handle, exec->launched));
    /* A failure may have queued some nodes, so the rest happens all the same. */
    gpuc_status status = gpuc__exec_run(exec, stream);
    gpuc__stream_hold(stream, exec->era);
    gpuc__stream_hold(stream, exec);
    if (!status && exec->error_word)
        status = gpuc__pass_fault(stream, exec->error_word);
    const gpuc_status recorded = table->event_record(exec->launched, stream->handle);
    exec->launched_on = stream;
    return status ? status : recorded;
}

gpuc_status gpuc_exec_launch(gpuc_exec *exec, gpuc_stream *stream)
{
    GPUC__REQUIRE(exec);
    GPUC__REQUIRE(stream);
    GPUC__TRY(gpuc__check_process(exec->device->context));
    if (exec->device != stream->device)
        return gpuc__refuse("%s: stream is on another device than exec", __func__);
    pthread_mutex_lock(&exec->mutex);
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__exec_queue(exec, stream);
    pthread_mutex_unlock(&stream->mutex);
    pthread_mutex_unlock(&exec->mutex);
    return status;
}

/* ---- Error words, through which a kernel's fault reaches the next wait ---- */

GPUC__SHARED gpuc_status gpuc__ensure_error_word(gpuc_device *device, gpuc_buffer **word)
{
    const gpuc_allocation request = {.bytes = sizeof(uint64_t), .zeroed = true};
    return *word ? GPUC_OK : gpuc__buffer_allocate(device, GPUC_U64, &request, word);
}

GPUC__SHARED gpuc_status gpuc__move_error_word(gpuc_stream *stream, gpuc_buffer *word,
                                               uint64_t *value, bool to_host)
{
    const gpuc_view view = {.count_buffer = word};
    return gpuc__transfer(stream, word, gpuc__count_rows(&view), value, to_host);
}

GPUC__SHARED gpuc_status gpuc__report_fault(gpuc_stream *stream)
{
    uint64_t kind, none = 0;
    GPUC__TRY(gpuc__move_error_word(stream, stream->error_word, &kind, true));
    if (kind)
        GPUC__TRY(gpuc__move_error_word(stream, stream->error_word, &none, false));
    stream->may_have_faulted = false;
    if (!kind)
        return GPUC_OK;
    const char *cause = kind == GPUC_CMD_SEQUENCE ? "its table of values was empty"
                        : kind == GPUC_CMD_GATHER || kind == GPUC_CMD_SCATTER
                            ? "an index was out of range, and its element was skipped"
                            : "an offset was out of range, or lower than the one before it";
    return gpuc__fail(GPUC_ERROR_RANGE, "%s, since the last wait: %s",
                      gpuc__kind_name((gpuc_kind)kind), cause);
}

GPUC__SHARED gpuc_status gpuc__pass_fault(gpuc_stream *stream, gpuc_buffer *word)
{
    GPUC__TRY(gpuc__ensure_error_word(stream->device, &stream->error_word));
    stream->may_have_faulted = true;
    /* Counted by itself, the word is copied only if it is set. */
    const gpuc_view own = gpuc_buffer_view(word);
    for (int step = 0; step < 2; step++) {
        const gpuc_command command = step ? gpuc_cmd_fill(own, gpuc_uint(0))
                                          : gpuc_cmd_copy(gpuc_buffer_view(stream->error_word),
                                                          gpuc_view_counted(own, own), NULL);
        gpuc__job job;
        GPUC__TRY(gpuc__job_prepare(stream->device, &command, &job));
        GPUC__TRY(gpuc__stream_queue(stream, &command, &job));
    }
    return GPUC_OK;
}

static gpuc_status gpuc__read_argument(const gpuc_function *function, const gpuc_argument *argument,
                                       gpuc__signature *signature)
{
    if (!argument->name || !gpuc__is_zero(argument->reserved, sizeof argument->reserved))
        return gpuc__refuse("has no name, or a reserved field that is not zero");
    if (argument->role == GPUC_USES)
        return argument->declaration ? GPUC_OK : gpuc__refuse("has no declaration");
    if (!gpuc_type_name(argument->type))
        return gpuc__refuse("has the type %s, which is no element type",
                            gpuc__label(argument->type).text);
    if (argument->role == GPUC_PARAMETER) {
        if (signature->parameter)
            return gpuc__refuse("is a second parameter; put them in one struct");
        signature->parameter = argument;
    } else if (argument->role == GPUC_IN || (argument->role == GPUC_OUT && !function->result)) {
        if (signature->view_count == GPUC_MAX_VIEWS)
            return gpuc__refuse("is one more than the %d views that a command holds",
                                GPUC_MAX_VIEWS);
        signature->views[signature->view_count++] = argument;
    } else if (argument->role != GPUC_INDEX && argument->role != GPUC_TOTAL) {
        return gpuc__refuse("has the role %d, which it cannot have here", (int)argument->role);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__read_signature(const gpuc_function *function, const char *name,
                                        gpuc__signature *signature)
{
    memset(signature, 0, sizeof *signature);
    if (!function)
        return gpuc__refuse("%s is NULL", name);
    if (!function->name || !function->arguments || !function->loops[GPUC_PORTABLE])
        return gpuc__refuse("%s lacks its name, its arguments or its portable loop", name);
    if (!gpuc__is_zero(function->reserved, sizeof function->reserved))
        return gpuc__refuse("%s %s has a reserved field that is not zero", name, function->name);
    if (function->result && !gpuc_type_name(function->result))
        return gpuc__refuse("%s %s returns %s, which is no element type", name, function->name,
                            gpuc__label(function->result).text);
    for (int i = 0; function->arguments[i].role != GPUC_END; i++) {
        if (i == GPUC_MAX_ARGUMENTS)
            return gpuc__refuse("%s %s has more than %d arguments", name, function->name, i);
        if (gpuc__read_argument(function, &function->arguments[i], signature))
            return gpuc__refuse("arguments[%d] of %s %s %s", i, name, function->name,
                                gpuc_last_error());
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__claim_function(gpuc__check *check, const gpuc_function *function,
                                              const char *name, int inputs,
                                              gpuc__signature *signature)
{
    GPUC__TRY(gpuc__read_signature(function, name, signature));
    if ((inputs >= 0) != (function->result != 0))
        return gpuc__refuse("%s %s must be a %s", name, function->name,
                            inputs >= 0 ? "GPUC_MAP" : "GPUC_FOR_EACH");
    if (inputs >= 0 && signature->view_count != inputs)
        return gpuc__refuse("%s %s takes %d inputs, and is given %s", name, function->name,
                            signature->view_count,
                            inputs == 0   ? "none"
                            : inputs == 1 ? "one and no second"
                                          : "two");
    if (!signature->parameter)
        return GPUC_OK;
    if (check->parameter && check->parameter != signature->parameter->type)
        return gpuc__refuse("%s %s must take the same type of parameter as the other function",
                            name, function->name);
    check->parameter = signature->parameter->type;
    return gpuc__scalar_as(&check->command->parameter, "parameter", check->parameter,
                           check->task->parameter);
}

GPUC__SHARED gpuc_status gpuc__claim_map(gpuc__check *check, const gpuc_function *function,
                                         const char *name)
{
    const int inputs = gpuc__given(check, GPUC_SECOND) ? 2 : 1;
    gpuc__signature signature;
    if (inputs == 2)
        GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "second", GPUC__WALKED));
    GPUC__TRY(gpuc__claim_function(check, function, name, inputs, &signature));
    for (int i = 0; i < signature.view_count; i++)
        GPUC__TRY(gpuc__require_passable(check, GPUC_SOURCE + i, signature.views[i]->type));
    return GPUC_OK;
}

static gpuc_status gpuc__compile_with(gpuc_context *context, const char *name,
                                      const gpuc_function *function)
{
    const gpuc_plugin *plugin;
    GPUC__TRY(gpuc__catalog_plugin(context->catalog, name, &plugin));
    const void *table = plugin->extension ? plugin->extension(GPUC_COMPILER_EXTENSION) : NULL;
    if (!table)
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED, "the plugin %s cannot compile without a device",
                          name);
    return ((const gpuc_compiler_table *)table)->check(&context->host.table, function);
}

gpuc_status gpuc_function_check(gpuc_context *context, const char *plugin,
                                const gpuc_function *function)
{
    GPUC__REQUIRE(plugin);
    gpuc__signature signature;
    if (gpuc__read_signature(function, "function", &signature))
        return gpuc__refuse("%s: %s", __func__, gpuc_last_error());
    GPUC__TRY(gpuc__context_or_new(context, &context));
    const gpuc_status status = gpuc__compile_with(context, plugin, function);
    gpuc__release(context);
    return status;
}

static void gpuc__each_buffer(const gpuc_command *command, void (*visit)(void *))
{
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        visit(command->views[slot].buffer);
        visit(command->views[slot].count_buffer);
    }
}

static void gpuc__step_destroy(gpuc__object *object)
{
    gpuc__step *step = (gpuc__step *)object;
    gpuc__each_buffer(&step->command, gpuc__release);
    gpuc__free_child(step->device, step);
}

GPUC__SHARED gpuc_status gpuc__step_create(gpuc_device *device, const gpuc_command *command,
                                           gpuc__step **step)
{
    gpuc__step *made = (gpuc__step *)gpuc__allocate_dirty(device->host, sizeof *made);
    const gpuc_status status =
        made ? gpuc__job_prepare(device, command, &made->job) : GPUC_ERROR_MEMORY;
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__step_destroy);
    gpuc__retain(device);
    gpuc__each_buffer(command, gpuc__retain);
    made->device = device;
    made->command = *command;
    *step = made;
    return GPUC_OK;
}

static void gpuc__graph_destroy(gpuc__object *object)
{
    gpuc_graph *graph = (gpuc_graph *)object;
    for (size_t i = 0; i < graph->count; i++)
        gpuc__release(graph->vertices[i].step);
    gpuc__free(graph->device->host, graph->vertices);
    gpuc__free(graph->device->host, graph->dependencies);
    pthread_mutex_destroy(&graph->mutex);
    gpuc__free_child(graph->device, graph);
}

gpuc_status gpuc_graph_create(gpuc_device *device, gpuc_graph **graph)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(graph);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_graph *made = GPUC__NEW(device->host, gpuc_graph, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&made->object, gpuc__graph_destroy);
    gpuc__retain(device);
    made->device = device;
    /* The hash of the address keeps the tags of different devices far apart. */
    made->tag = (uint32_t)((uintptr_t)device * UINT64_C(0x9e3779b97f4a7c15) >> 32) +
                __atomic_add_fetch(&device->graph_count, 1, __ATOMIC_RELAXED);
    pthread_mutex_init(&made->mutex, NULL);
    *graph = made;
    return GPUC_OK;
}

void gpuc_graph_retain(gpuc_graph *graph)
{
    gpuc__retain(graph);
}

void gpuc_graph_release(gpuc_graph *graph)
{
    if (graph)
        gpuc__release_in(graph->device, graph);
}

static gpuc_status gpuc__graph_append(gpuc_graph *graph, gpuc__step *step,
                                      const gpuc_node *dependencies, size_t dependency_count)
{
    const gpuc_host *host = graph->device->host;
    if (graph->count == INT32_MAX)
        return gpuc__refuse("gpuc_graph_add: graph has %d nodes, which is the most", INT32_MAX);
    GPUC__TRY(gpuc__grow(host, &graph->vertices, &graph->capacity, graph->count + 1,
                         sizeof *graph->vertices));
    GPUC__TRY(gpuc__grow(host, &graph->dependencies, &graph->dependency_capacity,
                         graph->dependency_count + gpuc__min(dependency_count, graph->count),
                         sizeof *graph->dependencies));
    graph->additions++;
    for (size_t i = 0; i < dependency_count; i++) {
        const int64_t index = gpuc__node_index(dependencies[i], graph->tag, graph->count);
        if (index < 0 || graph->vertices[index].seen == graph->additions)
            return gpuc__refuse("gpuc_graph_add: dependencies[%zu] is %#" PRIx64 ", which is %s", i,
                                dependencies[i],
                                index < 0 ? "no node of this graph"
                                          : "a duplicate: it is in the list twice");
        graph->vertices[index].seen = graph->additions;
        graph->dependencies[graph->dependency_count + i] = (uint32_t)index;
    }
    const gpuc__vertex vertex = {step, graph->dependency_count, dependency_count, 0};
    graph->vertices[graph->count++] = vertex;
    graph->dependency_count += dependency_count;
    return GPUC_OK;
}

gpuc_status gpuc_graph_add(gpuc_graph *graph, gpuc_command command, const gpuc_node *dependencies,
                           size_t dependency_count, gpuc_node *node)
{
    GPUC__REQUIRE(graph);
    if (dependency_count)
        GPUC__REQUIRE(dependencies);
    gpuc__step *step;
    GPUC__TRY(gpuc__step_create(graph->device, &command, &step));
    pthread_mutex_lock(&graph->mutex);
    const gpuc_status status = gpuc__graph_append(graph, step, dependencies, dependency_count);
    if (!status && node)
        *node = (uint64_t)graph->tag << 32 | graph->count;
    pthread_mutex_unlock(&graph->mutex);
    if (status)
        gpuc__release(step);
    return status;
}

gpuc_status gpuc_graph_get(gpuc_graph *graph, gpuc_node node, gpuc_command *command)
{
    GPUC__REQUIRE(graph);
    GPUC__REQUIRE(command);
    GPUC__TRY(gpuc__check_process(graph->device->context));
    pthread_mutex_lock(&graph->mutex);
    const int64_t index = gpuc__node_index(node, graph->tag, graph->count);
    if (index >= 0)
        *command = graph->vertices[index].step->command;
    pthread_mutex_unlock(&graph->mutex);
    if (index < 0)
        return gpuc__refuse("%s: node is %#" PRIx64 ", which is no node of this graph", __func__,
                            node);
    return GPUC_OK;
}

/* Only a copy gets this far with such a buffer. */
static bool gpuc__names_another_device(const gpuc_device *device, const gpuc_command *command)
{
    for (int slot = GPUC_DESTINATION; command->kind == GPUC_CMD_COPY && slot <= GPUC_SOURCE;
         slot++) {
        const gpuc_view *view = &command->views[slot];
        if (view->buffer->device != device ||
            (view->count_buffer && view->count_buffer->device != device))
            return true;
    }
    return false;
}

GPUC__SHARED gpuc_status gpuc__job_prepare(gpuc_device *device, const gpuc_command *command,
                                           gpuc__job *job)
{
    GPUC__TRY(gpuc__check_process(device->context));
    GPUC__TRY(gpuc__command_resolve(device, command, &job->task));
    job->runner = NULL;
    memset(&job->plan, 0, sizeof job->plan);
    if (gpuc__names_another_device(device, command))
        return gpuc__set_error(GPUC_OK, "a copy between devices passes through the host");

    for (uint32_t i = 0; i <= device->root; i++) {
        const gpuc__runner *runner = &device->runners[i];
        const gpuc_status status = runner->table->plan(runner->state, &job->task, &job->plan);
        if (status != GPUC_ERROR_UNSUPPORTED) {
            job->runner = runner;
            return status;
        }
        memset(&job->plan, 0, sizeof job->plan);
    }
    const char *id = device->choice->info.id, *kind = gpuc__kind_name(command->kind);
    if (device->context->forbid_staging)
        return gpuc__fail(GPUC_ERROR_UNSUPPORTED,
                          "%s declines this %s, and staging is forbidden: %s", id, kind,
                          gpuc_last_error());
    gpuc__log(device->host, GPUC_LOG_WARNING,
              "%s declines a %s, so it is staged through the CPU: %s", id, kind, gpuc_last_error());
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__job_run(gpuc_stream *stream, const gpuc_command *command,
                                       const gpuc__job *job, gpuc_place scratch,
                                       gpuc_buffer *error_word)
{
    const gpuc__runner *runner = job->runner;
    if (!runner)
        return gpuc__stage(stream, command, &job->task, error_word);
    const gpuc_work work = gpuc__job_work(job, scratch, error_word);
    const gpuc_device *device = stream->device;
    if (runner == &device->runners[device->root])
        return runner->table->run(runner->state, stream->handle, &work);
    if (device->table->begin_run)
        GPUC__TRY(device->table->begin_run(stream->handle, work.task));
    const gpuc_status status = runner->table->run(runner->state, stream->native, &work);
    return device->table->end_run ? device->table->end_run(stream->handle, work.task, status)
                                  : status;
}

gpuc_status gpuc_command_check(gpuc_device *device, gpuc_command command, gpuc_command_info *info)
{
    GPUC__REQUIRE(device);
    gpuc__job job;
    GPUC__TRY(gpuc__job_prepare(device, &command, &job));
    if (info) {
        memset(info, 0, sizeof *info);
        info->scratch_bytes = job.plan.scratch_bytes;
        info->staged = !job.runner;
        if (!job.runner)
            snprintf(info->reason, sizeof info->reason, "%.255s", gpuc_last_error());
    }
    return GPUC_OK;
}

/* The bytes that a view touches, in an address space that it may share with other buffers. */
typedef struct gpuc__footprint {
    const void *space;
    uint64_t start, end, width, pitch; /* the pitch of one row is 0 */
} gpuc__footprint;

static gpuc__footprint gpuc__footprint_of(const gpuc_buffer *buffer, gpuc_rows rows)
{
    /* Two buffers can wrap the same host memory. */
    const uintptr_t address = (uintptr_t)buffer->allocation.address;
    const uint64_t start = address + rows.start.offset;
    const gpuc__footprint footprint = {address ? NULL : rows.start.memory, start,
                                       start + (rows.height - 1) * rows.pitch + rows.width,
                                       rows.width, rows.height > 1 ? rows.pitch : 0};
    return footprint;
}

static bool gpuc__footprints_meet(const gpuc__footprint *a, const gpuc__footprint *b)
{
    if (!a->width || !b->width || a->space != b->space || a->end <= b->start || b->end <= a->start)
        return false;
    /* Interleaved views miss each other when they do so modulo a divisor of both pitches. */
    uint64_t divisor = a->pitch;
    for (uint64_t other = b->pitch; other;) {
        const uint64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    if (!divisor)
        return true;
    const uint64_t ahead = (b->start % divisor + divisor - a->start % divisor) % divisor;
    return ahead < a->width || divisor - ahead < b->width;
}

/* Two results cannot be the same view, except in a for_each. Where there are two, each may
 * only replace its own input: keys the keys, and values the values. */
static bool gpuc__may_share(const gpuc__check *check, const gpuc__footprint *footprints,
                            int written, int other)
{
    const gpuc_operand *a = &check->task->operands[written], *b = &check->task->operands[other];
    const bool same = footprints[written].start == footprints[other].start &&
                      GPUC_TYPE_SIZE(a->type) == GPUC_TYPE_SIZE(b->type) &&
                      (a->stride == b->stride || gpuc__min(a->count, b->count) == 1);
    if (!same || !(check->shareable >> written & check->shareable >> other & 1))
        return false;
    if (!(check->task->uses & GPUC_USES_SECOND_DESTINATION))
        return !b->written || check->task->kind == GPUC_CMD_FOR_EACH;
    const int companion = check->names[GPUC_THIRD] ? GPUC_THIRD : GPUC_SECOND;
    return other == (written == GPUC_DESTINATION ? (int)GPUC_SOURCE : companion);
}

static gpuc__footprint gpuc__view_footprint(const gpuc_command *command, const gpuc_task *task,
                                            int slot)
{
    const gpuc_operand *operand = &task->operands[slot];
    return gpuc__footprint_of(
        command->views[slot].buffer,
        gpuc__operand_rows(operand, gpuc__max(task->width, 1), operand->count));
}

static bool gpuc__meets_count(const gpuc__footprint *footprint, const gpuc_view *view)
{
    if (!view->count_buffer)
        return false;
    const gpuc__footprint count = gpuc__footprint_of(view->count_buffer, gpuc__count_rows(view));
    return gpuc__footprints_meet(footprint, &count);
}

GPUC__SHARED gpuc_status gpuc__check_overlaps(const gpuc__check *check)
{
    const gpuc_task *task = check->task;
    gpuc__footprint footprints[GPUC_MAX_VIEWS];
    int slots[GPUC_MAX_VIEWS], count = 0;
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        if (!check->names[slot])
            continue;
        footprints[slot] = gpuc__view_footprint(check->command, task, slot);
        slots[count++] = slot;
    }
    for (int i = 0; i < count; i++) {
        const int written = slots[i];
        for (int j = 0; task->operands[written].written && j < count; j++) {
            const int other = slots[j];
            if (gpuc__meets_count(&footprints[written], &check->command->views[other]))
                return gpuc__refuse("%s overlaps the element that holds the count of %s",
                                    check->names[written], check->names[other]);
            if (j != i && gpuc__footprints_meet(&footprints[written], &footprints[other]) &&
                !gpuc__may_share(check, footprints, written, other))
                return gpuc__refuse("%s overlaps %s, and is not a view that it may share",
                                    check->names[written], check->names[other]);
        }
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_apart(const gpuc_command *command, const gpuc_task *task,
                                           const gpuc_buffer *scratch, gpuc_rows bytes)
{
    const gpuc__footprint reserved = gpuc__footprint_of(scratch, bytes);
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        if (!command->views[slot].buffer)
            continue;
        const gpuc__footprint footprint = gpuc__view_footprint(command, task, slot);
        if (gpuc__footprints_meet(&reserved, &footprint) ||
            gpuc__meets_count(&reserved, &command->views[slot]))
            return gpuc__refuse("%s: views[%d] overlaps the stream's scratch",
                                gpuc__kind_name(command->kind), slot);
    }
    return GPUC_OK;
}

const char *gpuc_type_name(gpuc_type type)
{
#define GPUC__NAME_CASE(name, value, text, c_type) \
    case name:                                     \
        return #text;
    switch (type) {
        GPUC_NUMBERS(GPUC__NAME_CASE)
        GPUC__NAME_CASE(GPUC_F16, , f16, )
        GPUC__NAME_CASE(GPUC_BF16, , bf16, )
    }
    const bool fits = GPUC_TYPE_SIZE(type) >= 1 && GPUC_TYPE_SIZE(type) <= GPUC_MAX_ELEMENT;
    return GPUC_TYPE_FAMILY(type) == GPUC_OPAQUE && fits ? "struct" : NULL;
}

GPUC__SHARED gpuc__type_label gpuc__label(gpuc_type type)
{
    gpuc__type_label label;
    if (GPUC_TYPE_FAMILY(type) == GPUC_OPAQUE)
        snprintf(label.text, sizeof label.text, "a struct of %" PRIu64 " bytes",
                 GPUC_TYPE_SIZE(type));
    else if (gpuc_type_name(type))
        snprintf(label.text, sizeof label.text, "%s", gpuc_type_name(type));
    else
        snprintf(label.text, sizeof label.text, "%" PRIu64, type);
    return label;
}

static gpuc_scalar gpuc__scalar(gpuc_type type, const void *value)
{
    gpuc_scalar scalar = {type, {{0}}};
    if (value && GPUC_TYPE_SIZE(type) <= GPUC_MAX_ELEMENT)
        memcpy(&scalar.as, value, GPUC_TYPE_SIZE(type));
    return scalar;
}

gpuc_scalar gpuc_int(int64_t value)
{
    return gpuc__scalar(GPUC_I64, &value);
}

gpuc_scalar gpuc_uint(uint64_t value)
{
    return gpuc__scalar(GPUC_U64, &value);
}

gpuc_scalar gpuc_real(double value)
{
    return gpuc__scalar(GPUC_F64, &value);
}

gpuc_scalar gpuc_bytes(const void *value, size_t size)
{
    return gpuc__scalar(GPUC_BYTES(value ? gpuc__min(size, UINT32_MAX) : 0), value);
}

static gpuc_status gpuc__scalar_as_integer(const gpuc_scalar *scalar, const char *name,
                                           gpuc_type type, void *element)
{
    uint64_t bits = scalar->as.u64;
    bool negative = scalar->type == GPUC_I64 && scalar->as.i64 < 0;
    if (scalar->type == GPUC_F64) {
        const double real = scalar->as.f64;
        const bool in_range = real >= -0x1p63 && real < 0x1p64;
        negative = real < 0;
        bits = !in_range ? 0 : negative ? (uint64_t)(int64_t)real : (uint64_t)real;
        if (!in_range || (negative ? (double)(int64_t)bits : (double)bits) != real)
            return gpuc__refuse("%s is %.17g, which is no %s", name, real, gpuc_type_name(type));
    }
    const uint64_t highest = gpuc__all_bits(type);
    if (negative ? ~bits > highest / 2 : bits > highest)
        return gpuc__refuse("%s is %s%" PRIu64 ", which does not fit %s", name, negative ? "-" : "",
                            negative ? -bits : bits, gpuc_type_name(type));
    memcpy(element, &bits, GPUC_TYPE_SIZE(type));
    return GPUC_OK;
}

/* Rounds once, straight from the scalar's own type. */
#define GPUC__SCALAR_AS(c_type, scalar)                      \
    ((scalar)->type == GPUC_I64   ? (c_type)(scalar)->as.i64 \
     : (scalar)->type == GPUC_U64 ? (c_type)(scalar)->as.u64 \
                                  : (c_type)(scalar)->as.f64)

GPUC__SHARED gpuc_status gpuc__scalar_as(const gpuc_scalar *scalar, const char *name,
                                         gpuc_type type, void *element)
{
    if (!scalar->type)
        return gpuc__refuse("%s is unset, and must be %s", name, gpuc__label(type).text);
    if (GPUC_TYPE_FAMILY(scalar->type) == GPUC_OPAQUE) {
        if (GPUC_TYPE_SIZE(scalar->type) != GPUC_TYPE_SIZE(type))
            return gpuc__refuse("%s has %" PRIu64 " bytes, and must be %s", name,
                                GPUC_TYPE_SIZE(scalar->type), gpuc__label(type).text);
        memcpy(element, &scalar->as, GPUC_TYPE_SIZE(type));
    } else if (scalar->type != GPUC_I64 && scalar->type != GPUC_U64 && scalar->type != GPUC_F64) {
        return gpuc__refuse("%s has the type %s; make it with gpuc_int, gpuc_uint, gpuc_real or "
                            "gpuc_bytes",
                            name, gpuc__label(scalar->type).text);
    } else if (gpuc__is_integer(type)) {
        return gpuc__scalar_as_integer(scalar, name, type, element);
    } else if (gpuc__is_half(type)) {
        gpuc_scalar odd = *scalar;
        if (odd.type != GPUC_F64)
            odd.as.u64 = gpuc__shortened(odd.as.u64, (uint64_t)(odd.type == GPUC_I64) << 63);
        const uint16_t value = gpuc__round_to_half(GPUC__SCALAR_AS(double, &odd), type);
        memcpy(element, &value, sizeof value);
    } else if (type == GPUC_F32) {
        const float value = GPUC__SCALAR_AS(float, scalar);
        memcpy(element, &value, sizeof value);
    } else if (type == GPUC_F64) {
        const double value = GPUC__SCALAR_AS(double, scalar);
        memcpy(element, &value, sizeof value);
    } else {
        return gpuc__refuse("%s is a number, and must be %s, made with gpuc_bytes", name,
                            gpuc__label(type).text);
    }
    return GPUC_OK;
}

/* ---- Staging: what no plugin takes passes through the host ---- */

static gpuc_rows gpuc__staged_rows(const gpuc_task *task, int slot, uint64_t count)
{
    return gpuc__operand_rows(&task->operands[slot], gpuc__max(task->width, 1), count);
}

static char *gpuc__packed_address(const gpuc_buffer *buffer, const gpuc_rows *rows)
{
    char *address = (char *)buffer->allocation.address;
    return address && rows->height == 1 ? address + rows->start.offset : NULL;
}

static gpuc_status gpuc__stage_copy(gpuc_stream *stream, const gpuc_command *command,
                                    const gpuc_task *task, uint64_t count)
{
    const gpuc_buffer *to = command->views[GPUC_DESTINATION].buffer;
    const gpuc_buffer *from = command->views[GPUC_SOURCE].buffer;
    const gpuc_rows written = gpuc__staged_rows(task, GPUC_DESTINATION, count);
    const gpuc_rows read = gpuc__staged_rows(task, GPUC_SOURCE, count);
    char *destination = gpuc__packed_address(to, &written),
         *source = gpuc__packed_address(from, &read);
    if (destination && destination == source)
        return GPUC_OK;
    if (destination)
        return gpuc__transfer(stream, from, read, destination, true);
    if (source)
        return gpuc__transfer(stream, to, written, source, false);

    void *between = gpuc__allocate_dirty(stream->device->host, read.width * read.height);
    gpuc_status status =
        between ? gpuc__transfer(stream, from, read, between, true) : GPUC_ERROR_MEMORY;
    if (!status)
        status = gpuc__transfer(stream, to, written, between, false);
    gpuc__free(stream->device->host, between);
    return status;
}

/* Needs the device's mutex. */
static gpuc_status gpuc__run_on_cpu(gpuc_device *device, const gpuc_task *task, uint64_t *fault)
{
    const gpuc_plugin *cpu = gpuc__cpu_plugin();
    gpuc__lane *lane = &device->staging;
    void *native;
    if (!lane->device)
        GPUC__TRY(cpu->device->open(device->host, 0, &lane->device, &native));
    if (!lane->stream)
        GPUC__TRY(cpu->device->stream_create(lane->device, NULL, &lane->stream, &native));

    gpuc_plan plan = {.scratch_bytes = 0};
    GPUC__TRY(cpu->commands->plan(lane->device, task, &plan));
    const gpuc_work work = {.task = task,
                            .plan = &plan,
                            .scratch = {gpuc__allocate_dirty(device->host, plan.scratch_bytes), 0},
                            .fault = {fault, 0}};
    gpuc_status status = work.scratch.memory ? cpu->commands->run(lane->device, lane->stream, &work)
                                             : GPUC_ERROR_MEMORY;
    if (!status)
        status = cpu->device->stream_wait(lane->stream, NULL);
    gpuc__free(device->host, work.scratch.memory);
    return status;
}

/* Gives an operand of `packed` a copy on the host, which the same view in an earlier slot shares.
 * Written ones are read too, since a command may leave some of their elements alone. */
static gpuc_status gpuc__stage_operand(gpuc_stream *stream, const gpuc_command *command,
                                       const gpuc_task *task, int slot, gpuc_task *packed,
                                       void **copy)
{
    const gpuc_operand *operand = &task->operands[slot];
    gpuc_operand *twin = &packed->operands[slot];
    twin->stride = gpuc__max(task->width, 1);
    twin->start.offset = 0;
    for (int earlier = 0; earlier < slot; earlier++) {
        const gpuc_operand *other = &task->operands[earlier];
        if (!memcmp(&other->start, &operand->start, sizeof other->start) &&
            other->count == operand->count && other->stride == operand->stride &&
            GPUC_TYPE_SIZE(other->type) == GPUC_TYPE_SIZE(operand->type)) {
            twin->start = packed->operands[earlier].start;
            return GPUC_OK;
        }
    }
    const gpuc_rows rows = gpuc__staged_rows(task, slot, operand->count);
    twin->start.memory = *copy =
        gpuc__allocate_dirty(stream->device->host, rows.width * rows.height);
    if (!*copy)
        return GPUC_ERROR_MEMORY;
    return gpuc__transfer(stream, command->views[slot].buffer, rows, *copy, true);
}

static gpuc_status gpuc__stage_task(gpuc_stream *stream, const gpuc_command *command,
                                    const gpuc_task *task, gpuc_task *packed, void **copies,
                                    uint64_t *fault)
{
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (task->operands[slot].type)
            GPUC__TRY(gpuc__stage_operand(stream, command, task, slot, packed, &copies[slot]));

    pthread_mutex_lock(&stream->device->mutex);
    const gpuc_status status = gpuc__run_on_cpu(stream->device, packed, fault);
    pthread_mutex_unlock(&stream->device->mutex);
    GPUC__TRY(status);

    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (task->operands[slot].written)
            GPUC__TRY(gpuc__transfer(stream, command->views[slot].buffer,
                                     gpuc__staged_rows(task, slot, task->operands[slot].count),
                                     packed->operands[slot].start.memory, false));
    return GPUC_OK;
}

/* Reads what the device holds at `place` into `limit`, and points `place` at that. */
static gpuc_status gpuc__stage_limit(gpuc_stream *stream, const gpuc_command *command,
                                     gpuc_place *place, uint64_t *limit)
{
    for (int slot = 0; place->memory && slot < GPUC_MAX_VIEWS; slot++) {
        const gpuc_view *view = &command->views[slot];
        if (!view->count_buffer)
            continue;
        const gpuc_place held = gpuc__count_rows(view).start;
        if (held.memory == place->memory && held.offset == place->offset) {
            place->memory = limit;
            place->offset = 0;
            return gpuc__read_limit(stream, view, limit);
        }
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__stage(gpuc_stream *stream, const gpuc_command *command,
                                     const gpuc_task *task, gpuc_buffer *error_word)
{
    /* Another device's memory, and the host's, is not reached through this stream. */
    GPUC__TRY(stream->device->table->stream_wait(stream->handle, NULL));
    gpuc_task packed = *task;
    uint64_t limit = task->count, table_limit = UINT64_MAX, fault = 0;
    packed.uses &= ~(uint64_t)GPUC_USES_STRIDE;
    GPUC__TRY(gpuc__stage_limit(stream, command, &packed.limit, &limit));
    GPUC__TRY(gpuc__stage_limit(stream, command, &packed.table_limit, &table_limit));
    if (task->kind == GPUC_CMD_COPY)
        return gpuc__stage_copy(stream, command, task, limit);

    void *copies[GPUC_MAX_VIEWS] = {NULL};
    const gpuc_status status = gpuc__stage_task(stream, command, task, &packed, copies, &fault);
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        gpuc__free(stream->device->host, copies[slot]);
    return fault && !status ? gpuc__move_error_word(stream, error_word, &fault, false) : status;
}

/* The work that they were for has finished. */
static void gpuc__drop_holds(gpuc_stream *stream, uint64_t until)
{
    for (; stream->first_hold < until; stream->first_hold++)
        gpuc__discard(stream->device, stream->holds[stream->first_hold % GPUC__HOLDS]);
}

GPUC__SHARED gpuc_status gpuc__stream_make_room(gpuc_stream *stream)
{
    const gpuc_device_table *table = stream->device->table;
    const uint64_t recent =
        stream->next_hold - gpuc__max(stream->first_hold, stream->checkpoint_at);
    if (recent + GPUC__HOLDS_AT_ONCE <= GPUC__HOLDS / 2)
        return GPUC_OK;
    if (stream->first_hold < stream->checkpoint_at)
        GPUC__TRY(table->event_wait(stream->checkpoint, NULL));
    gpuc__drop_holds(stream, stream->checkpoint_at);
    GPUC__TRY(table->event_record(stream->checkpoint, stream->handle));
    stream->checkpoint_at = stream->next_hold;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__stream_hold(gpuc_stream *stream, void *object)
{
    if (!object)
        return;
    gpuc__retain(object);
    stream->holds[stream->next_hold % GPUC__HOLDS] = object;
    gpuc__store(&stream->next_hold, stream->next_hold + 1);
}

/* Waits, or polls if `done` is given. Other threads may submit meanwhile. */
static gpuc_status gpuc__stream_settle(gpuc_stream *stream, bool *done)
{
    GPUC__TRY(gpuc__check_process(stream->device->context));
    const uint64_t queued = gpuc__load(&stream->next_hold);
    gpuc_status status = stream->device->table->stream_wait(stream->handle, done);
    if (done ? status || !*done || pthread_mutex_trylock(&stream->mutex)
             : pthread_mutex_lock(&stream->mutex))
        return status;
    gpuc__drop_holds(stream, queued);
    /* Reading the word waits for what other threads have queued since, which a poll must not. */
    if (!status && stream->may_have_faulted && (!done || queued == stream->next_hold))
        status = gpuc__report_fault(stream);
    pthread_mutex_unlock(&stream->mutex);
    gpuc__collect(stream->device);
    return status;
}

gpuc_status gpuc_stream_wait(gpuc_stream *stream)
{
    GPUC__REQUIRE(stream);
    return gpuc__stream_settle(stream, NULL);
}

gpuc_status gpuc_stream_poll(gpuc_stream *stream, bool *done)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(done);
    return gpuc__stream_settle(stream, done);
}

static void gpuc__stream_destroy(gpuc__object *object)
{
    gpuc_stream *stream = (gpuc_stream *)object;
    gpuc_device *device = stream->device;
    if (gpuc__stream_settle(stream, NULL))
        gpuc__log(device->host, GPUC_LOG_WARNING,
                  "a stream was released with a failure unreported: %s", gpuc_last_error());
    gpuc__release(stream->scratch);
    gpuc__release(stream->error_word);
    device->table->event_destroy(stream->checkpoint);
    device->table->stream_destroy(stream->handle);
    pthread_mutex_destroy(&stream->mutex);
    gpuc__free_child(device, stream);
}

gpuc_status gpuc_stream_create(gpuc_device *device, const gpuc_stream_options *options,
                               gpuc_stream **stream)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(stream);
    GPUC__DEFAULTS(gpuc_stream_options, options);
    GPUC__REQUIRE_RESERVED(options);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_stream *made = GPUC__NEW(device->host, gpuc_stream, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;

    const gpuc_device_table *table = device->table;
    gpuc_status status = table->event_create(device->handle, &made->checkpoint);
    if (!status) {
        status = table->stream_create(device->handle, options->wrap, &made->handle, &made->native);
        if (status)
            table->event_destroy(made->checkpoint);
    }
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__stream_destroy);
    gpuc__retain(device);
    made->device = device;
    pthread_mutex_init(&made->mutex, NULL);
    *stream = made;
    return GPUC_OK;
}

void gpuc_stream_retain(gpuc_stream *stream)
{
    gpuc__retain(stream);
}

void gpuc_stream_release(gpuc_stream *stream)
{
    if (stream)
        gpuc__release_in(stream->device, stream);
}

void *gpuc_stream_native(const gpuc_stream *stream)
{
    return stream ? stream->native : NULL;
}

/* Takes over the caller's reference. */
static void gpuc__swap_scratch(gpuc_stream *stream, gpuc_buffer *scratch, const gpuc_operand *range,
                               bool supplied)
{
    gpuc__discard(stream->device, stream->scratch);
    stream->scratch = scratch;
    stream->scratch_range = gpuc__operand_rows(range, 1, range->count);
    stream->scratch_supplied = supplied;
}

static gpuc_status gpuc__stream_reserve(gpuc_stream *stream, uint64_t bytes)
{
    const uint64_t have = stream->scratch_range.width;
    if (bytes <= have)
        return GPUC_OK;
    if (stream->scratch_supplied)
        return gpuc__refuse("%" PRIu64
                            " bytes of scratch are needed, and the stream was given %" PRIu64,
                            bytes, have);
    /* Doubling bounds what slowly growing commands leave behind until the next wait. Large ones
     * grow by less, since room to spare costs more than the bytes left behind. */
    gpuc_buffer *larger;
    bytes = gpuc__max(bytes, have + gpuc__min(have, 1 << 20) + have / 32);
    GPUC__TRY(gpuc__scratch_create(stream->device, bytes, &larger));
    const gpuc_operand all = {
        .start = {larger->allocation.memory, 0}, .count = bytes, .stride = 1, .type = GPUC_U8};
    gpuc__swap_scratch(stream, larger, &all, false);
    return GPUC_OK;
}

gpuc_status gpuc_stream_reserve(gpuc_stream *stream, uint64_t bytes)
{
    GPUC__REQUIRE(stream);
    GPUC__TRY(gpuc__check_process(stream->device->context));
    if (bytes > INT64_MAX)
        return gpuc__refuse("%s: bytes is %" PRIu64 ", which is over 2^63", __func__, bytes);
    pthread_mutex_lock(&stream->mutex);
    gpuc_status status = gpuc__ensure_error_word(stream->device, &stream->error_word);
    if (!status)
        status = gpuc__stream_reserve(stream, bytes);
    pthread_mutex_unlock(&stream->mutex);
    gpuc__collect(stream->device);
    return status;
}

gpuc_status gpuc_stream_set_scratch(gpuc_stream *stream, gpuc_view scratch)
{
    GPUC__REQUIRE(stream);
    GPUC__TRY(gpuc__check_process(stream->device->context));
    gpuc_operand range = {.type = 0};
    if (scratch.buffer) {
        gpuc_place limit;
        GPUC__TRY(gpuc__view_resolve(&scratch, "scratch", stream->device, &range, &limit));
        const gpuc_allocation *allocation = &scratch.buffer->allocation;
        const uintptr_t start = (uintptr_t)allocation->address + range.start.offset;
        if (limit.memory || range.stride > 1 || allocation->kind != GPUC_MEMORY_DEVICE ||
            start % 64)
            return gpuc__refuse("%s: scratch must be dense device memory that starts on a multiple "
                                "of 64 bytes, with its count on the host",
                                __func__);
    }
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__ensure_error_word(stream->device, &stream->error_word);
    if (!status) {
        gpuc__retain(scratch.buffer);
        gpuc__swap_scratch(stream, scratch.buffer, &range, scratch.buffer != NULL);
    }
    pthread_mutex_unlock(&stream->mutex);
    gpuc__collect(stream->device);
    return status;
}

GPUC__SHARED gpuc_status gpuc__stream_queue(gpuc_stream *stream, const gpuc_command *command,
                                            const gpuc__job *job)
{
    if (stream->scratch_supplied)
        GPUC__TRY(gpuc__check_apart(command, &job->task, stream->scratch, stream->scratch_range));
    GPUC__TRY(gpuc__stream_reserve(stream, job->plan.scratch_bytes));
    if (job->task.uses & GPUC_USES_FAULT) {
        GPUC__TRY(gpuc__ensure_error_word(stream->device, &stream->error_word));
        stream->may_have_faulted = true;
    }
    GPUC__TRY(gpuc__stream_make_room(stream));
    /* A failure may have queued part of the work, so its buffers are held all the same. */
    const gpuc_status status =
        gpuc__job_run(stream, command, job, stream->scratch_range.start, stream->error_word);
    gpuc__stream_hold(stream, job->plan.scratch_bytes ? stream->scratch : NULL);
    for (int slot = 0; job->runner && slot < GPUC_MAX_VIEWS; slot++) {
        gpuc__stream_hold(stream, command->views[slot].buffer);
        gpuc__stream_hold(stream, command->views[slot].count_buffer);
    }
    return status;
}

gpuc_status gpuc_submit(gpuc_stream *stream, gpuc_command command)
{
    GPUC__REQUIRE(stream);
    gpuc__job job;
    GPUC__TRY(gpuc__job_prepare(stream->device, &command, &job));
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__stream_queue(stream, &command, &job);
    pthread_mutex_unlock(&stream->mutex);
    return status;
}

/* ---- Blocking reads and writes ---- */

static gpuc_status gpuc__foreign_stream(gpuc_device *device, void **stream)
{
    GPUC__TRY(gpuc__check_process(device->context));
    void *native;
    gpuc_status status = GPUC_OK;
    pthread_mutex_lock(&device->mutex);
    if (!device->foreign_stream) {
        status = device->table->stream_create(device->handle, NULL, stream, &native);
        device->foreign_stream = status ? NULL : *stream;
    }
    *stream = device->foreign_stream;
    pthread_mutex_unlock(&device->mutex);
    return status;
}

GPUC__SHARED gpuc_status gpuc__transfer(gpuc_stream *stream, const gpuc_buffer *buffer,
                                        gpuc_rows rows, void *host, bool to_host)
{
    gpuc_device *owner = buffer->device;
    void *handle = stream->handle;
    if (!rows.width)
        return GPUC_OK;
    if (owner != stream->device)
        GPUC__TRY(gpuc__foreign_stream(owner, &handle));
    return to_host ? owner->table->read(handle, host, &rows)
                   : owner->table->write(handle, &rows, host);
}

GPUC__SHARED gpuc_status gpuc__read_limit(gpuc_stream *stream, const gpuc_view *view,
                                          uint64_t *count)
{
    uint64_t limit = 0;
    if (!view->count_buffer)
        return GPUC_OK;
    GPUC__TRY(gpuc__transfer(stream, view->count_buffer, gpuc__count_rows(view), &limit, true));
    *count = gpuc__min(*count, limit);
    return GPUC_OK;
}

static gpuc_status gpuc__transfer_view(gpuc_stream *stream, const gpuc_view *view, void *host,
                                       size_t host_bytes, bool to_host)
{
    gpuc_operand operand = {.type = 0};
    gpuc_place limit;
    GPUC__TRY(gpuc__view_resolve(view, "view", stream->device, &operand, &limit));
    GPUC__TRY(gpuc__read_limit(stream, view, &operand.count));
    const uint64_t bytes = operand.count * GPUC_TYPE_SIZE(operand.type);
    if (bytes > host_bytes)
        return gpuc__refuse("host_bytes is %zu, and the view's %" PRIu64 " elements need %" PRIu64,
                            host_bytes, operand.count, bytes);
    if (bytes && !host)
        return gpuc__refuse("host is NULL");
    return gpuc__transfer(stream, view->buffer, gpuc__operand_rows(&operand, 1, operand.count),
                          host, to_host);
}

static gpuc_status gpuc__transfer_and_wait(gpuc_stream *stream, const gpuc_view *view, void *host,
                                           size_t host_bytes, bool to_host)
{
    GPUC__TRY(gpuc__check_process(stream->device->context));
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__transfer_view(stream, view, host, host_bytes, to_host);
    pthread_mutex_unlock(&stream->mutex);
    if (status)
        return gpuc__fail(status, "%s: %s", to_host ? "gpuc_read" : "gpuc_write",
                          gpuc_last_error());
    return gpuc_stream_wait(stream);
}

gpuc_status gpuc_read(gpuc_stream *stream, void *host, size_t host_bytes, gpuc_view view)
{
    GPUC__REQUIRE(stream);
    return gpuc__transfer_and_wait(stream, &view, host, host_bytes, true);
}

gpuc_status gpuc_write(gpuc_stream *stream, gpuc_view view, const void *host, size_t host_bytes)
{
    GPUC__REQUIRE(stream);
    return gpuc__transfer_and_wait(stream, &view, (void *)(uintptr_t)host, host_bytes, false);
}

gpuc_view gpuc_buffer_view(gpuc_buffer *buffer)
{
    gpuc_view view = {.buffer = buffer};
    if (buffer) {
        view.count = buffer->allocation.bytes / GPUC_TYPE_SIZE(buffer->type);
        view.stride = 1;
        view.type = buffer->type;
    }
    return view;
}

/* The first misuse is the one to report. */
static gpuc_view gpuc__flawed_if(bool misused, uint32_t flaw, gpuc_view view)
{
    if (misused && !view.flaw)
        view.flaw = flaw;
    return view;
}

gpuc_view gpuc_view_slice(gpuc_view view, uint64_t offset, uint64_t count)
{
    view =
        gpuc__flawed_if(offset > view.count || count > view.count - offset, GPUC__FLAW_SLICE, view);
    view.offset = gpuc__extent(offset, gpuc__max(view.stride, 1), view.offset);
    view.count = count;
    return gpuc__flawed_if(view.count_buffer, GPUC__FLAW_COUNTED, view);
}

gpuc_view gpuc_view_every(gpuc_view view, uint64_t step)
{
    if (step) {
        view.count = gpuc__divide_up(view.count, step);
        view.stride = gpuc__extent(gpuc__max(view.stride, 1), step, 0);
    }
    view = gpuc__flawed_if(!step, GPUC__FLAW_STEP, view);
    return gpuc__flawed_if(view.count_buffer, GPUC__FLAW_COUNTED, view);
}

gpuc_view gpuc_view_as(gpuc_view view, gpuc_type type)
{
    const uint64_t from = GPUC_TYPE_SIZE(view.type), to = GPUC_TYPE_SIZE(type);
    view.type = type;
    if (from == to || !to)
        return view;
    const uint64_t start = gpuc__extent(view.offset, from, 0);
    const uint64_t bytes = gpuc__extent(view.count, from, 0);
    view.offset = start / to;
    view.count = bytes / to;
    view = gpuc__flawed_if(view.stride > 1 || start % to || bytes % to, GPUC__FLAW_TYPE, view);
    return gpuc__flawed_if(view.count_buffer, GPUC__FLAW_COUNTED, view);
}

gpuc_view gpuc_view_counted(gpuc_view view, gpuc_view count)
{
    const bool one = count.buffer && count.type == GPUC_U64 && count.count == 1 && !count.flaw;
    view.count_buffer = count.buffer;
    view.count_offset = count.offset;
    return gpuc__flawed_if(!one || count.count_buffer, GPUC__FLAW_COUNT, view);
}

static gpuc_status gpuc__refuse_flaw(const gpuc_view *view, const char *name)
{
    static const char *const flaws[] = {
        "has a reserved field that is not zero",
        "was sliced past the end of its view",
        "was given a step of 0",
        "cannot change its element size, being strided or ending inside an element",
        "was counted by a view that is not one GPUC_U64",
        "was sliced or retyped after it was counted",
        "is followed by more views than the 8 that a command holds"};
    return gpuc__refuse("%s (offset %" PRIu64 ", count %" PRIu64 ") %s", name, view->offset,
                        view->count, flaws[view->flaw < GPUC__LENGTH(flaws) ? view->flaw : 0]);
}

/* Finds `count` elements, `stride` apart, from element `offset` of a buffer. */
static gpuc_status gpuc__locate(const gpuc_buffer *buffer, uint64_t offset, const char *name,
                                const char *part, const gpuc_device *device, gpuc_operand *operand)
{
    if (device && buffer->device != device)
        return gpuc__refuse("%s%s is on another device (%s), not on this one (%s)", name, part,
                            buffer->device->choice->info.id, device->choice->info.id);
    operand->start.memory = buffer->allocation.memory;
    if (!operand->count)
        return GPUC_OK;
    const uint64_t size = GPUC_TYPE_SIZE(operand->type);
    const uint64_t last = gpuc__extent(operand->count - 1, operand->stride, offset);
    if (gpuc__extent(last, size, size) > buffer->allocation.bytes)
        return gpuc__refuse("%s%s (offset %" PRIu64 ", count %" PRIu64 ", stride %" PRIu64
                            ") runs past the end of its buffer of %" PRIu64 " elements",
                            name, part, offset, operand->count, operand->stride,
                            buffer->allocation.bytes / size);
    if (gpuc__is_number(operand->type) && (uintptr_t)buffer->allocation.wrap & (size - 1))
        return gpuc__refuse("%s%s is in wrapped memory that is not aligned for %s", name, part,
                            gpuc_type_name(operand->type));
    operand->start.offset = offset * size;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__view_resolve(const gpuc_view *view, const char *name,
                                            const gpuc_device *device, gpuc_operand *operand,
                                            gpuc_place *limit)
{
    if (!view->buffer)
        return gpuc__refuse("%s has no buffer", name);
    if (view->flaw || view->reserved)
        return gpuc__refuse_flaw(view, name);
    if (!gpuc_type_name(view->type))
        return gpuc__refuse("%s has the type %s, which is no element type", name,
                            gpuc__label(view->type).text);
    operand->count = view->count;
    operand->stride = view->count > 1 ? gpuc__max(view->stride, 1) : 1;
    operand->type = view->type;
    GPUC__TRY(gpuc__locate(view->buffer, view->offset, name, "", device, operand));

    gpuc_operand count = {.count = 1, .stride = 1, .type = GPUC_U64};
    if (view->count_buffer)
        GPUC__TRY(
            gpuc__locate(view->count_buffer, view->count_offset, name, "'s count", device, &count));
    *limit = count.start;
    return GPUC_OK;
}

GPUC__SHARED gpuc_rows gpuc__count_rows(const gpuc_view *view)
{
    const gpuc_operand count = {
        .start = {view->count_buffer->allocation.memory, view->count_offset * sizeof(uint64_t)},
        .type = GPUC_U64};
    return gpuc__operand_rows(&count, 1, 1);
}

GPUC__SHARED gpuc_rows gpuc__operand_rows(const gpuc_operand *operand, uint64_t width,
                                          uint64_t count)
{
    const uint64_t size = GPUC_TYPE_SIZE(operand->type);
    const bool packed = operand->stride == width || count <= width;
    const gpuc_rows rows = {.start = operand->start,
                            .width = (packed ? count : width) * size,
                            .height = packed ? 1 : count / width,
                            .pitch = (packed ? count : operand->stride) * size};
    return rows;
}

#endif
