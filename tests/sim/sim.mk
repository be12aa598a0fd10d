# The simulated CUDA driver and its own tests. They need the toolkit's cuda.h and nvcc.

ifneq ($(NVCC),)

# The interpreter's loops over a warp's lanes are only quick when they are vectorised.
SIM_CFLAGS ?= -O3 -march=native
SIM_INCLUDES := -isystem $(CUDA_HOME)/include
SIM_RULES := -fno-strict-aliasing -ffp-contract=off -frounding-math -fno-math-errno
SIM_LINK := -Xlinker -soname=libcuda.so.1 -Xlinker -Bsymbolic -Xlinker --version-script=tests/sim/exports.map
SIM_SOURCES := $(wildcard $(addprefix tests/sim/,*.c ptx/*.c machine/*.c driver/*.c))

# $(call simulator,FOLDER,FLAGS)
define simulator
$1/objects/%.o: tests/sim/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) $2 $$(SIM_INCLUDES) -fPIC -fno-semantic-interposition $$(SIM_RULES) -c $$< -o $$@

$1/libcuda.so.1: $(SIM_SOURCES:tests/sim/%.c=$1/objects/%.o) tests/sim/exports.map
	$$(CC) $$(CFLAGS) $2 -shared -Wl,-z,nodelete $$(SIM_LINK) $$(filter %.o,$$^) -o $$@ $$(LDLIBS)
endef
$(eval $(call simulator,build/sim,$$(SIM_CFLAGS)))
$(eval $(call simulator,build/tests/address/sim,$$(FLAGS_address) -march=native))

SIM_CHECKS := $(patsubst tests/%.c,build/%,$(wildcard tests/sim/checks/*.c))
SIM_CHECK_MODULES := $(patsubst tests/%.cu,build/%.ptx,$(wildcard tests/sim/checks/*.cu)) \
    build/sim/checks/work.fatbin

build/sim/checks/%.ptx: tests/sim/checks/%.cu
	@mkdir -p $(@D)
	$(NVCC) -O3 -arch=compute_80 -lineinfo --fmad=false -MMD -MP -MF $@.d -ptx $< -o $@

build/sim/checks/work.fatbin: tests/sim/checks/work.cu
	@mkdir -p $(@D)
	$(NVCC) -Xfatbin -compress=false -gencode 'arch=compute_80,code=[sm_80,compute_80]' \
	    -gencode arch=compute_90,code=compute_90 -fatbin $< -o $@

# An RPATH comes before LD_LIBRARY_PATH, so these never meet a real driver.
$(SIM_CHECKS): build/%: tests/%.c | build/sim/libcuda.so.1 $(SIM_CHECK_MODULES)
	$(COMPILE) $(SIM_INCLUDES) -ffp-contract=off -frounding-math $< build/sim/libcuda.so.1 \
	    -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/..' -o $@ $(LDLIBS)

TEST_NEEDS += build/sim/libcuda.so.1
TESTS += $(SIM_CHECKS)

endif
