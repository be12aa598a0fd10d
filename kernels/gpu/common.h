/* What every kernel body starts from. Bodies are in the C that CUDA and OpenCL 1.2 share.
 *
 * A body is compiled once for each variant (plugins/gpu/variant.h), which defines
 *
 *     GPU_NAME, GPU_THREADS, GPU_ITEMS     the kernel's name and shape; both are powers of two
 *     gpu_destination, gpu_source,         the types that it has, each with GPU_<ROLE>_SIZE and
 *     gpu_second, gpu_value                GPU_<ROLE>_TYPE, a gpuc_type; gpu_value is combined
 *     GPU_OP_<NAME>, GPU_MODE_<NAME>       its operator and its mode, if it has them
 *     GPU_CALL, gpu_parameter              its user function, if any (plugins/gpu/function.h)
 *     GPU_MAP, gpu_map_parameter,          its map, if any, and what that returns
 *     gpu_mapped
 *
 * A back end supplies match.h (see ranks.h) and these four files, in its folder of kernels/.
 *
 * backend.h comes before all else:
 *     int8_t ... uint64_t, bool
 *     GPU_FUNCTION                   starts the definition of a device function
 *     GPU_LARGE_FUNCTION             likewise, of one that the back end need not inline
 *     GPU_KERNEL                     the head of the kernel GPU_NAME, of GPU_THREADS threads, which
 *                                    has the gpu_arguments `arguments`
 *     GPU_CROWDED_KERNEL(threads)    the same, for one that waits on scattered loads, and so should
 *                                    leave registers for so many threads on a multiprocessor
 *     GPU_ADDRESS(operand)           in a kernel, an operand's first byte; `operand` is a constant
 *     GPU_GLOBAL, GPU_LOCAL          qualify what a pointer points to: device or block memory
 *     GPU_SHARED                     declares a variable in block memory, at a kernel's top level
 *     GPU_ALIGNED(bytes)             stands between `struct` and its name
 *     GPU_UNROLL, GPU_NO_UNROLL      stand before a loop
 *     GPU_THREAD                     the thread's index in its block, a uint32_t
 *     GPU_BLOCK, GPU_BLOCKS          the block's index and the number of blocks, both uint32_t
 *     GPU_BARRIER()                  for the whole block; orders block memory
 *     GPU_WARP_BARRIER()             likewise, but need order only that of each warp: of each 32
 *                                    neighbouring threads
 *     GPU_LEAVE_TOGETHER()           stands at each way out after a barrier, in a kernel that has
 *                                    another way out and whose threads last took different paths
 *     GPU_LOOK_BACK                  1 if a block may wait for one that has started, else 0
 *     gpu_vector                     16 aligned bytes, as the uint32_t members x, y, z and w
 *     GPU_HAS_DOUBLE                 1 if the type exists, else 0
 *     gpu_popcount(uint32_t), gpu_leading_zeros(uint64_t), gpu_multiply_high(uint64_t, uint64_t)
 *     gpu_byte(word, index)          one of the bytes of a uint32_t, from the lowest
 *     GPU_ATOMIC_ADD, _MIN, _MAX,    on a uint32_t in device or block memory; they order nothing,
 *     _AND, _OR, _EXCHANGE, _LOAD    and give what was there
 *     GPU_ATOMIC_REPLACE(word, expected, value)    likewise: a compare and swap
 *     GPU_ATOMIC_MIN64               on a uint64_t in device memory, where the device has it
 *     GPU_HAS_WARPS                  1 if a warp can pass its barrier alone, and has these two:
 *     gpu_swap(gpu_vector)           exchanges a vector: lane 0 with 1, 2 with 3 and so on
 *     gpu_whole_warp(bool)           whether it holds in every lane
 *     gpu_from_f16, gpu_to_f16       between a float and the bits of an f16, rounding to even
 *     gpu_square_root                of a float or a double, correctly rounded
 * Floats must round to nearest, keep denormals, and never be fused.
 *
 * prelude.h comes before a user's function, and gives it C's names (sqrt, INT32_MAX and so on) and
 * GPUC_CONSTANT_MEMORY.
 *
 * block.h comes after operator.h. The whole block calls its functions. Each passes a barrier after
 * it is entered, unless it says otherwise; the caller passes another before it starts on the same
 * storage again.
 *     gpu_block_storage
 *     gpu_sweep                      what a thread keeps between the two sweeps; has `total`
 *     gpu_sweep gpu_block_sweep_up(GPU_LOCAL gpu_block_storage *, gpu_value)
 *         Combines a value from each thread pairwise. Every thread gets `total`.
 *     gpu_bounds gpu_block_sweep_down(GPU_LOCAL gpu_block_storage *, gpu_sweep, gpu_bounds block)
 *         Gives thread t prefix(t) and prefix(t + 1), where prefix(0) is block.before,
 *         prefix(GPU_THREADS) is block.after, and otherwise, with b the lowest set bit of m,
 *         prefix(m) = prefix(m - b) + (the values m - b .. m - 1, pairwise). Needs no barrier.
 *     gpu_value gpu_group_total(GPU_LOCAL gpu_block_storage *, gpu_value, uint32_t lanes)
 *         Combines the values of each `lanes` neighbouring threads pairwise, for the first of them.
 *         `lanes` is a constant power of two, up to 32. Need pass no barrier.
 *     uint32_t gpu_block_rank(GPU_LOCAL gpu_block_storage *, uint32_t count, uint32_t *total)
 *         The sum of the counts of the threads before this one.
 *
 * across.h comes after block.h, and carries prefixes from tile to tile. The whole block calls
 * these too. `state` is the operand GPU_STATE, which a launch of one block does not have. Without
 * look-back it holds, as gpu_values, the prefix at the end of each tile.
 *     gpu_across_storage
 *     uint32_t gpu_take_tile(GPU_LOCAL gpu_across_storage *, gpu_address state)
 *     gpu_bounds gpu_across(GPU_LOCAL gpu_across_storage *, gpu_address state, uint32_t tile,
 *                           gpu_value total, gpu_value initial)
 *         The prefixes at the tile's start and end.
 *     void gpu_across_look(GPU_LOCAL gpu_across_storage *, gpu_address state, uint32_t tile,
 *                          gpu_value total, bool in_place)
 *     gpu_bounds gpu_across_ends(GPU_LOCAL gpu_across_storage *, gpu_address state, uint32_t tile,
 *                                gpu_value total, gpu_value initial)
 *         The same in two halves, for a kernel with work to do meanwhile. They pass no barrier, and
 *         it passes one between them. With `in_place`, what earlier tiles read before their own
 *         look may be overwritten after that barrier; only look-back has to give that. */
