/* Sort: a stable radix sort, a byte of the key in each pass, to and fro between the destination and
 * one copy in scratch. What fits a tile is sorted by one block. Beyond that, a pass is one sweep
 * with look-back (kernels/cuda/sort_sweep.h), or else counted (kernels/gpu/sort_segments.h). */
#include "keys.h"

enum {
    MOST_SWEEP_THREADS = 512, /* the counts of more warps would not fit beside the tile */
    MOST_SPAN_THREADS = 256,
    SPAN_ITEMS = 16,
    MOST_SPANS = 2048,       /* several waves of blocks on the largest cards */
    MOST_DIGIT_BLOCKS = 512, /* each adds a count for every digit of every pass */
    MOVED_FOR_COUNT = 25     /* the counts of a pass take at most this part of what it moves */
};

/* One side of a pass. An operand that is absent has type 0. */
typedef struct side {
    gpuc_operand keys, values;
} side;

typedef struct sorter {
    gpu_planner *planner;
    side input, output;
    gpuc_type key, word; /* as bits; no word if there are no values */
    gpu_sort_options options;
    gpuc_operand finding, state;
} sorter;

static gpu_variant variant_of(const sorter *sort, const char *kernel, gpuc_type word,
                              gpu_shape shape)
{
    gpu_variant variant = {
        .kernel = kernel, .source = sort->key, .second = word, .value = GPUC_U64, .op = "sum"};
    const uint64_t size = gpu_most(GPUC_TYPE_SIZE(sort->key), GPUC_TYPE_SIZE(word));
    /* Only keys alone leave the registers for twice the items. */
    gpu_set_shape(sort->planner, &variant, shape, size,
                  word || shape.threads <= MOST_SPAN_THREADS ? shape.items : 32);
    return variant;
}

static gpu_shape span_shape(const sorter *sort)
{
    const uint32_t threads = sort->planner->target->shapes.sort.threads;
    return (gpu_shape){(uint32_t)gpu_least(threads, MOST_SPAN_THREADS), SPAN_ITEMS};
}

/* For the kernels that read no keys. */
static gpu_variant keyless_variant(const sorter *sort, const char *kernel)
{
    gpu_variant variant = {.kernel = kernel, .value = GPUC_U64, .op = "sum"};
    gpu_set_shape(sort->planner, &variant, span_shape(sort), 4, 4);
    return variant;
}

static gpu_launch *add_launch(const sorter *sort, const gpu_variant *variant, uint64_t blocks,
                              const side *to, const side *from)
{
    gpu_launch *launch = gpu_add_task_launch(sort->planner, variant, blocks);
    gpu_bind(launch, GPU_SOURCE, &from->keys);
    gpu_bind(launch, GPU_SECOND, &from->values);
    gpu_bind(launch, GPU_DESTINATION, &to->keys);
    gpu_bind(launch, GPU_SECOND_DESTINATION, &to->values);
    gpu_bind(launch, GPU_SPARE, &sort->finding);
    gpu_bind(launch, GPU_STATE, &sort->state);
    gpu_sort_options *options = &launch->arguments.options.sort;
    *options = sort->options;
    options->keeps_keys = to->keys.type != 0;
    options->numbering = !from->values.type;
    return launch;
}

static void add_check(sorter *sort)
{
    const gpu_variant variant = keyless_variant(sort, "sort_check");
    const uint64_t offsets = sort->planner->task->operands[GPUC_TABLE].count;
    sort->finding = gpu_take_scratch(sort->planner, GPUC_U32, 1);
    add_launch(sort, &variant, 1, &sort->output, &sort->input);
    add_launch(sort, &variant, gpu_divide_up(offsets + 1, gpu_tile_of(&variant)), &sort->output,
               &sort->input)
        ->arguments.options.sort.pass = 1;
}

/* Scratch like `model`, if that is there. */
static gpuc_operand take_like(const sorter *sort, const gpuc_operand *model)
{
    return model->type ? gpu_take_scratch(sort->planner, model->type, sort->planner->task->count)
                       : *model;
}

/* A single pass cannot be in place, so its input is set aside first. */
static void set_aside(const sorter *sort, gpuc_operand *input, const gpuc_operand *output)
{
    if (!input->type || !output->type || !gpu_same_place(input->start, output->start))
        return;
    const gpuc_operand copy = take_like(sort, input);
    gpu_add_copy(sort->planner, &copy, input, gpu_task_extent(sort->planner->task), 1);
    *input = copy;
}

/* Sets sides[pass] and sides[pass + 1] to what each pass reads and writes. An argsort has no
 * destination for its keys, so they need a second copy. */
static void lay_out(const sorter *sort, side sides[sizeof(uint64_t) + 1])
{
    const uint64_t passes = GPUC_TYPE_SIZE(sort->key);
    sides[0] = sort->input;
    sides[passes] = sort->output;
    if (passes == 1) {
        set_aside(sort, &sides[0].keys, &sort->output.keys);
        set_aside(sort, &sides[0].values, &sort->output.values);
        return;
    }
    side even = sort->output, odd;
    odd.keys = take_like(sort, &sort->input.keys);
    odd.values = take_like(sort, &sort->output.values);
    if (!even.keys.type && passes > 2)
        even.keys = take_like(sort, &sort->input.keys);
    for (uint64_t pass = 1; pass < passes; pass++)
        sides[pass] = pass % 2 ? odd : even;
}

