/* Histogram, into bins that have been cleared. The source is read as bits, and the variant's mode
 * says how they find a bin: "integer", "float" or "edges".
 *
 * Where the bins fit, a block counts in block memory and adds its counts at the end. Few bins have
 * several copies, which neighbouring threads use in turn. */
#include "chunks.h"
#include "search.h"

#define GPU_LENGTH GPU_MIN(GPU_ITEMS, GPU_PER_VECTOR(GPU_SOURCE_SIZE))
#define GPU_ROUNDS (GPU_ITEMS / GPU_LENGTH)
#define GPU_CAPACITY (GPU_TILE * GPU_SOURCE_SIZE / 4)
#define GPU_NO_BIN 0xffffffffu

GPU_RUN(gpu_number_run, gpu_source, GPU_LENGTH);

#if defined GPU_MODE_INTEGER

GPU_FUNCTION uint32_t gpu_bin_of(gpu_histogram_options options, gpu_source bits)
{
    const uint64_t sign = (uint64_t)GPU_IS_SIGNED(options.source_type) << (8 * GPU_SOURCE_SIZE - 1);
    const uint64_t above = (bits ^ sign) - (sign + options.lower), span = options.upper;
    if (above >= span)
        return GPU_NO_BIN;
    /* The fraction is rounded up, which cannot reach the next bin while above * span < 2^64. */
    if (span >> 32 == 0)
        return (uint32_t)above * (uint32_t)options.scale +
               (uint32_t)gpu_multiply_high((uint64_t)(uint32_t)above, options.fraction);
    /* Otherwise it is at most one too high, as the two products of 128 bits show. */
    const uint64_t bin = (uint32_t)gpu_multiply_high(above, options.fraction);
    const uint64_t high = gpu_multiply_high(bin, span);
    const uint64_t most = gpu_multiply_high(above, options.bins);
    return (uint32_t)bin - (high > most || (high == most && bin * span > above * options.bins));
}

#elif defined GPU_MODE_FLOAT

#if GPU_SOURCE_SIZE == 8
typedef double gpu_real;
#define GPU_REAL(bits) gpu_as_f64(bits)
#else
typedef float gpu_real;
#define GPU_REAL(bits) gpu_as_f32((uint32_t)(bits))
#endif

GPU_FUNCTION uint32_t gpu_bin_of(gpu_histogram_options options, gpu_source bits)
{
#if GPU_SOURCE_SIZE == 2
    const gpu_real number = gpu_from_half(bits, (uint32_t)options.source_type);
#else
    const gpu_real number = GPU_REAL(bits);
#endif
    const gpu_real lower = GPU_REAL(options.lower);
    if (!(number >= lower && number < GPU_REAL(options.upper)))
        return GPU_NO_BIN;
    const uint32_t bin = (uint32_t)((number - lower) * GPU_REAL(options.scale));
    return GPU_MIN(bin, (uint32_t)options.bins - 1);
}

#endif

GPU_FUNCTION void gpu_find_bins(gpu_histogram_options options, GPU_LOCAL const gpu_tree *tree,
                                gpu_view edges, gpu_number_run run, uint32_t *bins)
{
#ifdef GPU_MODE_EDGES
    gpu_image images[GPU_LENGTH];
    uint64_t found[GPU_LENGTH];
    gpu_images_of(options.order, run.at, images, GPU_LENGTH);
    gpu_search(tree, options.order, edges, options.bins + 1, true, images, found, GPU_LENGTH);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_LENGTH; i++)
        bins[i] = found[i] - 1 < options.bins ? (uint32_t)found[i] - 1 : GPU_NO_BIN;
#else
    (void)tree;
    (void)edges;
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_LENGTH; i++)
        bins[i] = gpu_bin_of(options, run.at[i]);
#endif
}

/* A bin of 64 bits is two words, the low one first. Whoever overflows that one carries. */
GPU_FUNCTION void gpu_add_to_bin(gpu_histogram_options options, gpu_view bins, uint32_t bin,
                                 uint32_t count)
{
    GPU_GLOBAL uint32_t *low =
        (GPU_GLOBAL uint32_t *)(bins.start + bin * (bins.stride * options.bin_size));
    if (!options.carries)
        GPU_ATOMIC_ADD(low, count);
    else if (GPU_ATOMIC_ADD(low, count) + count < count)
        GPU_ATOMIC_ADD(low + 1, 1u);
}

