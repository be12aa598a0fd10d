/* The rules for the arguments of calls, commands apart. */
#include "../support/fixture.h"

static gpuc_context *context;
static gpuc_device *device, *other;
static gpuc_stream *stream;
static int releases;

static void count_release(void *user, void *memory)
{
    (void)user;
    (void)memory;
    releases++;
}

static void contexts_and_devices(void)
{
    gpuc_context *no_context = NULL;
    gpuc_device *no_device = NULL;
    const gpuc_device_info *list;
    const gpuc_definition *definitions;
    gpuc_definition definition;
    gpuc_attribute value;
    const char *text;
    size_t count;
    typedef gpuc_context_options options;
    REFUSED(gpuc_context_create(NULL, NULL), "context|NULL");
    REFUSED(gpuc_context_create(&(options){.reserved[6] = 1}, &no_context), "reserved");
    REFUSED(gpuc_context_create(&(options){.allocate = ledger_allocate}, &no_context), "free");
    REFUSED(gpuc_context_create(&(options){.free = ledger_free}, &no_context), "allocate");
    FAILS(gpuc_context_create(&(options){.devices_path = "build/absent.xml"}, &no_context),
          GPUC_ERROR_FILE, "build/absent.xml");
    REFUSED(gpuc_context_devices(NULL, &list, &count), "context|NULL");
    REFUSED(gpuc_context_devices(context, NULL, &count), "devices|NULL");
    REFUSED(gpuc_context_devices(context, &list, NULL), "count|NULL");
    REFUSED(gpuc_context_explain(NULL, &text), "context|NULL");
    REFUSED(gpuc_context_explain(context, NULL), "text|NULL");
    REFUSED(gpuc_context_attribute(context, NULL, "NAME", &value), "id|NULL");
    FAILS(gpuc_context_attribute(context, "cpu:7", "NAME", &value), GPUC_ERROR_NOT_FOUND, "cpu:7");

    REFUSED(gpuc_device_open(context, "cpu", NULL), "device|NULL");
    FAILS(gpuc_device_open(context, "abacus", &no_device), GPUC_ERROR_NOT_FOUND, "abacus");
    FAILS(gpuc_device_open(context, "cpu:7", &no_device), GPUC_ERROR_NOT_FOUND, "cpu:7");
    REFUSED(gpuc_device_memory(NULL, NULL, NULL), "device|NULL");
    REFUSED(gpuc_device_attribute(NULL, "NAME", &value), "device|NULL");
    REFUSED(gpuc_device_attribute(device, NULL, &value), "name|NULL");
    REFUSED(gpuc_device_attribute(device, "NAME", NULL), "value|NULL");
    FAILS(gpuc_device_attribute(device, "COLOUR", &value), GPUC_ERROR_NOT_FOUND, "COLOUR");
    REFUSED(gpuc_device_definition(device, NULL, &definition), "id|NULL");
    FAILS(gpuc_device_definition(device, "no.such", &definition), GPUC_ERROR_NOT_FOUND, "no.such");
    REFUSED(gpuc_device_definitions(device, &definitions, NULL), "count|NULL");
    REFUSED(gpuc_function_check(context, "cuda", NULL), "function|NULL");
    tap_ok(!no_context && !no_device, "no refused call gave a context or a device");

    uint64_t available = 0, total = 0;
    tap_ok(!gpuc_device_memory(device, &available, NULL) &&
               !gpuc_device_memory(device, NULL, &total) && available && available <= total,
           "either figure of a device's memory can be asked for alone");
}

