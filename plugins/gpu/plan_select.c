/* Select and unique. With look-back they are one pass. Without, the tiles are counted and the
 * counts scanned first. */
#include "marks.h"

/* What the kernel reads. Indices by flags need no source, so the flags take its place. */
static const gpuc_operand *source_of(const gpuc_task *task)
{
    const bool flags_only = task->uses & GPUC_USES_INDICES && !task->function;
    return &task->operands[flags_only ? GPUC_SECOND : GPUC_SOURCE];
}

/* Only where there is look-back: on CUDA, a handle is an address. */
static uint64_t address_of(const gpuc_operand *operand)
{
    return (uintptr_t)operand->start.memory + operand->start.offset;
}

/* Whether select.h can move a source's elements. A struct has to pass for an integer, or a
 * function's for a vector, and to be aligned as one. Without look-back, marks read it no more
 * often. */
static bool is_movable(const gpu_planner *planner, const gpuc_operand *destination,
                       const gpuc_operand *source, const gpuc_function *function)
{
    const uint64_t size = GPUC_TYPE_SIZE(source->type);
    const uint64_t numbers = size | address_of(destination) | address_of(source);
    return GPUC_TYPE_FAMILY(source->type) != GPUC_OPAQUE ||
           (planner->target->look_back && destination->type == source->type &&
            size <= (function ? 16 : 8) && (numbers & (size - 1)) == 0);
}

/* What the variants of both kernels have. */
static gpu_variant compaction(const gpuc_task *task, const char *kernel,
                              const gpuc_function *function, bool unique)
{
    const bool indices = task->uses & GPUC_USES_INDICES;
    return (gpu_variant){.kernel = kernel,
                         .destination =
                             indices ? gpu_bits_of(task->operands[GPUC_DESTINATION].type) : 0,
                         .value = GPUC_U64,
                         .op = "sum",
                         .mode = task->kind == GPUC_CMD_PARTITION ? "partition"
                                 : unique                         ? "unique"
                                 : indices                        ? "indices"
                                 : function                       ? NULL
                                                                  : "flags",
                         .function = function};
}

static gpu_variant select_variant(const gpu_planner *planner, gpuc_type type,
                                  const gpuc_function *function, bool unique)
{
    gpu_variant variant = compaction(planner->task, "select", function, unique);
    variant.source = function || (unique && gpu_is_float(type)) ? type : gpu_bits_of(type);
    if (!variant.destination)
        variant.destination =
            GPUC_TYPE_FAMILY(type) == GPUC_OPAQUE ? gpu_bits_of(type) : variant.source;
    /* A thread's marks fill one word. */
    gpu_set_shape(planner, &variant, planner->target->shapes.select, GPUC_TYPE_SIZE(type), 32);
    /* Eight vectors give a thread a byte of marks. */
    if (GPUC_TYPE_SIZE(type) == 16 && variant.items == 4 && variant.threads > 32) {
        variant.threads /= 2;
        variant.items = 8;
    }
    /* In block memory even a byte takes two, and its flag a third. */
    gpu_fit_tile(planner, &variant, gpu_most(GPUC_TYPE_SIZE(type), 2) + 1);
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
        gpu_add_copy(planner, destination, &packed, gpu_packed_extent(task), 1);
    }
}

static gpu_launch *add_only_pass(gpu_planner *planner, const gpu_variant *variant, uint64_t tile)
{
    const uint64_t tiles = gpu_divide_up(planner->task->count, tile);
    const gpuc_operand state =
        tiles > 1 ? gpu_add_look_back(planner, GPUC_U64, tiles) : (gpuc_operand){0};
    return add_pass(planner, variant, tiles, &state);
}

/* Whether kernels/cuda/pack_structs.h takes a source that select.h does not. */
static bool is_in_words(const gpu_planner *planner, const gpuc_operand *destination,
                        const gpuc_operand *source)
{
    return planner->target->look_back && GPUC_TYPE_FAMILY(source->type) == GPUC_OPAQUE &&
           source->stride == 1 && destination->stride == 1;
}

static gpu_launch *add_words_pass(gpu_planner *planner, gpuc_type type,
                                  const gpuc_function *function, bool unique)
{
    gpu_variant variant = compaction(planner->task, "pack_structs", function, unique);
    variant.source = function ? type : 0;
    gpu_set_run_shape(planner, &variant, planner->target->shapes.select, GPU_RUN * 8);
    const uint64_t size = GPUC_TYPE_SIZE(type);
    uint64_t tile = gpu_tile_of(&variant);
    while (tile * size > GPU_STRUCT_TILE_BYTES)
        tile /= 2;
    gpu_launch *launch = add_only_pass(planner, &variant, tile);
    launch->arguments.options.select.flag_size =
        GPUC_TYPE_SIZE(planner->task->operands[GPUC_SECOND].type);
    launch->arguments.options.select.size = size;
    launch->arguments.options.select.tile = tile;
    return launch;
}

