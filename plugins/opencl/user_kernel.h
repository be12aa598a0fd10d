/* The user's own kernels: a cl_kernel, or OpenCL C as it was written. */
#pragma once

#include "stream.h"

gpuc_status opencl_plan_user_kernel(opencl_device *device, const gpuc_task *task, gpuc_plan *plan);
gpuc_status opencl_run_user_kernel(opencl_stream *stream, const gpuc_work *work);
