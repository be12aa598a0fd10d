/* gpucore's scan between two kernels of your own, on your stream and your memory: first directly,
 * then inside your stream capture. Together they keep the multiples of a number.
 *
 *     nvcc -ptx -I. examples/cuda/between.cu
 *     nvcc -I. examples/cuda/between.cu build/gpucore.o -lcuda -o between
 *     ./between between.ptx
 *
 * This uses the driver API. A cudaStream_t and a pointer from cudaMalloc are wrapped the same way.
 */
#include "gpucore.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10240, BLOCK = 256 };

extern "C" __global__ void mark(unsigned *places, const unsigned *divisor)
{
    const unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    places[i] = i % *divisor == 0;
}

/* After the scan, places[i] is how many were marked up to i. */
extern "C" __global__ void pack(unsigned *kept, const unsigned *places)
{
    const unsigned i = blockIdx.x * BLOCK + threadIdx.x, before = i ? places[i - 1] : 0;
    if (places[i] != before)
        kept[before] = i;
}

#define TRY(call) ((call) ? fail(#call, gpuc_last_error()) : (void)0)
#define CU(call) check(#call, call)

static void fail(const char *call, const char *why)
{
    fprintf(stderr, "%s: %s\n", call, why);
    exit(1);
}

static void check(const char *call, CUresult result)
{
    const char *name;
    if (result)
        fail(call, cuGetErrorName(result, &name) ? "failed" : name);
}

/* What the program has without gpucore. */
static CUmodule module;
static CUstream stream;
static CUdeviceptr divisor, places, kept;

static void launch(const char *name, CUdeviceptr to, CUdeviceptr from)
{
    CUfunction kernel;
    void *arguments[] = {&to, &from};
    CU(cuModuleGetFunction(&kernel, module, name));
    CU(cuLaunchKernel(kernel, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, stream, arguments, NULL));
}

static void keep_multiples(gpuc_stream *wrapped, gpuc_command scan)
{
    launch("mark", places, divisor);
    TRY(gpuc_submit(wrapped, scan));
    launch("pack", kept, places);
}

static unsigned fetch(CUdeviceptr array, unsigned index)
{
    unsigned value;
    CU(cuMemcpyDtoHAsync(&value, array + index * sizeof value, sizeof value, stream));
    CU(cuStreamSynchronize(stream));
    return value;
}

static void report(const char *how)
{
    const unsigned count = fetch(places, COUNT - 1);
    printf("%s: %u multiples of %u, up to %u\n", how, count, fetch(divisor, 0),
           fetch(kept, count - 1));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        fail("usage", "between between.ptx");
    CUdevice card;
    CUcontext context;
    CU(cuInit(0));
    CU(cuDeviceGet(&card, 0));
    CU(cuDevicePrimaryCtxRetain(&context, card));
    CU(cuCtxSetCurrent(context));
    CU(cuModuleLoad(&module, argv[1]));
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CU(cuMemAlloc(&divisor, sizeof(unsigned)));
    CU(cuMemAlloc(&places, COUNT * sizeof(unsigned)));
    CU(cuMemAlloc(&kept, COUNT * sizeof(unsigned)));

    gpuc_device *device;
    gpuc_stream *wrapped;
    gpuc_buffer *buffer;
    gpuc_stream_options stream_options = {};
    gpuc_buffer_options buffer_options = {};
    stream_options.wrap = stream;
    buffer_options.wrap = (void *)places;
    TRY(gpuc_device_open(NULL, "cuda:0", &device));
    TRY(gpuc_stream_create(device, &stream_options, &wrapped));
    TRY(gpuc_buffer_create(device, GPUC_U32, COUNT, &buffer_options, &buffer));
    const gpuc_view all = gpuc_buffer_view(buffer);
    const gpuc_command scan = gpuc_cmd_scan(all, all, NULL);

    CU(cuMemsetD32Async(divisor, 3, 1, stream));
    keep_multiples(wrapped, scan);
    report("stream");

    /* The graph will keep the address of the scratch, so that has to be yours too. */
    gpuc_command_info info;
    gpuc_buffer *scratch;
    TRY(gpuc_command_check(device, scan, &info));
    TRY(gpuc_buffer_create(device, GPUC_U8, info.scratch_bytes, NULL, &scratch));
    TRY(gpuc_stream_set_scratch(wrapped, gpuc_buffer_view(scratch)));

    CUgraph graph;
    CUgraphExec exec;
    CU(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    keep_multiples(wrapped, scan);
    CU(cuStreamEndCapture(stream, &graph));
    CU(cuGraphInstantiate(&exec, graph, 0));
    for (unsigned number = 5; number <= 7; number++) {
        CU(cuMemsetD32Async(divisor, number, 1, stream));
        CU(cuGraphLaunch(exec, stream));
        report("graph");
    }

    CU(cuGraphExecDestroy(exec));
    CU(cuGraphDestroy(graph));
    gpuc_buffer_release(scratch);
    gpuc_buffer_release(buffer);
    gpuc_stream_release(wrapped);
    gpuc_device_release(device);
    CU(cuDevicePrimaryCtxRelease(card)); /* the last release frees the rest */
}
