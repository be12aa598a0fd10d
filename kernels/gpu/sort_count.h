/* The first launch of a counted pass (sort_segments.h): a block fills its span's slots. */
#include "sort_segments.h"
#include "sort_tally.h"

GPU_KERNEL
{
    GPU_SHARED uint32_t counts[GPU_DIGITS];

    if (GPU_FOUND() != GPU_SOME_LONG)
        return;
    const gpu_sort_options options = arguments.options.sort;
    const gpu_segments segments = GPU_SEGMENTS();
    const uint64_t first = gpu_span_start(options), last = gpu_span_end(options, segments);

    GPU_NO_UNROLL
    for (uint32_t slot = 0; slot < gpu_span_slots(options); slot++) {
        uint64_t start = 0, end = 0;
        if (first < last) {
            const gpu_segment segment = gpu_segment_at(segments, slot ? last - 1 : first);
            if (gpu_is_counted(options, segment) && (slot == 0 || segment.start > first)) {
                start = GPU_MAX(segment.start, first);
                end = GPU_MIN(segment.end, last);
            }
        }
        gpu_tally(counts, options, GPU_VIEW(GPU_SOURCE), start, end);
        for (uint32_t digit = GPU_THREAD; digit < GPU_DIGITS; digit += GPU_THREADS)
            gpu_store_bits(GPU_VIEW(GPU_STATE),
                           gpu_slot_index(options, digit, gpu_slot_at(options, first) + slot),
                           (uint32_t)options.count_size, counts[digit]);
    }
}
