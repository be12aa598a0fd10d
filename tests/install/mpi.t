#!/usr/bin/env perl
# The MPI example gives the same with four ranks as with one.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
is output("mpicc.mpich -I. examples/mpi/ranks.c -lm -o $folder/ranks"), '', 'it builds';

sub run {
    my ($ranks, $variables) = @_;
    my $notes = output("$variables mpirun.mpich -n $ranks $folder/ranks 2>&1 > $folder/out | sort");
    return (output("cat $folder/out"), $notes);
}

my ($alone) = run(1, 'GPUCORE_DEVICE=cpu');
my ($last, $sum, $right) = (0, 0, 0);
for (split /\n/, $alone) {
    my ($number, $running) = split;
    $right += $number >= $last && $running == ($sum += $number);
    $last = $number;
}
is $right, 30000, 'one rank sorts and scans';

my $share = qr/has [1-9]\d{3,4} numbers/;
my ($together, $notes) = run(4, 'GPUCORE_DEVICE=cpu');
ok $together eq $alone, 'four give the same';
like $notes, qr/\A(rank \d $share on cpu\n){4}\z/, 'and share the work';
($together, $notes) =
  run(4, 'GPUCORE_DATA_DIR=build/share/gpucore LD_LIBRARY_PATH=build/sim GPUCORE_SIM_CARDS=h100,t4');
ok $together eq $alone, 'so do four on two simulated cards';
like $notes, qr/\A(rank \d $share on cuda:0\nrank \d $share on cuda:1\n){2}\z/, 'which they take in turn';
done_testing;
