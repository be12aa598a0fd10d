/* Host commands, and timed events. */
#include "checks.h"

#include <pthread.h>

enum { ROUNDS = 600 }; /* more than a stream's ring of calls */

typedef struct witness {
    pthread_t submitter;
    pthread_mutex_t gate;
    uint32_t *word;
    uint32_t calls;
    bool wrong;
} witness;

static void pass_gate(void *user)
{
    witness *seen = user;
    pthread_mutex_lock(&seen->gate);
    pthread_mutex_unlock(&seen->gate);
}

/* The device adds two between calls. */
static void add_one(void *user)
{
    witness *seen = user;
    seen->wrong |= pthread_equal(pthread_self(), seen->submitter) || *seen->word != 3 * seen->calls;
    seen->calls++;
    ++*seen->word;
}

static void check_order(gpuc_device *device)
{
    gpuc_stream *stream = gpuc_device_stream(device), *other;
    gpuc_buffer *buffer;
    NEED(gpuc_stream_create(device, NULL, &other));
    NEED(gpuc_buffer_create(device, GPUC_U32, 1, &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST},
                            &buffer));
    const gpuc_view word = gpuc_buffer_view(buffer);
    witness seen = {pthread_self(), PTHREAD_MUTEX_INITIALIZER, gpuc_buffer_host(buffer), 0, false};
    const gpuc_command on_host =
        gpuc_cmd_host(add_one, &seen, &(gpuc_host_options){.writes = &word, .write_count = 1});
    const gpuc_command on_device =
        gpuc_cmd_scan(word, word, &(gpuc_scan_options){.initial = gpuc_int(2)});

    witness unbarred = {.gate = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    pthread_mutex_lock(&seen.gate);
    NEED(gpuc_submit(stream, gpuc_cmd_host(pass_gate, &seen, NULL)));
    NEED(gpuc_submit(stream, on_host));
    NEED(gpuc_submit(stream, on_device));
    NEED(gpuc_stream_poll(stream, &done));
    NEED(gpuc_submit(other, gpuc_cmd_host(pass_gate, &unbarred, NULL)));
    NEED(gpuc_stream_wait(other));
    ok(!done && *seen.word == 0, "a callback holds up its stream, but not the caller or another");
    pthread_mutex_unlock(&seen.gate);

    for (int i = 1; i < ROUNDS; i++) {
        NEED(gpuc_submit(stream, on_host));
        NEED(gpuc_submit(stream, on_device));
    }
    NEED(gpuc_stream_wait(stream));
    ok(!seen.wrong && seen.calls == ROUNDS && *seen.word == 3 * ROUNDS,
       "callbacks and kernels see each other's writes to host memory, off the caller's thread");
    gpuc_buffer_release(buffer);
    gpuc_stream_release(other);
}

static void check_timing(gpuc_device *device)
{
    const gpuc_event_options timed = {.timed = 1};
    gpuc_stream *stream = gpuc_device_stream(device), *wrapped;
    gpuc_event *from, *to;
    double forward = 0, backward = 0;
    NEED(gpuc_event_create(device, &timed, &from));
    NEED(gpuc_event_create(device, &timed, &to));
    NEED(gpuc_event_record(from, stream));
    ok(refused(gpuc_event_elapsed(from, to, &forward), GPUC_ERROR_ARGUMENT, "recorded"),
       "an event that was never recorded has no time");
    const bool scanned = scans_ones(device, 1000);
    NEED(gpuc_event_record(to, stream));
    NEED(gpuc_event_elapsed(from, to, &forward));
    NEED(gpuc_event_elapsed(to, from, &backward));
    ok(scanned && forward > 0 && backward == -forward, "time passes between two events");

    cl_int result;
    const native own = native_of(device);
    cl_command_queue queue = clCreateCommandQueue(own.context, own.id, 0, &result);
    NEED(gpuc_stream_create(device, &(gpuc_stream_options){.wrap = queue}, &wrapped));
    NEED(gpuc_event_record(to, wrapped));
    ok(refused(gpuc_event_elapsed(from, to, &forward), GPUC_ERROR_UNSUPPORTED,
               "CL_QUEUE_PROFILING_ENABLE"),
       "a wrapped queue must be profiled for that");
    gpuc_event_release(from);
    gpuc_event_release(to);
    gpuc_stream_release(wrapped);
    clReleaseCommandQueue(queue);
}

void check_callbacks(void)
{
    gpuc_device *device = open_device("");
    check_order(device);
    check_timing(device);
    gpuc_device_release(device);
}
