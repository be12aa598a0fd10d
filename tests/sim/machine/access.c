/* Plain loads and stores, with their bounds, their alignment and what they cost. */
#include "access.h"

enum { SECTOR_SHIFT = 5, WIDEST_ACCESS = 32 };

/* A 32-bit address wraps before its window is added. */
void find_addresses(const warp *w, const instruction *in, uint64_t addresses[restrict LANES])
{
    const void *row = row_of(w, in->sources[0]);
    uint64_t offset = in->offset, window = window_of(in->space);
    if (in->sources[0].row == ROW_WIDE)
        EACH_LANE(lane)
            addresses[lane] = typed_lane(row, TYPE_U64, lane) + offset;
    else
        EACH_LANE(lane)
            addresses[lane] = window + (uint32_t)(typed_lane(row, TYPE_U32, lane) + offset);
}

static region *region_for(warp *w, uint64_t address)
{
    switch (space_at(address)) {
    case SPACE_LOCAL:
        return &w->frame;
    case SPACE_PARAMETER:
        return &w->launch->parameters;
    case SPACE_SHARED: {
        /* Rounded, so that an address just before a variable is told as such. */
        uint64_t offset = address - window_of(SPACE_SHARED) + (1 << SHARED_VARIABLE_SHIFT) / 2;
        uint64_t slot = (offset >> SHARED_VARIABLE_SHIFT) - 1;
        return slot < w->launch->request.kernel->shared.count ? &w->block->shared[slot] : NULL;
    }
    default:
        return region_near(address);
    }
}

region *locate(warp *w, const instruction *in, unsigned lane, uint64_t address)
{
    region *memory = region_for(w, address);
    unsigned bytes = access_bytes(in);
    const char *verb = in->opcode == OP_LD ? "read" : "write", *problem = NULL;
    if (!memory || !region_holds(memory, address, bytes))
        problem = "out-of-bounds";
    else if (in->space != SPACE_GENERIC && window_of(in->space) != window_of(memory->space))
        problem = "wrong address space for a";
    else if (memory->read_only && in->opcode != OP_LD)
        problem = "read-only memory in a";
    else if (is_device_address(address) && memory->card != w->launch->request.card)
        problem = "another card's memory in a";
    if (problem || address & (bytes - 1))
        fault(w, in, lane, problem ? FAULT_ADDRESS : FAULT_ALIGNMENT, "%s %s of %u bytes at %s",
              problem ? problem : "misaligned", verb, bytes,
              describe_address(memory, address).text);
    return memory;
}

void mark_undefined_elements(warp *w, const instruction *in, unsigned lane, const page *shadow,
                             uint64_t address)
{
    unsigned bytes = type_bytes(in->type);
    for (unsigned i = 0; i < in->result_count; i++)
        if (is_undefined(shadow, address + i * bytes, bytes))
            mark_undefined(w, in, in->results[i], lane);
}

static unsigned count_sectors(const uint64_t addresses[LANES], uint32_t lanes)
{
    uint64_t seen[LANES], highest = 0;
    unsigned count = 0;
    EACH_LANE_OF(lane, lanes) {
        uint64_t sector = addresses[lane] >> SECTOR_SHIFT;
        unsigned earlier = sector > highest ? 0 : count;
        while (earlier && seen[earlier - 1] != sector)
            earlier--;
        if (!earlier)
            seen[count++] = sector;
        highest = larger(highest, sector);
    }
    return count;
}

static void count_request(warp *w, const instruction *in, const region *memory,
                          const uint64_t addresses[LANES], uint32_t lanes)
{
    launch *run = w->launch;
    run->counters.shared_requests += memory->space == SPACE_SHARED;
    run->counters.local_requests += memory->space == SPACE_LOCAL;
    if (memory->space != SPACE_GLOBAL || in->space == SPACE_CONSTANT)
        return;
    sim_traffic *traffic = in->opcode == OP_LD ? &run->counters.loads : &run->counters.stores;
    uint64_t bytes = (uint64_t)access_bytes(in) * lane_count(lanes);
    traffic->bytes += bytes;
    traffic->by_width[__builtin_ctz(access_bytes(in))] += bytes;
    traffic->requests++;
    traffic->sectors += count_sectors(addresses, lanes);
    w->poll.fruitless = 0; /* a warp that moves data is at work, whatever else it repeats */
    if (in->opcode == OP_ST)
        run->progress = run->counters.instructions;
}

/* Those of `lanes` whose accesses are aligned and inside the region. */
SPECIALISED uint32_t lanes_within(const region *memory, const uint64_t addresses[LANES],
                                  unsigned bytes, uint32_t lanes)
{
    uint64_t base = memory->base, last = memory->size - bytes;
    uint32_t within = 0;
    EACH_LANE(lane) {
        bool good = (addresses[lane] - base <= last) & !(addresses[lane] & (bytes - 1));
        within |= lane_bit[lane] & -(uint32_t)good;
    }
    return within & lanes;
}

