/* Work in the driver's terms: a few steps, which go on a stream or become a chain of nodes. */
#pragma once

#include "driver.h"

typedef struct cuda_step {
    CUgraphNodeType kind;
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMSET_NODE_PARAMS set;
        CUDA_MEMCPY3D copy;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        CUgraph child;
    };
    /* A kernel's arguments, and those of their values that are nowhere else. */
    void *arguments[GPUC_MAX_ARGUMENTS];
    uint64_t values[GPUC_MAX_ARGUMENTS];
} cuda_step;

typedef struct cuda_steps {
    const gpuc_work *work;
    uint32_t count, taken;
    gpu_launches launches; /* of a built-in command */
} cuda_steps;

/* An empty node has no steps. Nor has a conditional, which only a graph knows what to do with. */
gpuc_status cuda_list_steps(const cuda_device *device, const gpuc_work *work, cuda_steps *steps);
/* False after the last. The step points into the list, into the task and into itself. */
bool cuda_next_step(cuda_steps *steps, cuda_step *step);

/* user_kernel.c */
gpuc_status cuda_plan_user_kernel(cuda_device *device, const gpuc_task *task, gpuc_plan *plan);
void cuda_describe_user_kernel(const gpuc_work *work, cuda_step *step);
