# The gpucore command, and the shipped device templates.

CLI_OBJECTS := $(patsubst examples/%.c,build/%.o,$(wildcard examples/cli/*.c))
PRODUCTS += build/gpucore build/share/gpucore/devices.xml

build/cli/%.o: examples/cli/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

build/gpucore: $(CLI_OBJECTS) build/gpucore.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

build/share/gpucore/devices.xml: devices.xml
	@mkdir -p $(@D)
	cp $< $@
