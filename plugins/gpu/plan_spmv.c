/* SpMV: cut the matrix into tiles, multiply them, and join the long rows (kernels/gpu/cuts.h). */
#include "planner.h"

enum { CUT_BYTES = 16 };

static gpu_spmv_options spmv_options(const gpuc_task *task)
{
    const bool narrow = task->operands[GPUC_DESTINATION].type == GPUC_F32;
    const uint64_t one = narrow ? 0x3f800000 : UINT64_C(0x3ff0000000000000);
    const uint64_t infinity = gpu_infinity_of(narrow ? GPUC_F32 : GPUC_F64);
    const uint64_t sign = UINT64_C(1) << (narrow ? 31 : 63);
    /* With no alpha, one that changes nothing: -0 in a sum, which even leaves a -0 alone. */
    const gpu_spmv_options semirings[] = {
        [GPUC_SUM] = {.sum = GPU_COMPUTE_SUM, .alpha = one},
        [GPUC_MIN] = {.sum = GPU_COMPUTE_MIN, .zero = infinity, .alpha = sign},
        [GPUC_MAX] = {.sum = GPU_COMPUTE_MAX, .zero = sign | infinity, .alpha = infinity},
        [GPUC_OR] = {.sum = GPU_COMPUTE_OR, .alpha = one}};
    gpu_spmv_options options = semirings[task->op];
    if (task->uses & GPUC_USES_VALUE)
        options.alpha = task->value[0];
    options.beta = task->step;
    options.has_beta = (task->uses & GPUC_USES_STEP) != 0;
    options.has_values = task->operands[GPUC_THIRD].type != 0;
    options.columns = task->operands[GPUC_SOURCE].count;
    options.edges = task->operands[GPUC_SECOND].count;
    return options;
}

void gpu_plan_spmv(gpu_planner *planner)
{
    const gpuc_task *task = planner->task;
    const gpuc_type type = task->operands[GPUC_DESTINATION].type;
    const bool sums = task->op == GPUC_SUM;
    gpu_variant multiply = {.kernel = "sparse_spmv",
                            .destination = type,
                            .value = sums ? type : gpu_bits_of(type),
                            .op = sums ? "sum" : "min"};
    gpu_variant cut = {.kernel = "sparse_cut"}, join = multiply;
    join.kernel = "sparse_join";
    gpu_shape shape = planner->target->shapes.spmv;
    gpu_set_run_shape(planner, &cut, shape, 0);
    gpu_set_run_shape(planner, &join, shape, 0);
    shape.threads = (uint32_t)gpu_most(shape.threads * 4 / GPUC_TYPE_SIZE(type), 32);
    gpu_set_run_shape(planner, &multiply, shape, 2 * GPU_RUN * GPUC_TYPE_SIZE(type));
    if (type == GPUC_F32)
        gpu_lengthen_runs(&multiply);

    gpu_spmv_options options = spmv_options(task);
    options.tile_bits = (uint64_t)__builtin_ctzll(gpu_tile_of(&multiply));
    options.tiles = gpu_divide_up(options.edges + task->count + 1, gpu_tile_of(&multiply));
    const gpu_cuts cuts = gpu_take_cuts(planner, options.tiles, CUT_BYTES, type);

    const gpu_variant *const variants[] = {&cut, &multiply, &join};
    const uint64_t blocks[] = {gpu_divide_up(options.tiles + 1, cut.threads), options.tiles,
                               gpu_divide_up(options.tiles, join.threads)};
    for (int i = 0; i < (options.edges < gpu_tile_of(&multiply) ? 2 : 3); i++) {
        gpu_launch *launch = gpu_add_task_launch(planner, variants[i], blocks[i]);
        gpu_bind_cuts(launch, &cuts);
        launch->arguments.options.spmv = options;
    }
}
