/* What the subcommands on a graph share. */
#ifndef CLI_GRAPH_H
#define CLI_GRAPH_H

#include "cli.h"

/* A graph from a file, and what has been made on its device since. */
typedef struct job {
    const arguments *given;
    gpuc_device *device;
    gpuc_stream *stream;
    gpuc_sparse *graph;
    gpuc_sparse_file file;
    uint64_t vertices;
    gpuc_view weights; /* absent if the file has none, or they were not asked for */
    gpuc_buffer *buffers[8];
    size_t buffer_count;
} job;

/* Returns FAILURE from a function, after reporting it, when a call of the library fails. */
#define TRY(call)                    \
    do {                             \
        if (call)                    \
            return report_failure(); \
    } while (0)

/* Reads the first operand, runs `work`, and releases everything. Both return the exit status. */
int run_job(const arguments *given, bool with_weights, int (*work)(job *));

/* An element for each vertex, which lasts as long as the job. */
gpuc_status vertex_values(job *self, gpuc_type type, gpuc_view *values);

/* The file's own id of one vertex, and of the first and the last. */
gpuc_status id_of(const job *self, uint64_t vertex, int64_t *id);
gpuc_status id_range(const job *self, int64_t *first, int64_t *last);

#endif
