/* A plugin with a driver of three devices, which have the minimal example's memory and decline
 * every command.
 *
 * The definition toy.refuse makes opening fail with that status. TOY_FLAW spoils a table. */
#include "../../plugins/minimal.h"

#include <stdlib.h>

static const struct card {
    const char *name, *colour;
    int64_t major, minor, processors;
} cards[] = {{"Toy One", "red", 7, 5, 40},
             {"Toy H100 PCIe", "green", 9, 0, 114},
             {"Toy \"Three\"\t\\ \xc3\xa9 \xff", "blue", 10, 12, 200}};

/* The driver and a device are just their host. */
static bool has_flaw(const gpuc_host *host, const char *flaw)
{
    const char *given = host->environment("TOY_FLAW");
    return given && !strcmp(given, flaw);
}

static gpuc_status driver_open(const gpuc_host *host, void **driver, uint32_t *count)
{
    host->log(host, GPUC_LOG_INFO, "the toy driver starts");
    if (has_flaw(host, "start"))
        return host->fail(GPUC_ERROR_DEVICE, "the toy box is locked");
    const gpuc_host **state = host->allocate(host, sizeof *state);
    if (!state)
        return GPUC_ERROR_MEMORY;
    *state = host;
    *driver = (void *)state;
    *count = 3;
    return GPUC_OK;
}

static void driver_close(void *driver)
{
    const gpuc_host *host = *(const gpuc_host **)driver;
    host->free(host, driver);
}

static gpuc_status driver_attribute(void *driver, uint32_t ordinal, const char *name,
                                    gpuc_attribute *value)
{
    const gpuc_host *host = *(const gpuc_host **)driver;
    const struct card *card = &cards[ordinal];
    if (ordinal == 1 && has_flaw(host, "answer"))
        return host->fail(GPUC_ERROR_DEVICE, "it fell off the bus");
    if (!strcmp(name, "NAME"))
        strcpy(value->text, card->name);
    else if (!strcmp(name, "COLOUR"))
        strcpy(value->text, card->colour);
    else if (!strcmp(name, "COMPUTE_CAPABILITY_MAJOR"))
        value->number = card->major;
    else if (!strcmp(name, "COMPUTE_CAPABILITY_MINOR"))
        value->number = card->minor;
    else if (!strcmp(name, "MULTIPROCESSOR_COUNT"))
        value->number = card->processors;
    else if (!strcmp(name, "TOTAL_MEMORY"))
        value->number = card->processors << 30;
    else
        return GPUC_ERROR_NOT_FOUND;
    value->is_number = !value->text[0];
    return GPUC_OK;
}

static gpuc_status device_open(const gpuc_host *host, uint32_t ordinal, void **device,
                               void **native)
{
    int64_t refusal = 0;
    gpuc_attribute colour;
    gpuc_status status = host->integers(host, "toy.refuse", 0, GPUC_ERROR_SYSTEM, &refusal, 1);
    if (!status)
        status = host->attribute(host, "colour", &colour);
    if (!status && refusal)
        status = host->fail((gpuc_status)refusal, "the %s toy %u refuses", colour.text, ordinal);
    *device = *native = (void *)host;
    return status;
}

static gpuc_status device_attribute(void *device, const char *name, gpuc_attribute *value)
{
    (void)device;
    if (strcmp(name, "MOOD") != 0)
        return GPUC_ERROR_NOT_FOUND;
    strcpy(value->text, "open");
    return GPUC_OK;
}

static gpuc_status decline(void *state, const gpuc_task *task, gpuc_plan *result)
{
    (void)task, (void)result;
    return ((const gpuc_host *)state)->fail(GPUC_ERROR_UNSUPPORTED, "toys do not compute");
}

#define HEAD(type) sizeof(type), GPUC_ABI_VERSION

static const char *const own_names[] = {"COLOUR", "MOOD", NULL};
static const gpuc_driver_table driver = {HEAD(gpuc_driver_table), driver_open, driver_close,
                                         driver_attribute, own_names};
static const gpuc_device_table device = {
    HEAD(gpuc_device_table), .open = device_open,  .attribute = device_attribute,
    .memory = memory,        .allocate = allocate, .free = free_allocation,
    .read = read_rows,       .write = write_rows,
};
static const gpuc_command_table commands = {HEAD(gpuc_command_table), NULL, NULL, decline, run};

static const gpuc_command_table no_run = {HEAD(gpuc_command_table), NULL, NULL, decline, NULL};
static const gpuc_command_table too_short = {16, GPUC_ABI_VERSION, NULL, NULL, decline, run};
static const struct {
    gpuc_command_table known;
    void *appended;
} longer = {{sizeof longer, GPUC_ABI_VERSION, NULL, NULL, decline, run}, NULL};

static const struct {
    const char *flaw;
    gpuc_plugin plugin;
} flawed[] = {
    {"version", {sizeof(gpuc_plugin), GPUC_ABI_VERSION + 1, &driver, &device, &commands, NULL}},
    {"size", {HEAD(gpuc_plugin), &driver, &device, &too_short, NULL}},
    {"slot", {HEAD(gpuc_plugin), &driver, &device, &no_run, NULL}},
    {"longer", {HEAD(gpuc_plugin), &driver, &device, &longer.known, NULL}},
    {"no driver", {HEAD(gpuc_plugin), NULL, &device, &commands, NULL}},
    {"no commands", {HEAD(gpuc_plugin), &driver, &device, NULL, NULL}},
    {"extends", {HEAD(gpuc_plugin), &driver, NULL, &commands, NULL}},
};

/* TOY_EXTENSION names the one that it has, whose slots are all NULL. */
static const void *flawed_extension(const char *name)
{
    static gpuc_graph_table table;
    const char *given = getenv("TOY_EXTENSION"), *flaw = getenv("TOY_FLAW");
    if (!given || !flaw || strcmp(given, name) != 0)
        return NULL;
    table.size = strcmp(flaw, "short extension") ? sizeof table : 8;
    table.version = strcmp(flaw, "newer extension") ? GPUC_ABI_VERSION : GPUC_ABI_VERSION + 1;
    return &table;
}

const gpuc_plugin *gpuc_plugin_entry(const gpuc_host *host)
{
    static const gpuc_plugin sound = {HEAD(gpuc_plugin), &driver, &device, &commands,
                                      flawed_extension};
    host->log(host, GPUC_LOG_INFO, "the toy plugin is entered");
    if (has_flaw(host, "entry")) {
        host->fail(GPUC_ERROR_PLUGIN, "this toy wants a newer host");
        return NULL;
    }
    for (size_t i = 0; i < sizeof flawed / sizeof *flawed; i++)
        if (has_flaw(host, flawed[i].flaw))
            return &flawed[i].plugin;
    return &sound;
}
