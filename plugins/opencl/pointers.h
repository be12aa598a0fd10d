/* Views as the plain pointers that a user's kernel takes.
 *
 * OpenCL can pass only a whole buffer. So a view that starts inside one is passed as a sub-buffer,
 * and one that starts where no sub-buffer may is first copied to scratch. Views that start at the
 * same byte share their pointer. */
#pragma once

#include "stream.h"

typedef struct opencl_pointer {
    gpuc_place start, copy;
    uint64_t bytes, written_bytes;
    bool copied;
    cl_mem part; /* the sub-buffer, or NULL if the kernel is given the whole */
} opencl_pointer;

typedef struct opencl_pointers {
    opencl_pointer at[GPUC_MAX_VIEWS];
    uint32_t count;
} opencl_pointers;

uint64_t opencl_pointers_scratch(const opencl_device *device, const gpuc_task *task);

/* The second must follow the first, whatever that returns. It passes on the kernel's status. */
gpuc_status opencl_pointers_open(const opencl_stream *stream, const gpuc_work *work,
                                 opencl_pointers *pointers);
gpuc_status opencl_pointers_close(const opencl_stream *stream, const opencl_pointers *pointers,
                                  gpuc_status status);

/* NULL for an empty view. */
cl_mem opencl_pointer_to(const opencl_pointers *pointers, const gpuc_operand *view);
