add_executable(trace-png trace_png.c)
target_link_libraries(trace-png PRIVATE fovea_codec)

add_executable(check-jpeg check_jpeg.c)
target_link_libraries(check-jpeg PRIVATE fovea_codec)

add_executable(check-fast-paths check_fast_paths.c)
target_link_libraries(check-fast-paths PRIVATE fovea_codec)
