#!/bin/sh
# `make gpu-check` refuses all but a real card, and its script judges each step rightly.
. tests/bench/expect.sh

root=$PWD
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir -p "$work/broken" "$work/bin" "$work/build/bench" "$work/build/tests"

run env LD_LIBRARY_PATH=build/sim make -s gpu-check
expect "the simulated card is refused" 2 'is the simulated driver' '^gpu-check: FAILED'

# An empty file ends the loader's search, so this holds on a machine with a driver too.
: >"$work/broken/libcuda.so.1"
run env LD_LIBRARY_PATH="$work/broken" make -s gpu-check
expect "a machine with no driver is refused" 2 '^no usable card: .*libcuda' '^gpu-check: FAILED'

# From here on every program is a stand-in: stand_in PATH SCRIPT
cd "$work" || exit
stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# check [PATH SCRIPT]...: runs the script where all is well but for these.
check() {
    stand_in build/bench/cards 'echo 90 First; echo 100 Second; echo 90 Third'
    stand_in bin/make 'echo "$*" >>made'
    stand_in bin/compute-sanitizer 'shift 6; exec "$@"'
    stand_in build/tests/conformance '[ "$GPUCORE_DEVICE" = cuda ] && echo "ok 1 - a" && echo 1..1'
    for program in control first-scan cuda; do
        stand_in build/bench/$program 'echo "ran $0 $*"'
    done
    while [ $# -gt 0 ]; do
        stand_in "$1" "$2"
        shift 2
    done
    run env PATH="$work/bin:$PATH" MAKE=make CUDA_HOME= GPU_CHECK_SECONDS=26 \
        sh "$root/tests/bench/gpu-check/run.sh" --rounds 3
}

check
expect "all steps run, and it passes" 0 '^synccheck: 1 tests passed' '^the large suite: 1 tests' \
    '^ran build/bench/cuda --rounds 3$' '^gpu-check: passed$'
run cat made
expect "it builds for the cards' architectures only" 0 'CUDA_ARCHS=90 100 BENCH_ARCHS=90 100 '

check bin/make 'echo no compiler; exit 2'
expect "a failed build fails it" 1 '^no compiler' '^gpu-check: FAILED: building the suite$'

while read -r script; do
    check build/tests/conformance "$script"
    expect "this suite fails it, and the benchmark still runs: $(echo "$script" | tr -d '#')" 1 \
        '^gpu-check: FAILED: conformance' '^ran build/bench/cuda'
done <<'END'
echo "ok 1 - a"; echo 1..1; exit 1
echo "ok 1 - a"; echo "not ok 2 - b"; echo 1..2
echo "ok 1 - a"
echo "ok 1 - a # SKIP"; echo 1..1
echo 1..0
END

check build/bench/cuda 'exit 1'
expect "a failed benchmark fails it" 1 '^gpu-check: FAILED: the benchmark$'

check build/tests/conformance 'echo "ok 1 - a"; [ "$2" = large ] && kill -KILL $$; echo 1..1'
expect "a killed suite is not taken for a slow one" 1 '^gpu-check: FAILED: the large suite$'

check bin/compute-sanitizer 'echo "========= Error: Device not supported"; exit 255'
expect "a host that forbids the sanitizer passes, and says so" 0 '^gpu-check: passed; memcheck not run'

check build/bench/control '[ "$1" != while ]' build/tests/conformance \
    'echo "ok 1 - a"; [ "$2" != tiny ] || [ "$3 $4" = "--except nodes" ] && echo 1..1'
expect "a sanitizer that fails on any while checks the rest, and says so" 0 \
    '^synccheck: 1 tests passed' '^gpu-check: passed; memcheck left out if and while'

# A sanitizer whose racecheck of the suite ends with this script.
racecheck() {
    check bin/compute-sanitizer 'tool=$2; shift 6; "$@"; [ "$tool $2" != "racecheck --size" ] && exit
        '"$1"
}

racecheck 'exit 1'
expect "a finding fails it" 1 '^gpu-check: FAILED: racecheck$'
racecheck 'sleep 60'
expect "a slow sanitizer is stopped, and it says so" 0 '^gpu-check: passed; racecheck was stopped'
racecheck 'echo "========= Warning: Race reported between"; sleep 60'
expect "a finding before it is stopped fails it" 1 '^gpu-check: FAILED: racecheck$'

finish
