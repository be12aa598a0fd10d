/* ---- Having plugins judge definitions, with no device ---- */
#include "../cpu/cpu.h"
#include "loader.h"
#include "probe.h"
#include "tables.h"

/* An id that is further than this from every plugin's is taken to be a program's own. */
enum { GPUC__MOST_SLIPS = 2 };

typedef gpuc_status gpuc__judge(const gpuc_host *host);

/* A host that has one definition, and notes which ids it is asked for. */
typedef struct gpuc__audit {
    gpuc__host host;
    const gpuc_definition *definition;
    gpuc__guess guess;
    bool read;
} gpuc__audit;

static gpuc_status gpuc__audit_definition(const gpuc_host *host, const char *id,
                                          gpuc_definition *definition)
{
    gpuc__audit *audit = (gpuc__audit *)(uintptr_t)host;
    if (strcmp(id, audit->definition->id) != 0) {
        gpuc__guess_offer(&audit->guess, id);
        return gpuc__fail(GPUC_ERROR_NOT_FOUND, "there is no definition \"%s\"", id);
    }
    audit->read = true;
    *definition = *audit->definition;
    return GPUC_OK;
}

/* The CPU is always there to be opened. A width that this one lacks is no fault of the file's. */
static gpuc_status gpuc__judge_as_cpu(const gpuc_host *host)
{
    const gpuc_device_table *cpu = gpuc__cpu_plugin()->device;
    void *device, *native;
    const gpuc_status status = cpu->open(host, 0, &device, &native);
    if (!status)
        cpu->close(device);
    if (status == GPUC_ERROR_UNSUPPORTED)
        return GPUC_OK;
    return status == GPUC_ERROR_ARGUMENT ? GPUC_ERROR_FILE : status;
}

static gpuc_status gpuc__audit_list(const gpuc__host *host, const gpuc__declaration *list,
                                    gpuc__judge *const *judges)
{
    for (; list; list = list->next) {
        for (size_t i = 0; i < list->definition_count; i++) {
            const gpuc_definition *definition = &list->definitions[i];
            gpuc__audit audit = {*host, definition, gpuc__guess_begin(definition->id), false};
            audit.host.table.definition = gpuc__audit_definition;
            for (gpuc__judge *const *judge = judges; *judge; judge++)
                GPUC__TRY((*judge)(&audit.host.table));
            if (!audit.read && audit.guess.hint[0] && audit.guess.distance <= GPUC__MOST_SLIPS)
                return gpuc__fail(GPUC_ERROR_FILE, "%s: no plugin reads the definition \"%s\"%s",
                                  definition->origin, definition->id, audit.guess.hint);
        }
    }
    return GPUC_OK;
}

/* Adds the judge of the template's plugin to a list that ends with NULL, unless it is there. */
static gpuc_status gpuc__add_judge(const gpuc__templates *set, const gpuc__declaration *owner,
                                   gpuc__judge **judges)
{
    const gpuc_plugin *plugin;
    const gpuc_status status = gpuc__load_plugin(set, owner->plugin, owner->folder, &plugin);
    if (status == GPUC_ERROR_MEMORY)
        return status;
    if (status) {
        gpuc__log(set->arena.host, GPUC_LOG_WARNING,
                  "the definitions that the plugin %s reads are not checked: %s", owner->plugin,
                  gpuc_last_error());
        return GPUC_OK;
    }
    const gpuc_definitions_table *table =
        (const gpuc_definitions_table *)gpuc__extension(plugin, GPUC_DEFINITIONS_EXTENSION);
    if (!table)
        return GPUC_OK;
    while (*judges && *judges != table->check)
        judges++;
    *judges = table->check;
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__catalog_check(const gpuc__catalog *catalog)
{
    const gpuc__templates *set = &catalog->set;
    gpuc__judge *judges[GPUC__MAX_DECLARATIONS + 2] = {gpuc__judge_as_cpu};
    for (const gpuc__declaration *owner = set->templates; owner; owner = owner->next)
        if (owner->plugin)
            GPUC__TRY(gpuc__add_judge(set, owner, judges));
    GPUC__TRY(gpuc__audit_list(catalog->host, set->templates, judges));
    return gpuc__audit_list(catalog->host, set->overrides, judges);
}
