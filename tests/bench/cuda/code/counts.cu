/* Prints the table of docs/cuda.md: what the simulator counts of our kernels and of CUB's, on the
 * same arrays, of u32 unless a job says otherwise. The two must leave the same results. */
#include "../../../../gpucore.h"
extern "C" {
#include "../../../sim/sim.h"
}

#include <cub/cub.cuh>
#include <cub/device/device_merge.cuh>
#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace
{
constexpr int COUNT = 1 << 18, ROOM = 4 * COUNT;
using Numbers = std::vector<unsigned>;

gpuc_device *device;

void need(bool holds, const std::string &what)
{
    if (!holds) {
        fprintf(stderr, "%s failed. %s%s\n", what.c_str(), gpuc_last_error(), sim_last_refusal());
        exit(1);
    }
}

struct Array {
    gpuc_buffer *buffer = nullptr;
    unsigned *data;

    Array()
    {
        need(!gpuc_buffer_create(device, GPUC_U32, ROOM, nullptr, &buffer), "an allocation");
        data = static_cast<unsigned *>(gpuc_buffer_native(buffer));
    }
    gpuc_view first(uint64_t count = COUNT) const
    {
        return gpuc_view_slice(gpuc_buffer_view(buffer), 0, count);
    }
    void write(const Numbers &numbers) const
    {
        need(!gpuc_write(gpuc_device_stream(device), first(numbers.size()), numbers.data(),
                         4 * numbers.size()) &&
                 !gpuc_stream_wait(gpuc_device_stream(device)),
             "a write");
    }
    Numbers read(size_t count) const
    {
        Numbers numbers(count);
        need(!gpuc_read(gpuc_device_stream(device), numbers.data(), 4 * count, first(count)),
             "a read");
        return numbers;
    }
};

struct Counts {
    double kernels = 0, sector_bytes = 0, bytes = 0, wide_bytes = 0, instructions = 0;
};

Counts counts_since(uint64_t first)
{
    Counts sum;
    for (sim_launch launch; sim_launch_get(first++, &launch); sum.kernels++) {
        for (const sim_traffic &traffic : {launch.counters.loads, launch.counters.stores}) {
            sum.sector_bytes += 32.0 * static_cast<double>(traffic.sectors);
            sum.bytes += static_cast<double>(traffic.bytes);
            sum.wide_bytes += static_cast<double>(traffic.by_width[4]);
        }
        sum.instructions += 32.0 * static_cast<double>(launch.counters.instructions);
    }
    return sum;
}

/* Numbers below `end`, or with 0 any. */
Numbers random_numbers(unsigned seed, unsigned end = 0)
{
    std::mt19937 generator(seed);
    Numbers numbers(COUNT);
    for (unsigned &number : numbers)
        number = static_cast<unsigned>(end ? generator() % end : generator());
    return numbers;
}

Numbers ascending(unsigned seed)
{
    Numbers numbers = random_numbers(seed);
    std::sort(numbers.begin(), numbers.end());
    return numbers;
}

Numbers runs_of(unsigned length)
{
    Numbers numbers(COUNT);
    for (unsigned i = 0; i < COUNT; i++)
        numbers[i] = i / length;
    return numbers;
}

struct Gather {
    unsigned *out;
    const unsigned *table, *indices;
    __device__ void operator()(int i) const
    {
        out[i] = table[indices[i]];
    }
};

struct Bound {
    unsigned *out;
    const unsigned *table, *queries;
    __device__ void operator()(int i) const
    {
        out[i] = cub::LowerBound(table, COUNT, queries[i]);
    }
};

struct Jobs {
    Array out, other, keys, second, values, more, floats, total, scratch;
    void *room = scratch.data;
    size_t bytes = size_t{4} * ROOM;
    gpuc_view count = gpuc_view_as(total.first(2), GPUC_U64);

    /* The job has to move `least` numbers, and leaves `results` in `out`. */
    template <class Peer>
    void compare(const std::string &name, double least, size_t results, gpuc_command ours,
                 Peer peer)
    {
        uint64_t first = sim_launch_count();
        need(!gpuc_submit(gpuc_device_stream(device), ours), name);
        const Numbers found = out.read(results);
        const Counts a = counts_since(first);
        out.write(Numbers(results, 0x5a5a5a5a));
        first = sim_launch_count();
        need(!peer() && !cuCtxSynchronize() && out.read(results) == found, "CUB's " + name);
        const Counts b = counts_since(first);
        printf("| %s | %.0f / %.0f | %.2f / %.2f | %.0f%% / %.0f%% | %.0f / %.0f |\n", name.c_str(),
               a.kernels, b.kernels, a.sector_bytes / least / 4, b.sector_bytes / least / 4,
               100 * a.wide_bytes / a.bytes, 100 * b.wide_bytes / b.bytes, a.instructions / COUNT,
               b.instructions / COUNT);
    }

    template <class T>
    void reduce_by_key(const std::string &name, gpuc_type type, const Array &terms, size_t runs)
    {
        compare(name, 2 * COUNT + 2 * static_cast<double>(runs), runs,
                gpuc_cmd_reduce_by_key(other.first(), gpuc_view_as(out.first(), type), count,
                                       keys.first(), gpuc_view_as(terms.first(), type), nullptr),
                [&] {
                    return cub::DeviceReduce::ReduceByKey(
                        room, bytes, keys.data, other.data, reinterpret_cast<T *>(terms.data),
                        reinterpret_cast<T *>(out.data), total.data, cuda::std::plus<>(), COUNT);
                });
    }

    void by_key(unsigned length)
    {
        const std::string of = ", runs of " + std::to_string(length);
        const size_t runs = (COUNT + length - 1) / length;
        const double kept = static_cast<double>(runs);
        keys.write(runs_of(length));
        compare("unique_by_key" + of, 2 * COUNT + 2 * kept, runs,
                gpuc_cmd_unique_by_key(other.first(), out.first(), count, keys.first(),
                                       values.first(), nullptr),
                [&] {
                    return cub::DeviceSelect::UniqueByKey(room, bytes, keys.data, values.data,
                                                          other.data, out.data, total.data, COUNT);
                });
        compare("run_lengths" + of, COUNT + 2 * kept, runs,
                gpuc_cmd_run_lengths(other.first(), out.first(), count, keys.first(), nullptr),
                [&] {
                    return cub::DeviceRunLengthEncode::Encode(room, bytes, keys.data, other.data,
                                                              out.data, total.data, COUNT);
                });
        reduce_by_key<unsigned>("reduce_by_key" + of, GPUC_U32, values, runs);
        reduce_by_key<float>("reduce_by_key f32" + of, GPUC_F32, floats, runs);
        compare("scan_by_key" + of, 3 * COUNT, COUNT,
                gpuc_cmd_scan_by_key(out.first(), keys.first(), values.first(), nullptr), [&] {
                    return cub::DeviceScan::InclusiveSumByKey(room, bytes, keys.data, values.data,
                                                              out.data, COUNT);
                });
    }

    void segments(unsigned longest)
    {
        const Numbers lengths = random_numbers(1, longest);
        Numbers offsets = {0};
        while (offsets.back() < COUNT)
            offsets.push_back(
                std::min<unsigned>(offsets.back() + 1 + lengths[offsets.size()], COUNT));
        const int rows = static_cast<int>(offsets.size()) - 1;
        keys.write(offsets);
        compare("reduce_segments of 1 to " + std::to_string(longest), COUNT + 2 * rows, rows,
                gpuc_cmd_reduce_segments(out.first(rows), values.first(), keys.first(rows + 1),
                                         nullptr),
                [&] {
                    return cub::DeviceSegmentedReduce::Sum(room, bytes, values.data, out.data, rows,
                                                           keys.data, keys.data + 1);
                });
    }

    void orders()
    {
        constexpr int HALF = COUNT / 2;
        compare("sort", 9 * COUNT, COUNT, gpuc_cmd_sort(out.first(), values.first(), nullptr), [&] {
            return cub::DeviceRadixSort::SortKeys(room, bytes, values.data, out.data, COUNT);
        });
        keys.write(ascending(2));
        second.write(ascending(3));
        compare("merge", 2 * COUNT, COUNT,
                gpuc_cmd_merge(out.first(), keys.first(HALF), second.first(HALF), nullptr), [&] {
                    return cub::DeviceMerge::MergeKeys(room, bytes, keys.data, HALF, second.data,
                                                       HALF, out.data, cuda::std::less<>());
                });
        const gpuc_merge_options pairs = {0, out.first(), values.first(HALF), more.first(HALF)};
        compare("merge with values", 4 * COUNT, COUNT,
                gpuc_cmd_merge(other.first(), keys.first(HALF), second.first(HALF), &pairs), [&] {
                    return cub::DeviceMerge::MergePairs(room, bytes, keys.data, values.data, HALF,
                                                        second.data, more.data, HALF, other.data,
                                                        out.data, cuda::std::less<>());
                });
    }

    /* Thrust's gather and bounds are such loops of CUB's. */
    void lookups()
    {
        keys.write(ascending(2));
        compare("lower_bound", 3 * COUNT, COUNT,
                gpuc_cmd_lower_bound(out.first(), keys.first(), values.first(), nullptr), [&] {
                    return cub::DeviceFor::Bulk(COUNT, Bound{out.data, keys.data, values.data});
                });
        keys.write(runs_of(1));
        compare("gather in order", 3 * COUNT, COUNT,
                gpuc_cmd_gather(out.first(), values.first(), keys.first(), nullptr), [&] {
                    return cub::DeviceFor::Bulk(COUNT, Gather{out.data, values.data, keys.data});
                });
        keys.write(random_numbers(4, 1 << 16));
        const gpuc_histogram_options range = {gpuc_uint(0), gpuc_uint(1 << 16)};
        compare("histogram, 256 bins", COUNT, 256,
                gpuc_cmd_histogram(out.first(256), keys.first(), &range), [&] {
                    return cub::DeviceHistogram::HistogramEven(room, bytes, keys.data, out.data,
                                                               257, 0, 1 << 16, COUNT);
                });
    }
};
} // namespace

int main()
{
    gpuc_context *context;
    CUcontext primary;
    need(!gpuc_context_create(nullptr, &context) && !gpuc_device_open(context, "cuda:0", &device) &&
             !cuDevicePrimaryCtxRetain(&primary, 0) && !cuCtxSetCurrent(primary),
         "opening the card");
    /* CUB counts on that order, and with one block at a time nothing polls in vain. */
    sim_set_in_order(true);
    sim_set_resident(1);

    puts("| Ours / CUB's | Kernels | Sectors over the least | In 16 bytes | PTX an element "
         "|\n|---|---|---|---|---|");
    Jobs jobs;
    jobs.values.write(random_numbers(5));
    jobs.more.write(random_numbers(6));
    jobs.floats.write(Numbers(COUNT, 0x3f800000)); /* ones, which every order sums alike */
    jobs.orders();
    jobs.lookups();
    jobs.by_key(2);
    jobs.by_key(100);
    jobs.segments(100);
    jobs.segments(2000);
}
