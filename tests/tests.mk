# The conformance suite, on every device and in every configuration.

CONFORMANCE_SOURCES := $(wildcard tests/conformance/*.c tests/conformance/families/*.c)
CONFORMANCE_OBJECTS := $(CONFORMANCE_SOURCES:tests/%.c=build/tests/objects/%.o)

build/tests/objects/%.o: tests/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

build/tests/conformance: $(CONFORMANCE_OBJECTS) build/gpucore.o
	$(CC) $(CFLAGS) $^ $(LDLIBS) -o $@
