/* Conditional, host and event nodes, with the limits of a real driver. */
#include "nodes.h"

typedef struct {
    CUgraphConditionalHandle handle;
    CUgraphNode node;
    CUgraph body;
} conditional;

static CUresult try_conditional(const scene *s, CUgraph graph, CUgraphConditionalNodeType type,
                                conditional *made)
{
    CUgraphNodeParams given = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    given.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){made->handle, type, 1, NULL, s->context};
    const CUresult status = cuGraphAddNode_v2(&made->node, graph, NULL, NULL, 0, &given);
    made->body = status ? NULL : given.conditional.phGraph_out[0];
    return status;
}

/* A negative `value` leaves it with no default. */
static conditional add_conditional(const scene *s, CUgraph graph, CUgraphConditionalNodeType type,
                                   int value)
{
    conditional made;
    MUST(cuGraphConditionalHandleCreate(&made.handle, graph, s->context, (unsigned)value,
                                        value < 0 ? 0 : CU_GRAPH_COND_ASSIGN_DEFAULT));
    MUST(try_conditional(s, graph, type, &made));
    return made;
}

static CUgraphNode add_count_down(const scene *s, CUgraph graph, CUgraphConditionalHandle handle,
                                  CUdeviceptr counter)
{
    CUgraphNode node;
    const CUDA_KERNEL_NODE_PARAMS given = {
        kernel_named(s->module, "count_down"),        1, 1, 1, 1, 1, 1,
        .kernelParams = (void *[]){&handle, &counter}};
    MUST(cuGraphAddKernelNode(&node, graph, NULL, 0, &given));
    return node;
}

static void check_rounds(void)
{
    scene s = new_scene();
    CUgraph graph = new_graph();
    CUgraphNode add, other;
    CUgraphExec second;
    conditional loop = add_conditional(&s, graph, CU_GRAPH_COND_TYPE_WHILE, 1);
    add_count_down(&s, loop.body, loop.handle, s.c);
    conditional taken = add_conditional(&s, loop.body, CU_GRAPH_COND_TYPE_IF, 1);
    conditional skipped = add_conditional(&s, loop.body, CU_GRAPH_COND_TYPE_IF, 0);
    MUST(cuGraphAddKernelNode(&add, taken.body, NULL, 0, adding(&s, s.a, s.a, 10)));
    MUST(cuGraphAddKernelNode(&other, skipped.body, NULL, 0, adding(&s, s.a, s.a, 1)));
    MUST(cuMemsetD32Async(s.c, 5, 1, s.first));
    CUgraphExec exec = launched(graph, s.first);
    MUST(cuGraphExecKernelNodeSetParams(exec, add, adding(&s, s.a, s.a, 100)));
    tap_ok(settled_word(s.a) == 50, "a while runs until a kernel ends it, with ifs inside");
    MUST(cuMemsetD32Async(s.c, 2, 1, s.first));
    MUST(cuGraphLaunch(exec, s.first));
    tap_ok(settled_word(s.a) == 250, "the next launch has the default again, and a body's update");
    MUST(cuGraphNodeSetEnabled(exec, add, 0));
    MUST(cuMemsetD32Async(s.c, 2, 1, s.first));
    MUST(cuGraphLaunch(exec, s.first));
    tap_ok(settled_word(s.a) == 250 && settled_word(s.c) == 0, "a body's node can be disabled");

    REFUSED(INVALID_VALUE, cuGraphNodeSetEnabled(exec, loop.node, 0), "a conditional cannot");
    REFUSED(NOT_SUPPORTED, cuGraphClone(&(CUgraph){0}, graph), "its graph cannot be cloned");
    REFUSED(NOT_SUPPORTED, cuGraphAddChildGraphNode(&other, new_graph(), NULL, 0, graph),
            "or be a child");
    REFUSED(NOT_SUPPORTED, cuGraphInstantiate(&second, graph, 0), "or have two execs at once");
    MUST(cuGraphExecDestroy(exec));
    tap_ok(!cuGraphInstantiate(&second, graph, 0), "but one may follow another");
    REFUSED(INVALID_VALUE, cuGraphInstantiate(&exec, loop.body, 0), "a body has none of its own");
    REFUSED(INVALID_VALUE, cuGraphDestroy(loop.body), "and goes only with its node");
    REFUSED(INVALID_VALUE, cuGraphAddEmptyNode(&other, graph, &add, 1), "no edge leaves it");
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void check_bodies(void)
{
    static const char *const names[] = {"host node", "record", "wait", "copy of pageable memory",
                                        "child with a host node"};
    scene s = new_scene();
    unsigned pageable[4];
    const CUDA_HOST_NODE_PARAMS host = {count_call, NULL};
    const CUDA_MEMCPY3D copy = copying((uintptr_t)pageable, s.a, 1);
    CUgraph child = new_graph();
    CUgraphNode node;
    CUgraphExec exec;
    MUST(cuGraphAddHostNode(&node, child, NULL, 0, &host));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        CUgraph graph = new_graph();
        CUgraph body = add_conditional(&s, graph, CU_GRAPH_COND_TYPE_IF, 0).body;
        MUST(i == 0   ? cuGraphAddHostNode(&node, body, NULL, 0, &host)
             : i == 1 ? cuGraphAddEventRecordNode(&node, body, NULL, 0, s.event)
             : i == 2 ? cuGraphAddEventWaitNode(&node, body, NULL, 0, s.event)
             : i == 3 ? cuGraphAddMemcpyNode(&node, body, NULL, 0, &copy, s.context)
                      : cuGraphAddChildGraphNode(&node, body, NULL, 0, child));
        tap_ok(cuGraphInstantiate(&exec, graph, 0) == CUDA_ERROR_INVALID_VALUE &&
                   strstr(sim_last_refusal(), "body"),
               "a body takes no %s", names[i]);
    }
}

