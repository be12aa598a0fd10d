/* Streams and events. */
#include "parts.h"

static gpuc_status check_wrapped(const cuda_device *device, CUstream stream)
{
    CUcontext context = NULL;
    const CUresult result = CUDA_RESULT(device, StreamGetCtx, stream, &context);
    const bool foreign = result == CUDA_ERROR_INVALID_HANDLE ||
                         result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
                         (!result && context != device->context);
    if (!foreign)
        return cuda_check(device, "cuStreamGetCtx", result);
    return device->host->fail(GPUC_ERROR_ARGUMENT,
                              "wrap %p is not a stream of this card's primary context",
                              (void *)stream);
}

gpuc_status cuda_stream_create(void *state, void *wrap, void **created, void **native)
{
    const cuda_device *device = state;
    cuda_stream *stream = device->host->allocate(device->host, sizeof *stream);
    if (!stream)
        return GPUC_ERROR_MEMORY;
    *stream = (cuda_stream){device, wrap, wrap != NULL, pthread_self()};
    const gpuc_status status =
        wrap ? check_wrapped(device, wrap)
             : CUDA_CALL(device, StreamCreate, &stream->native, CU_STREAM_NON_BLOCKING);
    if (status) {
        device->host->free(device->host, stream);
        return status;
    }
    *created = stream;
    *native = stream->native;
    return GPUC_OK;
}

void cuda_stream_destroy(void *state)
{
    cuda_stream *stream = state;
    const cuda_device *device = stream->device;
    if (!stream->wrapped)
        (void)CUDA_RESULT(device, StreamDestroy, stream->native);
    device->host->free(device->host, stream);
}

static gpuc_status polled(const cuda_device *device, const char *call, CUresult result, bool *done)
{
    *done = result != CUDA_ERROR_NOT_READY;
    return *done ? cuda_check(device, call, result) : GPUC_OK;
}

gpuc_status cuda_stream_wait(void *state, bool *done)
{
    const cuda_stream *stream = state;
    const cuda_device *device = stream->device;
    if (!done)
        return cuda_finish(device, stream->native);
    return polled(device, "cuStreamQuery", CUDA_RESULT(device, StreamQuery, stream->native), done);
}

gpuc_status cuda_stream_captured(void *state, bool *captured)
{
    const cuda_stream *stream = state;
    const cuda_device *device = stream->device;
    if (stream->native == CU_STREAM_PER_THREAD && !pthread_equal(stream->creator, pthread_self()))
        return device->host->fail(GPUC_ERROR_ARGUMENT,
                                  "the stream wraps another thread's CU_STREAM_PER_THREAD; wrap "
                                  "that once in each thread");
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = CUDA_QUEUE_RESULT(device, StreamIsCapturing, stream->native, &status);
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return device->host->fail(GPUC_ERROR_ARGUMENT,
                                  "CU_STREAM_LEGACY cannot be used while a blocking stream is "
                                  "being captured; capture a CU_STREAM_NON_BLOCKING one");
    /* Any other failure is the context's, and the call that follows reports it. */
    *captured = !result && status != CU_STREAM_CAPTURE_STATUS_NONE;
    return GPUC_OK;
}

static gpuc_status create_event(const cuda_device *device, unsigned flags, void **created)
{
    cuda_event *event = device->host->allocate(device->host, sizeof *event);
    if (!event)
        return GPUC_ERROR_MEMORY;
    event->device = device;
    const gpuc_status status = CUDA_CALL(device, EventCreate, &event->native, flags);
    if (status)
        device->host->free(device->host, event);
    else
        *created = event;
    return status;
}

gpuc_status cuda_event_create(void *device, void **created)
{
    return create_event(device, CU_EVENT_DISABLE_TIMING, created);
}

static gpuc_status create_timed_event(void *device, void **created)
{
    return create_event(device, CU_EVENT_DEFAULT, created);
}

static gpuc_status elapsed(void *from_state, void *to_state, double *seconds)
{
    const cuda_event *from = from_state, *to = to_state;
    const cuda_device *device = from->device;
    float milliseconds = 0;
    const CUresult result =
        CUDA_RESULT(device, EventElapsedTime, &milliseconds, from->native, to->native);
    if (result == CUDA_ERROR_INVALID_HANDLE)
        return device->host->fail(GPUC_ERROR_ARGUMENT, "an event has never been recorded");
    *seconds = milliseconds / 1000.0;
    return cuda_check(device, "cuEventElapsedTime", result);
}

const gpuc_timing_table cuda_timing = {sizeof cuda_timing, GPUC_ABI_VERSION, create_timed_event,
                                       elapsed};

void cuda_event_destroy(void *state)
{
    cuda_event *event = state;
    const cuda_device *device = event->device;
    (void)CUDA_RESULT(device, EventDestroy, event->native);
    device->host->free(device->host, event);
}

gpuc_status cuda_event_wait(void *state, bool *done)
{
    const cuda_event *event = state;
    const cuda_device *device = event->device;
    if (!done)
        return CUDA_CALL(device, EventSynchronize, event->native);
    return polled(device, "cuEventQuery", CUDA_RESULT(device, EventQuery, event->native), done);
}

gpuc_status cuda_event_record(void *event_state, void *stream_state)
{
    const cuda_event *event = event_state;
    const cuda_stream *stream = stream_state;
    return CUDA_QUEUE(stream->device, EventRecord, event->native, stream->native);
}

gpuc_status cuda_stream_wait_event(void *stream_state, void *event_state)
{
    const cuda_event *event = event_state;
    const cuda_stream *stream = stream_state;
    return CUDA_QUEUE(stream->device, StreamWaitEvent, stream->native, event->native, 0);
}

/* A plugin that extends this one runs with the card's context current. */
gpuc_status cuda_begin_run(void *stream, const gpuc_task *task)
{
    const cuda_device *device = ((const cuda_stream *)stream)->device;
    (void)task;
    return cuda_check(device, "cuCtxPushCurrent", device->driver.CtxPushCurrent(device->context));
}

gpuc_status cuda_end_run(void *stream, const gpuc_task *task, gpuc_status status)
{
    const cuda_device *device = ((const cuda_stream *)stream)->device;
    (void)task;
    cuda_leave(device);
    return status;
}
