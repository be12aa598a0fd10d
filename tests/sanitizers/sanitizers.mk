# The plugins under the sanitizers, and the programs that their own folders build only plainly.
# tests/tests.mk has the flags, and the runs of the conformance suite and the runtime's tests.

ifneq ($(NVCC),)

# $(call sanitized_plugins,NAME) builds them into build/tests/NAME/share.
plugin_objects = $(patsubst %.c,build/tests/$1/%.o,$(wildcard plugins/$2/*.c plugins/gpu/*.c))
define sanitized_plugins
$(sort $(call plugin_objects,$1,cuda) $(call plugin_objects,$1,opencl)): build/tests/$1/%.o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE_PLUGIN) $$(FLAGS_$1) -O0 $$(CUDA_PLUGIN_FLAGS) -c $$< -o $$@

build/tests/$1/share/gpucore-cuda.so: $(call plugin_objects,$1,cuda) $(addprefix $(CUDA_BUILD)/,sources.o modules.o)
build/tests/$1/share/gpucore-opencl.so: $(call plugin_objects,$1,opencl) build/plugins/opencl/sources.o
build/tests/$1/share/gpucore-cuda.so build/tests/$1/share/gpucore-opencl.so:
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $$(FLAGS_$1) -shared $$^ $$(LDLIBS) -o $$@

build/tests/$1/share/devices.xml: devices.xml $(addprefix build/tests/$1/share/gpucore-,cuda.so opencl.so)
	cp $$< $$@
endef
$(foreach name,address thread,$(eval $(call sanitized_plugins,$(name))))

ADDRESS_LIBRARY := build/tests/address/gpucore.o
ADDRESS_FLAGS := $(FLAGS_address) -O0 -I. -isystem $(CUDA_HOME)/include

# $(call address_programs,FOLDER,PROGRAMS,VARIABLES[,FLAGS[,LIBRARIES]])
address_programs = $(eval $(call test_program,$1,build/tests/address,$(ADDRESS_FLAGS) $4,$(ADDRESS_LIBRARY) $5)) \
	$(foreach program,$2,$(call test_run,SLOW_TESTS,$1-$(program)-address,$3,build/tests/address/$1/$(program)))

ADDRESS_CARDS := $(call sanitized,address) $(SIMULATED) GPUCORE_SIM_CARDS=$$(TWO_CARDS)
$(call address_programs,cuda,context far kernels native nodes old_driver platforms wrapping, \
	$(ADDRESS_CARDS),,build/sim/libcuda.so.1)
$(call address_programs,plugins,linked extending, \
	$(call sanitized,address) $(SIMULATED) GPUCORE_SIM_CARDS=h100-pcie,,build/sim/libcuda.so.1)
$(call address_programs,templates,reading matching opening files cards,, \
	-DCUDA_HEADER='"$(CUDA_HOME)/include/cuda.h"')

# These leak: the first releases a stream inside a capture, and the second starves libxml2.
$(call test_run,SLOW_TESTS,cuda-interop-address,$(ADDRESS_CARDS) LSAN_OPTIONS=detect_leaks=0, \
	build/tests/address/cuda/interop)
$(call test_run,SLOW_TESTS,templates-libxml2-address,LSAN_OPTIONS=detect_leaks=0, \
	build/tests/address/templates/libxml2)

build/tests/address/opencl/plugin: $(OPENCL_CHECKS:tests/%.c=build/tests/objects/%.o) $(ADDRESS_LIBRARY) \
		| build/tests/opencl/layer.so
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FLAGS_address) $^ -lOpenCL $(LDLIBS) -o $@
$(call test_run,SLOW_TESTS,opencl-plugin-address,$(call sanitized,address),build/tests/address/opencl/plugin)

build/tests/address/cli/%.o: examples/cli/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) $(ADDRESS_FLAGS) -c $< -o $@

build/tests/address/gpucore: $(subst build/tests/objects,build/tests/address/objects, \
		$(CLI_OBJECTS:build/cli/%=build/tests/address/cli/%)) $(ADDRESS_LIBRARY)
	$(CC) $(CFLAGS) $(FLAGS_address) $^ $(LDLIBS) -o $@
$(call test_run,SLOW_TESTS,command-address,PROGRAM=build/tests/address/gpucore,tests/files/command.t cpu)
build/t/command-address.t: build/tests/address/gpucore

endif
