/* Reading a view in chunks, for kernels in which the order of the elements does not matter, and
 * moving elements as words. */
#pragma once

#include "common.h"

/* Declares the chunk `name` of `length` elements. name_load reads the one that starts at `index`, a
 * multiple of `length`, as far as it lies below `count`: in one access if it is whole and the view
 * allows. What is not loaded is zero. */
#define GPU_RUN(name, type, length)                                                 \
    GPU_CHUNK(name, type, length);                                                  \
    GPU_FUNCTION name name##_load(gpu_view view, uint64_t index, uint64_t count)    \
    {                                                                               \
        if (GPU_CHUNKED(name, view) && index + (length) <= count)                   \
            return GPU_CHUNK_AT(name, type, view, index);                           \
        name run;                                                                   \
        GPU_UNROLL                                                                  \
        for (uint32_t i = 0; i < (length); i++)                                     \
            run.at[i] = index + i < count ? GPU_ELEMENT(type, view, index + i) : 0; \
        return run;                                                                 \
    }                                                                               \
    typedef name name##_needs_a_semicolon

/* Where the calling thread's run of a round starts, in the tile that starts at `first`. */
#define GPU_RUN_START(first, round, length) \
    ((first) + ((round)*GPU_THREADS + GPU_THREAD) * (length))

/* Elements of any size are moved as words. This is the view of one word of each. */
GPU_FUNCTION gpu_view gpu_word_view(gpu_view elements, uint32_t word, uint32_t words, uint32_t size)
{
    return gpu_make_view(elements.start + word * size, elements.stride * words);
}

/* A thread's way through the words of a block's elements, with neighbouring threads on neighbouring
 * words. It divides only at the start. */
typedef struct gpu_word_walk {
    uint32_t element, word, words, elements_a_step, words_a_step;
} gpu_word_walk;

GPU_FUNCTION gpu_word_walk gpu_start_word_walk(uint32_t words)
{
    const gpu_word_walk walk = {GPU_THREAD / words, GPU_THREAD % words, words, GPU_THREADS / words,
                                GPU_THREADS % words};
    return walk;
}

GPU_FUNCTION void gpu_walk_on(gpu_word_walk *walk)
{
    const bool carries = walk->word + walk->words_a_step >= walk->words;
    walk->element += walk->elements_a_step + carries;
    walk->word += walk->words_a_step - (carries ? walk->words : 0);
}

/* The word that a walk is at, of any element of a view. */
#define GPU_WALKED_WORD(type, view, index, walk) \
    GPU_ELEMENT(type, gpu_word_view(view, (walk).word, (walk).words, sizeof(type)), index)
