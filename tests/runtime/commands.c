/* Every rule for commands. A command that breaks one is refused in the same words wherever it is
 * used, and changes nothing. */
#include "../support/fixture.h"

#include <math.h>

enum { COUNT = 64, POOL_BYTES = 8192 };

// clang-format off
GPUC_MAP(negate, int32_t, (in(int32_t, x)), { return -x; });
GPUC_MAP(scaled_sum, int32_t, (in(int32_t, x), in(int32_t, y), parameter(int16_t, a)), {
    return a * x + y;
});
GPUC_MAP(add, int32_t, (in(int32_t, x), in(int32_t, y)), { return x + y; });
GPUC_MAP(is_odd, bool, (in(int32_t, x)), { return x & 1; });
GPUC_MAP(is_less, bool, (in(int32_t, x), in(int32_t, y)), { return x < y; });
GPUC_FOR_EACH(assign, (index(i), out(int32_t, to), in(int32_t, from)), { to[i] = from[i]; });
// clang-format on

static gpuc_device *device;
static gpuc_stream *stream;
static gpuc_graph *graph;
static gpuc_exec *exec;
static gpuc_node node;

/* All but `foreign` are parts of the pool that do not overlap. */
static gpuc_view pool, a, b, c, floats, bytes, longs, one, another, triples, foreign;
static const gpuc_view absent;

static gpuc_view carve(gpuc_type type, uint64_t count)
{
    static uint64_t used;
    used += 768;
    return gpuc_view_as(gpuc_view_slice(pool, used - 768, count * GPUC_TYPE_SIZE(type)), type);
}

static gpuc_view part(gpuc_view view, uint64_t offset, uint64_t count)
{
    return gpuc_view_slice(view, offset, count);
}

static void bad(const char *name, const char *words, gpuc_command command)
{
    const gpuc_status wanted = GPUC_ERROR_ARGUMENT;
    gpuc_node added = 0;
    tap_ok(failed_with(gpuc_submit(stream, command), wanted, words) &&
               failed_with(gpuc_command_check(device, command, NULL), wanted, words) &&
               failed_with(gpuc_graph_add(graph, command, NULL, 0, &added), wanted, words) &&
               failed_with(gpuc_exec_set(exec, node, command), wanted, words) && !added,
           "refused: %s", name);
}

static void good(const char *name, gpuc_command command)
{
    if (!tap_ok(!gpuc_command_check(device, command, NULL), "accepted: %s", name))
        tap_note("%s", gpuc_last_error());
}

