# What a user gets from outside the checkout.

$(call test_run,TESTS,seeing,$(SIMULATED),tests/install/seeing.t cpu cuda:0)
$(call test_run,SLOW_TESTS,seeing-opencl,,tests/install/seeing.t opencl:0)
$(call test_run,SLOW_TESTS,install,NVCC=$(CUDA_HOME)/bin/nvcc,tests/install/install.t)
$(call test_run,SLOW_TESTS,mpi,,tests/install/mpi.t)
