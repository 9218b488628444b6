# What is installed besides the programs, and the Debian package that `cpack` makes of it all.
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/fovea)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/fovea RENAME copyright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/fovea)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/clients/octave/ DESTINATION share/fovea/octave)

set(CPACK_PACKAGE_NAME fovea-client)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS fovea)
set(CPACK_PACKAGE_DESCRIPTION "The fovea command, libfovea, and the client for Octave.")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/triggers)

if(FOVEA_DAEMON)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/config/ DESTINATION share/fovea)
    install(CODE "set(source [[${PROJECT_SOURCE_DIR}]])
                  set(daemon [[$<TARGET_FILE:fovead>]])
                  set(bin [[${CMAKE_INSTALL_BINDIR}]])")
    install(SCRIPT install-service.cmake)

    set(CPACK_PACKAGE_NAME fovea)
    set(CPACK_DEBIAN_PACKAGE_CONFLICTS fovea-client)
    set(CPACK_PACKAGE_DESCRIPTION
        "The daemon fovead with its systemd units, and its clients for the shell, C and Octave.")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libhiredis1.1.0 | libhiredis0.14") # loaded for a broker
    # Helpers load these, so dpkg-shlibdeps misses them. Debian names them after their sonames.
    get_property(libraries GLOBAL PROPERTY FOVEA_FORMAT_SONAMES)
    list(TRANSFORM libraries REPLACE "-([0-9])\\.so\\." "\\1-")
    list(TRANSFORM libraries REPLACE "\\.so\\." "")
    list(JOIN libraries ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
    file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA debian/*)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Fovea project" CACHE STRING "The package's Maintainer field")
set(CPACK_SET_DESTDIR ON) # so that the units name /usr, not the staging folder
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
