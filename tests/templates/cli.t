#!/usr/bin/perl
# The gpucore command, and what needs a fresh process: the search for devices.xml, and the lack of
# libxml2.
use strict;
use warnings;
use Cwd 'abs_path';
use File::Copy 'cp';
use File::Path 'make_path';
use File::Temp 'tempdir';
use JSON::PP;
use Test::More;

my $folder = abs_path(tempdir('build/tests/templates/files-XXXXXX', CLEANUP => 1));
my $fakes = abs_path('build/tests/templates');
our $program = 'build/gpucore';
delete @ENV{qw(GPUCORE_DEVICE GPUCORE_DEVICES GPUCORE_DATA_DIR GPUCORE_PLUGIN_PATH)};

sub put {
    my ($name, $text) = @_;
    open my $file, '>', "$folder/$name" or die "$name: $!";
    print $file $text;
    return "$folder/$name";
}

sub slurp {
    open my $file, '<', $_[0] or die "$_[0]: $!";
    local $/;
    return scalar <$file>;
}

# Gives the exit status, standard output and standard error.
sub gpucore {
    my ($arguments, %environment) = @_;
    local @ENV{keys %environment} = values %environment;
    my $output = qx($program $arguments 2>$folder/errors);
    return ($? & 127 ? -1 : $? >> 8, $output, slurp("$folder/errors"));
}

sub gives {
    my ($name, $status, $output, $errors, @command) = @_;
    my @got = gpucore(@command);
    ok($got[0] == $status && $got[1] =~ $output && $got[2] =~ $errors, $name) or diag explain \@got;
}

my $nothing = qr/\A\z/;

gives('--version', 0, qr/\Agpucore \d+\.\d+\.\d+\n\z/, $nothing, '--version');
gives('--help', 0, qr/gpucore devices .*gpucore check FILE/s, $nothing, '--help');
gives("a command's own help", 0, qr/\Ausage:\n  gpucore check FILE(?!.*--json)/s, $nothing, 'check -h');
my %misuse = (
    '' => 'no command',
    'devise' => 'unknown command "devise"',
    'devices --jso' => 'unknown option --jso',
    'devices --json=1' => '--json takes no value',
    'devices --device' => '--device needs a value',
    'devices --device --json' => '--device needs a value',
    'devices a b c' => 'too many arguments',
    'check' => 'too few arguments',
    'check x --json' => 'check does not take --json',
);
gives("'$_' is wrong usage", 2, $nothing, qr/\Q$misuse{$_}/, $_) for sort keys %misuse;

put('devices.xml', <<'END');
<devices version="1">
  <driver name="toy" plugin="toy"/>
  <template name="root" driver="toy" priority="20">
    <match attribute="MULTIPROCESSOR_COUNT" min="100"/>
    <define id="note">"quoted", back\slash</define>
  </template>
  <template name="helped" extends="root" plugin="helper" priority="30">
    <match attribute="COLOUR" equals="blue"/>
  </template>
</devices>
END
my @toys = (GPUCORE_DATA_DIR => $folder, GPUCORE_PLUGIN_PATH => $fakes, CUDA_VISIBLE_DEVICES => '');

gives('devices: three columns, best first, and warnings apart', 0,
    qr/\Atoy:2\thelped\t[^\t\n]+\ntoy:1\troot\tToy H100 PCIe\ncpu\tcpu\t[^\t\n]+\ntoy:0\t-\tToy One\n\z/,
    qr/warning: toy:0 \(Toy One\) is left unused/, 'devices', @toys);
