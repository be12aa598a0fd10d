/* ---- The schedules that the CPU replays task graphs from ----
 *
 * A node is an act, made ready to run with no look at its task. A schedule is a list of acts that
 * one thread can run straight through. It is also cut into units, with edges between them, which
 * several threads can share. */
#pragma once

#include "queue.h"

typedef struct gpuc__schedule gpuc__schedule;

typedef enum gpuc__act_kind {
    GPUC__ACT_NOTHING,
    GPUC__ACT_CALLBACK,
    GPUC__ACT_LOOP, /* a user's function over one tile */
    GPUC__ACT_TASK,
    GPUC__ACT_IF,
    GPUC__ACT_WHILE
} gpuc__act_kind;

typedef struct gpuc__act {
    gpuc__act_kind kind;
    union {
        struct {
            gpuc_callback *call;
            void *user;
        } callback;
        struct {
            gpuc_loop *call;
            gpuc_span span;
        } loop;
        gpuc_work work;
        struct {
            const char *address;
            size_t size;
            gpuc__schedule *body;
        } condition;
    } as;
} gpuc__act;

/* Its acts and its followers end where those of the next unit start. */
typedef struct gpuc__unit {
    uint32_t first_act, first_follower;
    uint32_t leaders; /* the units that it follows */
    uint32_t waiting; /* for so many of them, during a replay */
} gpuc__unit;

struct gpuc__schedule {
    gpuc__cpu *cpu;
    gpuc__act *acts;
    uint32_t act_count;
    uint32_t unit_count; /* 0 when no two can run at once */
    gpuc__unit *units;   /* and one more, for the ends */
    uint32_t *followers;
    uint32_t *ready; /* during a replay, each unit plus 1 as it becomes so; then zeros */
    bool shared;     /* among threads, at its next replay */
};

/* Schedules the nodes from `first` to `end` that are in no body, and ignores their dependencies on
 * earlier ones. It takes a place in `acts` for each, and says which in `places`. The schedule
 * starts zeroed but for its first two fields. Clear it even if this fails. */
GPUC__SHARED gpuc_status gpuc__schedule_build(gpuc__schedule *schedule,
                                              const gpuc_graph_node *nodes, uint32_t first,
                                              uint32_t end, gpuc__act **places);
GPUC__SHARED void gpuc__schedule_clear(gpuc__schedule *schedule);

GPUC__SHARED void gpuc__replay(gpuc__schedule *schedule, gpuc__workspace *workspace);
