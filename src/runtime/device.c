#include "device.h"

#include "../cpu/cpu.h"

GPUC__SHARED bool gpuc__is_built_in(const gpuc_device *device)
{
    return device->choice->plugins[device->root] == gpuc__cpu_plugin();
}

GPUC__SHARED void gpuc__release_in(const gpuc_device *device, void *object)
{
    if (!gpuc__forked(&device->context->fork_mark))
        gpuc__release(object);
}

GPUC__SHARED void gpuc__discard(gpuc_device *device, void *object)
{
    if (!gpuc__drop(object))
        return;
    gpuc__object *dead = (gpuc__object *)object;
    dead->next = __atomic_load_n(&device->garbage, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&device->garbage, &dead->next, dead, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
}

GPUC__SHARED void gpuc__collect(gpuc_device *device)
{
    if (!gpuc__load(&device->garbage))
        return;
    gpuc__object *dead = __atomic_exchange_n(&device->garbage, NULL, __ATOMIC_ACQUIRE);
    while (dead) {
        gpuc__object *next = dead->next;
        dead->destroy(dead);
        dead = next;
    }
}

GPUC__SHARED void gpuc__free_child(gpuc_device *device, void *child)
{
    gpuc__free(device->host, child);
    gpuc__release(device);
}

static void gpuc__device_destroy(gpuc__object *object)
{
    gpuc_device *device = (gpuc_device *)object;
    const gpuc_device_table *cpu = gpuc__cpu_plugin()->device;
    if (device->staging.stream)
        cpu->stream_destroy(device->staging.stream);
    if (device->staging.device)
        cpu->close(device->staging.device);
    if (device->foreign_stream)
        device->table->stream_destroy(device->foreign_stream);
    for (uint32_t i = 0; i < device->root; i++) {
        const gpuc__runner *runner = &device->runners[i];
        if (runner->table && runner->table->close)
            runner->table->close(runner->state);
    }
    if (device->runners[device->root].table)
        device->table->close(device->handle);
    pthread_mutex_destroy(&device->mutex);
    gpuc_context *context = device->context;
    gpuc__free(device->host, device);
    gpuc__release(context);
}

/* A runner has its table once it is open. */
static gpuc_status gpuc__device_start(gpuc_device *device)
{
    const gpuc_plugin *const *plugins = device->choice->plugins, *root = plugins[device->root];
    void *native = NULL;
    GPUC__TRY(device->table->open(device->host, device->choice->ordinal, &device->handle, &native));
    device->runners[device->root].table = root->commands;
    device->runners[device->root].state = device->handle;
    device->graphs = (const gpuc_graph_table *)gpuc__extension(root, GPUC_GRAPH_EXTENSION);
    device->timing = (const gpuc_timing_table *)gpuc__extension(root, GPUC_TIMING_EXTENSION);

    for (uint32_t i = 0; i < device->root; i++) {
        const gpuc_command_table *table = plugins[i]->commands;
        GPUC__TRY(table->open(device->host, native, &device->runners[i].state));
        device->runners[i].table = table;
    }
    return gpuc_stream_create(device, NULL, &device->stream);
}

typedef struct gpuc__device_request {
    gpuc_context *context;
    gpuc_device **device;
} gpuc__device_request;

static gpuc_status gpuc__device_attempt(void *user, const gpuc__choice *choice)
{
    const gpuc__device_request *request = (const gpuc__device_request *)user;
    gpuc_device *device = GPUC__NEW(&choice->host.table, gpuc_device, 1);
    if (!device)
        return GPUC_ERROR_MEMORY;
    gpuc__object_init(&device->object, gpuc__device_destroy);
    gpuc__retain(request->context);
    device->users = 1;
    device->context = request->context;
    device->choice = choice;
    device->host = &choice->host.table;
    device->root = choice->plugin_count - 1;
    gpuc__complete_device_table(&device->slots, choice->plugins[device->root]->device);
    device->table = &device->slots;
    pthread_mutex_init(&device->mutex, NULL);

    const gpuc_status status = gpuc__device_start(device);
    if (status)
        gpuc__device_destroy(&device->object);
    else
        *request->device = device;
    return status;
}

gpuc_status gpuc_device_open(gpuc_context *context, const char *name, gpuc_device **device)
{
    GPUC__REQUIRE(device);
    gpuc__device_request request = {NULL, device};
    GPUC__TRY(gpuc__context_or_new(context, &request.context));
    const gpuc_status status =
        gpuc__catalog_open(request.context->catalog, name, gpuc__device_attempt, &request);
    gpuc__release(request.context);
    return status;
}

void gpuc_device_retain(gpuc_device *device)
{
    if (device)
        __atomic_add_fetch(&device->users, 1, __ATOMIC_RELAXED);
}

void gpuc_device_release(gpuc_device *device)
{
    if (!device || __atomic_sub_fetch(&device->users, 1, __ATOMIC_ACQ_REL))
        return;
    gpuc_stream_release(device->stream);
    gpuc__release_in(device, device);
}

gpuc_stream *gpuc_device_stream(gpuc_device *device)
{
    return device ? device->stream : NULL;
}

const gpuc_device_info *gpuc_device_describe(const gpuc_device *device)
{
    return device ? &device->choice->info : NULL;
}

gpuc_status gpuc_device_memory(gpuc_device *device, uint64_t *available, uint64_t *total)
{
    GPUC__REQUIRE(device);
    GPUC__TRY(gpuc__check_process(device->context));
    uint64_t unwanted[2];
    return device->table->memory(device->handle, available ? available : &unwanted[0],
                                 total ? total : &unwanted[1]);
}

gpuc_status gpuc_device_attribute(gpuc_device *device, const char *name, gpuc_attribute *value)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(name);
    GPUC__REQUIRE(value);
    GPUC__TRY(gpuc__check_process(device->context));
    return gpuc__choice_attribute(device->choice, device->handle, name, value);
}

gpuc_status gpuc_device_definition(gpuc_device *device, const char *id, gpuc_definition *definition)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(id);
    GPUC__REQUIRE(definition);
    return device->host->definition(device->host, id, definition);
}

gpuc_status gpuc_device_definitions(gpuc_device *device, const gpuc_definition **definitions,
                                    size_t *count)
{
    GPUC__REQUIRE(device);
    GPUC__REQUIRE(definitions);
    GPUC__REQUIRE(count);
    *definitions = device->choice->definitions;
    *count = device->choice->definition_count;
    return GPUC_OK;
}
