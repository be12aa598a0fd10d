/* Between the elements of a reduce's or a scan's views and the gpu_values that are combined: the
 * user's map, widening, and the keys that let few operators stand for many. Flipping bits turns
 * max into min, signed into unsigned and `and` into `or`. Floats become integers of the same order,
 * with every NaN below them all. */
#pragma once

#include "operator.h"
#include "runs.h"

#define GPU_OF_STRUCTS GPU_IS_STRUCT(GPU_VALUE_TYPE)

#if defined GPU_OP_MIN || defined GPU_OP_ARG || defined GPU_OP_OR
#define GPU_KEYED 1
#else
#define GPU_KEYED 0
#endif

typedef struct gpu_input {
    gpu_view source, second;
    uint64_t count;
    bool raw; /* the source holds gpu_values, from an earlier launch */
    gpu_fold_options options;
#ifdef GPU_MAP
    gpu_map_parameter map_parameter;
#endif
#ifdef GPU_OP_USER
    gpu_parameter parameter;
#endif
} gpu_input;

#ifdef GPU_MAP
GPU_UNPACKER(gpu_unpack_map_parameter, gpu_map_parameter)
GPU_RUN_OF(gpu_source_run, gpu_source, gpu_source)
#ifdef GPU_SECOND_TYPE
GPU_RUN_OF(gpu_second_run, gpu_second, gpu_second)
#endif
#endif

GPU_FUNCTION gpu_input gpu_make_input(gpu_view source, gpu_view second, uint64_t count,
                                      gpu_fold_options options, const uint64_t *parameter)
{
    gpu_input input = {source, second, count, options.raw_source != 0, options};
#ifdef GPU_MAP
    input.map_parameter = gpu_unpack_map_parameter(parameter);
#endif
#ifdef GPU_OP_USER
    input.parameter = gpu_unpack_parameter(parameter);
#endif
    return input;
}

#define GPU_INPUT()                                                                 \
    gpu_make_input(GPU_VIEW(GPU_SOURCE), GPU_VIEW(GPU_SECOND), GPU_ELEMENT_COUNT(), \
                   arguments.options.fold, arguments.parameter)

GPU_FUNCTION gpu_value gpu_wrap(const gpu_input *input, gpu_element element, uint64_t index)
{
#if GPU_TAGGED
    gpu_value value = {{0}};
    gpu_own_set(&value, element);
#ifdef GPU_OP_ARG
    gpu_index_set(&value, index);
#elif defined GPU_OP_USER && GPU_CALL_HAS_PARAMETER
    gpu_carried_set(&value, input->parameter);
#endif
    return value;
#else
    return element;
#endif
}

#if GPU_TAGGED
#define GPU_UNWRAP(value) gpu_own_get(&(value))
#else
#define GPU_UNWRAP(value) (value)
#endif

#if GPU_OF_STRUCTS

/* An item is an element as it is loaded. */
typedef gpu_element gpu_item;
GPU_RUN_OF(gpu_item_run, gpu_item, gpu_item)
#define GPU_LOAD_ITEMS(items, input, first, length) \
    gpu_item_run_load(items, (input)->source, first, length)
#define GPU_PREPARE(items, input, type) (void)0
#define GPU_ELEMENT_OF(item) (item)
#define GPU_UNPACK_ITEM(words) gpu_unpack_value(words)

GPU_FUNCTION void gpu_store_results(const gpu_value *values, gpu_fold_options options,
                                    gpu_view destination, uint64_t first, uint32_t length)
{
    gpu_item items[GPU_ITEMS];
    GPU_FOR_RUN (i)
        items[i] = GPU_UNWRAP(values[i]);
    gpu_item_run_store(items, destination, first, length);
}

#else

typedef uint64_t gpu_item;
#define GPU_LOAD_ITEMS(items, input, first, length)                                           \
    gpu_load_run(items, (input)->source, (uint32_t)GPU_SIZE_OF((input)->options.source_type), \
                 GPU_VALUE_SIZE, first, length)
#define GPU_PREPARE(items, input, type) gpu_prepare(items, (input)->options, (uint32_t)(type))
#define GPU_ELEMENT_OF(item) gpu_from_bits(item)
#define GPU_UNPACK_ITEM(words) ((words)[0])

