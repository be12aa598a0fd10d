/* The minimal example's functions and tables, for a test that builds a plugin of its own on them.
 */
#ifndef TESTS_PLUGINS_MINIMAL_H
#define TESTS_PLUGINS_MINIMAL_H

#include "../../gpucore.h"

#define gpuc_plugin_entry minimal_entry
#include "../../examples/plugins/minimal.c"
#undef gpuc_plugin_entry

/* A zeroed stream, event or exec, which starts with its host. */
static inline gpuc_status create_object(const gpuc_host *host, size_t size, void **object)
{
    const gpuc_host **made = host->allocate(host, size);
    if (!made)
        return GPUC_ERROR_MEMORY;
    *made = host;
    *object = (void *)made;
    return GPUC_OK;
}

static inline void destroy_object(void *object)
{
    const gpuc_host *host = *(const gpuc_host **)object;
    host->free(host, object);
}

#endif
