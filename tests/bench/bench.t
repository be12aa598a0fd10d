#!/bin/sh
# The benchmarks build, and their checks of results hold and can fail. No time is asserted.
. tests/bench/expect.sh

for size in 18 5; do
    rows=$(build/bench/cpu --list --size $size | wc -l)
    run build/bench/cpu --size $size --rounds 1
    expect "every side of every row is right at 2^$size" 0 "^$rows rows: 0 failed" \
        'Thrust OpenMP' 'Thrust TBB' 'par_unseq' 'serial loop' 'PoCL' 'wc -lL'
done

run env GPUCORE_CPU_WIDTH=portable GPUCORE_CPU_THREADS=1 build/bench/cpu 'scan i32 2^10' --rounds 3
expect "a filter picks rows, and the first line names the set-up" 0 '^scan i32 2\^10 ' '^1 rows' \
    ', portable, 1 threads, .*; 3 rounds$'

run build/bench/faulty --rounds 1
expect "wrong results fail their rows alone" 1 '^6 rows: 4 failed'
expect "ours is checked" 1 '^ours wrong .*FAILED: gpucore is wrong at element 0 '
expect "no side passes on another's output" 1 'FAILED: skipper is wrong at element 4095 '
expect "a side's own check counts" 1 'FAILED: idler is wrong'
expect "a row must check something" 1 'FAILED: nothing checks gpucore'
run build/bench/faulty --rounds 1 'all right' 'input restored'
expect "a missed target is reported and fails nothing" 0 'x short' '0 failed.* 0 of 1 targets met'

record=build/bench/test.tsv
run build/bench/cpu --record $record --size 4 --size 6 --rounds 1 'scan i32' 'select flags'
run python3 tests/bench/figures.py table $record
expect "the table has each row and size" 0 '^\| scan i32 2\^4 \| [0-9.]+ [mun]s ' '^\| select flags i32 2\^6 '
run python3 tests/bench/figures.py sweep $record
expect "the sweep has a column a size" 0 '^\| Row \| Set-up \| 2\^4 \| 2\^6 \|$' '^\| scan i32 \| .* threads \|'
printf 'A <CPU>; 1\nscan i32\t9\tus\tours\t1\t0\t0\nscan i32\t9\tslow\tpeer\t9\t0\t5\nscan i32\t9\tfast\tpeer\t4\t0\t5\n' > $record
run python3 tests/bench/figures.py table $record
expect "a ratio is to the fastest peer, and bold if short" 0 '\| fast \| \*\*4.00\*\* \(5\) \|'
run python3 tests/bench/figures.py chart $record
expect "so is a bar, and text stays text" 0 'width="113"' '>4.00x fast<' 'A &lt;CPU&gt;'

for arguments in '--size 31' '--size' '--rounds 0' '--rounds 3x' '--fast' 'no-such-row'; do
    run build/bench/cpu $arguments
    expect "$arguments is refused" 2 '^bench: ' '^arguments: '
done

run build/bench/cuda --list
expect "the benchmark for cards has its rows" 0 '^scan i32 2\^28' '^unique' '^graph launch' \
    '^SpMV' '^COO to CSR' '^scan f32, repeatable'
for program in cuda first-scan; do
    run env LD_LIBRARY_PATH=build/sim build/bench/$program
    expect "$program refuses the simulated card" 1 'is the simulated driver'
done

finish
