#!/usr/bin/env perl
# The public structs and enums are as the ledger has them. `make abi-ledger` writes it again.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();

sub differences {
    return output("tests/abi/ledger.pl $_[0] | diff tests/abi/ledger.txt -");
}

is differences('gpucore.h'), '', 'every size, offset, type and value is that of the ledger';

# None of these changes a struct's size.
output("sed -e 's/^    uint32_t reserved\\[3\\];/    uint32_t added, reserved[2];/' "
      . "-e 's/^    GPUC_USES_OP = /    GPUC_USES_ADDED = 0, &/' "
      . "-e 's/^    GPUC_XOR = 6/    GPUC_XOR = 60/' "
      . "-e 's/^        int64_t i64;/& int32_t i32;/' "
      . "-e 's/(\\*stream_destroy)(void \\*stream/&, int how/' gpucore.h > $folder/gpucore.h");
my $found = differences("$folder/gpucore.h");
like $found, qr/^>   added: at \d+, 4 bytes/m, 'a field that the ledger lacks is found';
like $found, qr/^>   as\.i32: /m, 'inside a union too';
like $found, qr/^> GPUC_USES_ADDED = 0$/m, 'and so is an enumerator';
like $found, qr/^> GPUC_XOR = 60$/m, 'and a value that has changed';
like $found, qr/^>   stream_destroy: .*int\)$/m, "and a slot's new signature";
done_testing;
