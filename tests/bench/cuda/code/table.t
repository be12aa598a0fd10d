#!/usr/bin/env perl
# `make gpu-code` gives every row of the table in docs/cuda.md, and none of our kernels has a tenth
# more instructions, registers, shared memory or barriers than it says.
use strict;
use warnings;
use Test::More;

sub our_figures {
    my %rows;
    for (grep { m{^\| [^|]+ \| \d+x\d+ / } } @_) {
        my (undef, $job, undef, @cells) = split /\s*\|\s*/;
        $rows{$job} = [map { (split m{ / })[0] =~ /[\d.]+/g } @cells[0 .. 3]];
    }
    return %rows;
}

my %found = our_figures(`make -s gpu-code`);
my %stated = our_figures(`cat docs/cuda.md`);
ok %stated, 'the manual has the table';
is_deeply [sort keys %found], [sort keys %stated], 'and the same jobs';
for my $job (sort keys %stated) {
    my ($is, $said) = ($found{$job}, $stated{$job});
    ok !(grep { !$is->[$_] || $is->[$_] > 1.1 * $said->[$_] } 0 .. $#$said), $job
      or diag "found @$is, stated @$said";
}
done_testing;
