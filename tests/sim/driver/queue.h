/* All queued work, as one graph of tasks. A task runs only when the host waits for it or for
 * something behind it, so a program that forgets to wait sees that nothing has happened. */
#ifndef SIM_QUEUE_H
#define SIM_QUEUE_H

#include "driver.h"

typedef enum { TASK_QUEUED, TASK_RUNNING, TASK_DONE } task_state;

typedef struct {
    task_id id;
    work work;
    task_list after; /* always earlier tasks */
    uint64_t stream;
    task_id launch; /* for a graph's node, the task that began the graph's launch; else itself */
    uint64_t root;  /* for a graph's node, as in graph_run */
    size_t node;
    task_state state;
    task_id seen_before; /* the first task queued once the host knew that this one was done */
    uint64_t visit;
    char name[96]; /* for reports, once it has run */
    footprint touched;
    /* For a copy from page-locked memory: a hash of its source, and `host_changes` at the time. */
    uint64_t source_hash, hashed_at;
} task;

/* Takes over the work. The task lives at least until the lock is let go. */
task *queue_add(work next, CUstream stream);
void queue_depend(task *later, task_id earlier);
/* NULL for a task that is done, and ordered before all that is yet to run. */
task *queue_find(task_id id);
/* Marks the tasks from `oldest` on that `later` depends on with the number that it returns. */
uint64_t queue_mark_ancestors(task *later, task_id oldest);

/* Both may let go of the lock while a host function runs. */
void queue_finish(task_id id);
/* Whether the task was done already. If not, it is run, so that the next poll finds it done. */
bool queue_poll(task_id id);

/* Does the work, and notes the task's name and what it touched. */
CUresult queue_run_work(task *next);

/* conditional.c */
CUresult run_conditional(task *next);

/* hazards.c */
/* For two tasks that nothing orders: whether one writes what the other touches. */
bool report_conflict(const task *earlier, const task *latest);
void note_host_function(void);
void watch_source(task *queued);
/* Reports a task that has just run and raced with an earlier one, or with the host. */
bool has_hazard(task *latest);

#endif
