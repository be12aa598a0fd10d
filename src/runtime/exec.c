/* ---- Execs: task graphs that are ready to launch ---- */
#include "graph.h"

enum { GPUC__SCRATCH_ALIGNMENT = 256 };

typedef struct gpuc__exec_node {
    gpuc__step *step;
    gpuc_buffer *scratch; /* a part of it is this node's alone */
    uint64_t scratch_offset, scratch_bytes;
    size_t first_dependency, dependency_count;
} gpuc__exec_node;

/* The time between two sets. A launch holds the era in which it was queued, and an era holds what
 * the set that ended it replaced, and the next era. So a launch keeps all that it uses. */
typedef struct gpuc__era gpuc__era;
struct gpuc__era {
    gpuc__object object;
    gpuc_device *device;
    gpuc__era *later;
    gpuc__exec_node replaced;
    void *native;
};

struct gpuc_exec {
    gpuc__object object;
    gpuc_device *device;
    uint32_t tag, count;
    uint32_t *dependencies;
    pthread_mutex_t mutex; /* guards the rest; it is taken before a stream's */
    gpuc__exec_node *nodes;
    gpuc__era *era;
    gpuc_buffer *error_word; /* once any node can fault */
    void *native;            /* the plugin's exec; NULL to run the nodes one by one */
    bool stale;              /* a failed set has left `native` in doubt */
    /* An event after the latest launch. Its stream is only compared: a stream that has gone was
     * waited for. */
    void *launched;
    const gpuc_stream *launched_on;
};

static void gpuc__exec_node_release(const gpuc__exec_node *node)
{
    gpuc__release(node->step);
    gpuc__release(node->scratch);
}

static void gpuc__era_destroy(gpuc__object *object)
{
    for (gpuc__era *era = (gpuc__era *)object, *later; era;
         era = gpuc__drop(later) ? later : NULL) {
        later = era->later;
        if (era->native)
            era->device->graphs->destroy(era->native);
        gpuc__exec_node_release(&era->replaced);
        gpuc__free_child(era->device, era);
    }
}

static gpuc__era *gpuc__era_create(gpuc_device *device)
{
    gpuc__era *era = GPUC__NEW(device->host, gpuc__era, 1);
    if (era) {
        gpuc__object_init(&era->object, gpuc__era_destroy);
        gpuc__retain(device);
        era->device = device;
    }
    return era;
}

static gpuc_work gpuc__exec_work(const gpuc_exec *exec, uint32_t index)
{
    const gpuc__exec_node *node = &exec->nodes[index];
    const gpuc_place scratch = {node->scratch->allocation.memory, node->scratch_offset};
    return gpuc__job_work(&node->step->job, scratch, exec->error_word);
}

static gpuc_status gpuc__exec_admit(gpuc_exec *exec, const gpuc__step *step)
{
    return step->job.task.uses & GPUC_USES_FAULT
               ? gpuc__ensure_error_word(exec->device, &exec->error_word)
               : GPUC_OK;
}

static bool gpuc__is_native(const gpuc_device *device, const gpuc__exec_node *node)
{
    return device->graphs && node->step->job.runner == &device->runners[device->root];
}

/* Makes the plugin's exec of the nodes as they are now, or none if it cannot take them all. */
static gpuc_status gpuc__exec_build(const gpuc_exec *exec, void **native)
{
    gpuc_device *device = exec->device;
    *native = NULL;
    bool possible = exec->count > 0;
    for (uint32_t i = 0; i < exec->count; i++)
        possible &= gpuc__is_native(device, &exec->nodes[i]);
    if (!possible)
        return GPUC_OK;

    gpuc_graph_node *nodes = GPUC__NEW(device->host, gpuc_graph_node, exec->count);
    if (!nodes)
        return GPUC_ERROR_MEMORY;
    for (uint32_t i = 0; i < exec->count; i++) {
        nodes[i].work = gpuc__exec_work(exec, i);
        nodes[i].dependencies = exec->dependencies + exec->nodes[i].first_dependency;
        nodes[i].dependency_count = exec->nodes[i].dependency_count;
    }
    const gpuc_status status = device->graphs->create(device->handle, nodes, exec->count, native);
    gpuc__free(device->host, nodes);
    if (status)
        *native = NULL;
    if (status != GPUC_ERROR_UNSUPPORTED)
        return status;
    gpuc__log(device->host, GPUC_LOG_WARNING, "a task graph runs node by node: %s",
              gpuc_last_error());
    return GPUC_OK;
}

