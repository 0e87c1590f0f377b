find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

smalti_library(synthesis_files
  SOURCES aligner.cc atlas.cc atlas_folder.cc intensity.cc likeness.cc manifest.cc mu_map.cc
          pair.cc patch_choice.cc prepared.cc result_files.cc scan.cc score_files.cc source.cc
          subject.cc synthesize_files.cc target.cc votes.cc
  PUBLIC smalti_attenuation smalti_synthesis smalti_synthesis_scores
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB smalti_csv smalti_dicom_series
          smalti_files smalti_gpu smalti_prepare smalti_volume_io)
set_source_files_properties(intensity.cc
  PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-fopenmp-simd")
