/* What the tests of templates share: a clean environment, a folder of files, and a log. */
#ifndef TESTS_TEMPLATES_FIXTURE_H
#define TESTS_TEMPLATES_FIXTURE_H

#define _GNU_SOURCE

#include "../../gpucore.h"
#include "../support/tap.h"

#include <ftw.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* A file's text, on line 1 unless `body` has newlines. */
#define DEVICES(body) "<devices version='1'>" body "</devices>"
#define TOYS(body) DEVICES("<driver name='toy' plugin='toy'/>" body)

static char folder[PATH_MAX / 2], fakes[PATH_MAX], logged[1 << 16];

static inline void must(bool done, const char *what)
{
    if (!done)
        tap_give_up(what, gpuc_last_error());
}

/* A path in the test's folder, valid for the next three calls. */
static inline const char *path_of(const char *name)
{
    static char paths[4][PATH_MAX];
    static unsigned next;
    char *path = paths[next++ % LENGTH(paths)];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

static inline const char *put_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = path_of(name);
    FILE *file = fopen(path, "w");
    must(file && fwrite(bytes, 1, size, file) == size && !fclose(file), "write a file");
    return path;
}

static inline const char *put(const char *name, const char *text)
{
    return put_bytes(name, text, strlen(text));
}

static inline int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *at)
{
    (void)facts, (void)kind, (void)at;
    return remove(path);
}

static inline void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Leaves a base file with nothing in it, and the fake plugins on the path. */
static inline void set_up(void)
{
    char pattern[] = "build/tests/templates/files-XXXXXX", absolute[PATH_MAX];
    must(mkdtemp(pattern) && realpath(pattern, absolute) && strlen(absolute) < sizeof folder &&
             realpath("build/tests/templates", fakes),
         "make a folder");
    strcpy(folder, absolute);
    atexit(remove_folder);
    put("devices.xml", DEVICES(""));
    setenv("GPUCORE_DATA_DIR", folder, 1);
    setenv("GPUCORE_PLUGIN_PATH", fakes, 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("GPUCORE_DEVICE");
    unsetenv("GPUCORE_DEVICES");
}

static inline void keep_log(void *user, gpuc_log_level level, const char *message)
{
    (void)user;
    const size_t used = strlen(logged);
    snprintf(logged + used, sizeof logged - used, "%s: %s\n",
             level == GPUC_LOG_WARNING ? "warning" : "info", message);
}

/* These two start the log afresh. `text` may be NULL. */
static inline gpuc_status try_context(const char *path, const char *text, gpuc_context **context)
{
    const gpuc_context_options options = {
        .log = keep_log, .devices_path = path, .devices_text = text};
    logged[0] = 0;
    *context = NULL;
    return gpuc_context_create(&options, context);
}

static inline gpuc_context *context_of(const char *text)
{
    gpuc_context *context;
    must(!try_context(NULL, text, &context), "create a context");
    return context;
}

static inline bool contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        tap_note("wanted \"%s\" in \"%s\"", part, text);
    return strstr(text, part);
}

static inline bool same(const char *text, const char *wanted)
{
    if (strcmp(text, wanted) != 0)
        tap_note("wanted \"%s\", got \"%s\"", wanted, text);
    return !strcmp(text, wanted);
}

static inline bool failed_with(gpuc_status status, gpuc_status wanted, const char *part)
{
    if (status != wanted)
        tap_note("wanted status %d, got %d: %s", wanted, status, status ? gpuc_last_error() : "");
    return status == wanted && contains(gpuc_last_error(), part);
}

/* Opens a device and describes it as "ID TEMPLATE id=item|item ...", or as "error N: MESSAGE". */
static inline const char *opened(gpuc_context *context, const char *name)
{
    static _Thread_local char text[8192];
    gpuc_device *device = NULL;
    const gpuc_definition *all = NULL;
    size_t count = 0;
    const gpuc_status status = gpuc_device_open(context, name, &device);
    FILE *out = fmemopen(text, sizeof text, "w");
    must(out && (status || !gpuc_device_definitions(device, &all, &count)), "describe a device");
    if (status)
        fprintf(out, "error %d: %s", status, gpuc_last_error());
    else
        fprintf(out, "%s %s", gpuc_device_describe(device)->id,
                gpuc_device_describe(device)->template_name);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, " %s=", all[i].id);
        for (size_t j = 0; j < all[i].count; j++)
            fprintf(out, "%s%s", j ? "|" : "", all[i].items[j]);
    }
    fclose(out);
    gpuc_device_release(device);
    return text;
}

/* The same with a context of its own. */
static inline const char *opened_with(const char *text, const char *name)
{
    gpuc_context *context = context_of(text);
    const char *description = opened(context, name);
    gpuc_context_release(context);
    return description;
}

/* "ID=TEMPLATE ...", in the list's order. */
static inline const char *listed(gpuc_context *context)
{
    static char text[1024];
    const gpuc_device_info *devices;
    size_t count, used = 0;
    must(!gpuc_context_devices(context, &devices, &count), "list the devices");
    for (size_t i = 0; i < count; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s=%s", i ? " " : "",
                                 devices[i].id,
                                 devices[i].template_name ? devices[i].template_name : "-");
    return text;
}

static inline const char *explained(gpuc_context *context)
{
    const char *text;
    must(!gpuc_context_explain(context, &text), "explain");
    return text;
}

#endif
