#!/usr/bin/env perl
# `gpucore conform`, run from a folder that is no checkout, on a sound plugin and on faulty ones.
use strict;
use warnings;
use Cwd 'abs_path';
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = abs_path(scratch_folder());
delete @ENV{qw(GPUCORE_DEVICE GPUCORE_PLUGIN_PATH)};
is output("cp build/gpucore examples/plugins/minimal.xml $folder && cd $folder && mv minimal.xml devices.xml"), '', 'set-up';

sub conform {
    my ($arguments, $variables) = (@_, '');
    return output("cd $folder && GPUCORE_DATA_DIR=$folder $variables ./gpucore conform --device minimal --size tiny $arguments");
}

like conform(''), qr/gpucore-minimal.so was not found.*\(status 256\)\z/s, 'a missing plugin is a failure';
output("echo text > $folder/gpucore-minimal.so");
like conform(''), qr/cannot be loaded: .*gpucore-minimal.so.*\(status 256\)\z/s, 'so is a file that is no library';
output("cp build/tests/templates/libcuda.so.1 $folder/gpucore-minimal.so");
like conform(''), qr/no function gpuc_plugin_entry.*\(status 256\)\z/s, 'and a library with no entry';

output("cp build/tests/plugins/gpucore-seeded.so $folder/gpucore-minimal.so");
my $sound = conform('');
my $cases = () = $sound =~ /^ok /mg;
ok $cases > 100 && $sound =~ /^1\.\.$cases\n\z/m, "a sound plugin passes all $cases cases" or diag $sound;
like $sound, qr/^# staged scan, (\d+) of \1: the device only fills dense views$/m, 'it says what was staged, and why';
my ($staged, $fills) = $sound =~ /^# staged fill, (\d+) of (\d+)/m;
ok $staged && $staged < $fills, 'which is only some of the fills';
like conform('--no-staging --only "scan f32"'), qr/staging is forbidden.*^not ok 1 .*\(status 256\)\z/ms,
  '--no-staging fails what is declined';
like conform('--only nothing-has-this'), qr/^not ok .*\(status 256\)\z/ms, 'to run no case is a failure';
like conform('--size huge'), qr/"huge", and must be .*\(status 512\)\z/s, 'an unknown size is wrong usage';

my %faults = (
    tail => 'fill f32',
    overrun => 'fill f32',
    options => 'fill f32',
    zeroing => 'a buffer starts zeroed',
    pitch => 'write and read views',
    read => 'fill f32',
    thread => 'a host command',
    event => 'to another stream, by calls',
    'wait node' => 'to another stream, by nodes',
    disabling => 'any node can be disabled',
    condition => 'an if node on u64',
    'one round' => 'a while node runs two rounds',
);
like conform("--size small --only '$faults{$_}'", "SEEDED_FAULT='$_'"), qr/^not ok \d+ - .*\Q$faults{$_}\E(?s:.*)\(status 256\)\z/m,
  "the fault '$_' fails '$faults{$_}'" for sort keys %faults;

output(qq(echo '<devices><template name="extra" extends="minimal" plugin="absent"/></devices>' > $folder/extra.xml));
like conform('', "GPUCORE_DEVICES=$folder/extra.xml"), qr/gpucore-absent.so.*not with its own, extra\n\(status 256\)\z/s,
  'the template below does not pass for one whose plugin is missing';
done_testing;
