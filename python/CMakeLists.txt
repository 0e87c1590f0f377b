find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
# pip puts nanobind in a new folder for each build. In one place, a compiler cache knows it again.
if(nanobind_ROOT)
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind_folder)
  file(COPY "${nanobind_folder}" DESTINATION "${PROJECT_BINARY_DIR}")
  set(nanobind_ROOT "${PROJECT_BINARY_DIR}/nanobind/cmake")
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/bilateral.cc bindings/binding.cc
  bindings/depth.cc bindings/module.cc bindings/nuclei.cc
  bindings/saliency.cc bindings/synthesis.cc)
target_link_libraries(_core PRIVATE smalti_settings
  smalti_bilateral smalti_depth smalti_gpu smalti_nuclei smalti_saliency smalti_synthesis)
target_link_libraries(_core PRIVATE smalti_attenuation)
target_compile_definitions(_core PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
install(TARGETS _core LIBRARY DESTINATION smalti COMPONENT python EXCLUDE_FROM_ALL)

# An importable package in the build tree: the extension beside links to the sources.
set(package "${CMAKE_CURRENT_BINARY_DIR}/smalti")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")

# The file workflows are an extension of their own, so that arrays need none of their libraries.
smalti_lacks(lacks smalti_atlas smalti_volume_io)
if(SMALTI_FILES AND NOT lacks)
  nanobind_add_module(_files NB_STATIC NB_SUPPRESS_WARNINGS bindings/binding.cc bindings/files.cc)
  target_link_libraries(_files PRIVATE smalti_settings smalti_atlas smalti_volume_io)
  target_link_options(_files PRIVATE LINKER:--as-needed)
  set_target_properties(_files PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}"
                                          INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _files LIBRARY DESTINATION smalti COMPONENT python EXCLUDE_FROM_ALL)
  file(REMOVE "${package}/_files_missing.txt")
else()
  list(JOIN lacks " " packages)
  set(cause "it was built without these Debian packages: ${packages}")
  if(NOT SMALTI_FILES)
    set(cause "it was built with SMALTI_FILES=OFF")
  endif()
  file(WRITE "${package}/_files_missing.txt" "${cause}")
  install(FILES "${package}/_files_missing.txt" DESTINATION smalti COMPONENT python EXCLUDE_FROM_ALL)
endif()

file(GLOB sources CONFIGURE_DEPENDS smalti/*.py smalti/*.pyi smalti/py.typed)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
