/* gpucore check FILE */
#include "cli.h"

#include <stdio.h>
#include <string.h>

static gpuc_status open_and_close(gpuc_context *context, const char *name)
{
    gpuc_device *device = NULL;
    const gpuc_status status = gpuc_device_open(context, name, &device);
    gpuc_device_release(device);
    return status;
}

/* Only a plugin knows its driver's own attributes, and some judge their definitions only as they
 * open, so every driver is probed and every device opened. What this machine lacks is no fault of
 * the file's. */
static gpuc_status open_all(gpuc_context *context)
{
    const gpuc_device_info *devices;
    size_t count = 0;
    gpuc_status status = gpuc_context_devices(context, &devices, &count);
    for (size_t i = 0; !status && i < count; i++)
        if (open_and_close(context, devices[i].id) == GPUC_ERROR_FILE)
            status = GPUC_ERROR_FILE;
    return status;
}

int check_main(const arguments *given)
{
    const char *file = given->operands[0], *device = given->options[OPTION_DEVICE];
    const gpuc_context_options options = {.log = report_warning,
                                          .devices_path = strcmp(file, "-") ? file : "/dev/stdin"};
    gpuc_context *context;
    if (gpuc_context_create(&options, &context))
        return report_failure();
    const bool faulty = gpuc_context_check(context) ||
                        (device ? open_and_close(context, device) : open_all(context));
    const int status = faulty ? report_failure() : SUCCESS;
    if (status == SUCCESS)
        printf("%s: ok\n", file);
    gpuc_context_release(context);
    return status;
}
