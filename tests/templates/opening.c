/* Names, priorities, lazy probing, the checks on plugins, and falling to the next template. */
#include "fixture.h"

#include <pthread.h>

#define ROOT(priority) "<template name='root' driver='toy' priority='" #priority "'/>"
#define GREEN(attributes, body)                                                             \
    "<template name='green' " attributes "><match attribute='COLOUR' equals='green'/>" body \
    "</template>"
#define REFUSE(status) "<define id='toy.refuse'>" #status "</define>"

static void test_names(void)
{
    static const char *const cases[][2] = {
        {NULL, "toy:1 green"},
        {"toy", "toy:1 green"},
        {"toy:2", "toy:2 root"},
        {" TOY:0 ", "toy:0 root"},
        {"cpu", "cpu cpu"},
        {"cpu:0", "cpu cpu"},
        {"cpu:1", "error 3: there is no cpu:1: the driver has 1 device"},
        {"toy:4294967296", "error 3: there is no toy:4294967296: the driver has 3 devices"},
        {"toy:", "error 3: \"toy:\" is not a device's id"},
        {"toy:-1", "error 3: \"toy:-1\" is not a device's id"},
        {"tyo", "error 3: there is no driver \"tyo\", only cpu, cuda, toy; did you mean \"toy\"?"},
    };
    gpuc_context *context = context_of(TOYS(ROOT(10) GREEN("extends='root' priority='30'", "")));
    for (size_t i = 0; i < LENGTH(cases); i++)
        tap_ok(contains(opened(context, cases[i][0]), cases[i][1]), "the name '%s'",
               cases[i][0] ? cases[i][0] : "");
    tap_ok(same(listed(context), "toy:1=green cpu=cpu toy:0=root toy:2=root"),
           "the list is by priority, then driver, then number");
    tap_ok(same(opened_with(TOYS(ROOT(10) GREEN("extends='root' priority='30'", REFUSE(8))), NULL),
                "cpu cpu"),
           "and ties are opened in that order");
    setenv("GPUCORE_DEVICE", "toy:2", 1);
    tap_ok(same(opened(context, NULL), "toy:2 root") && same(opened(context, "cpu"), "cpu cpu"),
           "GPUCORE_DEVICE stands in for no name");
    setenv("GPUCORE_DEVICE", "toy:3", 1);
    tap_ok(contains(opened(context, NULL), "error 3: GPUCORE_DEVICE=toy:3: there is no toy:3"),
           "and opens or fails");
    unsetenv("GPUCORE_DEVICE");
    gpuc_context_release(context);
}

static void test_laziness(void)
{
    tap_ok(same(opened_with(TOYS(ROOT(20) GREEN("extends='root'", "")), "cpu"), "cpu cpu") &&
               !strstr(logged, "toy") && !strstr(logged, "driver cuda"),
           "naming the CPU loads no other driver, though a template uses one's own attribute");
    tap_ok(same(opened_with(TOYS(ROOT(9)), NULL), "cpu cpu") && !strstr(logged, "the toy"),
           "a driver that cannot win is not loaded");
    tap_ok(same(opened_with(TOYS(ROOT(10)), NULL), "cpu cpu") && !strstr(logged, "the toy"),
           "nor one that can only tie");
    tap_ok(same(opened_with(TOYS("<template name='t' driver='toy' priority='11'><match "
                                 "attribute='16' max='1'/></template>"),
                            NULL),
                "cpu cpu") &&
               contains(logged, "warning: toy:0 (Toy One) is left unused: no template fits it; for "
                                "t, MULTIPROCESSOR_COUNT is 40, not at most 1"),
           "one that might win is probed, and a device left unused is a warning");
    tap_ok(same(opened_with(TOYS("<override><match attribute='COLOUR' equals='red'/></override>"),
                            "cpu"),
                "cpu cpu") &&
               !strstr(logged, "driver starts"),
           "checking an override's attribute starts no driver");

    gpuc_context *context = context_of(TOYS(ROOT(20) GREEN("extends='root' plugin='helper'", "")));
    listed(context);
    explained(context);
    opened(context, "toy:0");
    tap_ok(!strstr(logged, "helper"),
           "a template's plugin is not loaded until a device opens with it");
    const char *start = strstr(logged, "driver starts");
    tap_ok(start && !strstr(start + 1, "driver starts"), "a driver starts once");
    gpuc_context_release(context);

    context = context_of(TOYS(
        "<template name='t' driver='toy'>\n<match attribute='COLOR' equals='red'/></template>"));
    const gpuc_device_info *devices;
    size_t count;
    static const char message[] =
        "devices_text:2: unknown device attribute \"COLOR\"; did you mean \"COLOUR\"?";
    tap_ok(failed_with(gpuc_context_devices(context, &devices, &count), GPUC_ERROR_FILE, message) &&
               contains(opened(context, "toy"), message),
           "a driver's own attribute, misspelt, is an error whenever the driver is needed");
    gpuc_context_release(context);
}

