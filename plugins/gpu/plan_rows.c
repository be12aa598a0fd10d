/* Memset, fill and copy. A strided view is rows of one element. */
#include "planner.h"

static uint64_t width_of(const gpuc_task *task)
{
    return task->uses & GPUC_USES_ROWS ? task->width : 1;
}

/* The kernels count items of 4 bytes, whatever the elements are. */
static uint64_t shape_for_bytes(const gpu_planner *planner, gpu_variant *variant, gpu_shape shape,
                                uint64_t bytes)
{
    gpu_set_shape(planner, variant, shape, 4, UINT32_MAX);
    return gpu_divide_up(bytes, 4 * gpu_tile_of(variant));
}

void gpu_plan_fill(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const uint64_t size = GPUC_TYPE_SIZE(task->operands[GPUC_DESTINATION].type);
    const bool native = planner->target->transfers && task->kind == GPUC_CMD_MEMSET &&
                        !(task->uses & (GPUC_USES_LIMIT | GPUC_USES_STRIDE));
    gpu_variant variant = {.kernel = "fill"};
    const uint64_t blocks =
        shape_for_bytes(planner, &variant, planner->target->shapes.fill, task->count * size);
    gpu_launch *launch = gpu_add_task_launch(planner, native ? NULL : &variant, blocks);
    launch->kind = native ? GPU_LAUNCH_MEMSET : GPU_LAUNCH_KERNEL;
    launch->arguments.options.rows = (gpu_rows_options){size, width_of(task)};
}

void gpu_add_clear(gpu_planner *planner, const gpuc_operand *operand)
{
    const uint64_t width = GPUC_TYPE_SIZE(operand->type) / 4, count = operand->count * width;
    const bool native = planner->target->transfers && operand->stride == 1;
    gpu_variant variant = {.kernel = "fill"};
    const uint64_t blocks =
        shape_for_bytes(planner, &variant, planner->target->shapes.fill, count * 4);
    gpu_launch *launch =
        gpu_add_launch(planner, native ? NULL : &variant, blocks, (gpu_extent){.count = count});
    launch->kind = native ? GPU_LAUNCH_MEMSET : GPU_LAUNCH_KERNEL;
    launch->arguments.options.rows = (gpu_rows_options){.size = 4, .width = width};
    gpu_bind(launch, GPU_DESTINATION,
             &(gpuc_operand){.start = operand->start, .stride = operand->stride * width});
}

gpuc_operand gpu_add_zeros(gpu_planner *planner, uint64_t count)
{
    const gpuc_operand zeros = gpu_take_scratch(planner, GPUC_U32, count);
    gpu_add_clear(planner, &zeros);
    return zeros;
}

void gpu_add_copy(gpu_planner *planner, const gpuc_operand *destination, const gpuc_operand *source,
                  gpu_extent extent, uint64_t width)
{
    const uint64_t size = GPUC_TYPE_SIZE(destination->type);
    const bool native = planner->target->transfers && !extent.unit &&
                        destination->stride == width && source->stride == width;
    gpu_variant variant = {.kernel = "copy"};
    const uint64_t blocks =
        shape_for_bytes(planner, &variant, planner->target->shapes.copy, extent.count * size);
    gpu_launch *launch = gpu_add_launch(planner, native ? NULL : &variant, blocks, extent);
    launch->kind = native ? GPU_LAUNCH_COPY : GPU_LAUNCH_KERNEL;
    launch->arguments.options.rows = (gpu_rows_options){size, width};
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
}

void gpu_plan_copy(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION];
    const gpuc_operand *source = &task->operands[GPUC_SOURCE];
    if (!gpu_same_place(destination->start, source->start) || destination->stride != source->stride)
        gpu_add_copy(planner, destination, source, gpu_task_extent(task), width_of(task));
}