gives("'$_' shows one device", 0, qr/\Atoy:1\troot\tToy H100 PCIe\n\z/, qr//, $_, @toys)
    for 'devices --device toy:1', '--device=toy:1 devices';
gives('--device fails on one that does not open', 1, $nothing, qr/toy:0 .* cannot be opened/,
    'devices --device toy:0', @toys);
gives('results that cannot be written are a failure', 1, $nothing, qr/cannot write/,
    'devices >/dev/full', @toys);
gives("--explain says: $_", 0, qr/\Q$_/, $nothing, 'devices --explain', @toys)
    for 'does not fit: MULTIPROCESSOR_COUNT is 40, not at least 100', 'toy:0 does not open',
    'toy:1 opens with the template root', 'scan f64 is staged: ', '34 of 34 sample commands';

my $listing = decode_json((gpucore('devices --json', @toys))[1]);
is($listing->{devices}[0]{name}, "Toy \"Three\"\t\\ \x{e9} \x{fffd}", 'a name stays text in JSON');
like(delete $listing->{devices}[3]{failure}, qr/no template fits it/, 'JSON says why a device does not open');
is_deeply($listing->{devices}[3],
    {id => 'toy:0', template => undef, name => 'Toy One', driver => 'toy', priority => undef, opened_with => undef,
        attributes => {NAME => 'Toy One', COLOUR => 'red', COMPUTE_CAPABILITY => '7.5', COMPUTE_CAPABILITY_MAJOR => 7,
            COMPUTE_CAPABILITY_MINOR => 5, MULTIPROCESSOR_COUNT => 40, TOTAL_MEMORY => 40 << 30}},
    'and has every attribute of a device, though it has no template');
is_deeply($listing->{devices}[1]{definitions},
    [{id => 'note', items => ['"quoted"', 'back\slash'], origin => "$folder/devices.xml:5"}],
    'and the definitions of one that opens');
my ($silent) = grep { $_->{id} eq 'toy:1' }
    @{decode_json((gpucore('devices --json', @toys, TOY_FLAW => 'answer'))[1])->{devices}};
ok(exists $silent->{attributes} && !$silent->{attributes}, 'a device that does not answer has null for attributes');

$listing = decode_json((gpucore('devices --json --explain', @toys))[1]);
my ($helped, $root) = @{$listing->{devices}};
like($listing->{explanation}, qr/it yields to helped/, 'JSON has the explanation');
my %staged = map { $_->{command} =~ s/ .*//r => 1 }
    grep { $_->{outcome} eq 'staged' && $_->{reason} =~ /toys do not compute/ } @{$root->{commands}};
# The steps of the sparse algorithms have no constructor, and no caller can make one.
my $constructors = join '', map { slurp($_) } glob 'src/api/commands/*.h';
# No plugin is asked about the kinds from empty on.
my @kinds = slurp('src/api/command.h') =~ s/X\(GPUC_CMD_EMPTY.*//sr =~ /X\(GPUC_CMD_\w+, \d+, "(\w+)"/g;
is_deeply([sort keys %staged], [sort grep { $constructors =~ /gpuc_cmd_$_\(/ } @kinds],
    'and a sample of every kind of command, with the reason that it is staged');
is_deeply([map { $_->{command} } grep { $_->{outcome} eq 'native' } @{$helped->{commands}}],
    ['fill i32'], 'an extending plugin takes the commands that it accepts');

my $good = put('good.xml', '<devices version="1"><template name="mine" extends="root"/></devices>');
my $bad = put('bad.xml', qq(<devices version="1">\n<template name="mine" extends="roto"/></devices>));
gives('check: a good file', 0, qr/\A\Q$good\E: ok\n\z/, qr//, "check $good", @toys);
gives('check: a bad one', 1, $nothing, qr/\Agpucore: \Q$bad\E:2: unknown template "roto"; did you mean "root"/,
    "check $bad", @toys);
gives('check: standard input', 1, $nothing, qr/:2: unknown template/, "check - <$bad", @toys);
gives('check: a missing file', 1, $nothing, qr/--absent: cannot be read/, 'check -- --absent', @toys);
put('bad.xml', '<devices><override driver="toy"><match attribute="COLOR" equals="x"/></override></devices>');
gives("check: a driver's own attribute", 1, $nothing, qr/did you mean "COLOUR"/, "check $bad", @toys);
put('bad.xml', '<devices><override><define id="cpu.threads">many</define></override></devices>');
gives('check: a value that only the device can judge', 1, $nothing, qr/bad.xml:1: cpu.threads has "many"/,
    "check $bad", @toys);

my @card = (LD_LIBRARY_PATH => $fakes);
my @no_libxml2 = (@card, GPUCORE_LIBXML2 => "$folder/libxml2.so");
my $cpu_and_card = qr/\Acpu\tcpu\t.*\ncuda:0\t-\tFake Card\n\z/;
gives('with no libxml2 the CPU works, and a warning says why the card does not', 0, $cpu_and_card,
    qr/cuda:0 .* left unused: .*libxml2 cannot be loaded/, 'devices', @no_libxml2);
gives('a file that is asked for needs it', 1, $nothing, qr/good.xml was not read: libxml2/,
    "check $good", @no_libxml2);
gives('a library that is not libxml2 is refused', 0, $cpu_and_card, qr/no function xmlInitParser/,
    'devices', @card, GPUCORE_LIBXML2 => "$fakes/libcuda.so.1");

my @empty = (@card, GPUCORE_DATA_DIR => "$folder/prefix");
make_path("$folder/prefix/bin", "$folder/prefix/share/gpucore");
cp($program, "$folder/prefix/bin/gpucore") or die "copy: $!";
{
    local $program = "$folder/prefix/bin/gpucore";
    # A machine may have gpucore installed, and then that file is the one that is found.
    my ($installed) = grep { -e } map { "$_/share/gpucore/devices.xml" } '/usr/local', '/usr';
    gives('with no file nearby the CPU works, and the search is explained', 0,
        $installed ? qr/read \Q$installed/ : qr/left unused: .*no devices.xml was found in \Q$folder/,
        $nothing, 'devices --device cpu --explain', @empty);
    put('prefix/share/gpucore/devices.xml', '<devices><template name="moved" extends="cpu"/></devices>');
    gives('devices.xml is found in ../share/gpucore from the program', 0, qr/\Acpu\tmoved\t/,
        qr/GPUCORE_DATA_DIR is .* no devices.xml/, 'devices', @empty);
}

my @simulated = (LD_LIBRARY_PATH => 'build/sim', GPUCORE_SIM_CARDS => 'h100,t4,v100');
gives('an OpenCL device that is a CPU ranks below the CPU', 0,
    qr/^cpu\tcpu\t(?s:.*)^opencl:\d+\topencl-cpu\t/m, qr//, 'devices');
gives('the shipped file passes its own check', 0, qr/ok/, qr//, 'check devices.xml', @simulated);

done_testing();
