/* BFS, shortest paths and widest paths, against scalar references. */
#include "paths.h"

static void random_search(gpuc_device *device, const char *name, uint32_t seed)
{
    const recipe r = random_recipe(name, seed);
    uint64_t state = seed;
    double *mask = seed % 6 == 3 ? new_array(r.edges.count, sizeof *mask) : NULL;
    const gpuc_type mask_type = seed % 4 == 3 ? GPUC_I8 : GPUC_I64;
    for (uint32_t i = 0; mask && i < r.edges.count; i++)
        mask[i] = (random_below(&state, 4) - 1.0) * (mask_type == GPUC_I8 ? 1 : 256);
    const scene s = new_scene(device, r.edges, mask, r.type, r.layout, r.symmetric);
    const uint32_t source = source_in(r.edges);
    bool same = searches(&s, source, GPUC_I32, mask_type, true, r.stride);
    /* Once the graph has its transpose, even a thin one may be searched bottom-up. */
    gpuc_topology held;
    NEED(gpuc_sparse_topology(s.stream, &held, s.graph, GPUC_CSC));
    same &= searches(&s, source, GPUC_U32, mask_type, seed % 2, r.stride);
    tap_ok(same, "BFS, seed %u", seed);
    free_scene(s);
}

typedef enum weight_kind { ABSENT, FEW, SPREAD, TINY, SIGNED, WEIGHT_KINDS } weight_kind;

static double *random_weights(edge_list edges, weight_kind kind, uint64_t state)
{
    const double few[] = {0, -0.0, 1, 2, 2, 3, INFINITY};
    double *weights = kind ? new_array(edges.count, sizeof *weights) : NULL;
    for (uint32_t i = 0; weights && i < edges.count; i++) {
        const double unit = random_below(&state, 1 << 30) / 1073741824.0;
        /* A difference of heights cancels round any cycle. */
        const double drop =
            edges.sources[i] * 37 % 101 * 0.1 - edges.destinations[i] * 37 % 101 * 0.1;
        weights[i] = kind == FEW      ? few[random_below(&state, LENGTH(few))]
                     : kind == SPREAD ? ldexp(unit, (int)random_below(&state, 60) - 30)
                     : kind == TINY   ? unit * 1e-30
                                      : unit + 0.01 + drop;
    }
    return weights;
}

static void random_paths(gpuc_device *device, const char *name, uint32_t seed)
{
    const recipe r = random_recipe(name, seed);
    const weight_kind kind = (weight_kind)((seed + seed / 5) % WEIGHT_KINDS);
    const scene s = new_scene(device, r.edges, random_weights(r.edges, kind, seed), r.type,
                              r.layout, r.symmetric);
    for (int widest = 0; widest < 2; widest++)
        tap_ok(finds_best_paths(&s, source_in(r.edges), widest, r.stride),
               "%s paths, seed %u, weights of kind %d", widest ? "widest" : "shortest", seed, kind);
    free_scene(s);
}

static void long_paths(gpuc_device *device, uint32_t vertices)
{
    scene s = new_scene(device, path_edges(vertices, true), NULL, GPUC_F32, GPUC_CSR, false);
    tap_ok(searches(&s, vertices - 1, GPUC_I32, 0, true, 1), "BFS follows a path to its end");
    free_scene(s);
    const double weights[] = {1e-40, -0.25};
    for (size_t i = 0; i < LENGTH(weights); i++) {
        s = new_scene(device, path_edges(vertices, false), same_weights(vertices, weights[i]),
                      GPUC_F32, GPUC_COO, false);
        tap_ok(finds_best_paths(&s, 0, false, 1) && finds_best_paths(&s, 0, true, 1),
               "a path of weights %g is followed to its end", weights[i]);
        free_scene(s);
    }
    s = shortcut_scene(device, vertices, GPUC_F64);
    tap_ok(finds_best_paths(&s, 0, false, 1), "shortcuts that are all too dear");
    free_scene(s);
}

/* The second round is shared, and each thread's part reaches more vertices than it lists at once.
 * Two far-apart branches compete for each leaf. */
static void wide_round(gpuc_device *device)
{
    enum { BRANCHES = 6000, TWIGS = 20, LEAVES = BRANCHES * TWIGS / 2 };
    edge_list edges = no_edges(1 + BRANCHES + LEAVES, BRANCHES * (1 + TWIGS));
    for (uint32_t branch = 0; branch < BRANCHES; branch++)
        add_edge(&edges, 0, 1 + branch);
    for (uint32_t twig = 0; twig < BRANCHES * TWIGS; twig++)
        add_edge(&edges, 1 + twig / TWIGS, 1 + BRANCHES + twig % LEAVES);
    double *weights = random_weights(edges, SPREAD, 1);
    for (uint32_t branch = 0; branch < BRANCHES; branch++)
        weights[branch] = 1;
    const scene s = new_scene(device, edges, weights, GPUC_F32, GPUC_CSR, false);
    tap_ok(finds_best_paths(&s, 0, false, 1) && finds_best_paths(&s, 0, true, 1),
           "a round that reaches %d vertices", LEAVES);
    free_scene(s);
}

/* Vertex 0 leads to a ring of `length` with these weights, from 1, and that to a tail. The last
 * vertex reaches none of them. */
static scene ring_scene(gpuc_device *device, gpuc_type type, double entry, const double *ring,
                        uint32_t length, uint32_t vertices)
{
    edge_list edges = no_edges(vertices, vertices);
    double *weights = same_weights(vertices, 1);
    weights[0] = entry;
    for (uint32_t v = 0; v + 2 < vertices; v++)
        add_edge(&edges, v, v + 1);
    memcpy(weights + 1, ring, (length - 1) * sizeof *ring);
    weights[edges.count] = ring[length - 1];
    add_edge(&edges, length, 1);
    return new_scene(device, edges, weights, type, GPUC_CSC, false);
}