/* The words that the message must have, then the command. */
#define BAD(words, ...) bad(#__VA_ARGS__, words, __VA_ARGS__)
#define GOOD(...) good(#__VA_ARGS__, __VA_ARGS__)
#define WITH(kind, ...) (&(gpuc_##kind##_options){__VA_ARGS__})
/* A good command with one field changed. */
#define SPOILT(words, good_command, change)        \
    do {                                           \
        gpuc_command spoilt = good_command;        \
        spoilt.change;                             \
        bad(#good_command #change, words, spoilt); \
    } while (0)

static void fields(void)
{
    const gpuc_command copy = gpuc_cmd_copy(a, b, NULL), scan = gpuc_cmd_scan(a, b, NULL);
    BAD("kind|0", (gpuc_command){0});
    SPOILT("kind|999", copy, kind = 999);
    SPOILT("reserved", copy, reserved[7] = 1);
    SPOILT("reserved", copy, reserved_flags[2] = 1);
    SPOILT("descending", scan, descending = 1);
    SPOILT("distinct", scan, distinct = 1);
    SPOILT("saturate", scan, saturate = 1);
    SPOILT("seed", scan, substream = 1);
    SPOILT("map", copy, map = &negate);
    SPOILT("op", copy, op = GPUC_MIN);
    SPOILT("exclusive", copy, exclusive = 1);
    SPOILT("indices", scan, indices = 1);
    SPOILT("batch", scan, batch = 2);
    SPOILT("period", scan, period = 2);
    SPOILT("width", scan, width = 2);
    SPOILT("height", scan, height = 2);
    SPOILT("pitch", scan, source_pitch = 2);
    SPOILT("function", copy, function = &negate);
    SPOILT("value", copy, value = gpuc_int(0));
    SPOILT("step", scan, step = gpuc_int(0));
    SPOILT("parameter", scan, parameter = gpuc_int(0));
    SPOILT("views[7]", scan, views[7] = c);
    SPOILT("source_pitch", gpuc_cmd_memset(a, 0, WITH(memset, .width = 2)), source_pitch = 4);

    BAD("reserved", gpuc_cmd_memset(a, 0, WITH(memset, .reserved[4] = 1)));
    BAD("reserved", gpuc_cmd_copy(a, b, WITH(copy, .reserved[3] = 1)));
    BAD("reserved", gpuc_cmd_sequence(a, WITH(sequence, .reserved[9] = 1)));
    BAD("reserved", gpuc_cmd_transform(a, b, &negate, WITH(transform, .reserved[22] = 1)));
    BAD("reserved",
        gpuc_cmd_for_each((gpuc_view[]){a, b}, 2, &assign, WITH(for_each, .reserved[6] = 1)));
    BAD("reserved", gpuc_cmd_reduce(one, longs, WITH(reduce, .reserved[10] = 1)));
    BAD("reserved", gpuc_cmd_scan(a, b, WITH(scan, .reserved[0] = 1)));
    BAD("reserved", gpuc_cmd_select(a, one, b, WITH(select, .reserved[12] = 1)));
    BAD("reserved", gpuc_cmd_unique(a, one, b, WITH(unique, .reserved[13] = 1)));
    BAD("reserved", gpuc_cmd_convert(a, floats, WITH(convert, .reserved[6] = 1)));
    BAD("reserved", gpuc_cmd_compute(a, b, GPUC_NEGATE, WITH(compute, .reserved[6] = 1)));
    BAD("reserved",
        gpuc_cmd_adjacent_difference(a, b, WITH(adjacent_difference, .reserved[31] = 1)));
    BAD("reserved", gpuc_cmd_random(a, 1, WITH(random, .reserved[13] = 1)));
    BAD("reserved", gpuc_cmd_sort(a, b, WITH(sort, .reserved[22] = 1)));
    BAD("reserved",
        gpuc_cmd_merge(a, part(b, 0, 32), part(c, 0, 32), WITH(merge, .reserved[6] = 1)));
    BAD("reserved", gpuc_cmd_gather(a, b, c, WITH(gather, .reserved[15] = 1)));
    BAD("reserved", gpuc_cmd_scatter(a, b, c, WITH(scatter, .reserved[14] = 1)));
    BAD("reserved",
        gpuc_cmd_histogram(part(a, 0, 63), b, WITH(histogram, .edges = c, .reserved[5] = 1)));
    BAD("reserved", gpuc_cmd_upper_bound(a, b, c, WITH(bound, .reserved[14] = 1)));
}

static void views(void)
{
    const gpuc_command scan = gpuc_cmd_scan(a, b, NULL);
    BAD("destination", gpuc_cmd_scan(absent, b, NULL));
    BAD("source", gpuc_cmd_scan(a, absent, NULL));
    BAD("source|device", gpuc_cmd_scan(a, foreign, NULL));
    BAD("destination|63|64", gpuc_cmd_scan(part(a, 0, 63), b, NULL));
    BAD("destination|past the end", gpuc_cmd_sequence(part(a, 1, COUNT), NULL));
    BAD("destination|past the end", gpuc_cmd_sequence(part(a, COUNT + 1, 0), NULL));
    BAD("destination|past the end", gpuc_cmd_sequence(part(a, 2, UINT64_MAX), NULL));
    BAD("destination|past the end", gpuc_cmd_sequence(part(part(a, 0, COUNT + 1), 0, 1), NULL));
    BAD("destination|step", gpuc_cmd_sequence(gpuc_view_every(a, 0), NULL));
    BAD("destination|size", gpuc_cmd_sequence(gpuc_view_as(part(a, 1, 2), GPUC_I64), NULL));
    BAD("destination|size", gpuc_cmd_sequence(gpuc_view_as(part(a, 0, 3), GPUC_I64), NULL));
    BAD("destination|size", gpuc_cmd_sequence(gpuc_view_as(gpuc_view_every(a, 2), GPUC_I64), NULL));
    BAD("destination|type", gpuc_cmd_sequence(gpuc_view_as(a, 0), NULL));
    SPOILT("source|type", scan, views[GPUC_SOURCE].type = 4 << 8 | 9);
    SPOILT("source|reserved", scan, views[GPUC_SOURCE].reserved = 1);
    SPOILT("source|past the end", scan, views[GPUC_SOURCE].offset = POOL_BYTES / 4 - COUNT + 1);
    /* Each of these wraps round to somewhere inside the buffer. */
    SPOILT("source|past the end", scan, views[GPUC_SOURCE].offset += UINT64_C(1) << 62);
    SPOILT("source|past the end", scan, views[GPUC_SOURCE].stride += UINT64_C(1) << 62);
    SPOILT("source|past the end", scan, views[GPUC_SOURCE].stride = UINT64_MAX);
    GOOD(gpuc_cmd_scan(part(a, COUNT, 0), part(b, 0, 0), NULL));
}

static void held_counts(void)
{
    const gpuc_view counted = gpuc_view_counted(b, one);
    const gpuc_view far = part(gpuc_view_as(foreign, GPUC_U64), 0, 1);
    BAD("source|GPUC_U64", gpuc_cmd_scan(a, gpuc_view_counted(b, part(c, 0, 1)), NULL));
    BAD("source|GPUC_U64", gpuc_cmd_scan(a, gpuc_view_counted(b, longs), NULL));
    BAD("source|GPUC_U64", gpuc_cmd_scan(a, gpuc_view_counted(b, absent), NULL));
    BAD("source|count|device", gpuc_cmd_scan(a, gpuc_view_counted(b, far), NULL));
    BAD("source|counted", gpuc_cmd_scan(a, part(counted, 0, COUNT), NULL));
    BAD("count|another element", gpuc_cmd_scan(gpuc_view_counted(a, another), counted, NULL));
    BAD("result|count", gpuc_cmd_reduce(gpuc_view_counted(another, one), longs, NULL));
    SPOILT("source|count|past the end", gpuc_cmd_scan(a, counted, NULL),
           views[GPUC_SOURCE].count_offset = POOL_BYTES / 8);
}

static void overlaps(void)
{
    const gpuc_view low = part(a, 0, 32), evens = gpuc_view_every(a, 2);
    const gpuc_view odds = gpuc_view_every(part(a, 1, COUNT - 1), 2);
    BAD("destination|overlaps|source", gpuc_cmd_copy(low, part(a, 31, 32), NULL));
    BAD("destination|overlaps|source", gpuc_cmd_scan(part(a, 1, 32), low, NULL));
    BAD("destination|overlaps|source", gpuc_cmd_copy(low, evens, NULL));
    BAD("destination|overlaps|source", gpuc_cmd_scan(gpuc_view_as(a, GPUC_I64), low, NULL));
    BAD("result|overlaps|source", gpuc_cmd_reduce(part(a, 63, 1), a, NULL));
    BAD("overlaps|count", gpuc_cmd_unique(longs, part(longs, 9, 1), longs, NULL));
    BAD("overlaps|count", gpuc_cmd_unique(a, one, gpuc_view_counted(b, one), NULL));
    BAD("overlaps|count", gpuc_cmd_sequence(gpuc_view_counted(longs, part(longs, 5, 1)), NULL));
    BAD("overlaps|flags",
        gpuc_cmd_select(low, one, part(b, 0, 32), WITH(select, .flags = part(a, 1, 32))));
    BAD("overlaps", gpuc_cmd_for_each((gpuc_view[]){low, part(a, 1, 32)}, 2, &assign, NULL));
    BAD("overlaps", gpuc_cmd_copy(a, part(a, 3, 61),
                                  WITH(copy, .width = 4, .height = 2, .destination_pitch = 8,
                                       .source_pitch = 8)));
    GOOD(gpuc_cmd_copy(
        a, part(a, 4, 60),
        WITH(copy, .width = 4, .height = 2, .destination_pitch = 8, .source_pitch = 8)));
    GOOD(gpuc_cmd_copy(low, part(a, 32, 32), NULL));
    GOOD(gpuc_cmd_scan(evens, odds, NULL));
    GOOD(gpuc_cmd_transform(part(b, 0, 32), low, &scaled_sum,
                            WITH(transform, .second = part(a, 1, 32), .parameter = gpuc_int(1))));
}

static void scalars(void)
{
    BAD("value|unset", gpuc_cmd_fill(a, (gpuc_scalar){0}));
    BAD("value|256|u8", gpuc_cmd_fill(bytes, gpuc_int(256)));
    BAD("value|-129|u8", gpuc_cmd_fill(bytes, gpuc_int(-129)));
    BAD("value|4294967296|i32", gpuc_cmd_fill(a, gpuc_uint(UINT64_C(1) << 32)));
    BAD("value|18446744073709551615", gpuc_cmd_fill(a, gpuc_uint(UINT64_MAX)));
    BAD("value|1.5", gpuc_cmd_fill(a, gpuc_real(1.5)));
    BAD("value|nan", gpuc_cmd_fill(a, gpuc_real(NAN)));
    BAD("value|inf", gpuc_cmd_fill(longs, gpuc_real(INFINITY)));
    BAD("value|u64", gpuc_cmd_fill(longs, gpuc_real(0x1p64)));
    BAD("value|3 bytes", gpuc_cmd_fill(a, gpuc_bytes("abc", 3)));
    BAD("value|bytes", gpuc_cmd_fill(a, gpuc_bytes(NULL, 4)));
    BAD("value|129 bytes", gpuc_cmd_fill(triples, gpuc_bytes((char[129]){0}, 129)));
    BAD("value|struct", gpuc_cmd_fill(triples, gpuc_int(0)));
    BAD("value|type", gpuc_cmd_fill(a, (gpuc_scalar){.type = GPUC_I32}));
    BAD("start|0.5", gpuc_cmd_sequence(a, WITH(sequence, .start = gpuc_real(0.5))));
    BAD("step|0.5", gpuc_cmd_sequence(a, WITH(sequence, .step = gpuc_real(0.5))));
    BAD("initial|0.5", gpuc_cmd_scan(a, b, WITH(scan, .initial = gpuc_real(0.5))));
}

static void rows(void)
{
    BAD("destination|u64|1, 2 or 4", gpuc_cmd_memset(longs, 0, NULL));
    BAD("destination|1, 2 or 4", gpuc_cmd_memset(triples, 0, NULL));
    BAD("value|256", gpuc_cmd_memset(bytes, 256, NULL));
    BAD("width", gpuc_cmd_memset(a, 0, WITH(memset, .height = 2)));
    BAD("width", gpuc_cmd_memset(a, 0, WITH(memset, .pitch = 2)));
    BAD("pitch 3|width 4", gpuc_cmd_memset(a, 0, WITH(memset, .width = 4, .pitch = 3)));
    BAD("destination|width 65", gpuc_cmd_memset(a, 0, WITH(memset, .width = COUNT + 1)));
    BAD("destination|height 7",
        gpuc_cmd_memset(a, 0, WITH(memset, .width = 5, .height = 7, .pitch = 10)));
    GOOD(gpuc_cmd_memset(a, 0, WITH(memset, .width = 4, .height = 7, .pitch = 10)));
    BAD("destination|height",
        gpuc_cmd_memset(a, 0, WITH(memset, .width = 1, .height = 3, .pitch = UINT64_C(1) << 63)));
    BAD("destination|dense", gpuc_cmd_memset(gpuc_view_every(a, 2), 0, WITH(memset, .width = 4)));
    BAD("destination|count",
        gpuc_cmd_memset(gpuc_view_counted(a, one), 0, WITH(memset, .width = 4)));
    BAD("destination|f32|i32", gpuc_cmd_copy(floats, a, NULL));
    BAD("source|pitch 3", gpuc_cmd_copy(a, b, WITH(copy, .width = 4, .source_pitch = 3)));
    BAD("rows|16|8", gpuc_cmd_copy(a, b, WITH(copy, .width = 4, .source_pitch = 8)));
}

static void arithmetic(void)
{
    const gpuc_view words = gpuc_view_as(b, GPUC_U32), doubles = gpuc_view_as(longs, GPUC_F64);
    BAD("destination|struct", gpuc_cmd_sequence(triples, NULL));
    BAD("result|64|one", gpuc_cmd_reduce(a, b, NULL));
    BAD("result|0|one", gpuc_cmd_reduce(part(a, 0, 0), b, NULL));
    BAD("op|9", gpuc_cmd_reduce(one, longs, WITH(reduce, .op = GPUC_DIFFERENCE)));
    SPOILT("exclusive", gpuc_cmd_reduce(one, longs, NULL), exclusive = 1);
    BAD("source|u64|i32", gpuc_cmd_scan(a, longs, NULL));
    BAD("source|u32|i32", gpuc_cmd_scan(a, words, NULL));
    BAD("source|i32|u64", gpuc_cmd_scan(longs, a, NULL));
    BAD("source|f32|i32", gpuc_cmd_scan(a, floats, NULL));
    BAD("source|i32|f32", gpuc_cmd_scan(floats, a, NULL));
    BAD("source|f64|f32", gpuc_cmd_scan(floats, doubles, NULL));
    BAD("source|struct", gpuc_cmd_scan(a, triples, NULL));
}

static void compaction(void)
{
    BAD("destination|63|64", gpuc_cmd_select(part(a, 0, 63), one, b, NULL));
    BAD("destination|63|64", gpuc_cmd_unique(part(a, 0, 63), one, b, NULL));
    BAD("destination|f32", gpuc_cmd_select(floats, one, b, NULL));
    BAD("destination|f32", gpuc_cmd_unique(floats, one, b, NULL));
    BAD("count", gpuc_cmd_select(a, absent, b, NULL));
    BAD("count|i32|u64", gpuc_cmd_select(a, part(c, 0, 1), b, NULL));
    BAD("count|64|one", gpuc_cmd_unique(a, longs, b, NULL));
    BAD("source|f32", gpuc_cmd_select(floats, one, floats, NULL));
    BAD("flags|f32", gpuc_cmd_select(a, one, b, WITH(select, .flags = floats)));
    BAD("flags|63", gpuc_cmd_select(a, one, b, WITH(select, .flags = part(bytes, 0, 63))));
    BAD("flags|predicate",
        gpuc_cmd_select(a, one, b, WITH(select, .flags = bytes, .predicate = &is_odd)));
    BAD("predicate|negate", gpuc_cmd_select(a, one, b, WITH(select, .predicate = &negate)));
    BAD("predicate|is_less", gpuc_cmd_select(a, one, b, WITH(select, .predicate = &is_less)));
    BAD("source|f32|i32", gpuc_cmd_select(floats, one, floats, WITH(select, .predicate = &is_odd)));
    BAD("parameter", gpuc_cmd_select(a, one, b, WITH(select, .parameter = gpuc_int(1))));
    BAD("destination|u8", gpuc_cmd_select(bytes, one, b, WITH(select, .indices = 1)));
    BAD("destination|f32", gpuc_cmd_select(floats, one, b, WITH(select, .indices = 1)));
    BAD("destination|63|64", gpuc_cmd_partition(part(a, 0, 63), one, b, NULL));
    BAD("equal|is_odd", gpuc_cmd_unique(a, one, b, WITH(unique, .equal = &is_odd)));
    BAD("equal|add|bool", gpuc_cmd_unique(a, one, b, WITH(unique, .equal = &add)));
    BAD("values", gpuc_cmd_unique_by_key(a, c, one, b, absent, NULL));
    BAD("values_out|i32|f32", gpuc_cmd_unique_by_key(a, c, one, b, floats, NULL));
    BAD("overlaps", gpuc_cmd_unique_by_key(a, b, one, b, a, NULL));
    BAD("lengths|f32", gpuc_cmd_run_lengths(a, floats, one, b, NULL));
    BAD("lengths|63", gpuc_cmd_run_lengths(a, part(c, 0, 63), one, b, NULL));
    BAD("overlaps", gpuc_cmd_run_lengths(a, a, one, b, NULL));
}

static void elementwise(void)
{
    const gpuc_scalar two = gpuc_int(2);
    BAD("start|values", gpuc_cmd_sequence(a, WITH(sequence, .start = two, .values = b)));
    BAD("values|f32", gpuc_cmd_sequence(a, WITH(sequence, .values = floats)));
    BAD("values|empty", gpuc_cmd_sequence(a, WITH(sequence, .values = part(b, 0, 0))));
    BAD("overlaps|values", gpuc_cmd_sequence(a, WITH(sequence, .values = a)));
    BAD("function|negate", gpuc_cmd_sequence(a, WITH(sequence, .function = &negate)));
    BAD("destination|struct", gpuc_cmd_random(triples, 1, NULL));
    BAD("source|struct", gpuc_cmd_convert(a, triples, NULL));
    BAD("destination|struct", gpuc_cmd_convert(triples, a, NULL));
    BAD("op|7", gpuc_cmd_compute(a, b, GPUC_ARGMIN, WITH(compute, .second = c)));
    BAD("op|20", gpuc_cmd_compute(a, b, 20, NULL));
    BAD("one of second and value", gpuc_cmd_compute(a, b, GPUC_SUM, NULL));
    BAD("one of second and value",
        gpuc_cmd_compute(a, b, GPUC_SUM, WITH(compute, .second = c, .value = two)));
    BAD("neither", gpuc_cmd_compute(a, b, GPUC_NEGATE, WITH(compute, .value = two)));
    BAD("second|f32", gpuc_cmd_compute(a, b, GPUC_SUM, WITH(compute, .second = floats)));
    BAD("source|bitwise", gpuc_cmd_compute(floats, floats, GPUC_XOR, WITH(compute, .value = two)));
    BAD("source|square root", gpuc_cmd_compute(a, b, GPUC_SQUARE_ROOT, NULL));
    BAD("destination|u8", gpuc_cmd_compute(a, b, GPUC_LESS, WITH(compute, .value = two)));
    BAD("destination|f32", gpuc_cmd_adjacent_difference(floats, a, NULL));
    BAD("source|struct", gpuc_cmd_adjacent_difference(triples, triples, NULL));
}

static void operators(void)
{
    const gpuc_scalar two = gpuc_int(2);
    const gpuc_view result = part(a, 0, 1), halves = gpuc_view_as(part(c, 0, 32), GPUC_F16);
    BAD("destination|bitwise", gpuc_cmd_scan(floats, floats, WITH(scan, .op = GPUC_OR)));
    BAD("source|f16|bf16", gpuc_cmd_scan(gpuc_view_as(halves, GPUC_BF16), halves, NULL));
    BAD("initial|arg", gpuc_cmd_scan(a, b, WITH(scan, .op = GPUC_ARGMIN, .initial = two)));
    BAD("destination|f32", gpuc_cmd_scan(floats, b, WITH(scan, .op = GPUC_ARGMAX)));
    BAD("source|struct", gpuc_cmd_scan(a, triples, WITH(scan, .op = GPUC_ARGMAX)));
    BAD("op|function", gpuc_cmd_scan(a, b, WITH(scan, .op = GPUC_MIN, .function = &add)));
    BAD("function|negate", gpuc_cmd_scan(a, b, WITH(scan, .function = &negate)));
    BAD("is_less|returns", gpuc_cmd_scan(a, b, WITH(scan, .function = &is_less)));
    BAD("initial|add", gpuc_cmd_scan(a, b, WITH(scan, .exclusive = 1, .function = &add)));
    BAD("initial|add", gpuc_cmd_reduce(result, b, WITH(reduce, .function = &add)));
    BAD("result|u64|i32", gpuc_cmd_reduce(one, b, WITH(reduce, .map = &negate)));
    BAD("second", gpuc_cmd_reduce(result, b, WITH(reduce, .map = &add)));
    BAD("views[2]", gpuc_cmd_reduce(result, b, WITH(reduce, .second = c)));
    BAD("offsets|64|65", gpuc_cmd_reduce_segments(a, b, c, NULL));
    BAD("offsets|u8", gpuc_cmd_scan_segments(a, b, bytes, NULL));
    BAD("overlaps|offsets", gpuc_cmd_scan_segments(a, b, a, NULL));
    BAD("keys|63", gpuc_cmd_scan_by_key(a, part(c, 0, 63), b, NULL));
    BAD("keys_out|f32|i32", gpuc_cmd_reduce_by_key(floats, a, one, c, b, NULL));
    BAD("overlaps", gpuc_cmd_reduce_by_key(b, c, one, c, b, NULL));
}

static void sorting(void)
{
    const gpuc_view first = part(b, 0, 30), second = part(b, 30, 34);
    BAD("source|struct", gpuc_cmd_sort(triples, triples, NULL));
    BAD("destination|f32", gpuc_cmd_sort(floats, a, NULL));
    BAD("offsets|f32", gpuc_cmd_sort(a, b, WITH(sort, .offsets = floats)));
    BAD("values_out", gpuc_cmd_sort_pairs(a, absent, b, c, NULL));
    BAD("values_out|f32", gpuc_cmd_sort_pairs(a, floats, b, c, NULL));
    BAD("values|63", gpuc_cmd_sort_pairs(a, c, b, part(c, 0, 63), NULL));
    BAD("overlaps", gpuc_cmd_sort_pairs(a, b, b, a, NULL));
    BAD("indices|u8", gpuc_cmd_argsort(bytes, a, NULL));
    SPOILT("indices", gpuc_cmd_sort_pairs(a, c, b, c, NULL), indices = 1);
    BAD("destination|64|128", gpuc_cmd_merge(a, b, c, NULL));
    BAD("second|f32", gpuc_cmd_merge(a, first, part(floats, 0, 34), NULL));
    BAD("destination|overlaps", gpuc_cmd_merge(b, first, second, NULL));
    BAD("first_values", gpuc_cmd_merge(a, first, second, WITH(merge, .values_out = c)));
    BAD("second_values|30|34", gpuc_cmd_merge(a, first, second,
                                              WITH(merge, .values_out = c, .first_values = first,
                                                   .second_values = first)));
}

static void lookups(void)
{
    const gpuc_scalar low = gpuc_int(-1), high = gpuc_int(9), top = gpuc_uint(UINT64_MAX);
    const gpuc_view bins = part(a, 0, 63);
    BAD("indices|u8", gpuc_cmd_gather(a, b, bytes, NULL));
    BAD("destination|f32", gpuc_cmd_gather(floats, b, c, NULL));
    BAD("destination|overlaps|source", gpuc_cmd_gather(a, a, c, NULL));
    BAD("indices|63", gpuc_cmd_scatter(a, b, part(c, 0, 63), NULL));
    BAD("destination|overlaps|source", gpuc_cmd_scatter(a, a, c, NULL));
    BAD("destination|overlaps|indices", gpuc_cmd_scatter(a, b, a, NULL));
    BAD("lower|unset", gpuc_cmd_histogram(bins, b, NULL));
    BAD("lower|below", gpuc_cmd_histogram(bins, b, WITH(histogram, .lower = high, .upper = high)));
    BAD("lower|u64", gpuc_cmd_histogram(bins, bytes, WITH(histogram, .lower = low, .upper = high)));
    BAD("upper|i64", gpuc_cmd_histogram(bins, b, WITH(histogram, .lower = low, .upper = top)));
    BAD("upper - lower",
        gpuc_cmd_histogram(bins, floats, WITH(histogram, .lower = high, .upper = low)));
    BAD("upper - lower|inf",
        gpuc_cmd_histogram(bins, floats,
                           WITH(histogram, .lower = low, .upper = gpuc_real(INFINITY))));
    BAD("edges|lower", gpuc_cmd_histogram(bins, b, WITH(histogram, .lower = low, .edges = c)));
    BAD("edges|64|65", gpuc_cmd_histogram(a, b, WITH(histogram, .edges = c)));
    BAD("edges|f32", gpuc_cmd_histogram(bins, b, WITH(histogram, .edges = floats)));
    BAD("edges|count",
        gpuc_cmd_histogram(bins, b, WITH(histogram, .edges = gpuc_view_counted(c, one))));
    BAD("bins|0", gpuc_cmd_histogram(part(a, 0, 0), b, WITH(histogram, .edges = part(c, 0, 1))));
    BAD("bins|u8", gpuc_cmd_histogram(bytes, b, WITH(histogram, .lower = low, .upper = high)));
    BAD("sorted|struct", gpuc_cmd_lower_bound(a, triples, triples, NULL));
    BAD("queries|f32", gpuc_cmd_lower_bound(a, b, floats, NULL));
    BAD("indices|overlaps|sorted", gpuc_cmd_upper_bound(a, a, b, NULL));
}

static void functions(void)
{
    const gpuc_view nine[] = {a, b, b, b, b, b, b, b, b};
    const gpuc_scalar two = gpuc_int(2);
    BAD("function|NULL", gpuc_cmd_transform(a, b, NULL, NULL));
    BAD("assign|GPUC_MAP", gpuc_cmd_transform(a, b, &assign, NULL));
    BAD("destination|f32|i32", gpuc_cmd_transform(floats, b, &negate, NULL));
    BAD("source|f32|i32", gpuc_cmd_transform(a, floats, &negate, NULL));
    BAD("negate", gpuc_cmd_transform(a, b, &negate, WITH(transform, .second = c)));
    BAD("parameter|negate", gpuc_cmd_transform(a, b, &negate, WITH(transform, .parameter = two)));
    BAD("second", gpuc_cmd_transform(a, b, &scaled_sum, WITH(transform, .parameter = two)));
    BAD("second|f32",
        gpuc_cmd_transform(a, b, &scaled_sum, WITH(transform, .second = floats, .parameter = two)));
    BAD("parameter|unset", gpuc_cmd_transform(a, b, &scaled_sum, WITH(transform, .second = c)));
    BAD("parameter|70000|i16",
        gpuc_cmd_transform(a, b, &scaled_sum,
                           WITH(transform, .second = c, .parameter = gpuc_int(70000))));

    BAD("negate|GPUC_FOR_EACH", gpuc_cmd_for_each(nine, 2, &negate, NULL));
    BAD("views[0]", gpuc_cmd_for_each(NULL, 2, &assign, NULL));
    BAD("views[1]", gpuc_cmd_for_each(nine, 1, &assign, NULL));
    BAD("views[2]", gpuc_cmd_for_each(nine, 3, &assign, NULL));
    BAD("views", gpuc_cmd_for_each(nine, 9, &assign, NULL));
    BAD("views[1]|f32", gpuc_cmd_for_each((gpuc_view[]){a, floats}, 2, &assign, NULL));
    BAD("views[1]|count",
        gpuc_cmd_for_each((gpuc_view[]){a, gpuc_view_counted(b, one)}, 2, &assign, NULL));
}

/* As a binding for another language might get them wrong. */
static void descriptors(void)
{
    const gpuc_argument input = negate.arguments[0];
    gpuc_argument arguments[GPUC_MAX_ARGUMENTS + 2] = {input};
    gpuc_function no_loop = negate, reserved = negate, listed = negate;
    no_loop.loops[GPUC_PORTABLE] = NULL;
    reserved.reserved[6] = 1;
    listed.arguments = arguments;
    BAD("function|loop", gpuc_cmd_transform(a, b, &no_loop, NULL));
    BAD("function|reserved", gpuc_cmd_transform(a, b, &reserved, NULL));

    const gpuc_command command = gpuc_cmd_transform(a, b, &listed, NULL);
    arguments[1] = (gpuc_argument){.role = GPUC_OUT, .name = "y", .type = GPUC_I32};
    bad("a map with an output view", "arguments[1]|role", command);
    arguments[1] = (gpuc_argument){.role = GPUC_IN, .name = "y", .type = GPUC_BYTES(129)};
    bad("an argument of no type", "arguments[1]|type", command);
    arguments[1] = (gpuc_argument){.role = GPUC_USES, .name = "y"};
    bad("a dependency with no declaration", "arguments[1]|declaration", command);
    arguments[1] = arguments[2] = scaled_sum.arguments[2];
    bad("two parameters", "arguments[2]|parameter", command);
    for (int i = 1; i <= GPUC_MAX_ARGUMENTS; i++)
        arguments[i] = (gpuc_argument){.role = GPUC_INDEX, .name = "i", .type = GPUC_U64};
    bad("17 arguments", "16 arguments", command);
}

static void indices_that_do_not_fit(void)
{
    /* Nothing runs, so the memory that these wrap is never touched. */
    static uint32_t small[2];
    const uint64_t count = (UINT64_C(1) << 32) + 1, apart = UINT64_C(1) << 36;
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(device, GPUC_U32, apart, WITH(buffer, .wrap = small), &buffer));
    const gpuc_view all = gpuc_buffer_view(buffer);
    const gpuc_command command =
        gpuc_cmd_select(part(all, 2 * count, count), part(gpuc_view_as(all, GPUC_U64), 0, 1),
                        part(all, 2, count), WITH(select, .indices = 1));
    tap_ok(failed_with(gpuc_command_check(device, command, NULL), GPUC_ERROR_ARGUMENT,
                       "destination|u32"),
           "refused: 2^32 + 1 indices as u32");
    gpuc_buffer_release(buffer);
}

