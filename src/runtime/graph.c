#include "graph.h"

static void gpuc__each_buffer(const gpuc_command *command, void (*visit)(void *))
{
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        visit(command->views[slot].buffer);
        visit(command->views[slot].count_buffer);
    }
}

static void gpuc__step_destroy(gpuc__object *object)
{
    gpuc__step *step = (gpuc__step *)object;
    gpuc__each_buffer(&step->command, gpuc__release);
    gpuc__free_child(step->device, step);
}

GPUC__SHARED gpuc_status gpuc__step_create(gpuc_device *device, const gpuc_command *command,
                                           gpuc__step **step)
{
    gpuc__step *made = (gpuc__step *)gpuc__allocate_dirty(device->host, sizeof *made);
    const gpuc_status status =
        made ? gpuc__job_prepare(device, command, &made->job) : GPUC_ERROR_MEMORY;
    if (status) {
        gpuc__free(device->host, made);
        return status;
    }
    gpuc__object_init(&made->object, gpuc__step_destroy);
    gpuc__retain(device);
    gpuc__each_buffer(command, gpuc__retain);
    made->device = device;
    made->command = *command;
    *step = made;
    return GPUC_OK;
}

static void gpuc__graph_destroy(gpuc__object *object)
{
    gpuc_graph *graph = (gpuc_graph *)object;
    for (size_t i = 0; i < graph->count; i++)
        gpuc__release(graph->vertices[i].step);
    gpuc__free(graph->device->host, graph->vertices);
    gpuc__free(graph->device->host, graph->dependencies);
    pthread_mutex_destroy(&graph->mutex);
    gpuc__free_child(graph->device, graph);
}

gpuc_status gpuc_graph_create(gpuc_device *device, gpuc_graph **graph)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(graph);
    GPUC__TRY(gpuc__check_process(device->context));
    gpuc_graph *made = GPUC__NEW(device->host, gpuc_graph, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&made->object, gpuc__graph_destroy);
    gpuc__retain(device);
    made->device = device;
    /* The hash of the address keeps the tags of different devices far apart. */
    made->tag = (uint32_t)((uintptr_t)device * UINT64_C(0x9e3779b97f4a7c15) >> 32) +
                __atomic_add_fetch(&device->graph_count, 1, __ATOMIC_RELAXED);
    pthread_mutex_init(&made->mutex, NULL);
    *graph = made;
    return GPUC_OK;
}

void gpuc_graph_retain(gpuc_graph *graph)
{
    gpuc__retain(graph);
}

void gpuc_graph_release(gpuc_graph *graph)
{
    if (graph)
        gpuc__release_in(graph->device, graph);
}

static gpuc_status gpuc__graph_append(gpuc_graph *graph, gpuc__step *step,
                                      const gpuc_node *dependencies, size_t dependency_count)
{
    const gpuc_host *host = graph->device->host;
    if (graph->count == INT32_MAX)
        return gpuc__refuse("gpuc_graph_add: graph has %d nodes, which is the most", INT32_MAX);
    GPUC__TRY(gpuc__grow(host, &graph->vertices, &graph->capacity, graph->count + 1,
                         sizeof *graph->vertices));
    GPUC__TRY(gpuc__grow(host, &graph->dependencies, &graph->dependency_capacity,
                         graph->dependency_count + gpuc__min(dependency_count, graph->count),
                         sizeof *graph->dependencies));
    graph->additions++;
    for (size_t i = 0; i < dependency_count; i++) {
        const int64_t index = gpuc__node_index(dependencies[i], graph->tag, graph->count);
        if (index < 0 || graph->vertices[index].seen == graph->additions)
            return gpuc__refuse("gpuc_graph_add: dependencies[%zu] is %#" PRIx64 ", which is %s", i,
                                dependencies[i],
                                index < 0 ? "no node of this graph"
                                          : "a duplicate: it is in the list twice");
        graph->vertices[index].seen = graph->additions;
        graph->dependencies[graph->dependency_count + i] = (uint32_t)index;
    }
    const gpuc__vertex vertex = {step, graph->dependency_count, dependency_count, 0};
    graph->vertices[graph->count++] = vertex;
    graph->dependency_count += dependency_count;
    return GPUC_OK;
}

gpuc_status gpuc_graph_add(gpuc_graph *graph, gpuc_command command, const gpuc_node *dependencies,
                           size_t dependency_count, gpuc_node *node)
{
    GPUC__REQUIRE(graph);
    if (dependency_count)
        GPUC__REQUIRE(dependencies);
    gpuc__step *step;
    GPUC__TRY(gpuc__step_create(graph->device, &command, &step));
    pthread_mutex_lock(&graph->mutex);
    const gpuc_status status = gpuc__graph_append(graph, step, dependencies, dependency_count);
    if (!status && node)
        *node = (uint64_t)graph->tag << 32 | graph->count;
    pthread_mutex_unlock(&graph->mutex);
    if (status)
        gpuc__release(step);
    return status;
}

gpuc_status gpuc_graph_get(gpuc_graph *graph, gpuc_node node, gpuc_command *command)
{
    GPUC__REQUIRE(graph);
    GPUC__REQUIRE(command);
    GPUC__TRY(gpuc__check_process(graph->device->context));
    pthread_mutex_lock(&graph->mutex);
    const int64_t index = gpuc__node_index(node, graph->tag, graph->count);
    if (index >= 0)
        *command = graph->vertices[index].step->command;
    pthread_mutex_unlock(&graph->mutex);
    if (index < 0)
        return gpuc__refuse("%s: node is %#" PRIx64 ", which is no node of this graph", __func__,
                            node);
    return GPUC_OK;
}
