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
}

FAMILY(gigabytes, 0, NULL, cases);
