/* One process uses the CPU, two simulated cards and OpenCL at once, and copies between them. */
#include "../support/fixture.h"

enum { DEVICES = 4, COUNT = 30011 };

static const char *const ids[DEVICES] = {"cpu", "cuda:0", "cuda:1", "opencl:0"};
static gpuc_device *devices[DEVICES];
static gpuc_stream *streams[DEVICES];
static gpuc_view views[DEVICES];
static uint32_t expected[COUNT], found[COUNT];

static bool holds_expected(int device)
{
    NEED(gpuc_read(streams[device], found, sizeof found, views[device]));
    return memcmp(found, expected, sizeof found) == 0;
}

static void count_from(int device, int start)
{
    const gpuc_sequence_options options = {.start = gpuc_int(start)};
    NEED(gpuc_submit(streams[device], gpuc_cmd_sequence(views[device], &options)));
}

/* Later work on `waiter` follows what `worker` has queued. */
static void follow(int waiter, int worker)
{
    gpuc_event *event;
    NEED(gpuc_event_create(devices[worker], NULL, &event));
    NEED(gpuc_event_record(event, streams[worker]));
    NEED(gpuc_stream_wait_event(streams[waiter], event));
    gpuc_event_release(event);
}

/* Each device scans what the one before it made. Only events and the copies order them. */
static void ring(void)
{
    count_from(0, 1);
    for (uint32_t i = 0; i < COUNT; i++)
        expected[i] = i + 1;
    for (int from = 0; from < DEVICES; from++) {
        const int to = (from + 1) % DEVICES;
        follow(to, from);
        NEED(gpuc_submit(streams[to], gpuc_cmd_copy(views[to], views[from], NULL)));
        NEED(gpuc_submit(streams[to], gpuc_cmd_scan(views[to], views[to], NULL)));
        for (size_t i = 1; i < COUNT; i++)
            expected[i] += expected[i - 1];
    }
    tap_ok(holds_expected(0), "a view goes round all four devices, scanned on each");
}

/* Dense, in rows, and strided with a count on the device, by the stream of `by`. */
static bool copies(int to, int from, int by)
{
    const gpuc_copy_options rows = {
        .width = 5, .height = 100, .destination_pitch = 9, .source_pitch = 7};
    const gpuc_view held = new_view(devices[from], GPUC_U64, 1);
    const gpuc_view thirds = gpuc_view_every(gpuc_view_slice(views[from], 0, 3000), 3);
    const gpuc_view halves = gpuc_view_every(gpuc_view_slice(views[to], 1000, 2000), 2);
    const gpuc_command commands[] = {
        gpuc_cmd_copy(gpuc_view_slice(views[to], 5001, 20000),
                      gpuc_view_slice(views[from], 3, 20000), NULL),
        gpuc_cmd_copy(views[to], views[from], &rows),
        gpuc_cmd_copy(halves, gpuc_view_counted(thirds, held), NULL),
    };
    count_from(to, 1000000);
    count_from(from, 0);
    NEED(gpuc_submit(streams[from], gpuc_cmd_fill(held, gpuc_int(777))));
    follow(by, to);
    follow(by, from);
    for (size_t i = 0; i < LENGTH(commands); i++)
        NEED(gpuc_submit(streams[by], commands[i]));
    follow(to, by);
    gpuc_buffer_release(held.buffer);

    for (uint32_t i = 0; i < COUNT; i++)
        expected[i] = i >= 5001 && i < 25001 ? i - 4998 : 1000000 + i;
    for (uint32_t i = 0; i < 500; i++)
        expected[i / 5 * 9 + i % 5] = i / 5 * 7 + i % 5;
    for (uint32_t i = 0; i < 777; i++)
        expected[1000 + 2 * i] = 3 * i;
    return holds_expected(to);
}

static void graph_across(int home, int away)
{
    const gpuc_command commands[] = {gpuc_cmd_fill(views[home], gpuc_int(2)),
                                     gpuc_cmd_scan(views[home], views[home], NULL),
                                     gpuc_cmd_copy(views[away], views[home], NULL)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_graph *graph = new_chain(devices[home], commands, LENGTH(commands), nodes);
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, streams[home]));
    NEED(gpuc_stream_wait(streams[home]));
    for (uint32_t i = 0; i < COUNT; i++)
        expected[i] = 2 * (i + 1);
    tap_ok(holds_expected(away), "a graph on %s copies its result to %s", ids[home], ids[away]);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
}

int main(void)
{
    ledger book = {0};
    gpuc_context_options options = counted_by(&book);
    gpuc_context *context;
    options.forbid_staging = 1;
    NEED(gpuc_context_create(&options, &context));
    for (int i = 0; i < DEVICES; i++) {
        NEED(gpuc_device_open(context, ids[i], &devices[i]));
        tap_ok(strcmp(gpuc_device_describe(devices[i])->id, ids[i]) == 0, "%s opens", ids[i]);
        streams[i] = gpuc_device_stream(devices[i]);
        views[i] = new_view(devices[i], GPUC_U32, COUNT);
    }
    ring();
    for (int to = 0; to < DEVICES; to++) {
        for (int from = 0; from < DEVICES; from++) {
            bool right = true;
            for (int by = 0; by < DEVICES && to != from; by++)
                right &= copies(to, from, by);
            if (to != from)
                tap_ok(right, "from %s to %s, by each device's stream", ids[from], ids[to]);
        }
        graph_across(to, (to + 1) % DEVICES);
    }
    REFUSED(gpuc_submit(streams[1], gpuc_cmd_scan(views[1], views[2], NULL)), "source|cuda:1");
    for (int i = 0; i < DEVICES; i++) {
        gpuc_device_release(devices[i]);
        gpuc_buffer_release(views[i].buffer);
    }
    gpuc_context_release(context);
    tap_ok(!book.live, "nothing leaks");
    return tap_done();
}
