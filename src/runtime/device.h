/* ---- Contexts and open devices ---- */
#pragma once

#include "../api/stream.h"
#include "../base/object.h"
#include "../base/system.h"
#include "../base/thread.h"
#include "../templates/catalog.h"
#include "../templates/tables.h"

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
    const gpuc_device_table *table; /* `slots` */
    gpuc_device_table slots;
    void *handle;
    gpuc__runner runners[GPUC__MAX_PLUGINS]; /* in the order in which they are asked */
    uint32_t root;                           /* the index of the last, which owns `handle` */
    const gpuc_graph_table *graphs;          /* or NULL */
    const gpuc_timing_table *timing;         /* or NULL */
    gpuc_stream *stream;
    gpuc__object *garbage;
    uint32_t graph_count;

    pthread_mutex_t mutex; /* guards the two below, which are made on first use */
    void *foreign_stream;  /* for other devices' copies to and from this one */
    gpuc__lane staging;    /* a CPU device */
};

/* Whether its handle is a gpuc__cpu, and its memory the host's. */
GPUC__SHARED bool gpuc__is_built_in(const gpuc_device *device);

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
