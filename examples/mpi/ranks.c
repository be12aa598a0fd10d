/* Sorts and then scans one array that is spread over MPI's ranks, each of which has a device:
 *
 *     mpicc -O2 -I. examples/mpi/ranks.c -lm && mpirun -n 4 ./a.out
 *
 * It prints every sorted number with its running sum, the same for any number of ranks. */
#define GPUCORE_IMPLEMENTATION
#include "../example.h"

#include <inttypes.h>
#include <mpi.h>
#include <string.h>

enum { TOTAL = 30000, SAMPLES = 16 }; /* numbers in all, and that each rank offers as splitters */

static int rank, ranks;
static gpuc_device *device;
static gpuc_stream *stream;

/* The ranks of one machine take its best driver's devices in turn, unless GPUCORE_DEVICE names one.
 */
static void open_own_device(void)
{
    MPI_Comm machine;
    int local;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local);
    MPI_Comm_free(&machine);
    gpuc_context *context;
    const gpuc_device_info *devices;
    size_t count, alike = 1;
    TRY(gpuc_context_create(NULL, &context));
    TRY(gpuc_context_devices(context, &devices, &count));
    while (alike < count && devices[alike].template_name &&
           !strcmp(devices[alike].driver, devices[0].driver))
        alike++;
    TRY(gpuc_device_open(
        context, getenv("GPUCORE_DEVICE") ? NULL : devices[(size_t)local % alike].id, &device));
    gpuc_context_release(context);
    stream = gpuc_device_stream(device);
}

/* Where each rank's share of this one's sorted numbers starts, by splitters that all agree on. */
static int *find_starts(gpuc_view sorted, const uint32_t *numbers)
{
    uint32_t *samples = resize(NULL, (size_t)ranks * SAMPLES * sizeof *samples), own[SAMPLES];
    for (uint64_t i = 0; i < SAMPLES; i++)
        own[i] = sorted.count ? numbers[i * sorted.count / SAMPLES] : 0;
    MPI_Allgather(own, SAMPLES, MPI_UINT32_T, samples, SAMPLES, MPI_UINT32_T, MPI_COMM_WORLD);
    const gpuc_view all = upload(device, GPUC_U32, samples, (uint64_t)ranks * SAMPLES);
    const gpuc_view places = new_view(device, GPUC_I32, (uint64_t)ranks);
    TRY(gpuc_submit(stream, gpuc_cmd_sort(all, all, NULL)));
    TRY(gpuc_submit(stream,
                    gpuc_cmd_lower_bound(places, sorted, gpuc_view_every(all, SAMPLES), NULL)));
    int *starts = fetch(stream, places);
    free(samples);
    gpuc_buffer_release(all.buffer);
    gpuc_buffer_release(places.buffer);
    return starts;
}

/* Takes the view over, and gives this rank's part of the sorted whole. */
static gpuc_view sort_across(gpuc_view own)
{
    TRY(gpuc_submit(stream, gpuc_cmd_sort(own, own, NULL)));
    uint32_t *sent = fetch(stream, own);
    int *starts = find_starts(own, sent),
        *counts = resize(NULL, 3 * (size_t)ranks * sizeof *counts);
    int *coming = counts + ranks, *places = coming + ranks, total = 0;
    for (int i = 0; i < ranks; i++)
        counts[i] = (i + 1 < ranks ? starts[i + 1] : (int)own.count) - starts[i];
    MPI_Alltoall(counts, 1, MPI_INT, coming, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < ranks; total += coming[i++])
        places[i] = total;
    uint32_t *received = resize(NULL, (size_t)total * sizeof *received);
    MPI_Alltoallv(sent, counts, starts, MPI_UINT32_T, received, coming, places, MPI_UINT32_T,
                  MPI_COMM_WORLD);
    const gpuc_view part = upload(device, GPUC_U32, received, (uint64_t)total);
    TRY(gpuc_submit(stream, gpuc_cmd_sort(part, part, NULL)));
    free(sent);
    free(starts);
    free(counts);
    free(received);
    gpuc_buffer_release(own.buffer);
    return part;
}

/* A rank's scan starts from the total of the ranks before it. */
static gpuc_view scan_across(gpuc_view part)
{
    const gpuc_view sums = new_view(device, GPUC_U64, part.count),
                    total = new_view(device, GPUC_U64, 1);
    uint64_t own, before = 0;
    TRY(gpuc_submit(stream, gpuc_cmd_reduce(total, part, NULL)));
    TRY(gpuc_read(stream, &own, sizeof own, total));
    MPI_Exscan(&own, &before, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    TRY(gpuc_submit(
        stream,
        gpuc_cmd_scan(sums, part, &(gpuc_scan_options){.initial = gpuc_uint(rank ? before : 0)})));
    gpuc_buffer_release(total.buffer);
    return sums;
}

/* The first rank prints for all, since MPI does not order their outputs. */
static void print_in_order(gpuc_view part, gpuc_view sums)
{
    uint32_t *numbers = resize(fetch(stream, part), TOTAL * sizeof *numbers);
    uint64_t *running = resize(fetch(stream, sums), TOTAL * sizeof *running);
    int count = (int)part.count;
    if (rank) {
        MPI_Send(numbers, count, MPI_UINT32_T, 0, 0, MPI_COMM_WORLD);
        MPI_Send(running, count, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    }
    for (int from = 0; !rank && from < ranks; from++) {
        if (from) {
            MPI_Status status;
            MPI_Recv(numbers, TOTAL, MPI_UINT32_T, from, 0, MPI_COMM_WORLD, &status);
            MPI_Recv(running, TOTAL, MPI_UINT64_T, from, 0, MPI_COMM_WORLD, &status);
            MPI_Get_count(&status, MPI_UINT64_T, &count);
        }
        for (int i = 0; i < count; i++)
            printf("%" PRIu32 " %" PRIu64 "\n", numbers[i], running[i]);
    }
    free(numbers);
    free(running);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    open_own_device();
    const uint64_t first = (uint64_t)(TOTAL * (int64_t)rank / ranks),
                   end = (uint64_t)(TOTAL * (int64_t)(rank + 1) / ranks);
    const gpuc_view own = new_view(device, GPUC_U32, end - first);
    TRY(gpuc_submit(stream, gpuc_cmd_random(own, 1, &(gpuc_random_options){.first = first})));
    const gpuc_view part = sort_across(own), sums = scan_across(part);
    fprintf(stderr, "rank %d has %" PRIu64 " numbers on %s\n", rank, part.count,
            gpuc_device_describe(device)->id);
    print_in_order(part, sums);
    gpuc_buffer_release(part.buffer);
    gpuc_buffer_release(sums.buffer);
    gpuc_device_release(device);
    MPI_Finalize();
}
