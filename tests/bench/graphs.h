/* The graphs of the sparse rows. Each has its full size when the row's is 2^24. */
#pragma once

#include "bench.h"

#include <algorithm>
#include <cmath>
#include <numeric>

struct EdgeList {
    uint32_t vertices;
    std::vector<uint32_t> sources, destinations;

    size_t size() const
    {
        return sources.size();
    }

    void add(uint32_t source, uint32_t destination)
    {
        sources.push_back(source);
        destinations.push_back(destination);
    }
};

inline std::vector<uint32_t> random_order(size_t count, uint64_t seed)
{
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (size_t i = count; i > 1; i--)
        std::swap(order[i - 1], order[random_bits(seed, i) % i]);
    return order;
}

/* Graph500's: 16 directed edges a vertex, in no order, with duplicates, self-loops and shuffled
 * ids. Of scale 20 at full size. */
inline EdgeList kronecker_graph(size_t size)
{
    const size_t vertices = std::max<size_t>(size / 16, 2), count = 16 * vertices;
    const std::vector<uint32_t> ids = random_order(vertices, 1);
    EdgeList graph = {uint32_t(vertices), std::vector<uint32_t>(count),
                      std::vector<uint32_t>(count)};
#pragma omp parallel for
    for (size_t edge = 0; edge < count; edge++) {
        uint32_t source = 0, destination = 0;
        uint64_t bits = 0;
        for (size_t level = 0; vertices >> level > 1; level++, bits >>= 16) {
            if (level % 4 == 0)
                bits = random_bits(2, 8 * edge + level / 4);
            /* The quadrants have 57, 19, 19 and 5 percent. */
            const uint64_t percent = (bits & 0xffff) * 100 >> 16;
            source = 2 * source + (percent >= 76);
            destination = 2 * destination + ((percent >= 57) ^ (percent >= 76) ^ (percent >= 95));
        }
        graph.sources[edge] = ids[source];
        graph.destinations[edge] = ids[destination];
    }
    return graph;
}

/* Neighbours are joined both ways, and the edges are sorted. */
inline EdgeList lattice(uint32_t height, uint32_t width)
{
    EdgeList graph = {height * width, {}, {}};
    for (uint32_t vertex = 0; vertex < graph.vertices; vertex++) {
        if (vertex >= width)
            graph.add(vertex, vertex - width);
        if (vertex % width)
            graph.add(vertex, vertex - 1);
        if ((vertex + 1) % width)
            graph.add(vertex, vertex + 1);
        if (vertex + width < graph.vertices)
            graph.add(vertex, vertex + width);
    }
    return graph;
}

/* 1000 x 1000 at full size. */
inline EdgeList grid_graph(size_t size)
{
    const auto side = uint32_t(std::max(1000 * std::sqrt(double(size) / (1 << 24)), 2.0));
    return lattice(side, side);
}

/* Of 2^20 vertices at full size. */
inline EdgeList path_graph(size_t size)
{
    return lattice(1, uint32_t(std::max<size_t>(size / 16, 2)));
}

/* The edges, as inputs of the row. */
inline gpuc_topology coo_input(Bench &bench, const EdgeList &graph)
{
    gpuc_topology coo = {};
    coo.rows = coo.columns = graph.vertices;
    coo.sources = bench.input(graph.sources).view;
    coo.destinations = bench.input(graph.destinations).view;
    return coo;
}
