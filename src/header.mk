# The joined header, and the library compiled from it once for the programs built here.

PARTS := $(wildcard src/*.h src/*/*.[ch] src/*/*/*.[ch] kernels/cpu/*.[ch] kernels/cpu/*/*.h)
LIBRARY := build/gpucore.o
PRODUCTS += gpucore.h $(LIBRARY)

gpucore.h: $(PARTS) tools/join.awk
	awk -f tools/join.awk src/whole.h > $@

$(LIBRARY): gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -DGPUCORE_IMPLEMENTATION -DGPUCORE_DATA_DIR='"$(CURDIR)/build/share/gpucore"' \
		-x c -c $< -o $@
