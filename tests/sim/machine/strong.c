/* Volatile, relaxed, acquire, release and atomic accesses: those by which threads talk. They do not
 * race with each other, so a missing fence shows instead as a load that returns an old value. */
#include "access.h"

enum { ADDRESSES_POLLED = 8 };

/* One lane's access. */
typedef struct {
    unsigned lane, bytes;
    uint64_t address;
    uint8_t *data;
    region *memory;
    page *shadow;
} place;

static strong_store *last_store(const place *at)
{
    return at->shadow->strong ? at->shadow->strong[at->address % PAGE_BYTES] : NULL;
}

static void load(warp *w, const instruction *in, const place *at)
{
    const uint8_t *from = at->data;
    strong_store *last = last_store(at);
    if (last) {
        bool misses = !last->seen && last->bytes == at->bytes && one_in(w->launch, 2) &&
                      may_miss(last->store, w, at->lane);
        last->seen = !misses;
        from = misses ? last->old_value : from;
        order_receive(w, in, at->lane, misses ? &last->old_sent : &last->sent);
    }
    for (unsigned i = 0; i < in->result_count; i++)
        write_lane(w, in->results[i], at->lane,
                   load_element(from + (size_t)i * type_bytes(in->type), in->type));
}

static strong_store *new_store(const place *at)
{
    if (!at->shadow->strong)
        at->shadow->strong = allocate(PAGE_BYTES * sizeof *at->shadow->strong);
    return at->shadow->strong[at->address % PAGE_BYTES] = allocate(sizeof(strong_store));
}

/* Returns whether memory changed. An atomic passes on what earlier stores released. */
static bool store(warp *w, const instruction *in, const place *at, const void *value)
{
    stamp access = stamp_of(w, in) | at->lane;
    record_write(w, at->shadow, at->address, at->bytes, access, settled_below(w, at->memory));
    strong_store *last = last_store(at);
    message sent = last && in->opcode != OP_ST ? last->sent : (message){.block = 0};
    order_send(w, in, at->lane, &sent);
    /* Shared memory is one place for the whole block, and never serves an old value. */
    bool is_global = at->memory->space == SPACE_GLOBAL;
    if (last || is_global || sent.released[BLOCK_SCOPE]) {
        last = last ? last : new_store(at);
        *last = (strong_store){access, at->bytes, !is_global, {0}, sent, last->sent};
        memcpy(last->old_value, at->data, at->bytes);
    }
    bool changes = memcmp(at->data, value, at->bytes) != 0;
    memcpy(at->data, value, at->bytes);
    if (changes)
        w->launch->progress = w->launch->counters.instructions;
    return changes;
}

static bool store_sources(warp *w, const instruction *in, const place *at)
{
    uint8_t value[16];
    for (unsigned i = 0; i < in->vector; i++) {
        uint64_t element = read_lane(w, in->sources[1 + i], at->lane);
        memcpy(value + (size_t)i * type_bytes(in->type), &element, type_bytes(in->type));
    }
    return store(w, in, at, value);
}

static bool update(warp *w, const instruction *in, const place *at)
{
    /* An exchange only loads what was there, which may then be dropped. */
    bool undefined = !at->shadow->defined && is_undefined(at->shadow, at->address, at->bytes);
    if (undefined && in->combiner == COMBINE_EXCHANGE)
        mark_undefined(w, in, in->results[0], at->lane);
    else if (undefined)
        fault(w, in, at->lane, FAULT_OTHER, "atomic on uninitialised memory at %s",
              describe_address(at->memory, at->address).text);
    uint64_t old = load_element(at->data, in->type);
    uint64_t first = extend(read_lane(w, in->sources[1], at->lane), in->type), value;
    if (in->combiner == COMBINE_CAS)
        value = old == first ? read_lane(w, in->sources[2], at->lane) : old;
    else if (is_float(in->type))
        value = add_floats_atomically(in, at->memory->space == SPACE_GLOBAL, old, first);
    else
        value = combine_integers(in->combiner, in->type, old, first);
    /* A reduction returns nothing, so it acquires nothing either. */
    if (in->opcode == OP_ATOM) {
        write_lane(w, in->results[0], at->lane, old);
        if (last_store(at))
            order_receive(w, in, at->lane, &last_store(at)->sent);
    }
    return store(w, in, at, &value);
}

