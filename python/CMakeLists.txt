find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/bilateral.cc bindings/binding.cc
  bindings/depth.cc bindings/module.cc bindings/nuclei.cc
  bindings/saliency.cc bindings/synthesis.cc)
target_link_libraries(_core PRIVATE smalti_settings
  smalti_bilateral smalti_depth smalti_gpu smalti_nuclei smalti_saliency smalti_synthesis)
target_link_libraries(_core PRIVATE smalti_attenuation)
target_compile_definitions(_core PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
install(TARGETS _core LIBRARY DESTINATION smalti COMPONENT python)

# An importable package in the build tree: the extension beside links to the sources.
set(package "${CMAKE_CURRENT_BINARY_DIR}/smalti")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
add_custom_target(extensions DEPENDS _core)

# The file workflows are an extension of their own, so that arrays need none of their libraries.
if(SMALTI_FILES)
  nanobind_add_module(_files NB_STATIC NB_SUPPRESS_WARNINGS bindings/binding.cc bindings/files.cc)
  target_link_libraries(_files PRIVATE smalti_settings smalti_atlas smalti_volume_io)
  target_link_options(_files PRIVATE LINKER:--as-needed)
  set_target_properties(_files PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}"
                                          INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS _files LIBRARY DESTINATION smalti COMPONENT python)
  add_dependencies(extensions _files)
  file(REMOVE "${package}/_files_missing.txt")
else()
  file(WRITE "${package}/_files_missing.txt" "${SMALTI_FILES_MISSING}")
  install(FILES "${package}/_files_missing.txt" DESTINATION smalti COMPONENT python)
endif()

file(GLOB sources CONFIGURE_DEPENDS smalti/*.py smalti/*.pyi smalti/py.typed)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
