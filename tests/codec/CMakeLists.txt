add_executable(check-scan check_scan.c)
target_link_libraries(check-scan PRIVATE fovea_codec)

find_package(ZLIB REQUIRED)
add_executable(check-inflate check_inflate.c)
target_link_libraries(check-inflate PRIVATE fovea_codec ZLIB::ZLIB)
