/* Holds SpMV to its bytes moved, and it and the sparse algorithms to their balance of work, with no
 * compiler at hand. The graphs are large enough for every launch to have many blocks, so each
 * result is also compared with the CPU's. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"

enum { VERTICES = 1 << 13, DEGREE = 8, EDGES = VERTICES * DEGREE, PATH = 100 };

typedef struct shape {
    const char *name;
    uint32_t vertices;
    uint32_t (*degree)(uint32_t vertex);
    uint32_t (*neighbor)(uint32_t vertex, uint32_t number);
} shape;

static uint32_t mix(uint32_t a, uint32_t b)
{
    uint64_t bits = ((uint64_t)a << 32 | b) * 0x9e3779b97f4a7c15u + 1;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9u;
    return (uint32_t)(bits >> 32);
}

static uint32_t even_degree(uint32_t vertex)
{
    (void)vertex;
    return DEGREE;
}

static uint32_t star_degree(uint32_t vertex)
{
    return vertex ? 0 : EDGES;
}

static uint32_t skewed_degree(uint32_t vertex)
{
    return VERTICES / (vertex + 1);
}

static uint32_t dense_degree(uint32_t vertex)
{
    return 12 * even_degree(vertex);
}

static uint32_t path_degree(uint32_t vertex)
{
    return vertex < PATH;
}

static uint32_t anywhere(uint32_t vertex, uint32_t number)
{
    return mix(vertex, number) % VERTICES;
}

static uint32_t anywhere_in_dense(uint32_t vertex, uint32_t number)
{
    return anywhere(vertex, number) / 8;
}

static uint32_t mostly_hubs(uint32_t vertex, uint32_t number)
{
    return anywhere(vertex, number) >> mix(number, vertex) % 4 * 3;
}

static uint32_t following(uint32_t vertex, uint32_t number)
{
    return vertex + number + 1;
}

static uint32_t first_few(uint32_t vertex, uint32_t number)
{
    return (vertex + number) % 4;
}

static const shape even = {"an even graph", VERTICES, even_degree, anywhere};
static const shape star = {"a star", EDGES + 1, star_degree, following};
static const shape skewed = {"a skewed graph", VERTICES, skewed_degree, mostly_hubs};

/* A graph on a device, with room for results. */
typedef struct scene {
    gpuc_stream *stream;
    gpuc_sparse *graph;
    gpuc_view offsets, indices, weights, x, y, ids, parents;
} scene;

static gpuc_view upload(gpuc_device *device, gpuc_type type, const uint32_t *words, uint64_t count)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view given = new_view(device, GPUC_U32, count), view = new_view(device, type, count);
    NEED(gpuc_write(stream, given, words, count * sizeof *words));
    run(device, gpuc_cmd_convert(view, given, NULL));
    gpuc_buffer_release(given.buffer);
    return view;
}

