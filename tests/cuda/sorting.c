/* Holds the sort to its passes, its bytes moved and its scratch, and the lookups to theirs, with no
 * compiler at hand. Then takes the sort where the conformance suite's sizes do not reach. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"

enum { COUNT = 1 << 16, PORTION_TILES = 1024, MOST = 2 * PORTION_TILES * 128 + 77 };

static gpuc_device *device;
static gpuc_view memory[4];
static uint64_t random_words[MOST];

static gpuc_view view(int which, gpuc_type type, uint64_t count)
{
    return gpuc_view_slice(gpuc_view_as(memory[which], type), 0, count);
}

static void open_with(const char *templates)
{
    device = open_card("cuda:0", templates);
    for (size_t i = 0; i < LENGTH(memory); i++)
        memory[i] = new_view(device, GPUC_U64, MOST);
    NEED(gpuc_write(gpuc_device_stream(device), memory[0], random_words, sizeof random_words));
}

static void close_card(void)
{
    for (size_t i = 0; i < LENGTH(memory); i++)
        gpuc_buffer_release(memory[i].buffer);
    gpuc_device_release(device);
}

/* Bytes that threads ask for, and those of the 32-byte sectors that warps touch for them. */
typedef struct traffic {
    uint64_t kernels, read, written, read_sectors, written_sectors, local;
} traffic;

static traffic measure(gpuc_command command)
{
    traffic sum = {0};
    const uint64_t first = sim_launch_count();
    run(device, command);
    for (sim_launch launch; sim_launch_get(first + sum.kernels, &launch); sum.kernels++) {
        sum.read += launch.counters.loads.bytes;
        sum.written += launch.counters.stores.bytes;
        sum.read_sectors += 32 * launch.counters.loads.sectors;
        sum.written_sectors += 32 * launch.counters.stores.sectors;
        sum.local += launch.counters.local_requests;
    }
    return sum;
}

static bool within(uint64_t found, uint64_t least, uint64_t percent)
{
    return found >= least && found * 100 <= least * (100 + percent);
}

/* Sectors may be `read_slack` and `write_slack` percent above the bytes that have to move. */
static void hold(const char *name, gpuc_command command, uint64_t kernels, uint64_t read,
                 uint64_t read_slack, uint64_t written, uint64_t write_slack)
{
    const traffic sum = measure(command);
    const uint64_t most_read = read * COUNT, most_written = written * COUNT;
    if (!tap_ok(sum.kernels == kernels && !sum.local && within(sum.written, most_written, 1) &&
                    within(sum.read_sectors, most_read, read_slack) &&
                    within(sum.written_sectors, most_written, write_slack),
                "%s: %lu kernels read %lu and write %lu bytes for each element", name, kernels,
                read, written))
        tap_note("%lu kernels; read %lu, %lu in sectors; wrote %lu, %lu in sectors; %lu local",
                 sum.kernels, sum.read, sum.read_sectors, sum.written, sum.written_sectors,
                 sum.local);
}

/* One read of the keys counts all digits, and then each pass moves everything once. Random keys
 * leave a tile in 256 runs, each of which starts and ends in a sector that it shares. */
static void hold_sort(const char *name, gpuc_type key, gpuc_type value, uint64_t write_slack)
{
    const uint64_t passes = GPUC_TYPE_SIZE(key), moved = passes * (passes + GPUC_TYPE_SIZE(value));
    const gpuc_view keys = view(0, key, COUNT), sorted = view(1, key, COUNT);
    hold(name,
         value
             ? gpuc_cmd_sort_pairs(sorted, view(2, value, COUNT), keys, view(3, value, COUNT), NULL)
             : gpuc_cmd_sort(sorted, keys, NULL),
         1 + passes, passes + moved, 1, moved, write_slack);
}

