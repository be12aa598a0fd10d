#!/bin/sh
# Builds the distribution's libxml2 for musl and for aarch64, into build/libxml2/, so that the tests
# can read device templates there. It leaves the system's own package lists alone.
set -eu
cd "$(dirname "$0")/.."

work=$PWD/build/libxml2-work
rm -rf "$work"
mkdir -p "$work/lists/partial" "$work/built"
cd "$work"
apt-get indextargets --format '$(ORIGIN) deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
    sed -En 's/^(Debian|Ubuntu) (.* main)$/\2/p' | sort -u > sources.list
apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" "$@"
}
apt update
apt source --download-only libxml2
tar -xf libxml2_*.orig.tar.xz

build() {
    cmake -S libxml2-*/ -B "$1" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER="$2" -DCMAKE_C_FLAGS=-w \
        $(printf -- '-DLIBXML2_WITH_%s=OFF ' ICONV LZMA ZLIB PYTHON PROGRAMS TESTS HTTP FTP) > "$1.log"
    cmake --build "$1" --parallel "$(nproc)" >> "$1.log"
    cp -L "$1/libxml2.so" "built/$1.so"
}
build musl musl-gcc
build aarch64 aarch64-linux-gnu-gcc
mv built ../libxml2
rm -rf "$work"
