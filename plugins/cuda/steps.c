#include "steps.h"

#include "parts.h"

static void describe_memset(const gpu_arguments *arguments, CUDA_MEMSET_NODE_PARAMS *set)
{
    const gpu_rows_options rows = arguments->options.rows;
    const gpu_operand destination = arguments->operands[GPU_DESTINATION];
    const bool dense = destination.stride == rows.width || arguments->count == rows.width;
    const uint64_t width = dense ? arguments->count : rows.width;
    *set = (CUDA_MEMSET_NODE_PARAMS){
        .dst = destination.at,
        .pitch = (dense ? width : destination.stride) * rows.size,
        .value = (unsigned)(arguments->value[0] & ((UINT64_C(1) << 8 * rows.size) - 1)),
        .elementSize = (unsigned)rows.size,
        .width = width,
        .height = arguments->count / width};
}

static void describe_copy(const gpu_arguments *arguments, CUDA_MEMCPY3D *copy)
{
    *copy = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .srcDevice = arguments->operands[GPU_SOURCE].at,
                            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .dstDevice = arguments->operands[GPU_DESTINATION].at,
                            .WidthInBytes = arguments->count * arguments->options.rows.size,
                            .Height = 1,
                            .Depth = 1};
}

static void describe_launch(const gpu_launches *launches, gpu_launch *launch, cuda_step *step)
{
    gpu_operand *operands = launch->arguments.operands;
    for (int i = 0; i < GPU_OPERANDS; i++)
        operands[i].at = cuda_address(launch->memory[i], operands[i].at);

    if (launch->kind == GPU_LAUNCH_MEMSET) {
        step->kind = CU_GRAPH_NODE_TYPE_MEMSET;
        describe_memset(&launch->arguments, &step->set);
    } else if (launch->kind == GPU_LAUNCH_COPY) {
        step->kind = CU_GRAPH_NODE_TYPE_MEMCPY;
        describe_copy(&launch->arguments, &step->copy);
    } else {
        step->kind = CU_GRAPH_NODE_TYPE_KERNEL;
        step->arguments[0] = &launch->arguments;
        step->kernel = (CUDA_KERNEL_NODE_PARAMS){
            ((const cuda_kernel *)launches->kernels[launch->variant])->function,
            launch->blocks,
            1,
            1,
            launch->threads,
            1,
            1,
            .kernelParams = step->arguments};
    }
}

gpuc_status cuda_list_steps(const cuda_device *device, const gpuc_work *work, cuda_steps *steps)
{
    steps->work = work;
    steps->count = steps->taken = 0;
    switch (work->task->kind) {
    case GPUC_CMD_KERNEL:
        steps->count = work->task->grid[0] != 0;
        return GPUC_OK;
    case GPUC_CMD_HOST:
    case GPUC_CMD_RECORD:
    case GPUC_CMD_WAIT:
        steps->count = 1;
        return GPUC_OK;
    case GPUC_CMD_EMPTY:
    case GPUC_CMD_IF:
    case GPUC_CMD_WHILE:
        return GPUC_OK;
    default: {
        const gpuc_status status = gpu_programs_expand(&device->programs, work, &steps->launches);
        steps->count = status ? 0 : steps->launches.count;
        return status;
    }
    }
}

bool cuda_next_step(cuda_steps *steps, cuda_step *step)
{
    if (steps->taken == steps->count)
        return false;
    const gpuc_task *task = steps->work->task;
    const uint32_t index = steps->taken++;
    if (task->kind == GPUC_CMD_KERNEL) {
        cuda_describe_user_kernel(steps->work, step);
    } else if (task->kind == GPUC_CMD_HOST) {
        step->kind = CU_GRAPH_NODE_TYPE_HOST;
        step->host = (CUDA_HOST_NODE_PARAMS){task->callback, task->user};
    } else if (task->kind == GPUC_CMD_RECORD || task->kind == GPUC_CMD_WAIT) {
        step->kind = task->kind == GPUC_CMD_RECORD ? CU_GRAPH_NODE_TYPE_EVENT_RECORD
                                                   : CU_GRAPH_NODE_TYPE_WAIT_EVENT;
        step->event = ((const cuda_event *)task->event)->native;
    } else {
        describe_launch(&steps->launches, &steps->launches.at[index], step);
    }
    return true;
}
