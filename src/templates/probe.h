/* ---- Inside the catalog: drivers, their devices, and the templates that fit each ---- */
#pragma once

#include "match.h"

#include <pthread.h>

typedef struct gpuc__listed gpuc__listed;

/* A template that fits a device. */
typedef struct gpuc__fit {
    gpuc__choice choice; /* first, so that its host leads back here; complete once it has plugins */
    const gpuc__listed *device;
    const gpuc__declaration *owner;
    /* Its priority, but no higher than that of a fit that the device prefers. */
    int64_t rank;
    const char *outcome; /* of the latest attempt to open it; NULL before the first */
} gpuc__fit;

struct gpuc__listed {
    gpuc_device_info info; /* with the winning template */
    gpuc__answerer answerer;
    size_t driver_index;
    const char *failure; /* why the driver could not answer for it, or NULL */
    gpuc__fit *fits;     /* the winner first, and then those to fall back on */
    size_t fit_count;
    const char *const *attribute_names; /* NULL until they are asked for */
    size_t attribute_count;
};

typedef struct gpuc__driver {
    const gpuc__declaration *declaration;
    int64_t ceiling; /* no device of its can rank higher */
    bool probed;
    /* Once it is probed: */
    const gpuc_driver_table *table; /* NULL unless it is open */
    void *state;
    gpuc_status status;
    const char *failure; /* with `status`, why it is not open */
    gpuc__listed *devices;
    uint32_t device_count;
} gpuc__driver;

/* The lock guards the arena, and all that changes after creation. It is not held while a device
 * opens. What a probe has set does not change again. */
struct gpuc__catalog {
    pthread_mutex_t lock;
    const gpuc__host *host;
    gpuc__templates set;
    gpuc__driver *drivers;
    size_t driver_count;
    gpuc_device_info *list;
    size_t list_count;
    const char *explanation;
};

/* The functions below are called with the lock held. */

/* Lists the driver's devices, once. A driver that does not open is no error: it has no devices. */
GPUC__SHARED gpuc_status gpuc__probe(gpuc__catalog *catalog, gpuc__driver *driver);
GPUC__SHARED gpuc_status gpuc__probe_all(gpuc__catalog *catalog);

static inline void gpuc__close_driver(gpuc__driver *driver)
{
    if (driver->table && driver->table->close)
        driver->table->close(driver->state);
    driver->table = NULL;
}

/* The devices that a caller's name stands for. */
typedef struct gpuc__selection {
    gpuc__driver *driver; /* NULL for all */
    gpuc__listed *device; /* NULL for all of the driver's, of which there is at least one */
} gpuc__selection;

/* Probes the named driver and no other. */
GPUC__SHARED gpuc_status gpuc__select_devices(gpuc__catalog *catalog, const char *name,
                                              gpuc__selection *selection);

/* Loads the fit's plugins and gathers its definitions, once. */
GPUC__SHARED gpuc_status gpuc__fit_complete(gpuc__catalog *catalog, gpuc__fit *fit);

/* Says, on one line, why a device has no fits. */
GPUC__SHARED gpuc_status gpuc__explain_unfit(const gpuc__catalog *catalog,
                                             const gpuc__listed *device, gpuc__text *text);

/* Whether a template or an override is meant for the device's driver. */
static inline bool gpuc__concerns(const gpuc__declaration *owner, const gpuc__listed *device)
{
    return !owner->driver || !strcmp(owner->driver, device->info.driver);
}

/* Sets `*kept` to a copy of `text`, unless it already says the same: the arena frees nothing. */
static inline gpuc_status gpuc__keep_text(gpuc__catalog *catalog, const char **kept,
                                          const char *text)
{
    const char *copy =
        *kept && !strcmp(*kept, text) ? *kept : gpuc__arena_print(&catalog->set.arena, "%s", text);
    if (!copy)
        return GPUC_ERROR_MEMORY;
    *kept = copy;
    return GPUC_OK;
}
