/* A faultless program without gpucore. If compute-sanitizer fails on it, the host is the cause. */
#include <cuda_runtime.h>

static __device__ int word;

static __global__ void store()
{
    word = 1;
}

int main()
{
    int stored = 0;
    store<<<1, 1>>>();
    return cudaMemcpyFromSymbol(&stored, word, sizeof stored) != cudaSuccess || stored != 1;
}
