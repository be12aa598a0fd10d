#include "layer.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <string.h>

layer_state layer;

static cl_icd_dispatch real, ours;

static bool fails(void)
{
    return layer.fails && layer.fails();
}

static void *refuse(cl_int *result)
{
    *result = CL_OUT_OF_HOST_MEMORY;
    return NULL;
}

static void *counted(void *object)
{
    layer.references += object != NULL;
    return object;
}

static cl_int queued(cl_int result, const cl_event *event)
{
    layer.references += event && result == CL_SUCCESS;
    return result;
}

#define MAKE(function, ...) (fails() ? refuse(result) : counted(real.function(__VA_ARGS__, result)))
#define QUEUE(function, ...)         \
    (fails() ? CL_OUT_OF_HOST_MEMORY \
             : queued(real.function(__VA_ARGS__, waits, list, event), event))
#define WAIT_LIST cl_uint waits, const cl_event *list, cl_event *event

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    if (fails())
        return CL_OUT_OF_HOST_MEMORY;
    if (name == layer.unknown_property)
        return CL_INVALID_VALUE;
    if (name == CL_DRIVER_VERSION && layer.driver_version) {
        const int length = snprintf(value, size, "%s", layer.driver_version);
        if (size_out)
            *size_out = (size_t)length + 1;
        return CL_SUCCESS;
    }
    const cl_int result = real.clGetDeviceInfo(device, name, size, value, size_out);
    if (result || !value)
        return result;
    cl_ulong *number = value;
    if (name == CL_DEVICE_TYPE && layer.is_gpu)
        *number = CL_DEVICE_TYPE_GPU;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && layer.most_threads)
        *number = layer.most_threads;
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES && layer.most_across)
        *number = layer.most_across;
    if (name == CL_DEVICE_DOUBLE_FP_CONFIG && layer.lacks_fp64)
        *number = 0;
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && layer.lacks_denormals)
        *number &= ~(cl_ulong)CL_FP_DENORM;
    if (name == CL_DEVICE_SINGLE_FP_CONFIG && layer.lacks_exact_division)
        *number &= ~(cl_ulong)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (name == CL_DEVICE_EXTENSIONS && layer.lacks_atomics64)
        for (char *at = value; (at = strstr(at, "cl_khr_int64"));)
            *at = 'x';
    return result;
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *size_out)
{
    if (fails())
        return CL_OUT_OF_HOST_MEMORY;
    const cl_int result =
        real.clGetKernelWorkGroupInfo(kernel, device, name, size, value, size_out);
    if (!result && value && name == CL_KERNEL_LOCAL_MEM_SIZE && layer.kernel_local_bytes)
        *(cl_ulong *)value = layer.kernel_local_bytes;
    return result;
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                size_t size, void *value, size_t *size_out)
{
    return fails() ? CL_OUT_OF_HOST_MEMORY
                   : real.clGetKernelArgInfo(kernel, index, name, size, value, size_out);
}

#define PLAIN_QUERIES(X)                       \
    X(clGetCommandQueueInfo, cl_command_queue) \
    X(clGetMemObjectInfo, cl_mem)              \
    X(clGetKernelInfo, cl_kernel)

#define DEFINE_QUERY(function, type)                                                  \
    static cl_int ask_##function(type object, cl_uint name, size_t size, void *value, \
                                 size_t *size_out)                                    \
    {                                                                                 \
        return fails() ? CL_OUT_OF_HOST_MEMORY                                        \
                       : real.function(object, name, size, value, size_out);          \
    }
PLAIN_QUERIES(DEFINE_QUERY)

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *user, cl_int *result)
{
    return MAKE(clCreateContext, properties, count, devices, notify, user);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *result)
{
    return MAKE(clCreateCommandQueue, context, device, properties);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *result)
{
    if (flags & CL_MEM_USE_HOST_PTR)
        flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    return MAKE(clCreateBuffer, context, flags, size, host);
}

static cl_mem create_part(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type type,
                          const void *region, cl_int *result)
{
    return MAKE(clCreateSubBuffer, whole, flags, type, region);
}

static cl_event create_user_event(cl_context context, cl_int *result)
{
    return MAKE(clCreateUserEvent, context);
}

static cl_program create_from_source(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *result)
{
    layer.source_builds++;
    const char *both[] = {"#undef cl_khr_fp64\n#define double no_double\n", texts[0]};
    if (layer.lacks_fp64 && count == 1 && !lengths)
        return MAKE(clCreateProgramWithSource, context, 2, both, NULL);
    return MAKE(clCreateProgramWithSource, context, count, texts, lengths);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *each, cl_int *result)
{
    layer.binary_builds++;
    return MAKE(clCreateProgramWithBinary, context, count, devices, lengths, binaries, each);
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *result)
{
    return MAKE(clCreateKernel, program, name);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *user)
{
    if (layer.lacks_exact_division && strstr(options, "-cl-fp32-correctly-rounded-divide-sqrt"))
        return CL_INVALID_BUILD_OPTIONS;
    return fails() ? CL_OUT_OF_HOST_MEMORY
                   : real.clBuildProgram(program, count, devices, options, notify, user);
}

