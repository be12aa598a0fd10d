#!/usr/bin/env perl
# usage: ledger.pl HEADER
# Prints the size of each struct of the header's public part, the offset, size and type of each
# field, and the value of each enumerator. clang lists the names, so none can be left out.
use strict;
use warnings;
use File::Temp 'tempdir';

my $header = shift or die "usage: $0 HEADER\n";
my @tree = `clang -x c -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump $header`;
die "clang cannot read $header\n" if $?;

my (@lines, $struct, @inner);
for (@tree) {
    my ($indent, $node) = /^([-|` ]*)(.*)/;
    if (length $indent == 2) {
        ($struct) = $node =~ /^RecordDecl .* ((?:struct|union) gpuc_\w+) definition$/;
        push @lines, qq(printf("$struct: %zu bytes\\n", sizeof($struct));) if $struct;
    } elsif ($node =~ /^EnumConstantDecl .* (GPUC_[^_]\w*) '/) {
        push @lines, qq(printf("$1 = %lld\\n", (long long)$1););
    } elsif ($struct && $node =~ /^FieldDecl .*? (\w+) '([^']*)'/) {
        my @field = ($1, $2);
        $field[1] =~ s/ *\(unnamed.*//;
        # The members of a nested struct come before the field that has them.
        if (length $indent > 4) {
            push @inner, \@field;
            next;
        }
        for (\@field, map { ["$field[0].$_->[0]", $_->[1]] } splice @inner) {
            my ($name, $type) = @$_;
            push @lines, qq[printf("  $name: at %zu, %zu bytes, $type\\n", offsetof($struct, $name),]
              . qq[ sizeof((($struct *)0)->$name));];
        }
    }
}

my $program = tempdir(CLEANUP => 1) . '/ledger';
open my $compiler, '|-', "cc -include $header -include stdio.h -x c - -o $program" or die "cc: $!";
print $compiler join "\n", 'int main(void) {', @lines, '}';
close $compiler and system($program) == 0 or die "the ledger's program failed\n";
