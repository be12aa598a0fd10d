/* ---- Callbacks, events and graphs as commands ----
 *
 * These are mostly for task graphs, but a stream takes them too. */
#pragma once

#include "../command.h"

/* Does nothing. Between many nodes and many others, it saves an edge for each pair. */
GPUC_API gpuc_command gpuc_cmd_empty(void);

typedef struct gpuc_host_options {
    /* What the callback touches through gpuc_buffer_host, up to GPUC_MAX_VIEWS in all. The command
     * holds these views, and gpuc_graph_check counts them. */
    const gpuc_view *reads, *writes;
    uint64_t read_count, write_count;
    uint64_t reserved[4];
} gpuc_host_options;

/* Calls `callback` in a thread of gpucore's or of the driver's, never in the caller's. It sees what
 * earlier work wrote to host memory, and later work waits for it. It may not call gpucore, or wait
 * for another callback. */
GPUC_API gpuc_command gpuc_cmd_host(gpuc_callback *callback, void *user,
                                    const gpuc_host_options *options);

/* As gpuc_event_record and gpuc_stream_wait_event, with an event of the command's device. A node
 * does so at each launch: it waits for what the event marks when the launch is queued, or for a
 * record that it depends on. */
GPUC_API gpuc_command gpuc_cmd_record(gpuc_event *event);
GPUC_API gpuc_command gpuc_cmd_wait(gpuc_event *event);

/* These three run a graph of the command's device, as it is when the command is added, set or
 * submitted. Graphs nest GPUC_MAX_NESTING deep. Submitting one instantiates it each time. */
enum { GPUC_MAX_NESTING = 16 };

GPUC_API gpuc_command gpuc_cmd_graph(gpuc_graph *child);

typedef struct gpuc_condition_options {
    uint64_t reserved[8];
} gpuc_condition_options;

/* `condition` is one integer of any size, which is read on the device; any but 0 is true. A while
 * reads it before each round. A body has no host or event nodes. A launch blocks on a device that
 * has no conditional nodes of its own, which the CPU and CUDA have.
 *
 * Views: the condition is GPUC_SOURCE. */
GPUC_API gpuc_command gpuc_cmd_if(gpuc_view condition, gpuc_graph *body,
                                  const gpuc_condition_options *options);
GPUC_API gpuc_command gpuc_cmd_while(gpuc_view condition, gpuc_graph *body,
                                     const gpuc_condition_options *options);