static void add_sweeps(sorter *sort, const side *sides)
{
    gpu_planner *planner = sort->planner;
    gpu_shape shape = planner->target->shapes.sort;
    shape.threads = (uint32_t)gpu_least(shape.threads, MOST_SWEEP_THREADS);
    const gpu_variant sweep = variant_of(sort, "sort_sweep", sort->word, shape);
    const gpu_variant digits = variant_of(sort, "sort_digits", 0, shape);
    const uint64_t count = planner->task->count, passes = GPUC_TYPE_SIZE(sort->key);
    const uint64_t tiles = gpu_divide_up(count, gpu_tile_of(&sweep));

    /* As kernels/cuda/sort_state.h has it. */
    const uint64_t rows = 2 * passes + 2 * (tiles / GPU_PORTION_TILES + 1) + tiles;
    sort->state = gpu_add_zeros(planner, GPU_TICKET_BYTES / 4 + rows * GPU_DIGITS);

    const uint64_t blocks = gpu_divide_up(count, gpu_tile_of(&digits));
    add_launch(sort, &digits, gpu_least(blocks, MOST_DIGIT_BLOCKS), &sides[1], &sides[0]);
    for (uint64_t pass = 0; pass < passes; pass++) {
        sort->options.pass = pass;
        add_launch(sort, &sweep, tiles, &sides[pass + 1], &sides[pass]);
    }
}

static void add_counted_passes(sorter *sort, const side *sides)
{
    gpu_sort_options *options = &sort->options;
    /* Keys alone use a variant that could move values, which is one less to build. */
    const gpu_variant spread =
        variant_of(sort, "sort_spread", sort->word ? sort->word : sort->key, span_shape(sort));
    const gpu_variant counter = variant_of(sort, "sort_count", 0, span_shape(sort));
    const gpu_variant summer = keyless_variant(sort, "sort_sum");
    const uint64_t count = sort->planner->task->count, passes = GPUC_TYPE_SIZE(sort->key);
    const gpuc_type count_type = count > UINT32_MAX ? GPUC_U64 : GPUC_U32;
    const uint64_t span_slots = options->offset_type ? 2 : 1;

    options->count_size = GPUC_TYPE_SIZE(count_type);
    const uint64_t moved = gpu_most(passes + options->words * options->word_size, 1);
    const uint64_t least_span =
        MOVED_FOR_COUNT * span_slots * GPU_DIGITS * options->count_size / moved;
    const uint64_t span = gpu_most(least_span, gpu_divide_up(count, MOST_SPANS));
    options->span = gpu_divide_up(span, gpu_tile_of(&spread)) * gpu_tile_of(&spread);
    const uint64_t spans = gpu_divide_up(count, options->span);
    options->slots = spans * span_slots;
    if (spans > 1)
        sort->state =
            gpu_take_scratch(sort->planner, count_type, (options->slots + 1) * GPU_DIGITS);

    for (options->pass = 0; options->pass < passes; options->pass++) {
        const side *from = &sides[options->pass], *to = from + 1;
        if (spans > 1) {
            add_launch(sort, &counter, spans, to, from);
            add_launch(sort, &summer, GPU_DIGITS, to, from);
        }
        add_launch(sort, &spread, spans, to, from);
    }
}

static sorter describe(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_operand *operands = task->operands;
    sorter sort = {
        .planner = planner,
        .input = {operands[GPUC_SOURCE], operands[GPUC_SECOND]},
        .output = {operands[GPUC_DESTINATION], operands[GPUC_SECOND_DESTINATION]},
        .key = gpu_bits_of(operands[GPUC_SOURCE].type),
        .options = {.order = gpu_order_of(task), .offset_type = operands[GPUC_TABLE].type}};
    if (task->uses & GPUC_USES_INDICES)
        sort.output = (side){.values = operands[GPUC_DESTINATION]};
    if (sort.output.values.type) {
        sort.word = gpu_word_of(task, sort.output.values.type, 8);
        sort.options.word_size = GPUC_TYPE_SIZE(sort.word);
        sort.options.words = GPUC_TYPE_SIZE(sort.output.values.type) / sort.options.word_size;
    }
    return sort;
}

void gpu_plan_sort(gpu_planner *planner)
{
    sorter sort = describe(planner);
    const gpu_variant shorts = variant_of(&sort, "sort_short", 0, span_shape(&sort));
    const uint64_t count = planner->task->count, tile = gpu_tile_of(&shorts);
    const bool segmented = sort.options.offset_type != 0;
    if (segmented) {
        sort.options.longest = tile;
        add_check(&sort);
    }
    if (count && (segmented || count <= tile)) {
        /* A little less than two tiles leaves room for the segment that runs past a span's end. */
        sort.options.span = 2 * tile - tile / 8;
        add_launch(&sort, &shorts, gpu_divide_up(count, sort.options.span), &sort.output,
                   &sort.input);
    }
    if (count <= tile)
        return;

    side sides[sizeof(uint64_t) + 1];
    lay_out(&sort, sides);
    /* For keys of one byte, a sweep reads no less than a counted pass. */
    if (planner->target->look_back && !segmented && sort.key != GPUC_U8)
        add_sweeps(&sort, sides);
    else
        add_counted_passes(&sort, sides);
}
