# `make lint`. A file is checked again when it, a header or a configuration has changed.

CODE := $(shell find src kernels plugins examples tests tools -type f \
	\( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp' \))
LINT_INPUTS := $(filter %.h,$(CODE)) .clang-tidy tools/lint.mk
LINT_C := -std=c11 -I. $(if $(CUDA_HOME),-isystem $(CUDA_HOME)/include)
TIDY = clang-tidy --quiet $< -- $1 > $@.log 2>&1 || { cat $@.log; false; }

.PHONY: run-lint lint-format
run-lint: lint-format build/lint/gpucore.h.ok \
	$(patsubst %,build/lint/%.ok,$(filter %.cpp,$(CODE)) $(filter %.c,$(CODE)))

lint-format:
	clang-format --dry-run -Werror $(CODE)

# The implementation is checked part by part, and not again in a program that includes it.
build/lint/examples/% build/lint/tests/%: LINT_C += -DGPUC__JOINED

build/lint/%.c.ok: %.c $(LINT_INPUTS) gpucore.h
	@mkdir -p $(@D)
	gcc $(LINT_C) $(WARNINGS) -Werror -fsyntax-only $<
	$(call TIDY,$(LINT_C) $(WARNINGS) -Werror)
	touch $@

build/lint/%.cpp.ok: %.cpp $(LINT_INPUTS)
	@mkdir -p $(@D)
	$(call TIDY,-std=c++17 -fopenmp -march=native -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP \
		$(BENCH_INCLUDES:%=-isystem %))
	touch $@

# Whole and optimised, for the warnings that need both.
build/lint/gpucore.h.ok: gpucore.h tools/lint.mk
	@mkdir -p $(@D)
	for compiler in gcc clang; do \
		$$compiler -std=c11 $(WARNINGS) -Werror -O2 -DGPUCORE_IMPLEMENTATION -x c -c $< -o /dev/null \
			|| exit; \
	done
	touch $@
