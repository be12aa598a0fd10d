/* Sequences and random numbers. */
#include "planner.h"

void gpu_plan_sequence(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpu_shape shape = planner->target->shapes.sequence;
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    gpu_variant variant = {.kernel = "repeat"};
    if (task->uses & GPUC_USES_TABLE) {
        gpu_set_run_shape(planner, &variant, shape, GPU_RUN * 8);
        if (GPUC_TYPE_SIZE(type) == 1)
            gpu_lengthen_runs(&variant);
    } else {
        variant = (gpu_variant){.kernel = "sequence",
                                .destination =
                                    task->function || gpu_is_float(type) ? type : gpu_bits_of(type),
                                .function = task->function};
        gpu_set_shape(planner, &variant, shape, GPUC_TYPE_SIZE(type), UINT32_MAX);
    }
    gpu_launch *launch =
        gpu_add_task_launch(planner, &variant, gpu_divide_up(task->count, gpu_tile_of(&variant)));
    launch->arguments.options.sequence =
        (gpu_sequence_options){task->step, task->batch, task->period, GPUC_TYPE_SIZE(type)};
}

void gpu_plan_random(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    gpu_variant variant = {.kernel = "random"};
    gpu_set_shape(planner, &variant, planner->target->shapes.sequence, 4, UINT32_MAX);
    const uint64_t blocks =
        gpu_divide_up(task->count * GPUC_TYPE_SIZE(type), 4 * gpu_tile_of(&variant));
    gpu_add_task_launch(planner, &variant, blocks)->arguments.options.random =
        (gpu_random_options){type, task->seed, task->substream, task->first};
}
