/* A plugin that extends the CUDA one, and replaces one kernel: the dense fill of 4-byte elements.
 * The CUDA plugin keeps the memory, the streams and every other command, and captures `run` to put
 * this kernel in a task graph.
 *
 *     cc -O2 -shared -fPIC vendor.c -o gpucore-vendor.so
 */
#include "gpucore.h"

#include <dlfcn.h>
#include <string.h>

/* if (i < count) to[i] = value; */
static const char ptx[] = ".version 7.0\n"
                          ".target sm_75\n"
                          ".address_size 64\n"
                          ".visible .entry vendor_fill(.param .u64 to, .param .u32 count,\n"
                          "                            .param .u32 value)\n"
                          "{\n"
                          "    .reg .pred %p<1>;\n"
                          "    .reg .b32 %r<6>;\n"
                          "    .reg .b64 %rd<2>;\n"
                          "    mov.u32 %r0, %ctaid.x;\n"
                          "    mov.u32 %r1, %ntid.x;\n"
                          "    mov.u32 %r2, %tid.x;\n"
                          "    mad.lo.u32 %r3, %r0, %r1, %r2;\n"
                          "    ld.param.u32 %r4, [count];\n"
                          "    ld.param.u32 %r5, [value];\n"
                          "    ld.param.u64 %rd0, [to];\n"
                          "    cvta.to.global.u64 %rd0, %rd0;\n"
                          "    mul.wide.u32 %rd1, %r3, 4;\n"
                          "    add.u64 %rd0, %rd0, %rd1;\n"
                          "    setp.lt.u32 %p0, %r3, %r4;\n"
                          "    @%p0 st.global.u32 [%rd0], %r5;\n"
                          "    ret;\n"
                          "}\n";

/* With the toolkit at hand, include cuda.h and link with -lcuda instead. */
typedef struct driver {
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*load_module)(void **module, const void *image);
    int (*unload_module)(void *module);
    int (*get_function)(void **function, void *module, const char *name);
    int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                  void *stream, void **arguments, void **extra);
} driver;

typedef struct vendor {
    const gpuc_host *host;
    driver cuda;
    void *context, *module, *fill;
    int64_t threads;
} vendor;

static gpuc_status bind_driver(const gpuc_host *host, driver *cuda)
{
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
        {"cuCtxPushCurrent_v2", &cuda->push_context}, {"cuCtxPopCurrent_v2", &cuda->pop_context},
        {"cuModuleLoadData", &cuda->load_module},     {"cuModuleUnload", &cuda->unload_module},
        {"cuModuleGetFunction", &cuda->get_function}, {"cuLaunchKernel", &cuda->launch}};
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *symbol = library ? dlsym(library, functions[i].name) : NULL;
        if (!symbol)
            return host->fail(GPUC_ERROR_DEVICE, "%s", dlerror());
        memcpy(functions[i].slot, &symbol, sizeof symbol);
    }
    return GPUC_OK;
}

static gpuc_status check(const vendor *self, const char *what, int result)
{
    return result ? self->host->fail(GPUC_ERROR_DEVICE, "%s gave CUDA error %d", what, result)
                  : GPUC_OK;
}

/* The card's context is current only in `run`, so `open` and `close` push it. */
static gpuc_status load_kernel(vendor *self)
{
    int result = self->cuda.push_context(self->context);
    if (result)
        return check(self, "cuCtxPushCurrent", result);
    result = self->cuda.load_module(&self->module, ptx);
    if (!result)
        result = self->cuda.get_function(&self->fill, self->module, "vendor_fill");
    self->cuda.pop_context(&(void *){NULL});
    return check(self, "loading vendor_fill", result);
}

static void close_vendor(void *state)
{
    vendor *self = state;
    if (self->module && !self->cuda.push_context(self->context)) {
        self->cuda.unload_module(self->module);
        self->cuda.pop_context(&(void *){NULL});
    }
    self->host->free(self->host, self);
}

static gpuc_status read_threads(const gpuc_host *host, int64_t *threads)
{
    *threads = 256;
    return host->integers(host, "vendor.threads", 32, 1024, threads, 1);
}

static gpuc_status open_vendor(const gpuc_host *host, void *context, void **state)
{
    vendor *self = host->allocate(host, sizeof *self);
    if (!self)
        return GPUC_ERROR_MEMORY;
    self->host = host;
    self->context = context;
    gpuc_status status = read_threads(host, &self->threads);
    if (!status)
        status = bind_driver(host, &self->cuda);
    if (!status)
        status = load_kernel(self);
    if (status)
        close_vendor(self);
    else
        *state = self;
    return status;
}

static gpuc_status plan_fill(void *state, const gpuc_task *task, gpuc_plan *planned)
{
    const vendor *self = state;
    (void)planned;
    if (task->kind != GPUC_CMD_FILL || task->uses & ~(uint64_t)GPUC_USES_VALUE ||
        GPUC_TYPE_SIZE(task->operands[GPUC_DESTINATION].type) != 4 || !task->count ||
        task->count > INT32_MAX)
        return self->host->fail(GPUC_ERROR_UNSUPPORTED, "this is not the vendor's kind of fill");
    /* A struct of 4 bytes may start anywhere. */
    const gpuc_place start = task->operands[GPUC_DESTINATION].start;
    if (((uintptr_t)start.memory + start.offset) % 4)
        return self->host->fail(GPUC_ERROR_UNSUPPORTED, "the view is not aligned");
    return GPUC_OK;
}

/* A memory handle of the CUDA plugin is a CUdeviceptr, and the stream is a CUstream. */
static gpuc_status run_fill(void *state, void *stream, const gpuc_work *work)
{
    const vendor *self = state;
    const gpuc_place start = work->task->operands[GPUC_DESTINATION].start;
    const unsigned threads = (unsigned)self->threads;
    uint64_t to = (uintptr_t)start.memory + start.offset;
    uint32_t count = (uint32_t)work->task->count, value = (uint32_t)work->task->value[0];
    void *arguments[] = {&to, &count, &value};
    return check(self, "cuLaunchKernel",
                 self->cuda.launch(self->fill, (count + threads - 1) / threads, 1, 1, threads, 1, 1,
                                   0, stream, arguments, NULL));
}

/* With this, `gpucore check` judges vendor.threads on a machine that lacks the card. */
static gpuc_status check_definitions(const gpuc_host *host)
{
    return read_threads(host, &(int64_t){0});
}

static const void *extension(const char *name)
{
    static const gpuc_definitions_table definitions = {sizeof definitions, GPUC_ABI_VERSION,
                                                       .check = check_definitions};
    return strcmp(name, GPUC_DEFINITIONS_EXTENSION) ? NULL : &definitions;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_command_table commands = {sizeof commands,     GPUC_ABI_VERSION,
                                                .open = open_vendor, .close = close_vendor,
                                                .plan = plan_fill,   .run = run_fill};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, .commands = &commands,
                                       .extension = extension};
    (void)host;
    return &plugin;
}
