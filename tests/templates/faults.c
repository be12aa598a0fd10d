/* Every allocation of the catalog's fails in turn, once and for good: nothing may leak or go wrong.
 */
#include "fixture.h"

typedef struct budget {
    long calls, failing, live;
    bool for_good;
} budget;

static void *allocate(void *user, size_t size, size_t alignment)
{
    budget *state = user;
    const long call = __atomic_fetch_add(&state->calls, 1, __ATOMIC_RELAXED);
    void *memory = NULL;
    if (call == state->failing || (state->for_good && call > state->failing) ||
        posix_memalign(&memory, alignment, size))
        return NULL;
    __atomic_fetch_add(&state->live, 1, __ATOMIC_RELAXED);
    return memory;
}

static void release(void *user, void *memory)
{
    __atomic_fetch_sub(&((budget *)user)->live, 1, __ATOMIC_RELAXED);
    free(memory);
}

/* Each call gives the right answer or GPUC_ERROR_MEMORY, and after one failure the next try works.
 */
static bool use(gpuc_context *context, const budget *state)
{
    const gpuc_device_info *devices;
    const char *description = "", *text = "";
    size_t count = 0;
    bool right = true;
    for (int try = 0; try < 2; try++) {
        description = opened(context, "toy:1");
        const gpuc_status listing = gpuc_context_devices(context, &devices, &count);
        const gpuc_status explaining = gpuc_context_explain(context, &text);
        right &=
            !strncmp(description, "error 2: ", 9) || same(description, "toy:1 helped a=1|2 b=3");
        right &=
            listing ? listing == GPUC_ERROR_MEMORY : count == 4 && same(devices[0].id, "toy:1");
        right &= explaining ? explaining == GPUC_ERROR_MEMORY : contains(text, "device toy:2");
        if (state->for_good || (!listing && !explaining && *description == 't'))
            return right;
    }
    return false;
}

/* The padding moves the ends of the arena's blocks, so that different takes from it fail. */
static bool survives(budget *state, int padding)
{
    static char text[1 << 16];
    snprintf(text, sizeof text,
             DEVICES("%*s<override><match attribute='COLOUR' glob='g*'/><define "
                     "id='b'>3</define></override>"),
             padding, "");
    const gpuc_context_options options = {.allocate = allocate,
                                          .free = release,
                                          .log = keep_log,
                                          .user = state,
                                          .devices_text = text};
    gpuc_context *context = NULL;
    logged[0] = 0;
    const gpuc_status status = gpuc_context_create(&options, &context);
    const bool right = status ? status == GPUC_ERROR_MEMORY : use(context, state);
    gpuc_context_release(context);
    if (!right || state->live)
        tap_note("padding %d, allocation %ld, %ld leaked: %s", padding, state->failing, state->live,
                 gpuc_last_error());
    return right && !state->live;
}

int main(void)
{
    set_up();
    must(!mkdir(path_of("devices.d"), 0700), "make a folder");
    put("devices.xml", TOYS("<template name='root' driver='toy' priority='20'><match "
                            "attribute='16' min='100'/><define id='a'>1,2</define></template>"));
    put("devices.d/more.xml",
        DEVICES("<template name='helped' extends='root' plugin='helper'/><template name='lost' "
                "extends='helped' plugin='absent'/>"));
    for (int for_good = 0; for_good < 2; for_good++) {
        bool right = true;
        long runs = 0;
        for (int padding = 22 << 10; right && padding < 31 << 10; padding += 400) {
            bool reached = true;
            for (long failing = 0; right && reached; failing++, runs++) {
                budget state = {0, failing, 0, for_good};
                right = survives(&state, padding);
                reached = state.calls > failing;
            }
        }
        tap_ok(right && runs > 500, "%ld runs with an allocation that fails %s", runs,
               for_good ? "for good" : "once");
    }
    return tap_done();
}
