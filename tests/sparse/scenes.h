/* Graphs for the tests of the algorithms: the same edges on the host and on a device. */
#ifndef TESTS_SPARSE_SCENES_H
#define TESTS_SPARSE_SCENES_H

#include "graphs.h"

#include <math.h>

/* The toy device declines everything, so there each step passes through the CPU. */
static inline gpuc_device *open_tested(const char *name)
{
    return strcmp(name, "toy") ? open_unstaged(name) : open_device(name, NULL);
}

/* References compute in doubles, and round each result. That gives f32's own + - * and /. */
static inline double rounded(double value, gpuc_type type)
{
    return type == GPUC_F32 ? (double)(float)value : value;
}

/* The caller frees the array. */
static inline void *as_type(const double *values, size_t count, gpuc_type type)
{
    void *array = new_array(count, GPUC_TYPE_SIZE(type));
    for (size_t i = 0; i < count; i++) {
        const double value = isnan(values[i]) ? (double)NAN : values[i];
        if (type == GPUC_F32)
            ((float *)array)[i] = (float)value;
        else
            ((double *)array)[i] = value;
    }
    return array;
}

static inline gpuc_view upload_reals(gpuc_device *device, gpuc_type type, const double *values,
                                     size_t count)
{
    void *array = as_type(values, count, type);
    const gpuc_view view = upload(device, type, array, count);
    free(array);
    return view;
}

/* Every `stride`th element of a new buffer. */
static inline gpuc_view new_strided(gpuc_device *device, gpuc_type type, uint64_t count,
                                    uint64_t stride)
{
    return gpuc_view_every(new_view(device, type, count * stride), stride);
}

static inline bool holds_reals(gpuc_device *device, gpuc_view view, const double *expected)
{
    void *array = as_type(expected, view.count, view.type);
    const bool same = holds(device, view, array, view.count);
    free(array);
    return same;
}

/* The sum in the fixed order. It spoils the terms. */
static inline double pairwise_sum(double *terms, size_t count, gpuc_type type)
{
    for (; count > 1; count = (count + 1) / 2)
        for (size_t i = 0; i < count; i += 2)
            terms[i / 2] = i + 1 < count ? rounded(terms[i] + terms[i + 1], type) : terms[i];
    return count ? terms[0] : 0;
}

static inline void add_edge(edge_list *edges, uint32_t source, uint32_t destination)
{
    edges->sources[edges->count] = source;
    edges->destinations[edges->count++] = destination;
}

/* An empty list with room for `room` edges. */
static inline edge_list no_edges(uint32_t vertices, uint32_t room)
{
    edge_list edges = new_edges(vertices, vertices, room);
    edges.count = 0;
    return edges;
}

/* From each vertex to the next, or to the one before. */
static inline edge_list path_edges(uint32_t vertices, bool backward)
{
    edge_list edges = no_edges(vertices, vertices);
    for (uint32_t i = 1; i < vertices; i++)
        add_edge(&edges, i - !backward, i - backward);
    return edges;
}

typedef struct scene {
    gpuc_device *device;
    gpuc_stream *stream;
    edge_list edges;
    double *weights; /* of the list's edges, or NULL */
    gpuc_type type;
    gpuc_sparse *graph;
    gpuc_view stored_weights;
} scene;

/* Takes over the edges and the weights, which it rounds. */
static inline scene new_scene(gpuc_device *device, edge_list edges, double *weights, gpuc_type type,
                              gpuc_layout layout, bool symmetric)
{
    for (uint32_t i = 0; weights && i < edges.count; i++)
        weights[i] = rounded(weights[i], type);
    void *typed = weights ? as_type(weights, edges.count, type) : NULL;
    gpuc_sparse *graph = new_sparse(device, edges, layout, type, typed,
                                    (gpuc_sparse_options){.symmetric = symmetric});
    free(typed);
    return (scene){device, gpuc_device_stream(device),     edges, weights, type,
                   graph,  gpuc_sparse_edge_data(graph, 0)};
}

static inline void free_scene(scene s)
{
    gpuc_sparse_release(s.graph);
    free_edges(s.edges);
    free(s.weights);
}

static inline double weight_of(const scene *s, uint32_t edge)
{
    return s->weights ? s->weights[edge] : 1;
}

/* What a seed makes of a graph. The periods share no factor, so that the choices mix. */
typedef struct recipe {
    gpuc_layout layout;
    graph_shape shape;
    bool symmetric;
    gpuc_type type;
    uint64_t stride; /* of the results */
    edge_list edges;
} recipe;

/* Enough for every layout to meet every shape on the CPU. */
static inline uint32_t seeds_for(const char *device)
{
    return is_cpu(device) ? 20 : 5;
}

/* On the CPU, every seventh is large enough for threads to share its rounds. */
static inline recipe random_recipe(const char *device, uint32_t seed)
{
    uint64_t state = seed;
    const bool large = is_cpu(device) && seed % 7 == 1;
    const uint32_t vertices = large ? 12000 : 1 + random_below(&state, is_cpu(device) ? 700 : 150);
    const uint32_t count = large ? 6 * vertices : vertices * random_below(&state, 24) / 2;
    recipe made = {(gpuc_layout)(seed % 5), (graph_shape)(seed % SHAPES),
                   seed % 3 == 2,           seed / 3 % 2 ? GPUC_F64 : GPUC_F32,
                   seed % 7 == 3 ? 3 : 1,   no_edges(vertices, 2 * count)};
    const edge_list half = random_edges(seed, made.shape, vertices, vertices, count);
    for (uint32_t i = 0; i < count; i++) {
        add_edge(&made.edges, half.sources[i], half.destinations[i]);
        if (made.symmetric)
            add_edge(&made.edges, half.destinations[i], half.sources[i]);
    }
    free_edges(half);
    return made;
}

/* One that has an edge out, if any has. */
static inline uint32_t source_in(edge_list edges)
{
    return edges.count ? edges.sources[edges.count / 3] : 0;
}

#endif
