/* ---- Execs: task graphs that are ready to launch ---- */
#pragma once

#include "flat.h"

/* The time between two changes. A launch holds the era in which it was queued, and an era holds
 * what the change that ended it replaced, and the next era. So a launch keeps all that it uses. */
typedef struct gpuc__era gpuc__era;
struct gpuc__era {
    gpuc__object object;
    gpuc_device *device;
    gpuc__era *later;
    gpuc__flat replaced;
    void *native;
};

struct gpuc_exec {
    gpuc__object object;
    gpuc_device *device;
    pthread_mutex_t mutex; /* guards the rest; it is taken before a stream's or a graph's */
    gpuc_graph *graph;     /* its own, whose steps a change replaces */
    gpuc__flat flat;
    gpuc__era *era;
    gpuc_buffer *error_word; /* once any node can fault */
    void *native;            /* the plugin's exec; NULL to run the nodes one by one */
    bool stale;              /* a failed change has left `native` in doubt */
    /* An event after the latest launch. Its stream is only compared: a stream that has gone was
     * waited for. */
    void *launched;
    const gpuc_stream *launched_on;
};

GPUC__SHARED gpuc__era *gpuc__era_create(gpuc_device *device);
/* Takes over the reference to `next`. */
GPUC__SHARED void gpuc__era_begin(gpuc_exec *exec, gpuc__era *next);

/* Makes the error word, if one of these nodes needs it. */
GPUC__SHARED gpuc_status gpuc__exec_admit(gpuc_exec *exec, const gpuc__flat *flat);
/* Whether the plugin's exec can have the node, and then as what work. */
GPUC__SHARED bool gpuc__native_work(const gpuc_exec *exec, const gpuc__flat_node *node,
                                    gpuc_work *work);
/* Makes the plugin's exec anew, from `flat`, or none if it cannot take every node. The old one
 * passes to the era, which must then end. */
GPUC__SHARED gpuc_status gpuc__exec_build(gpuc_exec *exec, const gpuc__flat *flat);
/* Lays out the exec's graph anew, and builds it. All that was there passes to the era. */
GPUC__SHARED gpuc_status gpuc__exec_lay_out(gpuc_exec *exec);
