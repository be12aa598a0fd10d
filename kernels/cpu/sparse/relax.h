/* ---- Shortest and widest paths: what their three methods share ---- */
#pragma once

#include "steps.h"

/* A distance or a width is handled as its bits. */
typedef struct gpuc__paths {
    gpuc__csr rows;
    void *values;
    const char *weights;
    size_t weight_step; /* 0 if they are all the same */
    size_t size;
    bool widest;
} gpuc__paths;

GPUC__FOLDED uint64_t gpuc__path_value(const void *values, size_t vertex, size_t size)
{
    return size == 4 ? gpuc__peek((const uint32_t *)values + vertex)
                     : gpuc__peek((const uint64_t *)values + vertex);
}

GPUC__FOLDED void gpuc__set_path_value(void *values, size_t vertex, uint64_t bits, size_t size)
{
    if (size == 4)
        ((uint32_t *)values)[vertex] = (uint32_t)bits;
    else
        ((uint64_t *)values)[vertex] = bits;
}

/* What an edge offers. Adding 0 turns a weight of -0 into +0. */
GPUC__FOLDED uint64_t gpuc__offer(uint64_t own, const char *weight, size_t size, bool widest)
{
    if (size == 4) {
        union {
            uint32_t bits;
            float f32;
        } value = {(uint32_t)own};
        const float w = *(const float *)(const void *)weight;
        value.f32 = !widest ? value.f32 + w : (w < value.f32 ? w : value.f32) + 0.0F;
        return value.bits;
    }
    gpuc__number value = {own};
    const double w = *(const double *)(const void *)weight;
    value.f64 = !widest ? value.f64 + w : (w < value.f64 ? w : value.f64) + 0.0;
    return value.u64;
}

/* An unsigned integer that is lower for a better value. A distance must not be negative. */
GPUC__FOLDED uint64_t gpuc__path_key(uint64_t bits, size_t size, bool widest)
{
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return widest && bits < sign ? bits ^ (sign - 1) : bits;
}

GPUC__FOLDED uint64_t gpuc__key_of(const gpuc__paths *paths, uint32_t vertex)
{
    return gpuc__path_key(gpuc__path_value(paths->values, vertex, paths->size), paths->size,
                          paths->widest);
}

/* Dijkstra's method, from the `count` vertices in `pending`, whose offers are all that are still to
 * be made. It and `places` have room for every vertex. */
GPUC__SHARED void gpuc__relax_in_order(const gpuc__paths *paths, uint32_t *pending, uint32_t count,
                                       uint32_t *places, uint64_t vertices);

/* The exact rounds of a step with negative weights. */
GPUC__SHARED void gpuc__relax_in_rounds(const gpuc__run *run, const gpuc__paths *paths,
                                        uint32_t *state);
