# Other languages, another C library and another processor.

$(call test_run,SLOW_TESTS,languages,NVCC=$(CUDA_HOME)/bin/nvcc,tests/systems/languages.t)
build/t/languages.t: build/tests/aarch64/gpucore.o

# $(call system_libraries,FOLDER): a system's own simulated driver, CUDA plugin and toy plugins.
SYSTEM_LIBRARY = $(CC) -std=gnu11 -O1 -I. -isystem $(CUDA_HOME)/include -fPIC -shared -Wl,-z,nodelete
define system_libraries
$1/gpucore-cuda.so: $(wildcard plugins/cuda/*.[ch] plugins/gpu/*.[ch]) $(CUDA_FATBINS) gpucore.h
	@mkdir -p $$(@D)
	sh plugins/gpu/embed.sh gpu_sources kernels/gpu/*.h kernels/cuda/*.h > $1/sources.c
	sh plugins/gpu/embed.sh cuda_modules $(CUDA_FATBINS) > $1/modules.c
	$$(SYSTEM_LIBRARY) -fvisibility=hidden $$(filter %.c,$$^) $1/sources.c $1/modules.c $$(LDLIBS) -o $$@

$1/libcuda.so.1: $(SIM_SOURCES) $(wildcard tests/sim/*.h tests/sim/*/*.h)
	@mkdir -p $$(@D)
	$$(SYSTEM_LIBRARY) $(SIM_RULES) $$(filter %.c,$$^) $(SIM_LINK) $$(LDLIBS) -o $$@

$1/gpucore-%.so: tests/runtime/plugins/%.c gpucore.h
	@mkdir -p $$(@D)
	$$(SYSTEM_LIBRARY) $$< -o $$@

$1/devices.xml: devices.xml $(addprefix $1/,libcuda.so.1 gpucore-cuda.so gpucore-toy.so gpucore-toy-extra.so)
	cp $$< $$@
endef

# Neither has NVRTC, or OpenCL, which `devices` needs. qemu 7 cannot start a thread after a fork.
LAUNCHER_aarch64 := qemu-aarch64 -L /usr/aarch64-linux-gnu
LEFT_OUT_musl := runtime/devices runtime/graph_scale
LEFT_OUT_aarch64 := $(LEFT_OUT_musl) runtime/fork
SYSTEM_PROGRAMS := $(patsubst tests/%.c,%,$(wildcard tests/runtime/*.c tests/sparse/*.c tests/files/*.c))

# $(call system_run,SYSTEM,NAME,VARIABLES,PROGRAM AND ARGUMENTS)
system_run = $(call test_run,SLOW_TESTS,$2-$1,$$(call on_system,$1) $3 $(LAUNCHER_$1),build/tests/$1/$(strip $4)) \
	$(eval build/t/$2-$1.t: build/tests/$1/share/devices.xml)
on_system = $(TOY) GPUCORE_SIM_CARDS=h100,t4 GPUCORE_LIBXML2=$(CURDIR)/build/libxml2/$1.so \
	$(addsuffix =$(CURDIR)/build/tests/$1/share,GPUCORE_DATA_DIR GPUCORE_PLUGIN_PATH LD_LIBRARY_PATH)

$(foreach system,musl aarch64, \
	$(eval $(call system_libraries,build/tests/$(system)/share)) \
	$(call system_run,$(system),conformance,GPUCORE_DEVICE=cpu,conformance --size small --seed 19 --rare 1) \
	$(call system_run,$(system),conformance-sim,GPUCORE_DEVICE=cuda, \
		conformance --size tiny --rare 0 --staging allow) \
	$(foreach program,$(filter-out $(LEFT_OUT_$(system)),$(SYSTEM_PROGRAMS)), \
		$(call system_run,$(system),$(subst /,-,$(program)),,$(program) cpu)))
