/* A device that lacks a capability declines just the commands that need it, says why, and still
 * gives the CPU's bits. Each is taken away twice: by opencl.without, and from the device itself. */
#include "checks.h"

#include <math.h>
#include <stdio.h>

enum { FP64 = 1, ATOMICS64 = 2, DENORMALS = 4, DIVISION = 8, COUNT = 100 };

// clang-format off
GPUC_MAP(halve, float, (in(float, x)), { return x * 0.5f; });
GPUC_MAP(invert, float, (in(float, x)), { return 1.0f / x; });
GPUC_MAP(root, float, (in(float, x)), { return sqrtf(x); });
GPUC_MAP(thirds, uint32_t, (in(uint32_t, x)), { return x / 3 + 0xe; });
GPUC_MAP(tenth, uint32_t, (in(uint32_t, x)), { return (uint32_t)(x * .1); });
GPUC_HELPER(whole_root, uint32_t, (uint32_t x), (), { return (uint32_t)sqrt(x); });
GPUC_MAP(hidden_double, uint32_t, (in(uint32_t, x), uses(whole_root)), { return whole_root(x); });
// clang-format on

typedef struct job {
    const char *name;
    gpuc_type result, source;
    const gpuc_function *function;
    gpuc_kind kind;
    int needs;
} job;

static const job jobs[] = {
    {"scan of u32", GPUC_U32, GPUC_U32, NULL, GPUC_CMD_SCAN, 0},
    {"scan of f32", GPUC_F32, GPUC_F32, NULL, GPUC_CMD_SCAN, DENORMALS},
    {"scan of f32 into f64", GPUC_F64, GPUC_F32, NULL, GPUC_CMD_SCAN, FP64 | DENORMALS},
    {"copy of f64", GPUC_F64, GPUC_F64, NULL, GPUC_CMD_COPY, 0},
    {"a float product", GPUC_F32, GPUC_F32, &halve, GPUC_CMD_TRANSFORM, DENORMALS},
    {"a float quotient", GPUC_F32, GPUC_F32, &invert, GPUC_CMD_TRANSFORM, DENORMALS | DIVISION},
    {"sqrtf", GPUC_F32, GPUC_F32, &root, GPUC_CMD_TRANSFORM, DENORMALS | DIVISION},
    {"an integer quotient", GPUC_U32, GPUC_U32, &thirds, GPUC_CMD_TRANSFORM, 0},
    {"a double literal", GPUC_U32, GPUC_U32, &tenth, GPUC_CMD_TRANSFORM, FP64},
    {"sqrt in a helper", GPUC_U32, GPUC_U32, &hidden_double, GPUC_CMD_TRANSFORM, FP64},
    {"a double in a scan's map", GPUC_U32, GPUC_U32, &tenth, GPUC_CMD_SCAN, FP64},
    {"convert of u32 into f64", GPUC_F64, GPUC_U32, NULL, GPUC_CMD_CONVERT, FP64},
    {"convert of bf16 into u32", GPUC_U32, GPUC_BF16, NULL, GPUC_CMD_CONVERT, DENORMALS},
    {"compute of a quotient of f16", GPUC_F16, GPUC_F16, NULL, GPUC_CMD_COMPUTE,
     DENORMALS | DIVISION},
    {"compute of a quotient of u32", GPUC_U32, GPUC_U32, NULL, GPUC_CMD_COMPUTE, 0},
    {"random f32", GPUC_F32, GPUC_F32, NULL, GPUC_CMD_RANDOM, 0},
    {"random f64", GPUC_F64, GPUC_F64, NULL, GPUC_CMD_RANDOM, FP64}};

static gpuc_command command_of(const job *work, gpuc_view destination, gpuc_view source)
{
    switch (work->kind) {
    case GPUC_CMD_TRANSFORM:
        return gpuc_cmd_transform(destination, source, work->function, NULL);
    case GPUC_CMD_SCAN:
        return gpuc_cmd_scan(destination, source, &(gpuc_scan_options){.map = work->function});
    case GPUC_CMD_CONVERT:
        return gpuc_cmd_convert(destination, source, NULL);
    case GPUC_CMD_COMPUTE:
        return gpuc_cmd_compute(destination, source, GPUC_QUOTIENT,
                                &(gpuc_compute_options){.value = gpuc_int(3)});
    case GPUC_CMD_RANDOM:
        return gpuc_cmd_random(destination, 1, NULL);
    default:
        return gpuc_cmd_copy(destination, source, NULL);
    }
}

