/* The part of C's math library that user functions have, with how many arguments each takes. */
#pragma once

// clang-format off
#define GPU_LIBM(X) \
    X(acos, 1) X(acosh, 1) X(asin, 1) X(asinh, 1) X(atan, 1) X(atanh, 1) X(cbrt, 1) X(ceil, 1) \
    X(cos, 1) X(cosh, 1) X(erf, 1) X(erfc, 1) X(exp, 1) X(exp2, 1) X(expm1, 1) X(fabs, 1) \
    X(floor, 1) X(lgamma, 1) X(log, 1) X(log10, 1) X(log1p, 1) X(log2, 1) X(rint, 1) X(round, 1) \
    X(sin, 1) X(sinh, 1) X(sqrt, 1) X(tan, 1) X(tanh, 1) X(tgamma, 1) X(trunc, 1) X(atan2, 2) \
    X(copysign, 2) X(fdim, 2) X(fmax, 2) X(fmin, 2) X(fmod, 2) X(hypot, 2) X(nextafter, 2) \
    X(pow, 2) X(remainder, 2) X(fma, 3)
// clang-format on
