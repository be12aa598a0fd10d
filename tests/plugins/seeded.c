/* The minimal example with streams that put work off until something waits, events and task graphs.
 * It is sound, unless SEEDED_FAULT names one of the faults below. It serves one thread. */
#include "minimal.h"

#include <stdlib.h>

enum { QUEUE_LENGTH = 16 };

static bool seeded(const char *fault)
{
    const char *given = getenv("SEEDED_FAULT");
    return given && !strcmp(given, fault);
}

typedef struct queue {
    bool taken;
    size_t count;
    gpuc_task tasks[QUEUE_LENGTH];
} queue;

static void perform(gpuc_task task)
{
    if (task.count > 1000)
        task.count = task.count + seeded("overrun") - seeded("tail");
    if (task.kind == GPUC_CMD_HOST)
        task.callback(task.user);
    else
        run(NULL, NULL, &(gpuc_work){.task = &task});
}

static gpuc_status drain(void *stream, bool *done)
{
    queue *self = stream;
    for (size_t i = 0; i < self->count; i++)
        perform(self->tasks[i]);
    self->count = 0;
    if (done)
        *done = true;
    return GPUC_OK;
}

static gpuc_status put_off(void *device, void *stream, const gpuc_work *work)
{
    queue *self = stream;
    (void)device;
    if (self->count == QUEUE_LENGTH)
        drain(self, NULL);
    self->tasks[self->count++] = *work->task;
    return GPUC_OK;
}

static gpuc_status plan_loosely(void *device, const gpuc_task *task, gpuc_plan *planned)
{
    if ((task->kind == GPUC_CMD_FILL && seeded("options")) ||
        (task->kind == GPUC_CMD_HOST && seeded("thread")))
        return GPUC_OK;
    return plan(device, task, planned);
}

static gpuc_status allocate_dirty(void *device, gpuc_allocation *allocation)
{
    allocation->bytes += GPUC_MAX_ELEMENT; /* for the overrun */
    const gpuc_status status = allocate(device, allocation);
    allocation->bytes -= GPUC_MAX_ELEMENT;
    if (!status && !allocation->wrap && (!allocation->zeroed || seeded("zeroing")))
        memset(allocation->native, 0xa5, allocation->bytes);
    return status;
}

static gpuc_status read_later(void *stream, void *to, const gpuc_rows *rows)
{
    gpuc_rows read = *rows;
    read.pitch = seeded("pitch") ? read.width : read.pitch;
    if (!seeded("read"))
        drain(stream, NULL);
    return read_rows(stream, to, &read);
}

static gpuc_status write_later(void *stream, const gpuc_rows *rows, const void *from)
{
    drain(stream, NULL);
    return write_rows(stream, rows, from);
}

/* Queues are never freed, since an event may outlive the one that it marks. */
static gpuc_status create_queue(void *device, void *wrap, void **stream, void **native)
{
    static queue queues[8];
    *native = wrap;
    for (queue *each = queues; each < queues + sizeof queues / sizeof *queues; each++) {
        if (!each->taken) {
            each->taken = true;
            *stream = each;
            return GPUC_OK;
        }
    }
    return ((const gpuc_host *)device)->fail(GPUC_ERROR_MEMORY, "too many streams");
}

static void destroy_queue(void *stream)
{
    ((queue *)stream)->taken = false;
}

typedef struct mark {
    const gpuc_host *host;
    queue *stream;
} mark;

static gpuc_status create_event(void *device, void **event)
{
    return create_object(device, sizeof(mark), event);
}

static gpuc_status record(void *event, void *stream)
{
    ((mark *)event)->stream = stream;
    return GPUC_OK;
}

static gpuc_status reach(void *event, bool *done)
{
    static queue empty;
    const mark *self = event;
    return drain(self->stream ? self->stream : &empty, done);
}

static gpuc_status wait_for_event(void *stream, void *event)
{
    (void)stream;
    return seeded("event") ? GPUC_OK : reach(event, NULL);
}

/* ---- Task graphs ---- */

typedef struct schedule {
    const gpuc_host *host;
    uint64_t count;
    gpuc_graph_node nodes[];
} schedule;

static gpuc_status create_schedule(void *device, const gpuc_graph_node *nodes, uint32_t count,
                                   void **exec)
{
    const gpuc_status status =
        create_object(device, sizeof(schedule) + count * sizeof *nodes, exec);
    if (status)
        return status;
    schedule *self = *exec;
    self->count = count;
    memcpy(self->nodes, nodes, count * sizeof *nodes);
    return GPUC_OK;
}

static gpuc_status set_node(void *exec, uint32_t index, const gpuc_work *work)
{
    if (work->task->kind != GPUC_CMD_EMPTY || !seeded("disabling"))
        ((schedule *)exec)->nodes[index].work = *work;
    return GPUC_OK;
}

static bool holds(const gpuc_task *task, queue *stream)
{
    const gpuc_operand *condition = &task->operands[GPUC_SOURCE];
    uint64_t bits = 0;
    drain(stream, NULL);
    memcpy(&bits, address_of(condition->start), GPUC_TYPE_SIZE(condition->type));
    return seeded("condition") ? (uint32_t)bits : bits;
}

static void replay(const gpuc_graph_node *nodes, uint64_t count, queue *stream)
{
    for (const gpuc_graph_node *node = nodes; node < nodes + count; node += 1 + node->body_count) {
        const gpuc_task *task = node->work.task;
        if (task->kind == GPUC_CMD_FILL || task->kind == GPUC_CMD_HOST)
            put_off(NULL, stream, &node->work);
        if (task->kind == GPUC_CMD_RECORD)
            record(task->event, stream);
        if (task->kind == GPUC_CMD_WAIT && !seeded("wait node"))
            reach(task->event, NULL);
        const bool once =
            task->kind == GPUC_CMD_IF || (task->kind == GPUC_CMD_WHILE && seeded("one round"));
        if (once && holds(task, stream))
            replay(node + 1, node->body_count, stream);
        while (!once && task->kind == GPUC_CMD_WHILE && holds(task, stream))
            replay(node + 1, node->body_count, stream);
    }
}

static gpuc_status launch(void *exec, void *stream)
{
    const schedule *self = exec;
    replay(self->nodes, self->count, stream);
    return GPUC_OK;
}

static const void *extension(const char *name)
{
    static const gpuc_graph_table graphs = {sizeof graphs,  GPUC_ABI_VERSION, create_schedule,
                                            destroy_object, set_node,         launch};
    return strcmp(name, GPUC_GRAPH_EXTENSION) ? NULL : &graphs;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static gpuc_device_table device;
    static const gpuc_command_table commands = {sizeof commands, GPUC_ABI_VERSION,
                                                .plan = plan_loosely, .run = put_off};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, &driver_table,
                                       &device,       &commands,        extension};
    (void)host;
    device = device_table;
    device.allocate = allocate_dirty;
    device.read = read_later;
    device.write = write_later;
    device.stream_create = create_queue;
    device.event_create = create_event;
    device.stream_destroy = destroy_queue;
    device.event_destroy = destroy_object;
    device.stream_wait = drain;
    device.event_wait = reach;
    device.event_record = record;
    device.stream_wait_event = wait_for_event;
    return &plugin;
}
