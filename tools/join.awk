# Prints the first file named on the command line with its quoted includes pasted in, and the other
# files at its `#pragma join`. A part that says `#pragma once` is pasted once; any other, wherever it
# is included. A file named as PATH:O1 has its own code, after its includes, compiled with that effort.

function tidy(path) {
    while (sub(/[^\/.]+\/\.\.\//, "", path)) {}
    return path
}

function emit(line) {
    if (line != "" || previous != "")
        print line
    previous = line
}

function last_include(path,    line, number, last) {
    while ((getline line < path) > 0)
        if (++number && line ~ /^#include /)
            last = number
    close(path)
    return last
}

function paste(path, effort,    folder, line, name, result, i, number, start) {
    if (path in pasted)
        return
    folder = path
    sub(/[^\/]*$/, "", folder)
    start = effort ? last_include(path) : 0
    while ((result = (getline line < path)) > 0) {
        if (line == "#pragma once") {
            pasted[path]
        } else if (line == "#pragma join") {
            for (i = 2; i < ARGC; i++) {
                split(ARGV[i], name, ":")
                paste(name[1], name[2])
                emit("")
            }
        } else if (line ~ /^#include "/) {
            split(line, name, "\"")
            paste(tidy(folder name[2]))
            emit("")
        } else {
            emit(line)
        }
        if (++number == start)
            emit("GPUC__EFFORT(\"" effort "\")")
    }
    if (result < 0) {
        print "cannot read " path > "/dev/stderr"
        exit 1
    }
    if (start)
        emit("GPUC__USUAL_EFFORT")
    close(path)
}

BEGIN { paste(ARGV[1]) }
