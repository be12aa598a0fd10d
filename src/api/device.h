#pragma once

#include "status.h"

/* ---- Contexts and devices ----
 *
 * Objects are counted references. Whatever needs an object holds it, so they may be released in any
 * order, and from any thread. Releasing NULL does nothing.
 *
 * In an options struct zero means the default, and NULL means all defaults. `reserved` must be
 * zero. */

typedef struct gpuc_context gpuc_context;
typedef struct gpuc_device gpuc_device;

typedef enum gpuc_log_level {
    GPUC_LOG_WARNING = 1, /* slower than it could be: a staged command, a card left unused */
    GPUC_LOG_INFO = 2     /* a choice that was made */
} gpuc_log_level;

typedef struct gpuc_host gpuc_host;
typedef struct gpuc_plugin gpuc_plugin;

/* A plugin that is part of the program. Templates name it as they do any other, and it comes before
 * a file of that name. */
typedef struct gpuc_linked_plugin {
    const char *name;
    const gpuc_plugin *(*entry)(const gpuc_host *host); /* its gpuc_plugin_entry, by any name */
} gpuc_linked_plugin;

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
    const gpuc_linked_plugin *linked_plugins; /* the list and its names are copied */
    uint64_t linked_plugin_count;
    uint64_t reserved[7];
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

/* Has the plugins judge the definitions of every template and override, whether or not a device
 * here fits it. GPUC_ERROR_FILE: a value is bad, or an id that no plugin reads is within two slips
 * of one that some plugin does. A plugin that does not load is a warning in the log. */
GPUC_API gpuc_status gpuc_context_check(gpuc_context *context);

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

/* The names of all the attributes that a listed device has. They live as long as the context. */
GPUC_API gpuc_status gpuc_context_attribute_names(gpuc_context *context, const char *id,
                                                  const char *const **names, size_t *count);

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
