/* Conditions, inheritance, overrides, and which template wins. fakes/toy.c has the devices. */
#include "fixture.h"

static void test_conditions(void)
{
    /* The toys have 7.5, 9.0 and 10.12, and 40, 114 and 200 multiprocessors. */
    static const char *const cases[][2] = {
        {"attribute='MULTIPROCESSOR_COUNT' min='114'", "12"},
        {"attribute='MULTIPROCESSOR_COUNT' min='115'", "2"},
        {"attribute='MULTIPROCESSOR_COUNT' max='114'", "01"},
        {"attribute='MULTIPROCESSOR_COUNT' min='41' max='199'", "1"},
        {"attribute='MULTIPROCESSOR_COUNT' equals='40'", "0"},
        {"attribute='MULTIPROCESSOR_COUNT' glob='*0'", "02"},
        {"attribute='TOTAL_MEMORY' min='122406567936'", "12"},
        {"attribute='COMPUTE_CAPABILITY' min='7.5'", "012"},
        {"attribute='COMPUTE_CAPABILITY' min='7.6'", "12"},
        {"attribute='COMPUTE_CAPABILITY' min='10.9'", "2"},
        {"attribute='COMPUTE_CAPABILITY' max='10.2'", "01"},
        {"attribute='COMPUTE_CAPABILITY' equals='9'", "1"},
        {"attribute='COMPUTE_CAPABILITY' glob='10.*'", "2"},
        {"attribute='NAME' glob='*h100 PCIe*'", "1"},
        {"attribute='NAME' glob='H100'", ""},
        {"attribute='NAME' glob='Toy [H-O]*'", "01"},
        {"attribute='NAME' equals='toy one'", "0"},
        {"attribute='NAME' equals='Toy'", ""},
        {"attribute='colour' equals='Blue'", "2"},
        {"attribute='COLOUR' min='0'", ""},
        {"attribute='WARP_SIZE' min='0'", ""},
        {"attribute='16' min='100'/><match attribute='75' max='9'", "1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char text[512], fitting[4] = "";
        snprintf(text, sizeof text, TOYS("<template name='t' driver='toy'><match %s/></template>"),
                 cases[i][0]);
        gpuc_context *context = context_of(text);
        for (char toy[] = "toy:0=t"; toy[4] < '3'; toy[4]++)
            if (strstr(listed(context), toy))
                fitting[strlen(fitting)] = toy[4];
        tap_ok(same(fitting, cases[i][1]), "%s", cases[i][0]);
        gpuc_context_release(context);
    }
}

static void test_definitions(void)
{
    gpuc_context *context =
        context_of(TOYS("\n<template name='big' extends='root'><match attribute='16' min='100'/>"
                        "\n<define id='b'>big</define><define id='empty'/></template>"
                        "\n<override><match attribute='COLOUR' equals='blue'/><define "
                        "id='b'>first</define><define id='c'>x y, &lt;z</define></override>"
                        "\n<override driver='toy'><match attribute='16' min='150'/><define "
                        "id='b'>second</define></override>"
                        "\n<override driver='cpu'><define id='a'>cpu</define></override>"
                        "\n<template name='root' driver='toy' priority='20'><define "
                        "id='b'>root</define><define id='a'>1,2</define></template>"));
    tap_ok(same(opened(context, "toy:0"), "toy:0 root a=1|2 b=root"),
           "definitions are lists, sorted by id");
    tap_ok(same(opened(context, "toy:1"), "toy:1 big a=1|2 b=big empty="),
           "a template inherits from one that comes after it");
    tap_ok(same(opened(context, "toy:2"), "toy:2 big a=1|2 b=second c=x y|<z empty="),
           "every override that fits applies, in order");
    tap_ok(same(opened(context, "cpu"), "cpu cpu a=cpu"), "an override can be for one driver");

    gpuc_device *device;
    gpuc_definition definition;
    gpuc_attribute value;
    must(!gpuc_device_open(context, "toy:1", &device), "open a toy");
    tap_ok(!gpuc_device_definition(device, "b", &definition) &&
               same(definition.origin, "devices_text:3"),
           "a definition has its origin");
    tap_ok(failed_with(gpuc_device_definition(device, "c", &definition), GPUC_ERROR_NOT_FOUND,
                       "no definition \"c\""),
           "a missing definition");
    tap_ok(gpuc_device_describe(device)->priority == 20, "priority is inherited");
    tap_ok(!gpuc_device_attribute(device, " multiprocessor_count", &value) && value.is_number &&
               value.number == 114 && same(value.text, "114"),
           "a number has a text");
    tap_ok(!gpuc_context_attribute(context, "toy:2", "COMPUTE_CAPABILITY", &value) &&
               same(value.text, "10.12"),
           "COMPUTE_CAPABILITY is made of its parts");
    tap_ok(!gpuc_device_attribute(device, "mood", &value) && same(value.text, "open") &&
               failed_with(gpuc_context_attribute(context, "toy:1", "MOOD", &value),
                           GPUC_ERROR_NOT_FOUND, "toy:1 has no attribute MOOD"),
           "an open device answers before its driver");
    tap_ok(failed_with(gpuc_device_attribute(device, "TOTAL_MEMROY", &value), GPUC_ERROR_NOT_FOUND,
                       "did you mean \"TOTAL_MEMORY\"?"),
           "a misspelt attribute gets a guess");
    gpuc_device_release(device);

    static const char *const reasons[] = {
        "device toy:0: Toy One\n  template big (devices_text:2) does not fit: MULTIPROCESSOR_COUNT "
        "is 40, not at least 100 (devices_text:2)\n",
        "template big (devices_text:2) fits: MULTIPROCESSOR_COUNT is 114, which is at least 100\n  "
        "  it wins, with priority 20\n    it opened\n",
        "it yields to big, which extends it",
        "override (devices_text:4) does not fit: COLOUR is \"green\", not \"blue\"",
        "override (devices_text:4) does not fit: cpu has no attribute COLOUR",
        "driver toy (devices_text:1): 3 devices"};
    for (size_t i = 0; i < LENGTH(reasons); i++)
        tap_ok(contains(explained(context), reasons[i]), "the explanation has reason %zu", i + 1);
    gpuc_context_release(context);
}

static void test_standing(void)
{
    gpuc_context *context =
        context_of(DEVICES("<template name='heir' extends='root'/><template name='other' "
                           "driver='cpu'/><template name='root' driver='cpu'/>"));
    tap_ok(
        same(opened(context, NULL), "cpu other") &&
            contains(explained(context), "of its own\n    it yields to other, which comes later") &&
            contains(explained(context), "it yields to heir, which extends it"),
        "each template that loses is told to whom, and why");
    gpuc_context_release(context);
}

/* A random forest of templates, in a random order, each with a range of multiprocessors. */
enum { FOREST = 7 };
typedef struct forest {
    int order[FOREST], parent[FOREST], least[FOREST], most[FOREST];
    bool refuses[FOREST];
} forest;

static int below(uint64_t *seed, int bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)(*seed >> 33) % bound;
}

