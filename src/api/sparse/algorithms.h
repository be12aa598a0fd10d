/* ---- Algorithms on sparse graphs ----
 *
 * Each takes a square graph in any layout, comes after the stream's earlier work, and blocks until
 * it is done. Results have an element for each vertex. Weights and masks have one for each edge, in
 * the graph's stored order, as its edge data sets do. Weights have the type of the results, f32 or
 * f64, and are all 1 when absent. `report` may be NULL. */
#pragma once

#include "graph.h"

typedef struct gpuc_sparse_report {
    uint64_t rounds; /* the one result that may differ between devices, except in PageRank */
    double residual; /* PageRank's */
    uint64_t reserved[6];
} gpuc_sparse_report;

/* Called between rounds of long work, in the calling thread. It may not call gpucore. */
typedef struct gpuc_progress {
    void (*call)(void *user, const gpuc_sparse_report *so_far);
    void *user;
} gpuc_progress;

typedef struct gpuc_bfs_options {
    gpuc_view
        parents;    /* the smallest id one edge nearer the source; -1 for it and the unreachable */
    gpuc_view mask; /* integers; 0 bars the edge */
    gpuc_progress progress;
    uint64_t reserved[14];
} gpuc_bfs_options;

/* The fewest edges from `source`, as GPUC_I32 or GPUC_U32; the type's maximum if there is no path.
 */
GPUC_API gpuc_status gpuc_sparse_bfs(gpuc_stream *stream, gpuc_view depths, gpuc_sparse *graph,
                                     uint64_t source, const gpuc_bfs_options *options,
                                     gpuc_sparse_report *report);

typedef struct gpuc_path_options {
    gpuc_view weights;
    gpuc_progress progress;
    uint64_t reserved[14];
} gpuc_path_options;

/* The least sum of weights from `source`; infinity if there is no path. A negative cycle that can
 * be reached is an error. */
GPUC_API gpuc_status gpuc_sparse_sssp(gpuc_stream *stream, gpuc_view distances, gpuc_sparse *graph,
                                      uint64_t source, const gpuc_path_options *options,
                                      gpuc_sparse_report *report);

/* The most that the lightest edge of a path from `source` can weigh: infinity for the source, and
 * minus infinity if there is no path. */
GPUC_API gpuc_status gpuc_sparse_widest(gpuc_stream *stream, gpuc_view widths, gpuc_sparse *graph,
                                        uint64_t source, const gpuc_path_options *options,
                                        gpuc_sparse_report *report);

typedef struct gpuc_pagerank_options {
    gpuc_view weights;
    gpuc_view personalization; /* where jumps and dangling rank go; evenly if absent */
    gpuc_view guess;           /* the start, which may be `ranks`; uniform if absent */
    gpuc_scalar damping;       /* 0.85 if unset */
    double tolerance;
    uint64_t most_rounds;
    gpuc_scalar rounds; /* if set, exactly so many, whatever the residual */
    gpuc_progress progress;
    uint64_t reserved[9];
} gpuc_pagerank_options;

GPUC_API gpuc_status gpuc_sparse_pagerank(gpuc_stream *stream, gpuc_view ranks, gpuc_sparse *graph,
                                          const gpuc_pagerank_options *options,
                                          gpuc_sparse_report *report);

typedef struct gpuc_components_options {
    gpuc_progress progress;
    uint64_t reserved[14];
} gpuc_components_options;

/* The smallest id in each vertex's weak component, as GPUC_I32 or GPUC_U32. */
GPUC_API gpuc_status gpuc_sparse_components(gpuc_stream *stream, gpuc_view labels,
                                            gpuc_sparse *graph,
                                            const gpuc_components_options *options,
                                            gpuc_sparse_report *report);

typedef struct gpuc_triangles_options {
    gpuc_progress progress;
    uint64_t reserved[14];
} gpuc_triangles_options;

/* The triangles of the simple undirected graph. */
GPUC_API gpuc_status gpuc_sparse_triangles(gpuc_stream *stream, uint64_t *count, gpuc_sparse *graph,
                                           const gpuc_triangles_options *options);
