/* What a graph and its execs promise. The conformance suite checks the bits that they compute. */
#include "../support/fixture.h"

static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_view counter;

/* What one launch adds to the counter. */
static uint64_t effect(gpuc_exec *exec)
{
    const uint64_t before = element(stream, counter, 0);
    NEED(gpuc_exec_launch(exec, stream));
    return element(stream, counter, 0) - before;
}

static uint64_t effect_of_graph(gpuc_graph *graph)
{
    gpuc_exec *exec = new_exec(graph);
    const uint64_t added = effect(exec);
    gpuc_exec_release(exec);
    return added;
}

static bool holds(gpuc_graph *graph, gpuc_node node, const gpuc_command *command)
{
    gpuc_command found;
    memset(&found, 0xff, sizeof found);
    return !gpuc_graph_get(graph, node, &found) &&
           memcmp((const char *)&found, (const char *)command, sizeof found) == 0;
}

static void get(void)
{
    const gpuc_view words = new_view(device, GPUC_U32, 64);
    const gpuc_view counted = gpuc_view_counted(gpuc_view_every(words, 2), counter);
    const gpuc_command commands[] = {
        gpuc_cmd_memset(words, 7, &(gpuc_memset_options){.width = 3, .pitch = 8}),
        gpuc_cmd_memset(words, 7, &(gpuc_memset_options){.width = 8}),
        gpuc_cmd_sequence(counted, &(gpuc_sequence_options){.step = gpuc_real(2), .batch = 1}),
        gpuc_cmd_select(words, counter, words, NULL),
    };
    gpuc_node nodes[LENGTH(commands)];
    gpuc_graph *graph = new_chain(device, commands, LENGTH(commands), nodes);
    bool same = true;
    for (size_t i = 0; i < LENGTH(commands); i++)
        same &= holds(graph, nodes[i], &commands[i]);
    tap_ok(same, "get gives each command as it was added, with no default filled in");
    gpuc_graph_release(graph);
    gpuc_buffer_release(words.buffer);
}

static void set(void)
{
    const gpuc_command commands[] = {cmd_add(counter, 1), cmd_add(counter, 10)};
    gpuc_node nodes[2];
    gpuc_graph *graph = new_chain(device, commands, 2, nodes);
    gpuc_exec *exec = new_exec(graph), *sibling = new_exec(graph);
    tap_ok(element(stream, counter, 0) == 0, "adding and instantiating run nothing");

    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_exec_set(exec, nodes[1], cmd_add(counter, 100)));
    tap_ok(element(stream, counter, 0) == 11, "a set leaves an earlier launch alone");
    tap_ok(effect(exec) == 101, "and changes the next");
    tap_ok(effect(exec) == 101, "and the one after");
    tap_ok(effect(sibling) == 11, "another exec of the graph is as it was");
    tap_ok(holds(graph, nodes[1], &commands[1]) && effect_of_graph(graph) == 11, "so is the graph");

    NEED(gpuc_graph_add(graph, cmd_add(counter, 1000), nodes, 2, NULL));
    tap_ok(effect(exec) == 101 && effect_of_graph(graph) == 1011,
           "an exec does not follow its graph");
    gpuc_graph_release(graph);
    NEED(gpuc_exec_set(exec, nodes[0], gpuc_cmd_fill(gpuc_view_slice(counter, 0, 0), gpuc_int(0))));
    tap_ok(effect(exec) == 100, "or need it, even to empty a node and change its kind");

    const uint64_t before = element(stream, counter, 0), rounds = 300;
    for (uint64_t round = 1; round <= rounds; round++) {
        NEED(gpuc_exec_set(exec, nodes[1], cmd_add(counter, (int64_t)round)));
        NEED(gpuc_exec_launch(exec, stream));
    }
    tap_ok(element(stream, counter, 0) - before == rounds * (rounds + 1) / 2,
           "each of many launches in flight has the command that was set before it");
    gpuc_exec_release(exec);
    gpuc_exec_release(sibling);
}

/* Two launches at once would lose an addition, which passes through a long view and back. */
static void launches_take_turns(void)
{
    enum { LAUNCHES = 24, STREAMS = 3 };
    const gpuc_view view = new_view(device, GPUC_U32, 40000), first = gpuc_view_slice(view, 0, 1);
    const gpuc_view last = gpuc_view_slice(view, view.count - 1, 1);
    const gpuc_scan_options highest = {.op = GPUC_MAX};
    const gpuc_command commands[] = {gpuc_cmd_scan(view, view, &highest), cmd_add(last, 1),
                                     gpuc_cmd_copy(first, last, NULL)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_graph *graph = new_chain(device, commands, LENGTH(commands), nodes);
    gpuc_exec *exec = new_exec(graph);
    gpuc_stream *streams[STREAMS] = {new_stream(device), new_stream(device), new_stream(device)};
    for (int i = 0; i < LAUNCHES; i++)
        NEED(gpuc_exec_launch(exec, streams[i % STREAMS]));
    tap_ok(element(streams[(LAUNCHES - 1) % STREAMS], view, 0) == LAUNCHES,
           "launches on three streams run one after another");
    for (int i = 0; i < STREAMS; i++)
        gpuc_stream_release(streams[i]);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(view.buffer);
}

static void wide_graph(void)
{
    enum { WIDTH = 1500 };
    static gpuc_node nodes[WIDTH];
    const gpuc_view cells = new_view(device, GPUC_U32, WIDTH);
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    for (uint32_t i = 0; i < WIDTH; i++)
        NEED(gpuc_graph_add(graph, gpuc_cmd_memset(gpuc_view_slice(cells, i, 1), i + 1, NULL), NULL,
                            0, &nodes[i]));
    NEED(gpuc_graph_add(graph, gpuc_cmd_reduce(counter, cells, NULL), nodes, WIDTH, NULL));
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(element(stream, counter, 0) == WIDTH * (WIDTH + 1) / 2, "a node waits for %d others",
           WIDTH);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(cells.buffer);
}

static void tests(const char *name)
{
    device = open_device(name, &(gpuc_context_options){.devices_text = NOTHING_INLINE});
    stream = gpuc_device_stream(device);
    counter = new_view(device, GPUC_U64, 1);
    get();
    set();
    launches_take_turns();
    wide_graph();
    gpuc_buffer_release(counter.buffer);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
