/* Compaction in steps, for any element and any number of outputs: mark, count, and pack. */
#pragma once

#include "planner.h"

typedef struct gpu_marks {
    gpuc_operand bits, ends; /* in scratch: a bit for each element, and a count for each tile */
    uint32_t tile_bits;
} gpu_marks;

/* Room for the marks of the task's elements. */
gpu_marks gpu_take_marks(gpu_planner *planner);

/* Marks the task's elements by `source`: those that differ from the one before, or else those that
 * are not zero. A function, which may be NULL, decides in place of either test. */
gpu_marks gpu_add_marks(gpu_planner *planner, const gpuc_operand *source,
                        const gpuc_function *function, bool unique);

/* Turns each tile's count into the running one that packing needs. */
void gpu_count_marks(gpu_planner *planner, const gpu_marks *marks);

/* These write the task's count too. With no source, indices are packed. */
gpu_launch *gpu_add_pack(gpu_planner *planner, const gpu_marks *marks,
                         const gpuc_operand *destination, const gpuc_operand *source);
/* Packs a partition, if kernels/cuda/pack_structs.h takes it, and returns whether. */
bool gpu_add_struct_partition(gpu_planner *planner, const gpu_marks *marks,
                              const gpuc_operand *destination);
/* Marks, counts and packs the first element of each run, with one read of `source` if it can. */
gpu_marks gpu_add_firsts(gpu_planner *planner, const gpuc_operand *destination,
                         const gpuc_operand *source, const gpuc_function *equal);

/* A unique with a second output. `firsts` and `values` may be operands that the task lacks. */
typedef struct gpu_accompanied {
    const gpuc_operand *keys, *firsts, *values, *output;
    const gpuc_function *equal;
    const char *op; /* "run_lengths", "run_sums" from `initial` on, or NULL to keep values */
    uint64_t initial;
} gpu_accompanied;

/* Adds it as one pass with no marks, if kernels/cuda/companion.h takes it, and returns whether. */
bool gpu_add_accompanied(gpu_planner *planner, const gpu_accompanied *unique);

/* As many elements as the task's count says, once that is written. */
gpu_extent gpu_packed_extent(const gpuc_task *task);

/* Where to write the task's operand `index`: in scratch if it is also one that the task reads. When
 * all has been read, gpu_deliver moves it from there. */
gpuc_operand gpu_outlet(gpu_planner *planner, int index);
void gpu_deliver(gpu_planner *planner, int index, const gpuc_operand *outlet, gpu_extent extent);
