/* Sorts the short segments (sort_segments.h) that start in a block's span, as many at a time as fit
 * a tile. All passes stay in block memory: by the keys' digits, and last by segment. Only the keys
 * and a tag take part; the values then follow the tags. */
#include "chunks.h"
#include "ranks.h"
#include "sort_segments.h"

/* A tag has the item's first place, and above it a number that rises with its segment. */
enum { GPU_TAG_SHIFT = 16 };

typedef struct gpu_short_storage {
    union {
        gpu_match_storage match;
        gpu_source keys[GPU_TILE];
        uint32_t tags[GPU_TILE];
    } tile;
    gpu_rank_storage ranks;
} gpu_short_storage;

/* Returns how many passes the segments' numbers need. */
GPU_FUNCTION uint32_t gpu_make_tags(GPU_LOCAL gpu_short_storage *storage, gpu_segments segments,
                                    uint64_t first, uint32_t length, uint32_t *tags)
{
    const uint64_t low = gpu_segment_at(segments, first).number;
    const uint64_t high = gpu_segment_at(segments, first + length - 1).number;
    const bool few = high - low < GPU_DIGITS;
    GPU_NO_UNROLL
    for (uint32_t place = GPU_THREAD; place < GPU_TILE; place += GPU_THREADS) {
        const uint64_t number = gpu_segment_number(segments, first + place, low, high);
        /* Empty segments use up numbers, but not places. */
        const uint64_t rising = few ? number - low : gpu_segment_start(segments, number) - first;
        storage->tile.tags[place] = (uint32_t)rising << GPU_TAG_SHIFT | place;
    }
    GPU_BARRIER();
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        tags[i] = storage->tile.tags[GPU_PLACE(i)];
    GPU_BARRIER();
    return high == low ? 0 : few ? 1 : 2;
}

#define GPU_EXCHANGE(shared, items, ranks)       \
    do {                                         \
        GPU_UNROLL                               \
        for (uint32_t i = 0; i < GPU_ITEMS; i++) \
            (shared)[(ranks)[i]] = (items)[i];   \
        GPU_BARRIER();                           \
        GPU_UNROLL                               \
        for (uint32_t i = 0; i < GPU_ITEMS; i++) \
            (items)[i] = (shared)[GPU_PLACE(i)]; \
        GPU_BARRIER();                           \
    } while (0)

GPU_FUNCTION void gpu_sort_tile(GPU_LOCAL gpu_short_storage *storage, gpu_order order,
                                uint32_t passes, uint32_t length, gpu_source *keys, uint32_t *tags)
{
    GPU_NO_UNROLL
    for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t ranks[GPU_ITEMS], totals[GPU_OWN_DIGITS], starts[GPU_OWN_DIGITS];
        if (pass < GPU_SOURCE_SIZE) {
            gpu_digits_of(order, pass, keys, ranks);
        } else {
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_ITEMS; i++)
                ranks[i] = gpu_digit(tags[i] >> GPU_TAG_SHIFT, pass - GPU_SOURCE_SIZE);
        }
        gpu_pad_digits(ranks, length);
        gpu_count_digits(&storage->ranks, &storage->tile.match, ranks, totals);
        gpu_rank_digits(&storage->ranks, totals, ranks, starts);
        GPU_EXCHANGE(storage->tile.keys, keys, ranks);
        GPU_EXCHANGE(storage->tile.tags, tags, ranks);
    }
}

/* Moves the values in pieces of up to 4 bytes, so that one variant serves them all. Each piece is
 * read for the whole tile before it is written, since the two views may be the same. */
GPU_FUNCTION void gpu_follow_tags(GPU_LOCAL gpu_short_storage *storage, gpu_sort_options options,
                                  gpu_view to, gpu_view from, uint64_t first, uint32_t length,
                                  const uint32_t *tags)
{
    const uint32_t size = (uint32_t)GPU_MIN(options.word_size, (uint64_t)4);
    const uint32_t pieces = (uint32_t)options.words * (options.word_size == 8 ? 2 : 1);
    GPU_NO_UNROLL
    for (uint32_t piece = 0; piece < pieces; piece++) {
        const gpu_view source = gpu_word_view(from, piece, pieces, size);
        const gpu_view destination = gpu_word_view(to, piece, pieces, size);
        GPU_NO_UNROLL
        for (uint32_t place = GPU_THREAD; place < length; place += GPU_THREADS)
            storage->tile.tags[place] =
                (uint32_t)(options.numbering ? (first + place) >> 32 * piece
                                             : gpu_load_bits(source, first + place, size));
        GPU_BARRIER();
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            if (GPU_PLACE(i) < length)
                gpu_store_bits(destination, first + GPU_PLACE(i), size,
                               storage->tile.tags[tags[i] % (1u << GPU_TAG_SHIFT)]);
        GPU_BARRIER();
    }
}

/* The first start of a segment from `index` on, or the count. */
GPU_FUNCTION uint64_t gpu_boundary_after(gpu_segments segments, uint64_t index)
{
    if (index >= segments.count)
        return segments.count;
    const gpu_segment segment = gpu_segment_at(segments, index);
    return segment.start == index ? index : segment.end;
}

GPU_KERNEL
{
    GPU_SHARED gpu_short_storage storage;

    if (GPU_FOUND() == GPU_FAULTY)
        return;
    const gpu_sort_options options = arguments.options.sort;
    const gpu_segments segments = GPU_SEGMENTS();
    const uint64_t last = gpu_boundary_after(segments, (GPU_BLOCK + 1) * options.span);
    uint64_t first = gpu_boundary_after(segments, GPU_BLOCK * options.span);

    GPU_NO_UNROLL
    while (true) {
        uint64_t end = first;
        GPU_NO_UNROLL
        while (first < last && (end = gpu_boundary_before(segments, first + GPU_TILE)) == first)
            first = gpu_segment_at(segments, first).end;
        if (first >= last)
            break;
        const uint32_t length = (uint32_t)(GPU_MIN(end, last) - first);

        gpu_source keys[GPU_ITEMS];
        uint32_t tags[GPU_ITEMS];
        gpu_load_keys(GPU_VIEW(GPU_SOURCE), first, length, keys);
        const uint32_t more = gpu_make_tags(&storage, segments, first, length, tags);
        gpu_sort_tile(&storage, options.order, GPU_SOURCE_SIZE + more, length, keys, tags);
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            if (options.keeps_keys && GPU_PLACE(i) < length)
                GPU_ELEMENT(gpu_source, GPU_VIEW(GPU_DESTINATION), first + GPU_PLACE(i)) = keys[i];
        gpu_follow_tags(&storage, options, GPU_VIEW(GPU_SECOND_DESTINATION), GPU_VIEW(GPU_SECOND),
                        first, length, tags);
        first += length;
    }
}
