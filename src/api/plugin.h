/* ---- The plugin ABI ----
 *
 * A plugin exports gpuc_plugin_entry and links against nothing of gpucore's. It may be entered more
 * than once, by several contexts or copies of this header, so it keeps a host only in the state
 * that was opened with it. It is never unloaded.
 *
 * Every table starts with its size and GPUC_ABI_VERSION. Slots are only ever appended, so neither
 * side may ask that the other's table be as long as its own: it looks at `size` only before it uses
 * a slot that was appended. A slot may be called from any thread, and at the same time as others,
 * unless it says otherwise. One that fails returns what the host's `fail` returns. */
#pragma once

#include "commands/kernel.h"
#include "commands/steps.h"

enum { GPUC_ABI_VERSION = 1 };

/* The host's services. The one given to a device's or a command table's `open` answers for that
 * device; the others have no attributes or definitions. */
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
    void (*close)(void *driver); /* may be NULL */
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
 *
 * A device that finishes all work before `run` returns may leave all eight stream_ and event_ slots
 * NULL. Its other slots then get the device in place of a stream. */
typedef struct gpuc_device_table {
    uint32_t size, version;
    /* `native` is for the plugins that extend this one: the CUcontext or cl_context. */
    gpuc_status (*open)(const gpuc_host *host, uint32_t ordinal, void **device, void **native);
    void (*close)(void *device); /* may be NULL */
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
    /* Non-zero: the plugin's graph extension takes work that has an `extender`, by capturing such a
     * run. Otherwise an exec with such a node runs node by node. */
    uint64_t captures_runs;

    /* May be NULL. Says whether the caller is capturing the native stream. The host then gives that
     * stream only to `run`, whose work must be fit to replay. It asks before each use of a stream,
     * so a failure refuses one that cannot be used at present. */
    gpuc_status (*stream_captured)(void *stream, bool *captured);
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
    GPUC_USES_FAULT = 1 << 20,  /* it can fault */
    GPUC_USES_KERNEL = 1 << 21, /* and its launch shape */
    GPUC_USES_CALLBACK = 1 << 22,
    GPUC_USES_EVENT = 1 << 23,
    GPUC_USES_GRAPH = 1 << 24
};

/* A command that has been checked and resolved, with its defaults filled in. A select or a
 * partition without a predicate always has flags, which may be its source. A convert within one
 * type is a copy. A histogram with even bins has, for integers, `lower` and `upper - lower` in
 * value[0] and value[1], as 64 bits; for floats, `lower` and `upper` there and the scale in `step`,
 * each as the type that the source is computed in. An SpMV counts its rows; it has alpha in `value`
 * with GPUC_USES_VALUE, and beta in `step` with GPUC_USES_STEP, which a beta of zero lacks.
 *
 * A kernel's `function` is its twin, if it has one, and its `count` that of its first operand. A
 * host task's operands only say what its callback touches. The kinds from GPUC_CMD_EMPTY to
 * GPUC_CMD_WHILE are never planned or run: a plugin meets them only as the nodes of a graph. */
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
    const gpuc_kernel *kernel;
    uint32_t grid[3], block[3]; /* only grid[0] may be 0 */
    uint32_t shared_bytes, reserved_flags;
    gpuc_callback *callback;
    void *user;
    void *event; /* the plugin's own */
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

typedef struct gpuc_command_table gpuc_command_table;

/* A planned task. Nothing that it points to outlives the call that it is given to. */
typedef struct gpuc_work {
    const gpuc_task *task;
    const gpuc_plan *plan;
    gpuc_place scratch; /* aligned to 64 bytes, and dirty */
    /* With GPUC_USES_FAULT, the error word: a uint32_t in device memory, which a fault raises to
     * the task's kind by an atomic max. */
    gpuc_place fault;
    /* NULL but in a graph's node that an extending plugin has planned: its table and its state. */
    const gpuc_command_table *extender;
    void *extender_state;
    uint64_t reserved[2];
} gpuc_work;

