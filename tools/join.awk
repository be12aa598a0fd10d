# Prints the first file named on the command line with its quoted includes pasted in, and the other
# files at its `#pragma join`. A part that says `#pragma once` is pasted once; any other, wherever it
# is included.

function tidy(path) {
    while (sub(/[^\/.]+\/\.\.\//, "", path)) {}
    return path
}

function emit(line) {
    if (line != "" || previous != "")
        print line
    previous = line
}

function paste(path,    folder, line, name, result, i) {
    if (path in pasted)
        return
    folder = path
    sub(/[^\/]*$/, "", folder)
    while ((result = (getline line < path)) > 0) {
        if (line == "#pragma once") {
            pasted[path]
        } else if (line == "#pragma join") {
            for (i = 2; i < ARGC; i++) {
                paste(ARGV[i])
                emit("")
            }
        } else if (line ~ /^#include "/) {
            split(line, name, "\"")
            paste(tidy(folder name[2]))
            emit("")
        } else {
            emit(line)
        }
    }
    if (result < 0) {
        print "cannot read " path > "/dev/stderr"
        exit 1
    }
    close(path)
}

BEGIN { paste(ARGV[1]) }
