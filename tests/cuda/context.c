/* Each kind of call leaves the caller's stack of contexts and capture mode as it found them. */
#include "card.h"
#include "stamp.h"

#include <cuda.h>

GPUC_MAP(triple, int32_t, (in(int32_t, x)), { return 3 * x; });

static const CUstreamCaptureMode callers_mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
static CUcontext callers;
static int changes;

/* The caller's context is alone on the stack, so popping it must leave none. */
static void look_after(const char *call)
{
    CUcontext top = NULL, below = NULL;
    CUstreamCaptureMode mode = callers_mode;
    NEED(cuCtxGetCurrent(&top) || cuCtxSetCurrent(NULL) || cuCtxGetCurrent(&below) ||
         cuCtxSetCurrent(callers) || cuThreadExchangeStreamCaptureMode(&mode));
    if ((top != callers || below || mode != callers_mode) && !changes++)
        tap_note("the first change was by %s", call);
}

#define DO(call) ((call), look_after(#call))
#define STEP(call) (NEED(call), look_after(#call))

static void do_nothing(void *user)
{
    (void)user;
}

static void use_commands(gpuc_stream *stream, gpuc_view view, gpuc_view remote)
{
    int32_t words[4] = {0, 1, 2, 99};
    const gpuc_view few = gpuc_view_slice(view, 0, 4), next = gpuc_view_slice(view, 4, 4);
    bool done;
    STEP(gpuc_submit(stream, gpuc_cmd_memset(view, 1, NULL)));
    STEP(gpuc_submit(stream, gpuc_cmd_scan(view, view, NULL)));
    STEP(gpuc_submit(stream, gpuc_cmd_transform(view, view, &triple, NULL)));
    STEP(gpuc_submit(stream, cmd_stamp(view, &stamp_kernel, 2)));
    STEP(gpuc_submit(stream, gpuc_cmd_host(do_nothing, NULL, NULL)));
    STEP(gpuc_submit(stream, gpuc_cmd_copy(few, remote, NULL)));
    STEP(gpuc_stream_poll(stream, &done));
    STEP(gpuc_read(stream, words, sizeof(int32_t), gpuc_view_slice(view, 0, 1)));
    STEP(gpuc_write(stream, few, words, sizeof words));
    STEP(gpuc_submit(stream, gpuc_cmd_gather(next, few, few, NULL)));
    STEP(gpuc_stream_wait(stream) != GPUC_ERROR_RANGE);
}

static void use_events(gpuc_device *device, gpuc_stream *stream)
{
    gpuc_event *event;
    bool done;
    double seconds;
    STEP(gpuc_event_create(device, &(gpuc_event_options){.timed = 1}, &event));
    STEP(gpuc_event_record(event, stream));
    STEP(gpuc_stream_wait_event(gpuc_device_stream(device), event));
    STEP(gpuc_event_poll(event, &done));
    STEP(gpuc_event_elapsed(event, event, &seconds));
    DO(gpuc_event_release(event));
}

static void use_graphs(gpuc_stream *stream, gpuc_view view)
{
    gpuc_graph *graph;
    gpuc_exec *exec;
    gpuc_node node;
    STEP(gpuc_capture_begin(stream));
    STEP(gpuc_capture_end(stream, &graph));
    STEP(gpuc_graph_add(graph, gpuc_cmd_memset(view, 1, NULL), NULL, 0, &node));
    STEP(gpuc_graph_instantiate(graph, &exec));
    STEP(gpuc_exec_set(exec, node, gpuc_cmd_memset(view, 0, NULL)));
    STEP(gpuc_exec_launch(exec, stream));
    STEP(gpuc_exec_enable(exec, node, false));
    STEP(gpuc_submit(stream, gpuc_cmd_while(gpuc_view_slice(view, 0, 1), graph, NULL)));
    STEP(gpuc_stream_wait(stream));
    DO(gpuc_exec_release(exec));
    DO(gpuc_graph_release(graph));
}

static void use_memory(gpuc_device *device)
{
    static int32_t own[16];
    const gpuc_buffer_options kinds[] = {{.memory = GPUC_MEMORY_HOST},
                                         {.memory = GPUC_MEMORY_HOST, .wrap = own}};
    gpuc_buffer *buffer;
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        STEP(gpuc_buffer_create(device, GPUC_I32, LENGTH(own), &kinds[i], &buffer));
        DO(gpuc_buffer_release(buffer));
    }
    STEP(gpuc_buffer_create(device, GPUC_U8, UINT64_C(1) << 50, NULL, &buffer) !=
         GPUC_ERROR_MEMORY);
    STEP(gpuc_device_memory(device, NULL, NULL));
}

static void test_context(CUcontext context, const char *name)
{
    CUstreamCaptureMode mode = callers_mode;
    NEED(cuCtxSetCurrent(callers = context) || cuThreadExchangeStreamCaptureMode(&mode));
    changes = 0;

    gpuc_device *device, *other;
    gpuc_stream *streams[2];
    gpuc_view view, remote;
    gpuc_attribute attribute;
    DO(device = open_card("cuda:0", NULL));
    DO(other = open_card("cuda:1", NULL));
    STEP(gpuc_device_attribute(device, "WARP_SIZE", &attribute));
    DO(view = new_view(device, GPUC_I32, 5000));
    DO(remote = new_view(other, GPUC_I32, 4));
    STEP(gpuc_stream_create(device, NULL, &streams[0]));
    STEP(gpuc_stream_create(device, &(gpuc_stream_options){.wrap = CU_STREAM_LEGACY}, &streams[1]));
    use_memory(device);
    for (size_t i = 0; i < LENGTH(streams); i++) {
        STEP(gpuc_stream_reserve(streams[i], 1000));
        use_commands(streams[i], view, remote);
        use_events(device, streams[i]);
        use_graphs(streams[i], view);
        DO(gpuc_stream_release(streams[i]));
    }
    DO(gpuc_buffer_release(view.buffer));
    DO(gpuc_buffer_release(remote.buffer));
    DO(gpuc_device_release(other));
    DO(gpuc_device_release(device));
    tap_ok(!changes, "%s stays current", name);
}

int main(void)
{
    CUcontext contexts[2];
    NEED(cuInit(0));
    test_context(NULL, "no context");
    NEED(cuDevicePrimaryCtxRetain(&contexts[0], 0) || cuDevicePrimaryCtxRetain(&contexts[1], 1));
    test_context(contexts[0], "the primary context");
    test_context(contexts[1], "another card's context");
    check_nothing_is_left();
    return tap_done();
}
