/* Kernels: their attributes, the checks on a launch, and the record that each leaves. */
#include "driver.h"

#include <stdio.h>

/* Only ptxas knows a kernel's registers, so they never limit occupancy here. */
enum { NOMINAL_REGISTERS = 32 };

static sim_launch records[SIM_LAUNCHES_KEPT];
static uint64_t launch_count;

static unsigned limit(CUfunction function, CUdevice_attribute attribute)
{
    return (unsigned)card_attribute(function->handle.context, attribute);
}

static unsigned most_threads(CUfunction function)
{
    unsigned bound = function->kernel->most_threads;
    return bound ? bound : limit(function, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

static unsigned blocks_a_multiprocessor(CUfunction function, unsigned threads,
                                        size_t dynamic_shared)
{
    const card *is = function->handle.context->card;
    if (threads > most_threads(function) || dynamic_shared > (size_t)function->most_dynamic_shared)
        return 0;
    uint64_t shared = function->kernel->shared_bytes + dynamic_shared +
                      limit(function, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    uint64_t by_shared = (unsigned)is->shared_a_multiprocessor / larger(1, round_up(shared, 128));
    uint64_t by_threads = (unsigned)is->threads_a_multiprocessor / round_up(threads, LANES);
    return (unsigned)smaller(smaller(by_shared, by_threads), (unsigned)is->blocks_a_multiprocessor);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared)
{
    ENTER(CONTEXT);
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE(blocks && threads > 0);
    *blocks = (int)blocks_a_multiprocessor(function, (unsigned)threads, dynamic_shared);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    ENTER(CONTEXT);
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE(value && (unsigned)attribute < CU_FUNC_ATTRIBUTE_MAX);
    const card *is = function->handle.context->card;
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)most_threads(function),
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)function->kernel->shared_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)function->kernel->frame_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = NOMINAL_REGISTERS,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)function->kernel->program->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = is->major * 10 + is->minor,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = function->most_dynamic_shared,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = -1};
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *bytes)
{
    ENTER(CONTEXT);
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE(offset && index < function->kernel->parameters.count);
    *offset = function->kernel->parameters.items[index].offset;
    if (bytes)
        *bytes = function->kernel->parameters.items[index].bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER(CONTEXT);
    REQUIRE_HANDLE(function, FUNCTION);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100); /* a hint */
        return CUDA_SUCCESS;
    }
    int room = function->handle.context->card->shared_opt_in - (int)function->kernel->shared_bytes;
    REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
            value <= room);
    function->most_dynamic_shared = value;
    return CUDA_SUCCESS;
}

static CUresult check_shape(const work *made)
{
    CUfunction function = made->launch.function;
    const unsigned *grid = made->launch.grid, *block = made->launch.block;
    const uint32_t *required = function->kernel->required_block;
    for (unsigned axis = 0; axis < 3; axis++) {
        REQUIRE(grid[axis] > 0 &&
                grid[axis] <= limit(function, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis));
        REQUIRE(block[axis] > 0 &&
                block[axis] <= limit(function, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis));
        REQUIRE(!required[axis] || block[axis] == required[axis]);
    }
    REQUIRE(block[0] * block[1] * block[2] <= most_threads(function));
    REQUIRE(made->launch.shared_bytes <= (unsigned)function->most_dynamic_shared);
    return CUDA_SUCCESS;
}

static CUresult take_packed_parameters(void **extra, work *made)
{
    const void *packed = NULL;
    const size_t *bytes = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        REQUIRE(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed = extra[1];
        else
            bytes = extra[1];
    }
    REQUIRE(packed && bytes && *bytes >= made->byte_count);
    REQUIRE_OR(LAUNCH_OUT_OF_RESOURCES, *bytes == made->byte_count);
    made->bytes = duplicate(packed, made->byte_count);
    return CUDA_SUCCESS;
}

static CUresult take_parameters(const kernel *code, void **each, work *made)
{
    for (size_t i = 0; i < code->parameters.count; i++)
        REQUIRE(each && each[i]);
    made->bytes = allocate(made->byte_count);
    for (size_t i = 0; i < code->parameters.count; i++)
        memcpy(made->bytes + code->parameters.items[i].offset, each[i],
               code->parameters.items[i].bytes);
    return CUDA_SUCCESS;
}

