/* Shortest and widest paths (frontier.h). A vertex's offers are keys (floats.h), of which it keeps
 * the least. Between rounds that is the key of its result.
 *
 * With negative weights each list is walked twice, and the second walk finds the least edge among
 * those that made the best offer. */
#include "floats.h"
#include "frontier.h"

#if GPU_DESTINATION_SIZE == 4
#define GPU_LOWER_KEY GPU_ATOMIC_MIN
#else
#define GPU_LOWER_KEY GPU_ATOMIC_MIN64
#endif

typedef GPU_GLOBAL gpu_destination *gpu_numbers_at;

GPU_FUNCTION GPU_GLOBAL gpu_key *gpu_offers(const gpu_search *search)
{
    return (GPU_GLOBAL gpu_key *)gpu_room(search, GPU_ROOM_OFFERS);
}

GPU_FUNCTION gpu_key gpu_flip(const gpu_search *search)
{
    return search->options.widest ? ~(gpu_key)0 : 0;
}

GPU_FUNCTION gpu_key gpu_result_key(const gpu_search *search, uint32_t vertex)
{
    return gpu_key_of(((gpu_numbers_at)search->results)[vertex], gpu_flip(search));
}

GPU_FUNCTION void gpu_clear_offers(const gpu_search *search, uint32_t vertex)
{
    gpu_offers(search)[vertex] = gpu_result_key(search, vertex);
}

GPU_FUNCTION uint32_t gpu_row_count(const gpu_search *search, gpu_round round)
{
    (void)search;
    return round.count;
}

GPU_FUNCTION uint32_t gpu_settle_row(const gpu_search *search, gpu_round round, uint32_t row)
{
    const uint32_t vertex = gpu_frontier(search, round.rounds)[row];
    const uint32_t edges = search->offsets[vertex + 1] - search->offsets[vertex];
    ((gpu_numbers_at)search->results)[vertex] =
        gpu_number_of(gpu_offers(search)[vertex], gpu_flip(search));
    return edges;
}

GPU_FUNCTION bool gpu_walks(const gpu_search *search, gpu_round round, uint32_t size)
{
    (void)size;
    return round.visits < search->vertices;
}

/* No offer is -0, so keys compare as the numbers do. A NaN, from opposite infinities, is no offer.
 */
GPU_FUNCTION gpu_key gpu_offer_key(const gpu_search *search, gpu_destination own,
                                   gpu_destination weight)
{
    weight = weight == 0 ? 0 : weight;
    const gpu_destination offer = search->options.widest ? GPU_MIN(own, weight) : own + weight;
    return offer != offer ? ~(gpu_key)0 : gpu_key_of(offer, gpu_flip(search));
}

GPU_FUNCTION uint32_t gpu_offer(const gpu_search *search, gpu_round round,
                                const gpu_work_item *items, uint32_t *reached)
{
    const gpu_words_at best_edges = (gpu_words_at)search->second_results;
    gpu_edges edges;
    gpu_destination weights[GPU_ITEMS];
    gpu_key offers[GPU_ITEMS], standing[GPU_ITEMS], before[GPU_ITEMS];
    gpu_follow_edges(search, round, items, &edges, reached);
    GPU_FOR_ITEMS (i)
        weights[i] = edges.live[i] && search->options.has_third
                         ? ((gpu_numbers_at)search->third)[edges.at[i]]
                         : 1;
    GPU_FOR_ITEMS (i) {
        offers[i] =
            gpu_offer_key(search, ((gpu_numbers_at)search->results)[edges.from[i]], weights[i]);
        standing[i] = gpu_result_key(search, reached[i]);
        edges.live[i] &= offers[i] < standing[i];
    }
    if (round.other_way) {
        GPU_FOR_ITEMS (i)
            if (edges.live[i] && offers[i] == gpu_offers(search)[reached[i]])
                GPU_ATOMIC_MIN(best_edges + reached[i], edges.at[i]);
        return 0;
    }

    uint32_t firsts = 0;
    GPU_FOR_ITEMS (i)
        before[i] = edges.live[i] ? GPU_LOWER_KEY(gpu_offers(search) + reached[i], offers[i]) : 0;
    GPU_FOR_ITEMS (i) {
        firsts |= (uint32_t)(before[i] == standing[i]) << i;
        if (before[i] == standing[i] && search->options.has_second_destination)
            best_edges[reached[i]] = ~0u;
    }
    return firsts;
}

GPU_FUNCTION gpu_round gpu_lead(const gpu_search *search, gpu_round round, uint32_t size)
{
    if (!search->options.has_second_destination)
        return gpu_end_round(search, round);
    if (!gpu_walks(search, round, size))
        return round;
    round.other_way = !round.other_way;
    if (round.other_way)
        return round;
    round.visits += round.count;
    return gpu_end_round(search, round);
}
