/* Select and unique in one pass, for structs whose size is known only at run time. A tile is copied
 * to block memory as it lies, and is tested and packed from there, in words of 4 bytes if it can
 * be, and else of 1. Both views are dense. The modes and gpu_value are as in select.h.
 * GPU_MODE_PARTITION packs by the marks in GPU_SPARE, whose number is in GPU_TABLE. */
#include "across.h"
#include "flags.h"
#include "leave_marks.h"
#include "marked.h"
#include "runs.h"
#include "words.h"

struct gpu_structs_storage {
    /* The tile, after the element before it, and as far into a vector as in device memory. */
    alignas(16) uint8_t bytes[GPU_MOST_BYTES + GPU_STRUCT_TILE_BYTES + 16];
    uint32_t marks[GPU_TILE / 32];
    uint16_t kept[GPU_TILE]; /* where in the tile each starts, in words */
    gpu_block_storage block;
    gpu_across_storage across;
};

/* Whether an element differs from the one before. Lanes start at different words, so that they meet
 * on few banks. */
template <typename word_type>
GPU_FUNCTION bool gpu_differs(const word_type *element, uint32_t words)
{
    uint32_t difference = 0;
    for (uint32_t i = 0, word = GPU_LANE * words / 32; i < words; i++) {
        difference |= element[word] ^ (element - words)[word];
        word = word + 1 < words ? word + 1 : 0;
    }
    return difference;
}

template <typename word_type>
GPU_FUNCTION void gpu_store_kept(uint8_t *destination, const uint8_t *tile, const uint16_t *kept,
                                 uint32_t words, uint32_t total)
{
    gpu_store_words<word_type>(destination, words, total * words, [=](uint32_t i, uint32_t word) {
        return ((const word_type *)tile)[kept[i] + word];
    });
}

/* What a block knows of its tile. */
struct gpu_structs {
    uint8_t *source, *tile;
    uint64_t first, count;
    uint32_t length, size;
    bool wide; /* its words have 4 bytes */
};

#ifdef GPU_MODE_FLAGS

GPU_FUNCTION void gpu_mark_flagged(uint32_t *marks, gpu_view flags, uint32_t size, uint32_t length)
{
    if (size == 1 && length % 32 == 0 && GPU_CHUNKED(gpu_vector, flags)) {
        if (16 * GPU_THREAD < length)
            ((uint16_t *)marks)[GPU_THREAD] =
                (uint16_t)gpu_nonzero_elements(((const gpu_vector *)flags.start)[GPU_THREAD], 1);
        return;
    }
    const uint32_t own = GPU_THREAD * GPU_ITEMS;
    uint64_t run[GPU_ITEMS];
    gpu_load_run(run, flags, size, 8, own,
                 (own | (32 * GPU_ITEMS - 1)) < length ? GPU_WHOLE : gpu_run_length(own, length));
    uint32_t set = 0;
    GPU_FOR_RUN (i)
        set |= (uint32_t)(run[i] != 0) << i;
    ((uint8_t *)marks)[GPU_THREAD] = (uint8_t)set;
}

/* Loads the tile, and sets a bit of `marks` for each element to keep. */
GPU_FUNCTION void gpu_load_and_mark(uint32_t *marks, gpu_structs of, const gpu_arguments &arguments)
{
    const uint32_t flag_size = (uint32_t)arguments.options.select.flag_size;
    gpu_mark_flagged(marks, gpu_view_from(GPU_VIEW(GPU_SECOND), of.first, flag_size), flag_size,
                     of.length);
    GPU_BARRIER();

    const gpu_word_divisor<1> divisor(of.size);
    const auto is_kept = [=](uint32_t byte) {
        const uint32_t element = divisor.into(byte);
        return marks[element / 32] >> element % 32 & 1;
    };
    gpu_load_bytes(of.tile, of.source, of.length * of.size, [=](uint32_t byte) {
        return of.size < 16 || is_kept(byte) | is_kept(byte + 15);
    });
}

#elif defined GPU_MODE_PARTITION

GPU_FUNCTION void gpu_load_and_mark(uint32_t *marks, gpu_structs of, const gpu_arguments &arguments)
{
    ((uint8_t *)marks)[GPU_THREAD] = (uint8_t)gpu_run_marks(
        GPU_ADDRESS(GPU_SPARE), of.first + GPU_THREAD * GPU_ITEMS, of.first + of.length);
    gpu_load_bytes(of.tile, of.source, of.length * of.size, [](uint32_t) { return true; });
}

#else

