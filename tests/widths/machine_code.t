#!/usr/bin/env perl
# What the efforts that keep the header quick to compile must not cost its loops.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my %code = output('objdump -d --no-show-raw-insn build/gpucore.o') =~ /^\w+ <(\w+)>:\n(.*?)\n\n/msg;
my %inline = map { $_ => 1 } output('cat gpucore.h') =~ /^static inline [^;{(]*?(gpuc__\w+)\(/mg;

like $code{gpuc__ramp_avx2}, qr/vpaddd .*%ymm/, 'a sequence is vectorised for AVX2';
like $code{gpuc__ramp_avx512}, qr/vpaddd .*%zmm/, 'and for AVX-512';
like $code{gpuc__bins_of_32_wide}, qr/%ymm/, "so is a formula's loop";

my @loops = grep { /_(avx2|avx512|wide|f32|f64)$/ } sort keys %code;
cmp_ok scalar(@loops), '>', 100, 'the loops are found';
my @calls = map {
    my $loop = $_;
    map { "$loop calls $_" } grep { $inline{$_} } $code{$loop} =~ /call\s+\w+ <(\w+)/g
} @loops;
is_deeply \@calls, [], 'none calls what should be inline';
done_testing;
