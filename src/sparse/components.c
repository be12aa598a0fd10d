/* ---- Weak components ----
 *
 * Each vertex gets the least id in its component. Direction means nothing here, so the stored side
 * serves, and no transpose is built. */
#include "steps.h"

gpuc_status gpuc_sparse_components(gpuc_stream *stream, gpuc_view labels, gpuc_sparse *graph,
                                   const gpuc_components_options *options,
                                   gpuc_sparse_report *report)
{
    GPUC__REQUIRE(stream);
    GPUC__REQUIRE(graph);
    GPUC__DEFAULTS(gpuc_components_options, options);
    GPUC__REQUIRE_RESERVED(options);
    gpuc__chain chain = gpuc__algorithm_begin(stream, graph);
    labels = gpuc__check_result(&chain, graph, labels, "labels", false);
    const gpuc_view working = gpuc__working_view(&chain, labels);
    const gpuc__adjacency rows = gpuc__sparse_side(&chain, graph, graph->stored);
    gpuc__steps steps = {.command = gpuc__step_over(GPUC_CMD_HOOK, working, rows),
                         .progress = options->progress};
    const gpuc_layout other = graph->stored == GPUC_CSR ? GPUC_CSC : GPUC_CSR;
    if (graph->symmetric || gpuc__sparse_has_side(graph, other)) {
        const gpuc__adjacency reverse =
            graph->symmetric ? rows : gpuc__sparse_side(&chain, graph, other);
        steps.command.views[GPUC_SOURCE] = reverse.offsets;
        steps.command.views[GPUC_REVERSE_INDICES] = reverse.neighbors;
    }
    gpuc__steps_begin(&chain, &steps);
    gpuc__chain_submit(&chain, gpuc_cmd_sequence(working, NULL));
    while (graph->rows && gpuc__steps_advance(&chain, &steps)) {
    }
    gpuc__deliver(&chain, labels, working);
    return gpuc__algorithm_end(&chain, __func__, report, &steps.report);
}
