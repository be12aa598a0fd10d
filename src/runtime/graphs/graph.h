/* ---- Task graphs ---- */
#pragma once

#include "../../api/commands/control.h"
#include "../../api/graph.h"
#include "../stream.h"

/* A node's command, planned, holding what it names. It never changes, so graphs and execs share it.
 * Most of a command is zeros, so only its other words are kept, after the step. */
typedef struct gpuc__step {
    gpuc__object object;
    gpuc_device *device;
    gpuc_graph *body; /* frozen */
    gpuc__job job;
    uint64_t kept[(sizeof(gpuc_command) + 511) / 512]; /* a bit for each word */
} gpuc__step;

GPUC__SHARED gpuc_status gpuc__step_create(gpuc_device *device, const gpuc_command *command,
                                           gpuc__step **step);
GPUC__SHARED void gpuc__step_command(const gpuc__step *step, gpuc_command *command);

/* The two ends of an edge, and a vertex's two lists: of its dependencies, and of its dependents. */
enum { GPUC__BEFORE, GPUC__AFTER };

/* Edges count from 1. One is in the list `side` of the vertex `ends[!side]`. */
typedef struct gpuc__link {
    uint32_t ends[2], next[2], previous[2];
} gpuc__link;

typedef struct gpuc__vertex {
    gpuc__step *step;
    gpuc__object *label; /* with its text after it */
    uint32_t tag;        /* the upper half of its node, which tells it from another graph's */
    uint32_t first[2], last[2], degree[2];
    uint32_t queued; /* in a search, the vertex after it */
    uint64_t seen;   /* by which of the graph's `passes` */
    bool disabled;   /* only in an exec's graph */
} gpuc__vertex;

/* The most that flattening makes of something. */
typedef struct gpuc__bulk {
    uint64_t nodes, edges;
    uint32_t depth;
    bool leaves_device; /* it has a host or an event node */
} gpuc__bulk;

struct gpuc_graph {
    gpuc__object object;
    gpuc_device *device;
    uint32_t tag;          /* for its next vertex */
    pthread_mutex_t mutex; /* guards the rest; of a frozen graph, only the marks of searches */
    gpuc__vertex *vertices;
    size_t count, capacity;
    gpuc__link *links;
    size_t edge_count, links_used, link_capacity;
    uint32_t free_link; /* the first of a list through next[0] */
    bool descends;      /* some edge has led to an earlier vertex */
    uint64_t passes;
    /* Of a frozen graph. */
    uint32_t *order; /* each vertex after its dependencies */
    gpuc__bulk bulk;
};

/* For each `other` in a vertex's list. */
#define GPUC__EACH_NEIGHBOR(other, graph, vertex, side)                        \
    for (uint32_t gpuc__at = (graph)->vertices[vertex].first[side], other = 0; \
         gpuc__at && (other = (graph)->links[gpuc__at].ends[side], true);      \
         gpuc__at = (graph)->links[gpuc__at].next[side])

static inline gpuc_node gpuc__node_of(const gpuc_graph *graph, size_t index)
{
    return (uint64_t)graph->vertices[index].tag << 32 | (index + 1);
}

static inline const char *gpuc__label_of(const gpuc__vertex *vertex)
{
    return vertex->label ? (const char *)(vertex->label + 1) : "";
}

/* A vertex as messages name it. */
typedef struct gpuc__node_name {
    char text[160];
} gpuc__node_name;
GPUC__SHARED gpuc__node_name gpuc__name_node(const gpuc_graph *graph, size_t index);

/* A refusal starts with `name`. */
GPUC__SHARED gpuc_status gpuc__find_node(const gpuc_graph *graph, gpuc_node node, const char *name,
                                         uint32_t *index);

/* These two surround the work of the public function `name`, and pass on its status. */
GPUC__SHARED gpuc_status gpuc__graph_enter(gpuc_graph *graph, bool edits);
GPUC__SHARED gpuc_status gpuc__graph_leave(gpuc_graph *graph, const char *name, gpuc_status status);

/* Needs the mutex, as all that take a vertex's index do. The vertex holds the step. */
GPUC__SHARED gpuc_status gpuc__graph_append(gpuc_graph *graph, gpuc__step *step,
                                            const gpuc_node *dependencies, size_t dependency_count);

GPUC__SHARED gpuc_status gpuc__reserve_links(gpuc_graph *graph, size_t more);
GPUC__SHARED void gpuc__link_vertices(gpuc_graph *graph, uint32_t from, uint32_t to);

/* A copy that has its order and its bulk, and that a program cannot edit. */
GPUC__SHARED gpuc_status gpuc__graph_freeze(gpuc_graph *graph, gpuc_graph **frozen);
/* Adds a step to a bulk, and refuses one that is past the limits. */
GPUC__SHARED gpuc_status gpuc__add_bulk(gpuc__bulk *bulk, const gpuc__step *step);
GPUC__SHARED gpuc_status gpuc__measure_graph(gpuc_graph *graph);
