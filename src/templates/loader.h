/* ---- Finding and entering plugins ---- */
#pragma once

#include "template.h"

/* Copies the program's own plugins into the set. */
GPUC__SHARED gpuc_status gpuc__link_plugins(gpuc__templates *set, const gpuc_linked_plugin *given,
                                            uint64_t count);

/* `folder` is that of the file that names the plugin, or NULL. */
GPUC__SHARED gpuc_status gpuc__load_plugin(const gpuc__templates *set, const char *name,
                                           const char *folder, const gpuc_plugin **plugin);

/* The table of a declared driver, built in or from its plugin. It is not opened. */
GPUC__SHARED gpuc_status gpuc__load_driver(const gpuc__templates *set,
                                           const gpuc__declaration *driver,
                                           const gpuc_driver_table **table);

/* Sets the choice's plugins to those of the template and of all that it extends. */
GPUC__SHARED gpuc_status gpuc__load_chain(const gpuc__templates *set,
                                          const gpuc__declaration *owner, gpuc__choice *choice);
