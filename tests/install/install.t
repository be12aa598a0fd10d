#!/usr/bin/env perl
# Installing and using gpucore in an empty folder outside the checkout, from the tarball and from a git
# URL. Both have the latest commit.
use strict;
use warnings;
use lib 'tests/support';
use Cwd 'getcwd';
use File::Temp 'tempdir';
use Shell;
use Test::More;

my $checkout = getcwd();
my $place = tempdir(CLEANUP => 1);
delete @ENV{qw(MAKEFLAGS MAKELEVEL MFLAGS GPUCORE_DEVICE GPUCORE_DATA_DIR)};
my $card = "LD_LIBRARY_PATH=$checkout/build/sim GPUCORE_SIM_CARDS=h100";
my $on_cpu = qr/opened cpu .*\n28\n\z/;
my $on_card = qr/opened cuda:0 .*\n28\n\z/;

sub quietly {
    my ($command, $name) = @_;
    is output("($command) > $place/log 2>&1 || { cat $place/log; false; }"), '', $name;
}

sub write_file {
    my ($path, $text) = @_;
    open my $file, '>', $path or die "$path: $!";
    print $file $text;
}

sub runs_on_both {
    my ($program, $name) = @_;
    like output("GPUCORE_LOG=1 GPUCORE_DEVICE=cpu $program"), $on_cpu, "$name, on the CPU";
    like output("GPUCORE_LOG=1 $card $program"), $on_card, "$name, on the simulated card";
}

# The first program as it is, and as `linked`, with no implementation of its own.
sub new_project {
    my ($folder, $source, $finding) = @_;
    output("mkdir $folder && cp $source/examples/first.c $folder && "
          . "grep -v IMPLEMENTATION $folder/first.c > $folder/linked.c");
    write_file("$folder/CMakeLists.txt", <<"END");
cmake_minimum_required(VERSION 3.14)
project(user C)
$finding
foreach(name first linked)
  add_executable(\${name} \${name}.c)
  target_link_libraries(\${name} gpucore::gpucore)
endforeach()
END
}

quietly('make -s dist', 'make dist');
my %sources = (
    tarball => "mkdir source && tar -xf \$(ls -t $checkout/build/gpucore-*.tar.gz | head -1) -C source "
      . '--strip-components 1',
    git => "git clone -q file://$checkout source");

for my $from (sort keys %sources) {
    my $here = "$place/$from";
    my $make = "make -s -C $here/source CFLAGS=-O0 CUDA_ARCHS=75 DESTDIR=$here/staged PREFIX=/opt/first";
    quietly("mkdir $here && cd $here && $sources{$from} && $make install", "$from: make install");
    like output("$card $here/staged/opt/first/bin/gpucore devices --explain --device cuda"),
      qr{read \Q$here\E/staged/opt/first/share/gpucore/devices.xml.*cuda:0 opens}s,
      'the command finds its profiles and plugins';

    my $tree = "$here/moved";
    output("cp -a $here/staged/opt/first $tree && touch $here/staged/opt/first/share/gpucore/mine.xml");
    quietly("$make uninstall", 'make uninstall');
    is output("cd $here/staged && find . ! -type d"), "./opt/first/share/gpucore/mine.xml\n",
      "leaves only the user's own file";
    output("mv $here/source $here/away");
    like output("$card $tree/bin/gpucore devices --explain"),
      qr{read \Q$tree\E/share/gpucore/devices.xml.*cuda:0 opens.*opencl:0 opens}s,
      'so does the tree, once it is moved and its source is gone';
    write_file("$here/ring.txt", "1 2\n2 3\n3 4\n4 1\n");
    like output("$card $tree/bin/gpucore pagerank $here/ring.txt"), qr/\A(\d\t0\.(25|2499999)\d*\n){4}\z/,
      'gpucore pagerank';

    new_project("$here/user", "$here/away", 'find_package(gpucore 0.1 REQUIRED)');
    my $flags = "\$(PKG_CONFIG_PATH=$tree/lib/pkgconfig pkg-config --cflags --libs gpucore)";
    quietly("cd $here/user && cc first.c $flags -o first && cc linked.c $flags -o linked", 'pkg-config');
    runs_on_both("$here/user/$_", "$_ through pkg-config") for qw(first linked);
    quietly("cd $here/user && cmake -B b -DCMAKE_PREFIX_PATH=$tree && cmake --build b", 'find_package');
    runs_on_both("$here/user/b/$_", "$_ through CMake") for qw(first linked);
}

my $tree = "$place/git/moved";
my $library = "$tree/lib/libgpucore.so";
like output("readelf -d $library"), qr/SONAME.*\[libgpucore\.so\.1\]/, 'the library has a soname';
my %declared = map { $_ => 1 } output('cat src/api/*.h src/api/*/*.h') =~ /GPUC_API [^;(]*?(gpuc_\w+)\(/g;
is_deeply [sort split ' ', output("nm -D --defined-only --just-symbols $library")], [sort keys %declared],
  'and exports the public functions, and nothing else';
like output("MANWIDTH=100 man --warnings -l $tree/share/man/man1/gpucore.1"),
  qr/\AGPUCORE\(1\).*gpucore pagerank FILE.*--damping X\s+the chance.*GPUCORE_TRACE/s, 'the man page';
is output("$_ /usr/bin/python3 examples/arrays.py $library"),
  "sorted as NumPy does: True\nscanned as NumPy does: True\n", "NumPy's arrays, with $_"
  for 'GPUCORE_DEVICE=cpu', "$card GPUCORE_DEVICE=cuda";

new_project("$place/fetcher", $checkout, <<"END");
include(FetchContent)
FetchContent_Declare(gpucore GIT_REPOSITORY file://$checkout GIT_TAG @{[output('git rev-parse HEAD')]})
FetchContent_MakeAvailable(gpucore)
END
quietly("cd $place/fetcher && cmake -B b -DCMAKE_BUILD_TYPE=Debug && cmake --build b", 'FetchContent');
runs_on_both("GPUCORE_DATA_DIR=$tree/share/gpucore $place/fetcher/b/$_", "$_, fetched") for qw(first linked);
done_testing;
