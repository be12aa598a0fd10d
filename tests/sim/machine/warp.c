/* Runs one warp for a turn. Lanes that branch apart become separate paths; the path that is
 * furthest behind runs first, and paths join when they come to the same instruction. */
#include "order.h"
#include "rows.h"

enum { LOOPS_A_TURN = 256 };

static void park(warp *w, uint32_t pc, uint32_t lanes, path_state state)
{
    for (path *each = w->paths; each < w->paths + w->path_count; each++) {
        if (each->pc == pc && (each->state == PATH_AT_BARRIER) == (state == PATH_AT_BARRIER)) {
            each->lanes |= lanes;
            each->state = state == PATH_MEETING ? PATH_READY : state;
            return;
        }
    }
    w->paths[w->path_count++] = (path){pc, lanes, state};
}

static bool wake(warp *w, path_state state)
{
    bool any = false;
    for (path *each = w->paths; each < w->paths + w->path_count; each++) {
        any |= each->state == state;
        each->state = each->state == state ? PATH_READY : each->state;
    }
    return any;
}

static void end_lanes(warp *w, uint32_t lanes)
{
    w->alive &= ~lanes;
    w->launch->progress = w->launch->counters.instructions;
    wake(w, PATH_MEETING);
}

static inline uint32_t guarded_lanes(const warp *w, const instruction *in, uint32_t lanes)
{
    return in->guard.row ? lanes & read_predicate(w, in->guard) : lanes;
}

/* Runs an instruction that waits or leaves, and parks its lanes wherever they go on from. */
static void run_control(warp *w, const instruction *in, uint32_t pc, uint32_t lanes)
{
    switch (in->opcode) {
    case OP_BRA:
        park(w, in->target, lanes, PATH_READY);
        break;
    case OP_EXIT:
        end_lanes(w, lanes);
        break;
    case OP_TRAP:
        fault(w, in, lowest_lane(lanes), FAULT_OTHER, "trap");
    case OP_ASSERT:
        fault(w, in, lowest_lane(lanes), FAULT_ASSERTION, "assertion failed");
    default:
        park(w, pc, lanes, in->run ? PATH_MEETING : PATH_AT_BARRIER);
        if (!in->run)
            arrive_at_barrier(w, in, lanes);
    }
}

static inline bool must_wait(warp *w, const instruction *in, uint32_t lanes)
{
    return in->opcode >= FIRST_WARP_OPCODE && (!in->run || lanes_awaited(w, in, lanes) & ~lanes);
}

/* Runs lanes until they split, wait, yield or reach `limit`, where other lanes are. */
static void run_path(warp *w, uint32_t pc, uint32_t lanes, uint32_t limit)
{
    launch *run = w->launch;
    do {
        const instruction *in = &run->code[pc];
        uint32_t guarded = guarded_lanes(w, in, lanes);
        bool waits = guarded && must_wait(w, in, guarded);
        run->counters.instructions++;
        w->instructions++;
        if (w->holds_undefined && !(waits && in->run))
            track_undefined(w, in, lanes, guarded);
        if (!waits) {
            if (guarded)
                in->run(w, in, guarded);
            pc++;
            continue;
        }
        if (in->opcode == OP_BRA && in->target <= pc && ++w->loops % LOOPS_A_TURN == 0)
            w->yields = w->is_polling = true; /* it may be waiting in a way that does not show */
        if (in->opcode == OP_BRA && guarded == lanes && !w->path_count) {
            pc = in->target;
            continue;
        }
        if (guarded != lanes)
            park(w, pc + 1, lanes & ~guarded, PATH_READY);
        run_control(w, in, pc, guarded);
        return;
    } while (pc != limit && !w->yields);
    park(w, pc, lanes, w->is_polling ? PATH_POLLING : PATH_READY);
}

/* Lanes may meet at different __syncwarp calls. At any other instruction they would wait forever.
 */
static bool meet_apart(warp *w)
{
    uint32_t present = 0;
    for (const path *each = w->paths; each < w->paths + w->path_count; each++)
        if (each->state == PATH_MEETING && w->launch->code[each->pc].opcode == OP_WARP_SYNC)
            present |= each->lanes;
    for (path *each = w->paths; each < w->paths + w->path_count; each++) {
        const instruction *in = &w->launch->code[each->pc];
        if (each->state != PATH_MEETING)
            continue;
        uint32_t absent = lanes_awaited(w, in, each->lanes) &
                          ~(in->opcode == OP_WARP_SYNC ? present : each->lanes);
        if (absent)
            fault(w, in, lowest_lane(each->lanes), FAULT_OTHER,
                  "divergent warp: lanes %#x are in this instruction's mask but never reach it",
                  absent);
        *each = (path){each->pc + 1, each->lanes, PATH_READY};
    }
    if (present)
        order_warp_barrier(w, present);
    return present;
}

static path *furthest_behind(warp *w)
{
    path *found = NULL;
    for (path *each = w->paths; each < w->paths + w->path_count; each++)
        if (each->state == PATH_READY && (!found || each->pc < found->pc))
            found = each;
    return found;
}

static uint32_t next_occupied(const warp *w, uint32_t pc)
{
    uint32_t limit = UINT32_MAX;
    for (const path *each = w->paths; each < w->paths + w->path_count; each++)
        if (each->pc > pc && each->pc < limit)
            limit = each->pc;
    return limit;
}

void run_warp(warp *w)
{
    w->yields = w->is_polling = false;
    while (!w->yields) {
        path *next = furthest_behind(w);
        if (next) {
            path taken = *next;
            *next = w->paths[--w->path_count];
            run_path(w, taken.pc, taken.lanes, next_occupied(w, taken.pc));
        } else if (!wake(w, PATH_POLLING) && !meet_apart(w)) {
            w->block->runnable &= ~(1u << w->index);
            w->block->alive &= w->alive ? UINT32_MAX : ~(1u << w->index);
            if (w->instructions > w->launch->counters.busiest_warp)
                w->launch->counters.busiest_warp = w->instructions;
            return;
        }
    }
}