GPU_FUNCTION void gpu_prepare(uint64_t *bits, gpu_fold_options options, uint32_t type)
{
    gpu_widen_run(bits, type, GPU_VALUE_SIZE);
#if GPU_KEYED
    const gpu_element top = GPU_TOP_BIT, flip = (gpu_element)options.flip;
    if (GPU_IS_FLOAT(type)) {
        GPU_FOR_RUN (i) {
            const gpu_element number = (gpu_element)bits[i];
            bits[i] = (number & ~top) > GPU_INFINITY_BITS
                          ? 0
                          : (number & top ? ~number : number | top) ^ flip;
        }
    } else {
        GPU_FOR_RUN (i)
            bits[i] ^= flip;
    }
#endif
}

GPU_FUNCTION void gpu_store_results(const gpu_value *values, gpu_fold_options options,
                                    gpu_view destination, uint64_t first, uint32_t length)
{
    const uint32_t type = (uint32_t)options.destination_type;
    uint64_t bits[GPU_ITEMS];
#ifdef GPU_OP_ARG
    GPU_FOR_RUN (i)
        bits[i] = gpu_index_get(&values[i]);
    gpu_store_run(bits, destination, GPU_SIZE_OF(type) == 8 ? 8 : 4, 8, first, length);
#else
    GPU_FOR_RUN (i)
        bits[i] =
            gpu_to_bits(GPU_UNWRAP(values[i])) ^ (GPU_KEYED ? (gpu_value_bits)options.flip : 0);
    if (GPU_KEYED && GPU_IS_FLOAT(type))
        GPU_FOR_RUN (i)
            bits[i] = bits[i] & GPU_TOP_BIT ? bits[i] ^ GPU_TOP_BIT : ~bits[i];
    gpu_narrow_run(bits, type, GPU_VALUE_SIZE);
    gpu_store_run(bits, destination, GPU_SIZE_OF(type), GPU_VALUE_SIZE, first, length);
#endif
}

#endif

#ifdef GPU_MAP
GPU_FUNCTION void gpu_map_items(gpu_item *items, const gpu_input *input, uint64_t first,
                                uint32_t length)
{
    gpu_source sources[GPU_ITEMS];
    gpu_source_run_load(sources, input->source, first, length);
#ifdef GPU_SECOND_TYPE
    gpu_second seconds[GPU_ITEMS];
    gpu_second_run_load(seconds, input->second, first, length);
#endif
    GPU_FOR_RUN (i) {
        union {
            uint64_t zeros[(sizeof(gpu_item) + 7) / 8];
            gpu_item item;
            gpu_mapped mapped;
        } both = {{0}};
        if (i < length)
            both.mapped = GPU_MAP(GPU_READ_SOURCE(sources[i]), GPU_READ_SECOND(seconds[i]),
                                  first + i, input->count, input->map_parameter);
        items[i] = both.item;
    }
}
#endif

/* A run of `length` values, and then identities. */
GPU_FUNCTION void gpu_load_values(gpu_value *values, const gpu_input *input, uint64_t first,
                                  uint32_t length)
{
    if (input->raw) {
        GPU_FOR_RUN (i)
            values[i] = i < length ? ((GPU_GLOBAL gpu_value *)input->source.start)[first + i]
                                   : gpu_identity();
        return;
    }
    gpu_item items[GPU_ITEMS];
#ifdef GPU_MAP
    gpu_map_items(items, input, first, length);
#else
    GPU_LOAD_ITEMS(items, input, first, length);
#endif
    GPU_PREPARE(items, input, input->options.source_type);
    GPU_FOR_RUN (i)
        values[i] =
            i < length ? gpu_wrap(input, GPU_ELEMENT_OF(items[i]), first + i) : gpu_identity();
}

/* The task's `value`: the initial value, or else the result of no elements. */
GPU_FUNCTION gpu_value gpu_given_value(const gpu_input *input, const uint64_t *words)
{
#ifdef GPU_OP_ARG
    return gpu_identity();
#else
    gpu_item items[GPU_ITEMS];
    GPU_FOR_RUN (i)
        items[i] = GPU_UNPACK_ITEM(words);
    GPU_PREPARE(items, input, input->options.destination_type);
    return gpu_wrap(input, GPU_ELEMENT_OF(items[0]), 0);
#endif
}
