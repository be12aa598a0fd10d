/* Select and unique. With look-back they are one pass. Without, the tiles are counted and the
 * counts scanned first. */
#include "marks.h"

/* What the kernel reads. Indices by flags need no source, so the flags take its place. */
static const gpuc_operand *source_of(const gpuc_task *task)
{
    const bool flags_only = task->uses & GPUC_USES_INDICES && !task->function;
    return &task->operands[flags_only ? GPUC_SECOND : GPUC_SOURCE];
}

/* Whether select.h takes the task, which it does for numbers with one output. */
static bool is_plain(const gpuc_task *task)
{
    return !(task->uses & GPUC_USES_SECOND_DESTINATION) &&
           GPUC_TYPE_FAMILY(source_of(task)->type) != GPUC_OPAQUE;
}

static gpu_variant select_variant(const gpu_planner *planner, gpuc_type type,
                                  const gpuc_function *function, bool unique)
{
    const gpuc_task *task = planner->task;
    const bool indices = task->uses & GPUC_USES_INDICES;
    const bool typed = function || (unique && gpu_is_float(type));
    gpu_variant variant = {.kernel = "select",
                           .source = typed ? type : gpu_bits_of(type),
                           .value = GPUC_U64,
                           .op = "sum",
                           .function = function};
    variant.destination =
        indices ? gpu_bits_of(task->operands[GPUC_DESTINATION].type) : variant.source;
    variant.mode = unique ? "unique" : indices ? "indices" : function ? NULL : "flags";
    /* A thread's marks fill one word. In block memory even a byte takes two, and its flag a third.
     */
    gpu_set_shape(planner, &variant, planner->target->shapes.select, GPUC_TYPE_SIZE(type), 32);
    const uint64_t bytes = (GPUC_TYPE_SIZE(type) > 1 ? GPUC_TYPE_SIZE(type) : 2) + 1;
    while (variant.threads > 32 && gpu_tile_of(&variant) * bytes > planner->target->tile_bytes)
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

static gpu_launch *add_only_pass(gpu_planner *planner, const gpu_variant *variant)
{
    const uint64_t tiles = gpu_divide_up(planner->task->count, gpu_tile_of(variant));
    const gpuc_operand state =
        tiles > 1 ? gpu_add_look_back(planner, GPUC_U64, tiles) : (gpuc_operand){0};
    return add_pass(planner, variant, tiles, &state);
}

void gpu_plan_select(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    if (!is_plain(task)) {
        gpu_plan_pack(planner);
        return;
    }
    const gpu_variant variant = select_variant(planner, source_of(task)->type, task->function,
                                               task->kind == GPUC_CMD_UNIQUE);
    const uint64_t tiles = gpu_divide_up(task->count, gpu_tile_of(&variant));
    if (tiles > 1 && !planner->target->look_back)
        add_separate_passes(planner, &variant, tiles);
    else
        add_only_pass(planner, &variant);
}

gpu_marks gpu_add_firsts(gpu_planner *planner, const gpuc_operand *destination,
                         const gpuc_operand *source, const gpuc_function *equal)
{
    const gpu_variant variant = select_variant(planner, source->type, equal, true);
    /* A thread must have whole bytes of marks. */
    if (!planner->target->look_back || GPUC_TYPE_FAMILY(source->type) == GPUC_OPAQUE ||
        variant.items < 8) {
        const gpu_marks marks = gpu_add_marks(planner, source, equal, true);
        gpu_count_marks(planner, &marks);
        gpu_add_pack(planner, &marks, destination, source);
        return marks;
    }
    const gpu_marks marks = gpu_take_marks(planner);
    gpu_launch *launch = add_only_pass(planner, &variant);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
    gpu_bind(launch, GPU_SPARE, &marks.bits);
    gpu_bind(launch, GPU_TABLE, &marks.ends);
    launch->arguments.options.select.pack_bits = (uint64_t)__builtin_ctzll(marks.tile);
    return marks;
}
