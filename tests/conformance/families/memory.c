/* Kinds of buffer, and reading and writing through views. */
#include "../conformance.h"

#include <stdlib.h>

static gpuc_buffer *create(gpuc_type type, uint64_t count, gpuc_buffer_options options)
{
    gpuc_buffer *buffer;
    NEED(gpuc_buffer_create(suite.device, type, count, &options, &buffer));
    return buffer;
}

/* The memory is likely to be what an earlier trial left full of random bytes. */
static void starts_zeroed(gpuc_stream *other)
{
    const gpuc_buffer_options options = {.memory = trial.memory};
    const gpuc_view view = adopt(create(GPUC_BYTES(3), trial.count, options));
    const gpuc_view half = gpuc_view_slice(view, 0, trial.count / 2);
    memset(mirror(view).first, 0, 3 * trial.count);
    /* Zeros that came late would land on top of this. */
    const gpuc_command fill = gpuc_cmd_fill(half, random_element(view.type));
    MUST(gpuc_submit(other, fill));
    MUST(gpuc_stream_wait(other));
    expect(fill);
    compare();
    random_bytes(mirror(view).first, 3 * trial.count);
    upload();
}

static void write_and_read(gpuc_stream *stream, gpuc_type type)
{
    const gpuc_view view = operand(type, trial.count / 4);
    const elements list = mirror(view);
    const size_t bytes = list.count * list.size, spare = 16;
    uint8_t *written = need_memory(bytes + spare), *read = need_memory(bytes + spare);
    random_bytes(written, bytes + spare);
    memcpy(read + bytes, written + bytes, spare);
    upload();
    MUST(gpuc_write(stream, view, written, bytes + spare));
    for (uint64_t i = 0; i < list.count; i++)
        memcpy(at(list, i), written + i * list.size, list.size);
    compare();
    if (MUST(gpuc_read(stream, read, bytes + spare, view)))
        require(memcmp(read, written, bytes + spare) == 0, "what is read is not what was written");
    free(written);
    free(read);
}

/* The host writes and reads in place, with no call but the wait. */
static void share_with_host(gpuc_stream *stream, gpuc_view view, uint8_t *host)
{
    const elements list = mirror(view);
    const gpuc_view part = gpuc_view_slice(view, view.count / 3, view.count / 2);
    const gpuc_command scan = gpuc_cmd_scan(part, part, NULL);
    require(host != NULL, "the buffer has no host address");
    for (int round = 0; host && round < 2; round++) {
        random_bytes(list.first, list.count * list.size);
        memcpy(host, list.first, list.count * list.size);
        MUST(gpuc_submit(stream, scan));
        MUST(gpuc_stream_wait(stream));
        expect(scan);
        require(memcmp(host, list.first, list.count * list.size) == 0, "the host sees other bytes");
    }
}

static void free_wrapped(void *user, void *memory)
{
    (void)user;
    free(memory);
}

static void wrap_host_memory(gpuc_stream *stream)
{
    const size_t page = 4096, count = trial.count + 1;
    uint8_t *host = aligned_alloc(page, (4 * count + page - 1) / page * page);
    const gpuc_buffer_options options = {
        .memory = GPUC_MEMORY_HOST, .wrap = host, .release = free_wrapped};
    const gpuc_view view = adopt(create(GPUC_U32, count, options));
    require(gpuc_buffer_host(view.buffer) == host, "the buffer is not the caller's memory");
    share_with_host(stream, view, host);
}

static void wrap_device_memory(gpuc_stream *stream)
{
    trial.placement = EXACT;
    trial.memory = GPUC_MEMORY_DEVICE;
    const gpuc_view owner = dense_operand(GPUC_U32, trial.count + 1);
    upload();
    const gpuc_buffer_options options = {.wrap = gpuc_buffer_native(owner.buffer)};
    gpuc_buffer *wrapper = create(GPUC_U32, owner.count, options);
    MUST(gpuc_submit(stream,
                     gpuc_cmd_scan(gpuc_buffer_view(wrapper), gpuc_buffer_view(wrapper), NULL)));
    gpuc_buffer_release(wrapper);
    expect(gpuc_cmd_scan(owner, owner, NULL));
    compare();
}

static void cases(void)
{
    static const gpuc_type types[] = {GPUC_U8, GPUC_F64, GPUC_BYTES(12)};
    gpuc_stream *stream = gpuc_device_stream(suite.device), *other;
    NEED(gpuc_stream_create(suite.device, NULL, &other));
    SWEEP (DEEP, "a buffer starts zeroed, for every stream")
        starts_zeroed(other);
    gpuc_stream_release(other);

    for (size_t i = 0; i < LENGTH(types); i++)
        SWEEP (SAMPLED, "write and read views of %zu-byte elements", size_of(types[i]))
            write_and_read(stream, types[i]);
    SWEEP (SAMPLED, "the host and the device share page-locked memory") {
        const gpuc_buffer_options options = {.memory = GPUC_MEMORY_HOST};
        const gpuc_view view = adopt(create(GPUC_U64, trial.count + 1, options));
        share_with_host(stream, view, gpuc_buffer_host(view.buffer));
    }
    SWEEP (SAMPLED, "wrapped host memory is used in place")
        wrap_host_memory(stream);
    SWEEP (SAMPLED, "wrapped device memory is used in place, and not zeroed")
        wrap_device_memory(stream);
    SWEEP (SAMPLED, "a view of bytes as words") {
        trial.placement = ALIGNED;
        const gpuc_view bytes = dense_operand(GPUC_U8, 4 * trial.count + 4);
        const gpuc_view words = gpuc_view_as(gpuc_view_slice(bytes, 4, 4 * trial.count), GPUC_U32);
        check(gpuc_cmd_scan(words, words, NULL));
    }
}

FAMILY(memory, 0, NULL, cases);
