/* How a fault comes back: from the next wait of its own stream, once, whichever call that is. The
 * conformance suite has what each command leaves behind. */
#include "../support/fixture.h"

#include <sched.h>

enum { COUNT = 8 };

static gpuc_stream *stream;
static gpuc_view gathered;
static gpuc_command faulty, sound;

static void reported_once(gpuc_status status, const char *by)
{
    tap_ok(failed_with(status, GPUC_ERROR_RANGE, "gather|index") && !gpuc_stream_wait(stream),
           "a fault is reported once, by %s", by);
}

static void by_each_wait(gpuc_stream *other)
{
    uint32_t values[COUNT];
    bool done = false;
    gpuc_status status;
    NEED(gpuc_submit(stream, faulty));
    tap_ok(!gpuc_submit(stream, faulty) && !gpuc_submit(stream, sound),
           "a submit reports no fault");
    tap_ok(!gpuc_stream_wait(other), "and nor does another stream");
    reported_once(gpuc_stream_wait(stream),
                  "a wait, though there were two and sound work followed");
    NEED(gpuc_submit(stream, faulty));
    reported_once(gpuc_read(stream, values, sizeof values, gathered), "a read");
    NEED(gpuc_submit(stream, faulty));
    while (!(status = gpuc_stream_poll(stream, &done)) && !done)
        sched_yield();
    reported_once(status, "a poll");
    tap_ok(element(stream, gathered, 0) == 7 && element(stream, gathered, COUNT - 1) == 0,
           "the element with the faulty index is as it was, and the others are right");
}

static void from_launches(gpuc_device *device, gpuc_stream *other)
{
    gpuc_node node;
    gpuc_graph *graph = new_chain(device, &faulty, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_exec_set(exec, node, sound));
    NEED(gpuc_exec_launch(exec, other));
    tap_ok(!gpuc_stream_wait(other), "a launch's fault does not pass to the exec's next stream");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    reported_once(gpuc_stream_wait(stream), "the launch's own stream, after the exec has gone");
}

static void tests(const char *name)
{
    gpuc_device *device = open_device(name, NULL);
    gpuc_stream *other = new_stream(device);
    stream = gpuc_device_stream(device);
    const gpuc_view table = new_view(device, GPUC_U32, COUNT),
                    indices = new_view(device, GPUC_U32, COUNT);
    gathered = new_view(device, GPUC_U32, COUNT);
    faulty = gpuc_cmd_gather(gathered, gpuc_view_slice(table, 0, COUNT - 1), indices, NULL);
    sound = gpuc_cmd_gather(gpuc_view_slice(gathered, 0, 1), table, gpuc_view_slice(indices, 0, 1),
                            NULL);
    NEED(gpuc_submit(stream, gpuc_cmd_fill(table, gpuc_int(7))));
    NEED(gpuc_submit(stream, gpuc_cmd_sequence(indices, NULL)));
    if (strcmp(name, "toy") == 0) {
        gpuc_command_info info;
        NEED(gpuc_command_check(device, faulty, &info));
        tap_ok(info.staged, "the toy's gather is staged");
    }
    by_each_wait(other);
    from_launches(device, other);
    gpuc_buffer_release(table.buffer);
    gpuc_buffer_release(indices.buffer);
    gpuc_buffer_release(gathered.buffer);
    gpuc_stream_release(other);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    tests("toy");
    return for_each_device(count, arguments, tests);
}
