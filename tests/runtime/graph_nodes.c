/* What is particular to callbacks, events, conditionals and twins, and to changes in flight. */
#include "../support/fixture.h"

#include <pthread.h>
#include <sched.h>

static gpuc_device *device;
static gpuc_stream *stream, *other;
static gpuc_view counter; /* page-locked */
static pthread_t caller;

/* A callback that holds up its stream until it is opened. */
typedef struct gate {
    atomic_bool open, in_caller;
} gate;

static void pass_gate(void *user)
{
    gate *self = user;
    self->in_caller = pthread_equal(pthread_self(), caller);
    while (!self->open)
        sched_yield();
}

static void double_counter(void *user)
{
    *(uint64_t *)user *= 2;
}

static gpuc_command cmd_double(void)
{
    return gpuc_cmd_host(double_counter, gpuc_buffer_host(counter.buffer),
                         &(gpuc_host_options){.writes = &counter, .write_count = 1});
}

static void reset(void)
{
    NEED(gpuc_submit(stream, gpuc_cmd_fill(counter, gpuc_int(0))));
    NEED(gpuc_stream_wait(stream));
}

static void callbacks(bool own_threads)
{
    gate through = {.open = true};
    reset();
    NEED(gpuc_submit(stream, cmd_add(counter, 3)));
    NEED(gpuc_submit(stream, cmd_double()));
    NEED(gpuc_submit(stream, cmd_add(counter, 1)));
    NEED(gpuc_submit(stream, gpuc_cmd_host(pass_gate, &through, NULL)));
    tap_ok(element(stream, counter, 0) == 7, "a callback takes its turn in a stream");
    if (own_threads)
        tap_ok(!through.in_caller, "and not in the caller, even one that waits");
}

/* Each launch is held up until every change has been made. */
static void changes_in_flight(void)
{
    gate shut = {0};
    gpuc_node nodes[3];
    const gpuc_command commands[] = {cmd_add(counter, 1), cmd_double(), gpuc_cmd_empty()};
    gpuc_graph *graph = new_chain(device, commands, 3, nodes);
    gpuc_exec *exec = new_exec(graph);
    reset();
    NEED(gpuc_submit(stream, gpuc_cmd_host(pass_gate, &shut, NULL)));
    NEED(gpuc_exec_launch(exec, stream)); /* 2 */
    NEED(gpuc_exec_enable(exec, nodes[1], false));
    NEED(gpuc_exec_launch(exec, other)); /* 3 */
    NEED(gpuc_graph_set(graph, nodes[2], cmd_add(counter, 10)));
    NEED(gpuc_exec_update(exec, graph));
    NEED(gpuc_exec_launch(exec, stream)); /* 14 */
    NEED(gpuc_exec_enable(exec, nodes[1], true));
    NEED(gpuc_exec_set(exec, nodes[0], gpuc_cmd_graph(graph)));
    NEED(gpuc_exec_launch(exec, stream)); /* ((14 + 1) * 2 + 10) * 2 + 10 */
    NEED(gpuc_exec_enable(exec, nodes[2], false));

    gpuc_command command;
    bool enabled = true;
    NEED(gpuc_exec_get(exec, nodes[2], &command, &enabled));
    tap_ok(command.kind == GPUC_CMD_SCAN && !enabled, "an exec's node can be read back");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    shut.open = true;
    tap_ok(element(stream, counter, 0) == 90, "each queued launch keeps what it was launched with");
}

static void event_nodes(void)
{
    gate shut = {0};
    gpuc_event *before, *after;
    gpuc_node nodes[3];
    NEED(gpuc_event_create(device, NULL, &before));
    NEED(gpuc_event_create(device, NULL, &after));
    const gpuc_command commands[] = {gpuc_cmd_wait(before), cmd_add(counter, 5),
                                     gpuc_cmd_record(after)};
    gpuc_graph *graph = new_chain(device, commands, 3, nodes);
    gpuc_exec *exec = new_exec(graph);
    reset();
    NEED(gpuc_submit(other, gpuc_cmd_host(pass_gate, &shut, NULL)));
    NEED(gpuc_submit(other, gpuc_cmd_fill(counter, gpuc_int(1))));
    NEED(gpuc_event_record(before, other));
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_stream_wait_event(other, after));
    NEED(gpuc_submit(other, cmd_double()));
    gpuc_event_release(before);
    gpuc_event_release(after);
    gpuc_graph_release(graph);
    gpuc_exec_release(exec);
    shut.open = true;
    tap_ok(element(other, counter, 0) == 12,
           "wait and record nodes order a graph with another stream");
    NEED(gpuc_stream_wait(stream));
}

static void timing(void)
{
    const gpuc_event_options timed = {.timed = true};
    gpuc_event *events[3], *plain;
    double first, second, whole, backwards;
    for (int i = 0; i < 3; i++)
        NEED(gpuc_event_create(device, &timed, &events[i]));
    NEED(gpuc_event_create(device, NULL, &plain));
    REFUSED(gpuc_event_elapsed(events[0], events[1], &first), "recorded");
    REFUSED(gpuc_event_elapsed(events[0], plain, &first), "to|timed");

    gpuc_node nodes[3];
    const gpuc_command commands[] = {cmd_add(counter, 1), gpuc_cmd_record(events[1]), cmd_double()};
    gpuc_graph *graph = new_chain(device, commands, 3, nodes);
    NEED(gpuc_event_record(events[0], stream));
    NEED(gpuc_submit(stream, gpuc_cmd_graph(graph)));
    NEED(gpuc_event_record(events[2], stream));
    NEED(gpuc_event_elapsed(events[0], events[1], &first));
    NEED(gpuc_event_elapsed(events[1], events[2], &second));
    NEED(gpuc_event_elapsed(events[0], events[2], &whole));
    NEED(gpuc_event_elapsed(events[2], events[0], &backwards));
    const double error = (first + second - whole) / whole;
    tap_ok(first > 0 && second >= 0 && error * error < 1e-6 && backwards == -whole,
           "the times between events, a node among them, follow their order and add up");
    for (int i = 0; i < 3; i++)
        gpuc_event_release(events[i]);
    gpuc_event_release(plain);
    gpuc_graph_release(graph);
}

