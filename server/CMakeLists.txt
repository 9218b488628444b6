pkg_check_modules(SERVER_LIBRARIES REQUIRED IMPORTED_TARGET
    libmicrohttpd>=0.9.75 libarchive jansson inih gnutls libisal nettle libsystemd sqlite3)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(fovea_server STATIC ${sources})
target_link_libraries(fovea_server
    PUBLIC fovea_ops fovea_codec fovea_cpu fovea_core PkgConfig::SERVER_LIBRARIES)
include(common/embed.cmake)
include(store/fleet/optional.cmake)
add_executable(fovead main.c)
target_link_libraries(fovead PRIVATE fovea_server)

install(TARGETS fovead)

# The doctor compares the driver with the CUDA that the module is built for.
set(cuda_major 13)
if(TARGET fovea-cuda)
    install(TARGETS fovea-cuda LIBRARY DESTINATION lib/fovea)
    get_directory_property(cuda_major DIRECTORY ../gpu DEFINITION CUDAToolkit_VERSION_MAJOR)
endif()
set_source_files_properties(doctor/gpu.c
    PROPERTIES COMPILE_DEFINITIONS FOVEA_CUDA_MAJOR=${cuda_major})
