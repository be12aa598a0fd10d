# For FetchContent and add_subdirectory, which get the target gpucore::gpucore. The plugins and the
# command are built by make; see docs/installing.md.
cmake_minimum_required(VERSION 3.14)
project(gpucore LANGUAGES C)

file(GENERATE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/gpucore.c"
  CONTENT "#define GPUCORE_IMPLEMENTATION\n#include \"gpucore.h\"\n")
add_library(gpucore STATIC "${CMAKE_CURRENT_BINARY_DIR}/gpucore.c")
add_library(gpucore::gpucore ALIAS gpucore)
set_target_properties(gpucore PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(gpucore PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(gpucore PUBLIC m ${CMAKE_DL_LIBS} -pthread)
# With no build type, CMake would not optimise at all.
target_compile_options(gpucore PRIVATE $<$<CONFIG:>:-O2>)
