/* Buffers of each kind, two streams and their events, scratch, the error word and a second device.
 */
#include "../failing.h"

static int releases;
static gpuc_buffer **wrapped = &made.buffers[0];

static void count_release(void *user, void *memory)
{
    (void)user, (void)memory;
    releases++;
}

static void add_one(void *word)
{
    ++*(uint32_t *)word;
}

/* Takes a number from a callback to a kernel and back, over two streams. */
static void tell_round_trip(void)
{
    static _Alignas(128) uint32_t own[32];
    const gpuc_buffer_options on_host = {.memory = GPUC_MEMORY_HOST},
                              wrapping = {GPUC_MEMORY_HOST, .wrap = own, .release = count_release};
    const gpuc_event_options timed = {.timed = 1};
    releases = 0;
    own[0] = 20;
    STEP(gpuc_buffer_create(made.device, GPUC_U32, LENGTH(own), &wrapping, wrapped));
    CHECK(!releases);
    STEP(gpuc_buffer_create(made.device, GPUC_U32, 1, &on_host, &made.buffers[1]));
    STEP(gpuc_stream_create(made.device, NULL, &made.second_stream));
    const gpuc_view mine = gpuc_view_slice(gpuc_buffer_view(*wrapped), 0, 1),
                    near = gpuc_buffer_view(made.buffers[1]), far = made_view(GPUC_U32, 1, NULL);
    for (size_t i = 0; i < LENGTH(made.events); i++)
        STEP(gpuc_event_create(made.device, &timed, &made.events[i]));

    const gpuc_host_options touched = {.writes = &mine, .write_count = 1};
    double seconds;
    bool done;
    STEP(gpuc_event_record(made.events[0], made.stream));
    STEP(gpuc_submit(made.stream, gpuc_cmd_host(add_one, own, &touched)));
    STEP(gpuc_submit(made.stream, gpuc_cmd_copy(far, mine, NULL)));
    STEP(gpuc_event_record(made.events[1], made.stream));
    STEP(gpuc_stream_wait_event(made.second_stream, made.events[1]));
    STEP(gpuc_submit(made.second_stream, gpuc_cmd_copy(near, far, NULL)));
    STEP(gpuc_stream_poll(made.second_stream, &done));
    STEP(gpuc_event_poll(made.events[1], &done));
    STEP(gpuc_event_elapsed(made.events[0], made.events[1], &seconds));
    STEP(gpuc_stream_wait(made.second_stream));
    CHECK(happened(*(const uint32_t *)gpuc_buffer_host(near.buffer), 21));
}

/* On the CPU, so many elements are mapped, and shared among the threads. */
static void tell_commands(void)
{
    const uint64_t count = on_a_gpu() ? 64 : 1 << 18, last = count - 1;
    const gpuc_view all = made_view(GPUC_U32, count, NULL), ones = made_view(GPUC_U32, count, NULL),
                    index = made_view(GPUC_U32, 1, &last), picked = made_view(GPUC_U32, 1, NULL);
    STEP(gpuc_stream_reserve(made.stream, 8));
    STEP(gpuc_submit(made.stream, gpuc_cmd_memset(ones, 1, NULL)));
    STEP(gpuc_submit(made.stream, gpuc_cmd_scan(all, ones, NULL)));
    STEP(gpuc_submit(made.stream, gpuc_cmd_gather(picked, all, index, NULL)));
    STEP(gpuc_submit(made.stream, cmd_add(picked, 1)));
    CHECK(happened(read_element(picked, 0), count + 1));
}

/* Both ends are strided, so the copy needs memory between them. */
static void tell_copy_between_devices(void)
{
    const uint32_t numbers[] = {1, 2, 3, 4};
    const gpuc_view here = made_view(GPUC_U32, LENGTH(numbers), numbers);
    STEP(gpuc_buffer_create(made.second_device, GPUC_U32, LENGTH(numbers), NULL, &made.buffers[1]));
    const gpuc_view there = gpuc_view_every(gpuc_buffer_view(made.buffers[1]), 2);
    STEP(gpuc_submit(made.stream, gpuc_cmd_copy(there, gpuc_view_every(here, 2), NULL)));
    STEP(gpuc_submit(made.stream, gpuc_cmd_copy(gpuc_view_slice(here, 0, 2), there, NULL)));
    CHECK(read_element(here, 1) == 3);
}

static void open_second_device(void)
{
    const gpuc_context_options options = context_options();
    made.second_device = open_device("cpu", &options);
}

void fail_streams(const cause *kind)
{
    if (strcmp(device_name, "toy") != 0)
        fail_each(&(story){"a round trip", .tell = tell_round_trip}, kind);
    if (kind == &opencl_thread_calls) /* the others have no host command */
        return;
    fail_each(&(story){"commands", .tell = tell_commands}, kind);
    if (kind != &threads)
        fail_each(&(story){"a copy between devices", tell_copy_between_devices,
                           .prologue = open_second_device},
                  kind);
}