int main(void)
{
    static uint8_t before[POOL_BYTES], after[POOL_BYTES];
    gpuc_device *other = open_device("cpu", NULL);
    device = open_device("cpu", NULL);
    stream = gpuc_device_stream(device);
    pool = new_view(device, GPUC_U8, POOL_BYTES);
    foreign = new_view(other, GPUC_I32, COUNT);
    a = carve(GPUC_I32, COUNT);
    b = carve(GPUC_I32, COUNT);
    c = carve(GPUC_I32, COUNT);
    floats = carve(GPUC_F32, COUNT);
    bytes = carve(GPUC_U8, COUNT);
    longs = carve(GPUC_U64, COUNT);
    one = carve(GPUC_U64, 1);
    another = carve(GPUC_U64, 1);
    triples = carve(GPUC_BYTES(3), COUNT);
    for (size_t i = 0; i < POOL_BYTES; i++)
        before[i] = (uint8_t)(i % 251 + 1);
    NEED(gpuc_write(stream, pool, before, POOL_BYTES));

    const gpuc_view launches = new_view(device, GPUC_U64, 1);
    const gpuc_command count_launch = cmd_add(launches, 1);
    graph = new_chain(device, &count_launch, 1, &node);
    exec = new_exec(graph);

    fields();
    views();
    held_counts();
    overlaps();
    scalars();
    rows();
    arithmetic();
    compaction();
    elementwise();
    operators();
    sorting();
    lookups();
    functions();
    descriptors();
    indices_that_do_not_fit();

    gpuc_exec *afresh = new_exec(graph);
    NEED(gpuc_exec_launch(exec, stream));
    NEED(gpuc_exec_launch(afresh, stream));
    NEED(gpuc_read(stream, after, POOL_BYTES, pool));
    tap_ok(element(stream, launches, 0) == 2, "the graph and the exec are as they were");
    tap_ok(memcmp(before, after, POOL_BYTES) == 0, "no refused or merely checked command wrote");

    gpuc_exec_release(afresh);
    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    gpuc_buffer_release(launches.buffer);
    gpuc_buffer_release(pool.buffer);
    gpuc_buffer_release(foreign.buffer);
    gpuc_device_release(other);
    gpuc_device_release(device);
    return tap_done();
}