static void hold_scratch(void)
{
    enum { MANY = 1 << 21 };
    static const gpuc_type types[] = {GPUC_U32, GPUC_F64};
    const gpuc_view keys = new_view(device, GPUC_U64, MANY),
                    rest = new_view(device, GPUC_U64, MANY);
    bool fits = true;
    for (unsigned i = 0; i < 12; i++) {
        const gpuc_type key = types[i % 2], value = i / 2 % 3 ? types[i / 2 % 3 - 1] : 0;
        const gpuc_sort_options options = {.offsets =
                                               i < 6 ? (gpuc_view){0} : view(0, GPUC_U32, 9)};
        const gpuc_view k = gpuc_view_slice(gpuc_view_as(keys, key), 0, MANY);
        const gpuc_view v = gpuc_view_slice(gpuc_view_as(rest, value ? value : key), 0, MANY);
        gpuc_command_info info;
        NEED(gpuc_command_check(device,
                                value ? gpuc_cmd_sort_pairs(k, v, k, v, &options)
                                      : gpuc_cmd_sort(k, k, &options),
                                &info));
        fits &= within(info.scratch_bytes, MANY * (GPUC_TYPE_SIZE(key) + GPUC_TYPE_SIZE(value)), 5);
    }
    tap_ok(fits, "scratch is one copy of the keys and values plus 5%%, with or without segments");
    gpuc_buffer_release(keys.buffer);
    gpuc_buffer_release(rest.buffer);
}

/* Of the last kernel, in bytes for each element. */
static void hold_wide(const char *what, uint64_t read, uint64_t written)
{
    const sim_counters counted = last_launch().counters;
    tap_ok(100 * counted.loads.by_width[4] >= 99 * read * COUNT &&
               counted.stores.by_width[4] == written * COUNT,
           "and moves its %s 16 bytes at a time", what);
}

static void hold_lookups(void)
{
    const gpuc_view keys = view(0, GPUC_U32, COUNT), sorted = view(1, GPUC_U32, COUNT);
    const gpuc_view indices = view(2, GPUC_U32, COUNT), out = view(3, GPUC_U32, COUNT);
    run(device, gpuc_cmd_sort(sorted, keys, NULL));
    run(device,
        gpuc_cmd_sort(indices, gpuc_view_slice(view(0, GPUC_U32, 2 * COUNT), COUNT, COUNT), NULL));
    const gpuc_view both = view(3, GPUC_U32, 2 * COUNT);
    hold("merge", gpuc_cmd_merge(both, sorted, indices, NULL), 2, 8, 9, 8, 1);
    hold_wide("keys", 8, 8);
    const gpuc_merge_options values = {
        .values_out = gpuc_view_slice(view(3, GPUC_U32, 4 * COUNT), 2 * COUNT, 2 * COUNT),
        .first_values = keys,
        .second_values = keys};
    hold("merge with values", gpuc_cmd_merge(both, sorted, indices, &values), 2, 16, 5, 16, 1);
    hold_wide("keys and values", 16, 16);
    run(device, gpuc_cmd_sequence(indices, NULL));
    hold("gather", gpuc_cmd_gather(out, keys, indices, NULL), 1, 8, 0, 4, 0);
    hold_wide("indices and results", 4, 4);
    hold("distinct scatter",
         gpuc_cmd_scatter(out, keys, indices, &(gpuc_scatter_options){.distinct = 1}), 1, 8, 0, 4,
         0);
    hold_wide("indices and elements", 8, 0);
    hold("scatter", gpuc_cmd_scatter(out, keys, indices, NULL), 2, 12, 0, 4, 0);
    hold_wide("winners and results", 4, 4);

    const uint64_t bins = 100;
    hold("histogram",
         gpuc_cmd_histogram(
             view(3, GPUC_U32, bins), keys,
             &(gpuc_histogram_options){.lower = gpuc_uint(0), .upper = gpuc_uint(UINT32_MAX)}),
         1, 4, 0, 0, 0);
    const sim_launch launch = last_launch();
    tap_ok(launch.counters.atomics <= bins * launch.grid[0] &&
               launch.counters.loads.by_width[4] == 4 * COUNT,
           "and reads 16 bytes at a time, and each block adds to a bin once");
}

