file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(check-core ${sources})
target_link_libraries(check-core PRIVATE fovea_core)
