/* Building graphs. */
#include "driver.h"

work work_copy(const work *original)
{
    work copy = *original;
    if (copy.bytes)
        copy.bytes = duplicate(copy.bytes, copy.byte_count);
    if (has_graph(&copy))
        copy.child = clone_graph(copy.child);
    return copy;
}

void work_free(work *done)
{
    free(done->bytes);
    done->bytes = NULL;
    if (has_graph(done))
        destroy_graph(done->child);
}

CUgraph create_graph(void)
{
    CUgraph graph = handle_create(sizeof *graph, HANDLE_GRAPH, NULL);
    graph->id = ++driver.last_id;
    return graph;
}

void destroy_graph(CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        work_free(&node->work);
        free(node->dependencies.items);
        handle_destroy(&node->handle);
    }
    free(graph->nodes.items);
    handle_destroy(&graph->handle);
}

static CUgraphNode create_node(CUgraph graph, work made)
{
    CUgraphNode node = handle_create(sizeof *node, HANDLE_NODE, NULL);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->work = made;
    node->widest_fill = made.kind == CU_GRAPH_NODE_TYPE_MEMSET ? made.fill.width : 0;
    if (made.condition)
        made.child->owner = node;
    PUSH(graph->nodes, node);
    return node;
}

CUgraphNode add_node(CUgraph graph, const CUgraphNode *dependencies, size_t count, work made)
{
    CUgraphNode node = create_node(graph, made);
    for (size_t i = 0; i < count; i++)
        PUSH(node->dependencies, dependencies[i]);
    driver.totals.nodes_added[made.kind]++;
    return node;
}

/* A clone's nodes have the same indices as the original's. */
CUgraph clone_graph(CUgraph original)
{
    CUgraph clone = create_graph();
    for (size_t i = 0; i < original->nodes.count; i++)
        create_node(clone, work_copy(&original->nodes.items[i]->work));
    for (size_t i = 0; i < clone->nodes.count; i++) {
        clone->nodes.items[i]->disabled = original->nodes.items[i]->disabled;
        const node_list *dependencies = &original->nodes.items[i]->dependencies;
        for (size_t j = 0; j < dependencies->count; j++)
            PUSH(clone->nodes.items[i]->dependencies,
                 clone->nodes.items[dependencies->items[j]->index]);
    }
    return clone;
}

static bool is_node_of(CUgraph graph, CUgraphNode node)
{
    return node && is_live(node, HANDLE_NODE) && node->graph == graph;
}

static CUresult check_place(const CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                            size_t count)
{
    static uint64_t checks;
    REQUIRE(node && is_live(graph, HANDLE_GRAPH) && (dependencies || !count));
    checks++;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(is_node_of(graph, dependencies[i]));
        if (dependencies[i]->listed_in == checks)
            REFUSE(INVALID_VALUE, "dependency %zu is a duplicate", i);
        dependencies[i]->listed_in = checks;
    }
    return CUDA_SUCCESS;
}

CUresult host_from(const CUDA_HOST_NODE_PARAMS *parameters, work *made)
{
    REQUIRE(parameters && parameters->fn);
    *made = (work){CU_GRAPH_NODE_TYPE_HOST, .host = *parameters};
    return CUDA_SUCCESS;
}

CUresult event_from(CUgraphNodeType kind, CUevent event, work *made)
{
    REQUIRE(is_live(event, HANDLE_EVENT));
    *made = (work){kind, .event = event};
    return CUDA_SUCCESS;
}

