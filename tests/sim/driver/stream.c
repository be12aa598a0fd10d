/* Streams, and the way that work gets onto them. */
#include "queue.h"

static CUstream create_stream(CUcontext context, unsigned flags)
{
    CUstream stream = handle_create(sizeof *stream, HANDLE_STREAM, context);
    stream->id = ++driver.last_id;
    stream->flags = flags;
    PUSH(context->streams, stream);
    return stream;
}

CUstream create_own_stream(CUcontext context)
{
    CUstream stream = create_stream(context, CU_STREAM_DEFAULT);
    driver.totals.live_objects--;
    return stream;
}

/* Its work goes on without it. */
void destroy_stream(CUstream stream)
{
    CUcontext context = stream->handle.context;
    size_t i = 0;
    while (context->streams.items[i] != stream)
        i++;
    context->streams.items[i] = context->streams.items[--context->streams.count];
    if (queue_find(stream->tail))
        PUSH(context->orphans, stream->tail);
    driver.totals.live_objects += is_own_stream(stream);
    abandon_capture(stream);
    free(stream->frontier.items);
    handle_destroy(&stream->handle);
}

/* It is made on first use, and lasts as long as its context. */
static CUstream per_thread_stream(CUcontext context)
{
    static _Thread_local uint64_t thread;
    thread = thread ? thread : ++driver.last_id;
    for (size_t i = 0; i < context->streams.count; i++)
        if (context->streams.items[i]->thread == thread)
            return context->streams.items[i];
    CUstream stream = create_own_stream(context);
    stream->thread = thread;
    return stream;
}

CUresult resolve_stream(CUstream *stream)
{
    if (!*stream || *stream == CU_STREAM_LEGACY || *stream == CU_STREAM_PER_THREAD) {
        REQUIRE_OR(INVALID_CONTEXT, is_active_context(current_context()));
        *stream = *stream == CU_STREAM_PER_THREAD ? per_thread_stream(current_context())
                                                  : current_context()->legacy;
    }
    REQUIRE_HANDLE(*stream, STREAM);
    return (*stream)->handle.context->fault;
}

static bool is_blocking(CUstream stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

static bool is_legacy(CUstream stream)
{
    return stream == stream->handle.context->legacy;
}

/* The legacy stream and the blocking streams take turns. */
task_id append(CUstream stream, work next, task_id also)
{
    CUcontext context = stream->handle.context;
    task *added = queue_add(next, stream);
    queue_depend(added, stream->tail);
    queue_depend(added, also);
    for (size_t i = 0; is_blocking(stream) && i < context->streams.count; i++) {
        CUstream other = context->streams.items[i];
        if (is_blocking(other) && is_legacy(other) != is_legacy(stream))
            queue_depend(added, other->tail);
    }
    return stream->tail = added->id;
}

CUstream implicit_capture(CUstream stream)
{
    CUcontext context = stream->handle.context;
    for (size_t i = 0; is_legacy(stream) && i < context->streams.count; i++)
        if (is_blocking(context->streams.items[i]) && context->streams.items[i]->capture)
            return context->streams.items[i];
    return NULL;
}

CUresult forbid_implicit_capture(CUstream stream)
{
    CUstream captured = implicit_capture(stream);
    if (captured && forbid_capture(captured))
        REFUSE(STREAM_CAPTURE_IMPLICIT, "the legacy stream would wait for a capturing stream");
    return CUDA_SUCCESS;
}

CUresult submit(CUstream stream, work next)
{
    CUresult status = forbid_implicit_capture(stream);
    if (status) {
        work_free(&next);
        return status;
    }
    if (stream->capture)
        return capture_work(stream, next);
    driver.totals.stream_work[next.kind]++;
    watch_source(queue_find(append(stream, next, 0)));
    return CUDA_SUCCESS;
}

CUresult finish_stream(CUstream stream)
{
    CUcontext context = stream->handle.context;
    queue_finish(is_legacy(stream) ? append(stream, no_work(context), 0) : stream->tail);
    return context->fault;
}

static CUresult open_stream(CUstream *stream, unsigned flags, int priority)
{
    REQUIRE(stream && !(flags & ~(unsigned)CU_STREAM_NON_BLOCKING));
    *stream = create_stream(current_context(), flags);
    (*stream)->priority = priority > 0                   ? 0
                          : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                                         : priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(CONTEXT);
    return open_stream(stream, flags, 0);
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    ENTER(CONTEXT);
    return open_stream(stream, flags, priority);
}

CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(INIT);
    REQUIRE_HANDLE(stream, STREAM);
    CUresult fault = stream->handle.context->fault;
    destroy_stream(stream);
    return fault;
}

static CUresult resolve_waitable(CUstream *stream)
{
    TRY(resolve_stream(stream));
    TRY(forbid_capture(*stream));
    TRY(forbid_implicit_capture(*stream));
    return forbid_during_capture();
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(INIT);
    TRY(resolve_waitable(&stream));
    return finish_stream(stream);
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER(INIT);
    TRY(resolve_waitable(&stream));
    return queue_poll(stream->tail) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

#define DEFINE_GETTER(name, type, field)         \
    CUresult name(CUstream stream, type *answer) \
    {                                            \
        ENTER(INIT);                             \
        TRY(resolve_stream(&stream));            \
        REQUIRE(answer);                         \
        *answer = stream->field;                 \
        return CUDA_SUCCESS;                     \
    }

DEFINE_GETTER(cuStreamGetCtx, CUcontext, handle.context)
DEFINE_GETTER(cuStreamGetFlags, unsigned, flags)
DEFINE_GETTER(cuStreamGetPriority, int, priority)
DEFINE_GETTER(cuStreamGetId, unsigned long long, id)

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    ENTER(CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE(function);
    return submit(
        stream, (work){CU_GRAPH_NODE_TYPE_HOST, stream->handle.context, .host = {function, data}});
}
