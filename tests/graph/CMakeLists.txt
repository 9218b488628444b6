file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(check-graphs ${sources} ${PROJECT_SOURCE_DIR}/bench/graphs/generate.c)
target_link_libraries(check-graphs PRIVATE fovea_cpu fovea_core)
