/* Select and unique, a tile to a block. Each thread marks the items that it keeps, a prefix sum of
 * the marks gives them their places, and they are packed in block memory so that they leave in
 * whole chunks. gpu_value counts them.
 *
 * An item is kept if it differs from the one before (GPU_MODE_UNIQUE, where a user's function is
 * the equality), if a user's function says so (GPU_CALL), if its flag is set (GPU_MODE_FLAGS), or
 * else if it is not zero. GPU_MODE_INDICES writes where it was in place of what it is. With
 * look-back, a unique may have a second output (companion.h). */
#include "operator.h"

#include "block.h"

#include "across.h"
#include "compact.h"
#include "flags.h"
#include "leave_marks.h"

#ifdef GPU_SECOND_TYPE
#include "companion.h"
#endif

#ifdef GPU_OF_RUNS
#define GPU_KEPT_IN(value) ((uint32_t)(value))
#else
#define GPU_KEPT_IN(value) (value)
#endif

/* A function's struct moves as bits, which keeps its padding. */
#if GPU_IS_STRUCT(GPU_SOURCE_TYPE)
GPU_PUN(gpu_as_source, gpu_source, gpu_destination)
#undef GPU_READ_SOURCE
#define GPU_READ_SOURCE gpu_as_source
#define gpu_source gpu_destination
#endif

typedef gpu_source gpu_item;

GPU_FUNCTION gpu_item gpu_load_item(gpu_view source, uint64_t index, uint32_t type)
{
    return GPU_ELEMENT(gpu_item, source, index);
}

#include "tile.h"

#ifdef GPU_MODE_INDICES
typedef uint16_t gpu_kept; /* an index within the tile */
#define GPU_KEEP(item, index) ((gpu_kept)(index))
#define GPU_RESULT(kept, first) ((gpu_destination)((first) + (kept)))
#else
typedef gpu_item gpu_kept;
#define GPU_KEEP(item, index) (item)
#define GPU_RESULT(kept, first) (kept)
#endif

#ifdef GPU_CALL
#define GPU_DIFFERS(previous, item, i)                                                        \
    ((i) < own && first + before + (i) > 0 &&                                                 \
     !GPU_CALL(GPU_READ_SOURCE(previous), GPU_READ_SOURCE(item), first + before + (i), count, \
               parameter))
#else
#define GPU_DIFFERS(previous, item, i) (GPU_READ_SOURCE(previous) != GPU_READ_SOURCE(item))
#endif

GPU_CHUNK(gpu_result_chunk, gpu_destination, GPU_PER_VECTOR(GPU_DESTINATION_SIZE));

typedef union gpu_held {
    gpu_tile tile;
    gpu_kept kept[GPU_TILE];
} gpu_held;

typedef struct gpu_select_storage {
    gpu_held held;
    gpu_block_storage block;
    gpu_across_storage across;
#ifdef GPU_MODE_FLAGS
    gpu_flags flags;
#endif
#ifdef GPU_SECOND_TYPE
    gpu_companion_storage companion;
#endif
} gpu_select_storage;

GPU_KERNEL
{
    GPU_SHARED gpu_select_storage storage;

    const gpu_view destination = GPU_VIEW(GPU_DESTINATION), source = GPU_VIEW(GPU_SOURCE);
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t index = gpu_take_tile(&storage.across, GPU_ADDRESS(GPU_STATE));
    const uint64_t first = (uint64_t)index * GPU_TILE;
    if (first >= count && index > 0)
        return;
    const uint32_t length = gpu_tile_length(first, count), before = GPU_THREAD * GPU_ITEMS;
    const uint32_t own = length > before ? GPU_MIN(length - before, GPU_ITEMS) : 0;

#if GPU_LOOK_BACK
    gpu_fetch_ahead(source, GPU_SOURCE_SIZE, first, count);
#endif
    const gpu_item zero = {0};
#ifdef GPU_MODE_UNIQUE
    gpu_item previous = zero;
    if (GPU_THREAD % 32 == 0 && own > 0 && first + before > 0)
        previous = GPU_ELEMENT(gpu_item, source, first + before - 1);
#endif
#ifdef GPU_SECOND_TYPE
    gpu_companion companion = gpu_companion_load(GPU_VIEW(GPU_SECOND), index, count);
#endif
    gpu_tile_load(&storage.held.tile, source, GPU_SOURCE_TYPE, first, length, zero);
#ifdef GPU_MODE_FLAGS
    const uint32_t flag_size = (uint32_t)arguments.options.select.flag_size;
    if (flag_size)
        gpu_flags_load(&storage.flags, GPU_VIEW(GPU_SECOND), flag_size, first, length);
#endif
    GPU_WARP_BARRIER();
    gpu_item items[GPU_ITEMS];
    gpu_tile_take(&storage.held.tile, items);

#ifdef GPU_CALL
    const gpu_parameter parameter = gpu_unpack_parameter(arguments.parameter);
#endif
    uint32_t marks = 0;
#if defined GPU_MODE_UNIQUE
    if (GPU_THREAD % 32 > 0)
        previous = *gpu_tile_item(&storage.held.tile, before - 1);
    marks = index == 0 && GPU_THREAD == 0;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        marks |= (uint32_t)GPU_DIFFERS(i ? items[i - 1] : previous, items[i], i) << i;
#elif defined GPU_CALL
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        if (i < own && GPU_CALL(GPU_READ_SOURCE(items[i]), 0, first + before + i, count, parameter))
            marks |= 1u << i;
#else
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++)
        marks |= (uint32_t)(items[i] != 0) << i;
