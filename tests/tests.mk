# The conformance suite and the tests of the runtime, on every device and in every configuration.

RUNTIME_PROGRAMS := $(patsubst tests/runtime/%.c,%,$(wildcard tests/runtime/*.c))

# ---- Builds ----

# $(call test_build,FOLDER,FLAGS,LIBRARY): FOLDER/conformance, and a FOLDER/runtime/NAME for each.
define test_build
$1/objects/%.o: tests/%.c gpucore.h
	@mkdir -p $$(@D)
	$$(COMPILE) $2 -c $$< -o $$@

$1/gpucore.o: gpucore.h
	@mkdir -p $$(@D)
	$$(COMPILE) $2 -DGPUCORE_IMPLEMENTATION -DGPUCORE_DATA_DIR='"$$(CURDIR)/build/share/gpucore"' \
		-x c -c $$< -o $$@

$1/conformance: $(CONFORMANCE_SOURCES:tests/%.c=$1/objects/%.o) $3
	$$(CC) $$(CFLAGS) $2 $$^ $$(LDLIBS) -o $$@

$1/runtime/%: $1/objects/runtime/%.o $3
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $2 $$^ $$(LDLIBS) -o $$@
endef

FLAGS_address := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
FLAGS_thread := -O1 -fsanitize=thread
# Here the compiler would fuse multiply-adds wherever the header let it.
FLAGS_native := -O3 -march=native -std=gnu11 -ffp-contract=fast
FLAGS_clang := -march=native -std=gnu11
build/tests/clang/%: private CC := clang
FLAGS_musl := -O1
build/tests/musl/%: private CC := musl-gcc
FLAGS_aarch64 := -std=gnu11
build/tests/aarch64/%: private CC := aarch64-linux-gnu-gcc
BUILDS := address thread native clang musl aarch64

$(eval $(call test_build,build/tests,,build/gpucore.o))
$(foreach name,$(BUILDS),$(eval \
	$(call test_build,build/tests/$(name),$$(FLAGS_$(name)),build/tests/$(name)/gpucore.o)))

# $(call test_programs,NAME) gives each tests/NAME/*.c a rule in every build, and returns their
# names. Scalar references gain little from optimisation.
test_programs = $(eval $(call test_program,$1,build/tests,-O0,build/gpucore.o)) \
	$(foreach name,$(BUILDS),$(eval \
		$(call test_program,$1,build/tests/$(name),$$(FLAGS_$(name)) -O0,build/tests/$(name)/gpucore.o))) \
	$(basename $(notdir $(wildcard tests/$1/*.c)))
define test_program
$(patsubst tests/%.c,$2/%,$(wildcard tests/$1/*.c)): $2/%: tests/%.c $4
	@mkdir -p $$(@D)
	$$(COMPILE) $3 $$< $4 $$(LDLIBS) -o $$@
endef

build/tests/toy/gpucore-%.so: tests/runtime/plugins/%.c gpucore.h
	@mkdir -p $(@D)
	$(COMPILE) -I. -fPIC -shared -fvisibility=hidden $< -o $@

TEST_NEEDS += build/tests/toy/gpucore-toy.so build/tests/toy/gpucore-toy-extra.so

# ---- Runs ----

# $(call test_run,LIST,NAME,VARIABLES,COMMAND) adds build/t/NAME.t, a script for prove, to LIST.
# Arguments to the script go on to the command.
test_run = $(eval $(call test_script,$1,build/t/$2.t,$3,$(strip $4)))
define test_script
$1 += $2
$2: $(firstword $4) $(call sanitized_needs,$3) tests/tests.mk $(lastword $(MAKEFILE_LIST))
	@mkdir -p $$(@D)
	@printf '#!/bin/sh\nexec env %s "$$$$@"\n' '$$(strip $$(CACHES) $3 $4)' > $$@ && chmod +x $$@
endef

CACHES := GPUCORE_CACHE_DIR=$(CURDIR)/build/cache/gpucore POCL_CACHE_DIR=$(CURDIR)/build/cache/pocl
SIMULATED := LD_LIBRARY_PATH=build/sim
TOY := GPUCORE_DEVICES=tests/runtime/plugins/toy.xml GPUCORE_PLUGIN_PATH=$(CURDIR)/build/tests/toy
on_cpu = GPUCORE_DEVICE=cpu GPUCORE_CPU_WIDTH=$1 GPUCORE_CPU_THREADS=$2
on_sim = $(SIMULATED) GPUCORE_DEVICE=cuda GPUCORE_SIM_CARDS=$1 GPUCORE_SIM_SEED=$2 \
	GPUCORE_SIM_RESIDENT=$3

TWO_CARDS := h100,t4
# $(call sanitized,BUILD) takes the plugins of tests/sanitizers. PoCL's compiler gives the thread
# that calls it a signal stack, which AddressSanitizer would take for its own.
sanitized = GPUCORE_DATA_DIR=$(CURDIR)/build/tests/$1/share ASAN_OPTIONS=use_sigaltstack=0 \
	LSAN_OPTIONS=suppressions=tests/sanitizers/leaks.txt:print_suppressions=0
SANITIZED_SIM := LD_LIBRARY_PATH=build/tests/address/sim
# $(call sanitized_needs,VARIABLES) names what has to be built for those two.
sanitized_needs = $(if $(filter $(SANITIZED_SIM),$1),build/tests/address/sim/libcuda.so.1) \
	$(foreach name,address thread,$(if $(findstring /tests/$(name)/share,$1),build/tests/$(name)/share/devices.xml))

CPU_FLAGS := $(shell grep -m1 '^flags' /proc/cpuinfo)
CPU_WIDTHS := portable $(filter avx2,$(CPU_FLAGS)) $(if $(filter avx512vl,$(CPU_FLAGS)),avx512)
WIDEST := $(lastword $(CPU_WIDTHS))
QUEUED := --define cpu.inline_bytes=0
STREAMED := --define cpu.stream_bytes=0 --define cpu.non_temporal=1
PREFETCHED := --define cpu.stream_bytes=0 --define cpu.non_temporal=0
in_shape = $(foreach name,fill copy sequence transform reduce scan select merge gather scatter histogram \
	bound spmv,--define $(name).launch=$1,$2)

# $(call conformance,LIST,NAME,VARIABLES,ARGUMENTS[,BUILD/])
conformance = $(call test_run,$1,conformance-$2,$3,build/tests/$5conformance $4)

# The longest come first, since prove starts them in order. In the slow tests each width of the
# CPU takes every rare sweep, and so do the four simulated cards between them. PoCL needs a second
# or more to compile each kernel, so it takes a share; `--rare 1` runs them all.
$(call conformance,TESTS,opencl,GPUCORE_DEVICE=opencl,--size small)
$(call conformance,TESTS,sim,$(call on_sim,h100,1,0),--size small)
$(foreach width,$(CPU_WIDTHS), \
	$(call conformance,TESTS,$(width),$(call on_cpu,$(width),2),--seed 2 --rare 3) \
	$(call conformance,SLOW_TESTS,$(width)-rare,$(call on_cpu,$(width),2),--seed 3))
$(call conformance,TESTS,7-threads-queued,$(call on_cpu,$(WIDEST),7),--seed 7 --rare 8 $(QUEUED))
$(call conformance,TESTS,1-thread-streamed,$(call on_cpu,$(WIDEST),1),--size small --seed 8 --rare 1 $(STREAMED))
$(call conformance,TESTS,1-thread-sort,$(call on_cpu,$(WIDEST),1),--seed 19 --only sort)
$(call conformance,TESTS,prefetched,$(call on_cpu,$(WIDEST),2),--size small --seed 18 --rare 0 $(PREFETCHED))
$(call conformance,TESTS,staged,$(TOY) GPUCORE_DEVICE=toy,--size small --rare 1 --staging allow)

$(call conformance,SLOW_TESTS,opencl-rare,GPUCORE_DEVICE=opencl,--size small --seed 11 --rare 16)
$(call conformance,SLOW_TESTS,large,$(call on_cpu,$(WIDEST),2),--size large --rare 8)
$(call conformance,SLOW_TESTS,sim-1-resident,$(call on_sim,t4,2,1),--size small --seed 12 --rare 4)
$(call conformance,SLOW_TESTS,sim-8-resident,$(call on_sim,a100,3,8),--size small --seed 13 --rare 4)
$(call conformance,SLOW_TESTS,sim-64-resident,$(call on_sim,h100,4,64),--size small --seed 14 --rare 4)
$(call conformance,SLOW_TESTS,sim-future,$(call on_sim,future,5,0),--size small --seed 15 --rare 4)
$(call conformance,SLOW_TESTS,sim-small-tiles,$(call on_sim,h100,7,0),--size small --seed 21 --rare 4 $(call in_shape,32,4))
$(call conformance,SLOW_TESTS,sim-large-tiles,$(call on_sim,h100,8,0),--size small --seed 22 --rare 8 $(call in_shape,1024,8))
$(call conformance,SLOW_TESTS,opencl-normal,GPUCORE_DEVICE=opencl,--seed 11 --rare 0)
$(call conformance,SLOW_TESTS,thread,$(call on_cpu,$(WIDEST),4),--size small --seed 9 --rare 2 $(QUEUED),thread/)
$(foreach width,$(CPU_WIDTHS), \
	$(call conformance,SLOW_TESTS,$(width)-streamed,$(call on_cpu,$(width),3),--seed 3 --rare 4 $(STREAMED)) \
	$(call conformance,SLOW_TESTS,$(width)-address,$(call on_cpu,$(width),2),--size small --seed 4 --rare 1,address/) \
	$(call conformance,SLOW_TESTS,$(width)-native,$(call on_cpu,$(width),2),--size small --seed 5 --rare 1,native/) \
	$(call conformance,SLOW_TESTS,$(width)-clang,$(call on_cpu,$(width),2),--size small --seed 6 --rare 1,clang/))
$(call conformance,SLOW_TESTS,address,$(call on_cpu,$(WIDEST),3),--seed 18 --rare 4,address/)
$(call conformance,SLOW_TESTS,sort-address,$(call on_cpu,$(WIDEST),1),--seed 20 --only sort,address/)
$(call conformance,SLOW_TESTS,staged-address,$(TOY) GPUCORE_DEVICE=toy, \
	--size small --seed 10 --rare 2 --staging allow,address/)
$(call conformance,SLOW_TESTS,sim-address,$(call on_sim,h100,6,0) $(call sanitized,address) $(SANITIZED_SIM), \
	--size tiny --rare 0,address/)
$(call conformance,SLOW_TESTS,opencl-address,GPUCORE_DEVICE=opencl $(call sanitized,address), \
	--size tiny --rare 0,address/)

# A program that takes no devices on its command line ignores them.
RUNTIME_VARIABLES := $(TOY) $(SIMULATED) GPUCORE_SIM_CARDS=$(TWO_CARDS)
$(foreach program,$(RUNTIME_PROGRAMS), \
	$(call test_run,$(if $(filter graph_scale,$(program)),SLOW_)TESTS,$(program),$$(RUNTIME_VARIABLES), \
		build/tests/runtime/$(program) cpu cuda opencl))
# For the programs that call from several threads, every device is worth its time.
THREADED := threads workload idle
$(foreach program,$(RUNTIME_PROGRAMS), \
	$(call test_run,SLOW_TESTS,$(program)-address,$$(RUNTIME_VARIABLES) $(call sanitized,address), \
		build/tests/address/runtime/$(program) cpu cuda $(if $(filter $(program),$(THREADED) lifetimes),opencl)))
# ThreadSanitizer cannot follow a child that starts threads.
$(foreach program,$(filter-out fork,$(RUNTIME_PROGRAMS)), \
	$(call test_run,SLOW_TESTS,$(program)-thread,$$(RUNTIME_VARIABLES) $(call sanitized,thread) STEPS=100, \
		build/tests/thread/runtime/$(program) cpu $(if $(filter $(program),$(THREADED)),cuda opencl)))

$(call test_run,SLOW_TESTS,scratch-every-repeat,$$(RUNTIME_VARIABLES) EVERY_REPEAT=1, \
	build/tests/runtime/scratch cuda opencl)

$(call test_run,TESTS,first,,tests/runtime/first.t)
$(call test_run,TESTS,header,,tests/runtime/header.t)
TESTS += tests/runtime/layers.t
$(call test_run,TESTS,examples,$(SIMULATED),tests/runtime/examples.t cpu cuda:0)
$(call test_run,SLOW_TESTS,examples-opencl,,tests/runtime/examples.t opencl:0)
$(call test_run,TESTS,lines,$(SIMULATED),tests/runtime/lines.t)
$(call test_run,SLOW_TESTS,lines-gibibyte,,tests/runtime/lines.t gibibyte)
