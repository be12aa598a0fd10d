/* ---- Task graphs ----
 *
 * A graph is commands and the order between them. An exec is a graph that has been planned once and
 * can be launched many times. Both hold the buffers that their commands name. */
#pragma once

#include "stream.h"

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
