/* Events. One stands for its latest record, as of the call that waits for it. */
#include "queue.h"

/* Time on a simulated card is a count of records, a microsecond apart. It measures nothing. */
void stamp_event(CUevent event, task_id record)
{
    static uint64_t microseconds;
    if (is_live(event, HANDLE_EVENT) && event->task == record)
        event->milliseconds = (double)++microseconds / 1000;
}

void destroy_event(CUevent event)
{
    free(event->frontier.items);
    handle_destroy(&event->handle);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(CONTEXT);
    REQUIRE(event && !(flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)));
    *event = handle_create(sizeof **event, HANDLE_EVENT, current_context());
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(INIT);
    REQUIRE_HANDLE(event, EVENT);
    CUresult fault = event->handle.context->fault;
    destroy_event(event);
    return fault;
}

static CUresult record(CUevent event, CUstream stream, bool external)
{
    TRY(resolve_stream(&stream));
    REQUIRE_HANDLE(event, EVENT);
    REQUIRE_OR(INVALID_HANDLE, event->handle.context == stream->handle.context);
    REQUIRE_OR(ILLEGAL_STATE, stream->capture || !external);
    TRY(forbid_implicit_capture(stream));
    work mark = {CU_GRAPH_NODE_TYPE_EVENT_RECORD, stream->handle.context, .event = event};
    if (external)
        return capture_work(stream, mark);
    if (stream->capture) {
        capture_record(stream, event);
    } else {
        event->capture = 0;
        event->task = append(stream, mark, 0);
    }
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(CONTEXT);
    return record(event, stream, false);
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    ENTER(CONTEXT);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    return record(event, stream, flags);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE_HANDLE(event, EVENT);
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    REQUIRE_OR(ILLEGAL_STATE, stream->capture || !flags);
    TRY(forbid_implicit_capture(stream));
    if (flags)
        return capture_work(
            stream, (work){CU_GRAPH_NODE_TYPE_WAIT_EVENT, stream->handle.context, .event = event});
    if (stream->capture || event->capture)
        return capture_wait(stream, event);
    append(stream, no_work(stream->handle.context), event->task);
    return CUDA_SUCCESS;
}

static CUresult check_waitable(CUevent event)
{
    REQUIRE_HANDLE(event, EVENT);
    TRY(forbid_captured_event(event));
    TRY(forbid_during_capture());
    return event->handle.context->fault;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(INIT);
    TRY(check_waitable(event));
    return queue_poll(event->task) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(INIT);
    TRY(check_waitable(event));
    CUcontext context = event->handle.context;
    queue_finish(event->task);
    return context->fault;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(INIT);
    REQUIRE(milliseconds);
    TRY(check_waitable(start));
    TRY(check_waitable(end));
    REQUIRE_OR(INVALID_HANDLE, start->task && end->task &&
                                   !((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING));
    task_id last = end->task;
    if (!queue_poll(start->task) || !queue_poll(last))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
