/* ---- Files of sparse graphs ----
 *
 * Files are ASCII or UTF-8 text, and the locale plays no part. The path "-" is standard input or
 * output, which is used through its descriptor and not through stdio. These calls come after the
 * stream's earlier work, use the CPU's threads whatever the device, and block until they are done.
 */
#pragma once

#include "graph.h"

typedef enum gpuc_format {
    GPUC_FORMAT_BY_NAME = 0, /* for writing: .mtx and .mm, .csv, .tsv, or else an edge list */
    GPUC_MATRIX_MARKET = 1,
    GPUC_DIMACS = 2,    /* only read */
    GPUC_EDGE_LIST = 3, /* written with spaces, and read with any separator */
    GPUC_CSV = 4,       /* an edge list that is written with commas and a header */
    GPUC_TSV = 5        /* the same with tabs */
} gpuc_format;

/* Called now and then, in the calling thread, with the bytes read or the lines written so far.
 * `total` is 0 when it is unknown. It may not call gpucore. */
typedef struct gpuc_file_progress {
    void (*call)(void *user, uint64_t done, uint64_t total);
    void *user;
} gpuc_file_progress;

typedef struct gpuc_sparse_read_options {
    /* The file's weights, if it has any, become edge data set 0, as GPUC_F64 (the default),
     * GPUC_F32, GPUC_I32 or GPUC_I64. A real is rounded once, to the nearest. */
    gpuc_type weight_type;
    uint8_t square;     /* refuse a matrix that is not */
    uint8_t symmetrize; /* mirror each edge that is not a self-loop, unless the file says to */
    uint8_t drop_loops, drop_duplicates, drop_weights;
    uint8_t reserved_flags[3];
    gpuc_file_progress progress;
    uint64_t reserved[12];
} gpuc_sparse_read_options;

/* What a file turned out to be. */
typedef struct gpuc_sparse_file {
    gpuc_format format;    /* GPUC_MATRIX_MARKET, GPUC_DIMACS or GPUC_EDGE_LIST */
    uint8_t weighted;      /* it has weights, whether or not they were dropped */
    uint8_t mirrored;      /* it says that it holds one of each edge and its mirror */
    uint8_t other_columns; /* its first edge has more fields than were read, such as a time */
    uint8_t reserved_flags;
    /* An edge list's own id for each vertex, as ascending GPUC_I64. It is the graph's vertex data
     * set 0. In the other formats it is absent, and vertex v has the id v + 1. */
    gpuc_view ids;
    uint64_t reserved[7];
} gpuc_sparse_file;

/* Reads Matrix Market, DIMACS or an edge list, which it tells apart by their content, into a graph
 * on the stream's device. A malformed file is GPUC_ERROR_FILE, and the message is "PATH:LINE:
 * cause". What is doubtful, such as a title that could be an edge, is logged as a warning. `file`
 * may be NULL. */
GPUC_API gpuc_status gpuc_sparse_read(gpuc_stream *stream, const char *path,
                                      const gpuc_sparse_read_options *options, gpuc_sparse **graph,
                                      gpuc_sparse_file *file);

typedef struct gpuc_sparse_write_options {
    gpuc_view weights; /* one for each edge, in the stored order, of a type that can be read */
    gpuc_view ids;     /* for an edge list: one ascending GPUC_I64 for each vertex; else from 1 */
    gpuc_format format;
    /* An edge list cannot hold a vertex that has no edges. Such a graph is refused, unless this is
     * set; it is then logged as a warning. */
    uint8_t drop_isolated;
    uint8_t reserved_flags[3];
    gpuc_file_progress progress;
    uint64_t reserved[13];
} gpuc_sparse_write_options;

/* Writes every edge, in the stored order. A regular file is written under another name, and renamed
 * once it is whole, so a failure leaves what was there. Reals read back to the same bits, but for
 * the payload of a NaN. */
GPUC_API gpuc_status gpuc_sparse_write(gpuc_stream *stream, const char *path, gpuc_sparse *graph,
                                       const gpuc_sparse_write_options *options);

/* What GPUC_FORMAT_BY_NAME stands for with this path. */
GPUC_API gpuc_format gpuc_format_of_name(const char *path);

typedef struct gpuc_columns_options {
    uint32_t separator; /* an ASCII character; a tab by default */
    uint32_t reserved_flags;
    gpuc_file_progress progress;
    uint64_t reserved[13];
} gpuc_columns_options;

/* Writes results, such as ids and ranks, in the same way: a line for each element of 1 to 8 views,
 * which have one count, and hold integers or floats of 32 or 64 bits. */
GPUC_API gpuc_status gpuc_write_columns(gpuc_stream *stream, const char *path,
                                        const gpuc_view *columns, size_t column_count,
                                        const gpuc_columns_options *options);
