/* ---- Reduce and scan ---- */
#include "../check.h"

gpuc_command gpuc_cmd_reduce(gpuc_view result, gpuc_view source, const gpuc_reduce_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_REDUCE, gpuc_reduce_options, options);
    command.views[GPUC_DESTINATION] = result;
    command.views[GPUC_SOURCE] = source;
    command.op = options->op;
    command.value = options->initial;
    return command;
}

gpuc_command gpuc_cmd_scan(gpuc_view destination, gpuc_view source,
                           const gpuc_scan_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_SCAN, gpuc_scan_options, options);
    command.views[GPUC_DESTINATION] = destination;
    command.views[GPUC_SOURCE] = source;
    command.op = options->op;
    command.exclusive = options->exclusive;
    command.value = options->initial;
    return command;
}

static bool gpuc__widens(gpuc_type from, gpuc_type to)
{
    const bool kindred = GPUC_TYPE_FAMILY(from) == GPUC_TYPE_FAMILY(to) ||
                         (GPUC_TYPE_FAMILY(from) == GPUC_UNSIGNED && gpuc__is_integer(to));
    return from == to || (kindred && GPUC_TYPE_SIZE(from) < GPUC_TYPE_SIZE(to));
}

static gpuc_status gpuc__check_combining(gpuc__check *check, const char *name, uint32_t use)
{
    gpuc_task *task = check->task;
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, name, use | GPUC__WRITTEN));
    GPUC__TRY(gpuc__require_wide(check, GPUC_DESTINATION));
    const gpuc_type from = task->operands[GPUC_SOURCE].type,
                    to = task->operands[GPUC_DESTINATION].type;
    if (!gpuc__widens(from, to))
        return gpuc__refuse("source has the type %s, which does not widen to the %s of %s",
                            gpuc__label(from).text, gpuc_type_name(to), name);
    if ((uint32_t)task->op > GPUC_MAX)
        return gpuc__refuse("op is %d, which is no gpuc_operator", (int)task->op);
    if (task->uses & GPUC_USES_VALUE)
        return gpuc__scalar_as(&check->command->value, "initial", to, task->value);
    task->value[0] = gpuc__empty_result(task->op, to);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_reduce(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_OP | GPUC_USES_VALUE));
    /* The result of one element may be that element. */
    const bool alone = check->command->views[GPUC_SOURCE].count == 1;
    return gpuc__check_combining(check, "result", GPUC__SINGLE | (alone ? GPUC__SHAREABLE : 0));
}

GPUC__SHARED gpuc_status gpuc__check_scan(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_OP | GPUC_USES_VALUE | GPUC_USES_EXCLUSIVE));
    return gpuc__check_combining(check, "destination", GPUC__WALKED);
}
