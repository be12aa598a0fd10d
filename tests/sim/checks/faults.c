/* Each kind of fault in a kernel is reported, and its nearest sound form is not. */
#include "harness.h"

enum { THREADS = 64, BYTES = THREADS * sizeof(unsigned), SEEDS = 6 };

static const struct {
    const char *kernel;
    CUresult error;
    const char *words;
} cases[] = {
    {"past_the_end", CUDA_ERROR_ILLEGAL_ADDRESS, "write of 4 bytes at offset 256 of 256 bytes"},
    {"before_the_start", CUDA_ERROR_ILLEGAL_ADDRESS, "read of 4 bytes at offset -4 of"},
    {"past_shared", CUDA_ERROR_ILLEGAL_ADDRESS, "of shared memory named"},
    {"past_local", CUDA_ERROR_ILLEGAL_ADDRESS, "of local memory"},
    {"misaligned", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned write of 16 bytes"},
    {"read_after_write", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"write_after_read", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"within_a_warp", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"half_a_warp_synced", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"neighbouring_bytes", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"byte_within_a_vector", CUDA_ERROR_LAUNCH_FAILED, "race on"},
    {"plain_beside_atomic", CUDA_ERROR_LAUNCH_FAILED, "race on offset 0"},
    {"barrier_skipped", CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: 1 of 64 threads"},
    {"two_barriers", CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: other threads wait"},
    {"lane_never_comes", CUDA_ERROR_LAUNCH_FAILED, "lanes 0xffff0000"},
    {"lane_outside_its_mask", CUDA_ERROR_LAUNCH_FAILED, "mask leaves it out"},
    {"shuffle_from_absent_lane", CUDA_ERROR_LAUNCH_FAILED, "uninitialised value is stored"},
    {"fresh_global", CUDA_ERROR_LAUNCH_FAILED, "uninitialised value is stored"},
    {"fresh_shared", CUDA_ERROR_LAUNCH_FAILED, "uninitialised value is stored"},
    {"fresh_index", CUDA_ERROR_LAUNCH_FAILED, "uninitialised value is used as an address"},
    {"fresh_condition", CUDA_ERROR_LAUNCH_FAILED, "uninitialised value decides a branch"},
    {"fresh_counter", CUDA_ERROR_LAUNCH_FAILED, "atomic on uninitialised memory"},
    {"waits_for_nothing", CUDA_ERROR_LAUNCH_TIMEOUT, "livelock"},
    {"waits_for_two", CUDA_ERROR_LAUNCH_TIMEOUT, "livelock"},
    {"repeats_an_atomic", CUDA_ERROR_LAUNCH_TIMEOUT, "livelock"},
    {"read_only_cache", CUDA_ERROR_LAUNCH_FAILED, "which this launch has written"},
    {"asserts", CUDA_ERROR_ASSERT, "assertion failed"},
    {"traps", CUDA_ERROR_LAUNCH_FAILED, "trap"},
};

static CUresult run(const char *kernel, unsigned blocks, unsigned bad, unsigned seed)
{
    MUST(cuDevicePrimaryCtxReset(0));
    CUfunction function = kernel_named(load_built_module("faults.ptx"), kernel);
    CUdeviceptr out = on_card(NULL, BYTES), fresh;
    MUST(cuMemAlloc(&fresh, BYTES));
    sim_set_seed(seed);
    return launch_and_wait(function, blocks, THREADS, (void *[]){&out, &fresh, &bad});
}

int main(void)
{
    open_cards("h100");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool passed = true;
        for (unsigned seed = 1; seed <= SEEDS && passed; seed++)
            passed = run(cases[i].kernel, 1, 0, seed) == CUDA_SUCCESS &&
                     run(cases[i].kernel, 1, 1, seed) == cases[i].error &&
                     reported(cases[i].words) && reported(cases[i].kernel);
        if (!tap_ok(passed, "%s", cases[i].kernel))
            tap_note("%s", sim_last_report());
    }

    run("past_the_end", 2, 0, 1);
    tap_ok(reported("race on") && reported("of another block"), "two blocks race in global memory");

    run("past_the_end", 1, 1, 77);
    tap_ok(reported("in kernel past_the_end at faults.cu:12 ") &&
               reported("thread 63 of block (0,0,0), seed 77"),
           "a report names the kernel, the line, the thread and the seed");
    CUdeviceptr address;
    REFUSED(ILLEGAL_ADDRESS, cuMemAlloc(&address, 1), "a fault stays");
    return tap_done();
}
