/* Checks a sort's offsets, before any other kernel trusts them. A launch for pass 0 only clears the
 * finding. */
#include "sort_segments.h"

GPU_KERNEL
{
    const gpu_segments segments = GPU_SEGMENTS();
    GPU_GLOBAL uint32_t *finding = (GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_FINDING);
    if (arguments.options.sort.pass == 0) {
        if (GPU_THREAD == 0)
            *finding = GPU_ALL_SHORT;
        return;
    }
    uint32_t found = GPU_ALL_SHORT;
    GPU_NO_UNROLL
    GPU_FOR_GRID (number, segments.offset_count + 1) {
        const gpu_segment segment = {gpu_segment_start(segments, number),
                                     gpu_segment_end(segments, number), number};
        if (segment.end < segment.start)
            found = GPU_FAULTY;
        else if (gpu_is_long(arguments.options.sort, segment))
            found = GPU_MAX(found, (uint32_t)GPU_SOME_LONG);
    }
    if (found != GPU_ALL_SHORT)
        GPU_ATOMIC_MAX(finding, found);
    if (found == GPU_FAULTY)
        GPU_RAISE_FAULT();
}
