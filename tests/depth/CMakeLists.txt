smalti_test(depth
  SOURCES coded_test.cc gpu_test.cc input_test.cc kernel_test.cc live_test.cc reference.cc
          sensor_test.cc
  LINK smalti_depth smalti_gpu smalti_simd)
if(SMALTI_FILES)
  smalti_test(depth_real SOURCES real_data_test.cc LINK smalti_depth smalti_photo_io)
endif()
