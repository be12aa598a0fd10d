#include "check.h"

/* The bytes that a view touches, in an address space that it may share with other buffers. */
typedef struct gpuc__footprint {
    const void *space;
    uint64_t start, end, width, pitch; /* the pitch of one row is 0 */
} gpuc__footprint;

static gpuc__footprint gpuc__footprint_of(const gpuc_buffer *buffer, gpuc_rows rows)
{
    /* Two buffers can wrap the same host memory. */
    const uintptr_t address = (uintptr_t)buffer->allocation.address;
    const uint64_t start = address + rows.start.offset;
    const gpuc__footprint footprint = {address ? NULL : rows.start.memory, start,
                                       start + (rows.height - 1) * rows.pitch + rows.width,
                                       rows.width, rows.height > 1 ? rows.pitch : 0};
    return footprint;
}

static bool gpuc__footprints_meet(const gpuc__footprint *a, const gpuc__footprint *b)
{
    if (a->space != b->space || a->end <= b->start || b->end <= a->start)
        return false;
    /* Interleaved views miss each other when they do so modulo a divisor of both pitches. */
    uint64_t divisor = a->pitch;
    for (uint64_t other = b->pitch; other;) {
        const uint64_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    if (!divisor)
        return true;
    const uint64_t ahead = (b->start % divisor + divisor - a->start % divisor) % divisor;
    return ahead < a->width || divisor - ahead < b->width;
}

static bool gpuc__same_elements(const gpuc__check *check, const gpuc__footprint *footprints, int a,
                                int b)
{
    const gpuc_operand *operands = check->task->operands;
    return check->shareable >> a & check->shareable >> b & 1 &&
           footprints[a].start == footprints[b].start &&
           GPUC_TYPE_SIZE(operands[a].type) == GPUC_TYPE_SIZE(operands[b].type) &&
           (operands[a].stride == operands[b].stride ||
            gpuc__min(operands[a].count, operands[b].count) == 1);
}

GPUC__SHARED gpuc_status gpuc__check_overlaps(const gpuc__check *check)
{
    const gpuc_task *task = check->task;
    const gpuc_rows limit_rows = {.start = task->limit, .width = sizeof(uint64_t), .height = 1};
    gpuc__footprint footprints[GPUC_MAX_VIEWS], limit = {NULL, 0, 0, 0, 0};
    int slots[GPUC_MAX_VIEWS], count = 0;
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        const gpuc_view *view = &check->command->views[slot];
        const gpuc_operand *operand = &task->operands[slot];
        if (!check->names[slot] || !operand->count)
            continue;
        const gpuc_rows rows =
            gpuc__operand_rows(operand, gpuc__max(task->width, 1), operand->count);
        footprints[slot] = gpuc__footprint_of(view->buffer, rows);
        slots[count++] = slot;
        if (view->count_buffer)
            limit = gpuc__footprint_of(view->count_buffer, limit_rows);
    }

    for (int i = 0; i < count; i++) {
        const int written = slots[i];
        if (!task->operands[written].written)
            continue;
        if (gpuc__footprints_meet(&footprints[written], &limit))
            return gpuc__refuse("%s overlaps the element that holds a view's count",
                                check->names[written]);
        for (int j = 0; j < count; j++)
            if (j != i && gpuc__footprints_meet(&footprints[written], &footprints[slots[j]]) &&
                !gpuc__same_elements(check, footprints, written, slots[j]))
                return gpuc__refuse("%s overlaps %s, and is not the same view",
                                    check->names[written], check->names[slots[j]]);
    }
    return GPUC_OK;
}
