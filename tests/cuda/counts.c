/* Holds each kernel to what can be counted with no card: on aligned dense views it moves within 5%
 * of the fewest bytes possible, in coalesced 16-byte accesses, in one pass, with little scratch. */
#include "card.h"

enum { COUNT = 1 << 17, BYTES = 4 * COUNT, SEGMENTS = COUNT / 1024 };

GPUC_MAP(axpy, float, (in(float, x), in(float, y), parameter(float, a)), { return a * x + y; });
GPUC_MAP(times, float, (in(float, x), in(float, y)), { return x * y; });
GPUC_MAP(is_odd, bool, (in(uint32_t, x)), { return x & 1; });
GPUC_MAP(same_low_byte, bool, (in(uint32_t, a), in(uint32_t, b)), { return (a ^ b) % 256 == 0; });
GPUC_FOR_EACH(twice, (index(i), out(uint32_t, to), in(uint32_t, from)), { to[i] = 2 * from[i]; });

static gpuc_device *device;
static gpuc_buffer *buffers[4];
static gpuc_view count;

static gpuc_view view(int which, gpuc_type type)
{
    return gpuc_view_slice(gpuc_view_as(gpuc_buffer_view(buffers[which]), type), 0, COUNT);
}

/* What a command has to move: `fixed` bytes, and `each` for every element that it selects. */
typedef struct bounds {
    uint64_t kernels, fixed, each;
    uint64_t more;    /* percent that it may touch beyond the usual 5 */
    uint64_t narrow;  /* and that may go in narrower accesses, likewise */
    uint64_t scratch; /* percent of `fixed`, beyond the usual 1 */
} bounds;

/* With no name, the test has that of the first kernel. */
static void hold_within(const char *name, gpuc_command command, bounds most)
{
    gpuc_command_info info;
    NEED(gpuc_command_check(device, command, &info));
    const uint64_t first = sim_launch_count();
    run(device, command);

    uint64_t sectors = 0, wide = 0, local = 0;
    sim_launch launch, main_launch = {0};
    sim_launch_get(first, &main_launch);
    for (uint64_t i = first; sim_launch_get(i, &launch); i++) {
        const sim_counters *counters = &launch.counters;
        sectors += counters->loads.sectors + counters->stores.sectors;
        wide += counters->loads.by_width[4] + counters->stores.by_width[4];
        local += counters->local_requests;
    }
    const uint64_t kernels = sim_launch_count() - first;
    const uint64_t least = most.fixed + most.each * element(gpuc_device_stream(device), count, 0);
    if (!tap_ok(kernels == most.kernels && 32 * sectors * 100 <= least * (105 + most.more) &&
                    wide * 100 >= least * (95 - most.narrow) && !local &&
                    info.scratch_bytes * 100 < most.fixed * (1 + most.scratch),
                "%s", name ? name : main_launch.kernel))
        tap_note(
            "%lu kernels; least %lu bytes; %lu in sectors, %lu in 16-byte accesses; %lu local; "
            "%lu scratch",
            kernels, least, 32 * sectors, wide, local, info.scratch_bytes);
}

static void hold(gpuc_command command, uint64_t kernels, uint64_t fixed, uint64_t each)
{
    hold_within(NULL, command, (bounds){.kernels = kernels, .fixed = fixed, .each = each});
}

/* Flags of 0 and 1 in buffer 2, and in buffer 1 numbers in runs of two. */
static void prepare(gpuc_type type)
{
    static uint8_t bytes[48 * COUNT];
    const size_t size = GPUC_TYPE_SIZE(type);
    for (size_t i = 0; i < size * COUNT; i++)
        bytes[i] = (uint8_t)(i / size / 2 % 61);
    NEED(gpuc_write(gpuc_device_stream(device), view(1, type), bytes, sizeof bytes));
    for (size_t i = 0; i < COUNT; i++)
        bytes[i] = i * i / 7 & 1;
    NEED(gpuc_write(gpuc_device_stream(device), view(2, GPUC_U8), bytes, sizeof bytes));
}

static void hold_type(gpuc_type type)
{
    const gpuc_view to = view(0, type), from = view(1, type);
    const uint64_t size = GPUC_TYPE_SIZE(type), bytes = size * COUNT;
    prepare(type);
    hold(gpuc_cmd_unique(to, count, from, NULL), 1, bytes, size);
    hold(gpuc_cmd_select(to, count, from, &(gpuc_select_options){.flags = view(2, GPUC_U8)}), 1,
         bytes + COUNT, size);
    if (GPUC_TYPE_FAMILY(type) != GPUC_FLOAT)
        hold(gpuc_cmd_select(view(0, GPUC_U32), count, from, &(gpuc_select_options){.indices = 1}),
             1, bytes, 4);
    hold(gpuc_cmd_fill(to, gpuc_int(1)), 1, bytes, 0);
    if (size < 4)
        return;
    hold(gpuc_cmd_sequence(to, &(gpuc_sequence_options){.batch = 3, .period = 50}), 1, bytes, 0);
    for (gpuc_operator op = GPUC_SUM; op <= GPUC_MAX; op++) {
        hold(gpuc_cmd_reduce(gpuc_view_slice(to, 0, 1), from, &(gpuc_reduce_options){.op = op}), 2,
             bytes, 0);
        hold(gpuc_cmd_scan(to, from, &(gpuc_scan_options){.op = op}), 1, 2 * bytes, 0);
    }
}

