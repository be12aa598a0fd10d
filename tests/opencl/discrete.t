#!/bin/sh
# The conformance suite on a device that keeps its own copy of host memory (layer.h).
export OPENCL_LAYERS=build/tests/opencl/layer.so GPUCORE_DEVICE=opencl
export POCL_CACHE_DIR="${POCL_CACHE_DIR:-build/cache/pocl}"
exec build/tests/conformance --size small --seed 2
