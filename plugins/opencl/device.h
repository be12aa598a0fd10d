/* An open OpenCL device. */
#pragma once

#include "../gpu/programs.h"
#include "../gpu/user_kernel.h"
#include "mark.h"

enum { OPENCL_MIRROR_BUCKETS = 64 };

typedef struct opencl_device {
    const gpuc_host *host;
    cl_device_id id;
    cl_context context;
    cl_command_queue zeroing;    /* for new buffers, so that no stream's work holds them up */
    uint32_t capabilities;       /* what it has, less what opencl.without masks */
    uint32_t masked;             /* what it has, and opencl.without masks */
    gpu_limits limits;           /* of any kernel */
    uint64_t alignment;          /* of a sub-buffer's start */
    uint64_t total_bytes;        /* of its memory */
    uint64_t buffer_bytes;       /* the most that one buffer holds */
    pthread_mutex_t native_lock; /* for the arguments of the user's own cl_kernels */
    _Atomic uint64_t allocated;
    _Atomic cl_int skipped_call; /* why a host command was not called; it stays */
    pthread_mutex_t mirror_lock;
    struct opencl_mirror *mirrors[OPENCL_MIRROR_BUCKETS]; /* chained, by their cl_mem */
    gpu_programs programs;
} opencl_device;

extern const gpuc_device_table opencl_device_table;

/* The slot of the definitions extension. */
gpuc_status opencl_check_definitions(const gpuc_host *host);
