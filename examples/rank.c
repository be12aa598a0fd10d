/* Builds a graph from COO arrays, converts it to CSC, and ranks its vertices. */
#include "example.h"

enum { PAGES = 6, LINKS = 10 };

/* Page 5 links to nothing, and nothing links to page 4. */
static const uint32_t sources[LINKS] = {2, 0, 3, 1, 4, 0, 2, 4, 3, 1};
static const uint32_t destinations[LINKS] = {0, 2, 2, 2, 3, 1, 5, 0, 5, 3};
static const float clicks[LINKS] = {8, 3, 2, 5, 1, 1, 2, 3, 2, 5};

static gpuc_sparse *build(gpuc_device *device)
{
    const gpuc_topology coo = {.layout = GPUC_COO,
                               .rows = PAGES,
                               .columns = PAGES,
                               .sources = upload(device, GPUC_U32, sources, LINKS),
                               .destinations = upload(device, GPUC_U32, destinations, LINKS)};
    const gpuc_view weights = upload(device, GPUC_F32, clicks, LINKS);
    const gpuc_sparse_options options = {.edge_data = &weights, .edge_sets = 1};
    gpuc_sparse *graph;
    TRY(gpuc_sparse_create(gpuc_device_stream(device), &coo, &options, &graph));
    gpuc_buffer_release(coo.sources.buffer);
    gpuc_buffer_release(coo.destinations.buffer);
    gpuc_buffer_release(weights.buffer);
    return graph;
}

static void show_links(gpuc_device *device, gpuc_sparse *graph)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_topology csc = {.layout = GPUC_CSC,
                               .rows = PAGES,
                               .columns = PAGES,
                               .sources = new_view(device, GPUC_U32, LINKS),
                               .offsets = new_view(device, GPUC_U32, PAGES + 1)};
    const gpuc_view stored = gpuc_sparse_edge_data(graph, 0);
    const gpuc_view moved = new_view(device, GPUC_F32, LINKS);
    const gpuc_sparse_convert_options options = {
        .edge_data_out = &moved, .edge_data = &stored, .edge_sets = 1};
    TRY(gpuc_sparse_export(stream, &csc, graph, &options));

    uint32_t *offsets = fetch(stream, csc.offsets), *from = fetch(stream, csc.sources);
    float *weights = fetch(stream, moved);
    for (int page = 0; page < PAGES; page++) {
        printf("into %d:", page);
        for (uint32_t link = offsets[page]; link < offsets[page + 1]; link++)
            printf(" %u (%g)", from[link], (double)weights[link]);
        printf("\n");
    }
    free(offsets);
    free(from);
    free(weights);
    gpuc_buffer_release(csc.sources.buffer);
    gpuc_buffer_release(csc.offsets.buffer);
    gpuc_buffer_release(moved.buffer);
}

static void show_ranks(gpuc_device *device, gpuc_sparse *graph)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view view = new_view(device, GPUC_F32, PAGES);
    const gpuc_pagerank_options options = {.weights = gpuc_sparse_edge_data(graph, 0)};
    TRY(gpuc_sparse_pagerank(stream, view, graph, &options, NULL));
    float *ranks = fetch(stream, view);
    for (int page = 0; page < PAGES; page++)
        printf("rank %d: %.3f\n", page, (double)ranks[page]);
    free(ranks);
    gpuc_buffer_release(view.buffer);
}

int main(void)
{
    gpuc_device *device;
    TRY(gpuc_device_open(NULL, NULL, &device));
    gpuc_sparse *graph = build(device);
    show_links(device, graph);
    show_ranks(device, graph);
    gpuc_sparse_release(graph);
    gpuc_device_release(device);
}
