/* A declined command goes to the extended template's plugin, then through the CPU, with a reason.
 * The conformance suite also runs on the toy device, for the bits of every staged command. */
#include "../support/fixture.h"
#include "plugins/toy.h"

enum { COUNT = 100 };

static const char reason[] = "the device only fills dense views";

static char said[4000];
static int warnings;

static void record(void *user, gpuc_log_level level, const char *message)
{
    (void)user;
    warnings += level == GPUC_LOG_WARNING;
    snprintf(said + strlen(said), sizeof said - strlen(said), "%s;", message);
}

static void clear_log(void)
{
    said[0] = '\0';
    warnings = 0;
}

static gpuc_command_info check(gpuc_device *device, gpuc_command command)
{
    gpuc_command_info info;
    memset(&info, 0xff, sizeof info);
    NEED(gpuc_command_check(device, command, &info));
    return info;
}

static void submit(gpuc_stream *stream, gpuc_command command)
{
    clear_log();
    NEED(gpuc_submit(stream, command));
}

static void chain_of_plugins(gpuc_device *device, gpuc_view words)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_command fill = gpuc_cmd_fill(words, gpuc_int(5));
    const gpuc_command signed_fill = gpuc_cmd_fill(gpuc_view_as(words, GPUC_I32), gpuc_int(2));
    const gpuc_command scan = gpuc_cmd_scan(words, words, NULL);
    submit(stream, fill);
    tap_ok(strcmp(said, "extra ran;") == 0 && last_element(stream, words) == 5,
           "the extending plugin comes first, on the root's memory and native stream");
    submit(stream, signed_fill);
    tap_ok(strcmp(said, "toy ran;") == 0 && last_element(stream, words) == 2,
           "what it declines goes to the one that it extends, with no warning");
    submit(stream, scan);
    tap_ok(last_element(stream, words) == 2 * COUNT, "what both decline passes through the CPU");
    tap_ok(warnings == 1 && mentions(said, "toy:0|scan|CPU") && mentions(said, reason),
           "and the log names the device, the command and the reason");

    const gpuc_command_info extra = check(device, fill), root = check(device, signed_fill);
    const gpuc_command_info staged = check(device, scan);
    tap_ok(!extra.staged && !extra.reason[0] && extra.scratch_bytes == 100 && !root.staged &&
               !root.scratch_bytes,
           "a check gives the scratch of the plugin that accepts");
    tap_ok(staged.staged && mentions(staged.reason, reason) &&
               last_element(stream, words) == 2 * COUNT,
           "or the reason for staging, and runs nothing");
}

static void unknown_fields(gpuc_device *device, gpuc_view words, gpuc_view held)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_command strided = gpuc_cmd_fill(gpuc_view_every(words, 2), gpuc_int(7));
    const gpuc_command counted = gpuc_cmd_fill(gpuc_view_counted(words, held), gpuc_int(9));
    submit(stream, gpuc_cmd_fill(words, gpuc_int(1)));
    submit(stream, gpuc_cmd_fill(held, gpuc_int(3)));
    submit(stream, strided);
    submit(stream, counted);
    tap_ok(check(device, strided).staged && check(device, counted).staged &&
               element(stream, words, 2) == 9 && element(stream, words, 3) == 1 &&
               element(stream, words, 4) == 7,
           "a stride or a held count that no plugin knows is staged, and not dropped");
}

static void graphs(gpuc_device *device, gpuc_view words, gpuc_view held)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_command commands[] = {gpuc_cmd_sequence(words, NULL),
                                     gpuc_cmd_fill(held, gpuc_int(10)),
                                     gpuc_cmd_scan(words, gpuc_view_counted(words, held), NULL)};
    gpuc_node nodes[LENGTH(commands)];
    clear_log();
    gpuc_graph *graph = new_chain(device, commands, LENGTH(commands), nodes);
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(element(stream, words, 9) == 45 && element(stream, words, 10) == 10 &&
               mentions(said, "extra ran;toy ran;") && mentions(said, reason),
           "one graph has a node for each of the three");
    NEED(gpuc_exec_set(exec, nodes[0], gpuc_cmd_memset(words, 3, NULL)));
    NEED(gpuc_exec_set(exec, nodes[2], gpuc_cmd_fill(gpuc_view_slice(words, 9, 1), gpuc_int(8))));
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(element(stream, words, 9) == 8 && element(stream, words, 10) == 3,
           "a set moves nodes between a plugin and the CPU");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
}

