#!/usr/bin/env perl
# The first program builds from its own file and the header, with no other flag, and the same
# binary runs on the CPU and on a card.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
is output("cp examples/first.c gpucore.h $folder && "
      . "cc -shared -fPIC tests/runtime/programs/witness.c -o $folder/witness.so"), '', 'set-up';
delete @ENV{qw(GPUCORE_DEVICE GPUCORE_DATA_DIR)};

my $cards = 'GPUCORE_DATA_DIR=build/share/gpucore LD_LIBRARY_PATH=build/sim '
  . "GPUCORE_SIM_CARDS=h100,t4 LD_PRELOAD=$folder/witness.so";

for my $compiler (qw(gcc clang)) {
    is output("cd $folder && rm -f a.out && $compiler -O2 first.c -lm"), '',
      "$compiler -O2 first.c -lm builds it in silence";
    is output("cd $folder && ./a.out"), "28\n", 'it prints 28 with nothing beside it';
    is output("$cards GPUCORE_DEVICE=cpu $folder/a.out"), "28\n",
      'and on the CPU by name, where no kernel is launched';
    for my $case (['', 'cuda:0'], ['cuda:1', 'cuda:1']) {
        my ($name, $id) = @$case;
        like output("$cards GPUCORE_DEVICE=$name $folder/a.out"),
          qr/\A28\n$id ran .*sequence.*\n($id ran .*\n)*$id ran .*scan.*\n\z/,
          "and on $id, " . ($name ? 'by name' : 'the best device') . ', which runs its kernels';
    }
    like output("$cards GPUCORE_DEVICE=cuda:2 $folder/a.out"), qr/\A.*cuda:2.*\(status 256\)\z/s,
      'a device that is not there is an error, and no fall to another';
}
done_testing;
