/* Scan. With look-back it is one pass. Without, the tiles' totals are reduced and scanned first,
 * which is the same order of operations. */
#include "planner.h"

void gpu_add_scan(gpu_planner *planner, const gpu_combination *scan)
{
    gpu_variant variant = gpu_combination_variant("scan", scan);
    gpu_set_shape(planner, &variant, planner->target->shapes.scan, GPUC_TYPE_SIZE(variant.value),
                  32);
    const uint64_t tiles = gpu_divide_up(scan->extent.count, gpu_tile_of(&variant));

    gpuc_operand state = {0};
    if (tiles > 1 && planner->target->look_back) {
        state = gpu_add_look_back(planner, variant.value, tiles);
    } else if (tiles > 1) {
        const gpu_combination totals = gpu_add_totals(planner, scan, gpu_tile_of(&variant));
        gpu_add_scan(planner, &totals);
        state = totals.destination;
    }
    gpu_bind(gpu_add_combination(planner, &variant, tiles, scan), GPU_STATE, &state);
}

void gpu_plan_scan(gpu_planner *planner)
{
    if (!gpu_is_plain_combination(planner->task)) {
        gpu_plan_any_scan(planner);
        return;
    }
    const gpu_combination scan = gpu_task_combination(planner->task);
    gpu_add_scan(planner, &scan);
}
