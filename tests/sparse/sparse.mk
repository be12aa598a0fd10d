# Each tests/sparse/*.c is a TAP program that takes the names of devices.

SPARSE_PROGRAMS := $(patsubst tests/sparse/%.c,%,$(wildcard tests/sparse/*.c))

# $(call sparse_build,FOLDER,FLAGS,LIBRARY). Scalar references gain little from optimisation.
define sparse_build
$(SPARSE_PROGRAMS:%=$1/sparse/%): $1/sparse/%: tests/sparse/%.c $3
	@mkdir -p $$(@D)
	$$(COMPILE) $2 $$< $3 $$(LDLIBS) -o $$@
endef

$(eval $(call sparse_build,build/tests,-O0,build/gpucore.o))
$(foreach name,address thread,$(eval \
	$(call sparse_build,build/tests/$(name),$$(FLAGS_$(name)),build/tests/$(name)/gpucore.o)))

# $(call sparse_run,LIST,NAME,VARIABLES,DEVICES[,BUILD/]), for every program.
sparse_run = $(foreach program,$(SPARSE_PROGRAMS), \
	$(call test_run,$1,sparse-$(program)$2,$3,build/tests/$5sparse/$(program) $4))

$(call sparse_run,TESTS,,,cpu)
$(call sparse_run,TESTS,-sim,$(call on_sim,h100,1,0),cuda)
$(call sparse_run,SLOW_TESTS,-opencl,,opencl)
$(call sparse_run,SLOW_TESTS,-address,$(call on_cpu,$(WIDEST),3),cpu,address/)
$(call sparse_run,SLOW_TESTS,-portable,$(call on_cpu,portable,1),cpu)
