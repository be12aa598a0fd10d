#include "mirror.h"

#include "transfer.h"

enum { LIMIT = GPUC_MAX_VIEWS, TABLE_LIMIT, PLACES };

/* The link that holds the mirror of `memory`, or else the NULL at the end of its chain. */
static opencl_mirror **find(opencl_device *device, cl_mem memory)
{
    const uint64_t hash = (uintptr_t)memory * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    opencl_mirror **link = &device->mirrors[hash % OPENCL_MIRROR_BUCKETS];
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    return link;
}

void opencl_mirror_add(opencl_device *device, opencl_mirror *mirror)
{
    pthread_mutex_lock(&device->mirror_lock);
    *find(device, mirror->memory) = mirror;
    pthread_mutex_unlock(&device->mirror_lock);
}

void opencl_mirror_remove(opencl_device *device, const opencl_mirror *mirror)
{
    pthread_mutex_lock(&device->mirror_lock);
    *find(device, mirror->memory) = mirror->next;
    pthread_mutex_unlock(&device->mirror_lock);
}

char *opencl_mirror_address(opencl_device *device, cl_mem memory)
{
    pthread_mutex_lock(&device->mirror_lock);
    const opencl_mirror *mirror = *find(device, memory);
    pthread_mutex_unlock(&device->mirror_lock);
    return mirror ? mirror->address : NULL;
}

void opencl_mirrors_take(opencl_device *device, const gpuc_task *task, opencl_mirror_set *set)
{
    *set = (opencl_mirror_set){0};
    pthread_mutex_lock(&device->mirror_lock);
    for (size_t i = 0; i < GPUC_MAX_VIEWS; i++)
        if (task->operands[i].count)
            set->of[i] = *find(device, task->operands[i].start.memory);
    if (task->uses & GPUC_USES_LIMIT)
        set->of[LIMIT] = *find(device, task->limit.memory);
    if (task->uses & GPUC_USES_TABLE_LIMIT)
        set->of[TABLE_LIMIT] = *find(device, task->table_limit.memory);
    for (size_t i = 0; i < PLACES; i++)
        set->any |= set->of[i] != NULL;
    if (!set->any)
        pthread_mutex_unlock(&device->mirror_lock);
}

void opencl_mirrors_give_back(opencl_device *device, const opencl_mirror_set *set, opencl_mark *end)
{
    if (!set->any)
        return;
    for (size_t i = 0; i < PLACES; i++)
        if (set->of[i] && end)
            opencl_mark_follow(&set->of[i]->last_use, end);
    pthread_mutex_unlock(&device->mirror_lock);
}

/* An operand's own bytes and no others: the host may be writing those between them. */
static gpuc_rows operand_rows(const gpuc_task *task, size_t index)
{
    if (index >= LIMIT)
        return (gpuc_rows){.start = index == LIMIT ? task->limit : task->table_limit,
                           .width = 8,
                           .height = 1,
                           .pitch = 8};
    const gpuc_operand *operand = &task->operands[index];
    const uint64_t size = GPUC_TYPE_SIZE(operand->type);
    const uint64_t width = task->uses & GPUC_USES_ROWS ? task->width : 1;
    return (gpuc_rows){.start = operand->start,
                       .width = width * size,
                       .height = operand->count / width,
                       .pitch = operand->stride * size};
}

/* Whether the task writes all of the operand and reads none, which then needs no push. */
static bool is_replaced(const gpuc_task *task, size_t index)
{
    if (index != GPUC_DESTINATION || task->uses & (GPUC_USES_LIMIT | GPUC_USES_FAULT))
        return false;
    switch (task->kind) {
    case GPUC_CMD_MEMSET:
    case GPUC_CMD_COPY:
    case GPUC_CMD_FILL:
    case GPUC_CMD_SEQUENCE:
    case GPUC_CMD_TRANSFORM:
    case GPUC_CMD_REDUCE:
    case GPUC_CMD_SCAN:
    case GPUC_CMD_CONVERT:
    case GPUC_CMD_COMPUTE:
    case GPUC_CMD_ADJACENT_DIFFERENCE:
    case GPUC_CMD_RANDOM:
        return true;
    default:
        return false;
    }
}

static gpuc_status level(const opencl_mirror *mirror, gpuc_rows rows, opencl_direction direction,
                         cl_command_queue queue)
{
    const opencl_transfer transfer = {
        .direction = direction, .rows = rows, .host = mirror->address, .mirrored = true};
    return opencl_transfer_enqueue(mirror->last_use.host, queue, &transfer);
}

gpuc_status opencl_mirrors_push(const opencl_mirror_set *set, const gpuc_task *task,
                                cl_command_queue queue)
{
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; i < PLACES && !status; i++) {
        if (!set->of[i])
            continue;
        status = opencl_mark_precede(&set->of[i]->last_use, queue);
        if (!status && !is_replaced(task, i))
            status = level(set->of[i], operand_rows(task, i), OPENCL_TO_DEVICE, queue);
    }
    return status;
}

gpuc_status opencl_mirrors_pull(const opencl_mirror_set *set, const gpuc_task *task,
                                cl_command_queue queue)
{
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; i < GPUC_MAX_VIEWS && !status; i++)
        if (set->of[i] && task->operands[i].written)
            status = level(set->of[i], operand_rows(task, i), OPENCL_TO_HOST, queue);
    return status;
}
