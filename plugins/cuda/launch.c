/* Commands on a stream. */
#include "parts.h"
#include "steps.h"

static gpuc_status queue_memset(const cuda_device *device, const CUDA_MEMSET_NODE_PARAMS *set,
                                CUstream stream)
{
#define MEMSET(bits, type)                                                                   \
    (set->height == 1 ? CUDA_QUEUE(device, MemsetD##bits##Async, set->dst, (type)set->value, \
                                   set->width, stream)                                       \
                      : CUDA_QUEUE(device, MemsetD2D##bits##Async, set->dst, set->pitch,     \
                                   (type)set->value, set->width, set->height, stream))
    if (set->elementSize == 1)
        return MEMSET(8, uint8_t);
    return set->elementSize == 2 ? MEMSET(16, uint16_t) : MEMSET(32, uint32_t);
}

static gpuc_status queue(const cuda_device *device, const cuda_step *step, CUstream stream)
{
    const CUDA_KERNEL_NODE_PARAMS *kernel = &step->kernel;
    if (step->kind == CU_GRAPH_NODE_TYPE_MEMSET)
        return queue_memset(device, &step->set, stream);
    if (step->kind == CU_GRAPH_NODE_TYPE_MEMCPY)
        return CUDA_QUEUE(device, MemcpyAsync, step->copy.dstDevice, step->copy.srcDevice,
                          step->copy.WidthInBytes, stream);
    if (step->kind == CU_GRAPH_NODE_TYPE_HOST)
        return CUDA_QUEUE(device, LaunchHostFunc, stream, step->host.fn, step->host.userData);
    return CUDA_QUEUE(device, LaunchKernel, kernel->func, kernel->gridDimX, kernel->gridDimY,
                      kernel->gridDimZ, kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ,
                      kernel->sharedMemBytes, stream, kernel->kernelParams, NULL);
}

static gpuc_status plan(void *state, const gpuc_task *task, gpuc_plan *planned)
{
    cuda_device *device = state;
    if (task->kind == GPUC_CMD_KERNEL)
        return cuda_plan_user_kernel(device, task, planned);
    if (task->kind == GPUC_CMD_HOST)
        return gpu_check_user_task(device->host, task);
    return gpu_programs_plan(&device->programs, task, planned);
}

static gpuc_status run(void *device, void *stream, const gpuc_work *work)
{
    cuda_steps steps;
    cuda_step step;
    gpuc_status status = cuda_list_steps(device, work, &steps);
    while (!status && cuda_next_step(&steps, &step))
        status = queue(device, &step, ((const cuda_stream *)stream)->native);
    return status;
}

const gpuc_command_table cuda_commands = {
    .size = sizeof cuda_commands, .version = GPUC_ABI_VERSION, .plan = plan, .run = run};
