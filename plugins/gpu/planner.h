/* What the planner of a command is written with. A new command is a kernel in kernels/gpu, a
 * planner in a plan_*.c here, and a line in launches.c. */
#pragma once

#include "launches.h"

typedef struct gpu_planner {
    const gpu_target *target;
    const gpuc_task *task;
    gpuc_place scratch, fault;
    gpu_launches *launches;
    bool too_large; /* the task is declined once its planner returns, so that none has to check */
} gpu_planner;

/* How many elements a launch walks: `count`, or fewer if `unit` is not 0 and the uint64_t at
 * `limit`, divided by `unit` and rounded up, is less. */
typedef struct gpu_extent {
    uint64_t count, unit;
    gpuc_place limit;
} gpu_extent;

/* A reduce or a scan: a task's, or one that another command is built from. */
typedef struct gpu_combination {
    gpuc_operand destination, source;
    gpu_extent extent;
    gpuc_operator op;
    const uint64_t *value; /* or NULL, if the result for no elements is not needed */
    bool seeded, exclusive;
} gpu_combination;

static inline uint64_t gpu_least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t gpu_most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t gpu_divide_up(uint64_t count, uint64_t unit)
{
    return count / unit + (count % unit != 0);
}

static inline bool gpu_same_place(gpuc_place a, gpuc_place b)
{
    return a.memory == b.memory && a.offset == b.offset;
}

static inline bool gpu_same_view(const gpuc_operand *a, const gpuc_operand *b)
{
    return a->type && gpu_same_place(a->start, b->start) && a->stride == b->stride &&
           GPUC_TYPE_SIZE(a->type) == GPUC_TYPE_SIZE(b->type);
}

static inline bool gpu_is_half(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_BF16;
}

static inline bool gpu_is_float(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_FLOAT || gpu_is_half(type);
}

/* The bits of a float's infinity; 0 for any other type. */
static inline uint64_t gpu_infinity_of(gpuc_type type)
{
    return type == GPUC_F16    ? 0x7c00
           : type == GPUC_BF16 ? 0x7f80
           : type == GPUC_F32  ? 0x7f800000
           : type == GPUC_F64  ? UINT64_C(0x7ff0000000000000)
                               : 0;
}

/* The float or unsigned integer, of 4 or 8 bytes, in which a kernel computes with a number. */
static inline gpuc_type gpu_computed_as(gpuc_type type)
{
    if (GPUC_TYPE_SIZE(type) == 8)
        return gpu_is_float(type) ? GPUC_F64 : GPUC_U64;
    return gpu_is_float(type) ? GPUC_F32 : GPUC_U32;
}

/* The bits that an element takes of its first 64. */
static inline uint64_t gpu_all_bits(gpuc_type type)
{
    return GPUC_TYPE_SIZE(type) < 8 ? (UINT64_C(1) << 8 * GPUC_TYPE_SIZE(type)) - 1 : UINT64_MAX;
}

/* The unsigned integer of a type's size, for kernels that need only its bits. That of 16 bytes is a
 * gpu_vector. */
static inline gpuc_type gpu_bits_of(gpuc_type type)
{
    return GPUC_TYPE_SIZE(type) << 8 | GPUC_UNSIGNED;
}

static inline uint64_t gpu_tile_of(const gpu_variant *variant)
{
    return (uint64_t)variant->threads * variant->items;
}

gpu_extent gpu_task_extent(const gpuc_task *task);

/* The extent of one result for each `span` elements, which is a power of two. */
gpu_extent gpu_coarsen(gpu_extent extent, uint64_t span);

/* Gives a variant the shape that keeps a thread's bytes the same for elements of `size` bytes, with
 * at most `most_items`. */
void gpu_set_shape(const gpu_planner *planner, gpu_variant *variant, gpu_shape shape, uint64_t size,
                   uint32_t most_items);

/* Narrows a variant until `bytes` for each of its items fit the block's memory. */
void gpu_fit_tile(const gpu_planner *planner, gpu_variant *variant, uint64_t bytes);

/* The shape of a kernel that gives each thread a run (kernels/gpu/runs.h), and needs so many bytes
 * of block memory for each. Only the threads come from `shape`, where one of 32 items counts twice,
 * so that its tile does not shrink. */
enum { GPU_RUN = 8 };
void gpu_set_run_shape(const gpu_planner *planner, gpu_variant *variant, gpu_shape shape,
                       uint64_t bytes);

