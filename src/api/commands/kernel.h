/* ---- The user's own kernels ---- */
#pragma once

#include "../command.h"

/* GPUC_IN and GPUC_OUT are a pointer to the first element of the command's next view. GPUC_TOTAL is
 * the count of its first view, as a uint64_t. GPUC_PARAMETER is `size` bytes of its parameter from
 * `offset`, by value, or with a size of 0 the whole. */
typedef struct gpuc_kernel_argument {
    gpuc_role role;
    uint16_t offset, size;
} gpuc_kernel_argument;

// clang-format off
/* The argument that is one member of a struct parameter. */
#define GPUC_FIELD(type, member) {GPUC_PARAMETER, offsetof(type, member), sizeof(((type *)0)->member)}
// clang-format on

/* One kernel, in as many forms as there are. A device takes the first that it can run, in the order
 * below, and texts are compiled once and cached. A descriptor must outlive the commands that name
 * it. */
struct gpuc_kernel {
    const char *name;    /* of the entry point in each text; extern "C" in CUDA's */
    void *cuda_function; /* a CUfunction, which serves one card only */
    const char *ptx;
    const char *cuda;    /* source for NVRTC, which has no headers and fuses no multiply-add */
    void *opencl_kernel; /* a cl_kernel, which serves one context only */
    const char *opencl;
    /* A GPUC_FOR_EACH that does the same to the same views, with the same parameter. It runs on the
     * CPU, and is staged where no other form fits. */
    const gpuc_function *twin;
    gpuc_type parameter;                                /* its type; 0 if there is none */
    gpuc_kernel_argument arguments[GPUC_MAX_ARGUMENTS]; /* up to the first GPUC_END, if any */
    uint64_t reserved[8];
};

typedef struct gpuc_kernel_options {
    /* In blocks and in threads, where 0 means 1. With none set, a block has 256 threads, and the
     * grid has a thread for each element of views[0], rounded up. A grid of no blocks runs nothing.
     */
    uint32_t grid[3], block[3];
    uint32_t shared_bytes; /* CUDA's dynamic shared memory; on OpenCL a last, local argument */
    uint32_t reserved_flags;
    gpuc_scalar parameter;
    uint64_t reserved[11];
} gpuc_kernel_options;

/* The views are dense, with their counts on the host, and the kernel must stay inside them. */
GPUC_API gpuc_command gpuc_cmd_kernel(const gpuc_view *views, size_t view_count,
                                      const gpuc_kernel *kernel,
                                      const gpuc_kernel_options *options);
