#!/bin/sh
# Runs prove on TAP programs, and fails if any of them skipped a test or left one to do.
set -u
log=build/tap
rm -rf $log
PERL_TEST_HARNESS_DUMP_TAP=$log prove --timer --exec '' "$@" || exit
if grep -rEi '^(ok|not ok|1\.\.0)([^#\\]|\\.)*# *(skip|todo)|^1\.\.0$' $log; then
    echo 'FAILED: the tests above were skipped.' >&2
    exit 1
fi
