smalti_program(bench-competition SOURCES competition.cc LINK smalti_nuclei smalti_core)
smalti_program(bench-birth-map SOURCES birth_map.cc LINK smalti_birth_map smalti_simd_bytes)
