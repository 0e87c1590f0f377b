# A back end needs only its headers to build. Its driver is loaded when a job asks for it.
smalti_library(gpu
  SOURCES device.cc devices.cc program_cache.cc row_bands.cc
  PUBLIC smalti_core)
smalti_embed(smalti_gpu cuda_prelude.cl opencl_prelude.cl pixels.cl rounding.cl)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  target_sources(smalti_gpu PRIVATE cuda_compiler.cc cuda_device.cc)
  target_include_directories(smalti_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(smalti_gpu PUBLIC SMALTI_CUDA)
endif()

find_path(SMALTI_OPENCL_HEADERS CL/cl.h)
if(SMALTI_OPENCL_HEADERS)
  target_sources(smalti_gpu PRIVATE opencl_device.cc)
  target_include_directories(smalti_gpu SYSTEM PRIVATE ${SMALTI_OPENCL_HEADERS})
  target_compile_definitions(smalti_gpu PUBLIC SMALTI_OPENCL)
endif()
