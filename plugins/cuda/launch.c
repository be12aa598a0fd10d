/* Commands on a stream. */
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

void cuda_describe(gpu_launches *launches, uint32_t index, cuda_node *node)
{
    gpu_launch *launch = &launches->at[index];
    gpu_operand *operands = launch->arguments.operands;
    for (int i = 0; i < GPU_OPERANDS; i++)
        operands[i].at = cuda_address(launch->memory[i], operands[i].at);

    node->kind = launch->kind;
    node->arguments[0] = &launch->arguments;
    if (launch->kind == GPU_LAUNCH_MEMSET)
        describe_memset(&launch->arguments, &node->set);
    else if (launch->kind == GPU_LAUNCH_COPY)
        describe_copy(&launch->arguments, &node->copy);
    else
        node->kernel = (CUDA_KERNEL_NODE_PARAMS){
            .func = ((const cuda_kernel *)launches->kernels[launch->variant])->function,
            .gridDimX = launch->blocks,
            .gridDimY = 1,
            .gridDimZ = 1,
            .blockDimX = launch->threads,
            .blockDimY = 1,
            .blockDimZ = 1,
            .kernelParams = node->arguments};
}

static gpuc_status queue_memset(const cuda_device *device, const CUDA_MEMSET_NODE_PARAMS *set,
                                CUstream stream)
{
#define MEMSET(bits, type)                                                                         \
    (set->height == 1                                                                              \
         ? CUDA_CALL(device, MemsetD##bits##Async, set->dst, (type)set->value, set->width, stream) \
         : CUDA_CALL(device, MemsetD2D##bits##Async, set->dst, set->pitch, (type)set->value,       \
                     set->width, set->height, stream))
    if (set->elementSize == 1)
        return MEMSET(8, uint8_t);
    return set->elementSize == 2 ? MEMSET(16, uint16_t) : MEMSET(32, uint32_t);
}

static gpuc_status queue(const cuda_device *device, cuda_node *node, CUstream stream)
{
    if (node->kind == GPU_LAUNCH_MEMSET)
        return queue_memset(device, &node->set, stream);
    if (node->kind == GPU_LAUNCH_COPY)
        return CUDA_CALL(device, MemcpyAsync, node->copy.dstDevice, node->copy.srcDevice,
                         node->copy.WidthInBytes, stream);
    return CUDA_CALL(device, LaunchKernel, node->kernel.func, node->kernel.gridDimX, 1, 1,
                     node->kernel.blockDimX, 1, 1, 0, stream, node->arguments, NULL);
}

static gpuc_status plan(void *device, const gpuc_task *task, gpuc_plan *planned)
{
    return gpu_programs_plan(&((cuda_device *)device)->programs, task, planned);
}

static gpuc_status run(void *state, void *stream, const gpuc_work *work)
{
    const cuda_device *device = state;
    gpu_launches launches;
    gpuc_status status = gpu_programs_expand(&device->programs, work, &launches);
    for (uint32_t i = 0; !status && i < launches.count; i++) {
        cuda_node node;
        cuda_describe(&launches, i, &node);
        status = queue(device, &node, ((const cuda_stream *)stream)->native);
    }
    return status;
}

const gpuc_command_table cuda_commands = {
    .size = sizeof cuda_commands, .version = GPUC_ABI_VERSION, .plan = plan, .run = run};
