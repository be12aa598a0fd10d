/* What the tests of the runtime share. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "../../gpucore.h"
#include "tap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* For a call that only sets the scene. */
#define NEED(call) ((call) ? tap_give_up(#call, gpuc_last_error()) : (void)0)

/* A devices_text that gives every device these definitions. */
#define DEFINE_EVERYWHERE(definitions)                                              \
    "<devices version='1'><override><match attribute='NAME' glob='*'/>" definitions \
    "</override></devices>"

/* With this, the CPU queues even the smallest command. */
#define NOTHING_INLINE DEFINE_EVERYWHERE("<define id='cpu.inline_bytes'>0</define>")

/* Turns a deadlock into a failure. Nothing is timed against it. */
__attribute__((constructor)) static void start_watchdog(void)
{
    alarm(600);
}

/* Runs `tests` for each device that the command line names. */
static inline int for_each_device(int count, char **arguments, void (*tests)(const char *name))
{
    if (count < 2)
        tap_give_up("the command line names a device", "usage: TEST DEVICE...");
    for (int i = 1; i < count; i++) {
        printf("# on %s\n", arguments[i]);
        tests(arguments[i]);
    }
    return tap_done();
}

/* The device holds its context. */
static inline gpuc_device *open_device(const char *name, const gpuc_context_options *options)
{
    gpuc_context *context;
    gpuc_device *device;
    NEED(gpuc_context_create(options, &context));
    NEED(gpuc_device_open(context, name, &device));
    gpuc_context_release(context);
    return device;
}

static inline gpuc_view new_view(gpuc_device *device, gpuc_type type, uint64_t count)
{
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(device, type, count, NULL, &buffer));
    return gpuc_buffer_view(buffer);
}

static inline gpuc_stream *new_stream(gpuc_device *device)
{
    gpuc_stream *stream;
    NEED(gpuc_stream_create(device, NULL, &stream));
    return stream;
}

/* A graph in which each command follows the one before. */
static inline gpuc_graph *new_chain(gpuc_device *device, const gpuc_command *commands, size_t count,
                                    gpuc_node *nodes)
{
    gpuc_graph *graph;
    NEED(gpuc_graph_create(device, &graph));
    for (size_t i = 0; i < count; i++)
        NEED(gpuc_graph_add(graph, commands[i], i ? &nodes[i - 1] : NULL, i != 0, &nodes[i]));
    return graph;
}

static inline gpuc_exec *new_exec(gpuc_graph *graph)
{
    gpuc_exec *exec;
    NEED(gpuc_graph_instantiate(graph, &exec));
    return exec;
}

/* The bits of one element, of up to 8 bytes. */
static inline uint64_t element(gpuc_stream *stream, gpuc_view view, uint64_t index)
{
    uint64_t bits = 0;
    NEED(gpuc_read(stream, &bits, sizeof bits, gpuc_view_slice(view, index, 1)));
    return bits;
}

static inline uint64_t last_element(gpuc_stream *stream, gpuc_view view)
{
    return element(stream, view, view.count - 1);
}

/* Adds to the one element of `counter`. */
static inline gpuc_command cmd_add(gpuc_view counter, int64_t amount)
{
    return gpuc_cmd_scan(counter, counter, &(gpuc_scan_options){.initial = gpuc_int(amount)});
}

/* Whether `text` has each of `words`, which are separated by '|'. */
static inline bool mentions(const char *text, const char *words)
{
    for (char word[100]; *words; words += *words == '|') {
        const int length = (int)strcspn(words, "|");
        snprintf(word, sizeof word, "%.*s", length, words);
        if (!strstr(text, word))
            return false;
        words += length;
    }
    return true;
}

/* Whether a call failed in the way that it should, with these words in its message. */
static inline bool failed_with(gpuc_status status, gpuc_status wanted, const char *words)
{
    if (status == wanted && mentions(gpuc_last_error(), words))
        return true;
    tap_note("wanted status %d and \"%s\"; got %d and \"%s\"", wanted, words, status,
             status ? gpuc_last_error() : "");
    return false;
}

#define FAILS(call, status, words) tap_ok(failed_with(call, status, words), "refused: %s", #call)
#define REFUSED(call, words) \
    tap_ok(failed_with(call, GPUC_ERROR_ARGUMENT, words), "refused: %s", #call)

/* An allocator that counts, and gives up if a block has been written past its end. */
typedef struct ledger {
    atomic_long calls, live;
} ledger;

enum { LEDGER_GUARD = 256, LEDGER_FILL = 0xa5 };

/* A block's size is kept behind its guard. */
static inline char *ledger_size_place(void *memory)
{
    return (char *)memory + malloc_usable_size(memory) - sizeof(size_t);
}

static inline void *ledger_allocate(void *user, size_t size, size_t alignment)
{
    ledger *book = user;
    book->calls++;
    void *memory =
        aligned_alloc(alignment, ((size + LEDGER_GUARD + sizeof size) / alignment + 1) * alignment);
    if (!memory)
        return NULL;
    book->live++;
    memcpy(ledger_size_place(memory), &size, sizeof size);
    return memset(memory, LEDGER_FILL, size + LEDGER_GUARD);
}

static inline void ledger_free(void *user, void *memory)
{
    if (!memory)
        return;
    size_t size;
    memcpy(&size, ledger_size_place(memory), sizeof size);
    for (size_t i = 0; i < LEDGER_GUARD; i++)
        if (((const unsigned char *)memory)[size + i] != LEDGER_FILL)
            tap_give_up("a block of host memory is written within its bounds", "its guard changed");
    ((ledger *)user)->live--;
    free(memory);
}

static inline gpuc_context_options counted_by(ledger *book)
{
    return (gpuc_context_options){.allocate = ledger_allocate, .free = ledger_free, .user = book};
}

#endif
