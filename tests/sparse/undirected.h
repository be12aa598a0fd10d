/* Scalar references for components and triangles, and their comparison with a device. */
#ifndef TESTS_SPARSE_UNDIRECTED_H
#define TESTS_SPARSE_UNDIRECTED_H

#include "scenes.h"

/* The least label spreads over the edges, to and fro, until none changes. */
static inline bool finds_components(const scene *s, gpuc_type type, uint64_t stride)
{
    const edge_list edges = s->edges;
    uint32_t *expected = new_array(edges.rows, 4);
    for (uint32_t v = 0; v < edges.rows; v++)
        expected[v] = v;
    for (bool changed = true, backward = false; changed; backward = !backward) {
        changed = false;
        for (uint32_t i = 0; i < edges.count; i++) {
            const uint32_t e = backward ? edges.count - 1 - i : i;
            uint32_t *a = &expected[edges.sources[e]], *b = &expected[edges.destinations[e]];
            changed |= *a != *b;
            *a = *b = *a < *b ? *a : *b;
        }
    }
    const gpuc_view labels = new_strided(s->device, type, edges.rows, stride);
    NEED(gpuc_sparse_components(s->stream, labels, s->graph, NULL, NULL));
    const bool same = holds(s->device, labels, expected, labels.count);
    gpuc_buffer_release(labels.buffer);
    free(expected);
    return same;
}

/* For each u, the distinct v above it, and the distinct w above v that are above u too. */
static inline uint64_t count_triangles(edge_list edges)
{
    edge_list rising = no_edges(edges.rows, edges.count);
    for (uint32_t e = 0; e < edges.count; e++) {
        const uint32_t a = edges.sources[e], b = edges.destinations[e];
        if (a != b)
            add_edge(&rising, a < b ? a : b, a < b ? b : a);
    }
    uint32_t *order = order_for(rising, GPUC_CSR, true), *beside = new_array(edges.rows, 4);
    edge_list simple = no_edges(edges.rows, edges.count);
    for (uint32_t i = 0; i < rising.count; i++) {
        const uint32_t a = rising.sources[order[i]], b = rising.destinations[order[i]];
        if (!i || a != rising.sources[order[i - 1]] || b != rising.destinations[order[i - 1]])
            add_edge(&simple, a, b);
    }
    uint32_t *offsets = offsets_for(simple, GPUC_CSR);
    const uint32_t *ends = simple.destinations;
    uint64_t count = 0;
    for (uint32_t u = 0; u < edges.rows; u++) {
        for (uint32_t e = offsets[u]; e < offsets[u + 1]; e++)
            beside[ends[e]] = u + 1;
        for (uint32_t e = offsets[u]; e < offsets[u + 1]; e++)
            for (uint32_t f = offsets[ends[e]]; f < offsets[ends[e] + 1]; f++)
                count += beside[ends[f]] == u + 1;
    }
    free(order), free(beside), free(offsets);
    free_edges(rising), free_edges(simple);
    return count;
}

static inline uint64_t triangles_in(const scene *s)
{
    uint64_t count = UINT64_MAX;
    NEED(gpuc_sparse_triangles(s->stream, &count, s->graph, NULL));
    return count;
}

/* Each pair once. */
static inline edge_list clique_edges(uint32_t vertices)
{
    edge_list edges = no_edges(vertices, vertices * vertices / 2);
    for (uint32_t a = 0; a < vertices; a++)
        for (uint32_t b = 0; b < a; b++)
            add_edge(&edges, a, b);
    return edges;
}

#endif
