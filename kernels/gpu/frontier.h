/* The rounds of a search from one vertex, for sparse_expand.h and sparse_relax.h.
 *
 * A walk (work.h) reads the results, which stand still, and makes its offers by atomics on words of
 * its own. The first offer that a vertex takes appends it to the next frontier. Listing that
 * frontier moves the offers into the results. So every round starts from what the one before left,
 * and its cost is that of its frontier's edges.
 *
 * Between a walk and a listing, one block leads: it ends the round and begins the next. While the
 * rounds are small it also lists and walks them itself, so a long path needs few launches. */
#pragma once

#include "work.h"

/* The most that the leader takes on, in one round and in one launch. */
#define GPU_LEADER_ROWS GPU_TILE
#define GPU_LEADER_ITEMS (4 * GPU_TILE)
#define GPU_LEADER_TURNS 1024

/* Only the leader writes these. The first three are the host's. */
typedef struct gpu_round {
    uint32_t left, rounds, visits;
    uint32_t count;      /* of the frontier */
    uint32_t unlisted;   /* the next walk has a new list */
    uint32_t other_way;  /* it goes bottom-up, or looks for the edges of the best offers */
    uint32_t unexplored; /* about so many edges, in a breadth-first search */
} gpu_round;

/* Words of the state's header, apart from those that every block reads. */
enum { GPU_WORK_SIZE = 32, GPU_APPENDED = 64 };

/* The arrays of the state's room, which have a word for each vertex. Offers and work take two. */
enum { GPU_ROOM_OFFERS = 0, GPU_ROOM_FRONTIERS = 2, GPU_ROOM_WORK = 4 };

typedef struct gpu_search {
    gpu_step_options options;
    uint32_t vertices, source;
    gpu_words_at offsets, indices, reverse_offsets, reverse_indices, state;
    gpu_address results, second_results, third;
} gpu_search;

GPU_FUNCTION gpu_words_at gpu_room(const gpu_search *search, uint32_t array)
{
    return search->state + GPU_STATE_HEADER + (uint64_t)array * search->vertices;
}

GPU_FUNCTION gpu_words_at gpu_frontier(const gpu_search *search, uint32_t rounds)
{
    return gpu_room(search, GPU_ROOM_FRONTIERS + rounds % 2);
}

/* ---- What a search supplies ---- */

GPU_FUNCTION void gpu_clear_offers(const gpu_search *search, uint32_t vertex);
/* How many rows the round lists. */
GPU_FUNCTION uint32_t gpu_row_count(const gpu_search *search, gpu_round round);
/* Moves an offer into the results, and gives the row's edges. */
GPU_FUNCTION uint32_t gpu_settle_row(const gpu_search *search, gpu_round round, uint32_t row);
/* Whether a list of `size` items is to be walked as it is. */
GPU_FUNCTION bool gpu_walks(const gpu_search *search, gpu_round round, uint32_t size);
/* Makes the items' offers. Gives a bit for each whose vertex, in `reached`, took its first. */
GPU_FUNCTION uint32_t gpu_offer(const gpu_search *search, gpu_round round,
                                const gpu_work_item *items, uint32_t *reached);
/* The leader's decision, after a walk or a list that was not walked. It may call gpu_end_round. */
GPU_FUNCTION gpu_round gpu_lead(const gpu_search *search, gpu_round round, uint32_t size);

/* ---- What it is written with ---- */

GPU_FUNCTION gpu_round gpu_end_round(const gpu_search *search, gpu_round round)
{
    round.rounds++;
    round.count = search->state[GPU_APPENDED];
    round.left = round.unlisted = round.count != 0;
    search->state[GPU_APPENDED] = 0;
    return round;
}

/* The items of a frontier's walk as edges. One that is none leads to vertex 0, so that what follows
 * can load without asking. */
typedef struct gpu_edges {
    uint32_t from[GPU_ITEMS], at[GPU_ITEMS];
    bool live[GPU_ITEMS];
} gpu_edges;

GPU_FUNCTION void gpu_follow_edges(const gpu_search *search, gpu_round round,
                                   const gpu_work_item *items, gpu_edges *edges, uint32_t *to)
{
    GPU_FOR_ITEMS (i)
        edges->from[i] = gpu_frontier(search, round.rounds)[items[i].row];
    GPU_FOR_ITEMS (i) {
        const uint32_t end = search->offsets[edges->from[i] + 1];
        edges->live[i] = gpu_is_edge(items[i], search->offsets[edges->from[i]], end);
        edges->at[i] = end - items[i].back;
    }
    GPU_FOR_ITEMS (i)
        to[i] = edges->live[i] ? search->indices[edges->at[i]] : 0;
}