static void hold_widening(gpuc_type wide, gpuc_type narrow)
{
    const uint64_t read = GPUC_TYPE_SIZE(narrow) * COUNT;
    hold(gpuc_cmd_reduce(gpuc_view_slice(view(0, wide), 0, 1), view(1, narrow), NULL), 2, read, 0);
    hold(gpuc_cmd_scan(view(0, wide), view(1, narrow), NULL), 1,
         read + GPUC_TYPE_SIZE(wide) * COUNT, 0);
}

/* The kernels that take their types at run time. */
static void hold_runs(gpuc_type type)
{
    const gpuc_view to = view(0, type), from = view(1, type),
                    one = gpuc_view_slice(view(0, GPUC_U64), 0, 1);
    const uint64_t bytes = GPUC_TYPE_SIZE(type) * COUNT;
    prepare(type);
    hold(gpuc_cmd_random(to, 1, NULL), 1, bytes, 0);
    hold(gpuc_cmd_convert(view(0, GPUC_I32), from, NULL), 1, bytes + 4 * COUNT, 0);
    hold(gpuc_cmd_compute(to, from, GPUC_PRODUCT, &(gpuc_compute_options){.second = from}), 1,
         3 * bytes, 0);
    hold(gpuc_cmd_adjacent_difference(to, from, NULL), 1, 2 * bytes, 0);
    hold(gpuc_cmd_reduce(one, from, &(gpuc_reduce_options){.op = GPUC_ARGMAX}), 2, bytes, 0);
    hold(gpuc_cmd_scan(to, from, &(gpuc_scan_options){.op = GPUC_PRODUCT}), 1, 2 * bytes, 0);
}

static gpuc_view even_offsets(void)
{
    const gpuc_view offsets = gpuc_view_slice(view(3, GPUC_U32), 0, SEGMENTS + 1);
    run(device,
        gpuc_cmd_sequence(offsets, &(gpuc_sequence_options){.step = gpuc_int(COUNT / SEGMENTS)}));
    return offsets;
}

/* The commands that keep a bit for each element in scratch. */
static void hold_marked(void)
{
    const gpuc_view to = view(0, GPUC_U32), keys = view(1, GPUC_U32);
    const gpuc_select_options flags = {.flags = view(2, GPUC_U8)};
    prepare(GPUC_U32);
    hold_within("partition by flags", gpuc_cmd_partition(to, count, keys, &flags),
                (bounds){3, 2 * BYTES + COUNT, .scratch = 1});
    hold_within("partition of bytes",
                gpuc_cmd_partition(view(0, GPUC_U8), count, view(1, GPUC_U8), &flags),
                (bounds){3, 3 * COUNT, .more = 7, .scratch = 4});
    hold_within("scan_by_key", gpuc_cmd_scan_by_key(to, keys, keys, NULL),
                (bounds){2, 3 * BYTES, .scratch = 1});
    hold_within("scan_segments", gpuc_cmd_scan_segments(to, keys, even_offsets(), NULL),
                (bounds){2, 2 * BYTES, .scratch = 1});
}

static void hold_keyed(uint64_t run_length)
{
    const gpuc_view to = view(0, GPUC_U32), keys = view(1, GPUC_U32), values = view(2, GPUC_U32),
                    other = view(3, GPUC_U32);
    run(device, gpuc_cmd_sequence(keys, &(gpuc_sequence_options){.batch = run_length}));
    run(device, gpuc_cmd_fill(values, gpuc_int(0)));
    hold(gpuc_cmd_unique_by_key(to, other, count, keys, values, NULL), 1, 2 * BYTES, 8);
    hold(gpuc_cmd_run_lengths(to, other, count, keys, NULL), 1, BYTES, 8);
    hold(gpuc_cmd_reduce_by_key(to, other, count, keys, values, NULL), 1, 2 * BYTES, 8);
    /* An exception of docs/cuda.md. */
    hold_within("reduce_by_key of floats",
                gpuc_cmd_reduce_by_key(to, view(3, GPUC_F32), count, keys, view(2, GPUC_F32), NULL),
                (bounds){4, 2 * BYTES, 8, .more = run_length > 2 ? 5 : 0,
                         .narrow = run_length > 2 ? 0 : 12, .scratch = 1});
}

