#!/usr/bin/env perl
# usage: blocks.t [PAGE...]
# Checks every fenced block of the README and docs/, in order, in a folder for each page. A block
# after "`NAME`:" is saved as that file, which a later block must use. By its language:
#
#   c        builds with no warning. One with no name then runs on the CPU and on a simulated card,
#            and prints what follows it: "It prints `LINE`." or "It prints:" and a text block.
#   xml      passes `gpucore check`.
#   sh       each line succeeds.
#   console  each line after a $ prints what is shown, where ... stands for any text. Only one that
#            shows an error of the command's may fail.
#   text     is data, output or a diagram.
use strict;
use warnings;
use Cwd 'abs_path';
use lib 'tests/support';
use Shell;
use Test::More;

my $root = abs_path('.');
delete @ENV{qw(GPUCORE_DEVICE GPUCORE_DEVICES GPUCORE_DATA_DIR GPUCORE_PLUGIN_PATH MAKEFLAGS MAKELEVEL)};
@ENV{qw(PATH LD_LIBRARY_PATH GPUCORE_SIM_CARDS)} = ("$root/build:$ENV{PATH}", "$root/build/sim", 'h100-pcie,t4');

my $compile = 'cc -std=c11 -Wall -Wextra -Wpedantic -Wshadow -Werror';

# These would change the machine, or the build that other tests are using, so they are only rehearsed.
my %rehearsals = (
    'make'                             => 'make -n',
    'make all build/sim/libcuda.so.1'  => 'make -n all build/sim/libcuda.so.1',
    'make setup test'                  => 'make -n setup test',
    'make install PREFIX=$HOME/.local' => 'make -n install PREFIX=$HOME/.local',
    'make dist'                        => 'make -n dist',
    'apt-get install opencl-c-headers' => 'apt-get --simulate install opencl-c-headers');

sub blocks_of {
    my ($page) = @_;
    my $text = output("cat $page");
    my @blocks;
    while ($text =~ /^([ >]*(?:```|~~~))(.*)\n/mg) {
        my ($fence, $language, $before) = ($1, $2, substr $text, 0, $-[0]);
        my $place = "$page:" . (1 + $before =~ tr/\n//);
        $fence eq '```' && $text =~ /\G(.*?)^```\n/msgc or die "$place: a fence that is not a plain, closed ```\n";
        my ($body, $after) = ($1, substr $text, pos $text);
        my ($name) = $before =~ /`(\w+\.\w+)`:\n\n\z/;
        my $prints = $after =~ /\A\nIt prints `(.*?)`/ ? "$1\n"
          : $after =~ /\A\nIt prints:\n\n```text\n(.*?)^```$/ms ? $1 : '';
        push @blocks, {place => $place, language => $language, body => $body, name => $name, prints => $prints};
    }
    return @blocks;
}

sub save {
    my ($path, $text) = @_;
    open my $file, '>', $path or die "$path: $!";
    print $file $text;
    close $file or die "$path: $!";
}

sub check_c {
    my ($folder, $block) = @_;
    return is output("cd $folder && $compile -fsyntax-only $block->{name}"), '', "$block->{place} compiles"
      if $block->{name};
    save("$folder/program.c", $block->{body});
    my $flags = $block->{body} =~ /^#define GPUCORE_IMPLEMENTATION/m ? '-O0' : '-O2 gpucore.o';
    is output("cd $folder && $compile program.c $flags -lm"), '', "$block->{place} builds" or return;
    is output("cd $folder && GPUCORE_DATA_DIR=build/share/gpucore GPUCORE_DEVICE=$_ ./a.out"), $block->{prints},
      "$block->{place} prints what it says on $_" for qw(cpu cuda);
}

sub check_xml {
    my ($folder, $block) = @_;
    my $body = $block->{body};
    save("$folder/block.xml", $body =~ /<devices/ ? $body : qq(<devices version="1">$body</devices>));
    like output("cd $folder && gpucore check block.xml"), qr/^block.xml: ok\n\z/m, "$block->{place} is valid";
}

sub check_sh {
    my ($folder, $block) = @_;
    for my $line (grep { /\S/ } map { s/\s*(#.*)?$//r } split /\n/, $block->{body}) {
        my $command = $rehearsals{$line} // $line;
        my $where = $command =~ /\bmake\b/ ? $root : $folder;
        unlike output("cd $where && $command"), qr/\(status -?\d+\)\z/, "$block->{place}: $command";
    }
}

sub check_console {
    my ($folder, $block) = @_;
    my ($stray, @steps) = split /^\$ /m, $block->{body};
    fail "$block->{place} starts with a command" if length $stray || !@steps;
    for (@steps) {
        my ($command, $shown) = split /\n/, $_, 2;
        my $pattern = join '.*', map { quotemeta } split /^\.\.\.\n|\.\.\.\n?/m, $shown, -1;
        my $printed = output("cd $folder && $command");
        my $status = $printed =~ s/\(status (-?\d+)\)\z// ? $1 : 0;
        like "$status $printed", $shown =~ /\Agpucore: (?!warning)/ ? qr/\A256 $pattern\z/s : qr/\A0 $pattern\z/s,
          "$block->{place}: $command";
    }
}

my %checks = (c => \&check_c, xml => \&check_xml, sh => \&check_sh, console => \&check_console, text => sub { });
my ($common) = grep { ($_->{name} // '') eq 'common.h' } blocks_of('docs/tutorial.md');

# The pages take for granted the header, its object, the example plugins, and some `program`.
for my $page (@ARGV ? @ARGV : ('README.md', glob 'docs/*.md')) {
    my @blocks = blocks_of($page) or next;
    my $folder = abs_path(scratch_folder());
    save("$folder/common.h", $common->{body});
    is output("cp gpucore.h build/gpucore.o examples/plugins/* $folder && ln -s $root/build $folder/build"
          . " && ln -s $root/build/examples/sequences $folder/program"), '', "set-up for $page";
    while (my $block = shift @blocks) {
        if (my $name = $block->{name}) {
            save("$folder/$name", $block->{body});
            ok scalar(grep { $_->{body} =~ /\b\Q$name\E\b/ } @blocks), "$block->{place}: a later block uses $name";
        }
        my $check = $checks{$block->{language}};
        $check ? $check->($folder, $block) : fail "$block->{place}: no check for the language '$block->{language}'";
    }
}
cmp_ok output('wc -l < examples/plugins/minimal.c'), '<', 200, 'the minimal device has under 200 lines';
done_testing;
