# Tests of device templates and of the gpucore command, with plugins and a driver of their own.

TEMPLATES_BUILD := build/tests/templates
TEMPLATES_TESTS := $(addprefix $(TEMPLATES_BUILD)/,reading matching opening files cards faults)
TESTS += $(TEMPLATES_TESTS) tests/templates/cli.t tests/templates/shipped.t
TEST_NEEDS += $(addprefix $(TEMPLATES_BUILD)/,gpucore-toy.so gpucore-helper.so libcuda.so.1)

$(TEMPLATES_BUILD)/%.o: tests/templates/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -DCUDA_HEADER='"$(CUDA_HOME)/include/cuda.h"' -c $< -o $@

$(TEMPLATES_TESTS): %: %.o build/gpucore.o
	$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

$(TEMPLATES_BUILD)/gpucore-%.so: tests/templates/fakes/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -I. -shared -fPIC $< -o $@

$(TEMPLATES_BUILD)/libcuda.so.1: tests/templates/fakes/libcuda.c
	@mkdir -p $(@D)
	$(COMPILE) -isystem $(CUDA_HOME)/include -shared -fPIC -Wl,-soname,libcuda.so.1 $< -o $@
