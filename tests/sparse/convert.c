/* Conversions between all the layouts, against a scalar sort. */
#include "graphs.h"

enum { LAYOUTS = GPUC_CSC + 1, MOST_SETS = 3 };

static gpuc_device *device;
static gpuc_stream *stream;

static const gpuc_type set_types[][MOST_SETS] = {
    {0}, {GPUC_F32}, {GPUC_F64}, {GPUC_U8, GPUC_BYTES(19), GPUC_I32}, {GPUC_BYTES(12)}, {GPUC_F16}};

typedef struct sizes {
    uint32_t rows, columns, edges;
} sizes;

static gpuc_topology new_room(gpuc_device *on, edge_list edges, gpuc_layout layout)
{
    gpuc_topology room = {.layout = layout, .rows = edges.rows, .columns = edges.columns};
    gpuc_view *const views[] = {&room.sources, &room.destinations, &room.offsets};
    const size_t lacking = layout < GPUC_CSR ? 2 : layout == GPUC_CSC;
    const size_t offsets = (size_t)(layout == GPUC_CSC ? edges.columns : edges.rows) + 1;
    for (size_t i = 0; i < LENGTH(views); i++) {
        if (i == lacking)
            continue;
        *views[i] = new_view(on, GPUC_I32, i == 2 ? offsets : edges.count);
        NEED(gpuc_submit(gpuc_device_stream(on), gpuc_cmd_fill(*views[i], gpuc_int(-7))));
    }
    NEED(gpuc_stream_wait(gpuc_device_stream(on)));
    return room;
}

/* The views are those of the device `on`. The seed picks the edges, the data sets, and whether the
 * edges pass through a graph. */
static bool converts(gpuc_device *on, uint64_t seed, graph_shape shape, sizes size,
                     gpuc_layout from, gpuc_layout to)
{
    const edge_list edges =
        random_laid_edges(seed, shape, size.rows, size.columns, size.edges, from);
    const gpuc_topology source = upload_topology(on, edges, from), room = new_room(on, edges, to);
    const gpuc_type *types = set_types[seed % LENGTH(set_types)];
    gpuc_view data[MOST_SETS], moved[MOST_SETS];
    gpuc_sparse_convert_options options = {.edge_data_out = moved, .edge_data = data};
    for (; options.edge_sets < MOST_SETS && types[options.edge_sets]; options.edge_sets++) {
        data[options.edge_sets] = upload_tags(on, types[options.edge_sets], edges.count);
        moved[options.edge_sets] = new_view(on, types[options.edge_sets], edges.count);
    }
    if (from != GPUC_COO && seed % 7 < 2) {
        gpuc_sparse *graph;
        NEED(gpuc_sparse_create(stream, &source, NULL, &graph));
        NEED(gpuc_sparse_export(stream, &room, graph, &options));
        gpuc_sparse_release(graph);
    } else {
        NEED(gpuc_sparse_convert(stream, &room, &source, &options));
    }

    uint32_t *order = order_for(edges, to, true);
    const edge_list expected = pick_edges(edges, order, edges.count);
    bool right = topology_is(on, room, expected) && topology_is(on, source, edges);
    for (uint64_t set = 0; set < options.edge_sets; set++) {
        right &= holds_tags(on, moved[set], types[set], order, edges.count) &&
                 holds_tags(on, data[set], types[set], NULL, edges.count);
        gpuc_buffer_release(data[set].buffer);
        gpuc_buffer_release(moved[set].buffer);
    }
    if (!right)
        tap_note("wrong from layout %d to %d with seed %d and shape %d", from, to, (int)seed,
                 shape);
    release_topology(source);
    release_topology(room);
    free_edges(edges);
    free_edges(expected);
    free(order);
    return right;
}

/* Every `step`th pair of layouts. */
static void test_pairs(gpuc_device *on, sizes size, int step, const char *what)
{
    static uint64_t seed;
    bool right = true;
    for (int pair = (int)(seed % (uint64_t)step); pair < LAYOUTS * LAYOUTS; pair += step, seed++)
        right &= converts(on, seed, (graph_shape)(seed / 6 % SHAPES), size,
                          (gpuc_layout)(pair / LAYOUTS), (gpuc_layout)(pair % LAYOUTS));
    tap_ok(right, "%s: %u x %u with %u edges", what, size.rows, size.columns, size.edges);
}

/* The CPU cuts the keys into buckets, and deals the edges out unless they stay near the diagonal.
 */
static void test_buckets(void)
{
    const sizes all[] = {{20000, 30000, 270000}, {600000, 300000, 9000}, {3, 5, 270000}};
    uint64_t seed = 0;
    for (size_t i = 0; i < LENGTH(all); i++) {
        bool right = true;
        for (int shape = 0; shape < SHAPES; shape++) {
            right &= converts(device, seed++, (graph_shape)shape, all[i], GPUC_COO, GPUC_CSR);
            right &= converts(device, seed++, (graph_shape)shape, all[i], GPUC_CSR, GPUC_CSC);
            seed += shape == 2;
        }
        tap_ok(right, "many buckets: %u x %u with %u edges", all[i].rows, all[i].columns,
               all[i].edges);
    }
}

