#include "rows.h"

#include "../vector/portable.h"
#ifdef __x86_64__
#include "../vector/avx2.h"
#include "../vector/avx512.h"
#endif

/* For each 32 bits of a vector, the element that they are part of. */
static const uint32_t gpuc__lane_numbers[2][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7}};

// clang-format off
#define GPUC__DEFINE_ROW_LOOP(name, method, size)                                                  \
    GPUC__ENTRY bool GPUC__V(name)(gpuc__row_level *level, char *out, const char *in, size_t rows, \
                                   gpuc__rule rule)                                                \
    { return GPUC__V(short_rows)(level, out, in, rows, rule, method, size); }
// clang-format on

#define GPUC__V(name) gpuc__##name##_portable
#define GPUC__TARGET
#define GPUC__VECTOR_BYTES 16
#include "row_loops.h"

#ifdef __x86_64__
#define GPUC__V(name) gpuc__##name##_avx2
#define GPUC__TARGET GPUC__TARGET_AVX2
#define GPUC__VECTOR_BYTES 32
#include "row_loops.h" // NOLINT(readability-duplicate-include)

#define GPUC__V(name) gpuc__##name##_avx512
#define GPUC__TARGET GPUC__TARGET_AVX512
#define GPUC__VECTOR_BYTES 64
#include "row_loops.h" // NOLINT(readability-duplicate-include)
#endif

GPUC__SHARED gpuc__row_reducer gpuc__row_reducer_for(const gpuc__run *run, gpuc_operator op,
                                                     gpuc_type type)
{
    const size_t size = GPUC_TYPE_SIZE(type), vector_bytes = run->loops->vector_bytes;
    gpuc__row_loop *const(*loops)[2] = gpuc__row_loops_portable;
#ifdef __x86_64__
    if (vector_bytes > 16)
        loops = vector_bytes == 32 ? gpuc__row_loops_avx2 : gpuc__row_loops_avx512;
#endif
    const gpuc__row_reducer reducer = {
        .loop = loops[op != GPUC_SUM][size == 8],
        .rule = {op == GPUC_MAX || op == GPUC_OR ? UINT64_MAX : 0,
                 op == GPUC_SUM ? gpuc__sign_bit(type)
                                : gpuc__empty_result(op == GPUC_OR ? GPUC_SUM : op, type)},
        .size = size,
        .longest = (uint32_t)gpuc__max(vector_bytes / size, GPUC__SHORT_ROW)};
    return reducer;
}

GPUC__ONCE GPUC__SHARED void gpuc__reduce_rows(const gpuc__row_reducer *reducer,
                                               gpuc__row_level *level, const char *in, size_t rows)
{
    if (!reducer->loop(level, level->totals, in, rows, reducer->rule))
        return;
    const uint32_t longest = reducer->longest;
    const int shift = __builtin_ctz(longest);
    size_t long_count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        level->long_rows[long_count] = row;
        long_count += level->lengths[row] > longest;
    }

    gpuc__row_level *next = level + 1;
    uint32_t pieces = 0;
    for (size_t i = 0; i < long_count; i++) {
        const uint32_t start = level->starts[level->long_rows[i]];
        const uint32_t length = level->lengths[level->long_rows[i]];
        /* Four at a time, which leaves the processor fewer counts to guess. */
        typedef uint32_t four __attribute__((vector_size(16)));
        const four steps = __extension__(four){0, 1, 2, 3} * longest;
        for (uint32_t at = 0; at < length; at += 4 * longest) {
            const four starts = steps + (start + at), lengths = (length - at) - steps;
            memcpy(next->starts + pieces + (at >> shift), &starts, sizeof starts);
            memcpy(next->lengths + pieces + (at >> shift), &lengths, sizeof lengths);
        }
        pieces += (length + longest - 1) >> shift;
    }
    reducer->loop(next, next->elements, in, pieces, reducer->rule);

    pieces = 0;
    for (size_t i = 0; i < long_count; i++) {
        next->starts[i] = pieces;
        next->lengths[i] = (level->lengths[level->long_rows[i]] + longest - 1) >> shift;
        pieces += next->lengths[i];
    }
    gpuc__reduce_rows(reducer, next, next->elements, long_count);
    for (size_t i = 0; i < long_count; i++) {
        if (reducer->size == 4)
            memcpy(level->totals + level->long_rows[i] * (size_t)4, next->totals + i * 4, 4);
        else
            memcpy(level->totals + level->long_rows[i] * (size_t)8, next->totals + i * 8, 8);
    }
}
