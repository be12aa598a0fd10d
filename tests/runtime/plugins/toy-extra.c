/* A plugin that extends the toy's, as a vendor's would: it has only a command table. */
#include "toy.h"

enum { SCRATCH_BYTES = 100, MARK = 77 };

static gpuc_status open_commands(const gpuc_host *host, void *native_device, void **state)
{
    if (strcmp(native_device, TOY_NATIVE_DEVICE) != 0)
        return host->fail(GPUC_ERROR_PLUGIN, "this is not the toy's native device");
    *state = (void *)host;
    return GPUC_OK;
}

static void close_commands(void *state)
{
    (void)state;
}

static gpuc_status plan(void *state, const gpuc_task *task, gpuc_plan *planned)
{
    const gpuc_host *host = state;
    const uint64_t known = GPUC_USES_VALUE | GPUC_USES_STEP;
    planned->scratch_bytes = SCRATCH_BYTES;
    planned->state[0] = MARK;
    if ((task->kind != GPUC_CMD_FILL && task->kind != GPUC_CMD_SEQUENCE) || task->uses & ~known ||
        task->operands[GPUC_DESTINATION].type != GPUC_U32)
        return host->fail(GPUC_ERROR_UNSUPPORTED, "the extra only fills and counts in u32");
    return GPUC_OK;
}

static gpuc_status run(void *state, void *stream, const gpuc_work *work)
{
    const gpuc_host *host = state;
    const gpuc_task *task = work->task;
    const uint64_t step = task->kind == GPUC_CMD_SEQUENCE ? task->step : 0;
    if (strcmp(stream, TOY_NATIVE_STREAM) != 0 || work->plan->state[0] != MARK)
        return host->fail(GPUC_ERROR_PLUGIN, "this is not the native stream, or not the plan");
    memset(toy_address(work->scratch), MARK, SCRATCH_BYTES);
    for (uint64_t i = 0; i < task->count; i++)
        ((uint32_t *)toy_address(task->operands[GPUC_DESTINATION].start))[i] =
            (uint32_t)(task->value[0] + i * step);
    host->log(host, GPUC_LOG_INFO, "extra ran");
    return GPUC_OK;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_command_table commands = {sizeof commands,       GPUC_ABI_VERSION,
                                                .open = open_commands, .close = close_commands,
                                                .plan = plan,          .run = run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .commands = &commands};
    (void)host;
    return &plugin;
}
