# The README and docs/: their code blocks, and their links.

TESTS += tests/manual/links.t
$(call test_run,SLOW_TESTS,manual,,tests/manual/blocks.t)
# docs/testing.md runs it.
build/t/manual.t: build/t/conformance-sim.t
