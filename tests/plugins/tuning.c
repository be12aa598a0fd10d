/* Every launch shape of the shipped template changes how its command runs, and not its result. */
#include "../cuda/card.h"

enum { COUNT = 20000 };

GPUC_MAP(third, float, (in(float, x)), { return x / 3; });
GPUC_FOR_EACH(halve, (index(i), out(float, x)), { x[i] /= 2; });

/* A binary tree: each vertex's parent has half its number. */
static void search(gpuc_device *device, gpuc_view depths, gpuc_view order)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_topology edges = {
        .rows = COUNT, .columns = COUNT, .sources = depths, .destinations = order};
    gpuc_sparse *graph;
    run(device, gpuc_cmd_sequence(depths, &(gpuc_sequence_options){.batch = 2}));
    NEED(gpuc_sparse_create(stream, &edges, NULL, &graph));
    NEED(gpuc_sparse_bfs(stream, depths, graph, 0, NULL, NULL));
    gpuc_sparse_release(graph);
}

/* Runs the command that the shape is for. */
static void run_sample(gpuc_device *device, const char *id, gpuc_view all)
{
    const gpuc_view to = gpuc_view_slice(all, 0, COUNT), from = gpuc_view_slice(all, COUNT, COUNT);
    const gpuc_view order = gpuc_view_as(gpuc_view_slice(all, 2 * COUNT, COUNT), GPUC_I32);
    const gpuc_view count = gpuc_view_as(gpuc_view_slice(all, 3 * COUNT, 2), GPUC_U64);
    const gpuc_view places = gpuc_view_as(to, GPUC_I32),
                    half = gpuc_view_slice(order, 0, COUNT / 2);
    const gpuc_histogram_options bins = {.lower = gpuc_real(0), .upper = gpuc_real(1)};
    const struct {
        const char *id;
        gpuc_command command;
    } samples[] = {
        {"fill.launch", gpuc_cmd_fill(to, gpuc_real(1))},
        {"copy.launch", gpuc_cmd_copy(gpuc_view_every(to, 2), gpuc_view_every(from, 2), NULL)},
        {"sequence.launch", gpuc_cmd_sequence(to, NULL)},
        {"transform.launch", gpuc_cmd_transform(to, from, &third, NULL)},
        {"for_each.launch", gpuc_cmd_for_each(&from, 1, &halve, NULL)},
        {"reduce.launch", gpuc_cmd_reduce(gpuc_view_slice(to, 0, 1), from, NULL)},
        {"scan.launch", gpuc_cmd_scan(to, from, NULL)},
        {"select.launch", gpuc_cmd_select(places, count, order, NULL)},
        {"sort.launch", gpuc_cmd_sort(to, from, NULL)},
        {"merge.launch", gpuc_cmd_merge(places, half, half, NULL)},
        {"gather.launch", gpuc_cmd_gather(to, from, order, NULL)},
        {"scatter.launch", gpuc_cmd_scatter(to, from, order, NULL)},
        {"histogram.launch", gpuc_cmd_histogram(gpuc_view_slice(places, 0, 50), from, &bins)},
        {"bound.launch", gpuc_cmd_lower_bound(places, order, order, NULL)},
        {"spmv.launch", gpuc_cmd_spmv(gpuc_view_slice(to, 0, COUNT - 1), order,
                                      gpuc_view_slice(order, 0, COUNT - 1), from, NULL)},
    };
    for (size_t i = 0; i < LENGTH(samples); i++)
        if (!strcmp(id, samples[i].id))
            run(device, samples[i].command);
    if (!strcmp(id, "frontier.launch"))
        search(device, places, order);
}

typedef struct outcome {
    unsigned narrow; /* launches of 64 threads */
    uint32_t words[3 * COUNT + 2];
} outcome;

static void try_shape(const char *id, const char *templates, outcome *result)
{
    gpuc_device *device = open_card("cuda", templates);
    const gpuc_view all = new_view(device, GPUC_F32, LENGTH(result->words));
    for (uint32_t i = 0; i < COUNT; i++) {
        const float real = 1.0f / (float)(1 + i * 7919 % 1009);
        result->words[i] = 0;
        memcpy(&result->words[COUNT + i], &real, sizeof real);
        result->words[2 * COUNT + i] = i;
    }
    result->words[3 * COUNT] = result->words[3 * COUNT + 1] = 0;
    NEED(gpuc_write(gpuc_device_stream(device), all, result->words, sizeof result->words));
    uint64_t index = sim_launch_count();
    run_sample(device, id, all);
    NEED(gpuc_read(gpuc_device_stream(device), result->words, sizeof result->words, all));
    result->narrow = 0;
    for (sim_launch launch; sim_launch_get(index, &launch); index++)
        result->narrow += launch.block[0] == 64;
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}

int main(void)
{
    static outcome shipped, changed;
    gpuc_device *device = open_card("cuda", NULL);
    const gpuc_definition *definitions;
    size_t count;
    NEED(gpuc_device_definitions(device, &definitions, &count));
    tap_ok(count > 0, "the template has %zu definitions", count);
    for (size_t i = 0; i < count; i++) {
        const char *id = definitions[i].id;
        char templates[300];
        snprintf(templates, sizeof templates, DEFINE_EVERYWHERE("<define id='%s'>64,8</define>"),
                 id);
        try_shape(id, NULL, &shipped);
        try_shape(id, templates, &changed);
        tap_ok(changed.narrow > shipped.narrow, "%s sets the threads of its command", id);
        tap_ok(!memcmp(shipped.words, changed.words, sizeof shipped.words), "and changes no bit");
    }
    gpuc_device_release(device);
    return tap_done();
}
