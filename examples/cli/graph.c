#include "graph.h"

#include "progress.h"

gpuc_status vertex_values(job *self, gpuc_type type, gpuc_view *values)
{
    gpuc_buffer **const buffer = &self->buffers[self->buffer_count++];
    const gpuc_buffer_options options = {.uninitialized = 1};
    const gpuc_status status =
        gpuc_buffer_create(self->device, type, self->vertices, &options, buffer);
    *values = gpuc_buffer_view(*buffer);
    return status;
}

gpuc_status id_of(const job *self, uint64_t vertex, int64_t *id)
{
    *id = (int64_t)vertex + 1;
    if (!self->file.ids.buffer)
        return GPUC_OK;
    return gpuc_read(self->stream, id, sizeof *id, gpuc_view_slice(self->file.ids, vertex, 1));
}

gpuc_status id_range(const job *self, int64_t *first, int64_t *last)
{
    const gpuc_status status = id_of(self, 0, first);
    return status ? status : id_of(self, self->vertices - 1, last);
}

static int load(job *self, bool with_weights)
{
    const arguments *const given = self->given;
    const gpuc_context_options warnings = {.log = report_warning};
    gpuc_context *context;
    TRY(gpuc_context_create(&warnings, &context));
    const gpuc_status opened =
        gpuc_device_open(context, given->options[OPTION_DEVICE], &self->device);
    gpuc_context_release(context);
    TRY(opened);
    self->stream = gpuc_device_stream(self->device);

    const gpuc_sparse_read_options options = {
        .square = true,
        .symmetrize = given->options[OPTION_UNDIRECTED] != NULL,
        .drop_weights = !with_weights || given->options[OPTION_UNWEIGHTED],
        .progress = reading_progress()};
    TRY(gpuc_sparse_read(self->stream, given->operands[0], &options, &self->graph, &self->file));
    self->vertices = gpuc_sparse_describe(self->graph).rows;
    self->weights = gpuc_sparse_edge_data(self->graph, 0);
    return SUCCESS;
}

int run_job(const arguments *given, bool with_weights, int (*work)(job *))
{
    job self = {.given = given};
    progress_start();
    int status = load(&self, with_weights);
    if (status == SUCCESS)
        status = work(&self);
    progress_clear();
    while (self.buffer_count)
        gpuc_buffer_release(self.buffers[--self.buffer_count]);
    gpuc_sparse_release(self.graph);
    gpuc_device_release(self.device);
    return status;
}
