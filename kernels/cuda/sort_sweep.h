/* One pass of a one-sweep radix sort: each key is read once and written once.
 *
 * A tile publishes its count of each digit, and looks back over earlier tiles for the sum of
 * theirs. A word holds a count of 30 bits and a mark, so needs no fence. The marks go round with
 * the passes, so that what one pass leaves reads as nothing in the next.
 *
 * Sums stay within their bits by starting again in each portion of tiles. A portion's last tile
 * publishes where each digit starts in the next, and the very first tile does so for its own.
 *
 * Tiles are handed out by ticket, so every tile that is waited for has started. */
#include "ahead.h"
#include "sort_pass.h"
#include "sort_state.h"

enum { GPU_MARK_SHIFT = 30, GPU_PASS_SHIFT = 60 };
enum { GPU_MARK_NOTHING, GPU_MARK_OWN, GPU_MARK_SUM };

GPU_FUNCTION uint32_t gpu_marked(uint32_t count, uint32_t mark, uint32_t pass)
{
    return count + ((mark + GPU_MARK_SUM * pass) << GPU_MARK_SHIFT);
}

GPU_FUNCTION void gpu_publish_count(uint32_t *word, uint32_t count, uint32_t mark, uint32_t pass)
{
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(word), "r"(gpu_marked(count, mark, pass)));
}

/* Keys alone are quicker for a prefetch, and for a look at several tiles at once. With values, both
 * are slower. */
#ifdef GPU_SECOND_TYPE
enum { GPU_FETCHES_AHEAD = 0, GPU_WINDOW = 1 };
#else
enum { GPU_FETCHES_AHEAD = 1, GPU_WINDOW = 4 };
#endif

/* The sum of a digit's counts in the tiles before the one that has `word`, within its portion. The
 * window may reach back past the first tile into the rest of the state, but the sum ends before
 * that. */
GPU_FUNCTION uint32_t gpu_await_counts(const uint32_t *word, uint32_t pass)
{
    for (uint32_t sum = 0;;) {
        uint32_t window[GPU_WINDOW];
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_WINDOW; i++)
            asm volatile("ld.relaxed.gpu.u32 %0, [%1];"
                         : "=r"(window[i])
                         : "l"(word - (i + 1) * GPU_DIGITS));
        GPU_UNROLL
        for (uint32_t i = 0; i < GPU_WINDOW; i++) {
            const uint32_t seen = window[i] - gpu_marked(0, GPU_MARK_NOTHING, pass);
            if (seen >> GPU_MARK_SHIFT == GPU_MARK_NOTHING)
                break;
            sum += seen % (1u << GPU_MARK_SHIFT);
            if (seen >> GPU_MARK_SHIFT == GPU_MARK_SUM)
                return sum;
            word -= GPU_DIGITS;
        }
    }
}

GPU_FUNCTION void gpu_publish_start(uint64_t *word, uint64_t start, uint32_t pass)
{
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(word),
                 "l"(start | (uint64_t)(pass + 1) << GPU_PASS_SHIFT));
}

GPU_FUNCTION uint64_t gpu_peek_start(const uint64_t *word)
{
    uint64_t seen;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(seen) : "l"(word));
    return seen;
}

/* Where the tile's first key with a digit goes. `count` and `start` are that digit's words. */
GPU_FUNCTION uint64_t gpu_look_back(uint32_t *count, uint64_t *start, uint32_t tile, uint32_t total,
                                    uint32_t pass)
{
    uint64_t seen = gpu_peek_start(start); /* is in flight during the look-back */
    uint32_t before = 0;
    if (tile % GPU_PORTION_TILES) {
        before = gpu_await_counts(count, pass);
        gpu_publish_count(count, before + total, GPU_MARK_SUM, pass);
    }
    while (seen >> GPU_PASS_SHIFT != pass + 1)
        seen = gpu_peek_start(start);
    const uint64_t index = seen % ((uint64_t)1 << GPU_PASS_SHIFT) + before;
    if ((tile + 1) % GPU_PORTION_TILES == 0)
        gpu_publish_start(start + GPU_DIGITS, index + total, pass);
    return index;
}

GPU_FUNCTION void gpu_publish_first_starts(gpu_block_storage *storage, uint64_t *starts,
                                           const uint64_t *counts, uint32_t pass)
{
    uint64_t sum = 0;
    GPU_FOR_OWN_DIGITS (own, digit)
        sum += counts[digit];
    sum = gpu_sum_before(storage, sum);
    GPU_FOR_OWN_DIGITS (own, digit) {
        gpu_publish_start(starts + digit, sum, pass);
        sum += counts[digit];
    }
}

/* With two blocks on a multiprocessor, one works while the other waits. Threads with more than 16
 * items need all the registers. */
extern "C" __global__ void __launch_bounds__(GPU_THREADS, GPU_ITEMS > 16 ? 1 : 2)
    GPU_NAME(const gpu_arguments arguments)
{
    GPU_SHARED gpu_pass_storage storage;
    GPU_SHARED uint32_t ticket;

    const gpu_sort_options options = arguments.options.sort;
    const uint32_t number = (uint32_t)options.pass;
    const uint64_t count = GPU_ELEMENT_COUNT();
    gpu_sweep_state *state = (gpu_sweep_state *)GPU_ADDRESS(GPU_STATE);
    if (GPU_THREAD == 0)
        ticket = atomicAdd(&state->tickets[number], 1);
    GPU_BARRIER();
    const uint32_t tile = ticket;
    if ((uint64_t)tile * GPU_TILE >= count)
        return;

    uint64_t *portions = (uint64_t *)(state + 1);
    uint64_t *starts = portions + tile / GPU_PORTION_TILES * GPU_DIGITS;
    uint32_t *counts = (uint32_t *)(portions + (GPU_BLOCKS / GPU_PORTION_TILES + 1) * GPU_DIGITS) +
                       (uint64_t)tile * GPU_DIGITS;
    if (tile == 0)
        gpu_publish_first_starts(&storage.ranks.block, starts, state->counts[number], number);

    if (GPU_FETCHES_AHEAD)
        gpu_fetch_ahead(GPU_VIEW(GPU_SOURCE), GPU_SOURCE_SIZE, (uint64_t)tile * GPU_TILE, count);
    gpu_pass pass;
    gpu_pass_count(&storage, &pass, options, GPU_VIEW(GPU_SOURCE), (uint64_t)tile * GPU_TILE,
                   count);
    GPU_FOR_OWN_DIGITS (own, digit)
        gpu_publish_count(counts + digit, pass.totals[own],
                          tile % GPU_PORTION_TILES ? GPU_MARK_OWN : GPU_MARK_SUM, number);
    gpu_pass_arrange(&storage, &pass);
    GPU_FOR_OWN_DIGITS (own, digit)
        gpu_pass_aim(&storage, &pass, own, digit,
                     gpu_look_back(counts + digit, starts + digit, tile, pass.totals[own], number));
    gpu_pass_write(&storage, &pass, options, GPU_VIEW(GPU_DESTINATION),
                   GPU_VIEW(GPU_SECOND_DESTINATION), GPU_VIEW(GPU_SECOND));
}
