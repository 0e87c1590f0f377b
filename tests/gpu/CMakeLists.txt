smalti_test(gpu SOURCES device_test.cc failure_test.cc toolchain_test.cc LINK smalti_gpu)
smalti_embed(gpu_test samples.cl)

find_package(CUDAToolkit 12 QUIET)
if(CUDAToolkit_FOUND)
  add_library(mock_cuda MODULE mock_cuda.cc)
  target_include_directories(mock_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(mock_cuda PRIVATE smalti_settings)
  set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
  add_dependencies(gpu_test mock_cuda)
  add_test(NAME Gpu.HostCodeOnAMockCudaDriver
           COMMAND gpu_test "--gtest_filter=*/cuda:-*Atomics*:*Arithmetic*")
  set_tests_properties(Gpu.HostCodeOnAMockCudaDriver PROPERTIES
    LABELS gpu FAIL_REGULAR_EXPRESSION "SKIPPED| 0 tests"
    ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}")
endif()
