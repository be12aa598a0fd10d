/* Starts a launch's blocks in a shuffled order, and deals turns among the warps of those resident.
 */
#include "shadow.h"

#include <fenv.h>

enum { FRUITLESS_POLLS = 200, TURNS_BETWEEN_CHECKS = 1024, ROW_ALIGNMENT = 64 };
static const uint64_t most_idle_instructions = 1ull << 28;

/* Block number (first + i * stride) % total is the ith to start. */
typedef struct {
    uint64_t total, next, stride, started;
} start_order;

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

static start_order shuffle_blocks(launch *run)
{
    const unsigned *grid = run->request.grid;
    start_order order = {.total = (uint64_t)grid[0] * grid[1] * grid[2], .stride = 1};
    if (run->request.in_order)
        return order;
    uint32_t bound = (uint32_t)smaller(order.total, UINT32_MAX);
    order.next = random_below(&run->request.random, bound);
    order.stride = 1 + random_below(&run->request.random, bound);
    while (greatest_common_divisor(order.stride, order.total) != 1)
        order.stride++;
    return order;
}

static void build_shared(const launch *run, block *b)
{
    const kernel *running = run->request.kernel;
    b->shared = allocate(running->shared.count * sizeof *b->shared);
    for (size_t i = 0; i < running->shared.count; i++) {
        region *memory = &b->shared[i];
        memory->space = SPACE_SHARED;
        memory->base = window_of(SPACE_SHARED) + ((i + 1) << SHARED_VARIABLE_SHIFT);
        memory->size = i ? running->shared.items[i].bytes : run->request.dynamic_shared_bytes;
        memory->name = running->shared.items[i].name;
        memory->data = memset(allocate(memory->size), GARBAGE, memory->size);
        memory->pages = allocate(page_count(memory) * sizeof *memory->pages);
    }
}

/* The storage of one resident block, which each block that takes its place uses again. */
static void build_block(launch *run, block *b)
{
    const kernel *running = run->request.kernel;
    /* An absent operand reads as the first row, so there is always one. */
    size_t rows = running->register_bytes + 2 * ROW_BYTES,
           frame = round_up(running->frame_bytes, 16);
    size_t each =
        round_up(rows + frame * LANES + rows / ROW_BYTES * sizeof(uint32_t), ROW_ALIGNMENT);
    b->storage = allocate(each * run->warp_count + ROW_ALIGNMENT);
    b->warps = allocate(run->warp_count * sizeof *b->warps);
    uint8_t *next = b->storage + (-(uintptr_t)b->storage % ROW_ALIGNMENT);
    for (unsigned i = 0; i < run->warp_count; i++, next += each) {
        warp *w = &b->warps[i];
        w->banks[BANK_REGISTERS] = memset(next, GARBAGE, rows + frame * LANES);
        w->banks[BANK_CONSTANTS] = running->constants.items;
        w->block = b;
        w->launch = run;
        w->index = i;
        w->frame = (region){.base = window_of(SPACE_LOCAL),
                            .size = running->frame_bytes,
                            .data = next + rows,
                            .lane_stride = (uint32_t)frame,
                            .space = SPACE_LOCAL};
        w->undefined = (uint32_t *)(next + rows + frame * LANES);
    }
    build_shared(run, b);
}

static void free_block(const launch *run, block *b)
{
    release_pages(&b->pages, NULL);
    for (size_t i = 0; b->shared && i < run->request.kernel->shared.count; i++) {
        free(b->shared[i].data);
        free(b->shared[i].pages);
    }
    free(b->pages.items);
    free(b->shared);
    free(b->warps);
    free(b->storage);
}

static void start_warp(warp *w)
{
    const launch *run = w->launch;
    unsigned threads = run->threads - w->index * LANES;
    w->alive = threads >= LANES ? ALL_LANES : (1u << threads) - 1;
    w->paths[0] = (path){0, w->alive, PATH_READY};
    w->path_count = 1;
    w->instructions = 0;
    if (w->holds_undefined)
        memset(w->undefined, 0, run->request.kernel->register_bytes / ROW_BYTES * sizeof(uint32_t));
    w->holds_undefined = false;
    memset(&w->poll, 0, sizeof w->poll);
    order_start_warp(w);
}

