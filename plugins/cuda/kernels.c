/* Where kernels come from: the modules that were built into the plugin, or else NVRTC. */
#include "parts.h"

#include <string.h>

/* `toolkit` made the image, and is written as the driver writes its own version. */
static gpuc_status check_load(const cuda_device *device, CUresult result, int toolkit)
{
    const int driver = device->nvrtc.driver_version;
    if (result != CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        return cuda_check(device, "cuModuleLoadData", result);
    return device->host->fail(GPUC_ERROR_DEVICE,
                              "the driver, for CUDA %d.%d, is too old for PTX from CUDA %d.%d, and "
                              "there is no machine code for sm_%d",
                              driver / 1000, driver % 1000 / 10, toolkit / 1000,
                              toolkit % 1000 / 10, device->nvrtc.capability);
}

static gpuc_status keep(const cuda_device *device, cuda_kernel kernel, void **kept)
{
    *kept = device->host->allocate(device->host, sizeof kernel);
    if (!*kept)
        return GPUC_ERROR_MEMORY;
    memcpy(*kept, &kernel, sizeof kernel);
    return GPUC_OK;
}

static bool would_hold(const gpu_file *module, const char *name)
{
    const char *start = strrchr(module->path, '/') + 1;
    return !strncmp(name, start, strcspn(start, "."));
}

static gpuc_status find_prebuilt(void *state, const char *name, void **kernel)
{
    cuda_device *device = state;
    size_t index = 0;
    while (cuda_modules[index].path && !would_hold(&cuda_modules[index], name))
        index++;
    if (!cuda_modules[index].path)
        return GPUC_OK;

    if (!device->modules[index]) {
        CUmodule module = NULL;
        const CUresult result =
            CUDA_RESULT(device, ModuleLoadData, &module, cuda_modules[index].start);
        if (result)
            return check_load(device, result, CUDA_VERSION);
        device->modules[index] = module;
    }
    cuda_kernel found = {.next = device->kernels};
    const CUresult result =
        CUDA_RESULT(device, ModuleGetFunction, &found.function, device->modules[index], name);
    if (result)
        return result == CUDA_ERROR_NOT_FOUND ? GPUC_OK
                                              : cuda_check(device, "cuModuleGetFunction", result);
    const gpuc_status status = keep(device, found, kernel);
    if (!status)
        device->kernels = *kernel;
    return status;
}

void cuda_unload_prebuilt(cuda_device *device)
{
    for (cuda_kernel *kernel = device->kernels, *next; kernel; kernel = next) {
        next = kernel->next;
        device->host->free(device->host, kernel);
    }
    for (size_t i = 0; cuda_modules[i].path; i++)
        if (device->modules[i])
            (void)CUDA_RESULT(device, ModuleUnload, device->modules[i]);
}

static gpuc_status identify(void *device, gpu_text *identity)
{
    return cuda_nvrtc_identify(&((cuda_device *)device)->nvrtc, identity);
}

static gpuc_status compile(void *device, const char *source, gpu_text *binary, gpu_text *log)
{
    return cuda_nvrtc_compile(&((cuda_device *)device)->nvrtc, source, binary, log);
}

/* Machine code comes first: it needs no compiling, and a driver older than NVRTC still takes it. */
static gpuc_status load(void *state, const gpu_text *binary, const char *name, void **kernel)
{
    const cuda_device *device = state;
    cuda_binary_header header;
    memcpy(&header, binary->bytes, sizeof header);
    const char *cubin = binary->bytes + sizeof header;

    cuda_kernel loaded = {0};
    CUresult result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (header.cubin_size)
        result = CUDA_RESULT(device, ModuleLoadData, &loaded.module, cubin);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE)
        result = CUDA_RESULT(device, ModuleLoadData, &loaded.module, cubin + header.cubin_size);
    if (result)
        return check_load(device, result, 1000 * device->nvrtc.major + 10 * device->nvrtc.minor);

    gpuc_status status =
        CUDA_CALL(device, ModuleGetFunction, &loaded.function, loaded.module, name);
    status = status ? status : keep(device, loaded, kernel);
    if (status)
        (void)CUDA_RESULT(device, ModuleUnload, loaded.module);
    return status;
}

static void unload(void *state, void *kernel)
{
    const cuda_device *device = state;
    (void)CUDA_RESULT(device, ModuleUnload, ((cuda_kernel *)kernel)->module);
    device->host->free(device->host, kernel);
}

const gpu_compiler cuda_compiler = {.prebuilt = find_prebuilt,
                                    .identify = identify,
                                    .compile = compile,
                                    .load = load,
                                    .unload = unload};
