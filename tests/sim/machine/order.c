/* What a thread knows to have happened is a node in a graph of releases. That costs one node for
 * each release or acquire where vector clocks would cost a word for every block, and the graph is
 * searched only when two blocks really touch the same memory. */
#include "order.h"

/* A release, or with `segment` 0 the mere union of two nodes. Node 0 knows nothing. */
typedef struct {
    uint32_t parents[2];
    uint32_t time, visit;
    uint32_t owner, lane, segment, warp_synced, block_synced;
} node;

typedef struct {
    uint32_t root, release;
} finding;

typedef struct ordering {
    LIST(uint32_t) owners; /* for each segment, its block's serial * MOST_WARPS + its warp */
    LIST(node) nodes;
    LIST(uint32_t) stack;
    uint32_t visit, total_order;
    finding findings[256]; /* a tile's elements all ask the same question */
} ordering;

void order_begin(launch *run)
{
    run->ordering = allocate(sizeof(ordering));
    PUSH(run->ordering->owners, 0);
    PUSH(run->ordering->nodes, (node){.time = 0});
}

void order_end(launch *run)
{
    free(run->ordering->owners.items);
    free(run->ordering->nodes.items);
    free(run->ordering->stack.items);
    free(run->ordering);
}

static uint32_t owner_of(const warp *w)
{
    return w->block->serial * MOST_WARPS + w->index;
}

static uint32_t now(const ordering *order)
{
    return (uint32_t)order->owners.count;
}

static void start_segment(warp *w)
{
    ordering *order = w->launch->ordering;
    w->segment = now(order);
    PUSH(order->owners, owner_of(w));
}

void order_start_warp(warp *w)
{
    memset(w->threads, 0, sizeof w->threads);
    start_segment(w);
}

uint32_t block_of(const launch *run, stamp access)
{
    return run->ordering->owners.items[access >> 32] / MOST_WARPS;
}

unsigned thread_of(const launch *run, stamp access)
{
    return run->ordering->owners.items[access >> 32] % MOST_WARPS * LANES + (access & STAMP_LANE);
}

static uint32_t add_node(ordering *order, node made)
{
    made.time = now(order);
    PUSH(order->nodes, made);
    return (uint32_t)order->nodes.count - 1;
}

static bool includes(const ordering *order, uint32_t whole, uint32_t part)
{
    const uint32_t *parents = order->nodes.items[whole].parents;
    return !part || whole == part || parents[0] == part || parents[1] == part;
}

static uint32_t join(ordering *order, uint32_t a, uint32_t b)
{
    if (includes(order, a, b))
        return a;
    return includes(order, b, a) ? b : add_node(order, (node){.parents = {a, b}});
}

static void learn(warp *w, unsigned lane, uint32_t news)
{
    w->threads[lane].known = join(w->launch->ordering, w->threads[lane].known, news);
    w->block->has_learned |= news != 0;
}

/* Everything that a thread has done, and has been ordered after, up to now. */
static node standpoint(const warp *w, unsigned lane)
{
    return (node){.parents = {w->threads[lane].known},
                  .owner = owner_of(w),
                  .lane = lane,
                  .segment = w->segment,
                  .warp_synced = w->threads[lane].warp_synced,
                  .block_synced = w->block->synced};
}

static uint32_t pool_knowledge(warp *w, uint32_t lanes, uint32_t pooled)
{
    uint32_t last = 0;
    EACH_LANE_OF(lane, lanes) {
        if (w->threads[lane].known != last)
            pooled = join(w->launch->ordering, pooled, last = w->threads[lane].known);
    }
    return pooled;
}

void order_block_barrier(block *b)
{
    launch *run = b->warps->launch;
    uint32_t pooled = 0;
    for (unsigned i = 0; b->has_learned && i < run->warp_count; i++)
        pooled = pool_knowledge(&b->warps[i], b->warps[i].alive, pooled);
    b->synced = now(run->ordering);
    for (unsigned i = 0; i < run->warp_count; i++) {
        start_segment(&b->warps[i]);
        if (b->has_learned)
            EACH_LANE(lane)
                b->warps[i].threads[lane].known = pooled;
    }
    b->has_learned = false;
}

void order_warp_barrier(warp *w, uint32_t lanes)
{
    uint32_t pooled = pool_knowledge(w, lanes, 0);
    start_segment(w);
    EACH_LANE_OF(lane, lanes) {
        w->threads[lane].known = pooled;
        w->threads[lane].warp_synced = w->segment;
    }
}

