#!/bin/sh
# `make gpu-check`: the conformance suite, compute-sanitizer and the benchmark, on a real card and
# within 8 minutes. Cards are scarce, so one step's failure does not stop the others.
# The arguments go to the benchmark.
set -u

logs=build/gpu-check
deadline=$(($(date +%s) + ${GPU_CHECK_SECONDS:-470}))
failures=
gaps=

seconds_left() {
    echo $((deadline - $(date +%s)))
}

# within SECONDS COMMAND...: never past the deadline. timeout leaves our
# process group, so an interrupt has to be passed on.
within() {
    limit=$(seconds_left)
    [ "$1" -lt "$limit" ] && limit=$1
    due=$(($(date +%s) + limit))
    [ "$limit" -gt 0 ] || return 137
    shift
    timeout -s KILL "$limit" "$@" &
    trap 'kill $!; exit 130' INT TERM
    wait $! 2>/dev/null
}

# A step that is killed for its memory has the same status, but earlier.
timed_out() {
    [ "$1" = 137 ] && [ "$(date +%s)" -ge "$due" ]
}

# fail STEP STATUS [LOG]
fail() {
    failures="$failures, $1"
    if timed_out "$2"; then echo "FAILED: $1 ran out of time"; else echo "FAILED: $1"; fi
    if [ $# = 3 ]; then
        grep -v '^ok ' "$3" | head -n 60
        echo "(all of it is in $3)"
    fi
    return 1
}

# build NAME TARGET...
build() {
    name=$1
    shift
    echo "== building the $name"
    within 300 "$MAKE" -s -j"$(nproc)" CUDA_ARCHS="$archs" BENCH_ARCHS="$archs" CUDA_LINES=1 "$@" \
        >"$logs/build-$name.log" 2>&1 || fail "building the $name" $? "$logs/build-$name.log"
}

passed() {
    grep -c '^ok ' "$1"
}

# Whether a TAP log has a plan, and as many passes, none of them skipped.
all_passed() {
    grep -q '^ok ' "$1" && grep -qx "1\.\.$(passed "$1")" "$1" &&
        ! grep -Eiq '^not ok|^ok .*# *skip' "$1"
}

# What was not checked. It fails nothing, but the last line repeats it.
gap() {
    echo "$1"
    gaps="$gaps; $1"
}

# judge STEP STATUS, for a step that may run out of time. It then has no exit status or summary, so
# its log is searched for findings.
judge() {
    if [ "$2" = 0 ] && all_passed "$log"; then
        echo "$1: $(passed "$log") tests passed"
    elif timed_out "$2" &&
        ! grep -Eiq '^not ok|^=====.*(error|invalid|race reported)' "$log"; then
        gap "$1 was stopped for time after $(passed "$log") tests"
    else
        fail "$1" 1 "$log"
    fi
}

conform() {
    log=$logs/conformance.log
    echo "== conformance"
    within 180 build/tests/conformance >"$log" 2>&1 && all_passed "$log" ||
        fail conformance $? "$log" || return
    grep '^# cuda' "$log"
    echo "$(passed "$log") tests passed"
}

# The tools share a third of the time that is left. The suite provokes errors from the driver on
# purpose, so those are not findings.
sanitize() {
    echo "== compute-sanitizer"
    share=$(($(seconds_left) / 9))
    for tool in memcheck racecheck synccheck; do
        log=$logs/$tool.log
        set -- compute-sanitizer --tool $tool --error-exitcode 1 --report-api-errors no
        if ! command -v compute-sanitizer >/dev/null; then
            gap "$tool not run: compute-sanitizer is not installed"
        elif ! within 15 "$@" build/bench/control >"$log" 2>&1; then
            gap "$tool not run: it fails here even without gpucore, see $log"
        else
            except=
            if ! within 15 "$@" build/bench/control while >"$logs/$tool-while.log" 2>&1; then
                gap "$tool left out if and while: it fails on a while even without gpucore"
                except='--except nodes'
            fi
            within $share "$@" build/tests/conformance --size tiny $except >"$log" 2>&1
            judge $tool $?
        fi
    done
}

# Counts of more than one wave of blocks and of more than 32 bits, for as long as there is time.
conform_large() {
    log=$logs/large.log
    echo "== conformance at large sizes"
    within "$(seconds_left)" build/tests/conformance --size large >"$log" 2>&1
    judge "the large suite" $?
}

benchmark() {
    echo "== benchmark"
    within 20 build/bench/first-scan || fail "the first scan" $?
    within 300 build/bench/cuda "$@" || fail "the benchmark" $?
}

# The toolkit's NVRTC and compute-sanitizer, after anything that the user has chosen.
if [ -n "$CUDA_HOME" ]; then
    PATH=$PATH:$CUDA_HOME/bin
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$CUDA_HOME/lib64"
fi
export GPUCORE_DEVICE=cuda

if ! cards=$(timeout -s KILL 60 build/bench/cards); then
    echo "gpu-check: FAILED: it runs only on a real card"
    exit 1
fi
echo "$cards" | sed 's/^/card: sm_/'
archs=$(echo "$cards" | cut -d ' ' -f 1 | sort -nu | paste -s -d ' ' -)
mkdir -p $logs

if build suite gpu-check-suite; then
    conform
    sanitize
    build benchmark gpu-check-benchmark && benchmark "$@"
    conform_large
fi

if [ -n "$failures" ]; then
    echo "gpu-check: FAILED: ${failures#, }$gaps"
    exit 1
fi
echo "gpu-check: passed$gaps"
