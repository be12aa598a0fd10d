/* Seeded random graphs on the host, and their way to a device. */
#ifndef TESTS_SPARSE_GRAPHS_H
#define TESTS_SPARSE_GRAPHS_H

#include "../support/fixture.h"

/* With staging forbidden, so that the device's own kernels are what is tested. */
static inline gpuc_device *open_unstaged(const char *name)
{
    return open_device(name, &(gpuc_context_options){.forbid_staging = true});
}

/* The simulated card and PoCL take smaller graphs. */
static inline bool is_cpu(const char *name)
{
    return !strcmp(name, "cpu");
}

/* Zeroed, and never NULL. */
static inline void *new_array(size_t count, size_t size)
{
    void *array = calloc(count + 1, size);
    if (!array)
        tap_give_up("the test has memory", "calloc failed");
    return array;
}

/* A number below `end`, which is not 0, by SplitMix64. */
static inline uint32_t random_below(uint64_t *state, uint32_t end)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((bits >> 32) * end >> 32);
}

/* All have duplicates and self-loops as chance gives them. */
typedef enum graph_shape {
    SHAPE_UNIFORM,
    SHAPE_SKEWED, /* a few vertices have most of the edges */
    SHAPE_BANDED, /* the sources ascend, and each edge stays near the diagonal */
    SHAPE_HOLLOW, /* the first and last thirds of the vertices have no edges */
    SHAPES
} graph_shape;

typedef struct edge_list {
    uint32_t rows, columns, count;
    uint32_t *sources, *destinations;
} edge_list;

static inline edge_list new_edges(uint32_t rows, uint32_t columns, uint32_t count)
{
    return (edge_list){rows, columns, count, new_array(count, 4), new_array(count, 4)};
}

static inline void free_edges(edge_list edges)
{
    free(edges.sources);
    free(edges.destinations);
}

/* `along` is how far through the list the edge is, from 0 to 1. */
static inline uint32_t random_end(uint64_t *state, graph_shape shape, uint32_t end, double along,
                                  uint32_t band)
{
    switch (shape) {
    case SHAPE_SKEWED:
        return random_below(state, end) >> random_below(state, 20);
    case SHAPE_BANDED:
        return ((uint32_t)(along * end) + random_below(state, band)) % end;
    case SHAPE_HOLLOW:
        return end / 3 + random_below(state, end - end / 3 * 2);
    default:
        return random_below(state, end);
    }
}

static inline edge_list random_edges(uint64_t seed, graph_shape shape, uint32_t rows,
                                     uint32_t columns, uint32_t count)
{
    const edge_list edges = new_edges(rows, columns, count);
    for (uint32_t i = 0; i < count; i++) {
        edges.sources[i] = random_end(&seed, shape, rows, (double)i / count, 1);
        edges.destinations[i] = random_end(&seed, shape, columns, (double)i / count, 9);
    }
    return edges;
}

/* The caller releases the buffer. */
static inline gpuc_view upload(gpuc_device *device, gpuc_type type, const void *host, size_t count)
{
    const gpuc_view view = new_view(device, type, count);
    NEED(gpuc_write(gpuc_device_stream(device), view, host, count * GPUC_TYPE_SIZE(type)));
    return view;
}

/* The caller frees the array. */
static inline void *download(gpuc_device *device, gpuc_view view)
{
    void *host = new_array(view.count, GPUC_TYPE_SIZE(view.type));
    NEED(gpuc_read(gpuc_device_stream(device), host, view.count * GPUC_TYPE_SIZE(view.type), view));
    return host;
}

/* The end that a layout puts first, and the other. */
static inline const uint32_t *major_ends(edge_list edges, gpuc_layout layout)
{
    const bool transposed = layout == GPUC_CSC || layout == GPUC_COO_BY_DESTINATION;
    return transposed ? edges.destinations : edges.sources;
}

static inline const uint32_t *minor_ends(edge_list edges, gpuc_layout layout)
{
    return major_ends(edges, layout) == edges.sources ? edges.destinations : edges.sources;
}

