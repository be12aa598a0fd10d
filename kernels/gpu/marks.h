/* Decides which elements a compaction keeps, or which start a run. Writes a bit for each to
 * GPU_SPARE, and each tile's count to GPU_STATE. A run has 8 elements, or 16 numbers.
 *
 * An element is marked if a user's predicate says so (GPU_CALL), if a user's equality fails with
 * the one before (GPU_MODE_UNIQUE too), or with no function if it is not zero or, by an option, if
 * it differs from the one before. */
#include "operator.h"
#include "runs.h"

#include "block.h"

#ifdef GPU_CALL

GPU_RUN_OF(gpu_source_run, gpu_source, gpu_source)

#ifdef GPU_MODE_UNIQUE
#define GPU_MARK(previous, item, index) \
    ((index) == 0 ||                    \
     !GPU_CALL(GPU_READ_SOURCE(previous), GPU_READ_SOURCE(item), index, count, parameter))
#else
#define GPU_MARK(previous, item, index) GPU_CALL(GPU_READ_SOURCE(item), 0, index, count, parameter)
#endif

GPU_FUNCTION uint32_t gpu_mark(gpu_view source, uint64_t first, uint32_t length, uint64_t count,
                               gpu_parameter parameter)
{
    uint32_t marks = 0;
#if GPU_SOURCE_SIZE <= 16
    gpu_source items[GPU_ITEMS];
    gpu_source_run_load(items, source, first, length);
    GPU_FOR_RUN (i)
        if (i < length && GPU_MARK(i ? items[i - 1] : GPU_ELEMENT(gpu_source, source, first - 1),
                                   items[i], first + i))
            marks |= 1u << i;
#else
    GPU_NO_UNROLL
    for (uint64_t i = first; i < first + GPU_MIN(length, GPU_ITEMS); i++)
        if (GPU_MARK(GPU_ELEMENT(gpu_source, source, i - 1), GPU_ELEMENT(gpu_source, source, i), i))
            marks |= 1u << (i - first);
#endif
    return marks;
}

#else

/* Gives each struct of the block's tile a byte, which says if it differs from the one before.
 * Neighbouring threads take neighbouring structs, so that they share their sectors. */
GPU_FUNCTION void gpu_compare_structs(GPU_LOCAL uint8_t *differing, gpu_view source, uint32_t size,
                                      uint32_t word, uint64_t count)
{
    GPU_NO_UNROLL
    for (uint32_t i = GPU_THREAD; i < GPU_TILE; i += GPU_THREADS) {
        const uint64_t index = (uint64_t)GPU_BLOCK * GPU_TILE + i;
        const gpu_view previous = gpu_words_of(source, index - 1, size);
        const gpu_view item = gpu_words_of(source, index, size);
        bool differs = index == 0 || index >= count;
        GPU_NO_UNROLL
        for (uint32_t j = 0; j * word < size && !differs; j++)
            differs = gpu_load_bits(previous, j, word) != gpu_load_bits(item, j, word);
        differing[i] = differs;
    }
}

/* `shared` has a word for each thread. */
GPU_FUNCTION uint32_t gpu_mark(GPU_LOCAL uint64_t *shared, gpu_view source, uint64_t first,
                               uint32_t length, uint64_t count, gpu_marks_options options)
{
    const uint32_t size = (uint32_t)options.size, word = gpu_word_of((uint64_t)source.start, size);
    uint64_t bits[GPU_ITEMS], previous = 0;
    gpu_load_run(bits, source, size, 8, first, word < size ? 0 : length);
    if (options.unique && word == size && length && first && GPU_THREAD == 0)
        previous = gpu_load_bits(source, first - 1, size);
    if (word < size)
        gpu_compare_structs((GPU_LOCAL uint8_t *)shared, source, size, word, count);
    else
        shared[GPU_THREAD] = bits[GPU_ITEMS - 1];
    GPU_BARRIER();
    if (word < size) /* The product gathers the bytes' lowest bits. */
        return (uint32_t)(shared[GPU_THREAD] * 0x0102040810204080UL >> 56);

    previous = GPU_THREAD ? shared[GPU_THREAD - 1] : previous;
    previous = options.unique ? previous : 0;
    uint32_t marks = options.unique && first == 0;
    if (options.magnitude == ~(uint64_t)0) {
        GPU_FOR_RUN (i)
            marks |= (uint32_t)(bits[i] != (i ? bits[i - 1] & (0 - options.unique) : previous))
                     << i;
        return marks;
    }
    GPU_FOR_RUN (i) {
        const bool zeros = ((previous | bits[i]) & options.magnitude) == 0;
        const bool nan = (bits[i] & options.magnitude) > options.infinity;
        marks |= (uint32_t)(nan || (previous != bits[i] && !zeros)) << i;
        previous = options.unique ? bits[i] : 0;
    }
    return marks;
}

#endif

GPU_KERNEL
{
    GPU_SHARED gpu_block_storage block;

    const uint64_t count = GPU_ELEMENT_COUNT(), first = gpu_run_start(GPU_BLOCK);
    const uint32_t length = gpu_own_length(GPU_BLOCK, count);
#ifdef GPU_CALL
    uint32_t marks = gpu_mark(GPU_VIEW(GPU_SOURCE), first, length, count,
                              gpu_unpack_parameter(arguments.parameter));
#else
    GPU_SHARED uint64_t shared[GPU_THREADS];
    uint32_t marks =
        gpu_mark(shared, GPU_VIEW(GPU_SOURCE), first, length, count, arguments.options.marks);
#endif
    marks &= (1u << length) - 1;
    if (length)
        gpu_store_bits(gpu_make_view(GPU_ADDRESS(GPU_SPARE), 1), first / GPU_ITEMS, GPU_ITEMS / 8,
                       marks);
    uint32_t total;
    gpu_block_rank(&block, gpu_popcount(marks), &total);
    if (GPU_THREAD == 0)
        ((GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_STATE))[GPU_BLOCK] = total;
}
