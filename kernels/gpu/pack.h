/* Moves the elements that marks.h marked, or their indices, to the start of the destination, and
 * for a partition the others after them. GPU_STATE has the number of marks up to each tile's end.
 * A tile is put in order in block memory, so that it leaves in whole runs; a struct stands there as
 * its index. */
#include "operator.h"
#include "runs.h"

#include "block.h"

/* A gap after each run puts neighbouring threads on different banks. */
#define GPU_PLACE(index) ((index) + (index) / GPU_ITEMS)

/* Writes `length` of `packed`, from `from` on, to a view that starts where they go. */
GPU_FUNCTION void gpu_emit_numbers(GPU_LOCAL const uint64_t *packed, uint32_t from, uint32_t length,
                                   gpu_view destination, uint32_t size)
{
    const uint32_t unaligned = (uint32_t)(0 - (uint64_t)destination.start) % 16 / size;
    const uint32_t head = destination.stride == 1 ? GPU_MIN(length, unaligned) : length;
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < head; i += GPU_THREADS)
        gpu_store_bits(destination, i, size, packed[GPU_PLACE(from + i)]);

    const uint32_t first = head + GPU_THREAD * GPU_ITEMS, own = gpu_run_length(first, length);
    uint64_t bits[GPU_ITEMS];
    GPU_FOR_RUN (i)
        bits[i] = i < own ? packed[GPU_PLACE(from + first + i)] : 0;
    gpu_store_run(bits, destination, size, 8, first, own);
}

GPU_FUNCTION void gpu_emit_structs(GPU_LOCAL const uint64_t *packed, uint32_t from, uint32_t length,
                                   gpu_view destination, gpu_view source, uint32_t size,
                                   uint32_t word)
{
    const uint32_t words = size / word;
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < length * words; i += GPU_THREADS) {
        const gpu_view element = gpu_words_of(source, packed[GPU_PLACE(from + i / words)], size);
        gpu_store_bits(gpu_words_of(destination, i / words, size), i % words, word,
                       gpu_load_bits(element, i % words, word));
    }
}

GPU_KERNEL
{
    GPU_SHARED uint64_t packed[GPU_PLACE(GPU_TILE)];
    GPU_SHARED gpu_block_storage block;

    const gpu_pack_options options = arguments.options.pack;
    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), source = GPU_VIEW(GPU_SOURCE);
    GPU_GLOBAL const uint64_t *ends = (GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_STATE);
    const uint32_t size = (uint32_t)options.size;
    const uint64_t count = GPU_ELEMENT_COUNT(), start = (uint64_t)GPU_BLOCK * GPU_TILE;
    const uint64_t marked = count ? ends[(count - 1) / GPU_TILE] : 0;
    if (GPU_BLOCK == 0 && GPU_THREAD == 0) {
        *(GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_COUNT) = marked;
        if (options.closing)
            gpu_store_bits(destination, marked, size, count);
    }
    if (start >= count)
        return;

    const uint64_t first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_run_length(first, count);
    const uint32_t marks = length ? GPU_ADDRESS(GPU_SPARE)[first / 8] : 0;
    const uint32_t word =
        options.indices ? size
                        : gpu_word_of((uint64_t)destination.start | (uint64_t)source.start, size);
    uint64_t bits[GPU_ITEMS];
    GPU_FOR_RUN (i)
        bits[i] = first + i;
    if (!options.indices && word == size && (marks || options.partition))
        gpu_load_run(bits, source, size, 8, first, length);

    uint32_t total, rank = gpu_block_rank(&block, gpu_popcount(marks), &total);
    GPU_FOR_RUN (i) {
        const uint32_t kept = marks >> i & 1;
        const uint32_t place = kept ? rank : total + GPU_THREAD * GPU_ITEMS + i - rank;
        if (kept || options.partition)
            packed[GPU_PLACE(place)] = bits[i];
        rank += kept;
    }
    GPU_BARRIER();

    const uint64_t before = ends[GPU_BLOCK] - total;
    const uint32_t others = (uint32_t)GPU_MIN(count - start, (uint64_t)GPU_TILE) - total;
    GPU_NO_UNROLL
    for (uint32_t side = 0; side <= options.partition; side++) {
        const gpu_view to =
            gpu_view_from(destination, side ? marked + start - before : before, size);
        if (word == size)
            gpu_emit_numbers(packed, side ? total : 0, side ? others : total, to, size);
        else
            gpu_emit_structs(packed, side ? total : 0, side ? others : total, to, source, size,
                             word);
    }
}
