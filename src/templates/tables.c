#include "tables.h"

#include "../base/library.h"

/* What version 1 of the ABI asks of a table. A later plugin's may be longer. */
typedef struct gpuc__table_rules {
    const char *name;
    size_t size;
    gpuc__symbol slots[8]; /* those that may not be NULL, up to one with no name */
} gpuc__table_rules;

/* Not sizeof, which would shut out older plugins on the day that a slot is appended. */
#define GPUC__UP_TO(type, slot) (offsetof(type, slot) + sizeof(void *))

static const gpuc__table_rules gpuc__plugin_rules = {.name = "plugin",
                                                     .size = GPUC__UP_TO(gpuc_plugin, extension)};
static const gpuc__table_rules gpuc__driver_rules = {
    "driver",
    GPUC__UP_TO(gpuc_driver_table, attribute_names),
    {GPUC__SYMBOL(gpuc_driver_table, open), GPUC__SYMBOL(gpuc_driver_table, attribute)}};
static const gpuc__table_rules gpuc__device_rules = {
    "device",
    GPUC__UP_TO(gpuc_device_table, captures_runs),
    {GPUC__SYMBOL(gpuc_device_table, open), GPUC__SYMBOL(gpuc_device_table, memory),
     GPUC__SYMBOL(gpuc_device_table, allocate), GPUC__SYMBOL(gpuc_device_table, free),
     GPUC__SYMBOL(gpuc_device_table, read), GPUC__SYMBOL(gpuc_device_table, write)}};
/* A device has all of these or none. */
static const gpuc__table_rules gpuc__queue_rules = {
    "device",
    0,
    {GPUC__SYMBOL(gpuc_device_table, stream_create),
     GPUC__SYMBOL(gpuc_device_table, stream_destroy), GPUC__SYMBOL(gpuc_device_table, stream_wait),
     GPUC__SYMBOL(gpuc_device_table, event_create), GPUC__SYMBOL(gpuc_device_table, event_destroy),
     GPUC__SYMBOL(gpuc_device_table, event_wait), GPUC__SYMBOL(gpuc_device_table, event_record),
     GPUC__SYMBOL(gpuc_device_table, stream_wait_event)}};
static const gpuc__table_rules gpuc__command_rules = {
    "command",
    GPUC__UP_TO(gpuc_command_table, run),
    {GPUC__SYMBOL(gpuc_command_table, plan), GPUC__SYMBOL(gpuc_command_table, run)}};
static const gpuc__table_rules gpuc__extender_rules = {
    "command", 0, {GPUC__SYMBOL(gpuc_command_table, open)}};
static const gpuc__table_rules gpuc__extension_rules[] = {
    {GPUC_GRAPH_EXTENSION,
     GPUC__UP_TO(gpuc_graph_table, launch),
     {GPUC__SYMBOL(gpuc_graph_table, create), GPUC__SYMBOL(gpuc_graph_table, destroy),
      GPUC__SYMBOL(gpuc_graph_table, set), GPUC__SYMBOL(gpuc_graph_table, launch)}},
    {GPUC_TIMING_EXTENSION,
     GPUC__UP_TO(gpuc_timing_table, elapsed),
     {GPUC__SYMBOL(gpuc_timing_table, event_create), GPUC__SYMBOL(gpuc_timing_table, elapsed)}},
    {GPUC_COMPILER_EXTENSION,
     GPUC__UP_TO(gpuc_compiler_table, check),
     {GPUC__SYMBOL(gpuc_compiler_table, check)}},
    {GPUC_DEFINITIONS_EXTENSION,
     GPUC__UP_TO(gpuc_definitions_table, check),
     {GPUC__SYMBOL(gpuc_definitions_table, check)}}};

static bool gpuc__has_slot(const void *table, const gpuc__symbol *slot)
{
    return !gpuc__is_zero((const char *)table + slot->offset, sizeof(void *));
}

static gpuc_status gpuc__check_table(const void *table, const gpuc__table_rules *rules)
{
    if (!table)
        return GPUC_OK;
    const uint32_t size = ((const uint32_t *)table)[0], version = ((const uint32_t *)table)[1];
    if (version != GPUC_ABI_VERSION)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table is of ABI version %" PRIu32 ", and this program's is %d",
                          rules->name, version, GPUC_ABI_VERSION);
    if (size < rules->size)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table has a size of %" PRIu32 " bytes, and needs at least %zu",
                          rules->name, size, rules->size);
    for (size_t i = 0; i < GPUC__LENGTH(rules->slots) && rules->slots[i].name; i++)
        if (!gpuc__has_slot(table, &rules->slots[i]))
            return gpuc__fail(GPUC_ERROR_PLUGIN, "the slot %s of its %s table is NULL",
                              rules->slots[i].name, rules->name);
    return GPUC_OK;
}

static gpuc_status gpuc__check_device_table(const gpuc_device_table *table)
{
    GPUC__TRY(gpuc__check_table(table, &gpuc__device_rules));
    if (!table->begin_run != !table->end_run)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its device table has only one of begin_run and end_run");
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__queue_rules.slots); i++)
        if (gpuc__has_slot(table, &gpuc__queue_rules.slots[i]))
            return gpuc__check_table(table, &gpuc__queue_rules);
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__check_plugin(const gpuc_plugin *plugin)
{
    GPUC__TRY(gpuc__check_table(plugin, &gpuc__plugin_rules));
    GPUC__TRY(gpuc__check_table(plugin->driver, &gpuc__driver_rules));
    GPUC__TRY(gpuc__check_table(plugin->commands, &gpuc__command_rules));
    GPUC__TRY(plugin->device ? gpuc__check_device_table(plugin->device)
                             : gpuc__check_table(plugin->commands, &gpuc__extender_rules));
    for (size_t i = 0; i < GPUC__LENGTH(gpuc__extension_rules); i++) {
        const gpuc__table_rules *rules = &gpuc__extension_rules[i];
        GPUC__TRY(gpuc__check_table(gpuc__extension(plugin, rules->name), rules));
    }
    return GPUC_OK;
}

/* ---- On a device that queues nothing, each stream and each event is the device, and is done. */

static gpuc_status gpuc__idle_event(void *device, void **event)
{
    *event = device;
    return GPUC_OK;
}

static gpuc_status gpuc__idle_stream(void *device, void *wrap, void **stream, void **native)
{
    if (wrap)
        return gpuc__refuse("options->wrap is set, but the device has no streams of its own");
    *native = NULL;
    return gpuc__idle_event(device, stream);
}

static void gpuc__idle_destroy(void *object)
{
    (void)object;
}

static gpuc_status gpuc__idle_wait(void *object, bool *done)
{
    (void)object;
    if (done)
        *done = true;
    return GPUC_OK;
}

static gpuc_status gpuc__idle_order(void *one, void *other)
{
    (void)one, (void)other;
    return GPUC_OK;
}

GPUC__SHARED void gpuc__complete_device_table(gpuc_device_table *whole,
                                              const gpuc_device_table *given)
{
    memset(whole, 0, sizeof *whole);
    memcpy(whole, given, gpuc__min(given->size, sizeof *whole));
    if (!whole->close)
        whole->close = gpuc__idle_destroy;
    if (whole->stream_create)
        return;
    whole->stream_create = gpuc__idle_stream;
    whole->event_create = gpuc__idle_event;
    whole->stream_destroy = whole->event_destroy = gpuc__idle_destroy;
    whole->stream_wait = whole->event_wait = gpuc__idle_wait;
    whole->event_record = whole->stream_wait_event = gpuc__idle_order;
}
