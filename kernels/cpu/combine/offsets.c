/* ---- Tables of offsets, which may hold anything ---- */
#include "combiner.h"

GPUC__SHARED uint64_t gpuc__search_offsets(const gpuc__run *run, const gpuc_operand *offsets,
                                           uint64_t count, uint64_t weight, uint64_t target)
{
    uint64_t low = 0;
    while (target && low < count) {
        const uint64_t middle = low + (count - low) / 2;
        const uint64_t offset =
            gpuc__get(gpuc__element(offsets, middle), GPUC_TYPE_SIZE(offsets->type));
        if (gpuc__min(offset, run->count) + weight * middle < target)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

GPUC__SHARED const uint64_t *gpuc__fetch_offsets(const gpuc__combiner *combiner,
                                                 const gpuc_operand *offsets, uint64_t first,
                                                 size_t count)
{
    return (const uint64_t *)(const void *)gpuc__fetch(combiner->run, offsets, first, count,
                                                       GPUC_I64, (char *)combiner->desk->offsets);
}

GPUC__SHARED void gpuc__mark_offsets(const gpuc__combiner *combiner, uint64_t first, size_t count)
{
    const gpuc__run *run = combiner->run;
    const gpuc_operand *table = &run->task->operands[GPUC_TABLE];
    const bool last = first + count == run->count;
    const uint64_t end = last
                             ? run->table_count
                             : gpuc__search_offsets(run, table, run->table_count, 0, first + count);
    uint64_t *heads = combiner->desk->heads;
    /* Every offset is some tile's, and they are in order if each tile's are, and are within it. */
    uint64_t previous = 0, word = 0;
    for (uint64_t at = gpuc__search_offsets(run, table, run->table_count, 0, first); at < end;
         at += GPUC__SEGMENT_BATCH) {
        const size_t batch = gpuc__min(GPUC__SEGMENT_BATCH, end - at);
        const uint64_t *offsets = gpuc__fetch_offsets(combiner, table, at, batch);
        for (size_t i = 0; i < batch; i++) {
            const uint64_t place = offsets[i] - first;
            if (place < previous || place >= count + last) {
                gpuc__fault(run);
                return;
            }
            word = (word & -(uint64_t)((place ^ previous) < 64)) | UINT64_C(1) << place % 64;
            heads[place / 64] = word;
            previous = place;
        }
    }
    heads[count / 64] &= (UINT64_C(1) << count % 64) - 1;
}
