/* Graphs and capture, with the limits of a real driver. */
#include "nodes.h"

static void check_updates(void)
{
    scene s = new_scene();
    CUgraph graph = new_graph();
    CUgraphNode set, add, copy, empty;
    CUDA_MEMCPY3D line = copying(s.c, s.b, 1), plane = copying(s.c, s.b, 2),
                  out = copying((uintptr_t)s.locked, s.b, 1);
    sim_totals before, after;
    MUST(cuGraphAddMemsetNode(&set, graph, NULL, 0, SETTING(s.a, 5, 8, 1), s.context));
    MUST(cuGraphAddKernelNode(&add, graph, &set, 1, adding(&s, s.b, s.a, 1)));
    MUST(cuGraphAddEmptyNode(&empty, graph, &add, 1));
    MUST(cuGraphAddMemcpyNode(&copy, graph, &empty, 1, &line, s.context));
    sim_totals_get(&before);
    CUgraphExec exec = launched(graph, s.first);
    sim_totals_get(&after);
    MUST(cuGraphExecKernelNodeSetParams(exec, add, adding(&s, s.b, s.a, 2)));
    tap_ok(settled_word(s.c) == 6 && last_launch().from_graph,
           "an update spares a launch in flight");
    tap_ok(after.graph_launches == before.graph_launches + 1 &&
               after.nodes_launched[CU_GRAPH_NODE_TYPE_MEMSET] ==
                   before.nodes_launched[CU_GRAPH_NODE_TYPE_MEMSET] + 1,
           "launches and their nodes are counted");
    MUST(cuGraphExecMemsetNodeSetParams(exec, set, SETTING(s.a, 20, 4, 1), s.context));
    MUST(cuGraphLaunch(exec, s.first));
    MUST(cuGraphLaunch(exec, s.second));
    tap_ok(settled_word(s.c) == 22, "it touches later launches, which are ordered on any streams");
    MUST(cuGraphNodeSetEnabled(exec, set, 0));
    MUST(cuMemsetD32Async(s.a, 30, WORDS, s.first));
    MUST(cuGraphLaunch(exec, s.first));
    tap_ok(settled_word(s.c) == 32, "a disabled node does nothing");
    launched(graph, s.first);
    tap_ok(settled_word(s.c) == 6, "the source graph is as it was");

    REFUSED(INVALID_VALUE, cuGraphNodeSetEnabled(exec, empty, 0),
            "an empty node cannot be disabled");
    REFUSED(INVALID_VALUE,
            cuGraphExecMemsetNodeSetParams(exec, set, SETTING(s.a, 1, 0, 1), s.context),
            "a memset cannot become empty");
    REFUSED(INVALID_VALUE,
            cuGraphExecMemsetNodeSetParams(exec, set, SETTING(s.a, 1, 9, 1), s.context), "or grow");
    REFUSED(INVALID_VALUE,
            cuGraphExecMemsetNodeSetParams(exec, set, SETTING(s.a, 1, 8, 2), s.context),
            "or gain rows");
    REFUSED(INVALID_VALUE, cuGraphExecMemcpyNodeSetParams(exec, copy, &plane, s.context),
            "nor can a copy");
    REFUSED(INVALID_VALUE, cuGraphExecMemcpyNodeSetParams(exec, copy, &out, s.context),
            "which also keeps its kinds of memory");
    REFUSED(INVALID_VALUE, cuGraphExecKernelNodeSetParams(exec, set, adding(&s, s.b, s.a, 2)),
            "a node keeps its kind");
    MUST(cuGraphDestroy(graph));
    REFUSED(INVALID_VALUE, cuGraphExecKernelNodeSetParams(exec, add, adding(&s, s.b, s.a, 2)),
            "an update needs the source graph");
}

static void check_building(void)
{
    scene s = new_scene();
    CUgraph graph = new_graph(), parent = new_graph();
    CUgraphNode first, second, other;
    CUgraphExec exec;
    MUST(cuGraphAddKernelNode(&first, graph, NULL, 0, adding(&s, s.b, s.a, 1)));
    REFUSED(INVALID_VALUE, cuGraphAddEmptyNode(&other, graph, (CUgraphNode[]){first, first}, 2),
            "no duplicate dependency");
    REFUSED(INVALID_VALUE, cuGraphAddEmptyNode(&other, parent, &first, 1),
            "none from another graph");
    CUDA_MEMSET_NODE_PARAMS wide = {s.a, 0, 0, 8, 1, 1};
    REFUSED(INVALID_VALUE, cuGraphAddMemsetNode(&other, graph, NULL, 0, &wide, s.context),
            "no memset of 8-byte elements");

    MUST(cuGraphAddKernelNode(&second, graph, NULL, 0, adding(&s, s.a, s.c, 10)));
    MUST(cuGraphAddChildGraphNode(&other, parent, NULL, 0, graph));
    MUST(cuGraphAddDependencies_v2(graph, &second, &first, NULL, 1));
    launched(graph, s.first);
    tap_ok(settled_word(s.b) == 11, "an edge may run against the order of adding");
    MUST(cuGraphAddDependencies_v2(graph, &first, &second, NULL, 1));
    REFUSED(INVALID_VALUE, cuGraphInstantiate(&exec, graph, 0), "a cycle is refused");
    launched(parent, s.first);
    tap_ok(finds_unordered_work() && reported("node 1 of its graph"),
           "a missing edge is reported, in a child too");
}

