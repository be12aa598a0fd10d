# Each tests/sparse/*.c is a TAP program that takes the names of devices.

SPARSE_PROGRAMS := $(strip $(call test_programs,sparse))

# $(call sparse_run,LIST,NAME,VARIABLES,DEVICES[,BUILD/]), for every program.
sparse_run = $(foreach program,$(SPARSE_PROGRAMS), \
	$(call test_run,$1,sparse-$(program)$2,$3,build/tests/$5sparse/$(program) $4))

$(call sparse_run,TESTS,,,cpu)
$(call sparse_run,TESTS,-sim,$(call on_sim,h100,1,0),cuda)
$(call sparse_run,SLOW_TESTS,-opencl,,opencl)
$(call sparse_run,SLOW_TESTS,-address,$(call on_cpu,$(WIDEST),3),cpu,address/)
$(call sparse_run,SLOW_TESTS,-thread,$(call on_cpu,$(WIDEST),4),cpu,thread/)
$(call sparse_run,SLOW_TESTS,-sim-address,$(call on_sim,a100,2,0) $(call sanitized,address) $(SANITIZED_SIM),cuda,address/)
$(call sparse_run,SLOW_TESTS,-opencl-address,$(call sanitized,address),opencl,address/)
$(call sparse_run,SLOW_TESTS,-sim-thread,$(call on_sim,t4,3,0) $(call sanitized,thread),cuda,thread/)
$(call sparse_run,SLOW_TESTS,-native,,cpu,native/)
$(call sparse_run,SLOW_TESTS,-clang,,cpu,clang/)
$(call sparse_run,SLOW_TESTS,-portable,$(call on_cpu,portable,1),cpu)
