# The joined header, and the library compiled from it once for the programs built here.

LAYERS := src/api src/base kernels/cpu src/cpu src/templates src/runtime src/sparse
PARTS := $(foreach layer,$(LAYERS),$(sort $(wildcard $(layer)/*.[ch] $(layer)/*/*.[ch])))

# The header must compile quickly, so gcc spends least effort on what runs once, and less on what
# runs once for each command. O0 would leave __OPTIMIZE__ undefined for the rest of the file.
UNHURRIED := src/templates/% src/cpu/cpu.c src/base/library.c src/runtime/context.c \
	$(addprefix src/runtime/graphs/,capture.c dot.c update.c) src/runtime/stage.c src/runtime/trace.c \
	$(wildcard src/sparse/*.c) \
	$(addprefix src/sparse/files/,head.c output.c preamble.c relay.c)
BRISK := src/runtime/% src/base/% $(addprefix src/cpu/,exec.c mark.c schedule.c)
with_effort = $1$(if $(filter $(UNHURRIED),$1),:Og,$(if $(filter $(BRISK),$1),:O1))

JOIN := awk -f tools/join.awk src/whole.h $(foreach part,$(filter %.c,$(PARTS)),$(call with_effort,$(part)))
LIBRARY := build/gpucore.o
PRODUCTS += gpucore.h $(LIBRARY)

gpucore.h: src/whole.h $(PARTS) tools/join.awk src/header.mk
	@echo "joining $@"; $(JOIN) > $@

.PHONY: print-header
print-header:
	@$(JOIN)

$(LIBRARY): gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -DGPUCORE_IMPLEMENTATION -DGPUCORE_DATA_DIR='"$(CURDIR)/build/share/gpucore"' \
		-x c -c $< -o $@
