smalti_program(bench-heads SOURCES make_heads.cc LINK smalti_phantom smalti_volume_io)
