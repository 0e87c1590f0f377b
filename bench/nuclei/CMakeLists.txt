smalti_program(bench-competition SOURCES competition.cc LINK smalti_nuclei smalti_core)
