/* For operators that combine more than an element. From here on gpu_value, gpu_identity and
 * gpu_combine stand for those of the whole, which is plain words, so that it has no padding:
 *
 *     the element
 *     GPU_OP_ARG           its index. The element is a key, and the lowest pair wins.
 *     GPU_OP_USER          the function's parameter, if it has one, since OpenCL 1.2 has no
 *                          variable outside a function
 *     and a word of tags, unless GPU_OP_ARG is alone */
#pragma once

enum {
    GPU_TAG_EMPTY = 1, /* stands for the identity that a user's operator may lack */
    GPU_TAG_HEAD = 2   /* a segment starts within, and the element is of what follows that */
};

#define GPU_WORDS(type) ((uint32_t)(sizeof(type) + 3) / 4)
#define GPU_OWN_WORDS GPU_WORDS(gpu_element)

#ifdef GPU_OP_ARG
#define GPU_EXTRA_WORDS 2
#elif defined GPU_OP_USER
#define GPU_EXTRA_WORDS (GPU_CALL_HAS_PARAMETER ? GPU_WORDS(gpu_parameter) : 0)
#else
#define GPU_EXTRA_WORDS 0
#endif

#if defined GPU_OP_USER || defined GPU_MODE_SEGMENTED
#define GPU_TAG_WORDS 1
#else
#define GPU_TAG_WORDS 0
#endif

typedef struct gpu_tagged {
    uint32_t at[GPU_OWN_WORDS + GPU_EXTRA_WORDS + GPU_TAG_WORDS];
} gpu_tagged;

#define GPU_TAGS(value) ((value).at[GPU_WORDS(gpu_tagged) - 1])

/* Defines NAME_get and NAME_set, for the `type` that starts at a word. */
#define GPU_FIELD(name, type, first)                            \
    typedef union name {                                        \
        uint32_t words[GPU_WORDS(type)];                        \
        type field;                                             \
    } name;                                                     \
    GPU_FUNCTION type name##_get(const gpu_tagged *value)       \
    {                                                           \
        name both;                                              \
        GPU_UNROLL                                              \
        for (uint32_t i = 0; i < GPU_WORDS(type); i++)          \
            both.words[i] = value->at[(first) + i];             \
        return both.field;                                      \
    }                                                           \
    GPU_FUNCTION void name##_set(gpu_tagged *value, type field) \
    {                                                           \
        name both = {{0}};                                      \
        both.field = field;                                     \
        GPU_UNROLL                                              \
        for (uint32_t i = 0; i < GPU_WORDS(type); i++)          \
            value->at[(first) + i] = both.words[i];             \
    }

GPU_FIELD(gpu_own, gpu_element, 0)
#ifdef GPU_OP_ARG
GPU_FIELD(gpu_index, uint64_t, GPU_OWN_WORDS)
#elif defined GPU_OP_USER
GPU_FIELD(gpu_carried, gpu_parameter, GPU_CALL_HAS_PARAMETER ? GPU_OWN_WORDS : 0)
#endif

GPU_FUNCTION gpu_tagged gpu_tagged_identity(void)
{
    gpu_tagged value = {{0}};
#ifdef GPU_OP_USER
    GPU_TAGS(value) = GPU_TAG_EMPTY;
#else
    gpu_own_set(&value, gpu_identity());
#endif
#ifdef GPU_OP_ARG
    gpu_index_set(&value, ~(uint64_t)0);
#endif
    return value;
}

#if GPU_IS_STRUCT(GPU_VALUE_TYPE)
GPU_LARGE_FUNCTION
#else
GPU_FUNCTION
#endif
gpu_tagged gpu_tagged_combine(gpu_tagged left, gpu_tagged right)
{
    const gpu_element a = gpu_own_get(&left), b = gpu_own_get(&right);
#ifdef GPU_OP_USER
    if (GPU_TAGS(right) & GPU_TAG_EMPTY)
        return left;
#endif
#if GPU_TAG_WORDS
    if (GPU_TAGS(right) & GPU_TAG_HEAD || GPU_TAGS(left) & GPU_TAG_EMPTY)
        return right;
#endif
#ifdef GPU_OP_USER
    gpu_own_set(&left, GPU_CALL(a, b, 0, 0, gpu_carried_get(&left)));
#elif defined GPU_OP_ARG
    const uint64_t one = gpu_index_get(&left), two = gpu_index_get(&right);
    gpu_own_set(&left, GPU_MIN(a, b));
    gpu_index_set(&left, a < b || (a == b && one < two) ? one : two);
#else
    gpu_own_set(&left, gpu_combine(a, b));
#endif
    return left;
}

#define gpu_value gpu_tagged
#define gpu_identity gpu_tagged_identity
#define gpu_combine gpu_tagged_combine