/* A block reads a small table once, and its window of a large one. */
static void hold_tables(void)
{
    const gpuc_view to = view(0, GPUC_U32), table = gpuc_view_slice(even_offsets(), 0, 7);
    hold_within("lower_bound in a small table",
                gpuc_cmd_lower_bound(to, table, view(1, GPUC_U32), NULL),
                (bounds){1, .fixed = 2 * BYTES});
    hold_within("sequence from a small table",
                gpuc_cmd_sequence(to, &(gpuc_sequence_options){.values = table}),
                (bounds){1, .fixed = BYTES});
    hold_within("sequence from a large table",
                gpuc_cmd_sequence(to, &(gpuc_sequence_options){.values = view(1, GPUC_U32)}),
                (bounds){1, .fixed = 2 * BYTES});
    static const gpuc_type others[] = {GPUC_U8, GPUC_BYTES(12)};
    for (size_t i = 0; i < LENGTH(others); i++)
        hold(gpuc_cmd_sequence(
                 view(0, others[i]),
                 &(gpuc_sequence_options){.values = gpuc_view_slice(view(1, others[i]), 0, 7)}),
             1, GPUC_TYPE_SIZE(others[i]) * COUNT, 0);
}

/* Segments of `least` to `least + spread - 1` elements, which cover the source. */
static void hold_segments(uint32_t least, uint32_t spread, bounds most)
{
    static uint32_t offsets[COUNT + 1];
    uint32_t segments = 0;
    for (uint32_t state = 1; offsets[segments] < COUNT; segments++) {
        state = state * 1664525 + 1013904223;
        const uint32_t end = offsets[segments] + least + (state >> 8) % spread;
        offsets[segments + 1] = end < COUNT ? end : COUNT;
    }
    const gpuc_view table =
        gpuc_view_slice(gpuc_view_as(gpuc_buffer_view(buffers[3]), GPUC_U32), 0, segments + 1);
    NEED(gpuc_write(gpuc_device_stream(device), table, offsets, sizeof offsets));
    char name[80];
    snprintf(name, sizeof name, "reduce_segments of %u to %u elements", least, least + spread - 1);
    most.kernels = 3;
    most.fixed = BYTES + 8 * segments;
    hold_within(name,
                gpuc_cmd_reduce_segments(gpuc_view_slice(view(0, GPUC_U32), 0, segments),
                                         view(1, GPUC_U32), table, NULL),
                most);
}

static void hold_structs(unsigned size)
{
    const gpuc_type type = GPUC_BYTES(size);
    char name[80];
    snprintf(name, sizeof name, "unique of %u-byte structs", size);
    prepare(type);
    hold_within(name, gpuc_cmd_unique(view(0, type), count, view(1, type), NULL),
                (bounds){.kernels = 1, .fixed = size * COUNT, .each = size});
    const gpuc_select_options flags = {.flags = view(2, GPUC_U8)};
    hold_within("and a partition of them",
                gpuc_cmd_partition(view(0, type), count, view(1, type), &flags),
                (bounds){3, (2 * size + 1) * COUNT, .more = size < 4 ? 2 : 0, .scratch = 1});
    const gpuc_view keys = gpuc_view_slice(view(3, GPUC_U32), 0, COUNT / 2);
    const gpuc_view values = gpuc_view_slice(view(1, type), 0, COUNT / 2);
    run(device, gpuc_cmd_sequence(keys, NULL));
    hold_within("and a merge with them as values",
                gpuc_cmd_merge(gpuc_view_slice(gpuc_view_as(gpuc_buffer_view(buffers[3]), GPUC_U32),
                                               COUNT, COUNT),
                               keys, keys,
                               &(gpuc_merge_options){.values_out = view(0, type),
                                                     .first_values = values,
                                                     .second_values = values}),
                (bounds){.kernels = 2, .fixed = 2 * (size + 4) * COUNT});
    /* The table's side goes by words. */
    const gpuc_view indices = view(3, GPUC_U32);
    const bounds indexed = {1, (2 * size + 4) * COUNT, .narrow = size % 16 ? 45 : 0};
    run(device, gpuc_cmd_sequence(indices, NULL));
    hold_within("and a gather of them",
                gpuc_cmd_gather(view(0, type), view(1, type), indices, NULL), indexed);
    hold_within("and a scatter",
                gpuc_cmd_scatter(view(0, type), view(1, type), indices,
                                 &(gpuc_scatter_options){.distinct = 1}),
                indexed);
    if (size < 4)
        hold_within("and a select, whose flags are much of its bytes",
                    gpuc_cmd_select(view(0, type), count, view(1, type), &flags),
                    (bounds){1, (size + 1) * COUNT, .each = size});
    if (size % 32 == 0)
        hold_within("and a select of them, which reads only what it keeps",
                    gpuc_cmd_select(view(0, type), count, view(1, type), &flags),
                    (bounds){1, COUNT, 2 * size, .scratch = 3});
}

