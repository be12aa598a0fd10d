/* GraphBLAS, whose header is C. */
#pragma once

#include <cmath>
#include <complex>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

extern "C" {
#include <GraphBLAS.h>
}

inline void require(GrB_Info info)
{
    if (info != GrB_SUCCESS)
        throw std::runtime_error("GraphBLAS failed with " + std::to_string(info));
}

using Matrix = std::shared_ptr<std::remove_pointer_t<GrB_Matrix>>;

/* It also starts the library, which a process does once. */
inline Matrix new_matrix(GrB_Type type, uint64_t rows, uint64_t columns)
{
    static const GrB_Info started = GrB_init(GrB_BLOCKING);
    require(started);
    GrB_Matrix matrix;
    require(GrB_Matrix_new(&matrix, type, rows, columns));
    return {matrix, [](GrB_Matrix held) { GrB_Matrix_free(&held); }};
}
