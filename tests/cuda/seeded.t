#!/usr/bin/env perl
# Seeds one fault at a time into a copy of the plugin's real sources. The witness must pass on the
# copy as it is, and fail on each fault for the right reason.
use strict;
use warnings;
use lib 'tests/support';
use Cwd 'abs_path';
use Shell;
use Test::More;

my @faults = (
    ['a dropped barrier', 'kernels/gpu/scan.h', qr/GPU_WARP_BARRIER\(\);/, '', qr/race.*shared/],
    ['a dropped release fence', 'kernels/cuda/across.h', qr{gpu_fence\(\); /\* releases}, '; /*',
        qr/race.*global/],
    ['a dropped acquire fence', 'kernels/cuda/across.h', qr{gpu_fence\(\); /\* acquires}, '; /*',
        qr/race.*global/],
    ['an off-by-one', 'kernels/gpu/tile.h', qr/i < end; i \+=/, 'i + 1 < end; i +=',
        qr/not ok \d+ - a scan/],
    ['tiles in the order of the block index', 'kernels/cuda/across.h', qr/return storage->tile;/,
        'return GPU_BLOCK;', qr/livelock/i],
    ['a missing event wait', 'plugins/cuda/stream.c',
        qr/CUDA_QUEUE\(stream->device, StreamWaitEvent[^;]*/, 'event && stream ? GPUC_OK : 1',
        qr/simulated driver|not ok \d+ - a scan/],
);

my $copy = abs_path(scratch_folder());
is output("mkdir $copy/src $copy/examples $copy/tests && cp -r src/api $copy/src && "
      . "cp -r Makefile kernels plugins tools $copy"), '', 'the sources are copied';

# With one small module built in, the rest is compiled from the copy's text as it is needed.
sub witness {
    my $data = 'build/share/gpucore';
    my $built = output("MAKEFLAGS= make -s -C $copy NVCC=$ENV{NVCC} CFLAGS=-O0 WARNINGS= CUDA_ARCHS= "
          . "CUDA_MODULES=fill $data/gpucore-cuda.so && cp devices.xml $copy/$data");
    BAIL_OUT("the copy does not build: $built") if $built;
    return output("GPUCORE_DATA_DIR=$copy/$data GPUCORE_CACHE_DIR=$copy/cache build/tests/cuda/ordering");
}

sub write_file {
    open my $file, '>', $_[0] or die "$_[0]: $!";
    print $file $_[1];
}

like witness(), qr/\A(ok .*\n)+1\.\.4\n\z/, 'the witness passes with no fault';
for (@faults) {
    my ($name, $path, $sound, $faulty, $finding) = @$_;
    my $source = output("cat $path");
    my $changed = $source =~ s/$sound/$faulty/r;
    isnt $changed, $source, "$name is seeded into $path";
    write_file("$copy/$path", $changed);
    like witness(), qr/$finding(?s:.*)\(status \d+\)\z/, 'and is caught';
    write_file("$copy/$path", $source);
}
done_testing;
