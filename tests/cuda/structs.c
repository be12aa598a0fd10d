/* Compactions of structs take one of three kernels, by their size and where they lie. The
 * conformance suite has few sizes, so the rest are compared with the CPU here. */
#define _POSIX_C_SOURCE 200809L
#include "card.h"

enum { COUNT = 4501, ROOM = 48 * (COUNT + 1) };

// clang-format off
GPUC_STRUCT(padded, (), { uint8_t group; uint32_t rest; });
GPUC_STRUCT(wide, (), { uint8_t group; uint64_t rest; });
GPUC_MAP(same_group, bool, (in(padded, a), in(padded, b), uses(padded)), {
    return a.group == b.group;
});
GPUC_MAP(same_wide_group, bool, (in(wide, a), in(wide, b), uses(wide)), {
    return a.group == b.group;
});
GPUC_MAP(in_odd_group, bool, (in(wide, x), uses(wide)), { return x.group & 1; });
GPUC_STRUCT(odd, (), { uint16_t group, rest[10]; });
GPUC_MAP(same_odd_group, bool, (in(odd, a), in(odd, b), uses(odd)), { return a.group == b.group; });
GPUC_MAP(ends_odd, bool, (in(odd, x), index(i), uses(odd)), { return (x.rest[9] ^ i / 3) & 1; });
// clang-format on

typedef enum job { UNIQUE, RUN_LENGTHS, BY_FLAGS, BY_PREDICATE, INDICES, PARTITION } job;

typedef struct trial {
    const char *name;
    job job;
    gpuc_type type;
    const gpuc_function *function;
    uint32_t skipped; /* elements before the views */
    bool in_place, strided;
    const char *kernel; /* how the name of the first that runs starts */
} trial;

typedef struct memory {
    uint64_t count;
    uint8_t source[ROOM], flags[ROOM], destination[ROOM], lengths[ROOM];
} memory;

/* A run differs from the one before in any one byte. The first is longer than a tile. */
static void prepare(memory *all, size_t size)
{
    memset(all, 0x5a, sizeof *all);
    uint32_t state = 1;
    for (size_t i = 1; i <= COUNT; i++) {
        state = state * 1664525 + 1013904223;
        uint8_t *element = all->source + i * size;
        memcpy(element, element - size, size);
        if (i > COUNT / 2 && state >> 31)
            element[(state >> 8) % size] ^= (uint8_t)(state >> 16 | 1);
        all->flags[i - 1] = state >> 30 & 1;
    }
}

static void compact(gpuc_device *device, const trial *by, memory *all)
{
    const size_t size = GPUC_TYPE_SIZE(by->type);
    gpuc_stream *stream = gpuc_device_stream(device);
    const gpuc_view source = new_view(device, by->type, COUNT + 1),
                    destination = new_view(device, by->type, COUNT + 1),
                    lengths = new_view(device, by->job == INDICES ? GPUC_U64 : GPUC_U32, COUNT),
                    flags = new_view(device, GPUC_U8, COUNT), count = new_view(device, GPUC_U64, 1);
    prepare(all, size);
    NEED(gpuc_write(stream, source, all->source, sizeof all->source));
    NEED(gpuc_write(stream, flags, all->flags, sizeof all->flags));

    const gpuc_view from =
        gpuc_view_every(gpuc_view_slice(source, by->skipped, COUNT), 1 + by->strided);
    const gpuc_view to = by->job == INDICES ? lengths
                         : by->in_place     ? from
                                            : gpuc_view_slice(destination, 1, COUNT);
    const gpuc_unique_options equality = {.equal = by->function};
    const gpuc_select_options choice = {
        .flags = by->job == BY_FLAGS || by->job == PARTITION ? flags : (gpuc_view){0},
        .predicate = by->function,
        .indices = by->job == INDICES};
    run(device, by->job == UNIQUE        ? gpuc_cmd_unique(to, count, from, &equality)
                : by->job == RUN_LENGTHS ? gpuc_cmd_run_lengths(to, lengths, count, from, &equality)
                : by->job == PARTITION   ? gpuc_cmd_partition(to, count, from, &choice)
                                         : gpuc_cmd_select(to, count, from, &choice));

    all->count = element(stream, count, 0);
    NEED(gpuc_read(stream, all->destination, sizeof all->destination,
                   gpuc_view_slice(to, 0, by->job == PARTITION ? COUNT : all->count)));
    if (by->job == RUN_LENGTHS)
        NEED(gpuc_read(stream, all->lengths, sizeof all->lengths,
                       gpuc_view_slice(lengths, 0, all->count)));
    const gpuc_view views[] = {source, destination, lengths, flags, count};
    for (size_t i = 0; i < LENGTH(views); i++)
        gpuc_buffer_release(views[i].buffer);
}

