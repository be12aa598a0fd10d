#!/usr/bin/env perl
# usage: shipped.t [CARDS.tsv]
# Which shipped template each NVIDIA card gets. A row is a card and a column an attribute; - is one
# that is not known. With no file the cards are the invented ones below.
use strict;
use warnings;
use JSON::PP;
use lib 'tests/support';
use Shell;
use Test::More;

delete @ENV{qw(GPUCORE_DEVICE GPUCORE_DEVICES GPUCORE_DATA_DIR)};
my $folder = scratch_folder();
@ENV{qw(LD_LIBRARY_PATH OCL_ICD_VENDORS)} = ('build/tests/templates', $folder);
my %numbers = reverse output('cat src/templates/cuda_attributes.h') =~ /\{(\d+), "(\w+)"\}/g;

# The card as `gpucore devices --json` has it.
sub listed {
    my %answers = @_;
    local @ENV{map { 'FAKE_CUDA_' . ($numbers{$_} // $_) } keys %answers} = values %answers;
    my $listing = decode_json(scalar `build/gpucore devices --json 2>$folder/warnings`);
    return (grep { $_->{id} eq 'cuda:0' } @{$listing->{devices}})[0];
}

my ($heading, @rows) = map { [split /[\t\r\n]/] } @ARGV ? <> : <DATA>;
ok @rows > 0, scalar(@rows) . ' cards';
for my $row (@rows) {
    my %card = map { $heading->[$_] => $row->[$_] } grep { $heading->[$_] =~ /^[A-Z]/ && $row->[$_] ne '-' } 0 .. $#$heading;
    my ($major, $minor) = @card{qw(COMPUTE_CAPABILITY_MAJOR COMPUTE_CAPABILITY_MINOR)};
    my $found = listed(%card);
    is_deeply {map { $_ => $found->{attributes}{$_} } keys %card}, \%card, "$card{NAME} is listed with its attributes";
    if ($major > 7 || $major == 7 && $minor >= 5) {
        is $found->{template}, 'cuda', "and at $major.$minor gets the template cuda";
    } else {
        like $found->{template} // $found->{failure}, qr/no template fits.*COMPUTE_CAPABILITY is $major.$minor, not at least 7.5/,
          "and at $major.$minor gets a reason";
    }
}

my $old = listed(NEWEST => 100, COMPUTE_CAPABILITY_MAJOR => 8, COMPUTE_CAPABILITY_MINOR => 6);
ok $old->{template} eq 'cuda' && $old->{attributes}{WARP_SIZE} && !exists $old->{attributes}{CLUSTER_LAUNCH},
  'a driver that lacks the newer attributes gets the template too';
my %distinct = reverse %numbers;
is keys %{listed()->{attributes}}, keys(%distinct) + 4, "one that has them lists each of CUDA's once, and our four";
done_testing;

__DATA__
NAME	TOTAL_MEMORY	COMPUTE_CAPABILITY_MAJOR	COMPUTE_CAPABILITY_MINOR	MULTIPROCESSOR_COUNT	INTEGRATED
Invented old card	1073741824	6	9	20	0
Invented card just too old	1073741824	7	2	8	1
Invented oldest card that fits	4294967296	7	5	2	0
Invented module	8589934592	8	0	4	1
Invented card with a long minor	8589934592	7	10	30	-
Invented future card	4398046511104	21	0	1000	0
