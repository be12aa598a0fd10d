/* What a submit and a wait cost, beside the other asynchronous queue on the CPU: PoCL's. */
#include "../harness.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

static void require_opencl(cl_int status)
{
    if (status)
        throw std::runtime_error("OpenCL fails with " + std::to_string(status));
}

static cl_device_id find_pocl()
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++) {
        char name[256] = "";
        cl_device_id device;
        clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, nullptr);
        if (strcmp(name, "Portable Computing Language") == 0 &&
            !clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr))
            return device;
    }
    throw std::runtime_error("PoCL is not installed (Debian: pocl-opencl-icd)");
}

static void submit_and_wait(Bench &bench)
{
    const int32_t value = 7;
    const size_t bytes = bench.count * sizeof value;
    const auto out = bench.output(std::vector<int32_t>(bench.count, value));
    bench.ours(gpuc_cmd_fill(out.view, gpuc_int(value)));

    setenv("POCL_MAX_PTHREAD_COUNT", attribute(bench.device, "THREADS").c_str(), 1);
    const cl_device_id device = find_pocl();
    cl_int status;
    const std::shared_ptr<_cl_context> context(
        clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status), clReleaseContext);
    require_opencl(status);
    const std::shared_ptr<_cl_command_queue> queue(
        clCreateCommandQueue(context.get(), device, 0, &status), clReleaseCommandQueue);
    require_opencl(status);
    const std::shared_ptr<_cl_mem> memory(
        clCreateBuffer(context.get(), CL_MEM_USE_HOST_PTR, bytes, out.data, &status),
        clReleaseMemObject);
    require_opencl(status);
    const auto run = [=] {
        require_opencl(clEnqueueFillBuffer(queue.get(), memory.get(), &value, sizeof value, 0,
                                           bytes, 0, nullptr, nullptr));
        require_opencl(clFinish(queue.get()));
    };
    bench.sides.push_back({"PoCL", Role::peer, run});
}

static const Rows rows = {
    {"submit and wait", submit_and_wait, {{0, 30}}, {}},
};