/* Begins a new era, after node `index` has taken the place of `replaced`, whose holds pass to the
 * old one. The plugin's exec is updated, or else made anew. On failure the holds stay put. */
static gpuc_status gpuc__exec_renew(gpuc_exec *exec, uint32_t index,
                                    const gpuc__exec_node *replaced)
{
    gpuc_device *device = exec->device;
    gpuc__era *ending = exec->era, *next = gpuc__era_create(device);
    if (!next)
        return GPUC_ERROR_MEMORY;
    const gpuc_work work = gpuc__exec_work(exec, index);
    const bool updatable =
        exec->native && !exec->stale && gpuc__is_native(device, &exec->nodes[index]);
    if (!updatable || device->graphs->set(exec->native, index, &work)) {
        void *native;
        const gpuc_status status = gpuc__exec_build(exec, &native);
        exec->stale = status && (exec->stale || updatable);
        if (status) {
            gpuc__release(next);
            return status;
        }
        ending->native = exec->native;
        exec->native = native;
    }
    if (replaced)
        ending->replaced = *replaced;
    gpuc__retain(next);
    ending->later = exec->era = next;
    gpuc__release(ending);
    return GPUC_OK;
}

static void gpuc__exec_destroy(gpuc__object *object)
{
    gpuc_exec *exec = (gpuc_exec *)object;
    gpuc_device *device = exec->device;
    if (exec->native)
        device->graphs->destroy(exec->native);
    if (exec->era)
        device->table->event_destroy(exec->launched);
    gpuc__release(exec->era);
    gpuc__release(exec->error_word);
    for (uint32_t i = 0; i < exec->count; i++)
        gpuc__exec_node_release(&exec->nodes[i]);
    gpuc__free(device->host, exec->nodes);
    gpuc__free(device->host, exec->dependencies);
    pthread_mutex_destroy(&exec->mutex);
    gpuc__free_child(device, exec);
}

/* Takes the graph's nodes, and gives them their parts of one scratch buffer. */
static gpuc_status gpuc__exec_copy(gpuc_exec *exec, const gpuc_graph *graph)
{
    const gpuc_host *host = exec->device->host;
    exec->nodes = GPUC__NEW(host, gpuc__exec_node, graph->count);
    exec->dependencies = GPUC__NEW(host, uint32_t, graph->dependency_count);
    if (!exec->nodes || !exec->dependencies)
        return GPUC_ERROR_MEMORY;
    if (graph->dependency_count)
        memcpy(exec->dependencies, graph->dependencies, graph->dependency_count * sizeof(uint32_t));

    uint64_t total = 0;
    for (; exec->count < graph->count; exec->count++) {
        const gpuc__vertex *vertex = &graph->vertices[exec->count];
        GPUC__TRY(gpuc__exec_admit(exec, vertex->step));
        const uint64_t bytes =
            gpuc__round_up(vertex->step->job.plan.scratch_bytes, GPUC__SCRATCH_ALIGNMENT);
        const gpuc__exec_node node = {
            vertex->step, NULL, total, bytes, vertex->first_dependency, vertex->dependency_count};
        gpuc__retain(node.step);
        exec->nodes[exec->count] = node;
        total += bytes;
    }
    gpuc_buffer *scratch;
    GPUC__TRY(gpuc__scratch_create(exec->device, total, &scratch));
    for (uint32_t i = 0; i < exec->count; i++)
        gpuc__retain(exec->nodes[i].scratch = scratch);
    gpuc__release(scratch);
    return GPUC_OK;
}

/* An exec has its era once it has its event. */
static gpuc_status gpuc__exec_start(gpuc_exec *exec, gpuc_graph *graph)
{
    gpuc_device *device = exec->device;
    pthread_mutex_lock(&graph->mutex);
    const gpuc_status status = gpuc__exec_copy(exec, graph);
    pthread_mutex_unlock(&graph->mutex);
    GPUC__TRY(status);
    GPUC__TRY(device->table->event_create(device->handle, &exec->launched));
    exec->era = gpuc__era_create(device);
    if (!exec->era) {
        device->table->event_destroy(exec->launched);
        return GPUC_ERROR_MEMORY;
    }
    return gpuc__exec_build(exec, &exec->native);
}

