/* Merge, gather, scatter and the bounds. */
#include "keys.h"

/* How many positions a scatter tells apart in one round. Later rounds write over earlier ones. */
#define ROUND_POSITIONS (UINT64_C(1) << 31)

/* A walk through the destination is about this much quicker, for each element, than one by index.
 */
enum { DENSE_WALK = 8 };

/* A table of so many tiles about fills a multiprocessor's own cache. A larger one is sampled, if
 * there is a query for each sample. */
enum { CACHED_TILES = 64 };

/* Where the kernels know gpu_vector as an element, a word may be one. */
static gpuc_type widest_word(const gpu_planner *planner, gpuc_type type)
{
    return gpu_word_of(planner->task, type, planner->target->look_back ? 16 : 8);
}

static void add_phase(gpu_planner *planner, const gpu_variant *variant, uint64_t blocks,
                      gpu_lookup_options options, uint64_t phase, const gpuc_operand *state)
{
    gpu_launch *launch = gpu_add_task_launch(planner, variant, blocks);
    options.phase = phase;
    launch->arguments.options.lookup = options;
    if (state)
        gpu_bind(launch, GPU_STATE, state);
}

void gpu_plan_merge(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_type key = gpu_bits_of(task->operands[GPUC_SOURCE].type);
    const gpuc_type value = task->operands[GPUC_SECOND].type;
    gpu_variant variant = {
        .kernel = "merge", .source = key, .second = value ? widest_word(planner, value) : key};
    if (planner->target->look_back && GPUC_TYPE_SIZE(value) > GPUC_TYPE_SIZE(variant.second)) {
        variant.mode = "structs";
        variant.second = gpu_word_of(task, value, 4);
    }
    const uint64_t size =
        gpu_most(gpu_most(GPUC_TYPE_SIZE(key), GPUC_TYPE_SIZE(variant.second)), 4);
    gpu_set_shape(planner, &variant, planner->target->shapes.merge, size, 32);
    /* A thread's results fill a vector at least. */
    variant.items = (uint32_t)gpu_most(variant.items, 16 / GPUC_TYPE_SIZE(key));
    gpu_fit_tile(planner, &variant, size + 1);
    const gpu_lookup_options options = {.order = gpu_order_of(task),
                                        .words =
                                            GPUC_TYPE_SIZE(value) / GPUC_TYPE_SIZE(variant.second)};

    const uint64_t tiles =
        gpu_divide_up(task->operands[GPUC_DESTINATION].count, gpu_tile_of(&variant));
    gpuc_operand splits = {0};
    if (tiles > 1) {
        splits = gpu_take_scratch(planner, GPUC_U64, tiles - 1);
        add_phase(planner, &variant, gpu_divide_up(splits.count, variant.threads), options,
                  GPU_MERGE_SPLIT, &splits);
    }
    if (tiles)
        add_phase(planner, &variant, tiles, options, GPU_MERGE_WRITE, &splits);
}

static gpu_variant indexed_variant(const gpu_planner *planner, const char *kernel, gpu_shape shape,
                                   gpuc_type index, gpu_lookup_options *options)
{
    const gpuc_task *task = planner->task;
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    gpu_variant variant = {
        .kernel = kernel, .source = widest_word(planner, type), .second = gpu_bits_of(index)};
    *options = (gpu_lookup_options){.words = GPUC_TYPE_SIZE(type) / GPUC_TYPE_SIZE(variant.source),
                                    .index_end = index == GPUC_I32 ? UINT64_C(1) << 31 : INT64_MAX};
    /* What counts is the accesses by index that are in flight, whatever their size. */
    gpu_set_shape(planner, &variant, shape, 4, 32);
    if (GPUC_TYPE_SIZE(type) > 8 || options->words > 1) {
        variant.mode = "words";
        gpu_fit_tile(planner, &variant, sizeof(uint64_t));
    }
    return variant;
}

void gpu_plan_gather(gpu_planner *planner)
{
    gpu_lookup_options options;
    const gpu_variant variant =
        indexed_variant(planner, "gather", planner->target->shapes.gather,
                        planner->task->operands[GPUC_SECOND].type, &options);
    add_phase(planner, &variant, gpu_divide_up(planner->task->count, gpu_tile_of(&variant)),
              options, 0, NULL);
}

