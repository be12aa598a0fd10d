/* Times a row's sides against one another, and checks what they compute. */
#include "harness.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <stdexcept>

/* Short calls are timed in batches of at least this long. */
static const double sample_seconds = 0.004;
/* Beside a call this long, cold threads and caches no longer show. */
static const double warm_seconds = 0.1;
/* A peer's call is timed only once if it is this long, or if it is long and far behind another's.
 */
static const double once_seconds = 5, long_seconds = 0.5, far_behind = 4;
/* Few enough that a card's launch queue never fills and blocks the host. */
static const size_t most_queued_calls = 128;

double host_seconds(const Side &side, size_t calls)
{
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < calls; i++)
        side.run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/* Seconds a call. */
static double sample(const Bench &bench, const Side &side, size_t calls)
{
    double total = 0;
    for (size_t done = 0, step = side.prepare ? 1 : calls; done < calls; done += step) {
        if (side.prepare)
            side.prepare();
        total += platform::seconds(bench, side, step);
    }
    require(gpuc_stream_wait(bench.stream.get()));
    return total / double(calls);
}

struct Samples {
    size_t calls = 1;
    bool needs_warming = true;
    bool finished = false; /* timed and checked */
    std::vector<double> seconds;
};

/* Follows a first run, which may have compiled, started threads or touched new pages. */
static Samples calibrate(const Bench &bench, const Side &side)
{
    const size_t most_calls = bench.host_time ? most_queued_calls : SIZE_MAX;
    Samples samples;
    double each;
    while ((each = sample(bench, side, samples.calls)) * double(samples.calls) < sample_seconds &&
           samples.calls < most_calls)
        samples.calls *= 2;
    samples.needs_warming = each < warm_seconds;
    return samples;
}

/* The last side's idle threads are let go to sleep first. The untimed batch then wakes this side's
 * own, and pays for the dirty cache lines that the last one left. */
static void take_turn(const Bench &bench, const Side &side, Samples &samples)
{
    if (samples.finished)
        return;
    platform::settle();
    if (samples.needs_warming)
        sample(bench, side, samples.calls);
    samples.seconds.push_back(sample(bench, side, samples.calls));
}

static Timing summarize(std::vector<double> seconds)
{
    std::sort(seconds.begin(), seconds.end());
    const size_t last = seconds.size() - 1;
    const double median = (seconds[last / 2] + seconds[last - last / 2]) / 2;
    return {median, (seconds[last - last / 4] - seconds[last / 4]) / median};
}

/* Makes every bit wrong, so that no side passes on what another one wrote. */
static void spoil(const Bench &bench, const Output &output)
{
    const auto *expected = static_cast<const uint8_t *>(output.expected.get());
    std::vector<uint8_t> bytes(output.view.count * GPUC_TYPE_SIZE(output.view.type));
    std::transform(expected, expected + bytes.size(), bytes.begin(), std::bit_not<uint8_t>());
    require(gpuc_write(bench.stream.get(), output.view, bytes.data(), bytes.size()));
}

static void compare(const Bench &bench, const Side &side, size_t index)
{
    const Output &output = bench.outputs[index];
    const auto *expected = static_cast<const uint8_t *>(output.expected.get());
    const size_t size = GPUC_TYPE_SIZE(output.view.type);
    std::vector<uint8_t> bytes(output.view.count * size);
    require(gpuc_read(bench.stream.get(), bytes.data(), bytes.size(), output.view));
    if (std::equal(bytes.begin(), bytes.end(), expected))
        return;
    const auto at = std::mismatch(bytes.begin(), bytes.end(), expected).first - bytes.begin();
    throw std::runtime_error(side.name + " is wrong at element " +
                             std::to_string(size_t(at) / size) + " of output " +
                             std::to_string(index));
}

static void check_last_run(const Bench &bench, const Side &side)
{
    if (side.check) {
        if (!side.check())
            throw std::runtime_error(side.name + " is wrong");
    } else if (bench.outputs.empty()) {
        throw std::logic_error("nothing checks " + side.name);
    } else {
        for (size_t i = 0; i < bench.outputs.size(); i++)
            compare(bench, side, i);
    }
}

/* Returns the seconds of its run. */
static double check(const Bench &bench, const Side &side)
{
    for (const Output &output : bench.outputs)
        spoil(bench, output);
    const double seconds = sample(bench, side, 1);
    check_last_run(bench, side);
    return seconds;
}

Measurement measure(Bench &bench, int rounds)
{
    const std::vector<Side> &sides = bench.sides;
    if (sides.empty() || sides[0].role != Role::ours)
        throw std::logic_error("the row's first side must be gpucore's");
    Measurement measurement = {};
    std::vector<Samples> samples;
    double fastest = once_seconds;
    for (const Side &side : sides) {
        platform::settle();
        double first = 0;
        const uint64_t allocated = bytes_allocated_by([&] { first = sample(bench, side, 1); });
        if (side.role == Role::ours)
            measurement.allocated_bytes = allocated;
        const bool once =
            side.role == Role::peer &&
            (first > once_seconds || (first > long_seconds && first > far_behind * fastest));
        if (once && side.check)
            check_last_run(bench, side);
        else if (once)
            first = check(bench, side);
        if (side.role == Role::peer)
            fastest = std::min(fastest, first);
        samples.push_back(once ? Samples{1, false, true, {first}} : calibrate(bench, side));
    }
    for (int round = 0; round < rounds; round++)
        for (size_t turn = 0; turn < sides.size(); turn++) {
            const size_t i = round % 2 ? sides.size() - 1 - turn : turn;
            take_turn(bench, sides[i], samples[i]);
        }
    /* Last, so that what is checked ran on used scratch, as what was timed did. */
    for (size_t i = 0; i < sides.size(); i++) {
        if (!samples[i].finished)
            check(bench, sides[i]);
        measurement.timings.push_back(summarize(samples[i].seconds));
    }
    return measurement;
}
