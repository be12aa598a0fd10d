/* ---- Staging: what no plugin takes passes through the host ---- */
#include "stream.h"

#include "../cpu/cpu.h"

static gpuc_rows gpuc__staged_rows(const gpuc_task *task, int slot, uint64_t count)
{
    return gpuc__operand_rows(&task->operands[slot], gpuc__max(task->width, 1), count);
}

static char *gpuc__packed_address(const gpuc_buffer *buffer, const gpuc_rows *rows)
{
    char *address = (char *)buffer->allocation.address;
    return address && rows->height == 1 ? address + rows->start.offset : NULL;
}

static gpuc_status gpuc__stage_copy(gpuc_stream *stream, const gpuc_command *command,
                                    const gpuc_task *task, uint64_t count)
{
    const gpuc_buffer *to = command->views[GPUC_DESTINATION].buffer;
    const gpuc_buffer *from = command->views[GPUC_SOURCE].buffer;
    const gpuc_rows written = gpuc__staged_rows(task, GPUC_DESTINATION, count);
    const gpuc_rows read = gpuc__staged_rows(task, GPUC_SOURCE, count);
    char *destination = gpuc__packed_address(to, &written),
         *source = gpuc__packed_address(from, &read);
    if (destination && destination == source)
        return GPUC_OK;
    if (destination)
        return gpuc__transfer(stream, from, read, destination, true);
    if (source)
        return gpuc__transfer(stream, to, written, source, false);

    void *between = gpuc__allocate_dirty(stream->device->host, read.width * read.height);
    gpuc_status status =
        between ? gpuc__transfer(stream, from, read, between, true) : GPUC_ERROR_MEMORY;
    if (!status)
        status = gpuc__transfer(stream, to, written, between, false);
    gpuc__free(stream->device->host, between);
    return status;
}

/* Needs the device's mutex. */
static gpuc_status gpuc__run_on_cpu(gpuc_device *device, const gpuc_task *task, uint64_t *fault)
{
    const gpuc_plugin *cpu = gpuc__cpu_plugin();
    gpuc__lane *lane = &device->staging;
    void *native;
    if (!lane->device)
        GPUC__TRY(cpu->device->open(device->host, 0, &lane->device, &native));
    if (!lane->stream)
        GPUC__TRY(cpu->device->stream_create(lane->device, NULL, &lane->stream, &native));

    gpuc_plan plan = {.scratch_bytes = 0};
    GPUC__TRY(cpu->commands->plan(lane->device, task, &plan));
    const gpuc_work work = {.task = task,
                            .plan = &plan,
                            .scratch = {gpuc__allocate_dirty(device->host, plan.scratch_bytes), 0},
                            .fault = {fault, 0}};
    gpuc_status status = work.scratch.memory ? cpu->commands->run(lane->device, lane->stream, &work)
                                             : GPUC_ERROR_MEMORY;
    if (!status)
        status = cpu->device->stream_wait(lane->stream, NULL);
    gpuc__free(device->host, work.scratch.memory);
    return status;
}

/* Gives an operand of `packed` a copy on the host, which the same view in an earlier slot shares.
 * Written ones are read too, since a command may leave some of their elements alone. */
static gpuc_status gpuc__stage_operand(gpuc_stream *stream, const gpuc_command *command,
                                       const gpuc_task *task, int slot, gpuc_task *packed,
                                       void **copy)
{
    const gpuc_operand *operand = &task->operands[slot];
    gpuc_operand *twin = &packed->operands[slot];
    twin->stride = gpuc__max(task->width, 1);
    twin->start.offset = 0;
    for (int earlier = 0; earlier < slot; earlier++) {
        const gpuc_operand *other = &task->operands[earlier];
        if (!memcmp(&other->start, &operand->start, sizeof other->start) &&
            other->count == operand->count && other->stride == operand->stride &&
            GPUC_TYPE_SIZE(other->type) == GPUC_TYPE_SIZE(operand->type)) {
            twin->start = packed->operands[earlier].start;
            return GPUC_OK;
        }
    }
    const gpuc_rows rows = gpuc__staged_rows(task, slot, operand->count);
    twin->start.memory = *copy =
        gpuc__allocate_dirty(stream->device->host, rows.width * rows.height);
    if (!*copy)
        return GPUC_ERROR_MEMORY;
    return gpuc__transfer(stream, command->views[slot].buffer, rows, *copy, true);
}

static gpuc_status gpuc__stage_task(gpuc_stream *stream, const gpuc_command *command,
                                    const gpuc_task *task, gpuc_task *packed, void **copies,
                                    uint64_t *fault)
{
    /* A callback reaches its views by itself. */
    const int slots = task->callback ? 0 : GPUC_MAX_VIEWS;
    for (int slot = 0; slot < slots; slot++)
        if (task->operands[slot].type)
            GPUC__TRY(gpuc__stage_operand(stream, command, task, slot, packed, &copies[slot]));

    pthread_mutex_lock(&stream->device->mutex);
    const gpuc_status status = gpuc__run_on_cpu(stream->device, packed, fault);
    pthread_mutex_unlock(&stream->device->mutex);
    GPUC__TRY(status);

    for (int slot = 0; slot < slots; slot++)
        if (task->operands[slot].written)
            GPUC__TRY(gpuc__transfer(stream, command->views[slot].buffer,
                                     gpuc__staged_rows(task, slot, task->operands[slot].count),
                                     packed->operands[slot].start.memory, false));
    return GPUC_OK;
}

/* Reads what the device holds at `place` into `limit`, and points `place` at that. */
static gpuc_status gpuc__stage_limit(gpuc_stream *stream, const gpuc_command *command,
                                     gpuc_place *place, uint64_t *limit)
{
    for (int slot = 0; place->memory && slot < GPUC_MAX_VIEWS; slot++) {
        const gpuc_view *view = &command->views[slot];
        if (!view->count_buffer)
            continue;
        const gpuc_place held = gpuc__count_rows(view).start;
        if (held.memory == place->memory && held.offset == place->offset) {
            place->memory = limit;
            place->offset = 0;
            return gpuc__read_limit(stream, view, limit);
        }
    }
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__stage(gpuc_stream *stream, const gpuc_command *command,
                                     const gpuc_task *task, gpuc_buffer *error_word)
{
    /* Another device's memory, and the host's, is not reached through this stream. */
    GPUC__TRY(stream->device->table->stream_wait(stream->handle, NULL));
    gpuc_task packed = *task;
    uint64_t limit = task->count, table_limit = UINT64_MAX, fault = 0;
    packed.uses &= ~(uint64_t)GPUC_USES_STRIDE;
    GPUC__TRY(gpuc__stage_limit(stream, command, &packed.limit, &limit));
    GPUC__TRY(gpuc__stage_limit(stream, command, &packed.table_limit, &table_limit));
    if (task->kind == GPUC_CMD_COPY)
        return gpuc__stage_copy(stream, command, task, limit);

    void *copies[GPUC_MAX_VIEWS] = {NULL};
    const gpuc_status status = gpuc__stage_task(stream, command, task, &packed, copies, &fault);
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        gpuc__free(stream->device->host, copies[slot]);
    return fault && !status ? gpuc__move_error_word(stream, error_word, &fault, false) : status;
}
