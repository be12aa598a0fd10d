/* The host's time to launch a task graph, beside the driver's own call on a like graph. */
#include "driver.h"
#include "peers.h"

#include <cuda.h>
#include <numeric>

static const int node_count = 4;

static __global__ void write_indices(int32_t *out, int count)
{
    const int i = int(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < count)
        out[i] = i;
}

/* Each graph is a chain of kernels, one for each array. */
static Side our_graph(const Bench &bench, const std::vector<Array<int32_t>> &arrays)
{
    gpuc_graph *graph;
    require(gpuc_graph_create(bench.device, &graph));
    const std::shared_ptr<gpuc_graph> held(graph, gpuc_graph_release);
    gpuc_node node = 0;
    for (const Array<int32_t> &array : arrays) {
        const gpuc_node before = node;
        require(gpuc_graph_add(graph, gpuc_cmd_sequence(array.view, nullptr), &before,
                               before ? 1 : 0, &node));
    }
    gpuc_exec *created;
    require(gpuc_graph_instantiate(graph, &created));
    const std::shared_ptr<gpuc_exec> exec(created, gpuc_exec_release);
    gpuc_stream *const stream = bench.stream.get();
    return {"gpucore", Role::ours, [=] { require(gpuc_exec_launch(exec.get(), stream)); }};
}

static Side driver_graph(const Bench &bench, const std::vector<Array<int32_t>> &arrays)
{
    const char *refusal = "the driver has no cuGraphLaunch";
    void *const driver = open_real_driver(&refusal);
    CUresult (*launch)(CUgraphExec, CUstream);
    if (!driver || !FIND_IN_DRIVER(driver, "cuGraphLaunch", launch))
        throw std::runtime_error(refusal);

    const cudaStream_t stream = native_stream(bench);
    const unsigned blocks = unsigned((bench.count + 255) / 256);
    cudaGraph_t graph;
    require_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    for (const Array<int32_t> &array : arrays)
        write_indices<<<blocks, 256, 0, stream>>>(array.data, int(bench.count));
    require_cuda(cudaStreamEndCapture(stream, &graph));
    const std::shared_ptr<CUgraph_st> held(graph, cudaGraphDestroy);
    require_cuda(cudaGetLastError());
    cudaGraphExec_t created;
    require_cuda(cudaGraphInstantiateWithFlags(&created, graph, 0));
    const std::shared_ptr<CUgraphExec_st> exec(created, cudaGraphExecDestroy);
    const auto run = [=] {
        if (const CUresult status = launch(exec.get(), stream))
            throw std::runtime_error("cuGraphLaunch fails with " + std::to_string(status));
    };
    return {"cuGraphLaunch", Role::peer, run};
}

static void graph_launch(Bench &bench)
{
    std::vector<int32_t> expected(bench.count);
    std::iota(expected.begin(), expected.end(), 0);
    std::vector<Array<int32_t>> arrays(node_count);
    for (Array<int32_t> &array : arrays)
        array = bench.output(expected);
    bench.host_time = true;
    bench.sides = {our_graph(bench, arrays), driver_graph(bench, arrays)};
}

static const Rows rows = {
    {"graph launch, host", graph_launch, {}, {{10, 1 / 1.1}}},
};