#endif
#ifdef GPU_MODE_FLAGS
    if (flag_size)
        marks = gpu_flags_take(&storage.flags, flag_size);
#endif
    marks &= (uint32_t)(((uint64_t)1 << own) - 1);
#ifdef GPU_SECOND_TYPE
    gpu_companion_note(&storage.companion, &companion, marks);
#endif

    uint32_t total;
    const uint32_t rank = gpu_block_rank(&storage.block, gpu_popcount(marks), &total);
    if (!GPU_LOOK_BACK && arguments.options.select.counting) {
        if (GPU_THREAD == 0)
            ((GPU_GLOBAL gpu_value *)GPU_ADDRESS(GPU_STATE))[index] = total;
        GPU_LEAVE_TOGETHER();
        return;
    }
    bool in_place =
        destination.start == source.start || destination.start == GPU_ADDRESS(GPU_SECOND);
    gpu_value told = total;
#ifdef GPU_SECOND_TYPE
    in_place |= GPU_ADDRESS(GPU_SECOND_DESTINATION) == GPU_ADDRESS(GPU_SECOND);
    told = gpu_companion_total(&storage.companion, total);
#endif
    gpu_across_look(&storage.across, GPU_ADDRESS(GPU_STATE), index, told, in_place);
    GPU_PACK(gpu_kept, storage.held.kept + rank, marks, i, GPU_KEEP(items[i], before + i));
#ifdef GPU_SECOND_TYPE
    gpu_companion_pack(&storage.companion, companion, marks, rank, total, length);
#endif
    GPU_BARRIER();

    const gpu_bounds ends =
        gpu_across_ends(&storage.across, GPU_ADDRESS(GPU_STATE), index, told, 0);
    const uint64_t start = GPU_KEPT_IN(ends.before);
    if (GPU_THREAD == 0 && first + length == count)
        *(GPU_GLOBAL uint64_t *)GPU_ADDRESS(GPU_COUNT) = start + total;
#ifdef GPU_SECOND_TYPE
    gpu_companion_emit(&storage.companion, GPU_VIEW(GPU_SECOND_DESTINATION), ends.before, total,
                       first + length == count, (uint32_t)arguments.value[0]);
    if (!destination.start)
        return;
#elif defined GPU_MODE_UNIQUE && GPU_LOOK_BACK && GPU_ITEMS >= 8
    const uint32_t pack_bits = (uint32_t)arguments.options.select.pack_bits;
    if (pack_bits && own)
        gpu_leave_marks(GPU_ADDRESS(GPU_SPARE), GPU_ADDRESS(GPU_TABLE), pack_bits, first + before,
                        count, marks, start + rank);
#endif
#ifdef GPU_MODE_UNIQUE
    /* Nothing has moved yet, and the next tile may be reading this one's last element. */
    if (GPU_LOOK_BACK && destination.start == source.start && start + total == first + length)
        return;
#endif
    GPU_EMIT(gpu_result_chunk, gpu_destination, destination, start, total, i,
             GPU_RESULT(storage.held.kept[i], first));
    GPU_LEAVE_TOGETHER();
}
