find_package(ZLIB REQUIRED)
add_executable(check-inflate check_inflate.c)
target_link_libraries(check-inflate PRIVATE fovea_codec ZLIB::ZLIB)
