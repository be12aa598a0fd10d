/* Breadth-first search (frontier.h). A vertex's offers are its possible parents, of which it keeps
 * the least.
 *
 * A bottom-up round lists every vertex. One that has not been reached probes the first edges that
 * lead to it, and mostly finds its parent there; the walk then has only that edge. If it finds
 * none, the walk has the rest of them. The frontier's array holds where each vertex's edges end, or
 * 0. */
#include "frontier.h"

#define GPU_NO_OFFER 0xffffffffu
#define GPU_UNREACHED 0x7fffffffu /* or more */

/* Probes are made so many at a time, and in all. */
enum { GPU_PROBES_AT_ONCE = 4, GPU_PROBES = 32 };

/* A search turns bottom-up when its frontier has more than this part of the unexplored edges, plus
 * one for each vertex. It turns back when it has no more than this part of the vertices. */
enum { GPU_EDGE_PART = 15, GPU_VERTEX_PART = 18 };

GPU_FUNCTION gpu_words_at gpu_parents(const gpu_search *search)
{
    return search->options.has_second_destination ? (gpu_words_at)search->second_results
                                                  : gpu_room(search, GPU_ROOM_OFFERS);
}

GPU_FUNCTION void gpu_clear_offers(const gpu_search *search, uint32_t vertex)
{
    if (!search->options.has_second_destination)
        gpu_parents(search)[vertex] = GPU_NO_OFFER;
}

GPU_FUNCTION uint32_t gpu_row_count(const gpu_search *search, gpu_round round)
{
    return round.other_way ? search->vertices : round.count;
}

/* For a listing, during which the depths change and the parents do not. */
GPU_FUNCTION bool gpu_is_reached(const gpu_search *search, uint32_t vertex)
{
    return gpu_parents(search)[vertex] != GPU_NO_OFFER || vertex == search->source;
}

/* Narrows the edges from `*start` up to `*end` to those that the walk has to take. */
GPU_FUNCTION void gpu_probe(const gpu_search *search, uint32_t *start, uint32_t *end)
{
    GPU_NO_UNROLL
    for (uint32_t probes = 0; probes < GPU_PROBES && *start < *end; probes += GPU_PROBES_AT_ONCE) {
        uint32_t from[GPU_PROBES_AT_ONCE], hits = 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_PROBES_AT_ONCE; i++)
            from[i] = search->reverse_indices[GPU_MIN(*start + i, *end - 1)];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_PROBES_AT_ONCE; i++)
            hits |= (uint32_t)gpu_is_reached(search, from[i]) << i;
        if (hits) {
            *start += gpu_popcount(GPU_LOWEST_BIT(hits) - 1);
            *end = *start + 1;
            return;
        }
        *start = GPU_MIN(*start + GPU_PROBES_AT_ONCE, *end);
    }
}

GPU_FUNCTION uint32_t gpu_settle_row(const gpu_search *search, gpu_round round, uint32_t row)
{
    const gpu_words_at depths = (gpu_words_at)search->results;
    const gpu_words_at frontier = gpu_frontier(search, round.rounds);
    if (!round.other_way) {
        const uint32_t vertex = frontier[row];
        const uint32_t edges = search->offsets[vertex + 1] - search->offsets[vertex];
        depths[vertex] = round.rounds;
        return edges;
    }
    uint32_t start = 0, end = 0;
    if (!gpu_is_reached(search, row)) {
        start = search->reverse_offsets[row];
        end = search->reverse_offsets[row + 1];
        gpu_probe(search, &start, &end);
    } else if (depths[row] >= GPU_UNREACHED) {
        depths[row] = round.rounds;
    }
    frontier[row] = start < end ? end : 0;
    return end - start;
}

GPU_FUNCTION bool gpu_walks(const gpu_search *search, gpu_round round, uint32_t size)
{
    return round.other_way || !search->options.has_reverse ||
           size <= round.unexplored / GPU_EDGE_PART + search->vertices;
}

GPU_FUNCTION uint32_t gpu_offer(const gpu_search *search, gpu_round round,
                                const gpu_work_item *items, uint32_t *reached)
{
    const gpu_words_at depths = (gpu_words_at)search->results;
    gpu_edges edges;
    if (round.other_way) {
        GPU_FOR_ITEMS (i) {
            reached[i] = items[i].row;
            const uint32_t end = gpu_frontier(search, round.rounds)[reached[i]];
            edges.live[i] = gpu_is_edge(items[i], 0, end);
            edges.at[i] = end - items[i].back;
        }
        GPU_FOR_ITEMS (i)
            edges.from[i] = edges.live[i] ? search->reverse_indices[edges.at[i]] : 0;
        GPU_FOR_ITEMS (i)
            edges.live[i] &= depths[edges.from[i]] < GPU_UNREACHED;
    } else {
        gpu_follow_edges(search, round, items, &edges, reached);
        GPU_FOR_ITEMS (i) {
            const bool open =
                edges.live[i] && search->options.has_third ? search->third[edges.at[i]] != 0 : true;
            edges.live[i] &= open & (depths[reached[i]] >= GPU_UNREACHED);
        }
    }
    uint32_t before[GPU_ITEMS], firsts = 0;
    GPU_FOR_ITEMS (i)
        before[i] =
            edges.live[i] ? GPU_ATOMIC_MIN(gpu_parents(search) + reached[i], edges.from[i]) : 0;
    GPU_FOR_ITEMS (i)
        firsts |= (uint32_t)(before[i] == GPU_NO_OFFER) << i;
    return firsts;
}

GPU_FUNCTION gpu_round gpu_lead(const gpu_search *search, gpu_round round, uint32_t size)
{
    if (!gpu_walks(search, round, size)) {
        round.other_way = round.unlisted = 1;
        return round;
    }
    if (!round.other_way)
        round.unexplored -= GPU_MIN(size, round.unexplored);
    round = gpu_end_round(search, round);
    round.other_way = round.other_way && round.count > search->vertices / GPU_VERTEX_PART;
    return round;
}
