#include "compiler.h"

#include "device.h"
#include "dialect.h"
#include "driver.h"

/* Some compilers print their warnings, which a library must not. */
static const char *build_options(const opencl_device *device)
{
    return device->capabilities & OPENCL_EXACT_DIVISION
               ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-cl-std=CL1.2 -w";
}

static gpuc_status identify(void *user, gpu_text *identity)
{
    static const cl_device_info properties[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION,
                                                CL_DRIVER_VERSION};
    const opencl_device *device = user;
    gpuc_status status = GPUC_OK;
    gpu_text_print(identity, "opencl, dialect %d\n%s\n", OPENCL_DIALECT, build_options(device));
    for (size_t i = 0; i < sizeof properties / sizeof *properties && !status; i++) {
        char *text;
        status = opencl_text(device->host, device->id, properties[i], &text);
        if (!status)
            gpu_text_print(identity, "%s\n", text);
        device->host->free(device->host, text);
    }
    return status ? status : identity->status;
}

static void read_log(const opencl_device *device, cl_program program, gpu_text *log)
{
    size_t size;
    if (cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size))
        return;
    gpu_text_append(log, NULL, size);
    if (log->status ||
        cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log->bytes, NULL))
        gpu_text_free(log);
}

static gpuc_status read_binary(const gpuc_host *host, cl_program program, gpu_text *binary)
{
    size_t size;
    const gpuc_status status = OPENCL_CALL(host, GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES,
                                           sizeof size, &size, NULL);
    if (status)
        return status;
    gpu_text_append(binary, NULL, size);
    if (binary->status)
        return binary->status;
    return OPENCL_CALL(host, GetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary->bytes,
                       &binary->bytes, NULL);
}

static gpuc_status compile_translated(const opencl_device *device, const char *source,
                                      gpu_text *binary, gpu_text *log)
{
    cl_int result;
    cl_program program = cl.CreateProgramWithSource(device->context, 1, &source, NULL, &result);
    if (result)
        return opencl_check(device->host, "clCreateProgramWithSource", result);
    result = cl.BuildProgram(program, 1, &device->id, build_options(device), NULL, NULL);
    gpuc_status status = GPUC_ERROR_COMPILE;
    if (result == CL_BUILD_PROGRAM_FAILURE)
        read_log(device, program, log);
    else if (result)
        status = opencl_check(device->host, "clBuildProgram", result);
    else
        status = read_binary(device->host, program, binary);
    cl.ReleaseProgram(program);
    return status;
}

static gpuc_status compile(void *user, const char *source, gpu_text *binary, gpu_text *log)
{
    const opencl_device *device = user;
    gpu_text translated = {.host = device->host};
    opencl_translate(source, &translated);
    const gpuc_status status = translated.status
                                   ? translated.status
                                   : compile_translated(device, translated.bytes, binary, log);
    gpu_text_free(&translated);
    return status;
}

/* The kernel holds its program. */
static gpuc_status create_kernel(const opencl_device *device, const gpu_text *binary,
                                 const char *name, cl_kernel *kernel)
{
    const gpuc_host *host = device->host;
    const unsigned char *bytes = (const unsigned char *)binary->bytes;
    cl_int result;
    cl_program program = cl.CreateProgramWithBinary(device->context, 1, &device->id, &binary->size,
                                                    &bytes, NULL, &result);
    if (result)
        return opencl_check(host, "clCreateProgramWithBinary", result);
    gpuc_status status =
        OPENCL_CALL(host, BuildProgram, program, 1, &device->id, build_options(device), NULL, NULL);
    if (!status) {
        *kernel = cl.CreateKernel(program, name, &result);
        status = opencl_check(host, "clCreateKernel", result);
    }
    cl.ReleaseProgram(program);
    return status;
}

/* A kernel that needs many registers may be allowed fewer threads than the device is. */
static gpuc_status check_fit(const opencl_device *device, cl_kernel kernel, const char *name)
{
    const gpuc_host *host = device->host;
    size_t most, needed[3];
    gpuc_status status = OPENCL_CALL(host, GetKernelWorkGroupInfo, kernel, device->id,
                                     CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    if (!status)
        status = OPENCL_CALL(host, GetKernelWorkGroupInfo, kernel, device->id,
                             CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof needed, needed, NULL);
    if (!status && needed[0] > most)
        status = host->fail(GPUC_ERROR_UNSUPPORTED,
                            "the device runs at most %zu threads of the kernel %s in a work-group",
                            most, name);
    return status;
}

static void unload(void *user, void *loaded)
{
    const opencl_device *device = user;
    opencl_kernel *kernel = loaded;
    if (kernel->handle)
        cl.ReleaseKernel(kernel->handle);
    pthread_mutex_destroy(&kernel->lock);
    device->host->free(device->host, kernel);
}

static gpuc_status load(void *user, const gpu_text *binary, const char *name, void **loaded)
{
    const opencl_device *device = user;
    opencl_kernel *kernel = device->host->allocate(device->host, sizeof *kernel);
    if (!kernel)
        return GPUC_ERROR_MEMORY;
    *kernel = (opencl_kernel){.lock = PTHREAD_MUTEX_INITIALIZER};
    gpuc_status status = create_kernel(device, binary, name, &kernel->handle);
    if (!status)
        status = check_fit(device, kernel->handle, name);
    if (status)
        unload(user, kernel);
    else
        *loaded = kernel;
    return status;
}

const gpu_compiler opencl_compiler = {
    .identify = identify, .compile = compile, .load = load, .unload = unload};
