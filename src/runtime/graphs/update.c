/* ---- Changing an exec ----
 *
 * A change trades places with what it replaces, so that doing it twice undoes it. */
#include "exec.h"

typedef struct gpuc__change {
    uint32_t vertex;
    bool disabled;
    gpuc__step *step; /* held */
} gpuc__change;

typedef struct gpuc__changes {
    gpuc__change *at;
    size_t count;
    gpuc__flat runs; /* of their vertices, one after another */
} gpuc__changes;

static void gpuc__trade_vertices(gpuc_exec *exec, const gpuc__changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        const gpuc__change change = changes->at[i];
        gpuc__vertex *vertex = &exec->graph->vertices[change.vertex];
        changes->at[i].step = vertex->step;
        changes->at[i].disabled = vertex->disabled;
        vertex->step = change.step;
        vertex->disabled = change.disabled;
    }
}

static bool gpuc__same_run(const gpuc__flat *a, uint32_t a_head, const gpuc__flat *b,
                           uint32_t b_head)
{
    for (uint32_t i = 0; i < a->nodes[a_head].extent; i++) {
        const gpuc__flat_node *x = &a->nodes[a_head + i], *y = &b->nodes[b_head + i];
        if (x->extent != y->extent || x->closed != y->closed ||
            (i && x->dependency_count != y->dependency_count))
            return false;
        for (uint32_t j = 0; i && j < x->dependency_count; j++)
            if (gpuc__flat_dependencies(a, a_head + i)[j] - a_head !=
                gpuc__flat_dependencies(b, b_head + i)[j] - b_head)
                return false;
    }
    return true;
}

/* Whether each run has the shape of the one that it replaces. If so, `runs.heads` then has the
 * index that each of their nodes is to take. */
static bool gpuc__runs_fit(const gpuc_exec *exec, gpuc__flat *runs)
{
    for (uint32_t head = 0; head < runs->count; head += runs->nodes[head].extent) {
        const uint32_t old = exec->flat.heads[runs->nodes[head].vertex];
        if (!gpuc__same_run(runs, head, &exec->flat, old))
            return false;
        for (uint32_t i = 0; i < runs->nodes[head].extent; i++)
            runs->heads[head + i] = old + i;
    }
    return true;
}

/* Launches run one after another, so a node keeps its scratch if that is enough. */
static gpuc_status gpuc__inherit_scratch(const gpuc_exec *exec, const gpuc__flat *runs)
{
    for (uint32_t i = 0; i < runs->count; i++) {
        gpuc__flat_node *node = &runs->nodes[i];
        const gpuc__flat_node *old = &exec->flat.nodes[runs->heads[i]];
        node->scratch_bytes = gpuc__max(node->step->job.plan.scratch_bytes, old->scratch_bytes);
        if (node->scratch_bytes > old->scratch_bytes) {
            GPUC__TRY(gpuc__scratch_create(exec->device, node->scratch_bytes, &node->scratch));
        } else {
            gpuc__retain(node->scratch = old->scratch);
            node->scratch_offset = old->scratch_offset;
        }
    }
    return GPUC_OK;
}

static void gpuc__trade_nodes(gpuc_exec *exec, const gpuc__flat *runs)
{
    for (uint32_t i = 0; i < runs->count; i++) {
        gpuc__flat_node *node = &exec->flat.nodes[runs->heads[i]];
        const gpuc__flat_node old = *node;
        *node = runs->nodes[i];
        node->first_dependency = old.first_dependency;
        node->dependency_count = old.dependency_count;
        runs->nodes[i] = old;
    }
}

/* Tells the plugin's exec of the nodes that have taken the places of `old`, if it can take them. */
static bool gpuc__set_native(gpuc_exec *exec, const gpuc__flat *old)
{
    if (!exec->native || exec->stale)
        return false;
    exec->stale = true;
    for (uint32_t i = 0; i < old->count; i++) {
        const gpuc__flat_node *node = &exec->flat.nodes[old->heads[i]];
        if (node->idle == old->nodes[i].idle && (node->idle || node->step == old->nodes[i].step))
            continue;
        gpuc_work work;
        if (!gpuc__native_work(exec, node, &work) ||
            exec->device->graphs->set(exec->native, old->heads[i], &work))
            return false;
    }
    exec->stale = false;
    return true;
}

/* The vertices have been traded. */
static gpuc_status gpuc__follow_vertices(gpuc_exec *exec, gpuc__changes *changes)
{
    gpuc__flat *runs = &changes->runs;
    gpuc__bulk bulk = {.nodes = 0};
    for (size_t i = 0; i < changes->count; i++)
        GPUC__TRY(gpuc__add_bulk(&bulk, exec->graph->vertices[changes->at[i].vertex].step));
    GPUC__TRY(gpuc__flat_reserve(runs, exec->device->host, &bulk));
    for (size_t i = 0; i < changes->count; i++)
        gpuc__flatten_alone(runs, exec->graph, changes->at[i].vertex);
    if (!gpuc__runs_fit(exec, runs)) {
        GPUC__TRY(gpuc__measure_graph(exec->graph));
        return gpuc__exec_lay_out(exec);
    }

    GPUC__TRY(gpuc__exec_admit(exec, runs));
    GPUC__TRY(gpuc__inherit_scratch(exec, runs));
    gpuc__trade_nodes(exec, runs);
    const gpuc_status status =
        gpuc__set_native(exec, runs) ? GPUC_OK : gpuc__exec_build(exec, &exec->flat);
    if (status) {
        gpuc__trade_nodes(exec, runs);
        return status;
    }
    exec->era->replaced = *runs;
    memset(runs, 0, sizeof *runs);
    return GPUC_OK;
}

