/* gpucore info FILE, and gpucore convert FILE OUT */
#include "graph.h"
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int describe(job *self)
{
    static const char *const formats[] = {[GPUC_MATRIX_MARKET] = "matrix-market",
                                          [GPUC_DIMACS] = "dimacs",
                                          [GPUC_EDGE_LIST] = "edge-list"};
    const gpuc_sparse_info info = gpuc_sparse_describe(self->graph);
    int64_t first = 0, last = 0;
    TRY(self->vertices && id_range(self, &first, &last));
    progress_clear();
    printf("vertices\t%" PRIu64 "\nedges\t%" PRIu64 "\nformat\t%s\nweighted\t%s\nmirrored\t%s\n",
           info.rows, info.edges, formats[self->file.format], self->file.weighted ? "yes" : "no",
           info.symmetric ? "yes" : "no");
    if (self->vertices)
        printf("smallest-id\t%" PRId64 "\nlargest-id\t%" PRId64 "\n", first, last);
    return SUCCESS;
}

int info_main(const arguments *given)
{
    return run_job(given, false, describe);
}

/* GPUC_FORMAT_BY_NAME if --format names none. */
static gpuc_format format_to_write(const arguments *given)
{
    static const char *const names[] = {[GPUC_MATRIX_MARKET] = "mtx",
                                        [GPUC_EDGE_LIST] = "edges",
                                        [GPUC_CSV] = "csv",
                                        [GPUC_TSV] = "tsv"};
    const char *const name = given->options[OPTION_FORMAT];
    for (size_t i = 0; name && i < LENGTH(names); i++)
        if (names[i] && !strcmp(name, names[i]))
            return (gpuc_format)i;
    return name ? GPUC_FORMAT_BY_NAME : gpuc_format_of_name(given->operands[1]);
}

static int convert(job *self)
{
    const char *const path = self->given->operands[1];
    const gpuc_format format = format_to_write(self->given);
    const gpuc_sparse_write_options options = {.weights = self->weights,
                                               .ids = format == GPUC_MATRIX_MARKET ? (gpuc_view){0}
                                                                                   : self->file.ids,
                                               .format = format,
                                               .drop_isolated = true,
                                               .progress = writing_progress(path)};
    int64_t first = 1, last = 0;
    TRY(self->vertices && id_range(self, &first, &last));
    TRY(gpuc_sparse_write(self->stream, path, self->graph, &options));
    if (self->file.other_columns)
        warn("%s: the columns other than source, target and weight are left out", path);
    if (format == GPUC_MATRIX_MARKET && (first != 1 || last != (int64_t)self->vertices))
        warn("%s: Matrix Market counts from 1, so the ids from %" PRId64 " to %" PRId64
             " are now 1 to %" PRIu64 ", in the same order",
             path, first, last, self->vertices);
    return SUCCESS;
}

int convert_main(const arguments *given)
{
    const gpuc_format format = format_to_write(given);
    if (format == GPUC_FORMAT_BY_NAME)
        return wrong_usage("--format is \"%s\", and must be mtx, edges, csv or tsv",
                           given->options[OPTION_FORMAT]);
    if (format == GPUC_DIMACS)
        return wrong_usage(
            "DIMACS cannot be written; name OUT .mtx, .csv or .tsv, or give --format");
    return run_job(given, true, convert);
}
