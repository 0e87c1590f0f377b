smalti_library(nuclei_files
  SOURCES cell_mask.cc dealer.cc folder_job.cc folder_record.cc job_key.cc leader.cc nuclei_files.cc
          plan.cc sample_lighting.cc shared_search.cc slide_folder.cc slide_job.cc tile_search.cc
          tile_store.cc tissue.cc worker.cc
  PUBLIC smalti_cluster smalti_nuclei smalti_nuclei_results
  PRIVATE smalti_dicom smalti_gpu smalti_photo_io smalti_slide_io)
target_compile_definitions(smalti_nuclei_files PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
