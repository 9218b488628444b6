add_executable(check-scan check_scan.c)
target_link_libraries(check-scan PRIVATE fovea_codec)
