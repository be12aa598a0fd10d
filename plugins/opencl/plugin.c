/* The OpenCL plugin's entry. */
#include "commands.h"
#include "compiler.h"
#include "device.h"
#include "driver.h"
#include "stream.h"

#include <string.h>

/* OpenCL has no compiler without a device, so the first one stands in. */
static gpuc_status check_function(const gpuc_host *host, const gpuc_function *function)
{
    void *device, *context;
    gpuc_status status = opencl_device_table.open(host, 0, &device, &context);
    if (status)
        return status;
    status = gpu_check_function(host, &opencl_compiler, device, function);
    opencl_device_table.close(device);
    return status;
}

static const void *extension(const char *name)
{
    static const gpuc_compiler_table compiler = {sizeof compiler, GPUC_ABI_VERSION, check_function};
    static const gpuc_definitions_table definitions = {sizeof definitions, GPUC_ABI_VERSION,
                                                       opencl_check_definitions};
    if (!strcmp(name, GPUC_DEFINITIONS_EXTENSION))
        return &definitions;
    if (!strcmp(name, GPUC_TIMING_EXTENSION))
        return &opencl_timing_table;
    return strcmp(name, GPUC_COMPILER_EXTENSION) ? NULL : &compiler;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_plugin plugin = {.size = sizeof plugin,
                                       .version = GPUC_ABI_VERSION,
                                       .driver = &opencl_driver_table,
                                       .device = &opencl_device_table,
                                       .commands = &opencl_command_table,
                                       .extension = extension};
    (void)host;
    return &plugin;
}
