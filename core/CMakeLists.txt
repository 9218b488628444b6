fovea_library(fovea_core)
target_link_libraries(fovea_core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
