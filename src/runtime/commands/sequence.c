/* ---- Sequences ---- */
#include "../check.h"

gpuc_command gpuc_cmd_sequence(gpuc_view destination, const gpuc_sequence_options *options)
{
    GPUC__CONSTRUCT(GPUC_CMD_SEQUENCE, gpuc_sequence_options, options);
    command.views[GPUC_DESTINATION] = destination;
    command.value = options->start;
    command.step = options->step;
    command.batch = options->batch;
    command.period = options->period;
    return command;
}

GPUC__SHARED gpuc_status gpuc__check_sequence(gpuc__check *check)
{
    const gpuc_command *command = check->command;
    gpuc_task *task = check->task;
    GPUC__TRY(
        gpuc__takes(check, GPUC_USES_VALUE | GPUC_USES_STEP | GPUC_USES_BATCH | GPUC_USES_PERIOD));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "destination", GPUC__WALKED | GPUC__WRITTEN));
    GPUC__TRY(gpuc__require_wide(check, GPUC_DESTINATION));

    task->uses &= ~(uint64_t)(GPUC_USES_BATCH | GPUC_USES_PERIOD);
    task->uses |= GPUC_USES_VALUE | GPUC_USES_STEP;
    if (command->batch > 1) {
        task->uses |= GPUC_USES_BATCH;
        task->batch = command->batch;
    }
    if (command->period && gpuc__extent(command->period, task->batch, 0) < task->count) {
        task->uses |= GPUC_USES_PERIOD;
        task->period = command->period;
    }

    static const gpuc_scalar one = {GPUC_I64, {{1}}};
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    if (command->value.type)
        GPUC__TRY(gpuc__scalar_as(&command->value, "start", type, task->value));
    return gpuc__scalar_as(command->step.type ? &command->step : &one, "step", type, &task->step);
}
