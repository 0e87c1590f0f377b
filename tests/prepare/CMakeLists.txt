smalti_test(prepare
  SOURCES bias_field_test.cc head_mask_test.cc itk_n4.cc phantom_test.cc registration_test.cc
          resample_test.cc robustness_test.cc
  LINK smalti_phantom smalti_prepare smalti_simd)
smalti_use_itk(prepare_test ITKBiasCorrection)
