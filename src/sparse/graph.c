/* ---- Making sparse graphs, and their data sets ---- */
#include "graph.h"

static void gpuc__release_sets(const gpuc_sparse *graph, const gpuc__sets *sets)
{
    for (size_t i = 0; i < sets->count; i++)
        gpuc__release(sets->views[i].buffer);
    gpuc__free(graph->device->host, sets->views);
}

static void gpuc__sparse_destroy(gpuc__object *object)
{
    gpuc_sparse *graph = (gpuc_sparse *)object;
    gpuc_buffer *const buffers[] = {graph->sides[0].offsets.buffer,
                                    graph->sides[0].neighbors.buffer,
                                    graph->sides[1].offsets.buffer,
                                    graph->sides[1].neighbors.buffer,
                                    graph->order.buffer,
                                    graph->old_vertices.buffer,
                                    graph->old_edges.buffer};
    for (size_t i = 0; i < GPUC__LENGTH(buffers); i++)
        gpuc_buffer_release(buffers[i]);
    gpuc__release_sets(graph, &graph->vertex_sets);
    gpuc__release_sets(graph, &graph->edge_sets);
    pthread_mutex_destroy(&graph->mutex);
    gpuc__free_child(graph->device, graph);
}

void gpuc_sparse_retain(gpuc_sparse *graph)
{
    gpuc__retain(graph);
}

void gpuc_sparse_release(gpuc_sparse *graph)
{
    if (graph)
        gpuc__release_in(graph->device, graph);
}

GPUC__SHARED gpuc__chain gpuc__sparse_begin(gpuc_stream *stream, const gpuc_sparse *graph)
{
    gpuc__chain chain = gpuc__chain_begin(stream);
    GPUC__REFUSE_IF(&chain, graph->device != stream->device,
                    "graph is on another device (%s), not on the stream's (%s)",
                    graph->device->choice->info.id, stream->device->choice->info.id);
    return chain;
}

GPUC__SHARED gpuc_status gpuc__sparse_end(gpuc__chain *chain, const char *name, gpuc_sparse *made,
                                          gpuc_sparse **result)
{
    gpuc__chain_trim(chain);
    const gpuc_status status = gpuc__chain_end(chain, name);
    if (status)
        gpuc_sparse_release(made);
    else
        *result = made;
    return status;
}

/* ---- Data sets */

static gpuc_view gpuc__sparse_hold(gpuc__chain *chain, gpuc_view view, bool borrow)
{
    const bool copies = !borrow && !gpuc__chain_owns(chain, view);
    return gpuc__chain_keep(chain, copies ? gpuc__chain_copy(chain, view) : view);
}

GPUC__SHARED uint64_t gpuc__sparse_append(gpuc__chain *chain, gpuc_sparse *graph, gpuc__sets *sets,
                                          gpuc_view data, bool borrow)
{
    data = gpuc__sparse_hold(chain, data, borrow);
    if (!data.buffer)
        return 0;
    /* Once it is listed, another stream may use it. */
    GPUC__LINK(chain, gpuc_stream_wait(chain->stream));
    pthread_mutex_lock(&graph->mutex);
    const size_t set = sets->count;
    GPUC__LINK(chain, gpuc__grow(graph->device->host, &sets->views, &sets->capacity, set + 1,
                                 sizeof *sets->views));
    if (!chain->status)
        sets->views[sets->count++] = data;
    pthread_mutex_unlock(&graph->mutex);
    if (chain->status)
        gpuc_buffer_release(data.buffer);
    return set;
}

static gpuc_status gpuc__sparse_add(const char *name, gpuc_stream *stream, gpuc_sparse *graph,
                                    bool for_edges, gpuc_view data,
                                    const gpuc_sparse_data_options *options, uint64_t *set)
{
    GPUC__DEFAULTS(gpuc_sparse_data_options, options);
    if (!stream || !graph)
        return gpuc__refuse("%s: %s is NULL", name, stream ? "graph" : "stream");
    gpuc__chain chain = gpuc__sparse_begin(stream, graph);
    GPUC__REFUSE_IF(&chain, !gpuc__is_zero(options->reserved, sizeof options->reserved),
                    "options->reserved must be zero");
    data = gpuc__check_data(&chain, data, "data", for_edges ? graph->edges : graph->rows,
                            for_edges ? "edges" : "vertices");
    const uint64_t added =
        gpuc__sparse_append(&chain, graph, for_edges ? &graph->edge_sets : &graph->vertex_sets,
                            gpuc__chain_bring(&chain, data), options->borrow);
    if (set && !chain.status)
        *set = added;
    return gpuc__chain_end(&chain, name);
}

gpuc_status gpuc_sparse_add_vertex_data(gpuc_stream *stream, gpuc_sparse *graph, gpuc_view data,
                                        const gpuc_sparse_data_options *options, uint64_t *set)
{
    return gpuc__sparse_add(__func__, stream, graph, false, data, options, set);
}

gpuc_status gpuc_sparse_add_edge_data(gpuc_stream *stream, gpuc_sparse *graph, gpuc_view data,
                                      const gpuc_sparse_data_options *options, uint64_t *set)
{
    return gpuc__sparse_add(__func__, stream, graph, true, data, options, set);
}

/* Locking changes nothing that a caller can see. */
static pthread_mutex_t *gpuc__sparse_mutex(const gpuc_sparse *graph)
{
    return (pthread_mutex_t *)(uintptr_t)&graph->mutex;
}

