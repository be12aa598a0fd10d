/* PageRank: its bits and rounds against a scalar model, and its defaults against the limit. */
#include "pagerank.h"

/* For each end, the sum in the fixed order of its edges' terms, which are in that end's order. */
static void sum_groups(double *sums, double *terms, const uint32_t *offsets, const scene *s)
{
    for (uint32_t v = 0; v < s->edges.rows; v++)
        sums[v] = pairwise_sum(terms + offsets[v], offsets[v + 1] - offsets[v], s->type);
}

static void normalize(double *values, uint32_t count, gpuc_type type)
{
    double *terms = memcpy(new_array(count, 8), values, count * sizeof *values);
    const double sum = pairwise_sum(terms, count, type);
    for (uint32_t i = 0; i < count; i++)
        values[i] = rounded(values[i] / sum, type);
    free(terms);
}

/* Rounds as the steps' specification says. The scene's edges are sorted by destination. */
static gpuc_sparse_report model(const scene *s, double *ranks, const double *jumps, double damping,
                                double tolerance, uint64_t max_rounds)
{
#define R(value) rounded(value, s->type)
    const edge_list edges = s->edges;
    const uint32_t n = edges.rows;
    uint32_t *in = offsets_for(edges, GPUC_CSC), *out = offsets_for(edges, GPUC_CSR);
    uint32_t *by_source = order_for(edges, GPUC_CSR, true);
    double *terms = new_array(edges.count + n, 8), *totals = new_array(n, 8),
           *sums = new_array(n, 8);
    for (uint32_t e = 0; e < edges.count; e++)
        terms[e] = weight_of(s, by_source[e]);
    sum_groups(totals, terms, out, s);

    const double d = R(damping), even = R(1.0 / n), least = R(R(1 - d) * even);
    gpuc_sparse_report report = {.rounds = 0};
    while (report.rounds < max_rounds && (!report.rounds || report.residual > tolerance)) {
        size_t dangling = 0;
        for (uint32_t v = 0; v < n; v++)
            if (totals[v] == 0)
                terms[dangling++] = ranks[v];
        const double jump = R(R(1 - d) + R(d * pairwise_sum(terms, dangling, s->type)));
        for (uint32_t e = 0; e < edges.count; e++) {
            const uint32_t from = edges.sources[e];
            terms[e] = totals[from] == 0 ? 0 : R(weight_of(s, e) * R(ranks[from] / totals[from]));
        }
        sum_groups(sums, terms, in, s);
        report.residual = 0;
        report.rounds++;
        for (uint32_t v = 0; v < n; v++) {
            const double rank = R(R(d * sums[v]) + R(jump * (jumps ? jumps[v] : even)));
            const double change = fabs(R(rank - ranks[v])) / fmax(rank, least);
            report.residual = fmax(report.residual, rounded(change, GPUC_F32));
            ranks[v] = rank;
        }
    }
    free(in), free(out), free(by_source), free(terms), free(totals), free(sums);
    return report;
}

/* A third of them are 0. */
static double *random_amounts(uint64_t *state, uint32_t count, gpuc_type type)
{
    double *amounts = new_array(count, sizeof *amounts);
    for (uint32_t i = 0; i < count; i++)
        amounts[i] =
            i && !random_below(state, 3) ? 0 : rounded(0.1 + random_below(state, 99) / 7.0, type);
    return amounts;
}

static void count_calls(void *user, const gpuc_sparse_report *so_far)
{
    *(uint64_t *)user += so_far->rounds == *(uint64_t *)user + 1;
}

static void follows_model(const scene *s, uint32_t seed, uint64_t stride, bool brief)
{
    const uint32_t n = s->edges.rows;
    const gpuc_view result = new_strided(s->device, s->type, n, stride);
    uint64_t state = seed, calls = 0;
    gpuc_pagerank_options options = {.weights = s->stored_weights,
                                     .progress = {count_calls, &calls}};
    double *ranks = random_amounts(&state, n, s->type), *jumps = NULL;
    if (seed % 4 == 1) {
        void *guess = as_type(ranks, n, s->type);
        NEED(gpuc_write(s->stream, options.guess = result, guess, n * sizeof(double)));
        normalize(ranks, n, s->type);
        free(guess);
    }
    for (uint32_t v = 0; !options.guess.buffer && v < n; v++)
        ranks[v] = rounded(1.0 / n, s->type);
    if (seed % 3 == 1) {
        jumps = random_amounts(&state, n, s->type);
        options.personalization = upload_reals(s->device, s->type, jumps, n);
        normalize(jumps, n, s->type);
    }
    const double damping = seed % 2 ? 0.85 : 0.5;
    if (seed % 2 == 0)
        options.damping = gpuc_real(damping);
    const bool exact = seed % 3 == 0, cut_short = seed % 7 == 4;
    if (exact)
        options.rounds = gpuc_uint(brief ? seed : 2 * seed);
    else
        options.tolerance = cut_short ? 1e-30 : brief ? 0.05 : 1e-4;
    options.max_rounds = cut_short && !exact ? 2 : 0;

    gpuc_sparse_report report;
    const gpuc_status status = gpuc_sparse_pagerank(s->stream, result, s->graph, &options, &report);
    const gpuc_sparse_report expected =
        model(s, ranks, jumps, damping, exact ? -1 : options.tolerance,
              exact       ? options.rounds.as.u64
              : cut_short ? 2
                          : 1000);
    const bool as_it_should = options.max_rounds
                                  ? failed_with(status, GPUC_ERROR_CONVERGENCE, "after 2 rounds")
                                  : !status;
    tap_ok(as_it_should && holds_reals(s->device, result, ranks) &&
               report.rounds == expected.rounds && report.residual == expected.residual &&
               (exact || calls + 1 == report.rounds),
           "seed %u: the model's bits, after its %u rounds", seed, (unsigned)expected.rounds);
    gpuc_buffer_release(result.buffer);
    gpuc_buffer_release(options.personalization.buffer);
    free(ranks), free(jumps);
}

