#!/usr/bin/env perl
# Each relative link in the README and docs/ leads to a file, and to a heading if it names one.
use strict;
use warnings;
use File::Basename 'dirname';
use lib 'tests/support';
use Shell;
use Test::More;

sub prose_of {
    return output("cat $_[0]") =~ s/^```.*?^```$//msgr;
}

sub anchors_of {
    return map { lc s/[^\w -]//gr =~ tr/ /-/r } prose_of($_[0]) =~ /^#+ (.*)/mg;
}

for my $page ('README.md', glob 'docs/*.md') {
    my @broken = grep {
        my ($file, $anchor) = split /#/;
        $file = length $file ? dirname($page) . "/$file" : $page;
        !-e $file || defined $anchor && !grep { $_ eq $anchor } anchors_of($file);
    } grep { !/^\w+:/ } (prose_of($page) =~ s/`[^`]*`//gr) =~ /\]\(([^)]+)\)/g;
    is "@broken", '', "the links of $page";
}
done_testing;
