/* The command table: declines what the device cannot compute exactly, and queues the launches that
 * plugins/gpu plans for the rest. */
#include "commands.h"

#include "compiler.h"
#include "dialect.h"
#include "driver.h"
#include "stream.h"

static bool only_moves_bits(const gpuc_task *task)
{
    return task->kind == GPUC_CMD_MEMSET || task->kind == GPUC_CMD_COPY ||
           task->kind == GPUC_CMD_FILL || task->kind == GPUC_CMD_SELECT ||
           (task->kind >= GPUC_CMD_SORT &&
            (task->kind != GPUC_CMD_HISTOGRAM || task->uses & GPUC_USES_TABLE));
}

static gpuc_status find_needs(const gpuc_host *host, const gpuc_task *task, uint32_t *needs)
{
    *needs = 0;
    if (task->function)
        return opencl_function_needs(host, task->function, needs);
    for (size_t i = 0; i < GPUC_MAX_VIEWS && !only_moves_bits(task); i++) {
        const gpuc_type type = task->operands[i].type;
        *needs |= type == GPUC_F64 ? OPENCL_FP64 : type == GPUC_F32 ? OPENCL_DENORMALS : 0u;
    }
    return GPUC_OK;
}

static gpuc_status check_capabilities(const opencl_device *device, const gpuc_task *task)
{
    const gpuc_host *host = device->host;
    if (device->capabilities == (1u << OPENCL_CAPABILITY_COUNT) - 1)
        return GPUC_OK;
    uint32_t needs;
    const gpuc_status status = find_needs(host, task, &needs);
    for (uint32_t i = 0; i < OPENCL_CAPABILITY_COUNT && !status; i++)
        if ((needs & ~device->capabilities) >> i & 1)
            return host->fail(
                GPUC_ERROR_UNSUPPORTED, "%s%s needs %s, which %s",
                task->function ? "function " : "the command",
                task->function ? task->function->name : "", opencl_capabilities[i].text,
                device->masked >> i & 1 ? "opencl.without masks" : "the device lacks");
    return status;
}

static gpuc_status plan(void *state, const gpuc_task *task, gpuc_plan *planned)
{
    opencl_device *device = state;
    const gpuc_status status = check_capabilities(device, task);
    return status ? status : gpu_programs_plan(&device->programs, task, planned);
}

/* The arguments are those of GPU_KERNEL, in kernels/opencl/backend.h. */
static gpuc_status enqueue(const opencl_stream *stream, opencl_kernel *kernel,
                           const gpu_launch *launch)
{
    _Static_assert(GPU_OPERANDS == 12, "GPU_KERNEL takes a buffer for each operand");
    const gpuc_host *host = stream->device->host;
    const size_t threads = launch->threads, all_threads = threads * launch->blocks;
    pthread_mutex_lock(&kernel->lock);
    gpuc_status status = OPENCL_CALL(host, SetKernelArg, kernel->handle, GPU_OPERANDS,
                                     sizeof launch->arguments, &launch->arguments);
    for (cl_uint i = 0; i < GPU_OPERANDS && !status; i++)
        status =
            OPENCL_CALL(host, SetKernelArg, kernel->handle, i, sizeof(cl_mem), &launch->memory[i]);
    if (!status)
        status = OPENCL_CALL(host, EnqueueNDRangeKernel, stream->queue, kernel->handle, 1, NULL,
                             &all_threads, &threads, 0, NULL, NULL);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}

static gpuc_status run(void *state, void *stream, const gpuc_work *work)
{
    const opencl_device *device = state;
    gpu_launches launches;
    gpuc_status status = gpu_programs_expand(&device->programs, work, &launches);
    if (status || !launches.count)
        return status;
    status = opencl_begin_run(stream, work->task);
    if (status)
        return status;
    for (uint32_t i = 0; i < launches.count && !status; i++)
        status = enqueue(stream, launches.kernels[launches.at[i].variant], &launches.at[i]);
    return opencl_end_run(stream, work->task, status);
}

const gpuc_command_table opencl_command_table = {
    .size = sizeof opencl_command_table, .version = GPUC_ABI_VERSION, .plan = plan, .run = run};
