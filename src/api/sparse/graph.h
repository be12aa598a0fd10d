/* ---- Sparse graphs ----
 *
 * A sparse graph is also a matrix: the entry in row i and column j is an edge from i to j. Its
 * topology never changes. Vertex ids count from 0. Ids and offsets are GPUC_U32 or GPUC_I32, so
 * there are fewer than 2^31 vertices and edges; wider offsets are refused as unsupported.
 *
 * These calls come after the stream's earlier work, and block until they are done. */
#pragma once

#include "../stream.h"

typedef struct gpuc_sparse gpuc_sparse;

typedef enum gpuc_layout {
    GPUC_COO = 0,                /* sources and destinations, in any order */
    GPUC_COO_BY_SOURCE = 1,      /* the same, with the sources ascending */
    GPUC_COO_BY_DESTINATION = 2, /* the same, with the destinations ascending */
    GPUC_CSR = 3,                /* destinations, and the offset of each source's first edge */
    GPUC_CSC = 4                 /* sources, and the offset of each destination's first edge */
} gpuc_layout;

/* The view that a layout lacks is absent. */
typedef struct gpuc_topology {
    gpuc_layout layout;
    uint32_t reserved_flags;
    uint64_t rows, columns; /* a graph has as many of each as it has vertices */
    gpuc_view sources, destinations;
    gpuc_view offsets; /* from 0 to the number of edges; one more than the rows, or CSC's columns */
    uint64_t reserved[5];
} gpuc_topology;

typedef struct gpuc_sparse_options {
    /* Views of any type with an element for each edge of the topology, which become the graph's
     * edge data sets. */
    const gpuc_view *edge_data;
    uint64_t edge_sets;
    uint8_t borrow;     /* hold the caller's views, which must not change, and copy nothing */
    uint8_t symmetrize; /* mirror each edge that is not a self-loop */
    uint8_t symmetric;  /* a promise that each edge has its mirror, which spares the transpose */
    uint8_t drop_loops; /* edges from a vertex to itself */
    uint8_t drop_duplicates; /* keep the first of the edges between the same two ends */
    uint8_t reserved_flags[3];
    uint64_t reserved[13];
} gpuc_sparse_options;

/* Checks a topology, whose views may be any device's, and makes a graph on the stream's device. */
GPUC_API gpuc_status gpuc_sparse_create(gpuc_stream *stream, const gpuc_topology *topology,
                                        const gpuc_sparse_options *options, gpuc_sparse **graph);
GPUC_API void gpuc_sparse_retain(gpuc_sparse *graph);
GPUC_API void gpuc_sparse_release(gpuc_sparse *graph);

typedef struct gpuc_sparse_info {
    uint64_t rows, columns, edges;
    uint64_t vertex_sets, edge_sets;
    gpuc_layout stored; /* GPUC_CSR or GPUC_CSC: the order of the edges in all edge data */
    uint32_t symmetric;
    uint64_t reserved[10];
} gpuc_sparse_info;

GPUC_API gpuc_sparse_info gpuc_sparse_describe(const gpuc_sparse *graph);

/* A data set, which the graph holds; absent if there is none of that number. */
GPUC_API gpuc_view gpuc_sparse_vertex_data(const gpuc_sparse *graph, uint64_t set);
GPUC_API gpuc_view gpuc_sparse_edge_data(const gpuc_sparse *graph, uint64_t set);
