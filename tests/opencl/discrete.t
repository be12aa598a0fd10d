#!/bin/sh
# The conformance suite on a device that keeps its own copy of host memory (layer.h), with the
# programs loaded from binaries as on any driver but PoCL.
export OPENCL_LAYERS=build/tests/opencl/layer.so GPUCORE_DEVICE=opencl
export POCL_CACHE_DIR="${POCL_CACHE_DIR:-build/cache/pocl}" GPUCORE_CACHE_DIR=build/cache/gpucore
exec build/tests/conformance --size small --seed 2 --define opencl.binaries=1
