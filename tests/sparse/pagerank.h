/* A plain power iteration in f64, far past any tolerance, and the distance from its result. */
#ifndef TESTS_SPARSE_PAGERANK_H
#define TESTS_SPARSE_PAGERANK_H

#include "scenes.h"

/* With even jumps. The caller frees the result. */
static inline double *limit_ranks(const scene *s, double damping, uint32_t rounds)
{
    const edge_list edges = s->edges;
    double *ranks = new_array(edges.rows, 8), *next = new_array(edges.rows, 8);
    double *out = new_array(edges.rows, 8);
    for (uint32_t e = 0; e < edges.count; e++)
        out[edges.sources[e]] += weight_of(s, e);
    for (uint32_t v = 0; v < edges.rows; v++)
        ranks[v] = 1.0 / edges.rows;
    while (rounds--) {
        double dangling = 0;
        for (uint32_t v = 0; v < edges.rows; v++)
            dangling += out[v] > 0 ? 0 : ranks[v];
        for (uint32_t v = 0; v < edges.rows; v++)
            next[v] = (1 - damping + damping * dangling) / edges.rows;
        for (uint32_t e = 0; e < edges.count; e++)
            if (out[edges.sources[e]] > 0)
                next[edges.destinations[e]] +=
                    damping * ranks[edges.sources[e]] * weight_of(s, e) / out[edges.sources[e]];
        memcpy(ranks, next, edges.rows * sizeof *ranks);
    }
    free(next), free(out);
    return ranks;
}

/* The greatest relative error that the default options leave. */
static inline double default_error(const scene *s, gpuc_type type, const double *limit)
{
    const gpuc_view ranks = new_view(s->device, type, s->edges.rows);
    const gpuc_pagerank_options options = {.weights = s->stored_weights};
    NEED(gpuc_sparse_pagerank(s->stream, ranks, s->graph, &options, NULL));
    void *found = download(s->device, ranks);
    double worst = 0;
    for (uint32_t v = 0; v < s->edges.rows; v++) {
        const double rank = type == GPUC_F32 ? (double)((float *)found)[v] : ((double *)found)[v];
        const double error = fabs(rank - limit[v]) / limit[v];
        worst = error > worst || isnan(error) ? error : worst;
    }
    free(found);
    gpuc_buffer_release(ranks.buffer);
    return worst;
}

#endif
