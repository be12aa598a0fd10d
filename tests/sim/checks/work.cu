/* Sound kernels for the tests of the driver's API. */

extern "C" __global__ void __launch_bounds__(256)
    add(unsigned *to, const unsigned *from, unsigned amount)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i] + amount;
}

extern "C" __global__ void count(unsigned *counter)
{
    atomicAdd(counter, 1);
}

/* Takes one from the counter, and says whether any is left. */
extern "C" __global__ void count_down(cudaGraphConditionalHandle handle, unsigned *counter)
{
    cudaGraphSetConditional(handle, --*counter);
}

extern "C" __global__ void copy_vectors(uint4 *to, const uint4 *from, unsigned stride)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i * stride];
}

struct mixed {
    char tag;
    double weight;
    short table[3];
};

/* Numbers the threads of a 3D launch, backwards within each block, through dynamic shared memory.
 */
extern "C" __global__ void number(char offset, mixed given, unsigned *to)
{
    extern __shared__ unsigned staged[];
    unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    staged[thread] = thread + offset + given.tag + (unsigned)given.weight + given.table[block % 3];
    __syncthreads();
    to[block * threads + thread] = staged[threads - 1 - thread];
}
