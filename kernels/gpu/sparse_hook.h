/* Weak components, by a union-find with no locks in which a label is never above its vertex.
 *
 * Each vertex first joins a few neighbours, which in most graphs makes one large tree. If each edge
 * can be met from both its ends, the rows of that tree are then skipped, and a walk (work.h) joins
 * the edges of the others. The state's room has the work, and its header the words below. */
#include "work.h"

enum { GPU_LEFT, GPU_ROUNDS, GPU_LARGEST = 32, GPU_WORK_SIZES = 64 };

enum { GPU_FIRST_NEIGHBOURS = 2 };

/* Halves the path on its way. A label that is out of date is still an ancestor. */
GPU_FUNCTION uint32_t gpu_find_root(gpu_words_at labels, uint32_t vertex)
{
    uint32_t parent = GPU_ATOMIC_LOAD(labels + vertex);
    GPU_NO_UNROLL
    while (parent != vertex) {
        const uint32_t above = GPU_ATOMIC_LOAD(labels + parent);
        if (above != parent)
            GPU_ATOMIC_MIN(labels + vertex, above);
        vertex = parent;
        parent = above;
    }
    return vertex;
}

GPU_FUNCTION void gpu_unite(gpu_words_at labels, uint32_t one, uint32_t other)
{
    GPU_NO_UNROLL
    while (one != other) {
        one = gpu_find_root(labels, one);
        other = gpu_find_root(labels, other);
        const uint32_t high = GPU_MAX(one, other), low = GPU_MIN(one, other);
        const uint32_t found = high == low ? high : GPU_ATOMIC_REPLACE(labels + high, high, low);
        one = found == high ? low : found;
        other = low;
    }
}

/* The whole block: the most frequent label of a sample. */
GPU_FUNCTION void gpu_find_largest(GPU_LOCAL gpu_work_storage *storage, gpu_words_at state,
                                   gpu_words_at labels, uint32_t vertices)
{
    const uint32_t label = labels[(uint64_t)(GPU_THREAD * 0x9e3779b9u) * vertices >> 32];
    storage->window[GPU_THREAD] = label;
    storage->shares[GPU_THREAD] = 0;
    GPU_BARRIER();
    uint32_t votes = 0;
    GPU_NO_UNROLL
    for (uint32_t i = 0; i < GPU_THREADS; i++)
        votes += storage->window[i] == label;
    GPU_ATOMIC_MAX(storage->shares, votes * GPU_THREADS + GPU_THREAD);
    GPU_BARRIER();
    if (GPU_THREAD == storage->shares[0] % GPU_THREADS)
        state[GPU_LARGEST] = label;
}

GPU_KERNEL
{
    GPU_SHARED gpu_work_storage storage;

    const gpu_step_options options = arguments.options.step;
    const uint32_t vertices = (uint32_t)arguments.count, phase = (uint32_t)options.phase;
    const gpu_words_at labels = GPU_WORDS(GPU_DESTINATION), state = GPU_WORDS(GPU_COUNT);
    const gpu_words_at offsets = GPU_WORDS(GPU_TABLE), indices = GPU_WORDS(GPU_SECOND);
    const gpu_work work = gpu_make_work(state + GPU_STATE_HEADER, vertices,
                                        state + GPU_WORK_SIZES + options.reversed, vertices);

    GPU_NO_UNROLL
    GPU_FOR_GRID (vertex, phase == GPU_STEP_START ? vertices : 0) {
        const uint32_t start = offsets[vertex];
        const uint32_t end = GPU_MIN(offsets[vertex + 1], start + GPU_FIRST_NEIGHBOURS);
        GPU_NO_UNROLL
        for (uint32_t edge = start; edge < end; edge++)
            gpu_unite(labels, (uint32_t)vertex, indices[edge]);
    }

    GPU_NO_UNROLL
    GPU_FOR_GRID (vertex, phase == GPU_STEP_COMPRESS ? vertices : 0) {
        const uint32_t parent = GPU_ATOMIC_LOAD(labels + vertex),
                       root = gpu_find_root(labels, parent);
        if (root != parent)
            GPU_ATOMIC_MIN(labels + vertex, root);
    }

    if (phase == GPU_STEP_LEAD) {
        if (GPU_THREAD == 0) {
            state[GPU_LEFT] = 0;
            state[GPU_ROUNDS] = 1;
        }
        gpu_find_largest(&storage, state, labels, vertices);
    }

    gpu_listing listing = gpu_start_listing(work, false);
    GPU_NO_UNROLL
    while (phase == GPU_STEP_LIST && listing.first < listing.stop) {
        const uint32_t row = listing.first + GPU_THREAD;
        const bool skipped =
            row >= vertices || (options.has_reverse && labels[row] == state[GPU_LARGEST]);
        gpu_list_rows(&storage, work, &listing, skipped ? 0 : offsets[row + 1] - offsets[row]);
    }

    gpu_walk walk = gpu_share_walk(phase == GPU_STEP_WALK ? *work.size : 0);
    if (walk.left)
        gpu_start_walk(&storage, work, &walk);
    GPU_NO_UNROLL
    while (walk.left) {
        gpu_work_item items[GPU_ITEMS];
        uint32_t others[GPU_ITEMS];
        gpu_walk_tile(&storage, work, &walk, items);
        GPU_FOR_ITEMS (i) {
            const uint32_t row = items[i].row, end = offsets[row + 1];
            others[i] =
                gpu_is_edge(items[i], offsets[row], end) ? indices[end - items[i].back] : row;
        }
        GPU_FOR_ITEMS (i)
            gpu_unite(labels, items[i].row, others[i]);
        GPU_BARRIER();
    }
}
