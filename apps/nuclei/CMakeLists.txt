# One command, as two programs. Under a launcher the first becomes the second, so that nobody else
# loads MPI.
add_library(smalti_nuclei_command OBJECT nuclei.cc)
target_link_libraries(smalti_nuclei_command PUBLIC smalti_command smalti_nuclei_files smalti_settings)
smalti_subcommand(nuclei hand_over.cc smalti_nuclei_command)
if(TARGET smalti_mpi)
  smalti_subcommand(nuclei-mpi "" smalti_nuclei_command smalti_mpi)
endif()

smalti_subcommand(score-nuclei score_nuclei.cc smalti_nuclei_results)
