/* What a launch has done to each piece of shared and global memory, for finding races.
 *
 * Accesses are aligned powers of two, so a page keeps one cell for each piece as small as the
 * narrowest access that it has seen. Memory moved 16 bytes at a time is that much cheaper to check.
 */
#ifndef SIM_SHADOW_H
#define SIM_SHADOW_H

#include "order.h"

typedef struct {
    stamp write;
    stamp reads[2]; /* by the last two readers, so that a writer never finds only its own */
} cell;

/* The last strong store to an address. Until some thread has seen it, a load that nothing orders
 * after it may return what was there before. */
typedef struct {
    stamp store;
    unsigned bytes;
    bool seen;
    uint8_t old_value[16];
    message sent, old_sent;
} strong_store;

typedef struct page {
    unsigned shift; /* a cell covers 2^shift bytes */
    bool defined;   /* all of it was written before the launch */
    region *memory;
    uint64_t address;
    strong_store **strong; /* by byte; NULL until the page has one */
    struct page *next_spare;
    cell cells[];
} page;

page *refine_page(warp *w, region *memory, uint64_t address, unsigned shift);
void check_race(warp *w, const region *memory, uint64_t address, stamp earlier, stamp access,
                bool was_write);
/* Whether no byte of the range was ever given a value. */
bool is_undefined(const page *shadow, uint64_t address, unsigned bytes);
void forget_strong_stores(page *shadow, uint64_t address, unsigned bytes);
/* Ends the pages' use. With `touched`, what they saw is added to it and counts as written. */
void release_pages(page_list *pages, footprint *touched);

/* The page of an access of 2^shift bytes. */
static inline page *page_for(warp *w, region *memory, uint64_t address, unsigned shift)
{
    page *shadow = memory->pages[page_index(memory, address)];
    return shadow && shadow->shift <= shift ? shadow : refine_page(w, memory, address, shift);
}

static inline cell *cell_at(page *shadow, uint64_t address)
{
    return &shadow->cells[address % PAGE_BYTES >> shadow->shift];
}

/* Stamps below this are known to be ordered, with no need to ask whose they are. */
static inline stamp settled_below(const warp *w, const region *memory)
{
    return (stamp)(memory->space == SPACE_SHARED ? w->block->synced : 1) << 32;
}

static inline bool may_race(stamp earlier, stamp access, stamp settled)
{
    return earlier >= settled && !is_same_stretch(earlier, access) &&
           !(earlier & access & STAMP_STRONG);
}

static inline bool has_value(const cell *each)
{
    return each->write && !(each->write & STAMP_UNDEFINED);
}

static inline void note_read(cell *each, stamp access)
{
    if (!is_same_stretch(each->reads[0], access))
        each->reads[1] = each->reads[0];
    each->reads[0] = access;
}

/* These two record an access to one cell only if it raises no question. */
static inline bool try_read(const page *shadow, cell *each, stamp access, stamp settled)
{
    if (may_race(each->write, access, settled) || !(shadow->defined || has_value(each)))
        return false;
    note_read(each, access);
    return true;
}

static inline bool try_write(cell *each, stamp access, stamp settled)
{
    if (may_race(each->write, access, settled) || may_race(each->reads[0], access, settled) ||
        may_race(each->reads[1], access, settled))
        return false;
    each->write = access;
    return true;
}

/* Returns whether all of the bytes are surely defined. */
static inline bool record_read(warp *w, page *shadow, uint64_t address, unsigned bytes,
                               stamp access, stamp settled)
{
    bool defined = true;
    cell *each = cell_at(shadow, address);
    for (cell *end = each + (bytes >> shadow->shift); each < end; each++) {
        if (may_race(each->write, access, settled))
            check_race(w, shadow->memory, address, each->write, access, true);
        defined &= has_value(each);
        note_read(each, access);
    }
    return defined || shadow->defined;
}

static inline void record_write(warp *w, page *shadow, uint64_t address, unsigned bytes,
                                stamp access, stamp settled)
{
    cell *each = cell_at(shadow, address);
    for (cell *end = each + (bytes >> shadow->shift); each < end; each++) {
        if (may_race(each->write, access, settled))
            check_race(w, shadow->memory, address, each->write, access, true);
        for (unsigned i = 0; i < 2; i++)
            if (may_race(each->reads[i], access, settled))
                check_race(w, shadow->memory, address, each->reads[i], access, false);
        each->write = access;
    }
}

#endif
