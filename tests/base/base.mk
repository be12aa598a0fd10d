# Tests that include the parts that they test, to reach what no public call can.

BASE_TESTS := $(patsubst %.c,build/%,$(wildcard tests/base/*.c))
TESTS += $(BASE_TESTS)

$(BASE_TESTS): build/%: %.c
	@mkdir -p $(@D)
	$(COMPILE) $< $(LDLIBS) -o $@
