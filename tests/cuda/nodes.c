/* Every kind of node is the driver's own: one launch runs them all, and they change in place. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"
#include "stamp.h"

#include <cuda.h>

static gpuc_device *device;
static gpuc_stream *stream;
static sim_totals marked;

#define SINCE_MARK(field) (totals().field - marked.field)
#define LAUNCHED(kind) SINCE_MARK(nodes_launched[CU_GRAPH_NODE_TYPE_##kind])

/* Launches, and says whether the driver got that alone, and has made no graph since the mark. */
static bool launches_in_place(gpuc_exec *exec)
{
    const sim_totals before = totals();
    replay(device, exec);
    const sim_totals after = totals();
    return after.graph_launches == before.graph_launches + 1 && !SINCE_MARK(graph_instantiations) &&
           !memcmp(after.stream_work, before.stream_work, sizeof after.stream_work);
}

/* The graph is released, and the mark set. */
static gpuc_exec *instantiate(gpuc_graph *graph)
{
    gpuc_exec *exec = new_exec(graph);
    gpuc_graph_release(graph);
    marked = totals();
    return exec;
}

static void put(gpuc_view view, uint64_t value)
{
    NEED(gpuc_write(stream, view, &value, sizeof value));
}

static gpuc_graph *new_body(gpuc_command first, gpuc_command second)
{
    gpuc_graph *body;
    NEED(gpuc_graph_create(device, &body) || gpuc_graph_add(body, first, NULL, 0, NULL) ||
         gpuc_graph_add(body, second, NULL, 0, NULL));
    return body;
}

static void test_while(void)
{
    const gpuc_view words = new_view(device, GPUC_I32, 3);
    const gpuc_view left = gpuc_view_slice(words, 0, 1), sum = gpuc_view_slice(words, 1, 1),
                    other = gpuc_view_slice(words, 2, 1);
    gpuc_graph *body = new_body(cmd_add(left, -1), cmd_add(sum, 10));
    gpuc_graph *changed = new_body(cmd_add(left, -1), cmd_add(sum, 100));
    const gpuc_command loop = gpuc_cmd_while(left, body, NULL);
    gpuc_node node;
    gpuc_exec *exec = instantiate(new_chain(device, &loop, 1, &node));

    put(left, 5);
    tap_ok(launches_in_place(exec) && LAUNCHED(CONDITIONAL) == 1 && last_element(stream, sum) == 50,
           "a while of five rounds is one launch");
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 50, "and so is one of none");
    put(left, 2);
    NEED(gpuc_exec_enable(exec, node, false));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 50, "it is disabled in place");
    NEED(gpuc_exec_enable(exec, node, true));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 70, "and enabled again");
    put(left, 2);
    NEED(gpuc_exec_set(exec, node, gpuc_cmd_while(other, body, NULL)));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 70, "its condition changes so");
    NEED(gpuc_exec_set(exec, node, gpuc_cmd_while(left, changed, NULL)));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 270, "and the body's commands");
    put(left, 2);
    NEED(gpuc_exec_set(exec, node, gpuc_cmd_if(left, changed, NULL)));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 370, "and it becomes an if");

    gpuc_exec_release(exec);
    gpuc_graph_release(changed);
    gpuc_graph_release(body);
    gpuc_buffer_release(words.buffer);
}

/* Only the condition's top byte is set, or only its neighbours'. */
static void test_condition(gpuc_type type)
{
    const uint64_t top = UINT64_C(1) << (8 * GPUC_TYPE_SIZE(type) - 1);
    const gpuc_view flags = new_view(device, type, 3), flag = gpuc_view_slice(flags, 1, 1),
                    sum = new_view(device, GPUC_U32, 1);
    gpuc_graph *body = new_body(cmd_add(sum, 1), gpuc_cmd_empty());
    const gpuc_command command = gpuc_cmd_if(flag, body, NULL);
    gpuc_exec *exec = instantiate(new_chain(device, &command, 1, &(gpuc_node){0}));
    put(gpuc_view_slice(flags, 0, 1), UINT64_MAX);
    put(gpuc_view_slice(flags, 2, 1), UINT64_MAX);
    const bool skipped = launches_in_place(exec) && last_element(stream, sum) == 0;
    put(flag, top);
    tap_ok(skipped && launches_in_place(exec) && last_element(stream, sum) == 1,
           "an if reads exactly its %d bytes", (int)GPUC_TYPE_SIZE(type));
    gpuc_exec_release(exec);
    gpuc_graph_release(body);
    gpuc_buffer_release(sum.buffer);
    gpuc_buffer_release(flags.buffer);
}

