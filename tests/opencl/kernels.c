/* The user's own kernels: each form, views that start inside a buffer, and errors. */
#include "checks.h"

enum { COUNT = 200, WORDS = 1024 };

GPUC_FOR_EACH(add_twin,
              (index(i), out(uint32_t, to), in(uint32_t, from), parameter(uint32_t, amount)),
              { to[i] += from[i] + amount; });

/* Its #line and its `min` would be taken for a user function's, were the text translated. */
static const gpuc_kernel add_kernel = {
    .name = "add",
    .opencl = "#line 1 \"add.cl\"\n"
              "__kernel void add(__global uint *to, __global const uint *from, ulong count,\n"
              "                  uint amount)\n"
              "{ size_t i = get_global_id(0); if (i < count) to[i] += from[i] + min(amount, 9u); }",
    .parameter = GPUC_U32,
    .arguments = {{GPUC_OUT, 0, 0}, {GPUC_IN, 0, 0}, {GPUC_TOTAL, 0, 0}, {GPUC_PARAMETER, 0, 0}}};

static gpuc_command cmd_add(gpuc_view to, gpuc_view from, const gpuc_kernel *kernel)
{
    return gpuc_cmd_kernel((gpuc_view[]){to, from}, 2, kernel,
                           &(gpuc_kernel_options){.parameter = gpuc_int(7)});
}

/* Between two parts of one buffer, of which no other word may change. */
static bool adds_in(gpuc_device *device, gpuc_view all, const gpuc_kernel *kernel, uint32_t to,
                    uint32_t from)
{
    gpuc_stream *stream = gpuc_device_stream(device);
    uint32_t words[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i * i;
    NEED(gpuc_write(stream, all, words, sizeof words));
    NEED(gpuc_submit(stream, cmd_add(gpuc_view_slice(all, to, COUNT),
                                     gpuc_view_slice(all, from, COUNT), kernel)));
    for (uint32_t i = 0; i < COUNT; i++)
        words[to + i] += words[from + i] + 7;
    return holds(device, all, words);
}

static bool adds(gpuc_device *device, const gpuc_kernel *kernel, const gpuc_buffer_options *options)
{
    static const uint32_t places[][2] = {{0, 512}, {256, 0}, {3, 301},
                                         {0, 777}, {5, 5},   {256, 256}};
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(device, GPUC_U32, WORDS, options, &buffer));
    bool right = true;
    for (size_t i = 0; i < LENGTH(places); i++)
        right &= adds_in(device, gpuc_buffer_view(buffer), kernel, places[i][0], places[i][1]);
    gpuc_buffer_release(buffer);
    return right;
}

static gpuc_command_info info_of(gpuc_device *device, gpuc_command command)
{
    gpuc_command_info info;
    NEED(gpuc_command_check(device, command, &info));
    return info;
}

static void check_source(gpuc_device *device, gpuc_view all)
{
    const uint64_t builds = card->source_builds;
    ok(adds(device, &add_kernel, NULL), "a kernel gets plain pointers to views anywhere");
    ok(adds(device, &add_kernel, &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST}),
       "in host memory too");
    ok(card->source_builds == builds + 1, "its source is compiled once");
    const gpuc_view aligned = gpuc_view_slice(all, 256, COUNT),
                    odd = gpuc_view_slice(all, 1, COUNT);
    ok(!info_of(device, cmd_add(aligned, aligned, &add_kernel)).scratch_bytes &&
           info_of(device, cmd_add(odd, odd, &add_kernel)).scratch_bytes,
       "only a view that no sub-buffer fits is copied");
    const uint64_t launches = card->launches;
    const gpuc_view none = gpuc_view_slice(all, 0, 0);
    NEED(gpuc_submit(gpuc_device_stream(device), cmd_add(none, none, &add_kernel)));
    ok(card->launches == launches, "a grid of no blocks runs nothing");

    gpuc_kernel kernel = add_kernel;
    kernel.opencl = NULL;
    kernel.cuda = "extern \"C\" __global__ void add() {}";
    ok(refused(gpuc_command_check(device, cmd_add(all, all, &kernel), NULL), GPUC_ERROR_UNSUPPORTED,
               "no opencl_kernel or OpenCL source"),
       "with no form for OpenCL, it is declined");
    kernel.twin = &add_twin;
    ok(info_of(device, cmd_add(all, all, &kernel)).staged && adds(device, &kernel, NULL),
       "and its twin is staged");
}