/* Edges that are sorted but for one pair must not pass for sorted. */
static void test_nearly_sorted(void)
{
    const uint32_t count = 3000, places[] = {0, 1500, count - 2};
    bool right = true;
    for (size_t i = 0; i < LENGTH(places); i++) {
        const edge_list edges = new_edges(count / 3, count, count);
        for (uint32_t edge = 0; edge < count; edge++) {
            edges.sources[edge] = edge / 3;
            edges.destinations[edge] = edge + (edge == places[i]) - (edge == places[i] + 1);
        }
        const gpuc_topology source = upload_topology(device, edges, GPUC_COO);
        const gpuc_topology room = new_room(device, edges, GPUC_CSR);
        NEED(gpuc_sparse_convert(stream, &room, &source, NULL));
        for (uint32_t edge = 0; edge < count; edge++)
            edges.destinations[edge] = edge;
        right &= topology_is(device, room, edges);
        release_topology(source);
        release_topology(room);
        free_edges(edges);
    }
    tap_ok(right, "one pair out of order is put right");
}

/* Interleaved pairs, counted on the device, become the same pairs sorted. */
static void test_in_place(void)
{
    const uint32_t pairs[] = {2, 0, 0, 2, 1, 1, 0, 1, 2, 0, 9, 9};
    const uint32_t sorted[] = {2, 0, 2, 0, 0, 1, 1, 1, 0, 2, 9, 9}, order[] = {0, 4, 3, 2, 1};
    const uint64_t five = 5;
    const gpuc_view all = upload(device, GPUC_U32, pairs, LENGTH(pairs));
    const gpuc_view count = upload(device, GPUC_U64, &five, 1),
                    data = upload_tags(device, GPUC_F64, 5);
    const gpuc_topology source = {
        .rows = 3,
        .columns = 3,
        .sources = gpuc_view_counted(gpuc_view_every(all, 2), count),
        .destinations = gpuc_view_counted(gpuc_view_every(gpuc_view_slice(all, 1, 11), 2), count)};
    gpuc_topology room = source;
    room.layout = GPUC_COO_BY_DESTINATION;
    const gpuc_sparse_convert_options options = {&data, &data, 1, {0}};
    NEED(gpuc_sparse_convert(stream, &room, &source, &options));
    tap_ok(holds(device, all, sorted, LENGTH(sorted)) &&
               holds_tags(device, data, GPUC_F64, order, 5),
           "strided, counted views convert in place");

    /* Each dense result lies over the other end's input. */
    const uint32_t halves[] = {2, 0, 1, 0, 0, 2, 1, 1}, crossed[] = {1, 2, 1, 0, 0, 0, 1, 2};
    NEED(gpuc_write(stream, gpuc_view_slice(all, 0, 8), halves, sizeof halves));
    const gpuc_view low = gpuc_view_slice(all, 0, 4), high = gpuc_view_slice(all, 4, 4);
    NEED(gpuc_sparse_convert(stream,
                             &(gpuc_topology){GPUC_COO_BY_SOURCE, 0, 3, 3, high, low, {0}, {0}},
                             &(gpuc_topology){GPUC_COO, 0, 3, 3, low, high, {0}, {0}}, NULL));
    tap_ok(holds(device, gpuc_view_slice(all, 0, 8), crossed, 8), "results may lie over any input");
    gpuc_buffer_release(all.buffer);
    gpuc_buffer_release(count.buffer);
    gpuc_buffer_release(data.buffer);
}

static void tests(const char *name)
{
    device = open_unstaged(name);
    stream = gpuc_device_stream(device);
    const int step = is_cpu(name) ? 1 : 4;
    test_pairs(device, (sizes){0, 0, 0}, step, "no vertices");
    test_pairs(device, (sizes){4, 0, 0}, step, "no columns");
    test_pairs(device, (sizes){5, 3, 0}, step, "no edges");
    test_pairs(device, (sizes){1, 1, 1}, step, "one loop");
    test_pairs(device, (sizes){40, 23, 300}, 1, "all pairs of layouts");
    test_pairs(device, (sizes){300, 700, 200}, step, "mostly empty groups");
    test_pairs(device, (sizes){200, 200, 5000}, 2 * step - 1, "long groups");
    test_nearly_sorted();
    test_in_place();
    gpuc_device *other = open_unstaged("cpu");
    test_pairs(other, (sizes){30, 50, 200}, step, "another device's views");
    gpuc_device_release(other);
    if (is_cpu(name))
        test_buckets();
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
