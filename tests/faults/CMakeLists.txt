add_library(signal_at MODULE signal_at.cc)
target_link_libraries(signal_at PRIVATE smalti_settings ${CMAKE_DL_LIBS})
