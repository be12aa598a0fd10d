/* ---- Transform and for_each ---- */
#include "../check.h"

gpuc_command gpuc_cmd_transform(gpuc_view destination, gpuc_view source,
                                const gpuc_function *function,
                                const gpuc_transform_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_TRANSFORM, gpuc_transform_options, options);
    command.views[GPUC_DESTINATION] = destination;
    command.views[GPUC_SOURCE] = source;
    command.views[GPUC_SECOND] = options->second;
    command.function = function;
    command.parameter = options->parameter;
    return command;
}

gpuc_command gpuc_cmd_for_each(const gpuc_view *views, size_t view_count,
                               const gpuc_function *function, const gpuc_for_each_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_FOR_EACH, gpuc_for_each_options, options);
    if (views)
        memcpy(command.views, views, gpuc__min(view_count, GPUC_MAX_VIEWS) * sizeof *views);
    if (view_count > GPUC_MAX_VIEWS)
        command.views[GPUC_MAX_VIEWS - 1].flaw = GPUC__FLAW_TOO_MANY;
    command.function = function;
    command.parameter = options->parameter;
    return command;
}

GPUC__SHARED gpuc_status gpuc__check_transform(gpuc__check *check)
{
    const gpuc_function *function = check->command->function;
    gpuc__signature signature;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    GPUC__TRY(gpuc__claim_function(check, "function", true, &signature));
    const int inputs = check->command->views[GPUC_SECOND].buffer ? 2 : 1;
    if (signature.view_count != inputs)
        return gpuc__refuse("function %s takes %d inputs, and is given %s", function->name,
                            signature.view_count,
                            inputs == 2 ? "source and second" : "source and no second");
    for (int i = 0; i < inputs; i++) {
        GPUC__TRY(gpuc__claim(check, GPUC_SOURCE + i, i ? "second" : "source", GPUC__WALKED));
        GPUC__TRY(gpuc__require_exactly(check, GPUC_SOURCE + i, signature.views[i]->type));
    }
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__WALKED | GPUC__WRITTEN));
    return gpuc__require_exactly(check, GPUC_DESTINATION, function->result);
}

GPUC__SHARED gpuc_status gpuc__check_for_each(gpuc__check *check)
{
    static const char *const names[GPUC_MAX_VIEWS] = {"views[0]", "views[1]", "views[2]",
                                                      "views[3]", "views[4]", "views[5]",
                                                      "views[6]", "views[7]"};
    gpuc__signature signature;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_FUNCTION | GPUC_USES_PARAMETER));
    GPUC__TRY(gpuc__claim_function(check, "function", false, &signature));
    if (!signature.view_count)
        return gpuc__refuse("function %s takes no view", check->command->function->name);
    for (int slot = 0; slot < signature.view_count; slot++) {
        const gpuc_argument *argument = signature.views[slot];
        const uint32_t written = argument->role == GPUC_OUT ? GPUC__WRITTEN : 0;
        GPUC__TRY(gpuc__claim(check, slot, names[slot],
                              written | (slot ? GPUC__SHAREABLE : GPUC__WALKED)));
        GPUC__TRY(gpuc__require_exactly(check, slot, argument->type));
        if (check->task->uses & GPUC_USES_STRIDE)
            return gpuc__refuse("%s has stride %" PRIu64 ", and must be dense", names[slot],
                                check->task->operands[slot].stride);
    }
    return GPUC_OK;
}
