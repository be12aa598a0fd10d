/* As much of CUDA 13's runtime as CUB calls, on the driver API, since the real one does not start
 * on the simulator. There is one module, one card and one stream. */
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <map>

namespace
{
struct Wrapper {
    int magic, version;
    const void *image;
};

struct Runtime {
    const void *image;
    CUmodule module;
    std::map<const void *, const char *> names; /* of the kernels, by their host stubs */
    dim3 grid, block;
    size_t shared;
};

Runtime &runtime()
{
    static Runtime only;
    return only;
}

/* The codes that matter here are the same in both. */
cudaError_t error_of(CUresult result)
{
    return static_cast<cudaError_t>(result);
}

CUfunction function_of(const void *stub)
{
    CUfunction function = nullptr;
    if (runtime().module || !cuModuleLoadData(&runtime().module, runtime().image))
        cuModuleGetFunction(&function, runtime().module, runtime().names.at(stub));
    return function;
}
} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's code calls these names.
extern "C" {
void *__cudaRegisterFatBinary(const Wrapper *wrapper)
{
    runtime().image = wrapper->image;
    return &runtime();
}

void __cudaRegisterFatBinaryEnd()
{
}

void __cudaUnregisterFatBinary()
{
}

void __cudaRegisterVar()
{
}

void __cudaRegisterFunction(void *, const void *stub, const char *name)
{
    runtime().names[stub] = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared)
{
    runtime().grid = grid;
    runtime().block = block;
    runtime().shared = shared;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream)
{
    *grid = runtime().grid;
    *block = runtime().block;
    *shared = runtime().shared;
    *stream = nullptr;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(CUfunction *function, const void *stub)
{
    *function = function_of(stub);
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(CUfunction function, dim3 grid, dim3 block, void **arguments,
                               size_t shared)
{
    return error_of(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                   static_cast<unsigned>(shared), nullptr, arguments, nullptr));
}
}
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaGetDevice(int *device)
{
    return error_of(cuCtxGetDevice(device));
}

cudaError_t cudaSetDevice(int device)
{
    return device ? cudaErrorInvalidDevice : cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return error_of(cuDeviceGetCount(count));
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int device)
{
    return error_of(cuDeviceGetAttribute(value, static_cast<CUdevice_attribute>(attr), device));
}

/* CUB picks its tuning by this. */
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, const void *)
{
    *attr = {};
    attr->ptxVersion = attr->binaryVersion = 90;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize,
                                                                   size_t dynamicSMemSize, unsigned)
{
    return error_of(cuOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, function_of(func),
                                                                blockSize, dynamicSMemSize));
}

/* A launch that fails shows as a wrong result. */
cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaPeekAtLastError()
{
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind, cudaStream_t)
{
    return error_of(cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(dst),
                                  reinterpret_cast<CUdeviceptr>(src), count, nullptr));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t)
{
    return error_of(cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(devPtr),
                                    static_cast<unsigned char>(value), count, nullptr));
}

cudaError_t cudaStreamSynchronize(cudaStream_t)
{
    return error_of(cuStreamSynchronize(nullptr));
}