static scene set_scene(gpuc_device *device, const shape *kind, gpuc_type type)
{
    static uint32_t offsets[2 * EDGES], indices[2 * EDGES], numbers[2 * EDGES];
    uint32_t edges = 0;
    for (uint32_t vertex = 0; vertex < kind->vertices; offsets[++vertex] = edges)
        for (uint32_t number = 0; number < kind->degree(vertex); number++)
            indices[edges++] = kind->neighbor(vertex, number);
    for (uint32_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = (1 << 20) + mix(i, 0) % (1 << 20);

    scene made = {.stream = gpuc_device_stream(device),
                  .offsets = upload(device, GPUC_U32, offsets, kind->vertices + 1),
                  .indices = upload(device, GPUC_U32, indices, edges),
                  .weights = upload(device, type, numbers, edges),
                  .x = upload(device, type, numbers, kind->vertices),
                  .y = new_view(device, type, kind->vertices),
                  .ids = new_view(device, GPUC_U32, kind->vertices),
                  .parents = new_view(device, GPUC_U32, kind->vertices)};
    const gpuc_topology topology = {.layout = GPUC_CSR,
                                    .rows = kind->vertices,
                                    .columns = kind->vertices,
                                    .destinations = made.indices,
                                    .offsets = made.offsets};
    NEED(gpuc_sparse_create(made.stream, &topology, &(gpuc_sparse_options){.borrow = 1},
                            &made.graph));
    return made;
}

static void strike_scene(const scene *made)
{
    const gpuc_view views[] = {made->offsets, made->indices, made->weights, made->x,
                               made->y,       made->ids,     made->parents};
    gpuc_sparse_release(made->graph);
    for (size_t i = 0; i < LENGTH(views); i++)
        gpuc_buffer_release(views[i].buffer);
}

static uint64_t digest(const scene *on, gpuc_view view)
{
    static uint32_t words[4 * EDGES];
    uint64_t hash = 0;
    NEED(gpuc_read(on->stream, words, sizeof words, view));
    for (uint64_t i = 0; i < view.count * GPUC_TYPE_SIZE(view.type) / 4; i++)
        hash = (hash ^ words[i]) * 0x100000001b3u + (hash >> 32);
    return hash;
}

/* ---- The jobs, each of which gives a digest of its results ---- */

static uint64_t multiply(const scene *on)
{
    NEED(gpuc_submit(on->stream, gpuc_cmd_spmv(on->y, on->offsets, on->indices, on->x,
                                               &(gpuc_spmv_options){.values = on->weights})));
    return digest(on, on->y);
}

static uint64_t search(const scene *on)
{
    NEED(gpuc_sparse_bfs(on->stream, on->ids, on->graph, 0,
                         &(gpuc_bfs_options){.parents = on->parents}, NULL));
    return digest(on, on->ids) + 3 * digest(on, on->parents);
}

static uint64_t find_paths(const scene *on)
{
    NEED(gpuc_sparse_sssp(on->stream, on->y, on->graph, 0,
                          &(gpuc_path_options){.weights = on->weights}, NULL));
    return digest(on, on->y);
}

static uint64_t find_components(const scene *on)
{
    NEED(gpuc_sparse_components(on->stream, on->ids, on->graph, NULL, NULL));
    return digest(on, on->ids);
}

static uint64_t count_triangles(const scene *on)
{
    uint64_t count;
    NEED(gpuc_sparse_triangles(on->stream, &count, on->graph, NULL));
    return count;
}

/* ---- Counting ---- */

/* Of the sparse kernels alone. Bytes are those of the 32-byte sectors that warps touch. */
typedef struct effort {
    uint64_t edges, kernels, read, written, atomics;
    uint64_t loads;   /* a warp each */
    uint64_t busiest; /* the instructions of the busiest warp of any launch */
    bool right;
} effort;

static gpuc_device *card, *cpu;

static effort measure(uint64_t (*job)(const scene *), const shape *kind, gpuc_type type)
{
    const scene on_card = set_scene(card, kind, type), on_cpu = set_scene(cpu, kind, type);
    uint64_t next = sim_launch_count();
    effort sum = {.edges = on_card.indices.count, .right = job(&on_card) == job(&on_cpu)};
    for (sim_launch launch; sim_launch_get(next, &launch); next++) {
        const sim_counters *counters = &launch.counters;
        if (strncmp(launch.kernel, "sparse_", strlen("sparse_")) != 0)
            continue;
        sum.kernels++;
        sum.read += 32 * counters->loads.sectors;
        sum.written += 32 * counters->stores.sectors;
        sum.loads += counters->loads.requests;
        sum.atomics += counters->atomics;
        sum.busiest = counters->busiest_warp > sum.busiest ? counters->busiest_warp : sum.busiest;
    }
    strike_scene(&on_card);
    strike_scene(&on_cpu);
    return sum;
}

static void hold(const effort *sum, bool holds, const char *job, const shape *kind,
                 const char *claim)
{
    if (!tap_ok(sum->right && sum->kernels && holds, "%s on %s: %s", job, kind->name, claim))
        tap_note("%s; %lu kernels read %lu bytes in %lu loads and wrote %lu; %lu atomics; %lu "
                 "instructions in the busiest warp",
                 sum->right ? "right" : "wrong", sum->kernels, sum->read, sum->loads, sum->written,
                 sum->atomics, sum->busiest);
}

/* The columns are so few that x is one sector, which a warp fetches for each 32 edges. A tile also
 * searches for its cut, and writes that and its totals, a sector each. */
static void hold_bytes(shape kind, gpuc_type type)
{
    kind.neighbor = first_few;
    const effort sum = measure(multiply, &kind, type);
    const uint64_t size = GPUC_TYPE_SIZE(type), written = size * kind.vertices;
    const uint64_t moved = (4 + size + 1) * sum.edges + 4 * (uint64_t)kind.vertices + written;
    tap_note("%.1f%% of the least bytes", 100.0 * (double)(sum.read + sum.written) / (double)moved);
    hold(&sum,
         sum.kernels == 3 && !sum.atomics && sum.written >= written &&
             sum.read + sum.written >= moved && 100 * (sum.read + sum.written) <= 105 * moved,
         type == GPUC_F32 ? "SpMV of f32" : "SpMV of f64", &kind, "within 5% of the least bytes");
}

/* One block with the hub to itself would take 256 turns, and one thread 65536. */
static void hold_balance(const char *name, uint64_t (*job)(const scene *), uint64_t most)
{
    const shape *const kinds[] = {&even, &star, &skewed};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const effort sum = measure(job, kinds[i], i == 2 ? GPUC_F64 : GPUC_F32);
        char claim[100];
        snprintf(claim, sizeof claim, "no warp runs more than %lu instructions", most);
        hold(&sum, sum.busiest <= most, name, kinds[i], claim);
    }
}

