/* What reaches the driver: graphs, and their updates. */
#include "card.h"

#include <cuda.h>

enum { COUNT = 20000, FEW = 100 };

/* Sets a node, launches, and says whether the driver's own exec was changed in place. */
static bool set_in_place(gpuc_device *device, gpuc_exec *exec, gpuc_node node, gpuc_command command)
{
    const sim_totals before = totals();
    NEED(gpuc_exec_set(exec, node, command));
    replay(device, exec);
    return totals().graph_updates > before.graph_updates &&
           totals().graph_instantiations == before.graph_instantiations;
}

static uint64_t calls_to_launch(gpuc_exec *exec, gpuc_stream *stream, CUcontext current)
{
    NEED(cuCtxSetCurrent(current));
    const uint64_t before = totals().calls;
    NEED(gpuc_exec_launch(exec, stream));
    return totals().calls - before;
}

static void test_launch_cost(gpuc_exec *exec, gpuc_stream *stream)
{
    CUcontext primary;
    NEED(cuDevicePrimaryCtxRetain(&primary, 0));
    tap_ok(calls_to_launch(exec, stream, primary) <= 6,
           "a launch in the card's own context takes six driver calls");
    tap_ok(calls_to_launch(exec, stream, NULL) <= 12, "and twelve outside it");
    NEED(gpuc_stream_wait(stream) || cuDevicePrimaryCtxRelease(0));
}

static void test_graph(gpuc_device *device)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view ones = new_view(device, GPUC_U32, COUNT),
                    sums = new_view(device, GPUC_U32, COUNT);
    const gpuc_view few = gpuc_view_slice(sums, 0, FEW);
    const gpuc_command commands[] = {gpuc_cmd_memset(ones, 1, NULL),
                                     gpuc_cmd_copy(sums, ones, NULL),
                                     gpuc_cmd_scan(sums, sums, NULL)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_graph *graph = new_chain(device, commands, LENGTH(commands), nodes);
    gpuc_exec *exec = new_exec(graph);

    const sim_totals before = totals();
    replay(device, exec);
    const sim_totals after = totals();
#define LAUNCHED(kind)                                 \
    (after.nodes_launched[CU_GRAPH_NODE_TYPE_##kind] - \
     before.nodes_launched[CU_GRAPH_NODE_TYPE_##kind])
    tap_ok(after.graph_launches == before.graph_launches + 1 &&
               !memcmp(after.stream_work, before.stream_work, sizeof after.stream_work),
           "a graph is one native launch, and nothing else");
    tap_ok(LAUNCHED(MEMSET) == 2 && LAUNCHED(MEMCPY) == 1 && LAUNCHED(KERNEL) == 1,
           "of a memset, a copy, and the scan's memset and kernel");
    tap_ok(last_element(stream, sums) == COUNT, "with the right result");
    test_launch_cost(exec, stream);

    tap_ok(set_in_place(device, exec, nodes[0], gpuc_cmd_memset(ones, 3, NULL)) &&
               last_element(stream, sums) == 3 * COUNT,
           "a memset's value is updated in place");
    tap_ok(!set_in_place(device, exec, nodes[2], gpuc_cmd_scan(few, few, NULL)) &&
               last_element(stream, few) == 3 * FEW && last_element(stream, sums) == 3,
           "a scan that no longer needs its memset makes a new native graph");
    tap_ok(!set_in_place(device, exec, nodes[2], commands[2]) &&
               last_element(stream, sums) == 3 * COUNT,
           "and so does one that needs it again");
    tap_ok(!set_in_place(device, exec, nodes[0], gpuc_cmd_fill(ones, gpuc_int(5))) &&
               last_launch().from_graph && last_element(stream, sums) == 5 * COUNT,
           "a kernel in a memset's place makes a new native graph");

    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(ones.buffer);
    gpuc_buffer_release(sums.buffer);
}

int main(void)
{
    gpuc_device *device = open_card("cuda:0", NULL);
    test_graph(device);
    gpuc_device_release(device);
    check_nothing_is_left();
    return tap_done();
}