static void start_block(launch *run, block *b, start_order *order)
{
    const unsigned *grid = run->request.grid;
    release_pages(&b->pages, NULL);
    b->serial = (uint32_t)order->started++;
    b->index[0] = (unsigned)(order->next % grid[0]);
    b->index[1] = (unsigned)(order->next / grid[0] % grid[1]);
    b->index[2] = (unsigned)(order->next / grid[0] / grid[1]);
    order->next = (order->next + order->stride) % order->total;
    b->runnable = b->alive = (uint32_t)((1ull << run->warp_count) - 1);
    b->has_learned = false;
    b->turns = 0;
    for (unsigned i = 0; i < run->warp_count; i++)
        start_warp(&b->warps[i]);
    b->synced = b->warps[0].segment;
}

/* Runs warps in a random order until one yields or the block ends. */
static void run_block(launch *run, block *b)
{
    for (bool yielded = false; b->alive && !yielded;) {
        uint32_t choices = b->runnable;
        for (uint32_t skip = random_below(&run->request.random, lane_count(choices)); skip; skip--)
            choices &= choices - 1;
        warp *w = &b->warps[lowest_lane(choices)];
        run_warp(w);
        yielded = w->yields;
        if (b->alive && !b->runnable)
            fault_at_barrier(b);
    }
}

/* A launch is stuck when every warp that can run polls in vain, or when nothing has come of a great
 * many instructions. */
static void check_progress(launch *run)
{
    warp *witness = NULL;
    bool all_poll = true;
    for (block *b = run->blocks; b < run->blocks + run->request.resident; b++) {
        EACH_LANE_OF(index, b->runnable) {
            witness = &b->warps[index];
            all_poll &= witness->poll.progress == run->progress &&
                        witness->poll.fruitless >= FRUITLESS_POLLS;
        }
    }
    if (witness && all_poll)
        fault(witness, witness->poll.at, lowest_lane(witness->alive), FAULT_LIVELOCK,
              "livelock: every resident block waits for a store that none of them will make");
    if (witness && witness->path_count &&
        run->counters.instructions - run->progress > most_idle_instructions)
        fault(witness, &run->code[witness->paths[0].pc], lowest_lane(witness->paths[0].lanes),
              FAULT_LIVELOCK, "livelock: a loop runs on and changes no memory");
}

/* Now and then a block stalls while the others run on, most often just after it has started. That
 * is what makes a look-back go far. */
static void run_blocks(launch *run)
{
    start_order order = shuffle_blocks(run);
    unsigned resident = run->request.resident;
    for (unsigned slot = 0; slot < resident; slot++) {
        run->blocks[slot].slot = slot;
        build_block(run, &run->blocks[slot]);
        start_block(run, &run->blocks[slot], &order);
    }
    for (uint64_t turn = 1, finished = 0; finished < order.total; turn++) {
        block *b = &run->blocks[random_below(&run->request.random, resident)];
        if (turn % TURNS_BETWEEN_CHECKS == 0)
            check_progress(run);
        if (!b->alive || b->asleep_until > turn)
            continue;
        run_block(run, b);
        if (b->alive && one_in(run, ++b->turns <= 2 ? 8 : 64))
            b->asleep_until = turn + random_below(&run->request.random, 16 * resident);
        finished += !b->alive;
        if (!b->alive && order.started < order.total)
            start_block(run, b, &order);
    }
}

static void run_until_fault(launch *run)
{
    if (!setjmp(run->failed))
        run_blocks(run);
}

fault_kind run_grid(const launch_request *request, sim_counters *counters, footprint *touched)
{
    launch run = {.request = *request, .code = request->kernel->code.items};
    run.threads = request->block[0] * request->block[1] * request->block[2];
    run.warp_count = (run.threads + LANES - 1) / LANES;
    run.parameters = (region){.base = window_of(SPACE_PARAMETER),
                              .size = request->kernel->parameter_bytes,
                              .data = request->parameters,
                              .space = SPACE_PARAMETER,
                              .read_only = true};
    run.blocks = allocate(request->resident * sizeof *run.blocks);
    order_begin(&run);

    /* The caller's rounding mode and flushing must not reach the card, nor the card's the caller.
     */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    run_until_fault(&run);
    fesetenv(&callers);

    for (unsigned slot = 0; slot < request->resident; slot++)
        free_block(&run, &run.blocks[slot]);
    release_pages(&run.pages, touched);
    order_end(&run);
    free(run.pages.items);
    free(run.blocks);
    *counters = run.counters;
    return run.fault;
}
