/* Opens the CUDA driver as the library does, unless it is the simulated one. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

/* Returns NULL, with the reason, if there is no real driver. */
static inline void *open_real_driver(const char **refusal)
{
    void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        *refusal = dlerror();
        return NULL;
    }
    if (dlsym(driver, "sim_launch_count")) {
        *refusal = "libcuda.so.1 is the simulated driver; take it off LD_LIBRARY_PATH";
        return NULL;
    }
    return driver;
}

/* Sets a function pointer, to which ISO C cannot convert what dlsym returns. Only for functions
 * whose plain name still has today's signature. */
#define FIND_IN_DRIVER(driver, name, pointer) ((*(void **)&(pointer) = dlsym(driver, name)) != NULL)
