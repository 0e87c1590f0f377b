smalti_program(smalti-bench-competition SOURCES competition.cc LINK smalti_nuclei smalti_core)
