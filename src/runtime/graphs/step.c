#include "graph.h"

enum { GPUC__COMMAND_WORDS = sizeof(gpuc_command) / 8 };

static void gpuc__each_named(const gpuc_command *command, void (*visit)(void *))
{
    for (int slot = 0; slot < GPUC_MAX_VIEWS; slot++) {
        visit(command->views[slot].buffer);
        visit(command->views[slot].count_buffer);
    }
    visit(command->event);
}

GPUC__SHARED void gpuc__step_command(const gpuc__step *step, gpuc_command *command)
{
    const uint64_t *word = (const uint64_t *)(step + 1);
    gpuc__clear(command, sizeof *command);
    for (size_t i = 0; i < GPUC__LENGTH(step->kept); i++)
        for (uint64_t bits = step->kept[i]; bits; bits &= bits - 1)
            memcpy((char *)command + 8 * (64 * i + (size_t)__builtin_ctzll(bits)), word++, 8);
    command->graph = step->body;
}

static void gpuc__step_destroy(gpuc__object *object)
{
    gpuc__step *step = (gpuc__step *)object;
    gpuc_command command;
    gpuc__step_command(step, &command);
    gpuc__each_named(&command, gpuc__release);
    gpuc__release(step->body);
    gpuc__free_child(step->device, step);
}

static gpuc_status gpuc__take_body(gpuc__step *step, gpuc_graph *graph)
{
    const gpuc_kind kind = step->job.task.kind;
    if (graph->order)
        gpuc__retain(step->body = graph);
    else
        GPUC__TRY(gpuc__graph_freeze(graph, &step->body));
    if (step->body->bulk.depth == GPUC_MAX_NESTING)
        return gpuc__refuse("%s: graph has others nested %d deep in it, which is the most",
                            gpuc__kind_name(kind), GPUC_MAX_NESTING);
    if (kind != GPUC_CMD_GRAPH && step->body->bulk.leaves_device)
        return gpuc__refuse("%s: body has a host, record or wait node, which no body may",
                            gpuc__kind_name(kind));
    return GPUC_OK;
}

GPUC__SHARED gpuc_status gpuc__step_create(gpuc_device *device, const gpuc_command *command,
                                           gpuc__step **step)
{
    gpuc__step head = {.device = device};
    GPUC__TRY(gpuc__job_prepare(device, command, &head.job));
    uint64_t words[GPUC__COMMAND_WORDS];
    size_t count = 0;
    for (size_t i = 0; i < GPUC__COMMAND_WORDS; i++) {
        memcpy(&words[count], (const char *)command + 8 * i, 8);
        if (words[count]) {
            head.kept[i / 64] |= UINT64_C(1) << i % 64;
            count++;
        }
    }
    const gpuc_status status = command->graph ? gpuc__take_body(&head, command->graph) : GPUC_OK;
    gpuc__step *made =
        status ? NULL
               : (gpuc__step *)gpuc__allocate_aligned(device->host, sizeof head + 8 * count, 16);
    if (!made) {
        gpuc__release(head.body);
        return status ? status : GPUC_ERROR_MEMORY;
    }
    *made = head;
    memcpy(made + 1, words, 8 * count);
    gpuc__object_init(&made->object, gpuc__step_destroy);
    gpuc__retain(device);
    gpuc__each_named(command, gpuc__retain);
    if (command->kind == GPUC_CMD_RECORD)
        gpuc__event_leave_capture(command->event, false);
    *step = made;
    return GPUC_OK;
}
