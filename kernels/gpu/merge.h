/* Merge, by merge path. One launch finds how many of the first view's keys come before each tile of
 * the result, into GPU_STATE; in the next a block merges its tile in block memory. Unsorted keys
 * only give unspecified splits, all of which are kept inside the views.
 * With look-back, the variant's mode is "structs" if a value has several words. */
#include "chunks.h"
#include "merge_parts.h"
#include "order.h"
#include "stretch.h"

typedef gpu_source gpu_item;
#define gpu_load_item(view, index, type) GPU_ELEMENT(gpu_item, view, index)

#include "tile.h"

#ifdef GPU_MODE_STRUCTS
#include "merge_structs.h"
#endif

/* So many of a thread's origins are written at a time: all, or 8. */
#define GPU_NOTED GPU_LOWEST_BIT(GPU_ITEMS | 8)

GPU_CHUNK(gpu_origins, uint16_t, GPU_NOTED);

typedef struct gpu_merge_tile {
    union {
        gpu_keys keys;
        gpu_tile results;
        gpu_words words;
    } held;
    gpu_origins origins[GPU_TILE / GPU_NOTED]; /* the place that each result comes from */
} gpu_merge_tile;

#define GPU_ORIGIN(tile, result) ((GPU_LOCAL const uint16_t *)(tile)->origins)[result]

/* Sets `taken` to how many of the first `results` come from the first view. */
#define GPU_FIND_SPLIT(type, taken, results, first_count, second_count, FIRST, SECOND) \
    do {                                                                               \
        type high = GPU_MIN(results, first_count);                                     \
        (taken) = (results)-GPU_MIN(results, second_count);                            \
        GPU_NO_UNROLL                                                                  \
        while ((taken) < high) {                                                       \
            const type middle = (taken) + (high - (taken)) / 2;                        \
            if (gpu_image_of(order, FIRST(middle)) <=                                  \
                gpu_image_of(order, SECOND((results)-1 - middle)))                     \
                (taken) = middle + 1;                                                  \
            else                                                                       \
                high = middle;                                                         \
        }                                                                              \
    } while (0)

GPU_FUNCTION uint64_t gpu_split_views(gpu_order order, gpu_view first, uint64_t first_count,
                                      gpu_view second, uint64_t second_count, uint64_t results)
{
#define GPU_OF_FIRST(index) GPU_ELEMENT(gpu_source, first, index)
#define GPU_OF_SECOND(index) GPU_ELEMENT(gpu_source, second, index)
    uint64_t taken;
    GPU_FIND_SPLIT(uint64_t, taken, results, first_count, second_count, GPU_OF_FIRST,
                   GPU_OF_SECOND);
    return taken;
}

/* Finds the calling thread's GPU_ITEMS neighbouring results, and their origins. */
GPU_FUNCTION void gpu_merge_items(GPU_LOCAL gpu_merge_tile *tile, gpu_order order, bool integers,
                                  gpu_parts parts, gpu_source *results)
{
#define GPU_FIRST_KEY(index) gpu_keys_at(&tile->held.keys, parts.first.start + (index))
#define GPU_SECOND_KEY(index) gpu_keys_at(&tile->held.keys, parts.second.start + (index))
    order.infinity = integers ? 0 : order.infinity;
    const uint32_t start = GPU_MIN(GPU_THREAD * GPU_ITEMS, parts.length);
    uint32_t taken;
    GPU_FIND_SPLIT(uint32_t, taken, start, parts.first.end - parts.first.start,
                   parts.second.end - parts.second.start, GPU_FIRST_KEY, GPU_SECOND_KEY);
    uint32_t left = parts.first.start + taken, right = parts.second.start + start - taken;
    gpu_source left_key = GPU_FIRST_KEY(taken), right_key = GPU_SECOND_KEY(start - taken);
    gpu_image left_image = gpu_image_of(order, left_key);
    gpu_image right_image = gpu_image_of(order, right_key);
    gpu_origins origins;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const bool from_left =
            right >= parts.second.end || (left < parts.first.end && left_image <= right_image);
        const uint32_t origin = from_left ? left : right;
        const uint32_t next = GPU_MIN(origin + 1, parts.second.end);
        const gpu_source key = gpu_keys_at(&tile->held.keys, next);
        const gpu_image image = gpu_image_of(order, key);
        /* An integer is the image of its image. */
        results[i] = integers ? (gpu_source)gpu_integer_image(
                                    order, (gpu_source)(from_left ? left_image : right_image))
                     : from_left ? left_key
                                 : right_key;
        origins.at[i % GPU_NOTED] = (uint16_t)origin;
        if ((i + 1) % GPU_NOTED == 0)
            tile->origins[GPU_THREAD * (GPU_ITEMS / GPU_NOTED) + i / GPU_NOTED] = origins;
        left = from_left ? next : left;
        right = from_left ? right : next;
        left_key = from_left ? key : left_key;
        right_key = from_left ? right_key : key;
        left_image = from_left ? image : left_image;
        right_image = from_left ? right_image : image;
    }
}

