find_package(PkgConfig REQUIRED)
pkg_check_modules(openslide REQUIRED IMPORTED_TARGET openslide)

smalti_program(bench-make-slide SOURCES make_slide.cc LINK smalti_photo_io smalti_slide_generator)
smalti_program(bench-openslide SOURCES openslide_read.cc LINK PkgConfig::openslide)
