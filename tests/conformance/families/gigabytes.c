/* Counts and byte offsets past 32 bits, with the large budget only. The buffer is too big to
 * mirror, so its contents are simple and the answers are worked out. */
#include "../conformance.h"

#include <inttypes.h>

static const uint64_t four_gibibytes = UINT64_C(1) << 32;
static const uint64_t bytes = (UINT64_C(1) << 32) + 4104;

static void run(gpuc_command command)
{
    MUST(gpuc_submit(gpuc_device_stream(suite.device), command));
}

static void require_element(gpuc_view view, uint64_t index, uint64_t wanted, const char *what)
{
    uint64_t found = 0;
    MUST(gpuc_read(gpuc_device_stream(suite.device), &found, sizeof found,
                   gpuc_view_slice(view, index, 1)));
    require(found == wanted, "%s: element %" PRIu64 " is %" PRIu64 ", not %" PRIu64, what, index,
            found, wanted);
}

static void require_sum(gpuc_view view, uint64_t wanted, const char *what)
{
    const gpuc_view sum = dense_operand(GPUC_U64, 1);
    run(gpuc_cmd_reduce(sum, view, NULL));
    require_element(sum, 0, wanted, what);
}

static void many_bytes(gpuc_view all)
{
    const gpuc_view kept = dense_operand(GPUC_U64, 1);
    run(gpuc_cmd_memset(all, 3, NULL));
    require_sum(all, 3 * bytes, "memset");
    run(gpuc_cmd_fill(gpuc_view_every(all, four_gibibytes + 1), gpuc_int(0)));
    require_element(all, four_gibibytes + 1, 0, "a strided fill");
    run(gpuc_cmd_copy(gpuc_view_slice(all, bytes - 2, 2), gpuc_view_slice(all, 0, 2), NULL));
    require_element(all, bytes - 2, 0, "a copy");
    run(gpuc_cmd_select(all, kept, all, NULL));
    require_element(kept, 0, bytes - 3, "select");
    require_sum(gpuc_view_counted(all, kept), 3 * (bytes - 3), "the selected");
    run(gpuc_cmd_fill(gpuc_view_slice(all, four_gibibytes + 9, bytes - four_gibibytes - 9),
                      gpuc_int(7)));
    run(gpuc_cmd_unique(all, kept, all, NULL));
    require_element(kept, 0, 2, "unique");
    require_element(all, 1, 7, "unique");
}

static void many_words(gpuc_view words)
{
    const uint64_t count = words.count;
    run(gpuc_cmd_sequence(words, NULL));
    require_sum(words, count * (count - 1) / 2, "sequence");
    run(gpuc_cmd_fill(words, gpuc_int(1)));
    run(gpuc_cmd_scan(words, words, NULL));
    require_element(words, count - 1, count, "scan");
    require_sum(words, count * (count + 1) / 2, "scan");
}

/* Every byte is 3, but for a 1 past 2^32 and a 9 before it. */
static void bytes_in_order(gpuc_view all)
{
    const uint64_t far = four_gibibytes + 77;
    const gpuc_view few = dense_operand(GPUC_U64, 4), one = gpuc_view_slice(few, 0, 1);
    const gpuc_view byte = dense_operand(GPUC_U8, 1);
    run(gpuc_cmd_memset(all, 3, NULL));
    run(gpuc_cmd_memset(gpuc_view_slice(all, 5, 1), 9, NULL));
    run(gpuc_cmd_fill(one, gpuc_uint(far)));
    run(gpuc_cmd_memset(byte, 1, NULL));
    run(gpuc_cmd_scatter(all, byte, one, &(gpuc_scatter_options){.distinct = 1}));
    run(gpuc_cmd_reduce(one, all, &(gpuc_reduce_options){.op = GPUC_ARGMIN}));
    require_element(one, 0, far, "scatter and argmin");
    run(gpuc_cmd_memset(byte, 0, NULL));
    run(gpuc_cmd_gather(byte, all, one, NULL));
    require_element(byte, 0, 1, "gather");
    run(gpuc_cmd_histogram(few, all,
                           &(gpuc_histogram_options){.lower = gpuc_int(0), .upper = gpuc_int(4)}));
    require_element(few, 3, bytes - 2, "histogram");
    run(gpuc_cmd_sort(all, all, NULL));
    require_element(all, 0, 1, "sort");
    run(gpuc_cmd_memset(byte, 3, NULL));
    run(gpuc_cmd_upper_bound(one, all, byte, NULL));
    require_element(one, 0, bytes - 1, "sort and upper_bound");
    run(gpuc_cmd_compute(all, all, GPUC_PRODUCT, &(gpuc_compute_options){.value = gpuc_int(2)}));
    run(gpuc_cmd_adjacent_difference(all, all, NULL));
    require_element(all, bytes - 1, 12, "compute and adjacent_difference");
    require_sum(all, 18, "adjacent_difference");
}

static void words_in_order(gpuc_view words)
{
    const uint64_t count = words.count, last = count - 1;
    const gpuc_view offsets = dense_operand(GPUC_U64, 2), one = dense_operand(GPUC_U64, 1);
    const gpuc_view tail = dense_operand(GPUC_U32, 1), doubles = gpuc_view_as(words, GPUC_F64);
    run(gpuc_cmd_sequence(words, &(gpuc_sequence_options){.period = 4096}));
    run(gpuc_cmd_partition(words, one, words, NULL));
    require_element(one, 0, count - (count + 4095) / 4096, "partition");
    require_element(words, last, 0, "partition");
    run(gpuc_cmd_sort(words, words, NULL));
    require_element(words, (count + 4095) / 4096, 1, "sort");
    require_element(words, last, 4095, "sort");
    run(gpuc_cmd_sequence(
        offsets, &(gpuc_sequence_options){.start = gpuc_uint(count - 3), .step = gpuc_int(3)}));
    run(gpuc_cmd_reduce_segments(tail, words, offsets, NULL));
    require_element(tail, 0, UINT64_C(3) * 4095, "reduce_segments");
    run(gpuc_cmd_scan_segments(words, words, offsets, NULL));
    require_element(words, last, UINT64_C(3) * 4095, "scan_segments");
    run(gpuc_cmd_fill(words, gpuc_int(-1)));
    run(gpuc_cmd_convert(doubles, gpuc_view_as(words, GPUC_I64), NULL));
    require_element(words, last, 0xbff00000, "convert");
    run(gpuc_cmd_random(words, 0, &(gpuc_random_options){.first = -last}));
    require_element(words, last, 0x6627e8d5, "random");
}

static void with_buffer(gpuc_type type, void (*use)(gpuc_view))
{
    const gpuc_buffer_options options = {.uninitialized = 1};
    gpuc_buffer *buffer;
    if (!MUST(gpuc_buffer_create(suite.device, type, bytes / size_of(type), &options, &buffer)))
        return;
    use(gpuc_buffer_view(buffer));
    gpuc_buffer_release(buffer);
}

static void cases(void)
{
    if (!suite.budget->exhaustive)
        return;
    SWEEP (ONCE, "more than 2^32 bytes")
        with_buffer(GPUC_U8, many_bytes);
    SWEEP (ONCE, "more than 2^30 words")
        with_buffer(GPUC_U32, many_words);
    SWEEP (ONCE, "more than 2^32 bytes, looked into and sorted")
        with_buffer(GPUC_U8, bytes_in_order);
    SWEEP (ONCE, "more than 2^30 words, sorted and cut")
        with_buffer(GPUC_U32, words_in_order);
}

FAMILY(gigabytes, 0, NULL, cases);