GPU_FUNCTION bool gpu_is_kept(gpu_structs of, uint32_t i, const gpu_arguments &arguments)
{
#ifdef GPU_CALL
    const gpu_source *element = (const gpu_source *)of.tile + i;
    const gpu_parameter parameter = gpu_unpack_parameter(arguments.parameter);
#endif
#if defined GPU_CALL && defined GPU_MODE_UNIQUE
    return of.first + i == 0 || !GPU_CALL(element[-1], *element, of.first + i, of.count, parameter);
#elif defined GPU_CALL
    return GPU_CALL(*element, 0, of.first + i, of.count, parameter);
#else
    const uint8_t *element = of.tile + i * of.size;
    return of.first + i == 0 || (of.wide ? gpu_differs((const uint32_t *)element, of.size / 4)
                                         : gpu_differs(element, of.size));
#endif
}

GPU_FUNCTION void gpu_load_and_mark(uint32_t *marks, gpu_structs of, const gpu_arguments &arguments)
{
#ifdef GPU_MODE_UNIQUE
    const uint32_t before = of.first ? of.size : 0;
#else
    const uint32_t before = 0;
#endif
    gpu_load_bytes(of.tile - before, of.source - before, before + of.length * of.size,
                   [](uint32_t) { return true; });
    GPU_BARRIER();
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i - GPU_LANE < of.length; i += GPU_THREADS) {
        const uint32_t kept =
            __ballot_sync(GPU_WHOLE_WARP, i < of.length && gpu_is_kept(of, i, arguments));
        if (GPU_LANE == 0)
            marks[i / 32] = kept;
    }
    GPU_BARRIER();
}

#endif

GPU_KERNEL
{
    GPU_SHARED gpu_structs_storage storage;

    const gpu_select_options options = arguments.options.select;
    uint8_t *destination = GPU_ADDRESS(GPU_DESTINATION), *source = GPU_ADDRESS(GPU_SOURCE);
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&storage.across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = index * options.tile;
    if (first >= count && index > 0)
        return;
    const uint32_t length = (uint32_t)GPU_MIN(count - first, options.tile);
    const uint32_t size = (uint32_t)options.size;
    const bool wide = ((uint64_t)destination | (uint64_t)source | size) % 4 == 0;
    uint8_t *tile = storage.bytes + GPU_MOST_BYTES + (uint64_t)source % 16;
    gpu_load_and_mark(storage.marks,
                      {source + first * size, tile, first, count, length, size, wide}, arguments);

    /* From here on a thread has a byte of the marks. */
#ifdef GPU_MODE_INDICES
    const uint32_t words = 1;
#else
    const uint32_t words = wide ? size / 4 : size;
#endif
    const uint32_t own = GPU_THREAD * GPU_ITEMS;
    const uint32_t marks = own < length ? ((const uint8_t *)storage.marks)[GPU_THREAD] : 0;
    uint32_t total;
    const uint32_t rank = gpu_block_rank(&storage.block, gpu_popcount(marks), &total);
    const bool in_place = destination == source || destination == GPU_ADDRESS(GPU_SECOND);
    gpu_across_look(&storage.across, GPU_ADDRESS(GPU_STATE), index, total, in_place);
    GPU_UNROLL
    for (uint32_t i = 0, place = rank; i < GPU_ITEMS; i++)
        if (marks >> i & 1)
            storage.kept[place++] = (uint16_t)((own + i) * words);
#ifdef GPU_MODE_PARTITION
        else if (own + i < length)
            storage.kept[total + own + i - place] = (uint16_t)((own + i) * words);
#endif
    GPU_BARRIER();

    const gpu_bounds ends =
        gpu_across_ends(&storage.across, GPU_ADDRESS(GPU_STATE), index, total, 0);
    if (GPU_THREAD == 0 && first + length == count)
        *(uint64_t *)GPU_ADDRESS(GPU_COUNT) = ends.after;
#ifdef GPU_MODE_UNIQUE
    if (options.pack_bits && own < length)
        gpu_leave_marks(GPU_ADDRESS(GPU_SPARE), GPU_ADDRESS(GPU_TABLE), (uint32_t)options.pack_bits,
                        first + own, count, marks, ends.before + rank);
    /* Nothing has moved yet, and the next tile may be reading this one's last element. */
    if (in_place && ends.after == first + length)
        return;
#endif
#ifdef GPU_MODE_INDICES
    enum { halves = GPU_DESTINATION_SIZE / 4 };
    const uint16_t *kept = storage.kept;
    gpu_store_words<uint32_t>(
        destination + ends.before * GPU_DESTINATION_SIZE, halves, total * halves,
        [=](uint32_t i, uint32_t half) { return (first + kept[i]) >> 32 * half; });
#else
    const auto store = [=](uint64_t start, const uint16_t *kept, uint32_t elements) {
        if (wide)
            gpu_store_kept<uint32_t>(destination + start * size, tile, kept, words, elements);
        else
            gpu_store_kept<uint8_t>(destination + start * size, tile, kept, words, elements);
    };
    store(ends.before, storage.kept, total);
#ifdef GPU_MODE_PARTITION
    store(*(const uint64_t *)GPU_ADDRESS(GPU_TABLE) + first - ends.before, storage.kept + total,
          length - total);
#endif
#endif
}
