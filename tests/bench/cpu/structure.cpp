/* Conversions between the layouts of a sparse graph, with no edge data.
 *
 * CXSparse keeps duplicates, so its results are the expected ones. GraphBLAS merges them, and is
 * held to the expected results less their duplicates. Both allocate their results in each call. */
#include "../graphs.h"
#include "graphblas.h"

#include <suitesparse/cs.h>

namespace
{
struct Compressed {
    std::vector<uint32_t> offsets, neighbors;

    bool operator==(const Compressed &other) const
    {
        return offsets == other.offsets && neighbors == other.neighbors;
    }
};

/* CXSparse compresses by column, so its columns are our groups. */
using Cs = std::shared_ptr<cs_di>;

Cs hold(cs_di *matrix)
{
    if (!matrix)
        throw std::runtime_error("CXSparse failed");
    return {matrix, cs_di_spfree};
}

Compressed contents(const Cs &matrix)
{
    return {{matrix->p, matrix->p + matrix->n + 1}, {matrix->i, matrix->i + matrix->p[matrix->n]}};
}

/* Its groups come out unsorted, and a transposition sorts them. */
Cs cs_compress_sorted(uint32_t vertices, const gpuc_topology &coo)
{
    cs_di triplets = {};
    triplets.nzmax = triplets.nz = int(coo.sources.count);
    triplets.m = triplets.n = int(vertices);
    triplets.i = static_cast<int *>(gpuc_buffer_native(coo.sources.buffer));
    triplets.p = static_cast<int *>(gpuc_buffer_native(coo.destinations.buffer));
    return hold(cs_di_transpose(hold(cs_di_compress(&triplets)).get(), 0));
}

Compressed contents(const Matrix &matrix)
{
    GrB_Index vertices, count;
    require(GrB_Matrix_nrows(&vertices, matrix.get()));
    require(GrB_Matrix_nvals(&count, matrix.get()));
    std::vector<GrB_Index> rows(count), columns(count);
    require(
        GrB_Matrix_extractTuples_BOOL(rows.data(), columns.data(), nullptr, &count, matrix.get()));
    Compressed all = {std::vector<uint32_t>(vertices + 1), {columns.begin(), columns.end()}};
    for (const GrB_Index row : rows)
        all.offsets[row + 1]++;
    std::partial_sum(all.offsets.begin(), all.offsets.end(), all.offsets.begin());
    return all;
}

Compressed without_duplicates(const Compressed &all)
{
    Compressed kept = {{0}, {}};
    for (size_t group = 1; group < all.offsets.size(); group++) {
        std::unique_copy(all.neighbors.begin() + all.offsets[group - 1],
                         all.neighbors.begin() + all.offsets[group],
                         std::back_inserter(kept.neighbors));
        kept.offsets.push_back(uint32_t(kept.neighbors.size()));
    }
    return kept;
}

/* Makes a matrix of the pattern alone. */
std::function<Matrix()> matrix_builder(const EdgeList &graph)
{
    const auto wide = [](const std::vector<uint32_t> &ids) {
        return std::make_shared<std::vector<GrB_Index>>(ids.begin(), ids.end());
    };
    return [vertices = graph.vertices, rows = wide(graph.sources),
            columns = wide(graph.destinations)] {
        Matrix matrix = new_matrix(GrB_BOOL, vertices, vertices);
        GrB_Scalar one;
        require(GrB_Scalar_new(&one, GrB_BOOL));
        require(GrB_Scalar_setElement_BOOL(one, true));
        require(GxB_Matrix_build_Scalar(matrix.get(), rows->data(), columns->data(), one,
                                        rows->size()));
        GrB_Scalar_free(&one);
        return matrix;
    };
}

/* The last result is freed outside the time. */
template <class Make>
void add_peer(Bench &bench, const char *name, const Compressed &expected, Make make)
{
    const auto result = std::make_shared<decltype(make())>();
    bench.sides.push_back({name, Role::peer, [=] { *result = make(); }, 0,
                           [=] { return contents(*result) == expected; },
                           [=] { *result = nullptr; }});
}

void add_conversion(Bench &bench, const gpuc_topology &source, gpuc_layout layout,
                    const Compressed &expected)
{
    gpuc_topology result = {};
    result.layout = layout;
    result.rows = result.columns = source.rows;
    result.offsets = bench.output(expected.offsets).view;
    (layout == GPUC_CSR ? result.destinations : result.sources) =
        bench.output(expected.neighbors).view;
    bench.sides.push_back({"gpucore", Role::ours, [=, stream = bench.stream.get()] {
                               require(gpuc_sparse_convert(stream, &result, &source, nullptr));
                           }});
}

EdgeList shuffled(const EdgeList &graph)
{
    EdgeList mixed = {graph.vertices, {}, {}};
    for (const uint32_t edge : random_order(graph.size(), 3))
        mixed.add(graph.sources[edge], graph.destinations[edge]);
    return mixed;
}

template <EdgeList (*make)(size_t), bool shuffle = false> void coo_to_csr(Bench &bench)
{
    const EdgeList graph = shuffle ? shuffled(make(bench.count)) : make(bench.count);
    const gpuc_topology coo = coo_input(bench, graph);
    const auto compress = [coo, vertices = graph.vertices] {
        return cs_compress_sorted(vertices, coo);
    };
    const Compressed expected = contents(compress());
    add_conversion(bench, coo, GPUC_CSR, expected);
    add_peer(bench, "CXSparse", expected, compress);
    add_peer(bench, "GraphBLAS", without_duplicates(expected), matrix_builder(graph));
}

/* Every side has the same matrix, with no duplicates. */
template <EdgeList (*make)(size_t)> void csr_to_csc(Bench &bench)
{
    const EdgeList graph = make(bench.count);
    const uint32_t vertices = graph.vertices;
    const Matrix matrix = matrix_builder(graph)();
    const Compressed rows = contents(matrix);
    const Array<uint32_t> offsets = bench.input(rows.offsets),
                          columns = bench.input(rows.neighbors);
    gpuc_topology csr = {};
    csr.layout = GPUC_CSR;
    csr.rows = csr.columns = vertices;
    csr.offsets = offsets.view;
    csr.destinations = columns.view;

    cs_di same = {};
    same.nzmax = int(columns.view.count);
    same.m = same.n = int(vertices);
    same.p = reinterpret_cast<int *>(offsets.data);
    same.i = reinterpret_cast<int *>(columns.data);
    same.nz = -1; /* compressed */
    const auto transpose = [same] { return hold(cs_di_transpose(&same, 0)); };
    const Compressed expected = contents(transpose());
    add_conversion(bench, csr, GPUC_CSC, expected);
    add_peer(bench, "CXSparse", expected, transpose);
    add_peer(bench, "GraphBLAS", expected, [matrix, vertices] {
        Matrix result = new_matrix(GrB_BOOL, vertices, vertices);
        require(GrB_transpose(result.get(), nullptr, nullptr, matrix.get(), nullptr));
        return result;
    });
}

const Rows rows = {{"COO to CSR, Kronecker", coo_to_csr<kronecker_graph>, {{24, 10}}, {}},
                   {"COO to CSR, grid", coo_to_csr<grid_graph>, {{24, 1}}, {}},
                   {"COO to CSR, mixed grid", coo_to_csr<grid_graph, true>, {{24, 1}}, {}},
                   {"COO to CSR, path", coo_to_csr<path_graph>, {{24, 1}}, {}},
                   {"CSR to CSC, Kronecker", csr_to_csc<kronecker_graph>, {{24, 4}}, {}},
                   {"CSR to CSC, grid", csr_to_csc<grid_graph>, {{24, 1}}, {}},
                   {"CSR to CSC, path", csr_to_csc<path_graph>, {{24, 1}}, {}}};
} // namespace
