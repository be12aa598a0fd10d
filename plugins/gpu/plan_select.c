/* Select and unique. With look-back they are one pass. Without, the tiles are counted and the
 * counts scanned first. */
#include "planner.h"

/* What the kernel reads. Indices by flags need no source, so the flags take its place. */
static const gpuc_operand *source_of(const gpuc_task *task)
{
    const bool flags_only = task->uses & GPUC_USES_INDICES && !task->function;
    return &task->operands[flags_only ? GPUC_SECOND : GPUC_SOURCE];
}

/* Whether select.h takes the task. It has one output, and compares only as C does. */
static bool is_plain(const gpuc_task *task)
{
    const gpuc_type type = source_of(task)->type;
    if (task->kind == GPUC_CMD_UNIQUE &&
        (task->uses & (GPUC_USES_FUNCTION | GPUC_USES_SECOND_DESTINATION) || gpu_is_half(type)))
        return false;
    return GPUC_TYPE_FAMILY(type) != GPUC_OPAQUE;
}

static gpu_variant select_variant(const gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const bool unique = task->kind == GPUC_CMD_UNIQUE, indices = task->uses & GPUC_USES_INDICES;
    const gpuc_type type = source_of(task)->type;
    const bool typed = task->function || (unique && GPUC_TYPE_FAMILY(type) == GPUC_FLOAT);
    gpu_variant variant = {.kernel = "select",
                           .source = typed ? type : gpu_bits_of(type),
                           .value = GPUC_U64,
                           .op = "sum",
                           .function = task->function};
    variant.destination =
        indices ? gpu_bits_of(task->operands[GPUC_DESTINATION].type) : variant.source;
    variant.mode = unique ? "unique" : indices ? "indices" : task->function ? NULL : "flags";
    /* A thread's marks fill one word, and even a byte takes two of block memory. */
    gpu_set_shape(planner, &variant, planner->target->shapes.select, GPUC_TYPE_SIZE(type), 32);
    while (variant.threads > 32 && gpu_tile_of(&variant) * 2 > planner->target->tile_bytes)
        variant.threads /= 2;
    return variant;
}

static gpu_launch *add_pass(gpu_planner *planner, const gpu_variant *variant, uint64_t tiles,
                            const gpuc_operand *state)
{
    const gpuc_operand *source = source_of(planner->task);
    const gpuc_operand *flags = &planner->task->operands[GPUC_SECOND];
    gpu_launch *launch = gpu_add_task_launch(planner, variant, tiles);
    gpu_bind(launch, GPU_SOURCE, source);
    gpu_bind(launch, GPU_STATE, state);
    launch->arguments.options.select.flag_size =
        gpu_same_view(flags, source) ? 0 : GPUC_TYPE_SIZE(flags->type);
    return launch;
}

static void add_separate_passes(gpu_planner *planner, const gpu_variant *variant, uint64_t tiles)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION];
    const gpuc_operand counts = gpu_take_scratch(planner, GPUC_U64, tiles);
    add_pass(planner, variant, tiles, &counts)->arguments.options.select.counting = true;
    gpu_add_scan(planner, &(gpu_combination){
                              .destination = counts,
                              .source = counts,
                              .extent = gpu_coarsen(gpu_task_extent(task), gpu_tile_of(variant)),
                          });

    gpu_launch *launch = add_pass(planner, variant, tiles, &counts);
    if (gpu_same_view(source_of(task), destination) ||
        gpu_same_view(&task->operands[GPUC_SECOND], destination)) {
        /* Nothing keeps a block from writing over what another has yet to read. */
        const gpuc_operand packed = gpu_take_scratch(planner, destination->type, task->count);
        gpu_bind(launch, GPU_DESTINATION, &packed);
        gpu_add_copy(planner, destination, &packed,
                     (gpu_extent){task->count, 1, task->operands[GPUC_COUNT].start}, 1);
    }
}

void gpu_plan_select(gpu_planner *planner)
{
    if (!is_plain(planner->task)) {
        gpu_plan_pack(planner);
        return;
    }
    const gpu_variant variant = select_variant(planner);
    const uint64_t tiles = gpu_divide_up(planner->task->count, gpu_tile_of(&variant));
    if (tiles > 1 && !planner->target->look_back) {
        add_separate_passes(planner, &variant, tiles);
        return;
    }
    const gpuc_operand state =
        tiles > 1 ? gpu_add_look_back(planner, GPUC_U64, tiles) : (gpuc_operand){0};
    add_pass(planner, &variant, tiles, &state);
}