/* Those that fall short, for the reasons in docs/cuda.md, are held to where they are. */
static void hold_exceptions(void)
{
    const gpuc_view to = view(0, GPUC_U32), keys = view(1, GPUC_U32);
    prepare(GPUC_U32);
    hold_segments(1, 7, (bounds){.more = 3, .narrow = 11});
    hold_within("partition by a predicate",
                gpuc_cmd_partition(to, count, keys, &(gpuc_select_options){.predicate = &is_odd}),
                (bounds){3, 2 * BYTES, .more = 50, .scratch = 1});
    hold_within("for_each", gpuc_cmd_for_each((const gpuc_view[]){to, keys}, 2, &twice, NULL),
                (bounds){1, 2 * BYTES, .narrow = 95});
}

int main(void)
{
    static const gpuc_type types[] = {GPUC_U8,  GPUC_U16, GPUC_I32, GPUC_U32,
                                      GPUC_F32, GPUC_I64, GPUC_U64, GPUC_F64};
    device = open_card("cuda:0", NULL);
    count = new_view(device, GPUC_U64, 1);
    for (size_t i = 0; i < LENGTH(buffers); i++)
        buffers[i] = new_view(device, GPUC_U8, 48 * COUNT).buffer;

    for (size_t i = 0; i < LENGTH(types); i++)
        hold_type(types[i]);
    hold_runs(GPUC_U8);
    hold_runs(GPUC_F16);
    hold_runs(GPUC_F32);
    hold_runs(GPUC_U64);
    hold_marked();
    hold_keyed(2);
    hold_keyed(100);
    hold_keyed(1000);
    hold_tables();
    hold_segments(1, 2000, (bounds){0});
    hold_segments(1, 20000, (bounds){0});
    hold_segments(COUNT, 1, (bounds){0});
    hold_structs(3);
    hold_structs(6);
    hold_structs(8);
    hold_structs(12);
    hold_structs(16);
    hold_structs(32);
    hold_structs(48);
    hold_exceptions();
    prepare(GPUC_F16);
    hold(gpuc_cmd_unique(view(0, GPUC_F16), count, view(1, GPUC_F16), NULL), 1, 2 * COUNT, 2);
    hold(gpuc_cmd_unique(view(0, GPUC_BF16), count, view(1, GPUC_BF16), NULL), 1, 2 * COUNT, 2);
    hold_widening(GPUC_U32, GPUC_U8);
    hold_widening(GPUC_U64, GPUC_U8);
    hold_widening(GPUC_U64, GPUC_U32);
    hold_widening(GPUC_I64, GPUC_I32);
    hold_widening(GPUC_F64, GPUC_F32);

    const gpuc_transform_options inputs = {.second = view(2, GPUC_F32), .parameter = gpuc_real(2)};
    hold(gpuc_cmd_transform(view(0, GPUC_F32), view(1, GPUC_F32), &axpy, &inputs), 1, 12 * COUNT,
         0);
    hold(gpuc_cmd_select(view(0, GPUC_U32), count, view(1, GPUC_U32),
                         &(gpuc_select_options){.predicate = &is_odd}),
         1, 4 * COUNT, 4);
    hold(gpuc_cmd_unique(view(0, GPUC_U32), count, view(1, GPUC_U32),
                         &(gpuc_unique_options){.equal = &same_low_byte}),
         1, 4 * COUNT, 4);
    const gpuc_reduce_options dot = {.map = &times, .second = view(2, GPUC_F32)};
    hold(gpuc_cmd_reduce(gpuc_view_slice(view(0, GPUC_F32), 0, 1), view(1, GPUC_F32), &dot), 2,
         8 * COUNT, 0);
    hold(gpuc_cmd_fill(view(0, GPUC_BYTES(3)), gpuc_bytes("abc", 3)), 1, 3 * COUNT, 0);
    /* With its count on the host, a dense copy is the driver's. */
    run(device, gpuc_cmd_fill(count, gpuc_int(COUNT)));
    hold(gpuc_cmd_copy(view(0, GPUC_U32), gpuc_view_counted(view(1, GPUC_U32), count), NULL), 1,
         8 * COUNT, 0);

    for (size_t i = 0; i < LENGTH(buffers); i++)
        gpuc_buffer_release(buffers[i]);
    gpuc_buffer_release(count.buffer);
    gpuc_device_release(device);
    return tap_done();
}
