/* ---- The table that turns a mask into a shuffle ---- */
#pragma once

#include <stdint.h>

/* For each byte m, the positions of its set bits, one in each byte from the lowest. */
#define GPUC__POSITION(m, bit) \
    (((uint64_t)(m) >> bit & 1) * bit << 8 * __builtin_popcount((m) & ((1 << bit) - 1)))
#define GPUC__POSITIONS(m)                                                                       \
    (GPUC__POSITION(m, 1) | GPUC__POSITION(m, 2) | GPUC__POSITION(m, 3) | GPUC__POSITION(m, 4) | \
     GPUC__POSITION(m, 5) | GPUC__POSITION(m, 6) | GPUC__POSITION(m, 7))
#define GPUC__FOUR(each, m, step) \
    each(m), each((m) + step), each((m) + 2 * step), each((m) + 3 * step)
#define GPUC__POSITIONS_16(m)                                                   \
    GPUC__FOUR(GPUC__POSITIONS, m, 1), GPUC__FOUR(GPUC__POSITIONS, (m) + 4, 1), \
        GPUC__FOUR(GPUC__POSITIONS, (m) + 8, 1), GPUC__FOUR(GPUC__POSITIONS, (m) + 12, 1)
#define GPUC__POSITIONS_64(m)                                                          \
    GPUC__POSITIONS_16(m), GPUC__POSITIONS_16((m) + 16), GPUC__POSITIONS_16((m) + 32), \
        GPUC__POSITIONS_16((m) + 48)
static const uint64_t gpuc__positions[256] = {GPUC__POSITIONS_64(0), GPUC__POSITIONS_64(64),
                                              GPUC__POSITIONS_64(128), GPUC__POSITIONS_64(192)};
