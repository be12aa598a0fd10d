/* A plugin that extends another. It accepts a fill, which it cannot run, and declines the rest. */
#include "../../../gpucore.h"

static gpuc_status open_state(const gpuc_host *host, void *native_device, void **state)
{
    (void)native_device;
    *state = (void *)host;
    return GPUC_OK;
}

static void close_state(void *state)
{
    (void)state;
}

static gpuc_status plan(void *state, const gpuc_task *task, gpuc_plan *result)
{
    const gpuc_host *host = state;
    (void)result;
    return task->kind == GPUC_CMD_FILL ? GPUC_OK : host->fail(GPUC_ERROR_UNSUPPORTED, "only fills");
}

static gpuc_status run(void *state, void *stream, const gpuc_work *work)
{
    (void)stream, (void)work;
    return ((const gpuc_host *)state)->fail(GPUC_ERROR_DEVICE, "the helper only plans");
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_command_table commands = {
        sizeof commands, GPUC_ABI_VERSION, open_state, close_state, plan, run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, NULL,
                                       NULL,          &commands,        NULL};
    host->log(host, GPUC_LOG_INFO, "the helper plugin is entered");
    return &plugin;
}
