/* Two spanning forests answer most questions at once: in one a node's parent is its last
 * dependency, and in the other its first dependent. The rest take a search, which ends at any node
 * that a forest can answer for. */
#include "reach.h"

/* The second forest counts the nodes backwards, so that in both a parent comes before its child. */
typedef struct gpuc__branch {
    uint32_t parent; /* itself, for a root */
    uint32_t size;   /* of its subtree, whose nodes have the numbers from its own on */
    uint32_t number, next_number;
} gpuc__branch;

static void gpuc__number_forest(gpuc__branch *forest, uint32_t count)
{
    for (uint32_t i = count; i--;) {
        forest[i].size++;
        if (forest[i].parent != i)
            forest[forest[i].parent].size += forest[i].size;
    }
    for (uint32_t i = 0, next_root = 0; i < count; i++) {
        uint32_t *next = forest[i].parent == i ? &next_root : &forest[forest[i].parent].next_number;
        forest[i].number = *next;
        forest[i].next_number = *next + 1;
        *next += forest[i].size;
    }
}

static bool gpuc__in_subtree(const gpuc__branch *forest, uint32_t root, uint32_t node)
{
    return forest[node].number - forest[root].number < forest[root].size;
}

GPUC__SHARED gpuc_status gpuc__reachability_start(gpuc__reachability *reach, const gpuc__flat *flat,
                                                  gpuc__arena *arena)
{
    const uint32_t count = flat->count;
    gpuc__branch *down = GPUC__ARENA_NEW(arena, gpuc__branch, 2 * (size_t)count);
    reach->seen = GPUC__ARENA_NEW(arena, uint64_t, count);
    reach->stack = GPUC__ARENA_NEW(arena, uint32_t, count);
    if (!down || !reach->seen || !reach->stack)
        return GPUC_ERROR_MEMORY;
    gpuc__branch *up = down + count;
    for (uint32_t i = 0; i < count; i++)
        down[i].parent = up[i].parent = i;
    for (uint32_t i = count; i--;)
        for (uint32_t j = 0; j < flat->nodes[i].dependency_count; j++) {
            const uint32_t other = gpuc__flat_dependencies(flat, i)[j];
            if (!j || other > down[i].parent)
                down[i].parent = other;
            up[count - 1 - other].parent = count - 1 - i;
        }
    gpuc__number_forest(down, count);
    gpuc__number_forest(up, count);
    reach->flat = flat;
    reach->forests[0] = down;
    reach->forests[1] = up;
    return GPUC_OK;
}

static bool gpuc__forests_lead(const gpuc__reachability *reach, uint32_t from, uint32_t to)
{
    const uint32_t last = reach->flat->count - 1;
    return gpuc__in_subtree(reach->forests[0], from, to) ||
           gpuc__in_subtree(reach->forests[1], last - to, last - from);
}

GPUC__SHARED bool gpuc__ordered(gpuc__reachability *reach, uint32_t a, uint32_t b)
{
    const uint32_t from = a < b ? a : b, to = a < b ? b : a;
    if (gpuc__forests_lead(reach, from, to))
        return true;
    reach->searches++;
    reach->stack[0] = to;
    for (size_t height = 1; height;) {
        const uint32_t node = reach->stack[--height];
        for (uint32_t j = 0; j < reach->flat->nodes[node].dependency_count; j++) {
            const uint32_t other = gpuc__flat_dependencies(reach->flat, node)[j];
            if (other < from || reach->seen[other] == reach->searches)
                continue;
            if (gpuc__forests_lead(reach, from, other))
                return true;
            reach->seen[other] = reach->searches;
            reach->stack[height++] = other;
        }
    }
    return false;
}
