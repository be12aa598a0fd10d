/* Scalar references for BFS and the best paths, and their comparison with a device. */
#ifndef TESTS_SPARSE_PATHS_H
#define TESTS_SPARSE_PATHS_H

#include "scenes.h"

/* Passes over the list, to and fro, until nothing improves. The caller frees the result. */
static inline double *best_paths(const scene *s, uint32_t source, bool widest)
{
    const edge_list edges = s->edges;
    double *best = new_array(edges.rows, sizeof *best);
    for (uint32_t v = 0; v < edges.rows; v++)
        best[v] = widest ? -INFINITY : INFINITY;
    best[source] = widest ? INFINITY : 0;
    for (bool improved = true, backward = false; improved; backward = !backward) {
        improved = false;
        for (uint32_t i = 0; i < edges.count; i++) {
            const uint32_t e = backward ? edges.count - 1 - i : i;
            const double own = best[edges.sources[e]], weight = weight_of(s, e);
            const double offer =
                widest ? (weight < own ? weight : own) + 0.0 : rounded(own + weight, s->type);
            double *end = &best[edges.destinations[e]];
            if (widest ? offer > *end : offer < *end) {
                *end = offer;
                improved = true;
            }
        }
    }
    return best;
}

static inline bool finds_best_paths(const scene *s, uint32_t source, bool widest, uint64_t stride)
{
    const gpuc_view result = new_strided(s->device, s->type, s->edges.rows, stride);
    const gpuc_path_options options = {.weights = s->stored_weights};
    NEED((widest ? gpuc_sparse_widest : gpuc_sparse_sssp)(s->stream, result, s->graph, source,
                                                          &options, NULL));
    double *expected = best_paths(s, source, widest);
    const bool same = holds_reals(s->device, result, expected);
    free(expected);
    gpuc_buffer_release(result.buffer);
    return same;
}

/* An edge whose weight is 0 is barred. `parents` starts as all bits. */
static inline void search(const scene *s, uint32_t source, uint32_t unreachable, uint32_t *depths,
                          uint32_t *parents)
{
    const edge_list edges = s->edges;
    uint32_t *order = order_for(edges, GPUC_CSR, false), *offsets = offsets_for(edges, GPUC_CSR);
    uint32_t *queue = new_array(edges.rows, 4), found = 0;
    for (uint32_t v = 0; v < edges.rows; v++)
        depths[v] = unreachable, parents[v] = UINT32_MAX;
    depths[queue[found++] = source] = 0;
    for (uint32_t next = 0; next < found; next++) {
        const uint32_t from = queue[next];
        for (uint32_t i = offsets[from]; i < offsets[from + 1]; i++) {
            const uint32_t to = edges.destinations[order[i]];
            if (weight_of(s, order[i]) == 0)
                continue;
            if (depths[to] == unreachable)
                depths[queue[found++] = to] = depths[from] + 1;
            if (depths[to] == depths[from] + 1 && from < parents[to])
                parents[to] = from;
        }
    }
    free(order), free(offsets), free(queue);
}

/* The scene's weights, if any, are whole, and become a mask of the type `mask`. */
static inline bool searches(const scene *s, uint32_t source, gpuc_type type, gpuc_type mask,
                            bool with_parents, uint64_t stride)
{
    const uint32_t vertices = s->edges.rows;
    const gpuc_view depths = new_strided(s->device, type, vertices, stride);
    gpuc_bfs_options options = {0};
    if (with_parents)
        options.parents = new_strided(s->device, GPUC_I32, vertices, stride);
    if (s->weights) {
        options.mask = new_strided(s->device, mask, s->edges.count, stride);
        NEED(gpuc_submit(s->stream, gpuc_cmd_convert(options.mask, s->stored_weights, NULL)));
    }
    NEED(gpuc_sparse_bfs(s->stream, depths, s->graph, source, &options, NULL));
    uint32_t *expected = new_array(vertices, 4), *parents = new_array(vertices, 4);
    search(s, source, type == GPUC_I32 ? INT32_MAX : UINT32_MAX, expected, parents);
    const bool same = holds(s->device, depths, expected, depths.count) &&
                      (!with_parents || holds(s->device, options.parents, parents, depths.count));
    free(expected), free(parents);
    gpuc_buffer_release(depths.buffer);
    gpuc_buffer_release(options.parents.buffer);
    gpuc_buffer_release(options.mask.buffer);
    return same;
}

static inline double *same_weights(uint32_t count, double weight)
{
    double *weights = new_array(count, sizeof *weights);
    for (uint32_t i = 0; i < count; i++)
        weights[i] = weight;
    return weights;
}

/* The source has a dear edge to every vertex of a cheap path. A method that takes many vertices a
 * round improves each of them again and again. */
static inline scene shortcut_scene(gpuc_device *device, uint32_t vertices, gpuc_type type)
{
    edge_list edges = no_edges(vertices, 2 * vertices);
    double *weights = same_weights(2 * vertices, 1);
    for (uint32_t v = 1; v < vertices; v++) {
        weights[edges.count] = 3.0 * v;
        add_edge(&edges, 0, v);
        add_edge(&edges, v - 1, v);
    }
    return new_scene(device, edges, weights, type, GPUC_CSR, false);
}

#endif
