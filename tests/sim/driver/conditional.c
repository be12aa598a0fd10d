/* Conditional nodes and their handles. How often a body runs is known only when its turn comes, so
 * the whole node is one task, which touches all that its rounds do. */
#include "queue.h"

typedef struct {
    uint64_t graph; /* the id of the one that it was made for */
    CUcontext context;
    bool has_default, has_node;
    unsigned default_value, value;
    task_id set_in; /* the launch that `value` belongs to */
    uint64_t root;  /* the id of the graph that it was last instantiated in */
} condition;

/* A handle is an index from 1. They are never reused, since execs outlive their graphs. */
static LIST(condition) conditions;

static condition *find_condition(CUgraphConditionalHandle number)
{
    return number - 1 < conditions.count ? &conditions.items[number - 1] : NULL;
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *created, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags)
{
    ENTER(INIT);
    REQUIRE(created && is_live(graph, HANDLE_GRAPH) && is_active_context(context) &&
            flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
    PUSH(conditions, (condition){graph->id, context, flags, .default_value = value});
    *created = conditions.count;
    graph->idle_handles++;
    return CUDA_SUCCESS;
}

CUresult conditional_from(const CUDA_CONDITIONAL_NODE_PARAMS *given, CUgraph graph, work *made)
{
    condition *found = find_condition(given->handle);
    REQUIRE(found && found->context == given->ctx);
    REQUIRE_OR(NOT_SUPPORTED, given->type <= CU_GRAPH_COND_TYPE_WHILE && given->size == 1);
    while (graph->id != found->graph && graph->owner)
        graph = graph->owner->graph;
    if (graph->id != found->graph)
        REFUSE(INVALID_VALUE, "the handle is not of this graph or of one around it");
    if (found->has_node)
        REFUSE(INVALID_VALUE, "the handle has a conditional node already");
    found->has_node = true;
    graph->idle_handles--;
    *made = (work){CU_GRAPH_NODE_TYPE_CONDITIONAL, given->ctx, .child = create_graph(),
                   .condition = given->handle, .loops = given->type == CU_GRAPH_COND_TYPE_WHILE};
    return CUDA_SUCCESS;
}

bool has_conditional(CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->work.kind == CU_GRAPH_NODE_TYPE_CONDITIONAL)
            return true;
    return false;
}

static CUresult check_in_body(const work *job, CUcontext context)
{
    if (job->kind == CU_GRAPH_NODE_TYPE_HOST || job->kind == CU_GRAPH_NODE_TYPE_WAIT_EVENT ||
        job->kind == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        REFUSE(INVALID_VALUE, "a conditional's body has a host or an event node");
    if (job->context && job->context != context)
        REFUSE(INVALID_VALUE, "a conditional's body has a node of another context");
    if (job->kind == CU_GRAPH_NODE_TYPE_MEMCPY &&
        (job->homes[0] == PAGEABLE || job->homes[1] == PAGEABLE))
        REFUSE(INVALID_VALUE, "a conditional's body copies pageable memory");
    return CUDA_SUCCESS;
}

/* `around` is the context of the conditional that the graph is inside, or NULL. */
static CUresult admit(CUgraph graph, uint64_t root, CUcontext around)
{
    if (graph->idle_handles)
        REFUSE(INVALID_VALUE, "a conditional handle has no node");
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const work *job = &graph->nodes.items[i]->work;
        if (around)
            TRY(check_in_body(job, around));
        if (job->condition)
            find_condition(job->condition)->root = root;
        if (has_graph(job))
            TRY(admit(job->child, root, job->condition ? job->context : around));
    }
    return CUDA_SUCCESS;
}

CUresult admit_conditionals(CUgraph graph)
{
    if (is_live(graph->exec, HANDLE_EXEC) && graph->exec->source == graph->id &&
        has_conditional(graph))
        REFUSE(NOT_SUPPORTED, "a graph with a conditional has one instantiation at a time");
    return admit(graph, graph->id, NULL);
}

