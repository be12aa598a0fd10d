/* Components and triangles, against scalar references. */
#include "undirected.h"

static void random_graph(gpuc_device *device, const char *name, uint32_t seed)
{
    recipe r = random_recipe(name, seed);
    scene s = new_scene(device, r.edges, NULL, r.type, r.layout, r.symmetric);
    const uint64_t triangles = count_triangles(r.edges);
    tap_ok(triangles_in(&s) == triangles, "seed %u: %lu triangles", seed, (unsigned long)triangles);
    bool same = finds_components(&s, GPUC_I32, r.stride);
    free_scene(s);

    /* So few edges leave many components. With both sides, the largest one's rows are skipped. */
    r = random_recipe(name, seed);
    r.edges.count = r.edges.count < r.edges.rows ? r.edges.count : r.edges.rows / 2 * 2;
    s = new_scene(device, r.edges, NULL, r.type, r.layout, r.symmetric);
    same &= finds_components(&s, GPUC_U32, r.stride);
    gpuc_topology held;
    NEED(gpuc_sparse_topology(s.stream, &held, s.graph, GPUC_CSR));
    NEED(gpuc_sparse_topology(s.stream, &held, s.graph, GPUC_CSC));
    same &= finds_components(&s, GPUC_U32, r.stride);
    tap_ok(same, "seed %u: components", seed);
    free_scene(s);
}

static void known_graphs(gpuc_device *device, uint32_t length)
{
    scene s = new_scene(device, clique_edges(70), NULL, GPUC_F32, GPUC_COO, false);
    tap_ok(triangles_in(&s) == 70 * 69 * 68 / 6, "a clique's triangles");
    free_scene(s);
    s = new_scene(device, path_edges(length, true), NULL, GPUC_F32, GPUC_CSC, false);
    tap_ok(finds_components(&s, GPUC_U32, 1) && !triangles_in(&s), "a long path");
    free_scene(s);
    for (uint32_t vertices = 0; vertices < 3; vertices++) {
        /* The edges of a new list are all loops at vertex 0. */
        s = new_scene(device, new_edges(vertices, vertices, vertices / 2 * 3), NULL, GPUC_F32,
                      GPUC_COO, false);
        tap_ok(finds_components(&s, GPUC_U32, 1) && !triangles_in(&s), "%u vertices and %u loops",
               vertices, s.edges.count);
        free_scene(s);
    }
}

static void refusals(gpuc_device *device)
{
    const gpuc_view labels = new_view(device, GPUC_U32, 4);
    scene s = new_scene(device, new_edges(4, 5, 1), NULL, GPUC_F32, GPUC_COO, false);
    uint64_t count = 7;
    REFUSED(gpuc_sparse_components(s.stream, labels, s.graph, NULL, NULL), "square");
    REFUSED(gpuc_sparse_triangles(s.stream, &count, s.graph, NULL), "square");
    REFUSED(gpuc_sparse_triangles(s.stream, NULL, s.graph, NULL), "count is NULL");
    tap_ok(count == 7, "the refusals wrote nothing");
    free_scene(s);
    s = new_scene(device, path_edges(5, false), NULL, GPUC_F32, GPUC_COO, false);
    REFUSED(gpuc_sparse_components(s.stream, labels, s.graph, NULL, NULL), "labels|vertices");
    free_scene(s);
    gpuc_buffer_release(labels.buffer);
}

static void tests(const char *name)
{
    gpuc_device *device = open_tested(name);
    for (uint32_t seed = 0; seed < seeds_for(name); seed++)
        random_graph(device, name, seed);
    known_graphs(device, is_cpu(name) ? 50000 : 300);
    refusals(device);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
