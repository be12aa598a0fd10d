/* Capture: what it records, and that it leaves nothing out. */
#include "../support/fixture.h"

static gpuc_device *device;
static gpuc_stream *origin, *side;
static gpuc_event *forked, *joined;
static gpuc_view cells, left, right;

static void pass(gpuc_event *event, gpuc_stream *from, gpuc_stream *to)
{
    NEED(gpuc_event_record(event, from));
    NEED(gpuc_stream_wait_event(to, event));
}

/* Both cells get `start`. Each has a number added on a stream of its own, and then the two are
 * summed. */
static gpuc_graph *capture_diamond(int64_t start)
{
    gpuc_graph *graph;
    NEED(gpuc_capture_begin(origin));
    NEED(gpuc_submit(origin, gpuc_cmd_fill(cells, gpuc_int(start))));
    pass(forked, origin, side);
    NEED(gpuc_submit(origin, cmd_add(left, 10)));
    NEED(gpuc_submit(side, cmd_add(right, 100)));
    pass(joined, side, origin);
    NEED(gpuc_stream_wait_event(origin, joined));
    NEED(gpuc_submit(origin, gpuc_cmd_scan(cells, cells, NULL)));
    tap_ok(gpuc_stream_capturing(origin) && gpuc_stream_capturing(side),
           "an event forks a capture");
    NEED(gpuc_capture_end(origin, &graph));
    return graph;
}

static void diamond(void)
{
    gpuc_graph *graph = capture_diamond(1);
    tap_ok(!gpuc_stream_capturing(origin) && !gpuc_stream_capturing(side) &&
               !element(side, right, 0),
           "the end gives both streams back, and nothing has run");
    gpuc_node nodes[4], before[4];
    size_t count, joins, forks;
    NEED(gpuc_graph_nodes(graph, nodes, 4, &count));
    NEED(gpuc_graph_dependents(graph, nodes[0], NULL, 0, &forks));
    NEED(gpuc_graph_dependencies(graph, nodes[3], before, 4, &joins));
    tap_ok(count == 4 && forks == 2 && joins == 2 && before[0] == nodes[1] && before[1] == nodes[2],
           "the graph is a diamond");
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, side));
    tap_ok(element(side, right, 0) == 112, "which runs");
    gpuc_graph_release(graph);

    graph = capture_diamond(2);
    NEED(gpuc_exec_update(exec, graph));
    NEED(gpuc_exec_launch(exec, origin));
    tap_ok(element(origin, right, 0) == 114, "a second capture updates its exec");
    gpuc_graph_release(graph);
    gpuc_exec_release(exec);

    REFUSED(gpuc_event_wait(joined), "capture that has ended");
    REFUSED(gpuc_stream_wait_event(side, joined), "capture that has ended");
    NEED(gpuc_event_record(joined, origin));
    tap_ok(!gpuc_event_wait(joined), "a new record makes the event real again");
}

static void nested(void)
{
    gpuc_graph *body, *graph;
    NEED(gpuc_capture_begin(origin));
    NEED(gpuc_submit(origin, gpuc_cmd_fill(cells, gpuc_int(3))));
    NEED(gpuc_capture_begin(side));
    NEED(gpuc_submit(side, cmd_add(left, -1)));
    NEED(gpuc_submit(side, cmd_add(right, 10)));
    NEED(gpuc_capture_end(side, &body));
    NEED(gpuc_submit(origin, gpuc_cmd_while(left, body, NULL)));
    NEED(gpuc_submit(origin, gpuc_cmd_record(joined)));
    REFUSED(gpuc_submit(origin, gpuc_cmd_fill(gpuc_view_slice(cells, 0, 9), gpuc_int(0))), "fill");
    NEED(gpuc_capture_end(origin, &graph));
    NEED(gpuc_submit(origin, gpuc_cmd_graph(graph)));
    NEED(gpuc_stream_wait_event(side, joined));
    tap_ok(element(side, right, 0) == 33, "a capture takes a loop that another made, and a record");
    gpuc_graph_release(body);
    gpuc_graph_release(graph);
}

#define SPOILS(call, words)                                                                    \
    do {                                                                                       \
        NEED(gpuc_capture_begin(origin));                                                      \
        NEED(gpuc_event_record(forked, origin));                                               \
        tap_ok(failed_with(call, GPUC_ERROR_ARGUMENT, "capture|" words) &&                     \
                   failed_with(gpuc_capture_end(origin, &none), GPUC_ERROR_ARGUMENT, words) && \
                   !none && !gpuc_stream_wait(origin),                                         \
               "refused, and so is the end: %s", #call);                                       \
    } while (0)

static void refusals(void)
{
    gpuc_graph *none = NULL, *empty = new_chain(device, NULL, 0, NULL);
    gpuc_exec *exec = new_exec(empty);
    gpuc_sparse *sparse;
    const gpuc_view ids = gpuc_view_as(cells, GPUC_U32);
    const gpuc_topology coo = {.rows = 200, .columns = 200, .sources = ids, .destinations = ids};
    uint64_t host[2] = {0, 0};
    bool done;
    SPOILS(gpuc_read(origin, host, sizeof host, cells), "a read or a write");
    SPOILS(gpuc_write(origin, cells, host, sizeof host), "a read or a write");
    SPOILS(gpuc_stream_wait(origin), "a wait or a poll");
    SPOILS(gpuc_stream_poll(origin, &done), "a wait or a poll");
    SPOILS(gpuc_event_wait(forked), "one of its events");
    SPOILS(gpuc_exec_launch(exec, origin), "a launch|gpuc_cmd_graph");
    SPOILS(gpuc_stream_wait_event(origin, joined), "from outside|gpuc_cmd_wait");
    SPOILS(gpuc_sparse_create(origin, &coo, NULL, &sparse), "a");

    REFUSED(gpuc_capture_end(origin, &none), "not being captured");
    NEED(gpuc_capture_begin(origin));
    REFUSED(gpuc_capture_begin(origin), "already");
    pass(forked, origin, side);
    NEED(gpuc_submit(side, cmd_add(right, 1)));
    REFUSED(gpuc_capture_end(side, &none), "only joined");
    REFUSED(gpuc_capture_end(origin, &none), "node 0 (scan)|not joined");

    gpuc_stream *brief = new_stream(device);
    NEED(gpuc_capture_begin(brief));
    NEED(gpuc_submit(brief, cmd_add(right, 1)));
    pass(forked, brief, side);
    gpuc_stream_release(brief);
    tap_ok(element(side, right, 0) == 33, "releasing the stream that began a capture ends it");
    gpuc_exec_release(exec);
    gpuc_graph_release(empty);
}

static void tests(const char *name)
{
    ledger book = {0};
    const gpuc_context_options options = counted_by(&book);
    device = open_device(name, &options);
    origin = gpuc_device_stream(device);
    side = new_stream(device);
    cells = new_view(device, GPUC_U64, 2);
    left = gpuc_view_slice(cells, 0, 1);
    right = gpuc_view_slice(cells, 1, 1);
    NEED(gpuc_event_create(device, NULL, &forked));
    NEED(gpuc_event_create(device, NULL, &joined));
    diamond();
    nested();
    refusals();
    NEED(gpuc_capture_begin(origin));
    gpuc_stream_release(side);
    gpuc_buffer_release(cells.buffer);
    gpuc_device_release(device);
    gpuc_event_release(forked);
    gpuc_event_release(joined);
    tap_ok(!book.live, "nothing is left, even of a capture that never ended");
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
