/* The root plugin of the toy device. All of its work is done at once, in the caller. */
#include "toy.h"

typedef struct toy_stream {
    const gpuc_host *host;
    bool poisoned;
} toy_stream;

static gpuc_status driver_open(const gpuc_host *host, void **driver, uint32_t *device_count)
{
    (void)host;
    *driver = NULL;
    *device_count = 1;
    return GPUC_OK;
}

static void forget(void *handle)
{
    (void)handle;
}

static gpuc_status attribute(void *driver, uint32_t ordinal, const char *name,
                             gpuc_attribute *value)
{
    (void)driver, (void)ordinal;
    if (strcmp(name, "NAME") != 0)
        return GPUC_ERROR_NOT_FOUND;
    strcpy(value->text, "Toy");
    return GPUC_OK;
}

/* The device is its host, and needs nothing more. */
static gpuc_status device_open(const gpuc_host *host, uint32_t ordinal, void **device,
                               void **native)
{
    (void)ordinal;
    *device = (void *)host;
    *native = TOY_NATIVE_DEVICE;
    return GPUC_OK;
}

static gpuc_status memory(void *device, uint64_t *available, uint64_t *total)
{
    (void)device;
    *available = *total = UINT64_C(1) << 30;
    return GPUC_OK;
}

static gpuc_status allocate(void *device, gpuc_allocation *allocation)
{
    const gpuc_host *host = device;
    const size_t header = 128, own = allocation->wrap ? 0 : allocation->bytes;
    toy_memory *block = host->allocate(host, header + own);
    if (!block)
        return GPUC_ERROR_MEMORY;
    block->bytes = allocation->wrap ? allocation->wrap : (uint8_t *)block + header;
    allocation->memory = block;
    allocation->native = block->bytes;
    allocation->address = allocation->kind == GPUC_MEMORY_HOST ? block->bytes : NULL;
    return GPUC_OK;
}

static void free_allocation(void *device, const gpuc_allocation *allocation)
{
    const gpuc_host *host = device;
    host->free(host, allocation->memory);
}

static gpuc_status stream_create(void *device, void *wrap, void **stream, void **native)
{
    const gpuc_host *host = device;
    toy_stream *made = host->allocate(host, sizeof *made);
    (void)wrap;
    if (!made)
        return GPUC_ERROR_MEMORY;
    made->host = host;
    *stream = made;
    *native = TOY_NATIVE_STREAM;
    return GPUC_OK;
}

static void stream_destroy(void *stream)
{
    const gpuc_host *host = ((toy_stream *)stream)->host;
    host->free(host, stream);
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

static gpuc_status read_rows(void *stream, void *host, const gpuc_rows *rows)
{
    (void)stream;
    for (uint64_t row = 0; row < rows->height; row++)
        memcpy((uint8_t *)host + row * rows->width, toy_address(rows->start) + row * rows->pitch,
               rows->width);
    return GPUC_OK;
}

static gpuc_status write_rows(void *stream, const gpuc_rows *rows, const void *host)
{
    (void)stream;
    for (uint64_t row = 0; row < rows->height; row++)
        memcpy(toy_address(rows->start) + row * rows->pitch,
               (const uint8_t *)host + row * rows->width, rows->width);
    return GPUC_OK;
}

static gpuc_status event_create(void *device, void **event)
{
    *event = device;
    return GPUC_OK;
}

static gpuc_status already_ordered(void *first, void *second)
{
    (void)first, (void)second;
    return GPUC_OK;
}

static gpuc_status plan(void *device, const gpuc_task *task, gpuc_plan *planned)
{
    const gpuc_host *host = device;
    if (task->kind != GPUC_CMD_FILL || task->uses & ~(uint64_t)GPUC_USES_VALUE)
        return host->fail(GPUC_ERROR_UNSUPPORTED, "the toy only fills dense views");
    /* What the extending plugin wrote before it declined must not reach this one. */
    if (planned->scratch_bytes || planned->state[0])
        return host->fail(GPUC_ERROR_PLUGIN, "the plan is not zeroed");
    return GPUC_OK;
}

static gpuc_status run(void *device, void *stream, const gpuc_work *work)
{
    const gpuc_host *host = device;
    const gpuc_operand *to = &work->task->operands[GPUC_DESTINATION];
    const uint64_t size = GPUC_TYPE_SIZE(to->type);
    if (work->task->value[0] == TOY_POISON && to->type == GPUC_U64)
        ((toy_stream *)stream)->poisoned = true;
    for (uint64_t i = 0; i < to->count; i++)
        memcpy(toy_address(to->start) + i * size, work->task->value, size);
    host->log(host, GPUC_LOG_INFO, "toy ran");
    return GPUC_OK;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_driver_table driver = {sizeof driver, GPUC_ABI_VERSION, .open = driver_open,
                                             .close = forget, .attribute = attribute};
    static const gpuc_device_table device = {
        .size = sizeof device,
        .version = GPUC_ABI_VERSION,
        .open = device_open,
        .close = forget,
        .memory = memory,
        .allocate = allocate,
        .free = free_allocation,
        .stream_create = stream_create,
        .stream_destroy = stream_destroy,
        .stream_wait = stream_wait,
        .read = read_rows,
        .write = write_rows,
        .event_create = event_create,
        .event_destroy = forget,
        .event_wait = event_wait,
        .event_record = already_ordered,
        .stream_wait_event = already_ordered,
    };
    static const gpuc_command_table commands = {sizeof commands, GPUC_ABI_VERSION, .plan = plan,
                                                .run = run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .driver = &driver,
                                       .device = &device, .commands = &commands};
    (void)host;
    return &plugin;
}
