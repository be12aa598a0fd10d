#include "check.h"

GPUC__SHARED const char *gpuc__kind_name(gpuc_kind kind)
{
    switch (kind) {
        GPUC_KINDS(GPUC__TEXT_CASE)
    }
    return "command";
}

/* The command's fields, in the order of their GPUC_USES_ bits: the name, and whether it is set. */
#define GPUC__FIELDS(X)                                                                      \
    X("op", GPUC_USES_OP, command->op)                                                       \
    X("exclusive", GPUC_USES_EXCLUSIVE, command->exclusive)                                  \
    X("indices", GPUC_USES_INDICES, command->indices)                                        \
    X("batch", GPUC_USES_BATCH, command->batch)                                              \
    X("period", GPUC_USES_PERIOD, command->period)                                           \
    X("width, height or pitch", GPUC_USES_ROWS,                                              \
      command->width | command->height | command->destination_pitch | command->source_pitch) \
    X("function", GPUC_USES_FUNCTION, command->function)                                     \
    X("value", GPUC_USES_VALUE, command->value.type)                                         \
    X("step", GPUC_USES_STEP, command->step.type)                                            \
    X("parameter", GPUC_USES_PARAMETER, command->parameter.type)

static uint64_t gpuc__fields_set(const gpuc_command *command)
{
#define GPUC__FIELD_BIT(name, bit, set) | ((set) ? (uint64_t)(bit) : 0)
    return 0 GPUC__FIELDS(GPUC__FIELD_BIT);
}

GPUC__SHARED gpuc_status gpuc__takes(const gpuc__check *check, uint64_t fields)
{
    const uint64_t extra = check->task->uses & ~fields;
    if (!extra)
        return GPUC_OK;
#define GPUC__FIELD_NAME(name, bit, set) extra &(bit) ? name:
    return gpuc__refuse("%s is set, and does not apply", GPUC__FIELDS(GPUC__FIELD_NAME) "a field");
}

static gpuc_status gpuc__claim_limit(gpuc__check *check, const char *name, gpuc_place limit)
{
    gpuc_task *task = check->task;
    if (task->uses & GPUC_USES_LIMIT &&
        (limit.memory != task->limit.memory || limit.offset != task->limit.offset))
        return gpuc__refuse("%s takes its count from another element than an earlier view does",
                            name);
    task->uses |= GPUC_USES_LIMIT;
    task->limit = limit;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__claim(gpuc__check *check, int slot, const char *name, uint32_t use)
{
    gpuc_task *task = check->task;
    gpuc_operand *operand = &task->operands[slot];
    gpuc_place limit;
    GPUC__TRY(
        gpuc__view_resolve(&check->command->views[slot], name, check->device, operand, &limit));
    check->names[slot] = name;
    check->shareable |= use & (GPUC__WALKED | GPUC__SHAREABLE) ? 1U << slot : 0;
    operand->written = use & GPUC__WRITTEN;
    task->uses |= operand->stride > 1 ? GPUC_USES_STRIDE : 0;

    if (use & GPUC__SINGLE && operand->count != 1)
        return gpuc__refuse("%s has count %" PRIu64 ", and must be one element", name,
                            operand->count);
    if (!(use & GPUC__WALKED))
        return limit.memory ? gpuc__refuse("%s cannot take its count from the device", name)
                            : GPUC_OK;
    if (!check->lead) {
        check->lead = name;
        task->count = operand->count;
    }
    if (use & GPUC__ROOMY ? operand->count < task->count : operand->count != task->count)
        return gpuc__refuse("%s has count %" PRIu64 ", and must have %s %" PRIu64 " of %s", name,
                            operand->count, use & GPUC__ROOMY ? "at least the" : "the", task->count,
                            check->lead);
    return limit.memory ? gpuc__claim_limit(check, name, limit) : GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__require_type(const gpuc__check *check, int slot, bool fits,
                                            const char *wanted)
{
    if (fits)
        return GPUC_OK;
    return gpuc__refuse("%s has the type %s, and must hold %s", check->names[slot],
                        gpuc__label(check->task->operands[slot].type).text, wanted);
}

GPUC__SHARED gpuc_status gpuc__require_exactly(const gpuc__check *check, int slot, gpuc_type type)
{
    if (check->task->operands[slot].type == type)
        return GPUC_OK;
    return gpuc__require_type(check, slot, false, gpuc__label(type).text);
}

GPUC__SHARED gpuc_status gpuc__require_wide(const gpuc__check *check, int slot)
{
    const gpuc_type type = check->task->operands[slot].type;
    return gpuc__require_type(check, slot, gpuc__is_number(type) && GPUC_TYPE_SIZE(type) >= 4,
                              "numbers of 32 or 64 bits");
}

static gpuc_status gpuc__check_kind(gpuc__check *check)
{
    switch (check->command->kind) {
    case GPUC_CMD_MEMSET:
        return gpuc__check_memset(check);
    case GPUC_CMD_COPY:
        return gpuc__check_copy(check);
    case GPUC_CMD_FILL:
        return gpuc__check_fill(check);
    case GPUC_CMD_SEQUENCE:
        return gpuc__check_sequence(check);
    case GPUC_CMD_TRANSFORM:
        return gpuc__check_transform(check);
    case GPUC_CMD_FOR_EACH:
        return gpuc__check_for_each(check);
    case GPUC_CMD_REDUCE:
        return gpuc__check_reduce(check);
    case GPUC_CMD_SCAN:
        return gpuc__check_scan(check);
    case GPUC_CMD_SELECT:
        return gpuc__check_select(check);
    case GPUC_CMD_UNIQUE:
        return gpuc__check_unique(check);
    }
    return gpuc__refuse("kind is %d, which is no gpuc_kind", (int)check->command->kind);
}

static gpuc_status gpuc__check_command(gpuc__check *check)
{
    const gpuc_command *command = check->command;
    if (!gpuc__is_zero(command->reserved, sizeof command->reserved))
        return gpuc__refuse("reserved must be zero, in the command and in its options");
    GPUC__TRY(gpuc__check_kind(check));
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++)
        if (!check->names[slot] &&
            (command->views[slot].buffer || command->views[slot].count_buffer))
            return gpuc__refuse("views[%d] is set, and does not apply", slot);
    return gpuc__check_overlaps(check);
}

GPUC__SHARED gpuc_status gpuc__command_resolve(const gpuc_device *device,
                                               const gpuc_command *command, gpuc_task *task)
{
    gpuc__clear(task, sizeof *task);
    task->kind = command->kind;
    task->op = command->op;
    task->uses = gpuc__fields_set(command);
    task->batch = 1;
    task->period = UINT64_MAX;
    task->function = command->function;

    gpuc__check check = {.command = command, .device = device, .task = task};
    const gpuc_status status = gpuc__check_command(&check);
    if (status)
        gpuc__set_error(status, "%s: %s", gpuc__kind_name(command->kind), gpuc_last_error());
    return status;
}