static void test_nesting(void)
{
    const gpuc_view words = new_view(device, GPUC_I32, 3);
    const gpuc_view rows = gpuc_view_slice(words, 0, 1), columns = gpuc_view_slice(words, 1, 1),
                    sum = gpuc_view_slice(words, 2, 1);
    gpuc_graph *inner = new_body(cmd_add(columns, -1), cmd_add(sum, 1)), *nothing;
    NEED(gpuc_graph_create(device, &nothing));
    const gpuc_command row[] = {gpuc_cmd_copy(columns, rows, NULL),
                                gpuc_cmd_if(columns, nothing, NULL),
                                gpuc_cmd_while(columns, inner, NULL), cmd_add(rows, -1)};
    gpuc_node nodes[LENGTH(row)];
    gpuc_graph *outer = new_chain(device, row, LENGTH(row), nodes);
    const gpuc_command all[] = {gpuc_cmd_memset(rows, 4, NULL), gpuc_cmd_while(rows, outer, NULL),
                                cmd_add(sum, 100)};
    gpuc_exec *exec = instantiate(new_chain(device, all, LENGTH(all), nodes));
    tap_ok(launches_in_place(exec) && last_element(stream, sum) == 4 + 3 + 2 + 1 + 100,
           "nested loops, with an empty body among them, are one launch");
    NEED(gpuc_exec_set(exec, nodes[2], gpuc_cmd_if(sum, inner, NULL)));
    replay(device, exec);
    tap_ok(SINCE_MARK(graph_instantiations) == 1 && last_element(stream, sum) == 110 + 10 + 1,
           "a new conditional makes a new native graph");
    gpuc_exec_release(exec);
    gpuc_graph_release(outer);
    gpuc_graph_release(nothing);
    gpuc_graph_release(inner);
    gpuc_buffer_release(words.buffer);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void test_host(void)
{
    int first = 0, second = 0;
    const gpuc_command command = gpuc_cmd_host(count_call, &first, NULL);
    marked = totals();
    run(device, command);
    tap_ok(first == 1 && SINCE_MARK(stream_work[CU_GRAPH_NODE_TYPE_HOST]) == 1,
           "a host command is the driver's host function");
    gpuc_node node;
    gpuc_exec *exec = instantiate(new_chain(device, &command, 1, &node));
    tap_ok(launches_in_place(exec) && LAUNCHED(HOST) == 1 && first == 2, "or its host node");
    NEED(gpuc_exec_set(exec, node, gpuc_cmd_host(count_call, &second, NULL)));
    tap_ok(launches_in_place(exec) && first == 2 && second == 1, "which changes in place");
    NEED(gpuc_exec_enable(exec, node, false));
    tap_ok(launches_in_place(exec) && second == 1, "is disabled in place");
    NEED(gpuc_exec_enable(exec, node, true));
    tap_ok(launches_in_place(exec) && second == 2, "and is enabled again");
    gpuc_exec_release(exec);
}

/* The simulator runs only what is waited for. So this says whether the exec waits for the event. */
static bool waits_for(gpuc_exec *exec, gpuc_event *event, gpuc_stream *other)
{
    int calls = 0;
    NEED(gpuc_submit(other, gpuc_cmd_host(count_call, &calls, NULL)) ||
         gpuc_event_record(event, other));
    replay(device, exec);
    const bool waited = calls;
    NEED(gpuc_stream_wait(other));
    return waited;
}

/* And this whether the event marks the launch. */
static bool records(gpuc_exec *exec, gpuc_event *event)
{
    int calls = 0;
    NEED(gpuc_submit(stream, gpuc_cmd_host(count_call, &calls, NULL)) ||
         gpuc_exec_launch(exec, stream) || gpuc_event_wait(event));
    const bool recorded = calls;
    NEED(gpuc_stream_wait(stream));
    return recorded;
}

static void test_events(void)
{
    gpuc_stream *other = new_stream(device);
    gpuc_event *events[3];
    for (size_t i = 0; i < LENGTH(events); i++)
        NEED(gpuc_event_create(device, NULL, &events[i]));
    const gpuc_command commands[] = {gpuc_cmd_wait(events[0]), gpuc_cmd_record(events[1])};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = instantiate(new_chain(device, commands, LENGTH(commands), nodes));
    tap_ok(launches_in_place(exec) && LAUNCHED(WAIT_EVENT) == 1 && LAUNCHED(EVENT_RECORD) == 1 &&
               waits_for(exec, events[0], other) && records(exec, events[1]),
           "events are the driver's nodes");
    NEED(gpuc_exec_enable(exec, nodes[0], false) || gpuc_exec_enable(exec, nodes[1], false));
    tap_ok(!waits_for(exec, events[0], other) && !records(exec, events[1]) &&
               launches_in_place(exec),
           "they are disabled in place");
    NEED(gpuc_exec_enable(exec, nodes[0], true) || gpuc_exec_enable(exec, nodes[1], true) ||
         gpuc_exec_set(exec, nodes[0], gpuc_cmd_wait(events[2])) ||
         gpuc_exec_set(exec, nodes[1], gpuc_cmd_record(events[0])));
    tap_ok(waits_for(exec, events[2], other) && records(exec, events[0]) &&
               !records(exec, events[1]) && launches_in_place(exec),
           "and take other events");
    gpuc_exec_release(exec);
    for (size_t i = 0; i < LENGTH(events); i++)
        gpuc_event_release(events[i]);
    gpuc_stream_release(other);
}

static void test_timing(void)
{
    const gpuc_event_options timed = {.timed = 1};
    gpuc_event *from, *to;
    double seconds = 0;
    NEED(gpuc_event_create(device, &timed, &from) || gpuc_event_create(device, &timed, &to));
    REFUSED(gpuc_event_elapsed(from, to, &seconds), "recorded");
    const gpuc_command commands[] = {gpuc_cmd_record(from), gpuc_cmd_record(to)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = instantiate(new_chain(device, commands, LENGTH(commands), nodes));
    NEED(gpuc_exec_launch(exec, stream) || gpuc_event_elapsed(from, to, &seconds));
    tap_ok(seconds > 0.9e-6 && seconds < 1.1e-6, "record nodes are a simulated microsecond apart");
    gpuc_exec_release(exec);
    gpuc_event_release(from);
    gpuc_event_release(to);
}

static void test_kernel_and_rows(void)
{
    const gpuc_view words = new_view(device, GPUC_U32, 40), few = gpuc_view_slice(words, 0, 20);
    gpuc_memset_options rows = {.width = 3, .pitch = 10};
    const gpuc_command commands[] = {cmd_stamp(few, &stamp_kernel, 1),
                                     gpuc_cmd_memset(words, 2, &rows)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = instantiate(new_chain(device, commands, LENGTH(commands), nodes));
    tap_ok(launches_in_place(exec) && LAUNCHED(KERNEL) == 1 && LAUNCHED(MEMSET) == 1 &&
               element(stream, words, 12) == 2 && element(stream, words, 13) == 1,
           "a user's kernel is one node, and so is a pitched memset");
    NEED(gpuc_exec_set(exec, nodes[0], cmd_stamp(words, &stamp_kernel, 3)) ||
         gpuc_exec_set(exec, nodes[1], gpuc_cmd_memset(words, 4, &rows)));
    tap_ok(launches_in_place(exec) && element(stream, words, 32) == 4 &&
               element(stream, words, 33) == 3,
           "both change in place");
    NEED(gpuc_exec_set(exec, nodes[0], gpuc_cmd_fill(words, gpuc_int(5))));
    tap_ok(launches_in_place(exec) && element(stream, words, 33) == 5,
           "a built-in kernel takes the place of the user's");
    rows.width = 4;
    NEED(gpuc_exec_set(exec, nodes[1], gpuc_cmd_memset(words, 6, &rows)));
    replay(device, exec);
    tap_ok(SINCE_MARK(graph_instantiations) == 1 && element(stream, words, 33) == 6,
           "wider rows, which the driver refuses, make a new native graph");
    gpuc_exec_release(exec);
    gpuc_buffer_release(words.buffer);
}

int main(void)
{
    static const gpuc_type conditions[] = {GPUC_U8, GPUC_I16, GPUC_U32, GPUC_I64};
    setenv("GPUCORE_NVRTC", "no-such-library.so", 1);
    device = open_card("cuda:0", NULL);
    stream = gpuc_device_stream(device);
    test_while();
    for (size_t i = 0; i < LENGTH(conditions); i++)
        test_condition(conditions[i]);
    test_nesting();
    test_host();
    test_events();
    test_timing();
    test_kernel_and_rows();
    gpuc_device_release(device);
    check_nothing_is_left();
    return tap_done();
}
