/* gpucore devices [--device D] [--explain] [--json] */
#include "print.h"
#include "staging.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What came of opening a device. */
typedef struct trial {
    const char *template_name; /* NULL when it did not open */
    char failure[4096];
    const gpuc_definition *definitions;
    size_t definition_count;
    verdict verdicts[SAMPLE_COUNT];
} trial;

typedef struct listing {
    const gpuc_device_info *devices;
    size_t count;
    trial *trials;           /* one for each device, or NULL if none is opened */
    const char *explanation; /* NULL without --explain */
} listing;

static void try_device(gpuc_context *context, const char *id, bool judging, trial *result)
{
    gpuc_device *device = NULL;
    if (gpuc_device_open(context, id, &device) ||
        gpuc_device_definitions(device, &result->definitions, &result->definition_count) ||
        (judging && judge_samples(device, result->verdicts)))
        snprintf(result->failure, sizeof result->failure, "%s", gpuc_last_error());
    else
        result->template_name = gpuc_device_describe(device)->template_name;
    gpuc_device_release(device);
}

static void print_trial(const char *id, const trial *result)
{
    if (!result->template_name) {
        printf("%s does not open:\n  ", id);
        for (const char *at = result->failure; *at; at++)
            printf(*at == '\n' ? "%c  " : "%c", *at);
        putchar('\n');
        return;
    }
    printf("%s opens with the template %s:\n", id, result->template_name);
    for (size_t i = 0; i < result->definition_count; i++) {
        const gpuc_definition *definition = &result->definitions[i];
        printf("  %s = ", definition->id);
        for (size_t j = 0; j < definition->count; j++) {
            fputs(j ? "," : "", stdout);
            print_column(definition->items[j]);
        }
        printf(" (%s)\n", definition->origin);
    }
    size_t native = 0;
    for (const verdict *sample = result->verdicts; sample < result->verdicts + SAMPLE_COUNT;
         sample++) {
        if (!strcmp(sample->outcome, "native")) {
            native++;
            continue;
        }
        printf("  %s is %s: ", sample->command, sample->outcome);
        print_column(sample->reason);
        putchar('\n');
    }
    printf("  %zu of %d sample commands run on the device itself\n", native, SAMPLE_COUNT);
}

static void print_text(const listing *list)
{
    for (const gpuc_device_info *device = list->devices; device < list->devices + list->count;
         device++) {
        printf("%s\t%s\t", device->id, device->template_name ? device->template_name : "-");
        print_column(device->name);
        putchar('\n');
    }
    if (!list->explanation)
        return;
    printf("\n%s\n", list->explanation);
    for (size_t i = 0; i < list->count; i++)
        print_trial(list->devices[i].id, &list->trials[i]);
}

/* A device that its driver cannot answer for has null. */
static void print_json_attributes(gpuc_context *context, const char *id)
{
    const char *const *names;
    size_t count;
    if (gpuc_context_attribute_names(context, id, &names, &count)) {
        warn("%s: %s", id, gpuc_last_error());
        print_json_member(",\n   ", "attributes", NULL);
        return;
    }
    fputs(",\n   \"attributes\": {", stdout);
    for (size_t i = 0; i < count; i++) {
        gpuc_attribute value;
        const bool known = !gpuc_context_attribute(context, id, names[i], &value);
        fputs(i ? ",\n    " : "\n    ", stdout);
        print_json(names[i]);
        fputs(": ", stdout);
        if (known && value.is_number)
            printf("%" PRId64, value.number);
        else
            print_json(known ? value.text : NULL);
    }
    putchar('}');
}

static void print_json_trial(const trial *result)
{
    print_json_member(",\n   ", "opened_with", result->template_name);
    if (!result->template_name) {
        print_json_member(", ", "failure", result->failure);
        return;
    }
    fputs(",\n   \"definitions\": [", stdout);
    for (size_t i = 0; i < result->definition_count; i++) {
        const gpuc_definition *definition = &result->definitions[i];
        print_json_member(i ? ",\n    {" : "\n    {", "id", definition->id);
        fputs(", \"items\": [", stdout);
        for (size_t j = 0; j < definition->count; j++) {
            fputs(j ? ", " : "", stdout);
            print_json(definition->items[j]);
        }
        print_json_member("], ", "origin", definition->origin);
        putchar('}');
    }
    putchar(']');
}

static void print_json_verdicts(const trial *result)
{
    fputs(",\n   \"commands\": [", stdout);
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        const verdict *sample = &result->verdicts[i];
        print_json_member(i ? ",\n    {" : "\n    {", "command", sample->command);
        print_json_member(", ", "outcome", sample->outcome);
        print_json_member(", ", "reason", *sample->reason ? sample->reason : NULL);
        putchar('}');
    }
    putchar(']');
}

static void print_json_listing(gpuc_context *context, const listing *list)
{
    fputs("{\"devices\": [", stdout);
    for (size_t i = 0; i < list->count; i++) {
        const gpuc_device_info *device = &list->devices[i];
        print_json_member(i ? ",\n  {" : "\n  {", "id", device->id);
        print_json_member(", ", "template", device->template_name);
        print_json_member(", ", "name", device->name);
        print_json_member(", ", "driver", device->driver);
        if (device->template_name)
            printf(", \"priority\": %" PRId64, device->priority);
        else
            print_json_member(", ", "priority", NULL);
        print_json_attributes(context, device->id);
        print_json_trial(&list->trials[i]);
        if (list->explanation && list->trials[i].template_name)
            print_json_verdicts(&list->trials[i]);
        putchar('}');
    }
    putchar(']');
    if (list->explanation)
        print_json_member(",\n ", "explanation", list->explanation);
    puts("}");
}

/* The devices are opened first, so that the explanation has the outcomes. */
static int try_devices(gpuc_context *context, bool explaining, listing *list)
{
    list->trials = calloc(list->count + 1, sizeof *list->trials);
    if (!list->trials) {
        perror("gpucore");
        return FAILURE;
    }
    for (size_t i = 0; i < list->count; i++)
        try_device(context, list->devices[i].id, explaining, &list->trials[i]);
    return explaining && gpuc_context_explain(context, &list->explanation) ? report_failure()
                                                                           : SUCCESS;
}

/* A name gives the one device that a program would get for it. */
static int list_devices(gpuc_context *context, const char *name, gpuc_device **named, listing *list)
{
    if (!name)
        return gpuc_context_devices(context, &list->devices, &list->count) ? report_failure()
                                                                           : SUCCESS;
    if (gpuc_device_open(context, name, named))
        return report_failure();
    list->devices = gpuc_device_describe(*named);
    list->count = 1;
    return SUCCESS;
}

int devices_main(const arguments *given)
{
    /* The explanation has all that the warnings would say. */
    const bool explaining = given->options[OPTION_EXPLAIN], json = given->options[OPTION_JSON];
    const gpuc_context_options options = {.log = explaining ? NULL : report_warning};
    gpuc_context *context;
    if (gpuc_context_create(&options, &context))
        return report_failure();
    gpuc_device *named = NULL;
    listing list = {0};
    int status = list_devices(context, given->options[OPTION_DEVICE], &named, &list);
    if (status == SUCCESS && (explaining || json))
        status = try_devices(context, explaining, &list);
    if (status == SUCCESS && json)
        print_json_listing(context, &list);
    else if (status == SUCCESS)
        print_text(&list);
    free(list.trials);
    gpuc_device_release(named);
    gpuc_context_release(context);
    return status;
}
