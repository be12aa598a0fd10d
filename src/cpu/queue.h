/* ---- The CPU's streams and events, as slots of its tables ---- */
#pragma once

#include "../../kernels/cpu/tiles.h"

GPUC__SHARED gpuc_status gpuc__queue_create(void *device, void *wrap, void **stream, void **native);
GPUC__SHARED void gpuc__queue_destroy(void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait(void *stream, bool *done);
GPUC__SHARED gpuc_status gpuc__queue_run(void *device, void *stream, const gpuc_work *work);

GPUC__SHARED gpuc_status gpuc__mark_create(void *device, void **event);
GPUC__SHARED void gpuc__mark_destroy(void *event);
GPUC__SHARED gpuc_status gpuc__mark_wait(void *event, bool *done);
GPUC__SHARED gpuc_status gpuc__mark_record(void *event, void *stream);
GPUC__SHARED gpuc_status gpuc__queue_wait_mark(void *stream, void *event);

/* What the CPU keeps in a gpuc_plan's `state`. */
enum { GPUC__PLAN_TILE, GPUC__PLAN_BYTES, GPUC__PLAN_STREAMABLE };

GPUC__SHARED gpuc_status gpuc__cpu_plan(void *device, const gpuc_task *task, gpuc_plan *plan);
GPUC__SHARED void gpuc__cpu_execute(gpuc__cpu *cpu, const gpuc_work *work,
                                    gpuc__workspace *workspace);