static cl_int flush(cl_command_queue queue)
{
    return fails() ? CL_OUT_OF_HOST_MEMORY : real.clFlush(queue);
}

/* A wait that fails does so once the work has ended, one way or the other. */
static cl_int waited(cl_int result)
{
    return fails() ? CL_OUT_OF_HOST_MEMORY : result;
}

static cl_int finish(cl_command_queue queue)
{
    return waited(real.clFinish(queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return waited(real.clWaitForEvents(count, events));
}

/* No queue gets past an event that cannot be set, so this fails only a few times in a row. */
static cl_int set_event_status(cl_event event, cl_int status)
{
    static _Thread_local int refusals;
    refusals = refusals < 3 && fails() ? refusals + 1 : 0;
    return refusals ? CL_OUT_OF_HOST_MEMORY : real.clSetUserEventStatus(event, status);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return fails() ? CL_OUT_OF_HOST_MEMORY : real.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, WAIT_LIST)
{
    layer.launches++;
    layer.threads = local[0];
    if (layer.most_threads && local[0] > layer.most_threads)
        return CL_INVALID_WORK_GROUP_SIZE;
    return QUEUE(clEnqueueNDRangeKernel, queue, kernel, dimensions, offset, global, local);
}

static cl_int fill(cl_command_queue queue, cl_mem memory, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, WAIT_LIST)
{
    return QUEUE(clEnqueueFillBuffer, queue, memory, pattern, pattern_size, offset, size);
}

static cl_int read_run(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                       size_t size, void *host, WAIT_LIST)
{
    layer.bytes_read += size;
    return QUEUE(clEnqueueReadBuffer, queue, memory, blocking, offset, size, host);
}

static cl_int write_run(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                        size_t size, const void *host, WAIT_LIST)
{
    layer.bytes_written += size;
    return QUEUE(clEnqueueWriteBuffer, queue, memory, blocking, offset, size, host);
}

static cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t size, WAIT_LIST)
{
    return QUEUE(clEnqueueCopyBuffer, queue, from, to, from_offset, to_offset, size);
}

static cl_int marker(cl_command_queue queue, WAIT_LIST)
{
    return QUEUE(clEnqueueMarkerWithWaitList, queue);
}

static cl_int barrier(cl_command_queue queue, WAIT_LIST)
{
    return QUEUE(clEnqueueBarrierWithWaitList, queue);
}

#define REFERENCE_CHANGES(X)                       \
    X(clRetainEvent, cl_event, 1)                  \
    X(clReleaseEvent, cl_event, -1)                \
    X(clReleaseContext, cl_context, -1)            \
    X(clReleaseCommandQueue, cl_command_queue, -1) \
    X(clReleaseMemObject, cl_mem, -1)              \
    X(clReleaseProgram, cl_program, -1)            \
    X(clReleaseKernel, cl_kernel, -1)

#define DEFINE_CHANGE(function, type, change)   \
    static cl_int count_##function(type object) \
    {                                           \
        layer.references += (change);           \
        return real.function(object);           \
    }
REFERENCE_CHANGES(DEFINE_CHANGE)

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (size_out)
        *size_out = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **dispatch)
{
    const cl_uint known = sizeof real / sizeof(void *);
    *count_out = count < known ? count : known;
    memcpy(&real, target, *count_out * sizeof(void *));
    ours = real;
    ours.clGetDeviceInfo = get_device_info;
    ours.clGetKernelWorkGroupInfo = get_group_info;
    ours.clGetKernelArgInfo = get_argument_info;
    ours.clCreateContext = create_context;
    ours.clCreateCommandQueue = create_queue;
    ours.clCreateBuffer = create_buffer;
    ours.clCreateSubBuffer = create_part;
    ours.clCreateUserEvent = create_user_event;
    ours.clCreateProgramWithSource = create_from_source;
    ours.clCreateProgramWithBinary = create_from_binary;
    ours.clCreateKernel = create_kernel;
    ours.clBuildProgram = build;
    ours.clFlush = flush;
    ours.clFinish = finish;
    ours.clWaitForEvents = wait_for_events;
    ours.clSetUserEventStatus = set_event_status;
    ours.clSetKernelArg = set_argument;
    ours.clEnqueueNDRangeKernel = launch;
    ours.clEnqueueFillBuffer = fill;
    ours.clEnqueueReadBuffer = read_run;
    ours.clEnqueueWriteBuffer = write_run;
    ours.clEnqueueCopyBuffer = copy;
    ours.clEnqueueMarkerWithWaitList = marker;
    ours.clEnqueueBarrierWithWaitList = barrier;
#define INSTALL_QUERY(function, type) ours.function = ask_##function;
    PLAIN_QUERIES(INSTALL_QUERY)
#define INSTALL_CHANGE(function, type, change) ours.function = count_##function;
    REFERENCE_CHANGES(INSTALL_CHANGE)
    *dispatch = &ours;
    return CL_SUCCESS;
}
