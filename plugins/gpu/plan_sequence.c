#include "planner.h"

void gpu_plan_sequence(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    gpu_variant variant = {.kernel = "sequence",
                           .destination =
                               GPUC_TYPE_FAMILY(type) == GPUC_FLOAT ? type : gpu_bits_of(type)};
    gpu_set_shape(planner, &variant, planner->target->shapes.sequence, GPUC_TYPE_SIZE(type),
                  UINT32_MAX);
    gpu_launch *launch =
        gpu_add_task_launch(planner, &variant, gpu_divide_up(task->count, gpu_tile_of(&variant)));
    launch->arguments.options.sequence =
        (gpu_sequence_options){task->step, task->batch, task->period};
}
