/* The caller's own command queues and buffers. */
#include "checks.h"

native native_of(gpuc_device *device)
{
    native found = {0};
    cl_command_queue queue = gpuc_stream_native(gpuc_device_stream(device));
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof found.context, &found.context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof found.id, &found.id, NULL);
    return found;
}

static void check_shared_queue(gpuc_device *device, cl_command_queue queue, cl_mem memory)
{
    static const uint32_t numbers[] = {1, 2, 3, 4}, sums[] = {1, 3, 6, 10};
    uint32_t found[4] = {0};
    gpuc_stream *stream;
    gpuc_buffer *buffer;
    NEED(gpuc_stream_create(device, &(gpuc_stream_options){.wrap = queue}, &stream));
    NEED(gpuc_buffer_create(device, GPUC_U32, 4, &(gpuc_buffer_options){.wrap = memory}, &buffer));
    ok(gpuc_stream_native(stream) == queue && gpuc_buffer_native(buffer) == memory &&
           !gpuc_buffer_host(buffer),
       "wrapped objects give their handles back");
    const gpuc_view view = gpuc_buffer_view(buffer);
    clEnqueueWriteBuffer(queue, memory, CL_FALSE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    NEED(gpuc_submit(stream, gpuc_cmd_scan(view, view, NULL)));
    clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, sizeof found, found, 0, NULL, NULL);
    NEED(gpuc_stream_wait(stream));
    ok(!memcmp(found, sums, sizeof sums), "a scan runs between the caller's own commands");
    gpuc_buffer_release(buffer);
    gpuc_stream_release(stream);
}

static bool refuses_queue(gpuc_device *device, cl_command_queue queue, const char *why)
{
    gpuc_stream *stream;
    return refused(gpuc_stream_create(device, &(gpuc_stream_options){.wrap = queue}, &stream),
                   GPUC_ERROR_ARGUMENT, why);
}

static bool refuses_memory(gpuc_device *device, cl_mem memory, uint64_t bytes, const char *why)
{
    gpuc_buffer *buffer;
    const gpuc_buffer_options options = {.wrap = memory};
    return refused(gpuc_buffer_create(device, GPUC_U8, bytes, &options, &buffer),
                   GPUC_ERROR_ARGUMENT, why);
}

void check_wrapping(void)
{
    gpuc_device *device = open_device(""), *other = open_device("");
    const native own = native_of(device);
    cl_int result;
    cl_command_queue queue = clCreateCommandQueue(own.context, own.id, 0, &result);
    cl_command_queue unordered =
        clCreateCommandQueue(own.context, own.id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &result);
    cl_mem memory = clCreateBuffer(own.context, CL_MEM_READ_WRITE, 16, NULL, &result);
    cl_mem constant = clCreateBuffer(own.context, CL_MEM_READ_ONLY, 16, NULL, &result);

    check_shared_queue(device, queue, memory);
    ok(refuses_queue(device, unordered, "in-order"), "an out-of-order queue is refused");
    ok(refuses_queue(other, queue, "another context"), "so is another context's");
    ok(refuses_memory(device, memory, 17, "16 bytes"), "a cl_mem that is too small is refused");
    ok(refuses_memory(device, constant, 16, "CL_MEM_READ_WRITE"), "so is a read-only one");
    ok(refuses_memory(other, memory, 16, "another context"), "and another context's");

    clReleaseMemObject(constant);
    clReleaseMemObject(memory);
    clReleaseCommandQueue(unordered);
    clReleaseCommandQueue(queue);
    gpuc_device_release(other);
    gpuc_device_release(device);
}
