/* Sound ways for blocks to talk pass under every seed, and each seeded fault is caught. */
#include "harness.h"

#include "ordering.h"

enum { TILES = 96, COUNT = TILES * SCAN_THREADS * 4, SEEDS = 8 };

typedef struct {
    const char *kernel;
    bool (*is_right)(const unsigned *output);
} subject;

static unsigned input[COUNT];

static bool is_scanned(const unsigned *output)
{
    unsigned sum = 0, wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += output[i] != (sum += input[i]);
    return !wrong;
}

static bool is_compacted(const unsigned *output)
{
    unsigned wrong = 0;
    for (size_t i = 0; i < TILES * SCAN_THREADS; i++)
        wrong += input[i] % 2 && *output++ != input[i];
    return !wrong;
}

static bool is_summed(const unsigned *output)
{
    unsigned sum = 0;
    for (size_t i = 0; i < TILES * SCAN_THREADS; i++)
        sum += input[i];
    return output[0] == sum;
}

static bool has_no_blind_pair(const unsigned *output)
{
    unsigned blind = 0;
    for (size_t i = 0; i < TILES; i += 2)
        blind += !output[i] && !output[i + 1];
    return !blind;
}

static bool is_counted(const unsigned *output)
{
    return output[0] == input[0] + 3 * TILES;
}

static const subject scan = {"scan", is_scanned}, keep_odd = {"keep_odd", is_compacted},
                     sum_by_last = {"sum_by_last", is_summed},
                     pair_off = {"pair_off", has_no_blind_pair},
                     count_under_lock = {"count_under_lock", is_counted};

typedef enum { RIGHT, WRONG, RACE, LIVELOCK, OTHER_FAULT } outcome;

static outcome run(subject tested, unsigned faults, unsigned seed, unsigned resident)
{
    static unsigned output[COUNT];
    MUST(cuDevicePrimaryCtxReset(0));
    CUfunction function = kernel_named(load_built_module("ordering.ptx"), tested.kernel);
    CUdeviceptr data = on_card(input, sizeof input),
                states = on_card(NULL, TILES * sizeof(tile_state));
    CUdeviceptr ticket = on_card(NULL, sizeof(unsigned));
    sim_set_seed(seed);
    sim_set_resident(resident);
    if (launch_and_wait(function, TILES, SCAN_THREADS,
                        (void *[]){&data, &states, &ticket, &faults}))
        return reported("race on") ? RACE : reported("livelock") ? LIVELOCK : OTHER_FAULT;
    MUST(cuMemcpyDtoH(output, data, sizeof output));
    return tested.is_right(output) ? RIGHT : WRONG;
}

static void always(outcome expected, subject tested, unsigned faults, unsigned resident,
                   const char *name)
{
    outcome got = expected;
    for (unsigned seed = 1; seed <= SEEDS && got == expected; seed++)
        got = run(tested, faults, seed, resident);
    if (!tap_ok(got == expected, "%s (%u resident)", name, resident))
        tap_note("outcome %d; last report: %s", (int)got, sim_last_report());
}

static uint64_t polls_with_seed(unsigned seed)
{
    run(scan, 0, seed, 16);
    return last_launch().counters.strong_loads;
}

int main(void)
{
    open_cards("h100");
    for (unsigned i = 0; i < COUNT; i++)
        input[i] = i * 2654435761u >> 7;

    for (unsigned resident = 1; resident <= 64; resident *= 8) {
        always(RIGHT, scan, 0, resident, "a scan with fences is right");
        always(RIGHT, scan, RELEASE_AND_ACQUIRE, resident, "so is one with release and acquire");
        always(RIGHT, scan, VOLATILE_VALUES, resident, "so is one with volatile values");
        always(RIGHT, keep_odd, 0, resident, "order carries along a chain of blocks");
        always(RIGHT, sum_by_last, 0, resident, "order carries along a chain of atomics");
        always(RIGHT, pair_off, 0, resident, "fences fall in one total order");
        always(RACE, scan, NO_WRITER_FENCE, resident, "the writer's fence is missed");
        always(RACE, scan, NO_READER_FENCE, resident, "the reader's fence is missed");
        always(RACE, scan, BLOCK_FENCE, resident, "a block's fence does not reach other blocks");
        always(RACE, sum_by_last, NO_WRITER_FENCE, resident, "a fence before an atomic is missed");
        always(WRONG, scan, VOLATILE_VALUES | NO_WRITER_FENCE, resident,
               "with no writer's fence a volatile load is stale");
        always(WRONG, pair_off, NO_WRITER_FENCE, resident,
               "with no fence two blocks miss each other's stores");
    }
    always(WRONG, scan, VOLATILE_VALUES | NO_READER_FENCE, 16,
           "with no reader's fence a volatile load is stale");
    always(RIGHT, count_under_lock, 0, 4, "lanes of one warp can share a lock");
    always(RACE, count_under_lock, NO_WRITER_FENCE, 4,
           "a lock that is dropped with no fence is a race");
    always(LIVELOCK, scan, TILE_FROM_BLOCK_INDEX, 8,
           "tiles in the order of the block index livelock");
    always(RIGHT, scan, TILE_FROM_BLOCK_INDEX, TILES, "unless every block is resident");
    sim_set_in_order(true);
    always(RIGHT, scan, TILE_FROM_BLOCK_INDEX, 8, "or the blocks start in order");
    sim_set_in_order(false);
    always(RIGHT, scan, SHORT_SIGHTED, 2, "a fault far back in a look-back hides among few blocks");
    unsigned shown = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++)
        shown += run(scan, SHORT_SIGHTED, seed, 64) == WRONG;
    tap_ok(shown >= SEEDS / 2, "and shows among many, with most seeds");

    uint64_t first = polls_with_seed(1), second = polls_with_seed(2);
    tap_ok(first != second && polls_with_seed(1) == first, "the seed decides the schedule");
    return tap_done();
}
