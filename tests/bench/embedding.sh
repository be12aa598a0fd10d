#!/bin/sh
# What a program pays for including gpucore.h, as a table. Each time is the least of its runs.
set -eu
work=build/bench/embedding
mkdir -p $work
grep -v IMPLEMENTATION examples/first.c > $work/declared.c
echo 'int main(void) { return 0; }' | cc -O2 -x c - -o $work/empty

# least RUNS COMMAND...: in seconds
least() {
    python3 -c '
import subprocess, sys, timeit
run = lambda: subprocess.run(sys.argv[2:], check=True, stdout=subprocess.DEVNULL)
print(f"{min(timeit.repeat(run, number=1, repeat=int(sys.argv[1]))):.3g} s")' "$@"
}

declared=$(least 5 cc -O2 -I. -c $work/declared.c -o $work/declared.o)
clang=$(least 1 clang -O2 -I. examples/first.c -lm -o $work/first)
unoptimised=$(least 1 gcc -O0 -I. examples/first.c -lm -o $work/first)
gcc=$(least 3 gcc -O2 -I. examples/first.c -lm -o $work/first)
first=$(least 200 $work/first)
empty=$(least 200 $work/empty)
cat <<END
| Cost | Figure |
|---|---|
| Compiling a file that only includes the header | $declared |
| Building the first program, with the implementation: gcc -O2; gcc -O0; clang -O2 | $gcc; $unoptimised; $clang |
| Its code and constants, by gcc -O2 | $(size $work/first | awk 'NR == 2 { printf "%d KiB", $1 / 1024 }') |
| Its whole run on the CPU, from start to exit; an empty program's | $first; $empty |
END
