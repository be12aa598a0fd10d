#include "driver.h"

#include <dlfcn.h>
#include <string.h>

enum { PINNED_VERSION = 12000 };

gpuc_status cuda_bind(const gpuc_host *host, cuda_driver *driver)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define FUNCTION(name, version) {"cu" #name, offsetof(cuda_driver, name)},
        CUDA_FUNCTIONS(FUNCTION)};

    /* Never closed: a driver cannot be unloaded safely. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return host->fail(GPUC_ERROR_NOT_FOUND, "%s", dlerror());
    void *symbol = dlsym(library, "cuGetProcAddress_v2");
    if (!symbol)
        return host->fail(GPUC_ERROR_DEVICE, "the CUDA driver is older than 12.0");
    PFN_cuGetProcAddress_v12000 look_up;
    memcpy(&look_up, &symbol, sizeof look_up);

    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        symbol = NULL;
        if (look_up(functions[i].name, &symbol, PINNED_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM,
                    NULL) ||
            !symbol)
            return host->fail(GPUC_ERROR_DEVICE, "the CUDA driver lacks %s", functions[i].name);
        memcpy((char *)driver + functions[i].offset, &symbol, sizeof symbol);
    }
    return GPUC_OK;
}

gpuc_status cuda_check(const cuda_device *device, const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return GPUC_OK;
    const char *name = NULL;
    if (device->driver.GetErrorName(result, &name) || !name)
        name = "an unknown error";
    return device->host->fail(result == CUDA_ERROR_OUT_OF_MEMORY ? GPUC_ERROR_MEMORY
                                                                 : GPUC_ERROR_DEVICE,
                              "%s returned %s (%d)", call, name, (int)result);
}
