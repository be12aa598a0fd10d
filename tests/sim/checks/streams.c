/* Stream work is put off, keeps the order asked for, and is reported when it has none. */
#include "scene.h"

#include <pthread.h>
#include <semaphore.h>

static void check_deferral(void)
{
    scene s = new_scene();
    unsigned pageable = 5;
    MUST(cuMemcpyHtoDAsync(s.a, &pageable, sizeof pageable, s.first));
    pageable = 6;
    queue_add(&s, s.first, s.b, s.a, 10);
    MUST(cuMemcpyDtoHAsync(s.locked, s.b, BYTES, s.first));
    MUST(cuStreamSynchronize(s.second));
    tap_ok(s.locked[0] == 0, "work waits until its own stream is waited for");
    REFUSED(NOT_READY, cuStreamQuery(s.first), "the first poll finds it unfinished");
    tap_ok(!cuStreamQuery(s.first) && s.locked[0] == 15,
           "the next finds it done, from the pageable value at the call");
}

static void check_hazards(void)
{
    scene s = new_scene();
    queue_add(&s, s.first, s.b, s.a, 1);
    queue_add(&s, s.second, s.c, s.b, 1);
    tap_ok(finds_unordered_work() && reported("kernel add on stream"),
           "a missing event wait is reported");

    s = new_scene();
    queue_add(&s, s.first, s.b, s.a, 1);
    MUST(cuEventRecord(s.event, s.first));
    MUST(cuStreamWaitEvent(s.second, s.event, 0));
    queue_add(&s, s.second, s.c, s.b, 1);
    tap_ok(settled_word(s.c) == 2, "an event orders two streams");

    queue_add(&s, s.first, s.b, s.a, 5);
    MUST(cuStreamSynchronize(s.first));
    queue_add(&s, s.second, s.c, s.b, 1);
    tap_ok(settled_word(s.c) == 6, "so does a wait on the host");

    queue_add(&s, s.first, s.b, s.a, 1);
    queue_add(&s, s.second, s.c, s.b, 1);
    MUST(cuStreamSynchronize(s.first));
    tap_ok(finds_unordered_work(), "but not a wait that comes after both were queued");

    s = new_scene();
    MUST(cuEventRecord(s.event, s.first));
    queue_add(&s, s.first, s.b, s.a, 1);
    MUST(cuStreamWaitEvent(s.second, s.event, 0));
    MUST(cuMemsetD8Async(s.a + BYTES - 1, 1, 1, s.second));
    tap_ok(finds_unordered_work() && reported("offset 255"),
           "nor an event that was recorded too early");

    s = new_scene();
    MUST(cuMemsetD8(s.a, 1, BYTES));
    queue_add(&s, s.first, s.b, s.a, 1);
    tap_ok(finds_unordered_work(), "a blocking memset does not order a non-blocking stream");
}

