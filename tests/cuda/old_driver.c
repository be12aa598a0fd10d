/* A driver with no conditional nodes. It takes none of the toolkit's PTX, and the simulator runs no
 * machine code, so the commands here are those that need no built-in kernel. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"
#include "stamp.h"

#include <cuda.h>

static bool told_why;

static void watch_log(void *user, gpuc_log_level level, const char *message)
{
    (void)user, (void)level;
    told_why |= mentions(message, "conditional nodes|12.4|12.2");
}

int main(void)
{
    setenv("GPUCORE_SIM_DRIVER", "12.2", 1);
    gpuc_device *device =
        open_device("cuda:0", &(gpuc_context_options){.log = watch_log, .forbid_staging = 1});
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view words = new_view(device, GPUC_U32, 3);
    const gpuc_view first = gpuc_view_slice(words, 0, 1), second = gpuc_view_slice(words, 1, 1),
                    third = gpuc_view_slice(words, 2, 1);

    /* Each round shifts a zero one word nearer to the condition. */
    const gpuc_command shift[] = {gpuc_cmd_copy(first, second, NULL),
                                  gpuc_cmd_copy(second, third, NULL),
                                  cmd_stamp(third, &stamp_kernel, 0)};
    gpuc_node nodes[LENGTH(shift)];
    gpuc_graph *body = new_chain(device, shift, LENGTH(shift), nodes);
    gpuc_exec *plain = new_exec(body);
    replay(device, plain);
    tap_ok(totals().graph_launches == 1 && last_launch().from_graph,
           "a graph with a user's kernel is still one native launch");

    const gpuc_command commands[] = {gpuc_cmd_memset(words, 1, NULL),
                                     gpuc_cmd_while(first, body, NULL)};
    gpuc_graph *graph = new_chain(device, commands, LENGTH(commands), nodes);
    gpuc_exec *exec = new_exec(graph);
    const uint64_t kernels = sim_launch_count();
    replay(device, exec);
    tap_ok(sim_launch_count() == kernels + 3 && last_element(stream, first) == 0 &&
               !totals().nodes_added[CU_GRAPH_NODE_TYPE_CONDITIONAL],
           "a while runs its three rounds with no conditional node");
    tap_ok(told_why, "and the log says why");

    gpuc_exec_release(exec);
    gpuc_exec_release(plain);
    gpuc_graph_release(graph);
    gpuc_graph_release(body);
    gpuc_buffer_release(words.buffer);
    gpuc_device_release(device);
    check_nothing_is_left();
    return tap_done();
}
