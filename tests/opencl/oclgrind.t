#!/bin/sh
# The conformance suite on Oclgrind, which reports races, divergent barriers, accesses out of bounds
# and misuse of the API. With the kernels' barriers taken out, it must report races.
set -u
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The `oclgrind` command preloads its library, which a dlopen of libOpenCL.so.1 would pass by.
export OCL_ICD_VENDORS="${OCLGRIND_ICD:-/usr/lib/oclgrind/liboclgrind-rt-icd.so}"
export OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=10 OCLGRIND_LOG="$work/log"
export GPUCORE_DEVICE=opencl
# Oclgrind 21.10 cannot run all that LLVM's optimiser and inliner produce, such as 24-bit integers.
export OCLGRIND_BUILD_OPTIONS='-cl-opt-disable -Dalways_inline=unused'

number=0
report() {
    if [ "$1" = 0 ]; then
        echo "ok $((number += 1)) - $2"
    else
        echo "not ok $((number += 1)) - $2"
        grep -hv '^ok' "$work/output" "$work/log" | head -60 >&2
    fi
}

conform() {
    rm -rf "$work"/*
    GPUCORE_CACHE_DIR="$work/cache" build/tests/conformance --size tiny --rare 0 \
        --define sort.launch=32,4 "$@" >"$work/output" 2>&1
}

clean() {
    conform "$@" && grep -q '^# opencl:0: Oclgrind' "$work/output" && [ ! -s "$work/log" ]
}

echo 1..5
# Oclgrind lacks exact division, so the function that divides floats is staged.
clean --staging allow
report $? "the suite passes, and nothing is reported"
clean --define reduce.launch=32,4 --define scan.launch=32,4 --define select.launch=32,4 \
    --only 32 reduce scan select unique
report $? "and with tiles so small that there are many"

OCLGRIND_BUILD_OPTIONS="$OCLGRIND_BUILD_OPTIONS -Dbarrier(fence)="
for sweep in 'reduce u32' 'scan u32' 'unique f32'; do
    family=${sweep% *}
    conform --only "$sweep" "$family"
    grep -q 'data race' "$work/log"
    report $? "$family without its barriers has a race"
done
