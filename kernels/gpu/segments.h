/* Segmented reduce. No thread has more than two pieces of GPU_PIECE values, whatever the segments.
 *
 * A segment that is longer than a piece is cut into pieces from its own start, which keeps the
 * order of a reduce of it alone. Their totals are level 1, and are cut likewise while there are
 * more than a piece of them. A launch for each level shares that out by position in the source. The
 * last launch has a thread for each segment, which reduces the one piece that is left of it.
 *
 * GPU_STATE holds the levels. GPU_SPARE, if the offsets were checked, says whether they are bad. */
#include "offsets.h"
#include "values.h"

/* Where a level has the values of the segment that starts at `start`. A segment that has k whole
 * pieces has k + 1 values at most, so with two places for each piece none meets the next. */
GPU_FUNCTION uint64_t gpu_level_start(uint32_t level, uint64_t start, uint64_t most)
{
    uint64_t place = level ? 2 * (start >> GPU_PIECE_BITS * level) : start;
    for (uint32_t below = 1; below < level; below++)
        place += 2 * (most >> GPU_PIECE_BITS * below) + 2;
    return place;
}

/* Runs are combined like carries in counting: `waiting[k]` has 2^k of them. */
GPU_FUNCTION gpu_value gpu_reduce_piece(const gpu_input *input, uint64_t first, uint32_t length)
{
    const uint32_t runs = (length + GPU_ITEMS - 1) / GPU_ITEMS;
    gpu_value waiting[GPU_PIECE_BITS + 1], values[GPU_ITEMS];
    GPU_NO_UNROLL
    for (uint32_t run = 0; run < runs; run++) {
        gpu_load_values(values, input, first + run * GPU_ITEMS,
                        gpu_run_length(run * GPU_ITEMS, length));
        gpu_value total = gpu_thread_sweep_up(values, GPU_ITEMS);
        const uint32_t carries = GPU_LOWEST_BIT(run + 1);
        GPU_UNROLL
        for (uint32_t k = 0; k <= GPU_PIECE_BITS; k++) {
            if (GPU_ITEMS << k < GPU_PIECE && 1u << k < carries)
                total = gpu_combine(waiting[k], total);
            if (GPU_ITEMS << k <= GPU_PIECE)
                waiting[k] = run == 0 || 1u << k == carries ? total : waiting[k];
        }
    }
    gpu_value total = gpu_identity();
    GPU_UNROLL
    for (uint32_t k = 0; k <= GPU_PIECE_BITS; k++)
        if (GPU_ITEMS << k <= GPU_PIECE && runs >> k & 1)
            total = gpu_combine(waiting[k], total);
    return total;
}

/* The last segment that does not start after `position`, or else the first. */
GPU_FUNCTION uint64_t gpu_find_segment(gpu_view offsets, uint32_t type, uint64_t segments,
                                       uint64_t position)
{
    uint64_t low = 0;
    GPU_NO_UNROLL
    for (; segments > 1; segments -= segments / 2)
        if (gpu_offset(offsets, type, low + segments / 2) <= position)
            low += segments / 2;
    return low;
}

GPU_KERNEL
{
    gpu_input input = GPU_INPUT();
    const gpu_fold_options options = input.options;
    const gpu_view offsets = GPU_VIEW(GPU_TABLE);
    const uint32_t type = (uint32_t)options.offset_type;
    /* Unchecked offsets are a command's own, and their count is that of the segments. */
    const uint64_t held = GPU_TABLE_COUNT(), segments = held - (options.checked && held);
    if (segments == 0 || (options.checked && *(GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_SPARE)))
        return;

    const uint64_t thread = (uint64_t)GPU_BLOCK * GPU_THREADS + GPU_THREAD;
    const uint32_t made = (uint32_t)options.level, shift = GPU_PIECE_BITS * made;
    const uint64_t position = thread << shift, span = (uint64_t)1 << shift;
    if (made ? position >= input.count : thread >= segments)
        return;
    const uint64_t segment = made ? gpu_find_segment(offsets, type, segments, position) : thread;
    const uint64_t start = gpu_offset(offsets, type, segment);
    const uint64_t length = gpu_offset(offsets, type, segment + 1) - start;

    uint32_t level = 0; /* that is read */
    uint64_t piece = 0, last = 0;
    if (made) {
        if (length <= span || position - start >= length)
            return;
        /* Every piece holds one thread's position, but for a short last one, which may hold none.
         */
        level = made - 1;
        piece = (position - start) >> shift;
        last = position - start + span < length ? piece : (length - 1) >> shift;
    } else {
        while (length > (uint64_t)GPU_PIECE << GPU_PIECE_BITS * level)
            level++;
    }
    const uint64_t count = level ? ((length - 1) >> GPU_PIECE_BITS * level) + 1 : length;
    const uint64_t first = gpu_level_start(level, start, arguments.count);
    GPU_GLOBAL gpu_value *levels = (GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_STATE);
    input.raw = level > 0;
    input.source.start = level ? GPU_ADDRESS(GPU_STATE) : input.source.start;

    gpu_value total;
    GPU_NO_UNROLL
    do {
        total = gpu_reduce_piece(&input, first + piece * GPU_PIECE,
                                 (uint32_t)GPU_MIN(count - piece * GPU_PIECE, (uint64_t)GPU_PIECE));
        if (made)
            levels[gpu_level_start(made, start, arguments.count) + piece] = total;
    } while (piece++ < last);
    if (made)
        return;

    if (options.seeded || length == 0)
        total = gpu_combine(gpu_given_value(&input, arguments.value), total);
    gpu_value results[GPU_ITEMS];
    GPU_FOR_RUN (i)
        results[i] = total;
    gpu_store_results(results, options, GPU_VIEW(GPU_DESTINATION), segment, 1);
}
