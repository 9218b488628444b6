file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(check-primitives ${sources})
target_link_libraries(check-primitives PRIVATE fovea_cpu fovea_core)

add_library(faulty-backend MODULE planted/faulty.c)
set_target_properties(faulty-backend PROPERTIES PREFIX "")
target_link_libraries(faulty-backend PRIVATE fovea_cpu fovea_core)
