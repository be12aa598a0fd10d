# find_package(gpucore) gives the target gpucore::gpucore.
if(NOT TARGET gpucore::gpucore)
  get_filename_component(_gpucore_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(gpucore::gpucore SHARED IMPORTED)
  set_target_properties(gpucore::gpucore PROPERTIES
    IMPORTED_LOCATION "${_gpucore_prefix}/lib/libgpucore.so.1"
    IMPORTED_SONAME libgpucore.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_gpucore_prefix}/include"
    INTERFACE_COMPILE_DEFINITIONS GPUCORE_INSTALLED
    INTERFACE_LINK_LIBRARIES "m;${CMAKE_DL_LIBS};-pthread")
  unset(_gpucore_prefix)
endif()
