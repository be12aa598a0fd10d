/* Changing an instantiated CUDA graph in place. GPUC_ERROR_UNSUPPORTED asks for a new one. */
#include "graph.h"

static gpuc_status check_update(const cuda_device *device, const char *call, CUresult result)
{
    if (result != CUDA_ERROR_INVALID_VALUE && result != CUDA_ERROR_NOT_SUPPORTED &&
        result != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE)
        return cuda_check(device, call, result);
    return device->host->fail(GPUC_ERROR_UNSUPPORTED, "%s cannot make this change in place", call);
}

#define UPDATE(exec, name, ...)              \
    check_update((exec)->device, "cu" #name, \
                 CUDA_RESULT((exec)->device, name, (exec)->native, __VA_ARGS__))

static gpuc_status set_parameters(const cuda_exec *exec, CUgraphNode node, const cuda_step *step)
{
    CUcontext context = exec->device->context;
    switch (step->kind) {
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return UPDATE(exec, GraphExecMemsetNodeSetParams, node, &step->set, context);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return UPDATE(exec, GraphExecMemcpyNodeSetParams, node, &step->copy, context);
    case CU_GRAPH_NODE_TYPE_HOST:
        return UPDATE(exec, GraphExecHostNodeSetParams, node, &step->host);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return UPDATE(exec, GraphExecEventRecordNodeSetEvent, node, step->event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return UPDATE(exec, GraphExecEventWaitNodeSetEvent, node, step->event);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return UPDATE(exec, GraphExecChildGraphNodeSetParams, node, step->child);
    default:
        return UPDATE(exec, GraphExecKernelNodeSetParams, node, &step->kernel);
    }
}

static void do_nothing(void *user)
{
    (void)user;
}

/* The driver cannot disable a host or an event node, but it can give one work that has no effect.
 */
static gpuc_status make_idle(cuda_exec *exec, const cuda_link *link)
{
    if (link->kind == CU_GRAPH_NODE_TYPE_GRAPH)
        return exec->device->host->fail(GPUC_ERROR_UNSUPPORTED, "a child graph cannot be disabled");
    cuda_step idle = {link->kind, .host = {do_nothing, NULL}};
    if (link->kind != CU_GRAPH_NODE_TYPE_HOST) {
        CUevent *event =
            link->kind == CU_GRAPH_NODE_TYPE_EVENT_RECORD ? &exec->unwatched : &exec->unrecorded;
        const gpuc_status status =
            *event ? GPUC_OK : CUDA_CALL(exec->device, EventCreate, event, CU_EVENT_DISABLE_TIMING);
        if (status)
            return status;
        idle.event = *event;
    }
    return set_parameters(exec, link->node, &idle);
}

/* Gives the link the step, or with NULL none. */
static gpuc_status set_link(cuda_exec *exec, cuda_link *link, const cuda_step *step)
{
    const gpuc_status status = step ? set_parameters(exec, link->node, step) : GPUC_OK;
    if (status || link->disabled == !step)
        return status;
    /* With driver 580, what follows a disabled memset no longer waits for what comes before it. */
    if (!step && link->kind == CU_GRAPH_NODE_TYPE_MEMSET)
        return exec->device->host->fail(GPUC_ERROR_UNSUPPORTED, "a memset cannot be disabled");
    link->disabled = !step;
    if (link->kind == CU_GRAPH_NODE_TYPE_KERNEL || link->kind == CU_GRAPH_NODE_TYPE_MEMCPY ||
        link->kind == CU_GRAPH_NODE_TYPE_MEMSET)
        return UPDATE(exec, GraphNodeSetEnabled, link->node, step != NULL);
    return step ? GPUC_OK : make_idle(exec, link);
}

static gpuc_status lacks_nodes(const cuda_exec *exec)
{
    return exec->device->host->fail(GPUC_ERROR_UNSUPPORTED,
                                    "the command needs nodes that the graph does not have");
}

/* A chain cannot grow, but a command that needs less of it turns the rest off. */
static gpuc_status set_steps(cuda_exec *exec, const cuda_chain *chain, cuda_steps *steps)
{
    cuda_link *links = cuda_links_of(exec, chain);
    cuda_step step;
    bool pending = cuda_next_step(steps, &step);
    for (uint32_t i = 0; i < chain->link_count; i++) {
        const bool fits = pending && step.kind == links[i].kind;
        const gpuc_status status = set_link(exec, &links[i], fits ? &step : NULL);
        if (status)
            return status;
        if (fits)
            pending = cuda_next_step(steps, &step);
    }
    return pending ? lacks_nodes(exec) : GPUC_OK;
}

/* A while whose second link always says no is an if, and either is nothing once the first does. */
static gpuc_status set_condition(cuda_exec *exec, const cuda_chain *chain, const gpuc_task *task)
{
    const uint32_t readings = task->kind == GPUC_CMD_WHILE ? 2 : task->kind == GPUC_CMD_IF;
    gpuc_status status = readings > chain->link_count ? lacks_nodes(exec) : GPUC_OK;
    for (uint32_t i = 0; !status && i < chain->link_count; i++) {
        cuda_step step;
        cuda_describe_condition(exec, chain, i < readings ? &task->operands[GPUC_SOURCE] : NULL,
                                &step);
        status = set_link(exec, &cuda_links_of(exec, chain)[i], &step);
    }
    return status;
}

static gpuc_status set_captured(cuda_exec *exec, const cuda_chain *chain, const gpuc_work *work)
{
    cuda_link *link = cuda_links_of(exec, chain);
    if (!link || link->kind != CU_GRAPH_NODE_TYPE_GRAPH)
        return lacks_nodes(exec);
    cuda_step step;
    gpuc_status status = cuda_capture(exec->device, work, &step);
    if (status)
        return status;
    status = set_link(exec, link, &step);
    (void)CUDA_RESULT(exec->device, GraphDestroy, step.child);
    return status;
}

gpuc_status cuda_exec_set(void *state, uint32_t index, const gpuc_work *work)
{
    cuda_exec *exec = state;
    const cuda_chain *chain = &exec->chains[index];
    if (!chain->last)
        return GPUC_OK; /* it cannot run before the node around it has a new graph */
    if (work->extender)
        return set_captured(exec, chain, work);
    cuda_steps steps;
    const gpuc_status status = cuda_list_steps(exec->device, work, &steps);
    if (status)
        return status;
    if (chain->is_conditional)
        return steps.count ? lacks_nodes(exec) : set_condition(exec, chain, work->task);
    return cuda_is_conditional(work->task) ? lacks_nodes(exec) : set_steps(exec, chain, &steps);
}
