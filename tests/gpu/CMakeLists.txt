add_executable(trace-png trace_png.c)
target_link_libraries(trace-png PRIVATE fovea_codec)

add_executable(check-jpeg check_jpeg.c)
target_link_libraries(check-jpeg PRIVATE fovea_codec)

add_executable(check-fast-paths check_fast_paths.c)
target_link_libraries(check-fast-paths PRIVATE fovea_codec)

add_executable(check-webp check_webp.cpp plain_vp8.cpp)
# Sanitized, this takes longer to compile than any other file. The shim's copy of its code is.
set_source_files_properties(plain_vp8.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_target_properties(check-webp PROPERTIES CXX_STANDARD 17)
target_link_libraries(check-webp PRIVATE fovea_codec)
