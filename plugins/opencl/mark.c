#include "mark.h"

void opencl_mark_init(opencl_mark *mark, const gpuc_host *host)
{
    *mark = (opencl_mark){.host = host, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void opencl_mark_destroy(opencl_mark *mark)
{
    if (mark->event)
        cl.ReleaseEvent(mark->event);
    pthread_mutex_destroy(&mark->lock);
}

/* The caller releases it, so that nobody waits with the lock held. */
static cl_event hold_event(opencl_mark *mark)
{
    pthread_mutex_lock(&mark->lock);
    cl_event event = mark->event;
    if (event)
        cl.RetainEvent(event);
    pthread_mutex_unlock(&mark->lock);
    return event;
}

/* Takes over the caller's reference. */
static void replace_event(opencl_mark *mark, cl_event event)
{
    pthread_mutex_lock(&mark->lock);
    cl_event old = mark->event;
    mark->event = event;
    pthread_mutex_unlock(&mark->lock);
    if (old)
        cl.ReleaseEvent(old);
}

gpuc_status opencl_mark_set(opencl_mark *mark, cl_command_queue queue)
{
    cl_event event;
    gpuc_status status = OPENCL_CALL(mark->host, EnqueueMarkerWithWaitList, queue, 0, NULL, &event);
    if (status)
        return status;
    status = OPENCL_CALL(mark->host, Flush, queue);
    if (status)
        cl.ReleaseEvent(event);
    else
        replace_event(mark, event);
    return status;
}

void opencl_mark_follow(opencl_mark *mark, opencl_mark *other)
{
    replace_event(mark, hold_event(other));
}

gpuc_status opencl_mark_precede(opencl_mark *mark, cl_command_queue queue)
{
    cl_event event = hold_event(mark);
    if (!event)
        return GPUC_OK;
    const gpuc_status status =
        OPENCL_CALL(mark->host, EnqueueBarrierWithWaitList, queue, 1, &event, NULL);
    cl.ReleaseEvent(event);
    return status;
}

gpuc_status opencl_mark_wait(opencl_mark *mark, bool *done)
{
    cl_int progress = CL_COMPLETE; /* negative: the error that ended the work */
    gpuc_status status = GPUC_OK;
    cl_event event = hold_event(mark);
    if (event) {
        status = OPENCL_CALL(mark->host, GetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                             sizeof progress, &progress, NULL);
        if (!status && progress < 0)
            status = opencl_check(mark->host, "queued OpenCL work", progress);
        /* Only a wait, not a status, promises that the work's writes can be seen. */
        if (!status && (!done || progress == CL_COMPLETE))
            status = OPENCL_CALL(mark->host, WaitForEvents, 1, &event);
        cl.ReleaseEvent(event);
    }
    if (done)
        *done = progress <= CL_COMPLETE;
    return status;
}

gpuc_status opencl_mark_time(opencl_mark *mark, cl_ulong *nanoseconds)
{
    cl_event event = hold_event(mark);
    if (!event)
        return mark->host->fail(GPUC_ERROR_ARGUMENT, "an event has never been recorded");
    const cl_int result = cl.GetEventProfilingInfo(event, CL_PROFILING_COMMAND_END,
                                                   sizeof *nanoseconds, nanoseconds, NULL);
    cl.ReleaseEvent(event);
    if (result == CL_PROFILING_INFO_NOT_AVAILABLE)
        return mark->host->fail(GPUC_ERROR_UNSUPPORTED,
                                "an event has no time: a wrapped queue needs "
                                "CL_QUEUE_PROFILING_ENABLE for that");
    return opencl_check(mark->host, "clGetEventProfilingInfo", result);
}
