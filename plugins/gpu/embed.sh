#!/bin/sh
# Usage: embed.sh NAME FILE...
# Prints C that defines NAME, a table of gpu_file (variant.h) which holds the files.
set -eu
name=$1
shift

echo '#include "plugins/gpu/variant.h"'
number=0
for file; do
    label=${name}_$((number += 1))
    cat <<END
__asm__(".pushsection .rodata\n.balign 16\n$label: .incbin \"$file\"\n"
        "${label}_end: .byte 0\n.popsection");
extern const char $label[] __attribute__((visibility("hidden")));
extern const char ${label}_end[] __attribute__((visibility("hidden")));
END
done

echo "const gpu_file $name[] = {"
number=0
for file; do
    label=${name}_$((number += 1))
    echo "    {\"$file\", $label, ${label}_end},"
done
echo '    {NULL, NULL, NULL}};'