gpuc_status gpuc_graph_instantiate(gpuc_graph *graph, gpuc_exec **exec)
{
    GPUC__REQUIRE(graph);
    GPUC__REQUIRE(exec);
    GPUC__TRY(gpuc__check_process(graph->device->context));
    gpuc_exec *made = GPUC__NEW(graph->device->host, gpuc_exec, 1);
    if (!made)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&made->object, gpuc__exec_destroy);
    gpuc__retain(graph->device);
    made->device = graph->device;
    made->tag = graph->tag;
    pthread_mutex_init(&made->mutex, NULL);
    const gpuc_status status = gpuc__exec_start(made, graph);
    if (status)
        gpuc__exec_destroy(&made->object);
    else
        *exec = made;
    return status;
}

void gpuc_exec_retain(gpuc_exec *exec)
{
    gpuc__retain(exec);
}

void gpuc_exec_release(gpuc_exec *exec)
{
    if (exec)
        gpuc__release_in(exec->device, exec);
}

static gpuc_status gpuc__exec_replace(gpuc_exec *exec, uint32_t index, gpuc__step *step)
{
    const gpuc__exec_node old = exec->nodes[index];
    gpuc__exec_node fresh = old;
    GPUC__TRY(gpuc__exec_admit(exec, step));
    /* Launches run one after another, so a node keeps its scratch if that is enough. */
    if (step->job.plan.scratch_bytes > old.scratch_bytes) {
        fresh.scratch_offset = 0;
        fresh.scratch_bytes = step->job.plan.scratch_bytes;
        GPUC__TRY(gpuc__scratch_create(exec->device, fresh.scratch_bytes, &fresh.scratch));
    } else {
        gpuc__retain(fresh.scratch);
    }
    gpuc__retain(fresh.step = step);
    exec->nodes[index] = fresh;
    const gpuc_status status = gpuc__exec_renew(exec, index, &old);
    if (status) {
        exec->nodes[index] = old;
        gpuc__exec_node_release(&fresh);
    }
    return status;
}

gpuc_status gpuc_exec_set(gpuc_exec *exec, gpuc_node node, gpuc_command command)
{
    GPUC__REQUIRE(exec);
    const int64_t index = gpuc__node_index(node, exec->tag, exec->count);
    if (index < 0)
        return gpuc__refuse("%s: node is %#" PRIx64 ", which is no node of this exec", __func__,
                            node);
    gpuc__step *step;
    GPUC__TRY(gpuc__step_create(exec->device, &command, &step));
    pthread_mutex_lock(&exec->mutex);
    const gpuc_status status = gpuc__exec_replace(exec, (uint32_t)index, step);
    pthread_mutex_unlock(&exec->mutex);
    gpuc__release(step);
    return status;
}

static gpuc_status gpuc__exec_run(const gpuc_exec *exec, gpuc_stream *stream)
{
    if (exec->native)
        return exec->device->graphs->launch(exec->native, stream->handle);
    for (uint32_t i = 0; i < exec->count; i++) {
        const gpuc__exec_node *node = &exec->nodes[i];
        GPUC__TRY(gpuc__job_run(stream, &node->step->command, &node->step->job,
                                gpuc__exec_work(exec, i).scratch, exec->error_word));
    }
    return GPUC_OK;
}

static gpuc_status gpuc__exec_queue(gpuc_exec *exec, gpuc_stream *stream)
{
    const gpuc_device_table *table = exec->device->table;
    if (exec->stale)
        GPUC__TRY(gpuc__exec_renew(exec, 0, NULL));
    GPUC__TRY(gpuc__stream_make_room(stream));
    if (exec->launched_on && exec->launched_on != stream)
        GPUC__TRY(table->stream_wait_event(stream->handle, exec->launched));
    /* A failure may have queued some nodes, so the rest happens all the same. */
    gpuc_status status = gpuc__exec_run(exec, stream);
    gpuc__stream_hold(stream, exec->era);
    gpuc__stream_hold(stream, exec);
    if (!status && exec->error_word)
        status = gpuc__pass_fault(stream, exec->error_word);
    const gpuc_status recorded = table->event_record(exec->launched, stream->handle);
    exec->launched_on = stream;
    return status ? status : recorded;
}

gpuc_status gpuc_exec_launch(gpuc_exec *exec, gpuc_stream *stream)
{
    GPUC__REQUIRE(exec);
    GPUC__REQUIRE(stream);
    GPUC__TRY(gpuc__check_process(exec->device->context));
    if (exec->device != stream->device)
        return gpuc__refuse("%s: stream is on another device than exec", __func__);
    pthread_mutex_lock(&exec->mutex);
    pthread_mutex_lock(&stream->mutex);
    const gpuc_status status = gpuc__exec_queue(exec, stream);
    pthread_mutex_unlock(&stream->mutex);
    pthread_mutex_unlock(&exec->mutex);
    return status;
}