static void conditions(void)
{
    const gpuc_view flags = new_view(device, GPUC_U64, 1);
    const gpuc_type types[] = {GPUC_U8, GPUC_I16, GPUC_U32, GPUC_I64};
    const gpuc_command add = cmd_add(counter, 1);
    gpuc_node node;
    gpuc_graph *body = new_chain(device, &add, 1, &node);
    bool right = true;
    for (size_t i = 0; i < LENGTH(types); i++) {
        const uint64_t bits = 8 * GPUC_TYPE_SIZE(types[i]), top = UINT64_C(1) << (bits - 1);
        const gpuc_command branch =
            gpuc_cmd_if(gpuc_view_slice(gpuc_view_as(flags, types[i]), 0, 1), body, NULL);
        reset();
        NEED(gpuc_submit(stream, gpuc_cmd_fill(flags, gpuc_uint(top))));
        NEED(gpuc_submit(stream, branch));
        NEED(gpuc_submit(stream, gpuc_cmd_fill(flags, gpuc_uint(0 - 2 * top))));
        NEED(gpuc_submit(stream, branch));
        right &= element(stream, counter, 0) == 1;
    }
    tap_ok(right, "a condition is all of its own bytes, and no others");

    const gpuc_command gather = gpuc_cmd_gather(counter, flags, flags, NULL);
    NEED(gpuc_graph_set(body, node, gather));
    NEED(gpuc_submit(stream, gpuc_cmd_fill(flags, gpuc_int(9))));
    NEED(gpuc_submit(stream, gpuc_cmd_if(flags, body, NULL)));
    FAILS(gpuc_stream_wait(stream), GPUC_ERROR_RANGE, "gather");

    NEED(gpuc_graph_set(body, node, cmd_double()));
    NEED(gpuc_graph_set(body, node, gpuc_cmd_graph(body)));
    REFUSED(gpuc_submit(stream, gpuc_cmd_while(flags, body, NULL)), "while|host, record or wait");
    gpuc_graph_release(body);
    gpuc_buffer_release(flags.buffer);
}

// clang-format off
GPUC_STRUCT(line, (), { uint32_t slope; uint64_t start; });
GPUC_FOR_EACH(draw, (uses(line), index(i), out(uint64_t, y), parameter(line, p)), {
    y[i] = p.start + p.slope * (i + 1);
});
// clang-format on

static void twins(void)
{
    static gpuc_kernel kernel = {
        .name = "draw",
        .parameter = GPUC_TYPE_OF(line),
        .arguments = {GPUC_FIELD(line, start), {GPUC_OUT}, GPUC_FIELD(line, slope)}};
    const line p = {3, 40};
    const gpuc_command command = gpuc_cmd_kernel(
        &counter, 1, &kernel, &(gpuc_kernel_options){.parameter = gpuc_bytes(&p, sizeof p)});
    kernel.twin = NULL;
    FAILS(gpuc_submit(stream, command), GPUC_ERROR_UNSUPPORTED, "draw|no twin");
    kernel.twin = &draw;
    gpuc_node nodes[2];
    gpuc_graph *graph = new_chain(device, (gpuc_command[]){command, cmd_double()}, 2, nodes);
    NEED(gpuc_submit(stream, gpuc_cmd_graph(graph)));
    tap_ok(element(stream, counter, 0) == 86,
           "a twin stands in for a kernel that has no other form");
    gpuc_graph_release(graph);
}

/* Two callbacks that can only finish together. */
static void meet(void *user)
{
    atomic_int *arrived = user;
    for (++*arrived; *arrived < 2;)
        sched_yield();
}

static void branches_run_together(void)
{
    gpuc_device *cpu = open_device(
        "cpu",
        &(gpuc_context_options){
            .devices_text = "<devices version='1'><override><match attribute='NAME' "
                            "glob='*'/><define id='cpu.threads'>2</define></override></devices>"});
    atomic_int arrived = 0;
    gpuc_node root;
    const gpuc_command nothing = gpuc_cmd_empty();
    gpuc_graph *graph = new_chain(cpu, &nothing, 1, &root);
    for (int i = 0; i < 2; i++)
        NEED(gpuc_graph_add(graph, gpuc_cmd_host(meet, &arrived, NULL), &root, 1, NULL));
    NEED(gpuc_submit(gpuc_device_stream(cpu), gpuc_cmd_graph(graph)));
    NEED(gpuc_stream_wait(gpuc_device_stream(cpu)));
    tap_ok(arrived == 2, "the CPU runs independent branches at the same time");
    gpuc_graph_release(graph);
    gpuc_device_release(cpu);
}

static void tests(const char *name)
{
    device = open_device(name, NULL);
    stream = gpuc_device_stream(device);
    other = new_stream(device);
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(device, GPUC_U64, 1, &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST},
                            &buffer));
    counter = gpuc_buffer_view(buffer);
    caller = pthread_self();
    /* The simulated driver works in whichever thread waits. */
    callbacks(strcmp(name, "cuda") != 0);
    changes_in_flight();
    event_nodes();
    timing();
    conditions();
    twins();
    if (strcmp(name, "cpu") == 0)
        branches_run_together();
    gpuc_stream_release(other);
    gpuc_buffer_release(buffer);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
