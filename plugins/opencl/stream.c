#include "stream.h"

#include "transfer.h"

static gpuc_status check_wrapped(const opencl_device *device, cl_command_queue queue)
{
    const gpuc_host *host = device->host;
    cl_context context;
    cl_command_queue_properties properties;
    cl_int result = cl.GetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    if (!result)
        result = cl.GetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                        NULL);
    if (result == CL_INVALID_COMMAND_QUEUE)
        return host->fail(GPUC_ERROR_ARGUMENT, "options->wrap is not a cl_command_queue");
    if (result)
        return opencl_check(host, "clGetCommandQueueInfo", result);
    if (context != device->context)
        return host->fail(GPUC_ERROR_ARGUMENT,
                          "options->wrap is a queue of another context than the device's");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return host->fail(GPUC_ERROR_ARGUMENT, "options->wrap must be an in-order queue");
    return GPUC_OK;
}

gpuc_status opencl_stream_create(void *state, void *wrap, void **created, void **native)
{
    opencl_device *device = state;
    const gpuc_host *host = device->host;
    opencl_stream *stream = host->allocate(host, sizeof *stream);
    if (!stream)
        return GPUC_ERROR_MEMORY;
    cl_int result = CL_SUCCESS;
    stream->queue = wrap ? wrap
                         : cl.CreateCommandQueue(device->context, device->id,
                                                 CL_QUEUE_PROFILING_ENABLE, &result);
    const gpuc_status status =
        wrap ? check_wrapped(device, wrap) : opencl_check(host, "clCreateCommandQueue", result);
    if (status) {
        host->free(host, stream);
        return status;
    }
    stream->device = device;
    stream->wrapped = wrap != NULL;
    opencl_mark_init(&stream->end, host);
    opencl_caller_init(&stream->caller, device);
    *created = stream;
    *native = stream->queue;
    return GPUC_OK;
}

void opencl_stream_destroy(void *state)
{
    opencl_stream *stream = state;
    opencl_caller_destroy(&stream->caller);
    opencl_mark_destroy(&stream->end);
    if (!stream->wrapped)
        cl.ReleaseCommandQueue(stream->queue);
    stream->device->host->free(stream->device->host, stream);
}

gpuc_status opencl_stream_wait(void *state, bool *done)
{
    opencl_stream *stream = state;
    gpuc_status status = opencl_mark_wait(&stream->end, done);
    if (!done) { /* for what the caller has put on the native queue */
        const cl_int result = cl.Finish(stream->queue);
        status = status ? status : opencl_check(stream->device->host, "clFinish", result);
    }
    return status ? status : opencl_check_calls(stream->device);
}

static gpuc_status transfer_packed(opencl_stream *stream, const opencl_transfer *transfer)
{
    char *address = opencl_mirror_address(stream->device, transfer->rows.start.memory);
    gpuc_status status =
        address ? GPUC_OK : opencl_transfer_enqueue(stream->device->host, stream->queue, transfer);
    /* A blocking write may return once the bytes are taken, before other queues can see them. */
    if (!status)
        status = opencl_stream_wait(stream, NULL);
    if (!status && address)
        opencl_transfer_on_host(address, transfer);
    return status;
}

gpuc_status opencl_read(void *stream, void *host, const gpuc_rows *rows)
{
    return transfer_packed(stream, &(opencl_transfer){OPENCL_TO_HOST, *rows, host, false});
}

gpuc_status opencl_write(void *stream, const gpuc_rows *rows, const void *host)
{
    return transfer_packed(stream,
                           &(opencl_transfer){OPENCL_TO_DEVICE, *rows, (char *)host, false});
}

/* After a failure, what was queued must be over before its operands are let go. */
static gpuc_status close_task(opencl_stream *stream, gpuc_status status)
{
    if (!status)
        status = opencl_mark_set(&stream->end, stream->queue);
    if (status)
        cl.Finish(stream->queue);
    opencl_mirrors_give_back(stream->device, &stream->mirrors, status ? NULL : &stream->end);
    return status;
}

gpuc_status opencl_begin_run(void *state, const gpuc_task *task)
{
    opencl_stream *stream = state;
    opencl_mirrors_take(stream->device, task, &stream->mirrors);
    const gpuc_status status = opencl_mirrors_push(&stream->mirrors, task, stream->queue);
    return status ? close_task(stream, status) : GPUC_OK;
}

gpuc_status opencl_end_run(void *state, const gpuc_task *task, gpuc_status status)
{
    opencl_stream *stream = state;
    if (!status)
        status = opencl_mirrors_pull(&stream->mirrors, task, stream->queue);
    return close_task(stream, status);
}

gpuc_status opencl_run_callback(opencl_stream *stream, const gpuc_task *task)
{
    stream->mirrors = (opencl_mirror_set){0};
    return close_task(stream, opencl_caller_enqueue(&stream->caller, stream->queue, task));
}

/* It starts with its mark, so it may be passed as one. */
typedef struct opencl_event {
    opencl_mark mark;
    opencl_device *device;
} opencl_event;

gpuc_status opencl_event_create(void *state, void **created)
{
    opencl_device *device = state;
    opencl_event *event = device->host->allocate(device->host, sizeof *event);
    if (!event)
        return GPUC_ERROR_MEMORY;
    opencl_mark_init(&event->mark, device->host);
    event->device = device;
    *created = event;
    return GPUC_OK;
}

void opencl_event_destroy(void *state)
{
    opencl_mark *event = state;
    opencl_mark_destroy(event);
    event->host->free(event->host, event);
}

gpuc_status opencl_event_wait(void *state, bool *done)
{
    opencl_event *event = state;
    const gpuc_status status = opencl_mark_wait(&event->mark, done);
    return status ? status : opencl_check_calls(event->device);
}

gpuc_status opencl_event_record(void *event, void *state)
{
    const opencl_stream *stream = state;
    return opencl_mark_set(event, stream->queue);
}

gpuc_status opencl_stream_wait_event(void *state, void *event)
{
    opencl_stream *stream = state;
    const gpuc_status status = opencl_mark_precede(event, stream->queue);
    return status ? status : opencl_mark_set(&stream->end, stream->queue);
}

static gpuc_status elapsed(void *from, void *to, double *seconds)
{
    cl_ulong start = 0, end = 0;
    gpuc_status status = opencl_mark_time(from, &start);
    status = status ? status : opencl_mark_time(to, &end);
    if (!status)
        *seconds = (double)(int64_t)(end - start) / 1e9;
    return status;
}

const gpuc_timing_table opencl_timing_table = {sizeof opencl_timing_table, GPUC_ABI_VERSION,
                                               opencl_event_create, elapsed};
