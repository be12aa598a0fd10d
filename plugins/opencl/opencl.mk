# The OpenCL plugin. It needs OpenCL's headers to build, and finds the library at run time.

OPENCL_PLUGIN := build/share/gpucore/gpucore-opencl.so
OPENCL_SOURCES := $(wildcard plugins/opencl/*.c plugins/gpu/*.c)
OPENCL_HEADERS := $(shell $(CC) $(CFLAGS) -DCL_TARGET_OPENCL_VERSION=120 -include CL/cl_ext.h \
	-E -x c /dev/null >/dev/null 2>&1 && echo found)

PRODUCTS += $(if $(OPENCL_HEADERS),$(OPENCL_PLUGIN),skip-opencl)

build/plugins/opencl/%.o: plugins/opencl/%.c
	@mkdir -p $(@D)
	$(COMPILE_PLUGIN) -c $< -o $@

$(OPENCL_PLUGIN): $(OPENCL_SOURCES:%.c=build/%.o) build/plugins/opencl/sources.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared $^ $(LDLIBS) -o $@

.PHONY: skip-opencl
skip-opencl:
	@echo "Skipping the OpenCL plugin: no CL/cl.h (Debian: opencl-c-headers)."
