/* ---- The CPU's streams and events, as slots of its tables ---- */
#pragma once

#include "../../kernels/cpu/tiles.h"

GPUC__SHARED gpuc_status gpuc__queue_create(void *device, void *wrap, void **stream, void **native);
GPUC__SHARED void gpuc__queue_destroy(void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait(void *stream, bool *done);
GPUC__SHARED gpuc_status gpuc__queue_run(void *device, void *stream, const gpuc_work *work);

/* The place after a queue's first `entries`. It holds the queue; with none, it has been reached. */
typedef struct gpuc__position {
    struct gpuc__queue *queue;
    uint64_t entries;
} gpuc__position;

GPUC__SHARED gpuc__position gpuc__queue_end(void *stream);
/* Waits, or polls if `done` is given. */
GPUC__SHARED void gpuc__reach(gpuc__position position, bool *done);
/* Makes the stream's later work wait for a position, whose hold it takes over. */
GPUC__SHARED gpuc_status gpuc__queue_follow(void *stream, gpuc__position position);

/* Anything but a task that has to happen in a queue's order. */
typedef struct gpuc__errand {
    void (*run)(void *first, void *second, gpuc__workspace *workspace);
    void *first, *second;
    uint64_t bytes;  /* that a plain pass would take as long for */
    bool calls_back; /* so it never runs in a thread of the program's */
} gpuc__errand;

GPUC__SHARED gpuc_status gpuc__queue_errand(void *stream, const gpuc__errand *errand);

GPUC__SHARED gpuc_status gpuc__mark_create(void *device, void **event);
GPUC__SHARED void gpuc__mark_destroy(void *event);
GPUC__SHARED gpuc_status gpuc__mark_wait(void *event, bool *done);
GPUC__SHARED gpuc_status gpuc__mark_record(void *event, void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait_mark(void *stream, void *event);
GPUC__SHARED const gpuc_timing_table *gpuc__cpu_timing(void);

/* What the CPU keeps in a gpuc_plan's `state`. */
enum { GPUC__PLAN_TILE, GPUC__PLAN_BYTES, GPUC__PLAN_STREAMABLE };

GPUC__SHARED gpuc_status gpuc__cpu_plan(void *device, const gpuc_task *task, gpuc_plan *plan);
GPUC__SHARED void gpuc__cpu_execute(gpuc__cpu *cpu, const gpuc_work *work,
                                    gpuc__workspace *workspace);

static inline char *gpuc__address(gpuc_place place)
{
    return place.memory ? (char *)place.memory + place.offset : NULL;
}

GPUC__SHARED const gpuc_graph_table *gpuc__cpu_graphs(void);
