/* What a test can ask the simulated driver, beyond the CUDA API. A real libcuda.so.1 has none of
 * these symbols, so reach them with dlsym: `sim_launch_count` tells the two apart. Any thread may
 * call them. Work runs only when something waits for it, so wait before asking. */
#ifndef SIM_H
#define SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Plain accesses to global memory in one direction. */
typedef struct {
    uint64_t bytes;
    uint64_t requests;    /* one for each instruction that a warp runs */
    uint64_t sectors;     /* transactions: the distinct 32-byte sectors of each request */
    uint64_t by_width[6]; /* bytes moved by accesses of 1, 2, 4, 8, 16 and 32 bytes a thread */
} sim_traffic;

typedef struct {
    sim_traffic loads, stores;
    /* Volatile, relaxed, acquire, release and atomic accesses to global memory, a thread each.
     * They stand apart because how often a thread polls depends on the seed. */
    uint64_t strong_loads, strong_stores, atomics;
    uint64_t shared_requests, local_requests;
    uint64_t barriers;     /* a block each */
    uint64_t instructions; /* a warp each */
    uint64_t busiest_warp; /* the most of those that any one warp ran */
} sim_counters;

typedef struct {
    int card; /* the device's ordinal */
    char kernel[256];
    unsigned grid[3], block[3];
    unsigned shared_bytes; /* static and dynamic */
    unsigned resident;     /* blocks that ran at once */
    bool from_graph;
    sim_counters counters;
} sim_launch;

enum { SIM_LAUNCHES_KEPT = 4096, SIM_NODE_KINDS = 16 };

/* Since the process began, over all cards. Arrays are indexed by CUgraphNodeType: 0 kernel, 1 copy,
 * 2 memset, 3 host, 4 child graph, 5 empty, 6 event wait, 7 event record, 13 conditional. A
 * body's nodes count as launched in each round, when it runs. */
typedef struct {
    uint64_t calls; /* to the driver */
    uint64_t module_loads, allocations;
    uint64_t graph_instantiations, graph_launches, graph_updates;
    uint64_t nodes_added[SIM_NODE_KINDS];
    uint64_t nodes_launched[SIM_NODE_KINDS];
    uint64_t stream_work[SIM_NODE_KINDS]; /* kernels, copies, memsets and host functions */
    uint64_t reports;
    uint64_t live_allocations, live_bytes; /* device, page-locked and registered memory */
    uint64_t live_objects;                 /* streams, events, modules, graphs and execs */
    uint64_t leaks; /* allocations, streams, events and modules that a context's end swept away */
} sim_totals;

/* The kernels that have run. */
uint64_t sim_launch_count(void);
/* Copies a launch's record. False unless it is among the last SIM_LAUNCHES_KEPT. */
bool sim_launch_get(uint64_t index, sim_launch *launch);
void sim_totals_get(sim_totals *totals);

/* The last fault, race or load error, or "". It also went to standard error, unless quiet. */
const char *sim_last_report(void);
/* Why the calling thread's last refused call was refused, or "". */
const char *sim_last_refusal(void);
void sim_set_quiet(bool quiet);

/* The same seed and the same launches after it give the same schedules. */
void sim_set_seed(uint64_t seed);
/* How many blocks run at once, at most what the card holds. With 0 the seed picks for each launch.
 */
void sim_set_resident(unsigned blocks);
/* Starts blocks in the order of their indices, as cards do without promising it. */
void sim_set_in_order(bool in_order);
/* Makes the Nth driver call from now return `error`, and every later one too if `for_good`.
 * N = 0 cancels. */
void sim_fail_call(uint64_t n, int error, bool for_good);
/* Makes the next call of a function whose name starts with `name`, a constant, return `error`. */
void sim_fail_function(const char *name, int error);

#endif
