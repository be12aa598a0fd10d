/* Updating an instantiated graph. Where cuda.h says that an update may be refused, it is. */
#include "driver.h"

static bool can_change_fill(CUgraphNode node, const work *next)
{
    const CUDA_MEMSET_NODE_PARAMS *old = &node->work.fill, *new = &next->fill;
    if (node->work.homes[0] != next->homes[0] || old->height != new->height ||
        old->elementSize != new->elementSize)
        return false;
    if (old->height == 1)
        return new->width <= node->widest_fill;
    return driver.version > 12000 && old->width == new->width && old->pitch == new->pitch;
}

static bool can_change_copy(const work *old, const work *new)
{
    return old->copy.height == 1 && new->copy.height == 1 && old->homes[0] == new->homes[0] &&
           old->homes[1] == new->homes[1];
}

/* In an update of the whole graph, a node that cannot change may still stay as it is. */
static bool is_unchanged(const work *old, const work *new)
{
    if (old->kind == CU_GRAPH_NODE_TYPE_MEMCPY)
        return !memcmp(&old->copy, &new->copy, sizeof old->copy);
    return old->kind == CU_GRAPH_NODE_TYPE_MEMSET &&
           !memcmp(&old->fill, &new->fill, sizeof old->fill);
}

static CUgraphExecUpdateResult compare_graphs(CUgraph old, CUgraph new, CUgraphNode *culprit);

static CUgraphExecUpdateResult compare_work(CUgraphNode node, const work *next)
{
    CUgraphNode inner;
    bool can = node->work.context == next->context;
    if (node->work.kind != next->kind)
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    switch (next->kind) {
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        /* Pairing the handles of two graphs is not simulated. */
        if (node->work.condition != next->condition)
            return CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
        return compare_graphs(node->work.child, next->child, &inner);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return compare_graphs(node->work.child, next->child, &inner);
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return can ? CU_GRAPH_EXEC_UPDATE_SUCCESS
                   : CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        can &= can_change_fill(node, next);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        can &= can_change_copy(&node->work, next);
        break;
    default:
        can = true;
    }
    return can ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

static bool has_same_edges(CUgraphNode a, CUgraphNode b)
{
    bool same = a->dependencies.count == b->dependencies.count;
    for (size_t i = 0; same && i < a->dependencies.count; i++)
        same = a->dependencies.items[i]->index == b->dependencies.items[i]->index;
    return same;
}

/* Nodes are paired by the order in which they were added. */
static CUgraphExecUpdateResult compare_graphs(CUgraph old, CUgraph new, CUgraphNode *culprit)
{
    *culprit = NULL;
    if (old->nodes.count != new->nodes.count)
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < old->nodes.count; i++) {
        CUgraphNode was = old->nodes.items[i], now = new->nodes.items[i];
        CUgraphExecUpdateResult result = has_same_edges(was, now)
                                             ? compare_work(was, &now->work)
                                             : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        if (result && !(result == CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED &&
                        is_unchanged(&was->work, &now->work))) {
            *culprit = now;
            return result;
        }
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static void apply_graph(CUgraph old, CUgraph new);

static void apply_work(CUgraphNode node, const work *next)
{
    if (has_graph(next)) {
        apply_graph(node->work.child, next->child);
        return;
    }
    work_free(&node->work);
    node->work = work_copy(next);
}

static void apply_graph(CUgraph old, CUgraph new)
{
    for (size_t i = 0; i < old->nodes.count; i++)
        apply_work(old->nodes.items[i], &new->nodes.items[i]->work);
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    ENTER(INIT);
    REQUIRE(info);
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    REQUIRE(exec && is_live(exec, HANDLE_EXEC) && graph && is_live(graph, HANDLE_GRAPH));
    info->result = compare_graphs(exec->graph, graph, &info->errorNode);
    if (info->result)
        REFUSE(GRAPH_EXEC_UPDATE_FAILURE, "the graphs differ in a way that cannot be updated (%d)",
               (int)info->result);
    apply_graph(exec->graph, graph);
    driver.totals.graph_updates++;
    return CUDA_SUCCESS;
}

/* The exec's copy of a node of its source graph or of a body in that, or NULL. */
static CUgraphNode own_node(CUgraphExec exec, CUgraphNode node)
{
    CUgraphNode owner = node->graph->owner ? own_node(exec, node->graph->owner) : NULL;
    if (!owner && node->graph->id != exec->source)
        return NULL;
    CUgraph own = owner ? owner->work.child : exec->graph;
    return node->index < own->nodes.count ? own->nodes.items[node->index] : NULL;
}

/* Turns a node of the source graph, which must still be alive, into the exec's own. */
static CUresult find_own_node(CUgraphExec exec, CUgraphNode *node)
{
    REQUIRE(exec && is_live(exec, HANDLE_EXEC));
    *node = *node && is_live(*node, HANDLE_NODE) ? own_node(exec, *node) : NULL;
    if (!*node)
        REFUSE(INVALID_VALUE, "the node is not in the live graph that the exec was made from");
    return CUDA_SUCCESS;
}

static CUresult update_node(CUgraphNode node, work next)
{
    CUgraphExecUpdateResult result = compare_work(node, &next);
    if (!result)
        apply_work(node, &next);
    work_free(&next);
    if (result)
        REFUSE(INVALID_VALUE, "the node cannot be changed in that way (%d)", (int)result);
    driver.totals.graph_updates++;
    return CUDA_SUCCESS;
}

/* `describe` fills in `made` from the trailing parameters. */
#define DEFINE_UPDATE(name, describe, ...)                         \
    CUresult name(CUgraphExec exec, CUgraphNode node, __VA_ARGS__) \
    {                                                              \
        ENTER(INIT);                                               \
        work made;                                                 \
        TRY(find_own_node(exec, &node));                           \
        TRY(describe);                                             \
        return update_node(node, made);                            \
    }

DEFINE_UPDATE(cuGraphExecKernelNodeSetParams, launch_from(given, &made),
              const CUDA_KERNEL_NODE_PARAMS *given)
DEFINE_UPDATE(cuGraphExecMemsetNodeSetParams, fill_from(given, context, &made),
              const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context)
DEFINE_UPDATE(cuGraphExecMemcpyNodeSetParams, copy_from_3d(given, context, &made),
              const CUDA_MEMCPY3D *given, CUcontext context)
DEFINE_UPDATE(cuGraphExecHostNodeSetParams, host_from(given, &made),
              const CUDA_HOST_NODE_PARAMS *given)
DEFINE_UPDATE(cuGraphExecChildGraphNodeSetParams, child_from(child, &made), CUgraph child)
DEFINE_UPDATE(cuGraphExecEventRecordNodeSetEvent,
              event_from(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event, &made), CUevent event)
DEFINE_UPDATE(cuGraphExecEventWaitNodeSetEvent,
              event_from(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event, &made), CUevent event)

static CUresult find_switchable_node(CUgraphExec exec, CUgraphNode *node)
{
    TRY(find_own_node(exec, node));
    if ((*node)->work.kind > CU_GRAPH_NODE_TYPE_MEMSET)
        REFUSE(INVALID_VALUE, "only kernel, copy and memset nodes can be disabled");
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode node, unsigned enabled)
{
    ENTER(INIT);
    TRY(find_switchable_node(exec, &node));
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec exec, CUgraphNode node, unsigned *enabled)
{
    ENTER(INIT);
    TRY(find_switchable_node(exec, &node));
    REQUIRE(enabled);
    *enabled = !node->disabled;
    return CUDA_SUCCESS;
}
