/* What ordering.cu and its test agree on. */
#ifndef SIM_CHECKS_ORDERING_H
#define SIM_CHECKS_ORDERING_H

enum { SCAN_THREADS = 128 };

enum {
    /* Other sound ways to publish. */
    VOLATILE_VALUES = 1,
    RELEASE_AND_ACQUIRE = 2,
    /* Faults. */
    NO_WRITER_FENCE = 4,
    NO_READER_FENCE = 8,
    BLOCK_FENCE = 16,
    TILE_FROM_BLOCK_INDEX = 32,
    SHORT_SIGHTED = 64 /* drops the totals of tiles more than 16 behind */
};

typedef struct {
    unsigned status, values[3];
} tile_state;

#endif
