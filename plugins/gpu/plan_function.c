/* Transform and for_each. */
#include "function.h"
#include "planner.h"

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static void add_function(gpu_planner *planner, gpu_variant *variant, gpu_shape shape, uint64_t size)
{
    gpu_set_shape(planner, variant, shape, size, 32);
    gpu_add_task_launch(planner, variant,
                        gpu_divide_up(planner->task->count, gpu_tile_of(variant)));
}

void gpu_plan_transform(gpu_planner *planner)
{
    gpu_variant variant = gpu_function_variant(planner->task->function);
    const gpuc_type widest = larger(variant.destination, larger(variant.source, variant.second));
    add_function(planner, &variant, planner->target->shapes.transform, GPUC_TYPE_SIZE(widest));
}

void gpu_plan_for_each(gpu_planner *planner)
{
    gpu_variant variant = gpu_function_variant(planner->task->function);
    add_function(planner, &variant, planner->target->shapes.for_each, 4);
}
