# The CUDA plugin. It needs nvcc to build, and only the driver to run.

CUDA_PLUGIN := build/share/gpucore/gpucore-cuda.so

# Machine code is built for those of these that the toolkit knows. There is always PTX.
CUDA_ARCHS ?= 75 80 90 100 120

# A module holds the kernels whose names start with its own, and is loaded when one is first used.
CUDA_MODULES := condition fill copy sequence repeat random convert compute marks marked_scan pack starts fold segments \
	select_u8 select_u16 select_u32 select_u64 select_f select_bf16 \
	$(foreach type,i32 u32 f32 i64 u64 f64,reduce_$(type) scan_$(type))
CUDA_MODULES += sort merge gather scatter histogram bound sparse

ifeq ($(NVCC),)

.PHONY: cuda-skipped
PRODUCTS += cuda-skipped
cuda-skipped:
	@echo 'No nvcc: skipping the CUDA plugin.'

else

PRODUCTS += $(CUDA_PLUGIN)

CUDA_BUILD := build/plugins/cuda
CUDA_FATBINS := $(CUDA_MODULES:%=$(CUDA_BUILD)/modules/%.fatbin)
CUDA_OBJECTS := $(patsubst %.c,build/%.o,$(wildcard plugins/cuda/*.c plugins/gpu/*.c)) \
	$(CUDA_BUILD)/sources.o $(CUDA_BUILD)/modules.o
CUDA_INCLUDE = $(firstword $(dir $(wildcard $(CUDA_HOME)/include/cuda.h \
	$(CUDA_HOME)/targets/*/include/cuda.h)) /usr/include)
CUDA_NVRTC = $(firstword $(wildcard $(CUDA_HOME)/lib64/libnvrtc.so.?? $(CUDA_HOME)/lib/libnvrtc.so.??))
CUDA_PLUGIN_FLAGS = -isystem $(CUDA_INCLUDE) $(if $(CUDA_NVRTC),-DCUDA_TOOLKIT_NVRTC='"$(CUDA_NVRTC)"')
CUDA_CODES = $(filter $(CUDA_ARCHS:%=sm_%),$(shell $(NVCC) --list-gpu-code))
# The PTX always has its source lines. In the machine code they would double the plugin's size.
NVCC_OPTIONS := -std=c++17 --fmad=false -lineinfo -Xfatbin -compress=false \
	$(if $(CUDA_LINES),,-Xptxas -suppress-debug-info) -diag-suppress 177,186,550

$(CUDA_PLUGIN): $(CUDA_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -Wl,-z,nodelete $^ $(LDLIBS) -o $@

$(CUDA_BUILD)/%.o: plugins/cuda/%.c
	@mkdir -p $(@D)
	$(COMPILE_PLUGIN) $(CUDA_PLUGIN_FLAGS) -c $< -o $@

$(CUDA_BUILD)/prebuild: $(CUDA_BUILD)/tools/prebuild.o $(filter build/plugins/gpu/%,$(CUDA_OBJECTS)) \
		$(CUDA_BUILD)/sources.o
	$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@

# These two are replaced only when they change, so that nvcc runs only where it has to.
CUDA_REPLACE = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(CUDA_BUILD)/modules/%.cu: $(CUDA_BUILD)/prebuild
	@mkdir -p $(@D)
	@$< $* > $@.new && $(CUDA_REPLACE)

# No planner asks for this one, which is whole as it stands.
$(CUDA_BUILD)/modules/condition.cu: kernels/cuda/condition.h
	@mkdir -p $(@D)
	cp $< $@

.PHONY: cuda-always
$(CUDA_BUILD)/options: cuda-always
	@mkdir -p $(@D)
	@echo '$(NVCC_OPTIONS) -arch=compute_75 $(addprefix -code=,compute_75 $(CUDA_CODES))' > $@.new
	@$(CUDA_REPLACE)

# Beside each module is ptxas's report of its registers and spills.
$(CUDA_BUILD)/modules/%.fatbin: $(CUDA_BUILD)/modules/%.cu $(CUDA_BUILD)/options
	$(NVCC) $(strip $(file <$(CUDA_BUILD)/options)) --threads 0 -Xptxas -v -fatbin $< -o $@ \
		2> $(@:.fatbin=.log) || { cat $(@:.fatbin=.log); false; }

$(CUDA_BUILD)/modules.o: plugins/gpu/embed.sh $(CUDA_FATBINS)
	sh $< cuda_modules $(CUDA_FATBINS) | $(CC) -fPIC -fvisibility=hidden -I. -x c -c - -o $@

endif
