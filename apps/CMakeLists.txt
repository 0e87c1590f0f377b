find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

smalti_library(command SOURCES command.cc progress_bar.cc
  PUBLIC smalti_core nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11)

# One program a job, so that none pays for starting another's libraries.
smalti_program(smalti SOURCES smalti.cc)
target_compile_definitions(smalti PRIVATE SMALTI_VERSION="${PROJECT_VERSION}")
smalti_program(smalti-synth SOURCES synth.cc LINK smalti_command smalti_synthesis_files)
smalti_program(smalti-score-synth SOURCES score_synth.cc LINK smalti_command smalti_synthesis_files)
smalti_program(smalti-devices SOURCES devices.cc LINK smalti_command smalti_gpu)
smalti_program(smalti-demo SOURCES demo.cc LINK smalti_command smalti_demo)

add_custom_target(programs DEPENDS smalti smalti-synth smalti-score-synth smalti-devices smalti-demo)