static void queued_failure(gpuc_stream *stream, gpuc_view held)
{
    uint64_t value;
    submit(stream, gpuc_cmd_fill(held, gpuc_uint(TOY_POISON)));
    FAILS(gpuc_stream_wait(stream), GPUC_ERROR_DEVICE, "poisoned");
    submit(stream, gpuc_cmd_fill(held, gpuc_uint(TOY_POISON)));
    FAILS(gpuc_read(stream, &value, sizeof value, held), GPUC_ERROR_DEVICE, "poisoned");
    submit(stream, gpuc_cmd_fill(held, gpuc_uint(TOY_POISON)));
    const gpuc_status staged = gpuc_submit(stream, cmd_add(held, 1));
    tap_ok(failed_with(staged ? staged : gpuc_stream_wait(stream), GPUC_ERROR_DEVICE, "poisoned"),
           "staging does not swallow the failure of earlier work");
}

static void forbidden(void)
{
    gpuc_device *device = open_device("toy", &(gpuc_context_options){.forbid_staging = 1});
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view words = new_view(device, GPUC_I32, COUNT);
    const gpuc_command fill = gpuc_cmd_fill(words, gpuc_int(1));
    const gpuc_command scan = gpuc_cmd_scan(words, words, NULL);
    gpuc_node node;
    gpuc_graph *graph = new_chain(device, &fill, 1, &node);
    gpuc_exec *exec = new_exec(graph);
    FAILS(gpuc_graph_add(graph, scan, NULL, 0, NULL), GPUC_ERROR_UNSUPPORTED, reason);
    FAILS(gpuc_exec_set(exec, node, scan), GPUC_ERROR_UNSUPPORTED, reason);
    NEED(gpuc_exec_launch(exec, stream));
    FAILS(gpuc_submit(stream, scan), GPUC_ERROR_UNSUPPORTED, reason);
    FAILS(gpuc_command_check(device, scan, NULL), GPUC_ERROR_UNSUPPORTED, "staging|scan");
    tap_ok(last_element(stream, words) == 1, "forbidding staging leaves the plugins their work");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(words.buffer);
    gpuc_device_release(device);
}

// clang-format off
GPUC_FOR_EACH(add_one, (index(i), out(uint32_t, to), in(uint32_t, from)), { to[i] = from[i] + 1; });
// clang-format on

/* Views that start together share a copy on the host, or what is written back goes stale. */
static void shared_starts(gpuc_stream *stream, gpuc_view words, gpuc_view held)
{
    const gpuc_view half = gpuc_view_slice(words, 0, COUNT / 2);
    submit(stream, gpuc_cmd_sequence(words, NULL));
    submit(stream, gpuc_cmd_select(words, held, half, NULL));
    submit(stream, gpuc_cmd_for_each((gpuc_view[]){half, words}, 2, &add_one, NULL));
    tap_ok(element(stream, held, 0) == 49 && element(stream, words, 48) == 50 &&
               element(stream, words, 49) == 50 && element(stream, words, 50) == 50,
           "staged commands work in place on views of different lengths");
}

int main(void)
{
    gpuc_device *device = open_device("toy", &(gpuc_context_options){.log = record});
    const gpuc_view words = new_view(device, GPUC_U32, COUNT), held = new_view(device, GPUC_U64, 1);
    tap_ok(strcmp(gpuc_device_describe(device)->template_name, "toy-extra") == 0 &&
               !gpuc_buffer_host(words.buffer),
           "the toy opens with the extending template, and the host cannot reach its memory");
    chain_of_plugins(device, words);
    unknown_fields(device, words, held);
    shared_starts(gpuc_device_stream(device), words, held);
    graphs(device, words, held);
    queued_failure(gpuc_device_stream(device), held);
    forbidden();
    gpuc_buffer_release(words.buffer);
    gpuc_buffer_release(held.buffer);
    gpuc_device_release(device);
    return tap_done();
}
