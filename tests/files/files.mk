# Each tests/files/*.c is a TAP program that takes the name of a device.

FILES_PROGRAMS := $(strip $(call test_programs,files))

# $(call files_run,LIST,PROGRAMS,NAME,VARIABLES,DEVICE[,BUILD/])
files_run = $(foreach program,$2, \
	$(call test_run,$1,files-$(program)$3,$4,build/tests/$6files/$(program) $5))

$(call files_run,TESTS,$(FILES_PROGRAMS),,GPUCORE_CPU_THREADS=3,cpu)
$(call files_run,TESTS,writing,-sim,$(call on_sim,h100,1,0),cuda)
$(call files_run,SLOW_TESTS,formats,-sim,$(call on_sim,h100,1,0),cuda)
$(call files_run,SLOW_TESTS,numbers,-many,EFFORT=25,cpu)
$(call files_run,SLOW_TESTS,pieces,-1-thread,GPUCORE_CPU_THREADS=1 EFFORT=3,cpu)
$(call files_run,SLOW_TESTS,$(FILES_PROGRAMS),-address,GPUCORE_CPU_THREADS=3,cpu,address/)
$(call files_run,SLOW_TESTS,pieces,-thread,GPUCORE_CPU_THREADS=5,cpu,thread/)

$(call test_run,TESTS,command,,tests/files/command.t cpu)
# It runs the command in another folder.
$(call test_run,SLOW_TESTS,command-sim,$(call on_sim,h100,1,0) LD_LIBRARY_PATH=$(CURDIR)/build/sim, \
	tests/files/command.t cuda)
$(call test_run,SLOW_TESTS,command-opencl,,tests/files/command.t opencl)
$(call test_run,SLOW_TESTS,command-slow,,tests/files/slow.t)