static uint32_t undefined_sources(const warp *w, const instruction *in)
{
    uint32_t lanes = ALL_LANES;
    for (unsigned i = 1; i < in->source_count; i++)
        lanes &= undefined_lanes(w, in->sources[i]);
    return lanes;
}

static void require_defined(warp *w, const instruction *in, uint32_t lanes)
{
    for (unsigned i = 1; i < in->source_count; i++)
        check_defined(w, in, in->sources[i], lanes, "is stored to global memory");
}

/* The usual case, in a loop that calls nothing: each access is one cell of a page that is in use,
 * and has nothing to ask about. Returns the lanes for which that was not so. */
SPECIALISED uint32_t record_quickly(const region *memory, const uint64_t addresses[restrict LANES],
                                    uint32_t lanes, unsigned shift, stamp access, stamp settled,
                                    bool writes)
{
    page *const *pages = memory->pages;
    uint64_t first = memory->base >> PAGE_SHIFT;
    uint32_t left = 0;
    EACH_LANE_OF(lane, lanes) {
        page *shadow = pages[(addresses[lane] >> PAGE_SHIFT) - first];
        if (!shadow || shadow->shift != shift || (writes && shadow->strong)) {
            left |= 1u << lane;
            continue;
        }
        cell *own = &shadow->cells[addresses[lane] % PAGE_BYTES >> shift];
        if (writes ? !try_write(own, access | lane, settled)
                   : !try_read(shadow, own, access | lane, settled))
            left |= 1u << lane;
    }
    return left;
}

SPECIALISED void record_accesses(warp *w, const instruction *in, region *memory,
                                 const uint64_t addresses[LANES], uint32_t lanes, bool writes)
{
    unsigned bytes = access_bytes(in), shift = (unsigned)__builtin_ctz(bytes);
    stamp access = stamp_of(w, in), settled = settled_below(w, memory);
    uint32_t undefined = 0;
    if (writes && w->holds_undefined && memory->space == SPACE_GLOBAL)
        require_defined(w, in, lanes);
    else if (writes && w->holds_undefined)
        undefined = undefined_sources(w, in) & lanes;
    page_for(w, memory, addresses[lowest_lane(lanes)], shift);
    lanes = undefined |
            record_quickly(memory, addresses, lanes & ~undefined, shift, access, settled, writes);
    EACH_LANE_OF(lane, lanes) {
        uint64_t address = addresses[lane];
        page *shadow = page_for(w, memory, address, shift);
        if (writes) {
            record_write(w, shadow, address, bytes,
                         access | lane | (undefined >> lane & 1 ? STAMP_UNDEFINED : 0), settled);
            if (shadow->strong)
                forget_strong_stores(shadow, address, bytes);
        } else if (!record_read(w, shadow, address, bytes, access | lane, settled)) {
            mark_undefined_elements(w, in, lane, shadow, address);
        }
    }
}

static void require_unwritten(warp *w, const instruction *in, region *memory,
                              const uint64_t addresses[LANES], uint32_t lanes)
{
    unsigned bytes = access_bytes(in);
    EACH_LANE_OF(lane, lanes) {
        page *shadow = memory->pages[page_index(memory, addresses[lane])];
        const cell *cells = cell_at(shadow, addresses[lane]);
        for (unsigned i = 0; i < bytes >> shadow->shift; i++)
            if (cells[i].write)
                fault(w, in, lane, FAULT_OTHER,
                      "read-only load of %s, which this launch has written",
                      describe_address(memory, addresses[lane]).text);
    }
}

/* Checks and records an instruction's accesses, and finds the bytes that each lane means. */
SPECIALISED void resolve(warp *w, const instruction *in, uint32_t lanes, bool writes,
                         uint8_t *places[LANES])
{
    uint64_t addresses[LANES];
    find_addresses(w, in, addresses);
    while (lanes) {
        region *memory = locate(w, in, lowest_lane(lanes), addresses[lowest_lane(lanes)]);
        uint32_t group = lanes_within(memory, addresses, access_bytes(in), lanes);
        const region held = *memory; /* which stores to `places` cannot change */
        if (group == ALL_LANES)
            EACH_LANE(lane)
                places[lane] = data_at(&held, addresses[lane], lane);
        else
            EACH_LANE_OF(lane, group)
                places[lane] = data_at(&held, addresses[lane], lane);
        if (memory->pages)
            record_accesses(w, in, memory, addresses, group, writes);
        if (memory->pages && in->flags & FLAG_READ_ONLY)
            require_unwritten(w, in, memory, addresses, group);
        count_request(w, in, memory, addresses, group);
        lanes &= ~group;
    }
}

SPECIALISED void run_load(warp *w, const instruction *in, uint32_t lanes,
                          uint8_t *const places[LANES], value_type type)
{
    for (unsigned i = 0; i < in->result_count; i++) {
        size_t offset = (size_t)i * type_bytes(type);
        uint64_t *wide = row_of(w, in->results[i]);
        uint32_t *narrow = row_of(w, in->results[i]);
        if (in->results[i].row == ROW_WIDE)
            EACH_LANE_OF(lane, lanes)
                wide[lane] = load_element(places[lane] + offset, type);
        else if (lanes == ALL_LANES)
            EACH_LANE(lane)
                narrow[lane] = (uint32_t)load_element(places[lane] + offset, type);
        else
            EACH_LANE_OF(lane, lanes)
                narrow[lane] = (uint32_t)load_element(places[lane] + offset, type);
    }
}

