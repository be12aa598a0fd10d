#include "flat.h"

enum { GPUC__SCRATCH_ALIGNMENT = 256 };

GPUC__SHARED gpuc_status gpuc__flat_reserve(gpuc__flat *flat, const gpuc_host *host,
                                            const gpuc__bulk *bulk)
{
    flat->nodes = GPUC__NEW(host, gpuc__flat_node, bulk->nodes);
    flat->heads = GPUC__NEW(host, uint32_t, bulk->nodes);
    flat->dependencies = GPUC__NEW(host, uint32_t, bulk->edges);
    return flat->nodes && flat->heads && flat->dependencies ? GPUC_OK : GPUC_ERROR_MEMORY;
}

GPUC__SHARED void gpuc__flat_clear(gpuc__flat *flat, const gpuc_host *host)
{
    for (uint32_t i = 0; i < flat->count; i++) {
        gpuc__release(flat->nodes[i].step);
        gpuc__release(flat->nodes[i].scratch);
    }
    gpuc__free(host, flat->nodes);
    gpuc__free(host, flat->heads);
    gpuc__free(host, flat->dependencies);
}

/* Adds a node, whose dependencies are those that were listed since the last. */
static uint32_t gpuc__flat_add(gpuc__flat *flat, gpuc__step *step, uint32_t vertex, bool idle)
{
    gpuc__flat_node *node = &flat->nodes[flat->count];
    node->first_dependency =
        flat->count ? node[-1].first_dependency + node[-1].dependency_count : 0;
    node->dependency_count = flat->dependency_count - node->first_dependency;
    gpuc__retain(node->step = step);
    node->vertex = vertex;
    node->extent = 1;
    node->idle = idle;
    return flat->count++;
}

/* Lists the last node of a run that an edge can leave. */
static void gpuc__flat_follow(gpuc__flat *flat, uint32_t head)
{
    const gpuc__flat_node *node = &flat->nodes[head];
    flat->dependencies[flat->dependency_count++] = node->closed ? head : head + node->extent - 1;
}

static void gpuc__flatten_graph(gpuc__flat *flat, const gpuc_graph *graph, uint32_t *heads,
                                const uint32_t *entry, bool idle);

static uint32_t gpuc__flatten_vertex(gpuc__flat *flat, const gpuc_graph *graph, uint32_t vertex,
                                     uint32_t *heads, bool idle)
{
    gpuc__step *step = graph->vertices[vertex].step;
    const gpuc_graph *body = step->body;
    const bool is_child = step->job.task.kind == GPUC_CMD_GRAPH, open = is_child || flat->open;
    idle |= graph->vertices[vertex].disabled;
    const uint32_t head = gpuc__flat_add(flat, step, vertex, idle || is_child);
    if (!body)
        return head;
    gpuc__flatten_graph(flat, body, heads, open ? &head : NULL, idle);
    if (open && body->count) {
        for (uint32_t i = 0; i < body->count; i++)
            if (!body->vertices[i].degree[GPUC__AFTER])
                gpuc__flat_follow(flat, heads[i]);
        gpuc__flat_add(flat, step, vertex, true);
    }
    flat->nodes[head].extent = flat->count - head;
    flat->nodes[head].closed = !open;
    return head;
}

static void gpuc__flatten_graph(gpuc__flat *flat, const gpuc_graph *graph, uint32_t *heads,
                                const uint32_t *entry, bool idle)
{
    for (size_t turn = 0; turn < graph->count; turn++) {
        const uint32_t vertex = graph->order[turn];
        GPUC__EACH_NEIGHBOR (other, graph, vertex, GPUC__BEFORE)
            gpuc__flat_follow(flat, heads[other]);
        if (entry && !graph->vertices[vertex].degree[GPUC__BEFORE])
            flat->dependencies[flat->dependency_count++] = *entry;
        heads[vertex] = gpuc__flatten_vertex(flat, graph, vertex, heads + graph->count, idle);
    }
}

GPUC__SHARED gpuc_status gpuc__flatten(gpuc__flat *flat, const gpuc_graph *graph)
{
    GPUC__TRY(gpuc__flat_reserve(flat, graph->device->host, &graph->bulk));
    gpuc__flatten_graph(flat, graph, flat->heads, NULL, false);
    return GPUC_OK;
}

GPUC__SHARED void gpuc__flatten_alone(gpuc__flat *flat, const gpuc_graph *graph, uint32_t vertex)
{
    gpuc__flatten_vertex(flat, graph, vertex, flat->heads, false);
}

/* The nodes of a path share one part, which belongs to its first. A node goes on with the path that
 * has the most, among those that end in one of its dependencies. */
GPUC__SHARED gpuc_status gpuc__flat_allot_scratch(gpuc__flat *flat, gpuc_device *device)
{
    gpuc__flat_node *nodes = flat->nodes;
    uint32_t *firsts = GPUC__NEW(device->host, uint32_t, 2 * (size_t)flat->count);
    if (!firsts)
        return GPUC_ERROR_MEMORY;
    uint32_t *lasts = firsts + flat->count;
    for (uint32_t i = 0; i < flat->count; i++) {
        const uint32_t *dependencies = gpuc__flat_dependencies(flat, i);
        uint32_t first = i;
        for (uint32_t j = 0; j < nodes[i].dependency_count; j++) {
            const uint32_t other = firsts[dependencies[j]];
            if (lasts[other] == dependencies[j] &&
                nodes[other].scratch_bytes >= nodes[first].scratch_bytes)
                first = other;
        }
        firsts[i] = first;
        lasts[first] = i;
        nodes[first].scratch_bytes = gpuc__max(
            nodes[first].scratch_bytes,
            gpuc__round_up(nodes[i].step->job.plan.scratch_bytes, GPUC__SCRATCH_ALIGNMENT));
    }
    uint64_t total = 0;
    for (uint32_t i = 0; i < flat->count; i++) {
        nodes[i].scratch_offset = firsts[i] == i ? total : nodes[firsts[i]].scratch_offset;
        total = gpuc__extent(nodes[i].scratch_bytes, 1, total);
        nodes[i].scratch_bytes = nodes[firsts[i]].scratch_bytes;
    }
    gpuc__free(device->host, firsts);

    gpuc_buffer *scratch;
    GPUC__TRY(gpuc__scratch_create(device, total, &scratch));
    for (uint32_t i = 0; i < flat->count; i++)
        gpuc__retain(nodes[i].scratch = scratch);
    gpuc__release(scratch);
    return GPUC_OK;
}
