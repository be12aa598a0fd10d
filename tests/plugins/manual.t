#!/usr/bin/env perl
# Builds and runs what the pages for authors show, in a folder of its own. A block after "`NAME`:"
# is that file. In a console block, ... stands for any text, and only a command that shows an error
# may fail.
use strict;
use warnings;
use Cwd 'abs_path';
use lib 'tests/support';
use Shell;
use Test::More;

delete @ENV{qw(GPUCORE_DEVICE GPUCORE_DEVICES GPUCORE_DATA_DIR GPUCORE_PLUGIN_PATH)};
@ENV{qw(PATH LD_LIBRARY_PATH GPUCORE_SIM_CARDS)} = (abs_path('build') . ":$ENV{PATH}", abs_path('build/sim'), 'h100-pcie,t4');

for my $page (qw(docs/plugins.md docs/profiles.md)) {
    my $folder = scratch_folder();
    is output("cp gpucore.h build/gpucore.o examples/plugins/* $folder"), '', "set-up for $page";
    my $text = output("cat $page");
    while ($text =~ /(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$/msg) {
        my ($name, $language, $block) = ($1, $2, $3);
        if ($language ne 'console') {
            open my $file, '>', "$folder/" . ($name // die "a block of $language has no name") or die $!;
            print $file $block;
            next;
        }
        for (split /^\$ /m, $block =~ s/\A\$ //r) {
            my ($command, $shown) = split /\n/, $_, 2;
            my $pattern = join '.*', map { quotemeta } split /^\.\.\.\n|\.\.\.\n?/m, $shown, -1;
            $pattern .= $shown =~ /\Agpucore: / ? '\(status 256\)' : '(?<!\d\))';
            like output("cd $folder && $command"), qr/\A$pattern\z/s, $command;
        }
    }
}
cmp_ok output('wc -l < examples/plugins/minimal.c'), '<', 200, 'the minimal device has under 200 lines';
done_testing;