/* Local memory, reached by a generic address, is no other thread's business. */
static void access_privately(warp *w, const instruction *in, const place *at)
{
    unsigned bytes = type_bytes(in->type);
    if (in->opcode != OP_LD && in->opcode != OP_ST)
        fault(w, in, at->lane, FAULT_ADDRESS, "atomic outside shared and global memory");
    for (size_t i = 0; i < in->vector; i++) {
        uint64_t element = in->opcode == OP_ST ? read_lane(w, in->sources[1 + i], at->lane) : 0;
        if (in->opcode == OP_ST)
            memcpy(at->data + i * bytes, &element, bytes);
        else
            write_lane(w, in->results[i], at->lane, load_element(at->data + i * bytes, in->type));
    }
}

static bool access_shared_place(warp *w, const instruction *in, place *at)
{
    sim_counters *counters = &w->launch->counters;
    bool is_global = at->memory->space == SPACE_GLOBAL;
    at->shadow = page_for(w, at->memory, at->address, (unsigned)__builtin_ctz(at->bytes));
    if (in->opcode == OP_LD) {
        counters->strong_loads += is_global;
        if (!record_read(w, at->shadow, at->address, at->bytes, stamp_of(w, in) | at->lane,
                         settled_below(w, at->memory)))
            mark_undefined_elements(w, in, at->lane, at->shadow, at->address);
        load(w, in, at);
        return false;
    }
    for (unsigned i = 1; w->holds_undefined && i < in->source_count; i++)
        check_defined(w, in, in->sources[i], lane_bit[at->lane], "is published to other threads");
    *(in->opcode == OP_ST ? &counters->strong_stores : &counters->atomics) += is_global;
    return in->opcode == OP_ST ? store_sources(w, in, at) : update(w, in, at);
}

/* A warp polls when it keeps coming back to one address and changes nothing. */
static void note_poll(warp *w, const instruction *in, uint64_t address)
{
    if (w->poll.progress != w->launch->progress)
        w->poll.fruitless = 0;
    w->poll.progress = w->launch->progress;
    if (address == w->poll.address && in == w->poll.at) {
        w->poll.fruitless++;
        w->poll.others = 0;
        w->yields = w->is_polling = true;
    } else if (!w->poll.at || ++w->poll.others > ADDRESSES_POLLED) {
        w->poll.address = address;
        w->poll.at = in;
        w->poll.others = 0;
    }
}

void step_strong(warp *w, const instruction *in, uint32_t lanes)
{
    uint64_t addresses[LANES];
    find_addresses(w, in, addresses);
    bool changed = false, is_global = false;
    EACH_LANE_OF(lane, lanes) {
        place at = {.lane = lane, .bytes = access_bytes(in), .address = addresses[lane]};
        at.memory = locate(w, in, lane, at.address);
        at.data = data_at(at.memory, at.address, lane);
        is_global |= at.memory->space == SPACE_GLOBAL;
        if (at.memory->pages)
            changed |= access_shared_place(w, in, &at);
        else
            access_privately(w, in, &at);
    }
    w->launch->counters.shared_requests += !is_global;
    if (!changed && in->opcode != OP_ST && in->opcode != OP_RED)
        note_poll(w, in, addresses[lowest_lane(lanes)]);
    /* Only here can the order of warps change what a correct kernel sees. */
    w->yields |= one_in(w->launch, is_global ? 2 : 8);
}

void step_sleep(warp *w, const instruction *in, uint32_t lanes)
{
    (void)in, (void)lanes;
    w->yields = true;
}
