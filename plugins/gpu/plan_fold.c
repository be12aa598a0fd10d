/* Reduce and scan with any operator, type and map, whole or in segments. */
#include "marks.h"

#include <string.h>

/* What all the launches of one task share. */
typedef struct fold {
    gpu_planner *planner;
    gpu_variant variant;
    gpu_fold_options options;
    gpuc_type value;    /* at least as large as the kernel's gpu_value */
    gpuc_operand marks; /* a scan's GPU_SPARE */
} fold;

static bool is_arg(gpuc_operator op)
{
    return op == GPUC_ARGMIN || op == GPUC_ARGMAX;
}

/* The operator that stands for the task's, and the type that it works in (kernels/gpu/values.h). */
static void choose_operator(fold *self)
{
    static const char *const names[] = {
        [GPUC_SUM] = "sum", [GPUC_MIN] = "min",    [GPUC_MAX] = "min",
        [GPUC_AND] = "or",  [GPUC_OR] = "or",      [GPUC_PRODUCT] = "product",
        [GPUC_XOR] = "xor", [GPUC_ARGMIN] = "arg", [GPUC_ARGMAX] = "arg"};
    const gpuc_task *task = self->planner->task;
    const gpuc_operator op = task->op;
    if (task->function) {
        self->variant.op = "user";
        self->variant.value = task->function->result;
        return;
    }
    const gpuc_type type = is_arg(op) ? self->options.source_type : self->options.destination_type;
    const gpuc_type value = gpu_computed_as(type);
    const bool orders = op == GPUC_MIN || op == GPUC_MAX || is_arg(op);
    self->variant.op = names[op];
    self->variant.value = orders ? gpu_bits_of(value) : value;
    if (orders && GPUC_TYPE_FAMILY(type) == GPUC_SIGNED)
        self->options.flip = gpu_all_bits(value) / 2 + 1;
    if (op == GPUC_MAX || op == GPUC_ARGMAX || op == GPUC_AND)
        self->options.flip ^= gpu_all_bits(value);
}

/* See kernels/gpu/tagged.h. */
static uint64_t value_size(const gpuc_task *task, gpuc_type element)
{
    const bool tagged = task->function || task->kind == GPUC_CMD_SCAN_SEGMENTS ||
                        task->kind == GPUC_CMD_SCAN_BY_KEY;
    uint64_t words =
        gpu_divide_up(GPUC_TYPE_SIZE(element), 4) + tagged + (is_arg(task->op) ? 2 : 0);
    for (const gpuc_argument *argument = task->function ? task->function->arguments : NULL;
         argument && argument->role; argument++)
        if (argument->role == GPUC_PARAMETER)
            words += gpu_divide_up(GPUC_TYPE_SIZE(argument->type), 4);
    return 4 * words;
}

/* The kernel has `held` gpu_values in block memory for each item. */
static fold start_fold(gpu_planner *planner, const char *kernel, const char *mode, gpu_shape shape,
                       uint64_t held)
{
    const gpuc_task *task = planner->task;
    const gpuc_type source = task->operands[GPUC_SOURCE].type;
    fold self = {
        .planner = planner,
        .variant = {.kernel = kernel, .mode = mode, .function = task->function, .map = task->map},
        .options = {.destination_type = task->operands[GPUC_DESTINATION].type,
                    .source_type = task->map ? task->map->result : source,
                    .seeded = (task->uses & GPUC_USES_VALUE) != 0}};
    gpu_variant *variant = &self.variant;
    if (task->map) {
        variant->source = source;
        variant->second = task->operands[GPUC_SECOND].type;
    }
    choose_operator(&self);
    const uint64_t size = value_size(task, variant->value);
    self.value = GPUC_BYTES(size);

    /* A run, as it is loaded and as it is combined, has to fit in a thread's registers. */
    const uint64_t most =
        gpu_most(size, GPUC_TYPE_SIZE(variant->source) + GPUC_TYPE_SIZE(variant->second));
    uint32_t items = GPU_RUN;
    while (items > 1 && items * most > 160)
        items /= 2;
    gpu_set_run_shape(planner, variant, shape, gpu_most(held * items, 1) * size);
    variant->items = items;
    /* Longer runs leave gaps in an access, unless a warp moves them together. */
    if (planner->target->look_back && most <= 12)
        gpu_lengthen_runs(variant);
    return self;
}