/* Needs the exec's mutex. It releases the changes' steps. */
static gpuc_status gpuc__apply_changes(gpuc_exec *exec, gpuc__change *at, size_t count)
{
    gpuc__changes changes = {.at = at, .count = count};
    gpuc__era *next = gpuc__era_create(exec->device);
    gpuc__trade_vertices(exec, &changes);
    const gpuc_status status = next ? gpuc__follow_vertices(exec, &changes) : GPUC_ERROR_MEMORY;
    if (status) {
        gpuc__trade_vertices(exec, &changes);
        gpuc__release(next);
    } else {
        gpuc__era_begin(exec, next);
    }
    gpuc__flat_clear(&changes.runs, exec->device->host);
    for (size_t i = 0; i < count; i++)
        gpuc__release(at[i].step);
    return status;
}

/* Locks the exec, and starts a change that changes nothing. */
static gpuc_status gpuc__begin_change(gpuc_exec *exec, gpuc_node node, const char *name,
                                      gpuc__change *change)
{
    GPUC__TRY(gpuc__check_process(exec->device->context));
    if (gpuc__find_node(exec->graph, node, "node", &change->vertex))
        return gpuc__refuse("%s: node is %#" PRIx64 ", which is no node of this exec", name, node);
    pthread_mutex_lock(&exec->mutex);
    change->step = exec->graph->vertices[change->vertex].step;
    change->disabled = exec->graph->vertices[change->vertex].disabled;
    return GPUC_OK;
}

gpuc_status gpuc_exec_set(gpuc_exec *exec, gpuc_node node, gpuc_command command)
{
    GPUC__REQUIRE(exec);
    gpuc__step *step;
    gpuc__change change;
    GPUC__TRY(gpuc__step_create(exec->device, &command, &step));
    gpuc_status status = gpuc__begin_change(exec, node, __func__, &change);
    if (status) {
        gpuc__release(step);
        return status;
    }
    change.step = step;
    status = gpuc__apply_changes(exec, &change, 1);
    pthread_mutex_unlock(&exec->mutex);
    return status;
}

gpuc_status gpuc_exec_enable(gpuc_exec *exec, gpuc_node node, bool enabled)
{
    GPUC__REQUIRE(exec);
    gpuc__change change;
    GPUC__TRY(gpuc__begin_change(exec, node, __func__, &change));
    gpuc__retain(change.step);
    change.disabled = !enabled;
    const gpuc_status status = gpuc__apply_changes(exec, &change, 1);
    pthread_mutex_unlock(&exec->mutex);
    return status;
}

gpuc_status gpuc_exec_get(gpuc_exec *exec, gpuc_node node, gpuc_command *command, bool *enabled)
{
    GPUC__REQUIRE(exec);
    gpuc__change now;
    GPUC__TRY(gpuc__begin_change(exec, node, __func__, &now));
    if (command)
        gpuc__step_command(now.step, command);
    if (enabled)
        *enabled = !now.disabled;
    pthread_mutex_unlock(&exec->mutex);
    return GPUC_OK;
}

static gpuc_status gpuc__check_same_shape(gpuc_graph *own, const gpuc_graph *graph)
{
    if (graph->count != own->count)
        return gpuc__refuse("graph has %zu nodes, and exec has %zu", graph->count, own->count);
    for (size_t i = 0; i < own->count; i++) {
        bool same =
            graph->vertices[i].degree[GPUC__BEFORE] == own->vertices[i].degree[GPUC__BEFORE];
        own->passes++;
        GPUC__EACH_NEIGHBOR (other, own, i, GPUC__BEFORE)
            own->vertices[other].seen = own->passes;
        GPUC__EACH_NEIGHBOR (other, graph, i, GPUC__BEFORE)
            same &= own->vertices[other].seen == own->passes;
        if (!same)
            return gpuc__refuse("%s of graph has other dependencies than it has in exec",
                                gpuc__name_node(graph, i).text);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__update_from(gpuc_exec *exec, const gpuc_graph *graph)
{
    GPUC__TRY(gpuc__check_same_shape(exec->graph, graph));
    gpuc__change *changes = GPUC__NEW(exec->device->host, gpuc__change, graph->count);
    if (!changes)
        return GPUC_ERROR_MEMORY;
    size_t count = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        const gpuc__change change = {i, exec->graph->vertices[i].disabled, graph->vertices[i].step};
        if (change.step != exec->graph->vertices[i].step) {
            gpuc__retain(change.step);
            changes[count++] = change;
        }
    }
    const gpuc_status status = count ? gpuc__apply_changes(exec, changes, count) : GPUC_OK;
    gpuc__free(exec->device->host, changes);
    return status;
}

gpuc_status gpuc_exec_update(gpuc_exec *exec, gpuc_graph *graph)
{
    GPUC__REQUIRE(exec);
    GPUC__REQUIRE(graph);
    GPUC__TRY(gpuc__check_process(exec->device->context));
    if (graph->device != exec->device)
        return gpuc__refuse("%s: graph is on another device than exec", __func__);
    gpuc_graph *copy;
    GPUC__TRY(gpuc_graph_clone(graph, &copy));
    pthread_mutex_lock(&exec->mutex);
    const gpuc_status status = gpuc__update_from(exec, copy);
    pthread_mutex_unlock(&exec->mutex);
    gpuc__release(copy);
    return status ? gpuc__fail(status, "%s: %s", __func__, gpuc_last_error()) : GPUC_OK;
}
