/* Indexes the lines of a text file: one task graph, replayed over each chunk.
 *
 *     lines [--chunk BYTES] FILE
 *
 * Like `wc`, it counts newlines, and the longest line may be a last one that has none. */
#include "gpucore.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TRY(call)                                              \
    do {                                                       \
        if (call) {                                            \
            fprintf(stderr, "lines: %s\n", gpuc_last_error()); \
            exit(1);                                           \
        }                                                      \
    } while (0)

/* What carries over from chunk to chunk. It stays on the device until the end. */
GPUC_STRUCT(summary, (), { uint64_t lines, longest, unfinished; });

GPUC_MAP(is_newline, bool, (in(uint8_t, c)), { return c == '\n'; });

/* The chunk's first line began earlier, so `carry` measures that one. */
GPUC_FOR_EACH(measure, (index(i), out(uint32_t, length), in(uint32_t, end)),
              { length[i] = i ? end[i] - end[i - 1] - 1 : 0; });

GPUC_FOR_EACH(carry,
              (out(summary, so_far), in(uint64_t, found), in(uint32_t, end), in(uint32_t, longest),
               parameter(uint64_t, size), uses(summary)),
              {
                  summary s = so_far[0];
                  const uint64_t first = s.unfinished + (found[0] ? end[0] : size);
                  s.lines += found[0];
                  s.longest = first > s.longest ? first : s.longest;
                  s.longest = longest[0] > s.longest ? longest[0] : s.longest;
                  s.unfinished = found[0] ? size - 1 - end[found[0] - 1] : first;
                  s.longest = s.unfinished > s.longest ? s.unfinished : s.longest;
                  so_far[0] = s;
              });

enum { FIND, MEASURE, LONGEST, CARRY, STEPS };

typedef struct indexer {
    gpuc_view text, ends, lengths, found, longest, so_far;
} indexer;

/* The work on a chunk of `size` bytes. The number of lines in it never comes to the host. */
static gpuc_command step(const indexer *x, int which, uint64_t size)
{
    const gpuc_view lengths = gpuc_view_counted(x->lengths, x->found);
    if (which == FIND)
        return gpuc_cmd_select(x->ends, x->found, gpuc_view_slice(x->text, 0, size),
                               &(gpuc_select_options){.predicate = &is_newline, .indices = true});
    if (which == MEASURE)
        return gpuc_cmd_for_each((gpuc_view[]){lengths, x->ends}, 2, &measure, NULL);
    if (which == LONGEST)
        return gpuc_cmd_reduce(x->longest, lengths, &(gpuc_reduce_options){.op = GPUC_MAX});
    return gpuc_cmd_for_each((gpuc_view[]){x->so_far, x->found, x->ends, x->longest}, 4, &carry,
                             &(gpuc_for_each_options){.parameter = gpuc_uint(size)});
}

static gpuc_view create(gpuc_device *device, gpuc_type type, uint64_t count, gpuc_memory memory)
{
    gpuc_buffer *buffer;
    TRY(gpuc_buffer_create(device, type, count, &(gpuc_buffer_options){.memory = memory}, &buffer));
    return gpuc_buffer_view(buffer);
}

static _Noreturn void fail_to_read(const char *path)
{
    fprintf(stderr, "lines: %s: %s\n", path, strerror(errno));
    exit(1);
}

static summary index_lines(gpuc_device *device, FILE *file, const char *path, uint64_t chunk,
                           uint64_t *bytes)
{
    const indexer x = {.text = create(device, GPUC_U8, chunk, GPUC_MEMORY_HOST),
                       .ends = create(device, GPUC_U32, chunk, GPUC_MEMORY_DEVICE),
                       .lengths = create(device, GPUC_U32, chunk, GPUC_MEMORY_DEVICE),
                       .found = create(device, GPUC_U64, 1, GPUC_MEMORY_DEVICE),
                       .longest = create(device, GPUC_U32, 1, GPUC_MEMORY_DEVICE),
                       .so_far = create(device, GPUC_TYPE_OF(summary), 1, GPUC_MEMORY_DEVICE)};
    gpuc_stream *stream = gpuc_device_stream(device);
    gpuc_graph *graph;
    gpuc_exec *exec;
    gpuc_node nodes[STEPS];
    TRY(gpuc_graph_create(device, &graph));
    for (int i = 0; i < STEPS; i++)
        TRY(gpuc_graph_add(graph, step(&x, i, chunk), i ? &nodes[i - 1] : NULL, i > 0, &nodes[i]));
    TRY(gpuc_graph_instantiate(graph, &exec));

    for (size_t size; (size = fread(gpuc_buffer_host(x.text.buffer), 1, chunk, file));
         *bytes += size) {
        if (size < chunk) {
            TRY(gpuc_exec_set(exec, nodes[FIND], step(&x, FIND, size)));
            TRY(gpuc_exec_set(exec, nodes[CARRY], step(&x, CARRY, size)));
        }
        TRY(gpuc_exec_launch(exec, stream));
        TRY(gpuc_stream_wait(stream));
    }
    if (ferror(file))
        fail_to_read(path);
    summary result;
    TRY(gpuc_read(stream, &result, sizeof result, x.so_far));

    gpuc_exec_release(exec);
    gpuc_graph_release(graph);
    const gpuc_view views[] = {x.text, x.ends, x.lengths, x.found, x.longest, x.so_far};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        gpuc_buffer_release(views[i].buffer);
    return result;
}

static void print_device(gpuc_device *device)
{
    const gpuc_device_info *info = gpuc_device_describe(device);
    gpuc_attribute value;
    printf("device %s (%s)\n", info->id, info->name);
    if (!gpuc_device_attribute(device, "VECTOR_WIDTH", &value) ||
        !gpuc_device_attribute(device, "WARP_SIZE", &value))
        printf("width %s\n", value.text);
    if (!gpuc_device_attribute(device, "THREADS", &value))
        printf("threads %s\n", value.text);
    else if (!gpuc_device_attribute(device, "MULTIPROCESSOR_COUNT", &value))
        printf("multiprocessors %s\n", value.text);
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    const char *path = NULL;
    long long chunk = 2 << 20;
    int paths = 0;
    for (int i = 1; i < argc; i++) {
        char *end = NULL;
        if (!strcmp(argv[i], "--chunk"))
            chunk = ++i < argc ? strtoll(argv[i], &end, 10) : 0;
        else
            path = argv[i], paths++;
        chunk = end && *end ? 0 : chunk;
    }
    if (paths != 1 || chunk < 1 || chunk > INT32_MAX) {
        fprintf(stderr, "usage: lines [--chunk BYTES] FILE    (BYTES from 1 to 2147483647)\n");
        return 2;
    }

    FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!file)
        fail_to_read(path);
    gpuc_device *device;
    TRY(gpuc_device_open(NULL, NULL, &device));
    uint64_t bytes = 0;
    const double start = seconds();
    const summary result = index_lines(device, file, path, (uint64_t)chunk, &bytes);
    const double elapsed = seconds() - start;
    printf("lines %" PRIu64 "\nlongest %" PRIu64 "\n", result.lines, result.longest);
    print_device(device);
    printf("GB/s %.2f\n", 1e-9 * (double)bytes / elapsed);
    gpuc_device_release(device);
    fclose(file);
}
