/* Buffers that the host can reach.
 *
 * OpenCL 1.2 has no memory that the host and a kernel may both use: a buffer made with
 * CL_MEM_USE_HOST_PTR may be cached on the device, and a mapped one is closed to kernels. But
 * clEnqueueWriteBuffer and clEnqueueReadBuffer are specified to bring the two sides level when they
 * are given the buffer's own host address, provided that no other command uses the buffer
 * meanwhile. So the host's bytes are the master copy. Each task pushes its operands to the device,
 * and pulls back those that it wrote, and the tasks that use one such buffer run one after
 * another, on whatever streams. Where memory is shared, a driver has nothing to move. */
#pragma once

#include "device.h"

typedef struct opencl_mirror {
    struct opencl_mirror *next;
    cl_mem memory;
    char *address;
    void *block; /* what `address` lies in, unless it is the caller's */
    opencl_mark last_use;
} opencl_mirror;

/* For each operand of a task, its mirror or NULL. */
typedef struct opencl_mirror_set {
    opencl_mirror *of[GPUC_MAX_VIEWS + 2]; /* the last are for the task's two limits */
    bool any;
} opencl_mirror_set;

void opencl_mirror_add(opencl_device *device, opencl_mirror *mirror);
void opencl_mirror_remove(opencl_device *device, const opencl_mirror *mirror);
/* The host address of a buffer, or NULL. */
char *opencl_mirror_address(opencl_device *device, cl_mem memory);

/* Takes the task's mirrors, and keeps other threads from them until they are given back. */
void opencl_mirrors_take(opencl_device *device, const gpuc_task *task, opencl_mirror_set *set);
gpuc_status opencl_mirrors_push(const opencl_mirror_set *set, const gpuc_task *task,
                                cl_command_queue queue);
gpuc_status opencl_mirrors_pull(const opencl_mirror_set *set, const gpuc_task *task,
                                cl_command_queue queue);
/* `end` is the end of the work that used them, or NULL when that is over. */
void opencl_mirrors_give_back(opencl_device *device, const opencl_mirror_set *set,
                              opencl_mark *end);