static gpuc_view gpuc__sparse_set(const gpuc_sparse *graph, const gpuc__sets *sets, uint64_t set)
{
    pthread_mutex_lock(gpuc__sparse_mutex(graph));
    const gpuc_view view = set < sets->count ? sets->views[set] : gpuc__no_view;
    pthread_mutex_unlock(gpuc__sparse_mutex(graph));
    return view;
}

gpuc_view gpuc_sparse_vertex_data(const gpuc_sparse *graph, uint64_t set)
{
    return graph ? gpuc__sparse_set(graph, &graph->vertex_sets, set) : gpuc__no_view;
}

gpuc_view gpuc_sparse_edge_data(const gpuc_sparse *graph, uint64_t set)
{
    return graph ? gpuc__sparse_set(graph, &graph->edge_sets, set) : gpuc__no_view;
}

gpuc_sparse_info gpuc_sparse_describe(const gpuc_sparse *graph)
{
    gpuc_sparse_info info = {0};
    if (!graph)
        return info;
    info.rows = graph->rows;
    info.columns = graph->columns;
    info.edges = graph->edges;
    info.stored = graph->stored;
    info.symmetric = graph->symmetric;
    pthread_mutex_lock(gpuc__sparse_mutex(graph));
    info.vertex_sets = graph->vertex_sets.count;
    info.edge_sets = graph->edge_sets.count;
    pthread_mutex_unlock(gpuc__sparse_mutex(graph));
    return info;
}

/* ---- Making one */

GPUC__SHARED gpuc_sparse *gpuc__sparse_of(gpuc__edges *edges, bool borrow)
{
    gpuc__chain *chain = edges->chain;
    gpuc_device *device = chain->stream->device;
    gpuc__edges_index(edges);
    gpuc_sparse *graph = chain->status ? NULL : GPUC__NEW(device->host, gpuc_sparse, 1);
    if (!graph) {
        GPUC__LINK(chain, GPUC_ERROR_MEMORY);
        return NULL;
    }
    gpuc__object_init(&graph->object, gpuc__sparse_destroy);
    pthread_mutex_init(&graph->mutex, NULL);
    gpuc__retain(device);
    graph->device = device;
    graph->rows = edges->extents[0];
    graph->columns = edges->extents[1];
    graph->edges = edges->count;
    graph->stored = edges->major ? GPUC_CSC : GPUC_CSR;

    gpuc__adjacency *side = &graph->sides[edges->major];
    gpuc__chain_free(chain, edges->ends[edges->major]);
    side->offsets = gpuc__sparse_hold(chain, edges->offsets, borrow);
    side->neighbors = gpuc__sparse_hold(chain, edges->ends[!edges->major], borrow);
    side->sorted = edges->sorted;
    for (uint64_t set = 0; set < edges->sets; set++)
        gpuc__sparse_append(chain, graph, &graph->edge_sets, edges->data[set], borrow);
    if (!chain->status)
        return graph;
    gpuc_sparse_release(graph);
    return NULL;
}

GPUC__SHARED gpuc_sparse *gpuc__sparse_build(gpuc__chain *chain, const gpuc_topology *topology,
                                             const gpuc_sparse_options *options)
{
    const bool symmetric = options->symmetrize || options->symmetric;
    const uint8_t *flags = options->reserved_flags;
    GPUC__REFUSE_IF(chain,
                    flags[0] || flags[1] || flags[2] ||
                        !gpuc__is_zero(options->reserved, sizeof options->reserved),
                    "options->reserved must be zero");
    GPUC__REFUSE_IF(chain, symmetric && topology->rows != topology->columns,
                    "topology has %" PRIu64 " rows and %" PRIu64
                    " columns, and must be square to be symmetric",
                    topology->rows, topology->columns);
    gpuc__edges edges = gpuc__load_topology(chain, topology, "topology");
    gpuc__check_sets(&edges, options->edge_data, options->edge_sets, "edge_data");
    for (uint64_t set = 0; set < edges.sets; set++)
        edges.data[set] = gpuc__chain_bring(chain, edges.data[set]);

    const int major = edges.major == GPUC__DESTINATIONS;
    if (edges.major != GPUC__UNGROUPED && !options->symmetrize)
        gpuc__edges_survey(&edges);
    if (options->drop_loops)
        gpuc__edges_where(&edges, GPUC_UNEQUAL);
    if (options->symmetrize)
        gpuc__edges_mirror(&edges);
    if (edges.major != major || options->symmetrize || options->drop_loops ||
        options->drop_duplicates)
        gpuc__edges_sort(&edges, major);
    if (options->drop_duplicates)
        gpuc__edges_drop_duplicates(&edges);
    gpuc_sparse *graph = gpuc__sparse_of(&edges, options->borrow);
    gpuc__free(chain->stream->device->host, edges.data);
    if (graph)
        graph->symmetric = symmetric;
    return graph;
}

gpuc_status gpuc_sparse_create(gpuc_stream *stream, const gpuc_topology *topology,
                               const gpuc_sparse_options *options, gpuc_sparse **graph)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(topology);
    GPUC__REQUIRE(graph);
    GPUC__DEFAULTS(gpuc_sparse_options, options);
    gpuc__chain chain = gpuc__chain_begin(stream);
    return gpuc__sparse_end(&chain, __func__, gpuc__sparse_build(&chain, topology, options), graph);
}
