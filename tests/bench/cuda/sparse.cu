/* SpMV and COO to CSR, beside cuSPARSE. */
#include "../graphs.h"
#include "peers.h"

#include <cusparse.h>

namespace
{
void require(cusparseStatus_t status)
{
    if (status != CUSPARSE_STATUS_SUCCESS)
        throw std::runtime_error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}
using ::require;

std::shared_ptr<cusparseContext> new_handle(const Bench &bench)
{
    cusparseHandle_t created;
    require(cusparseCreate(&created));
    std::shared_ptr<cusparseContext> handle(created, cusparseDestroy);
    require(cusparseSetStream(created, native_stream(bench)));
    return handle;
}

std::shared_ptr<cusparseDnVecDescr> describe(const Array<float> &vector)
{
    cusparseDnVecDescr_t created;
    require(cusparseCreateDnVec(&created, int64_t(vector.view.count), vector.data, CUDA_R_32F));
    return {created, cusparseDestroyDnVec};
}

/* cuSPARSE's indices are signed, and ours stay below 2^31. */
int *indices_of(const gpuc_view &view)
{
    return static_cast<int *>(gpuc_buffer_native(view.buffer));
}

struct Compressed {
    std::vector<uint32_t> offsets, columns;
};

Compressed compress(const EdgeList &graph, bool keep_duplicates)
{
    std::vector<uint64_t> edges(graph.size());
    for (size_t i = 0; i < edges.size(); i++)
        edges[i] = uint64_t(graph.sources[i]) << 32 | graph.destinations[i];
    std::sort(edges.begin(), edges.end());
    if (!keep_duplicates)
        edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    Compressed csr = {std::vector<uint32_t>(graph.vertices + 1), {edges.begin(), edges.end()}};
    for (const uint64_t edge : edges)
        csr.offsets[(edge >> 32) + 1]++;
    std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
    return csr;
}

struct Product {
    Array<uint32_t> offsets, columns;
    Array<float> values, x, y;
};

/* The matrix is analysed once, outside the time. That ties its descriptor to one algorithm. */
void add_cusparse(Bench &bench, const char *name, cusparseSpMVAlg_t algorithm, const Product &job)
{
    static const float one = 1, zero = 0;
    const auto handle = new_handle(bench);
    const auto x = describe(job.x), y = describe(job.y);
    cusparseSpMatDescr_t created;
    require(cusparseCreateCsr(&created, int64_t(job.y.view.count), int64_t(job.x.view.count),
                              int64_t(job.values.view.count), job.offsets.data, job.columns.data,
                              job.values.data, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    const std::shared_ptr<cusparseSpMatDescr> matrix(created, cusparseDestroySpMat);

    const auto call = [=](auto step, auto last) {
        require(step(handle.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), x.get(),
                     &zero, y.get(), CUDA_R_32F, algorithm, last));
    };
    size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    void *const scratch = peer_scratch(bench, bytes);
    call(cusparseSpMV_preprocess, scratch);
    bench.sides.push_back({name, Role::peer, [=] { call(cusparseSpMV, scratch); }});
}

/* The matrix has no duplicates, and its weights are positive, so that no product is -0. */
template <EdgeList (*make)(size_t)> void spmv(Bench &bench)
{
    const Compressed csr = compress(make(bench.count), false);
    const auto values = random_values<float>(csr.columns.size(), 1, 8, 1);
    const auto x = exact_values<float>(csr.offsets.size() - 1);
    std::vector<float> y(x.size());
    for (size_t row = 0; row < y.size(); row++)
        for (uint32_t i = csr.offsets[row]; i < csr.offsets[row + 1]; i++)
            y[row] += values[i] * x[csr.columns[i]];
    const Product job = {bench.input(csr.offsets), bench.input(csr.columns), bench.input(values),
                         bench.input(x), bench.output(std::move(y))};

    gpuc_spmv_options options = {};
    options.values = job.values.view;
    bench.ours(gpuc_cmd_spmv(job.y.view, job.offsets.view, job.columns.view, job.x.view, &options));
    add_cusparse(bench, "cuSPARSE", CUSPARSE_SPMV_CSR_ALG1, job);
    add_cusparse(bench, "cuSPARSE ALG2", CUSPARSE_SPMV_CSR_ALG2, job); /* the repeatable one */
}

/* cuSPARSE sorts by both ends in place, and a permutation with them. All three are set up outside
 * the time. */
void add_cusparse(Bench &bench, const gpuc_topology &csr, const gpuc_topology &coo)
{
    const auto handle = new_handle(bench);
    const int vertices = int(coo.rows), edges = int(coo.sources.count);
    const gpuc_view rows = bench.allocate(GPUC_U32, coo.sources.count);
    const gpuc_view order = bench.allocate(GPUC_U32, coo.sources.count);
    int *const sources = indices_of(rows), *const destinations = indices_of(csr.destinations);
    int *const permutation = indices_of(order), *const offsets = indices_of(csr.offsets);
    size_t bytes = 0;
    require(cusparseXcoosort_bufferSizeExt(handle.get(), vertices, vertices, edges, sources,
                                           destinations, &bytes));
    void *const scratch = peer_scratch(bench, bytes);

    Side side = {"cuSPARSE", Role::peer, [=] {
                     require(cusparseXcoosortByRow(handle.get(), vertices, vertices, edges, sources,
                                                   destinations, permutation, scratch));
                     require(cusparseXcoo2csr(handle.get(), sources, edges, vertices, offsets,
                                              CUSPARSE_INDEX_BASE_ZERO));
                 }};
    side.prepare = [=, stream = bench.stream.get()] {
        require(gpuc_submit(stream, gpuc_cmd_copy(rows, coo.sources, nullptr)));
        require(gpuc_submit(stream, gpuc_cmd_copy(csr.destinations, coo.destinations, nullptr)));
        require(gpuc_submit(stream, gpuc_cmd_sequence(order, nullptr)));
    };
    bench.sides.push_back(side);
}

void coo_to_csr(Bench &bench)
{
    const EdgeList graph = kronecker_graph(bench.count);
    const Compressed expected = compress(graph, true);
    const gpuc_topology coo = coo_input(bench, graph);
    gpuc_topology csr = {};
    csr.layout = GPUC_CSR;
    csr.rows = csr.columns = graph.vertices;
    csr.offsets = bench.output(expected.offsets).view;
    csr.destinations = bench.output(expected.columns).view;

    bench.sides.push_back({"gpucore", Role::ours, [=, stream = bench.stream.get()] {
                               require(gpuc_sparse_convert(stream, &csr, &coo, nullptr));
                           }});
    add_cusparse(bench, csr, coo);
}

/* At these sizes no matrix fits an H100's cache. */
const Rows rows = {
    {"SpMV f32, Kronecker", spmv<kronecker_graph>, {}, {{24, 1}}},
    {"SpMV f32, grid", spmv<grid_graph>, {}, {{26, 1}}},
    {"COO to CSR, Kronecker", coo_to_csr, {}, {{24, 1}}},
};
} // namespace
