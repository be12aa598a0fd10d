/* Look-back in a fixed order, with no chain from tile to tile.
 *
 * The prefix at tile T is made of one aligned block of tiles for each set bit of T. Level 0 of the
 * state has the total of each tile, level 1 of each 32 tiles, and so on; the tile that completes a
 * group publishes its total. A warp reads the totals that come before T in its group at one level,
 * and one sweep gives it the blocks for five bits of T. Warps take the levels side by side. A total
 * depends only on totals below it, so no tile waits on more hops than there are levels.
 *
 * Tiles are handed out by ticket, so every tile that is waited for has started. */
#pragma once

#include "block.h"

/* Each 32 bits of a total travel with their own flag in one 64-bit word, so they need no fence. */
struct gpu_slot {
    uint64_t words[sizeof(gpu_words) / 4];
};

struct gpu_across_storage {
    gpu_value blocks[32]; /* for each set bit of the tile's index */
    uint32_t tile;
};

GPU_FUNCTION void gpu_fence()
{
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

GPU_FUNCTION void gpu_publish(gpu_slot *slot, gpu_value total)
{
    const gpu_words words = gpu_split(total);
    GPU_UNROLL
    for (uint32_t i = 0; i < sizeof words / 4; i++)
        asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(slot->words + i),
                     "l"((uint64_t)1 << 32 | words.at[i])
                     : "memory");
}

GPU_FUNCTION gpu_value gpu_await(const gpu_slot *slot)
{
    gpu_words words;
    uint32_t ready;
    do {
        ready = 1;
        GPU_UNROLL
        for (uint32_t i = 0; i < sizeof words / 4; i++) {
            uint64_t word;
            asm volatile("ld.relaxed.gpu.u64 %0, [%1];"
                         : "=l"(word)
                         : "l"(slot->words + i)
                         : "memory");
            words.at[i] = (uint32_t)word;
            ready &= (uint32_t)(word >> 32);
        }
    } while (!ready);
    return gpu_join(words);
}

GPU_FUNCTION uint32_t gpu_take_tile(gpu_across_storage *storage, gpu_address state)
{
    if (GPU_BLOCKS == 1)
        return 0;
    if (GPU_THREAD == 0)
        storage->tile = atomicAdd((uint32_t *)state, 1);
    GPU_BARRIER();
    return storage->tile;
}

/* A warp's work at one level, where the tile lies in entry `index`. If the tile is that entry's
 * last, `completes` is set and `total` is the entry's; the result is then the group's total, should
 * the entry be the group's last too. */
GPU_FUNCTION gpu_value gpu_look_back(gpu_value *blocks, gpu_slot *level, uint32_t index,
                                     bool completes, gpu_value total, bool in_place)
{
    const uint32_t digit = index % 32, end = GPU_LANE + 1;
    if (completes && GPU_LANE == 0) {
        if (in_place)
            gpu_fence(); /* releases the reads of all tiles in the total */
        gpu_publish(level + index, total);
    }
    __syncwarp();
    if (GPU_LANE < digit) {
        total = gpu_await(level + index - digit + GPU_LANE);
        if (in_place)
            gpu_fence(); /* acquires them */
    }
    __syncwarp();
    total = gpu_warp_sweep_up(total, 32);
    if ((digit & (0 - GPU_LOWEST_BIT(end))) == end)
        blocks[__ffs(end) - 1] = total;
    return gpu_from_lane(total, 31);
}

/* `prefix`, followed by the blocks of `bits`, from the largest down. */
GPU_FUNCTION gpu_value gpu_add_blocks(gpu_value prefix, const gpu_value *blocks, uint32_t bits)
{
    GPU_NO_UNROLL
    while (bits) {
        const uint32_t bit = 31 - __clz(bits);
        prefix = gpu_combine(prefix, blocks[bit]);
        bits ^= 1u << bit;
    }
    return prefix;
}

GPU_FUNCTION gpu_bounds gpu_across(gpu_across_storage *storage, gpu_address state, uint32_t tile,
                                   gpu_value total, gpu_value initial, bool in_place)
{
    if (GPU_BLOCKS == 1)
        return {initial, gpu_combine(initial, total)};

    /* The levels that this tile completes each need the one below, so one warp has them all. */
    const uint32_t ones = __ffs(~tile) - 1;
    gpu_slot *slots = (gpu_slot *)(state + GPU_TICKET_BYTES);
    gpu_value carried = total;
    GPU_NO_UNROLL
    for (uint32_t bit = 0; bit < 32 && (bit <= ones || tile >> bit); bit += 5) {
        const bool completes = bit <= ones;
        if (GPU_WARP == (completes ? 0 : bit / 5 % GPU_WARPS))
            carried = gpu_look_back(storage->blocks + bit, slots, tile >> bit, completes, carried,
                                    in_place);
        slots += GPU_BLOCKS >> bit;
    }
    GPU_BARRIER();

    /* At the tile's end, the blocks of its trailing ones have merged with it into one. */
    const gpu_value common = gpu_add_blocks(initial, storage->blocks, tile >> ones << ones);
    GPU_NO_UNROLL
    for (uint32_t bit = 0; bit < ones; bit++)
        total = gpu_combine(storage->blocks[bit], total);
    return {gpu_add_blocks(common, storage->blocks, (1u << ones) - 1), gpu_combine(common, total)};
}
