/* Inside the caller's own stream capture, and on CUDA's default streams. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"
#include "stamp.h"

#include <cuda.h>
#include <pthread.h>

/* MANY commands name more buffers than a stream can hold, and are more than a trace does. */
enum { COUNT = 9000, MANY = 600, SCRATCH_BYTES = 1 << 18 };

GPUC_MAP(triple, uint32_t, (in(uint32_t, x)), { return 3 * x; });

/* A device that has loaded no kernel yet, on a stream of the caller's. */
typedef struct scene {
    gpuc_device *device;
    CUstream native;
    gpuc_stream *stream;
    gpuc_view data, sums, word, scratch;
    CUgraphExec exec;
} scene;

static int leak_warnings;

static void count_leak_warnings(void *user, gpuc_log_level level, const char *message)
{
    (void)user;
    leak_warnings += level == GPUC_LOG_WARNING && mentions(message, "never be freed|capture");
}

static gpuc_stream *wrap(gpuc_device *device, CUstream native)
{
    gpuc_stream *stream;
    NEED(gpuc_stream_create(device, &(gpuc_stream_options){.wrap = native}, &stream));
    return stream;
}

static scene open_scene(void)
{
    scene s = {.device =
                   open_device("cuda:0", &(gpuc_context_options){.log = count_leak_warnings})};
    NEED(cuStreamCreate(&s.native, CU_STREAM_NON_BLOCKING));
    s.stream = wrap(s.device, s.native);
    s.data = new_view(s.device, GPUC_U32, COUNT);
    s.sums = new_view(s.device, GPUC_U32, COUNT);
    s.word = new_view(s.device, GPUC_U32, 1);
    s.scratch = new_view(s.device, GPUC_U8, SCRATCH_BYTES);
    return s;
}

static void close_scene(scene *s)
{
    gpuc_stream_release(s->stream);
    NEED((s->exec && cuGraphExecDestroy(s->exec)) || cuStreamDestroy(s->native));
    gpuc_buffer_release(s->data.buffer);
    gpuc_buffer_release(s->sums.buffer);
    gpuc_buffer_release(s->word.buffer);
    gpuc_buffer_release(s->scratch.buffer);
    gpuc_device_release(s->device);
}

