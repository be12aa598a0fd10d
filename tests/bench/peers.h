/* The peers of the device that this is built for. */
#pragma once

#ifdef __CUDACC__
#include "cuda/peers.h"
#else
#include "cpu/peers.h"
#endif
