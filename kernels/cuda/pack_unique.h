/* Unique in one pass, for structs whose size is known only at run time. A tile is copied to block
 * memory as it lies, and is compared and packed from there, in words of 4 bytes if it can be, and
 * else of 1. Both views are dense, and the source starts on 16 bytes. gpu_value counts what is
 * kept, as in select.h. */
#include "across.h"
#include "leave_marks.h"

enum { GPU_MOST_BYTES = 8 * GPU_ELEMENT_WORDS };

struct gpu_unique_storage {
    alignas(16) uint8_t bytes[GPU_MOST_BYTES + GPU_STRUCT_TILE_BYTES]; /* with the one before */
    uint32_t marks[GPU_TILE / 32];
    uint16_t kept[GPU_TILE]; /* where in the tile each starts, in words */
    gpu_block_storage block;
    gpu_across_storage across;
};

GPU_FUNCTION void gpu_load_bytes(uint8_t *tile, const uint8_t *source, uint32_t count)
{
    enum { rounds = 4 };
    GPU_NO_UNROLL
    for (uint32_t first = GPU_THREAD; first < count / 16; first += rounds * GPU_THREADS) {
        gpu_vector loaded[rounds];
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += GPU_THREADS)
            if (i < count / 16)
                loaded[round] = ((const gpu_vector *)source)[i];
        GPU_UNROLL
        for (uint32_t round = 0, i = first; round < rounds; round++, i += GPU_THREADS)
            if (i < count / 16)
                ((gpu_vector *)tile)[i] = loaded[round];
    }
    if (GPU_THREAD < count % 16)
        tile[count - 1 - GPU_THREAD] = source[count - 1 - GPU_THREAD];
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

/* Writes the `count` words of the kept elements. */
template <typename word_type>
GPU_FUNCTION void gpu_store_words(word_type *destination, const word_type *tile,
                                  const uint16_t *kept, uint32_t words, uint32_t count)
{
    enum { size = sizeof(word_type), per_vector = 16 / size, shift = size == 4 ? 18 : 22 };
    /* A product stands for the division, and is exact for all the words of a tile. */
    static_assert(GPU_STRUCT_TILE_BYTES / size * (GPU_MOST_BYTES / size) <= 1 << shift, "");
    const uint32_t reciprocal = ((1 << shift) + words - 1) / words;
    const auto word = [=](uint32_t index) {
        const uint32_t element = size == 4 ? index * reciprocal >> shift
                                           : (uint32_t)((uint64_t)index * reciprocal >> shift);
        return tile[kept[element] + (index - element * words)];
    };
    const auto quarter = [=](uint32_t first, uint32_t which) {
        uint32_t bits = 0;
        GPU_UNROLL
        for (uint32_t i = 0; i < 4 / size; i++)
            bits |= (uint32_t)word(first + which * (4 / size) + i) << 8 * i;
        return bits;
    };
    /* The vectors start a sector, so that no two warps share one. */
    const uint32_t head = GPU_MIN(count, (uint32_t)(0 - (uint64_t)destination) % 32 / size);
    const uint32_t moved = (count - head) / per_vector * per_vector;
    GPU_NO_UNROLL
    for (uint32_t i = head + per_vector * GPU_THREAD; i < head + moved;
         i += per_vector * GPU_THREADS)
        *(gpu_vector *)(destination + i) = {quarter(i, 0), quarter(i, 1), quarter(i, 2),
                                            quarter(i, 3)};
    GPU_NO_UNROLL
    for (uint32_t rest = GPU_THREAD; rest < count - moved; rest += GPU_THREADS) {
        const uint32_t i = rest < head ? rest : rest + moved;
        destination[i] = word(i);
    }
}

GPU_KERNEL
{
    GPU_SHARED gpu_unique_storage storage;

    const gpu_select_options options = arguments.options.select;
    const uint32_t size = (uint32_t)options.size;
    uint8_t *destination = GPU_ADDRESS(GPU_DESTINATION);
    const bool wide = ((uint64_t)destination | size) % 4 == 0;
    const uint32_t words = wide ? size / 4 : size;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&storage.across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = index * options.tile;
    if (first >= count && index > 0)
        return;
    const uint32_t length = (uint32_t)GPU_MIN(count - first, options.tile);

    const uint8_t *source = GPU_ADDRESS(GPU_SOURCE) + first * size;
    uint8_t *tile = storage.bytes + GPU_MOST_BYTES;
    const bool looks_behind = index > 0 && 16 * GPU_THREAD < size;
    gpu_vector previous = {};
    if (looks_behind)
        previous = ((const gpu_vector *)source - 1)[-(int32_t)GPU_THREAD];
    gpu_load_bytes(tile, source, length * size);
    if (looks_behind)
        ((gpu_vector *)tile - 1)[-(int32_t)GPU_THREAD] = previous;
    GPU_BARRIER();

    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i - GPU_LANE < length; i += GPU_THREADS) {
        const bool marked =
            i < length &&
            (first + i == 0 || (wide ? gpu_differs((const uint32_t *)tile + i * words, words)
                                     : gpu_differs(tile + i * words, words)));
        const uint32_t marks = __ballot_sync(GPU_WHOLE_WARP, marked);
        if (GPU_LANE == 0)
            storage.marks[i / 32] = marks;
    }
    GPU_BARRIER();

    /* From here on a thread has a byte of the marks. */
    const uint32_t own = GPU_THREAD * GPU_ITEMS;
    const uint32_t marks = own < length ? gpu_byte(storage.marks[own / 32], GPU_THREAD % 4) : 0;
    uint32_t total;
    const uint32_t rank = gpu_block_rank(&storage.block, gpu_popcount(marks), &total);
    GPU_UNROLL
    for (uint32_t i = 0, place = rank; i < GPU_ITEMS; i++)
        if (marks >> i & 1)
            storage.kept[place++] = (uint16_t)((own + i) * words);

    const bool in_place = destination == GPU_ADDRESS(GPU_SOURCE);
    const gpu_bounds ends =
        gpu_across(&storage.across, GPU_ADDRESS(GPU_STATE), index, total, 0, in_place);
    if (GPU_THREAD == 0 && first + length == count)
        *(uint64_t *)GPU_ADDRESS(GPU_COUNT) = ends.after;
    if (options.pack_bits && own < length)
        gpu_leave_marks(GPU_ADDRESS(GPU_SPARE), GPU_ADDRESS(GPU_TABLE), (uint32_t)options.pack_bits,
                        first + own, count, marks, ends.before + rank);
    /* Nothing has moved yet, and the next tile may be reading this one's last element. */
    if (in_place && ends.after == first + length)
        return;
    GPU_BARRIER();
    destination += ends.before * size;
    if (wide)
        gpu_store_words((uint32_t *)destination, (const uint32_t *)tile, storage.kept, words,
                        total * words);
    else
        gpu_store_words(destination, tile, storage.kept, words, total * words);
}
