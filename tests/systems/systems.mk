# Other languages, another C library and another processor.

$(call test_run,SLOW_TESTS,languages,NVCC=$(CUDA_HOME)/bin/nvcc,tests/systems/languages.t)
build/t/languages.t: build/tests/aarch64/gpucore.o

# The two have no libxml2 here, and so no plugins: they run all that the CPU device alone can.
ON_musl := GPUCORE_DEVICE=cpu
ON_aarch64 := GPUCORE_DEVICE=cpu qemu-aarch64 -L /usr/aarch64-linux-gnu
NEEDING_PLUGINS :=
ALONE := $(filter-out $(NEEDING_PLUGINS),$(basename $(patsubst tests/%,%, \
	$(wildcard tests/runtime/*.c tests/sparse/*.c tests/files/*.c))))

$(call conformance,SLOW_TESTS,musl,$(ON_musl),--seed 19 --rare 3,musl/)
$(call conformance,SLOW_TESTS,aarch64,$(ON_aarch64),--size small --seed 20 --rare 1,aarch64/)
$(foreach system,musl aarch64,$(foreach program,$(ALONE), \
	$(call test_run,SLOW_TESTS,$(subst /,-,$(program))-$(system),$(ON_$(system)), \
		build/tests/$(system)/$(program) cpu)))
