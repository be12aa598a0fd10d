/* Packs what a compaction keeps into block memory, from where GPU_EMIT writes it. */
#pragma once

#include "stretch.h"

/* Puts `item`, an expression of `i`, at `start` and after it, for each of the thread's marks. */
#define GPU_PACK(type, start, marks, i, item)    \
    do {                                         \
        GPU_LOCAL type *place = (start);         \
        GPU_UNROLL                               \
        for (uint32_t i = 0; i < GPU_ITEMS; i++) \
            if ((marks) >> i & 1)                \
                *place++ = (item);               \
    } while (0)
