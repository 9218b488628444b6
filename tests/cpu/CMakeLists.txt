file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(check-cpu ${sources} ../core/unit.c)
target_link_libraries(check-cpu PRIVATE fovea_cpu)
