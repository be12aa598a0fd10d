/* The vendor example's kernel on a simulated card: on a stream, and captured into CUDA's graphs. */
#include "../cuda/card.h"

#define gpuc_plugin_entry vendor_entry
#include "../../examples/plugins/vendor.c"

#include <cuda.h>

enum { COUNT = 1000 };

static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_view words;
static int slow_execs;

static void count_slow_execs(void *user, gpuc_log_level level, const char *message)
{
    (void)user, (void)level;
    slow_execs += mentions(message, "node by node|capture cannot record");
}

static void open_with(const gpuc_plugin *(*entry)(const gpuc_host *))
{
    const gpuc_linked_plugin linked = {"vendor", entry};
    device =
        open_device("cuda", &(gpuc_context_options){.log = count_slow_execs,
                                                    .devices_path = "examples/plugins/vendor.xml",
                                                    .linked_plugins = &linked,
                                                    .linked_plugin_count = 1});
    stream = gpuc_device_stream(device);
    words = new_view(device, GPUC_U32, COUNT);
}

static void close_card(void)
{
    gpuc_buffer_release(words.buffer);
    gpuc_device_release(device);
}

static gpuc_command fill(int64_t value)
{
    return gpuc_cmd_fill(words, gpuc_int(value));
}

static gpuc_exec *exec_of(const gpuc_command *commands, size_t count, gpuc_node *nodes)
{
    gpuc_graph *graph = new_chain(device, commands, count, nodes);
    gpuc_exec *exec = new_exec(graph);
    gpuc_graph_release(graph);
    return exec;
}

/* Whether a launch is one CUDA graph that runs the vendor's kernel so often, with this result. */
static bool launches(gpuc_exec *exec, int vendor_kernels, uint64_t last)
{
    const sim_totals before = totals();
    uint64_t index = sim_launch_count();
    replay(device, exec);
    const sim_totals after = totals();
    for (sim_launch launch; sim_launch_get(index, &launch); index++)
        vendor_kernels -= !strcmp(launch.kernel, "vendor_fill");
    return !vendor_kernels && after.graph_launches == before.graph_launches + 1 &&
           !memcmp(after.stream_work, before.stream_work, sizeof after.stream_work) &&
           last_element(stream, words) == last;
}

static void test_stream(void)
{
    NEED(gpuc_submit(stream, fill(7)));
    tap_ok(last_element(stream, words) == 7 && !strcmp(last_launch().kernel, "vendor_fill") &&
               last_launch().block[0] == 128,
           "a fill is the vendor's kernel, with the threads of its template");
    NEED(gpuc_submit(stream, gpuc_cmd_fill(gpuc_view_every(words, 3), gpuc_int(8))));
    tap_ok(last_element(stream, words) == 8 && strcmp(last_launch().kernel, "vendor_fill") != 0,
           "a strided one is the CUDA plugin's");
}

