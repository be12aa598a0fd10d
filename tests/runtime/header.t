#!/usr/bin/env perl
# gpucore.h is what its parts give, is strict C11, and can be in one process twice.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
my $join = 'MAKEFLAGS= make -s print-header | cmp - gpucore.h';

is output($join), '', 'gpucore.h has not been edited';
# By now make has brought the file in the tree up to date, so only the commit can show a stale one.
if (-e '.git') {
    is output("git archive HEAD | tar -x -C $folder && cd $folder && $join"), '',
      'the committed gpucore.h is what the committed parts give';
}

my $strict = '-std=c11 -pedantic-errors -Wall -Wextra -Werror';
my $programs = 'tests/runtime/programs';
is output("clang $strict -fsyntax-only $programs/copy.c"), '', 'clang takes it as strict C11';
is output("gcc $strict -c $programs/copy.c -o $folder/copy.o"), '', 'and so does gcc';
is output("nm --defined-only --extern-only $folder/copy.o"), '', 'GPUCORE_STATIC exports nothing';
is output("gcc $programs/copies.c $folder/copy.o $folder/copy.o -lm -o $folder/copies"), '',
  'two copies link into one program';

is output("echo '#ifndef __OPTIMIZE__\n#error lost\n#endif' | gcc -O2 -fsyntax-only -DGPUCORE_IMPLEMENTATION "
      . '-include gpucore.h -x c -'), '', "the parts that gcc optimises less leave its options as they were";

for my $id (qw(cpu cuda:0 opencl:0)) {
    is output("GPUCORE_DATA_DIR=build/share/gpucore LD_LIBRARY_PATH=build/sim $folder/copies $id"),
      "$id $id 56 56 56\n", "and both use $id";
}
done_testing;