#pragma once

#include "arguments.h"

#define GPU_TILE (GPU_THREADS * GPU_ITEMS)
#define GPU_MIN(a, b) ((a) < (b) ? (a) : (b))
#define GPU_MAX(a, b) ((a) > (b) ? (a) : (b))
#define GPU_LOWEST_BIT(number) ((number) & (0 - (number)))

/* Where the calling thread's item lies, if each warp has a stretch of 32 * `items` and takes it 32
 * at a time. */
#define GPU_WARP_PLACE(item, items) (GPU_THREAD / 32 * 32 * (items) + GPU_THREAD % 32 + 32 * (item))
#define GPU_PLACE(item) GPU_WARP_PLACE(item, GPU_ITEMS)

#define GPU_SIZE_OF(type) ((type) >> 8)
#define GPU_IS_SIGNED(type) (((type)&0xff) == 1)
#define GPU_IS_FLOAT(type) (((type)&0xff) == 3 || ((type)&0xff) == 5)
#define GPU_IS_STRUCT(type) (((type)&0xff) == 4)
#define GPU_IS_HALF(type) ((type) == GPU_F16 || (type) == GPU_BF16)
#define GPU_F16 0x203
#define GPU_BF16 0x205
#define GPU_F32 0x403
#define GPU_F64 0x803

/* How many elements of a size fill one 16-byte access; 1 if none does. */
#define GPU_PER_VECTOR(size) (16 % (size) == 0 ? 16 / (size) : 1)

