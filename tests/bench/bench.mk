# `make bench`, `make gpu-check` and their tests. A new file in rows/, cpu/ or cuda/ needs no line
# here. ARGS goes to the benchmark: make bench ARGS='scan --size 24 --rounds 15'

BENCH_HARNESS := $(addprefix tests/bench/,main.cpp bench.cpp measure.cpp report.cpp)
BENCH_ROWS := $(sort $(wildcard tests/bench/rows/*.cpp))

# ---- The CPU. Thrust's headers come with the CUDA toolkit, which moved them in version 13. The
# peers in build/peers come before the system's, and so do the libgomp and libstdc++ that they need.

BENCH_INCLUDES := $(if $(CUDA_HOME),$(wildcard $(foreach root,$(CUDA_HOME) $(CUDA_HOME)/targets/*,\
	$(root)/include/cccl $(root)/include))) \
	$(wildcard $(addprefix build/peers/include,/. /suitesparse /igraph) /usr/include/igraph)
BENCH_LIBRARIES := $(if $(wildcard build/peers/lib),-Lbuild/peers/lib -Xlinker -rpath=$(CURDIR)/build/peers/lib) \
	-lgraphblas -ligraph -lcxsparse -lhwy_contrib -lhwy -ltbb -ltbbmalloc -lOpenCL
BENCH_CXXFLAGS ?= -O3 -march=native
BENCH_HOST := build/bench/host
BENCH_CPU := build/bench/cpu
BENCH_CXX = $(CXX) -std=c++17 -Wall -Wextra -Wconversion -Wshadow $(BENCH_CXXFLAGS) -fopenmp \
	-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP $(BENCH_INCLUDES:%=-isystem %) -MMD -MP
BENCH_PEER_OBJECTS := $(BENCH_ROWS:tests/bench/%.cpp=$(BENCH_HOST)/%.o) \
	$(BENCH_HOST)/cpu/platform.o $(BENCH_HOST)/cpu/limits.o
BENCH_CPU_LINK = $(CXX) -fopenmp $^ $(BENCH_LIBRARIES) $(LDLIBS) -o $@
bench_cpu_objects = $(patsubst tests/bench/%.cpp,$(BENCH_HOST)/%.o,$(BENCH_HARNESS) $(1))

$(BENCH_HOST)/%.o: tests/bench/%.cpp
	@mkdir -p $(@D)
	$(BENCH_CXX) -c $< -o $@

# Parsing the peers' headers is most of a row's build, so it is done once.
$(BENCH_HOST)/peers.h.gch: tests/bench/peers.h
	@mkdir -p $(@D)
	echo '#include "$(CURDIR)/$<"' > $(basename $@)
	$(BENCH_CXX) -x c++-header $(basename $@) -o $@

$(BENCH_PEER_OBJECTS): $(BENCH_HOST)/%.o: tests/bench/%.cpp $(BENCH_HOST)/peers.h.gch
	@mkdir -p $(@D)
	$(BENCH_CXX) -include $(BENCH_HOST)/peers.h -c $< -o $@

$(BENCH_CPU): $(call bench_cpu_objects,$(BENCH_ROWS) $(sort $(wildcard tests/bench/cpu/*.cpp))) \
		build/gpucore.o
	$(BENCH_CPU_LINK)

build/bench/faulty: $(call bench_cpu_objects,tests/bench/faulty.cpp tests/bench/cpu/platform.cpp) \
		build/gpucore.o
	$(BENCH_CPU_LINK)

FIGURES := python3 tests/bench/figures.py
SWEPT := 'fill i32' 'sequence i32' 'transform axpy' 'reduce i32' 'reduce f32' 'scan i32' 'scan f32' \
	'select predicate' 'unique i32' 'sort u32 2' 'sort u32 skewed' 'sort u32 few' 'sort u64' 'sort pairs'
SWEPT_SIZES ?= 10 12 14 16 18 20 22 24 26

.PHONY: bench bench-sweep
bench: build/bench/cpu build/examples/lines
	build/bench/cpu --record build/bench/record.tsv $(ARGS)
	$(FIGURES) table build/bench/record.tsv > build/bench/table.md
	$(FIGURES) chart build/bench/record.tsv > build/bench/chart.svg
	$(if $(ARGS),,sh tests/bench/embedding.sh)

# The peers of the sweep have the same instructions as gpucore.
bench-sweep: build/bench/cpu
	+$(IN_PARALLEL) build/bench/cpu-avx2 BENCH_CPU=build/bench/cpu-avx2 BENCH_HOST=build/bench/avx2 \
		BENCH_CXXFLAGS='$(BENCH_CXXFLAGS) -mno-avx512f'
	ln -sf cpu build/bench/cpu-avx512
	$(RM) build/bench/sweep-*.tsv
	for width in $(filter-out portable,$(CPU_WIDTHS)); do for threads in $(sort 1 $(JOBS)); do \
		GPUCORE_CPU_WIDTH=$$width GPUCORE_CPU_THREADS=$$threads $<-$$width --rounds 3 \
			--record build/bench/sweep-$$width-$$threads.tsv $(SWEPT_SIZES:%=--size %) \
			$(or $(ARGS),$(SWEPT)) || exit; \
	done; done
	$(FIGURES) sweep build/bench/sweep-*.tsv | tee build/bench/sweep.md

# ---- A card. gpu-check/run.sh sets BENCH_ARCHS to the machine's own.

BENCH_ARCHS ?= 90
BENCH_CARD := build/bench/sm$(subst $() ,_,$(strip $(BENCH_ARCHS)))
BENCH_NVCC = $(or $(NVCC),$(error nvcc was not found; put it on PATH or set NVCC)) \
	$(foreach arch,$(BENCH_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch))
BENCH_CARD_NEEDS := $(addprefix build/share/gpucore/,devices.xml gpucore-cuda.so)
BENCH_CARD_SOURCES := $(BENCH_HARNESS) $(BENCH_ROWS) $(sort $(wildcard tests/bench/cuda/*.cu))

$(BENCH_CARD)/%.o: tests/bench/%
	@mkdir -p $(@D)
	$(BENCH_NVCC) -std=c++17 -O3 $(if $(filter $(BENCH_ROWS),$<),-x cu) $(BENCH_CUB) -MMD -MP -c $< -o $@

$(BENCH_CARD)/cuda/repeatable.cu.o: BENCH_CUB := $(addprefix -I,$(wildcard build/cuda/extras/include/cccl))

$(BENCH_CARD)/benchmark: $(BENCH_CARD_SOURCES:tests/bench/%=$(BENCH_CARD)/%.o) build/gpucore.o
	$(BENCH_NVCC) $^ -lcusparse -Xlinker -rpath=$(CUDA_HOME)/lib64 -lm -ldl -lpthread -o $@

$(BENCH_CARD)/control: tests/bench/gpu-check/control.cu
	@mkdir -p $(@D)
	$(BENCH_NVCC) $< -o $@

build/bench/cards: tests/bench/gpu-check/cards.c
	@mkdir -p $(@D)
	$(COMPILE) $< $(LDLIBS) -o $@

build/bench/first-scan: tests/bench/gpu-check/first_scan.c build/gpucore.o
	@mkdir -p $(@D)
	$(COMPILE) $< build/gpucore.o $(LDLIBS) -o $@

.PHONY: gpu-check gpu-check-suite gpu-check-benchmark
gpu-check: build/bench/cards
	@MAKE='$(MAKE)' CUDA_HOME='$(CUDA_HOME)' $(if $(LIBXML2),GPUCORE_LIBXML2='$(LIBXML2)') \
		sh tests/bench/gpu-check/run.sh $(ARGS)

gpu-check-suite: $(BENCH_CARD)/control build/tests/conformance $(BENCH_CARD_NEEDS)
	ln -sf $(CURDIR)/$< build/bench/

gpu-check-benchmark: $(BENCH_CARD)/benchmark build/bench/first-scan $(BENCH_CARD_NEEDS)
	ln -sf $(CURDIR)/$< build/bench/cuda

# Our machine code beside CUB's, which needs no card.
build/bench/cub.cubin: tests/bench/cuda/code/cub.cu
	@mkdir -p $(@D)
	$(NVCC) -std=c++17 -O3 -arch=sm_90 -cubin $< -o $@

.PHONY: gpu-code
gpu-code: build/bench/cub.cubin \
		$(patsubst %,build/plugins/cuda/modules/%.fatbin,reduce_u32 reduce_f32 scan_u32 scan_f32 select_u32 sort)
	@PATH="$$PATH:$(CUDA_HOME)/bin:$(CURDIR)/build/cuda/extras/bin" \
		python3 tests/bench/cuda/code/compare.py $< build/plugins/cuda/modules

# And both run on the simulator.
build/bench/counts: $(addprefix tests/bench/cuda/code/,counts.cu runtime.cpp) build/gpucore.o \
		| build/sim/libcuda.so.1
	$(NVCC) -std=c++17 -O3 -arch=compute_90 -Xfatbin -compress=false -DNVTX_DISABLE -cudart none $^ \
		-Lbuild/sim -l:libcuda.so.1 -Xlinker --disable-new-dtags,-rpath=$(CURDIR)/build/sim -o $@

.PHONY: gpu-counts
gpu-counts: build/bench/counts $(BENCH_CARD_NEEDS)
	@GPUCORE_SIM_CARDS=h100 $<

SLOW_TESTS += build/bench/table.t
build/bench/table.t: tests/bench/cuda/code/table.t build/bench/cub.cubin build/bench/counts
	cp $< $@

# ---- Their tests.

TESTS += tests/bench/gpu-check.t
TEST_NEEDS += build/bench/cards build/sim/libcuda.so.1
SLOW_TESTS += build/bench/bench.t

build/bench/bench.t: tests/bench/bench.t build/bench/cpu build/bench/faulty build/examples/lines \
		build/sim/libcuda.so.1 gpu-check-benchmark
	cp $< $@
