#include "loader.h"

#include "../base/library.h"
#include "../base/system.h"
#include "../cpu/cpu.h"
#include "cuda_driver.h"

#include <sys/stat.h>

/* What version 1 of the ABI asks of a table. A later plugin's may be longer. */
typedef struct gpuc__table_rules {
    const char *name;
    size_t size;
    const gpuc__symbol *slots; /* those that may not be NULL */
    size_t slot_count;
} gpuc__table_rules;

/* Not sizeof, which would shut out older plugins on the day that a slot is appended. */
#define GPUC__UP_TO(type, slot) (offsetof(type, slot) + sizeof(void *))

static gpuc_status gpuc__check_table(const void *table, gpuc__table_rules rules)
{
    if (!table)
        return GPUC_OK;
    const uint32_t size = ((const uint32_t *)table)[0], version = ((const uint32_t *)table)[1];
    if (version != GPUC_ABI_VERSION)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table is of ABI version %" PRIu32 ", and this program's is %d",
                          rules.name, version, GPUC_ABI_VERSION);
    if (size < rules.size)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its %s table has a size of %" PRIu32 " bytes, and needs at least %zu",
                          rules.name, size, rules.size);
    for (size_t i = 0; i < rules.slot_count; i++)
        if (gpuc__is_zero((const char *)table + rules.slots[i].offset, sizeof(void *)))
            return gpuc__fail(GPUC_ERROR_PLUGIN, "the slot %s of its %s table is NULL",
                              rules.slots[i].name, rules.name);
    return GPUC_OK;
}

static gpuc_status gpuc__check_plugin(const gpuc_plugin *plugin)
{
    static const gpuc__symbol driver_slots[] = {GPUC__SYMBOL(gpuc_driver_table, open),
                                                GPUC__SYMBOL(gpuc_driver_table, close),
                                                GPUC__SYMBOL(gpuc_driver_table, attribute)};
    static const gpuc__symbol device_slots[] = {GPUC__SYMBOL(gpuc_device_table, open),
                                                GPUC__SYMBOL(gpuc_device_table, close),
                                                GPUC__SYMBOL(gpuc_device_table, memory),
                                                GPUC__SYMBOL(gpuc_device_table, allocate),
                                                GPUC__SYMBOL(gpuc_device_table, free),
                                                GPUC__SYMBOL(gpuc_device_table, stream_create),
                                                GPUC__SYMBOL(gpuc_device_table, stream_destroy),
                                                GPUC__SYMBOL(gpuc_device_table, stream_wait),
                                                GPUC__SYMBOL(gpuc_device_table, read),
                                                GPUC__SYMBOL(gpuc_device_table, write),
                                                GPUC__SYMBOL(gpuc_device_table, event_create),
                                                GPUC__SYMBOL(gpuc_device_table, event_destroy),
                                                GPUC__SYMBOL(gpuc_device_table, event_wait),
                                                GPUC__SYMBOL(gpuc_device_table, event_record),
                                                GPUC__SYMBOL(gpuc_device_table, stream_wait_event)};
    /* A plugin with a device table needs only the first two. */
    static const gpuc__symbol command_slots[] = {
        GPUC__SYMBOL(gpuc_command_table, plan), GPUC__SYMBOL(gpuc_command_table, run),
        GPUC__SYMBOL(gpuc_command_table, open), GPUC__SYMBOL(gpuc_command_table, close)};

    const gpuc__table_rules whole = {"plugin", GPUC__UP_TO(gpuc_plugin, extension), NULL, 0};
    GPUC__TRY(gpuc__check_table(plugin, whole));
    const gpuc__table_rules driver = {"driver", GPUC__UP_TO(gpuc_driver_table, attribute_names),
                                      driver_slots, GPUC__LENGTH(driver_slots)};
    const gpuc__table_rules device = {"device", GPUC__UP_TO(gpuc_device_table, end_run),
                                      device_slots, GPUC__LENGTH(device_slots)};
    const gpuc__table_rules commands = {"command", GPUC__UP_TO(gpuc_command_table, run),
                                        command_slots,
                                        plugin->device ? 2 : GPUC__LENGTH(command_slots)};
    GPUC__TRY(gpuc__check_table(plugin->driver, driver));
    GPUC__TRY(gpuc__check_table(plugin->device, device));
    if (plugin->device && !plugin->device->begin_run != !plugin->device->end_run)
        return gpuc__fail(GPUC_ERROR_PLUGIN,
                          "its device table has only one of begin_run and end_run");
    return gpuc__check_table(plugin->commands, commands);
}

static gpuc_status gpuc__enter_plugin(const gpuc_host *host, const char *path,
                                      const gpuc_plugin **plugin)
{
    static const gpuc__symbol symbol = {"gpuc_plugin_entry", 0};
    const gpuc_plugin *(*entry)(const gpuc_host *);
    void *library = gpuc__library_open(path);
    if (!library || gpuc__library_bind(library, path, &symbol, 1, (void *)&entry))
        return gpuc__fail(GPUC_ERROR_PLUGIN, "a plugin cannot be loaded: %s", gpuc_last_error());
    gpuc__set_error(GPUC_ERROR_PLUGIN, "gpuc_plugin_entry returned NULL");
    const gpuc_plugin *tables = entry(host);
    if (!tables || gpuc__check_plugin(tables))
        return gpuc__fail(GPUC_ERROR_PLUGIN, "the plugin %s does not fit: %s", path,
                          gpuc_last_error());
    *plugin = tables;
    return GPUC_OK;
}

