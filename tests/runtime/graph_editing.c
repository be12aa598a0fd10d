/* Edges, lists, clones, labels, limits and DOT. No device has a part in these. */
#define _POSIX_C_SOURCE 200809L
#include "../support/fixture.h"

static gpuc_device *device;
static gpuc_view counter;

static gpuc_graph *empty_nodes(gpuc_node *nodes, size_t count)
{
    gpuc_graph *graph = new_chain(device, NULL, 0, NULL);
    for (size_t i = 0; i < count; i++)
        NEED(gpuc_graph_add(graph, gpuc_cmd_empty(), NULL, 0, &nodes[i]));
    return graph;
}

static void refusals(void)
{
    gpuc_node n[3], foreign;
    gpuc_graph *graph = empty_nodes(n, 3), *other = empty_nodes(&foreign, 1);
    NEED(gpuc_graph_set_label(graph, n[0], "load"));
    NEED(gpuc_graph_set_label(graph, n[2], "store"));
    NEED(gpuc_graph_add_edge(graph, n[0], n[1]));
    NEED(gpuc_graph_add_edge(graph, n[1], n[2]));
    REFUSED(gpuc_graph_add_edge(graph, n[2], n[0]),
            "from node 2 (empty \"store\") to node 0 (empty \"load\")|cycle");
    REFUSED(gpuc_graph_add_edge(graph, n[1], n[1]), "node 1 (empty)|cycle");
    REFUSED(gpuc_graph_add_edge(graph, n[0], n[1]), "\"load\"|duplicate");
    REFUSED(gpuc_graph_add(graph, gpuc_cmd_empty(), (gpuc_node[]){n[2], n[2]}, 2, NULL),
            "dependencies[1]|\"store\"|duplicate");
    REFUSED(gpuc_graph_add_edge(graph, foreign, n[1]), "from|no node of this graph");
    REFUSED(gpuc_graph_remove_edge(graph, n[0], foreign), "to|no node of this graph");
    REFUSED(gpuc_graph_remove_edge(graph, n[0], n[2]), "\"load\"|\"store\"|not in the graph");
    REFUSED(gpuc_graph_set(graph, foreign, gpuc_cmd_empty()), "no node of this graph");
    size_t count;
    REFUSED(gpuc_graph_dependents(graph, 0, NULL, 0, &count), "no node of this graph");
    REFUSED(gpuc_graph_nodes(graph, NULL, 1, &count), "nodes is NULL");

    char label[GPUC_MAX_LABEL + 2] = {0};
    const char *kept;
    memset(label, 'x', GPUC_MAX_LABEL + 1);
    REFUSED(gpuc_graph_set_label(graph, n[0], label), "1025|1024");
    NEED(gpuc_graph_label(graph, n[0], &kept));
    tap_ok(strcmp(kept, "load") == 0, "which leaves the label");
    NEED(gpuc_graph_set_label(graph, n[0], NULL));
    NEED(gpuc_graph_label(graph, n[0], &kept));
    tap_ok(!*kept, "NULL removes it");

    gpuc_exec *exec = new_exec(graph);
    REFUSED(gpuc_exec_update(exec, other), "1 nodes|3");
    NEED(gpuc_graph_remove_edge(graph, n[1], n[2]));
    NEED(gpuc_graph_add_edge(graph, n[0], n[2]));
    REFUSED(gpuc_exec_update(exec, graph), "\"store\"|other dependencies");
    REFUSED(gpuc_exec_enable(exec, foreign, false), "no node of this exec");
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_graph_release(other);
}

/* ---- Random edits, against a matrix */

enum { NODES = 12 };
static uint64_t added_at[NODES][NODES]; /* 0 for no edge */

static bool leads(int from, int to)
{
    bool found = from == to;
    for (int next = 0; !found && next < NODES; next++)
        found = added_at[from][next] && leads(next, to);
    return found;
}

static bool lists_agree(gpuc_graph *graph, const gpuc_node *nodes, int node, bool after)
{
    gpuc_node listed[NODES];
    size_t count, wanted = 0;
    NEED((after ? gpuc_graph_dependents : gpuc_graph_dependencies)(graph, nodes[node], listed,
                                                                   NODES, &count));
    for (int other = 0; other < NODES; other++)
        wanted += (after ? added_at[node][other] : added_at[other][node]) != 0;
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        int other = 0;
        while (other + 1 < NODES && nodes[other] != listed[i])
            other++;
        const uint64_t time = after ? added_at[node][other] : added_at[other][node];
        if (time <= last)
            return false;
        last = time;
    }
    return count == wanted;
}

