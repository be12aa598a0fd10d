# What the CUDA and OpenCL plugins share. A plugin links the object of each plugins/gpu/*.c, and
# build/plugins/NAME/sources.o, which holds kernels/gpu and kernels/NAME as text.

COMPILE_PLUGIN = $(COMPILE) -fPIC -fvisibility=hidden

build/plugins/gpu/%.o: plugins/gpu/%.c
	@mkdir -p $(@D)
	$(COMPILE_PLUGIN) -c $< -o $@

.SECONDEXPANSION:
build/plugins/%/sources.o: plugins/gpu/embed.sh $$(wildcard kernels/gpu/*.h kernels/$$*/*.h)
	@mkdir -p $(@D)
	sh $< gpu_sources $(filter kernels/%,$^) | $(CC) -fPIC -fvisibility=hidden -I. -x c -c - -o $@
