/* ---- Copies of graphs: clones, and the frozen ones that nodes and execs keep ---- */
#include "graph.h"

static gpuc_status gpuc__copy_graph(gpuc_graph *copy, const gpuc_graph *graph)
{
    const gpuc_host *host = graph->device->host;
    copy->vertices = GPUC__NEW(host, gpuc__vertex, graph->count);
    copy->links = GPUC__NEW(host, gpuc__link, graph->links_used + 1);
    if (!copy->vertices || !copy->links)
        return GPUC_ERROR_MEMORY;
    for (size_t i = 0; i < graph->count; i++) {
        copy->vertices[i] = graph->vertices[i];
        gpuc__retain(copy->vertices[i].step);
        gpuc__retain(copy->vertices[i].label);
    }
    if (graph->links_used)
        memcpy(copy->links, graph->links, (graph->links_used + 1) * sizeof *graph->links);
    copy->count = copy->capacity = graph->count;
    copy->edge_count = graph->edge_count;
    copy->links_used = graph->links_used;
    copy->link_capacity = graph->links_used + 1;
    copy->free_link = graph->free_link;
    copy->descends = graph->descends;
    copy->passes = graph->passes;
    return GPUC_OK;
}

gpuc_status gpuc_graph_clone(gpuc_graph *graph, gpuc_graph **clone)
{
    GPUC__REQUIRE(graph);
    GPUC__REQUIRE(clone);
    gpuc_graph *made;
    GPUC__TRY(gpuc_graph_create(graph->device, &made));
    pthread_mutex_lock(&graph->mutex);
    const gpuc_status status = gpuc__copy_graph(made, graph);
    pthread_mutex_unlock(&graph->mutex);
    if (status)
        gpuc__release(made);
    else
        *clone = made;
    return status;
}

/* Vertices come in the order in which they were added, but for those that wait for a later one. */
static void gpuc__order_vertices(gpuc_graph *graph)
{
    gpuc__vertex *vertices = graph->vertices;
    size_t ordered = 0, followed = 0;
    for (size_t i = 0; i < graph->count; i++)
        vertices[i].queued = vertices[i].degree[GPUC__BEFORE];
    for (uint32_t i = 0; i < graph->count; i++) {
        if (!vertices[i].queued)
            graph->order[ordered++] = i;
        for (; followed < ordered; followed++)
            GPUC__EACH_NEIGHBOR (other, graph, graph->order[followed], GPUC__AFTER)
                if (!--vertices[other].queued && other < i)
                    graph->order[ordered++] = other;
    }
}

/* A step with a body becomes a head, the body and a tail. Each root of the body follows the head,
 * and the tail follows each leaf. */
GPUC__SHARED gpuc_status gpuc__add_bulk(gpuc__bulk *bulk, const gpuc__step *step)
{
    const gpuc_graph *body = step->body;
    bulk->nodes++;
    bulk->leaves_device |= (step->job.task.uses & (GPUC_USES_CALLBACK | GPUC_USES_EVENT)) != 0;
    if (body) {
        bulk->nodes += body->bulk.nodes + 1;
        bulk->edges += body->bulk.edges + 2 * body->count + 1;
        bulk->depth = (uint32_t)gpuc__max(bulk->depth, body->bulk.depth + 1);
        bulk->leaves_device |= body->bulk.leaves_device;
    }
    if (bulk->nodes <= GPUC_MAX_NODES && bulk->edges <= GPUC_MAX_EDGES)
        return GPUC_OK;
    return gpuc__refuse("with its children and bodies, the graph has over %d nodes or %d edges",
                        GPUC_MAX_NODES, GPUC_MAX_EDGES);
}

GPUC__SHARED gpuc_status gpuc__measure_graph(gpuc_graph *graph)
{
    const gpuc__bulk edges = {.edges = graph->edge_count};
    graph->bulk = edges;
    for (size_t i = 0; i < graph->count; i++)
        GPUC__TRY(gpuc__add_bulk(&graph->bulk, graph->vertices[i].step));
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__graph_freeze(gpuc_graph *graph, gpuc_graph **frozen)
{
    gpuc_graph *made;
    GPUC__TRY(gpuc_graph_clone(graph, &made));
    made->order = GPUC__NEW(graph->device->host, uint32_t, made->count);
    const gpuc_status status = made->order ? gpuc__measure_graph(made) : GPUC_ERROR_MEMORY;
    if (status) {
        gpuc__release(made);
        return status;
    }
    gpuc__order_vertices(made);
    *frozen = made;
    return GPUC_OK;
}
