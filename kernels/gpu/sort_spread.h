/* The last launch of a counted pass (sort_segments.h): a block moves the parts of long segments
 * that lie in its span, tile by tile. */
#include "sort_pass.h"
#include "sort_segments.h"
#include "sort_tally.h"

/* Sets `next`, for the thread's own digits, to where the first such key goes of the segment's part
 * that starts at `start`. A segment that lies within the span is counted here. */
GPU_FUNCTION void gpu_find_starts(GPU_LOCAL gpu_pass_storage *storage, gpu_sort_options options,
                                  gpu_view keys, gpu_view sums, gpu_segment segment, uint64_t start,
                                  uint64_t *next)
{
    const bool counted = gpu_is_counted(options, segment);
    GPU_LOCAL uint32_t *tally = storage->tile.tally;
    gpu_tally(tally, options, keys, counted ? 0 : segment.start, counted ? 0 : segment.end);

    const uint32_t size = (uint32_t)options.count_size;
    const uint64_t first_slot = gpu_slot_at(options, segment.start);
    const uint64_t own_slot = gpu_slot_at(options, start);
    const uint64_t last_slot = (segment.end - 1) / options.span * gpu_span_slots(options);
    uint64_t sum = 0;
    GPU_FOR_OWN_DIGITS (own, digit) {
        next[own] = segment.start + sum;
        sum += tally[digit];
        if (counted) {
            const uint64_t row = gpu_slot_index(options, digit, 0);
            const uint64_t outside = gpu_load_bits(sums, row + first_slot, size);
            next[own] += gpu_load_bits(sums, row + own_slot, size) - outside;
            sum += gpu_load_bits(sums, row + last_slot + 1, size) - outside;
        }
    }
    sum = gpu_sum_before(&storage->ranks.block, sum);
    GPU_FOR_OWN_DIGITS (own, digit)
        next[own] += sum;
    GPU_BARRIER();
}

/* The first long segment with an element from `index` up to `last`, or one that starts at or after
 * `last`. */
GPU_FUNCTION gpu_segment gpu_next_long(gpu_sort_options options, gpu_segments segments,
                                       uint64_t index, uint64_t last)
{
    const gpu_segment none = {last, last, 0};
    if (index >= last)
        return none;
    /* A long segment cannot fit between two elements that are `longest` apart. */
    GPU_NO_UNROLL
    for (; index < segments.count && index < last + options.longest; index += options.longest) {
        const gpu_segment segment = gpu_segment_at(segments, index);
        if (gpu_is_long(options, segment))
            return segment;
    }
    return none;
}

GPU_KERNEL
{
    GPU_SHARED gpu_pass_storage storage;

    if (GPU_FOUND() != GPU_SOME_LONG)
        return;
    const gpu_sort_options options = arguments.options.sort;
    const gpu_segments segments = GPU_SEGMENTS();
    const uint64_t first = gpu_span_start(options), last = gpu_span_end(options, segments);

    GPU_NO_UNROLL
    for (gpu_segment segment = gpu_next_long(options, segments, first, last); segment.start < last;
         segment = gpu_next_long(options, segments, segment.end, last)) {
        const uint64_t start = GPU_MAX(segment.start, first), end = GPU_MIN(segment.end, last);
        uint64_t next[GPU_OWN_DIGITS];
        gpu_find_starts(&storage, options, GPU_VIEW(GPU_SOURCE), GPU_VIEW(GPU_STATE), segment,
                        start, next);
        GPU_NO_UNROLL
        for (uint64_t index = start; index < end; index += GPU_TILE) {
            gpu_pass pass;
            gpu_pass_count(&storage, &pass, options, GPU_VIEW(GPU_SOURCE), index, end);
            gpu_pass_arrange(&storage, &pass);
            GPU_FOR_OWN_DIGITS (own, digit) {
                gpu_pass_aim(&storage, &pass, own, digit, next[own]);
                next[own] += pass.totals[own];
            }
            gpu_pass_write(&storage, &pass, options, GPU_VIEW(GPU_DESTINATION),
                           GPU_VIEW(GPU_SECOND_DESTINATION), GPU_VIEW(GPU_SECOND));
            GPU_BARRIER();
        }
    }
}