static void cycle_is_refused(gpuc_device *device, gpuc_type type, const double *ring,
                             uint32_t length, const char *words)
{
    const scene s = ring_scene(device, type, 1, ring, length, 40);
    const gpuc_view distances = new_view(device, type, s.edges.rows);
    const gpuc_path_options options = {.weights = s.stored_weights};
    gpuc_sparse_report report;
    const gpuc_status status = gpuc_sparse_sssp(s.stream, distances, s.graph, 0, &options, &report);
    tap_ok(failed_with(status, GPUC_ERROR_CYCLE, words) && report.cycle_vertex >= 1 &&
               report.cycle_vertex <= length && report.rounds < s.edges.rows,
           "a negative cycle is found early, and a vertex of it named: %s", words);
    tap_ok(finds_best_paths(&s, length + 1, false, 1), "from past it, it is no error");
    gpuc_buffer_release(distances.buffer);
    free_scene(s);
}

static void cycles(gpuc_device *device)
{
    cycle_is_refused(device, GPUC_F32, (const double[]){-1}, 1, "cycle|length 1|weight -1");
    cycle_is_refused(device, GPUC_F32, (const double[]){2, -4, 1.5}, 3, "length 3|weight -0.5");
    cycle_is_refused(device, GPUC_F64, (const double[]){1e-13, -2e-13}, 2, "length 2|-1e-13");

    /* 0.3 + 100 - 100 is below 0.3, but the next lap changes nothing. */
    scene s = ring_scene(device, GPUC_F64, 0.3, (const double[]){100, -100}, 2, 4);
    tap_ok(finds_best_paths(&s, 0, false, 1), "a cycle of weight 0 is no error, though it rounds");
    free_scene(s);

    s = ring_scene(device, GPUC_F32, -3e38, (const double[]){-3e38, INFINITY}, 2, 4);
    const gpuc_view distances = new_view(device, GPUC_F32, 4);
    const gpuc_path_options options = {.weights = s.stored_weights};
    FAILS(gpuc_sparse_sssp(s.stream, distances, s.graph, 0, &options, NULL), GPUC_ERROR_CYCLE,
          "minus infinity|overflow");
    gpuc_buffer_release(distances.buffer);
    free_scene(s);
}

static void refusals(gpuc_device *device)
{
    scene s = ring_scene(device, GPUC_F32, 1, (const double[]){2, NAN}, 2, 4);
    const gpuc_view reals = upload_reals(device, GPUC_F32, (const double[]){7, 7, 7, 7}, 4);
    const gpuc_view ids = gpuc_view_as(reals, GPUC_I32), three = gpuc_view_slice(reals, 0, 3);
#define BFS(depths, source, ...) \
    gpuc_sparse_bfs(s.stream, depths, s.graph, source, &(gpuc_bfs_options){__VA_ARGS__}, NULL)
#define BEST(name, result, ...) \
    gpuc_sparse_##name(s.stream, result, s.graph, 0, &(gpuc_path_options){__VA_ARGS__}, NULL)
    REFUSED(BFS(ids, 4, 0), "gpuc_sparse_bfs|source is 4|4 vertices");
    REFUSED(BFS(reals, 0, 0), "depths|i32 or u32");
    REFUSED(BFS((gpuc_view){0}, 0, 0), "depths");
    REFUSED(BFS(ids, 0, .parents = ids), "overlaps parents");
    REFUSED(BFS(ids, 0, .mask = three), "mask|integers");
    REFUSED(BFS(ids, 0, .mask = ids), "mask|edges");
    REFUSED(BFS(ids, 0, .reserved = {1}), "reserved");
    REFUSED(BEST(sssp, three, 0), "distances|vertices");
    REFUSED(BEST(sssp, ids, 0), "distances|f32 or f64");
    REFUSED(BEST(sssp, reals, .weights = s.stored_weights), "gpuc_sparse_sssp|weights[1] is NaN");
    REFUSED(BEST(widest, reals, .weights = s.stored_weights), "gpuc_sparse_widest|NaN");
    REFUSED(BEST(sssp, reals, .weights = gpuc_view_as(three, GPUC_U32)), "weights|f32");
    free_scene(s);
    s = new_scene(device, path_edges(4, false), NULL, GPUC_F32, GPUC_CSR, false);
    REFUSED(BEST(sssp, reals, .weights = three), "distances overlaps weights");
    tap_ok(holds_reals(device, reals, (const double[]){7, 7, 7, 7}), "the refusals wrote nothing");
    free_scene(s);

    const scene wide = new_scene(device, new_edges(4, 5, 1), NULL, GPUC_F32, GPUC_COO, false);
    REFUSED(gpuc_sparse_bfs(wide.stream, ids, wide.graph, 0, NULL, NULL), "5 columns|square");
    free_scene(wide);
    gpuc_buffer_release(reals.buffer);
}

static void tests(const char *name)
{
    gpuc_device *device = open_tested(name);
    for (uint32_t seed = 0; seed < seeds_for(name); seed++) {
        random_search(device, name, seed);
        random_paths(device, name, seed);
    }
    const scene bare = new_scene(device, no_edges(3, 0), NULL, GPUC_F64, GPUC_COO, false);
    tap_ok(searches(&bare, 1, GPUC_U32, 0, true, 1) && finds_best_paths(&bare, 1, false, 1),
           "a graph with no edges");
    free_scene(bare);
    long_paths(device, is_cpu(name) ? 20000 : 70);
    if (is_cpu(name))
        wide_round(device);
    cycles(device);
    refusals(device);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
