/* The peer of a command that Thrust and the standard library lack. */
#pragma once

#include "peers.h"

/* `body` takes an index. */
template <class Body> void add_parallel_loop(Bench &bench, size_t count, Body body)
{
    bench.sides.push_back({"OpenMP loop", Role::peer, [=] {
#pragma omp parallel for simd firstprivate(body)
                               for (size_t i = 0; i < count; i++)
                                   body(i);
                           }});
}
