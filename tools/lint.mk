# `make lint`. A file is checked again when it, a header or a configuration has changed.

CODE := $(shell find src kernels plugins examples tests tools -type f \
	\( -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh' -o -name '*.cpp' \))
LINT_INPUTS := $(filter %.h,$(CODE)) .clang-tidy tools/lint.mk
LINT_C := -std=c11 -I. $(if $(CUDA_HOME),-isystem $(CUDA_HOME)/include)
TIDY = clang-tidy --quiet --config-file=.clang-tidy $2 $< -- $1 > $@.log 2>&1 || { cat $@.log; false; }

.PHONY: run-lint lint-format lint-python
run-lint: lint-format lint-python build/lint/gpucore.h.ok \
	$(patsubst %,build/lint/%.ok,$(filter %.cpp %.cu,$(CODE)) $(filter %.c,$(CODE))) \
	$(CUDA_MODULES:%=build/lint/kernels/%.ok)

lint-format:
	clang-format --dry-run -Werror $(CODE)

# scipy is the benchmark's, and may not be installed for this Python.
lint-python:
	mypy --strict --ignore-missing-imports --cache-dir=build/lint/mypy $(shell find examples tests -name '*.py')

# The implementation is checked part by part, and not again in a program that includes it.
build/lint/examples/% build/lint/tests/%: LINT_C += -DGPUC__JOINED
build/lint/examples/mpi/%: LINT_C += -isystem $(shell pkg-config --variable=includedir mpich)
build/lint/tests/base/% build/lint/tests/runtime/programs/copy.c.ok: LINT_C += -UGPUC__JOINED
build/lint/tests/runtime/programs/copy.c.ok: C_CHECKS := --header-filter=copies

build/lint/%.c.ok: %.c $(LINT_INPUTS) gpucore.h
	@mkdir -p $(@D)
	gcc $(LINT_C) $(WARNINGS) -Werror -fsyntax-only $<
	$(call TIDY,$(LINT_C) $(WARNINGS) -Werror,$(C_CHECKS))
	touch $@

# Thrust names its back end by a reference that it makes from a null pointer.
THRUST_CHECKS := -clang-analyzer-core.NonNullParamChecker

build/lint/%.cpp.ok: %.cpp $(LINT_INPUTS)
	@mkdir -p $(@D)
	$(call TIDY,-std=c++17 -fopenmp -march=native -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP \
		$(BENCH_INCLUDES:%=-isystem %),--checks=$(THRUST_CHECKS))
	touch $@

# Clang 14 expects CUDA's texture references, which the toolkit has dropped.
LINT_CUDA := -x cuda --cuda-path=$(CUDA_HOME) --cuda-host-only -nocudalib -std=c++17 \
	-Wno-unknown-cuda-version -Xclang -fcuda-allow-variadic-functions \
	-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__ -Ibuild/lint/include $(BENCH_INCLUDES:%=-isystem %)
# CUDA's intrinsics take and give int where kernels count in unsigned.
CUDA_CHECKS := --checks=-bugprone-narrowing-conversions
# A body serves every type, so some instances leave a parameter unused, or ask an integer if it is NaN.
KERNEL_CHECKS := '$(CUDA_CHECKS),-clang-analyzer-*,-misc-unused-parameters,-misc-redundant-expression'

build/lint/include/texture_fetch_functions.h:
	@mkdir -p $(@D)
	touch $@

build/lint/%.cu.ok: %.cu $(LINT_INPUTS) build/lint/include/texture_fetch_functions.h
	@mkdir -p $(@D)
	$(call TIDY,$(LINT_CUDA),$(CUDA_CHECKS))
	touch $@

# A kernel's body is only C once it has its types, so it is checked in the plugin's modules. The
# analyser follows one thread, which says nothing about a block.
build/lint/kernels/%.ok: build/plugins/cuda/modules/%.cu build/lint/include/texture_fetch_functions.h
	@mkdir -p $(@D)
	$(call TIDY,$(LINT_CUDA),$(KERNEL_CHECKS))
	touch $@

# Whole and optimised, for the warnings that need both.
build/lint/gpucore.h.ok: gpucore.h tools/lint.mk
	@mkdir -p $(@D)
	for compiler in gcc clang; do \
		$$compiler -std=c11 $(WARNINGS) -Werror -O2 -DGPUCORE_IMPLEMENTATION -x c -c $< -o /dev/null \
			|| exit; \
	done
	touch $@