/* The update that ends a round reads three numbers of each vertex and writes two. */
static void hold_ranking(void)
{
    const scene on = set_scene(card, &even, GPUC_F32);
    uint64_t next = sim_launch_count(), least = 0, touched = 0, wide = 0;
    NEED(gpuc_sparse_pagerank(on.stream, on.y, on.graph,
                              &(gpuc_pagerank_options){.rounds = gpuc_int(1)}, NULL));
    for (sim_launch launch; sim_launch_get(next, &launch); next++) {
        const sim_traffic *loads = &launch.counters.loads, *stores = &launch.counters.stores;
        if (!strstr(launch.kernel, "sparse_rank"))
            continue;
        least += 5 * sizeof(float) * VERTICES;
        touched += 32 * (loads->sectors + stores->sectors);
        wide += loads->by_width[4] + stores->by_width[4];
    }
    tap_ok(least && wide == least && 100 * touched <= 105 * least,
           "PageRank's update: within 5%% of the least bytes, 16 at a time");
    strike_scene(&on);
}

static void hold_searches(void)
{
    const effort hub = measure(search, &star, GPUC_F32);
    hold(&hub, hub.atomics <= EDGES + EDGES / 100, "BFS", &star,
         "an atomic for each leaf, and 1% more for the frontier");

    static const shape dense = {"a dense graph", VERTICES / 8, dense_degree, anywhere_in_dense};
    const effort turned = measure(search, &dense, GPUC_F32);
    hold(&turned, turned.atomics <= dense.vertices + dense.vertices / 4, "BFS", &dense,
         "bottom-up, a vertex gets about one offer");

    static const shape lone = {"a path among many vertices", VERTICES, path_degree, following};
    static const shape lost = {"a path among eight times as many", 8 * VERTICES, path_degree,
                               following};
    const effort few = measure(find_paths, &lone, GPUC_F32),
                 many = measure(find_paths, &lost, GPUC_F32);
    hold(&few, few.kernels <= 9, "SSSP", &lone, "one step takes all its rounds");
    /* Most of that is each warp's look at the state. A pass in each round would cost 400. */
    hold(&many, many.read <= few.read + 32 * (uint64_t)lost.vertices, "SSSP", &lost,
         "a vertex costs 32 bytes in all the rounds together");
}

int main(void)
{
    setenv("GPUCORE_NVRTC", "no-such-library.so", 1);
    card = open_card("cuda:0", NULL);
    cpu = open_device("cpu", NULL);
    for (size_t i = 0; i < 2; i++) {
        hold_bytes(even, i ? GPUC_F64 : GPUC_F32);
        hold_bytes(star, i ? GPUC_F64 : GPUC_F32);
        hold_bytes(skewed, i ? GPUC_F64 : GPUC_F32);
    }
    hold_balance("SpMV", multiply, 1600);
    hold_balance("BFS", search, 8000);
    hold_balance("SSSP", find_paths, 8000);
    hold_balance("components", find_components, 3000);
    hold_balance("triangles", count_triangles, 5000);
    hold_ranking();
    hold_searches();
    gpuc_device_release(card);
    gpuc_device_release(cpu);
    return tap_done();
}