static gpu_launch *add_launch(const fold *self, uint64_t blocks, gpu_extent extent,
                              const gpuc_operand *destination, const gpuc_operand *source)
{
    const gpuc_task *task = self->planner->task;
    gpu_launch *launch = gpu_add_launch(self->planner, &self->variant, blocks, extent);
    gpu_bind(launch, GPU_DESTINATION, destination);
    gpu_bind(launch, GPU_SOURCE, source);
    gpu_bind(launch, GPU_SECOND, &task->operands[GPUC_SECOND]);
    gpu_bind(launch, GPU_SPARE, &self->marks);
    gpu_arguments *arguments = &launch->arguments;
    memcpy(arguments->value, task->value, sizeof task->value);
    memcpy(arguments->parameter, task->parameter, sizeof task->parameter);
    arguments->value[0] &= gpu_all_bits(self->options.destination_type);
    arguments->options.fold = self->options;
    return launch;
}

/* Every operand but the task's own holds the kernel's gpu_values. */
static gpu_launch *add_tiles(const fold *self, gpu_extent extent, const gpuc_operand *destination,
                             const gpuc_operand *source, bool reducing)
{
    const gpuc_task *task = self->planner->task;
    gpu_launch *launch = add_launch(self, gpu_divide_up(extent.count, gpu_tile_of(&self->variant)),
                                    extent, destination, source);
    gpu_fold_options *options = &launch->arguments.options.fold;
    options->raw_source = source != &task->operands[GPUC_SOURCE];
    options->raw_destination = destination != &task->operands[GPUC_DESTINATION];
    options->reducing = reducing;
    options->exclusive = task->uses & GPUC_USES_EXCLUSIVE && !options->raw_destination;
    return launch;
}

/* Writes the total of each tile to scratch, and leaves their extent in `extent`. */
static gpuc_operand add_totals(const fold *self, gpu_extent *extent, const gpuc_operand *source)
{
    const gpu_extent whole = *extent;
    *extent = gpu_coarsen(whole, gpu_tile_of(&self->variant));
    const gpuc_operand totals = gpu_take_scratch(self->planner, self->value, extent->count);
    add_tiles(self, whole, &totals, source, true);
    return totals;
}

void gpu_plan_any_reduce(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    fold self = start_fold(planner, "fold", NULL, planner->target->shapes.reduce, 0);
    /* Beside a tile of bytes, its total would weigh too much. */
    if (self.variant.items > GPU_RUN && GPUC_TYPE_SIZE(task->operands[GPUC_SOURCE].type) == 1)
        self.variant.threads *= 2;
    gpu_extent extent = gpu_task_extent(task);
    const gpuc_operand *source = &task->operands[GPUC_SOURCE];
    gpuc_operand totals;
    for (; extent.count > gpu_tile_of(&self.variant); source = &totals)
        totals = add_totals(&self, &extent, source);
    add_tiles(&self, extent, &task->operands[GPUC_DESTINATION], source, true);
}

static void add_scan(const fold *self, gpu_extent extent, const gpuc_operand *destination,
                     const gpuc_operand *source)
{
    const uint64_t tiles = gpu_divide_up(extent.count, gpu_tile_of(&self->variant));
    gpuc_operand state = {0};
    if (tiles > 1 && self->planner->target->look_back) {
        state = gpu_add_look_back(self->planner, self->value, tiles);
    } else if (tiles > 1) {
        gpu_extent totals = extent;
        state = add_totals(self, &totals, source);
        add_scan(self, totals, &state, &state);
    }
    gpu_bind(add_tiles(self, extent, destination, source, false), GPU_STATE, &state);
}

/* Checks the task's offsets, and gives the words of kernels/gpu/starts.h. */
static gpuc_operand add_starts(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *offsets = &task->operands[GPUC_TABLE];
    const gpuc_operand words = gpu_add_zeros(planner, task->count / 32 + 1);
    gpu_variant variant = {.kernel = "starts"};
    gpu_set_run_shape(planner, &variant, planner->target->shapes.scan, 0);
    gpu_launch *launch = gpu_add_task_launch(planner, &variant,
                                             gpu_divide_up(offsets->count, gpu_tile_of(&variant)));
    gpu_bind(launch, GPU_SPARE, &words);
    launch->arguments.options.fold.offset_type = offsets->type;
    return words;
}

/* The segmented scans and the reduces by key that have kernels of their own are among these. */
static bool is_plain_sum(const gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    return planner->target->look_back && gpu_is_plain_combination(task) && task->op == GPUC_SUM &&
           task->operands[GPUC_SOURCE].type == task->operands[GPUC_DESTINATION].type;
}

static void add_marked_scan(const fold *self)
{
    gpu_planner *planner = self->planner;
    const gpu_combination scan = gpu_task_combination(planner->task);
    gpu_variant variant = gpu_combination_variant("marked_scan", &scan);
    variant.mode = self->variant.mode;
    gpu_set_shape(planner, &variant, planner->target->shapes.scan, GPUC_TYPE_SIZE(variant.value),
                  32);
    const uint64_t tiles = gpu_divide_up(scan.extent.count, gpu_tile_of(&variant));
    const gpuc_operand state =
        tiles > 1 ? gpu_add_look_back(planner, self->value, tiles) : (gpuc_operand){0};
    gpu_launch *launch = gpu_add_combination(planner, &variant, tiles, &scan);
    gpu_bind(launch, GPU_STATE, &state);
    gpu_bind(launch, GPU_SPARE, &self->marks);
}

