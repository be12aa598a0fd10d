# One program a file. first.c has the implementation in it; the others link the library.

EXAMPLES := $(patsubst %.c,build/%,$(wildcard examples/*.c))
PRODUCTS += $(filter-out build/examples/first,$(EXAMPLES))
FILE ?= gpucore.h

build/examples/%: examples/%.c gpucore.h build/gpucore.o
	@mkdir -p $(@D)
	$(COMPILE) -I. $< build/gpucore.o $(LDLIBS) -o $@

# A GPU is used if `make` has built its plugin.
.PHONY: run
run: build/examples/lines build/share/gpucore/devices.xml
	@build/examples/lines "$$FILE"
export FILE