struct gpuc_command_table {
    uint32_t size, version;
    /* For a plugin that extends another. One with a device table gets its device as `state`. */
    gpuc_status (*open)(const gpuc_host *host, void *native_device, void **state);
    void (*close)(void *state); /* may be NULL */
    /* Queues nothing. GPUC_ERROR_UNSUPPORTED declines the task, and the message says why. */
    gpuc_status (*plan)(void *state, const gpuc_task *task, gpuc_plan *plan);
    /* Queues the work. A plugin that extends another gets the native stream, which may be under
     * capture, for a graph's node or by the caller: what it queues is replayed at each launch. */
    gpuc_status (*run)(void *state, void *stream, const gpuc_work *work);
};

/* An extension for native task graphs. Without it, or when it returns GPUC_ERROR_UNSUPPORTED from
 * `create`, the host runs the nodes one by one. An exec gets one call at a time.
 *
 * Child graphs have been flattened, and a disabled node is a GPUC_CMD_EMPTY. A node's task and plan
 * stay where they are for as long as a launch may use them, and so does the exec. */
#define GPUC_GRAPH_EXTENSION "graph/1"

typedef struct gpuc_graph_node {
    gpuc_work work;
    const uint32_t *dependencies; /* distinct indices of earlier nodes */
    uint64_t dependency_count;
    /* The nodes that follow an if or a while, and are its body, nested bodies included. No
     * dependency leads into or out of a body. An empty node may have one too, which it skips. */
    uint64_t body_count;
    uint64_t reserved[3];
} gpuc_graph_node;

typedef struct gpuc_graph_table {
    uint32_t size, version;
    gpuc_status (*create)(void *device, const gpuc_graph_node *nodes, uint32_t count, void **exec);
    void (*destroy)(void *exec);
    /* For later launches. The node keeps its dependencies and its body, but may change its kind.
     * After any failure the host makes a new exec before it launches again. */
    gpuc_status (*set)(void *exec, uint32_t index, const gpuc_work *work);
    gpuc_status (*launch)(void *exec, void *stream);
} gpuc_graph_table;

/* An extension for timed events. The device table's slots take them as they do any other. */
#define GPUC_TIMING_EXTENSION "timing/1"

typedef struct gpuc_timing_table {
    uint32_t size, version;
    gpuc_status (*event_create)(void *device, void **event);
    /* Both have been waited for. One that was never recorded is GPUC_ERROR_ARGUMENT. */
    gpuc_status (*elapsed)(void *from, void *to, double *seconds);
} gpuc_timing_table;

/* An extension behind gpuc_function_check. */
#define GPUC_COMPILER_EXTENSION "compiler/1"

typedef struct gpuc_compiler_table {
    uint32_t size, version;
    gpuc_status (*check)(const gpuc_host *host, const gpuc_function *function);
} gpuc_compiler_table;

/* An extension behind gpuc_context_check. */
#define GPUC_DEFINITIONS_EXTENSION "definitions/1"

typedef struct gpuc_definitions_table {
    uint32_t size, version;
    /* Reads every definition that `open` would, and refuses a bad value with GPUC_ERROR_FILE. The
     * host has no attributes and one definition, and learns the plugin's ids from what it is asked.
     */
    gpuc_status (*check)(const gpuc_host *host);
} gpuc_definitions_table;

/* Any of the four may be NULL. A plugin that extends another has no device table. */
struct gpuc_plugin {
    uint32_t size, version;
    const gpuc_driver_table *driver;
    const gpuc_device_table *device;
    const gpuc_command_table *commands;
    const void *(*extension)(const char *name); /* its table, or NULL */
};

/* Returns NULL, having called `fail`, when it cannot work with this host. */
GPUC__EXTERN __attribute__((visibility("default"))) const gpuc_plugin *
gpuc_plugin_entry(const gpuc_host *host);
