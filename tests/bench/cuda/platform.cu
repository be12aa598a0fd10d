/* A card: CUDA's runtime shares the primary context with the plugin, and events do the timing. */
#include "../harness.h"
#include "driver.h"
#include "peers.h"

#include <cstdlib>
#include <cstring>

static cudaEvent_t started, finished;

namespace platform
{
const char *const device_name = "cuda";
const bool is_card = true;

std::string start(gpuc_device *device)
{
    const char *refusal;
    if (!open_real_driver(&refusal))
        throw std::runtime_error(refusal);
    const gpuc_device_info *const info = gpuc_device_describe(device);
    require_cuda(cudaSetDevice(atoi(info->id + strlen("cuda:"))));
    require_cuda(cudaEventCreate(&started));
    require_cuda(cudaEventCreate(&finished));
    return std::string(info->name) + " (" + info->id + ", template " + info->template_name +
           "), compute capability " + attribute(device, "COMPUTE_CAPABILITY") + ", " +
           attribute(device, "MULTIPROCESSOR_COUNT") + " multiprocessors, driver " +
           attribute(device, "DRIVER_VERSION") + "; CUB " + std::to_string(CUB_MAJOR_VERSION) +
           "." + std::to_string(CUB_MINOR_VERSION);
}

void settle()
{
    require_cuda(cudaDeviceSynchronize());
}

double seconds(const Bench &bench, const Side &side, size_t calls)
{
    if (bench.host_time) {
        const double taken = host_seconds(side, calls);
        settle();
        return taken;
    }
    require_cuda(cudaEventRecord(started, native_stream(bench)));
    for (size_t i = 0; i < calls; i++)
        side.run();
    require_cuda(cudaEventRecord(finished, native_stream(bench)));
    require_cuda(cudaEventSynchronize(finished));
    float milliseconds;
    require_cuda(cudaEventElapsedTime(&milliseconds, started, finished));
    return milliseconds / 1000.0;
}
} // namespace platform