static void check(const trial *trials, size_t count)
{
    static memory expected, found;
    gpuc_device *cpu = open_device("cpu", NULL), *card = open_card("cuda:0", NULL);
    for (const trial *by = trials; by < trials + count; by++) {
        const uint64_t first = sim_launch_count();
        sim_launch launch = {0};
        compact(cpu, by, &expected);
        compact(card, by, &found);
        sim_launch_get(first, &launch);
        if (!tap_ok(found.count > 1 && !memcmp(&found, &expected, sizeof found) &&
                        !strncmp(launch.kernel, by->kernel, strlen(by->kernel)),
                    "%s of %lu bytes, by %s", by->name, GPUC_TYPE_SIZE(by->type), by->kernel))
            tap_note("%s kept %lu, and the CPU %lu", launch.kernel, found.count, expected.count);
    }
    gpuc_device_release(cpu);
    gpuc_device_release(card);
}

int main(void)
{
    const trial prebuilt[] = {
        {"unique", UNIQUE, GPUC_BYTES(2), .kernel = "select_u16"},
        {"unique in place", UNIQUE, GPUC_BYTES(8), .in_place = true, .kernel = "select_u64"},
        {"run_lengths", RUN_LENGTHS, GPUC_BYTES(8), .skipped = 1, .kernel = "select_u64"},
        {"select in place", BY_FLAGS, GPUC_BYTES(4), .in_place = true, .kernel = "select_u32"},
        {"unique", UNIQUE, GPUC_BYTES(16), .skipped = 1, .kernel = "pack_structs"},
        {"unique in place", UNIQUE, GPUC_BYTES(12), .in_place = true, .kernel = "pack_structs"},
        {"unique", UNIQUE, GPUC_BYTES(20), .kernel = "pack_structs"},
        {"run_lengths", RUN_LENGTHS, GPUC_BYTES(48), .skipped = 1, .kernel = "pack_structs"},
        {"unique off 16 bytes", UNIQUE, GPUC_BYTES(24), .skipped = 1, .kernel = "pack_structs"},
        {"run_lengths off 16 bytes", RUN_LENGTHS, GPUC_BYTES(6), .skipped = 1,
         .kernel = "pack_structs"},
        {"strided unique", UNIQUE, GPUC_BYTES(24), .strided = true, .kernel = "marks"},
        {"select", BY_FLAGS, GPUC_BYTES(7), .skipped = 1, .kernel = "pack_structs"},
        {"select in place", BY_FLAGS, GPUC_BYTES(17), .in_place = true, .kernel = "pack_structs"},
        {"select", BY_FLAGS, GPUC_BYTES(44), .skipped = 1, .kernel = "pack_structs"},
        {"run_lengths", RUN_LENGTHS, GPUC_BYTES(6), .kernel = "pack_structs"},
        {"unique in place", UNIQUE, GPUC_BYTES(3), .in_place = true, .kernel = "pack_structs"},
        {"unique", UNIQUE, GPUC_BYTES(47), .kernel = "pack_structs"},
        {"partition", PARTITION, GPUC_BYTES(7), .skipped = 1, .kernel = "marks"},
        {"partition in place", PARTITION, GPUC_BYTES(44), .in_place = true, .kernel = "marks"},
    };
    const trial compiled[] = {
        {"a user's unique", UNIQUE, GPUC_TYPE_OF(padded), &same_group, .kernel = "select_u64"},
        {"a user's run_lengths", RUN_LENGTHS, GPUC_TYPE_OF(wide), &same_wide_group,
         .kernel = "select_u128"},
        {"a user's select", BY_PREDICATE, GPUC_TYPE_OF(wide), &in_odd_group,
         .kernel = "select_u128"},
        {"a user's unique in place", UNIQUE, GPUC_TYPE_OF(odd), &same_odd_group, 1, true,
         .kernel = "pack_structs"},
        {"a user's select", BY_PREDICATE, GPUC_TYPE_OF(odd), &ends_odd, .kernel = "pack_structs"},
        {"a user's indices", INDICES, GPUC_TYPE_OF(odd), &ends_odd, 1, .kernel = "pack_structs"},
    };
    setenv("GPUCORE_NVRTC", "no-such-library.so", 1);
    check(prebuilt, LENGTH(prebuilt));
    unsetenv("GPUCORE_NVRTC");
    check(compiled, LENGTH(compiled));
    return tap_done();
}