static void step_load(warp *w, const instruction *in, uint32_t lanes)
{
    uint8_t *places[LANES];
    resolve(w, in, lanes, false, places);
    switch (in->type) {
    case TYPE_U8:
        run_load(w, in, lanes, places, TYPE_U8);
        break;
    case TYPE_U16:
        run_load(w, in, lanes, places, TYPE_U16);
        break;
    case TYPE_U32:
    case TYPE_F32:
        run_load(w, in, lanes, places, TYPE_U32);
        break;
    case TYPE_U64:
    case TYPE_F64:
        run_load(w, in, lanes, places, TYPE_U64);
        break;
    default:
        run_load(w, in, lanes, places, in->type);
    }
}

SPECIALISED void run_store(warp *w, const instruction *in, uint32_t lanes,
                           uint8_t *const places[LANES], size_t bytes)
{
    for (unsigned i = 0; i < in->vector; i++) {
        const uint8_t *row = row_of(w, in->sources[1 + i]);
        size_t stride = in->sources[1 + i].row == ROW_WIDE ? 8 : 4;
        EACH_LANE_OF(lane, lanes)
            memcpy(places[lane] + i * bytes, row + lane * stride, bytes);
    }
}

static void step_store(warp *w, const instruction *in, uint32_t lanes)
{
    uint8_t *places[LANES];
    resolve(w, in, lanes, true, places);
    switch (type_bytes(in->type)) {
    case 1:
        run_store(w, in, lanes, places, 1);
        break;
    case 2:
        run_store(w, in, lanes, places, 2);
        break;
    case 4:
        run_store(w, in, lanes, places, 4);
        break;
    default:
        run_store(w, in, lanes, places, 8);
    }
}

/* A kernel's parameter, by name: every lane reads the same place, which nothing can write. */
static void step_load_parameter(warp *w, const instruction *in, uint32_t lanes)
{
    const uint8_t *from = data_at(locate(w, in, lowest_lane(lanes), in->offset), in->offset, 0);
    for (unsigned i = 0; i < in->result_count; i++) {
        uint64_t values[LANES],
            value = load_element(from + (size_t)i * type_bytes(in->type), in->type);
        EACH_LANE(lane)
            values[lane] = value;
        write_lanes(w, in->results[i], lanes, values);
    }
}

static void step_prefetch(warp *w, const instruction *in, uint32_t lanes)
{
    (void)w, (void)in, (void)lanes; /* a hint, which cannot fault */
}

static void step_active_mask(warp *w, const instruction *in, uint32_t lanes)
{
    EACH_LANE_OF(lane, lanes)
        write_lane(w, in->results[0], lane, lanes);
}

static void step_set_condition(warp *w, const instruction *in, uint32_t lanes)
{
    const launch_request *request = &w->launch->request;
    check_defined(w, in, in->sources[1], lanes, "becomes a graph's condition");
    EACH_LANE_OF(lane, lanes)
        if (!request->set_condition(request->within, read_lane(w, in->sources[0], lane),
                                    (uint32_t)read_lane(w, in->sources[1], lane)))
            fault(w, in, lane, FAULT_OTHER,
                  "the conditional handle is not of the graph that launched the kernel");
}

static step *choose_access_step(const instruction *in)
{
    unsigned values = in->opcode == OP_LD ? in->result_count : in->source_count - 1u;
    bool is_strong = in->flags & FLAG_STRONG && in->space != SPACE_LOCAL;
    if (in->type < TYPE_U8 || values != in->vector ||
        access_bytes(in) > (is_strong ? 16 : WIDEST_ACCESS))
        return NULL;
    if (is_strong)
        return step_strong;
    if (in->opcode == OP_ST)
        return step_store;
    return in->space == SPACE_PARAMETER && !is_register(in->sources[0]) ? step_load_parameter
                                                                        : step_load;
}

static step *choose_atomic_step(const instruction *in)
{
    bool fits = in->combiner && in->vector == 1 && in->type >= TYPE_U16 && in->type != TYPE_B128 &&
                in->source_count == (in->combiner == COMBINE_CAS ? 3 : 2);
    return fits && (!is_float(in->type) || in->combiner == COMBINE_ADD) ? step_strong : NULL;
}

step *choose_memory_step(const instruction *in)
{
    switch (in->opcode) {
    case OP_ATOM:
    case OP_RED:
        return choose_atomic_step(in);
    case OP_FENCE:
        return order_fence;
    case OP_PREFETCH:
        return step_prefetch;
    case OP_NANOSLEEP:
        return step_sleep;
    case OP_SET_CONDITION:
        return step_set_condition;
    case OP_ACTIVEMASK:
        return step_active_mask;
    default:
        return choose_access_step(in);
    }
}
