/* Counts the words of a file of under 4 GiB, as `tr -s '[:space:]' '\n' | sort | uniq -c` does in
 * the C locale:
 *
 *     words < FILE
 *
 * No hash is involved. Each byte gets a key that orders the text from there to its word's end: at
 * first by 7 bytes, and after each round by twice as many, from the ranks of the two halves. */
#include "example.h"

#include <inttypes.h>

// clang-format off
GPUC_HELPER(is_space, bool, (uint8_t c), (), { return c == ' ' || (c >= 9 && c <= 13); });

/* The running max of this is where each byte's word starts; for a space, just after it. */
GPUC_MAP(after_space, uint32_t, (in(uint8_t, c), index(i), uses(is_space)), {
    return is_space(c) ? (uint32_t)i + 1 : 0;
});
GPUC_MAP(length_so_far, uint32_t, (in(uint32_t, start), index(i)), {
    return (uint32_t)i + 1 - start;
});
GPUC_MAP(starts_word, bool, (in(uint32_t, start), index(i)), { return start == i; });

/* Nine bits a byte, so that the end of a word comes before any byte, NUL included. */
GPUC_FOR_EACH(first_keys,
              (index(i), total(n), out(uint64_t, key), in(uint8_t, text), uses(is_space)), {
    uint64_t bits = 0;
    for (uint64_t j = 0; j < 7 && i + j < n && !is_space(text[i + j]); j++)
        bits |= ((uint64_t)text[i + j] + 1) << 9 * (6 - j);
    key[i] = bits;
});
GPUC_FOR_EACH(longer_keys, (index(i), total(n), out(uint64_t, key), in(uint32_t, rank),
                            in(uint32_t, start), parameter(uint64_t, known)), {
    const bool goes_on = i + known < n && start[i + known] <= i;
    key[i] = (uint64_t)rank[i] << 32 | (goes_on ? rank[i + known] + 1 : 0);
});
// clang-format on

#define RUN(command) TRY(gpuc_submit(stream, command))

static uint8_t *read_text(size_t *size)
{
    uint8_t *text = NULL;
    for (size_t room = 1 << 16; !feof(stdin); room *= 2) {
        text = resize(text, room);
        *size += fread(text + *size, 1, room - *size, stdin);
        if (ferror(stdin) || *size > UINT32_MAX)
            fail(ferror(stdin) ? "the input cannot be read" : "the input has 4 GiB or more");
    }
    return text;
}

/* Views with an element for each byte of the text, and then three of one element. */
typedef struct workspace {
    gpuc_view text, starts, ranks, keys, sorted, longest, words, distinct;
} workspace;

static void key_whole_words(gpuc_stream *stream, const workspace *w)
{
    uint32_t longest;
    RUN(gpuc_cmd_scan(w->starts, w->text, &(gpuc_scan_options){GPUC_MAX, .map = &after_space}));
    RUN(gpuc_cmd_reduce(w->longest, w->starts,
                        &(gpuc_reduce_options){GPUC_MAX, .map = &length_so_far}));
    RUN(gpuc_cmd_for_each((gpuc_view[]){w->keys, w->text}, 2, &first_keys, NULL));
    TRY(gpuc_read(stream, &longest, sizeof longest, w->longest));
    for (uint64_t known = 7; known < longest; known *= 2) {
        RUN(gpuc_cmd_sort(w->sorted, w->keys, NULL));
        RUN(gpuc_cmd_lower_bound(w->ranks, w->sorted, w->keys, NULL));
        RUN(gpuc_cmd_for_each((gpuc_view[]){w->keys, w->ranks, w->starts}, 3, &longer_keys,
                              &(gpuc_for_each_options){.parameter = gpuc_uint(known)}));
    }
}

/* Leaves a place of each distinct word in `starts`, and how often it occurs in `ranks`. */
static void count_words(gpuc_stream *stream, const workspace *w)
{
    const gpuc_view places = gpuc_view_counted(w->starts, w->words);
    RUN(gpuc_cmd_select(w->starts, w->words, w->starts,
                        &(gpuc_select_options){.predicate = &starts_word, .indices = true}));
    RUN(gpuc_cmd_gather(w->sorted, w->keys, places, NULL));
    RUN(gpuc_cmd_sort_pairs(w->sorted, places, w->sorted, places, NULL));
    RUN(gpuc_cmd_unique_by_key(w->keys, places, w->distinct, w->sorted, places, NULL));
    RUN(gpuc_cmd_run_lengths(w->keys, w->ranks, w->distinct, gpuc_view_counted(w->sorted, w->words),
                             NULL));
}

int main(void)
{
    size_t size = 0;
    uint8_t *text = read_text(&size);
    gpuc_device *device;
    TRY(gpuc_device_open(NULL, NULL, &device));
    gpuc_stream *stream = gpuc_device_stream(device);
    const workspace w = {new_view(device, GPUC_U8, size),  new_view(device, GPUC_U32, size),
                         new_view(device, GPUC_U32, size), new_view(device, GPUC_U64, size),
                         new_view(device, GPUC_U64, size), new_view(device, GPUC_U32, 1),
                         new_view(device, GPUC_U64, 1),    new_view(device, GPUC_U64, 1)};
    TRY(gpuc_write(stream, w.text, text, size));
    key_whole_words(stream, &w);
    count_words(stream, &w);

    uint64_t distinct;
    TRY(gpuc_read(stream, &distinct, sizeof distinct, w.distinct));
    uint32_t *places = fetch(stream, gpuc_view_slice(w.starts, 0, distinct));
    uint32_t *counts = fetch(stream, gpuc_view_slice(w.ranks, 0, distinct));
    for (uint64_t i = 0; i < distinct; i++) {
        printf("%7" PRIu32 " ", counts[i]);
        for (size_t at = places[i]; at < size && !is_space(text[at]); at++)
            putchar(text[at]);
        putchar('\n');
    }

    const gpuc_view views[] = {w.text,   w.starts,  w.ranks, w.keys,
                               w.sorted, w.longest, w.words, w.distinct};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        gpuc_buffer_release(views[i].buffer);
    gpuc_device_release(device);
    free(counts);
    free(places);
    free(text);
}
