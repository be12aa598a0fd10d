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

#include "ahead.h"
#include "block.h"

/* Each 32 bits of a total travel with their own flag in one 64-bit word, so they need no fence. */
struct gpu_slot {
    uint64_t words[sizeof(gpu_words) / 4];
};

/* A level gives a block for each of its bits or, where the order does not show, one for all. */
enum { GPU_LEVEL_BITS = 5, GPU_LEVELS = 7, GPU_LEVEL_BLOCKS = GPU_ORDERED ? GPU_LEVEL_BITS : 1 };

/* What a level adds to the prefixes at the tile's start and end, in turn and from the largest
 * block down. A clear bit has the identity. */
typedef gpu_value gpu_level_blocks[2 * GPU_LEVEL_BLOCKS];

struct gpu_across_storage {
    gpu_level_blocks blocks[GPU_LEVELS];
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

/* A warp's work at one level, whose slots are from `start` on, and where the tile lies in entry
 * `index`. If the tile is that entry's last, `completes` is set and `total` is the entry's; the
 * result is then the group's total, should the entry be the group's last too. */
GPU_FUNCTION gpu_value gpu_look_back(gpu_level_blocks blocks, gpu_slot *slots, uint32_t start,
                                     uint32_t index, bool completes, gpu_value total, bool in_place)
{
    const uint32_t digit = index % 32;
    gpu_slot *slot = slots + (start + index - digit + GPU_LANE);
    if (completes && GPU_LANE == digit && GPU_BLOCKS > 1) {
        if (in_place)
            gpu_fence(); /* releases the reads of all tiles in the total */
        gpu_publish(slot, total);
    }
    __syncwarp();
    if (GPU_LANE < digit) {
        total = gpu_await(slot);
        if (in_place)
            gpu_fence(); /* acquires them */
    }
    __syncwarp();
    total = gpu_warp_sweep_up(total, 32);

    const uint32_t entries = digit + (completes && GPU_LANE % 2);
    const uint32_t bits = GPU_ORDERED ? 16 >> GPU_LANE / 2 : 31;
    const gpu_value block = gpu_from_lane(total, ((entries & (0 - GPU_LOWEST_BIT(bits))) - 1) % 32);
    if (GPU_LANE < 2 * GPU_LEVEL_BLOCKS)
        blocks[GPU_LANE] = entries & bits ? block : gpu_identity();
    return gpu_from_lane(total, 31);
}

/* The levels lie from the highest down. Each starts a 16th of its size in, which leaves room for
 * all above it. */
GPU_FUNCTION uint32_t gpu_level_start(uint32_t level)
{
    return GPU_BLOCKS / 16 >> GPU_LEVEL_BITS * level;
}

/* How many whole levels so many bits are, for up to 32. It is shorter than a division. */
GPU_FUNCTION uint32_t gpu_levels_in(uint32_t bits)
{
    return bits * 13 / 64;
}

GPU_FUNCTION uint32_t gpu_top_level(uint32_t tile)
{
    return gpu_levels_in(31 - __clz(tile + 1));
}

GPU_FUNCTION void gpu_across_look(gpu_across_storage *storage, gpu_address state, uint32_t tile,
                                  gpu_value total, bool in_place)
{
    gpu_slot *slots = (gpu_slot *)(state + GPU_TICKET_BYTES);
    /* The levels that this tile completes each need the one below, so one warp has them all. */
    const uint32_t completed = gpu_levels_in(__popc(tile & ~(tile + 1)));
    GPU_NO_UNROLL
    for (uint32_t level = GPU_WARP ? completed + GPU_WARP : 0; level <= gpu_top_level(tile);
         level += level < completed ? 1 : GPU_WARPS)
        total = gpu_look_back(storage->blocks[level], slots, gpu_level_start(level),
                              tile >> GPU_LEVEL_BITS * level, level <= completed, total, in_place);
}

GPU_FUNCTION gpu_bounds gpu_across_ends(gpu_across_storage *storage, gpu_address, uint32_t tile,
                                        gpu_value, gpu_value initial)
{
    /* Even lanes add up the start, and odd ones the end. */
    gpu_value prefix = initial;
    uint32_t level = gpu_top_level(tile);
    GPU_NO_UNROLL
    do {
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_LEVEL_BLOCKS; i++)
            prefix = gpu_combine(prefix, storage->blocks[level][2 * i + GPU_LANE % 2]);
    } while (level--);
    return {gpu_from_lane(prefix, 0), gpu_from_lane(prefix, 1)};
}

GPU_FUNCTION gpu_bounds gpu_across(gpu_across_storage *storage, gpu_address state, uint32_t tile,
                                   gpu_value total, gpu_value initial)
{
    gpu_across_look(storage, state, tile, total, false);
    GPU_BARRIER();
    return gpu_across_ends(storage, state, tile, total, initial);
}
