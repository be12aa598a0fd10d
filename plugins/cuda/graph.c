/* Task graphs as CUDA graphs. A command becomes a chain of nodes, one for each of its launches. */
#include "parts.h"

typedef struct link {
    CUgraphNode node;
    gpu_launch_kind kind;
    bool disabled;
} link;

typedef struct chain {
    link links[GPU_MOST_LAUNCHES];
    uint32_t count;
    CUgraphNode last; /* an empty node if there are no links */
} chain;

typedef struct cuda_exec {
    const cuda_device *device;
    CUgraph graph; /* updates name its nodes, so it lives as long as the exec */
    CUgraphExec native;
    chain chains[];
} cuda_exec;

static gpuc_status add_node(const cuda_exec *exec, const cuda_node *node, const CUgraphNode *after,
                            size_t count, CUgraphNode *added)
{
    const cuda_device *device = exec->device;
    if (node->kind == GPU_LAUNCH_MEMSET)
        return CUDA_CALL(device, GraphAddMemsetNode, added, exec->graph, after, count, &node->set,
                         device->context);
    if (node->kind == GPU_LAUNCH_COPY)
        return CUDA_CALL(device, GraphAddMemcpyNode, added, exec->graph, after, count, &node->copy,
                         device->context);
    return CUDA_CALL(device, GraphAddKernelNode, added, exec->graph, after, count, &node->kernel);
}

static gpuc_status add_chain(const cuda_exec *exec, const gpuc_work *work, const CUgraphNode *after,
                             size_t count, chain *added)
{
    gpu_launches launches;
    gpuc_status status = gpu_programs_expand(&exec->device->programs, work, &launches);
    if (!status && launches.count == 0)
        return CUDA_CALL(exec->device, GraphAddEmptyNode, &added->last, exec->graph, after, count);
    for (uint32_t i = 0; !status && i < launches.count; i++) {
        cuda_node node;
        cuda_describe(&launches, i, &node);
        link *next = &added->links[added->count++];
        next->kind = node.kind;
        status = add_node(exec, &node, i ? &added->last : after, i ? 1 : count, &next->node);
        added->last = next->node;
    }
    return status;
}

static gpuc_status add_chains(cuda_exec *exec, const gpuc_graph_node *nodes, uint32_t count)
{
    /* A node's dependencies are distinct, so there are fewer of them than nodes. */
    const gpuc_host *host = exec->device->host;
    CUgraphNode *after = host->allocate(host, ((size_t)count + 1) * sizeof *after);
    if (!after)
        return GPUC_ERROR_MEMORY;
    gpuc_status status = GPUC_OK;
    for (uint32_t i = 0; !status && i < count; i++) {
        const size_t dependencies = nodes[i].dependency_count;
        for (size_t j = 0; j < dependencies; j++)
            after[j] = exec->chains[nodes[i].dependencies[j]].last;
        status = add_chain(exec, &nodes[i].work, dependencies ? after : NULL, dependencies,
                           &exec->chains[i]);
    }
    host->free(host, after);
    return status;
}

static void destroy(void *state)
{
    cuda_exec *exec = state;
    const cuda_device *device = exec->device;
    if (exec->native)
        (void)CUDA_RESULT(device, GraphExecDestroy, exec->native);
    if (exec->graph)
        (void)CUDA_RESULT(device, GraphDestroy, exec->graph);
    device->host->free(device->host, exec);
}

static gpuc_status create(void *state, const gpuc_graph_node *nodes, uint32_t count, void **created)
{
    const cuda_device *device = state;
    cuda_exec *exec = device->host->allocate(device->host, sizeof *exec + count * sizeof(chain));
    if (!exec)
        return GPUC_ERROR_MEMORY;
    exec->device = device;
    gpuc_status status = CUDA_CALL(device, GraphCreate, &exec->graph, 0);
    if (!status)
        status = add_chains(exec, nodes, count);
    if (!status)
        status = CUDA_CALL(device, GraphInstantiateWithFlags, &exec->native, exec->graph, 0);
    if (status)
        destroy(exec);
    else
        *created = exec;
    return status;
}

static CUresult set_parameters(const cuda_exec *exec, CUgraphNode target, const cuda_node *node)
{
    const cuda_device *device = exec->device;
    if (node->kind == GPU_LAUNCH_MEMSET)
        return CUDA_RESULT(device, GraphExecMemsetNodeSetParams, exec->native, target, &node->set,
                           device->context);
    if (node->kind == GPU_LAUNCH_COPY)
        return CUDA_RESULT(device, GraphExecMemcpyNodeSetParams, exec->native, target, &node->copy,
                           device->context);
    return CUDA_RESULT(device, GraphExecKernelNodeSetParams, exec->native, target, &node->kernel);
}

/* Gives the link the node's work, or with NULL none. */
static gpuc_status set_link(const cuda_exec *exec, link *target, const cuda_node *node)
{
    const cuda_device *device = exec->device;
    const CUresult result = node ? set_parameters(exec, target->node, node) : CUDA_SUCCESS;
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_NOT_SUPPORTED)
        return device->host->fail(GPUC_ERROR_UNSUPPORTED,
                                  "the driver cannot make this change to a node in place");
    if (result || target->disabled == !node)
        return cuda_check(device, "cuGraphExec...NodeSetParams", result);
    target->disabled = !node;
    return CUDA_CALL(device, GraphNodeSetEnabled, exec->native, target->node, node != NULL);
}

/* A chain cannot grow, but a command that needs less of it turns the rest off. */
static gpuc_status set(void *state, uint32_t index, const gpuc_work *work)
{
    cuda_exec *exec = state;
    chain *target = &exec->chains[index];
    gpu_launches launches;
    gpuc_status status = gpu_programs_expand(&exec->device->programs, work, &launches);
    uint32_t placed = 0;
    for (uint32_t i = 0; !status && i < target->count; i++) {
        cuda_node node;
        const bool fits =
            placed < launches.count && launches.at[placed].kind == target->links[i].kind;
        if (fits)
            cuda_describe(&launches, placed++, &node);
        status = set_link(exec, &target->links[i], fits ? &node : NULL);
    }
    if (!status && placed < launches.count)
        return exec->device->host->fail(GPUC_ERROR_UNSUPPORTED,
                                        "the command needs nodes that the graph does not have");
    return status;
}

static gpuc_status launch(void *state, void *stream)
{
    const cuda_exec *exec = state;
    return CUDA_CALL(exec->device, GraphLaunch, exec->native,
                     ((const cuda_stream *)stream)->native);
}

const gpuc_graph_table cuda_graphs = {
    sizeof cuda_graphs, GPUC_ABI_VERSION, create, destroy, set, launch};
