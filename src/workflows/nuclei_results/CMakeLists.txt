smalti_library(nuclei_results
  SOURCES area_counts.cc convert.cc enlarged_map.cc grader.cc label_file.cc options.cc overlay.cc
          result_sink.cc score_files.cc
  PUBLIC smalti_nuclei_io smalti_nuclei_scores
  PRIVATE smalti_files smalti_photo_io)
target_compile_options(smalti_nuclei_results PRIVATE -ffp-contract=off)