void gpu_plan_any_scan(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    fold self = start_fold(planner, "fold", task->kind == GPUC_CMD_SCAN ? NULL : "segmented",
                           planner->target->shapes.scan, 0);
    if (task->kind == GPUC_CMD_SCAN_SEGMENTS)
        self.marks = add_starts(planner);
    else if (task->kind == GPUC_CMD_SCAN_BY_KEY)
        self.marks = gpu_add_marks(planner, &task->operands[GPUC_THIRD], NULL, true).bits;
    if (task->count && is_plain_sum(planner))
        add_marked_scan(&self);
    else if (task->count)
        add_scan(&self, gpu_task_extent(task), &task->operands[GPUC_DESTINATION],
                 &task->operands[GPUC_SOURCE]);
}

/* A tile may have twice its size in values, and then the levels above them. */
static fold start_segments(gpu_planner *planner, const char *mode)
{
    return start_fold(planner, "segments", mode, planner->target->shapes.reduce, 3);
}

/* See kernels/gpu/cuts.h, whose path has so many `items`. The rows are the runs of `marks`, or else
 * the task's segments. */
static void add_segments(fold *self, const gpuc_operand *results, uint64_t items,
                         const gpu_marks *marks)
{
    enum { CUT_BYTES = 32 };
    gpu_planner *planner = self->planner;
    const gpuc_task *task = planner->task;
    const uint64_t tile = gpu_tile_of(&self->variant), tiles = gpu_divide_up(items, tile);
    const gpu_cuts cuts = gpu_take_cuts(planner, tiles, CUT_BYTES, self->value);
    self->options.offset_type = task->operands[GPUC_TABLE].type;
    self->options.mark_tile_bits = marks ? marks->tile_bits : 0;
    self->options.tiles = tiles;

    const uint64_t last = task->count < tile ? GPU_SEGMENTS_TILE : GPU_SEGMENTS_JOIN;
    for (uint64_t phase = GPU_SEGMENTS_CUT; phase <= last; phase++) {
        const uint64_t blocks =
            phase == GPU_SEGMENTS_TILE ? tiles : gpu_divide_up(tiles + 1, self->variant.threads);
        self->options.phase = phase;
        gpu_launch *launch =
            add_launch(self, blocks, gpu_task_extent(task), results, &task->operands[GPUC_SOURCE]);
        gpu_bind_cuts(launch, &cuts);
        if (marks) {
            gpu_bind(launch, GPU_MARK_BITS, &marks->bits);
            gpu_bind(launch, GPU_MARK_ENDS, &marks->ends);
            gpu_bind(launch, GPU_RUN_COUNT, &task->operands[GPUC_COUNT]);
        } else {
            gpu_bind(launch, GPU_TABLE, &task->operands[GPUC_TABLE]);
        }
    }
}

void gpu_plan_reduce_segments(gpu_planner *planner)
{
    const gpuc_operand *results = &planner->task->operands[GPUC_DESTINATION];
    fold self = start_segments(planner, NULL);
    add_segments(&self, results, planner->task->count + results->count + 1, NULL);
}

void gpu_plan_reduce_by_key(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *keys = &task->operands[GPUC_THIRD];
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    if (is_plain_sum(planner) && gpu_computed_as(type) == GPUC_U32 &&
        gpu_add_accompanied(
            planner,
            &(gpu_accompanied){.keys = keys,
                               .firsts = &task->operands[GPUC_SECOND_DESTINATION],
                               .values = &task->operands[GPUC_SOURCE],
                               .output = &task->operands[GPUC_DESTINATION],
                               .op = "run_sums",
                               .initial = task->uses & GPUC_USES_VALUE ? task->value[0] : 0}))
        return;
    fold self = start_segments(planner, "runs");
    const bool keeps_keys = task->uses & GPUC_USES_SECOND_DESTINATION;
    const gpuc_operand firsts = gpu_outlet(planner, GPUC_SECOND_DESTINATION);
    const gpu_marks marks = keeps_keys ? gpu_add_firsts(planner, &firsts, keys, NULL)
                                       : gpu_add_marks(planner, keys, NULL, true);
    if (!keeps_keys)
        gpu_count_marks(planner, &marks);

    const gpuc_operand results = gpu_outlet(planner, GPUC_DESTINATION);
    add_segments(&self, &results, gpu_most(task->count, 1), &marks);
    gpu_deliver(planner, GPUC_SECOND_DESTINATION, &firsts, gpu_packed_extent(task));
    gpu_deliver(planner, GPUC_DESTINATION, &results, gpu_packed_extent(task));
}
