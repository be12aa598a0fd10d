#!/usr/bin/env perl
# The line indexer against a plain loop. With the argument `gibibyte`, on a file of that size.
use strict;
use warnings;
use lib 'tests/support';
use Shell;
use Test::More;

my $folder = scratch_folder();
srand 1;

sub write_file {
    my ($name, @parts) = @_;
    open my $file, '>:raw', "$folder/$name" or die "$name: $!";
    print {$file} $$_ for @parts;
    close $file or die "$name: $!";
    return "$folder/$name";
}

sub figures {
    my ($lines, $longest) = (0, 0);
    open my $file, '<:raw', $_[0] or die "$_[0]: $!";
    while (my $line = <$file>) {
        $lines += chomp $line;
        $longest = length $line if length $line > $longest;
    }
    return "lines $lines\nlongest $longest\n";
}

sub agrees {
    my ($id, $path, $figures, $chunk) = @_;
    my $option = $chunk ? "--chunk $chunk" : '';
    my $printed = output("GPUCORE_DEVICE=$id build/examples/lines $option $path");
    like $printed, qr/\A\Q$figures\Edevice $id .*^GB\/s [\d.]+\n\z/ms,
      "$id, " . ($path =~ s{.*/}{}r) . ($chunk ? ", in chunks of $chunk" : '');
}

# Lines of any bytes, mostly short, to at least this size.
sub random_text {
    my $bytes = join '', map { chr } grep { $_ != 10 } (0 .. 255) x 20;
    my $text = '';
    $text .= substr($bytes, rand 255, rand(rand() < 0.01 ? 4000 : 90)) . "\n"
      while length $text < $_[0];
    return $text;
}

sub small_files {
    my %texts = (
        'empty'         => '',
        'only-newlines' => "\n" x 21,
        'no-newline'    => 'x' x 40,
        'longest-first' => ('x' x 30) . "\nab\n\nc\n",
        'longest-last'  => "ab\n\nc\n" . ('x' x 30),
        'on-the-edges'  => "123456\n1234567\n\n12345678901\n",
    );
    my $random = write_file('random', \random_text(300_000));
    for my $id (qw(cpu cuda:0 opencl:0)) {
        for my $name (sort keys %texts) {
            my $path = write_file($name, \$texts{$name});
            agrees($id, $path, figures($path), $_) for $id eq 'cpu' ? (1, 7, 8, 0) : 7;
        }
        agrees($id, $random, figures($random), $_) for 3001, 131072;
        agrees($id, 'gpucore.h', figures('gpucore.h'));
    }
    like output("build/examples/lines $folder/absent"), qr/absent: No such file.*\(status 256\)/s,
      'a missing file is named';
    like output("build/examples/lines --chunk 0 $random"), qr/\Ausage.*\(status 512\)/s,
      'a chunk of 0 is wrong usage';
}

# Its longest line spans several chunks, near the end.
sub gibibyte {
    my ($block, $long) = (random_text(1 << 22), 'x' x 5_000_001);
    my $path = write_file('gibibyte', (\$block) x 255, \$long, \$block, \'no newline');
    my $figures = figures($path);
    cmp_ok -s $path, '>=', 1 << 30, 'the file has 1 GiB';
    agrees('cpu', $path, $figures, $_) for 0, 1_000_003;
    agrees('opencl:0', $path, $figures);
}

@ARGV ? gibibyte() : small_files();
done_testing;
