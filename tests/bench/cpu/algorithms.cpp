/* SpMV and the graph algorithms, beside GraphBLAS and igraph.
 *
 * Every side has the same simple undirected graph, built outside the time, with whole weights from
 * 1 to 255. Each result of ours is checked against the peer's. */
#include "../graphs.h"
#include "graphblas.h"

#include <igraph.h>

namespace
{
using Make = EdgeList (*)(size_t);
using Vector = std::shared_ptr<std::remove_pointer_t<GrB_Vector>>;

constexpr int pagerank_rounds = 20;
constexpr float damping = 0.85F;

/* igraph aborts on an error, so its statuses are not looked at. */
template <class T, class Init, class... Arguments>
std::shared_ptr<T> held(void (*destroy)(T *), Init init, Arguments... arguments)
{
    std::shared_ptr<T> object(new T, [destroy](T *own) {
        destroy(own);
        delete own;
    });
    init(object.get(), arguments...);
    return object;
}

std::shared_ptr<igraph_vector_int_t> new_ids(size_t count = 0)
{
    return held(igraph_vector_int_destroy, igraph_vector_int_init, igraph_integer_t(count));
}

float weight_between(uint64_t a, uint64_t b)
{
    return float(1 + random_bits(4, std::min(a, b) << 20 ^ std::max(a, b)) % 255);
}

/* As CSR, with each edge both ways. */
struct Network {
    uint32_t vertices, source = 0;
    std::vector<uint32_t> offsets, neighbors;
    std::vector<float> weights;
    Matrix matrix;
    std::shared_ptr<igraph_t> peer;
    std::shared_ptr<igraph_vector_t> peer_weights;

