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
    if (GPUC_TYPE_FAMILY(variant.destination) == GPUC_OPAQUE)
        variant.destination = gpu_bits_of(type);
    variant.mode = unique ? "unique" : indices ? "indices" : function ? NULL : "flags";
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

/* Whether kernels/cuda/pack_unique.h takes a unique of structs. */
static bool is_in_words(const gpu_planner *planner, const gpuc_operand *destination,
                        const gpuc_operand *source, const gpuc_function *equal)
{
    return planner->target->look_back && !equal && GPUC_TYPE_FAMILY(source->type) == GPUC_OPAQUE &&
           source->stride == 1 && destination->stride == 1 && address_of(source) % 16 == 0;
}

static gpu_launch *add_words_pass(gpu_planner *planner, gpuc_type type)
{
    gpu_variant variant = {.kernel = "pack_unique", .value = GPUC_U64, .op = "sum"};
    gpu_set_run_shape(planner, &variant, planner->target->shapes.select, GPU_RUN * 8);
    const uint64_t size = GPUC_TYPE_SIZE(type);
    uint64_t tile = gpu_tile_of(&variant);
    while (tile * size > GPU_STRUCT_TILE_BYTES)
        tile /= 2;
    gpu_launch *launch = add_only_pass(planner, &variant, tile);
    launch->arguments.options.select.size = size;
    launch->arguments.options.select.tile = tile;
    return launch;
}

void gpu_plan_select(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *destination = &task->operands[GPUC_DESTINATION], *source = source_of(task);
    const bool unique = task->kind == GPUC_CMD_UNIQUE;
    const bool alone = !(task->uses & GPUC_USES_SECOND_DESTINATION);
    if (alone && is_movable(planner, destination, source, task->function)) {
        const gpu_variant variant = select_variant(planner, source->type, task->function, unique);
        const uint64_t tiles = gpu_divide_up(task->count, gpu_tile_of(&variant));
        if (tiles > 1 && !planner->target->look_back)
            add_separate_passes(planner, &variant, tiles);
        else
            add_only_pass(planner, &variant, gpu_tile_of(&variant));
    } else if (alone && unique && is_in_words(planner, destination, source, task->function)) {
        add_words_pass(planner, source->type);
    } else {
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
    if (!selects && !is_in_words(planner, destination, source, equal)) {
        const gpu_marks marks = gpu_add_marks(planner, source, equal, true);
        gpu_count_marks(planner, &marks);
        gpu_add_pack(planner, &marks, destination, source);
        return marks;
    }
    const gpu_marks marks = gpu_take_marks(planner);
    gpu_launch *launch = selects ? add_only_pass(planner, &variant, gpu_tile_of(&variant))
                                 : add_words_pass(planner, source->type);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
    gpu_bind(launch, GPU_SPARE, &marks.bits);
    gpu_bind(launch, GPU_TABLE, &marks.ends);
    launch->arguments.options.select.pack_bits = (uint64_t)__builtin_ctzll(marks.tile);
    return marks;
}
