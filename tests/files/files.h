/* What the tests of files share. Each works in a folder of its own, which it leaves empty. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "../support/fixture.h"

#include <dirent.h>
#include <inttypes.h>
#include <math.h>

static char folder[] = "build/tests/files-XXXXXX", warnings[8192];
static gpuc_device *device;
static gpuc_stream *stream;

/* The path stays valid for the next three calls. */
static inline const char *path_of(const char *name)
{
    static char paths[4][512];
    static size_t next;
    char *path = paths[next++ % LENGTH(paths)];
    snprintf(path, sizeof *paths, "%s/%s", folder, name);
    return path;
}

/* Returns how many there were. */
static inline int remove_files(void)
{
    int count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += !unlink(path_of(entry->d_name));
    if (listing)
        closedir(listing);
    return count;
}

static inline void note_warning(void *user, gpuc_log_level level, const char *message)
{
    const size_t used = strlen(warnings);
    (void)user;
    if (level == GPUC_LOG_WARNING && strstr(message, folder))
        snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

static inline int run_tests(int count, char **arguments, void (*tests)(void))
{
    if (count != 2 || !mkdtemp(folder))
        tap_give_up("there are a device and a folder",
                    "usage: TEST DEVICE, from the project's root");
    device = open_device(arguments[1], &(gpuc_context_options){.log = note_warning});
    stream = gpuc_device_stream(device);
    tests();
    gpuc_device_release(device);
    remove_files();
    rmdir(folder);
    return tap_done();
}

static inline FILE *create_file(const char *name)
{
    FILE *file = fopen(path_of(name), "w");
    if (!file)
        tap_give_up("a file can be made", name);
    return file;
}

static inline const char *put(const char *name, const char *text)
{
    FILE *file = create_file(name);
    fputs(text, file);
    fclose(file);
    return path_of(name);
}

/* The start of a file, until the next call. */
static inline const char *text_of(const char *name)
{
    static char text[4096];
    FILE *file = fopen(path_of(name), "r");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    return text;
}

static inline bool same_text(const char *got, const char *expected)
{
    if (strcmp(got, expected) != 0)
        tap_note("got      \"%s\"\n# expected \"%s\"", got, expected);
    return !strcmp(got, expected);
}

static inline void *room_for(uint64_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        tap_give_up("there is memory", "calloc failed");
    return memory;
}

/* The caller frees it. */
static inline void *copy_of(gpuc_view view)
{
    void *copy = room_for(view.count, GPUC_TYPE_SIZE(view.type));
    NEED(gpuc_read(stream, copy, view.count * GPUC_TYPE_SIZE(view.type), view));
    return copy;
}

static inline gpuc_view view_of(gpuc_type type, const void *values, uint64_t count)
{
    const gpuc_view view = new_view(device, type, count);
    NEED(gpuc_write(stream, view, values, count * GPUC_TYPE_SIZE(type)));
    return view;
}

/* In the file's own ids. */
typedef struct edge {
    int64_t source, target;
    uint64_t weight; /* its bits */
} edge;

/* In stored order. The caller frees them. */
static inline edge *edges_of(gpuc_sparse *graph, gpuc_view id_view)
{
    const gpuc_view weight_view = gpuc_sparse_edge_data(graph, 0);
    const size_t size = GPUC_TYPE_SIZE(weight_view.type);
    gpuc_topology held;
    NEED(gpuc_sparse_topology(stream, &held, graph, GPUC_CSR));
    uint32_t *offsets = copy_of(held.offsets), *targets = copy_of(held.destinations);
    int64_t *ids = id_view.buffer ? copy_of(id_view) : NULL;
    char *weights = weight_view.buffer ? copy_of(weight_view) : NULL;
    edge *edges = room_for(held.destinations.count, sizeof *edges);
    for (uint32_t row = 0; row < held.rows; row++) {
        for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++) {
            edges[i].source = ids ? ids[row] : row + 1;
            edges[i].target = ids ? ids[targets[i]] : targets[i] + 1;
            if (weights)
                memcpy(&edges[i].weight, weights + i * size, size);
        }
    }
    free(offsets), free(targets), free(ids), free(weights);
    return edges;
}

static inline uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double real_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* SplitMix64, from a fixed seed. */
static inline uint64_t random_bits(void)
{
    static uint64_t state = 5;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* The slow tests set this, to repeat the random ones so many times more. */
static inline uint64_t effort(void)
{
    const char *text = getenv("EFFORT");
    return text ? strtoull(text, NULL, 10) : 1;
}

#endif