/* A table of the even numbers, where a binary search would load ten sectors for a query. */
static void hold_bounds(void)
{
    enum { KEYS = 2 * COUNT + 5 };
    static uint32_t queries[COUNT], found[COUNT];
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view table = view(1, GPUC_U32, KEYS), asked = view(2, GPUC_U32, COUNT);
    const gpuc_view out = view(3, GPUC_U32, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        queries[i] = i ? (uint32_t)(random_words[i] % (2 * KEYS + 20)) : UINT32_MAX;
    NEED(gpuc_write(stream, asked, queries, sizeof queries));
    run(device, gpuc_cmd_sequence(table, &(gpuc_sequence_options){.step = gpuc_int(2)}));
    const traffic sum = measure(gpuc_cmd_upper_bound(out, table, asked, NULL));
    NEED(gpuc_read(stream, found, sizeof found, out));
    bool right = true;
    for (size_t i = 0; i < COUNT; i++)
        right &= found[i] == (queries[i] / 2 < KEYS ? queries[i] / 2 + 1 : KEYS);
    if (!tap_ok(right && sum.kernels == 2 && sum.read_sectors < 32 * 8 * COUNT && !sum.local,
                "bounds in a large table take under eight sectors a query"))
        tap_note("%lu kernels read %lu bytes in sectors", sum.kernels, sum.read_sectors);
    tap_ok(measure(gpuc_cmd_upper_bound(view(3, GPUC_U32, 99), table, view(2, GPUC_U32, 99), NULL))
                   .kernels == 1,
           "and a few queries do not sample it");
}

static const uint32_t *boundaries;
static size_t boundary_count;

static uint64_t rank_of(uint32_t index)
{
    uint64_t segment = 0;
    while (segment < boundary_count && boundaries[segment] <= index)
        segment++;
    return segment << 32 | (uint32_t)(random_words[index / 2] >> index % 2 * 32);
}

/* Whether the indices rise strictly by segment, key and index, which only the right ones do. */
static bool argsorts(uint32_t count, const uint32_t *offsets, size_t offset_count)
{
    static uint32_t found[MOST];
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view indices = view(1, GPUC_U32, count);
    gpuc_sort_options options = {0};
    boundaries = offsets;
    boundary_count = offset_count;
    if (offsets) {
        options.offsets = view(2, GPUC_U32, offset_count);
        NEED(gpuc_write(stream, options.offsets, offsets, offset_count * sizeof *offsets));
    }
    run(device, gpuc_cmd_argsort(indices, view(0, GPUC_U32, count), &options));
    NEED(gpuc_read(stream, found, sizeof found, indices));
    for (uint32_t i = 0; i < count; i++) {
        if (found[i] >= count)
            return false;
        const uint64_t before = i ? rank_of(found[i - 1]) : 0, own = rank_of(found[i]);
        if (i && (before > own || (before == own && found[i - 1] >= found[i])))
            return false;
    }
    return true;
}

int main(void)
{
    uint64_t state = 1;
    for (size_t i = 0; i < MOST; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        random_words[i] = state ^ state >> 32;
    }

    setenv("GPUCORE_NVRTC", "no-such-library.so", 1);
    open_with(NULL);
    hold_sort("sort u32", GPUC_U32, 0, 44);
    hold_sort("sort i64", GPUC_I64, 0, 28);
    hold_sort("sort f32 with u32", GPUC_F32, GPUC_U32, 44);
    hold_sort("sort u64 with u64", GPUC_U64, GPUC_U64, 28);
    hold_scratch();
    hold_lookups();
    hold_bounds();

    /* A tile has 4096 keys here, and a span 8192. */
    static const uint32_t offsets[] = {0,     5,     4101,  8192,  12289, 12290, 16384, 24576,
                                       24576, 45000, 49153, 49200, 53000, 57343, 65536};
    tap_ok(argsorts(70000, offsets, LENGTH(offsets)),
           "segments that fit a tile, lie within a span, end with one and cross several");
    close_card();
    unsetenv("GPUCORE_NVRTC");

    open_with(DEFINE_EVERYWHERE("<define id='sort.launch'>32,4</define>"));
    sim_set_resident(64);
    tap_ok(argsorts(MOST, NULL, 0) && last_launch().grid[0] > 2 * PORTION_TILES,
           "a sweep carries its sums through three portions of tiles");
    close_card();
    return tap_done();
}
