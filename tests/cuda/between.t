#!/usr/bin/env perl
# The example that puts a scan between two of the user's kernels.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

sub line {
    my ($how, $divisor) = @_;
    my @kept = grep { $_ % $divisor == 0 } 0 .. 10239;
    return "$how: " . @kept . " multiples of $divisor, up to $kept[-1]\n";
}

is output('build/examples/cuda/between build/examples/cuda/between.ptx'),
  join('', line('stream', 3), map { line('graph', $_) } 5 .. 7),
  'it is right on the stream, and at each launch of the captured graph';
done_testing;