/* Runs the job on small positive floats, denormals among them. */
static gpuc_command_info run_job(gpuc_device *device, const job *work, uint64_t result[COUNT])
{
    uint32_t words[2 * COUNT];
    for (uint32_t i = 0; i < LENGTH(words); i++)
        words[i] = (i + 1) * (i + 1) * (i + 1) * 131;
    const gpuc_view source = upload(device, work->source, COUNT, words);
    const gpuc_view destination = upload(device, work->result, COUNT, NULL);
    const gpuc_command command = command_of(work, destination, source);
    gpuc_command_info info;
    NEED(gpuc_command_check(device, command, &info));
    NEED(gpuc_submit(gpuc_device_stream(device), command));
    memset(result, 0, COUNT * sizeof *result);
    NEED(gpuc_read(gpuc_device_stream(device), result, COUNT * sizeof *result, destination));
    gpuc_buffer_release(source.buffer);
    gpuc_buffer_release(destination.buffer);
    return info;
}

/* `reason` is NULL for a job that the device must run itself. */
static bool runs(gpuc_device *device, gpuc_device *cpu, const job *work, const char *reason)
{
    uint64_t wanted[COUNT], found[COUNT];
    run_job(cpu, work, wanted);
    const uint64_t launches = card->launches;
    const gpuc_command_info info = run_job(device, work, found);
    const bool launched = card->launches > launches;
    const bool routed =
        reason ? info.staged && strstr(info.reason, reason) && !launched : !info.staged && launched;
    if (!routed)
        fprintf(stderr, "# staged: %d, because: %s\n", (int)info.staged, info.reason);
    return routed && memcmp(found, wanted, sizeof found) == 0;
}

typedef struct capability {
    int bit;
    const char *definition, *attribute, *text;
    bool *lacks;
} capability;

static void check_without(gpuc_device *cpu, capability lost, bool masked)
{
    char reason[100];
    snprintf(reason, sizeof reason, "needs %s, which %s", lost.text,
             masked ? "opencl.without masks" : "the device lacks");
    *lost.lacks = !masked;
    gpuc_device *device = open_device(masked ? lost.definition : "");
    gpuc_attribute value;
    NEED(gpuc_device_attribute(device, lost.attribute, &value));
    ok(value.is_number && value.number == 0, "%s is 0 when %s", lost.attribute,
       masked ? "masked" : "lacking");
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        const bool staged = jobs[i].needs & lost.bit;
        /* Without exact division, all that runs is built anew, so one job stands for the rest. */
        if (staged || lost.bit != DIVISION || jobs[i].function == &halve)
            ok(runs(device, cpu, &jobs[i], staged ? reason : NULL), "  %s is %s", jobs[i].name,
               staged ? "staged" : "run");
    }
    gpuc_device_release(device);
    *lost.lacks = false;
}

static void check_no_text(gpuc_device *cpu)
{
    gpuc_function bare = thirds;
    bare.body = NULL;
    const job work = {"", GPUC_U32, GPUC_U32, &bare, GPUC_CMD_TRANSFORM, 0};
    gpuc_device *device = open_device("");
    ok(runs(device, cpu, &work, "function thirds has no source text"),
       "a function with no text is staged");
    gpuc_device_release(device);
}

static void check_definition(void)
{
    gpuc_device *device;
    NEED(try_device(DEFINE("opencl.without", "denormals, fp64"),
                    &(gpuc_context_options){.forbid_staging = 1}, &device));
    const gpuc_view floats = upload(device, GPUC_F32, 1, NULL);
    const gpuc_view doubles = upload(device, GPUC_F64, 1, NULL);
    gpuc_stream *stream = gpuc_device_stream(device);
    ok(refused(gpuc_submit(stream, gpuc_cmd_sequence(floats, NULL)), GPUC_ERROR_UNSUPPORTED,
               "denormals") &&
           refused(gpuc_submit(stream, gpuc_cmd_sequence(doubles, NULL)), GPUC_ERROR_UNSUPPORTED,
                   "fp64"),
       "with staging forbidden, each of two masks is an error");
    gpuc_buffer_release(floats.buffer);
    gpuc_buffer_release(doubles.buffer);
    gpuc_device_release(device);
    ok(refused(try_device(DEFINE("opencl.without", "fp46"), NULL, &device), GPUC_ERROR_FILE,
               "opencl.without has \"fp46\""),
       "an unknown capability is an error");
}

void check_capabilities(void)
{
    const capability all[] = {
        {FP64, DEFINE("opencl.without", "fp64"), "FP64", "fp64", &card->lacks_fp64},
        {ATOMICS64, DEFINE("opencl.without", "atomics64"), "ATOMICS64", "64-bit atomics",
         &card->lacks_atomics64},
        {DENORMALS, DEFINE("opencl.without", "denormals"), "DENORMALS", "f32 denormals",
         &card->lacks_denormals},
        {DIVISION, DEFINE("opencl.without", "exact-division"), "EXACT_DIVISION",
         "exact f32 division and square root", &card->lacks_exact_division}};
    gpuc_device *cpu;
    NEED(gpuc_device_open(NULL, "cpu", &cpu));
    for (size_t i = 0; i < LENGTH(all); i++) {
        check_without(cpu, all[i], true);
        check_without(cpu, all[i], false);
    }
    check_no_text(cpu);
    check_definition();
    gpuc_device_release(cpu);
}
