/* ---- The user's own kernels ---- */
#include "../../api/commands/kernel.h"

#include "../check.h"

enum { GPUC__DEFAULT_BLOCK = 256 };

gpuc_command gpuc_cmd_kernel(const gpuc_view *views, size_t view_count, const gpuc_kernel *kernel,
                             const gpuc_kernel_options *options)
{
    GPUC__DEFAULTS(gpuc_kernel_options, options);
    gpuc_command command =
        GPUC__COMMAND(options, .kind = GPUC_CMD_KERNEL, .kernel = kernel,
                      .shared_bytes = options->shared_bytes, .parameter = options->parameter);
    memcpy(command.grid, options->grid, sizeof command.grid);
    memcpy(command.block, options->block, sizeof command.block);
    command.reserved[0] |= options->reserved_flags;
    gpuc__put_views(&command, 0, views, view_count);
    return command;
}

static gpuc_status gpuc__claim_kernel_argument(gpuc__check *check,
                                               const gpuc_kernel_argument *argument, int *views)
{
    const uint64_t bytes = GPUC_TYPE_SIZE(check->parameter);
    if (argument->role == GPUC_PARAMETER)
        return bytes && (argument->size ? argument->offset + argument->size <= (int)bytes
                                        : !argument->offset)
                   ? GPUC_OK
                   : gpuc__refuse("is %u bytes from %u, of a parameter that has %" PRIu64,
                                  argument->size, argument->offset, bytes);
    if (argument->offset || argument->size)
        return gpuc__refuse("has an offset or a size, and is no parameter");
    if (argument->role == GPUC_TOTAL)
        return GPUC_OK;
    if (argument->role != GPUC_IN && argument->role != GPUC_OUT)
        return gpuc__refuse("has the role %d, which no kernel's may", (int)argument->role);
    if (*views == GPUC_MAX_VIEWS)
        return gpuc__refuse("is one more than the %d views that a command holds", GPUC_MAX_VIEWS);
    const int slot = (*views)++;
    if (gpuc__claim_listed(check, slot,
                           GPUC__SHAREABLE | (argument->role == GPUC_OUT ? GPUC__WRITTEN : 0)))
        return gpuc__refuse("is a view, and %s", gpuc_last_error());
    if (check->task->operands[slot].stride > 1)
        return gpuc__refuse("is views[%d], which has a stride and must be dense", slot);
    return GPUC_OK;
}

static gpuc_status gpuc__check_twin(gpuc__check *check, const gpuc_kernel *kernel, int views)
{
    gpuc__signature signature;
    GPUC__TRY(gpuc__claim_function(check, kernel->twin, "twin", -1, &signature));
    bool agrees = views && signature.view_count == views && check->parameter == kernel->parameter;
    for (int slot = 0; agrees && slot < views; slot++) {
        GPUC__TRY(gpuc__require_exactly(check, slot, signature.views[slot]->type));
        agrees = (signature.views[slot]->role == GPUC_OUT) == check->task->operands[slot].written;
    }
    check->task->function = kernel->twin;
    check->task->uses |= GPUC_USES_FUNCTION;
    return agrees ? GPUC_OK
                  : gpuc__refuse("twin %s must take the views and the parameter that kernel %s "
                                 "does, each in or out alike, and at least one view",
                                 kernel->twin->name, kernel->name);
}

static gpuc_status gpuc__resolve_shape(const gpuc_command *command, gpuc_task *task)
{
    const uint32_t *grid = command->grid, *block = command->block;
    for (int axis = 0; axis < 3; axis++) {
        task->grid[axis] = grid[axis] ? grid[axis] : 1;
        task->block[axis] = block[axis] ? block[axis] : 1;
    }
    task->shared_bytes = command->shared_bytes;
    if (!(block[0] | block[1] | block[2]))
        task->block[0] = GPUC__DEFAULT_BLOCK;
    if (grid[0] | grid[1] | grid[2])
        return GPUC_OK;
    if (!task->operands[0].type)
        return gpuc__refuse("grid is not set, and there is no view to take it from");
    const uint64_t blocks = gpuc__divide_up(
        task->count, gpuc__extent((uint64_t)task->block[0] * task->block[1], task->block[2], 0));
    if (blocks > INT32_MAX)
        return gpuc__refuse("views[0] needs %" PRIu64 " blocks, and a grid may have %d; set one",
                            blocks, INT32_MAX);
    task->grid[0] = (uint32_t)blocks;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_kernel(gpuc__check *check)
{
    const gpuc_kernel *kernel = check->command->kernel;
    gpuc_task *task = check->task;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_KERNEL | GPUC_USES_PARAMETER));
    if (!kernel || !kernel->name)
        return gpuc__refuse("%s is NULL", kernel ? "kernel->name" : "kernel");
    if (!gpuc__is_zero(kernel->reserved, sizeof kernel->reserved))
        return gpuc__refuse("kernel %s has a reserved field that is not zero", kernel->name);
    if (kernel->parameter && !gpuc_type_name(kernel->parameter))
        return gpuc__refuse("kernel %s has a parameter of %s, which is no element type",
                            kernel->name, gpuc__label(kernel->parameter).text);
    task->kernel = kernel;
    check->parameter = kernel->parameter;
    if (kernel->parameter)
        GPUC__TRY(gpuc__scalar_as(&check->command->parameter, "parameter", kernel->parameter,
                                  task->parameter));
    int views = 0;
    for (int i = 0; i < GPUC_MAX_ARGUMENTS && kernel->arguments[i].role != GPUC_END; i++)
        if (gpuc__claim_kernel_argument(check, &kernel->arguments[i], &views))
            return gpuc__refuse("arguments[%d] of %s %s", i, kernel->name, gpuc_last_error());
    task->count = task->operands[0].count;
    if (kernel->twin)
        GPUC__TRY(gpuc__check_twin(check, kernel, views));
    return gpuc__resolve_shape(check->command, task);
}
