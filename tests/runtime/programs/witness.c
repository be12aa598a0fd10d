/* Preloaded into a program. As the program ends, it prints the card and the name of each kernel
 * that the simulated driver ran. */
#define _GNU_SOURCE
#include "../../sim/sim.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

__attribute__((destructor)) static void testify(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    bool (*get)(uint64_t, sim_launch *) = NULL;
    sim_launch launch;
    if (driver)
        *(void **)&get = dlsym(driver, "sim_launch_get");
    for (uint64_t index = 0; get && get(index, &launch); index++)
        printf("cuda:%d ran %s\n", launch.card, launch.kernel);
}
