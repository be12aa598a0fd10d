#include "cpu.h"

#include "../base/system.h"
#include "queue.h"

enum { GPUC__MAX_THREADS = 1024, GPUC__MAPPED_BYTES = 1 << 20 };

static const char *const gpuc__width_names[] = {"portable", "avx2", "avx512"};

static int gpuc__best_width(void)
{
    int width = GPUC_AVX512;
    while (width > GPUC_PORTABLE && !gpuc__loops_for(width))
        width--;
    return width;
}

static gpuc_status gpuc__answer_number(gpuc_attribute *value, uint64_t number)
{
    value->number = (int64_t)number;
    value->is_number = 1;
    return GPUC_OK;
}

static gpuc_status gpuc__answer_settings(const char *name, int width, uint32_t threads,
                                         gpuc_attribute *value)
{
    if (!strcmp(name, "THREADS"))
        return gpuc__answer_number(value, threads);
    if (strcmp(name, "VECTOR_WIDTH") != 0)
        return GPUC_ERROR_NOT_FOUND;
    strcpy(value->text, gpuc__width_names[width]);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_driver_open(const gpuc_host *host, void **driver,
                                         uint32_t *device_count)
{
    (void)host;
    *driver = NULL;
    *device_count = 1;
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_driver_attribute(void *driver, uint32_t ordinal, const char *name,
                                              gpuc_attribute *value)
{
    (void)driver, (void)ordinal;
    if (!strcmp(name, "NAME")) {
        gpuc__processor_name(value->text, sizeof value->text);
        return GPUC_OK;
    }
    if (!strcmp(name, "TOTAL_MEMORY")) {
        uint64_t available, total;
        gpuc__host_memory(&available, &total);
        return gpuc__answer_number(value, total);
    }
    if (!strcmp(name, "MULTIPROCESSOR_COUNT"))
        return gpuc__answer_number(value, gpuc__processor_count());
    if (!strcmp(name, "INTEGRATED") || !strcmp(name, "UNIFIED_ADDRESSING"))
        return gpuc__answer_number(value, 1);
    return gpuc__answer_settings(name, gpuc__best_width(), gpuc__processor_count(), value);
}

static gpuc_status gpuc__cpu_attribute(void *device, const char *name, gpuc_attribute *value)
{
    const gpuc__cpu *cpu = (const gpuc__cpu *)device;
    return gpuc__answer_settings(name, cpu->width, cpu->pool.size + 1, value);
}

/* The environment has the last word on both settings. */
static gpuc_status gpuc__choose_width(const gpuc_host *host, int *width)
{
    const char *origin = "GPUCORE_CPU_WIDTH", *name = gpuc__environment(origin);
    gpuc_definition definition = {.count = 0};
    if (!name && !host->definition(host, "cpu.width", &definition)) {
        origin = definition.origin;
        name = definition.count == 1 ? definition.items[0] : "a list";
    }
    *width = gpuc__best_width();
    if (!name)
        return GPUC_OK;
    for (int named = 0; named < (int)GPUC__LENGTH(gpuc__width_names); named++) {
        if (strcmp(name, gpuc__width_names[named]) != 0)
            continue;
        if (!gpuc__loops_for(named))
            return gpuc__fail(GPUC_ERROR_UNSUPPORTED,
                              "%s: this processor lacks %s; its widest is %s", origin, name,
                              gpuc__width_names[*width]);
        *width = named;
        return GPUC_OK;
    }
    return gpuc__refuse("%s: the width is \"%s\", and must be avx512, avx2 or portable", origin,
                        name);
}

static gpuc_status gpuc__choose_threads(const gpuc_host *host, int64_t *threads)
{
    const char *text = gpuc__environment("GPUCORE_CPU_THREADS");
    if (!text) {
        *threads = (int64_t)gpuc__min(gpuc__processor_count(), GPUC__MAX_THREADS);
        return host->integers(host, "cpu.threads", 1, GPUC__MAX_THREADS, threads, 1);
    }
    if (!gpuc__parse_integer(text, threads) || *threads < 1 || *threads > GPUC__MAX_THREADS)
        return gpuc__refuse("GPUCORE_CPU_THREADS is \"%s\", and must be an integer from 1 to %d",
                            text, GPUC__MAX_THREADS);
    return GPUC_OK;
}

/* On the Xeons from Skylake to Cooper Lake, which alone have AVX-512BW without VBMI, a core's
 * non-temporal stores are slower than its prefetched ones. They win once cores fill the bus. */
static bool gpuc__streams_quickly(int64_t threads)
{
#ifdef __x86_64__
    return threads > 8 || !__builtin_cpu_supports("avx512bw") ||
           __builtin_cpu_supports("avx512vbmi");
#else
    (void)threads;
    return true;
#endif
}

static void gpuc__cpu_close(void *device)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    gpuc__pool_destroy(&cpu->pool);
    gpuc__spares_clear(&cpu->spares);
    pthread_mutex_destroy(&cpu->spares.mutex);
    gpuc__free(cpu->host, cpu);
}

static gpuc_status gpuc__cpu_open(const gpuc_host *host, uint32_t ordinal, void **device,
                                  void **native)
{
    (void)ordinal;
    /* Below `inline_bytes`, waking the stream's thread would cost a good part of the work. From
     * `stream_bytes`, results would leave the cache before anything read them. Streaming too soon
     * costs far more than too late, but a server's huge cache is shared among too many to count. */
    int64_t threads, inline_bytes = 32 << 20;
    int64_t stream_bytes = (int64_t)gpuc__min(2 * gpuc__cache_bytes(), 64 << 20);
    int width;
    GPUC__TRY(gpuc__choose_width(host, &width));
    GPUC__TRY(gpuc__choose_threads(host, &threads));
    GPUC__TRY(host->integers(host, "cpu.inline_bytes", 0, INT64_MAX, &inline_bytes, 1));
    GPUC__TRY(host->integers(host, "cpu.stream_bytes", 0, INT64_MAX, &stream_bytes, 1));
    int64_t non_temporal = gpuc__streams_quickly(threads);
    GPUC__TRY(host->integers(host, "cpu.non_temporal", 0, 1, &non_temporal, 1));

    gpuc__cpu *cpu = GPUC__NEW(host, gpuc__cpu, 1);
    if (!cpu)
        return GPUC_ERROR_MEMORY;
    cpu->host = host;
    pthread_mutex_init(&cpu->spares.mutex, NULL);
    cpu->width = width;
    cpu->loops = gpuc__loops_for(width);
    cpu->non_temporal = non_temporal;
    cpu->inline_bytes = (uint64_t)inline_bytes;
    cpu->stream_bytes = (uint64_t)stream_bytes;
    const gpuc_status status =
        gpuc__pool_create(&cpu->pool, host, (uint32_t)threads - 1, sizeof(gpuc__workspace));
    if (status)
        gpuc__cpu_close(cpu);
    else
        *device = *native = cpu;
    return status;
}

static gpuc_status gpuc__cpu_memory(void *device, uint64_t *available, uint64_t *total)
{
    (void)device;
    gpuc__host_memory(available, total);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_allocate(void *device, gpuc_allocation *allocation)
{
    gpuc__cpu *cpu = (gpuc__cpu *)device;
    const gpuc_host *host = cpu->host;
    const uint64_t bytes = allocation->bytes;
    void *memory = allocation->wrap ? allocation->wrap
                   : bytes >= GPUC__MAPPED_BYTES
                       ? gpuc__spares_map(&cpu->spares, bytes, allocation->zeroed)
                   : allocation->zeroed ? gpuc__allocate(host, bytes)
                                        : gpuc__allocate_dirty(host, bytes);
    allocation->memory = allocation->native = allocation->address = memory;
    return memory ? GPUC_OK : GPUC_ERROR_MEMORY;
}

static void gpuc__cpu_free(void *device, const gpuc_allocation *allocation)
{
    if (allocation->wrap)
        return;
    if (allocation->bytes >= GPUC__MAPPED_BYTES)
        gpuc__spares_unmap(&((gpuc__cpu *)device)->spares, allocation->memory, allocation->bytes);
    else
        gpuc__free(((const gpuc__cpu *)device)->host, allocation->memory);
}

static gpuc_status gpuc__cpu_read(void *stream, void *host, const gpuc_rows *rows)
{
    GPUC__TRY(gpuc__queue_wait(stream, NULL));
    const char *start = (const char *)rows->start.memory + rows->start.offset;
    if (start != host || rows->height > 1)
        gpuc__move((char *)host, rows->width, start, rows->pitch, rows->width, rows->height);
    return GPUC_OK;
}

static gpuc_status gpuc__cpu_write(void *stream, const gpuc_rows *rows, const void *host)
{
    GPUC__TRY(gpuc__queue_wait(stream, NULL));
    char *start = (char *)rows->start.memory + rows->start.offset;
    if (start != host || rows->height > 1)
        gpuc__move(start, rows->pitch, (const char *)host, rows->width, rows->width, rows->height);
    return GPUC_OK;
}

static const void *gpuc__cpu_extension(const char *name)
{
    if (!strcmp(name, GPUC_GRAPH_EXTENSION))
        return gpuc__cpu_graphs();
    return strcmp(name, GPUC_TIMING_EXTENSION) ? NULL : gpuc__cpu_timing();
}

GPUC__SHARED const gpuc_plugin *gpuc__cpu_plugin(void)
{
    static const char *const attribute_names[] = {"THREADS", "VECTOR_WIDTH", NULL};
    static const gpuc_driver_table driver = {.size = sizeof driver,
                                             .version = GPUC_ABI_VERSION,
                                             .open = gpuc__cpu_driver_open,
                                             .attribute = gpuc__cpu_driver_attribute,
                                             .attribute_names = attribute_names};
    static const gpuc_device_table device = {.size = sizeof device,
                                             .version = GPUC_ABI_VERSION,
                                             .open = gpuc__cpu_open,
                                             .close = gpuc__cpu_close,
                                             .attribute = gpuc__cpu_attribute,
                                             .memory = gpuc__cpu_memory,
                                             .allocate = gpuc__cpu_allocate,
                                             .free = gpuc__cpu_free,
                                             .stream_create = gpuc__queue_create,
                                             .stream_destroy = gpuc__queue_destroy,
                                             .stream_wait = gpuc__queue_wait,
                                             .read = gpuc__cpu_read,
                                             .write = gpuc__cpu_write,
                                             .event_create = gpuc__mark_create,
                                             .event_destroy = gpuc__mark_destroy,
                                             .event_wait = gpuc__mark_wait,
                                             .event_record = gpuc__mark_record,
                                             .stream_wait_event = gpuc__queue_wait_mark};
    static const gpuc_command_table commands = {.size = sizeof commands,
                                                .version = GPUC_ABI_VERSION,
                                                .plan = gpuc__cpu_plan,
                                                .run = gpuc__queue_run};
    static const gpuc_plugin plugin = {sizeof plugin, GPUC_ABI_VERSION, &driver,
                                       &device,       &commands,        gpuc__cpu_extension};
    return &plugin;
}
