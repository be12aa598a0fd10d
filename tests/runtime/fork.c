/* After a fork, inherited objects give an error, a new CPU device works, a driver that the parent
 * has started is passed over, and the parent goes on. */
#include "../support/fixture.h"

#include <sys/wait.h>

enum { COUNT = 12 << 20 };

static gpuc_context *context;
static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_event *event;
static gpuc_graph *graph;
static gpuc_exec *exec;
static gpuc_node node;
static gpuc_view view;

static bool stale(gpuc_status status)
{
    return failed_with(status, GPUC_ERROR_SYSTEM, "fork");
}

static bool inherited_objects_refuse(void)
{
    const gpuc_command fill = gpuc_cmd_fill(view, gpuc_int(0));
    const gpuc_view first = gpuc_view_slice(view, 0, 1);
    gpuc_buffer *buffer;
    uint32_t word = 0;
    bool done;
    return stale(gpuc_device_open(context, "cpu", &device)) &&
           stale(gpuc_buffer_create(device, GPUC_U8, 1, NULL, &buffer)) &&
           stale(gpuc_stream_create(device, NULL, &stream)) && stale(gpuc_submit(stream, fill)) &&
           stale(gpuc_stream_wait(stream)) && stale(gpuc_stream_poll(stream, &done)) &&
           stale(gpuc_read(stream, &word, sizeof word, first)) &&
           stale(gpuc_write(stream, first, &word, sizeof word)) &&
           stale(gpuc_event_create(device, NULL, &event)) &&
           stale(gpuc_event_record(event, stream)) && stale(gpuc_event_wait(event)) &&
           stale(gpuc_event_poll(event, &done)) && stale(gpuc_stream_wait_event(stream, event)) &&
           stale(gpuc_graph_create(device, &graph)) &&
           stale(gpuc_graph_add(graph, fill, NULL, 0, NULL)) &&
           stale(gpuc_graph_instantiate(graph, &exec)) && stale(gpuc_exec_set(exec, node, fill)) &&
           stale(gpuc_exec_launch(exec, stream));
}

static void release_all(void)
{
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_event_release(event);
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(device);
    gpuc_context_release(context);
}

static bool new_device_works(void)
{
    gpuc_device *fresh = open_device("cpu", NULL);
    const gpuc_view own = new_view(fresh, GPUC_U32, COUNT);
    NEED(gpuc_submit(gpuc_device_stream(fresh), gpuc_cmd_fill(own, gpuc_int(2))));
    NEED(gpuc_submit(gpuc_device_stream(fresh), gpuc_cmd_scan(own, own, NULL)));
    const bool right =
        last_element(gpuc_device_stream(fresh), own) == 2 * COUNT &&
        stale(gpuc_submit(gpuc_device_stream(fresh), gpuc_cmd_copy(own, view, NULL)));
    gpuc_buffer_release(own.buffer);
    gpuc_device_release(fresh);
    return right;
}

/* The threads that a last release would wait for are not in the child. */
static bool releases_return(void)
{
    release_all();
    return true;
}

static const char *started;

static bool driver_is_passed_over(void)
{
    gpuc_device *fresh;
    if (!gpuc_device_open(NULL, started, &fresh))
        return false;
    return mentions(gpuc_last_error(), strcmp(started, "cuda") ? "fork" : "NOT_INITIALIZED") &&
           !gpuc_device_open(NULL, NULL, &fresh) &&
           strcmp(gpuc_device_describe(fresh)->driver, started) != 0;
}

static void in_child(const char *name, bool (*body)(void))
{
    int status = -1;
    for (int i = 0; i < 4; i++)
        NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_event_record(event, stream));
    const pid_t child = fork();
    if (child == 0) {
        start_watchdog();
        _Exit(!body());
    }
    tap_ok(child > 0 && waitpid(child, &status, 0) == child && status == 0, "%s", name);
}

int main(int count, char **arguments)
{
    NEED(gpuc_context_create(NULL, &context));
    NEED(gpuc_device_open(context, "cpu", &device));
    NEED(gpuc_event_create(device, NULL, &event));
    stream = gpuc_device_stream(device);
    view = new_view(device, GPUC_U32, COUNT);
    const gpuc_command commands[] = {gpuc_cmd_fill(view, gpuc_int(1)),
                                     gpuc_cmd_scan(view, view, NULL)};
    gpuc_node nodes[2];
    graph = new_chain(device, commands, 2, nodes);
    exec = new_exec(graph);
    node = nodes[0];

    in_child("in a child, each inherited object gives an error", inherited_objects_refuse);
    in_child("a new CPU device works, though not on inherited buffers", new_device_works);
    in_child("inherited objects may be released", releases_return);
    for (int i = 1; i < count; i++) {
        if (!strcmp(started = arguments[i], "cpu"))
            continue;
        gpuc_device *card = open_device(started, NULL);
        printf("# on %s\n", started);
        in_child("the parent's driver is refused, and is not the best", driver_is_passed_over);
        gpuc_device_release(card);
    }
    tap_ok(last_element(stream, view) == COUNT, "the parent's work in flight finishes");
    release_all();
    return tap_done();
}
