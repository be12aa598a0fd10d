/* Stream capture: work becomes nodes, and events become edges. */
#include "driver.h"

typedef struct capture {
    uint64_t id;
    CUgraph graph;
    CUstream origin;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool spoiled;
    LIST(CUstream) streams;
} capture;

static LIST(capture *) open_captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static void add_once(node_list *list, CUgraphNode node)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return;
    PUSH(*list, node);
}

static void add_all(node_list *list, const node_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_once(list, more->items[i]);
}

CUresult capture_work(CUstream stream, work next)
{
    if (stream->capture->spoiled) {
        work_free(&next);
        REFUSE(STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture");
    }
    CUgraphNode node =
        add_node(stream->capture->graph, stream->frontier.items, stream->frontier.count, next);
    stream->frontier.count = 0;
    PUSH(stream->frontier, node);
    return CUDA_SUCCESS;
}

void capture_record(CUstream stream, CUevent event)
{
    event->capture = stream->capture->id;
    event->frontier.count = 0;
    add_all(&event->frontier, &stream->frontier);
}

static void join(capture *open, CUstream stream)
{
    stream->capture = open;
    stream->frontier.count = 0;
    PUSH(open->streams, stream);
}

static capture *open_capture_of(CUevent event)
{
    for (size_t i = 0; i < open_captures.count; i++)
        if (open_captures.items[i]->id == event->capture)
            return open_captures.items[i];
    return NULL;
}

CUresult capture_wait(CUstream stream, CUevent event)
{
    capture *recorded_in = open_capture_of(event);
    if (!event->capture && !event->task)
        return CUDA_SUCCESS;
    if (stream->capture && stream->capture != recorded_in) {
        stream->capture->spoiled = true;
        REQUIRE_OR(STREAM_CAPTURE_MERGE, !recorded_in);
        REFUSE(STREAM_CAPTURE_ISOLATION, "the event was recorded outside the capture");
    }
    REQUIRE(recorded_in);
    REQUIRE_OR(STREAM_CAPTURE_IMPLICIT, stream != stream->handle.context->legacy);
    if (!stream->capture)
        join(recorded_in, stream);
    add_all(&stream->frontier, &event->frontier);
    return CUDA_SUCCESS;
}

CUresult forbid_capture(CUstream stream)
{
    if (!stream->capture)
        return CUDA_SUCCESS;
    stream->capture->spoiled = true;
    REFUSE(STREAM_CAPTURE_UNSUPPORTED, "a stream is being captured");
}

CUresult forbid_during_capture(void)
{
    for (size_t i = 0; i < open_captures.count && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
         i++) {
        const capture *open = open_captures.items[i];
        bool concerns =
            pthread_equal(open->thread, pthread_self())
                ? open->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                : open->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == open->mode;
        if (concerns)
            return forbid_capture(open->origin);
    }
    return CUDA_SUCCESS;
}

CUresult forbid_captured_event(CUevent event)
{
    capture *recorded_in = open_capture_of(event);
    if (recorded_in)
        recorded_in->spoiled = true;
    REQUIRE_OR(CAPTURED_EVENT, !event->capture);
    return CUDA_SUCCESS;
}

static void close_capture(capture *open)
{
    for (size_t i = 0; i < open->streams.count; i++)
        open->streams.items[i]->capture = NULL;
    size_t index = 0;
    while (open_captures.items[index] != open)
        index++;
    open_captures.items[index] = open_captures.items[--open_captures.count];
    free(open->streams.items);
    free(open);
}

void abandon_capture(CUstream stream)
{
    if (!stream->capture)
        return;
    destroy_graph(stream->capture->graph);
    close_capture(stream->capture);
}

/* Whether the origin has come to depend on every node. */
static bool is_joined(const capture *open)
{
    const node_list *nodes = &open->graph->nodes, *frontier = &open->origin->frontier;
    bool *reached = allocate(nodes->count), all = true;
    for (size_t i = 0; i < frontier->count; i++)
        reached[frontier->items[i]->index] = true;
    for (size_t i = nodes->count; i--;) {
        all &= reached[i];
        for (size_t j = 0; j < nodes->items[i]->dependencies.count; j++)
            reached[nodes->items[i]->dependencies.items[j]->index] = true;
    }
    free(reached);
    return all;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER(INIT);
    TRY(resolve_stream(&stream));
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    REQUIRE_OR(STREAM_CAPTURE_UNSUPPORTED, stream != stream->handle.context->legacy);
    REQUIRE_OR(ILLEGAL_STATE, !stream->capture);
    capture *open = allocate(sizeof *open);
    *open = (capture){.id = ++driver.last_id,
                      .graph = create_graph(),
                      .origin = stream,
                      .mode = mode,
                      .thread = pthread_self()};
    PUSH(open_captures, open);
    join(open, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    ENTER(INIT);
    TRY(resolve_stream(&stream));
    REQUIRE(graph);
    capture *open = stream->capture;
    REQUIRE_OR(ILLEGAL_STATE, open);
    REQUIRE_OR(STREAM_CAPTURE_UNMATCHED, open->origin == stream);
    REQUIRE_OR(STREAM_CAPTURE_WRONG_THREAD, open->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                                                pthread_equal(open->thread, pthread_self()));
    bool spoiled = open->spoiled, joined = is_joined(open);
    *graph = !spoiled && joined ? open->graph : NULL;
    if (*graph)
        close_capture(open);
    else
        abandon_capture(stream);
    REQUIRE_OR(STREAM_CAPTURE_INVALIDATED, !spoiled);
    REQUIRE_OR(STREAM_CAPTURE_UNJOINED, joined);
    return CUDA_SUCCESS;
}

static CUresult read_status(CUstream *stream, CUstreamCaptureStatus *status)
{
    TRY(resolve_stream(stream));
    REQUIRE(status);
    REQUIRE_OR(STREAM_CAPTURE_IMPLICIT, !implicit_capture(*stream));
    const capture *open = (*stream)->capture;
    *status = !open           ? CU_STREAM_CAPTURE_STATUS_NONE
              : open->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                              : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER(INIT);
    return read_status(&stream, status);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies,
                                   const CUgraphEdgeData **edges, size_t *count)
{
    ENTER(INIT);
    REQUIRE_OR(NOT_SUPPORTED, !edges);
    TRY(read_status(&stream, status));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = stream->capture->id;
    if (graph)
        *graph = stream->capture->graph;
    if (dependencies)
        *dependencies = stream->frontier.items;
    if (count)
        *count = stream->frontier.count;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(INIT);
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