static bool roots_agree(gpuc_graph *graph, const gpuc_node *nodes)
{
    gpuc_node roots[NODES];
    size_t count, found = 0;
    NEED(gpuc_graph_roots(graph, roots, NODES, &count));
    for (int node = 0; node < NODES; node++) {
        bool root = true;
        for (int other = 0; other < NODES; other++)
            root &= !added_at[other][node];
        if (root && (found == count || roots[found++] != nodes[node]))
            return false;
    }
    return found == count;
}

static void random_edits(void)
{
    gpuc_node nodes[NODES];
    gpuc_graph *graph = empty_nodes(nodes, NODES);
    bool right = true;
    uint64_t state = 1, cycles = 0;
    for (uint64_t time = 1; right && time < 20000; time++) {
        state = state * 6364136223846793005U + 1;
        const int from = (int)((state >> 33) % NODES), to = (int)((state >> 45) % NODES);
        if (state >> 62) {
            right = !gpuc_graph_remove_edge(graph, nodes[from], nodes[to]) == !!added_at[from][to];
            added_at[from][to] = 0;
        } else {
            const bool fits = !added_at[from][to] && !leads(to, from);
            right = !gpuc_graph_add_edge(graph, nodes[from], nodes[to]) == fits;
            cycles += from != to && !added_at[to][from] && leads(to, from);
            added_at[from][to] = fits ? time : added_at[from][to];
        }
        right &= lists_agree(graph, nodes, from, true) && lists_agree(graph, nodes, to, false) &&
                 roots_agree(graph, nodes);
        if (time % 100 == 0) {
            gpuc_graph *old = graph;
            NEED(gpuc_graph_clone(old, &graph));
            gpuc_graph_release(old);
        }
    }
    tap_ok(right && cycles > 100, "random edits, through clones, agree with a matrix");

    gpuc_node some[3] = {0};
    size_t count;
    NEED(gpuc_graph_nodes(graph, some, 2, &count));
    tap_ok(count == NODES && some[0] == nodes[0] && some[1] == nodes[1] && !some[2],
           "a short list is filled, and the count is the whole");
    gpuc_graph_release(graph);
}

static uint64_t effect(gpuc_graph *graph)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    NEED(gpuc_submit(stream, gpuc_cmd_fill(counter, gpuc_int(0))));
    gpuc_exec *exec = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    gpuc_exec_release(exec);
    return element(stream, counter, 0);
}

static void copies(void)
{
    gpuc_node node, own, later, nested;
    const gpuc_command one = cmd_add(counter, 1);
    gpuc_graph *graph = new_chain(device, &one, 1, &node), *clone;
    NEED(gpuc_graph_set_label(graph, node, "first"));
    NEED(gpuc_graph_clone(graph, &clone));
    NEED(gpuc_graph_add(clone, cmd_add(counter, 10), &node, 1, &own));
    NEED(gpuc_graph_add(graph, cmd_add(counter, 100), &node, 1, &later));
    NEED(gpuc_graph_set(graph, node, cmd_add(counter, 2)));
    NEED(gpuc_graph_set_label(graph, node, "changed"));
    const char *label;
    NEED(gpuc_graph_label(clone, node, &label));
    tap_ok(effect(graph) == 102 && effect(clone) == 11 && strcmp(label, "first") == 0,
           "a clone takes the nodes that it was made with, and goes its own way");
    REFUSED(gpuc_graph_add_edge(clone, node, later), "no node of this graph");

    NEED(gpuc_graph_add(graph, gpuc_cmd_graph(graph), &later, 1, &nested));
    tap_ok(effect(graph) == 204, "a graph can have itself, as it was, for a child");
    gpuc_command command;
    NEED(gpuc_graph_get(graph, nested, &command));
    tap_ok(effect(command.graph) == 102, "which can be read back");
    REFUSED(gpuc_graph_set(command.graph, node, one), "cannot be edited");
    gpuc_graph_release(graph);
    gpuc_graph_release(clone);
}

