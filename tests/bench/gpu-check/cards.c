/* Prints a line for each real card, "90 NVIDIA H100", starting with its architecture. Fails with
 * the reason if there is none. It asks the driver itself, since gpucore is what is on trial. */
#include "../cuda/driver.h"

#include <stdio.h>

/* CUdevice_attribute, so that this builds without the toolkit. */
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static int refuse(const char *reason, int status)
{
    fprintf(stderr, "no usable card: %s", reason);
    fprintf(stderr, status ? " (error %d)\n" : "\n", status);
    return 1;
}

int main(void)
{
    int (*initialize)(unsigned flags), (*get_count)(int *count), (*get)(int *device, int ordinal);
    int (*get_name)(char *name, int size, int device);
    int (*get_attribute)(int *value, int attribute, int device);
    const char *refusal = "libcuda.so.1 lacks a function that every driver has";
    void *const driver = open_real_driver(&refusal);
    if (!driver || !FIND_IN_DRIVER(driver, "cuInit", initialize) ||
        !FIND_IN_DRIVER(driver, "cuDeviceGetCount", get_count) ||
        !FIND_IN_DRIVER(driver, "cuDeviceGet", get) ||
        !FIND_IN_DRIVER(driver, "cuDeviceGetName", get_name) ||
        !FIND_IN_DRIVER(driver, "cuDeviceGetAttribute", get_attribute))
        return refuse(refusal, 0);

    int count = 0, status = initialize(0);
    if (status)
        return refuse("cuInit fails", status);
    status = get_count(&count);
    if (status || !count)
        return refuse("the driver lists no device", status);
    for (int i = 0; i < count; i++) {
        int device, major, minor;
        char name[256];
        if (get(&device, i) || get_name(name, sizeof name, device) ||
            get_attribute(&major, CAPABILITY_MAJOR, device) ||
            get_attribute(&minor, CAPABILITY_MINOR, device))
            return refuse("the driver cannot describe a device", 0);
        printf("%d%d %s\n", major, minor, name);
    }
    return 0;
}
