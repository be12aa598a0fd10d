/* The list of rows, the device, and a row's buffers. */
#include "harness.h"

#include <atomic>
#include <cstdlib>
#include <malloc.h>
#include <stdexcept>

void require(gpuc_status status)
{
    if (status)
        throw std::runtime_error(gpuc_last_error());
}

std::vector<Row> &all_rows()
{
    static std::vector<Row> rows;
    return rows;
}

Rows::Rows(std::initializer_list<Row> rows)
{
    all_rows().insert(all_rows().end(), rows);
}

static std::atomic<uint64_t> held_bytes, peak_bytes;

static void *counted_allocate(void *, size_t size, size_t alignment)
{
    void *memory;
    if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size))
        return nullptr;
    const uint64_t held = held_bytes += malloc_usable_size(memory);
    uint64_t peak = peak_bytes;
    while (peak < held && !peak_bytes.compare_exchange_weak(peak, held)) {
    }
    return memory;
}

static void counted_free(void *, void *memory)
{
    held_bytes -= malloc_usable_size(memory);
    free(memory);
}

uint64_t bytes_allocated_by(const std::function<void()> &work)
{
    const uint64_t before = held_bytes;
    peak_bytes = before;
    work();
    return peak_bytes - before;
}

std::shared_ptr<gpuc_device> open_device(const char *name)
{
    gpuc_context_options options = {};
    options.allocate = counted_allocate;
    options.free = counted_free;
    options.forbid_staging = 1;
    gpuc_context *context;
    require(gpuc_context_create(&options, &context));
    const std::shared_ptr<gpuc_context> held(context, gpuc_context_release);
    gpuc_device *device;
    require(gpuc_device_open(context, name, &device));
    return {device, gpuc_device_release};
}

std::string attribute(gpuc_device *device, const char *name)
{
    gpuc_attribute value;
    require(gpuc_device_attribute(device, name, &value));
    return value.text;
}

Bench::Bench(gpuc_device *on, size_t elements) : device(on), count(elements)
{
    gpuc_stream *created;
    require(gpuc_stream_create(device, nullptr, &created));
    stream.reset(created, gpuc_stream_release);
}

gpuc_view Bench::allocate(gpuc_type type, size_t elements)
{
    gpuc_buffer_options options = {};
    options.uninitialized = 1;
    gpuc_buffer *buffer;
    require(gpuc_buffer_create(device, type, elements, &options, &buffer));
    buffers.emplace_back(buffer, gpuc_buffer_release);
    return gpuc_buffer_view(buffer);
}

void Bench::ours(const gpuc_command &command)
{
    gpuc_command_info info;
    require(gpuc_command_check(device, command, &info));
    scratch_bytes = info.scratch_bytes;
    /* Like the peers: those on the CPU return with the result, and those on a card only queue. */
    const auto run = [command, on = stream.get(), waits = !platform::is_card] {
        require(gpuc_submit(on, command));
        if (waits)
            require(gpuc_stream_wait(on));
    };
    sides.insert(sides.begin(), {"gpucore", Role::ours, run});
}
