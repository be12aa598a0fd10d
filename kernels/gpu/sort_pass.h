/* One tile in one pass of the radix sort. Keys, and then each word of the values, are put in order
 * in block memory, so that neighbouring threads write neighbouring elements. The keys are
 * gpu_sources; the values, if the variant has them, are words of gpu_second.
 *
 * A kernel calls gpu_pass_count, gpu_pass_arrange, gpu_pass_aim for each of its own digits, and
 * gpu_pass_write. It learns between the first and the third where the tile's digits go. */
#pragma once

#include "chunks.h"
#include "ranks.h"

typedef struct gpu_pass_storage {
    union {
        gpu_match_storage match;
        uint32_t tally[GPU_DIGITS]; /* for the kernel's own use between tiles */
        gpu_source keys[GPU_TILE];
#ifdef GPU_SECOND_TYPE
        gpu_second words[GPU_TILE];
#endif
    } tile;
    gpu_rank_storage ranks;
    uint64_t shifts[GPU_DIGITS]; /* from a place in the arranged tile to an index */
} gpu_pass_storage;

/* What a thread keeps between the steps. */
typedef struct gpu_pass {
    uint64_t first;
    uint32_t length;
    gpu_source keys[GPU_ITEMS];
    uint32_t ranks[GPU_ITEMS];
    uint32_t totals[GPU_OWN_DIGITS], starts[GPU_OWN_DIGITS];
} gpu_pass;

/* Loads the tile that starts at `first`, as far as `end`, and sets `totals`. The last digit's
 * includes the places that a short tile lacks. */
GPU_FUNCTION void gpu_pass_count(GPU_LOCAL gpu_pass_storage *storage, gpu_pass *pass,
                                 gpu_sort_options options, gpu_view keys, uint64_t first,
                                 uint64_t end)
{
    pass->first = first;
    pass->length = (uint32_t)GPU_MIN(end - first, (uint64_t)GPU_TILE);
    gpu_load_keys(keys, first, pass->length, pass->keys);
    gpu_digits_of(options.order, (uint32_t)options.pass, pass->keys, pass->ranks);
    if (pass->length < GPU_TILE)
        gpu_pad_digits(pass->ranks, pass->length);
    gpu_count_digits(&storage->ranks, &storage->tile.match, pass->ranks, pass->totals);
}

GPU_FUNCTION void gpu_pass_arrange(GPU_LOCAL gpu_pass_storage *storage, gpu_pass *pass)
{
    gpu_rank_digits(&storage->ranks, pass->totals, pass->ranks, pass->starts);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        storage->tile.keys[pass->ranks[i]] = pass->keys[i];
}

/* `index` is where the tile's first key with that digit goes. */
GPU_FUNCTION void gpu_pass_aim(GPU_LOCAL gpu_pass_storage *storage, const gpu_pass *pass,
                               uint32_t own, uint32_t digit, uint64_t index)
{
    storage->shifts[digit] = index - pass->starts[own];
}

/* The digits of the places that a thread writes, four to a word. */
#define GPU_DIGIT_WORDS ((GPU_ITEMS + 3) / 4)

GPU_FUNCTION void gpu_pack_digits(uint32_t *packed, const uint32_t *digits)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        packed[i / 4] = (i % 4 ? packed[i / 4] : 0) | digits[i] << 8 * (i % 4);
}

/* Defines `name`, which writes the arranged tile's member `items`. */
#define GPU_PASS_WRITER(name, type, items)                                                     \
    GPU_FUNCTION void name(GPU_LOCAL gpu_pass_storage *storage, const uint32_t *digits,        \
                           gpu_view view, uint32_t length)                                     \
    {                                                                                          \
        if (length == GPU_TILE && view.stride == 1) {                                          \
            const gpu_address to = view.start + GPU_THREAD * (uint32_t)sizeof(type);           \
            GPU_UNROLL                                                                         \
            for (uint32_t i = 0; i < GPU_ITEMS; i++)                                           \
                ((GPU_GLOBAL type *)to + storage->shifts[digits[i]])[i * GPU_THREADS] =        \
                    storage->tile.items[i * GPU_THREADS + GPU_THREAD];                         \
            return;                                                                            \
        }                                                                                      \
        uint32_t place = GPU_THREAD, packed[GPU_DIGIT_WORDS];                                  \
        gpu_pack_digits(packed, digits);                                                       \
        GPU_UNROLL                                                                             \
        for (uint32_t word = 0; word < GPU_DIGIT_WORDS; word++) {                              \
            GPU_NO_UNROLL                                                                      \
            for (uint32_t i = 0; i < 4 && place < length; i++, place += GPU_THREADS)           \
                GPU_ELEMENT(type, view, storage->shifts[gpu_digit(packed[word], i)] + place) = \
                    storage->tile.items[place];                                                \
        }                                                                                      \
    }

GPU_PASS_WRITER(gpu_pass_write_keys, gpu_source, keys)

#ifdef GPU_SECOND_TYPE
GPU_PASS_WRITER(gpu_pass_write_words, gpu_second, words)
GPU_PLACED_LOADER(gpu_load_words, gpu_second)

GPU_FUNCTION void gpu_pass_move_values(GPU_LOCAL gpu_pass_storage *storage, const gpu_pass *pass,
                                       gpu_sort_options options, const uint32_t *packed,
                                       gpu_view to, gpu_view from)
{
    const uint32_t count = (uint32_t)options.words;
    GPU_NO_UNROLL
    for (uint32_t word = 0; word < count; word++) {
        gpu_second words[GPU_ITEMS];
        if (options.numbering) {
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_ITEMS; i++)
                words[i] = (gpu_second)(pass->first + GPU_PLACE(i));
        } else {
            gpu_load_words(gpu_word_view(from, word, count, GPU_SECOND_SIZE), pass->first,
                           pass->length, words);
        }
        GPU_BARRIER();
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            storage->tile.words[pass->ranks[i]] = words[i];
        GPU_BARRIER();
        uint32_t digits[GPU_ITEMS];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_ITEMS; i++)
            digits[i] = gpu_digit(packed[i / 4], i % 4);
        gpu_pass_write_words(storage, digits, gpu_word_view(to, word, count, GPU_SECOND_SIZE),
                             pass->length);
    }
}
#endif

/* The caller passes a barrier before it starts on another tile. */
GPU_FUNCTION void gpu_pass_write(GPU_LOCAL gpu_pass_storage *storage, const gpu_pass *pass,
                                 gpu_sort_options options, gpu_view keys_out, gpu_view values_out,
                                 gpu_view values)
{
    GPU_BARRIER();
    gpu_source keys[GPU_ITEMS];
    uint32_t digits[GPU_ITEMS];
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        keys[i] = storage->tile.keys[i * GPU_THREADS + GPU_THREAD];
    gpu_digits_of(options.order, (uint32_t)options.pass, keys, digits);
    if (options.keeps_keys)
        gpu_pass_write_keys(storage, digits, keys_out, pass->length);
#ifdef GPU_SECOND_TYPE
    uint32_t packed[GPU_DIGIT_WORDS]; /* which leaves registers for the values */
    gpu_pack_digits(packed, digits);
    gpu_pass_move_values(storage, pass, options, packed, values_out, values);
#else
    (void)values_out;
    (void)values;
#endif
}