/* ---- The kernel ---- */

GPU_FUNCTION void gpu_start_search(const gpu_search *search)
{
    GPU_FOR_GRID (vertex, search->vertices)
        gpu_clear_offers(search, (uint32_t)vertex);
    if (GPU_BLOCK == 0 && GPU_THREAD == 0)
        gpu_frontier(search, 0)[0] = search->source;
}

GPU_FUNCTION void gpu_take_lead(const gpu_search *search)
{
    GPU_GLOBAL gpu_round *state = (GPU_GLOBAL gpu_round *)search->state;
    gpu_round round = *state;
    round.unlisted = round.left && round.count == 0;
    if (round.unlisted) {
        round.count = 1;
        round.unexplored = (uint32_t)search->options.edges;
    } else if (round.left) {
        round = gpu_lead(search, round, search->state[GPU_WORK_SIZE]);
    }
    if (round.unlisted)
        search->state[GPU_WORK_SIZE] = 0;
    *state = round;
}

/* The block appends with one atomic. */
GPU_FUNCTION void gpu_append(GPU_LOCAL gpu_block_storage *block, GPU_LOCAL uint32_t *start,
                             const gpu_search *search, gpu_round round, const uint32_t *reached,
                             uint32_t firsts)
{
    uint32_t total;
    uint32_t place = gpu_block_rank(block, gpu_popcount(firsts), &total);
    if (GPU_THREAD == 0)
        *start = total ? GPU_ATOMIC_ADD(search->state + GPU_APPENDED, total) : 0;
    GPU_BARRIER();
    place += *start;
    GPU_FOR_ITEMS (i)
        if (firsts >> i & 1)
            gpu_frontier(search, round.rounds + 1)[place++] = reached[i];
}

GPU_CROWDED_KERNEL(1024)
{
    GPU_SHARED gpu_work_storage storage;
    GPU_SHARED uint32_t append_start;

    const gpu_search search = {arguments.options.step,       (uint32_t)arguments.count,
                               (uint32_t)arguments.value[0], GPU_WORDS(GPU_TABLE),
                               GPU_WORDS(GPU_SECOND),        GPU_WORDS(GPU_SOURCE),
                               GPU_WORDS(GPU_SPARE),         GPU_WORDS(GPU_COUNT),
                               GPU_ADDRESS(GPU_DESTINATION), GPU_ADDRESS(GPU_SECOND_DESTINATION),
                               GPU_ADDRESS(GPU_THIRD)};
    const uint32_t phase = (uint32_t)search.options.phase;
    const bool leads = phase == GPU_STEP_LEAD;
    if (phase == GPU_STEP_START)
        gpu_start_search(&search);

    bool again = true;
    GPU_NO_UNROLL
    for (uint32_t turn = 0; again; turn++) {
        if (leads && GPU_THREAD == 0)
            gpu_take_lead(&search);
        GPU_BARRIER();
        const gpu_round round = *(GPU_GLOBAL gpu_round *)search.state;
        const gpu_work work =
            gpu_make_work(gpu_room(&search, GPU_ROOM_WORK), search.vertices,
                          search.state + GPU_WORK_SIZE, gpu_row_count(&search, round));
        const bool few = work.rows <= GPU_LEADER_ROWS;

        gpu_listing listing = gpu_start_listing(work, leads);
        if (!round.unlisted || phase != (few ? GPU_STEP_LEAD : GPU_STEP_LIST))
            listing.stop = 0;
        GPU_NO_UNROLL
        while (listing.first < listing.stop) {
            const uint32_t row = listing.first + GPU_THREAD;
            gpu_list_rows(&storage, work, &listing,
                          row < work.rows ? gpu_settle_row(&search, round, row) : 0);
        }

        const bool may_walk = leads ? few && turn < GPU_LEADER_TURNS : phase == GPU_STEP_WALK;
        uint32_t size = may_walk && round.left ? *work.size : 0;
        if (!gpu_walks(&search, round, size) || (leads && size > GPU_LEADER_ITEMS))
            size = 0;
        again = leads && size;
        gpu_walk walk = gpu_share_walk(size);
        if (walk.left)
            gpu_start_walk(&storage, work, &walk);
        GPU_NO_UNROLL
        while (walk.left) {
            gpu_work_item items[GPU_ITEMS];
            uint32_t reached[GPU_ITEMS];
            gpu_walk_tile(&storage, work, &walk, items);
            const uint32_t firsts = gpu_offer(&search, round, items, reached);
            gpu_append(&storage.block, &append_start, &search, round, reached, firsts);
        }
        GPU_BARRIER();
    }
}
