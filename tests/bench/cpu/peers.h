/* Adds sides to a row on the CPU. */
#pragma once

#include "../bench.h"

#include <algorithm>
#include <execution>
#include <numeric>
#include <thrust/system/omp/execution_policy.h>
#include <thrust/system/tbb/execution_policy.h>

/* Marks what peers call on the device. */
#define ON_DEVICE

/* Thrust's temporary memory, which is kept between calls and has the pages of any other buffer, as
 * our scratch does. Left to malloc, Thrust would be timed mostly on page faults. */
class Temporaries
{
  public:
    using value_type = char;

    explicit Temporaries(Bench &owner) : bench(owner)
    {
    }

    char *allocate(size_t size);
    void deallocate(char *memory, size_t size);

  private:
    Bench &bench;
    std::vector<std::pair<char *, size_t>> idle;
};

/* `run` takes an execution policy, and is timed on both back ends. */
template <class Run> void add_thrust(Bench &bench, Run run)
{
    const auto memory = std::make_shared<Temporaries>(bench);
    bench.sides.push_back({"Thrust OpenMP", Role::peer, [=] { run(thrust::omp::par(*memory)); }});
    bench.sides.push_back({"Thrust TBB", Role::peer, [=] { run(thrust::tbb::par(*memory)); }});
}

template <class Run> void add_par_unseq(Bench &bench, Run run)
{
    bench.sides.push_back({"par_unseq", Role::peer, [=] { run(std::execution::par_unseq); }});
}

/* The machine's limits, on a row's own arrays and with as many threads: a non-temporal fill, a
 * read, and a non-temporal copy. What they write must be one of the row's outputs. */
void add_fill_limit(Bench &bench, gpuc_view destination, double target);
void add_read_limit(Bench &bench, gpuc_view source, double target);
void add_copy_limit(Bench &bench, gpuc_view destination, gpuc_view source, double target);
