# Everything that is built goes to build/. Each folder's rules are in a .mk file of its own.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wundef -Wvla
LDLIBS := -lm -ldl -pthread
COMPILE = $(CC) -std=c11 $(WARNINGS) $(CFLAGS) -MMD -MP

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc build/cuda/bin/nvcc))
CUDA_HOME := $(if $(NVCC),$(abspath $(dir $(realpath $(shell command -v $(NVCC))))..))

# The parts add to these: what `all` builds, the TAP programs of `test` and those that `test-all`
# adds, and what the tests need built.
PRODUCTS :=
TESTS :=
SLOW_TESTS :=
TEST_NEEDS :=

include $(wildcard src/*.mk examples/*.mk plugins/*/*.mk tests/*.mk tests/*/*.mk)

.PHONY: all test test-all clean
all: $(PRODUCTS)

test: all $(TEST_NEEDS) $(TESTS)
	prove --exec '' -j$(shell nproc) $(TESTS)

test-all: test $(SLOW_TESTS)
	prove --exec '' -j$(shell nproc) $(SLOW_TESTS)

clean:
	$(RM) -r build

-include $(shell find build -name '*.d' -not -path 'build/cuda/*' 2>/dev/null)