static void random_ranks(gpuc_device *device, const char *name, uint32_t seed)
{
    const recipe r = random_recipe(name, seed);
    uint32_t *order = order_for(r.edges, GPUC_CSC, true);
    const edge_list sorted = pick_edges(r.edges, order, r.edges.count);
    uint64_t state = seed;
    double *weights = seed / 2 % 2 ? random_amounts(&state, sorted.count, r.type) : NULL;
    const scene s = new_scene(device, sorted, weights, r.type, r.layout, r.symmetric);
    follows_model(&s, seed, r.stride, !is_cpu(name) || sorted.rows > 1000);
    if (is_cpu(name) ? sorted.rows < 1000 : seed == 0) {
        double *limit = limit_ranks(&s, 0.85, 130);
        const double error = default_error(&s, r.type, limit);
        tap_ok(error < 1e-4, "seed %u: the defaults leave an error of %.1e", seed, error);
        free(limit);
    }
    free_scene(s);
    free_edges(r.edges);
    free(order);
}

static void refusals(gpuc_device *device)
{
    const scene s = new_scene(device, path_edges(4, false), NULL, GPUC_F32, GPUC_CSR, false);
    const gpuc_view ranks = upload_reals(device, GPUC_F32, (const double[]){7, 7, 7, 7}, 4);
    const gpuc_view odd =
        upload_reals(device, GPUC_F32, (const double[]){1e-35, 0, 0, 0, 0, -2, 1, NAN}, 8);
#define RANK(...) \
    gpuc_sparse_pagerank(s.stream, ranks, s.graph, &(gpuc_pagerank_options){__VA_ARGS__}, NULL)
    REFUSED(RANK(.damping = gpuc_real(1)), "gpuc_sparse_pagerank|damping is 1");
    REFUSED(RANK(.damping.as = {0.9}), "damping|bare number 0.9");
    REFUSED(RANK(.rounds.as = {20}), "rounds|bare number 20");
    REFUSED(RANK(.damping = gpuc_real(NAN)), "damping");
    REFUSED(RANK(.tolerance = -1), "tolerance is -1");
    REFUSED(RANK(.rounds = gpuc_int(-1)), "rounds");
    REFUSED(RANK(.rounds = gpuc_int(3), .tolerance = 0.1), "one or the other");
    REFUSED(RANK(.weights = gpuc_view_slice(odd, 0, 3)), "weights sum to 1e-35");
    REFUSED(RANK(.weights = gpuc_view_slice(odd, 4, 3)), "weights holds -2");
    REFUSED(RANK(.weights = gpuc_view_slice(odd, 5, 3)), "weights[2] is NaN");
    REFUSED(RANK(.guess = gpuc_view_slice(odd, 1, 4)), "guess sums to 0");
    REFUSED(RANK(.personalization = gpuc_view_slice(odd, 3, 4)), "personalization holds -2");
    REFUSED(RANK(.personalization = odd), "personalization|vertices");
    tap_ok(holds_reals(device, ranks, (const double[]){7, 7, 7, 7}), "the refusals wrote nothing");
    free_scene(s);

    for (uint32_t vertices = 0; vertices <= 4; vertices += 4) {
        const scene bare =
            new_scene(device, no_edges(vertices, 0), NULL, GPUC_F32, GPUC_COO, false);
        const gpuc_view some = gpuc_view_slice(ranks, 0, vertices);
        NEED(gpuc_sparse_pagerank(bare.stream, some, bare.graph, NULL, NULL));
        tap_ok(holds_reals(device, some, (const double[]){0.25, 0.25, 0.25, 0.25}),
               "%u vertices and no edges", vertices);
        free_scene(bare);
    }
    gpuc_buffer_release(ranks.buffer);
    gpuc_buffer_release(odd.buffer);
}

static void tests(const char *name)
{
    gpuc_device *device = open_tested(name);
    for (uint32_t seed = 0; seed < seeds_for(name); seed++)
        random_ranks(device, name, seed);
    refusals(device);
    gpuc_device_release(device);
}

int main(int count, char **arguments)
{
    return for_each_device(count, arguments, tests);
}
