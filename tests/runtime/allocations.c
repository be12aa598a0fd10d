/* A warm stream or exec allocates nothing, and any allocation may fail without harm. */
#include "../support/fixture.h"

enum { COUNT = 20000, REPEATS = 10000 };

/* Each repeat adds 1 to a counter, so a lost one shows. */
static void warm(const char *name, bool launch, bool queued)
{
    ledger book = {0};
    gpuc_context_options options = counted_by(&book);
    options.devices_text = queued ? NOTHING_INLINE : NULL;
    gpuc_device *device = open_device(name, &options);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view counter = new_view(device, GPUC_U32, 1);
    const gpuc_command add = cmd_add(counter, 1);
    gpuc_node node;
    gpuc_graph *graph = new_chain(device, &add, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    NEED(launch ? gpuc_exec_launch(exec, stream) : gpuc_submit(stream, add));
    NEED(gpuc_stream_wait(stream));

    const long before = book.calls;
    for (int i = 0; i < REPEATS; i++)
        NEED(launch ? gpuc_exec_launch(exec, stream) : gpuc_submit(stream, add));
    NEED(gpuc_stream_wait(stream));
    const long during = book.calls - before;
    tap_ok(before && !during && element(stream, counter, 0) == REPEATS + 1,
           "%d %s%s with no wait between make %ld allocations", REPEATS, queued ? "queued " : "",
           launch ? "launches" : "submits", during);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(counter.buffer);
    gpuc_device_release(device);
}

/* Without a wait, what a loop leaves behind must not pile up. */
static void churn(const char *name)
{
    ledger book = {0};
    const gpuc_context_options options = counted_by(&book);
    gpuc_device *device = open_device(name, &options);
    long most[2] = {0, 0};
    for (int i = 0; i < REPEATS / 2; i++) {
        const gpuc_view view = new_view(device, GPUC_U32, 1);
        NEED(gpuc_submit(gpuc_device_stream(device), gpuc_cmd_memset(view, 1, NULL)));
        gpuc_buffer_release(view.buffer);
        long *half = &most[i >= REPEATS / 4];
        *half = book.live > *half ? book.live : *half;
    }
    gpuc_device_release(device);
    tap_ok(most[1] < most[0] * 5 / 4 && !book.live,
           "buffers that are used and released without a wait stay bounded");
}

/* A failed call changes nothing, so it is tried again, and the story must end as it always does. */
static ledger faulty;
static bool wrong_failure;

static bool try_again(gpuc_status status, const char *call)
{
    if (!status)
        return false;
    if (!faulty.fail_at)
        tap_give_up(call, gpuc_last_error());
    if (!failed_with(status, GPUC_ERROR_MEMORY, "memory")) {
        tap_note("from %s, when allocation %ld fails", call, (long)faulty.fail_at);
        wrong_failure = true;
    }
    faulty.fail_at = 0;
    return true;
}

#define PERSIST(call) \
    do {              \
    } while (try_again(call, #call))

/* Adds 1000 to `result`, by a loop that was captured, and changed in place and in shape. */
static void graph_story(gpuc_device *device, gpuc_view result, gpuc_view rounds, gpuc_event *event)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    gpuc_graph *body, *graph, *clone;
    gpuc_exec *exec;
    gpuc_node nodes[3];
    size_t length;
    PERSIST(gpuc_capture_begin(stream));
    PERSIST(gpuc_submit(stream, cmd_add(rounds, -1)));
    PERSIST(gpuc_event_record(event, stream));
    PERSIST(gpuc_stream_wait_event(stream, event));
    PERSIST(gpuc_submit(stream, cmd_add(result, 100)));
    PERSIST(gpuc_capture_end(stream, &body));
    PERSIST(gpuc_graph_create(device, &graph));
    for (int i = 0; i < 3; i++)
        PERSIST(gpuc_graph_add(graph, cmd_add(i ? result : rounds, 0), NULL, 0, &nodes[i]));
    PERSIST(gpuc_graph_add_edge(graph, nodes[0], nodes[2]));
    PERSIST(gpuc_graph_add_edge(graph, nodes[1], nodes[2]));
    PERSIST(gpuc_graph_set_label(graph, nodes[2], "loop"));
    PERSIST(gpuc_graph_instantiate(graph, &exec));
    PERSIST(gpuc_graph_clone(graph, &clone));
    PERSIST(gpuc_graph_set(clone, nodes[2], gpuc_cmd_while(rounds, body, NULL)));
    PERSIST(gpuc_graph_check(clone, NULL));
    PERSIST(gpuc_graph_dot(clone, NULL, 0, &length));
    PERSIST(gpuc_exec_update(exec, clone));
    PERSIST(gpuc_graph_set(clone, nodes[0], gpuc_cmd_fill(rounds, gpuc_int(10))));
    PERSIST(gpuc_graph_set(clone, nodes[1], cmd_add(result, 7)));
    PERSIST(gpuc_exec_update(exec, clone));
    PERSIST(gpuc_exec_enable(exec, nodes[1], false));
    PERSIST(gpuc_exec_launch(exec, stream));
    gpuc_exec_release(exec);
    gpuc_graph_release(body);
    gpuc_graph_release(graph);
    gpuc_graph_release(clone);
}

static bool story(gpuc_device *device)
{
    gpuc_buffer *buffers[2];
    gpuc_stream *stream;
    gpuc_event *event;
    gpuc_graph *graph;
    gpuc_exec *exec;
    gpuc_node nodes[2];
    uint64_t sum = 0;
    PERSIST(gpuc_buffer_create(device, GPUC_U64, COUNT, NULL, &buffers[0]));
    PERSIST(gpuc_buffer_create(device, GPUC_U64, 1, NULL, &buffers[1]));
    const gpuc_view all = gpuc_buffer_view(buffers[0]), result = gpuc_buffer_view(buffers[1]);
    PERSIST(gpuc_stream_create(device, NULL, &stream));
    PERSIST(gpuc_event_create(device, NULL, &event));
    PERSIST(gpuc_graph_create(device, &graph));
    PERSIST(gpuc_graph_add(graph, gpuc_cmd_fill(result, gpuc_int(0)), NULL, 0, &nodes[0]));
    PERSIST(gpuc_graph_add(graph, cmd_add(result, 5), nodes, 1, &nodes[1]));
    PERSIST(gpuc_graph_instantiate(graph, &exec));
    PERSIST(gpuc_exec_set(exec, nodes[0], gpuc_cmd_reduce(result, all, NULL)));
    PERSIST(gpuc_submit(stream, gpuc_cmd_fill(all, gpuc_int(1))));
    PERSIST(gpuc_submit(stream, gpuc_cmd_scan(all, all, NULL)));
    PERSIST(gpuc_event_record(event, stream));
    PERSIST(gpuc_stream_wait_event(gpuc_device_stream(device), event));
    PERSIST(gpuc_exec_launch(exec, gpuc_device_stream(device)));
    graph_story(device, result, gpuc_view_slice(all, 0, 1), event);
    PERSIST(gpuc_read(gpuc_device_stream(device), &sum, sizeof sum, result));
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_event_release(event);
    gpuc_stream_release(stream);
    gpuc_buffer_release(buffers[0]);
    gpuc_buffer_release(buffers[1]);
    return sum == (uint64_t)COUNT * (COUNT + 1) / 2 + 1005;
}

static gpuc_device *open_faulty(const char *name)
{
    const gpuc_context_options options = counted_by(&faulty);
    gpuc_context *context;
    gpuc_device *device;
    PERSIST(gpuc_context_create(&options, &context));
    PERSIST(gpuc_device_open(context, name, &device));
    gpuc_context_release(context);
    return device;
}

/* A new OpenCL device takes long to load its kernels, so there the stories share one. */
static void fail_each_allocation(const char *name, bool for_good)
{
    bool right = true;
    long number = 0;
    faulty.live = faulty.fail_at = 0;
    faulty.for_good = for_good;
    wrong_failure = false;
    gpuc_device *shared = strcmp(name, "opencl") == 0 ? open_faulty(name) : NULL;
    do {
        faulty.calls = 0;
        faulty.fail_at = ++number;
        gpuc_device_retain(shared);
        gpuc_device *device = shared ? shared : open_faulty(name);
        right = story(device) && !wrong_failure;
        gpuc_device_release(device);
    } while (right && faulty.calls >= number && (shared || !faulty.live));
    gpuc_device_release(shared);
    if (!tap_ok(right && !faulty.live && number > 10, "each of %ld allocations may fail %s",
                number - 1, for_good ? "with all after it" : "once"))
        tap_note("at allocation %ld, with %ld leaked", number, (long)faulty.live);
}

static void tests(const char *name)
{
    for (int queued = 0; queued <= (strcmp(name, "cpu") == 0); queued++) {
        warm(name, false, queued);
        warm(name, true, queued);
    }
    churn(name);
    fail_each_allocation(name, false);
    fail_each_allocation(name, true);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