/* Where block memory has a 16-byte vector. With a gap after each eight, threads meet on no bank,
 * whether they take neighbouring vectors or neighbouring stretches of a power of two. */
#define GPU_VECTOR_SLOT(vector) ((vector) + (vector) / 8)

/* Declares `name`: neighbouring elements that move together, in the widest accesses that fit. */
#define GPU_CHUNK(name, type, length)                                                       \
    typedef struct GPU_ALIGNED(GPU_MIN(16, GPU_LOWEST_BIT(sizeof(type) * (length)))) name { \
        type at[length];                                                                    \
    } name

/* Defines `name`, which reads a `type` from the words of a gpu_arguments. */
#define GPU_UNPACKER(name, type)                              \
    GPU_FUNCTION type name(const uint64_t *words)             \
    {                                                         \
        union {                                               \
            uint64_t words[(sizeof(type) + 7) / 8];           \
            type element;                                     \
        } both;                                               \
        GPU_UNROLL                                            \
        for (uint32_t i = 0; i < (sizeof(type) + 7) / 8; i++) \
            both.words[i] = words[i];                         \
        return both.element;                                  \
    }

typedef GPU_GLOBAL uint8_t *gpu_address;

typedef struct gpu_view {
    gpu_address start;
    uint64_t stride;
} gpu_view;

GPU_FUNCTION gpu_view gpu_make_view(gpu_address start, uint64_t stride)
{
    const gpu_view view = {start, stride};
    return view;
}

GPU_FUNCTION gpu_view gpu_view_from(gpu_view view, uint64_t first, uint32_t size)
{
    return gpu_make_view(view.start + first * view.stride * size, view.stride);
}

#define GPU_VIEW(operand) gpu_make_view(GPU_ADDRESS(operand), arguments.operands[operand].stride)
#define GPU_ELEMENT(type, view, index) (((GPU_GLOBAL type *)(view).start)[(index) * (view).stride])

/* The chunk that starts at element `index` of a view for which GPU_CHUNKED holds. */
#define GPU_CHUNK_AT(chunk, type, view, index) \
    (*(GPU_GLOBAL chunk *)((view).start + (index) * sizeof(type)))
#define GPU_CHUNKED(chunk, view) \
    ((view).stride == 1 && (uint64_t)(view).start % GPU_MIN(16, GPU_LOWEST_BIT(sizeof(chunk))) == 0)

GPU_FUNCTION uint32_t gpu_wide_popcount(uint64_t bits)
{
    return gpu_popcount((uint32_t)bits) + gpu_popcount((uint32_t)(bits >> 32));
}

GPU_FUNCTION uint64_t gpu_limited(uint64_t count, gpu_address limit, uint64_t unit)
{
    if (unit == 0)
        return count;
    const uint64_t held = *(GPU_GLOBAL const uint64_t *)limit;
    const uint64_t units = (held >> gpu_wide_popcount(unit - 1)) + ((held & (unit - 1)) != 0);
    return GPU_MIN(count, units);
}

/* In a kernel, how many elements it is to walk. */
#define GPU_ELEMENT_COUNT() \
    gpu_limited(arguments.count, GPU_ADDRESS(GPU_LIMIT), arguments.limit_unit)

/* And how many its table has. */
#define GPU_TABLE_COUNT() \
    gpu_limited(arguments.table_count, GPU_ADDRESS(GPU_TABLE_LIMIT), arguments.table_limited)

#define GPU_RAISE_FAULT() \
    GPU_ATOMIC_MAX((GPU_GLOBAL uint32_t *)GPU_ADDRESS(GPU_FAULT), (uint32_t)arguments.kind)

/* Walks `index` over 0 .. count - 1, sharing them out among all threads of the launch. */
#define GPU_FOR_GRID(index, count)                                                         \
    for (uint64_t index = (uint64_t)GPU_BLOCK * GPU_THREADS + GPU_THREAD; index < (count); \
         index += (uint64_t)GPU_BLOCKS * GPU_THREADS)