typedef struct gpuc__plugin_search {
    const char *name;
    char path[GPUC__PATH_SIZE];
    gpuc__text failure;
} gpuc__plugin_search;

/* A relative folder would depend on the working directory, from which no code is ever loaded. */
static bool gpuc__plugin_is_in(gpuc__plugin_search *search, const char *folder, size_t length)
{
    if (!length)
        return false;
    struct stat facts;
    const bool absolute = *folder == '/';
    const int size = snprintf(search->path, sizeof search->path, "%.*s/gpucore-%s.so", (int)length,
                              folder, search->name);
    if (absolute && size < GPUC__PATH_SIZE && !stat(search->path, &facts))
        return true;
    gpuc__text_add(&search->failure, "%s%.*s%s", search->failure.length ? ", " : "", (int)length,
                   folder, absolute ? "" : " (ignored, as it is not absolute)");
    return false;
}

static bool gpuc__find_plugin(gpuc__plugin_search *search, const char *folder,
                              const char *data_folder)
{
    if (folder && gpuc__plugin_is_in(search, folder, strlen(folder)))
        return true;
    for (const char *list = gpuc__environment("GPUCORE_PLUGIN_PATH"); list && *list;) {
        const size_t length = strcspn(list, ":");
        if (gpuc__plugin_is_in(search, list, length))
            return true;
        list += length + (list[length] == ':');
    }
    return data_folder && (!folder || strcmp(folder, data_folder) != 0) &&
           gpuc__plugin_is_in(search, data_folder, strlen(data_folder));
}

GPUC__SHARED gpuc_status gpuc__load_plugin(const gpuc__templates *set, const char *name,
                                           const char *folder, const gpuc_plugin **plugin)
{
    if (!strcmp(name, "cpu")) {
        *plugin = gpuc__cpu_plugin();
        return GPUC_OK;
    }
    if (strchr(name, '/'))
        return gpuc__refuse("\"%s\" is a path; a plugin is named as x is for gpucore-x.so", name);
    gpuc__plugin_search search = {name, "", gpuc__text_begin(set->arena.host)};
    const bool found = gpuc__find_plugin(&search, folder, set->data_folder);
    if (!found)
        gpuc__set_error(
            GPUC_ERROR_PLUGIN,
            "the plugin gpucore-%s.so was not found%s%s; GPUCORE_PLUGIN_PATH can name its folder",
            name, search.failure.length ? " in " : "", gpuc__text_get(&search.failure));
    GPUC__TRY(gpuc__text_end(&search.failure));
    return found ? gpuc__enter_plugin(set->arena.host, search.path, plugin) : GPUC_ERROR_PLUGIN;
}

static gpuc_status gpuc__plugin_lacks(const char *name, const char *table)
{
    return gpuc__fail(GPUC_ERROR_PLUGIN, "the plugin %s has no %s table", name, table);
}

GPUC__SHARED gpuc_status gpuc__load_driver(const gpuc__templates *set,
                                           const gpuc__declaration *driver,
                                           const gpuc_driver_table **table)
{
    if (!driver->plugin) {
        *table = !strcmp(driver->name, "cpu") ? gpuc__cpu_plugin()->driver : gpuc__cuda_driver();
        return GPUC_OK;
    }
    const gpuc_plugin *plugin;
    GPUC__TRY(gpuc__load_plugin(set, driver->plugin, driver->folder, &plugin));
    *table = plugin->driver;
    return *table ? GPUC_OK : gpuc__plugin_lacks(driver->plugin, "driver");
}

GPUC__SHARED gpuc_status gpuc__load_chain(const gpuc__templates *set,
                                          const gpuc__declaration *owner, gpuc__choice *choice)
{
    const gpuc_plugin *root_first[GPUC__MAX_PLUGINS];
    uint32_t count = 0;
    for (size_t level = owner->chain_length; level--;) {
        const gpuc__declaration *link = owner->chain[level];
        if (!link->plugin)
            continue;
        const gpuc_plugin *plugin;
        GPUC__TRY(gpuc__load_plugin(set, link->plugin, link->folder, &plugin));
        if (count && plugin == root_first[count - 1])
            continue;
        if (!count && !plugin->device)
            return gpuc__plugin_lacks(link->plugin, "device");
        if (!plugin->commands)
            return gpuc__plugin_lacks(link->plugin, "command");
        if (count && plugin->device)
            return gpuc__fail(
                GPUC_ERROR_PLUGIN,
                "the plugin %s has a device table, so its template %s cannot extend another",
                link->plugin, link->name);
        root_first[count++] = plugin;
    }
    for (choice->plugin_count = 0; count;)
        choice->plugins[choice->plugin_count++] = root_first[--count];
    return GPUC_OK;
}
