/* Partition, run_lengths, and the selects and uniques that select.h does not take. */
#include "marks.h"

static gpu_marks add_selected(gpu_planner *planner, const gpuc_operand *destination)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *source = &task->operands[GPUC_SOURCE];
    const gpu_marks marks = gpu_add_marks(
        planner, task->function ? source : &task->operands[GPUC_SECOND], task->function, false);
    gpu_count_marks(planner, &marks);
    if (task->kind != GPUC_CMD_PARTITION || !gpu_add_struct_partition(planner, &marks, destination))
        gpu_add_pack(planner, &marks, destination, task->uses & GPUC_USES_INDICES ? NULL : source);
    return marks;
}

void gpu_plan_pack(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand outlet = gpu_outlet(planner, GPUC_DESTINATION);
    const gpu_marks marks =
        task->kind == GPUC_CMD_UNIQUE || task->kind == GPUC_CMD_RUN_LENGTHS
            ? gpu_add_firsts(planner, &outlet, &task->operands[GPUC_SOURCE], task->function)
            : add_selected(planner, &outlet);
    const gpu_extent extent =
        task->kind == GPUC_CMD_PARTITION ? gpu_task_extent(task) : gpu_packed_extent(task);

    if (task->kind == GPUC_CMD_RUN_LENGTHS) {
        const gpuc_operand *lengths = &task->operands[GPUC_SECOND_DESTINATION];
        gpu_add_pack(planner, &marks, lengths, NULL)->arguments.options.pack.lengths = true;
    } else if (task->uses & GPUC_USES_SECOND_DESTINATION) {
        const gpuc_operand values = gpu_outlet(planner, GPUC_SECOND_DESTINATION);
        gpu_add_pack(planner, &marks, &values, &task->operands[GPUC_SECOND]);
        gpu_deliver(planner, GPUC_SECOND_DESTINATION, &values, extent);
    }
    gpu_deliver(planner, GPUC_DESTINATION, &outlet, extent);
}
