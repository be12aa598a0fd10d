/* The user's own kernels: choosing a form, and checking a launch against its code and the card. */
#include "parts.h"
#include "steps.h"

enum { PLAN_FUNCTION };

static gpuc_status find_function(cuda_device *device, const gpuc_task *task, CUfunction *function)
{
    const gpuc_kernel *kernel = task->kernel;
    *function = kernel->cuda_function;
    if (kernel->cuda_function)
        return GPUC_OK;
    if (!kernel->ptx && !kernel->cuda)
        return device->host->fail(GPUC_ERROR_UNSUPPORTED,
                                  "kernel %s has no cuda_function, PTX or CUDA source",
                                  task->kernel->name);
    void *found = NULL;
    gpuc_status status = GPUC_ERROR_UNSUPPORTED;
    if (kernel->ptx)
        status = gpu_programs_find_text(&device->programs, &cuda_assembler, kernel->ptx,
                                        kernel->name, &found);
    if (kernel->cuda && status == GPUC_ERROR_UNSUPPORTED)
        status = gpu_programs_find_text(&device->programs, &cuda_compiler, kernel->cuda,
                                        kernel->name, &found);
    if (!status)
        *function = ((const cuda_kernel *)found)->function;
    return status;
}

static gpuc_status read_attribute(const cuda_device *device, const gpuc_task *task,
                                  CUfunction function, CUfunction_attribute name, uint64_t *value)
{
    int number = 0;
    const CUresult result = CUDA_RESULT(device, FuncGetAttribute, &number, name, function);
    *value = (uint64_t)number;
    if (result == CUDA_ERROR_INVALID_HANDLE)
        return device->host->fail(GPUC_ERROR_ARGUMENT,
                                  "kernel %s: cuda_function %p is not a CUfunction",
                                  task->kernel->name, (void *)function);
    return cuda_check(device, "cuFuncGetAttribute", result);
}

static gpuc_status fit_launch(const cuda_device *device, const gpuc_task *task, CUfunction function)
{
    const CUfunction_attribute dynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    gpu_limits limits = device->limits;
    uint64_t own_bytes = 0, allowed_bytes = 0;
    gpuc_status status = read_attribute(device, task, function,
                                        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits.threads);
    if (!status && task->shared_bytes &&
        !(status = read_attribute(device, task, function, dynamic, &allowed_bytes)))
        status =
            read_attribute(device, task, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &own_bytes);
    limits.shared_bytes -= own_bytes;
    status = status ? status : gpu_check_launch(device->host, task, &limits);
    if (status || task->shared_bytes <= allowed_bytes)
        return status;
    /* All that there is, so that no other thread's smaller launch takes it away again. */
    return CUDA_CALL(device, FuncSetAttribute, function, dynamic, (int)limits.shared_bytes);
}

static gpuc_status check_arguments(const cuda_device *device, const gpuc_task *task,
                                   CUfunction function)
{
    gpu_kernel_value values[GPUC_MAX_ARGUMENTS];
    const uint32_t count = gpu_kernel_values(task, values);
    for (size_t i = 0;; i++) {
        size_t offset, size = 0;
        const CUresult result = CUDA_RESULT(device, FuncGetParamInfo, function, i, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE)
            return gpu_check_argument_count(device->host, task, i, count);
        if (result)
            return cuda_check(device, "cuFuncGetParamInfo", result);
        if (i < count && size != values[i].size)
            return device->host->fail(
                GPUC_ERROR_ARGUMENT,
                "kernel %s: arguments[%zu] has %zu bytes, but its code takes %zu there",
                task->kernel->name, i, values[i].size, size);
    }
}

gpuc_status cuda_plan_user_kernel(cuda_device *device, const gpuc_task *task, gpuc_plan *plan)
{
    CUfunction function;
    gpuc_status status;
    if ((status = gpu_check_user_task(device->host, task)) ||
        (status = find_function(device, task, &function)) ||
        (status = fit_launch(device, task, function)))
        return status;
    plan->state[PLAN_FUNCTION] = (uintptr_t)function;
    return device->driver.FuncGetParamInfo ? check_arguments(device, task, function) : GPUC_OK;
}

void cuda_describe_user_kernel(const gpuc_work *work, cuda_step *step)
{
    const gpuc_task *task = work->task;
    gpu_kernel_value values[GPUC_MAX_ARGUMENTS];
    const uint32_t count = gpu_kernel_values(task, values);
    *step = (cuda_step){CU_GRAPH_NODE_TYPE_KERNEL,
                        .kernel = {(CUfunction)(uintptr_t)work->plan->state[PLAN_FUNCTION],
                                   task->grid[0], task->grid[1], task->grid[2], task->block[0],
                                   task->block[1], task->block[2], task->shared_bytes,
                                   step->arguments}};
    for (uint32_t i = 0; i < count; i++) {
        const gpuc_operand *view = values[i].view;
        if (view)
            step->values[i] = cuda_address(view->start.memory, view->start.offset);
        step->arguments[i] = view ? &step->values[i] : (void *)values[i].bytes;
    }
}
