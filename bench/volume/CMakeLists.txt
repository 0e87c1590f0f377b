smalti_program(bench-volume SOURCES volume_files.cc LINK smalti_volume_io)
