/* A faultless program without gpucore. If compute-sanitizer fails on it, the host or the tool is
 * the cause. With an argument, its kernel runs in the body of a graph's while. */
#include <cuda_runtime.h>

enum { THREADS = 256, ROUNDS = 2 };

static __device__ int rounds;

static __global__ void count_round()
{
    __shared__ int step;
    if (threadIdx.x == THREADS - 1)
        step = 1;
    __syncthreads();
    if (threadIdx.x == 0)
        rounds += step;
}

static __global__ void decide(cudaGraphConditionalHandle handle)
{
    cudaGraphSetConditional(handle, rounds < ROUNDS);
}

static bool loop_in_graph()
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    cudaGraphConditionalHandle handle;
    if (cudaGraphCreate(&graph, 0) ||
        cudaGraphConditionalHandleCreate(&handle, graph, 1, cudaGraphCondAssignDefault))
        return false;
    cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
    loop.conditional.handle = handle;
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    if (cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop) ||
        cudaStreamBeginCaptureToGraph(cudaStreamPerThread, loop.conditional.phGraph_out[0], nullptr,
                                      nullptr, 0, cudaStreamCaptureModeRelaxed))
        return false;
    count_round<<<1, THREADS, 0, cudaStreamPerThread>>>();
    decide<<<1, 1, 0, cudaStreamPerThread>>>(handle);
    cudaGraph_t body;
    return !cudaStreamEndCapture(cudaStreamPerThread, &body) &&
           !cudaGraphInstantiate(&exec, graph) && !cudaGraphLaunch(exec, nullptr);
}

int main(int count, char **)
{
    if (count > 1 && !loop_in_graph())
        return 1;
    for (int i = 0; count == 1 && i < ROUNDS; i++)
        count_round<<<1, THREADS>>>();
    int counted = 0;
    return cudaMemcpyFromSymbol(&counted, rounds, sizeof counted) || counted != ROUNDS;
}
