# What is particular to the OpenCL plugin. The conformance suite on PoCL is in tests/tests.mk.

OPENCL_CHECKS := $(filter-out %/layer.c,$(wildcard tests/opencl/*.c))

TESTS += build/tests/opencl/plugin
SLOW_TESTS += tests/opencl/oclgrind.t tests/opencl/discrete.t
TEST_NEEDS += build/share/gpucore/gpucore-opencl.so build/tests/conformance

build/tests/opencl/layer.so: tests/opencl/layer.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared $< -o $@

build/tests/opencl/plugin: $(OPENCL_CHECKS:tests/%.c=build/tests/objects/%.o) build/gpucore.o \
		| build/tests/opencl/layer.so
	$(CC) $(CFLAGS) $^ -lOpenCL $(LDLIBS) -o $@