static CUresult capture_fork(const scene *s, unsigned amount, bool joins, CUgraph *graph)
{
    MUST(cuStreamBeginCapture(s->first, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    queue_add(s, s->first, s->a, s->a, amount);
    MUST(cuEventRecord(s->event, s->first));
    MUST(cuStreamWaitEvent(s->second, s->event, 0));
    queue_add(s, s->second, s->b, s->a, amount);
    MUST(cuEventRecord(s->event, s->second));
    if (joins)
        MUST(cuStreamWaitEvent(s->first, s->event, 0));
    queue_add(s, s->first, s->c, s->b, amount);
    return cuStreamEndCapture(s->first, graph);
}

static void check_capture(void)
{
    scene s = new_scene();
    CUgraph graph;
    CUgraphExecUpdateResultInfo info;
    CUdeviceptr address;
    MUST(capture_fork(&s, 1, true, &graph));
    tap_ok(settled_word(s.c) == 0, "captured work does not run");
    CUgraphExec exec = launched(graph, s.first);
    tap_ok(settled_word(s.c) == 3, "events become edges");
    MUST(capture_fork(&s, 10, true, &graph));
    MUST(cuGraphExecUpdate(exec, graph, &info));
    MUST(cuGraphLaunch(exec, s.first));
    tap_ok(settled_word(s.c) == 31, "a graph of the same shape updates an exec");
    tap_ok(cuGraphExecUpdate(exec, new_graph(), &info) == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE &&
               info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED,
           "one of another shape does not");
    REFUSED(STREAM_CAPTURE_UNJOINED, capture_fork(&s, 1, false, &graph), "a fork must be joined");
    MUST(cuStreamBeginCapture(s.first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    REFUSED(STREAM_CAPTURE_UNSUPPORTED, cuMemAlloc(&address, 1), "no allocation during a capture");
    REFUSED(STREAM_CAPTURE_INVALIDATED, cuStreamEndCapture(s.first, &graph), "trying spoils it");
    MUST(cuStreamBeginCapture(s.first, CU_STREAM_CAPTURE_MODE_RELAXED));
    MUST(cuMemAlloc(&address, 1));
    REFUSED(STREAM_CAPTURE_UNSUPPORTED, cuStreamSynchronize(s.first),
            "a relaxed one allows that, but no wait");
}

/* Each of these spoils the capture of `stream`, which is ended here. */
#define SPOILS(error, stream, mode, call, name)                                               \
    do {                                                                                      \
        CUgraph none;                                                                         \
        MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_##mode));                    \
        CUresult refusal = (call), end = cuStreamEndCapture(stream, &none);                   \
        tap_ok(refusal == CUDA_ERROR_##error && end == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, \
               "%s spoils a capture", name);                                                  \
    } while (0)

static void check_unsafe_calls(void)
{
    scene s = new_scene();
    SPOILS(STREAM_CAPTURE_UNSUPPORTED, s.first, GLOBAL, cuStreamSynchronize(s.second),
           "a wait for another stream");
    SPOILS(STREAM_CAPTURE_UNSUPPORTED, s.first, THREAD_LOCAL, cuEventQuery(s.event),
           "a poll of any event");
    SPOILS(STREAM_CAPTURE_UNSUPPORTED, s.first, GLOBAL, cuModuleUnload(s.module),
           "unloading a module");
    SPOILS(CAPTURED_EVENT, s.first, RELAXED,
           (MUST(cuEventRecord(s.event, s.first)), cuEventQuery(s.event)),
           "a poll of its own event");
    SPOILS(STREAM_CAPTURE_IMPLICIT, CU_STREAM_PER_THREAD, RELAXED, cuStreamQuery(CU_STREAM_LEGACY),
           "the legacy stream beside a blocking one");

    CUgraph graph;
    CUstreamCaptureStatus status;
    MUST(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
    REFUSED(STREAM_CAPTURE_IMPLICIT, cuStreamIsCapturing(CU_STREAM_LEGACY, &status),
            "asking after the legacy stream fails too");
    tap_ok(!cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph), "but spoils nothing");
}

int main(void)
{
    open_cards("h100");
    check_updates();
    check_building();
    check_capture();
    check_unsafe_calls();
    return tap_done();
}