/* Sorts `order` stably by keys that are below `end`. */
static inline void sort_by(uint32_t *order, uint32_t count, const uint32_t *keys, uint32_t end)
{
    uint32_t *next = new_array((size_t)end + 1, 4), *sorted = new_array(count, 4);
    for (uint32_t i = 0; i < count; i++)
        next[keys[i] + 1]++;
    for (uint32_t key = 0; key < end; key++)
        next[key + 1] += next[key];
    for (uint32_t i = 0; i < count; i++)
        sorted[next[keys[order[i]]]++] = order[i];
    memcpy(order, sorted, count * sizeof *order);
    free(next);
    free(sorted);
}

/* The edges' numbers in an order that suits a layout, with the groups `sorted` or as they come. The
 * caller frees it. */
static inline uint32_t *order_for(edge_list edges, gpuc_layout layout, bool sorted)
{
    const uint32_t end = edges.rows > edges.columns ? edges.rows : edges.columns;
    uint32_t *order = new_array(edges.count, 4);
    for (uint32_t i = 0; i < edges.count; i++)
        order[i] = i;
    if (layout != GPUC_COO && sorted)
        sort_by(order, edges.count, minor_ends(edges, layout), end);
    if (layout != GPUC_COO)
        sort_by(order, edges.count, major_ends(edges, layout), end);
    return order;
}

/* The first `count` edges that `order` names, as a new list. */
static inline edge_list pick_edges(edge_list edges, const uint32_t *order, uint32_t count)
{
    const edge_list picked = new_edges(edges.rows, edges.columns, count);
    for (uint32_t i = 0; i < count; i++) {
        picked.sources[i] = edges.sources[order[i]];
        picked.destinations[i] = edges.destinations[order[i]];
    }
    return picked;
}

/* The offsets of CSR or CSC, which the caller frees. */
static inline uint32_t *offsets_for(edge_list edges, gpuc_layout layout)
{
    const uint32_t groups = layout == GPUC_CSC ? edges.columns : edges.rows;
    const uint32_t *major = major_ends(edges, layout);
    uint32_t *offsets = new_array((size_t)groups + 1, 4);
    for (uint32_t i = 0; i < edges.count; i++)
        offsets[major[i] + 1]++;
    for (uint32_t group = 0; group < groups; group++)
        offsets[group + 1] += offsets[group];
    return offsets;
}

/* Of edges that are in an order that suits the layout. */
static inline gpuc_topology upload_topology(gpuc_device *device, edge_list edges,
                                            gpuc_layout layout)
{
    gpuc_topology topology = {.layout = layout, .rows = edges.rows, .columns = edges.columns};
    if (layout != GPUC_CSR)
        topology.sources = upload(device, GPUC_U32, edges.sources, edges.count);
    if (layout != GPUC_CSC)
        topology.destinations = upload(device, GPUC_U32, edges.destinations, edges.count);
    if (layout >= GPUC_CSR) {
        uint32_t *offsets = offsets_for(edges, layout);
        topology.offsets = upload(device, GPUC_U32, offsets,
                                  (size_t)(layout == GPUC_CSC ? edges.columns : edges.rows) + 1);
        free(offsets);
    }
    return topology;
}

static inline void release_topology(gpuc_topology topology)
{
    gpuc_buffer_release(topology.sources.buffer);
    gpuc_buffer_release(topology.destinations.buffer);
    gpuc_buffer_release(topology.offsets.buffer);
}

/* A graph made through any layout. `weights`, if not NULL, has a `type` for each edge of the list,
 * and becomes edge data set 0. */
