if(FOVEA_CLIENT STREQUAL "OFF")
    return()
elseif(FOVEA_CLIENT STREQUAL "ON" OR NOT FOVEA_DAEMON)
    set(required REQUIRED)
endif()
pkg_check_modules(CLIENT_LIBRARIES ${required} IMPORTED_TARGET libcurl>=7.66 jansson nettle)
if(NOT CLIENT_LIBRARIES_FOUND)
    message(STATUS "No libcurl: building the daemon without libfovea and the fovea command")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS lib/*.c)
add_library(fovea_client OBJECT ${sources})
target_link_libraries(fovea_client PUBLIC PkgConfig::CLIENT_LIBRARIES Threads::Threads)

add_library(libfovea SHARED)
target_link_libraries(libfovea PRIVATE fovea_client)
set_target_properties(libfovea PROPERTIES
    OUTPUT_NAME fovea VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# The command has the library inside it, so that it runs from wherever it is copied.
file(GLOB sources CONFIGURE_DEPENDS cli/*.c)
add_executable(fovea ${sources})
target_link_libraries(fovea PRIVATE fovea_client)

file(RELATIVE_PATH includes_from_pkgconfig
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(fovea.pc.in fovea.pc @ONLY)

install(TARGETS fovea libfovea)
install(FILES fovea.h TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fovea.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES man/fovea.1 DESTINATION share/man/man1)
install(FILES man/libfovea.3 DESTINATION share/man/man3)
install(FILES completion/fovea.bash DESTINATION share/bash-completion/completions RENAME fovea)
install(FILES completion/_fovea DESTINATION share/zsh/vendor-completions)
