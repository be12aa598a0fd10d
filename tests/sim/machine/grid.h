/* The way into the interpreter: runs one launch to its end. */
#ifndef SIM_GRID_H
#define SIM_GRID_H

#include "../ptx/program.h"
#include "../sim.h"

typedef enum {
    FAULT_NONE,
    FAULT_ADDRESS,
    FAULT_ALIGNMENT,
    FAULT_ASSERTION,
    FAULT_LIVELOCK,
    FAULT_OTHER /* a trap, or what a card would let pass: a race, a divergent barrier, garbage */
} fault_kind;

typedef struct {
    const kernel *kernel;
    unsigned grid[3], block[3], dynamic_shared_bytes;
    uint8_t *parameters;
    int card;
    unsigned multiprocessors, resident;
    bool in_order; /* blocks start in the order of their indices */
    /* cudaGraphSetConditional. False if the handle is not of the graph that is running. */
    bool (*set_condition)(const void *within, uint64_t handle, uint32_t value);
    const void *within;
    uint64_t seed;   /* for reports */
    uint64_t random; /* the state that the schedule is drawn from */
} launch_request;

/* A fault has been reported by the time that it is returned. */
fault_kind run_grid(const launch_request *request, sim_counters *counters, footprint *touched);

#endif
