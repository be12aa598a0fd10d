/* A user's kernel, in each language and as its twin. */
#include "../conformance.h"

// clang-format off
GPUC_FOR_EACH(scale_twin, (index(i), out(uint32_t, to), in(uint32_t, from), parameter(uint32_t, by)), {
    to[i] += by * from[i];
});
// clang-format on

static const gpuc_kernel scale = {
    .name = "scale",
    .cuda = "extern \"C\" __global__ void scale(unsigned *to, const unsigned *from,"
            "    unsigned long long count, unsigned by) {"
            "  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;"
            "  if (i < count) to[i] += by * from[i]; }",
    .opencl = "kernel void scale(global uint *to, global const uint *from, ulong count, uint by) {"
              "  size_t i = get_global_id(0); if (i < count) to[i] += by * from[i]; }",
    .twin = &scale_twin,
    .parameter = GPUC_U32,
    .arguments = {
        {.role = GPUC_OUT}, {.role = GPUC_IN}, {.role = GPUC_TOTAL}, {.role = GPUC_PARAMETER}}};

static void reference(const gpuc_command *command)
{
    const elements to = mirror(command->views[0]), from = mirror(command->views[1]);
    for (uint64_t i = 0; i < to.count; i++)
        put(to, i,
            (number){(uint32_t)(get(to, i).bits + command->parameter.as.u64 * get(from, i).bits)});
}

static void cases(void)
{
    SWEEP (SAMPLED, "a kernel from source, or its twin") {
        const gpuc_view views[] = {dense_operand(GPUC_U32, trial.count),
                                   dense_operand(GPUC_U32, trial.count)};
        const gpuc_kernel_options options = {.parameter = gpuc_uint(pick(1000))};
        check(gpuc_cmd_kernel(views, LENGTH(views), &scale, &options));
    }
}

FAMILY(kernel, GPUC_CMD_KERNEL, reference, cases);
