/* The least that a device needs: a driver that lists it, memory, and one command. gpucore stages
 * every other command through the CPU. It works in the caller, so it has no streams or events.
 *
 *     cc -O2 -shared -fPIC minimal.c -o gpucore-minimal.so
 */
#include "gpucore.h"

#include <string.h>

/* Host memory stands in for the device's. A handle means nothing to gpucore, and need not be an
 * address. */
typedef struct block {
    uint8_t *bytes;
} block;

enum { TOTAL_BYTES = 1 << 30, BLOCK_BYTES = 64 }; /* the bytes follow their block, aligned */

static uint8_t *address_of(gpuc_place place)
{
    return ((const block *)place.memory)->bytes + place.offset;
}

/* ---- The driver ---- */

static gpuc_status open_driver(const gpuc_host *host, void **driver, uint32_t *device_count)
{
    (void)host;
    *driver = NULL;
    *device_count = 1;
    return GPUC_OK;
}

static gpuc_status attribute(void *driver, uint32_t ordinal, const char *name,
                             gpuc_attribute *value)
{
    (void)driver, (void)ordinal;
    if (strcmp(name, "NAME") != 0)
        return GPUC_ERROR_NOT_FOUND;
    strcpy(value->text, "Minimal device");
    return GPUC_OK;
}

/* ---- The device, whose only state is its host ---- */

static gpuc_status open_minimal(const gpuc_host *host, uint32_t ordinal, void **device,
                                void **native)
{
    (void)ordinal;
    *device = (void *)host;
    *native = NULL;
    return GPUC_OK;
}

static gpuc_status memory(void *device, uint64_t *available, uint64_t *total)
{
    (void)device;
    *available = *total = TOTAL_BYTES;
    return GPUC_OK;
}

/* The host's memory comes zeroed, whether or not `zeroed` asks for it. */
static gpuc_status allocate(void *device, gpuc_allocation *allocation)
{
    const gpuc_host *host = device;
    block *made = host->allocate(host, BLOCK_BYTES + (allocation->wrap ? 0 : allocation->bytes));
    if (!made)
        return GPUC_ERROR_MEMORY;
    made->bytes = allocation->wrap ? allocation->wrap : (uint8_t *)made + BLOCK_BYTES;
    allocation->memory = made;
    allocation->native = made->bytes;
    allocation->address = allocation->kind == GPUC_MEMORY_HOST ? made->bytes : NULL;
    return GPUC_OK;
}

static void free_allocation(void *device, const gpuc_allocation *allocation)
{
    const gpuc_host *host = device;
    host->free(host, allocation->memory);
}

static gpuc_status read_rows(void *stream, void *to, const gpuc_rows *rows)
{
    (void)stream;
    for (uint64_t row = 0; row < rows->height; row++)
        memmove((uint8_t *)to + row * rows->width, address_of(rows->start) + row * rows->pitch,
                rows->width);
    return GPUC_OK;
}

static gpuc_status write_rows(void *stream, const gpuc_rows *rows, const void *from)
{
    (void)stream;
    for (uint64_t row = 0; row < rows->height; row++)
        memmove(address_of(rows->start) + row * rows->pitch,
                (const uint8_t *)from + row * rows->width, rows->width);
    return GPUC_OK;
}

/* ---- The commands ---- */

/* Any other bit of `uses` is a stride, a count on the device, or an option that is yet to come. */
static gpuc_status plan(void *device, const gpuc_task *task, gpuc_plan *planned)
{
    const gpuc_host *host = device;
    (void)planned;
    if (task->kind != GPUC_CMD_FILL || task->uses & ~(uint64_t)GPUC_USES_VALUE)
        return host->fail(GPUC_ERROR_UNSUPPORTED, "the device only fills dense views");
    return GPUC_OK;
}

static gpuc_status run(void *device, void *stream, const gpuc_work *work)
{
    const gpuc_task *task = work->task;
    const gpuc_operand *to = &task->operands[GPUC_DESTINATION];
    const uint64_t size = GPUC_TYPE_SIZE(to->type);
    (void)device, (void)stream;
    for (uint64_t i = 0; i < task->count; i++)
        memcpy(address_of(to->start) + i * size, task->value, size);
    return GPUC_OK;
}

/* ---- The tables ---- */

static const gpuc_driver_table driver_table = {sizeof driver_table, GPUC_ABI_VERSION,
                                               .open = open_driver, .attribute = attribute};

static const gpuc_device_table device_table = {
    .size = sizeof device_table,
    .version = GPUC_ABI_VERSION,
    .open = open_minimal,
    .memory = memory,
    .allocate = allocate,
    .free = free_allocation,
    .read = read_rows,
    .write = write_rows,
};

static const gpuc_command_table command_table = {sizeof command_table, GPUC_ABI_VERSION,
                                                 .plan = plan, .run = run};

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .driver = &driver_table,
                                       .device = &device_table, .commands = &command_table};
    (void)host;
    return &plugin;
}
