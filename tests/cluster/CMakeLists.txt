smalti_test(cluster SOURCES cluster_test.cc LINK smalti_nuclei_files smalti_slide_generator)
# The time goes to the libraries, and the matchers are slow to optimise.
target_compile_options(cluster_test PRIVATE -O0)
