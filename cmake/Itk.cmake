# smalti_use_itk(TARGET MODULES...) links TARGET privately to those ITK modules and no others.
# ITK's own use-file would register, and so load at start-up, a reader for every format it knows.
function(smalti_use_itk target)
  set(CMAKE_MESSAGE_LOG_LEVEL WARNING)  # Debian's GDCM lists every tool that is not installed.
  find_package(ITK 5.2 REQUIRED COMPONENTS ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE ${ITK_LIBRARIES})
endfunction()
