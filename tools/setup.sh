#!/bin/sh
# Installs what the tests, the linters and the benchmarks need, on Debian or Ubuntu. It does nothing
# about what is there already.
set -eu
cd "$(dirname "$0")/.."

packages='make gcc g++ clang clang-format clang-tidy mypy git perl binutils libxml2 libsimde-dev
    libtbb-dev libomp-dev libhwy-dev libsuitesparse-dev libgraphblas-dev libigraph-dev
    ocl-icd-opencl-dev pocl-opencl-icd oclgrind graphviz
    cmake pkgconf man-db mpich libmpich-dev python3-numpy
    musl-tools gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user xz-utils'
have_nvcc() {
    command -v nvcc >/dev/null || [ -x /usr/local/cuda/bin/nvcc ] || [ -x build/cuda/bin/nvcc ]
}
have_nvcc || packages="$packages python3-pip"

missing=
for package in $packages; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

# NVIDIA's own wheels have the compiler, NVRTC and the headers, and need no card.
if ! have_nvcc; then
    wheels=build/wheels
    python3 -m pip install --quiet --only-binary :all: --target $wheels \
        'nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-nvvm==13.0.*' \
        'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-cccl==13.0.*'
    rm -rf build/cuda
    mv $wheels/nvidia/cu13 build/cuda
    ln -s lib build/cuda/lib64
    rm -rf $wheels
fi

[ -e build/libxml2 ] || sh tools/foreign-libxml2.sh

# conda-forge's builds of the benchmarks' peers are newer than Debian's, and up to twice as fast.
if [ ! -e build/peers ] && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/build/peers" --channel conda-forge \
        'libhwy=1.*' 'graphblas=9.*' 'igraph=0.10' scipy
    # It is a link to LLVM's runtime, which would then run Thrust too.
    rm -f build/peers/lib/libgomp.so*
fi
