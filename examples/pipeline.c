/* Copies its input to its output in capitals, through two slots that take turns. Each has
 * page-locked memory and a stream, so the device works on one while the host empties and refills
 * the other. */
#include "example.h"

enum { CHUNK = 1 << 16 };

GPUC_MAP(capital, uint8_t, (in(uint8_t, c)),
         { return (uint8_t)(c >= 'a' && c <= 'z' ? c - 32 : c); });

typedef struct slot {
    gpuc_stream *stream;
    gpuc_buffer *host, *work;
    size_t length; /* of the chunk that is in flight */
} slot;

static void drain(const slot *s)
{
    TRY(gpuc_stream_wait(s->stream));
    if (fwrite(gpuc_buffer_host(s->host), 1, s->length, stdout) != s->length)
        fail("the output cannot be written");
}

static bool refill(slot *s)
{
    s->length = fread(gpuc_buffer_host(s->host), 1, CHUNK, stdin);
    if (ferror(stdin))
        fail("the input cannot be read");
    const gpuc_view host = gpuc_view_slice(gpuc_buffer_view(s->host), 0, s->length);
    const gpuc_view work = gpuc_view_slice(gpuc_buffer_view(s->work), 0, s->length);
    TRY(gpuc_submit(s->stream, gpuc_cmd_copy(work, host, NULL)));
    TRY(gpuc_submit(s->stream, gpuc_cmd_transform(work, work, &capital, NULL)));
    TRY(gpuc_submit(s->stream, gpuc_cmd_copy(host, work, NULL)));
    return s->length;
}

int main(void)
{
    gpuc_device *device;
    slot slots[2] = {{0}};
    TRY(gpuc_device_open(NULL, NULL, &device));
    for (slot *s = slots; s < slots + 2; s++) {
        TRY(gpuc_stream_create(device, NULL, &s->stream));
        TRY(gpuc_buffer_create(device, GPUC_U8, CHUNK,
                               &(gpuc_buffer_options){.memory = GPUC_MEMORY_HOST}, &s->host));
        TRY(gpuc_buffer_create(device, GPUC_U8, CHUNK, NULL, &s->work));
    }
    for (int turn = 0;; turn = !turn) {
        const bool more = refill(&slots[turn]);
        drain(&slots[!turn]);
        if (!more)
            break;
    }
    for (slot *s = slots; s < slots + 2; s++) {
        gpuc_stream_release(s->stream);
        gpuc_buffer_release(s->host);
        gpuc_buffer_release(s->work);
    }
    gpuc_device_release(device);
    if (fflush(stdout))
        fail("the output cannot be written");
}