static void test_falling(void)
{
    gpuc_context *context = context_of(TOYS(ROOT(20) GREEN("extends='root' plugin='absent'", "")));
    tap_ok(same(opened(context, "toy:1"), "toy:1 root") &&
               contains(logged, "warning: toy:1 (Toy H100 PCIe) did not open with the template "
                                "green: the plugin gpucore-absent.so was not found in ") &&
               contains(explained(context),
                        "it did not open: the plugin gpucore-absent.so was not found"),
           "a missing plugin leads to the next template, with a warning and an explanation");
    gpuc_context_release(context);

    static const char *const cases[][4] = {
        {"a device that does not open leads to the next template",
         TOYS(ROOT(20) GREEN("extends='root'", REFUSE(8))), "toy:1", "toy:1 root"},
        {"which competes at its own priority",
         TOYS(ROOT(5) GREEN("extends='root' priority='30'", REFUSE(8))), NULL, "cpu cpu"},
        {"a driver's name takes its next device",
         TOYS(ROOT(5) GREEN("driver='toy' priority='30'", REFUSE(8))), "toy", "toy:0 root"},
        {"a named device fails with every reason",
         TOYS("<template name='root' driver='toy'>" REFUSE(4) "</template>" GREEN("extends='root'",
                                                                                  REFUSE(8))),
         "toy:1",
         "error 8: toy:1 did not open with the template green: the green toy 1 refuses\ntoy:1 did "
         "not open with the template root: the green toy 1 refuses"},
        {"or says why no template fits", TOYS(GREEN("driver='toy'", "")), "toy:0",
         "error 3: toy:0 (Toy One) cannot be opened: no template fits it; for green, COLOUR is "
         "\"red\", not \"green\" (devices_text:1)"},
        {"a bad definition is an error, whatever else would open",
         TOYS(ROOT(20) GREEN("extends='root' priority='30'", REFUSE(yes))), NULL,
         "error 5: devices_text:1: toy.refuse has \"yes\""},
        {"no other template is tried for want of memory",
         TOYS(ROOT(20) GREEN("extends='root'", REFUSE(2))), "toy:1", "error 2: "},
        {"but another device is", TOYS(ROOT(20) GREEN("extends='root' priority='30'", REFUSE(2))),
         NULL, "toy:0 root"},
        {"the CPU's template can be made not to fit",
         DEVICES(
             "<template name='cpu' driver='cpu'><match attribute='NAME' equals='?'/></template>"),
         NULL, "cannot be opened: no template fits it; for cpu, NAME is"},
        {"a root needs a device table", TOYS(GREEN("driver='toy' plugin='helper'", "")), "toy:1",
         "the plugin helper has no device table"},
        {"an extending plugin may have none",
         TOYS("<template name='root' driver='toy'>" REFUSE(8) "</template>" GREEN(
             "extends='root' plugin='cpu'", "")),
         "toy:1", "the plugin cpu has a device table, so its template green cannot extend another"},
        {"but a template may repeat its parent's plugin",
         TOYS(ROOT(1) GREEN("extends='root' plugin='toy'", "")), "toy:1", "toy:1 green"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        tap_ok(contains(opened_with(cases[i][1], cases[i][2]), cases[i][3]), "%s", cases[i][0]);
}

static void test_flaws(void)
{
    static const char *const cases[][2] = {
        {"entry", "gpucore-toy.so does not fit: this toy wants a newer host"},
        {"version", "its plugin table is of ABI version 2, and this program's is 1"},
        {"size", "its command table has a size of 16 bytes"},
        {"slot", "the slot run of its command table is NULL"},
        {"extends", "the slot open of its command table is NULL"},
        {"no driver", "the plugin toy has no driver table"},
        {"no commands", "the plugin toy has no command table"},
        {"start", "the driver toy has no devices: the toy box is locked"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        setenv("TOY_FLAW", cases[i][0], 1);
        tap_ok(
            contains(opened_with(TOYS(ROOT(20)), "toy"), cases[i][1]) &&
                same(opened_with(TOYS(ROOT(20)), NULL), "cpu cpu") && contains(logged, cases[i][1]),
            "the flaw '%s' fails a named device, and is logged on the way to the CPU", cases[i][0]);
    }
    setenv("TOY_FLAW", "longer", 1);
    tap_ok(same(opened_with(TOYS(ROOT(20)), NULL), "toy:0 root"),
           "a table with appended slots is accepted");
    setenv("TOY_FLAW", "answer", 1);
    gpuc_context *context = context_of(TOYS(ROOT(20)));
    tap_ok(same(listed(context), "toy:0=root toy:2=root cpu=cpu toy:1=-") &&
               contains(opened(context, "toy:1"), "its driver failed: it fell off the bus"),
           "a device that does not answer spoils no other");
    gpuc_context_release(context);
    unsetenv("TOY_FLAW");
}

static void test_extensions(void)
{
    static const char *const names[] = {GPUC_GRAPH_EXTENSION, GPUC_TIMING_EXTENSION,
                                        GPUC_COMPILER_EXTENSION, GPUC_DEFINITIONS_EXTENSION};
    static const char *const flaws[][2] = {{"short extension", "has a size of 8 bytes"},
                                           {"newer extension", "is of ABI version 2"},
                                           {"empty extension", "is NULL"}};
    for (size_t i = 0; i < LENGTH(names) * LENGTH(flaws); i++) {
        const char *name = names[i / LENGTH(flaws)], *const *flaw = flaws[i % LENGTH(flaws)];
        char reason[100];
        snprintf(reason, sizeof reason, "its %s table %s", name, flaw[1]);
        setenv("TOY_EXTENSION", name, 1);
        setenv("TOY_FLAW", flaw[0], 1);
        tap_ok(contains(opened_with(TOYS(ROOT(20)), "toy"), reason), "refused: %s", reason);
    }
    unsetenv("TOY_FLAW");
}

static void *open_often(void *context)
{
    bool right = true;
    for (int round = 0; round < 20; round++)
        right &= same(opened(context, NULL), "toy:0 root") &&
                 same(opened(context, "toy:1"), "toy:1 root") &&
                 contains(explained(context), "did not open");
    return right ? context : NULL;
}

static void test_threads(void)
{
    const gpuc_context_options options = {
        .devices_text = TOYS(ROOT(20) GREEN("extends='root' priority='30'", REFUSE(8)))};
    gpuc_context *context;
    must(!gpuc_context_create(&options, &context), "create a context");
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        must(!pthread_create(&threads[i], NULL, open_often, context), "start a thread");
    bool right = true;
    for (size_t i = 0; i < LENGTH(threads); i++) {
        void *result = NULL;
        right &= !pthread_join(threads[i], &result) && result;
    }
    tap_ok(right, "threads share a context that has probed nothing yet");
    const char *first = explained(context);
    tap_ok(explained(context) == first, "an explanation that has not changed takes no more memory");
    gpuc_context_release(context);
}

int main(void)
{
    set_up();
    test_names();
    test_laziness();
    test_falling();
    test_flaws();
    test_extensions();
    test_threads();
    return tap_done();
}
