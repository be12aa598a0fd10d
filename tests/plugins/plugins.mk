# The example plugins, `gpucore conform`, linked-in plugins, and the definitions.

PLUGINS_BUILD := build/tests/plugins
PLUGINS_SIMULATED := $(addprefix $(PLUGINS_BUILD)/,extending tuning)

$(PLUGINS_BUILD)/%.o: tests/plugins/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -I. -isystem $(CUDA_HOME)/include -c $< -o $@

$(PLUGINS_BUILD)/linked: %: %.o build/gpucore.o
	$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

$(PLUGINS_SIMULATED): %: %.o build/gpucore.o | build/sim/libcuda.so.1
	$(CC) $(CFLAGS) $^ build/sim/libcuda.so.1 $(LDLIBS) -o $@

$(PLUGINS_BUILD)/gpucore-seeded.so: tests/plugins/seeded.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -I. -shared -fPIC $< -o $@

TEST_NEEDS += $(PLUGINS_BUILD)/gpucore-seeded.so
TESTS += $(PLUGINS_BUILD)/linked tests/plugins/conform.t tests/plugins/definitions.t
$(call test_run,TESTS,extending,$(SIMULATED) GPUCORE_SIM_CARDS=h100-pcie,$(PLUGINS_BUILD)/extending)
$(call test_run,SLOW_TESTS,tuning,$(SIMULATED),$(PLUGINS_BUILD)/tuning)
