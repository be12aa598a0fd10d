/* Host-visible buffers, on a device that keeps its own copy of them. */
#include "checks.h"

enum { COUNT = 10000 };

static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_view all;
static uint32_t *host, wanted[COUNT];

static void reset(void)
{
    for (uint32_t i = 0; i < COUNT; i++)
        host[i] = wanted[i] = i * 7 + host[i] % 5;
    card->bytes_read = card->bytes_written = 0;
}

static bool host_is_right(void)
{
    NEED(gpuc_stream_wait(stream));
    return memcmp(host, wanted, sizeof wanted) == 0;
}

static void scan(gpuc_stream *queue, size_t first, size_t count, size_t step)
{
    const gpuc_view view = gpuc_view_every(gpuc_view_slice(all, first, count), step);
    NEED(gpuc_submit(queue, gpuc_cmd_scan(view, view, NULL)));
    for (size_t i = first + step; i < first + count; i += step)
        wanted[i] += wanted[i - step];
}

/* Holds a stream's later work back until the gate is opened. */
static cl_event close_gate(gpuc_stream *held)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(gpuc_stream_native(held), CL_QUEUE_CONTEXT, sizeof context, &context,
                          NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    clEnqueueBarrierWithWaitList(gpuc_stream_native(held), 1, &gate, NULL);
    return gate;
}

static void open_gate(cl_event gate)
{
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
}

static void check_commands(const char *kind)
{
    reset();
    scan(stream, 100, 9000, 1);
    scan(stream, 0, COUNT, 1);
    ok(host_is_right(), "%s: commands see the host's writes and each other's", kind);

    reset();
    scan(stream, 1, COUNT - 1, 3);
    ok(host_is_right(), "%s: a strided view leaves what lies between alone", kind);

    reset();
    const gpuc_memset_options rows = {.width = 5, .height = 3, .pitch = 16};
    NEED(gpuc_submit(stream, gpuc_cmd_memset(gpuc_view_slice(all, COUNT - 37, 37), 9, &rows)));
    for (size_t i = 0; i < 15; i++)
        wanted[COUNT - 37 + i / 5 * 16 + i % 5] = 9;
    ok(host_is_right(), "%s: so do rows, the last of which ends the buffer", kind);
}

static void check_traffic(void)
{
    reset();
    NEED(gpuc_submit(
        stream, gpuc_cmd_copy(gpuc_view_slice(all, 0, 10), gpuc_view_slice(all, 500, 10), NULL)));
    memcpy(wanted, wanted + 500, 10 * sizeof *wanted);
    ok(host_is_right() && card->bytes_written == 40 && card->bytes_read == 40,
       "a copy moves its source to the device, its destination back, and no more");
}

static void check_held_count(void)
{
    reset();
    host[0] = wanted[0] = 3;
    host[1] = wanted[1] = 0;
    const gpuc_view count = gpuc_view_as(gpuc_view_slice(all, 0, 2), GPUC_U64);
    const gpuc_view some = gpuc_view_counted(gpuc_view_slice(all, 10, 50), count);
    NEED(gpuc_submit(stream, gpuc_cmd_fill(some, gpuc_int(1))));
    wanted[10] = wanted[11] = wanted[12] = 1;
    ok(host_is_right(), "a count that the host wrote is read, and the rest of the view is kept");
}

static void check_two_streams(void)
{
    gpuc_stream *other;
    gpuc_event *event;
    NEED(gpuc_stream_create(device, NULL, &other));
    NEED(gpuc_event_create(device, NULL, &event));
    reset();
    scan(other, 0, 1, 1);
    NEED(gpuc_stream_wait(other));

    cl_event gate = close_gate(other);
    scan(other, 0, 2000, 1);
    NEED(gpuc_event_record(event, other));
    NEED(gpuc_stream_wait_event(stream, event));
    scan(stream, 1000, 2000, 1);
    host[5000] = wanted[5000] = 12345;
    bool stream_done = true, event_done = true;
    NEED(gpuc_stream_poll(stream, &stream_done));
    NEED(gpuc_event_poll(event, &event_done));
    ok(!stream_done && !event_done, "submitting does not wait, and polls see unfinished work");
    open_gate(gate);
    ok(host_is_right(), "an event orders two streams, while the host writes elsewhere");

    gpuc_event_release(event);
    gpuc_stream_release(other);
}

static void use_buffer(void *wrap)
{
    gpuc_buffer *buffer;
    const gpuc_buffer_options options = {.memory = GPUC_MEMORY_HOST, .wrap = wrap};
    NEED(gpuc_buffer_create(device, GPUC_U32, COUNT, &options, &buffer));
    all = gpuc_buffer_view(buffer);
    host = gpuc_buffer_host(buffer);
}

void check_host_memory(void)
{
    static _Alignas(16) uint32_t own[COUNT + 1];
    device = open_device("");
    stream = gpuc_device_stream(device);

    use_buffer(own + 1);
    check_commands("wrapped");
    gpuc_buffer_release(all.buffer);

    use_buffer(NULL);
    check_commands("page-locked");
    check_traffic();
    check_held_count();
    check_two_streams();
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}
