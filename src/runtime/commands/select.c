/* ---- Select and unique ---- */
#include "../check.h"

gpuc_command gpuc_cmd_select(gpuc_view destination, gpuc_view count, gpuc_view source,
                             const gpuc_select_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_SELECT, gpuc_select_options, options);
    command.views[GPUC_DESTINATION] = destination;
    command.views[GPUC_COUNT] = count;
    command.views[GPUC_SOURCE] = source;
    command.views[GPUC_SECOND] = options->flags;
    command.function = options->predicate;
    command.parameter = options->parameter;
    command.indices = options->indices != 0;
    return command;
}

gpuc_command gpuc_cmd_unique(gpuc_view destination, gpuc_view count, gpuc_view source,
                             const gpuc_unique_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_UNIQUE, gpuc_unique_options, options);
    command.views[GPUC_DESTINATION] = destination;
    command.views[GPUC_COUNT] = count;
    command.views[GPUC_SOURCE] = source;
    return command;
}

static gpuc_status gpuc__check_compaction(gpuc__check *check)
{
    const gpuc_task *task = check->task;
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination",
                          GPUC__WALKED | GPUC__ROOMY | GPUC__WRITTEN));
    GPUC__TRY(gpuc__claim(check, GPUC_COUNT, "count", GPUC__SINGLE | GPUC__WRITTEN));
    GPUC__TRY(gpuc__require_exactly(check, GPUC_COUNT, GPUC_U64));
    const gpuc_type from = task->operands[GPUC_SOURCE].type,
                    to = task->operands[GPUC_DESTINATION].type;
    GPUC__TRY(gpuc__require_type(check, GPUC_SOURCE, gpuc__is_number(from), "numbers"));
    if (!(task->uses & GPUC_USES_INDICES))
        return gpuc__require_exactly(check, GPUC_DESTINATION, from);

    GPUC__TRY(gpuc__require_type(check, GPUC_DESTINATION,
                                 gpuc__is_integer(to) && GPUC_TYPE_SIZE(to) >= 4,
                                 "indices: integers of 32 or 64 bits"));
    const uint64_t highest = to == GPUC_I32 ? INT32_MAX : to == GPUC_U32 ? UINT32_MAX : INT64_MAX;
    return gpuc__require_type(check, GPUC_DESTINATION, task->count <= highest + 1,
                              "64-bit integers, to index so long a source");
}

static gpuc_status gpuc__check_predicate(gpuc__check *check)
{
    const gpuc_function *predicate = check->command->function;
    gpuc__signature signature;
    if (check->command->views[GPUC_SECOND].buffer)
        return gpuc__refuse("flags and predicate are both set; give one");
    GPUC__TRY(gpuc__claim_function(check, "predicate", true, &signature));
    if (predicate->result != GPUC_U8 || signature.view_count != 1)
        return gpuc__refuse("predicate %s must take one input and return bool", predicate->name);
    return gpuc__require_exactly(check, GPUC_SOURCE, signature.views[0]->type);
}

GPUC__SHARED gpuc_status gpuc__check_select(gpuc__check *check)
{
    gpuc_operand *operands = check->task->operands;
    const bool tested = check->command->function;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_INDICES |
                                     (tested ? GPUC_USES_FUNCTION | GPUC_USES_PARAMETER : 0)));
    GPUC__TRY(gpuc__check_compaction(check));
    if (tested)
        return gpuc__check_predicate(check);
    if (!check->command->views[GPUC_SECOND].buffer) {
        operands[GPUC_SECOND] = operands[GPUC_SOURCE];
        return gpuc__require_type(check, GPUC_SOURCE, gpuc__is_integer(operands[GPUC_SOURCE].type),
                                  "integers, to be its own flags");
    }
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "flags", GPUC__WALKED));
    return gpuc__require_type(check, GPUC_SECOND, gpuc__is_integer(operands[GPUC_SECOND].type),
                              "integers");
}

GPUC__SHARED gpuc_status gpuc__check_unique(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, 0));
    return gpuc__check_compaction(check);
}
