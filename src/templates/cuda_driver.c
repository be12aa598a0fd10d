#include "cuda_driver.h"

#include "../base/host.h"
#include "../base/library.h"
#include "attribute.h"

/* The values of CUresult that mean more than failure. */
enum {
    GPUC__CUDA_INVALID_VALUE = 1,
    GPUC__CUDA_STUB_LIBRARY = 34,
    GPUC__CUDA_NO_DEVICE = 100,
    GPUC__CUDA_NOT_SUPPORTED = 801
};

/* None of these has changed its signature under this name, so dlsym is enough. */
typedef struct gpuc__cuda {
    const gpuc_host *host;
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int size, int device);
    int (*cuDeviceTotalMem_v2)(size_t *bytes, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuGetErrorName)(int result, const char **name);
} gpuc__cuda;

static gpuc_status gpuc__cuda_check(const gpuc__cuda *cuda, const char *call, int result)
{
    if (!result)
        return GPUC_OK;
    const char *name = NULL;
    if (cuda->cuGetErrorName(result, &name) || !name)
        name = "an unknown error";
    if (result == GPUC__CUDA_STUB_LIBRARY)
        return gpuc__fail(GPUC_ERROR_NOT_FOUND,
                          "libcuda.so.1 is the toolkit's stub, not a driver: %s returned %d", call,
                          result);
    return gpuc__fail(result == GPUC__CUDA_NO_DEVICE ? GPUC_ERROR_NOT_FOUND : GPUC_ERROR_DEVICE,
                      "%s returned %s (%d)", call, name, result);
}

#define GPUC__CUDA_CALL(cuda, call, ...) gpuc__cuda_check(cuda, #call, (cuda)->call(__VA_ARGS__))

static gpuc_status gpuc__cuda_open(const gpuc_host *host, void **driver, uint32_t *device_count)
{
    static const gpuc__symbol symbols[] = {GPUC__SYMBOL(gpuc__cuda, cuInit),
                                           GPUC__SYMBOL(gpuc__cuda, cuDriverGetVersion),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetCount),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGet),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetName),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceTotalMem_v2),
                                           GPUC__SYMBOL(gpuc__cuda, cuDeviceGetAttribute),
                                           GPUC__SYMBOL(gpuc__cuda, cuGetErrorName)};
    static const char soname[] = "libcuda.so.1";
    void *library = gpuc__library_open(soname);
    if (!library)
        return GPUC_ERROR_NOT_FOUND;
    gpuc__cuda cuda;
    int count;
    cuda.host = host;
    GPUC__TRY(gpuc__library_bind(library, soname, symbols, GPUC__LENGTH(symbols), &cuda));
    GPUC__TRY(GPUC__CUDA_CALL(&cuda, cuInit, 0));
    GPUC__TRY(GPUC__CUDA_CALL(&cuda, cuDeviceGetCount, &count));
    *driver = gpuc__allocate(host, sizeof cuda);
    if (!*driver)
        return GPUC_ERROR_MEMORY;
    memcpy(*driver, &cuda, sizeof cuda);
    *device_count = (uint32_t)count;
    return GPUC_OK;
}

static void gpuc__cuda_close(void *driver)
{
    gpuc__free(((gpuc__cuda *)driver)->host, driver);
}

static gpuc_status gpuc__cuda_numbered(const gpuc__cuda *cuda, int device, int attribute,
                                       int *value)
{
    if (!attribute)
        return GPUC_ERROR_NOT_FOUND;
    const int result = cuda->cuDeviceGetAttribute(value, attribute, device);
    /* That is how a driver answers for an attribute that is newer than it. */
    if (result == GPUC__CUDA_INVALID_VALUE || result == GPUC__CUDA_NOT_SUPPORTED)
        return GPUC_ERROR_NOT_FOUND;
    return gpuc__cuda_check(cuda, "cuDeviceGetAttribute", result);
}

static gpuc_status gpuc__cuda_attribute(void *driver, uint32_t ordinal, const char *name,
                                        gpuc_attribute *value)
{
    const gpuc__cuda *cuda = (const gpuc__cuda *)driver;
    int device, number = 0;
    size_t bytes = 0;
    GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDeviceGet, &device, (int)ordinal));
    if (!strcmp(name, "NAME"))
        return GPUC__CUDA_CALL(cuda, cuDeviceGetName, value->text, sizeof value->text, device);
    if (!strcmp(name, "TOTAL_MEMORY"))
        GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDeviceTotalMem_v2, &bytes, device));
    else if (!strcmp(name, "DRIVER_VERSION"))
        GPUC__TRY(GPUC__CUDA_CALL(cuda, cuDriverGetVersion, &number));
    else
        GPUC__TRY(gpuc__cuda_numbered(cuda, device, gpuc__attribute_number(name), &number));
    value->number = bytes ? (int64_t)bytes : number;
    value->is_number = 1;
    return GPUC_OK;
}

GPUC__SHARED const gpuc_driver_table *gpuc__cuda_driver(void)
{
    static const gpuc_driver_table table = {sizeof table,     GPUC_ABI_VERSION,     gpuc__cuda_open,
                                            gpuc__cuda_close, gpuc__cuda_attribute, NULL};
    return &table;
}
