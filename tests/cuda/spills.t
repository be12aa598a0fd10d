#!/usr/bin/env perl
# No built-in kernel spills or has a stack frame, on any architecture that was built, by the reports
# that ptxas left beside the modules.
use strict;
use warnings;
use Test::More;

my @modules = glob 'build/plugins/cuda/modules/*.fatbin';
ok @modules, 'there are modules';
for my $module (@modules) {
    open my $file, '<', $module =~ s/fatbin$/log/r or die "no report for $module: $!";
    my $report = do { local $/; <$file> };
    my @kernels = $report =~ /Function properties for (\S+\s+.*)/g;
    ok @kernels, "$module has machine code";
    is_deeply [grep { !/\s0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads/ } @kernels],
      [], 'and none of it uses local memory';
}
done_testing;
