/* The segments of a sort. Without offsets, the source is one segment.
 *
 * A segment that fits a tile is short, and sort_short.h sorts it in block memory. A long one takes
 * a pass for each digit, in which each block has a span of the source: sort_count.h counts the
 * digits of the segments that cross a span's ends, sort_sum.h sums those counts along the spans,
 * and sort_spread.h moves the elements. */
#pragma once

#include "offsets.h"

/* What sort_check.h finds of the offsets. The highest holds. */
enum { GPU_ALL_SHORT, GPU_SOME_LONG, GPU_FAULTY };

/* The scratch operand with that finding, beside GPU_STATE with the counts. */
#define GPU_FINDING GPU_SPARE

typedef struct gpu_segments {
    gpu_view offsets;
    uint64_t offset_count, count;
    uint32_t offset_type;
} gpu_segments;

typedef struct gpu_segment {
    uint64_t start, end;
    uint64_t number; /* how many offsets lie at or before its start */
} gpu_segment;

GPU_FUNCTION gpu_segments gpu_make_segments(gpu_view offsets, uint64_t offset_count, uint64_t count,
                                            uint64_t offset_type)
{
    const gpu_segments segments = {offsets, offset_count, count, (uint32_t)offset_type};
    return segments;
}

/* In a kernel. */
#define GPU_SEGMENTS()                                                             \
    gpu_make_segments(GPU_VIEW(GPU_TABLE), GPU_TABLE_COUNT(), GPU_ELEMENT_COUNT(), \
                      arguments.options.sort.offset_type)
#define GPU_FOUND()                                                                              \
    (arguments.options.sort.offset_type ? *(GPU_GLOBAL const uint32_t *)GPU_ADDRESS(GPU_FINDING) \
                                        : GPU_SOME_LONG)

/* The end of segment `number`. */
GPU_FUNCTION uint64_t gpu_segment_end(gpu_segments segments, uint64_t number)
{
    if (number == segments.offset_count)
        return segments.count;
    return gpu_offset(segments.offsets, segments.offset_type, number);
}

GPU_FUNCTION uint64_t gpu_segment_start(gpu_segments segments, uint64_t number)
{
    return number ? gpu_segment_end(segments, number - 1) : 0;
}

/* The number of the segment that has element `index`, known to be from `low` to `high`. */
GPU_FUNCTION uint64_t gpu_segment_number(gpu_segments segments, uint64_t index, uint64_t low,
                                         uint64_t high)
{
    GPU_NO_UNROLL
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (gpu_segment_end(segments, middle) <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

GPU_FUNCTION gpu_segment gpu_segment_at(gpu_segments segments, uint64_t index)
{
    const uint64_t number = gpu_segment_number(segments, index, 0, segments.offset_count);
    const gpu_segment segment = {gpu_segment_start(segments, number),
                                 gpu_segment_end(segments, number), number};
    return segment;
}

/* How far the whole segments reach that end at or before `index`. */
GPU_FUNCTION uint64_t gpu_boundary_before(gpu_segments segments, uint64_t index)
{
    return index < segments.count ? gpu_segment_at(segments, index).start : segments.count;
}

/* Where the calling block's span starts and ends. */
GPU_FUNCTION uint64_t gpu_span_start(gpu_sort_options options)
{
    return GPU_BLOCK * options.span;
}

GPU_FUNCTION uint64_t gpu_span_end(gpu_sort_options options, gpu_segments segments)
{
    return GPU_MIN(gpu_span_start(options) + options.span, segments.count);
}

GPU_FUNCTION bool gpu_is_long(gpu_sort_options options, gpu_segment segment)
{
    return segment.end - segment.start > options.longest;
}

/* Whether a segment's digits are in the counts, because several blocks have a part of it. */
GPU_FUNCTION bool gpu_is_counted(gpu_sort_options options, gpu_segment segment)
{
    return gpu_is_long(options, segment) &&
           segment.start / options.span != (segment.end - 1) / options.span;
}

/* The counts have a row for each digit, with `slots` slots and then one for their sum. A span has a
 * slot for the segment at its start and, if there are offsets, one for another at its end. */
GPU_FUNCTION uint32_t gpu_span_slots(gpu_sort_options options)
{
    return options.offset_type ? 2 : 1;
}

/* The slot of the part of a counted segment that starts at `index`. */
GPU_FUNCTION uint64_t gpu_slot_at(gpu_sort_options options, uint64_t index)
{
    return index / options.span * gpu_span_slots(options) + (index % options.span != 0);
}

GPU_FUNCTION uint64_t gpu_slot_index(gpu_sort_options options, uint32_t digit, uint64_t slot)
{
    return digit * (options.slots + 1) + slot;
}
