/* Runs the suite on the device that GPUCORE_DEVICE names, having made sure that it is that device,
 * with the width, threads and definitions that were asked for. */
#include "../support/tap.h"
#include "conformance.h"

enum { MAX_DEFINITIONS = 16 };

static const char usage[] =
    "usage: GPUCORE_DEVICE=DEVICE conformance [OPTION]... [FAMILY]...\n"
    "  --size SIZE        tiny (Oclgrind), small (the simulated card), normal or large\n"
    "  --seed NUMBER      of all data, counts and layouts; 1 by default\n"
    "  --rare NUMBER      runs one in so many of the rarer types, operators and functions;\n"
    "                     so many seeds in a row run each of them once;\n"
    "                     by default 1, for all, but 0 at tiny and small without --only\n"
    "  --only TEXT        just the sweeps with this text in their names\n"
    "  --except FAMILY    all families but this one\n"
    "  --define ID=LIST   overrides a definition of the device's template\n"
    "  --staging allow    for a device that declines commands, which is otherwise an error\n";

static struct {
    const char *id, *list;
} definitions[MAX_DEFINITIONS];
static size_t definition_count;
static bool allow_staging;

static bool take_definition(char *text)
{
    char *equals = strchr(text, '=');
    /* The text goes into XML as it is. */
    if (!equals || strpbrk(text, "<>&\"") || strlen(text) > 100 ||
        definition_count == MAX_DEFINITIONS)
        return false;
    *equals = '\0';
    definitions[definition_count].id = text;
    definitions[definition_count++].list = equals + 1;
    return true;
}

static bool take_option(settings *chosen, const char *option, char *value)
{
    char *end = value;
    if (strcmp(option, "--size") == 0)
        return (chosen->budget = budget_named(value)) != NULL;
    if (strcmp(option, "--define") == 0)
        return take_definition(value);
    if (strcmp(option, "--staging") == 0)
        return allow_staging = strcmp(value, "allow") == 0;
    if (strcmp(option, "--only") == 0)
        return *(chosen->only = value) != '\0';
    if (strcmp(option, "--except") == 0)
        return *(chosen->except = value) != '\0';
    if (strcmp(option, "--seed") == 0)
        chosen->seed = strtoull(value, &end, 10);
    if (strcmp(option, "--rare") == 0)
        chosen->rare = strtoull(value, &end, 10);
    return end != value && !*end;
}

static const char *override_text(void)
{
    static char text[200 * (MAX_DEFINITIONS + 1)];
    char *end = text + sprintf(text, "<devices version=\"1\"><override>"
                                     "<match attribute=\"NAME\" glob=\"*\"/>");
    for (size_t i = 0; i < definition_count; i++)
        end +=
            sprintf(end, "<define id=\"%s\">%s</define>", definitions[i].id, definitions[i].list);
    sprintf(end, "</override></devices>");
    return definition_count ? text : NULL;
}

static gpuc_device *open_device(const char *name)
{
    const gpuc_context_options options = {.devices_text = override_text(),
                                          .forbid_staging = !allow_staging};
    gpuc_context *context;
    gpuc_device *device;
    if (gpuc_context_create(&options, &context) || gpuc_device_open(context, NULL, &device))
        tap_give_up("the device opens", gpuc_last_error());
    gpuc_context_release(context);
    const gpuc_device_info *info = gpuc_device_describe(device);
    if (strcmp(info->id, name) != 0 && strcmp(info->driver, name) != 0)
        tap_give_up("the device is the one that GPUCORE_DEVICE names", info->id);
    return device;
}

static void insist_on_attribute(gpuc_device *device, const char *name, const char *variable)
{
    const char *wanted = getenv(variable);
    gpuc_attribute value;
    if (!wanted || strcmp(gpuc_device_describe(device)->driver, "cpu") != 0)
        return;
    if (gpuc_device_attribute(device, name, &value))
        tap_give_up(variable, gpuc_last_error());
    if (strcmp(value.text, wanted) != 0)
        tap_give_up(variable, value.text);
}

static void insist_on_definition(gpuc_device *device, const char *id, const char *list)
{
    gpuc_definition found;
    if (gpuc_device_definition(device, id, &found))
        tap_give_up(id, gpuc_last_error());
    for (size_t i = 0; i < found.count; i++) {
        const size_t length = strcspn(list, ",");
        if (strlen(found.items[i]) != length || strncmp(found.items[i], list, length) != 0)
            tap_give_up(id, "the device has another definition");
        list += length + (list[length] == ',');
    }
}

int main(int count, char **arguments)
{
    settings chosen = {.budget = budget_named("normal"), .seed = 1, .rare = DEFAULT_RARE};
    const char *name = getenv("GPUCORE_DEVICE");
    int next = 1;
    while (next + 1 < count && take_option(&chosen, arguments[next], arguments[next + 1]))
        next += 2;
    if (!name || (next < count && arguments[next][0] == '-')) {
        fputs(usage, stderr);
        return 2;
    }
    chosen.report_staging = allow_staging;
    chosen.families = arguments + next;
    chosen.family_count = (size_t)(count - next);

    chosen.device = open_device(name);
    insist_on_attribute(chosen.device, "VECTOR_WIDTH", "GPUCORE_CPU_WIDTH");
    insist_on_attribute(chosen.device, "THREADS", "GPUCORE_CPU_THREADS");
    for (size_t i = 0; i < definition_count; i++)
        insist_on_definition(chosen.device, definitions[i].id, definitions[i].list);
    const int status = conform(chosen);
    gpuc_device_release(chosen.device);
    return status;
}
