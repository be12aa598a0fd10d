/* A place in a command queue, which threads may share and move. It is how an event, a
 * stream and host memory remember their latest command. */
#pragma once

#include "library.h"

#include <pthread.h>

typedef struct opencl_mark {
    const gpuc_host *host;
    pthread_mutex_t lock;
    cl_event event; /* flushed, so that any queue may wait for it; NULL until the mark is set */
} opencl_mark;

void opencl_mark_init(opencl_mark *mark, const gpuc_host *host);
void opencl_mark_destroy(opencl_mark *mark);

/* Moves the mark to the end of the queue, and sends the queue's commands to the device. */
gpuc_status opencl_mark_set(opencl_mark *mark, cl_command_queue queue);
/* Moves the mark to where `other` is. */
void opencl_mark_follow(opencl_mark *mark, opencl_mark *other);
/* Makes the queue's later commands wait for the mark. */
gpuc_status opencl_mark_precede(opencl_mark *mark, cl_command_queue queue);
/* With `done` NULL it blocks; otherwise it polls. */
gpuc_status opencl_mark_wait(opencl_mark *mark, bool *done);
/* When a mark that has been waited for was reached, by the device's clock. */
gpuc_status opencl_mark_time(opencl_mark *mark, cl_ulong *nanoseconds);
