find_package(ZLIB REQUIRED)
add_executable(check-inflate check_inflate.c)
target_link_libraries(check-inflate PRIVATE fovea_codec ZLIB::ZLIB)

add_executable(fovead-planted sandbox/planted.c ${PROJECT_SOURCE_DIR}/server/main.c)
target_link_libraries(fovead-planted PRIVATE fovea_server)
target_link_options(fovead-planted PRIVATE LINKER:--wrap=fv_format_info)
