#!/usr/bin/env perl
# Each definition that the sources read has one row in the manual, and `gpucore check` judges its
# value and its spelling with no device that reads it. tuning.c shows what the launch shapes do.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
delete @ENV{qw(GPUCORE_DEVICES GPUCORE_DATA_DIR GPUCORE_CPU_WIDTH GPUCORE_CPU_THREADS)};
@ENV{qw(CUDA_VISIBLE_DEVICES OCL_ICD_VENDORS)} = ('', $folder);

sub check {
    my ($id, $value) = @_;
    return output(qq(printf '<devices><override><match attribute="NAME" equals="absent"/>\\n)
          . qq(<define id="$id">$value</define></override></devices>' | build/gpucore check -));
}

my @shapes = map { "$_.launch" } output('cat plugins/gpu/launches.h') =~ /^    X\((\w+), /mg;
my %others = map { $_ => 1 } output('cat src/cpu/*.c plugins/*/*.c') =~ /(?:definition|integers)\([^,]*, "([\w.]+)"/g;
my @ids = sort @shapes, keys %others;
my @rows = map { /`((?:cpu|opencl)\.\w+|\w+\.launch)`/g } output('cat docs/*.md') =~ /^\|([^|]*)\|/mg;
ok @shapes && %others, scalar(@ids) . ' definitions are read';
is_deeply [sort @rows], \@ids, 'each starts one row of the manual, and nothing else does';
is_deeply [sort(output('cat devices.xml') =~ /id="(\w+\.launch)"/g)], [sort @shapes], 'devices.xml has every launch shape';

for my $id (@ids) {
    my $value = $id =~ /launch/ ? '48,4' : '-1';
    like check($id, $value), qr/\Agpucore: \S+:2: .*$value.* must .*\(status 256\)\z/s, "$id: $value is refused";
    my $slip = $id =~ s/(.)(.)$/$2$1/r;
    like check($slip, 1), qr/:2: no plugin reads the definition "$slip"; did you mean "$id"\?\n\(status 256\)\z/, "and so is $slip";
}
is check(@$_), "-: ok\n", "@$_ passes" for ['sort.launch', '64,8'], ['cpu.width', 'avx512'], ['opencl.without', 'fp64'],
  ['myapp.chunk', 'anything'], ['fft.launch', '3'];
like output(qq(echo '<devices><template name="x" extends="cuda" plugin="absent"/></devices>' | build/gpucore check -)),
  qr/warning: the definitions that the plugin absent reads are not checked.*^-: ok\n\z/ms, 'a missing plugin is a warning';
done_testing;
