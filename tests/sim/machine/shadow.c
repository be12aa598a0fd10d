#include "shadow.h"

enum { WIDEST_SHIFT = 5 };

/* Pages are kept for the next block or launch: fresh memory from the system costs a fault a page.
 */
static page *spare_pages[WIDEST_SHIFT + 1];

static page *take_page(unsigned shift)
{
    size_t bytes = sizeof(page) + (PAGE_BYTES >> shift) * sizeof(cell);
    page *shadow = spare_pages[shift];
    if (!shadow)
        return allocate(bytes);
    spare_pages[shift] = shadow->next_spare;
    return memset(shadow, 0, bytes);
}

static void give_back(page *shadow)
{
    shadow->next_spare = spare_pages[shadow->shift];
    spare_pages[shadow->shift] = shadow;
}

page *refine_page(warp *w, region *memory, uint64_t address, unsigned shift)
{
    uint64_t index = page_index(memory, address);
    page *coarse = memory->pages[index], *fine = take_page(shift);
    if (coarse) {
        *fine = *coarse;
        for (size_t i = 0; i < (size_t)PAGE_BYTES >> shift; i++)
            fine->cells[i] = coarse->cells[i >> (coarse->shift - shift)];
        give_back(coarse);
    } else {
        bool is_global = memory->space == SPACE_GLOBAL;
        fine->memory = memory;
        fine->address = address - address % PAGE_BYTES;
        fine->defined = is_global && (!memory->defined_pages || memory->defined_pages[index]);
        PUSH(*(is_global ? &w->launch->pages : &w->block->pages), &memory->pages[index]);
    }
    fine->shift = shift;
    return memory->pages[index] = fine;
}

static const instruction *instruction_of(const launch *run, stamp access)
{
    return &run->code[(uint32_t)access >> STAMP_PC_SHIFT];
}

void check_race(warp *w, const region *memory, uint64_t address, stamp earlier, stamp access,
                bool was_write)
{
    const launch *run = w->launch;
    const instruction *in = instruction_of(run, access), *other = instruction_of(run, earlier);
    unsigned lane = access & STAMP_LANE;
    if (happens_before(earlier, w, lane))
        return;
    fault(w, in, lane, FAULT_OTHER,
          "race on %s: nothing orders this %s after the %s by thread %u of %s block at %s",
          describe_address(memory, address).text, in->opcode == OP_LD ? "read" : "write",
          was_write ? "write" : "read", thread_of(run, earlier),
          block_of(run, earlier) == w->block->serial ? "the same" : "another",
          describe_line(run, other).text);
}

bool is_undefined(const page *shadow, uint64_t address, unsigned bytes)
{
    for (uint64_t at = address; at < address + bytes; at++) {
        stamp write = shadow->cells[at % PAGE_BYTES >> shadow->shift].write;
        if (write ? !(write & STAMP_UNDEFINED)
                  : shadow->memory->space == SPACE_GLOBAL && region_is_defined(shadow->memory, at))
            return false;
    }
    return true;
}

void forget_strong_stores(page *shadow, uint64_t address, unsigned bytes)
{
    for (strong_store **each = &shadow->strong[address % PAGE_BYTES]; bytes--; each++) {
        if (*each)
            free(*each);
        *each = NULL;
    }
}

static bool is_strong_or_absent(stamp access)
{
    return !access || access & STAMP_STRONG;
}

static void add_extents(const page *shadow, footprint *touched)
{
    uint64_t width = 1u << shadow->shift;
    for (uint64_t i = 0; i < (uint64_t)PAGE_BYTES >> shadow->shift; i++) {
        const cell *each = &shadow->cells[i];
        uint64_t begin = shadow->address + i * width;
        bool strong = is_strong_or_absent(each->write) && is_strong_or_absent(each->reads[0]);
        if (each->write || each->reads[0])
            footprint_add(touched, (extent){begin, begin + width, each->write != 0, strong});
    }
}

static int by_address(const void *a, const void *b)
{
    uint64_t first = (**(page * *const *)a)->address, second = (**(page * *const *)b)->address;
    return (first > second) - (first < second);
}

void release_pages(page_list *pages, footprint *touched)
{
    if (touched && pages->count)
        qsort(pages->items, pages->count, sizeof *pages->items, by_address);
    for (size_t i = 0; i < pages->count; i++) {
        page *shadow = *pages->items[i];
        *pages->items[i] = NULL;
        if (touched)
            add_extents(shadow, touched);
        if (shadow->strong)
            forget_strong_stores(shadow, 0, PAGE_BYTES);
        free(shadow->strong);
        give_back(shadow);
    }
    pages->count = 0;
    for (size_t i = 0; touched && i < touched->count; i++) {
        const extent *each = &touched->items[i];
        if (each->written)
            region_define(region_near(each->begin), each->begin, each->end - each->begin);
    }
}
