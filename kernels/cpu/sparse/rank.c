/* ---- The end of a round of PageRank ---- */
#include "steps.h"

#include "../lanewise.h"

/* Returns the bits of the greatest change, which order as the floats do. */
typedef int32_t gpuc__rank_loop(void *const *operands, const gpuc_task *task, size_t count);

// clang-format off
#define GPUC__DEFINE_RANK_LOOP(name, attributes, real, member, absolute)                           \
    attributes static int32_t name(void *const *operands,                                          \
                                   const gpuc_task *task, size_t count)                            \
    {                                                                                              \
        GPUC__UNFUSED                                                                              \
        real *ranks = (real *)operands[GPUC_DESTINATION];                                          \
        real *shares = (real *)operands[GPUC_SECOND_DESTINATION];                                  \
        const real *sums = (const real *)operands[GPUC_SOURCE];                                    \
        const real *divisors = (const real *)operands[GPUC_SECOND];                                \
        const real *jumps = (const real *)operands[GPUC_THIRD];                                    \
        const gpuc__number damping = {task->value[0]}, even = {task->step};                        \
        const real d = damping.member, least = (1 - d) * even.member;                              \
        const real lost = d * *(const real *)operands[GPUC_TABLE], jump = (1 - d) + lost;          \
        int32_t most = 0;                                                                          \
        GPUC__INDEPENDENT                                                                          \
        for (size_t i = 0; i < count; i++) {                                                       \
            const real rank = d * sums[i] + jump * jumps[i];                                       \
            const union { float f32; int32_t bits; } change = {                                    \
                (float)(absolute(rank - ranks[i]) / (rank > least ? rank : least))};               \
            most = change.bits > most ? change.bits : most;                                        \
            ranks[i] = rank;                                                                       \
            shares[i] = rank / divisors[i];                                                        \
        }                                                                                          \
        return most;                                                                               \
    }
// clang-format on

#ifdef __x86_64__
GPUC__DEFINE_RANK_LOOP(gpuc__rank_f32, GPUC__LIGHTLY("Og"), float, f32, __builtin_fabsf)
GPUC__DEFINE_RANK_LOOP(gpuc__rank_f64, GPUC__LIGHTLY("Og"), double, f64, __builtin_fabs)
#define GPUC__RANK_TARGET GPUC__VECTORISED GPUC__TARGET_AVX2
#else
#define gpuc__rank_f32 gpuc__rank_f32_wide
#define gpuc__rank_f64 gpuc__rank_f64_wide
#define GPUC__RANK_TARGET GPUC__VECTORISED
#endif
GPUC__DEFINE_RANK_LOOP(gpuc__rank_f32_wide, GPUC__RANK_TARGET, float, f32, __builtin_fabsf)
GPUC__DEFINE_RANK_LOOP(gpuc__rank_f64_wide, GPUC__RANK_TARGET, double, f64, __builtin_fabs)

static void gpuc__rank_tile(const gpuc__run *run, gpuc__workspace *workspace, uint64_t first,
                            size_t count)
{
    static gpuc__rank_loop *const loops[2][2] = {{gpuc__rank_f32, gpuc__rank_f64},
                                                 {gpuc__rank_f32_wide, gpuc__rank_f64_wide}};
    const gpuc_task *task = run->task;
    const size_t size = GPUC_TYPE_SIZE(run->destination->type), strip = GPUC__STRIP_BYTES / size;
    gpuc__rank_loop *loop = loops[run->cpu->width != GPUC_PORTABLE][size == 8];
    char *even = workspace->strips[0];
    memcpy(even, &task->step, size);
    gpuc__replicate(even, size, gpuc__min(count, strip) * size);

    int32_t most = 0;
    for (uint64_t at = first; at < first + count; at += strip) {
        void *operands[GPUC_THIRD + 1];
        for (int slot = 0; slot <= GPUC_THIRD; slot++) {
            const gpuc_operand *operand = &task->operands[slot];
            operands[slot] =
                operand->count ? gpuc__element(operand, operand->count > 1 ? at : 0) : even;
        }
        const int32_t change = loop(operands, task, gpuc__min(strip, first + count - at));
        most = change > most ? change : most;
    }
    int32_t *residual = (int32_t *)gpuc__operand_data(run, GPUC_COUNT);
    for (int32_t seen = gpuc__peek(residual);
         seen < most && !gpuc__replace(residual, &seen, most);) {
    }
}

static void gpuc__cpu_rank(gpuc__run *run)
{
    gpuc__for_range(run, run->count, run->tile, gpuc__rank_tile);
}

GPUC__DEFINE_KERNEL(gpuc__rank_kernel, gpuc__cpu_rank, NULL)
