# The gpucore command, and the shipped device templates.

CLI_OBJECTS := $(patsubst examples/%.c,build/%.o,$(wildcard examples/cli/*.c))
# `gpucore conform` is the tests' own suite, with another main. tests/tests.mk builds its objects.
CONFORMANCE_SOURCES := $(wildcard tests/conformance/*.c tests/conformance/families/*.c)
CLI_OBJECTS += $(patsubst tests/%.c,build/tests/objects/%.o,$(filter-out %/main.c,$(CONFORMANCE_SOURCES)))
PRODUCTS += build/gpucore build/share/gpucore/devices.xml

build/cli/%.o: examples/cli/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

build/gpucore: $(CLI_OBJECTS) build/gpucore.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

build/share/gpucore/devices.xml: devices.xml
	@mkdir -p $(@D)
	cp $< $@
