#!/usr/bin/perl
# The gpucore command on long work: progress, and a reader that goes away.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

$ENV{GPUCORE_DEVICE} = 'cpu';
$SIG{PIPE} = 'DEFAULT';
my $path = q(seq 300000 | awk '{ print $1, $1 + 1 }');
my $folder = scratch_folder();
output("$path >$folder/path");

# `script` gives a command a terminal.
my $late = "(sleep 1.5; cat $folder/path) | GPUCORE_CPU_THREADS=1 build/gpucore triangles -";
like(output("script -qec '$late' /dev/null </dev/null"), qr/\A\rreading: \d+ MB.*\r\e\[K0\r\n\z/s,
    'long work shows its progress on a terminal, and clears it');
is(output($late), "0\n", 'and nowhere else');

is(output("build/gpucore bfs $folder/path --source 1 | awk '\$1 == NR && \$2 == NR - 1' | wc -l"),
    "300001\n", 'long results are whole and in order');
is(output("for i in 1 2 3 4 5 6 7 8; do build/gpucore components $folder/path | head -n 20000 | wc -l; done"),
    "20000\n" x 8, 'a closed pipe ends it quietly, whichever thread meets it');

done_testing();
