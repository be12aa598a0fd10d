#!/usr/bin/env perl
# `make gpu-code` and `make gpu-counts` give every row of their tables in docs/cuda.md, and none of our
# costs is a tenth above what those say.
use strict;
use warnings;
use Test::More;

# From the table whose second column has this title.
sub our_costs {
    my ($text, $title, @columns) = @_;
    my ($table) = $text =~ /^\| Ours \/ CUB's \| $title .*\n.*\n((?:\|.*\n)+)/m;
    my %rows;
    for (split /\n/, $table // '') {
        my (undef, $job, @cells) = split /\s*\|\s*/;
        $rows{$job} = [map { (split m{ / })[0] =~ /[\d.]+/g } @cells[@columns]];
    }
    return %rows;
}

for (['gpu-code', 'Tile', 1 .. 4], ['gpu-counts', 'Kernels', 0, 1, 3]) {
    my ($target, @where) = @$_;
    my %found = our_costs(scalar `make -s $target`, @where);
    my %stated = our_costs(scalar `cat docs/cuda.md`, @where);
    ok %stated, "the manual has the table of $target";
    is_deeply [sort keys %found], [sort keys %stated], 'and the same jobs';
    for my $job (sort keys %stated) {
        my ($is, $said) = ($found{$job}, $stated{$job});
        ok !(grep { !$is->[$_] || $is->[$_] > 1.1 * $said->[$_] } 0 .. $#$said), $job
          or diag "found @$is, stated @$said";
    }
}
done_testing;
