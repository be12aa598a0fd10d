/* Gather. The variant's mode is "words" if an element has several. */
#include "indexed.h"

GPU_FUNCTION void gpu_gather(const gpu_indexed *tile, gpu_view destination, gpu_view table,
                             bool faulty)
{
    gpu_word_run runs[GPU_ROUNDS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        runs[i / GPU_LENGTH].at[i % GPU_LENGTH] =
            tile->live[i] ? GPU_ELEMENT(gpu_source, table, tile->indices[i]) : 0;
    if (faulty) {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            if (tile->live[i])
                GPU_ELEMENT(gpu_source, destination, tile->first + GPU_PLACE(i)) =
                    runs[i / GPU_LENGTH].at[i % GPU_LENGTH];
        return;
    }
    GPU_UNROLL
    for (uint32_t round = 0; round < GPU_ROUNDS; round++)
        gpu_word_run_store(destination, GPU_RUN_START(tile->first, round, GPU_LENGTH), tile->count,
                           runs[round]);
}

GPU_KERNEL
{
    gpu_indexed tile;
    const bool faulty = gpu_load_indices(&tile, arguments.options.lookup, GPU_VIEW(GPU_SECOND),
                                         GPU_ELEMENT_COUNT(), GPU_TABLE_COUNT());
    if (faulty)
        GPU_RAISE_FAULT();
#ifdef GPU_MODE_WORDS
    GPU_SHARED uint64_t shared[GPU_TILE];
    gpu_move_words(shared, &tile, GPU_VIEW(GPU_DESTINATION), GPU_VIEW(GPU_TABLE),
                   (uint32_t)arguments.options.lookup.words, true);
#else
    gpu_gather(&tile, GPU_VIEW(GPU_DESTINATION), GPU_VIEW(GPU_TABLE), faulty);
#endif
}
