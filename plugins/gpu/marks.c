#include "marks.h"

/* Marking and packing must agree on the tile, which packing holds as 64 bits an element. */
static gpu_variant marks_variant(const gpu_planner *planner, const char *kernel)
{
    gpu_variant variant = {.kernel = kernel, .value = GPUC_U32, .op = "sum"};
    gpu_set_run_shape(planner, &variant, planner->target->shapes.select, GPU_RUN * 8);
    return variant;
}

static gpu_launch *add_pass(gpu_planner *planner, const gpu_variant *variant,
                            const gpu_marks *marks)
{
    gpu_launch *launch = gpu_add_task_launch(planner, variant, marks->ends.count);
    gpu_bind(launch, GPU_SPARE, &marks->bits);
    gpu_bind(launch, GPU_STATE, &marks->ends);
    return launch;
}

static gpu_marks_options marks_options(gpuc_type type, bool unique)
{
    return gpu_is_float(type)
               ? (gpu_marks_options){GPUC_TYPE_SIZE(type), unique, gpu_all_bits(type) >> 1,
                                     gpu_infinity_of(type)}
               : (gpu_marks_options){GPUC_TYPE_SIZE(type), unique, UINT64_MAX, UINT64_MAX};
}

gpu_marks gpu_take_marks(gpu_planner *planner)
{
    const gpu_variant variant = marks_variant(planner, "marks");
    const uint64_t count = planner->task->count, tile = gpu_tile_of(&variant);
    const gpuc_operand bits = gpu_take_scratch(planner, GPUC_U8, gpu_divide_up(count, 8));
    return (gpu_marks){bits,
                       gpu_take_scratch(planner, GPUC_U64, gpu_most(gpu_divide_up(count, tile), 1)),
                       (uint32_t)__builtin_ctzll(tile)};
}

gpu_marks gpu_add_marks(gpu_planner *planner, const gpuc_operand *source,
                        const gpuc_function *function, bool unique)
{
    gpu_variant variant = marks_variant(planner, "marks");
    if (function) {
        variant.function = function;
        variant.source = source->type;
        variant.mode = unique ? "unique" : NULL;
    }
    if (planner->target->look_back && GPUC_TYPE_SIZE(source->type) <= 4 &&
        GPUC_TYPE_FAMILY(source->type) != GPUC_OPAQUE)
        gpu_lengthen_runs(&variant);
    const gpu_marks marks = gpu_take_marks(planner);
    gpu_launch *launch = add_pass(planner, &variant, &marks);
    gpu_bind(launch, GPU_SOURCE, source);
    launch->arguments.options.marks = marks_options(source->type, unique);
    return marks;
}

void gpu_count_marks(gpu_planner *planner, const gpu_marks *marks)
{
    if (marks->ends.count > 1)
        gpu_add_scan(planner, &(gpu_combination){.destination = marks->ends,
                                                 .source = marks->ends,
                                                 .extent = {.count = marks->ends.count}});
}

gpu_launch *gpu_add_pack(gpu_planner *planner, const gpu_marks *marks,
                         const gpuc_operand *destination, const gpuc_operand *source)
{
    gpu_variant variant = marks_variant(planner, "pack");
    if (GPUC_TYPE_SIZE(destination->type) == 1)
        gpu_lengthen_runs(&variant);
    gpu_launch *launch = add_pass(planner, &variant, marks);
    gpu_bind(launch, GPU_DESTINATION, destination);
    if (source)
        gpu_bind(launch, GPU_SOURCE, source);
    launch->arguments.options.pack =
        (gpu_pack_options){.size = GPUC_TYPE_SIZE(destination->type),
                           .indices = !source,
                           .partition = planner->task->kind == GPUC_CMD_PARTITION};
    return launch;
}

gpu_extent gpu_packed_extent(const gpuc_task *task)
{
    return (gpu_extent){task->count, 1, task->operands[GPUC_COUNT].start};
}

static bool is_also_read(const gpuc_task *task, int index)
{
    const gpuc_operand *operands = task->operands;
    return task->count && operands[index].type &&
           (gpu_same_view(&operands[GPUC_SOURCE], &operands[index]) ||
            gpu_same_view(&operands[GPUC_SECOND], &operands[index]) ||
            gpu_same_view(&operands[GPUC_THIRD], &operands[index]));
}

gpuc_operand gpu_outlet(gpu_planner *planner, int index)
{
    const gpuc_task *task = planner->task;
    return is_also_read(task, index)
               ? gpu_take_scratch(planner, task->operands[index].type, task->count)
               : task->operands[index];
}

void gpu_deliver(gpu_planner *planner, int index, const gpuc_operand *outlet, gpu_extent extent)
{
    if (is_also_read(planner->task, index))
        gpu_add_copy(planner, &planner->task->operands[index], outlet, extent, 1);
}