/* Counts a tile that is whole, in block memory, with no search and no wide product. Returns whether
 * it has. */
#ifdef GPU_MODE_EDGES
#define gpu_count_plainly(counts, options, runs, length) false
#else
GPU_FUNCTION bool gpu_count_plainly(GPU_LOCAL uint32_t *counts, gpu_histogram_options options,
                                    const gpu_number_run *runs, uint32_t length)
{
    const uint32_t copies = (uint32_t)options.copies;
#ifdef GPU_MODE_INTEGER
    if (options.upper >> 32)
        return false;
#endif
    if (!copies || length < GPU_TILE)
        return false;
    counts += GPU_THREAD & (copies - 1);
    GPU_UNROLL
    for (uint32_t i = 0; i < GPU_ITEMS; i++) {
        const uint32_t bin = gpu_bin_of(options, runs[i / GPU_LENGTH].at[i % GPU_LENGTH]);
        if (bin != GPU_NO_BIN)
            GPU_ATOMIC_ADD(&counts[bin * copies], 1u);
    }
    return true;
}
#endif

GPU_KERNEL
{
    GPU_SHARED uint32_t counts[GPU_CAPACITY];
    GPU_SHARED gpu_tree tree;

    const gpu_histogram_options options = arguments.options.histogram;
    const uint64_t count = GPU_ELEMENT_COUNT();
    const uint32_t copies = (uint32_t)options.copies, used = copies * (uint32_t)options.bins;
    for (uint32_t i = GPU_THREAD; i < used; i += GPU_THREADS)
        counts[i] = 0;
#ifdef GPU_MODE_EDGES
    gpu_plant_tree(&tree, options.order, GPU_VIEW(GPU_TABLE), options.bins + 1);
#endif
    GPU_BARRIER();

    GPU_NO_UNROLL
    for (uint64_t first = (uint64_t)GPU_BLOCK * GPU_TILE; first < count;
         first += (uint64_t)GPU_BLOCKS * GPU_TILE) {
        const uint32_t length = (uint32_t)GPU_MIN(count - first, (uint64_t)GPU_TILE);
        gpu_number_run runs[GPU_ROUNDS];
        GPU_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++)
            runs[round] = gpu_number_run_load(GPU_VIEW(GPU_SOURCE),
                                              GPU_RUN_START(first, round, GPU_LENGTH), count);
        if (gpu_count_plainly(counts, options, runs, length))
            continue;
        /* The runs move up, so that the body is there once. */
        GPU_NO_UNROLL
        for (uint32_t round = 0; round < GPU_ROUNDS; round++) {
            uint32_t bins[GPU_LENGTH];
            gpu_find_bins(options, &tree, GPU_VIEW(GPU_TABLE), runs[0], bins);
            GPU_UNROLL
            for (uint32_t i = 0; i < GPU_LENGTH; i++) {
                if (bins[i] == GPU_NO_BIN || GPU_RUN_START(i, round, GPU_LENGTH) >= length)
                    continue;
                if (copies)
                    GPU_ATOMIC_ADD(&counts[bins[i] * copies + (GPU_THREAD & (copies - 1))], 1u);
                else
                    gpu_add_to_bin(options, GPU_VIEW(GPU_DESTINATION), bins[i], 1);
            }
            GPU_UNROLL
            for (uint32_t i = 1; i < GPU_ROUNDS; i++)
                runs[i - 1] = runs[i];
        }
    }
    GPU_BARRIER();

    GPU_NO_UNROLL
    for (uint32_t bin = GPU_THREAD; bin * copies < used; bin += GPU_THREADS) {
        uint32_t sum = 0;
        GPU_NO_UNROLL
        for (uint32_t copy = 0; copy < copies; copy++)
            sum += counts[bin * copies + ((bin + copy) & (copies - 1))];
        if (sum)
            gpu_add_to_bin(options, GPU_VIEW(GPU_DESTINATION), bin, sum);
    }
}