static void check_harmless_overlap(void)
{
    scene s = new_scene();
    CUstream blocking;
    queue_add(&s, s.first, s.b, s.a, 1);
    queue_add(&s, s.second, s.c, s.a, 2);
    tap_ok(settled_word(s.c) == 2, "two streams may read the same memory");
    MUST(cuMemsetD2D8Async(s.a, 8, 1, 4, BYTES / 8, s.first));
    MUST(cuMemsetD2D8Async(s.a + 4, 8, 2, 4, BYTES / 8, s.second));
    tap_ok(settled_word(s.a + 4) == 0x02020202, "or write between each other's rows");
    MUST(cuLaunchKernel(s.count, 2, 1, 1, 10, 1, 1, 0, s.first, (void *[]){&s.b}, NULL));
    MUST(cuLaunchKernel(s.count, 2, 1, 1, 10, 1, 1, 0, s.second, (void *[]){&s.b}, NULL));
    tap_ok(settled_word(s.b) == 41, "or update it atomically");
    MUST(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    MUST(cuMemsetD32(s.a, 3, WORDS));
    queue_add(&s, blocking, s.b, s.a, 1);
    queue_add(&s, NULL, s.c, s.b, 1);
    tap_ok(settled_word(s.c) == 5, "a blocking stream takes turns with the legacy one");
}

static void check_lifetimes(void)
{
    scene s = new_scene();
    queue_add(&s, s.first, s.b, s.a, 1);
    MUST(cuStreamDestroy(s.first));
    tap_ok(settled_word(s.b) == 1, "work outlives its stream");
    REFUSED(INVALID_HANDLE, cuStreamQuery(s.first), "whose handle is dead");
    queue_add(&s, s.second, s.b, s.a, 1);
    MUST(cuMemFree(s.a));
    REFUSED(ILLEGAL_ADDRESS, cuCtxSynchronize(), "work does not outlive its memory");

    s = new_scene();
    queue_add(&s, s.first, s.b, s.a, 1);
    MUST(cuModuleUnload(s.module));
    REFUSED(ILLEGAL_ADDRESS, cuCtxSynchronize(), "or its module");

    s = new_scene();
    unsigned pageable[WORDS] = {0};
    queue_add(&s, s.first, s.b, (uintptr_t)pageable, 1);
    REFUSED(ILLEGAL_ADDRESS, cuCtxSynchronize(), "a kernel cannot reach pageable memory");
}

static void scribble(void *word)
{
    *(unsigned *)word = 7;
}

static void check_host_writes(void)
{
    scene s = new_scene();
    MUST(cuLaunchHostFunc(s.first, scribble, s.locked));
    MUST(cuMemcpyHtoDAsync(s.a, s.locked, BYTES, s.first));
    tap_ok(settled_word(s.a) == 7, "a host function may fill what the next copy reads");
    queue_add(&s, s.first, (uintptr_t)s.locked, s.a, 1);
    MUST(cuMemcpyHtoDAsync(s.b, s.locked, BYTES, s.first));
    tap_ok(settled_word(s.b) == 8, "so may a kernel");
    MUST(cuMemcpyHtoDAsync(s.a, s.locked, BYTES, s.first));
    scribble(s.locked + WORDS - 1);
    tap_ok(finds_unordered_work() && reported("the host"), "the host may not, until it has waited");
}

static void wait_for_gate(void *gate)
{
    sem_wait(gate);
}

static void call_driver(void *status)
{
    *(CUresult *)status = cuCtxSynchronize();
}

static void check_host_functions(void)
{
    scene s = new_scene();
    sem_t gate;
    CUresult status = CUDA_SUCCESS;
    sem_init(&gate, 0, 0);
    MUST(cuLaunchHostFunc(s.first, wait_for_gate, &gate));
    queue_add(&s, s.second, s.b, s.a, 1);
    bool is_held =
        cuStreamQuery(s.first) && !cuStreamSynchronize(s.second) && cuStreamQuery(s.first);
    sem_post(&gate);
    tap_ok(is_held && !cuStreamSynchronize(s.first),
           "a host function holds up its own stream alone");
    MUST(cuLaunchHostFunc(s.first, call_driver, &status));
    MUST(cuStreamSynchronize(s.first));
    REFUSED(NOT_PERMITTED, status, "it may not call the driver");
    unsigned word = 0;
    queue_add(&s, s.first, s.b + 4, s.a, 1);
    MUST(cuLaunchHostFunc(s.first, scribble, &word));
    tap_ok(cuStreamSynchronize(s.first) == CUDA_ERROR_ILLEGAL_ADDRESS && !word,
           "it is skipped after a fault");
}

enum { THREADS = 4, ROUNDS = 50 };

static void *count_from_thread(void *argument)
{
    scene *s = argument;
    CUstream own;
    unsigned word;
    MUST(cuCtxSetCurrent(s->context));
    MUST(cuStreamCreate(&own, CU_STREAM_NON_BLOCKING));
    for (int round = 0; round < ROUNDS; round++) {
        queue_add(s, s->first, s->b, s->b, 1);
        MUST(cuLaunchKernel(s->count, 1, 1, 1, 1, 1, 1, 0, own, (void *[]){&s->a}, NULL));
        MUST(cuLaunchHostFunc(own, scribble, &word));
        MUST(cuStreamSynchronize(round % 2 ? own : s->first));
    }
    MUST(cuStreamDestroy(own));
    return NULL;
}

static void check_threads(void)
{
    scene s = new_scene();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, count_from_thread, &s))
            tap_give_up("start a thread", "pthread_create failed");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    tap_ok(settled_word(s.a) == THREADS * ROUNDS && settled_word(s.b) == THREADS * ROUNDS,
           "threads share the driver");
}

int main(void)
{
    open_cards("h100");
    check_deferral();
    check_hazards();
    check_harmless_overlap();
    check_lifetimes();
    check_host_writes();
    check_host_functions();
    check_threads();
    return tap_done();
}