CUresult child_from(CUgraph child, work *made)
{
    REQUIRE(is_live(child, HANDLE_GRAPH));
    REQUIRE_OR(NOT_SUPPORTED, !has_conditional(child));
    *made = (work){CU_GRAPH_NODE_TYPE_GRAPH, .child = clone_graph(child)};
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER(INIT);
    REQUIRE(graph && flags == 0);
    *graph = create_graph();
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(INIT);
    REQUIRE(graph && is_live(graph, HANDLE_GRAPH) && !graph->owner);
    destroy_graph(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph original)
{
    ENTER(INIT);
    REQUIRE(clone && original && is_live(original, HANDLE_GRAPH));
    REQUIRE_OR(NOT_SUPPORTED, !has_conditional(original));
    *clone = clone_graph(original);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                             size_t count)
{
    ENTER(INIT);
    TRY(check_place(node, graph, dependencies, count));
    *node = add_node(graph, dependencies, count, no_work(NULL));
    return CUDA_SUCCESS;
}

/* `describe` fills in `made` from the trailing parameters. */
#define DEFINE_ADD(name, describe, ...)                                                            \
    CUresult name(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count, \
                  __VA_ARGS__)                                                                     \
    {                                                                                              \
        ENTER(INIT);                                                                               \
        work made;                                                                                 \
        TRY(check_place(node, graph, dependencies, count));                                        \
        TRY(describe);                                                                             \
        *node = add_node(graph, dependencies, count, made);                                        \
        return CUDA_SUCCESS;                                                                       \
    }

DEFINE_ADD(cuGraphAddKernelNode, launch_from(given, &made), const CUDA_KERNEL_NODE_PARAMS *given)
DEFINE_ADD(cuGraphAddMemsetNode, fill_from(given, context, &made),
           const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context)
DEFINE_ADD(cuGraphAddMemcpyNode, copy_from_3d(given, context, &made), const CUDA_MEMCPY3D *given,
           CUcontext context)
DEFINE_ADD(cuGraphAddHostNode, host_from(given, &made), const CUDA_HOST_NODE_PARAMS *given)
DEFINE_ADD(cuGraphAddChildGraphNode, child_from(child, &made), CUgraph child)
DEFINE_ADD(cuGraphAddEventRecordNode, event_from(CU_GRAPH_NODE_TYPE_EVENT_RECORD, event, &made),
           CUevent event)
DEFINE_ADD(cuGraphAddEventWaitNode, event_from(CU_GRAPH_NODE_TYPE_WAIT_EVENT, event, &made),
           CUevent event)

/* Only for the kind that has no function of its own. */
CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                           const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *given)
{
    ENTER(INIT);
    work made;
    TRY(check_place(node, graph, dependencies, count));
    REQUIRE(given);
    REQUIRE_OR(NOT_SUPPORTED, !edges && given->type == CU_GRAPH_NODE_TYPE_CONDITIONAL);
    const uint8_t *unused = (const uint8_t *)(&given->conditional + 1);
    for (; unused < (const uint8_t *)(given + 1); unused++)
        REQUIRE(*unused == 0);
    TRY(conditional_from(&given->conditional, graph, &made));
    *node = add_node(graph, dependencies, count, made);
    given->conditional.phGraph_out = &(*node)->work.child;
    return CUDA_SUCCESS;
}

static CUresult replace_work(CUgraphNode node, work made)
{
    bool fits = node && is_live(node, HANDLE_NODE) && node->work.kind == made.kind;
    work_free(fits ? &node->work : &made);
    if (!fits)
        REFUSE(INVALID_VALUE, "the node is not a live one of that kind");
    node->work = made;
    return CUDA_SUCCESS;
}

#define DEFINE_SET(name, describe, type)               \
    CUresult name(CUgraphNode node, const type *given) \
    {                                                  \
        ENTER(INIT);                                   \
        work made;                                     \
        TRY(describe);                                 \
        return replace_work(node, made);               \
    }

DEFINE_SET(cuGraphKernelNodeSetParams, launch_from(given, &made), CUDA_KERNEL_NODE_PARAMS)
DEFINE_SET(cuGraphMemsetNodeSetParams, fill_from(given, current_context(), &made),
           CUDA_MEMSET_NODE_PARAMS)
DEFINE_SET(cuGraphMemcpyNodeSetParams, copy_from_3d(given, current_context(), &made), CUDA_MEMCPY3D)
DEFINE_SET(cuGraphHostNodeSetParams, host_from(given, &made), CUDA_HOST_NODE_PARAMS)

static CUresult add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    REQUIRE(is_node_of(graph, from) && is_node_of(graph, to) && from != to);
    for (size_t i = 0; i < to->dependencies.count; i++)
        if (to->dependencies.items[i] == from)
            REFUSE(INVALID_VALUE, "the edge exists already");
    PUSH(to->dependencies, from);
    return CUDA_SUCCESS;
}

/* A cycle is found only at instantiation. */
CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edges, size_t count)
{
    ENTER(INIT);
    REQUIRE(is_live(graph, HANDLE_GRAPH) && (!count || (from && to)));
    REQUIRE_OR(NOT_SUPPORTED, !edges);
    for (size_t i = 0; i < count; i++) {
        CUresult status = add_edge(graph, from[i], to[i]);
        while (status && i--)
            to[i]->dependencies.count--;
        TRY(status);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(INIT);
    REQUIRE(graph && is_live(graph, HANDLE_GRAPH) && count);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i] : NULL;
    *count = nodes ? smaller(*count, graph->nodes.count) : graph->nodes.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *kind)
{
    ENTER(INIT);
    REQUIRE(node && is_live(node, HANDLE_NODE) && kind);
    *kind = node->work.kind;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *parameters)
{
    ENTER(INIT);
    REQUIRE(node && is_live(node, HANDLE_NODE) && node->work.kind == CU_GRAPH_NODE_TYPE_MEMSET &&
            parameters);
    *parameters = node->work.fill;
    return CUDA_SUCCESS;
}
