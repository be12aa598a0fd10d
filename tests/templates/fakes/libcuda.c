/* A libcuda.so.1 with one card, and only what the probe may call. Attribute N is 1000 + N.
 *
 * FAKE_CUDA_INIT is what cuInit returns, and FAKE_CUDA_NEWEST the last attribute that it knows.
 * FAKE_CUDA_NAME, FAKE_CUDA_TOTAL_MEMORY and FAKE_CUDA_N replace what the card answers. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { HANDLE = 77 }; /* so that an ordinal is never taken for a CUdevice */

static int setting(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

CUresult cuInit(unsigned flags)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)setting("FAKE_CUDA_INIT", CUDA_SUCCESS);
}

CUresult cuDriverGetVersion(int *version)
{
    *version = 12040;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = HANDLE;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    const char *given = getenv("FAKE_CUDA_NAME");
    snprintf(name, (size_t)size, "%s", given ? given : "Fake Card");
    return device == HANDLE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    const char *given = getenv("FAKE_CUDA_TOTAL_MEMORY");
    *bytes = given ? strtoull(given, NULL, 10) : (size_t)80 << 30;
    return device == HANDLE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    if (device != HANDLE)
        return CUDA_ERROR_INVALID_DEVICE;
    char variable[32];
    snprintf(variable, sizeof variable, "FAKE_CUDA_%d", (int)attribute);
    *value = setting(variable, 1000 + (int)attribute);
    return (int)attribute > setting("FAKE_CUDA_NEWEST", 200) ? CUDA_ERROR_INVALID_VALUE
                                                             : CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    *name =
        result == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ? "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
