/* What a benchmark's row is written with. A file lists its rows in a `Rows` object, and the
 * harness finds them; rows/scan.cpp is a short model. Files in rows/ are built twice, for the CPU
 * and for CUDA. */
#pragma once

#include "../../src/whole.h"

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

/* Throws gpucore's message if a call failed. Whatever is thrown fails that row alone. */
void require(gpuc_status status);

/* A buffer as gpucore and as a peer see it. All sides work on the very same pages. */
template <class T> struct Array {
    gpuc_view view;
    T *data;

    T *end() const
    {
        return data + view.count;
    }
};

enum class Role {
    ours,
    peer,     /* the row's ratio is to the fastest of these */
    yardstick /* a limit of the machine or a plain loop, with a ratio of its own */
};

/* One way to do a row's work. */
struct Side {
    std::string name;
    Role role;
    std::function<void()> run;
    double target = 0; /* a yardstick's: its time over ours, at the row's first size */
    /* Says whether the last run was right, in place of the row's expected outputs. */
    std::function<bool()> check = {};
    /* Runs untimed before every run, for a side that destroys its input. */
    std::function<void()> prepare = {};
};

struct Output {
    gpuc_view view;
    std::shared_ptr<const void> expected;
};

/* One row at one size: its data, its sides and what they must compute. It owns its buffers and has
 * a stream of its own, so that no row inherits another's scratch. */
struct Bench {
    gpuc_device *const device;
    const size_t count;
    std::shared_ptr<gpuc_stream> stream;
    std::vector<std::shared_ptr<gpuc_buffer>> buffers;
    std::vector<Output> outputs;
    std::vector<Side> sides;
    uint64_t input_bytes = 0, output_bytes = 0, scratch_bytes = 0;
    bool host_time = false; /* on a card, time the calls and not the work that they queue */

    Bench(gpuc_device *on, size_t elements);

    /* Adds our side, which submits this command. */
    void ours(const gpuc_command &command);

    /* Uninitialised, and neither input nor output. */
    gpuc_view allocate(gpuc_type type, size_t elements);

    template <class T> Array<T> input(const std::vector<T> &values)
    {
        const gpuc_view view = allocate(GPUC_TYPE_OF(T), values.size());
        require(gpuc_write(stream.get(), view, values.data(), values.size() * sizeof(T)));
        input_bytes += values.size() * sizeof(T);
        return {view, static_cast<T *>(gpuc_buffer_native(view.buffer))};
    }

    /* An array of at least `room` elements, whose start every side must set to these very bits. */
    template <class T> Array<T> output(std::vector<T> expected, size_t room = 0)
    {
        const size_t used = expected.size();
        const gpuc_view view = allocate(GPUC_TYPE_OF(T), used > room ? used : room);
        const auto kept = std::make_shared<std::vector<T>>(std::move(expected));
        outputs.push_back({gpuc_view_slice(view, 0, used), {kept, kept->data()}});
        output_bytes += used * sizeof(T);
        return {view, static_cast<T *>(gpuc_buffer_native(view.buffer))};
    }
};

struct Size {
    int log2;
    double target; /* the fastest peer's time over ours; 0 for none */
};

struct Row {
    const char *name;
    void (*set_up)(Bench &bench);
    std::vector<Size> cpu, cuda; /* the row is left out where it has none */
};

struct Rows {
    Rows(std::initializer_list<Row> rows);
};

/* The index'th number of a seeded random sequence: SplitMix64. */
inline uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = (index + 1 + (seed << 40)) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Uniform whole numbers from `least` to `most`, which are less than 2^32 apart. */
template <class T>
std::vector<T> random_values(size_t count, int64_t least, int64_t most, uint64_t seed = 0)
{
    std::vector<T> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] =
            T(least + int64_t((random_bits(seed, i) >> 32) * uint64_t(most - least + 1) >> 32));
    return values;
}

/* Sums of these stay far below 2^24, so floats give the same bits in any order, fused or not, and
 * every peer can be checked exactly. The conformance suite is what checks gpucore's own order. */
template <class T> std::vector<T> exact_values(size_t count, uint64_t seed = 0)
{
    return random_values<T>(count, -8, 8, seed);
}
