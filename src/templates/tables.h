/* ---- A plugin's tables: checking them before anything calls them, and filling their gaps ---- */
#pragma once

#include "../base/error.h"

/* Its extensions' tables too. */
GPUC__SHARED gpuc_status gpuc__check_plugin(const gpuc_plugin *plugin);

/* Copies a checked table, with a stand-in for each slot that the host calls and it lacks. */
GPUC__SHARED void gpuc__complete_device_table(gpuc_device_table *whole,
                                              const gpuc_device_table *given);

static inline const void *gpuc__extension(const gpuc_plugin *plugin, const char *name)
{
    return plugin->extension ? plugin->extension(name) : NULL;
}
