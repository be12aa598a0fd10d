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
    const gpuc__declaration *owner = fit->owner, *winner = fit->device->fits->owner;
    bool extended = false;
    for (size_t level = 1; level < winner->chain_length; level++)
        extended |= winner->chain[level] == owner;
    if (owner == winner)
        gpuc__text_add(text, "    it wins, with priority %" PRId64 "\n", owner->priority);
    else
        gpuc__text_add(text, "    it yields to %s, which %s\n", winner->name,
                       extended ? "extends it" : "comes later");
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

/* ---- The CPU device: a plugin like any other, but built in ---- */

/* It has a driver, with one device. A memory handle of its is a host address. */
GPUC__SHARED const gpuc_plugin *gpuc__cpu_plugin(void);

#include <sys/stat.h>

/* What version 1 of the ABI asks of a table. A later plugin's may be longer. */
typedef struct gpuc__table_rules {
    const char *name;
    size_t size;
    const gpuc__symbol *slots; /* those that may not be NULL */
    size_t slot_count;
} gpuc__table_rules;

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

    const gpuc__table_rules whole = {"plugin", sizeof *plugin, NULL, 0};
    GPUC__TRY(gpuc__check_table(plugin, whole));
    const gpuc__table_rules driver = {"driver", sizeof *plugin->driver, driver_slots,
                                      GPUC__LENGTH(driver_slots)};
    const gpuc__table_rules device = {"device", sizeof *plugin->device, device_slots,
                                      GPUC__LENGTH(device_slots)};
    const gpuc__table_rules commands = {"command", sizeof *plugin->commands, command_slots,
                                        plugin->device ? 2 : GPUC__LENGTH(command_slots)};
    GPUC__TRY(gpuc__check_table(plugin->driver, driver));
    GPUC__TRY(gpuc__check_table(plugin->device, device));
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

/* A bad definition or setting is the user's to mend, and another template would hide it. Nor does
 * another template find more memory, though another device may. */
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

/* When all fail, the status is that of the best fit, and the message has every reason. */
static gpuc_status gpuc__try_fits(gpuc__opening *opening)
{
    gpuc_status first = GPUC_OK;
    const gpuc__listed *exhausted = NULL;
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
        if (!first)
            first = status;
    }
    if (!first)
        return gpuc__report_no_fits(opening);
    return gpuc__fail(first, "%s", gpuc__text_get(&opening->failures));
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
    for (size_t i = 0; i < count; i++) {
        const size_t length = others[i]->chain_length;
        if (length > owner->chain_length && others[i]->chain[length - owner->chain_length] == owner)
            return true;
    }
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

static gpuc_status gpuc__select_driver(gpuc__catalog *catalog, const char *name,
                                       gpuc__driver **driver)
{
    for (size_t i = 0; i < catalog->driver_count; i++) {
        *driver = &catalog->drivers[i];
        if (gpuc__same_word(name, (*driver)->declaration->name))
            return GPUC_OK;
    }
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
    return gpuc__text_fail(&text, GPUC_ERROR_NOT_FOUND);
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
    gpuc__driver *driver = NULL;
    GPUC__TRY(gpuc__select_driver(catalog, text, &driver));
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

/* Refuses children other than white space and the elements `names`. */
static gpuc_status gpuc__check_children(const gpuc__reader *reader, const gpuc__xml_node *element,
                                        const char *const *names, size_t count)
{
    for (const gpuc__xml_node *child = element->children; child; child = child->next) {
        if (child->name && gpuc__find_word(child->name, names, count) == count)
            return gpuc__unknown_word(reader, child, "element", element->name, names, count);
        size_t length = strlen(child->value);
        const char *text = gpuc__trim(child->value, &length);
        if (length)
            return GPUC__BAD_NODE(reader, child, "stray text \"%.*s\" in <%s>",
                                  (int)gpuc__min(gpuc__min(length, strcspn(text, "\n")), 40), text,
                                  element->name);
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

GPUC__SHARED const char *gpuc__trim(const char *text, size_t *length)
{
    while (*length && gpuc__is_space(text[*length - 1]))
        --*length;
    for (; *length && gpuc__is_space(*text); --*length)
        text++;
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
    long line;             /* of the latest node */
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
    const long line = gpuc__xml.xmlGetLineNo(gpuc__xml.xmlTextReaderCurrentNode(parser->reader));
    if (line > 0)
        parser->line = line;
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

#endif
