/* ---- A graph's edges ---- */
#include "graph.h"

GPUC__SHARED gpuc_status gpuc__reserve_links(gpuc_graph *graph, size_t more)
{
    if (more > GPUC_MAX_EDGES - graph->edge_count)
        return gpuc__refuse("graph has %zu edges, and may have %d", graph->edge_count,
                            GPUC_MAX_EDGES);
    return gpuc__grow(graph->device->host, &graph->links, &graph->link_capacity,
                      more ? graph->edge_count + more + 1 : 0, sizeof *graph->links);
}

GPUC__SHARED void gpuc__link_vertices(gpuc_graph *graph, uint32_t from, uint32_t to)
{
    const uint32_t at = graph->free_link ? graph->free_link : (uint32_t)++graph->links_used;
    gpuc__link *link = &graph->links[at];
    graph->free_link = graph->free_link ? link->next[0] : 0;
    link->ends[GPUC__BEFORE] = from;
    link->ends[GPUC__AFTER] = to;
    for (int side = 0; side < 2; side++) {
        gpuc__vertex *owner = &graph->vertices[link->ends[!side]];
        const uint32_t last = owner->last[side];
        *(last ? &graph->links[last].next[side] : &owner->first[side]) = at;
        link->previous[side] = last;
        link->next[side] = 0;
        owner->last[side] = at;
        owner->degree[side]++;
    }
    graph->edge_count++;
    graph->descends |= to < from;
}

static void gpuc__unlink_vertices(gpuc_graph *graph, uint32_t at)
{
    gpuc__link *link = &graph->links[at];
    for (int side = 0; side < 2; side++) {
        gpuc__vertex *owner = &graph->vertices[link->ends[!side]];
        const uint32_t previous = link->previous[side], next = link->next[side];
        *(previous ? &graph->links[previous].next[side] : &owner->first[side]) = next;
        *(next ? &graph->links[next].previous[side] : &owner->last[side]) = previous;
        owner->degree[side]--;
    }
    link->next[0] = graph->free_link;
    graph->free_link = at;
    graph->edge_count--;
}

/* The edge between two vertices, or 0. It looks in the shorter list. */
static uint32_t gpuc__find_link(const gpuc_graph *graph, const uint32_t *ends)
{
    const int side = graph->vertices[ends[GPUC__BEFORE]].degree[GPUC__AFTER] <
                     graph->vertices[ends[GPUC__AFTER]].degree[GPUC__BEFORE];
    uint32_t at = graph->vertices[ends[!side]].first[side];
    while (at && graph->links[at].ends[side] != ends[side])
        at = graph->links[at].next[side];
    return at;
}

/* Searches back from the edge's start and on from its end, an edge each in turn, until the two meet
 * or either runs out. So it takes as long as the smaller of the two searches. */
static bool gpuc__closes_cycle(gpuc_graph *graph, const uint32_t *ends)
{
    if (ends[GPUC__BEFORE] == ends[GPUC__AFTER])
        return true;
    if (!graph->descends && ends[GPUC__BEFORE] < ends[GPUC__AFTER])
        return false;
    gpuc__vertex *vertices = graph->vertices;
    uint32_t head[2], tail[2], at[2];
    uint64_t mark[2];
    for (int side = 0; side < 2; side++) {
        head[side] = tail[side] = ends[side];
        at[side] = vertices[ends[side]].first[side];
        mark[side] = vertices[ends[side]].seen = ++graph->passes;
    }
    for (int side = 0;; side = !side) {
        if (!at[side]) {
            if (head[side] == tail[side])
                return false;
            head[side] = vertices[head[side]].queued;
            at[side] = vertices[head[side]].first[side];
            continue;
        }
        const uint32_t other = graph->links[at[side]].ends[side];
        at[side] = graph->links[at[side]].next[side];
        if (vertices[other].seen == mark[!side])
            return true;
        if (vertices[other].seen != mark[side]) {
            vertices[other].seen = mark[side];
            vertices[tail[side]].queued = other;
            tail[side] = other;
        }
    }
}

static gpuc_status gpuc__edit_edge(gpuc_graph *graph, gpuc_node from, gpuc_node to, bool adds)
{
    uint32_t ends[2];
    GPUC__TRY(gpuc__find_node(graph, from, "from", &ends[GPUC__BEFORE]));
    GPUC__TRY(gpuc__find_node(graph, to, "to", &ends[GPUC__AFTER]));
    const uint32_t at = gpuc__find_link(graph, ends);
    const char *flaw = !adds                             ? (at ? NULL : "is not in the graph")
                       : at                              ? "is a duplicate: it is there already"
                       : gpuc__closes_cycle(graph, ends) ? "would close a cycle"
                                                         : NULL;
    if (flaw)
        return gpuc__refuse("the edge from %s to %s %s",
                            gpuc__name_node(graph, ends[GPUC__BEFORE]).text,
                            gpuc__name_node(graph, ends[GPUC__AFTER]).text, flaw);
    if (adds) {
        GPUC__TRY(gpuc__reserve_links(graph, 1));
        gpuc__link_vertices(graph, ends[GPUC__BEFORE], ends[GPUC__AFTER]);
    } else {
        gpuc__unlink_vertices(graph, at);
    }
    return GPUC_OK;
}

gpuc_status gpuc_graph_add_edge(gpuc_graph *graph, gpuc_node from, gpuc_node to)
{
    GPUC__REQUIRE(graph);
    GPUC__TRY(gpuc__graph_enter(graph, true));
    return gpuc__graph_leave(graph, __func__, gpuc__edit_edge(graph, from, to, true));
}

gpuc_status gpuc_graph_remove_edge(gpuc_graph *graph, gpuc_node from, gpuc_node to)
{
    GPUC__REQUIRE(graph);
    GPUC__TRY(gpuc__graph_enter(graph, true));
    return gpuc__graph_leave(graph, __func__, gpuc__edit_edge(graph, from, to, false));
}
