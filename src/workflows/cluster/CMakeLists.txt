find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

smalti_library(cluster
  SOURCES agreement.cc file_identity.cc launcher.cc seat.cc task_queue.cc team.cc
  PUBLIC smalti_files
  PRIVATE smalti_gpu PkgConfig::isal)

option(SMALTI_MPI "Let mpirun and srun share out `smalti nuclei`, if MPI is installed" ON)
if(SMALTI_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(TARGET MPI::MPI_C)
  smalti_library(mpi SOURCES mpi_transport.cc PUBLIC smalti_cluster PRIVATE MPI::MPI_C)
  target_compile_definitions(smalti_mpi PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
endif()
