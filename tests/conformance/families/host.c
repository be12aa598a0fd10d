/* Host commands: their thread, and their place among the device's work. */
#include "../conformance.h"

#include <pthread.h>

typedef struct errand {
    uint32_t *words;
    uint64_t count;
    pthread_t caller;
    unsigned calls, calls_in_caller;
} errand;

static uint32_t changed(uint32_t word)
{
    return 3 * word + 1;
}

static void change_words(void *user)
{
    errand *self = user;
    self->calls++;
    self->calls_in_caller += pthread_equal(pthread_self(), self->caller) != 0;
    for (uint64_t i = 0; i < self->count; i++)
        self->words[i] = changed(self->words[i]);
}

static void reference(const gpuc_command *command)
{
    const elements words = mirror(command->views[0]);
    for (uint64_t i = 0; i < words.count; i++)
        put(words, i, (number){changed((uint32_t)get(words, i).bits)});
}

/* The callback must see the first fill and not the second, and the copy must see the callback. */
static void between_commands(bool as_node)
{
    gpuc_stream *stream = gpuc_device_stream(suite.device);
    trial.memory = GPUC_MEMORY_HOST;
    const gpuc_view shared = dense_operand(GPUC_U32, suite.budget->sampled);
    trial.memory = GPUC_MEMORY_DEVICE;
    errand self = {(uint32_t *)gpuc_buffer_host(shared.buffer) + shared.offset, shared.count,
                   .caller = pthread_self()};
    const gpuc_host_options touched = {.writes = &shared, .write_count = 1};
    const gpuc_command commands[] = {
        gpuc_cmd_fill(gpuc_view_slice(shared, 9, shared.count - 9), gpuc_int(5)),
        gpuc_cmd_host(change_words, &self, &touched),
        gpuc_cmd_fill(gpuc_view_slice(shared, 0, 4), gpuc_int(7)),
        gpuc_cmd_copy(dense_operand(GPUC_U32, shared.count), shared, NULL)};
    gpuc_node nodes[LENGTH(commands)];
    gpuc_exec *exec = as_node ? exec_of(commands, LENGTH(commands), nodes) : NULL;
    upload();
    for (int round = 0; round < 3; round++) {
        const bool calls = round != 1;
        if (exec && MUST(gpuc_exec_enable(exec, nodes[1], calls)))
            MUST(gpuc_exec_launch(exec, stream));
        for (size_t i = 0; i < LENGTH(commands); i++)
            if ((calls || i != 1) && (exec || MUST(gpuc_submit(stream, commands[i]))))
                expect(commands[i]);
        compare();
    }
    require(self.calls == 2, "the callback ran %u times, and should have twice", self.calls);
    require(!self.calls_in_caller, "the callback ran in the caller's thread");
    gpuc_exec_release(exec);
}

static void cases(void)
{
    SWEEP (ONCE, "a host command runs between its neighbours, in another thread")
        between_commands(false);
    SWEEP (ONCE, "a host node runs between its neighbours, at each launch unless disabled")
        between_commands(true);
}

FAMILY(host, GPUC_CMD_HOST, reference, cases);
