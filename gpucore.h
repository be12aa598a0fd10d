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

/* ---- Task graphs ----
 *
 * A graph is commands and the order between them. An exec is a graph that has been planned once and
 * can be launched many times. Both hold the buffers that their commands name. */

/* ---- Streams and events ----
 *
 * A stream runs its commands in order, while the caller goes on. Streams are not ordered with one
 * another, the default one included, except by events. A failure in queued work comes back from the
 * next wait. */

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
#define GPUC_STATUSES(X)                                                             \
    X(GPUC_OK, 0, "success")                                                         \
    X(GPUC_ERROR_ARGUMENT, 1, "an argument breaks a rule")                           \
    X(GPUC_ERROR_MEMORY, 2, "out of host or device memory")                          \
    X(GPUC_ERROR_NOT_FOUND, 3, "no such device, attribute, definition or library")   \
    X(GPUC_ERROR_UNSUPPORTED, 4, "valid, but not something that this device can do") \
    X(GPUC_ERROR_FILE, 5, "a file is unreadable or malformed")                       \
    X(GPUC_ERROR_PLUGIN, 6, "a plugin is missing or does not fit")                   \
    X(GPUC_ERROR_COMPILE, 7, "a user function does not compile for the device")      \
    X(GPUC_ERROR_DEVICE, 8, "the device or its driver failed")                       \
    X(GPUC_ERROR_SYSTEM, 9, "the operating system refused, or the object predates a fork")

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

enum { GPUC_SIGNED = 1, GPUC_UNSIGNED = 2, GPUC_FLOAT = 3, GPUC_OPAQUE = 4 };

#define GPUC_TYPE_SIZE(type) ((gpuc_type)(type) >> 8)
#define GPUC_TYPE_FAMILY(type) ((gpuc_type)(type)&0xff)

/* Name, value, short name and C type of every number. */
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

/* The type of a user's struct of `size` bytes, from 1 to GPUC_MAX_ELEMENT. */
#define GPUC_BYTES(size) ((gpuc_type)(size) << 8 | GPUC_OPAQUE)

/* The most bytes in an element, a scalar, or a user function's parameter. */
enum { GPUC_MAX_ELEMENT = 128 };

/* A float that a command computes is one of these when it is a NaN, on every device. */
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
 * same type, or a narrower one of which that holds every value: u8 into u64, f32 into f64. With
 * nothing to combine, the result is 0, or for min and max the type's highest and lowest value. */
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
    GPUC__INLINE result name parameters { GPUC__UNFUSED __VA_ARGS__ }             \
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
}
#define GPUC_TYPE_OF(type) GPUC__SIZED(type, gpuc__family((type *)0))
#else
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
#define GPUC__QUIETLY(...) \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpass-failed\"") \
    __VA_ARGS__ _Pragma("clang diagnostic pop")
#else
#define GPUC__OPTIMIZED __attribute__((optimize("O3", "fp-contract=off")))
#define GPUC__UNFUSED
#define GPUC__INDEPENDENT _Pragma("GCC ivdep")
#define GPUC__QUIETLY(...) __VA_ARGS__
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
#define GPUC__LOOPS(name, ...) GPUC__QUIETLY(                          \
    GPUC__LOOP(gpuc__portable_##name, , __VA_ARGS__)                   \
    GPUC__LOOP(gpuc__avx2_##name, GPUC__TARGET_AVX2, __VA_ARGS__)      \
    GPUC__LOOP(gpuc__avx512_##name, GPUC__TARGET_AVX512, __VA_ARGS__))
#define GPUC__LOOP_LIST(name) {gpuc__portable_##name, gpuc__avx2_##name, gpuc__avx512_##name, NULL}
#else
#define GPUC__LOOPS(name, ...) GPUC__QUIETLY(GPUC__LOOP(gpuc__portable_##name, , __VA_ARGS__))
#define GPUC__LOOP_LIST(name) {gpuc__portable_##name, NULL, NULL, NULL}
#endif

#define GPUC__BODY(name, result, declare, list, ...)                                      \
    GPUC__INLINE result gpuc__body_##name(                                                \
        __attribute__((unused)) int gpuc__none GPUC__EACH(declare, list))                 \
    { GPUC__UNFUSED __VA_ARGS__ }

#define GPUC__OVER_SPAN(first_view, list)                                                 \
    __attribute__((unused)) void *const *gpuc__data = gpuc__span->data + first_view;      \
    __attribute__((unused)) const uint64_t gpuc__first = gpuc__span->first;               \
    const uint64_t gpuc__count = gpuc__span->count;                                       \
    GPUC__EACH(GPUC__FETCH, list)                                                        \
    GPUC__INDEPENDENT for (uint64_t gpuc__at = 0; gpuc__at < gpuc__count; gpuc__at++)

#define GPUC__MAP_LOOP(name, result, list)                                                \
    result *const gpuc__results = (result *)gpuc__span->data[0];                          \
    GPUC__OVER_SPAN(1, list) {                                                            \
        result gpuc__result = gpuc__body_##name(0 GPUC__EACH(GPUC__MAP_PASS, list));     \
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
    GPUC_USES_STRIDE = 1 << 11 /* some operand of a task without rows is not dense */
};

/* A command that has been checked and resolved, with its defaults filled in. A select without a
 * predicate always has flags, which may be its source. */
typedef struct gpuc_task {
    gpuc_kind kind;
    gpuc_operator op;
    uint64_t uses;
    uint64_t count;         /* of the elements that it walks; may be 0 */
    gpuc_place limit;       /* with GPUC_USES_LIMIT, a uint64_t that lowers `count` */
    uint64_t batch;         /* with GPUC_USES_BATCH, above 1; else 1 */
    uint64_t period;        /* with GPUC_USES_PERIOD, low enough to be reached; else UINT64_MAX */
    uint64_t width, height; /* with GPUC_USES_ROWS; `count` is their product */
    const gpuc_function *function;
    /* Elements of the destination's type. A sequence has both. Without GPUC_USES_VALUE, a reduce
     * or a scan has its empty result in `value`: +0 for a float sum, whose identity is -0. */
    uint64_t step, value[GPUC_MAX_ELEMENT / 8];
    uint64_t parameter[GPUC_MAX_ELEMENT / 8];
    gpuc_operand operands[GPUC_MAX_VIEWS]; /* in the places of the command's views */
    uint64_t reserved[8];
} gpuc_task;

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
#define GPUC__TEXT_CASE(name, number, text) \
    case name:                              \
        return text;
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
    void *memory = size <= PTRDIFF_MAX ? self->allocate(self->user, size ? size : 1, 64) : NULL;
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

#endif