static void begin(CUstream native)
{
    NEED(cuStreamBeginCapture(native, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

/* Ends the test unless the capture is still valid. Gives its number of nodes. */
static size_t end(scene *s, CUstream native)
{
    CUgraph graph;
    size_t count;
    if (cuStreamEndCapture(native, &graph))
        tap_give_up("the capture is valid", sim_last_refusal());
    NEED(cuGraphGetNodes(graph, NULL, &count) || (s->exec && cuGraphExecDestroy(s->exec)) ||
         cuGraphInstantiate(&s->exec, graph, 0) || cuGraphDestroy(graph));
    return count;
}

static void set_word(const scene *s, uint32_t value)
{
    NEED(gpuc_write(s->stream, s->word, &value, sizeof value));
}

static void in_another_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    NEED(pthread_create(&thread, NULL, function, argument) || pthread_join(thread, NULL));
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void test_replay(CUstreamCaptureMode mode, const char *name)
{
    scene s = open_scene();
    const gpuc_view few = gpuc_view_slice(s.data, 0, 4);
    int calls = 0;
    NEED(gpuc_submit(s.stream, gpuc_cmd_memset(s.word, 9, NULL)));
    NEED(cuStreamBeginCapture(s.native, mode));
    NEED(gpuc_stream_set_scratch(s.stream, s.scratch));
    NEED(gpuc_submit(s.stream, gpuc_cmd_gather(s.data, s.word, s.sums, NULL)));
    NEED(gpuc_submit(s.stream, gpuc_cmd_transform(s.data, s.data, &triple, NULL)));
    NEED(gpuc_submit(s.stream, gpuc_cmd_scan(s.data, s.data, NULL)));
    NEED(gpuc_submit(s.stream, gpuc_cmd_reduce(s.word, s.data, NULL)));
    NEED(gpuc_submit(s.stream, cmd_stamp(few, &stamp_kernel, 5)));
    NEED(gpuc_submit(s.stream, gpuc_cmd_host(count_call, &calls, NULL)));
    end(&s, s.native);
    tap_ok(last_element(s.stream, s.word) == 9 && !calls, "%s: what is recorded does not run",
           name);

    bool right = true;
    for (uint32_t round = 1; round <= 4; round++) {
        set_word(&s, round);
        NEED(cuGraphLaunch(s.exec, s.native));
        right &= last_element(s.stream, s.data) == (uint64_t)round * 3 * COUNT &&
                 last_element(s.stream, s.word) == (uint64_t)round * 3 * COUNT * (COUNT + 1) / 2 &&
                 last_element(s.stream, few) == 5 && calls == (int)round;
    }
    tap_ok(right, "%s: each launch is right for its own input", name);
    close_scene(&s);
}

static void test_many(void)
{
    setenv("GPUCORE_TRACE", "build/tests/cuda/interop.json", 1);
    scene s = open_scene();
    unsetenv("GPUCORE_TRACE");
    const gpuc_command add = cmd_add(s.word, 1);
    NEED(gpuc_stream_set_scratch(s.stream, s.scratch));
    for (int i = 0; i < MANY / 2; i++)
        NEED(gpuc_submit(s.stream, add));
    begin(s.native);
    for (int i = 0; i < MANY; i++)
        NEED(gpuc_submit(s.stream, add));
    tap_ok(end(&s, s.native) == MANY,
           "a traced stream records any number of commands, and no more");
    NEED(cuGraphLaunch(s.exec, s.native));
    for (int i = 0; i < MANY / 2; i++)
        NEED(gpuc_submit(s.stream, add));
    tap_ok(last_element(s.stream, s.word) == 2 * (uint64_t)MANY, "and goes on as before");
    close_scene(&s);
}

static void test_faults(void)
{
    scene s = open_scene();
    begin(s.native);
    NEED(gpuc_submit(s.stream,
                     gpuc_cmd_gather(gpuc_view_slice(s.sums, 0, 1), s.data, s.word, NULL)));
    end(&s, s.native);
    for (uint32_t round = 0; round < 4; round++) {
        set_word(&s, round % 2 ? COUNT : 0);
        NEED(cuGraphLaunch(s.exec, s.native));
        if (round % 2)
            FAILS(gpuc_stream_wait(s.stream), GPUC_ERROR_RANGE, "gather|out of range");
        else
            tap_ok(!gpuc_stream_wait(s.stream), "a launch with no fault reports none");
    }
    close_scene(&s);
}

static void test_refusals(void)
{
    scene s = open_scene();
    gpuc_device *cpu = open_device("cpu", NULL);
    const gpuc_view remote = new_view(cpu, GPUC_U32, 1);
    const gpuc_command scan = gpuc_cmd_scan(s.sums, s.data, NULL);
    gpuc_event *event, *remote_event;
    gpuc_node node;
    gpuc_graph *graph = new_chain(s.device, &scan, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    const gpuc_topology edges = {
        .rows = 1, .columns = 1, .sources = s.word, .destinations = s.word};
    gpuc_sparse *sparse;
    uint32_t word = 0;
    bool done;
    NEED(gpuc_event_create(s.device, NULL, &event) || gpuc_event_create(cpu, NULL, &remote_event));
    NEED(gpuc_event_record(event, s.stream) || gpuc_stream_reserve(s.stream, SCRATCH_BYTES));

    begin(s.native);
    REFUSED(gpuc_submit(s.stream, scan), "scan|own capture|gpuc_stream_set_scratch");
    NEED(gpuc_stream_set_scratch(s.stream, gpuc_view_slice(s.scratch, 0, 1)));
    REFUSED(gpuc_submit(s.stream, scan), "scratch|was given 1");
    REFUSED(gpuc_submit(s.stream, gpuc_cmd_copy(s.word, remote, NULL)),
            "staged|outside|between devices");
    REFUSED(gpuc_read(s.stream, &word, sizeof word, s.word), "own capture|read|page-locked");
    REFUSED(gpuc_write(s.stream, s.word, &word, sizeof word), "own capture|write|page-locked");
    REFUSED(gpuc_stream_wait(s.stream), "own capture|End that first|wait");
    REFUSED(gpuc_stream_poll(s.stream, &done), "own capture|End that first|poll");
    REFUSED(gpuc_exec_launch(exec, s.stream), "own capture|graph's commands");
    REFUSED(gpuc_submit(s.stream, gpuc_cmd_while(s.word, graph, NULL)),
            "own capture|graph's commands");
    REFUSED(gpuc_event_record(event, s.stream), "own capture|driver's own events");
    REFUSED(gpuc_stream_wait_event(s.stream, event), "own capture|driver's own events");
    REFUSED(gpuc_submit(s.stream, gpuc_cmd_record(event)), "own capture|driver's own events");
    REFUSED(gpuc_submit(s.stream, gpuc_cmd_wait(event)), "own capture|driver's own events");
    REFUSED(gpuc_stream_wait_event(s.stream, remote_event), "own capture|another device");
    REFUSED(gpuc_sparse_create(s.stream, &edges, NULL, &sparse), "own capture");
    NEED(gpuc_event_wait(event));
    gpuc_exec_release(exec);
    tap_ok(end(&s, s.native) == 0, "none of that spoils the capture or adds to it");

    gpuc_graph_release(graph);
    gpuc_event_release(event);
    gpuc_event_release(remote_event);
    gpuc_buffer_release(remote.buffer);
    gpuc_device_release(cpu);
    close_scene(&s);
}

/* A device's whole life, with all the allocating, loading, waiting and freeing that it takes. */
static void *work_elsewhere(void *right)
{
    gpuc_device *device = open_card("cuda:0", NULL);
    const gpuc_view view = new_view(device, GPUC_U32, COUNT);
    const gpuc_command scan = gpuc_cmd_scan(view, view, NULL);
    gpuc_node node;
    gpuc_graph *graph = new_chain(device, &scan, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    run(device, gpuc_cmd_memset(view, 1, NULL));
    replay(device, exec);
    *(bool *)right = last_element(gpuc_device_stream(device), view) == COUNT;
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(device);
    return NULL;
}

static void test_bystanders(void)
{
    scene s = open_scene();
    bool here, there;
    begin(s.native);
    work_elsewhere(&here);
    in_another_thread(work_elsewhere, &there);
    tap_ok(!end(&s, s.native) && here && there, "other streams and threads work during a capture");
    close_scene(&s);
}

static void test_fork(void)
{
    scene s = open_scene();
    gpuc_stream *ours = gpuc_device_stream(s.device);
    CUstream side = gpuc_stream_native(ours);
    CUevent edge;
    NEED(cuEventCreate(&edge, CU_EVENT_DISABLE_TIMING) || gpuc_stream_set_scratch(ours, s.scratch));
    begin(s.native);
    NEED(gpuc_submit(s.stream, gpuc_cmd_memset(s.data, 2, NULL)));
    NEED(cuEventRecord(edge, s.native) || cuStreamWaitEvent(side, edge, 0));
    NEED(gpuc_submit(ours, gpuc_cmd_scan(s.sums, s.data, NULL)));
    REFUSED(gpuc_stream_wait(ours), "own capture");
    NEED(cuEventRecord(edge, side) || cuStreamWaitEvent(s.native, edge, 0));
    end(&s, s.native);
    NEED(cuGraphLaunch(s.exec, s.native) || cuEventDestroy(edge));
    tap_ok(last_element(s.stream, s.sums) == 2 * (uint64_t)COUNT,
           "a stream of ours joins by the driver's events");
    close_scene(&s);
}

static void *use_anothers_stream(void *stream)
{
    REFUSED(gpuc_submit(stream, gpuc_cmd_empty()), "another thread's CU_STREAM_PER_THREAD");
    REFUSED(gpuc_stream_wait(stream), "another thread's CU_STREAM_PER_THREAD");
    return NULL;
}

static void test_default_streams(void)
{
    scene s = open_scene();
    gpuc_stream *legacy = wrap(s.device, CU_STREAM_LEGACY),
                *per_thread = wrap(s.device, CU_STREAM_PER_THREAD);
    NEED(cuMemsetD32((uintptr_t)gpuc_buffer_native(s.data.buffer), 4, COUNT));
    NEED(gpuc_submit(legacy, gpuc_cmd_scan(s.sums, s.data, NULL)));
    tap_ok(last_element(per_thread, s.sums) == 4 * (uint64_t)COUNT,
           "the wrapped default streams take turns with the caller's NULL stream");
    in_another_thread(use_anothers_stream, per_thread);

    begin(CU_STREAM_PER_THREAD);
    NEED(gpuc_submit(per_thread, gpuc_cmd_memset(s.word, 7, NULL)));
    REFUSED(gpuc_submit(legacy, gpuc_cmd_memset(s.word, 8, NULL)), "LEGACY|NON_BLOCKING");
    REFUSED(gpuc_stream_wait(legacy), "LEGACY|NON_BLOCKING");
    end(&s, CU_STREAM_PER_THREAD);
    NEED(cuGraphLaunch(s.exec, CU_STREAM_PER_THREAD));
    tap_ok(last_element(per_thread, s.word) == 7, "the thread's own default stream is captured");
    gpuc_stream_release(legacy);
    gpuc_stream_release(per_thread);
    close_scene(&s);
}

static void test_brief_wrapper(void)
{
    scene s = open_scene();
    begin(s.native);
    gpuc_stream *brief = wrap(s.device, s.native);
    NEED(gpuc_submit(brief, gpuc_cmd_fill(s.word, gpuc_int(6))));
    gpuc_stream_release(brief);
    end(&s, s.native);
    NEED(cuGraphLaunch(s.exec, s.native));
    tap_ok(last_element(s.stream, s.word) == 6 && !leak_warnings,
           "a wrapper may live wholly inside a capture");
    close_scene(&s);
}

/* This leaves two streams behind, and their device. */
static void test_early_release(void)
{
    scene s = open_scene();
    gpuc_stream *busy = wrap(s.device, s.native), *lender = wrap(s.device, s.native);
    const gpuc_view source = new_view(s.device, GPUC_U32, 1);
    NEED(gpuc_submit(busy, gpuc_cmd_memset(source, COUNT, NULL)));
    NEED(gpuc_submit(busy, gpuc_cmd_copy(s.word, source, NULL)));
    gpuc_buffer_release(source.buffer);
    begin(s.native);
    NEED(gpuc_submit(lender, gpuc_cmd_gather(gpuc_view_slice(s.sums, 0, 1), s.data, s.word, NULL)));
    gpuc_stream_release(busy);
    gpuc_stream_release(lender);
    end(&s, s.native);
    NEED(cuGraphLaunch(s.exec, s.native));
    tap_ok(last_element(s.stream, s.word) == COUNT && leak_warnings == 2,
           "a release that cannot wait frees nothing that is in use, and warns");
    close_scene(&s);
}

int main(void)
{
    CUcontext context;
    NEED(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    test_replay(CU_STREAM_CAPTURE_MODE_GLOBAL, "global");
    test_replay(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, "thread-local");
    test_replay(CU_STREAM_CAPTURE_MODE_RELAXED, "relaxed");
    test_many();
    test_faults();
    test_refusals();
    test_bystanders();
    test_fork();
    test_default_streams();
    test_brief_wrapper();
    check_nothing_is_left();
    test_early_release();
    return tap_done();
}