static unsigned scopes_of(const instruction *in)
{
    return in->flags & FLAG_BLOCK_SCOPE ? 1 : SCOPES;
}

void order_fence(warp *w, const instruction *in, uint32_t lanes)
{
    ordering *order = w->launch->ordering;
    EACH_LANE_OF(lane, lanes) {
        thread_order *thread = &w->threads[lane];
        for (unsigned scope = 0; in->flags & FLAG_ACQUIRE && scope < scopes_of(in); scope++) {
            learn(w, lane, thread->observed[scope]);
            thread->observed[scope] = 0;
        }
        if (!(in->flags & FLAG_RELEASE))
            continue;
        uint32_t release = add_node(order, standpoint(w, lane));
        for (unsigned scope = 0; scope < scopes_of(in); scope++)
            thread->fenced[scope] = release;
        if (in->flags & FLAG_TOTAL_ORDER && !(in->flags & FLAG_BLOCK_SCOPE))
            thread->total_order = order->total_order = join(order, order->total_order, release);
    }
    start_segment(w);
}

void order_receive(warp *w, const instruction *in, unsigned lane, const message *read)
{
    for (unsigned scope = read->block != w->block->serial; scope < scopes_of(in); scope++) {
        uint32_t *observed = &w->threads[lane].observed[scope];
        if (in->flags & FLAG_ACQUIRE)
            learn(w, lane, read->released[scope]);
        else
            *observed = join(w->launch->ordering, *observed, read->released[scope]);
    }
}

void order_send(warp *w, const instruction *in, unsigned lane, message *sent)
{
    ordering *order = w->launch->ordering;
    uint32_t release = 0;
    if (in->flags & FLAG_RELEASE) {
        release = add_node(order, standpoint(w, lane));
        start_segment(w);
    }
    if (sent->block != w->block->serial)
        sent->released[BLOCK_SCOPE] = 0;
    sent->block = w->block->serial;
    for (unsigned scope = 0; scope < scopes_of(in); scope++)
        sent->released[scope] =
            join(order, sent->released[scope], release ? release : w->threads[lane].fenced[scope]);
}

static bool covers(const ordering *order, const node *from, stamp access)
{
    uint32_t segment = (uint32_t)(access >> 32), owner = order->owners.items[segment];
    if (owner / MOST_WARPS != from->owner / MOST_WARPS)
        return false;
    bool own = (access & STAMP_LANE) == from->lane && segment <= from->segment;
    return segment < from->block_synced ||
           (owner == from->owner && (own || segment < from->warp_synced));
}

/* A node made before a segment began knows nothing of it, which keeps the search short. */
static bool search(ordering *order, uint32_t root, stamp access)
{
    uint32_t segment = (uint32_t)(access >> 32);
    finding *found =
        &order->findings[(root * 31 + order->owners.items[segment] / MOST_WARPS) % 256];
    if (found->root == root && covers(order, &order->nodes.items[found->release], access))
        return true;
    order->visit++;
    order->stack.count = 0;
    PUSH(order->stack, root);
    while (order->stack.count) {
        uint32_t index = order->stack.items[--order->stack.count];
        node *each = &order->nodes.items[index];
        if (each->time <= segment || each->visit == order->visit)
            continue;
        each->visit = order->visit;
        if (covers(order, each, access)) {
            *found = (finding){root, index};
            return true;
        }
        PUSH(order->stack, each->parents[0]);
        PUSH(order->stack, each->parents[1]);
    }
    return false;
}

bool happens_before(stamp earlier, warp *w, unsigned lane)
{
    ordering *order = w->launch->ordering;
    node here = standpoint(w, lane);
    /* A __syncwarp orders only the lanes that took part in it. */
    here.warp_synced =
        (uint32_t)smaller(here.warp_synced, w->threads[earlier & STAMP_LANE].warp_synced);
    return covers(order, &here, earlier) || search(order, here.parents[0], earlier);
}

/* The order of sequentially consistent fences limits what a load returns. It never excuses a race,
 * since another run could have them the other way round. */
bool may_miss(stamp store, warp *w, unsigned lane)
{
    return !happens_before(store, w, lane) &&
           !search(w->launch->ordering, w->threads[lane].total_order, store);
}
