# The libraries behind include/smalti. Other projects link smalti::NAME, whether they build Smalti
# with theirs or find it installed.
set(SMALTI_ARRAY_TARGETS
  attenuation bilateral core depth depth_scores gpu nuclei nuclei_scores saliency saliency_scores
  synthesis synthesis_scores)

set(SMALTI_FILE_TARGETS "")
if(SMALTI_FILES)
  foreach(name atlas filter_files nuclei_files nuclei_io nuclei_results photo_io saliency_files
               saliency_score_files synthesis_files volume_io)
    smalti_lacks(lacks smalti_${name})
    if(NOT lacks)
      list(APPEND SMALTI_FILE_TARGETS ${name})
    endif()
  endforeach()
endif()

foreach(name IN LISTS SMALTI_ARRAY_TARGETS SMALTI_FILE_TARGETS)
  add_library(smalti::${name} ALIAS smalti_${name})
endforeach()