/* An element of 1, 2, 4 or 8 bytes, of a size known only at run time, with zeros above it. */
GPU_FUNCTION uint64_t gpu_load_bits(gpu_view view, uint64_t index, uint32_t size)
{
    if (size == 1)
        return GPU_ELEMENT(uint8_t, view, index);
    if (size == 2)
        return GPU_ELEMENT(uint16_t, view, index);
    if (size == 4)
        return GPU_ELEMENT(uint32_t, view, index);
    return GPU_ELEMENT(uint64_t, view, index);
}

GPU_FUNCTION void gpu_store_bits(gpu_view view, uint64_t index, uint32_t size, uint64_t bits)
{
    if (size == 1)
        GPU_ELEMENT(uint8_t, view, index) = (uint8_t)bits;
    else if (size == 2)
        GPU_ELEMENT(uint16_t, view, index) = (uint16_t)bits;
    else if (size == 4)
        GPU_ELEMENT(uint32_t, view, index) = (uint32_t)bits;
    else
        GPU_ELEMENT(uint64_t, view, index) = bits;
}

/* Defines `name`, which reads the bits of a `from` as a `to` of the same size. */
#define GPU_PUN(name, to, from)      \
    GPU_FUNCTION to name(from given) \
    {                                \
        const union {                \
            from given;              \
            to taken;                \
        } both = {given};            \
        return both.taken;           \
    }

GPU_PUN(gpu_as_f32, float, uint32_t)
GPU_PUN(gpu_f32_bits, uint32_t, float)
#if GPU_HAS_DOUBLE
GPU_PUN(gpu_as_f64, double, uint64_t)
GPU_PUN(gpu_f64_bits, uint64_t, double)
#endif

/* A half float lies in memory as a uint16_t. `type` is GPU_F16 or GPU_BF16. */
GPU_FUNCTION float gpu_from_half(uint32_t bits, uint32_t type)
{
    return type == GPU_F16 ? gpu_from_f16((uint16_t)bits) : gpu_as_f32(bits << 16);
}

GPU_FUNCTION uint16_t gpu_to_half(float number, uint32_t type)
{
    const uint32_t bits = gpu_f32_bits(number);
    if (number != number)
        return type == GPU_F16 ? 0x7e00 : 0x7fc0;
    return type == GPU_F16 ? gpu_to_f16(number)
                           : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* An element as it is computed with. */
#if defined GPU_SOURCE_TYPE && GPU_IS_HALF(GPU_SOURCE_TYPE)
#define GPU_READ_SOURCE(element) gpu_from_half(element, GPU_SOURCE_TYPE)
#else
#define GPU_READ_SOURCE(element) (element)
#endif
#if defined GPU_SECOND_TYPE && GPU_IS_HALF(GPU_SECOND_TYPE)
#define GPU_READ_SECOND(element) gpu_from_half(element, GPU_SECOND_TYPE)
#else
#define GPU_READ_SECOND(element) (element)
#endif

#ifdef GPU_DESTINATION_TYPE
GPU_UNPACKER(gpu_unpack_destination, gpu_destination)
#endif

/* What is stored for a computed result: every NaN becomes the one that all devices give. */
#if defined GPU_DESTINATION_TYPE && GPU_IS_HALF(GPU_DESTINATION_TYPE)
#define gpu_canonical(result) gpu_to_half(result, GPU_DESTINATION_TYPE)
#elif defined GPU_DESTINATION_TYPE
GPU_FUNCTION gpu_destination gpu_canonical(gpu_destination result)
{
#if GPU_IS_FLOAT(GPU_DESTINATION_TYPE)
    /* Chosen among integers, since a compiler may take one NaN to be as good as another. */
    union {
        gpu_destination number;
#if GPU_DESTINATION_SIZE == 4
        uint32_t bits;
#else
        uint64_t bits;
#endif
    } both = {result};
    if (result != result)
        both.bits = GPU_DESTINATION_SIZE == 4 ? 0x7fc00000UL : 0x7ff8000000000000UL;
    return both.number;
#else
    return result;
#endif
}
#endif

#ifdef GPU_CALL
GPU_UNPACKER(gpu_unpack_parameter, gpu_parameter)
#endif