static void buffers(void)
{
    static uint64_t memory[2];
    gpuc_buffer *made = NULL;
    typedef gpuc_buffer_options options;
    const options misaligned = {.wrap = (char *)memory + 1, .release = count_release};
    const options wrapped = {.wrap = memory, .release = count_release};
    REFUSED(gpuc_buffer_create(NULL, GPUC_U8, 1, NULL, &made), "device|NULL");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, 1, NULL, NULL), "buffer|NULL");
    REFUSED(gpuc_buffer_create(device, 0, 1, NULL, &made), "type");
    REFUSED(gpuc_buffer_create(device, 3 << 8 | GPUC_FLOAT, 1, NULL, &made), "type");
    REFUSED(gpuc_buffer_create(device, GPUC_BYTES(0), 1, NULL, &made), "type");
    REFUSED(gpuc_buffer_create(device, GPUC_BYTES(129), 1, NULL, &made), "type|129|128");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, 1, &(options){.memory = 2}, &made), "memory|2");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, 1, &(options){.reserved[6] = 1}, &made),
            "reserved");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, 1, &(options){.release = count_release}, &made),
            "release|wrap");
    REFUSED(gpuc_buffer_create(device, GPUC_U32, 1, &misaligned, &made), "wrap|aligned");
    /* In bytes, these wrap round to 8. */
    REFUSED(gpuc_buffer_create(device, GPUC_U64, (UINT64_C(1) << 61) + 1, &wrapped, &made),
            "count|2305843009213693953");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, 8, &(options){.rows = UINT64_C(1) << 57}, &made),
            "rows");
    REFUSED(gpuc_buffer_create(device, GPUC_U8, UINT64_MAX, &(options){.rows = 1}, &made), "count");
    FAILS(gpuc_buffer_create(device, GPUC_U8, UINT64_C(1) << 60, NULL, &made), GPUC_ERROR_MEMORY,
          "1152921504606846976");
    tap_ok(!made && !releases, "no refused call gave a buffer, or released wrapped memory");
}

static void transfers(void)
{
    const gpuc_view view = new_view(device, GPUC_I32, 4), foreign = new_view(other, GPUC_I32, 4);
    int32_t host[4] = {1, 2, 3, 4};
    REFUSED(gpuc_read(NULL, host, sizeof host, view), "stream|NULL");
    REFUSED(gpuc_read(stream, NULL, sizeof host, view), "host|NULL");
    REFUSED(gpuc_read(stream, host, 15, view), "host_bytes|15|16");
    REFUSED(gpuc_read(stream, host, sizeof host, foreign), "view|device");
    REFUSED(gpuc_read(stream, host, sizeof host, (gpuc_view){0}), "view");
    REFUSED(gpuc_write(NULL, view, host, sizeof host), "stream|NULL");
    REFUSED(gpuc_write(stream, view, NULL, sizeof host), "host|NULL");
    REFUSED(gpuc_write(stream, view, host, 15), "host_bytes|15|16");
    REFUSED(gpuc_write(stream, gpuc_view_slice(view, 2, 3), host, sizeof host),
            "view|past the end");
    tap_ok(host[0] == 1 && element(stream, view, 0) == 0 && element(stream, view, 2) == 0,
           "no refused read or write moved anything");
    tap_ok(!gpuc_read(stream, NULL, 0, gpuc_view_slice(view, 4, 0)), "an empty read needs no host");
    gpuc_buffer_release(view.buffer);
    gpuc_buffer_release(foreign.buffer);
}

static void streams_and_events(void)
{
    typedef gpuc_stream_options options;
    gpuc_stream *made = NULL;
    gpuc_event *event;
    bool done;
    NEED(gpuc_event_create(device, NULL, &event));
    REFUSED(gpuc_stream_create(NULL, NULL, &made), "device|NULL");
    REFUSED(gpuc_stream_create(device, NULL, NULL), "stream|NULL");
    REFUSED(gpuc_stream_create(device, &(options){.reserved[6] = 1}, &made), "reserved");
    tap_ok(gpuc_stream_create(device, &(options){.wrap = &done}, &made) &&
               mentions(gpuc_last_error(), "wrap") && !made,
           "the CPU has no native stream to wrap");
    tap_ok(!gpuc_stream_native(stream), "or to give out");
    REFUSED(gpuc_submit(NULL, (gpuc_command){0}), "stream|NULL");
    REFUSED(gpuc_command_check(NULL, (gpuc_command){0}, NULL), "device|NULL");
    REFUSED(gpuc_stream_wait(NULL), "stream|NULL");
    REFUSED(gpuc_stream_poll(NULL, &done), "stream|NULL");
    REFUSED(gpuc_stream_poll(stream, NULL), "done|NULL");
    REFUSED(gpuc_event_create(NULL, NULL, &event), "device|NULL");
    REFUSED(gpuc_event_create(device, NULL, NULL), "event|NULL");
    REFUSED(gpuc_event_record(NULL, stream), "event|NULL");
    REFUSED(gpuc_event_record(event, NULL), "stream|NULL");
    REFUSED(gpuc_event_record(event, gpuc_device_stream(other)), "stream|device");
    REFUSED(gpuc_event_wait(NULL), "event|NULL");
    REFUSED(gpuc_event_poll(NULL, &done), "event|NULL");
    REFUSED(gpuc_event_poll(event, NULL), "done|NULL");
    REFUSED(gpuc_stream_wait_event(NULL, event), "stream|NULL");
    REFUSED(gpuc_stream_wait_event(stream, NULL), "event|NULL");
    gpuc_event_release(event);
}

