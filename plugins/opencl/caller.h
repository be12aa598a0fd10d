/* Host commands. A stream gets a thread when it first has one. For each, the thread waits for a
 * marker, calls back, and completes a user event that the queue's later commands wait for. An
 * event's own callback would not do, since OpenCL may call that in the thread that sets it. */
#pragma once

#include "device.h"

#include <pthread.h>

enum { OPENCL_MOST_CALLS = 256 };

typedef struct opencl_call {
    cl_event before, after;
    gpuc_callback *callback;
    void *user;
} opencl_call;

typedef struct opencl_caller {
    opencl_device *device;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool started, stopping;
    uint64_t posted, taken;
    opencl_call calls[OPENCL_MOST_CALLS]; /* a ring; when it is full, the submitter waits */
} opencl_caller;

/* The caller starts zeroed. */
void opencl_caller_init(opencl_caller *caller, opencl_device *device);
/* Waits for the calls that are left. */
void opencl_caller_destroy(opencl_caller *caller);

/* One thread at a time. */
gpuc_status opencl_caller_enqueue(opencl_caller *caller, cl_command_queue queue,
                                  const gpuc_task *task);

/* For the end of every wait: it fails if any of the device's host commands has been skipped. */
gpuc_status opencl_check_calls(opencl_device *device);
