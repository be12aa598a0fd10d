/* ---- Facts about element types ---- */
#pragma once

#include "internal.h"

static inline bool gpuc__is_integer(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) == GPUC_SIGNED || GPUC_TYPE_FAMILY(type) == GPUC_UNSIGNED;
}

static inline bool gpuc__is_number(gpuc_type type)
{
    return GPUC_TYPE_FAMILY(type) != GPUC_OPAQUE;
}

/* The bits of what an operator makes of no elements. */
static inline uint64_t gpuc__empty_result(gpuc_operator op, gpuc_type type)
{
    const uint64_t ones = UINT64_MAX >> (64 - 8 * GPUC_TYPE_SIZE(type)), sign = ones ^ ones >> 1;
    const uint64_t infinity = type == GPUC_F32 ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
    if (op == GPUC_SUM)
        return 0;
    if (GPUC_TYPE_FAMILY(type) == GPUC_FLOAT)
        return op == GPUC_MIN ? infinity : infinity | sign;
    return (op == GPUC_MIN ? ones : 0) ^ (GPUC_TYPE_FAMILY(type) == GPUC_SIGNED ? sign : 0);
}
