/* ---- Gather, whose loop also scatters ---- */
#include "indexed.h"

GPUC__ONCE GPUC__SHARED size_t gpuc__worth_prefetching(const char *indices, size_t index_size,
                                                       size_t count, size_t step)
{
    enum { SAMPLES = 8 };
    uint64_t differing = 0;
    if (count <= GPUC__LOOKAHEAD)
        return 0;
    const uint64_t first = gpuc__index_at(indices, index_size, 0);
    for (size_t i = 1; i <= SAMPLES; i++) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        differing |= index > first ? index - first : first - index;
    }
    return differing * step < GPUC__DISTANT_BYTES ? 0 : count - GPUC__LOOKAHEAD;
}

/* Says whether the index was in range. */
GPUC__FOLDED bool gpuc__move_one(const gpuc__moves *moves, size_t size, size_t index_size, size_t i,
                                 bool scatters)
{
    const uint64_t index = gpuc__index_at(moves->indices, index_size, i);
    if (__builtin_expect(index - (scatters ? moves->low : 0) >= moves->width, false))
        return false;
    memcpy(moves->out + (scatters ? index : i) * size, moves->in + (scatters ? i : index) * size,
           size);
    return true;
}

GPUC__FOLDED size_t gpuc__move_eights(gpuc__moves moves, size_t size, size_t index_size,
                                      size_t count, size_t prefetched, bool scatters)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(gpuc__bytes_on(moves.indices, i * index_size + 2048));
        if (i + 8 <= prefetched) {
            GPUC__UNROLLED
            for (size_t k = 0; k < 8; k++)
                gpuc__prefetch_indexed(scatters ? moves.out : moves.in, size, moves.indices,
                                       index_size, i + k);
        }
        GPUC__UNROLLED
        for (size_t k = 0; k < 8; k++)
            if (!gpuc__move_one(&moves, size, index_size, i + k, scatters))
                return i + k;
    }
    return i;
}

GPUC__FOLDED size_t gpuc__move_either_way(const gpuc__moves *moves, size_t size, size_t index_size,
                                          size_t count, size_t prefetched, bool scatters)
{
    return scatters ? gpuc__move_eights(*moves, size, index_size, count, prefetched, true)
                    : gpuc__move_eights(*moves, size, index_size, count, prefetched, false);
}

GPUC__ONCE GPUC__SHARED size_t gpuc__move_indexed(const gpuc__moves *moves, size_t size,
                                                  size_t index_size, size_t count,
                                                  size_t prefetched, bool scatters)
{
    if (size == 4)
        return index_size == 4 ? gpuc__move_either_way(moves, 4, 4, count, prefetched, scatters)
                               : gpuc__move_either_way(moves, 4, 8, count, prefetched, scatters);
    if (size == 8)
        return index_size == 4 ? gpuc__move_either_way(moves, 8, 4, count, prefetched, scatters)
                               : gpuc__move_either_way(moves, 8, 8, count, prefetched, scatters);
    return 0;
}

static void gpuc__generate_gathered(const gpuc__run *run, gpuc__workspace *workspace, char *out,
                                    uint64_t first, size_t count)
{
    const gpuc_operand *operand = &run->task->operands[GPUC_SECOND],
                       *source = &run->task->operands[GPUC_TABLE];
    const size_t size = GPUC_TYPE_SIZE(run->generated), index_size = GPUC_TYPE_SIZE(operand->type);
    const size_t step = gpuc__byte_step(source);
    const char *indices = gpuc__fetch(run, operand, first, count, operand->type, workspace->input);
    const uint64_t limit = gpuc__index_limit(run);
    const char *table = limit ? gpuc__element(source, 0) : NULL;
    const size_t prefetched = gpuc__worth_prefetching(indices, index_size, count, step);
    const gpuc__moves moves = {out, table, indices, 0, limit};
    size_t i =
        step == size ? gpuc__move_indexed(&moves, size, index_size, count, prefetched, false) : 0;
    for (; i < count; i++) {
        const uint64_t index = gpuc__index_at(indices, index_size, i);
        if (i < prefetched)
            gpuc__prefetch_indexed(table, step, indices, index_size, i);
        if (index < limit) {
            gpuc__copy_element(out + i * size, table + index * step, size);
        } else {
            memmove(out + i * size, gpuc__element(run->destination, first + i), size);
            gpuc__fault(run);
        }
    }
}

/* Streaming would break off the run of cache misses at every strip. */
static void gpuc__cpu_gather(gpuc__run *run)
{
    run->streaming = false;
    run->tile /= GPUC__INDEXED_COST;
    gpuc__generate_all(run, run->destination->type, run->tile, gpuc__generate_gathered);
}

GPUC__DEFINE_KERNEL(gpuc__gather_kernel, gpuc__cpu_gather, NULL)
