add_executable(check-graphs check_graphs.c cases.c ${PROJECT_SOURCE_DIR}/bench/graphs/generate.c)
target_link_libraries(check-graphs PRIVATE fovea_cpu fovea_core)
