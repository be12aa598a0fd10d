/* gpucore bfs, sssp, widest, pagerank, components and triangles */
#include "graph.h"
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>

/* The file's own id of each vertex. */
static gpuc_status all_ids(job *self, gpuc_view *ids)
{
    const gpuc_sequence_options from_one = {.start = gpuc_int(1)};
    *ids = self->file.ids;
    if (ids->buffer)
        return GPUC_OK;
    const gpuc_status status = vertex_values(self, GPUC_I32, ids);
    return status ? status : gpuc_submit(self->stream, gpuc_cmd_sequence(*ids, &from_one));
}

static int print_pairs(const job *self, gpuc_view ids, gpuc_view values)
{
    const gpuc_columns_options options = {.progress = writing_progress("-")};
    TRY(gpuc_write_columns(self->stream, "-", (gpuc_view[]){ids, values}, 2, &options));
    return SUCCESS;
}

static int print_by_id(job *self, gpuc_view values)
{
    gpuc_view ids;
    TRY(all_ids(self, &ids));
    return print_pairs(self, ids, values);
}

/* The ids ascend. */
static int find_source(const job *self, uint64_t *source)
{
    const int64_t wanted = self->given->numbers[OPTION_SOURCE].whole;
    int64_t id, first, last;
    for (uint64_t low = 0, high = self->vertices; low < high;) {
        *source = (low + high) / 2;
        TRY(id_of(self, *source, &id));
        if (id == wanted)
            return SUCCESS;
        if (id < wanted)
            low = *source + 1;
        else
            high = *source;
    }
    if (!self->vertices)
        return fail("%s has no vertices", self->given->operands[0]);
    TRY(id_range(self, &first, &last));
    return fail("%s has no vertex %" PRId64 "; its ids are from %" PRId64 " to %" PRId64 "%s",
                self->given->operands[0], wanted, first, last,
                first < wanted && wanted < last ? ", with gaps" : "");
}

/* Each depth is divided by whether the vertex was reached, which makes the others infinite. */
static int search(job *self)
{
    const gpuc_bfs_options options = {.progress = rounds_progress("bfs")};
    const gpuc_compute_options unreachable = {.value = gpuc_int(INT32_MAX)};
    gpuc_view depths, reals, flags;
    gpuc_compute_options reached = {0};
    uint64_t source = 0;
    if (find_source(self, &source))
        return FAILURE;
    TRY(vertex_values(self, GPUC_I32, &depths) || vertex_values(self, GPUC_U8, &flags));
    TRY(gpuc_sparse_bfs(self->stream, depths, self->graph, source, &options, NULL));
    TRY(vertex_values(self, GPUC_F64, &reals) || vertex_values(self, GPUC_F64, &reached.second));
    TRY(gpuc_submit(self->stream, gpuc_cmd_convert(reals, depths, NULL)));
    TRY(gpuc_submit(self->stream, gpuc_cmd_compute(flags, depths, GPUC_UNEQUAL, &unreachable)));
    TRY(gpuc_submit(self->stream, gpuc_cmd_convert(reached.second, flags, NULL)));
    TRY(gpuc_submit(self->stream, gpuc_cmd_compute(reals, reals, GPUC_QUOTIENT, &reached)));
    return print_by_id(self, reals);
}

static int find_paths(job *self, bool widest)
{
    const gpuc_path_options options = {.weights = self->weights,
                                       .progress = rounds_progress(widest ? "widest" : "sssp")};
    gpuc_view values;
    uint64_t source = 0;
    if (find_source(self, &source))
        return FAILURE;
    TRY(vertex_values(self, GPUC_F64, &values));
    TRY((widest ? gpuc_sparse_widest : gpuc_sparse_sssp)(self->stream, values, self->graph, source,
                                                         &options, NULL));
    return print_by_id(self, values);
}

static int find_shortest(job *self)
{
    return find_paths(self, false);
}

static int find_widest(job *self)
{
    return find_paths(self, true);
}

/* The sort is stable, so ties stay in the order of their ids. */
static int print_best(job *self, gpuc_view ranks, uint64_t count)
{
    const gpuc_sort_options best_first = {.descending = true};
    gpuc_view ids, sorted_ids;
    TRY(all_ids(self, &ids) || vertex_values(self, ids.type, &sorted_ids));
    TRY(gpuc_submit(self->stream, gpuc_cmd_sort_pairs(ranks, sorted_ids, ranks, ids, &best_first)));
    count = count < self->vertices ? count : self->vertices;
    return print_pairs(self, gpuc_view_slice(sorted_ids, 0, count),
                       gpuc_view_slice(ranks, 0, count));
}

static int rank(job *self)
{
    const arguments *const given = self->given;
    gpuc_pagerank_options options = {.weights = self->weights,
                                     .progress = rounds_progress("pagerank")};
    if (given->options[OPTION_DAMPING])
        options.damping = gpuc_real(given->numbers[OPTION_DAMPING].real);
    if (given->options[OPTION_ITERATIONS])
        options.rounds = gpuc_int(given->numbers[OPTION_ITERATIONS].whole);
    if (given->options[OPTION_WEIGHTED] && !self->file.weighted)
        warn("%s has no weights, so each edge weighs 1", given->operands[0]);
    gpuc_view ranks;
    TRY(vertex_values(self, GPUC_F64, &ranks));
    TRY(gpuc_sparse_pagerank(self->stream, ranks, self->graph, &options, NULL));
    if (given->options[OPTION_TOP])
        return print_best(self, ranks, (uint64_t)given->numbers[OPTION_TOP].whole);
    return print_by_id(self, ranks);
}

static int label(job *self)
{
    const gpuc_components_options options = {.progress = rounds_progress("components")};
    gpuc_view labels, ids, named;
    TRY(vertex_values(self, GPUC_U32, &labels));
    TRY(gpuc_sparse_components(self->stream, labels, self->graph, &options, NULL));
    TRY(all_ids(self, &ids) || vertex_values(self, ids.type, &named));
    TRY(gpuc_submit(self->stream, gpuc_cmd_gather(named, ids, labels, NULL)));
    return print_pairs(self, ids, named);
}

static int count_triangles(job *self)
{
    const gpuc_triangles_options options = {.progress = rounds_progress("triangles")};
    uint64_t count;
    TRY(gpuc_sparse_triangles(self->stream, &count, self->graph, &options));
    progress_clear();
    printf("%" PRIu64 "\n", count);
    return SUCCESS;
}

int bfs_main(const arguments *given)
{
    return run_job(given, false, search);
}

int sssp_main(const arguments *given)
{
    return run_job(given, true, find_shortest);
}

int widest_main(const arguments *given)
{
    return run_job(given, true, find_widest);
}

int pagerank_main(const arguments *given)
{
    return run_job(given, given->options[OPTION_WEIGHTED], rank);
}

int components_main(const arguments *given)
{
    return run_job(given, false, label);
}

int triangles_main(const arguments *given)
{
    return run_job(given, false, count_triangles);
}