CUresult launch_from(const CUDA_KERNEL_NODE_PARAMS *given, work *made)
{
    REQUIRE(given && !(given->kernelParams && given->extra));
    REQUIRE_HANDLE(given->func, FUNCTION);
    *made = (work){CU_GRAPH_NODE_TYPE_KERNEL, given->func->handle.context,
                   .launch = {given->func,
                              {given->gridDimX, given->gridDimY, given->gridDimZ},
                              {given->blockDimX, given->blockDimY, given->blockDimZ},
                              given->sharedMemBytes},
                   .byte_count = given->func->kernel->parameter_bytes};
    TRY(check_shape(made));
    return given->extra ? take_packed_parameters(given->extra, made)
                        : take_parameters(given->func->kernel, given->kernelParams, made);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **parameters, void **extra)
{
    ENTER(CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE_HANDLE(function, FUNCTION);
    REQUIRE_OR(INVALID_HANDLE, function->handle.context == stream->handle.context);
    CUDA_KERNEL_NODE_PARAMS given = {function, grid_x,       grid_y,     grid_z, block_x, block_y,
                                     block_z,  shared_bytes, parameters, extra,  NULL,    NULL};
    work made;
    TRY(launch_from(&given, &made));
    return submit(stream, made);
}

/* Some faults need one block at a time and others a crowd, so by default each launch draws anew. */
static unsigned choose_resident(CUfunction function, launch_request *request)
{
    static const unsigned usual[] = {1, 2, 3, 5, 8, 16, 40, 64};
    unsigned drawn = usual[random_below(&request->random, COUNT_OF(usual))];
    const unsigned *grid = request->grid, *block = request->block;
    uint64_t room = blocks_a_multiprocessor(function, block[0] * block[1] * block[2],
                                            request->dynamic_shared_bytes);
    room =
        smaller(larger(room, 1) * request->multiprocessors, (uint64_t)grid[0] * grid[1] * grid[2]);
    return (unsigned)smaller(driver.resident ? driver.resident : drawn, room);
}

static sim_launch *start_record(const launch_request *request, bool from_graph)
{
    sim_launch *record = &records[launch_count++ % SIM_LAUNCHES_KEPT];
    *record =
        (sim_launch){.card = request->card,
                     .resident = request->resident,
                     .from_graph = from_graph,
                     .shared_bytes = request->kernel->shared_bytes + request->dynamic_shared_bytes};
    snprintf(record->kernel, sizeof record->kernel, "%s", request->kernel->name);
    memcpy(record->grid, request->grid, sizeof record->grid);
    memcpy(record->block, request->block, sizeof record->block);
    return record;
}

CUresult run_launch(const work *launch, graph_run within, footprint *touched)
{
    static const CUresult errors[] = {[FAULT_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [FAULT_ALIGNMENT] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                      [FAULT_ASSERTION] = CUDA_ERROR_ASSERT,
                                      [FAULT_LIVELOCK] = CUDA_ERROR_LAUNCH_TIMEOUT,
                                      [FAULT_OTHER] = CUDA_ERROR_LAUNCH_FAILED};
    launch_request request = {.kernel = launch->launch.function->kernel,
                              .dynamic_shared_bytes = launch->launch.shared_bytes,
                              .parameters = launch->bytes,
                              .card = launch->context->ordinal,
                              .multiprocessors = (unsigned)launch->context->card->multiprocessors,
                              .in_order = driver.in_order,
                              .set_condition = set_condition,
                              .within = &within,
                              .seed = driver.seed,
                              .random = driver.seed * 0x9E3779B97F4A7C15u ^
                                        driver.launches_since_seed++ * 0xD1342543DE82EF95u};
    memcpy(request.grid, launch->launch.grid, sizeof request.grid);
    memcpy(request.block, launch->launch.block, sizeof request.block);
    request.resident = choose_resident(launch->launch.function, &request);
    return errors[run_grid(&request, &start_record(&request, within.root)->counters, touched)];
}

uint64_t sim_launch_count(void)
{
    LOCK();
    return launch_count;
}

bool sim_launch_get(uint64_t index, sim_launch *launch)
{
    LOCK();
    bool is_kept = index < launch_count && launch_count - index <= SIM_LAUNCHES_KEPT;
    if (is_kept)
        *launch = records[index % SIM_LAUNCHES_KEPT];
    return is_kept;
}

/* These two read the environment first, or cuInit would later undo them. */
void sim_set_seed(uint64_t seed)
{
    LOCK();
    start_driver();
    driver.seed = seed;
    driver.launches_since_seed = 0;
}

void sim_set_resident(unsigned blocks)
{
    LOCK();
    start_driver();
    driver.resident = blocks;
}

void sim_set_in_order(bool in_order)
{
    LOCK();
    driver.in_order = in_order;
}