/* Moves values of any size straight from their two ascending runs, with neighbouring threads on
 * neighbouring words, of which each has a batch in flight. */
GPU_FUNCTION void gpu_merge_move_words(GPU_LOCAL const gpu_merge_tile *tile, gpu_parts parts,
                                       uint32_t words, gpu_view to, gpu_view first, gpu_view second)
{
    enum { batch = 4 };
    const uint32_t end = parts.length * words;
    first = gpu_view_from(first, parts.first.shift, words * GPU_SECOND_SIZE);
    second = gpu_view_from(second, parts.second.shift, words * GPU_SECOND_SIZE);
    gpu_word_walk walk = gpu_start_word_walk(words);
    GPU_NO_UNROLL
    for (uint32_t start = GPU_THREAD; start < end; start += batch * GPU_THREADS) {
        gpu_second loaded[batch];
        gpu_word_walk steps[batch];
        GPU_UNROLL
        for (uint32_t i = 0; i < batch; i++, gpu_walk_on(&walk)) {
            steps[i] = walk;
            if (walk.element < parts.length) {
                const uint32_t place = GPU_ORIGIN(tile, walk.element);
                loaded[i] = place < parts.first.end
                                ? GPU_WALKED_WORD(gpu_second, first, place, walk)
                                : GPU_WALKED_WORD(gpu_second, second, place, walk);
            }
        }
        GPU_UNROLL
        for (uint32_t i = 0; i < batch; i++)
            if (steps[i].element < parts.length)
                GPU_WALKED_WORD(gpu_second, to, steps[i].element, steps[i]) = loaded[i];
    }
}

GPU_KERNEL
{
    GPU_SHARED gpu_merge_tile tile;

    const gpu_lookup_options options = arguments.options.lookup;
    const gpu_view first = GPU_VIEW(GPU_SOURCE), second = GPU_VIEW(GPU_TABLE);
    const uint64_t first_count = GPU_ELEMENT_COUNT(), count = first_count + GPU_TABLE_COUNT();
    GPU_GLOBAL uint64_t *splits = (GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_STATE);
    if (options.phase == GPU_MERGE_SPLIT) {
        const uint64_t index = (uint64_t)GPU_BLOCK * GPU_THREADS + GPU_THREAD;
        if ((index + 1) * GPU_TILE < count)
            splits[index] = gpu_split_views(options.order, first, first_count, second,
                                            count - first_count, (index + 1) * GPU_TILE);
        return;
    }
    const uint64_t start = (uint64_t)GPU_BLOCK * GPU_TILE;
    if (start >= count)
        return;
    const uint64_t length = GPU_MIN(count - start, (uint64_t)GPU_TILE);
    const uint64_t before = GPU_BLOCK ? splits[GPU_BLOCK - 1] : 0;
    const uint64_t after = start + length < count ? splits[GPU_BLOCK] : first_count;
    const uint32_t taken = (uint32_t)GPU_MIN(GPU_MAX(after, before) - before, length);
    gpu_parts parts;
    parts.length = (uint32_t)length;
    parts.first = gpu_make_part(first, first_count, before, taken, 0);
    parts.second = gpu_make_part(second, count - first_count, start - before, parts.length - taken,
                                 parts.first.end);

    gpu_keys_load(&tile.held.keys, parts, first, second);
    GPU_BARRIER();
    gpu_source results[GPU_ITEMS];
    if (options.order.infinity)
        gpu_merge_items(&tile, options.order, false, parts, results);
    else
        gpu_merge_items(&tile, options.order, true, parts, results);
    GPU_BARRIER();
    gpu_tile_put(&tile.held.results, results);
    GPU_WARP_BARRIER();
    gpu_tile_store(&tile.held.results, GPU_VIEW(GPU_DESTINATION), start, parts.length);

    const uint32_t words = (uint32_t)options.words;
    const gpu_view out =
        gpu_view_from(GPU_VIEW(GPU_SECOND_DESTINATION), start, words * GPU_SECOND_SIZE);
    const gpu_view left = GPU_VIEW(GPU_SECOND), right = GPU_VIEW(GPU_THIRD);
#if defined GPU_MODE_STRUCTS
    if ((out.stride | left.stride | right.stride) == 1)
        gpu_merge_structs<sizeof tile.held>((uint8_t *)&tile.held, &GPU_ORIGIN(&tile, 0), parts,
                                            words * GPU_SECOND_SIZE, out.start, left.start,
                                            right.start);
    else
        gpu_merge_move_words(&tile, parts, words, out, left, right);
#elif GPU_LOOK_BACK
    if (words) {
        GPU_BARRIER();
        gpu_words_load(&tile.held.words, parts, left, right);
        GPU_BARRIER();
        GPU_EMIT(gpu_words_chunk, gpu_second, out, 0, parts.length, i,
                 gpu_words_at(&tile.held.words, GPU_ORIGIN(&tile, i)));
    }
#else
    if (words) /* PoCL miscompiles barriers in a branch. */
        gpu_merge_move_words(&tile, parts, words, out, left, right);
#endif
    GPU_LEAVE_TOGETHER();
}
