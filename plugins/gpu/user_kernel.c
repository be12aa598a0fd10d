#include "user_kernel.h"

#include <inttypes.h>

gpuc_status gpu_check_user_task(const gpuc_host *host, const gpuc_task *task)
{
    const uint64_t known = task->kind == GPUC_CMD_KERNEL
                               ? GPUC_USES_KERNEL | GPUC_USES_FUNCTION | GPUC_USES_PARAMETER
                               : GPUC_USES_CALLBACK | GPUC_USES_STRIDE | GPUC_USES_LIMIT;
    if (task->uses & ~known)
        return host->fail(GPUC_ERROR_UNSUPPORTED,
                          "the command has an option that is newer than the plugin");
    return GPUC_OK;
}

static gpuc_status check_limit(const gpuc_host *host, const gpuc_task *task, const char *what,
                               uint64_t value, uint64_t most)
{
    if (value <= most)
        return GPUC_OK;
    return host->fail(GPUC_ERROR_ARGUMENT,
                      "kernel %s: %s is %" PRIu64 ", but this device allows it at most %" PRIu64,
                      task->kernel->name, what, value, most);
}

gpuc_status gpu_check_launch(const gpuc_host *host, const gpuc_task *task, const gpu_limits *limits)
{
    static const char *const grid[] = {"grid[0]", "grid[1]", "grid[2]"};
    static const char *const block[] = {"block[0]", "block[1]", "block[2]"};
    gpuc_status status;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        if ((status = check_limit(host, task, grid[axis], task->grid[axis], limits->grid[axis])) ||
            (status = check_limit(host, task, block[axis], task->block[axis], limits->block[axis])))
            return status;
        threads *= task->block[axis];
    }
    status = check_limit(host, task, "the number of threads in a block", threads, limits->threads);
    return status
               ? status
               : check_limit(host, task, "shared_bytes", task->shared_bytes, limits->shared_bytes);
}

uint32_t gpu_kernel_values(const gpuc_task *task, gpu_kernel_value values[GPUC_MAX_ARGUMENTS])
{
    const gpuc_kernel *kernel = task->kernel;
    const gpuc_operand *view = task->operands;
    uint32_t count = 0;
    for (; count < GPUC_MAX_ARGUMENTS && kernel->arguments[count].role != GPUC_END; count++) {
        const gpuc_kernel_argument *argument = &kernel->arguments[count];
        if (argument->role == GPUC_TOTAL)
            values[count] = (gpu_kernel_value){NULL, &task->count, sizeof task->count};
        else if (argument->role == GPUC_PARAMETER)
            values[count] = (gpu_kernel_value){
                NULL, (const char *)task->parameter + argument->offset,
                argument->size ? argument->size : GPUC_TYPE_SIZE(kernel->parameter)};
        else
            values[count] = (gpu_kernel_value){view++, NULL, sizeof(uint64_t)};
    }
    return count;
}

gpuc_status gpu_check_argument_count(const gpuc_host *host, const gpuc_task *task, uint64_t taken,
                                     uint64_t given)
{
    if (taken == given)
        return GPUC_OK;
    return host->fail(GPUC_ERROR_ARGUMENT,
                      "kernel %s: its code takes %" PRIu64 " arguments, but is given %" PRIu64,
                      task->kernel->name, taken, given);
}
