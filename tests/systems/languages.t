#!/usr/bin/env perl
# The header, its implementation and its macros give no warning in any language, and work in each.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
my $program = 'tests/systems/user.c';
my @warnings = qw(-Wall -Wextra -Wpedantic -Wconversion -Wshadow);
my $strict = "@warnings -Werror -I.";
$ENV{GPUCORE_DEVICE} = 'cpu';

# `make lint` compiles it whole as C11.
for my $compiler ('gcc', 'clang', 'aarch64-linux-gnu-gcc', 'clang --target=aarch64-linux-gnu', 'musl-gcc') {
    is output("$compiler -std=$_ $strict -fsyntax-only $program"), '', "$compiler, $_" for qw(c11 c17);
}

# nvcc's own line markers are not pedantic.
my $host = join ',', grep { !/pedantic/ } @warnings, '-Werror';
output("cp $program $folder/user.cu");
my %builds = (
    'g++' => "g++ -std=c++17 -O2 $strict -x c++ $program",
    'clang++' => "clang++ -std=c++17 $strict -x c++ $program",
    'nvcc' => "$ENV{NVCC} -std=c++17 -O2 -Werror all-warnings -Xcompiler $host -I. $folder/user.cu");
for my $name (sort keys %builds) {
    is output("$builds{$name} -o $folder/$name"), '', "$name builds it in silence";
    is output("$folder/$name"), "332833500 998001\n", 'and it runs';
}
is output("$_ -std=c++20 $strict -fsyntax-only -x c++ $program"), '', "$_, c++20" for qw(g++ clang++);

my $arm = output('aarch64-linux-gnu-objdump -d build/tests/aarch64/gpucore.o');
like $arm, qr/\s$_\s+v\d+\./, "the aarch64 build has NEON's $_" for qw(tbl smin uaddlp fadd);
done_testing;
