/* Moves the elements that marks.h marked, or their indices, to the start of the destination, and
 * for a partition the others after them. GPU_STATE has the number of marks up to each tile's end.
 * A tile is put in order in block memory, so that it leaves in whole vectors; a struct stands there
 * as its index. */
#include "operator.h"
#include "runs.h"

#include "block.h"
#include "marked.h"
#include "stretch.h"

typedef struct gpu_packed {
    GPU_LOCAL const uint64_t *places;
    bool lengths;
} gpu_packed;

GPU_FUNCTION uint64_t gpu_packed_at(gpu_packed packed, uint32_t index)
{
    const uint64_t own = packed.places[GPU_RUN_SLOT(index)];
    return packed.lengths ? packed.places[GPU_RUN_SLOT(index + 1)] - own : own;
}

/* One of the four words of the vector that starts with element `index`. */
GPU_FUNCTION uint32_t gpu_packed_word(gpu_packed packed, uint32_t index, uint32_t word,
                                      uint32_t size)
{
    if (size == 8)
        return (uint32_t)(gpu_packed_at(packed, index + word / 2) >> word % 2 * 32);
    if (size == 4)
        return (uint32_t)gpu_packed_at(packed, index + word);
    const uint32_t length = size == 1 ? 4 : 2;
    uint32_t bits = 0;
    GPU_NO_UNROLL
    for (uint32_t i = 0; i < length; i++)
        bits |= (uint32_t)packed.places[GPU_RUN_SLOT(index + word * length + i)] << 8 * size * i;
    return bits;
}

/* Writes `length` of `packed`, from `from` on, to a view that starts where they go. */
GPU_FUNCTION void gpu_emit_numbers(gpu_packed packed, uint32_t from, uint32_t length,
                                   gpu_view destination, uint32_t size)
{
    const gpu_stretch stretch = gpu_stretch_of(destination, length, size);
    GPU_FOR_VECTORS (i, stretch) {
        const uint32_t index = from + i;
        const gpu_vector vector = {
            gpu_packed_word(packed, index, 0, size), gpu_packed_word(packed, index, 1, size),
            gpu_packed_word(packed, index, 2, size), gpu_packed_word(packed, index, 3, size)};
        *(GPU_GLOBAL gpu_vector *)(destination.start + i * size) = vector;
    }
    GPU_FOR_LOOSE (i, stretch)
        gpu_store_bits(destination, i, size, gpu_packed_at(packed, from + i));
}

GPU_FUNCTION void gpu_emit_structs(GPU_LOCAL const uint64_t *packed, uint32_t from, uint32_t length,
                                   gpu_view destination, gpu_view source, uint32_t size,
                                   uint32_t word)
{
    if (((uint64_t)destination.start | (uint64_t)source.start | size) % 16 == 0)
        word = 16;
    const uint32_t words = size / word;
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < length * words; i += GPU_THREADS) {
        const gpu_view element = gpu_words_of(source, packed[GPU_RUN_SLOT(from + i / words)], size);
        const gpu_view to = gpu_words_of(destination, i / words, size);
        if (word == 16)
            GPU_ELEMENT(gpu_vector, to, i % words) = GPU_ELEMENT(gpu_vector, element, i % words);
        else
            gpu_store_bits(to, i % words, word, gpu_load_bits(element, i % words, word));
    }
}

GPU_KERNEL
{
    GPU_SHARED uint64_t packed[GPU_RUN_SLOT(GPU_TILE) + 1];
    GPU_SHARED gpu_block_storage block;
    GPU_SHARED uint64_t all_marked, marked_so_far; /* up to this tile's end */

    const gpu_pack_options options = arguments.options.pack;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), source = GPU_VIEW(GPU_SOURCE);
    const uint32_t size = (uint32_t)options.size;
    const uint64_t count = GPU_ELEMENT_COUNT(), start = (uint64_t)GPU_BLOCK * GPU_TILE;
    const gpu_marked marked = gpu_make_marked(GPU_ADDRESS(GPU_SPARE), GPU_ADDRESS(GPU_STATE),
                                              gpu_popcount(GPU_TILE - 1), count);
    if (GPU_THREAD == 0) {
        const uint64_t all = gpu_all_marks(&marked);
        marked_so_far = start < count ? marked.ends[GPU_BLOCK] : all;
        all_marked = all;
        if (GPU_BLOCK == 0)
            *(GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_COUNT) = all;
    }
    if (GPU_LOOK_BACK && start >= count) /* see fold.h */
        return;

    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, count);
    const uint32_t marks = gpu_run_marks(GPU_ADDRESS(GPU_SPARE), first, count);
    const uint32_t word =
        options.indices ? size
                        : gpu_word_of((uint64_t)destination.start | (uint64_t)source.start, size);
    uint64_t bits[GPU_ITEMS];
    GPU_FOR_RUN (i)
        bits[i] = first + i;
    if (!options.indices && word == size)
        gpu_load_run(bits, source, size, 8, first, length);

    uint32_t total, rank = gpu_block_rank(&block, gpu_popcount(marks), &total);
    GPU_FOR_RUN (i) {
        const uint32_t kept = marks >> i & 1;
        const uint32_t place = kept ? rank : total + GPU_THREAD * GPU_ITEMS + i - rank;
        if (kept || options.partition)
            packed[GPU_RUN_SLOT(place)] = bits[i];
        rank += kept;
    }
    if (options.lengths && GPU_THREAD == 0 && total)
        packed[GPU_RUN_SLOT(total)] = marked_so_far == all_marked
                                          ? count
                                          : gpu_next_mark(&marked, start + GPU_TILE, marked_so_far);
    GPU_BARRIER();

    const gpu_packed numbers = {packed, options.lengths != 0};
    const uint64_t before = marked_so_far - total;
    const uint32_t others =
        (uint32_t)GPU_MIN(count - GPU_MIN(start, count), (uint64_t)GPU_TILE) - total;
    GPU_NO_UNROLL
    for (uint32_t side = 0; side <= options.partition; side++) {
        const gpu_view to =
            gpu_view_from(destination, side ? all_marked + start - before : before, size);
        if (word == size)
            gpu_emit_numbers(numbers, side ? total : 0, side ? others : total, to, size);
        else
            gpu_emit_structs(packed, side ? total : 0, side ? others : total, to, source, size,
                             word);
    }
}