static void graphs(void)
{
    const gpuc_view view = new_view(device, GPUC_I32, 1);
    gpuc_command command = cmd_add(view, 1);
    gpuc_node node, stranger, added = 0;
    gpuc_graph *graph = new_chain(device, &command, 1, &node);
    gpuc_graph *second = new_chain(device, &command, 1, &stranger);
    gpuc_exec *exec = new_exec(graph);
    const gpuc_node twice[] = {node, node}, mixed[] = {node, stranger}, none[] = {0};
    REFUSED(gpuc_graph_create(NULL, &graph), "device|NULL");
    REFUSED(gpuc_graph_create(device, NULL), "graph|NULL");
    REFUSED(gpuc_graph_add(NULL, command, NULL, 0, &added), "graph|NULL");
    REFUSED(gpuc_graph_add(graph, command, NULL, 1, &added), "dependencies|NULL");
    REFUSED(gpuc_graph_add(graph, command, twice, 2, &added), "dependencies[1]|twice");
    REFUSED(gpuc_graph_add(graph, command, mixed, 2, &added), "dependencies[1]|no node");
    REFUSED(gpuc_graph_add(graph, command, none, 1, &added), "dependencies[0]|no node");
    REFUSED(gpuc_graph_get(NULL, node, &command), "graph|NULL");
    REFUSED(gpuc_graph_get(graph, node, NULL), "command|NULL");
    REFUSED(gpuc_graph_get(graph, 0, &command), "node");
    REFUSED(gpuc_graph_get(graph, stranger, &command), "node");
    REFUSED(gpuc_graph_instantiate(NULL, &exec), "graph|NULL");
    REFUSED(gpuc_graph_instantiate(graph, NULL), "exec|NULL");
    REFUSED(gpuc_exec_set(NULL, node, command), "exec|NULL");
    REFUSED(gpuc_exec_set(exec, 0, command), "node");
    REFUSED(gpuc_exec_set(exec, stranger, command), "node");
    REFUSED(gpuc_exec_launch(NULL, stream), "exec|NULL");
    REFUSED(gpuc_exec_launch(exec, NULL), "stream|NULL");
    REFUSED(gpuc_exec_launch(exec, gpuc_device_stream(other)), "stream|device");
    tap_ok(!added, "no refused call gave a node");

    NEED(gpuc_graph_add(graph, cmd_add(view, 10), &node, 1, &added));
    REFUSED(gpuc_exec_set(exec, added, command), "node");
    gpuc_exec_release(exec);
    exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    tap_ok(element(stream, view, 0) == 11, "the graph has only the nodes that it accepted");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_graph_release(second);
    gpuc_buffer_release(view.buffer);
}

static void statuses(void)
{
#define HAS_ITS_TEXT(name, number, text) &&strcmp(gpuc_status_text(number), text) == 0
    tap_ok(true GPUC__STATUSES(HAS_ITS_TEXT), "each status has its text");
    tap_ok(gpuc_status_text((gpuc_status)1000) != NULL, "and so has a number that is none");

    /* Releasing NULL does nothing, so the message stays too. */
    const gpuc_status status = gpuc_stream_wait(NULL);
    gpuc_context_release(NULL);
    gpuc_device_release(NULL);
    gpuc_buffer_release(NULL);
    gpuc_stream_release(NULL);
    gpuc_event_release(NULL);
    gpuc_graph_release(NULL);
    gpuc_exec_release(NULL);
    tap_ok(failed_with(status, GPUC_ERROR_ARGUMENT, "gpuc_stream_wait"), "NULL may be released");
}

int main(void)
{
    NEED(gpuc_context_create(NULL, &context));
    NEED(gpuc_device_open(context, "cpu", &device));
    other = open_device("cpu", NULL);
    stream = gpuc_device_stream(device);
    contexts_and_devices();
    buffers();
    transfers();
    streams_and_events();
    graphs();
    statuses();
    gpuc_device_release(other);
    gpuc_device_release(device);
    gpuc_context_release(context);
    return tap_done();
}
