/* Instantiating and launching graphs. A launch queues a copy of each node's work, so updates touch
 * later launches only. */
#include "queue.h"

typedef struct {
    CUgraphNode node;
    size_t next_dependency;
} visit;

bool sort_nodes(CUgraph graph, node_list *sorted)
{
    enum { UNSEEN, OPEN, LISTED };
    uint8_t *states = allocate(graph->nodes.count);
    LIST(visit) stack = {0};
    bool acyclic = true;
    for (size_t root = 0; root < graph->nodes.count; root++) {
        if (states[root] == UNSEEN)
            PUSH(stack, (visit){graph->nodes.items[root], 0});
        while (stack.count) {
            visit *top = &stack.items[stack.count - 1];
            bool is_complete = top->next_dependency == top->node->dependencies.count;
            states[top->node->index] = is_complete ? LISTED : OPEN;
            if (is_complete) {
                PUSH(*sorted, top->node);
                stack.count--;
                continue;
            }
            CUgraphNode next = top->node->dependencies.items[top->next_dependency++];
            acyclic &= states[next->index] != OPEN;
            if (states[next->index] == UNSEEN)
                PUSH(stack, (visit){next, 0});
        }
    }
    free(stack.items);
    free(states);
    return acyclic;
}

static bool is_acyclic(CUgraph graph)
{
    node_list sorted = {0};
    bool acyclic = sort_nodes(graph, &sorted);
    free(sorted.items);
    for (size_t i = 0; acyclic && i < graph->nodes.count; i++)
        if (has_graph(&graph->nodes.items[i]->work))
            acyclic = is_acyclic(graph->nodes.items[i]->work.child);
    return acyclic;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags)
{
    ENTER(CONTEXT);
    unsigned long long known = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH |
                               CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    REQUIRE(exec && graph && is_live(graph, HANDLE_GRAPH) && !(flags & ~known));
    REQUIRE(!graph->owner && is_acyclic(graph));
    TRY(admit_conditionals(graph));
    *exec = graph->exec = handle_create(sizeof **exec, HANDLE_EXEC, current_context());
    (*exec)->graph = clone_graph(graph);
    (*exec)->source = graph->id;
    driver.totals.graph_instantiations++;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    ENTER(INIT);
    REQUIRE(exec && is_live(exec, HANDLE_EXEC));
    TRY(forbid_during_capture());
    destroy_graph(exec->graph);
    handle_destroy(&exec->handle);
    return CUDA_SUCCESS;
}

static task *queue_node(const work *job, CUstream stream, graph_run run)
{
    work copy = job ? work_copy(job) : no_work(NULL);
    copy.context = copy.context ? copy.context : stream->handle.context;
    task *added = queue_add(copy, stream);
    added->launch = run.launch;
    added->root = run.root;
    bool has_event = job &&
                     (job->kind == CU_GRAPH_NODE_TYPE_EVENT_RECORD ||
                      job->kind == CU_GRAPH_NODE_TYPE_WAIT_EVENT) &&
                     is_live(job->event, HANDLE_EVENT);
    if (has_event && job->kind == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        queue_depend(added, job->event->task);
    else if (has_event)
        job->event->task = added->id;
    return added;
}

/* Queues a graph's nodes behind `start`, and returns a task that follows them all. */
static task_id queue_graph(CUgraph graph, CUstream stream, graph_run run, task_id start)
{
    node_list sorted = {0};
    task_id *ends = allocate(graph->nodes.count * sizeof *ends);
    sort_nodes(graph, &sorted);
    for (size_t i = 0; i < sorted.count; i++) {
        CUgraphNode node = sorted.items[i];
        bool is_child = node->work.kind == CU_GRAPH_NODE_TYPE_GRAPH;
        task *added = queue_node(is_child || node->disabled ? NULL : &node->work, stream, run);
        added->node = node->index;
        queue_depend(added, start);
        /* As on an H100 with driver 580, a disabled memset passes no order on. */
        bool is_cut_loose = node->disabled && node->work.kind == CU_GRAPH_NODE_TYPE_MEMSET;
        for (size_t j = 0; !is_cut_loose && j < node->dependencies.count; j++)
            queue_depend(added, ends[node->dependencies.items[j]->index]);
        ends[node->index] =
            is_child ? queue_graph(node->work.child, stream, run, added->id) : added->id;
        driver.totals.nodes_launched[node->work.kind] += !node->disabled;
    }
    task *end = queue_node(NULL, stream, run);
    queue_depend(end, start);
    for (size_t i = 0; i < graph->nodes.count; i++)
        queue_depend(end, ends[i]);
    free(ends);
    free(sorted.items);
    return end->id;
}

/* Launches of one exec run one after another, on whatever streams. */
CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream)
{
    ENTER(CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE(exec && is_live(exec, HANDLE_EXEC));
    TRY(forbid_capture(stream));
    TRY(forbid_implicit_capture(stream));
    task_id launch = append(stream, no_work(stream->handle.context), exec->last_launch);
    stream->tail = exec->last_launch =
        queue_graph(exec->graph, stream, (graph_run){launch, exec->source}, launch);
    driver.totals.graph_launches++;
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec exec, CUstream stream)
{
    ENTER(CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE(exec && is_live(exec, HANDLE_EXEC));
    TRY(forbid_capture(stream));
    exec->last_launch = append(stream, no_work(stream->handle.context), exec->last_launch);
    return CUDA_SUCCESS;
}
