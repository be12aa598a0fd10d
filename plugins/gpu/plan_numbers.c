/* Convert, compute and adjacent_difference. */
#include "planner.h"

static gpu_launch *add_numbers(gpu_planner *planner, const gpu_variant *variant,
                               const gpuc_operand *destination, const gpuc_operand *source,
                               gpu_extent extent)
{
    gpu_launch *launch =
        gpu_add_launch(planner, variant, gpu_divide_up(extent.count, gpu_tile_of(variant)), extent);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
    launch->arguments.options.numbers =
        (gpu_numbers_options){.destination_type = destination->type, .source_type = source->type};
    return launch;
}

static gpu_variant numbers_variant(const gpu_planner *planner, const char *kernel, gpuc_type value)
{
    gpu_variant variant = {.kernel = kernel, .value = value, .op = "sum"};
    gpu_set_run_shape(planner, &variant, planner->target->shapes.transform, 0);
    const gpuc_operand *operands = planner->task->operands;
    if (GPUC_TYPE_SIZE(operands[GPUC_DESTINATION].type) == 1 ||
        GPUC_TYPE_SIZE(operands[GPUC_SOURCE].type) == 1)
        gpu_lengthen_runs(&variant);
    return variant;
}

void gpu_plan_convert(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *source = &task->operands[GPUC_SOURCE];
    const gpu_variant variant = numbers_variant(
        planner, "convert", gpu_is_float(source->type) ? gpu_computed_as(source->type) : GPUC_U64);
    add_numbers(planner, &variant, &task->operands[GPUC_DESTINATION], source, gpu_task_extent(task))
        ->arguments.options.numbers.saturate = (task->uses & GPUC_USES_SATURATE) != 0;
}

void gpu_plan_compute(gpu_planner *planner)
{
    static const struct {
        uint8_t op, accepted;
    } operators[] = {
        [GPUC_SUM] = {GPU_COMPUTE_SUM, 0},
        [GPUC_MIN] = {GPU_COMPUTE_MIN, 0},
        [GPUC_MAX] = {GPU_COMPUTE_MAX, 0},
        [GPUC_PRODUCT] = {GPU_COMPUTE_PRODUCT, 0},
        [GPUC_AND] = {GPU_COMPUTE_AND, 0},
        [GPUC_OR] = {GPU_COMPUTE_OR, 0},
        [GPUC_XOR] = {GPU_COMPUTE_XOR, 0},
        [GPUC_DIFFERENCE] = {GPU_COMPUTE_DIFFERENCE, 0},
        [GPUC_QUOTIENT] = {GPU_COMPUTE_QUOTIENT, 0},
        [GPUC_EQUAL] = {GPU_COMPUTE_COMPARE, GPU_SAME},
        [GPUC_UNEQUAL] = {GPU_COMPUTE_COMPARE, GPU_BELOW | GPU_ABOVE | GPU_UNORDERED},
        [GPUC_LESS] = {GPU_COMPUTE_COMPARE, GPU_BELOW},
        [GPUC_LESS_EQUAL] = {GPU_COMPUTE_COMPARE, GPU_BELOW | GPU_SAME},
        [GPUC_GREATER] = {GPU_COMPUTE_COMPARE, GPU_ABOVE},
        [GPUC_GREATER_EQUAL] = {GPU_COMPUTE_COMPARE, GPU_ABOVE | GPU_SAME},
        [GPUC_NEGATE] = {GPU_COMPUTE_NEGATE, 0},
        [GPUC_ABSOLUTE] = {GPU_COMPUTE_ABSOLUTE, 0},
        [GPUC_SQUARE_ROOT] = {GPU_COMPUTE_SQUARE_ROOT, 0},
    };
    const gpuc_task *task = planner->task;
    const gpuc_operand *source = &task->operands[GPUC_SOURCE];
    const gpuc_operand *second = &task->operands[GPUC_SECOND];
    const gpu_variant variant = numbers_variant(planner, "compute", gpu_computed_as(source->type));
    gpu_launch *launch = add_numbers(planner, &variant, &task->operands[GPUC_DESTINATION], source,
                                     gpu_task_extent(task));
    gpu_bind(launch, GPU_SECOND, second);
    launch->arguments.value[0] = task->value[0] & gpu_all_bits(source->type);
    gpu_numbers_options *options = &launch->arguments.options.numbers;
    options->op = operators[task->op].op;
    options->accepted = operators[task->op].accepted;
    options->right = second->type ? GPU_RIGHT_SECOND : GPU_RIGHT_VALUE;
}

void gpu_plan_adjacent_difference(gpu_planner *planner)
{
    const gpuc_operand *destination = &planner->task->operands[GPUC_DESTINATION];
    const gpuc_operand *source = &planner->task->operands[GPUC_SOURCE];
    const gpu_extent extent = gpu_task_extent(planner->task);
    const gpu_variant variant = numbers_variant(planner, "compute", gpu_computed_as(source->type));
    const uint64_t tile = gpu_tile_of(&variant);
    gpuc_operand lasts = *source;
    if (extent.count > tile) {
        lasts.start.offset += (tile - 1) * source->stride * GPUC_TYPE_SIZE(source->type);
        lasts.stride *= tile;
    }
    if (extent.count > tile && gpu_same_view(destination, source)) {
        const gpuc_operand saved =
            gpu_take_scratch(planner, source->type, (extent.count - 1) / tile);
        gpu_add_copy(planner, &saved, &lasts, (gpu_extent){.count = saved.count}, 1);
        lasts = saved;
    }
    gpu_launch *launch = add_numbers(planner, &variant, destination, source, extent);
    gpu_bind(launch, GPU_SECOND, &lasts);
    launch->arguments.options.numbers.op = GPU_COMPUTE_DIFFERENCE;
    launch->arguments.options.numbers.right = GPU_RIGHT_PREVIOUS;
}
