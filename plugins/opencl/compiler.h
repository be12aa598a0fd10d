/* Building and loading programs, for plugins/gpu/programs.h. The user pointer is the device. */
#pragma once

#include "../gpu/programs.h"
#include "library.h"

typedef struct opencl_kernel {
    cl_kernel handle;
    pthread_mutex_t lock; /* OpenCL keeps the arguments in the kernel until it is queued */
} opencl_kernel;

extern const gpu_compiler opencl_compiler;
/* With opencl.binaries set to 0: it never asks the driver for a binary. */
extern const gpu_compiler opencl_self_caching_compiler;
/* For a user's own OpenCL C. It takes no binaries, which may not tell a kernel's arguments. */
extern const gpu_compiler opencl_verbatim_compiler;