/* Gives such a kernel runs of twice the length in the same tile, where it has the threads for that.
 * Bytes then fill a vector, and all else halves its cost of setting up. */
static inline void gpu_lengthen_runs(gpu_variant *variant)
{
    if (variant->threads > 32) {
        variant->threads /= 2;
        variant->items *= 2;
    }
}

/* Dense and dirty elements of scratch, aligned to 64 bytes. */
gpuc_operand gpu_take_scratch(gpu_planner *planner, gpuc_type type, uint64_t count);

/* Adds a launch, with no operands yet but the limits and the error word. With no variant the caller
 * sets its kind. */
gpu_launch *gpu_add_launch(gpu_planner *planner, const gpu_variant *variant, uint64_t blocks,
                           gpu_extent extent);
void gpu_bind(gpu_launch *launch, int index, const gpuc_operand *operand);

/* Adds a launch with the task's own extent, operands, value and parameter. */
gpu_launch *gpu_add_task_launch(gpu_planner *planner, const gpu_variant *variant, uint64_t blocks);

/* Parts that several commands are built from. */
void gpu_add_copy(gpu_planner *planner, const gpuc_operand *destination, const gpuc_operand *source,
                  gpu_extent extent, uint64_t width);
/* Sets elements of 4 or 8 bytes to zero. */
void gpu_add_clear(gpu_planner *planner, const gpuc_operand *operand);
/* So many uint32_t of scratch, cleared. */
gpuc_operand gpu_add_zeros(gpu_planner *planner, uint64_t count);
/* The cleared state that kernels/cuda/across.h needs for `tiles` totals of a type. */
gpuc_operand gpu_add_look_back(gpu_planner *planner, gpuc_type type, uint64_t tiles);
/* The scratch of kernels/gpu/cuts.h, for so many tiles. A cut has `cut_bytes`. */
typedef struct gpu_cuts {
    gpuc_operand cuts, pieces, rests, bad;
} gpu_cuts;
gpu_cuts gpu_take_cuts(gpu_planner *planner, uint64_t tiles, uint64_t cut_bytes, gpuc_type total);
void gpu_bind_cuts(gpu_launch *launch, const gpu_cuts *cuts);
/* Whether reduce.h and scan.h, which know the common cases and are tuned for them, take the task.
 */
bool gpu_is_plain_combination(const gpuc_task *task);
gpu_combination gpu_task_combination(const gpuc_task *task);
gpu_variant gpu_combination_variant(const char *kernel, const gpu_combination *combination);
gpu_launch *gpu_add_combination(gpu_planner *planner, const gpu_variant *variant, uint64_t blocks,
                                const gpu_combination *combination);
/* Reduces each `span` elements into scratch, and returns the combination of those totals, with the
 * same initial value, into themselves. */
gpu_combination gpu_add_totals(gpu_planner *planner, const gpu_combination *whole, uint64_t span);
void gpu_add_scan(gpu_planner *planner, const gpu_combination *scan);

void gpu_plan_fill(gpu_planner *planner);
void gpu_plan_copy(gpu_planner *planner);
void gpu_plan_convert(gpu_planner *planner);
void gpu_plan_compute(gpu_planner *planner);
void gpu_plan_adjacent_difference(gpu_planner *planner);
void gpu_plan_sequence(gpu_planner *planner);
void gpu_plan_random(gpu_planner *planner);
void gpu_plan_transform(gpu_planner *planner);
void gpu_plan_for_each(gpu_planner *planner);
void gpu_plan_reduce(gpu_planner *planner);
void gpu_plan_scan(gpu_planner *planner);
void gpu_plan_any_reduce(gpu_planner *planner);
void gpu_plan_any_scan(gpu_planner *planner);
void gpu_plan_reduce_segments(gpu_planner *planner);
void gpu_plan_reduce_by_key(gpu_planner *planner);
void gpu_plan_pack(gpu_planner *planner);
void gpu_plan_select(gpu_planner *planner);
void gpu_plan_sort(gpu_planner *planner);
void gpu_plan_merge(gpu_planner *planner);
void gpu_plan_gather(gpu_planner *planner);
void gpu_plan_scatter(gpu_planner *planner);
void gpu_plan_histogram(gpu_planner *planner);
void gpu_plan_bound(gpu_planner *planner);
void gpu_plan_spmv(gpu_planner *planner);
void gpu_plan_search(gpu_planner *planner);
void gpu_plan_hook(gpu_planner *planner);
void gpu_plan_intersect(gpu_planner *planner);
void gpu_plan_rank(gpu_planner *planner);
