/* ---- What a sparse graph holds, and what algorithms ask of it ---- */
#pragma once

#include "edges.h"

/* The edges grouped by one end. The views are dense GPUC_U32, checked, and never written. */
typedef struct gpuc__adjacency {
    gpuc_view offsets, neighbors;
    bool sorted; /* each row ascends; only the stored side's may not */
} gpuc__adjacency;

typedef struct gpuc__sets {
    gpuc_view *views; /* dense */
    size_t count, capacity;
} gpuc__sets;

struct gpuc_sparse {
    gpuc__object object;
    gpuc_device *device;
    uint64_t rows, columns, edges;
    gpuc_layout stored;
    bool symmetric;
    gpuc_view old_vertices, old_edges;

    pthread_mutex_t mutex;    /* guards the rest, but for the stored side */
    gpuc__adjacency sides[2]; /* by source and by destination */
    gpuc_view order;          /* for each edge of the other side, its place in the stored one */
    gpuc__sets vertex_sets, edge_sets;
};

/* Begins a chain, which has failed if the graph is on another device than the stream. */
GPUC__SHARED gpuc__chain gpuc__sparse_begin(gpuc_stream *stream, const gpuc_sparse *graph);

/* Whether gpuc__sparse_side would have nothing to build. */
GPUC__SHARED bool gpuc__sparse_has_side(gpuc_sparse *graph, gpuc_layout layout);
/* GPUC_CSR or GPUC_CSC, which is built on first use and kept. A symmetric graph with sorted rows
 * has one for both. While it builds it needs 12.4 bytes an edge more than the 4 that it keeps, so
 * ask before making temporaries. */
GPUC__SHARED gpuc__adjacency gpuc__sparse_side(gpuc__chain *chain, gpuc_sparse *graph,
                                               gpuc_layout layout);
/* Edge data, given in stored order, in the order of a side: the same view if that is the stored
 * side or the view is absent, and else a temporary. The graph then keeps 4 more bytes an edge. */
GPUC__SHARED gpuc_view gpuc__sparse_align(gpuc__chain *chain, gpuc_sparse *graph,
                                          gpuc_layout layout, gpuc_view data);

/* The edges in stored order, with no data. */
GPUC__SHARED gpuc__edges gpuc__sparse_edges(gpuc__chain *chain, const gpuc_sparse *graph);
/* The simple undirected graph, with each edge once: from its lower id to its higher, sorted by
 * source, with offsets. Its views may be temporaries. */
GPUC__SHARED gpuc__edges gpuc__sparse_simple(gpuc__chain *chain, const gpuc_sparse *graph);

/* gpuc_sparse_create, with options that are not NULL. Views that the chain has adopted are sorted
 * in place, kept or freed as soon as may be, so that with f64 weights the peak is 29 bytes an edge.
 * Returns NULL if the chain fails. */
GPUC__SHARED gpuc_sparse *gpuc__sparse_build(gpuc__chain *chain, const gpuc_topology *topology,
                                             const gpuc_sparse_options *options);
/* A graph of grouped edges and their data. It copies the views that are no temporaries, unless it
 * may `borrow` them. */
GPUC__SHARED gpuc_sparse *gpuc__sparse_of(gpuc__edges *edges, bool borrow);
/* Appends a view on the graph's device to its sets, in the same way, and returns its number. */
GPUC__SHARED uint64_t gpuc__sparse_append(gpuc__chain *chain, gpuc_sparse *graph, gpuc__sets *sets,
                                          gpuc_view data, bool borrow);
/* Ends the chain that made a graph, which goes to `result` or is released. */
GPUC__SHARED gpuc_status gpuc__sparse_end(gpuc__chain *chain, const char *name, gpuc_sparse *made,
                                          gpuc_sparse **result);
