/* The commands that are the user's own, and have no planner: a kernel and a host callback. */
#pragma once

#include "../../src/api/plugin.h"

/* Declines one with an option that the plugin does not know. */
gpuc_status gpu_check_user_task(const gpuc_host *host, const gpuc_task *task);

/* What one kernel may be launched with on one device. */
typedef struct gpu_limits {
    uint64_t grid[3], block[3];
    uint64_t threads, shared_bytes; /* of a block, beside the kernel's own shared memory */
} gpu_limits;

gpuc_status gpu_check_launch(const gpuc_host *host, const gpuc_task *task,
                             const gpu_limits *limits);

typedef struct gpu_kernel_value {
    const gpuc_operand *view; /* for a pointer; otherwise NULL */
    const void *bytes;        /* in the task */
    size_t size;
} gpu_kernel_value;

/* Lists the kernel's arguments, and returns how many there are. */
uint32_t gpu_kernel_values(const gpuc_task *task, gpu_kernel_value values[GPUC_MAX_ARGUMENTS]);

/* Refuses a kernel whose code takes another number of arguments than it would be given. */
gpuc_status gpu_check_argument_count(const gpuc_host *host, const gpuc_task *task, uint64_t taken,
                                     uint64_t given);