static inline gpuc_sparse *new_sparse(gpuc_device *device, edge_list edges, gpuc_layout layout,
                                      gpuc_type type, const void *weights,
                                      gpuc_sparse_options options)
{
    uint32_t *order = order_for(edges, layout, false);
    const edge_list laid = pick_edges(edges, order, edges.count);
    const gpuc_topology topology = upload_topology(device, laid, layout);
    gpuc_view data = {0};
    if (weights) {
        const size_t size = GPUC_TYPE_SIZE(type);
        char *moved = new_array(edges.count, size);
        for (size_t i = 0; i < edges.count; i++)
            memcpy(moved + i * size, (const char *)weights + order[i] * size, size);
        data = upload(device, type, moved, edges.count);
        options.edge_data = &data;
        options.edge_sets = 1;
        free(moved);
    }
    gpuc_sparse *graph;
    NEED(gpuc_sparse_create(gpuc_device_stream(device), &topology, &options, &graph));
    gpuc_buffer_release(data.buffer);
    release_topology(topology);
    free_edges(laid);
    free(order);
    return graph;
}

/* Whether a view holds just these elements. */
static inline bool holds(gpuc_device *device, gpuc_view view, const void *expected, size_t count)
{
    if (!view.buffer || view.count != count)
        return false;
    const size_t size = GPUC_TYPE_SIZE(view.type);
    char *found = download(device, view);
    size_t i = 0;
    while (i < count && !memcmp(found + i * size, (const char *)expected + i * size, size))
        i++;
    if (i < count) {
        const size_t shown = size < 8 ? size : 8;
        unsigned long long bits[2] = {0, 0};
        memcpy(&bits[0], found + i * size, shown);
        memcpy(&bits[1], (const char *)expected + i * size, shown);
        tap_note("element %zu is %llx, and should be %llx", i, bits[0], bits[1]);
    }
    free(found);
    return i == count;
}

/* Whether a topology is just these edges, in this order. */
static inline bool topology_is(gpuc_device *device, gpuc_topology topology, edge_list edges)
{
    const gpuc_layout layout = topology.layout;
    const size_t groups = layout == GPUC_CSC ? edges.columns : edges.rows;
    uint32_t *offsets = offsets_for(edges, layout >= GPUC_CSR ? layout : GPUC_CSR);
    const bool same =
        topology.rows == edges.rows && topology.columns == edges.columns &&
        (layout == GPUC_CSR || holds(device, topology.sources, edges.sources, edges.count)) &&
        (layout == GPUC_CSC ||
         holds(device, topology.destinations, edges.destinations, edges.count)) &&
        (layout < GPUC_CSR || holds(device, topology.offsets, offsets, groups + 1));
    free(offsets);
    return same;
}

/* Data of any type that tells what it belongs to: element i is made from numbers[i], or from i if
 * that is NULL. The caller frees it. */
static inline void *tags_for(const uint32_t *numbers, size_t count, gpuc_type type)
{
    const size_t size = GPUC_TYPE_SIZE(type);
    uint8_t *tags = new_array(count, size);
    for (size_t i = 0; i < count; i++) {
        const uint32_t bits = (numbers ? numbers[i] : (uint32_t)i) * 0x9e3779b1;
        for (size_t byte = 0; byte < size; byte++)
            tags[i * size + byte] = (uint8_t)((bits >> (24 - byte % 4 * 8)) + byte);
    }
    return tags;
}

static inline gpuc_view upload_tags(gpuc_device *device, gpuc_type type, size_t count)
{
    void *tags = tags_for(NULL, count, type);
    const gpuc_view view = upload(device, type, tags, count);
    free(tags);
    return view;
}

static inline bool holds_tags(gpuc_device *device, gpuc_view view, gpuc_type type,
                              const uint32_t *numbers, size_t count)
{
    void *tags = tags_for(numbers, count, type);
    const bool same = view.type == type && holds(device, view, tags, count);
    free(tags);
    return same;
}

/* A random graph's edges, in an order that suits the layout, with the groups as they come. */
static inline edge_list random_laid_edges(uint64_t seed, graph_shape shape, uint32_t rows,
                                          uint32_t columns, uint32_t count, gpuc_layout layout)
{
    const edge_list edges = random_edges(seed, shape, rows, columns, count);
    uint32_t *order = order_for(edges, layout, false);
    const edge_list laid = pick_edges(edges, order, count);
    free(order);
    free_edges(edges);
    return laid;
}

#endif
