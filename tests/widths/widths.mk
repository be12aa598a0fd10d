# The conformance suite at the width avx512, with its instructions emulated, so that those loops are
# tested on every machine. The suite's own user functions are compiled from the same edited header.

EMULATED := build/tests/emulated
EMULATED_FLAGS := -O1 -I. -Wno-psabi '-D__builtin_cpu_supports(feature)=1'

$(EMULATED)/gpucore.h: gpucore.h tests/widths/widths.mk
	@mkdir -p $(@D)
	sed -E -e 's/target\("avx512[^"]*"\)/unused/' \
		-e 's|#include <immintrin.h>|#include "tests/widths/emulated_avx512.h"|' \
		-e 's/\b_mm512_(cmpneq|cvtepu8_epi32|cvtepi32_epi8|cvtt|kunpack|mask_(load|store)|stream)/emulated_\1/g' \
		-e 's/\b_mm512_/simde_mm512_/g' $< > $@

$(EMULATED)/conformance: $(EMULATED)/gpucore.h tests/widths/emulated_avx512.h \
		$(wildcard tests/conformance/*.[ch] tests/conformance/families/*.[ch])
	$(CC) $(EMULATED_FLAGS) -DGPUCORE_IMPLEMENTATION -x c -c $< -o $(@D)/gpucore.o
	$(CC) $(EMULATED_FLAGS) -include $< $(filter %.c,$^) $(@D)/gpucore.o $(LDLIBS) -o $@

$(call conformance,SLOW_TESTS,avx512-emulated,$(call on_cpu,avx512,2),--seed 16,emulated/)
$(call conformance,SLOW_TESTS,avx512-emulated-sort,$(call on_cpu,avx512,1),--seed 19 --only sort,emulated/)
$(call conformance,SLOW_TESTS,avx512-emulated-streamed,$(call on_cpu,avx512,2), \
	--size small --seed 17 $(STREAMED),emulated/)

TESTS += tests/widths/machine_code.t
