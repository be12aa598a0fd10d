/* Histogram: the bins are cleared, and one launch adds to them. */
#include "keys.h"

enum {
    MOST_COPIES = 32,   /* one for each bank */
    MOST_BLOCKS = 512,  /* that count in block memory, each of which then adds to every bin */
    NUMBERS_FOR_BIN = 4 /* and has at least so many numbers for each */
};

/* The 64 bits after the point of `rest` / `span`, rounded up, for `rest` below `span`. */
static uint64_t fraction_of(uint64_t rest, uint64_t span)
{
    uint64_t fraction = 0;
    for (int bit = 0; bit < 64; bit++) {
        const bool set = rest >= span - rest;
        rest = set ? rest - (span - rest) : 2 * rest;
        fraction = fraction << 1 | set;
    }
    return fraction + (rest != 0);
}

void gpu_plan_histogram(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *bins = &task->operands[GPUC_DESTINATION];
    const gpuc_type type = task->operands[GPUC_SOURCE].type;
    gpu_add_clear(planner, bins);
    if (!task->count)
        return;

    gpu_histogram_options options = {.order = gpu_order_of(task),
                                     .source_type = type,
                                     .bins = bins->count,
                                     .bin_size = GPUC_TYPE_SIZE(bins->type),
                                     .carries = task->count > UINT32_MAX,
                                     .lower = task->value[0],
                                     .upper = task->value[1],
                                     .scale = task->step};
    gpu_variant variant = {.kernel = "histogram", .source = gpu_bits_of(type), .mode = "float"};
    if (task->uses & GPUC_USES_TABLE) {
        variant.mode = "edges";
    } else if (!options.order.infinity) {
        variant.mode = "integer";
        options.scale = options.bins / options.upper;
        options.fraction = fraction_of(options.bins % options.upper, options.upper);
    }
    gpu_set_shape(planner, &variant, planner->target->shapes.histogram, GPUC_TYPE_SIZE(type), 64);

    const uint64_t capacity = gpu_tile_of(&variant) * GPUC_TYPE_SIZE(type) / sizeof(uint32_t);
    options.copies = MOST_COPIES;
    while (options.copies * options.bins > capacity)
        options.copies /= 2;
    uint64_t blocks = gpu_divide_up(task->count, gpu_tile_of(&variant));
    if (options.copies)
        blocks = gpu_least(gpu_least(blocks, MOST_BLOCKS),
                           gpu_divide_up(task->count, NUMBERS_FOR_BIN * options.bins));
    gpu_add_task_launch(planner, &variant, blocks)->arguments.options.histogram = options;
}