bool set_condition(const void *launch, uint64_t number, uint32_t value)
{
    const graph_run *run = launch;
    condition *found = find_condition(number);
    if (!found || !run->launch || found->root != run->root)
        return false;
    found->value = value;
    found->set_in = run->launch;
    return true;
}

typedef struct {
    uint64_t at;
    int all, written, plain; /* how many more extents of each sort cover what follows */
} boundary;

static int by_place(const void *a, const void *b)
{
    uint64_t first = ((const boundary *)a)->at, second = ((const boundary *)b)->at;
    return (first > second) - (first < second);
}

/* Keeps `whole` sorted and free of overlaps. */
static void merge_footprint(footprint *whole, const footprint *part)
{
    LIST(boundary) edges = {0};
    for (size_t i = 0; i < whole->count + part->count; i++) {
        extent each = i < whole->count ? whole->items[i] : part->items[i - whole->count];
        PUSH(edges, (boundary){each.begin, 1, each.written, !each.strong});
        PUSH(edges, (boundary){each.end, -1, -each.written, -!each.strong});
    }
    if (edges.count)
        qsort(edges.items, edges.count, sizeof *edges.items, by_place);
    whole->count = 0;
    boundary open = {0};
    for (size_t i = 0; i < edges.count; i++) {
        boundary next = edges.items[i];
        if (open.all && open.at < next.at)
            footprint_add(whole, (extent){open.at, next.at, open.written > 0, !open.plain});
        open = (boundary){next.at, open.all + next.all, open.written + next.written,
                          open.plain + next.plain};
    }
    free(edges.items);
}

/* Whether the last of `count` sorted nodes races with one before it. */
static bool races_in_body(CUgraph body, const CUgraphNode *sorted, const task *ran, size_t count)
{
    bool *precedes = allocate(body->nodes.count), races = false;
    precedes[sorted[count - 1]->index] = true;
    for (size_t i = count; i-- && !races;) {
        const node_list *before = &sorted[i]->dependencies;
        if (!precedes[sorted[i]->index])
            races = report_conflict(&ran[i], &ran[count - 1]);
        else
            for (size_t j = 0; j < before->count; j++)
                precedes[before->items[j]->index] = true;
    }
    free(precedes);
    return races;
}

static CUresult run_round(task *outer)
{
    CUgraph body = outer->work.child;
    node_list sorted = {0};
    sort_nodes(body, &sorted);
    task *ran = allocate(sorted.count * sizeof *ran);
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; i < sorted.count && !status; i++) {
        CUgraphNode node = sorted.items[i];
        ran[i] = (task){.id = outer->id,
                        .work = node->disabled ? no_work(NULL) : node->work,
                        .stream = outer->stream,
                        .launch = outer->launch,
                        .root = outer->root,
                        .node = node->index};
        driver.totals.nodes_launched[node->work.kind] += !node->disabled;
        status = ran[i].work.kind == CU_GRAPH_NODE_TYPE_GRAPH ? run_round(&ran[i])
                                                              : queue_run_work(&ran[i]);
        if (!status && races_in_body(body, sorted.items, ran, i + 1))
            status = CUDA_ERROR_LAUNCH_FAILED;
    }
    for (size_t i = 0; i < sorted.count; i++) {
        merge_footprint(&outer->touched, &ran[i].touched);
        free(ran[i].touched.items);
    }
    strcpy(outer->name, outer->work.condition ? "a conditional" : "a child graph");
    free(ran);
    free(sorted.items);
    return status;
}

CUresult run_conditional(task *next)
{
    const condition *own = find_condition(next->work.condition);
    if (own->set_in != next->launch && !own->has_default) {
        report("a conditional node ran before its launch had set the condition");
        return CUDA_ERROR_LAUNCH_FAILED;
    }
    while (own->set_in == next->launch ? own->value : own->default_value) {
        TRY(run_round(next));
        if (!next->work.loops)
            break;
    }
    return CUDA_SUCCESS;
}
