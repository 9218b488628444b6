pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET
    libmicrohttpd>=0.9.75 jansson inih gnutls nettle libsystemd sqlite3)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(fovead ${sources})
target_link_libraries(fovead
    PRIVATE fovea_ops fovea_codec fovea_cpu fovea_core PkgConfig::SERVER_LIBRARIES)