    explicit Network(const EdgeList &edges) : vertices(edges.vertices), offsets(vertices + 1)
    {
        std::vector<GrB_Index> rows, columns;
        for (size_t i = 0; i < edges.size(); i++) {
            const GrB_Index a = edges.sources[i], b = edges.destinations[i];
            if (a == b)
                continue;
            rows.insert(rows.end(), {a, b});
            columns.insert(columns.end(), {b, a});
            weights.insert(weights.end(), 2, weight_between(a, b));
        }
        matrix = new_matrix(GrB_FP32, vertices, vertices);
        GrB_Index count = rows.size();
        if (count) {
            require(GrB_Matrix_build_FP32(matrix.get(), rows.data(), columns.data(), weights.data(),
                                          count, GrB_FIRST_FP32));
            require(GrB_Matrix_extractTuples_FP32(rows.data(), columns.data(), weights.data(),
                                                  &count, matrix.get()));
            source = uint32_t(rows[0]);
        }
        weights.resize(count);
        neighbors.assign(columns.begin(), columns.begin() + ptrdiff_t(count));

        const auto ends = new_ids();
        peer_weights = held(igraph_vector_destroy, igraph_vector_init, 0);
        for (size_t i = 0; i < count; i++) {
            offsets[rows[i] + 1]++;
            if (rows[i] < columns[i])
                continue;
            igraph_vector_int_push_back(ends.get(), igraph_integer_t(rows[i]));
            igraph_vector_int_push_back(ends.get(), igraph_integer_t(columns[i]));
            igraph_vector_push_back(peer_weights.get(), weights[i]);
        }
        std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
        peer = held(igraph_destroy, igraph_create, ends.get(), vertices, false);
    }
};

/* The rows of one graph follow one another, and share it. */
std::shared_ptr<const Network> network(Make make, size_t size)
{
    static std::pair<Make, size_t> made;
    static std::shared_ptr<const Network> last;
    if (!last || made != std::pair(make, size)) {
        last = nullptr;
        last = std::make_shared<Network>(make(size));
        made = {make, size};
    }
    return last;
}

std::shared_ptr<gpuc_sparse> our_graph(Bench &bench, const Network &net)
{
    gpuc_topology csr = {};
    csr.layout = GPUC_CSR;
    csr.rows = csr.columns = net.vertices;
    csr.offsets = bench.input(net.offsets).view;
    csr.destinations = bench.input(net.neighbors).view;
    gpuc_sparse_options options = {};
    options.borrow = options.symmetric = true;
    gpuc_sparse *graph;
    require(gpuc_sparse_create(bench.stream.get(), &csr, &options, &graph));
    return {graph, gpuc_sparse_release};
}

/* Runs a peer once for the row's expected output. `run` and `result` then make its side. */
template <class Run, class Result, class Ours>
void add_sides(Bench &bench, const char *peer, Run run, Result result, Ours ours)
{
    run();
    const auto expected = result();
    const gpuc_view out = bench.output(expected).view;
    bench.sides.push_back(
        {"gpucore", Role::ours, [=, stream = bench.stream.get()] { require(ours(stream, out)); }});
    bench.sides.push_back({peer, Role::peer, run, 0, [=] { return result() == expected; }});
}

/* ---- Beside GraphBLAS */

Vector new_vector(const std::vector<float> &values)
{
    GrB_Vector vector;
    require(GrB_Vector_new(&vector, GrB_FP32, values.size()));
    std::vector<GrB_Index> indices(values.size());
    std::iota(indices.begin(), indices.end(), 0);
    require(
        GrB_Vector_build_FP32(vector, indices.data(), values.data(), values.size(), GrB_PLUS_FP32));
    return {vector, [](GrB_Vector own) { GrB_Vector_free(&own); }};
}

std::vector<float> contents(const Vector &vector, size_t size)
{
    std::vector<float> values(size), dense(size);
    std::vector<GrB_Index> indices(size);
    GrB_Index count = size;
    require(GrB_Vector_extractTuples_FP32(indices.data(), values.data(), &count, vector.get()));
    for (size_t i = 0; i < count; i++)
        dense[indices[i]] = values[i] + 0.0F;
    return dense;
}

/* y = start + A * x. Adding into a full vector is GraphBLAS's fastest way. */
void multiply(const Vector &y, float start, GrB_Semiring semiring, const Network &net,
              const Vector &x)
{
    require(
        GrB_Vector_assign_FP32(y.get(), nullptr, nullptr, start, GrB_ALL, net.vertices, nullptr));
    require(GrB_mxv(y.get(), nullptr, GrB_PLUS_FP32, semiring, net.matrix.get(), x.get(), nullptr));
}

template <Make make> void spmv(Bench &bench)
{
    const auto net = network(make, bench.count);
    const std::vector<float> numbers = exact_values<float>(net->vertices);
    const Vector x = new_vector(numbers), y = new_vector(numbers);
    const gpuc_view offsets = bench.input(net->offsets).view, in = bench.input(numbers).view;
    const gpuc_view indices = bench.input(net->neighbors).view;
    gpuc_spmv_options options = {};
    options.values = bench.input(net->weights).view;
    multiply(y, 0, GxB_PLUS_TIMES_FP32, *net, x);
    const std::vector<float> expected = contents(y, net->vertices);
    bench.ours(gpuc_cmd_spmv(bench.output(expected).view, offsets, indices, in, &options));
    bench.sides.push_back({"GraphBLAS", Role::peer,
                           [=] { multiply(y, 0, GxB_PLUS_TIMES_FP32, *net, x); }, 0,
                           [=] { return contents(y, net->vertices) == expected; }});
}

/* The same rounds as ours, less the residual, and with the degrees worked out beforehand. */
std::function<void()> peer_pagerank(const std::shared_ptr<const Network> &net, const Vector &ranks)
{
    const uint32_t n = net->vertices;
    std::vector<float> scales(n);
    float dangling = 0;
    for (uint32_t v = 0; v < n; v++) {
        const uint32_t degree = net->offsets[v + 1] - net->offsets[v];
        scales[v] = degree ? damping / float(degree) : 0;
        dangling += degree ? 0 : 1;
    }
    return [=, scale = new_vector(scales), shares = new_vector(scales)] {
        /* In an undirected graph, a dangling vertex has no rank but that of the jumps. */
        float jump = 1 / float(n);
        require(GrB_Vector_assign_FP32(ranks.get(), nullptr, nullptr, jump, GrB_ALL, n, nullptr));
        for (int round = 0; round < pagerank_rounds; round++) {
            require(GrB_Vector_eWiseMult_BinaryOp(shares.get(), nullptr, nullptr, GrB_TIMES_FP32,
                                                  ranks.get(), scale.get(), nullptr));
            jump = (1 - damping + damping * dangling * jump) / float(n);
            multiply(ranks, jump, GxB_PLUS_SECOND_FP32, *net, shares);
        }
    };
}

template <Make make> void pagerank(Bench &bench)
{
    const auto net = network(make, bench.count);
    const uint32_t n = net->vertices;
    const Vector ones = new_vector(std::vector<float>(n, 1));
    const Vector theirs = new_vector(std::vector<float>(n)),
                 sums = new_vector(std::vector<float>(n));
    const auto run = peer_pagerank(net, theirs);
    run();
    const std::vector<float> expected = contents(theirs, n);
    /* The peer adds a hub's terms one after another in f32. */
    const auto near = [expected](const float *ranks) {
        return std::equal(expected.begin(), expected.end(), ranks,
                          [](float a, float b) { return std::abs(a - b) <= 1e-3F * a; });
    };
    const Array<float> ours = bench.output(expected);
    gpuc_pagerank_options options = {};
    options.rounds = gpuc_int(pagerank_rounds);
    bench.sides.push_back(
        {"gpucore", Role::ours,
         [=, graph = our_graph(bench, *net), stream = bench.stream.get()] {
             require(gpuc_sparse_pagerank(stream, ours.view, graph.get(), &options, nullptr));
         },
         0, [=] { return near(ours.data); }});
    bench.sides.push_back(
        {"GraphBLAS", Role::peer, run, 0, [=] { return near(contents(theirs, n).data()); }});
    bench.sides.push_back({"its SpMVs", Role::yardstick,
                           [=] {
                               for (int round = 0; round < pagerank_rounds; round++)
                                   multiply(sums, 0, GxB_PLUS_TIMES_FP32, *net, ones);
                           },
                           1 / 1.4,
                           [=] {
                               const std::vector<float> rows = contents(sums, n);
                               return std::accumulate(rows.begin(), rows.end(), 0.0) ==
                                      std::accumulate(net->weights.begin(), net->weights.end(),
                                                      0.0);
                           }});
}

/* ---- Beside igraph */

template <Make make> void bfs(Bench &bench)
{
    const auto net = network(make, bench.count);
    const auto order = new_ids(), layers = new_ids();
    add_sides(
        bench, "igraph",
        [=] {
            igraph_bfs_simple(net->peer.get(), net->source, IGRAPH_ALL, order.get(), layers.get(),
                              nullptr);
        },
        [=] {
            std::vector<int32_t> depths(net->vertices, INT32_MAX);
            for (int32_t depth = 0; depth + 1 < igraph_vector_int_size(layers.get()); depth++)
                for (auto i = VECTOR(*layers)[depth]; i < VECTOR(*layers)[depth + 1]; i++)
                    depths[size_t(VECTOR(*order)[i])] = depth;
            return depths;
        },
        [=, graph = our_graph(bench, *net)](gpuc_stream *stream, gpuc_view depths) {
            return gpuc_sparse_bfs(stream, depths, graph.get(), net->source, nullptr, nullptr);
        });
}

/* igraph computes in f64. So do we on the path, whose sums pass 2^24. */
template <Make make, class T> void sssp(Bench &bench)
{
    const auto net = network(make, bench.count);
    const auto found = held(igraph_matrix_destroy, igraph_matrix_init, 0, 0);
    gpuc_path_options options = {};
    options.weights = bench.input(std::vector<T>(net->weights.begin(), net->weights.end())).view;
    add_sides(
        bench, "igraph",
        [=] {
            igraph_distances_dijkstra(net->peer.get(), found.get(), igraph_vss_1(net->source),
                                      igraph_vss_all(), net->peer_weights.get(), IGRAPH_ALL);
        },
        [=] {
            return std::vector<T>(&MATRIX(*found, 0, 0), &MATRIX(*found, 0, 0) + net->vertices);
        },
        [=, graph = our_graph(bench, *net)](gpuc_stream *stream, gpuc_view distances) {
            return gpuc_sparse_sssp(stream, distances, graph.get(), net->source, &options, nullptr);
        });
}

template <Make make> void components(Bench &bench)
{
    const auto net = network(make, bench.count);
    const auto membership = new_ids();
    add_sides(
        bench, "igraph",
        [=] {
            igraph_invalidate_cache(net->peer.get()); /* it remembers that a graph is connected */
            igraph_connected_components(net->peer.get(), membership.get(), nullptr, nullptr,
                                        IGRAPH_WEAK);
        },
        [=] {
            std::vector<uint32_t> least(net->vertices, UINT32_MAX), labels;
            for (uint32_t v = 0; v < net->vertices; v++) {
                uint32_t &label = least[size_t(VECTOR(*membership)[v])];
                labels.push_back(label = std::min(label, v));
            }
            return labels;
        },
        [graph = our_graph(bench, *net)](gpuc_stream *stream, gpuc_view labels) {
            return gpuc_sparse_components(stream, labels, graph.get(), nullptr, nullptr);
        });
}

/* The peer is too slow to run beforehand, so the two sides' last counts are compared. */
template <Make make> void triangles(Bench &bench)
{
    const auto net = network(make, bench.count);
    const auto ours = std::make_shared<uint64_t>(UINT64_MAX);
    const auto theirs = std::make_shared<igraph_real_t>(-1);
    const auto agree = [=] { return double(*ours) == *theirs; };
    bench.sides.push_back({"gpucore", Role::ours,
                           [=, graph = our_graph(bench, *net), stream = bench.stream.get()] {
                               require(
                                   gpuc_sparse_triangles(stream, ours.get(), graph.get(), nullptr));
                           },
                           0, agree});
    bench.sides.push_back({"igraph", Role::peer,
                           [=] { igraph_count_triangles(net->peer.get(), theirs.get()); }, 0,
                           agree});
}

const Rows rows = {{"SpMV, Kronecker", spmv<kronecker_graph>, {{24, 1.2}}, {}},
                   {"PageRank x20, Kronecker", pagerank<kronecker_graph>, {{24, 1}}, {}},
                   {"BFS, Kronecker", bfs<kronecker_graph>, {{24, 40}}, {}},
                   {"SSSP, Kronecker", sssp<kronecker_graph, float>, {{24, 25}}, {}},
                   {"components, Kronecker", components<kronecker_graph>, {{24, 15}}, {}},
                   {"triangles, Kronecker", triangles<kronecker_graph>, {{24, 25}}, {}},
                   {"SpMV, grid", spmv<grid_graph>, {{24, 1}}, {}},
                   {"PageRank x20, grid", pagerank<grid_graph>, {{24, 1}}, {}},
                   {"BFS, grid", bfs<grid_graph>, {{24, 1}}, {}},
                   {"SSSP, grid", sssp<grid_graph, float>, {{24, 1}}, {}},
                   {"components, grid", components<grid_graph>, {{24, 1}}, {}},
                   {"triangles, grid", triangles<grid_graph>, {{24, 1}}, {}},
                   {"SpMV, path", spmv<path_graph>, {{24, 1}}, {}},
                   {"PageRank x20, path", pagerank<path_graph>, {{24, 1}}, {}},
                   {"BFS, path", bfs<path_graph>, {{24, 1}}, {}},
                   {"SSSP, path", sssp<path_graph, double>, {{24, 1}}, {}},
                   {"components, path", components<path_graph>, {{24, 1}}, {}},
                   {"triangles, path", triangles<path_graph>, {{24, 1}}, {}}};
} // namespace