static void check_native(gpuc_device *device)
{
    cl_context context = native_of(device).context;
    cl_int result;
    const char *text = add_kernel.opencl;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &result);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    gpuc_kernel kernel = add_kernel;
    kernel.opencl_kernel = clCreateKernel(program, "add", &result);
    kernel.opencl = "not used";
    ok(adds(device, &kernel, NULL), "a cl_kernel comes first, and gets the same pointers");

    const cl_buffer_region region = {4096, WORDS * sizeof(uint32_t)};
    cl_mem whole = clCreateBuffer(context, CL_MEM_READ_WRITE, 16384, NULL, &result);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &result);
    ok(adds(device, &kernel, &(gpuc_buffer_options){.wrap = part}),
       "also into a wrapped sub-buffer");

    gpuc_device *other = open_device("");
    const gpuc_view view = upload(other, GPUC_U32, 1, NULL);
    ok(refused(gpuc_command_check(other, cmd_add(view, view, &kernel), NULL), GPUC_ERROR_ARGUMENT,
               "not a cl_kernel of the device's context"),
       "another device refuses it");
    gpuc_buffer_release(view.buffer);
    gpuc_device_release(other);
    clReleaseMemObject(part);
    clReleaseMemObject(whole);
    clReleaseKernel(kernel.opencl_kernel);
    clReleaseProgram(program);
}

/* Numbers the threads of a launch, backwards within each work-group. */
static const gpuc_kernel number_kernel = {
    .name = "number",
    .opencl = "__kernel __attribute__((reqd_work_group_size(4, 2, 2)))\n"
              "void number(__global uint *to, __local uint *staged) {\n"
              "    uint own = (get_local_id(2) * 2 + get_local_id(1)) * 4 + get_local_id(0);\n"
              "    uint block = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) *\n"
              "                 get_num_groups(0) + get_group_id(0);\n"
              "    staged[own] = block * 16 + own;\n"
              "    barrier(CLK_LOCAL_MEM_FENCE);\n"
              "    to[block * 16 + own] = staged[15 - own];\n"
              "}",
    .arguments = {{GPUC_OUT, 0, 0}}};

static void is_refused(gpuc_device *device, gpuc_command command, gpuc_status status,
                       const char *why)
{
    ok(refused(gpuc_submit(gpuc_device_stream(device), command), status, why), "refused: %s", why);
}

static void check_shapes(gpuc_device *device, gpuc_view all)
{
    uint32_t numbers[WORDS];
    for (uint32_t i = 0; i < WORDS; i++)
        numbers[i] = i ^ 15;
    const gpuc_kernel_options options = {{2, 4, 8}, {4, 2, 2}, .shared_bytes = 64};
    const gpuc_command sound = gpuc_cmd_kernel(&all, 1, &number_kernel, &options);
    NEED(gpuc_submit(gpuc_device_stream(device), sound));
    ok(holds(device, all, numbers), "a launch has three dimensions, and local memory");

    gpuc_command command = sound;
    command.block[0] = 8;
    is_refused(device, command, GPUC_ERROR_ARGUMENT, "block is 8,2,2, but its code requires 4,2,2");
    command = sound;
    command.shared_bytes = 1 << 30;
    is_refused(device, command, GPUC_ERROR_ARGUMENT, "kernel number: shared_bytes is 1073741824");
    command.shared_bytes = 0;
    is_refused(device, command, GPUC_ERROR_ARGUMENT, "takes 2 arguments, but is given 1");
    command = cmd_add(all, all, &add_kernel);
    command.grid[0] = 1;
    command.block[0] = command.block[1] = 256;
    is_refused(device, command, GPUC_ERROR_ARGUMENT, "threads in a block is 65536");
}

static void check_mistakes(gpuc_device *device, gpuc_view all)
{
    gpuc_kernel kernel = add_kernel;
    const gpuc_command command = cmd_add(all, all, &kernel);
    kernel.arguments[1].role = GPUC_TOTAL;
    kernel.arguments[2].role = GPUC_IN;
    is_refused(device, command, GPUC_ERROR_ARGUMENT,
               "argument 1 is a value, but its code takes a pointer");
    kernel = add_kernel;
    kernel.parameter = GPUC_U16;
    is_refused(device, command, GPUC_ERROR_ARGUMENT, "arguments[3] has 2 bytes");
    kernel = add_kernel;
    kernel.name = "subtract";
    is_refused(device, command, GPUC_ERROR_COMPILE, "kernel subtract: its text has no entry point");
    kernel.opencl = "\n\n__kernel void subtract() { misspelt = 1; }";
    is_refused(device, command, GPUC_ERROR_COMPILE, "kernel subtract does not compile");
    ok(strstr(gpuc_last_error(), ":3:") && strstr(gpuc_last_error(), "misspelt"),
       "with the compiler's text, and the user's own line");
}

void check_kernels(void)
{
    gpuc_device *device = open_device("");
    const gpuc_view all = upload(device, GPUC_U32, WORDS, NULL);
    check_source(device, all);
    check_native(device);
    check_shapes(device, all);
    check_mistakes(device, all);
    gpuc_buffer_release(all.buffer);
    gpuc_device_release(device);
}
