/* The second output of a unique in select.h, of gpu_seconds: the values of the kept keys, or by the
 * operator the runs' lengths or the sums of their values, both modulo 2^32. The first output may
 * then be absent.
 *
 * A thread calls load and note before the block ranks its marks, total and pack after, and emit
 * once it knows what comes `before` its tile. */
#pragma once

#include "ahead.h"
#include "block.h"
#include "compact.h"
#include "runs.h"

GPU_CHUNK(gpu_second_chunk, gpu_second, GPU_PER_VECTOR(GPU_SECOND_SIZE));

GPU_RUN_OF(gpu_second_run, gpu_second, gpu_second)

struct gpu_companion {
    gpu_second items[GPU_ITEMS];
};

GPU_FUNCTION gpu_companion gpu_companion_load(gpu_view view, uint32_t tile, uint64_t count)
{
    gpu_companion companion = {};
#ifndef GPU_OP_RUN_LENGTHS
    gpu_fetch_ahead(view, GPU_SECOND_SIZE, (uint64_t)tile * GPU_TILE, count);
    gpu_second_run_load(companion.items, view, gpu_run_start(tile), gpu_own_length(tile, count));
#endif
    return companion;
}

#ifdef GPU_OF_RUNS

/* A run's sum is the difference of the prefixes at its start and at the next run's, and a length is
 * a sum of ones. It is written by the tile in which that next one starts, or by the last. */
struct gpu_companion_storage {
    uint32_t prefixes[GPU_TILE + 1]; /* within the tile */
    uint32_t sums[GPU_WARPS];
    gpu_value tails[GPU_WARPS]; /* each warp's total, but that it counts one run at most */
};

/* Turns the items into the prefixes before them within the warp. */
GPU_FUNCTION void gpu_companion_note(gpu_companion_storage *storage, gpu_companion *companion,
                                     uint32_t marks)
{
#ifdef GPU_OP_RUN_LENGTHS
    const uint32_t sum = 32 * GPU_ITEMS, last = GPU_LANE * GPU_ITEMS + 31 - __clz(marks | 1);
    GPU_FOR_RUN (i)
        companion->items[i] = GPU_LANE * GPU_ITEMS + i;
#else
    uint32_t own = 0;
    GPU_FOR_RUN (i)
        own += companion->items[i];
    const uint32_t through = gpu_warp_count(own, 32),
                   sum = __shfl_sync(GPU_WHOLE_WARP, through, 31);
    uint32_t prefix = through - own, last = 0;
    GPU_FOR_RUN (i) {
        const uint32_t item = companion->items[i];
        companion->items[i] = prefix;
        last = marks >> i & 1 ? prefix : last;
        prefix += item;
    }
#endif
    if (__ballot_sync(GPU_WHOLE_WARP, marks || GPU_LANE == 0) >> GPU_LANE == 1) {
        storage->sums[GPU_WARP] = sum;
        storage->tails[GPU_WARP] = (gpu_value)(sum - last) << 32 | (marks != 0);
    }
}

/* What the tile tells later ones. Only the first warp's is published. */
GPU_FUNCTION gpu_value gpu_companion_total(const gpu_companion_storage *storage, uint32_t total)
{
    gpu_value tail = 0;
    if (GPU_WARP == 0) {
        GPU_UNROLL
        for (uint32_t warp = 0; warp < GPU_WARPS; warp++)
            tail = gpu_combine(tail, storage->tails[warp]);
    }
    return tail >> 32 << 32 | total;
}

GPU_FUNCTION void gpu_companion_pack(gpu_companion_storage *storage, const gpu_companion &companion,
                                     uint32_t marks, uint32_t rank, uint32_t total, uint32_t length)
{
#ifdef GPU_OP_RUN_LENGTHS
    const uint32_t before = GPU_WARP * 32 * GPU_ITEMS, all = length;
#else
    const uint32_t of_warp = storage->sums[GPU_LANE % GPU_WARPS];
    const uint32_t through = gpu_warp_count(of_warp, GPU_WARPS);
    const uint32_t before = __shfl_sync(GPU_WHOLE_WARP, through - of_warp, GPU_WARP);
    const uint32_t all = __shfl_sync(GPU_WHOLE_WARP, through, GPU_WARPS - 1);
#endif
    GPU_PACK(uint32_t, storage->prefixes + rank, marks, i, before + (uint32_t)companion.items[i]);
    if (GPU_THREAD == 0)
        storage->prefixes[total] = all;
}

/* Each sum starts from `given`. */
GPU_FUNCTION void gpu_companion_emit(const gpu_companion_storage *storage, gpu_view view,
                                     gpu_value before, uint32_t total, bool last, uint32_t given)
{
    const uint32_t skipped = (uint32_t)before == 0, *ends = storage->prefixes + skipped;
    GPU_EMIT(gpu_second_chunk, gpu_second, view, (uint32_t)before + skipped - 1,
             total + last - skipped, i,
             given + ends[i] - (i + skipped ? (ends - 1)[i] : 0 - (uint32_t)(before >> 32)));
}

#else

struct gpu_companion_storage {
    gpu_second kept[GPU_TILE];
};

#define gpu_companion_note(storage, companion, marks) (void)0
#define gpu_companion_total(storage, total) (total)

GPU_FUNCTION void gpu_companion_pack(gpu_companion_storage *storage, const gpu_companion &companion,
                                     uint32_t marks, uint32_t rank, uint32_t, uint32_t)
{
    GPU_PACK(gpu_second, storage->kept + rank, marks, i, companion.items[i]);
}

GPU_FUNCTION void gpu_companion_emit(const gpu_companion_storage *storage, gpu_view view,
                                     gpu_value before, uint32_t total, bool, uint32_t)
{
    GPU_EMIT(gpu_second_chunk, gpu_second, view, before, total, i, storage->kept[i]);
}

#endif