static forest grow_forest(uint64_t seed, char *text, size_t size)
{
    forest trees = {0};
    for (int i = 0; i < FOREST; i++) {
        const int other = below(&seed, i + 1);
        trees.order[i] = trees.order[other];
        trees.order[other] = i;
        trees.parent[i] = below(&seed, i + 1) - 1;
        trees.least[i] = below(&seed, 4) ? 0 : below(&seed, 200);
        trees.most[i] = trees.least[i] + below(&seed, 600);
        trees.refuses[i] = below(&seed, 2);
    }
    FILE *out = fmemopen(text, size, "w");
    must(out, "write a forest");
    fputs("<devices><driver name='toy' plugin='toy'/>", out);
    for (int place = 0; place < FOREST; place++) {
        const int i = trees.order[place];
        fprintf(out, "<template name='t%d' priority='%d' driver='toy'", i, below(&seed, 3));
        if (trees.parent[i] >= 0)
            fprintf(out, " extends='t%d'", trees.parent[i]);
        fprintf(out,
                "><match attribute='16' min='%d' max='%d'/><define "
                "id='toy.refuse'>%d</define></template>",
                trees.least[i], trees.most[i], trees.refuses[i] ? GPUC_ERROR_DEVICE : 0);
    }
    fputs("</devices>", out);
    fclose(out);
    return trees;
}

/* The last that fits and that no other in the running extends; one that refuses drops out. */
static int reference_winner(const forest *trees, int processors)
{
    bool running[FOREST];
    for (int i = 0; i < FOREST; i++)
        running[i] = trees->least[i] <= processors && processors <= trees->most[i] &&
                     (trees->parent[i] < 0 || running[trees->parent[i]]);
    for (;;) {
        bool extended[FOREST] = {false};
        for (int i = 0; i < FOREST; i++)
            if (running[i] && trees->parent[i] >= 0)
                extended[trees->parent[i]] = true;
        int winner = -1;
        for (int place = 0; place < FOREST; place++)
            if (running[trees->order[place]] && !extended[trees->order[place]])
                winner = trees->order[place];
        if (winner < 0 || !trees->refuses[winner])
            return winner;
        running[winner] = false;
    }
}

static void test_random_forests(void)
{
    static const int processors[] = {40, 114, 200};
    int wrong = 0, winners = 0;
    for (uint64_t seed = 1; seed <= 300 && !wrong; seed++) {
        char text[4096], id[16], wanted[64];
        const forest trees = grow_forest(seed, text, sizeof text);
        gpuc_context *context = context_of(text);
        for (int toy = 0; toy < 3; toy++) {
            const int winner = reference_winner(&trees, processors[toy]);
            snprintf(id, sizeof id, "toy:%d", toy);
            snprintf(wanted, sizeof wanted, "%s t%d ", id, winner);
            wrong += !contains(opened(context, id), winner < 0 ? "error " : wanted);
            winners += winner >= 0;
        }
        if (wrong)
            tap_note("seed %d: %s", (int)seed, text);
        gpuc_context_release(context);
    }
    tap_ok(!wrong && winners > 450 && winners < 900,
           "random forests open with the reference's template (%d of 900 open)", winners);
}

int main(void)
{
    set_up();
    test_conditions();
    test_definitions();
    test_standing();
    test_random_forests();
    return tap_done();
}
