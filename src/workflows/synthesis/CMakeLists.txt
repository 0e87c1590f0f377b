smalti_library(synthesis_files
  SOURCES atlas_folder.cc intensity.cc likeness.cc patch_choice.cc scan.cc score_files.cc subject.cc
          synthesize_files.cc
          mu_map.cc result_files.cc
  PUBLIC smalti_attenuation smalti_synthesis smalti_synthesis_scores
  PRIVATE smalti_dicom_series smalti_files smalti_gpu smalti_prepare smalti_volume_io)
