find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_path(LEAFLET_DIR leaflet.esm.min.js PATHS /usr/share/javascript/leaflet REQUIRED)

smalti_library(view_server
  SOURCES pages.cc peer.cc request.cc server.cc
  PUBLIC smalti_core
  PRIVATE PkgConfig::httplib)

set(folder "${PROJECT_SOURCE_DIR}/viewer")
file(GLOB pages CONFIGURE_DEPENDS "${folder}/*.html" "${folder}/*.css" "${folder}/*.js"
     "${folder}/*.svg")
list(APPEND pages "${LEAFLET_DIR}/leaflet.esm.min.js" "${LEAFLET_DIR}/leaflet.css")
smalti_embed(smalti_view_server ${pages})
list(TRANSFORM pages REPLACE "^.*/([^/]*)$" "{\"\\1\",\n#include \"\\1.inc\"\n},")
list(JOIN pages "\n" table)
file(CONFIGURE OUTPUT embedded/page_table.inc CONTENT "@table@\n" @ONLY)

set(routes depth_view.cc packet.cc saliency_view.cc slide_view.cc volume_view.cc)
smalti_library(views
  SOURCES area_mean.cc command_line.cc depth_cursor.cc nuclei_survey.cc slide_tiles.cc views.cc
          ${routes}
  PUBLIC smalti_view_server smalti_filter_files
  PRIVATE smalti_nuclei_results smalti_photo_io smalti_png smalti_prepare smalti_saliency
          smalti_saliency_reading smalti_saliency_scores smalti_simd smalti_slide_io
          smalti_synthesis_files smalti_video_io smalti_volume_io nlohmann_json::nlohmann_json
          PkgConfig::glib)
# Their time goes into the libraries that they call, and JSON is slow to optimise.
set_source_files_properties(server.cc views.cc ${routes} PROPERTIES COMPILE_OPTIONS -O1)
