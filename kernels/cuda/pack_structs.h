/* Select and unique in one pass, for structs whose size is known only at run time. A tile is copied
 * to block memory as it lies, and is tested and packed from there, in words of 4 bytes if it can
 * be, and else of 1. Both views are dense. The modes and gpu_value are as in select.h. */
#include "across.h"
#include "leave_marks.h"
#include "runs.h"
#include "stretch.h"

enum { GPU_MOST_BYTES = 8 * GPU_ELEMENT_WORDS };

struct gpu_structs_storage {
    /* The tile, after the element before it, and as far into a vector as in device memory. */
    alignas(16) uint8_t bytes[GPU_MOST_BYTES + GPU_STRUCT_TILE_BYTES + 16];
    uint32_t marks[GPU_TILE / 32];
    uint16_t kept[GPU_TILE]; /* where in the tile each starts, in words */
    gpu_block_storage block;
    gpu_across_storage across;
};

/* Divides by a product, which is exact while the dividend times the divisor fits `bits`. */
template <uint32_t bits> struct gpu_divisor {
    uint32_t reciprocal;
    __device__ explicit gpu_divisor(uint32_t by) : reciprocal(((1 << bits) + by - 1) / by)
    {
    }
    __device__ uint32_t into(uint32_t dividend) const
    {
        return bits <= 18 ? dividend * reciprocal >> bits
                          : (uint32_t)((uint64_t)dividend * reciprocal >> bits);
    }
};

/* For an index of a word in a tile, and the number of words in an element. */
template <uint32_t word_size> using gpu_word_divisor = gpu_divisor<word_size == 4 ? 18 : 22>;
static_assert(GPU_STRUCT_TILE_BYTES * GPU_MOST_BYTES <= 1 << 22, "");

/* Leaves out the vectors that are not `wanted`, which is asked with the place of their first byte.
 */
template <typename test>
GPU_FUNCTION void gpu_load_bytes(uint8_t *tile, uint8_t *source, uint32_t count, test wanted)
{
    enum { rounds = 4, step = 16 * GPU_THREADS };
    const gpu_stretch stretch = gpu_stretch_of(gpu_make_view(source, 1), count, 1);
    const uint32_t end = stretch.head + stretch.whole;
    GPU_NO_UNROLL
    for (uint32_t first = stretch.head + 16 * GPU_THREAD; first < end; first += rounds * step) {
        gpu_vector loaded[rounds] = {};
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += step)
            if (i < end && wanted(i))
                loaded[round] = *(const gpu_vector *)(source + i);
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += step)
            if (i < end)
                *(gpu_vector *)(tile + i) = loaded[round];
    }
    GPU_FOR_LOOSE (i, stretch)
        tile[i] = source[i];
}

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

/* Writes `count` words, each of which `word` gives for its element and its place in that. */
template <typename word_type, typename reader>
GPU_FUNCTION void gpu_store_words(uint8_t *destination, uint32_t words, uint32_t count, reader word)
{
    enum { size = sizeof(word_type) };
    const gpu_word_divisor<size> divisor(words);
    const auto at = [=](uint32_t index) {
        const uint32_t element = divisor.into(index);
        return (word_type)word(element, index - element * words);
    };
    const auto quarter = [=](uint32_t first, uint32_t which) {
        uint32_t bits = 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < 4 / size; i++)
            bits |= (uint32_t)at(first + which * (4 / size) + i) << 8 * i;
        return bits;
    };
    const gpu_stretch stretch = gpu_stretch_of(gpu_make_view(destination, 1), count, size);
    GPU_FOR_VECTORS (i, stretch)
        *(gpu_vector *)(destination + i * size) = {quarter(i, 0), quarter(i, 1), quarter(i, 2),
                                                   quarter(i, 3)};
    GPU_FOR_LOOSE (i, stretch)
        ((word_type *)destination)[i] = at(i);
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

/* Loads the tile, and sets a bit of `marks` for each element to keep. */
GPU_FUNCTION void gpu_load_and_mark(uint32_t *marks, gpu_structs of, const gpu_arguments &arguments)
{
    const uint32_t own = GPU_THREAD * GPU_ITEMS;
    uint64_t flags[GPU_ITEMS];
    gpu_load_run(flags, GPU_VIEW(GPU_SECOND), (uint32_t)arguments.options.select.flag_size, 8,
                 of.first + own,
                 (own | (32 * GPU_ITEMS - 1)) < of.length ? GPU_WHOLE
                                                          : gpu_run_length(own, of.length));
    uint32_t set = 0;
    GPU_FOR_RUN (i)
        set |= (uint32_t)(flags[i] != 0) << i;
    ((uint8_t *)marks)[GPU_THREAD] = (uint8_t)set;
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
    destination += ends.before * size;
    if (wide)
        gpu_store_kept<uint32_t>(destination, tile, storage.kept, words, total);
    else
        gpu_store_kept<uint8_t>(destination, tile, storage.kept, words, total);
#endif
}
