# The joined header, and the library compiled from it once for the programs built here.

LAYERS := src/api src/base kernels/cpu src/cpu src/templates src/runtime src/sparse
PARTS := $(foreach layer,$(LAYERS),$(sort $(wildcard $(layer)/*.[ch] $(layer)/*/*.[ch])))
JOIN := awk -f tools/join.awk src/whole.h $(filter %.c,$(PARTS))
LIBRARY := build/gpucore.o
PRODUCTS += gpucore.h $(LIBRARY)

gpucore.h: src/whole.h $(PARTS) tools/join.awk
	@echo "joining $@"; $(JOIN) > $@

.PHONY: print-header
print-header:
	@$(JOIN)

$(LIBRARY): gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -DGPUCORE_IMPLEMENTATION -DGPUCORE_DATA_DIR='"$(CURDIR)/build/share/gpucore"' \
		-x c -c $< -o $@
