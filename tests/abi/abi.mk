# The ABI: its ledger, and plugins and hosts of other ages.

TESTS += tests/abi/ledger.t
$(call test_run,SLOW_TESTS,ages,$(SIMULATED) CUDA_INCLUDE=$(CUDA_HOME)/include,tests/abi/ages.t)

# Writes down the ABI as it is now. The declarations are what a plugin needs, less the comments.
.PHONY: abi-ledger
abi-ledger: gpucore.h
	tests/abi/ledger.pl gpucore.h > tests/abi/ledger.txt
	awk -f tools/join.awk src/api/plugin.h | perl -0pe 's{/\*.*?\*/}{}gs; s/\s+$$//gm' \
		> tests/abi/declarations.txt
