/* ---- Task graphs ---- */
#pragma once

#include "../api/graph.h"
#include "stream.h"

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
