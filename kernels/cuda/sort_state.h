/* The operand GPU_STATE of a one-sweep sort, which is cleared once for all passes. The planner
 * (plugins/gpu/plan_sort.c) sizes it. */
#pragma once

#include "common.h"

struct gpu_sweep_state {
    uint32_t tickets[GPU_TICKET_BYTES / 4];       /* of each pass */
    uint64_t counts[GPU_SOURCE_SIZE][GPU_DIGITS]; /* of each digit in each pass */
    /* Then come a uint64_t for each portion and digit, and a uint32_t for each tile and digit. */
};
