/* The root plugin of the toy device: the minimal example, with native handles, a log of what it
 * ran, and streams that can fail. */
#include "toy.h"

#include "../../plugins/minimal.h"

typedef struct toy_stream {
    const gpuc_host *host;
    bool poisoned;
} toy_stream;

static gpuc_status toy_open(const gpuc_host *host, uint32_t ordinal, void **device, void **native)
{
    const gpuc_status status = open_minimal(host, ordinal, device, native);
    *native = TOY_NATIVE_DEVICE;
    return status;
}

static gpuc_status stream_create(void *device, void *wrap, void **stream, void **native)
{
    (void)wrap;
    *native = TOY_NATIVE_STREAM;
    return create_object(device, sizeof(toy_stream), stream);
}

static gpuc_status event_wait(void *event, bool *done)
{
    (void)event;
    if (done)
        *done = true;
    return GPUC_OK;
}

static gpuc_status stream_wait(void *handle, bool *done)
{
    toy_stream *stream = handle;
    if (!stream->poisoned)
        return event_wait(NULL, done);
    stream->poisoned = false;
    return stream->host->fail(GPUC_ERROR_DEVICE, "the toy was poisoned");
}

static gpuc_status event_create(void *device, void **event)
{
    return create_object(device, sizeof(const gpuc_host *), event);
}

static gpuc_status already_ordered(void *first, void *second)
{
    (void)first, (void)second;
    return GPUC_OK;
}

static gpuc_status toy_plan(void *device, const gpuc_task *task, gpuc_plan *planned)
{
    const gpuc_host *host = device;
    /* What the extending plugin wrote before it declined must not reach this one. */
    if (planned->scratch_bytes || planned->state[0])
        return host->fail(GPUC_ERROR_PLUGIN, "the plan is not zeroed");
    return plan(device, task, planned);
}

static gpuc_status toy_run(void *device, void *stream, const gpuc_work *work)
{
    const gpuc_host *host = device;
    const gpuc_task *task = work->task;
    if (task->value[0] == TOY_POISON && task->operands[GPUC_DESTINATION].type == GPUC_U64)
        ((toy_stream *)stream)->poisoned = true;
    host->log(host, GPUC_LOG_INFO, "toy ran");
    return run(device, stream, work);
}

static gpuc_device_table device;

__attribute__((constructor)) static void fill_table(void)
{
    device = device_table;
    device.open = toy_open;
    device.stream_create = stream_create;
    device.stream_wait = stream_wait;
    device.event_create = event_create;
    device.event_wait = event_wait;
    device.stream_destroy = device.event_destroy = destroy_object;
    device.event_record = device.stream_wait_event = already_ordered;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_command_table commands = {sizeof commands, GPUC_ABI_VERSION, .plan = toy_plan,
                                                .run = toy_run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .driver = &driver_table,
                                       .device = &device, .commands = &commands};
    (void)host;
    return &plugin;
}
