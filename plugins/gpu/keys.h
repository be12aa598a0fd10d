/* What the planners of sort, merge and the lookups share. */
#pragma once

#include "planner.h"

/* The order of the task's source, in the task's direction. */
static inline gpu_order gpu_order_of(const gpuc_task *task)
{
    const gpuc_type type = task->operands[GPUC_SOURCE].type;
    const uint64_t sign = UINT64_C(1) << (8 * GPUC_TYPE_SIZE(type) - 1);
    const uint64_t flip = GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED ? 0 : sign;
    return (gpu_order){gpu_infinity_of(type), task->uses & GPUC_USES_DESCENDING ? ~flip : flip};
}

/* The widest word, of up to `most` bytes, in which the elements of all the task's operands of a
 * type can be moved. A struct in wrapped memory may lie anywhere; on CUDA, its handle is its
 * address. */
static inline gpuc_type gpu_word_of(const gpuc_task *task, gpuc_type type, uint64_t most)
{
    uint64_t numbers = GPUC_TYPE_SIZE(type) | most;
    for (int i = 0; i < GPUC_MAX_VIEWS; i++)
        if (task->operands[i].type == type)
            numbers |= (uintptr_t)task->operands[i].start.memory | task->operands[i].start.offset;
    return gpu_bits_of(GPUC_BYTES(numbers & (0 - numbers)));
}
