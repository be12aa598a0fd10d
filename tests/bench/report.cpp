/* The table. A row's line has our time beside the fastest peer's; the other sides follow it. */
#include "harness.h"

#include <cstdio>
#include <stdexcept>

#define OUR_COLUMNS "%-27s %15s %6s  "
#define PEER_COLUMNS "%-14s %15s %7s"

template <class... Values> static std::string format(const char *pattern, Values... values)
{
    char text[100];
    snprintf(text, sizeof text, pattern, values...);
    return text;
}

static std::string describe(Timing timing)
{
    static const char *const units[] = {"s ", "ms", "us", "ns"};
    double time = timing.median;
    int unit = 0;
    for (; time < 1 && unit < 3; unit++)
        time *= 1000;
    return format("%.*f %s %4.0f%%", time < 10 ? 2 : 1, time, units[unit], 100 * timing.spread);
}

static std::string judge(double ratio, double target, Tally &tally)
{
    if (target == 0)
        return "";
    tally.targets++;
    tally.met += ratio >= target;
    return format("%.2fx %s", target, ratio >= target ? "met" : "short");
}

/* A row without input, such as a fill, is held to its output. */
static std::string extra_memory(const Bench &bench, const Measurement &measurement)
{
    const uint64_t data = bench.input_bytes ? bench.input_bytes : bench.output_bytes;
    const unsigned long long scratch = bench.scratch_bytes, heap = measurement.allocated_bytes;
    if (!data)
        return "not measured";
    return format("%.3f%% (%llu + %llu B)", 100 * double(scratch + heap) / double(data), scratch,
                  heap);
}

static size_t fastest_peer(const Bench &bench, const std::vector<Timing> &timings)
{
    size_t fastest = 0;
    for (size_t i = 1; i < timings.size(); i++)
        if (bench.sides[i].role == Role::peer &&
            (!fastest || timings[i].median < timings[fastest].median))
            fastest = i;
    if (!fastest)
        throw std::logic_error("the row has no peer");
    return fastest;
}

void print_heading()
{
    puts("Each time is a median, and the percentage after it the spread between the quartiles.\n"
         "A ratio is the other side's time over ours. A row's fastest peer is on its first line.\n"
         "Extra memory is scratch + heap, as a share of the input; scratch may count in both.\n");
    printf(OUR_COLUMNS PEER_COLUMNS "  %-13s %s\n", "row", "gpucore      ", "GB/s", "beside",
           "time      ", "ratio", "target", "extra memory");
}

void print_row(const std::string &label, const Bench &bench, const Measurement &measurement,
               double target, bool first_size, Tally &tally)
{
    const std::vector<Timing> &timings = measurement.timings;
    const size_t fastest = fastest_peer(bench, timings);
    const auto ratio = [&](size_t i) { return timings[i].median / timings[0].median; };
    const auto print_side = [&](size_t i) {
        printf(PEER_COLUMNS, bench.sides[i].name.c_str(), describe(timings[i]).c_str(),
               format("%.2fx", ratio(i)).c_str());
    };
    const double rate = double(bench.input_bytes + bench.output_bytes) / timings[0].median / 1e9;

    tally.behind += ratio(fastest) < 1;
    printf(OUR_COLUMNS, label.c_str(), describe(timings[0]).c_str(),
           rate > 0 ? format("%.1f", rate).c_str() : "");
    print_side(fastest);
    printf("  %-13s %s\n", judge(ratio(fastest), target, tally).c_str(),
           extra_memory(bench, measurement).c_str());
    for (size_t i = 1; i < timings.size(); i++) {
        if (i == fastest)
            continue;
        const std::string verdict = judge(ratio(i), first_size ? bench.sides[i].target : 0, tally);
        printf(OUR_COLUMNS, "", "", "");
        print_side(i);
        printf("%s%s\n", verdict.empty() ? "" : "  ", verdict.c_str());
    }
}

void record_row(std::ostream &record, const char *name, Size size, const Bench &bench,
                const Measurement &measurement, bool first_size)
{
    static const char *const roles[] = {"ours", "peer", "yardstick"};
    for (size_t i = 0; i < bench.sides.size(); i++) {
        const Side &side = bench.sides[i];
        const Timing timing = measurement.timings[i];
        const double target = side.role == Role::peer ? size.target : first_size ? side.target : 0;
        record << name << '\t' << size.log2 << '\t' << side.name << '\t' << roles[int(side.role)]
               << '\t' << timing.median << '\t' << timing.spread << '\t' << target << std::endl;
    }
}