static void test_changes(void)
{
    const gpuc_command commands[] = {gpuc_cmd_memset(words, 1, NULL), fill(2),
                                     gpuc_cmd_scan(words, words, NULL)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = exec_of(commands, LENGTH(commands), nodes);
    tap_ok(launches(exec, 1, 2 * COUNT), "its node is in the one CUDA graph, between the others");
    const uint64_t instantiations = totals().graph_instantiations;
    NEED(gpuc_exec_set(exec, nodes[1], fill(3)));
    tap_ok(launches(exec, 1, 3 * COUNT) && totals().graph_instantiations == instantiations,
           "a set changes it in place");
    NEED(gpuc_exec_enable(exec, nodes[1], false));
    tap_ok(launches(exec, 0, COUNT), "it can be disabled");
    NEED(gpuc_exec_enable(exec, nodes[1], true));
    tap_ok(launches(exec, 1, 3 * COUNT), "and enabled");
    NEED(gpuc_exec_set(exec, nodes[1], gpuc_cmd_memset(words, 4, NULL)));
    tap_ok(launches(exec, 0, 4 * COUNT), "the CUDA plugin's command can take its place");
    NEED(gpuc_exec_set(exec, nodes[2], fill(5)));
    tap_ok(launches(exec, 1, 5), "and the other way round");
    gpuc_exec_release(exec);
}

static void test_bodies(void)
{
    const gpuc_view left = new_view(device, GPUC_I64, 1);
    gpuc_command round[] = {fill(1), cmd_add(left, -1)};
    gpuc_node inner[2], nodes[2];
    gpuc_graph *body = new_chain(device, round, 2, inner);
    const gpuc_command commands[] = {gpuc_cmd_fill(left, gpuc_int(3)),
                                     gpuc_cmd_while(left, body, NULL)};
    gpuc_exec *exec = exec_of(commands, 2, nodes);
    tap_ok(launches(exec, 3, 1), "it runs in each round of a while, on the card");
    NEED(gpuc_graph_set(body, inner[0], fill(2)));
    NEED(gpuc_exec_set(exec, nodes[1], commands[1]));
    tap_ok(launches(exec, 3, 2), "and changes there");
    NEED(gpuc_exec_set(exec, nodes[0], gpuc_cmd_fill(left, gpuc_int(0))));
    tap_ok(launches(exec, 0, 2), "and does not run in a loop of no rounds");
    gpuc_exec_release(exec);
    gpuc_graph_release(body);
    gpuc_buffer_release(left.buffer);
}

/* A driver that fails a pop or a destroy keeps the thing, so this comes after the count of leaks.
 */
static void test_failures(void)
{
    gpuc_node node;
    gpuc_exec *exec = exec_of((gpuc_command[]){fill(0)}, 1, &node);
    int64_t value = 0, refusals = 0;
    bool whole = true;
    for (int64_t call = 1; !value && call < 1000; call++) {
        sim_fail_call((uint64_t)call, CUDA_ERROR_OUT_OF_MEMORY, true);
        const gpuc_status status = gpuc_exec_set(exec, node, fill(call));
        sim_fail_call(0, 0, false);
        refusals += status != GPUC_OK;
        value = status ? value : call;
        whole &= launches(exec, 1, (uint64_t)value);
    }
    tap_ok(whole && refusals && value,
           "a set is whole or absent when the driver fails during the capture");
    gpuc_exec_release(exec);
}

enum { TWICE = 8, WAITS = 9 }; /* the values that change what the awkward plugin queues */

static gpuc_status run_awkwardly(void *state, void *native, const gpuc_work *work)
{
    const uint64_t value = work->task->value[0];
    const gpuc_status status = run_fill(state, native, work);
    if (!status && value == WAITS)
        return check(state, "cuStreamSynchronize", (int)cuStreamSynchronize(native));
    return !status && value == TWICE ? run_fill(state, native, work) : status;
}

static const gpuc_plugin *awkward_entry(const gpuc_host *host)
{
    static gpuc_command_table commands;
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .commands = &commands};
    commands = *vendor_entry(host)->commands;
    commands.run = run_awkwardly;
    return &plugin;
}

static void test_awkward(void)
{
    gpuc_node node;
    gpuc_exec *exec = exec_of((gpuc_command[]){fill(1)}, 1, &node);
    NEED(gpuc_exec_set(exec, node, fill(TWICE)));
    tap_ok(launches(exec, 2, TWICE), "a set may capture more kernels than the node had");
    NEED(gpuc_exec_set(exec, node, fill(WAITS)));
    replay(device, exec);
    tap_ok(
        slow_execs == 1 && last_element(stream, words) == WAITS,
        "a plugin that waits in `run` cannot be captured, and runs node by node, with a warning");
    gpuc_exec_release(exec);
}

int main(void)
{
    open_with(vendor_entry);
    test_stream();
    test_changes();
    test_bodies();
    close_card();
    open_with(awkward_entry);
    test_awkward();
    close_card();
    check_nothing_is_left();
    open_with(vendor_entry);
    test_failures();
    close_card();
    return tap_done();
}
