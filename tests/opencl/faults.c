/* Fails the Nth OpenCL call, and then the Nth allocation, for every N. */
#include "checks.h"

#include <stdlib.h>

static uint64_t allocation_fails_in;
static _Atomic int64_t allocations;

static void *allocate(void *user, size_t size, size_t alignment)
{
    (void)user;
    if (allocation_fails_in && !--allocation_fails_in)
        return NULL;
    allocations++;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void release(void *user, void *memory)
{
    (void)user;
    allocations--;
    free(memory);
}

typedef struct objects {
    gpuc_device *device;
    gpuc_stream *other;
    gpuc_event *event;
    gpuc_buffer *on_host, *on_device;
} objects;

#define TRY(call)                          \
    do {                                   \
        const gpuc_status status = (call); \
        if (status)                        \
            return status;                 \
    } while (0)

static void add_one(void *word)
{
    ++*(uint32_t *)word;
}

static const gpuc_kernel doubling = {.name = "twice",
                                     .opencl = "__kernel void twice(__global uint *x) { *x *= 2; }",
                                     .arguments = {{GPUC_OUT, 0, 0}}};

/* Takes a number from a callback to a kernel and back, over two streams. */
static gpuc_status round_trip(objects *made, uint64_t *countdown, uint64_t nth, uint32_t *result)
{
    const gpuc_context_options options = {.allocate = allocate, .free = release};
    const gpuc_buffer_options host = {.memory = GPUC_MEMORY_HOST};
    *countdown = nth;
    TRY(try_device("", &options, &made->device));
    TRY(gpuc_stream_create(made->device, NULL, &made->other));
    TRY(gpuc_event_create(made->device, NULL, &made->event));
    TRY(gpuc_buffer_create(made->device, GPUC_U32, 1, &host, &made->on_host));
    TRY(gpuc_buffer_create(made->device, GPUC_U32, 2, NULL, &made->on_device));
    const gpuc_view near = gpuc_buffer_view(made->on_host),
                    far = gpuc_view_slice(gpuc_buffer_view(made->on_device), 1, 1);
    gpuc_stream *stream = gpuc_device_stream(made->device);
    uint32_t *word = gpuc_buffer_host(made->on_host);
    *word = 20;
    const gpuc_host_options touched = {.writes = &near, .write_count = 1};
    TRY(gpuc_submit(stream, gpuc_cmd_host(add_one, word, &touched)));
    TRY(gpuc_submit(stream, gpuc_cmd_copy(far, near, NULL)));
    TRY(gpuc_submit(stream, gpuc_cmd_kernel(&far, 1, &doubling,
                                            &(gpuc_kernel_options){.grid = {1}, .block = {1}})));
    TRY(gpuc_event_record(made->event, stream));
    TRY(gpuc_stream_wait_event(made->other, made->event));
    TRY(gpuc_submit(made->other, gpuc_cmd_copy(near, far, NULL)));
    return gpuc_read(made->other, result, sizeof *result, near);
}

static void fail_each(const char *what, uint64_t *countdown)
{
    const int64_t references = card->references;
    uint64_t nth = 0, errors = 0;
    bool sound = true;
    for (bool reached = true; reached && sound;) {
        objects made = {0};
        uint32_t result = 0;
        const gpuc_status status = round_trip(&made, countdown, ++nth, &result);
        reached = *countdown == 0;
        *countdown = 0;
        errors += status != GPUC_OK;
        sound = status ? reached && *gpuc_last_error() : result == 42;
        gpuc_buffer_release(made.on_device);
        gpuc_buffer_release(made.on_host);
        gpuc_event_release(made.event);
        gpuc_stream_release(made.other);
        gpuc_device_release(made.device);
        sound &= card->references == references && allocations == 0;
    }
    ok(sound && errors > 20, "when any one of %d %s fails, nothing is wrong or leaks", (int)nth - 1,
       what);
}

void check_faults(void)
{
    fail_each("OpenCL calls", &card->fail_in);
    fail_each("allocations", &allocation_fails_in);
}