/* Gathers the destination from the `count` elements of the source that start at `first`. */
static void add_fetch(gpu_planner *planner, const gpuc_operand *winners, uint64_t first,
                      uint64_t count)
{
    gpu_lookup_options options;
    const gpu_variant variant =
        indexed_variant(planner, "gather", planner->target->shapes.gather, GPUC_U32, &options);
    gpuc_operand source = planner->task->operands[GPUC_SOURCE];
    source.start.offset += first * source.stride * GPUC_TYPE_SIZE(source.type);
    gpu_launch *launch =
        gpu_add_launch(planner, &variant, gpu_divide_up(winners->count, gpu_tile_of(&variant)),
                       (gpu_extent){.count = winners->count});
    gpu_bind(launch, GPU_DESTINATION, &planner->task->operands[GPUC_DESTINATION]);
    gpu_bind(launch, GPU_SECOND, winners);
    gpu_bind(launch, GPU_TABLE, &source);
    launch->arguments.table_count = count;
    launch->arguments.table_limited = false;
    options.from_one = true;
    launch->arguments.options.lookup = options;
}

void gpu_plan_scatter(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    gpu_lookup_options options;
    const gpu_variant variant = indexed_variant(planner, "scatter", planner->target->shapes.scatter,
                                                task->operands[GPUC_SECOND].type, &options);
    const uint64_t tile = gpu_tile_of(&variant), targets = task->operands[GPUC_DESTINATION].count;
    if (task->uses & GPUC_USES_DISTINCT || !targets) {
        add_phase(planner, &variant, gpu_divide_up(task->count, tile), options, GPU_SCATTER_ALL,
                  NULL);
        return;
    }
    const gpuc_operand winners = gpu_take_scratch(planner, GPUC_U32, targets);
    for (; options.first < task->count && !planner->too_large; options.first += ROUND_POSITIONS) {
        const uint64_t count = gpu_least(task->count - options.first, ROUND_POSITIONS);
        const uint64_t blocks = gpu_divide_up(count, tile);
        const bool dense = targets / DENSE_WALK <= count;
        if (dense)
            gpu_add_clear(planner, &winners);
        else
            add_phase(planner, &variant, blocks, options, GPU_SCATTER_CLEAR, &winners);
        add_phase(planner, &variant, blocks, options, GPU_SCATTER_CLAIM, &winners);
        if (dense)
            add_fetch(planner, &winners, options.first, count);
        else
            add_phase(planner, &variant, blocks, options, GPU_SCATTER_WINNERS, &winners);
    }
}

/* The tree of kernels/gpu/samples.h. Only its last level ends where the table does. */
static gpuc_operand add_samples(gpu_planner *planner, gpu_variant variant,
                                gpu_lookup_options *options)
{
    const uint64_t keys = planner->task->operands[GPUC_TABLE].count;
    uint64_t upper_nodes = 0;
    for (options->span = GPU_LEAF; GPU_WAYS * options->span <= keys; options->span *= GPU_WAYS)
        upper_nodes = GPU_WAYS * upper_nodes + 1;
    const uint64_t nodes = upper_nodes + keys / GPU_LEAF / GPU_WAYS + 1;
    const gpuc_operand samples =
        gpu_take_scratch(planner, gpu_computed_as(variant.source), nodes * (GPU_WAYS - 1));
    variant.kernel = "bound_sample";
    add_phase(planner, &variant, gpu_divide_up(nodes, variant.threads), *options, 0, &samples);
    return samples;
}

void gpu_plan_bound(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    gpu_variant variant = {.kernel = "bound",
                           .source = gpu_bits_of(task->operands[GPUC_SOURCE].type)};
    gpu_set_shape(planner, &variant, planner->target->shapes.bound, 4, 32);
    gpu_lookup_options options = {.order = gpu_order_of(task),
                                  .index_size =
                                      GPUC_TYPE_SIZE(task->operands[GPUC_DESTINATION].type)};
    const uint64_t keys = task->operands[GPUC_TABLE].count, tile = gpu_tile_of(&variant);
    gpuc_operand samples = {0};
    if (keys > CACHED_TILES * tile && keys <= UINT32_MAX && task->count >= keys / GPU_LEAF) {
        samples = add_samples(planner, variant, &options);
        variant.mode = "sampled";
    }
    add_phase(planner, &variant, gpu_divide_up(task->count, tile), options,
              task->kind == GPUC_CMD_UPPER_BOUND ? GPU_BOUND_UPPER : GPU_BOUND_LOWER, &samples);
}