static void check_handles(void)
{
    scene s = new_scene();
    CUgraph graph = new_graph(), stranger = new_graph();
    CUgraphExec exec;
    conditional unset = add_conditional(&s, graph, CU_GRAPH_COND_TYPE_IF, -1), again = unset;
    REFUSED(INVALID_VALUE, try_conditional(&s, graph, CU_GRAPH_COND_TYPE_IF, &again),
            "a handle serves one node");
    MUST(cuGraphConditionalHandleCreate(&again.handle, stranger, s.context, 0, 0));
    REFUSED(INVALID_VALUE, try_conditional(&s, graph, CU_GRAPH_COND_TYPE_IF, &again),
            "of its own graph");
    REFUSED(INVALID_VALUE, cuGraphInstantiate(&exec, stranger, 0), "and must have one");
    launched(graph, s.first);
    tap_ok(cuCtxSynchronize() == CUDA_ERROR_LAUNCH_FAILED && reported("before its launch had set"),
           "a condition with no default must be set in each launch");

    s = new_scene();
    graph = new_graph();
    add_count_down(&s, graph, unset.handle, s.c);
    launched(graph, s.first);
    tap_ok(cuCtxSynchronize() == CUDA_ERROR_LAUNCH_FAILED && reported("not of the graph"),
           "a kernel sets only its own graph's conditions");
}

static void check_races(bool inside)
{
    scene s = new_scene();
    CUgraph graph = new_graph();
    CUgraphNode node;
    CUgraph body = add_conditional(&s, graph, CU_GRAPH_COND_TYPE_IF, 1).body;
    MUST(cuGraphAddKernelNode(&node, body, NULL, 0, adding(&s, s.b, s.a, 1)));
    MUST(cuGraphAddKernelNode(&node, inside ? body : graph, NULL, 0, adding(&s, s.c, s.b, 1)));
    launched(graph, s.first);
    tap_ok(finds_unordered_work(), "a missing edge is reported %s",
           inside ? "inside a body" : "between a body and another node");
}

static void call_driver(void *result)
{
    *(CUresult *)result = cuCtxSynchronize();
}

static void check_host_nodes(void)
{
    scene s = new_scene();
    CUgraph graph = new_graph();
    CUgraphNode add, host, record;
    int first = 0, second = 0;
    CUresult called = CUDA_SUCCESS;
    MUST(cuGraphAddKernelNode(&add, graph, NULL, 0, adding(&s, s.b, s.a, 1)));
    MUST(cuGraphAddHostNode(&host, graph, &add, 1, &(CUDA_HOST_NODE_PARAMS){count_call, &first}));
    MUST(cuGraphAddEventRecordNode(&record, graph, &host, 1, s.event));
    CUgraphExec exec = launched(graph, s.first);
    MUST(cuGraphExecHostNodeSetParams(exec, host, &(CUDA_HOST_NODE_PARAMS){count_call, &second}));
    MUST(cuGraphLaunch(exec, s.first));
    MUST(cuEventSynchronize(s.event));
    tap_ok(first == 1 && second == 1, "a record node marks a launch, and a host node is updated");
    REFUSED(INVALID_VALUE, cuGraphNodeSetEnabled(exec, host, 0), "a host node cannot be disabled");
    REFUSED(INVALID_VALUE, cuGraphNodeSetEnabled(exec, record, 0), "nor can an event's");

    MUST(cuGraphExecHostNodeSetParams(exec, host, &(CUDA_HOST_NODE_PARAMS){call_driver, &called}));
    MUST(cuGraphLaunch(exec, s.first));
    MUST(cuStreamSynchronize(s.first));
    tap_ok(called == CUDA_ERROR_NOT_PERMITTED, "a host node may not call the driver");

    MUST(cuGraphExecHostNodeSetParams(exec, host, &(CUDA_HOST_NODE_PARAMS){count_call, &first}));
    MUST(cuGraphExecKernelNodeSetParams(exec, add, adding(&s, s.b + BYTES, s.a, 1)));
    MUST(cuGraphLaunch(exec, s.first));
    tap_ok(cuStreamSynchronize(s.first) == CUDA_ERROR_ILLEGAL_ADDRESS && first == 1,
           "and is skipped after a fault");
}

static void check_parameters(void)
{
    scene s = new_scene();
    size_t offset, bytes;
    CUfunction number = kernel_named(s.module, "number");
    MUST(cuFuncGetParamInfo(number, 1, &offset, &bytes));
    tap_ok(offset == 8 && bytes == 24, "a kernel tells its parameters");
    REFUSED(INVALID_VALUE, cuFuncGetParamInfo(number, 3, &offset, &bytes), "and where they end");
}

int main(void)
{
    open_cards("h100");
    check_rounds();
    check_bodies();
    check_handles();
    check_races(true);
    check_races(false);
    check_host_nodes();
    check_parameters();
    return tap_done();
}
