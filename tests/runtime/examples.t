#!/usr/bin/env perl
# The short examples, on each device that the command line names.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
srand 1;

sub write_file {
    my ($name, $text) = @_;
    open my $file, '>:raw', "$folder/$name" or die "$name: $!";
    print {$file} $text;
    close $file or die "$name: $!";
    return "$folder/$name";
}

my $sequences = <<'END';
plain     10 8 6 4 2 0 -2 -4 -6 -8 -10 -12
both      0 0 1 1 2 2 0 0 1 1 2 2
slice     7 8 9 1 2 2 0 0 1 1 2 2
values    7 8 9 7 7 8 8 9 9 7 7 8
strided   100 8 9 7 200 8 8 9 300 7 7 8
point 0 0 1.000
point 1 0 0.500
point 2 0 0.333
point 0 1 0.250
point 1 1 0.200
point 2 1 0.167
END

# Words that begin one another, or differ in one byte anywhere, which may be a NUL.
my @alike = map { ('a' x $_, 'a' x $_ . "\0", 'a' x $_ . "\xff", 'a' x $_ . 'ba') } 1 .. 30;
my @spaces = (' ', "\n", "\t \r\n", "\f\x0b");
my @texts = (
    'src/api/command.h',
    write_file('alike', join '', map { $spaces[rand @spaces] . $alike[rand @alike] } 1 .. 300),
    write_file('blank', " \n "),
    write_file('empty', ''),
);

my @rows = map { [int(rand 600) - 300, int(rand 200) - 100] } 1 .. 5000;
push @rows, [1 << 40, 1 << 50], [1 << 40, 3];
my $rows = write_file('rows', join '', map { "@$_\n" } @rows);
my %sum;
$sum{$_->[0]} += $_->[1] for @rows;
my $groups = join '', map { "$_ $sum{$_}\n" } sort { $sum{$b} <=> $sum{$a} or $a <=> $b } keys %sum;

# The links of rank.c, sorted: source, destination and weight. Page 5 has none, so it spreads evenly.
my @links = ([0, 1, 1], [0, 2, 3], [1, 2, 5], [1, 3, 5], [2, 0, 8], [2, 5, 2], [3, 2, 2], [3, 5, 2],
    [4, 0, 3], [4, 3, 1]);
my ($ranked, @out) = ('');
$out[$_->[0]] += $_->[2] for @links;
my @ranks = (1 / 6) x 6;
for (1 .. 200) {
    my @next = ((0.15 + 0.85 * $ranks[5]) / 6) x 6;
    $next[$_->[1]] += 0.85 * $ranks[$_->[0]] * $_->[2] / $out[$_->[0]] for @links;
    @ranks = @next;
}
for my $page (0 .. 5) {
    $ranked .= join('', "into $page:", map { " $_->[0] ($_->[2])" } grep { $_->[1] == $page } @links)
      . "\n";
}
$ranked .= sprintf "rank %d: %.3f\n", $_, $ranks[$_] for 0 .. 5;

my $painted = <<'END';
............
.####.......
.##oooooooo.
.##oooooooo.
............
the graph's own node still paints 12 by 5 with .
END

# The second difference of i * (41 - i) is -2.
my $solved = join '', map { sprintf "%.6f\n", $_ * (41 - $_) } 1 .. 40;

for my $id (@ARGV) {
    my $run = "GPUCORE_DEVICE=$id build/examples";
    is output("$run/sequences"), $sequences, "$id, sequences";
    is output("$run/rank"), $ranked, "$id, rank";
    is output("$run/memset_node"), $painted, "$id, memset_node";
    is output("$run/solver"), $solved, "$id, solver";
    for my $bytes (0, 131072, 300000) {
        is output("head -c $bytes gpucore.h | $run/pipeline | cksum"),
          output("head -c $bytes gpucore.h | LC_ALL=C tr a-z A-Z | cksum"), "$id, pipeline of $bytes bytes";
    }
    for my $path (@texts, $id eq 'cpu' ? 'gpucore.h' : ()) {
        my $counted = output("export LC_ALL=C; tr -s '[:space:]' '\\n' < $path | grep -av '^\$' "
              . '| sort | uniq -c');
        is output("$run/words < $path"), $counted, "$id, words of " . ($path =~ s{.*/}{}r);
    }
    is output("$run/group_by < $rows"), $groups, "$id, group_by";
    is output("$run/group_by < $folder/empty"), '', "$id, group_by of no rows";
    like output("echo 1 x | $run/group_by"), qr/two integers.*\(status 256\)/s, "$id, a bad row";
}
done_testing;
