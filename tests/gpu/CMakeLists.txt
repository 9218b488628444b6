add_executable(trace-png trace_png.c)
target_link_libraries(trace-png PRIVATE fovea_codec)
