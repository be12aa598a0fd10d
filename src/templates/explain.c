/* ---- The reason for every choice and rejection, in words ---- */
#include "probe.h"

GPUC__SHARED gpuc_status gpuc__explain_unfit(const gpuc__catalog *catalog,
                                             const gpuc__listed *device, gpuc__text *text)
{
    if (device->failure) {
        gpuc__text_add(text, "its driver failed: %s", device->failure);
        return GPUC_OK;
    }
    gpuc__text_add(text, "no template fits it");
    /* What shuts out a root shuts out all that extend it. */
    for (const gpuc__declaration *owner = catalog->set.templates; owner; owner = owner->next) {
        bool fits;
        if (owner->extends || !gpuc__concerns(owner, device))
            continue;
        gpuc__text_add(text, "; for %s, ", owner->name);
        GPUC__TRY(gpuc__match(owner, &device->answerer, &fits, text));
    }
    if (catalog->set.lack)
        gpuc__text_add(text, "; %s", catalog->set.lack);
    return GPUC_OK;
}

static gpuc_status gpuc__explain_match(const gpuc__declaration *owner, const gpuc__listed *device,
                                       gpuc__text *text)
{
    bool fits;
    GPUC__TRY(gpuc__match(owner, &device->answerer, &fits, NULL));
    gpuc__text_add(text, "  %s%s (%s", owner->name ? "template " : "override",
                   owner->name ? owner->name : "", owner->origin);
    if (owner->replaced)
        gpuc__text_add(text, ", replacing %s", owner->replaced);
    gpuc__text_add(text, ") %s: ", fits ? "fits" : "does not fit");
    return gpuc__match(owner, &device->answerer, &fits, text);
}

static void gpuc__explain_standing(const gpuc__fit *fit, gpuc__text *text)
{
    const gpuc__fit *winner = fit->device->fits, *heir = winner;
    while (heir < fit && !gpuc__extends(heir->owner, fit->owner))
        heir++;
    if (fit == winner)
        gpuc__text_add(text, "    it wins, with priority %" PRId64 "\n", fit->owner->priority);
    else if (heir < fit)
        gpuc__text_add(text, "    it yields to %s, which extends it\n", heir->owner->name);
    else
        gpuc__text_add(text, "    it yields to %s, which comes later\n", winner->owner->name);
    if (fit->outcome)
        gpuc__text_add(text, "    %s\n", fit->outcome);
}

static gpuc_status gpuc__explain_list(const gpuc__declaration *list, const gpuc__listed *device,
                                      gpuc__text *text)
{
    for (const gpuc__declaration *owner = list; owner; owner = owner->next) {
        if (!gpuc__concerns(owner, device))
            continue;
        GPUC__TRY(gpuc__explain_match(owner, device, text));
        gpuc__text_add(text, "\n");
        for (size_t i = 0; i < device->fit_count; i++)
            if (device->fits[i].owner == owner)
                gpuc__explain_standing(&device->fits[i], text);
    }
    return GPUC_OK;
}

static gpuc_status gpuc__explain_device(const gpuc__catalog *catalog, const gpuc__listed *device,
                                        gpuc__text *text)
{
    gpuc__text_add(text, "device %s: %s\n", device->info.id, device->info.name);
    if (!device->failure) {
        GPUC__TRY(gpuc__explain_list(catalog->set.templates, device, text));
        GPUC__TRY(gpuc__explain_list(catalog->set.overrides, device, text));
    }
    if (!device->fit_count) {
        gpuc__text_add(text, "  left unused: ");
        GPUC__TRY(gpuc__explain_unfit(catalog, device, text));
        gpuc__text_add(text, "\n");
    }
    return GPUC_OK;
}

static gpuc_status gpuc__explain_all(gpuc__catalog *catalog, gpuc__text *text)
{
    GPUC__TRY(gpuc__probe_all(catalog));
    gpuc__text_add(text, "files:\n%s", catalog->set.sources);
    for (size_t i = 0; i < catalog->driver_count; i++) {
        const gpuc__driver *driver = &catalog->drivers[i];
        gpuc__text_add(text, "driver %s (%s): ", driver->declaration->name,
                       driver->declaration->origin);
        if (driver->status)
            gpuc__text_add(text, "no devices: %s\n", driver->failure);
        else
            gpuc__text_add(text, "%" PRIu32 " device%s\n", driver->device_count,
                           driver->device_count == 1 ? "" : "s");
    }
    for (size_t i = 0; i < catalog->driver_count; i++)
        for (uint32_t ordinal = 0; ordinal < catalog->drivers[i].device_count; ordinal++)
            GPUC__TRY(gpuc__explain_device(catalog, &catalog->drivers[i].devices[ordinal], text));
    return text->status ? text->status
                        : gpuc__keep_text(catalog, &catalog->explanation, gpuc__text_get(text));
}

GPUC__SHARED gpuc_status gpuc__catalog_explain(gpuc__catalog *catalog, const char **text)
{
    gpuc__text draft = gpuc__text_begin(&catalog->host->table);
    pthread_mutex_lock(&catalog->lock);
    const gpuc_status status = gpuc__explain_all(catalog, &draft);
    if (!status)
        *text = catalog->explanation;
    pthread_mutex_unlock(&catalog->lock);
    GPUC__TRY(gpuc__text_end(&draft));
    return status;
}