bool gpu_add_struct_partition(gpu_planner *planner, const gpu_marks *marks,
                              const gpuc_operand *destination)
{
    const gpuc_operand *source = &planner->task->operands[GPUC_SOURCE];
    if (planner->task->uses & GPUC_USES_INDICES || !is_in_words(planner, destination, source) ||
        is_movable(planner, destination, source, NULL))
        return false;
    gpuc_operand marked = marks->ends;
    marked.start.offset += (marked.count - 1) * sizeof(uint64_t);
    gpu_launch *launch = add_words_pass(planner, source->type, NULL, false);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SPARE, &marks->bits);
    gpu_bind(launch, GPU_TABLE, &marked);
    return true;
}

static bool is_word(const gpuc_operand *operand)
{
    const uint64_t size = GPUC_TYPE_SIZE(operand->type);
    return (size == 4 || size == 8) && address_of(operand) % size == 0;
}

bool gpu_add_accompanied(gpu_planner *planner, const gpu_accompanied *unique)
{
    const gpuc_operand *keys = unique->keys, *output = unique->output;
    if (!planner->target->look_back || !is_word(keys) || !is_word(output) ||
        (unique->firsts->type && !is_word(unique->firsts)) ||
        (unique->values->type && !is_word(unique->values)) || gpu_same_view(keys, output) ||
        (unique->op && planner->task->count > UINT32_MAX))
        return false;
    gpu_variant variant = select_variant(planner, keys->type, unique->equal, true);
    variant.second = gpu_bits_of(output->type);
    variant.op = unique->op ? unique->op : variant.op;
    const uint64_t size = GPUC_TYPE_SIZE(keys->type),
                   held = unique->op ? 4 : GPUC_TYPE_SIZE(output->type);
    gpu_set_shape(planner, &variant, planner->target->shapes.select, gpu_most(size, held), 32);
    variant.items = (uint32_t)gpu_most(variant.items, 16 / size);
    gpu_fit_tile(planner, &variant, size + held);

    gpu_launch *launch = add_only_pass(planner, &variant, gpu_tile_of(&variant));
    gpu_bind(launch, GPU_SOURCE, keys);
    gpu_bind(launch, GPU_DESTINATION, unique->firsts);
    gpu_bind(launch, GPU_SECOND, unique->values);
    gpu_bind(launch, GPU_SECOND_DESTINATION, output);
    launch->arguments.value[0] = unique->initial;
    return true;
}

void gpu_plan_select(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION], *source = source_of(task);
    const bool unique = task->kind != GPUC_CMD_SELECT;
    const bool alone = !task->operands[GPUC_SECOND_DESTINATION].type;
    if (alone && is_movable(planner, destination, source, task->function)) {
        const gpu_variant variant = select_variant(planner, source->type, task->function, unique);
        const uint64_t tiles = gpu_divide_up(task->count, gpu_tile_of(&variant));
        if (tiles > 1 && !planner->target->look_back)
            add_separate_passes(planner, &variant, tiles);
        else
            add_only_pass(planner, &variant, gpu_tile_of(&variant));
    } else if (alone && is_in_words(planner, destination, source)) {
        add_words_pass(planner, source->type, task->function, unique);
    } else if (alone ||
               !gpu_add_accompanied(
                   planner, &(gpu_accompanied){
                                .keys = source,
                                .firsts = destination,
                                .values = &task->operands[GPUC_SECOND],
                                .output = &task->operands[GPUC_SECOND_DESTINATION],
                                .equal = task->function,
                                .op = task->kind == GPUC_CMD_RUN_LENGTHS ? "run_lengths" : NULL})) {
        gpu_plan_pack(planner);
    }
}

gpu_marks gpu_add_firsts(gpu_planner *planner, const gpuc_operand *destination,
                         const gpuc_operand *source, const gpuc_function *equal)
{
    const gpu_variant variant = select_variant(planner, source->type, equal, true);
    /* A thread must have whole bytes of marks. */
    const bool selects = planner->target->look_back &&
                         is_movable(planner, destination, source, equal) && variant.items >= 8;
    if (!selects && !is_in_words(planner, destination, source)) {
        const gpu_marks marks = gpu_add_marks(planner, source, equal, true);
        gpu_count_marks(planner, &marks);
        gpu_add_pack(planner, &marks, destination, source);
        return marks;
    }
    const gpu_marks marks = gpu_take_marks(planner);
    gpu_launch *launch = selects ? add_only_pass(planner, &variant, gpu_tile_of(&variant))
                                 : add_words_pass(planner, source->type, equal, true);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
    gpu_bind(launch, GPU_SPARE, &marks.bits);
    gpu_bind(launch, GPU_TABLE, &marks.ends);
    launch->arguments.options.select.pack_bits = marks.tile_bits;
    return marks;
}
