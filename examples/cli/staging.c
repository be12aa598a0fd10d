#include "staging.h"

#include <stdio.h>

GPUC_MAP(twice, int32_t, (in(int32_t, x)), { return 2 * x; });
GPUC_MAP(is_odd, bool, (in(int32_t, x)), { return x & 1; });
GPUC_FOR_EACH(number, (index(i), out(int32_t, x)), { x[i] = (int32_t)i; });

static const gpuc_kernel zero_first = {
    .name = "zero_first",
    .cuda = "extern \"C\" __global__ void zero_first(int *x) { *x = 0; }",
    .opencl = "kernel void zero_first(global int *x) { *x = 0; }",
    .twin = &number,
    .arguments = {{.role = GPUC_OUT}}};

static void do_nothing(void *user)
{
    (void)user;
}

/* Three arrays, seen as each type, and a count. */
enum { ARRAY_WORDS = 1024, BUFFER_WORDS = 3 * ARRAY_WORDS + 1 };

static gpuc_view array(gpuc_view words, uint64_t which, gpuc_type type)
{
    return gpuc_view_as(gpuc_view_slice(words, which * ARRAY_WORDS, ARRAY_WORDS), type);
}

static gpuc_command sum(gpuc_view words, gpuc_type type)
{
    return gpuc_cmd_reduce(gpuc_view_slice(array(words, 0, type), 0, 1), array(words, 1, type),
                           NULL);
}

static void judge(gpuc_device *device, const char *name, const gpuc_command *command,
                  verdict *result)
{
    gpuc_command_info info = {0};
    const gpuc_status status = gpuc_command_check(device, *command, &info);
    result->command = name;
    result->outcome = status ? "refused" : info.staged ? "staged" : "native";
    snprintf(result->reason, sizeof result->reason, "%s",
             status        ? gpuc_last_error()
             : info.staged ? info.reason
                           : "");
}

gpuc_status judge_samples(gpuc_device *device, verdict verdicts[SAMPLE_COUNT])
{
    gpuc_buffer *buffer;
    const gpuc_buffer_options unset = {.uninitialized = 1};
    const gpuc_status status = gpuc_buffer_create(device, GPUC_U64, BUFFER_WORDS, &unset, &buffer);
    if (status)
        return status;
    const gpuc_view words = gpuc_buffer_view(buffer),
                    count = gpuc_view_slice(words, BUFFER_WORDS - 1, 1);
    const gpuc_view to = array(words, 0, GPUC_I32), from = array(words, 1, GPUC_I32);
    const gpuc_view other = array(words, 2, GPUC_I32), absent = {0};
    const gpuc_view first = gpuc_view_slice(to, 0, 1);
    const gpuc_view reals = array(words, 0, GPUC_F32);
    const gpuc_histogram_options digits = {.lower = gpuc_int(0), .upper = gpuc_int(10)};
    const gpuc_select_options by_function = {.predicate = &is_odd};
    const struct {
        const char *name;
        gpuc_command command;
    } samples[] = {
        {"memset i32", gpuc_cmd_memset(to, 1, NULL)},
        {"copy i32", gpuc_cmd_copy(to, from, NULL)},
        {"fill i32", gpuc_cmd_fill(to, gpuc_int(1))},
        {"sequence i32", gpuc_cmd_sequence(to, NULL)},
        {"transform with a user function", gpuc_cmd_transform(to, from, &twice, NULL)},
        {"for_each with a user function", gpuc_cmd_for_each(&to, 1, &number, NULL)},
        {"reduce i32", sum(words, GPUC_I32)},
        {"reduce f32", sum(words, GPUC_F32)},
        {"reduce f64", sum(words, GPUC_F64)},
        {"scan i32", gpuc_cmd_scan(to, from, NULL)},
        {"scan f64", gpuc_cmd_scan(array(words, 0, GPUC_F64), array(words, 1, GPUC_F64), NULL)},
        {"select i32", gpuc_cmd_select(to, count, from, NULL)},
        {"select with a user function", gpuc_cmd_select(to, count, from, &by_function)},
        {"unique i32", gpuc_cmd_unique(to, count, from, NULL)},
        {"convert i32 to f32", gpuc_cmd_convert(reals, from, NULL)},
        {"compute i32", gpuc_cmd_compute(to, from, GPUC_NEGATE, NULL)},
        {"adjacent_difference i32", gpuc_cmd_adjacent_difference(to, from, NULL)},
        {"random i32", gpuc_cmd_random(to, 1, NULL)},
        {"reduce_segments i32",
         gpuc_cmd_reduce_segments(gpuc_view_slice(to, 1, to.count - 1), from, other, NULL)},
        {"reduce_by_key i32", gpuc_cmd_reduce_by_key(absent, to, count, other, from, NULL)},
        {"scan_segments i32", gpuc_cmd_scan_segments(to, from, other, NULL)},
        {"scan_by_key i32", gpuc_cmd_scan_by_key(to, other, from, NULL)},
        {"partition i32", gpuc_cmd_partition(to, count, from, NULL)},
        {"run_lengths i32", gpuc_cmd_run_lengths(to, other, count, from, NULL)},
        {"sort i32", gpuc_cmd_sort(to, from, NULL)},
        {"merge i32",
         gpuc_cmd_merge(to, gpuc_view_every(from, 2), gpuc_view_every(other, 2), NULL)},
        {"gather i32", gpuc_cmd_gather(to, from, other, NULL)},
        {"scatter i32", gpuc_cmd_scatter(to, from, other, NULL)},
        {"histogram i32", gpuc_cmd_histogram(to, from, &digits)},
        {"lower_bound i32", gpuc_cmd_lower_bound(to, from, other, NULL)},
        {"upper_bound i32", gpuc_cmd_upper_bound(to, from, other, NULL)},
        {"spmv f32", gpuc_cmd_spmv(gpuc_view_slice(reals, 1, reals.count - 1), other, other,
                                   array(words, 1, GPUC_F32), NULL)},
        {"kernel from source",
         gpuc_cmd_kernel(&first, 1, &zero_first, &(gpuc_kernel_options){.block = {1}})},
        {"host", gpuc_cmd_host(do_nothing, NULL, NULL)},
    };
    _Static_assert(LENGTH(samples) == SAMPLE_COUNT, "SAMPLE_COUNT must count the samples");
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        judge(device, samples[i].name, &samples[i].command, &verdicts[i]);
    gpuc_buffer_release(buffer);
    return GPUC_OK;
}
