#!/usr/bin/env perl
# GPUCORE_TRACE and GPUCORE_LOG, on each device that the command line names.
use strict;
use warnings;
use lib 'tests/support';
use JSON::PP;
use Shell;
use Test::More;

my $folder = scratch_folder();
my $file = "$folder/trace.json";

sub spans {
    my ($command) = @_;
    is output("GPUCORE_TRACE=$file $command | cksum"), output("$command | cksum"),
      'tracing changes no result';
    return grep { $_->{ph} eq 'X' } @{decode_json(output("cat $file"))};
}

for my $id (@ARGV) {
    my $run = "env GPUCORE_DEVICE=$id build/examples";
    output("head -c 200000 gpucore.h > $folder/text");
    my @spans = spans("$run/pipeline < $folder/text");
    my %streams;
    push @{$streams{$_->{tid}}}, $_ for @spans;
    is_deeply [sort map { join ' ', map { $_->{name} } @$_ } values %streams],
      [map { join ' ', ('copy', 'transform capital', 'copy') x $_ } 2, 3],
      "$id: each command is on its own stream, and the last run's are gone";
    my @transforms = grep { $_->{name} =~ /transform/ && $_->{args}{elements} } @spans;
    is_deeply [sort { $b <=> $a } map { $_->{args}{bytes} } @transforms],
      [(131072) x 3, 2 * (200000 - 3 * 65536)], 'with its size';
    my $rate = sub { $_[0]{args}{bytes} / $_[0]{dur} / 1000 };
    is scalar(grep { abs($_->{args}{'GB/s'} - $rate->($_)) < 0.002 + $rate->($_) / 50 } @transforms), 4,
      'and a rate that follows from its time';
    my @overlaps = grep {
        my $list = $_;
        grep { $list->[$_]{ts} + 0.01 < $list->[$_ - 1]{ts} } 1 .. $#$list
    } values %streams;
    is scalar(@overlaps), 0, "a stream's commands start in order";

    is_deeply [map { "$_->{name} $_->{args}{nodes}" } spans("$run/memset_node")], [('graph 1') x 3],
      'a launch is one span';
}

my $many = "head -c 20000000 /dev/zero | env GPUCORE_DEVICE=cpu";
output("$many GPUCORE_TRACE=$file build/examples/pipeline > /dev/null");
is scalar(grep { $_->{ph} eq 'X' } @{decode_json(output("cat $file"))}), 3 * 307,
  'a long trace is whole';

my $first = 'GPUCORE_DEVICE=cpu build/examples/memset_node';
is output("$first > /dev/null"), '', 'the library is silent';
like output("GPUCORE_LOG=1 $first > /dev/null"), qr/^gpucore: opened cpu .* template cpu$/m,
  'until GPUCORE_LOG asks for its choices';
like output("GPUCORE_LOG=1 GPUCORE_TRACE=$folder/no/file $first > /dev/null"),
  qr/^gpucore: warning: GPUCORE_TRACE: .*no\/file cannot be written: No such file.*\n\z/m,
  'a trace that cannot be written is a warning, and no failure';
like output('GPUCORE_LOG=1 GPUCORE_NVRTC=/absent GPUCORE_DEVICE=cuda LD_LIBRARY_PATH=build/sim '
      . 'build/examples/pipeline < LICENSE > /dev/null'),
  qr/^gpucore: warning: cuda:0 declines a transform, so it is staged .*NVRTC/m, 'and so is staging';
done_testing;