/* Nests `fan` copies of a graph in a new one, for as long as that is taken. Returns the depth. */
static int nest(int fan, gpuc_status *status)
{
    gpuc_node node;
    const gpuc_command one = cmd_add(counter, 1);
    gpuc_graph *inner = new_chain(device, &one, 1, &node);
    for (int depth = 0;; depth++) {
        gpuc_graph *outer = new_chain(device, NULL, 0, NULL);
        for (int i = 0; i < fan; i++)
            *status = gpuc_graph_add(outer, gpuc_cmd_graph(inner), NULL, 0, NULL);
        const bool runs = fan > 1 || effect(inner) == 1;
        gpuc_graph_release(*status ? outer : inner);
        inner = *status ? inner : outer;
        if (*status || !runs) {
            *status = gpuc_command_check(device, gpuc_cmd_graph(inner), NULL);
            gpuc_graph_release(inner);
            return runs ? depth : -1;
        }
    }
}

static void limits(void)
{
    gpuc_status status = GPUC_OK;
    tap_ok(nest(1, &status) == GPUC_MAX_NESTING, "graphs nest as deep as is stated");
    REFUSED(status, "nested 16 deep");
    tap_ok(nest(100, &status) == 4, "a small graph that would flatten to billions of nodes stops");
    REFUSED(status, "134217728 nodes");
}

/* What Graphviz draws, as the texts of its SVG. */
static bool drawn(const char *dot, char *svg, size_t room)
{
    char path[] = "build/tests/graph-XXXXXX", line[100];
    const int file = mkstemp(path);
    const bool written = write(file, dot, strlen(dot)) == (ssize_t)strlen(dot);
    close(file);
    snprintf(line, sizeof line, "dot -Tsvg %s 2>&1", path);
    FILE *output = popen(line, "r");
    svg[fread(svg, 1, room - 1, output)] = 0;
    const bool accepted = pclose(output) == 0 && !strstr(svg, "Warning");
    unlink(path);
    return written && accepted;
}

static int occurrences(const char *text, const char *word)
{
    int count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static void dot(void)
{
    gpuc_node inner[2], outer[3];
    const gpuc_command adds[] = {cmd_add(counter, 1), cmd_add(counter, -2)};
    gpuc_graph *body = new_chain(device, adds, 2, inner);
    NEED(gpuc_graph_set_label(body, inner[0], "C:\\N\\"));
    const gpuc_command commands[] = {gpuc_cmd_empty(), gpuc_cmd_while(counter, body, NULL),
                                     gpuc_cmd_graph(body)};
    gpuc_graph *graph = new_chain(device, commands, 3, outer);
    NEED(gpuc_graph_set_label(graph, outer[0], "say \"hi\"]; x -> y\r\n<b>&lt; caf\xc3\xa9\x01"));

    static char text[4096], svg[1 << 15];
    size_t length, again;
    NEED(gpuc_graph_dot(graph, NULL, 0, &length));
    NEED(gpuc_graph_dot(graph, text, 8, &again));
    tap_ok(again == length && strcmp(text, "digraph") == 0, "DOT is cut to fit, with its length");
    NEED(gpuc_graph_dot(graph, text, sizeof text, &again));
    tap_ok(strlen(text) == length && drawn(text, svg, sizeof svg), "Graphviz takes it");
    tap_ok(occurrences(svg, "class=\"node\"") == 7 && occurrences(svg, "class=\"edge\"") == 6 &&
               occurrences(svg, "class=\"cluster\"") == 2,
           "and draws every node, edge and body");
    tap_ok(
        mentions(svg,
                 ">say &quot;hi&quot;]; x &#45;&gt; y<|>&lt;b&gt;&amp;lt; caf\xc3\xa9|>C:\\N\\<"),
        "with each label as it was given");
    gpuc_graph_release(graph);
    gpuc_graph_release(body);
}

int main(void)
{
    device = open_device("cpu", NULL);
    counter = new_view(device, GPUC_U64, 1);
    refusals();
    random_edits();
    copies();
    limits();
    dot();
    gpuc_buffer_release(counter.buffer);
    gpuc_device_release(device);
    return tap_done();
}
