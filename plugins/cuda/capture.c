/* An extending plugin's work as a CUDA graph, by capturing what it queues. */
#include "graph.h"
#include "parts.h"

static gpuc_status run_extender(cuda_stream *stream, const gpuc_work *work)
{
    const gpuc_status status = cuda_begin_run(stream, work->task);
    return status ? status
                  : cuda_end_run(stream, work->task,
                                 work->extender->run(work->extender_state, stream->native, work));
}

static gpuc_status capture_on(cuda_stream *stream, const gpuc_work *work, CUgraph *graph)
{
    const cuda_device *device = stream->device;
    /* This mode leaves other threads free to allocate and to wait meanwhile. */
    gpuc_status status =
        CUDA_CALL(device, StreamBeginCapture, stream->native, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    if (status)
        return status;
    status = run_extender(stream, work);
    const CUresult ended = CUDA_RESULT(device, StreamEndCapture, stream->native, graph);
    if (ended == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        ended == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return device->host->fail(GPUC_ERROR_UNSUPPORTED,
                                  "an extending plugin does what a stream capture cannot record");
    return status ? status : cuda_check(device, "cuStreamEndCapture", ended);
}

gpuc_status cuda_capture(const cuda_device *device, const gpuc_work *work, cuda_step *step)
{
    cuda_stream stream = {.device = device};
    *step = (cuda_step){CU_GRAPH_NODE_TYPE_GRAPH, .child = NULL};
    gpuc_status status = CUDA_CALL(device, StreamCreate, &stream.native, CU_STREAM_NON_BLOCKING);
    if (!status)
        status = capture_on(&stream, work, &step->child);
    if (stream.native)
        (void)CUDA_RESULT(device, StreamDestroy, stream.native);
    if (status && step->child)
        (void)CUDA_RESULT(device, GraphDestroy, step->child);
    return status;
}
