# What the tests that build and run whole programs share.
package Shell;
use strict;
use warnings;
use Exporter 'import';
use File::Temp 'tempdir';

our @EXPORT = qw(output scratch_folder);

# All that a shell command prints, followed by its exit status unless that is 0.
sub output {
    my $text = `($_[0]) 2>&1`;
    return $? ? "$text(status $?)" : $text;
}

# It is removed when the test ends.
sub scratch_folder {
    return tempdir('scratch-XXXXXX', DIR => 'build', CLEANUP => 1);
}

1;
