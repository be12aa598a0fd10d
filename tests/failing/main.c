/* Which causes each module meets on each device. */
#define _POSIX_C_SOURCE 200809L
#include "failing.h"

#define OF_A_CARD &allocations, &cuda_calls, &dying_driver, &full_card, &device_fault

static const struct {
    const char *device, *name;
    void (*module)(const cause *kind);
    const cause *causes[7];
} plan[] = {
    {"cpu", "opening", fail_opening, {&allocations, &threads, &file_operations}},
    {"cpu", "streams", fail_streams, {&allocations, &threads}},
    {"cpu", "task-graphs", fail_task_graphs, {&allocations, &threads}},
    {"cpu", "templates", fail_templates, {&allocations, &file_operations}},
    {"cpu", "sparse-graphs", fail_sparse_graphs, {&allocations}},
    {"cpu",
     "graph-files",
     fail_graph_files,
     {&allocations, &threads, &file_operations, &interruptions, &full_disk}},
    {"cpu", "trace", fail_trace, {&allocations, &file_operations, &full_disk}},
    {"toy", "streams", fail_streams, {&allocations, &threads}},
    {"toy", "task-graphs", fail_task_graphs, {&allocations}},
    {"cuda", "opening", fail_opening, {&allocations, &cuda_calls, &dying_driver, &full_card}},
    {"cuda", "streams", fail_streams, {OF_A_CARD}},
    {"cuda", "task-graphs", fail_task_graphs, {OF_A_CARD}},
    {"cuda", "trace", fail_trace, {&cuda_calls}},
    {"cuda", "sparse-graphs", fail_sparse_graphs, {&full_card, &device_fault}},
    {"cuda", "sparse-search", fail_sparse_search, {&allocations, &cuda_calls}},
    {"cuda", "graph-files", fail_graph_files, {&full_card}},
    {"cuda",
     "kernel-cache",
     fail_kernel_cache,
     {&allocations, &file_operations, &full_disk, &read_only_cache}},
    {"opencl", "opening", fail_opening, {&allocations, &threads, &opencl_calls}},
    {"opencl", "streams", fail_streams, {&allocations, &opencl_calls, &opencl_thread_calls}},
    {"opencl", "task-graphs", fail_task_graphs, {&allocations, &opencl_calls}}};

static struct {
    const char *name;
    char *value;
} replaced[4];
static size_t replaced_count;

void set_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    replaced[replaced_count].name = name;
    replaced[replaced_count++].value = strdup(old ? old : "");
    NEED(setenv(name, value, 1));
}

/* To gpucore, an empty variable is unset. */
static void tidy_up(void)
{
    while (replaced_count) {
        replaced_count--;
        NEED(setenv(replaced[replaced_count].name, replaced[replaced_count].value, 1));
        free(replaced[replaced_count].value);
    }
    remove_files();
}

static bool is_listed(const char *name, char **list)
{
    while (*list && strcmp(*list, name) != 0)
        list++;
    return *list;
}

int main(int count, char **arguments)
{
    if (count < 2)
        tap_give_up("the command line names a device", "usage: failing DEVICE [MODULE]...");
    device_name = arguments[1];
    load_opencl_layer();
    for (size_t i = 0; i < LENGTH(plan); i++)
        if (!strcmp(plan[i].device, device_name) &&
            (count == 2 || is_listed(plan[i].name, arguments + 2)))
            for (const cause *const *kind = plan[i].causes; *kind; kind++) {
                plan[i].module(*kind);
                tidy_up();
            }
    return end_report();
}
